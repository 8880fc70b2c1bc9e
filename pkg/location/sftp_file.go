package location

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"sync"
	"time"

	"github.com/pkg/sftp"
)

// sftpBlock is written at a time, as many packets in flight together.
const sftpBlock = 2 << 20

// sftpFile is an open file that outlives its connection: on a new one it is opened again.
type sftpFile struct {
	ctx    context.Context
	driver *sftpDriver
	at     address
	// reopen checks that the file is still the one that was being used.
	reopen func(*sftpSession) (*sftp.File, error)

	mutex   sync.Mutex
	session *sftpSession
	handle  *sftp.File
}

func (f *sftpFile) with(do func(*sftp.File) error) error {
	return f.driver.with(f.ctx, f.at, func(session *sftpSession) error {
		handle, err := f.handleOn(session)
		if err != nil {
			return err
		}
		return do(handle)
	})
}

func (f *sftpFile) handleOn(session *sftpSession) (*sftp.File, error) {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	if f.session != session {
		handle, err := f.reopen(session)
		if err != nil {
			return nil, err
		}
		f.session, f.handle = session, handle
	}
	return f.handle, nil
}

func (f *sftpFile) closeHandle() error {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	handle := f.handle
	f.session, f.handle = nil, nil
	if handle == nil {
		return nil
	}
	return handle.Close()
}

type sftpReader struct {
	sftpFile
	version Info
}

func (d *sftpDriver) open(ctx context.Context, at address, version Info) (source, error) {
	reader := &sftpReader{version: version, sftpFile: sftpFile{ctx: ctx, driver: d, at: at}}
	reader.reopen = func(session *sftpSession) (*sftp.File, error) {
		file, err := session.Stat(at.path)
		if err := expect(version)(fileVersion(file, err)); err != nil {
			return nil, err
		}
		// Until its second is over, a file can change again and keep its version.
		if rest := time.Until(file.ModTime().Add(d.limits.settle)); 0 < rest && rest <= 2*d.limits.settle {
			time.Sleep(rest)
		}
		return session.Open(at.path)
	}
	return reader, reader.with(func(*sftp.File) error { return nil })
}

func (r *sftpReader) ReadAt(buffer []byte, offset int64) (count int, err error) {
	err = r.with(func(handle *sftp.File) (err error) {
		// The library takes a short reply for the end of the file, but a server may just limit its replies.
		for more := 1; more > 0 && count < len(buffer) && (err == nil || errors.Is(err, io.EOF)); count += more {
			more, err = handle.ReadAt(buffer[count:], offset+int64(count))
		}
		return err
	})
	return count, err
}

func (r *sftpReader) verify() error { return expect(r.version)(r.driver.stat(r.ctx, r.at)) }

func (r *sftpReader) Close() error {
	_ = r.closeHandle() // A connection that broke has closed it, and no data is at stake.
	return nil
}

type sftpWriter struct {
	*bufio.Writer
	blocks *sftpBlocks
}

// sftpBlocks writes each block at its offset, which is safe to repeat.
type sftpBlocks struct {
	sftpFile
	written int64
}

func (d *sftpDriver) create(ctx context.Context, at address) (Writer, error) {
	blocks := &sftpBlocks{sftpFile: sftpFile{ctx: ctx, driver: d, at: at}}
	blocks.reopen = blocks.openForWriting
	return sftpWriter{bufio.NewWriterSize(blocks, sftpBlock), blocks}, blocks.with(func(*sftp.File) error { return nil })
}

func (b *sftpBlocks) openForWriting(session *sftpSession) (*sftp.File, error) {
	if b.written == 0 {
		return b.start(session)
	}
	file, err := session.Stat(b.at.path)
	if err != nil {
		return nil, err
	}
	if file.Size() < b.written {
		return nil, fmt.Errorf("%w: the server lost part of the file", ErrUnavailable)
	}
	return session.OpenFile(b.at.path, os.O_WRONLY)
}

func (b *sftpBlocks) start(session *sftpSession) (*sftp.File, error) {
	if err := session.MkdirAll(b.at.folder().path); err != nil {
		return nil, err
	}
	final := b.at.sibling(finalName(b.at.name(), func() []entry {
		neighbours, _ := b.driver.list(b.ctx, b.at) // Move checks again.
		return neighbours
	}))
	replaced, err := replaceable(session.Stat(final.path))
	if err == nil && final != b.at {
		err = session.canReplace(replaced)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", final.name(), err)
	}
	handle, err := session.OpenFile(b.at.path, os.O_WRONLY|os.O_CREATE|os.O_TRUNC)
	if err != nil || replaced == nil {
		return handle, err
	}
	if err := session.chmod(b.at.path, replaced.Mode().Perm()|fs.FileMode(0o600)); err != nil {
		return nil, errors.Join(err, handle.Close())
	}
	return handle, nil
}

func (b *sftpBlocks) persist(do func(*sftp.File) error) error {
	err := b.driver.limits.retry.do(b.ctx, func() error { return b.with(do) })
	// The protocol has no word for a full disk but this one.
	if status, ok := errors.AsType[*sftp.StatusError](err); ok && status.FxCode() == sftp.ErrSSHFxFailure {
		return fmt.Errorf("%w: the server's disk may be full: %w", ErrUnavailable, err)
	}
	return err
}

func (b *sftpBlocks) Write(data []byte) (int, error) {
	err := b.persist(func(handle *sftp.File) error {
		_, err := handle.WriteAt(data, b.written)
		return err
	})
	if err != nil {
		return 0, err
	}
	b.written += int64(len(data))
	return len(data), nil
}

func (w sftpWriter) Commit() error {
	if err := w.Flush(); err != nil {
		return err
	}
	return w.blocks.persist(func(handle *sftp.File) error {
		if w.blocks.session.has(fileSync) {
			if err := handle.Sync(); err != nil {
				return err
			}
		}
		return w.blocks.closeHandle()
	})
}

func (w sftpWriter) Abort() {
	_ = w.blocks.closeHandle()
	ctx, cancel := context.WithTimeout(context.WithoutCancel(w.blocks.ctx), abortTime)
	defer cancel()
	_ = w.blocks.driver.remove(ctx, w.blocks.at)
}
