package expression

import (
	"fmt"
	"math/big"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/shopspring/decimal"

	"github.com/runnel-etl/runnel/pkg/column"
)

// piece is the text before a verb, and how the verb prints its argument.
type piece struct {
	before string
	// places is the precision of a %.2f, or -1 for a verb that prints as %v does.
	places int
}

var plainVerb = regexp.MustCompile(`^([^%]*)%([svd]|\.\d\d?f)`)

func buildSprintf(s *site) node {
	format, known := s.arguments[0].constantText()
	pieces, last, plain := splitFormat(format, s.arguments[1:])
	if !known || !plain {
		return s.call(sprintf)
	}
	return s.call(func(out *column.Vector, arguments []operand, count int) *failure {
		for i := range count {
			for j, p := range pieces {
				out.Bytes = append(out.Bytes, p.before...)
				if p.places < 0 {
					out.Bytes = appendValue(out.Bytes, arguments[j+1], i)
				} else {
					out.Bytes = strconv.AppendFloat(out.Bytes, arguments[j+1].Floats()[i], 'f', p.places, 64)
				}
			}
			if err := appendString(out, last); err != nil {
				return failAt(i, err)
			}
		}
		return nil
	})
}

// splitFormat takes apart a format whose verbs can all be printed without package fmt, which allocates.
func splitFormat(format string, arguments []term) (pieces []piece, last string, plain bool) {
	for _, argument := range arguments {
		match := plainVerb.FindStringSubmatch(format)
		if match == nil {
			return nil, "", false
		}
		p := piece{before: match[1], places: -1}
		switch verb, k := match[2], argument.kind; {
		case verb == "v", verb == "d" && k == kindInt, verb == "s" && (k == kindString || k == kindDecimal || k == kindDatetime):
		case verb[0] == '.' && k == kindFloat:
			p.places, _ = strconv.Atoi(verb[1 : len(verb)-1])
		default:
			return nil, "", false
		}
		pieces, format = append(pieces, p), format[len(match[0]):]
	}
	return pieces, format, !strings.Contains(format, "%")
}

func sprintf(out *column.Vector, arguments []operand, count int) *failure {
	values := make([]any, len(arguments)-1)
	for i := range count {
		for j, argument := range arguments[1:] {
			values[j] = argument.Value(argument.row(i))
			if number, ok := values[j].(decimal.Decimal); ok {
				values[j] = printedDecimal(number)
			} else if argument.Type.DateOnly {
				values[j] = argument.Time(i).Format(time.DateOnly)
			}
		}
		out.Bytes = fmt.Appendf(out.Bytes, arguments[0].view(i), values...)
		if err := endText(out); err != nil {
			return failAt(i, err)
		}
	}
	return nil
}

// printedDecimal is a decimal as fmt sees it: a number under %f, and otherwise its short text.
type printedDecimal decimal.Decimal

func (p printedDecimal) Format(state fmt.State, verb rune) {
	value := decimal.Decimal(p)
	if verb != 'f' {
		fmt.Fprintf(state, fmt.FormatString(state, verb), value.String())
		return
	}
	places, given := state.Precision()
	if !given {
		places = 6
	}
	// With this many bits, the float prints as the rounded decimal's own digits.
	rounded := value.Round(int32(min(places, maxWideDigits)))
	bits := uint(4*(rounded.NumDigits()+places) + 64)
	new(big.Float).SetPrec(bits).SetRat(rounded.Rat()).Format(state, verb)
}
