package location

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"syscall"

	"github.com/djherbis/times"
)

type localDriver struct{ disk }

// fileVersion leaves out the inode and device, which differ between hosts that share a folder.
func fileVersion(file fs.FileInfo, err error) (Info, error) {
	switch {
	case err != nil:
		return Info{}, err
	case file.IsDir():
		return Info{}, errFolder
	case !file.Mode().IsRegular():
		return Info{}, errors.New("it is a pipe, socket or device, and a regular file is needed")
	}
	return Info{Size: file.Size(), Version: fmt.Sprintf("%d-%d", file.Size(), file.ModTime().UnixNano())}, nil
}

// expect returns a check that a file is still the wanted version.
func expect(wanted Info) func(Info, error) error {
	return func(found Info, err error) error {
		if err == nil && (found.Version != wanted.Version || found.Size != wanted.Size) {
			return ErrChanged
		}
		return err
	}
}

func (d localDriver) stat(_ context.Context, at address) (Info, error) {
	file, err := d.Stat(at.String())
	info, err := fileVersion(file, err)
	if err != nil {
		return Info{}, err
	}
	if stamps := times.Get(file); stamps.HasChangeTime() {
		info.Touched = stamps.ChangeTime().UnixNano()
	}
	return info, nil
}

func (d localDriver) open(ctx context.Context, at address, version Info) (source, error) {
	// Opening a pipe would block, so look first.
	if err := expect(version)(d.stat(ctx, at)); err != nil {
		return nil, err
	}
	file, err := d.OpenFile(at.String(), os.O_RDONLY, 0)
	if err != nil {
		return nil, err
	}
	return localReader{File: file, disk: d.disk, name: at.String(), version: version}, nil
}

type localReader struct {
	*os.File
	disk    disk
	name    string
	version Info
}

func (r localReader) verify() error { return expect(r.version)(fileVersion(r.disk.Stat(r.name))) }

func (d localDriver) list(_ context.Context, prefix address) ([]entry, error) {
	folder := filepath.Dir(prefix.String())
	found, err := d.ReadDir(folder)
	entries := make([]entry, len(found))
	for i, file := range found {
		entries[i] = entry{name: file.Name(), folder: file.IsDir(), link: file.Type()&fs.ModeSymlink != 0}
		if entries[i].link {
			target, err := d.Stat(filepath.Join(folder, file.Name()))
			entries[i].folder = err == nil && target.IsDir()
		}
	}
	return entries, err
}

func (d localDriver) remove(_ context.Context, at address) error {
	if file, err := d.Lstat(at.String()); err == nil && file.IsDir() {
		return errFolder
	}
	return d.Remove(at.String())
}

func (localDriver) close() error { return nil }

func isFull(err error) bool {
	const windowsDiskFull = syscall.Errno(112)
	return errors.Is(err, syscall.ENOSPC) || errors.Is(err, syscall.EDQUOT) ||
		(runtime.GOOS == "windows" && errors.Is(err, windowsDiskFull))
}
