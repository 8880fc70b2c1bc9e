package expression

import (
	"crypto/md5"
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/tidwall/gjson"
	"github.com/zeebo/xxh3"

	"github.com/runnel-etl/runnel/pkg/column"
)

var errNotJSON = errors.New("not valid JSON")

func extractingFunctions() []Function {
	return []Function{
		define("re.Extract", "The first match of a constant regular expression, or its first group if it has one. Null if there is none.",
			alwaysNullable(withConstant(0, "pattern", regexp.Compile, extractMatch, kindString, kindString, kindString))...).
			example(`re.Extract('INV-(\d+)', 'paid INV-42')`, `"42"`).knownAs("regexpextract", "regexextract", "findstring"),
		define("re.ReplaceAllString", "The second argument, with the third in place of each match of a constant regular expression. `${1}` stands for the first group.",
			withConstant(0, "pattern", regexp.Compile, replaceMatches, kindString, kindString, kindString, kindString)).
			example(`re.ReplaceAllString('(\w+), (\w+)', 'Lee, Ann', '${2} ${1}')`, `"Ann Lee"`).knownAs("regexpreplace", "regexreplace", "replace"),
		define("json.Get", "The value at a constant path: a string's own text, and anything else as it is written, so `int(…)` and `decimal2(…)` around it are exact. Null if it is null or missing.",
			alwaysNullable(withConstant(1, "path", readPath, extractJSON, kindString, kindString, kindString))...).
			example("json.Get(`{\"a\": [{\"id\": 9007199254740993}]}`, '$.a[0].id')", `"9007199254740993"`).knownAs("json", "jsonextract", "jsonvalue", "jsonpath"),
		define("json.Valid", "Whether the text is JSON. `json.Get` fails on any other.",
			counting(func(in []operand, i int) int64 { return bit(isJSON(in[0].view(i))) }, kindBool, kindString)).
			example("json.Valid('{a}')", "false"),
		define("hash.MD5", "The MD5 digest in hexadecimal.", hashing(func(into, text []byte) []byte {
			digest := md5.Sum(text)
			return hex.AppendEncode(into, digest[:])
		})).example("hash.MD5('abc')", `"900150983cd24fb0d6963f7d28e17f72"`),
		define("hash.SHA256", "The SHA-256 digest in hexadecimal.", hashing(func(into, text []byte) []byte {
			digest := sha256.Sum256(text)
			return hex.AppendEncode(into, digest[:])
		})).example("strings.Substring(hash.SHA256('abc'), 1, 16)", `"ba7816bf8f01cfea"`),
		define("hash.XXH3", "The 64-bit XXH3 hash in hexadecimal: fast, and not for secrets.", hashing(func(into, text []byte) []byte {
			var digest [8]byte
			binary.BigEndian.PutUint64(digest[:], xxh3.Hash(text))
			return hex.AppendEncode(into, digest[:])
		})).example("hash.XXH3('abc')", `"78af5f94892f3950"`).knownAs("hash"),
	}
}

func hashing(digest func(into, text []byte) []byte) signature {
	return writing(func(into []byte, in []operand, i int) ([]byte, error) { return digest(into, in[0].text(i)), nil }, kindString)
}

// rowKernel appends the result for one position.
type rowKernel[T any] func(out *column.Vector, prepared T, in []operand, i int) error

// withConstant is a signature with one constant string among its arguments, which is prepared at load.
func withConstant[T any](argument int, noun string, prepare func(string) (T, error), f rowKernel[T], result kind, parameters ...kind) signature {
	return custom(func(s *site) node {
		text, known := s.arguments[argument].constantText()
		if !known {
			s.checker.mistakes.add(s.arguments[argument].span, "", "the %s must be a constant", noun)
			return nil
		}
		prepared, err := prepare(text)
		if err != nil {
			s.checker.mistakes.add(s.arguments[argument].span, "", "%.200v", err)
			return nil
		}
		return s.call(func(out *column.Vector, arguments []operand, count int) *failure {
			for i := range count {
				if err := f(out, prepared, arguments, i); err != nil {
					return failAt(i, err)
				}
			}
			return nil
		})
	}, result, parameters...)
}

func extractMatch(out *column.Vector, pattern *regexp.Regexp, in []operand, i int) error {
	text, at := in[1].view(i), 2*min(pattern.NumSubexp(), 1)
	match := pattern.FindStringSubmatchIndex(text)
	if match == nil || match[at] < 0 {
		out.AppendNull()
		return nil
	}
	return appendString(out, text[match[at]:match[at+1]])
}

func replaceMatches(out *column.Vector, pattern *regexp.Regexp, in []operand, i int) error {
	text, copied := in[1].view(i), 0
	for _, match := range pattern.FindAllStringSubmatchIndex(text, -1) {
		out.Bytes = pattern.ExpandString(append(out.Bytes, text[copied:match[0]]...), in[2].view(i), text, match)
		if copied = match[1]; len(out.Bytes) > column.MaxVectorBytes {
			return errTextTooLong
		}
	}
	return appendString(out, text[copied:])
}

var pathStep = regexp.MustCompile(`^(?:\.([^."\[\]*]+)|\."([^"]+)"|\[(\d+)\])`)

// readPath turns a path such as $.a."b c"[0] into gjson's form, in which no character of a key is special.
func readPath(path string) (string, error) {
	rest, rooted := strings.CutPrefix(path, "$")
	if !rooted && !strings.HasPrefix(path, "[") {
		rest = "." + path
	}
	steps := []string{"@this"}
	for rest != "" {
		step := pathStep.FindStringSubmatch(rest)
		if step == nil {
			return "", fmt.Errorf(`%q is not a path; write it as in $.items[0]."unit price"`, clip(path))
		}
		steps, rest = append(steps, gjson.Escape(step[1]+step[2]+step[3])), rest[len(step[0]):]
	}
	return strings.Join(steps[min(len(steps)-1, 1):], "."), nil
}

// isJSON uses the standard check for a long text, since it limits the nesting and gjson's does not.
func isJSON(text string) bool {
	const mostNesting = 10_000
	if len(text) > mostNesting {
		return json.Valid([]byte(text))
	}
	return gjson.Valid(text)
}

func extractJSON(out *column.Vector, path string, in []operand, i int) error {
	document := in[0].view(i)
	if !isJSON(document) {
		return errNotJSON
	}
	switch value := gjson.Get(document, path); value.Type {
	case gjson.Null:
		out.AppendNull()
		return nil
	case gjson.String:
		return appendString(out, value.Str)
	default:
		return appendString(out, strings.TrimSpace(value.Raw))
	}
}
