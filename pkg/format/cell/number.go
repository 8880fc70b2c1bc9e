package cell

import (
	"errors"
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"

	"github.com/shopspring/decimal"

	"github.com/runnel-etl/runnel/pkg/column"
)

// numberFormat is a compiled fmt.Sscanf format. The zero value is no format.
type numberFormat struct {
	directive
	format string
	// decorated is whether there is more to the format than a base-10 verb.
	decorated bool
	baseTen   bool
}

var (
	decimalPattern = regexp.MustCompile(`^[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?$`)
	// Commas can only be separating thousands if there are two, or a point follows.
	groupedPattern = regexp.MustCompile(`^[^\d.,]*[1-9]\d{0,2},\d{3}((,\d{3})+|(,\d{3})*\.\d+)[^\d.,]*$`)
	// Exactly three zeros are left out: 7.000 is seven thousand in much of the world.
	wholePattern = regexp.MustCompile(`^([^\d.,]*\d+)\.(?:0{1,2}|0{4,})([^\d.,]*)$`)

	errNotANumber = errors.New("not a number")
)

func compileNumberFormat(t column.Type, format string) (numberFormat, error) {
	verbs, example := "feEFgGv", "%f"
	if t.Kind == column.KindInt {
		verbs, example = "dvboxX", "%d"
	}
	d, ok := parseDirective(format)
	f := numberFormat{directive: d, format: format, baseTen: t.Kind != column.KindInt || d.verb == 'd'}
	f.decorated = !f.baseTen || d.prefix != "" || d.suffix != "" || d.width > 0
	if ok && d.precision < 0 && strings.IndexByte(verbs, d.verb) >= 0 {
		// With no scale, since a decimal18 has no room for a 1.
		if _, err := f.scan(column.Type{Kind: t.Kind}, d.prefix+"1"+d.suffix); err == nil {
			return f, nil
		}
	}
	return f, fmt.Errorf("the format %q cannot read a value of type %s; use %s, with any fixed text around it",
		format, t, example)
}

// strip returns the base-10 number in a text that has exactly the format's fixed parts, or else nothing.
func (f *numberFormat) strip(text []byte) []byte {
	start, end := len(f.prefix), len(text)-len(f.suffix)
	if !f.baseTen || end < start || 0 < f.width && f.width < end-start ||
		view(text[:start]) != f.prefix || view(text[end:]) != f.suffix {
		return nil
	}
	return text[start:end]
}

// parse returns a number as a vector's Ints hold it.
func (f *numberFormat) parse(t column.Type, text string) (int64, error) {
	word, err := f.read(t, text)
	if err != nil {
		return 0, f.explain(t, text, err)
	}
	return word, nil
}

func (f *numberFormat) read(t column.Type, text string) (int64, error) {
	if f.format == "" {
		return parseBare(t, text)
	}
	if bare := strings.Trim(text, " "); !f.decorated && !strings.ContainsFunc(bare, outsideNumber) {
		if word, err := parseBare(t, bare); err == nil {
			return word, nil
		}
	}
	word, err := f.scan(t, text)
	switch {
	case err == nil || !f.baseTen:
	case groupedPattern.MatchString(text):
		return f.read(t, strings.ReplaceAll(text, ",", ""))
	case t.Kind == column.KindInt && wholePattern.MatchString(text):
		return f.scan(t, wholePattern.ReplaceAllString(text, "$1$2"))
	}
	return word, err
}

// scan is fmt.Sscanf, except that only whitespace may be left over.
func (f *numberFormat) scan(t column.Type, text string) (word int64, err error) {
	input := strings.NewReader(text)
	switch t.Kind {
	case column.KindInt:
		_, err = fmt.Fscanf(input, f.format, &word)
	case column.KindFloat:
		var value float64
		_, err = fmt.Fscanf(input, f.format, &value)
		word = int64(math.Float64bits(value))
	default:
		var token numberToken
		if _, err = fmt.Fscanf(input, f.format, &token); err == nil {
			word, err = parseBare(t, string(token))
		}
	}
	if err == nil && strings.TrimSpace(text[len(text)-input.Len():]) != "" {
		err = errNotANumber
	}
	return word, err
}

// numberToken takes a number's text from fmt's scanner, which would make a float of it.
type numberToken string

func (n *numberToken) Scan(state fmt.ScanState, _ rune) error {
	token, err := state.Token(true, inNumber)
	*n = numberToken(token)
	return err
}

func inNumber(r rune) bool {
	return '0' <= r && r <= '9' || r == '.' || r == '-' || r == '+' || r == 'e' || r == 'E'
}

func outsideNumber(r rune) bool { return !inNumber(r) }

func parseBare(t column.Type, text string) (int64, error) {
	switch t.Kind {
	case column.KindInt:
		return strconv.ParseInt(text, 10, 64)
	case column.KindFloat:
		value, err := strconv.ParseFloat(text, 64)
		return int64(math.Float64bits(value)), err
	}
	if !decimalPattern.MatchString(text) {
		return 0, errNotANumber
	}
	value, err := decimal.NewFromString(text)
	if err != nil {
		return 0, strconv.ErrRange
	}
	units, fits := column.RoundUnits(value, t.Scale)
	if !fits {
		return 0, column.ErrDecimalOverflow
	}
	return units, nil
}

// explain replaces a library's error, which may hold the borrowed text, with the likely cause.
func (f *numberFormat) explain(t column.Type, text string, err error) error {
	t.Nullable = false
	var cause string
	switch {
	case errors.Is(err, column.ErrDecimalOverflow):
		return fmt.Errorf("too large for type %s: %w", t, column.ErrDecimalOverflow)
	case errors.Is(err, strconv.ErrRange):
		return fmt.Errorf("out of range for type %s", t)
	case !f.decorated && strings.ContainsFunc(text, isUnitSign):
		cause = "; a currency or percent sign is read only with a format that has it, such as $%f or %f%%"
	case t.Kind == column.KindInt && strings.Contains(text, "."):
		cause = "; an int has no fraction, so read the column as decimal2 or float"
	case f.format == "" && groupedPattern.MatchString(text):
		cause = "; thousands separators are read only with a format, such as %d or %f"
	case strings.Contains(text, ","):
		cause = "; the comma could be a decimal mark or a thousands separator"
	case f.format == "" && strings.TrimSpace(text) != text:
		cause = "; spaces around a number are skipped only with a format, such as %d or %f"
	}
	if f.format == "" {
		return fmt.Errorf("not a valid %s%s", t, cause)
	}
	return fmt.Errorf("not a valid %s in the format %q%s", t, f.format, cause)
}
