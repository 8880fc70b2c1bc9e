package expression

import (
	"maps"
	"slices"
	"strings"

	"github.com/runnel-etl/runnel/pkg/column"
	"github.com/runnel-etl/runnel/pkg/suggest"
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
	nodes := make([]node, len(s.arguments))
	for i, argument := range s.arguments {
		nodes[i] = argument.node
	}
	return &call{name: s.syntax.FullName(), source: s.syntax.in(s.checker.source), arguments: nodes, result: s.result, kernel: k}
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
	kinds := kindsOf(arguments)
	if !found || slices.Contains(kinds, 0) {
		return term{}
	}
	if function.compares && slices.Contains(kinds, kindNull) {
		c.mistakes.add(syntax.Span, "write is_null(x) or !is_null(x)", "a comparison with null is never true")
		return term{}
	}
	twins, exact := twinsOf(arguments)
	if _, fits := choose(function.signatures, kindsOf(twins)); exact && fits && slices.Contains(kinds, kindDecimal) {
		arguments, exact = twins, false
	}
	s, found := choose(function.signatures, kindsOf(arguments))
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
	c.mistakes.add(syntax.Span, syntax.Name+" takes "+function.Doc, "cannot apply %s to %s", syntax.Name, clip(strings.Join(types, " and ")))
}

func (c *checker) find(syntax *Syntax) (Function, bool) {
	name := syntax.FullName()
	function, found := c.scope.Functions.byName[name]
	if syntax.Form != FormCall {
		function, found = operators[name], true
	} else if t, err := column.ParseType(name); !found && err == nil && t.Kind == column.KindDecimal {
		function, found = decimalConversion(t.Scale), true
	}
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
		c.mistakes.add(syntax.Span, c.hintForFunction(name), "unknown function %q", clip(name))
	}
	return function, false
}

func (c *checker) hintForFunction(name string) string {
	names := slices.Sorted(maps.Keys(c.scope.Functions.byName))
	var endings []string
	for _, candidate := range names {
		if _, ending, _ := strings.Cut(candidate, "."); strings.EqualFold(ending, name) {
			endings = append(endings, candidate)
		}
	}
	if len(endings) > 0 {
		return "write " + strings.Join(endings, " or ")
	}
	for _, aggregate := range aggregates {
		names = append(names, aggregate.name, aggregate.name+conditionalSuffix)
	}
	return suggest.Hint(name, names)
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
