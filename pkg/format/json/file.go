package json

import (
	"bytes"
	"io"

	"golang.org/x/text/encoding"

	"github.com/runnel-etl/runnel/pkg/format/stream"
)

// sampleBytes is how much of a file's start decides its layout.
const sampleBytes = 64 << 10

const (
	byteOrderMark = "\ufeff"
	// padding may surround records. It ends with what DOS put at the end of a file.
	padding = " \t\r\n\x00" + byteOrderMark + "\x1a"
)

// File is a file whose encoding and layout have been found.
// They depend only on its start, so every reader of the file finds the same.
type File struct {
	text io.ReaderAt
	size int64
	// lined is whether each line is a record.
	lined bool
	// lineEnd is the byte that lines are counted by.
	lineEnd byte
}

// Open looks at the start of a file. The encoding is nil for UTF-8.
func Open(file io.ReaderAt, size int64, from encoding.Encoding) (*File, error) {
	f := &File{text: file, size: size, lineEnd: '\n'}
	sample, _, err := stream.Start(file, size, sampleBytes)
	if err == nil && (from != nil || stream.MarkedUTF16(sample)) {
		f.text, f.size = stream.Decode(file, size, from), stream.UnknownSize
		sample, _, err = stream.Start(f.text, f.size, sampleBytes)
	}
	if err != nil {
		return nil, err
	}
	if err := stream.ForeignFormat(sample, "JSON"); err != nil {
		return nil, &Error{Final: true, Cause: err}
	}
	if !bytes.Contains(sample, []byte{'\n'}) && bytes.Contains(sample, []byte("}\r{")) {
		f.lineEnd = '\r'
	}
	f.lined = !spansLines(bytes.TrimLeft(sample, padding), f.lineEnd)
	return f, nil
}

// spansLines reports whether a text begins with an array, or with a record of several lines.
func spansLines(text []byte, lineEnd byte) bool {
	line, _, _ := bytes.Cut(text, []byte{lineEnd})
	first := scanner{root: newKey("")}
	return bytes.HasPrefix(line, []byte{'['}) || string(bytes.TrimSpace(line)) == "{" || first.record(text, 0) > len(line)
}

// Sequential reports whether the file can only be read whole.
func (f *File) Sequential() bool { return !f.lined || f.size == stream.UnknownSize }

// Span is a range of a file's bytes. It stands for the records that begin in it.
type Span struct{ Start, End int64 }

// Whole returns the span of all the file's records.
func (f *File) Whole() Span { return Span{End: f.size} }
