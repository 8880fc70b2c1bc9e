package outline

import (
	"iter"
	"strings"
	"unicode/utf8"
)

// token is a name, a number, an operator, a bracket, or `"` for any string.
type token struct {
	text string
	// depth counts the brackets around it.
	depth int
}

func (t token) isName() bool { return isWordByte(t.text[0]) && (t.text[0] < '0' || t.text[0] > '9') }

func isWordByte(c byte) bool {
	return c == '_' || c >= utf8.RuneSelf || '0' <= c && c <= '9' || 'a' <= c|0x20 && c|0x20 <= 'z'
}

// logicalLines yields each line's indentation and tokens, which are lent.
// Brackets and backslashes join lines, as in Python.
func logicalLines(source string) iter.Seq2[int, []token] {
	return func(yield func(int, []token) bool) {
		rest := strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(source)
		var tokens []token
		for rest != "" {
			unindented := strings.TrimLeft(rest, " \t\f")
			indent := len(strings.TrimLeft(rest[:len(rest)-len(unindented)], "\f"))
			if tokens, rest = readLine(tokens[:0], unindented); len(tokens) > 0 && !yield(indent, tokens) {
				return
			}
		}
	}
}

func readLine(tokens []token, source string) (line []token, rest string) {
	depth := 0
	for source != "" {
		length := 1
		switch c := source[0]; {
		// A def cannot be inside brackets, so one left open does not hide the rest of the file.
		case c == '\n' && (depth == 0 || strings.HasPrefix(source, "\ndef ")):
			return tokens, source[1:]
		case c <= ' ':
		case c == '\\':
			length = min(2, len(source))
		case c == '#':
			comment, _, _ := strings.Cut(source, "\n")
			length = len(comment)
		case c == '"' || c == '\'':
			tokens, length = append(tokens, token{`"`, depth}), stringLength(source)
		case c == '(' || c == '[' || c == '{':
			tokens, depth = append(tokens, token{source[:1], depth}), depth+1
		case c == ')' || c == ']' || c == '}':
			depth = max(depth-1, 0)
			tokens = append(tokens, token{source[:1], depth})
		default:
			length = wordLength(source)
			tokens = append(tokens, token{source[:length], depth})
		}
		source = source[length:]
	}
	return tokens, ""
}

// wordLength measures a name, a number or an operator.
func wordLength(source string) int {
	length := 0
	for length < len(source) && isWordByte(source[length]) {
		length++
	}
	if length == 0 && len(source) > 1 && (source[1] == '=' && source[0] != ',' || source[:2] == "**") {
		return 2
	}
	return max(length, 1)
}

func stringLength(source string) int {
	quote := source[:1]
	if triple := strings.Repeat(quote, 3); strings.HasPrefix(source, triple) {
		quote = triple
	}
	for at := len(quote); at < len(source); at++ {
		switch {
		case source[at] == '\\':
			at++
		case source[at] == '\n' && len(quote) == 1:
			return at
		case strings.HasPrefix(source[at:], quote):
			return at + len(quote)
		}
	}
	return len(source)
}
