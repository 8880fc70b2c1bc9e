package json

import (
	"cmp"
	"errors"
	"fmt"
	"io"

	"github.com/runnel-etl/runnel/pkg/column"
	"github.com/runnel-etl/runnel/pkg/format/cell"
	"github.com/runnel-etl/runnel/pkg/format/infer"
)

// kinds is a set of the kinds of value, null aside.
type kinds uint8

const (
	truths kinds = 1 << iota
	numbers
	texts
	nested
)

// Census is what records say about their own keys. The zero Census has seen none.
type Census struct {
	// MostBytes, unless it is 0, ends Add once it has seen values of about that size.
	MostBytes int64
	seenBytes int64

	records int64
	tallies []*tally
	places  map[string]int
	// firstFault explains a census that found nothing.
	firstFault error
}

// tally is what the values of one key say.
type tally struct {
	key     string
	values  int64
	kinds   kinds
	numbers infer.Literals
	texts   infer.Column
	// others counts the values that are not numbers, of which firstOther is the first.
	others     int64
	firstOther string
}

// Finding is a key and the column that holds all its values exactly.
type Finding struct {
	Key   string
	Type  column.Type
	Style cell.Style
	// Odd says what makes text of a key whose values are mostly numbers or dates, if that is so.
	Odd string
}

// place returns where a key's tally is.
func (c *Census) place(key string) (int, error) {
	if place, known := c.places[key]; known {
		return place, nil
	}
	if len(c.tallies) == MaxColumns {
		return 0, ErrTooManyColumns
	}
	if c.places == nil {
		c.places = map[string]int{}
	}
	c.places[key], c.tallies = len(c.tallies), append(c.tallies, &tally{key: key})
	return len(c.tallies) - 1, nil
}

// Add looks at every record of a file. It passes over those that a Reader can pass over.
func (c *Census) Add(file *File) error {
	r, text := &records{}, column.NewVector(column.String)
	r.open(file, file.Whole(), nil)
	for r.keepsAll = true; c.MostBytes == 0 || c.seenBytes < c.MostBytes; {
		found, err := r.next()
		if err == nil {
			if err = c.addRecord(r, text); err != nil {
				return &Error{Line: found.line, Final: true, Cause: err}
			}
			continue
		}
		switch fault, isFault := errors.AsType[*Error](err); {
		case errors.Is(err, io.EOF):
			return nil
		case isFault && !fault.Final:
			c.firstFault = cmp.Or(c.firstFault, fmt.Errorf("line %d: %w", fault.Line+1, fault.Cause))
		case !errors.Is(err, errShort):
			return err
		default:
			if err := r.slide(); err != nil {
				return err
			}
		}
	}
	return nil
}

func (c *Census) addRecord(r *records, text *column.Vector) (err error) {
	c.records++
	for _, m := range r.members {
		if m.key.slot < 0 {
			if m.key.slot, err = c.place(m.key.name); err != nil {
				return err
			}
		}
		t, value := c.tallies[m.key.slot], r.window[m.start:m.end]
		c.seenBytes += int64(len(value))
		switch value[0] {
		case 'n':
			continue
		case 't', 'f':
			t.kinds |= truths
		case '{', '[':
			t.kinds |= nested
		case '"':
			if text.Reset(column.String); m.escaped {
				text.Bytes = appendUnquoted(text.Bytes, value)
			} else {
				text.Bytes = append(text.Bytes, value[1:len(value)-1]...)
			}
			text.EndText()
			t.kinds |= texts
			t.texts.Add(text)
		default:
			t.kinds |= numbers
			t.numbers.Add(value)
			t.values++
			continue
		}
		if t.values, t.others = t.values+1, t.others+1; t.others == 1 {
			t.firstOther = cell.Clip(value, shownValueBytes)
		}
	}
	return nil
}

// Merge adds what later records say.
func (c *Census) Merge(later *Census) error {
	c.records, c.firstFault = c.records+later.records, cmp.Or(c.firstFault, later.firstFault)
	for _, theirs := range later.tallies {
		place, err := c.place(theirs.key)
		if err != nil {
			return err
		}
		t := c.tallies[place]
		t.values, t.kinds = t.values+theirs.values, t.kinds|theirs.kinds
		t.others, t.firstOther = t.others+theirs.others, cmp.Or(t.firstOther, theirs.firstOther)
		t.numbers.Merge(&theirs.numbers)
		t.texts.Merge(&theirs.texts)
	}
	return nil
}

// Findings returns the keys in the order in which they first came, at least one.
// Strings can prove to be dates or times, but never numbers. Mixed kinds are text.
func (c *Census) Findings() (findings []Finding, err error) {
	for _, t := range c.tallies {
		found := Finding{Key: t.key, Type: column.String}
		switch t.kinds {
		case truths:
			found.Type = column.Bool
		case numbers:
			found.Type = t.numbers.Type()
		case texts:
			kind, style, err := t.texts.Verdict(infer.Marks{Stated: '.'})
			if kind.Kind != column.KindDatetime {
				break
			}
			if found.Type, found.Style = kind, style; err != nil {
				return nil, fmt.Errorf("key %q: %w", t.key, err)
			}
		}
		if found.Type == column.String {
			found.Odd = t.odd()
		}
		found.Type.Nullable = found.Type.Nullable || t.values < c.records
		findings = append(findings, found)
	}
	if findings == nil {
		return nil, cmp.Or(c.firstFault, errors.New("no record has a key"))
	}
	return findings, nil
}

// odd explains a key that is text.
func (t *tally) odd() string {
	quoted, _, _ := t.texts.Verdict(infer.Marks{Stated: '.'})
	switch {
	case t.kinds == numbers:
		return infer.TooManyDigits
	case 2*t.others < t.values:
		return t.firstOther
	case t.kinds&^numbers == texts && quoted.Kind != column.KindString && quoted.Kind != column.KindDatetime:
		return t.firstOther + " (which is in quotes)"
	}
	return t.texts.Odd()
}
