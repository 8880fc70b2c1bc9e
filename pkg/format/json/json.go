// Package json reads and writes JSON records, a batch of columns at a time.
//
// A record is an object. A file holds one on each line (NDJSON), an array of
// them, or a series of them over several lines each; its start shows which.
// Only the first layout can be read in ranges. All are streamed.
//
// Every byte of a record is checked, whether or not a column reads it, as
// RFC 7493 asks: valid UTF-8, no half of a surrogate pair, and no key twice in
// an object. A number reaches its column's parser as the text that the file has.
package json

import (
	"errors"
	"fmt"
	"strings"

	"github.com/runnel-etl/runnel/pkg/format/cell"
)

// The limits on a file that is read.
const (
	MaxRecordBytes = 64 << 20
	// MaxKeys counts the keys of all the objects in a record.
	MaxKeys  = 1 << 20
	MaxDepth = 512
	// MaxColumns bounds the columns that are inferred.
	MaxColumns = 16384
)

// How much of a value and of a record an Error keeps.
const (
	shownValueBytes = 120
	keptRecordBytes = 64 << 10
)

// The causes of an Error that concern a whole record.
var (
	ErrSyntax         = errors.New("invalid JSON")
	ErrDuplicateKey   = errors.New("an object has the same key twice")
	ErrUnknownKey     = errors.New("there is no column for the key")
	ErrRecordTooLong  = fmt.Errorf("the record is over the limit of %d MiB", MaxRecordBytes>>20)
	ErrTooManyKeys    = fmt.Errorf("the record is over the limit of %d keys", MaxKeys)
	ErrTooDeep        = fmt.Errorf("the record is over the limit of %d levels of nesting", MaxDepth)
	ErrTooManyColumns = fmt.Errorf("the records are over the limit of %d different keys; declare the columns to read", MaxColumns)
)

// Column is a column to read.
type Column struct {
	// Name is what errors call it.
	Name string
	// Path is keys joined by dots, in which a backslash makes the next character part of
	// a key. Where a record has nothing there, a key that is the whole path serves.
	Path string
	// Parser gets a string's text, any other value as compact JSON, and a blank for null or nothing.
	Parser *cell.Parser
}

// Error is a fault in a file's contents.
type Error struct {
	// Line counts from 0, from a reader's Start.
	Line int64
	// Column and Value (clipped) are empty unless one value is at fault.
	Column, Value string
	// Record is the record as the file has it, clipped to 64 KiB.
	Record string
	// Final means that the record has no known end, so a reader cannot go on past it.
	Final bool
	Cause error
}

// Error describes the fault, without its line.
func (e *Error) Error() string {
	if e.Column == "" {
		return e.Cause.Error()
	}
	return fmt.Sprintf("column %q: value %q: %v", e.Column, e.Value, e.Cause)
}

func (e *Error) Unwrap() error { return e.Cause }

var pathEscaper = strings.NewReplacer(`\`, `\\`, `.`, `\.`)

// PathOf returns the path, never empty, of a key of the record itself.
func PathOf(key string) string {
	if key == "" {
		return `\`
	}
	return pathEscaper.Replace(key)
}

func splitPath(path string) (keys []string) {
	var name []byte
	for at := 0; at < len(path); at++ {
		switch {
		case path[at] == '.':
			keys, name = append(keys, string(name)), name[:0]
		case path[at] != '\\':
			name = append(name, path[at])
		case at+1 < len(path):
			at++
			name = append(name, path[at])
		}
	}
	return append(keys, string(name))
}
