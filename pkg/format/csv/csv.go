// Package csv reads and writes delimited text, a batch of columns at a time.
//
// Reading agrees with encoding/csv under LazyQuotes, except that a quote still
// open at the end of the file is an error. A file is read in three steps, each
// a tight loop: mark the separators, line feeds and quotes of a buffer as bits;
// walk the bits to find the cells of a block of records; convert the block
// column by column.
//
// Open finds how a file was saved: its encoding, line ends, separator and header.
//
// One file can be read by many readers at once. ReadHead finds where the data
// starts, and each Reader takes a Span of bytes. Whether a line feed ends a
// record depends on all that precedes it, so a reader guesses where its first
// record begins. The guesses were right exactly when each reader's End is the
// next one's Start; where it is not, the next span is read again from that End.
package csv

import (
	"errors"
	"fmt"
	"unicode/utf8"

	"github.com/runnel-etl/runnel/pkg/format/cell"
)

// The limits on a file that is read.
const (
	MaxRecordBytes = 64 << 20
	MaxFields      = 16384
)

// How much of a cell and of a record an Error keeps.
const (
	shownValueBytes = 120
	keptRecordBytes = 64 << 10
)

// The causes of an Error that concern a whole record.
var (
	ErrFieldCount    = errors.New("wrong number of fields")
	ErrOpenQuote     = errors.New("a quote opens a cell on this line and is never closed")
	ErrRecordTooLong = fmt.Errorf("the record is over the limit of %d MiB", MaxRecordBytes>>20)
	ErrTooManyFields = fmt.Errorf("the record is over the limit of %d fields", MaxFields)
)

// Column is a column to read.
type Column struct {
	// Name is what errors call it.
	Name string
	// Header picks its field if the layout is ByHeader and it is not empty, and otherwise Index does, from 0.
	Header string
	Index  int
	Parser *cell.Parser
}

// Layout says how to read a file. Records count from 0, and empty lines are not records.
type Layout struct {
	// Separator may be 0 for Open, which then tries a comma first.
	Separator byte
	ByHeader  bool
	// HeaderRecord matters only if ByHeader. That record is never data.
	HeaderRecord    int
	FirstDataRecord int
	Columns         []Column
	// SkipsFiller passes over the records that hold no data; see Reader.Skipped.
	SkipsFiller bool
	// Skip adds to those the records that have a cell with one of these labels.
	Skip Labels
	// Exact lets Open tell an empty string from a blank cell, and a repeated header from data.
	Exact bool
	// KeepsRecords makes Reader.Record work.
	KeepsRecords bool
}

// CheckSeparator refuses a byte that cannot separate fields.
func CheckSeparator(separator byte) error {
	if separator == 0 || separator == '"' || separator == '\r' || separator == '\n' || separator >= utf8.RuneSelf {
		return fmt.Errorf("the separator %q must be an ASCII character other than a quote or a line break", []byte{separator})
	}
	return nil
}

// Error is a fault in a file's contents.
type Error struct {
	// Line counts from 0: from a reader's Start, or in ReadHead from the start of the file.
	Line int64
	// Column, Field (from 0) and Value (clipped) identify a bad cell.
	// If the whole record is at fault, Field is -1.
	Column string
	Field  int
	Value  string
	// Record is the record as the file has it, without its line end, clipped to 64 KiB.
	Record string
	// Final means that the record has no known end, so a reader cannot go on past it.
	Final bool
	Cause error
}

// Error describes the fault, without its line.
func (e *Error) Error() string {
	if e.Field < 0 {
		return e.Cause.Error()
	}
	return fmt.Sprintf("column %q (field %d): value %q: %v", e.Column, e.Field+1, e.Value, e.Cause)
}

func (e *Error) Unwrap() error { return e.Cause }
