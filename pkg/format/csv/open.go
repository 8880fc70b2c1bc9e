package csv

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"

	"golang.org/x/text/encoding"
	"golang.org/x/text/transform"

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
	case !layout.ByHeader && (strict != nil || layout.Separator == 0):
		if !f.findFields() {
			return f, strict
		}
	case strict != nil:
		if err := f.findHeader(); err != nil {
			return nil, cmp.Or(err.fault, fault)
		}
	case layout.ByHeader:
		f.inspectStatedHeader()
	}
	return f, nil
}

func decode(file io.ReaderAt, size int64, from encoding.Encoding, layout Layout) (f *File, err error) {
	f = &File{text: file, size: size, layout: layout}
	f.layout.Separator = cmp.Or(layout.Separator, ',')
	f.layout.SkipsFiller, f.sample.stated = true, layout.Separator
	if err := f.sample.read(file, size); err != nil {
		return nil, err
	}
	start := f.sample.text
	marked := bytes.HasPrefix(start, []byte("\xfe\xff")) || bytes.HasPrefix(start, []byte("\xff\xfe")) && !bytes.HasPrefix(start[2:], []byte{0, 0})
	if from == nil && !marked {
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

// Separator returns the byte between the file's fields.
func (f *File) Separator() byte { return f.layout.Separator }

// NewReader returns a reader of the records that begin in span.
func (f *File) NewReader(span Span) *Reader {
	return NewReader(f.text, f.size, f.layout, f.Head, span)
}

// lineEnds turns any carriage returns before a line feed and, if lone, those on their own, into a line feed.
type lineEnds struct {
	transform.NopResetter
	lone bool
}

func (f *File) mendLineEnds(ends *lineEnds) error {
	if ends.lone {
		f.notef("a carriage return alone ends a line")
	} else {
		f.notef("two carriage returns and a line feed end one line")
	}
	return f.readThrough(stream.Transform(f.text, f.size, ends))
}

func (e *lineEnds) Transform(to, from []byte, atEnd bool) (written, read int, err error) {
	const longest = len("\r\r\n")
	for ; read < len(from); read++ {
		next, rest := from[read], from[read:]
		switch {
		case written == len(to):
			return written, read, transform.ErrShortDst
		case next != '\r':
		case len(rest) < longest && !atEnd:
			return written, read, transform.ErrShortSrc
		case bytes.HasPrefix(rest, []byte("\r\n")), !e.lone && bytes.HasPrefix(rest, []byte("\r\r\n")):
			continue
		case e.lone:
			next = '\n'
		}
		to[written] = next
		written++
	}
	return written, read, nil
}
