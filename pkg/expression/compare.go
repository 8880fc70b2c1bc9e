package expression

import (
	"bytes"
	"cmp"

	"github.com/runnel-etl/runnel/pkg/column"
	"github.com/runnel-etl/runnel/pkg/expression/internal/pattern"
)

// outcomes is the set of orderings for which a comparison is true.
type outcomes uint8

const (
	less outcomes = 1 << iota
	equal
	greater
	unordered // one side is NaN
)

func (o outcomes) ignoresOrder() bool { return (o&less == 0) == (o&greater == 0) }

// has takes -1, 0 or 1 as cmp.Compare gives them, or 2 for unordered.
func (o outcomes) has(order int) int64 { return int64(o>>(uint(order+1)&3)) & 1 }

// kernelFor returns the comparison of two values of one kind. It never fails.
func (o outcomes) kernelFor(k kind) kernel {
	switch k {
	case kindString:
		return o.compareTexts
	case kindFloat:
		return o.compareFloats
	case kindDecimal:
		return o.compareDecimals
	case kindDatetime:
		return o.compareTimes
	default:
		return o.compareInts
	}
}

func (o outcomes) compareInts(out *column.Vector, arguments []operand, count int) *failure {
	results, left, right := ints(out, count), arguments[0].Ints[:count], arguments[1].Ints[:count]
	for i := range results {
		results[i] = o.has(int(bit(left[i] > right[i]) - bit(left[i] < right[i])))
	}
	return nil
}

func (o outcomes) compareFloats(out *column.Vector, arguments []operand, count int) *failure {
	results, left, right := ints(out, count), arguments[0].Floats()[:count], arguments[1].Floats()[:count]
	for i := range results {
		results[i] = o.has(int(2 - 2*bit(left[i] <= right[i]) - bit(left[i] < right[i]) - bit(left[i] > right[i])))
	}
	return nil
}

func (o outcomes) compareDecimals(out *column.Vector, arguments []operand, count int) *failure {
	left, right := arguments[0], arguments[1]
	wide := left.Wide() || right.Wide()
	if !wide && left.Type.Scale == right.Type.Scale {
		return o.compareInts(out, arguments, count)
	}
	results := ints(out, count)
	for i := range results {
		if wide {
			results[i] = o.has(left.Decimal(i).Cmp(right.Decimal(i)))
		} else {
			results[i] = o.has(compareScaled(left.Ints[i], left.Type.Scale, right.Ints[i], right.Type.Scale))
		}
	}
	return nil
}

func (o outcomes) buildDecimalComparison(s *site) node {
	division, isCall := s.arguments[0].node.(*call)
	limit, isConstant := s.arguments[1].node.(*constant)
	if !isCall || division.name != "/" || s.checker.scope.RoundDecimals || division.result.Scale > QuotientPlaces ||
		!isConstant || limit.value.Wide() || limit.value.Type.Scale > QuotientPlaces {
		return s.safeCall(o.compareDecimals)
	}
	fused := *division
	fused.result, fused.kernel = s.result, o.compareQuotients(limit.value)
	return &fused
}

// compareQuotients is a/b > limit in one step. With its 16 places, a quotient
// past 922 is wide, but at the limit's own scale it is compact and rarely ties.
func (o outcomes) compareQuotients(limit *column.Vector) kernel {
	return func(out *column.Vector, arguments []operand, count int) *failure {
		results, left, right := ints(out, count), arguments[0], arguments[1]
		s := scales{left.Type.Scale, right.Type.Scale, limit.Type.Scale}
		for i := range results {
			if !left.Wide() && !right.Wide() {
				if order, settled := compareQuotient(left.Ints[i], right.Ints[i], limit.Ints[0], s); settled {
					results[i] = o.has(order)
					continue
				}
			}
			quotient, err := decimalDivision.applyWide(left.Decimal(i), right.Decimal(i), false, cents)
			if err != nil {
				return failAt(i, err)
			}
			results[i] = o.has(quotient.Cmp(limit.Decimal(0)))
		}
		return nil
	}
}

func compareQuotient(a, b, limit int64, s scales) (order int, settled bool) {
	if rounded, fits := divideUnits(a, b, s); !fits || rounded != limit {
		return cmp.Compare(rounded, limit), fits
	}
	exact, fits := divideUnits(a, b, scales{s.left, s.right, QuotientPlaces})
	return compareScaled(exact, QuotientPlaces, limit, s.result), fits
}

func compareScaled(a int64, aScale uint8, b int64, bScale uint8) int {
	sign := 1
	if aScale > bScale {
		a, aScale, b, bScale, sign = b, bScale, a, aScale, -1
	}
	aligned, fits := multiply(a, column.PowersOfTen[bScale-aScale])
	if !fits {
		return sign * cmp.Compare(a, 0)
	}
	return sign * int(bit(aligned > b)-bit(aligned < b))
}

func (o outcomes) compareTimes(out *column.Vector, arguments []operand, count int) *failure {
	left, right := arguments[0], arguments[1]
	if !left.Wide() && !right.Wide() {
		return o.compareInts(out, arguments, count)
	}
	results := ints(out, count)
	for i := range results {
		results[i] = o.has(left.Time(i).Compare(right.Time(i)))
	}
	return nil
}

func (o outcomes) compareTexts(out *column.Vector, arguments []operand, count int) *failure {
	results, left, right := ints(out, count), arguments[0], arguments[1]
	if o.ignoresOrder() {
		for i := range results {
			results[i] = o.has(int(bit(!bytes.Equal(left.text(i), right.text(i)))))
		}
		return nil
	}
	for i := range results {
		results[i] = o.has(bytes.Compare(left.text(i), right.text(i)))
	}
	return nil
}

func (o outcomes) buildTextComparison(s *site) node {
	c := s.safeCall(o.compareTexts)
	for i, argument := range s.arguments {
		if text, known := argument.constantText(); known && o == equal {
			c.needs = needOf(s.arguments[1-i], pattern.Containing(text))
		}
	}
	return c
}
