package expression

import (
	"errors"
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/runnel-etl/runnel/pkg/column"
	"github.com/runnel-etl/runnel/pkg/expression/internal/pattern"
)

// maxPadding is the widest that text is padded to.
const maxPadding = 1 << 16

var (
	errPositionZero   = errors.New("positions count from 1, or from -1 at the end")
	errNegativeLength = errors.New("the length is negative")
	errEmptySeparator = errors.New("the separator is empty")
	errBadFiller      = errors.New("the filler must be one character")
	errPaddingTooWide = fmt.Errorf("the width is at most %d", maxPadding)
)

func textEditingFunctions() []Function {
	return []Function{
		define("strings.ToUpper", "The text in upper case.", changeCase(unicode.ToUpper)).
			example("strings.ToUpper('Zoë')", `"ZOË"`).knownAs("upper"),
		define("strings.ToLower", "The text in lower case.", changeCase(unicode.ToLower)).
			example("strings.ToLower('ZOË')", `"zoë"`).knownAs("lower"),
		define("strings.TrimSpace", "The text without white space at either end.",
			slicing(func(in []operand, i int) (string, error) { return strings.TrimSpace(in[0].view(i)), nil }, kindString)).
			example("strings.TrimSpace(' a b ')", `"a b"`).knownAs("trim", "strip"),
		define("strings.Trim", "The first argument without any of the second's characters at either end.", trimming(strings.Trim)).
			example("strings.Trim('*-a-b-', '-*')", `"a-b"`),
		define("strings.TrimLeft", "As `strings.Trim`, at the start only.", trimming(strings.TrimLeft)).
			example("strings.TrimLeft('00120', '0')", `"120"`).knownAs("ltrim"),
		define("strings.TrimRight", "As `strings.Trim`, at the end only.", trimming(strings.TrimRight)).
			example("strings.TrimRight('00120', '0')", `"0012"`).knownAs("rtrim"),
		define("strings.TrimPrefix", "The first argument without the second at its start.", trimming(strings.TrimPrefix)).
			example("strings.TrimPrefix('INV-7', 'INV-')", `"7"`),
		define("strings.TrimSuffix", "The first argument without the second at its end.", trimming(strings.TrimSuffix)).
			example("strings.TrimSuffix('a.csv', '.csv')", `"a"`),
		define("strings.Contains", "Whether the second argument occurs in the first.", searching(strings.Contains)).
			example("strings.Contains('invoice 7', 'voice')", "true").knownAs("like", "instr"),
		define("strings.HasPrefix", "Whether the first argument starts with the second.", searching(strings.HasPrefix)).
			example("strings.HasPrefix('INV-7', 'INV')", "true").knownAs("startswith"),
		define("strings.HasSuffix", "Whether the first argument ends with the second.", searching(strings.HasSuffix)).
			example("strings.HasSuffix('a.csv', '.txt')", "false").knownAs("endswith"),
		define("strings.Length", "The length in characters.",
			counting(func(in []operand, i int) int64 { return int64(utf8.RuneCount(in[0].text(i))) }, kindInt, kindString)).
			example("strings.Length('Zoë')", "3").knownAs("charlength"),
		define("strings.Substring", "The characters from a position on, and at most so many. The first is 1 and the last -1.",
			slicing(substring, kindString, kindInt), slicing(substring, kindString, kindInt, kindInt)).
			example("strings.Substring('Zoë Lee', 3, 3)", `"ë L"`).knownAs("substr", "left", "right", "mid"),
		define("strings.SplitPart", "One of the parts between separators, or `\"\"` if there are fewer. The first is 1 and the last -1.",
			slicing(splitPart, kindString, kindString, kindInt)).
			example("strings.SplitPart('a/b/c', '/', -1)", `"c"`).knownAs("split"),
		define("strings.PadLeft", "The text, filled at the start to so many characters. Longer text is not cut.", padding(true)).
			example("strings.PadLeft('42', 5, '0')", `"00042"`).knownAs("lpad", "pad"),
		define("strings.PadRight", "As `strings.PadLeft`, at the end.", padding(false)).
			example("strings.PadRight('é', 3, '.')", `"é.."`).knownAs("rpad", "pad"),
	}
}

// writing is a signature whose function appends each row's text to a buffer.
func writing(f func(into []byte, in []operand, i int) ([]byte, error), parameters ...kind) signature {
	return checked(func(out *column.Vector, arguments []operand, count int) *failure {
		for i := range count {
			text, err := f(out.Bytes, arguments, i)
			if err == nil {
				out.Bytes = text
				err = endText(out)
			}
			if err != nil {
				return failAt(i, err)
			}
		}
		return nil
	}, kindString, parameters...)
}

// slicing is a signature whose function returns part of an argument's text.
func slicing(f func(in []operand, i int) (string, error), parameters ...kind) signature {
	return writing(func(into []byte, in []operand, i int) ([]byte, error) {
		part, err := f(in, i)
		return append(into, part...), err
	}, parameters...)
}

// counting is a signature whose function gives each row's compact value, and never fails.
func counting(f func(in []operand, i int) int64, result kind, parameters ...kind) signature {
	return safe(func(out *column.Vector, arguments []operand, count int) *failure {
		for i := range ints(out, count) {
			out.Ints[i] = f(arguments, i)
		}
		return nil
	}, result, parameters...)
}

func trimming(trim func(text, unwanted string) string) signature {
	return slicing(func(in []operand, i int) (string, error) { return trim(in[0].view(i), in[1].view(i)), nil }, kindString, kindString)
}

// searching is a signature for a test that is true only of text that contains its second argument.
func searching(test func(text, part string) bool) signature {
	plain := counting(func(in []operand, i int) int64 { return bit(test(in[0].view(i), in[1].view(i))) }, kindBool, kindString, kindString)
	return custom(func(s *site) node {
		c := plain.build(s).(*call)
		if part, known := s.arguments[1].constantText(); known {
			c.needs = needOf(s.arguments[0], pattern.Containing(part))
		}
		return c
	}, kindBool, kindString, kindString)
}

func changeCase(change func(rune) rune) signature {
	var ascii [utf8.RuneSelf]byte
	for character := range ascii {
		ascii[character] = byte(change(rune(character)))
	}
	return writing(func(into []byte, in []operand, i int) ([]byte, error) {
		for _, character := range in[0].view(i) {
			if character < utf8.RuneSelf {
				into = append(into, ascii[character])
			} else {
				into = utf8.AppendRune(into, change(character))
			}
		}
		return into, nil
	}, kindString)
}

// offsetOf returns where text's character of that index starts, or its length.
func offsetOf(text string, index int64) int {
	for offset := range text {
		if index--; index < 0 {
			return offset
		}
	}
	return len(text)
}

func substring(in []operand, i int) (string, error) {
	text, start := in[0].view(i), in[1].Ints[i]
	switch {
	case start == 0:
		return "", errPositionZero
	case start < 0:
		start = max(start+int64(utf8.RuneCountInString(text)), 0) + 1
	}
	if text = text[offsetOf(text, start-1):]; len(in) == 2 {
		return text, nil
	}
	if in[2].Ints[i] < 0 {
		return "", errNegativeLength
	}
	return text[:offsetOf(text, in[2].Ints[i])], nil
}

func splitPart(in []operand, i int) (string, error) {
	text, separator, position := in[0].view(i), in[1].view(i), in[2].Ints[i]
	switch {
	case position == 0:
		return "", errPositionZero
	case separator == "":
		return "", errEmptySeparator
	case position < 0:
		position += int64(strings.Count(text, separator)) + 2
	}
	for more := true; more && position > 0; position-- {
		var part string
		if part, text, more = strings.Cut(text, separator); position == 1 {
			return part, nil
		}
	}
	return "", nil
}

func padding(atStart bool) signature {
	return writing(func(into []byte, in []operand, i int) ([]byte, error) {
		text, width, filler := in[0].text(i), in[1].Ints[i], in[2].text(i)
		switch {
		case utf8.RuneCount(filler) != 1:
			return nil, errBadFiller
		case width > maxPadding:
			return nil, errPaddingTooWide
		case !atStart:
			into = append(into, text...)
		}
		for length := int64(utf8.RuneCount(text)); length < width; length++ {
			into = append(into, filler...)
		}
		if atStart {
			into = append(into, text...)
		}
		return into, nil
	}, kindString, kindInt, kindString)
}
