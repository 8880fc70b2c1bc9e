// Package cell turns the text of a file's cells into typed values, and back.
//
// A cell is read whole or refused: no part of it is ever ignored, a decimal
// never passes through a float, and nothing depends on the host's time zone.
// The usual shapes of text take fast paths, which give exactly what strconv,
// fmt and time give and leave everything else to them.
package cell

import (
	"bytes"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"
	"unsafe"

	"github.com/runnel-etl/runnel/pkg/column"
)

// maxValueBytes bounds a cell that is not a string, so that parsing it is quick.
const maxValueBytes = 4096

// ErrNotUTF8 means that a string cell holds bytes of some other encoding.
var ErrNotUTF8 = errors.New("the text is not valid UTF-8; save the file as UTF-8, or set encoding to what it has, such as windows-1252")

// ErrBlank means that a cell is blank, and its column has neither nulls nor a default.
var ErrBlank = errors.New("the cell is blank; end the column's type with ? to allow null, or give it a default")

// Parser reads the cells of one column. It is immutable and safe for concurrent use.
type Parser struct {
	valueType column.Type
	number    numberFormat
	time      timeLayout
	// blank has one row: the value of a blank cell.
	blank *column.Vector
	// substitutes is whether that value says more than "there is nothing here".
	substitutes bool
	// refusal, if set, is the verdict on a blank cell.
	refusal error
	// style is nil unless other spellings are read too, and mark is the decimal mark.
	style *Style
	mark  byte
}

// NewParser returns a parser of values of type t. The format is as in fmt.Sscanf
// for a number, where it is optional, and as in time.Parse for a datetime
// or a date, which without one is 2006-01-02.
//
// A blank cell takes defaultValue, which follows the format only if it is a
// datetime. Without one it is null if t allows that, and otherwise zero.
func NewParser(t column.Type, format, defaultValue string) (*Parser, error) {
	p, err := parserWithoutDefault(t, format)
	if err != nil || p.isBlank([]byte(defaultValue)) {
		return p, err
	}
	plain := *p
	plain.number = numberFormat{}
	p.blank, p.substitutes = column.NewVector(t), true
	if _, err := plain.Append(p.blank, []byte(defaultValue)); err != nil {
		return nil, fmt.Errorf("default value %q: %w", defaultValue, err)
	}
	return p, nil
}

// NewTolerantParser is NewParser, except that a default that cannot be read
// is a fault only of a blank cell, which needs it. See BlankFault.
func NewTolerantParser(t column.Type, format, defaultValue string) (*Parser, error) {
	p, fault := NewParser(t, format, defaultValue)
	if fault == nil {
		return p, nil
	}
	p, err := parserWithoutDefault(t, format)
	if err == nil {
		p.refusal = fault
	}
	return p, err
}

// BlankFault returns why a blank cell is refused, or nil if it is read.
func (p *Parser) BlankFault() error { return p.refusal }

// NewExactParser is NewParser, except that it never takes a blank for zero: with
// neither nulls nor a default it refuses one, unless that is an empty string.
// A datetime with no format is in ISO 8601, and so may a default be.
func NewExactParser(t column.Type, format, defaultValue string) (*Parser, error) {
	iso := t.Kind == column.KindDatetime && !t.DateOnly && format == ""
	if iso {
		format = time.RFC3339
	}
	if value, ok := parseISO(defaultValue); ok && t.Kind == column.KindDatetime {
		p, err := parserWithoutDefault(t, format)
		if err == nil {
			p.blank, p.substitutes, p.time.iso = column.NewVector(t), true, iso
			p.appendTime(p.blank, value)
		}
		return p, err
	}
	p, err := NewParser(t, format, defaultValue)
	if err == nil {
		if p.time.iso = iso; p.substitutes && p.isBlank([]byte(defaultValue)) {
			p.refusal = ErrBlank
		}
	}
	return p, err
}

func parserWithoutDefault(t column.Type, format string) (*Parser, error) {
	p := &Parser{valueType: t, mark: '.', blank: column.NewVector(t), substitutes: !t.Nullable && t.Kind != column.KindString}
	var err error
	switch {
	case !t.Valid():
		err = errors.New("the column has no type")
	case t.DateOnly:
		p.time, err = compileDateLayout(format)
	case t.Kind == column.KindDatetime:
		p.time, err = compileTimeLayout(format)
	case format == "":
	case t.Kind == column.KindString || t.Kind == column.KindBool:
		err = fmt.Errorf("a %s is read without a format; remove %q", t, format)
	default:
		p.number, err = compileNumberFormat(t, format)
	}
	if err != nil {
		return nil, err
	}
	if t.Nullable {
		p.blank.AppendNull()
	} else {
		p.blank.AppendZero()
	}
	return p, nil
}

// ParseDefault returns a table field's default value as a vector of one row.
// Surrounding whitespace is dropped, and a datetime is in RFC 3339.
func ParseDefault(t column.Type, text string) (*column.Vector, error) {
	format := ""
	if t.Kind == column.KindDatetime && !t.DateOnly {
		format = time.RFC3339
	}
	p, err := NewParser(t, format, strings.TrimSpace(text))
	if err != nil {
		return nil, err
	}
	return p.blank, nil
}

// Type returns the type of the values.
func (p *Parser) Type() column.Type { return p.valueType }

// Append adds one cell's value to v, which must have the parser's type, and
// reports whether a default or a zero stood in for a blank. On an error, which
// does not repeat the text, v is unchanged.
func (p *Parser) Append(v *column.Vector, text []byte) (defaulted bool, err error) {
	switch {
	case p.isBlank(text):
		if p.refusal != nil {
			return false, p.refusal
		}
		v.AppendRow(p.blank, 0)
		return p.substitutes, nil
	case p.valueType.Kind == column.KindString:
		if !utf8.Valid(text) {
			return false, ErrNotUTF8
		}
		v.AppendText(text)
		return false, nil
	case len(text) > maxValueBytes:
		return false, fmt.Errorf("a cell of type %s holds at most %d bytes", p.valueType, maxValueBytes)
	case p.style != nil:
		return false, p.appendStyled(v, text)
	}
	return false, p.appendValue(v, text)
}

func (p *Parser) isBlank(text []byte) bool {
	return len(text) == 0 || p.valueType.Kind != column.KindString && len(bytes.TrimSpace(text)) == 0
}

func (p *Parser) appendValue(v *column.Vector, text []byte) error {
	switch p.valueType.Kind {
	case column.KindBool:
		value, err := strconv.ParseBool(view(text))
		if err != nil {
			return errors.New("not a bool; expected true, false, t, f, 1 or 0")
		}
		v.AppendBool(value)
	case column.KindDatetime:
		value, err := p.time.parse(view(text))
		if err != nil {
			return err
		}
		p.appendTime(v, value)
	default:
		word, err := p.number.parse(p.valueType, view(text))
		if err != nil {
			return err
		}
		v.AppendInt(word)
	}
	return nil
}

// view returns text as a string, without a copy. Nothing may keep it.
func view(text []byte) string { return unsafe.String(unsafe.SliceData(text), len(text)) }
