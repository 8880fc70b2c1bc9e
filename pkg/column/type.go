// Package column holds tables in memory, as typed slices of a few thousand rows.
//
// It also owns what must mean the same everywhere: how a value is rounded when
// stored, and the one key encoding behind hashing, joining and sorting.
package column

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// Kind is the family of a type.
type Kind uint8

// The kinds of value.
const (
	KindString Kind = iota + 1
	KindBool
	KindInt
	KindFloat
	KindDecimal
	KindDatetime
)

var kindNames = []string{"invalid", "string", "bool", "int", "float", "decimal", "datetime"}

// Type is the type of a column or an expression. The zero Type is invalid.
type Type struct {
	Kind Kind
	// Scale is a decimal's number of places.
	Scale uint8
	// DateOnly makes a datetime a date: a calendar day, held as its midnight in UTC.
	DateOnly bool
	Nullable bool
}

// The types that a script can name.
var (
	String   = Type{Kind: KindString}
	Bool     = Type{Kind: KindBool}
	Int      = Type{Kind: KindInt}
	Float    = Type{Kind: KindFloat}
	Decimal2 = Type{Kind: KindDecimal, Scale: 2}
	Datetime = Type{Kind: KindDatetime}
	Date     = Type{Kind: KindDatetime, DateOnly: true}
)

// Decimal returns the type of decimals with that many places, at most MaxDigits.
func Decimal(scale uint8) Type { return Type{Kind: KindDecimal, Scale: scale} }

// OrNull returns the type that also allows null.
func (t Type) OrNull() Type {
	t.Nullable = true
	return t
}

// NotNull returns the type that does not allow null.
func (t Type) NotNull() Type {
	t.Nullable = false
	return t
}

// Valid reports whether t is a type, and not the zero value left by a mistake in a script.
func (t Type) Valid() bool { return t.Kind != 0 }

// Numeric reports whether t is an int, a float or a decimal.
func (t Type) Numeric() bool {
	return t.Kind == KindInt || t.Kind == KindFloat || t.Kind == KindDecimal
}

// String returns the type as a script spells it.
func (t Type) String() string {
	name := kindNames[t.Kind]
	if t.Kind == KindDecimal {
		name += strconv.Itoa(int(t.Scale))
	}
	if t.DateOnly {
		name = "date"
	}
	if t.Nullable {
		name += "?"
	}
	return name
}

// MarshalText implements encoding.TextMarshaler.
func (t Type) MarshalText() ([]byte, error) { return []byte(t.String()), nil }

// UnmarshalText reads what String wrote.
func (t *Type) UnmarshalText(text []byte) (err error) {
	*t, err = ParseType(string(text))
	return err
}

// ParseType reads a type as a script spells it: string, bool, int, float,
// decimal0 to decimal18, datetime or date, with a final ? if it allows null.
func ParseType(name string) (Type, error) {
	bare, nullable := strings.CutSuffix(name, "?")
	family := strings.TrimRight(bare, "0123456789")
	scale, _ := strconv.Atoi(bare[len(family):])
	parsed := Type{Kind: Kind(max(slices.Index(kindNames, family), 0)), Scale: uint8(min(scale, MaxDigits))}
	if bare == "date" {
		parsed = Date
	}
	if parsed.Nullable = nullable; !parsed.Valid() || parsed.String() != name {
		return Type{}, fmt.Errorf("unknown type %q", name)
	}
	return parsed, nil
}

// Field is a named column.
type Field struct {
	Name string `json:"name"`
	Type Type   `json:"type"`
}

// Schema lists a table's columns in order.
type Schema []Field

// Index returns the position of the named column, or -1.
func (s Schema) Index(name string) int {
	return slices.IndexFunc(s, func(field Field) bool { return field.Name == name })
}

// Names returns the columns' names in order.
func (s Schema) Names() []string {
	names := make([]string, len(s))
	for i, field := range s {
		names[i] = field.Name
	}
	return names
}

// All returns the position of every column.
func (s Schema) All() []int {
	positions := make([]int, len(s))
	for i := range positions {
		positions[i] = i
	}
	return positions
}
