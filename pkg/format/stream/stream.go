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

// keptBytes is how much of its start a File keeps, since readers look at that several times.
const keptBytes = 8 << 20

// File is an io.ReaderAt over a stream. It serves one goroutine.
type File struct {
	open     func() io.Reader
	reader   io.Reader
	position int64
	// err is what ended the stream at position.
	err   error
	start []byte
}

// New returns a file of what open gives. Going backwards, other than within the start, calls open again.
func New(open func() io.Reader) *File { return &File{open: open} }

// ReadAt implements io.ReaderAt.
func (f *File) ReadAt(into []byte, offset int64) (read int, err error) {
	if offset < int64(len(f.start)) {
		read = copy(into, f.start[offset:])
	}
	if read < len(into) && (f.reader == nil || offset+int64(read) < f.position) {
		_ = f.Close() // Nothing that it gave is in doubt.
		f.reader, f.position, f.err = f.open(), 0, nil
	}
	// io.ReadFull would report a clean end as it does a stream that is cut short.
	for read < len(into) {
		switch gap := offset + int64(read) - f.position; {
		case f.err != nil:
			return read, f.err
		case gap > 0:
			f.advance(into[read:][:min(gap, int64(len(into)-read))])
		default:
			read += f.advance(into[read:])
		}
	}
	return read, nil
}

func (f *File) advance(into []byte) (count int) {
	count, f.err = f.reader.Read(into)
	if f.position == int64(len(f.start)) && f.position < keptBytes {
		f.start = append(f.start, into[:min(count, keptBytes-len(f.start))]...)
	}
	f.position += int64(count)
	return count
}

// Close closes what open gave, if that is an io.Closer.
func (f *File) Close() error {
	if closer, is := f.reader.(io.Closer); is {
		return closer.Close()
	}
	return nil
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
