package expression

import (
	"bytes"
	"fmt"
	"strings"

	"github.com/runnel-etl/runnel/pkg/column"
	"github.com/runnel-etl/runnel/pkg/expression/internal/pattern"
)

func textFunctions() []Function {
	sprintf := custom(buildSprintf, kindString, kindString, anyValue).repeating()
	return []Function{
		define("len", "The length in bytes.", safe(lengths, kindInt, kindString)).
			example("len('Zoë')", "4"),
		define("fmt.Sprintf", "Formats as Go does. Under `%s` or `%v`, a decimal has no trailing zeros; `%.2f` rounds it exactly.", sprintf).
			example("fmt.Sprintf('%s: %05.1f', 'a', 2.5)", `"a: 002.5"`).knownAs("format", "printf", "concat"),
		define("strings.ReplaceAll", "The first argument, with the third in place of each occurrence of the second.",
			checked(replaceAll, kindString, kindString, kindString, kindString)).
			example("strings.ReplaceAll('1,234', ',', '')", `"1234"`).knownAs("replace"),
		define("re.MatchString", "Whether the first argument, a Go regular expression, matches anywhere in the second.",
			custom(buildMatch, kindBool, kindString, kindString)).
			example("re.MatchString('^\\d{5}$', '10115')", "true").knownAs("regexpmatches", "match", "matches", "like"),
	}
}

// endText is Vector.EndText, within the limit on a vector's text.
func endText(out *column.Vector) error {
	if len(out.Bytes) > column.MaxVectorBytes {
		return errTextTooLong
	}
	out.EndText()
	return nil
}

func appendString(out *column.Vector, text string) error {
	if len(text) > column.MaxVectorBytes-len(out.Bytes) {
		return errTextTooLong
	}
	out.AppendString(text)
	return nil
}

// checkTextSize refuses, before any copying, text that together would not fit one vector.
func checkTextSize(count int, texts ...operand) *failure {
	var size int64
	for i := range count {
		for _, text := range texts {
			size += int64(len(text.text(i)))
		}
		if size > column.MaxVectorBytes {
			return failAt(i, errTextTooLong)
		}
	}
	return nil
}

func concatenate(out *column.Vector, arguments []operand, count int) *failure {
	if failed := checkTextSize(count, arguments...); failed != nil {
		return failed
	}
	for i := range count {
		out.Bytes = append(out.Bytes, arguments[0].text(i)...)
		out.AppendText(arguments[1].text(i))
	}
	return nil
}

func lengths(out *column.Vector, arguments []operand, count int) *failure {
	results := ints(out, count)
	for i := range results {
		results[i] = int64(len(arguments[0].text(i)))
	}
	return nil
}

func replaceAll(out *column.Vector, arguments []operand, count int) *failure {
	for i := range count {
		text, old, replacement := arguments[0].text(i), arguments[1].text(i), arguments[2].text(i)
		matches := bytes.Count(text, old)
		if int64(len(out.Bytes))+int64(len(text))+int64(matches)*int64(len(replacement)-len(old)) > column.MaxVectorBytes {
			return failAt(i, errTextTooLong)
		}
		if len(old) == 0 {
			out.AppendString(strings.ReplaceAll(viewOf(text), "", viewOf(replacement)))
			continue
		}
		for range matches {
			before, after, _ := bytes.Cut(text, old)
			out.Bytes, text = append(append(out.Bytes, before...), replacement...), after
		}
		out.AppendText(text)
	}
	return nil
}

func buildMatch(s *site) node {
	source, known := s.arguments[0].constantText()
	if !known {
		return s.call(matchVaryingPatterns)
	}
	compiled, err := pattern.Compile(source)
	if err != nil {
		return s.refuse(0, "", fmt.Errorf("%.200w", err))
	}
	c := s.safeCall(func(out *column.Vector, arguments []operand, count int) *failure {
		searcher := compiled.Borrow()
		defer compiled.Return(searcher)
		results := ints(out, count)
		for i := range results {
			results[i] = bit(searcher.Match(arguments[1].text(i)))
		}
		return nil
	})
	c.needs = needOf(s.arguments[1], compiled.Need())
	return c
}

// matchVaryingPatterns matches each row against a pattern of its own.
func matchVaryingPatterns(out *column.Vector, arguments []operand, count int) *failure {
	const mostKept = 256
	results, searchers := ints(out, count), map[string]*pattern.Searcher{}
	for i := range results {
		searcher := searchers[arguments[0].view(i)]
		if searcher == nil {
			source := string(arguments[0].text(i))
			compiled, err := pattern.Compile(source)
			if err != nil {
				return failAt(i, fmt.Errorf("%.200w", err))
			}
			if len(searchers) == mostKept {
				clear(searchers)
			}
			searcher = compiled.Borrow()
			searchers[source] = searcher
		}
		results[i] = bit(searcher.Match(arguments[1].text(i)))
	}
	return nil
}
