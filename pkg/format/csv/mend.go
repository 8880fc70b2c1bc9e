package csv

import (
	"bytes"
	"slices"
	"strings"

	"golang.org/x/text/transform"

	"github.com/runnel-etl/runnel/pkg/format/stream"
)

// Rare ways to save a file are mended as it is read, which keeps them out of the scanner. Such a file cannot be split.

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

// padded reports whether a header has a space after every separator.
func (r record) padded() bool {
	return r.width() > 1 && !slices.ContainsFunc(r.cells[1:r.width()], func(name string) bool { return !strings.HasPrefix(name, " ") })
}

// padding drops the spaces that follow a separator outside quotes.
type padding struct {
	separator byte
	// last is the last byte written, or 0.
	last           byte
	quoted, closed bool
}

func (f *File) mendPadding(separator byte) error {
	f.notef("spaces after a separator are skipped")
	return f.readThrough(stream.Transform(f.text, f.size, &padding{separator: separator}))
}

func (p *padding) Reset() { *p = padding{separator: p.separator} }

func (p *padding) Transform(to, from []byte, _ bool) (written, read int, err error) {
	for ; read < len(from); read++ {
		next := from[read]
		switch {
		case written == len(to):
			return written, read, transform.ErrShortDst
		case next == ' ' && !p.quoted && p.last == p.separator:
			continue
		}
		opens := next == '"' && !p.quoted && (p.closed || p.last == p.separator || p.last == '\n' || p.last == 0)
		p.closed = next == '"' && p.quoted
		p.quoted, p.last, to[written] = opens || p.quoted && !p.closed, next, next
		written++
	}
	return written, read, nil
}
