package cell

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/width"

	"github.com/runnel-etl/runnel/pkg/column"
)

// ErrDoubtfulNumber is the verdict on a number such as 1,234 when nothing shows the decimal mark.
var ErrDoubtfulNumber = errors.New(`nothing settles which of comma and point is the decimal mark; set csv.decimal to "," or "."`)

// usualNumberBytes is room for respelling a number without an allocation.
const usualNumberBytes = 48

// bare returns a text without the format's fixed parts, if it has them. A sign may be outside them, as in -$5.
func (f *numberFormat) bare(text string) string {
	if rest, found := strings.CutPrefix(text, strings.TrimSpace(f.prefix)); found {
		if rest, found = strings.CutSuffix(rest, strings.TrimSpace(f.suffix)); found {
			return strings.TrimSpace(rest)
		}
	}
	if unsigned, negative := cutSign(text); negative && f.decorated {
		return "-" + f.bare(unsigned)
	}
	return text
}

func isUnitSign(r rune) bool { return r == '%' || unicode.Is(unicode.Sc, r) }

// NeedsFormat reports whether a text is a number with a currency or percent sign, or a date with a year of two digits.
func NeedsFormat(text string) bool {
	at := strings.IndexFunc(text, isUnitSign)
	if at < 0 {
		return shortYearPattern.MatchString(text)
	}
	_, size := utf8.DecodeRuneInString(text[at:])
	_, isNumber, _ := new(Evidence).AddNumber(nil, strings.TrimSpace(text[:at])+strings.TrimSpace(text[at+size:]))
	return isNumber
}

// AddNumber weighs a text and, if it is a number, adds its plain spelling to into.
// A doubtful number is spelled as if its mark grouped digits.
func (e *Evidence) AddNumber(into []byte, text string) (plain []byte, isNumber, doubtful bool) {
	var first, second [usualNumberBytes]byte
	withPoint, point := respell(first[:0], text, '.')
	withComma, comma := respell(second[:0], text, ',')
	if doubtful = point && comma && !bytes.Equal(withPoint, withComma); doubtful {
		keepFirst(&e.DoubtfulNumber, text)
	}
	e.Point, e.Comma = e.Point || point && !comma, e.Comma || comma && !point
	if !point || comma && len(withComma) < len(withPoint) {
		withPoint = withComma
	}
	return append(into, withPoint...), point || comma, doubtful
}

func (p *Parser) appendOtherNumber(v *column.Vector, text string, strict error) error {
	var first, second [usualNumberBytes]byte
	// Beside 5%, a bare 0.05 may well be the same figure.
	if strings.Contains(p.number.prefix+p.number.suffix, "%") && !strings.Contains(text, "%") {
		return strict
	}
	text = p.number.bare(text)
	plain, known := respell(first[:0], text, p.mark)
	if p.style.Mark == 0 {
		withComma, comma := respell(second[:0], text, ',')
		switch {
		case (known || comma) && !p.style.Settled:
			return ErrUnsettled
		case comma && !bytes.Equal(plain, withComma):
			return fmt.Errorf("not a valid %s: %w", p.valueType.NotNull(), ErrDoubtfulNumber)
		}
	}
	switch {
	case !known && p.style.Mark != 0 && strings.ContainsAny(text, ".,") || !known && strict == nil:
		return fmt.Errorf("not a valid %s with %q as the decimal mark", p.valueType.NotNull(), string(p.mark))
	case !known:
		return strict
	}
	if whole, fraction, _ := bytes.Cut(plain, []byte{'.'}); p.valueType.Kind == column.KindInt && len(bytes.Trim(fraction, "0")) == 0 {
		plain = whole
	}
	word, err := new(numberFormat).parse(p.valueType, string(plain))
	if err == nil {
		v.AppendInt(word)
	}
	return err
}

// respell adds the plain spelling of a number that has the given decimal mark,
// and may have grouped digits and any usual sign. It returns nil if text is no such number.
func respell(plain []byte, text string, mark byte) (_ []byte, ok bool) {
	// Every full-width character starts with this byte.
	if strings.IndexByte(text, "０"[0]) >= 0 {
		text = width.Narrow.String(text)
	}
	text, negative := cutSign(text)
	if negative {
		plain = append(plain, '-')
	}
	text, exponent := cutExponent(text)
	whole, fraction, marked := strings.Cut(text, string(rune(mark)))
	if plain, ok = appendUngrouped(plain, whole); !ok || whole == "" && fraction == "" || leadingDigits(fraction) < len(fraction) {
		return nil, false
	}
	if marked {
		plain = append(append(plain, '.'), fraction...)
	}
	return append(plain, exponent...), true
}

// signs pairs what comes before a negative number with what comes after it.
var signs = [][2]string{{"-", ""}, {"\u2212", ""}, {"(", ")"}, {"", "-"}}

func cutSign(text string) (unsigned string, negative bool) {
	for _, sign := range signs {
		if rest, found := strings.CutPrefix(text, sign[0]); found {
			if rest, found = strings.CutSuffix(rest, sign[1]); found {
				return rest, true
			}
		}
	}
	return strings.TrimPrefix(text, "+"), false
}

func cutExponent(text string) (mantissa, exponent string) {
	at := strings.IndexAny(text, "eE")
	if at < 0 {
		return text, ""
	}
	digits := strings.TrimPrefix(text[at+1:], "-")
	if len(digits) == len(text[at+1:]) {
		digits = strings.TrimPrefix(digits, "+")
	}
	if digits == "" || leadingDigits(digits) < len(digits) {
		return text, ""
	}
	return text[:at], text[at:]
}

func leadingDigits(text string) (count int) {
	for count < len(text) && text[count]-'0' <= 9 {
		count++
	}
	return count
}

var groupSeparators = []rune{',', '.', ' ', '\u00a0', '\u202f', '\u2009', '\'', '’'}

// appendUngrouped adds digits that may be grouped by threes or, as in India, by twos before the last three.
func appendUngrouped(plain []byte, text string) (_ []byte, ok bool) {
	first := leadingDigits(text)
	if plain = append(plain, text[:first]...); first == len(text) {
		return plain, true
	}
	separator, size := utf8.DecodeRuneInString(text[first:])
	if !slices.Contains(groupSeparators, separator) || first == 0 || first > 3 || text[0] == '0' {
		return nil, false
	}
	width := 3
	if separator == ',' && first <= 2 && leadingDigits(text[first+size:]) == 2 {
		width = 2
	}
	for rest := text[first:]; ; rest = rest[width:] {
		rest, ok = strings.CutPrefix(rest, text[first:first+size])
		switch count := leadingDigits(rest); {
		case ok && count == 3 && len(rest) == 3:
			return append(plain, rest...), true
		case !ok || count != width:
			return nil, false
		}
		plain = append(plain, rest[:width]...)
	}
}
