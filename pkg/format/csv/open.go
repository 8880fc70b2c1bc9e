package csv

import (
	"cmp"
	"errors"
	"fmt"
	"io"

	"golang.org/x/text/encoding"

	"github.com/runnel-etl/runnel/pkg/format/stream"
)

// File is a file whose encoding, line ends, separator and header have been found.
// They depend only on its start, so every reader of the file finds the same.
type File struct {
	Head Head
	// Notes says where the file differs from what the layout states.
	Notes []string

	text   io.ReaderAt
	size   int64
	layout Layout
	sample sample
}

// Open is ReadHead for a file as people save it. It departs from the layout
// only where ReadHead would fail. The encoding is nil for UTF-8.
func Open(file io.ReaderAt, size int64, from encoding.Encoding, layout Layout) (*File, error) {
	f, err := decode(file, size, from, layout)
	if err != nil {
		return nil, err
	}
	strict := f.readHead()
	if ends := f.sample.oddLineEnds(); ends != nil && (strict != nil || !ends.lone && (layout.ByHeader || layout.Exact)) {
		if err := f.mendLineEnds(ends); err != nil {
			return nil, err
		}
		strict = f.readHead()
	}
	fault, isFault := errors.AsType[*Error](strict)
	switch {
	case strict != nil && (!isFault || foreignFormat(f.sample.text) != nil):
		return nil, strict
	case strict != nil && f.sample.fence() != nil:
		return nil, f.sample.fence()
	case !layout.ByHeader && (strict != nil || layout.Separator == 0):
		if !f.findFields() {
			return f, strict
		}
	case strict != nil:
		return f, f.search(fault)
	case layout.ByHeader:
		f.inspectStatedHeader()
	}
	return f, nil
}

// search finds the header, or returns the nearest miss or else the strict reading's fault.
func (f *File) search(strict *Error) error {
	layout, notes := f.layout, f.Notes
	header, nearest := f.findHeader()
	if header != nil && header.padded() {
		separator := f.layout.Separator
		f.layout, f.Notes = layout, notes
		if err := f.mendPadding(separator); err != nil {
			return err
		}
		header, nearest = f.findHeader()
	}
	if header == nil {
		return cmp.Or(nearest, strict)
	}
	return nil
}

func decode(file io.ReaderAt, size int64, from encoding.Encoding, layout Layout) (f *File, err error) {
	f = &File{text: file, size: size, layout: layout}
	f.layout.Separator = cmp.Or(layout.Separator, ',')
	f.layout.SkipsFiller, f.sample.stated = true, layout.Separator
	if err := f.sample.read(file, size); err != nil {
		return nil, err
	}
	if from == nil && !stream.MarkedUTF16(f.sample.text) {
		return f, nil
	}
	return f, f.readThrough(stream.Decode(file, size, from))
}

func (f *File) readThrough(text *stream.File) error {
	f.text, f.size = text, stream.UnknownSize
	return f.sample.read(f.text, f.size)
}

func (f *File) readHead() (err error) {
	f.Head, err = ReadHead(f.text, f.size, f.layout)
	return err
}

func (f *File) notef(format string, args ...any) {
	f.Notes = append(f.Notes, fmt.Sprintf(format, args...))
}

// Sequential reports whether the file's offsets are not those of its bytes, so that only Whole can read it.
func (f *File) Sequential() bool { return f.size == stream.UnknownSize }

// Whole returns the span of all the file's records.
func (f *File) Whole() Span { return Span{End: f.size, Exact: true} }

// NewReader returns a reader of the records that begin in span.
func (f *File) NewReader(span Span) *Reader {
	return NewReader(f.text, f.size, f.layout, f.Head, span)
}
