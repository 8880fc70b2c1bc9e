// Package summedtar writes and reads a tar file whose last entry has the SHA-256 hashes of the others.
//
// A Reader that is closed without an error has seen exactly the entries that it asked for, in
// order and unchanged. It only ever compares their names, and its memory follows the bytes
// that come, not those that are announced.
package summedtar

import (
	"archive/tar"
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"time"
)

// ErrDamaged marks a file that is not a whole archive.
var ErrDamaged = errors.New("the archive is damaged, cut short, or not one of Runnel's")

const (
	sumsEntry = "SHA256SUMS"
	// trailerBytes is the zeros that end a tar file. Package tar does not insist on them.
	trailerBytes = 1024
)

// Damaged returns an ErrDamaged that says how.
func Damaged(format string, arguments ...any) error {
	return fmt.Errorf("%w: %w", ErrDamaged, fmt.Errorf(format, arguments...))
}

// sums is the text of the last entry so far, as sha256sum writes it.
type sums []byte

func (s *sums) add(name string, data []byte) {
	*s = fmt.Appendf(*s, "%x  %s\n", sha256.Sum256(data), name)
}

// Writer writes an archive.
type Writer struct {
	tar      *tar.Writer
	modified time.Time
	sums     sums
}

// NewWriter returns a writer whose entries all have one time.
func NewWriter(to io.Writer, modified time.Time) *Writer {
	return &Writer{tar: tar.NewWriter(to), modified: modified}
}

// Add writes an entry.
func (w *Writer) Add(name string, data []byte) error {
	w.sums.add(name, data)
	if err := w.tar.WriteHeader(&tar.Header{Name: name, Size: int64(len(data)), Mode: 0o600, ModTime: w.modified}); err != nil {
		return err
	}
	_, err := w.tar.Write(data)
	return err
}

// Close writes the hashes, and ends the archive.
func (w *Writer) Close() error {
	if err := w.Add(sumsEntry, w.sums); err != nil {
		return err
	}
	return w.tar.Close()
}

// Reader reads an archive.
type Reader struct {
	source *countingReader
	tar    *tar.Reader
	sums   sums
	buffer bytes.Buffer
}

type countingReader struct {
	io.Reader
	bytes int64
}

func (r *countingReader) Read(into []byte) (int, error) {
	count, err := r.Reader.Read(into)
	r.bytes += int64(count)
	return count, err
}

// NewReader returns a reader at the first entry.
func NewReader(from io.Reader) *Reader {
	source := &countingReader{Reader: from}
	return &Reader{source: source, tar: tar.NewReader(source)}
}

// Next returns the bytes of the next entry, which must have that name. They last until the next call.
func (r *Reader) Next(name string, limit int) ([]byte, error) {
	entry, err := r.tar.Next()
	switch {
	case err != nil:
		return nil, Damaged("looking for %s: %w", name, err)
	case entry.Name != name || entry.Typeflag != tar.TypeReg:
		return nil, Damaged("expected the file %s, and found %.100q", name, entry.Name)
	case entry.Size > int64(limit):
		return nil, Damaged("%s has more than %d bytes", name, limit)
	}
	r.buffer.Reset()
	if _, err := r.buffer.ReadFrom(r.tar); err != nil {
		return nil, Damaged("reading %s: %w", name, err)
	}
	r.sums.add(name, r.buffer.Bytes())
	return r.buffer.Bytes(), nil
}

// Close verifies the hashes of all that was read, and that the archive ends there.
func (r *Reader) Close() error {
	computed := r.sums
	written, err := r.Next(sumsEntry, len(computed))
	if err != nil {
		return err
	}
	if !bytes.Equal(written, computed) {
		return Damaged("the hashes in %s do not match", sumsEntry)
	}
	read := r.source.bytes
	if _, err := r.tar.Next(); !errors.Is(err, io.EOF) || r.source.bytes-read < trailerBytes {
		return Damaged("it does not end properly after %s", sumsEntry)
	}
	return nil
}
