package csv

import (
	"bytes"
	"errors"
	"fmt"
	"io"

	"github.com/runnel-etl/runnel/pkg/format/cell"
)

// A file with no data is taken for a mistake if a record before the data is longer than this.
const (
	plausibleHeadBytes = 256 << 10
	plausibleHeadLines = 16
)

var byteOrderMark = []byte("\ufeff")

// Head is what the records before a file's data say about it. Every reader of the file needs it.
type Head struct {
	// DataStart is the offset of the first data record, or the file's size if it has none.
	DataStart int64 `json:"data_start"`
	// Lines counts the lines before DataStart.
	Lines int64 `json:"lines"`
	// Fields is how many fields every record has.
	Fields int `json:"fields"`
	// Positions holds the field of each column.
	Positions []int `json:"positions"`
	// LateHeader is the offset of a header that follows some data, or 0.
	LateHeader int64 `json:"late_header,omitempty"`
	// Spare is how many last fields have no header, and must be blank.
	Spare int `json:"spare,omitempty"`
	// Header is the header's text, if a record that repeats it is to be skipped.
	Header string `json:"header,omitempty"`
	// QuotedEmpty means that "" is the empty string, since the file quotes only where it must.
	QuotedEmpty bool `json:"quoted_empty,omitempty"`
}

// ReadHead reads the start of a file, up to its header and first data record.
// A fault in the file is an *Error.
func ReadHead(file io.ReaderAt, size int64, layout Layout) (Head, error) {
	return readHead(file, size, layout, usualReadSizes)
}

func readHead(file io.ReaderAt, size int64, layout Layout, sizes readSizes) (Head, error) {
	if err := CheckSeparator(layout.Separator); err != nil {
		return Head{}, err
	}
	if layout.FirstDataRecord < 0 || layout.ByHeader && layout.HeaderRecord < 0 {
		return Head{}, errors.New("records are numbered from 0")
	}
	memory := workspaces.Get().(*workspace)
	defer memory.release()
	h := headReader{scanner: &memory.scanner, layout: layout, head: Head{DataStart: -1}}
	h.open(file, size, layout.Separator, 0, 0, sizes)
	if err := h.read(); err != nil {
		return Head{}, err
	}
	return h.head, nil
}

type headReader struct {
	*scanner
	layout Layout
	head   Head
	// oversized is the fault to report if the file turns out to have no data.
	oversized *Error
}

func (h *headReader) read() error {
	if err := h.skipSignature(); err != nil {
		return err
	}
	firstData, header := h.layout.FirstDataRecord, -1
	if h.layout.ByHeader {
		header = h.layout.HeaderRecord
	}
	if firstData == header {
		firstData++
	}
	for record := 0; ; record++ {
		found, err := h.seekRecord()
		if err != nil {
			return err
		}
		if !found {
			return h.endEarly(record, header)
		}
		if record == firstData {
			h.head.DataStart, h.head.Lines = h.offset(), h.line
		}
		if record == header && header > firstData {
			h.head.LateHeader = h.offset()
		}
		if record == 0 || record < firstData || record <= header {
			if err := h.readRecord(record == 0, record == max(header, 0)); err != nil {
				return err
			}
		}
		if record >= firstData && record >= header {
			return nil
		}
	}
}

// skipSignature skips a byte order mark, and refuses a file that is not text in UTF-8.
func (h *headReader) skipSignature() error {
	for h.filled < signatureBytes && !h.exhausted() {
		if err := h.slide(); err != nil {
			return err
		}
	}
	if cause := foreignFormat(h.pending()); cause != nil {
		return &Error{Field: -1, Cause: cause}
	}
	if bytes.HasPrefix(h.pending(), byteOrderMark) {
		h.position = len(byteOrderMark)
	}
	return nil
}

// readRecord checks a record, and takes the columns' positions from it if it is the one that decides them.
func (h *headReader) readRecord(first, decides bool) error {
	// No record has more fields than the rest of the file has bytes, and one.
	fields, start, err := h.splitWhole(int(min(MaxFields, h.size-h.offset()+1)))
	if fault, ok := errors.AsType[*Error](err); ok && first && hasLoneReturn(h.pending()) {
		fault.Cause = errLoneReturns
	}
	if err != nil {
		return err
	}
	record := h.record(start)
	fault := func(cause error) *Error {
		return &Error{Line: start.line, Field: -1, Record: cell.Clip(record, keptRecordBytes), Cause: cause}
	}
	switch {
	case first && (h.onlyLineEndsLeft() || fields > MaxFields) && hasLoneReturn(record):
		return fault(errLoneReturns)
	case fields > MaxFields:
		return fault(ErrTooManyFields)
	case first:
		h.head.Fields = fields
	case fields != h.head.Fields:
		return h.misfit(start, fields, h.head.Fields)
	}
	if lines := h.line - start.line; len(record) > plausibleHeadBytes || lines > plausibleHeadLines {
		h.oversized = fault(fmt.Errorf("the file has no data, as this record takes %d bytes on %d lines; "+
			"check its quotes and line ends", len(record), lines))
	}
	if decides {
		if h.head.Positions, err = h.positions(record); err != nil {
			return fault(err)
		}
	}
	return nil
}

func (h *headReader) onlyLineEndsLeft() bool {
	return h.exhausted() && len(bytes.TrimLeft(h.pending(), "\r\n")) == 0
}

// endEarly handles a file that ends after so many records, before its header or its data.
func (h *headReader) endEarly(records, header int) error {
	switch {
	case h.oversized != nil:
		return h.oversized
	case records == 0 && header >= 0:
		return &Error{Field: -1, Cause: errors.New("the file is empty, so it has no header")}
	case records <= header:
		return &Error{Field: -1, Cause: fmt.Errorf(
			"the header should be record %d, counting from 0, but the file ends after record %d", header, records-1)}
	}
	h.head.DataStart, h.head.Lines = h.size, h.feeds()
	return nil
}

// positions finds each column's field, given the record just split.
func (h *headReader) positions(record []byte) ([]int, error) {
	if h.layout.ByHeader {
		for _, span := range h.escaped {
			h.unescape(&h.spans[span])
		}
		names := make([]string, h.head.Fields)
		for field, span := range h.spans[:len(names)] {
			names[field] = string(h.text[span.Start:span.End])
		}
		return findHeaders(h.layout, names, record)
	}
	positions := make([]int, len(h.layout.Columns))
	for i, c := range h.layout.Columns {
		if c.Index < 0 || c.Index >= h.head.Fields {
			return nil, missingField(c, h.head.Fields, likelyCause(record, h.separator))
		}
		positions[i] = c.Index
	}
	return positions, nil
}

func findHeaders(layout Layout, names []string, record []byte) ([]int, error) {
	first, last := make(map[string]int, len(names)), make(map[string]int, len(names))
	for field, name := range names {
		if _, seen := first[name]; !seen {
			first[name] = field
		}
		last[name] = field
	}
	positions := make([]int, len(layout.Columns))
	for i, c := range layout.Columns {
		if c.Header == "" {
			if c.Index < 0 || c.Index >= len(names) {
				return nil, missingField(c, len(names), likelyCause(record, layout.Separator))
			}
			positions[i] = c.Index
			continue
		}
		field, found := first[c.Header]
		if !found {
			return nil, missingHeader(c, names, likelyCause(record, layout.Separator))
		}
		if last[c.Header] != field {
			return nil, fmt.Errorf("column %q: the header %q is in both field %d and field %d; rename one, or read by index",
				c.Name, c.Header, field+1, last[c.Header]+1)
		}
		positions[i] = field
	}
	return positions, nil
}
