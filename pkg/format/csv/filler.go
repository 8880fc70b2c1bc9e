package csv

import (
	"bytes"
	"slices"

	"github.com/runnel-etl/runnel/pkg/format/cell"
)

// filler tells the records that hold no data: in a file of several columns,
// those whose cells are all blank, and the header where it comes again. In a file of
// one column, which is read exactly, a line of spaces is as empty as it looks.
type filler struct {
	// starts marks the bytes with which such a record can begin.
	starts, blank [256]bool
	header        []byte
	// quotes is whether "" is blank, and not an empty string.
	quotes bool
	// labels may be in any cell, so with them each record is looked at.
	labels    Labels
	separator byte
}

func (f *filler) init(layout Layout, head Head) {
	f.labels, f.separator = layout.Skip, layout.Separator
	for b := range f.starts {
		f.starts[b] = len(f.labels) > 0
	}
	if !layout.SkipsFiller || head.Fields < 2 && !layout.Exact {
		return
	}
	for _, b := range []byte(" \t\r\n") {
		f.starts[b], f.blank[b] = true, true
	}
	if head.Fields < 2 {
		return
	}
	const endOfFile = 0x1a // As DOS wrote it.
	for _, b := range []byte{0, endOfFile, layout.Separator} {
		f.starts[b], f.blank[b] = true, true
	}
	f.quotes, f.starts['"'] = !head.QuotedEmpty, true
	if f.header = []byte(head.Header); len(f.header) > 0 {
		f.starts[f.header[0]], f.starts[byteOrderMark[0]] = true, true
	}
}

// holds reports whether a record, with its line end, is filler.
func (f *filler) holds(record []byte) bool {
	if !f.starts[record[0]] {
		return false
	}
	if f.labels.inRecord(record, f.separator) {
		return true
	}
	for at := 0; at < len(record); at++ {
		switch rest := record[at:]; {
		case f.blank[rest[0]]:
		case f.quotes && len(rest) > 2 && rest[0] == '"' && rest[1] == '"' && rest[2] != '"':
			at++
		default:
			return len(f.header) > 0 && len(record) > len(f.header) && len(record) <= len(f.header)+len("\ufeff\r\n") &&
				bytes.Equal(bytes.TrimPrefix(trimLineEnd(record), byteOrderMark), f.header)
		}
	}
	return true
}

// usesSpare reports whether the record whose cells end at that span has text in a field that has no header.
func (r *Reader) usesSpare(end int) bool {
	return r.head.Spare > 0 && slices.ContainsFunc(r.spans[end-r.head.Spare:end], func(span cell.Span) bool {
		return len(bytes.TrimSpace(r.text[span.Start:span.End])) > 0
	})
}
