package expression

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"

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
			// Under any other verb, fmt would print the address of a decimal's digits.
			if number, ok := values[j].(decimal.Decimal); ok {
				values[j] = decimalText(number.String())
			}
		}
		out.Bytes = fmt.Appendf(out.Bytes, arguments[0].view(i), values...)
		if err := endText(out); err != nil {
			return failAt(i, err)
		}
	}
	return nil
}

// decimalText is a decimal as fmt sees it.
type decimalText string
