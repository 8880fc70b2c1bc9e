package expression

import (
	"slices"
	"strings"

	"github.com/runnel-etl/runnel/pkg/column"
)

// site is one use of a function or an operator, with arguments that fit its signature.
type site struct {
	checker   *checker
	syntax    *Syntax
	arguments []term
	result    column.Type
}

// call returns a node that applies a kernel to the site's arguments.
func (s *site) call(k kernel) *call {
	return &call{name: s.syntax.FullName(), source: s.syntax.in(s.checker.source), arguments: nodesOf(s.arguments), result: s.result, kernel: k}
}

// safeCall is call for a kernel that never fails.
func (s *site) safeCall(k kernel) *call {
	c := s.call(k)
	c.safe = true
	return c
}

// refuse returns the node for a call that one constant argument makes fail on every row.
func (s *site) refuse(argument int, hint string, err error) node {
	if !s.checker.guarded {
		s.checker.mistakes.add(s.arguments[argument].span, hint, "%v", err)
		return nil
	}
	return s.call(func(_ *column.Vector, _ []operand, count int) *failure {
		if count == 0 {
			return nil
		}
		return failAt(0, err)
	})
}

func (c *checker) checkCall(syntax *Syntax) term {
	function, found := c.find(syntax)
	arguments := make([]term, len(syntax.Arguments))
	for i, argument := range syntax.Arguments {
		arguments[i] = c.checkGuarded(argument, function.guards && i > 0)
	}
	if !found || slices.Contains(kindsOf(arguments), 0) {
		return term{}
	}
	return c.resolve(syntax, function, arguments)
}

// resolve builds a call from the first signature that its arguments fit.
func (c *checker) resolve(syntax *Syntax, function Function, arguments []term) term {
	kinds := kindsOf(arguments)
	if function.compares && slices.Contains(kinds, kindNull) {
		c.mistakes.add(syntax.Span, "write is_null(x) or !is_null(x)", "a comparison with null is never true")
		return term{}
	}
	s, found := choose(function.signatures, kinds)
	twins, exact := twinsOf(arguments)
	if exact && (slices.Contains(kinds, kindDecimal) || s.result == kindDecimal) {
		if decimals, fits := choose(function.signatures, kindsOf(twins)); fits {
			s, found, arguments, exact = decimals, true, twins, false
		}
	}
	if !found {
		c.wrongArguments(syntax, arguments, function)
		return term{}
	}
	built := c.build(syntax, s, arguments)
	if exact && built.kind == kindFloat {
		built.exact = c.exactResult(syntax, function, twins)
	}
	return built
}

func choose(signatures []signature, kinds []kind) (signature, bool) {
	for _, s := range signatures {
		if s.accepts(kinds) {
			return s, true
		}
	}
	return signature{}, false
}

func nodesOf(terms []term) []node {
	nodes := make([]node, len(terms))
	for i, t := range terms {
		nodes[i] = t.node
	}
	return nodes
}

func kindsOf(terms []term) []kind {
	kinds := make([]kind, len(terms))
	for i, t := range terms {
		kinds[i] = t.kind
	}
	return kinds
}

func (c *checker) wrongArguments(syntax *Syntax, arguments []term, function Function) {
	types := namesOf(arguments)
	if syntax.Form == FormCall {
		c.mistakes.add(syntax.Span, "expected "+strings.Join(function.Signatures(), " or "),
			"%s cannot take (%s)", syntax.FullName(), clip(strings.Join(types, ", ")))
		return
	}
	if syntax.Form == FormMembership {
		types = slices.Compact(types)
	}
	hint := syntax.Name + " takes " + function.Doc
	if kinds := kindsOf(arguments); (syntax.Name == "+" || syntax.Name == "-") && slices.ContainsFunc(kinds, kindDatetime.accepts) {
		hint = "a date takes + or - whole days, and - another date; for the rest use time.Add and time.Diff"
	} else if slices.ContainsFunc(kinds, kindDatetime.accepts) && slices.Contains(kinds, kindString) {
		hint = "a date is written as date('2024-12-31')"
	}
	c.mistakes.add(syntax.Span, hint, "cannot apply %s to %s", syntax.Name, clip(strings.Join(types, " and ")))
}

func (c *checker) find(syntax *Syntax) (Function, bool) {
	name := syntax.FullName()
	if syntax.Form != FormCall {
		return operators[name], true
	}
	function, found := c.scope.Functions.find(name)
	if found {
		return function, true
	}
	if isAggregate(syntax) {
		hint := "aggregates belong in the fields of a group_by or a grouped lookup, or in a check, and not within each other"
		if (name == "min" || name == "max") && len(syntax.Arguments) > 1 {
			hint = "to compare values in one row, write least(…) or greatest(…)"
		}
		c.mistakes.add(syntax.Span, hint, "the aggregate %s cannot be used here", name)
	} else {
		c.mistakes.add(syntax.Span, c.scope.Functions.hint(name), "unknown function %q", clip(name))
	}
	return function, false
}

// promote converts arguments, in place, to the kinds that a signature works on.
func (c *checker) promote(syntax *Syntax, s signature, arguments []term) {
	for i, argument := range arguments {
		if conversion, needed := promotions[[2]kind{argument.kind, s.parameter(i)}]; needed {
			arguments[i] = c.build(syntax, conversion, []term{argument})
		} else if argument.kind == kindNull {
			arguments[i] = nullFor(s.parameter(i))
		}
		arguments[i].span = argument.span
	}
}

func (c *checker) build(syntax *Syntax, s signature, arguments []term) term {
	c.promote(syntax, s, arguments)
	built := term{kind: s.result, scale: s.resultScale(arguments), nullable: anyNullable(arguments)}
	if s.nullable != nil {
		built.nullable = s.nullable(arguments)
	}
	built.node = s.build(&site{checker: c, syntax: syntax, arguments: arguments, result: built.columnType()})
	if built.node == nil {
		return term{}
	}
	for _, argument := range arguments {
		if _, known := argument.node.(*constant); !known {
			return built
		}
	}
	return c.fold(syntax, built)
}

// maxFoldedText is the longest text worked out at load, which nested calls could otherwise multiply.
const maxFoldedText = 1 << 16

// fold replaces a term whose arguments are constants by its value.
func (c *checker) fold(syntax *Syntax, t term) term {
	var m machine
	value, failed := t.node.evaluate(&m, m.allRows(1))
	switch {
	case failed == nil && value.null(0):
		t.node = &null{t.columnType()}
	case failed == nil && len(value.Bytes) <= maxFoldedText:
		t.node = &constant{value.Vector}
	case failed != nil && !c.guarded:
		c.mistakes.add(syntax.Span, "", "%v", failed)
		return term{}
	}
	return t
}
