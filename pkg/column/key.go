package column

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// The bounds on a string component's declared length.
const (
	minKeyLength = 16
	maxKeyLength = 1024
)

// Key says which columns identify or order a row, and how they compare.
type Key []Component

// Component is one column of a key.
type Component struct {
	Column     int  `json:"column"`
	Type       Type `json:"type"`
	Descending bool `json:"descending,omitempty"`
	IgnoreCase bool `json:"ignore_case,omitempty"`
	// NullsLast keeps nulls at the end of a descending order too.
	NullsLast bool `json:"nulls_last,omitempty"`
	// Length, if set, compares only that many bytes of a string, without
	// accents or trailing spaces. Otherwise strings compare whole and exactly.
	Length int `json:"length,omitempty"`
}

// Columns returns the position of each component's column.
func (k Key) Columns() []int {
	columns := make([]int, len(k))
	for i, component := range k {
		columns[i] = component.Column
	}
	return columns
}

// Unordered returns the key without directions, for uses that need only equality.
func (k Key) Unordered() Key {
	unordered := slices.Clone(k)
	for i := range unordered {
		unordered[i].Descending, unordered[i].NullsLast = false, false
	}
	return unordered
}

// ForJoin returns the key as a join encodes it: with no mark for null, so that
// an int and an int? line up. A null then encodes as 0 or the empty string does,
// so a join must set aside the NullRows, which match nothing.
func (k Key) ForJoin() Key {
	plain := slices.Clone(k)
	for i := range plain {
		plain[i].Type.Nullable = false
	}
	return plain
}

// NullRows returns the rows in which any component is null, reusing into.
func (k Key) NullRows(batch *Batch, into Bitmap) Bitmap {
	into = into[:0]
	for _, component := range k {
		into.AddAll(batch.Columns[component.Column].Nulls)
	}
	return into
}

// Describe returns a row's key as a user would write it, for messages.
func (k Key) Describe(schema Schema, batch *Batch, row int) string {
	parts := make([]string, len(k))
	for i, component := range k {
		parts[i] = schema[component.Column].Name + " = " + batch.Columns[component.Column].Describe(row)
	}
	return strings.Join(parts, ", ")
}

// UnknownFieldError means that a key names a column that the table lacks.
type UnknownFieldError struct{ Name string }

func (e *UnknownFieldError) Error() string { return fmt.Sprintf("unknown field %q", e.Name) }

var componentPattern = regexp.MustCompile(`^\s*([^\s(),]+)\s*(?:\(([^()]*)\))?\s*(,|$)`)

// ParseKey reads a list of components, as in "city(ignore_case,128), day(desc)".
func ParseKey(text string, schema Schema) (Key, error) {
	var key Key
	for rest := text; ; {
		match := componentPattern.FindStringSubmatch(rest)
		if match == nil {
			return nil, fmt.Errorf("expected field or field(modifiers), separated by commas, at %q", rest)
		}
		position := schema.Index(match[1])
		if position < 0 {
			return nil, &UnknownFieldError{Name: match[1]}
		}
		component := Component{Column: position, Type: schema[position].Type}
		if err := component.modify(match[2]); err != nil {
			return nil, fmt.Errorf("field %q: %w", match[1], err)
		}
		key = append(key, component)
		if match[3] == "" {
			return key, nil
		}
		rest = rest[len(match[0]):]
	}
}

func (c *Component) modify(modifiers string) error {
	if strings.TrimSpace(modifiers) == "" {
		return nil
	}
	for modifier := range strings.SplitSeq(modifiers, ",") {
		modifier = strings.TrimSpace(modifier)
		length, err := strconv.Atoi(modifier)
		switch {
		case modifier == "asc" || modifier == "desc":
			c.Descending = modifier == "desc"
		case modifier != "case_sensitive" && modifier != "ignore_case" && err != nil:
			return fmt.Errorf("unknown modifier %q; use asc, desc, case_sensitive, ignore_case or a length", modifier)
		case c.Type.Valid() && c.Type.Kind != KindString:
			return fmt.Errorf("%s applies only to strings, and this is a %s", modifier, c.Type)
		case err != nil:
			c.IgnoreCase = modifier == "ignore_case"
		case length > maxKeyLength:
			return fmt.Errorf("the length %d is over %d; omit it to compare whole values", length, maxKeyLength)
		default:
			c.Length = max(length, minKeyLength)
		}
	}
	return nil
}
