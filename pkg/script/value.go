package script

import (
	"slices"
	"strconv"
	"strings"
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
	// implied marks a value that the loader supplied, which a kind need not declare.
	implied bool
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

// Member returns the value of an object's key, matched ignoring case. It is nil
// if the key is absent or null, or if v is nil or no object.
func (v *Value) Member(key string) *Value {
	if v == nil {
		return nil
	}
	for _, member := range v.Members {
		if strings.EqualFold(member.Name.Value, key) && member.Value.Kind != Null {
			return member.Value
		}
	}
	return nil
}

// with returns a copy of an object in which the key's value is replaced or added.
func (v *Value) with(key string, value *Value) *Value {
	changed, old := *v, v.Member(key)
	changed.Members = slices.Clone(v.Members)
	if i := slices.IndexFunc(v.Members, func(member Entry[*Value]) bool { return member.Value == old }); i >= 0 {
		changed.Members[i].Value = value
	} else {
		changed.Members = append(changed.Members, Entry[*Value]{Text{key, value.Span}, value})
	}
	return &changed
}

// Without returns a copy of the value that lacks the member at a path of keys.
func (v *Value) Without(path ...string) *Value {
	switch member := v.Member(path[0]); {
	case member == nil:
		return v
	case len(path) == 1:
		return v.with(path[0], &Value{})
	default:
		return v.with(path[0], member.Without(path[1:]...))
	}
}

// under returns an object that has the value as its one key.
func (v *Value) under(key string) *Value { return (&Value{Kind: Object, Span: v.Span}).with(key, v) }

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
