// Package stream presents content that can only be read from its start, such as
// text in another encoding, as a file that readers of formats can open.
//
// Reading forwards takes linear time and constant memory.
package stream

import (
	"errors"
	"io"
)

// UnknownSize stands for the size of a File. Its real end shows as io.EOF.
const UnknownSize = 1 << 61

// File is an io.ReaderAt over a stream. It serves one goroutine.
type File struct {
	open     func() io.Reader
	reader   io.Reader
	position int64
}

// New returns a file of what open gives. Going backwards calls open again.
func New(open func() io.Reader) *File { return &File{open: open} }

// ReadAt implements io.ReaderAt.
func (f *File) ReadAt(into []byte, offset int64) (read int, err error) {
	if f.reader == nil || offset < f.position {
		f.reader, f.position = f.open(), 0
	}
	skipped, err := io.CopyN(io.Discard, f.reader, offset-f.position)
	f.position += skipped
	// io.ReadFull would report a clean end as it does a stream that is cut short.
	for err == nil && read < len(into) {
		var count int
		count, err = f.reader.Read(into[read:])
		read += count
	}
	f.position += int64(read)
	return read, err
}

// Start returns the first bytes of a file, and whether they are all of it.
func Start(file io.ReaderAt, size int64, most int) (start []byte, whole bool, err error) {
	start = make([]byte, min(size, int64(most)))
	if size == 0 {
		return start, true, nil
	}
	read, err := file.ReadAt(start, 0)
	if read == len(start) || errors.Is(err, io.EOF) && size == UnknownSize {
		return start[:read], read < len(start) || int64(read) == size, nil
	}
	if err == nil || errors.Is(err, io.EOF) {
		err = io.ErrUnexpectedEOF
	}
	return nil, false, err
}
