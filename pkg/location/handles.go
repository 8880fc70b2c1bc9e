package location

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
)

// versionReader holds every driver's reader to the size of its version, so
// that a file which ends early is an error and never a shorter file.
type versionReader struct {
	ctx    context.Context
	files  *Files
	url    string
	size   int64
	source source
}

func (r *versionReader) ReadAt(buffer []byte, offset int64) (int, error) {
	if offset < 0 {
		return 0, describe("read", r.url, fmt.Errorf("negative offset %d", offset))
	}
	if offset >= r.size {
		return 0, io.EOF
	}
	wanted := int(min(int64(len(buffer)), r.size-offset))
	if err := r.fill(buffer[:wanted], offset); err != nil {
		return 0, describeMissing(describe("read", r.url, err))
	}
	if wanted < len(buffer) {
		return wanted, io.EOF
	}
	return wanted, nil
}

// fill resumes where a failed read stopped. Progress earns a new set of retries.
func (r *versionReader) fill(buffer []byte, offset int64) error {
	err := r.files.hook.before("read", r.url)
	for err == nil && len(buffer) > 0 {
		err = r.files.retry.do(r.ctx, func() error {
			count, err := r.source.ReadAt(buffer, offset)
			buffer, offset = buffer[count:], offset+int64(count)
			switch {
			case count > 0 && isTransient(err):
				return nil
			case isTransient(err) || !errors.Is(err, io.EOF):
				return err
			case len(buffer) > 0:
				return ErrChanged
			}
			return nil
		})
	}
	return err
}

func (r *versionReader) Close() error {
	err := errors.Join(r.source.Close(), r.files.retry.do(r.ctx, r.source.verify))
	return describeMissing(describe("read", r.url, err))
}

// wholeWriter refuses to commit a file that has lost a write.
type wholeWriter struct {
	ctx    context.Context
	hook   hook
	url    string
	writer Writer
	failed error
	ended  bool
}

func (w *wholeWriter) Write(data []byte) (count int, err error) {
	err = w.step("write", func() (err error) {
		count, err = w.writer.Write(data)
		return err
	})
	return count, err
}

func (w *wholeWriter) Commit() error {
	if err := w.step("commit", w.writer.Commit); err != nil {
		w.Abort()
		return err
	}
	w.ended = true
	return nil
}

func (w *wholeWriter) Abort() {
	if !w.ended && w.hook.before("abort", w.url) == nil {
		w.writer.Abort()
	}
	w.ended = true
}

func (w *wholeWriter) step(operation string, do func() error) error {
	if w.failed != nil {
		return w.failed
	}
	if w.ended {
		return describe(operation, w.url, fs.ErrClosed)
	}
	err := w.hook.before(operation, w.url)
	if err == nil {
		err = w.ctx.Err()
	}
	if err == nil {
		err = do()
	}
	w.failed = describe("write", w.url, err)
	return w.failed
}
