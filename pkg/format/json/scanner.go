package json

import (
	"bytes"
	"errors"
	"fmt"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/runnel-etl/runnel/pkg/format/cell"
)

// failed stands for a position once scanning cannot go on.
const failed = -1

// member is a value that a record has for a key, as it is written.
type member struct {
	key        *key
	start, end int
	// escaped is whether it is a string with a backslash.
	escaped bool
}

// scanner checks one record at a time, and finds the values that are wanted.
// Its methods take a position in text, and return the one after what they scanned, or failed.
type scanner struct {
	root *key
	// keepsAll wants every member of the record itself, and not only the keys with a slot.
	keepsAll bool
	// closed makes a fault of any member of the record itself that no column reads.
	closed  bool
	learned int
	objects uint64
	name    []byte

	text    []byte
	members []member
	keys    int
	escaped bool
	// fault is the first thing wrong with the record, and faultAt is where.
	fault   error
	faultAt int
	// expected is what should have come, if the fault is one of syntax.
	expected string
	// short is whether more text might have let scanning go on.
	short bool
}

// record scans the object at a position. It may have a fault even if its end is found.
func (s *scanner) record(text []byte, start int) (end int) {
	if s.learned > forgetKeys {
		s.root, s.learned = s.root.pruned(), 0
	}
	s.text, s.members, s.keys, s.fault, s.short = text, s.members[:0], 0, nil, false
	if s.peek(start) != '{' {
		return s.expect(start, "{ to begin a record")
	}
	if end = s.object(s.root, start, 1); end != failed && !utf8.Valid(text[start:end]) {
		s.fault, s.faultAt = cell.ErrNotUTF8, start+validBytes(text[start:end])
	}
	return end
}

func (s *scanner) note(at int, fault error) {
	if s.fault == nil {
		s.fault, s.faultAt = fault, at
	}
}

func (s *scanner) stop(at int, fault error) int {
	s.fault, s.faultAt = fault, at
	return failed
}

func (s *scanner) expect(at int, expected string) int {
	s.expected, s.short = expected, at >= len(s.text)
	return s.stop(at, ErrSyntax)
}

func (s *scanner) object(parent *key, at, depth int) int {
	s.objects++
	number, guess, keepsAll := s.objects, &parent.first, s.keepsAll && depth == 1
	if at = s.space(at + 1); s.peek(at) == '}' {
		return at + 1
	}
	for text := s.text; ; {
		k := *guess
		if k != nil && len(text)-at >= len(k.spelling) && string(text[at:at+len(k.spelling)]) == k.spelling {
			at += len(k.spelling)
		} else if k, at = s.key(parent, at); at == failed {
			return failed
		} else {
			*guess = k
		}
		if s.keys++; s.keys > MaxKeys {
			return s.stop(at, ErrTooManyKeys)
		}
		if k.object == number && s.fault == nil {
			s.note(at, fmt.Errorf("%w: %q", ErrDuplicateKey, cell.Clip([]byte(k.name), shownValueBytes)))
		}
		k.object, guess = number, &k.next

		start := s.space(at)
		first := s.peek(start)
		if first == '"' {
			at = s.string(start)
		} else {
			at = s.value(k, start, depth)
		}
		if at == failed {
			return failed
		}
		if k.slot >= 0 || keepsAll {
			s.members = append(s.members, member{key: k, start: start, end: at, escaped: s.escaped})
		} else if s.closed && depth == 1 && !k.leads && s.fault == nil {
			s.note(start, fmt.Errorf("%w %q", ErrUnknownKey, cell.Clip([]byte(k.name), shownValueBytes)))
		}
		if k.leads && first != '{' && first != 'n' {
			s.note(start, fmt.Errorf("a column's path goes through %q, which is not an object but %s", k.name, cell.Clip(text[start:at], shownValueBytes)))
		}
		switch at = s.space(at); s.peek(at) {
		case ',':
			at = s.space(at + 1)
		case '}':
			return at + 1
		default:
			return s.expect(at, "a comma or }")
		}
	}
}

// key scans a key that was not foreseen, and its colon.
func (s *scanner) key(parent *key, start int) (_ *key, end int) {
	if s.peek(start) != '"' {
		return nil, s.expect(start, "a key in double quotes")
	}
	if end = s.string(start); end == failed {
		return nil, failed
	}
	name := s.text[start+1 : end-1]
	if s.escaped {
		s.name = appendUnquoted(s.name[:0], s.text[start:end])
		name = s.name
	}
	if end = s.space(end); s.peek(end) != ':' {
		return nil, s.expect(end, "a colon")
	}
	end = s.space(end + 1)
	k, added := parent.child(name)
	if k.spelling != string(s.text[start:end]) {
		k.spelling = string(s.text[start:end])
	}
	if added {
		s.learned += 1 + len(k.spelling)/64 // Long keys count for their memory.
	}
	return k, end
}

func (s *scanner) value(k *key, at, depth int) int {
	switch first := s.peek(at); {
	case first == '-' || isDigit(first):
		return s.number(at)
	case first == '"':
		return s.string(at)
	case first == 'n':
		return s.word(at, "null")
	case first == 't':
		return s.word(at, "true")
	case first == 'f':
		return s.word(at, "false")
	case first != '{' && first != '[':
		return s.expect(at, "a value")
	case depth == MaxDepth:
		return s.stop(at, ErrTooDeep)
	case first == '{':
		return s.object(k, at, depth+1)
	}
	return s.array(k, at, depth+1)
}

func (s *scanner) array(k *key, at, depth int) int {
	if at = s.space(at + 1); s.peek(at) == ']' {
		return at + 1
	}
	for {
		if at = s.value(k, at, depth); at == failed {
			return failed
		}
		switch at = s.space(at); s.peek(at) {
		case ',':
			at = s.space(at + 1)
		case ']':
			return at + 1
		default:
			return s.expect(at, "a comma or ]")
		}
	}
}

// cause describes the fault of the text that begins at start. The unit is what the text ends with.
func (s *scanner) cause(start int, unit string) error {
	if !errors.Is(s.fault, ErrSyntax) {
		return s.fault
	}
	const context = 24
	found, size := utf8.DecodeRune(s.text[s.faultAt:])
	what := fmt.Sprintf("%q", found)
	switch {
	case size == 0:
		what = "the end of the " + unit
	case size == 1 && found == utf8.RuneError:
		return cell.ErrNotUTF8
	}
	from := max(start, s.faultAt-context)
	for from < s.faultAt && !utf8.RuneStart(s.text[from]) {
		from++
	}
	if from < s.faultAt {
		what += fmt.Sprintf(" after %#q", s.text[from:s.faultAt])
	}
	return fmt.Errorf("%w: expected %s, but found %s%s", ErrSyntax, s.expected, what, advice(s.text[from:s.faultAt], s.text[s.faultAt:]))
}

// habits are what other languages write and JSON lacks, by how they start.
var habits = []struct{ start, advice string }{
	{"NaN", "NaN and Infinity must be in quotes"}, {"Infinity", "NaN and Infinity must be in quotes"},
	{"//", "JSON has no comments"}, {"/*", "JSON has no comments"}, {"#", "JSON has no comments"},
	{"```", "remove the Markdown fence"}, {"'", "JSON has only double quotes"},
}

// advice returns a clause on the likely cause of a fault that lies between two texts, or nothing.
func advice(before, after []byte) string {
	for _, habit := range habits {
		if bytes.HasPrefix(after, []byte(habit.start)) {
			return "; " + habit.advice
		}
	}
	closes := bytes.HasPrefix(after, []byte{'}'}) || bytes.HasPrefix(after, []byte{']'})
	if closes && bytes.HasSuffix(bytes.TrimSpace(before), []byte{','}) {
		return "; remove the last comma"
	}
	return ""
}

// appendUnquoted adds the text of a string that was scanned. All that could be wrong is its UTF-8, which is checked apart.
func appendUnquoted(text, quoted []byte) []byte {
	text, _ = jsontext.AppendUnquote(text, quoted)
	return text
}

// validBytes returns how much of text comes before the first byte that is not UTF-8.
func validBytes(text []byte) (count int) {
	for {
		r, size := utf8.DecodeRune(text[count:])
		if r == utf8.RuneError && size <= 1 {
			return count
		}
		count += size
	}
}
