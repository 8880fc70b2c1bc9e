package json

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/runnel-etl/runnel/pkg/format/cell"
	"github.com/runnel-etl/runnel/pkg/format/stream"
)

// Reads are large up to the end of the span. Past it they start small, and grow with the record.
const smallReadBytes, largeReadBytes = 16 << 10, 1 << 20

// errShort means that the window must slide before the next record can be scanned.
var errShort = errors.New("the window ends before the record")

// stage is what may come next in a file whose records are not its lines.
type stage uint8

const (
	outside stage = iota
	afterBracket
	afterElement
	afterComma
)

// record is where one lies in the window.
type record struct {
	start, end int
	line       int64
}

// records walks through the records of a span, in a moving window.
//
//	window:  | 0 | consumed | pending | values that were respelled
//	                        position  filled
//
// The first byte is not from the file, so that an empty span there is a null and never an empty string.
type records struct {
	File
	scanner
	limit int64

	window []byte
	// origin is the file offset of window[0].
	origin           int64
	position, filled int
	line             int64
	stage            stage
}

func (r *records) open(file *File, span Span, window []byte) {
	r.File, r.limit, r.root = *file, span.End, newKey("")
	window = append(window[:0], 0)
	r.window, r.origin, r.position, r.filled = window, span.Start-1, 1, 1
}

func (r *records) offset() int64 { return r.origin + int64(r.position) }

func (r *records) exhausted() bool { return r.origin+int64(r.filled) >= r.size }

func (r *records) pending() []byte { return r.window[r.position:r.filled] }

// slide drops what was consumed and reads on. It reads at least as much as it
// keeps, so that scanning a long record again each time is linear in all.
func (r *records) slide() error {
	kept := len(r.pending())
	if kept > MaxRecordBytes {
		return r.tooLong()
	}
	r.origin += int64(r.position - 1)
	r.position, r.filled = 1, 1+copy(r.window[1:], r.pending())
	from := r.origin + int64(r.filled)
	length := min(max(r.limit-from, 0)+smallReadBytes, largeReadBytes)
	length = min(max(length, int64(min(kept, MaxRecordBytes+1-kept))), r.size-from)
	r.window = slices.Grow(r.window[:r.filled], int(length))[:r.filled+int(length)]
	read, err := r.File.text.ReadAt(r.window[r.filled:], from)
	r.filled += read
	r.window = r.window[:r.filled]
	switch {
	case r.size == stream.UnknownSize && errors.Is(err, io.EOF):
		r.size = from + int64(read)
	case read < int(length) && (err == nil || errors.Is(err, io.EOF)):
		return fmt.Errorf("reading at byte %d of %d: %w", from+int64(read), r.size, io.ErrUnexpectedEOF)
	case read < int(length):
		return err
	}
	return nil
}

func (r *records) tooLong() error {
	return &Error{Line: r.line, Record: cell.Clip(r.pending(), keptRecordBytes), Final: true, Cause: ErrRecordTooLong}
}

// skipLine moves past the next line end.
func (r *records) skipLine() error {
	for {
		if at := bytes.IndexByte(r.pending(), r.lineEnd); at >= 0 {
			r.position += at + 1
			return nil
		}
		if r.exhausted() {
			r.position = r.filled
			return nil
		}
		if err := r.slide(); err != nil {
			return err
		}
	}
}

// next scans a record, and leaves its members in the scanner. It returns io.EOF, errShort or an *Error in place of one.
func (r *records) next() (record, error) {
	if r.lined {
		return r.nextLine()
	}
	return r.nextValue()
}

func (r *records) nextLine() (record, error) {
	for r.offset() < min(r.limit, r.size) {
		length := bytes.IndexByte(r.pending(), r.lineEnd)
		if length < 0 && !r.exhausted() {
			return record{}, errShort
		} else if length < 0 {
			length = len(r.pending())
		}
		if length > MaxRecordBytes {
			return record{}, r.tooLong()
		}
		found := record{start: r.position, end: r.position + length, line: r.line}
		r.position, r.line = min(found.end+1, r.filled), r.line+1
		if length > 0 && r.window[found.end-1] == '\r' {
			found.end--
		}
		if line := r.window[found.start:found.end]; len(line) == 0 || line[0] != '{' || line[len(line)-1] != '}' {
			line = bytes.TrimLeft(line, padding)
			found.start = found.end - len(line)
			if found.end = found.start + len(bytes.TrimRight(line, padding)); len(line) == 0 {
				continue
			}
		}
		if end := r.record(r.window[:found.end], found.start); end != failed && end < found.end {
			r.expect(r.space(end), "one record on the line")
		}
		if r.fault != nil {
			return record{}, &Error{Line: found.line, Record: r.clipped(found), Cause: r.cause(found.start, "line")}
		}
		return found, nil
	}
	return record{}, io.EOF
}

func (r *records) clipped(found record) string {
	return cell.Clip(r.window[found.start:found.end], keptRecordBytes)
}

// nextValue is next for records that only their syntax delimits, so that a fault in that is final.
func (r *records) nextValue() (record, error) {
	if err := r.skipPunctuation(); err != nil {
		return record{}, err
	}
	found := record{start: r.position, line: r.line}
	switch found.end = r.record(r.window[:r.filled], found.start); {
	case found.end == failed && r.short && !r.exhausted():
		return record{}, errShort
	case found.end == failed:
		return record{}, r.lost()
	case found.end-found.start > MaxRecordBytes:
		return record{}, r.tooLong()
	}
	if r.position, r.line = found.end, r.lineAt(found.end); r.stage != outside {
		r.stage = afterElement
	}
	if r.fault != nil {
		return record{}, &Error{Line: found.line, Record: r.clipped(found), Cause: r.fault}
	}
	return found, nil
}

func (r *records) lineAt(position int) int64 {
	return r.line + int64(bytes.Count(r.window[r.position:position], []byte{r.lineEnd}))
}

// lost returns the scanner's fault as the end of reading.
func (r *records) lost() error {
	return &Error{Line: r.lineAt(r.faultAt), Record: r.clipped(record{start: r.position, end: r.faultAt}), Final: true, Cause: r.cause(r.position, "file")}
}

// skipPunctuation moves to where a record must begin.
func (r *records) skipPunctuation() error {
	for r.scanner.text = r.window[:r.filled]; r.offset() < r.limit || r.stage != outside; r.position++ {
		switch next := r.peek(r.position); {
		case len(r.pending()) < len(byteOrderMark) && !r.exhausted():
			return errShort
		case r.position == r.filled && r.stage == outside:
			return io.EOF
		case next == r.lineEnd:
			r.line++
		case isSpace(next), r.stage == outside && (next == 0 || next == padding[len(padding)-1]):
		case r.stage == outside && bytes.HasPrefix(r.pending(), []byte(byteOrderMark)):
			r.position += len(byteOrderMark) - 1
		case r.stage == outside && next == '[':
			r.stage = afterBracket
		case r.stage == afterElement && next == ',':
			r.stage = afterComma
		case (r.stage == afterElement || r.stage == afterBracket) && next == ']':
			r.stage = outside
		case r.stage == afterElement:
			r.expect(r.position, "a comma or ]")
			return r.lost()
		default:
			return nil
		}
	}
	return io.EOF
}
