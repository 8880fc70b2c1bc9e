package script

import (
	"encoding/json"
	"errors"
	"fmt"
	"math/big"
	"regexp"
	"strconv"
	"strings"

	"github.com/shopspring/decimal"
)

// Untyped is a parameter given on the command line. It satisfies any type that
// it parses as; for a stringlist, commas separate the items, which are trimmed.
// Unlike a value from a file, which is pasted as it is, it stays data: C:\temp keeps its backslash.
type Untyped string

// escapeUntyped makes an Untyped fit to paste into a string. Other values pass through.
func escapeUntyped(value any, intoYAML bool) (any, error) {
	text, untyped := value.(Untyped)
	if !untyped || !strings.ContainsAny(string(text), "\\\"\t\r") {
		return value, nil
	}
	if intoYAML {
		return nil, errors.New("holds a backslash, quote or tab, which YAML reads in several ways; give it in the file of --params, escaped as the script needs")
	}
	return Untyped(strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\t", `\t`, "\r", `\r`).Replace(string(text))), nil
}

// ReadParameters parses a parameters file, a flat map in JSON or YAML. Numbers
// are json.Number. A value that no reference accepts is a mistake only once it
// is referred to. An error is of type Diagnostics.
func ReadParameters(name string, text []byte) (map[string]any, error) {
	reporter := NewReporter()
	root := ParseDocument(name, text, reporter)
	parameters := map[string]any{}
	if decode := (decoder{reporter}); root != nil && root.Kind != Null && decode.expect(root, Object, label{key: "parameters"}) {
		for _, member := range decode.distinct(root.Members) {
			parameters[member.Name.Value] = parameterValue(member.Value)
		}
	}
	if err := reporter.Diagnostics().Err(); err != nil {
		return nil, err
	}
	return parameters, nil
}

func parameterValue(value *Value) any {
	switch value.Kind {
	case Null:
		return nil
	case Bool:
		return strings.EqualFold(value.Text, "true")
	case Number:
		if number, err := numberText(value.Text, 0); err == nil {
			return json.Number(number)
		}
	case List:
		items := make([]any, len(value.Items))
		for i, item := range value.Items {
			items[i] = parameterValue(item)
		}
		return items
	case Object:
		members := map[string]any{}
		for _, member := range value.Members {
			members[member.Name.Value] = parameterValue(member.Value)
		}
		return members
	}
	return value.Text
}

// parameterTypes gives, for each type of reference, the text that a value becomes.
var parameterTypes = map[string]func(value any) (string, error){
	"string":     pasteString,
	"number":     pasteNumber,
	"bool":       pasteBool,
	"stringlist": pasteList,
}

func pasteString(value any) (string, error) {
	switch value.(type) {
	case string, Untyped:
		return strings.ReplaceAll(fmt.Sprint(value), "\n", `\n`), nil
	}
	return "", mismatch(value, "a string")
}

func pasteNumber(value any) (string, error) {
	switch value.(type) {
	case json.Number, Untyped, int, int64, float64:
		if text, err := numberText(fmt.Sprint(value), 10); err == nil {
			return text, nil
		}
	}
	return "", mismatch(value, "a number")
}

// maxDigits bounds a number and its exponent, as converting one costs the square of its length.
const maxDigits = 400

var (
	errNotNumber = errors.New("not a number")
	zeroPadded   = regexp.MustCompile(`^[-+]?0[0-9_]+$`)
)

// numberText spells a number as an integer if it is whole, and otherwise with
// six places, or more if it has more. Base 0 admits YAML's 0x1f and 1_000,
// but a leading zero never makes a number octal.
func numberText(text string, base int) (string, error) {
	if len(text) > maxDigits {
		return "", errNotNumber
	}
	if base == 0 && zeroPadded.MatchString(text) {
		text, base = strings.ReplaceAll(text, "_", ""), 10
	}
	if whole, ok := new(big.Int).SetString(text, base); ok {
		return whole.String(), nil
	}
	number, err := decimal.NewFromString(text)
	if err != nil || number.Exponent() > maxDigits || number.Exponent() < -maxDigits {
		return "", errNotNumber
	}
	text = number.String()
	if _, places, fractional := strings.Cut(text, "."); fractional {
		text += strings.Repeat("0", max(0, 6-len(places)))
	}
	return text, nil
}

func pasteBool(value any) (string, error) {
	switch value.(type) {
	case bool, Untyped:
		if truth, err := strconv.ParseBool(fmt.Sprint(value)); err == nil {
			return strconv.FormatBool(truth), nil
		}
	}
	return "", mismatch(value, "true or false")
}

func pasteList(value any) (string, error) {
	items, err := stringList(value)
	if len(items) == 0 {
		return "[]", err
	}
	return `["` + strings.Join(items, `","`) + `"]`, nil
}

func stringList(value any) ([]string, error) {
	items := []string{}
	switch value := value.(type) {
	case []string:
		items = value
	case Untyped:
		for item := range strings.SplitSeq(string(value), ",") {
			if item = strings.TrimSpace(item); item != "" {
				items = append(items, item)
			}
		}
	case []any:
		for i, item := range value {
			text, ok := item.(string)
			if !ok {
				return nil, fmt.Errorf("must be a list of strings, but item %d is %s", i+1, describe(item))
			}
			items = append(items, text)
		}
	default:
		return nil, mismatch(value, "a list of strings")
	}
	return items, nil
}

// mismatch leaves the value itself out, as it may be a secret.
func mismatch(value any, wanted string) error {
	if _, untyped := value.(Untyped); untyped {
		return fmt.Errorf("must be %s", wanted)
	}
	return fmt.Errorf("must be %s, not %s", wanted, describe(value))
}

func describe(value any) Kind {
	switch value.(type) {
	case nil:
		return Null
	case bool:
		return Bool
	case string:
		return String
	case json.Number, int, int64, float64:
		return Number
	case []any, []string:
		return List
	}
	return Object
}
