package expression

import (
	"fmt"
	"math"
	"strings"
)

var nullModel = model{"null", func(int) any { return nil }}

// aboutNulls returns a random use of an operator or function that does not simply pass a null on.
func (g *generator) aboutNulls(k kind, depth int) model {
	own, other := g.expression(k, depth-1), g.promoted(k, depth-1)
	if g.IntN(2) == 0 {
		own, other = other, own
	}
	switch choice := g.IntN(4); {
	case k == kindBool && choice == 0:
		subject := g.expression(pick(g.Rand, modelKinds...), depth-1)
		return model{"is_null(" + subject.source + ")", func(row int) any { return subject.evaluate(row) == nil }}
	case k == kindBool && choice < 3:
		return g.membership(depth - 1)
	case choice == 0:
		return extremeOfTwo(own, other)
	case choice == 1:
		condition := g.expression(kindBool, depth-1)
		chosen := choiceModel("", condition, own, other)
		chosen.source = "(" + condition.source + " ? " + own.source + " : " + other.source + ")"
		return chosen
	}
	return model{"(" + own.source + " ?? " + other.source + ")", func(row int) any {
		if value := own.evaluate(row); value != nil {
			return value
		}
		return other.evaluate(row)
	}}
}

// promoted returns null, or an expression of a kind that gives way to k, with its values converted.
func (g *generator) promoted(k kind, depth int) model {
	narrower, promotes := map[kind][]kind{kindFloat: modelKinds[:3], kindDecimal: {kindInt, kindDecimal}}[k]
	switch {
	case g.IntN(8) == 0:
		return nullModel
	case promotes:
		return strict("%s", func(v []any) any { return convertModel(k, v[0]) }, g.expression(pick(g.Rand, narrower...), depth))
	}
	return g.expression(k, depth)
}

func extremeOfTwo(a, b model) model {
	return model{"greatest(" + a.source + ", " + b.source + ")", func(row int) any {
		x, y := a.evaluate(row), b.evaluate(row)
		if number, is := y.(float64); x == nil || is && math.IsNaN(number) {
			return y
		}
		if y != nil {
			if order, ordered := compareModel(y, x); ordered && order > 0 {
				return y
			}
		}
		return x
	}}
}

// membership lists other expressions, and constants taken from the subject's own values so that some match.
func (g *generator) membership(depth int) model {
	k := pick(g.Rand, kindInt, kindDecimal, kindFloat, kindString)
	subject, negated := g.expression(k, depth), g.IntN(2) == 0
	var items []model
	var sources []string
	for range 1 + g.IntN(4) {
		item := g.promoted(k, 0)
		if value, _ := subject.try(g.IntN(g.batch.Rows)); value != nil && g.IntN(2) == 0 {
			item = model{k.String() + "(`" + fmt.Sprint(value) + "`)", func(int) any { return value }}
		}
		items, sources = append(items, item), append(sources, item.source)
	}
	operator := map[bool]string{false: " in [", true: " not in ["}[negated]
	return model{"(" + subject.source + operator + strings.Join(sources, ", ") + "])", func(row int) any {
		var result any = negated
		for _, item := range items {
			switch comparisonModel("==", subject, item).evaluate(row) {
			case true:
				return !negated
			case nil:
				result = nil
			}
		}
		return result
	}}
}
