package location

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"runtime"
	"syscall"
)

const (
	// writeBackBytes is how much is written before the disk is asked to start
	// on it, so that the final sync has little left to wait for.
	writeBackBytes = 2 << 20
	maximumLinks   = 40
)

var errLinkLoop = errors.New("too many levels of symbolic links")

func (d localDriver) create(ctx context.Context, at address) (Writer, error) {
	if err := d.makeFolders(filepath.Dir(at.String())); err != nil {
		return nil, err
	}
	final := at.sibling(finalName(at.name(), func() []entry {
		neighbours, _ := d.list(ctx, at) // Move checks again.
		return neighbours
	}))
	replaced, err := replaceable(d.Stat(final.String()))
	if err != nil {
		return nil, fmt.Errorf("%s: %w", final.name(), err)
	}
	mode := fs.FileMode(0o666)
	if replaced != nil {
		mode = replaced.Mode().Perm() | 0o600
	}
	file, err := d.OpenFile(at.String(), os.O_WRONLY|os.O_CREATE|os.O_TRUNC, mode)
	if err != nil {
		return nil, err
	}
	return &localWriter{driver: d, file: file}, nil
}

// replaceable returns the regular file that is about to be replaced, or nil if there is none.
func replaceable(file fs.FileInfo, err error) (fs.FileInfo, error) {
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	_, err = fileVersion(file, err)
	return file, err
}

// makeFolders is os.MkdirAll with the new names made durable.
func (d localDriver) makeFolders(folder string) error {
	existing := folder
	for existing != filepath.Dir(existing) {
		if _, err := d.Stat(existing); err == nil {
			break
		}
		existing = filepath.Dir(existing)
	}
	err := d.MkdirAll(folder, 0o777)
	for ; err == nil && folder != existing; folder = filepath.Dir(folder) {
		err = d.syncFolderOf(folder)
	}
	return err
}

type localWriter struct {
	driver           localDriver
	file             *os.File
	written, started int64
}

func (w *localWriter) Write(data []byte) (int, error) {
	count, err := w.file.Write(data)
	w.written += int64(count)
	if w.written-w.started >= writeBackBytes {
		startWriteBack(w.file, w.started, w.written-w.started)
		w.started = w.written
	}
	return count, err
}

func (w *localWriter) Commit() error {
	if err := errors.Join(w.file.Sync(), w.file.Close()); err != nil {
		return err
	}
	return w.driver.syncFolderOf(w.file.Name())
}

func (w *localWriter) Abort() {
	_ = w.file.Close()
	_ = w.driver.Remove(w.file.Name())
}

func (d localDriver) move(ctx context.Context, from, to address) error {
	if _, err := d.Stat(from.String()); err != nil {
		return err
	}
	target, err := followLinks(to.String(), d.Lstat, d.Readlink)
	if err != nil {
		return err
	}
	replaced, err := replaceable(d.Stat(target))
	if err != nil {
		return err
	}
	if replaced != nil {
		// Some network file systems have no permissions to keep.
		if err := d.Chmod(from.String(), replaced.Mode().Perm()); err != nil && !errors.Is(err, errors.ErrUnsupported) {
			return err
		}
	}
	err = d.Rename(from.String(), target)
	if errors.Is(err, syscall.EXDEV) {
		return d.moveAcrossDisks(ctx, from, target)
	}
	if err != nil {
		return err
	}
	return d.syncFolderOf(target)
}

// moveAcrossDisks serves a destination that links to another file system.
func (d localDriver) moveAcrossDisks(ctx context.Context, from address, target string) error {
	source, err := d.OpenFile(from.String(), os.O_RDONLY, 0)
	if err != nil {
		return err
	}
	defer func() { _ = source.Close() }()
	nearby := address{path: filepath.ToSlash(Staging(target, "copy-"+rand.Text()))}
	writer, err := d.create(ctx, nearby)
	if err != nil {
		return err
	}
	defer writer.Abort()
	if _, err := io.Copy(writer, source); err != nil {
		return err
	}
	if err := writer.Commit(); err != nil {
		return err
	}
	// A rival may have finished this move during the copy.
	if _, err := d.Stat(from.String()); err != nil {
		return err
	}
	if err := d.move(ctx, nearby, address{path: filepath.ToSlash(target)}); err != nil {
		return err
	}
	return d.Remove(from.String())
}

// followLinks returns the name that a chain of links ends at, which need not exist.
func followLinks(name string, lstat func(string) (fs.FileInfo, error), readLink func(string) (string, error)) (string, error) {
	for range maximumLinks {
		file, err := lstat(name)
		if errors.Is(err, fs.ErrNotExist) {
			return name, nil
		}
		if err != nil || file.Mode()&fs.ModeSymlink == 0 {
			return name, err
		}
		target, err := readLink(name)
		if err != nil {
			return "", err
		}
		if !filepath.IsAbs(target) && !path.IsAbs(target) {
			// Not joined and cleaned: ".." after a linked folder is not its lexical parent.
			folder, _ := filepath.Split(name)
			target = folder + target
		}
		name = target
	}
	return "", errLinkLoop
}

func (d localDriver) syncFolderOf(name string) error {
	if runtime.GOOS == "windows" {
		return nil
	}
	parent, _ := filepath.Split(name)
	folder, err := d.OpenFile(parent+".", os.O_RDONLY, 0)
	if errors.Is(err, fs.ErrPermission) {
		return nil // A drop box may be written but not opened.
	}
	if err != nil {
		return err
	}
	if err = folder.Sync(); errors.Is(err, errors.ErrUnsupported) || errors.Is(err, syscall.EINVAL) {
		err = nil
	}
	return errors.Join(err, folder.Close())
}
