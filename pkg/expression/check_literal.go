package expression

import (
	"slices"
	"strings"

	"github.com/runnel-etl/runnel/pkg/column"
)

// Under Scope.ExactLiterals, a term that is a float only because of literals
// such as 1.19 carries a twin: the same value as an exact decimal. The twin
// declares no places, so an operation takes its scale from the other operand.

// exactLiteral returns the twin of a literal, if it has a point and no exponent.
func (c *checker) exactLiteral(syntax *Syntax) *term {
	if !c.scope.ExactLiterals || syntax.digits == "" || strings.ContainsAny(syntax.digits, "eE") {
		return nil
	}
	value := column.NewVector(column.Decimal(0))
	if appendDecimalText(value, syntax.digits) != nil {
		return nil
	}
	return &term{node: &constant{value}, kind: kindDecimal, span: syntax.Span}
}

// twinsOf returns the arguments with each float's twin in its place, if there are floats and all have one.
func twinsOf(arguments []term) (twins []term, ok bool) {
	twins = slices.Clone(arguments)
	for i, argument := range arguments {
		if argument.kind != kindFloat {
			continue
		}
		if ok = argument.exact != nil; !ok {
			return nil, false
		}
		twins[i] = *argument.exact
	}
	return twins, ok
}

// exactResult returns the twin of a call on twins. Nothing in it is rounded, and
// since it may never be used, nothing in it is a mistake before a row reaches it.
func (c *checker) exactResult(syntax *Syntax, function Function, twins []term) *term {
	s, found := choose(function.signatures, kindsOf(twins))
	if !found || s.result != kindDecimal {
		return nil
	}
	lenient := *c
	lenient.guarded, lenient.scope.RoundDecimals = true, false
	twin := lenient.build(syntax, s, twins)
	twin.scale, twin.span = 0, syntax.Span
	return &twin
}
