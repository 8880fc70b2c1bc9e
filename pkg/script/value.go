package script

import (
	"slices"
	"strconv"
)

// Kind says what a Value holds.
type Kind uint8

// The kinds of value, which are those of JSON.
const (
	Null Kind = iota
	Bool
	Number
	String
	List
	Object
)

// String names the kind for a message.
func (k Kind) String() string {
	return [...]string{"null", "true or false", "a number", "a string", "a list", "an object"}[k]
}

// Value is a parsed JSON or YAML value. YAML aliases share their parts, so
// change a copy, never a Value that was parsed.
type Value struct {
	Kind Kind
	// Span is a scalar itself. For a list or an object it is the key that
	// names it or, lacking one, its first character.
	Span Span
	// Text is a string's content, or a number or bool as it was spelled.
	Text  string
	Items []*Value
	// Members are in script order, repeated keys included.
	Members Map[*Value]

	// unquoted marks a YAML scalar, which serves as a string whatever it looks like.
	unquoted bool
	// taken lists the keys that an earlier Decode took from this object.
	taken []string
}

// Map is an object whose keys the user chooses, in script order.
type Map[T any] []Entry[T]

// Entry is one key of a Map. Names are case-sensitive.
type Entry[T any] struct {
	Name  Text
	Value T
}

// Names returns the keys in order.
func (m Map[T]) Names() []string {
	names := make([]string, len(m))
	for i, entry := range m {
		names[i] = entry.Name.Value
	}
	return names
}

// isMap lets Decode tell a Map of anything from other slices.
func (Map[T]) isMap() {}

func (v *Value) addMember(name Text, member *Value) {
	if member.Kind == List || member.Kind == Object {
		member.Span = name.Span
	}
	v.Members = append(v.Members, Entry[*Value]{Name: name, Value: member})
}

// Canonical encodes the value for a fingerprint. Layout, quoting, comments and
// null members make no difference to it; the order of keys does, because it is
// the order of columns.
func (v *Value) Canonical() []byte { return v.appendCanonical(nil) }

func (v *Value) appendCanonical(text []byte) []byte {
	switch {
	case v == nil || v.Kind == Null:
		return append(text, "null"...)
	case v.Kind == String:
		return strconv.AppendQuoteToASCII(text, v.Text)
	case v.Kind == List:
		text = append(text, '[')
		for _, item := range v.Items {
			text = append(item.appendCanonical(text), ',')
		}
		return append(text, ']')
	case v.Kind == Object:
		text = append(text, '{')
		for _, member := range v.Members {
			if member.Value.Kind != Null {
				text = append(strconv.AppendQuoteToASCII(text, member.Name.Value), ':')
				text = append(member.Value.appendCanonical(text), ',')
			}
		}
		return append(text, '}')
	}
	return append(text, v.Text...)
}

func (v *Value) equal(other *Value) bool {
	return v.Kind == other.Kind && v.Text == other.Text &&
		slices.EqualFunc(v.Items, other.Items, (*Value).equal) &&
		slices.EqualFunc(v.Members, other.Members, func(a, b Entry[*Value]) bool {
			return a.Name.Value == b.Name.Value && a.Value.equal(b.Value)
		})
}
