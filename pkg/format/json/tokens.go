package json

import (
	"encoding/binary"
	"math/bits"
	"strings"
	"unicode/utf16"
)

// A byte's lowest and highest bit, in each byte of a word.
const lowBits, highBits = 0x0101010101010101, 0x8080808080808080

// plainEnd returns the position of the first quote, backslash or control character from at on, or else the text's length.
func plainEnd(text []byte, at int) int {
	for ; at+8 <= len(text); at += 8 {
		word := binary.LittleEndian.Uint64(text[at:])
		// Flipping bit 1 puts the quote just above the control characters, so one subtraction finds both.
		if stops := ((word ^ 2*lowBits - 0x21*lowBits) | (word ^ '\\'*lowBits - lowBits)) &^ word & highBits; stops != 0 {
			return at + bits.TrailingZeros64(stops)/8
		}
	}
	for at < len(text) && text[at] >= ' ' && text[at] != '"' && text[at] != '\\' {
		at++
	}
	return at
}

func isDigit(b byte) bool { return b-'0' <= 9 }

func isSpace(b byte) bool { return b <= ' ' && (b == ' ' || b == '\n' || b == '\r' || b == '\t') }

// peek returns the byte at a position, or 0 past the end.
func (s *scanner) peek(at int) byte {
	if uint(at) < uint(len(s.text)) {
		return s.text[at]
	}
	return 0
}

func (s *scanner) space(at int) int {
	for uint(at) < uint(len(s.text)) && isSpace(s.text[at]) {
		at++
	}
	return at
}

func (s *scanner) string(at int) int {
	s.escaped = false
	for at++; at != failed; {
		switch at = plainEnd(s.text, at); s.peek(at) {
		case '"':
			return at + 1
		case '\\':
			at, s.escaped = s.escape(at), true
		default:
			return s.expect(at, "a closing quote")
		}
	}
	return failed
}

// unitBytes is the length of an escape such as \u00e9.
const unitBytes = 6

func (s *scanner) escape(at int) int {
	if strings.IndexByte(`"\/bfnrt`, s.peek(at+1)) >= 0 {
		return at + 2
	}
	first, end := s.codeUnit(at)
	if end == failed || !utf16.IsSurrogate(first) {
		return end
	}
	if second, after := s.codeUnit(end); after != failed && utf16.DecodeRune(first, second) != '\ufffd' {
		return after
	}
	s.expect(end, "the other half of a surrogate pair")
	s.short = end+unitBytes > len(s.text)
	return failed
}

func (s *scanner) codeUnit(at int) (unit rune, end int) {
	if s.peek(at) != '\\' || s.peek(at+1) != 'u' {
		return 0, s.expect(min(at+1, len(s.text)), `one of " \ / b f n r t u`)
	}
	for end = at + 2; end < at+unitBytes; end++ {
		switch digit := s.peek(end); {
		case isDigit(digit):
			unit = unit<<4 | rune(digit-'0')
		case digit|0x20-'a' < 6:
			unit = unit<<4 | rune(digit|0x20-'a'+10)
		default:
			return 0, s.expect(end, "a hexadecimal digit")
		}
	}
	return unit, end
}

func (s *scanner) number(at int) int {
	if s.peek(at) == '-' {
		at++
	}
	if s.peek(at) == '0' {
		at++
	} else {
		at = s.digits(at)
	}
	if s.peek(at) == '.' {
		at = s.digits(at + 1)
	}
	if s.peek(at)|0x20 != 'e' {
		return at
	}
	if at++; s.peek(at) == '-' || s.peek(at) == '+' {
		at++
	}
	return s.digits(at)
}

func (s *scanner) digits(start int) int {
	at, text := start, s.text
	for at < len(text) && isDigit(text[at]) {
		at++
	}
	if at == start {
		return s.expect(at, "a digit")
	}
	return at
}

func (s *scanner) word(at int, word string) int {
	for i := range len(word) {
		if s.peek(at+i) != word[i] {
			return s.expect(at+i, word)
		}
	}
	return at + len(word)
}
