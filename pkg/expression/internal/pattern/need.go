package pattern

import (
	"slices"
	"unicode/utf8"
)

// Need says which literals a row's texts must contain, with ASCII letters in
// either case. A row that lacks them cannot match. The nil Need asks for nothing.
type Need struct {
	// A need is a literal in a column, or else all or any of its parts.
	literal string
	column  int
	parts   []*Need
	any     bool
	// after, if set, is a literal that comes earlier, with only bytes of gap between the two.
	after string
	gap   byteSet
}

// byteSet is a set of ASCII bytes. It has all other bytes too.
type byteSet [2]uint64

func (s *byteSet) has(b byte) bool { return b >= utf8.RuneSelf || s[b>>6&1]>>(b&63)&1 != 0 }

// Containing returns the need for a literal.
func Containing(text string) *Need {
	var parts []*Need
	for chunk := range slices.Chunk(lowerAll(text), maxLiteral) {
		parts = append(parts, &Need{literal: string(chunk)})
	}
	return All(parts...)
}

func lowerAll(text string) []byte {
	lowered := []byte(text)
	for i, b := range lowered {
		lowered[i] = lower(b)
	}
	return lowered
}

// All returns the need for every one of parts.
func All(parts ...*Need) *Need {
	var kept []*Need
	for _, part := range parts {
		switch {
		case part == nil:
		case part.literal == "" && !part.any:
			kept = append(kept, part.parts...)
		default:
			kept = append(kept, part)
		}
	}
	// A weak part is found all over a text, and costs more to track than it saves.
	if slices.ContainsFunc(kept, func(part *Need) bool { return !part.weak() }) {
		kept = slices.DeleteFunc(kept, (*Need).weak)
	}
	return combine(kept, false)
}

// Any returns the need for at least one of parts.
func Any(parts ...*Need) *Need {
	if slices.Contains(parts, nil) {
		return nil
	}
	return combine(parts, true)
}

func combine(parts []*Need, either bool) *Need {
	switch len(parts) {
	case 0:
		return nil
	case 1:
		return parts[0]
	}
	return &Need{parts: parts, any: either}
}

// minLiteral is the fewest ASCII bytes that make a literal rare.
const minLiteral = 3

func (n *Need) weak() bool {
	if n.literal != "" {
		return len(n.literal) < minLiteral && n.literal[0] < utf8.RuneSelf
	}
	return slices.ContainsFunc(n.parts, (*Need).weak)
}

// In returns the same need of another column.
func (n *Need) In(column int) *Need {
	if n == nil {
		return nil
	}
	moved := &Need{literal: n.literal, column: column, any: n.any, after: n.after, gap: n.gap}
	for _, part := range n.parts {
		moved.parts = append(moved.parts, part.In(column))
	}
	return moved
}
