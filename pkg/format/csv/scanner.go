package csv

import (
	"bytes"
	"fmt"
	"io"
	"math/bits"

	"github.com/runnel-etl/runnel/pkg/column"
	"github.com/runnel-etl/runnel/pkg/format/cell"
)

// scanner finds the records and cells in a window.
type scanner struct {
	window
	// line counts the line feeds consumed.
	line int64
	// spans holds the cells of the records split since begin, record after
	// record. A quoted cell's span is what lies between its quotes.
	spans []cell.Span
	// escaped lists those of spans that must go through unescape.
	escaped []int
	// openLine is where the quote opened that last made split give up.
	openLine int64
}

// place is a point that a scanner can return to until its window slides.
type place struct {
	position int
	line     int64
}

func (s *scanner) here() place     { return place{s.position, s.line} }
func (s *scanner) moveTo(to place) { s.position, s.line = to.position, to.line }

// open points the scanner at a file, keeping its memory. The bytes from start up to wanted will all be needed.
func (s *scanner) open(file io.ReaderAt, size int64, separator byte, start, wanted int64, sizes readSizes) {
	s.window = window{
		file: file, size: size, wanted: max(wanted, start), sizes: sizes, separator: separator, origin: start,
		text: s.text[:0], plainStops: s.plainStops, quotedStops: s.quotedStops,
	}
	s.line = 0
}

// begin forgets the cells found so far, and makes room for that many.
func (s *scanner) begin(cells int) {
	s.spans, s.escaped, s.text = column.Resize(s.spans, cells+spareSpans), s.escaped[:0], s.text[:s.filled]
}

// atRecord skips empty lines, and reports whether a record starts among the window's whole lines.
func (s *scanner) atRecord() bool {
	for ; s.position < s.whole; s.line++ {
		switch first := s.text[s.position]; {
		case first == '\n':
			s.position++
		case first == '\r' && s.text[s.position+1] == '\n':
			s.position += 2
		default:
			return true
		}
	}
	return false
}

// seekRecord moves to the start of a record, and reports whether the file has one.
// It reads only as far as it must to know that the line is not empty.
func (s *scanner) seekRecord() (bool, error) {
	for !s.atRecord() && len(s.pending()) < len("\r\n") {
		if s.exhausted() {
			return false, nil
		}
		if err := s.slide(); err != nil {
			return false, err
		}
	}
	return true, nil
}

// split consumes the record at the position, which must be before whole, and
// returns its number of fields. As many as room go to spans, from first on.
// If the record goes on past the window, split consumes nothing and returns 0.
func (s *scanner) split(first, room int) int {
	text, stops, spans := s.text[:s.whole], s.plainStops, s.spans[first:first+room]
	start, line := s.position, s.line
	word := start >> 6
	ahead := stops[word] >> (start & 63) << (start & 63)
	for fields := 0; ; fields++ {
		var from, to, end int // The cell's text, and the byte that ends the field.
		if text[start] != '"' {
			for ahead == 0 {
				word++
				ahead = stops[word]
			}
			end = word<<6 + bits.TrailingZeros64(ahead)
			ahead &= ahead - 1
			from, to = start, end
		} else {
			from = start + 1
			to = nextBit(s.quotedStops, from)
			if end = to + 1; text[to] != '"' || text[end] != s.separator && text[end] != '\n' {
				if to, end = s.closeQuote(to, first+fields, fields < room); end == 0 {
					s.line = line
					return 0
				}
			}
			word = end >> 6
			ahead = stops[word] >> (end & 63) &^ 1 << (end & 63)
		}
		last := text[end] == '\n'
		if last && to == end && to > from && text[to-1] == '\r' {
			to--
		}
		if fields < len(spans) {
			spans[fields] = cell.Span{Start: uint32(from), End: uint32(to)}
		}
		if start = end + 1; last {
			s.position = start
			s.line++
			return fields + 1
		}
	}
}

// closeQuote goes on through a quoted cell from its first quote or line feed. It
// returns the closing quote and the byte that ends the field, or zeros if the window ends first.
func (s *scanner) closeQuote(at, span int, kept bool) (closing, end int) {
	text, escaped := s.text[:s.whole], false
	s.openLine = s.line
	for ; ; at = nextBit(s.quotedStops, at+1) {
		if text[at] == '\n' {
			if at+1 == len(text) {
				return 0, 0
			}
			s.line++
			escaped = escaped || text[at-1] == '\r'
			continue
		}
		switch next := text[at+1]; {
		case next == '"':
			escaped = true
			at++
			continue
		case next == s.separator || next == '\n':
			end = at + 1
		case next == '\r' && text[at+2] == '\n':
			end = at + 2
		default: // A stray quote is data.
			continue
		}
		if escaped && kept {
			s.escaped = append(s.escaped, span)
		}
		return at, end
	}
}

// nextBit returns the first set bit at or after from. There must be one.
func nextBit(words []uint64, from int) int {
	ahead := words[from>>6] >> (from & 63)
	for ahead == 0 {
		from = (from | 63) + 1
		ahead = words[from>>6]
	}
	return from + bits.TrailingZeros64(ahead)
}

// splitWhole is split for one record on its own, reading as much as that takes.
// It also returns where the record began.
func (s *scanner) splitWhole(room int) (fields int, start place, err error) {
	for {
		start = s.here()
		open := s.position < s.whole
		if open {
			s.begin(room)
			if fields = s.split(0, room); fields > 0 {
				if len(s.record(start)) > MaxRecordBytes {
					s.moveTo(start)
					return 0, start, s.endless(s.line, ErrRecordTooLong)
				}
				return fields, start, nil
			}
		}
		switch tooLong := len(s.pending()) >= MaxRecordBytes+len("\r\n"); {
		case s.exhausted():
			return 0, start, s.endless(s.openLine, ErrOpenQuote)
		case tooLong && open:
			return 0, start, s.endless(s.openLine, fmt.Errorf("%w; a quote on this line may be left open", ErrRecordTooLong))
		case tooLong:
			return 0, start, s.endless(s.line, ErrRecordTooLong)
		}
		if err := s.slide(); err != nil {
			return 0, start, err
		}
	}
}

// record returns the text from start up to the position, without its line end.
func (s *scanner) record(start place) []byte { return trimLineEnd(s.text[start.position:s.position]) }

func trimLineEnd(text []byte) []byte {
	return bytes.TrimSuffix(bytes.TrimSuffix(text, []byte{'\n'}), []byte{'\r'})
}

// endless is the error for the record at the position, whose end cannot be found.
func (s *scanner) endless(line int64, cause error) *Error {
	return &Error{Line: line, Field: -1, Record: cell.Clip(trimLineEnd(s.pending()), keptRecordBytes), Final: true, Cause: cause}
}

// misfit is the error for the record just consumed, which has the wrong number of fields.
func (s *scanner) misfit(start place, fields, want int) *Error {
	cause := fmt.Errorf("%w: this record has %d and the first has %d", ErrFieldCount, fields, want)
	if lines := s.line - start.line; lines > 1 {
		cause = fmt.Errorf("%w; a quote makes it run on for %d lines", cause, lines)
	} else if hasLoneReturn(s.record(start)) {
		cause = fmt.Errorf("%w; it holds a carriage return, which alone does not end a line", cause)
	}
	return &Error{Line: start.line, Field: -1, Record: cell.Clip(s.record(start), keptRecordBytes), Cause: cause}
}

// unescape points a quoted cell's span at a copy with "" as " and CRLF as LF.
// The record's own text stays as it was, for errors to show.
func (s *scanner) unescape(span *cell.Span) {
	text, from, end := s.text, int(span.Start), int(span.End)
	// The closing quote is marked, and so ends the search.
	for at := nextBit(s.quotedStops, from); at < end; at = nextBit(s.quotedStops, at+1) {
		switch {
		case text[at] == '"' && text[at+1] == '"':
			at++
			text, from = cell.AppendShort(text, text[from:at]), at+1
		case text[at] == '\n' && text[at-1] == '\r':
			text, from = cell.AppendShort(text, text[from:at-1]), at
		}
	}
	text = append(text, text[from:end]...)
	*span = cell.Span{Start: uint32(len(s.text)), End: uint32(len(text))}
	s.text = text
}

// feeds returns how many of the file's own line feeds were consumed.
func (s *scanner) feeds() int64 {
	if s.addedFeed && s.position == s.filled && s.line > 0 {
		return s.line - 1
	}
	return s.line
}
