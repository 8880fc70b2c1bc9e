package expression

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/runnel-etl/runnel/pkg/column"
)

// conditionalSuffix names the form of an aggregate that takes a condition last.
const conditionalSuffix = "_if"

// aggregateFunction is an entry in the table of aggregates.
type aggregateFunction struct {
	name string
	// takes lists the kinds of value, which are also the kinds of result. It is empty for count.
	takes []kind
	// separated means that a constant string follows the value.
	separated bool
	newState  func(k kind, separator string) state
}

var aggregates = []aggregateFunction{
	{name: "count", newState: func(kind, string) state { return &counts{} }},
	{name: "sum", takes: []kind{kindInt, kindFloat, kindDecimal}, newState: func(k kind, _ string) state { return newSums(k, false) }},
	{name: "avg", takes: []kind{kindInt, kindFloat, kindDecimal}, newState: func(k kind, _ string) state { return newSums(k, true) }},
	{name: "min", takes: []kind{kindInt, kindFloat, kindDecimal, kindString}, newState: func(k kind, _ string) state { return newExtremes(k, -1) }},
	{name: "max", takes: []kind{kindInt, kindFloat, kindDecimal, kindString}, newState: func(k kind, _ string) state { return newExtremes(k, 1) }},
	{name: "string_agg", takes: []kind{kindString}, separated: true, newState: func(_ kind, separator string) state { return &joinedTexts{separator: separator} }},
}

func findAggregate(name string) (function aggregateFunction, conditional, found bool) {
	name, conditional = strings.CutSuffix(name, conditionalSuffix)
	for _, function := range aggregates {
		if function.name == name {
			return function, conditional, true
		}
	}
	return function, false, false
}

func (f aggregateFunction) signatures(conditional bool) []signature {
	var signatures []signature
	for _, k := range f.takes {
		signatures = append(signatures, signature{parameters: []kind{k}, result: k})
	}
	if len(f.takes) == 0 {
		signatures = []signature{{result: kindInt}}
	}
	for i := range signatures {
		if f.separated {
			signatures[i].parameters = append(signatures[i].parameters, kindString)
		}
		if conditional {
			signatures[i].parameters = append(signatures[i].parameters, kindBool)
		}
	}
	return signatures
}

// Aggregate is a checked aggregate, such as sum(l.price). It never changes, so goroutines can share it.
type Aggregate struct {
	compiled
	function  aggregateFunction
	separator string
	// value is nil for count, and condition is nil but for the _if forms.
	value, condition node
}

// IsAggregate reports whether source as a whole is a call to an aggregate.
func IsAggregate(source string) bool {
	syntax, err := Parse(source)
	if err != nil || syntax.Form != FormCall {
		return false
	}
	_, _, found := findAggregate(syntax.FullName())
	return found
}

// CompileAggregate checks source, a call to an aggregate, against scope. Its error is an Errors.
func CompileAggregate(source string, scope Scope) (*Aggregate, error) {
	syntax, err := Parse(source)
	if err != nil {
		return nil, err
	}
	c := newChecker(source, scope)
	aggregate := c.checkAggregate(syntax)
	if len(c.mistakes) > 0 {
		return nil, c.mistakes
	}
	aggregate.compiled = c.compiled
	return aggregate, nil
}

func (c *checker) checkAggregate(syntax *Syntax) *Aggregate {
	function, conditional, found := findAggregate(syntax.FullName())
	if !found || syntax.Form != FormCall {
		c.mistakes.add(syntax.Span, "", "expected an aggregate, such as sum(l.price)")
		return nil
	}
	arguments := make([]term, len(syntax.Arguments))
	for i, argument := range syntax.Arguments {
		arguments[i] = c.checkGuarded(argument, conditional && i == 0 && len(arguments) > 1)
	}
	aggregate, kinds := &Aggregate{function: function}, kindsOf(arguments)
	if slices.Contains(kinds, 0) {
		return aggregate
	}
	signatures := function.signatures(conditional)
	chosen := slices.IndexFunc(signatures, func(s signature) bool { return s.accepts(kinds) })
	if chosen < 0 {
		c.wrongArguments(syntax, kinds, define(syntax.Name, "", signatures...).Signatures())
		return nil
	}
	c.result = signatures[chosen].result.columnType()
	if len(function.takes) > 0 {
		aggregate.value = arguments[0].node
	}
	if conditional {
		aggregate.condition = arguments[len(arguments)-1].node
	}
	if function.separated {
		if aggregate.separator, found = arguments[1].constantText(); !found {
			c.mistakes.add(arguments[1].span, "", "the separator must be a constant")
		}
	}
	return aggregate
}

// NewAccumulator returns an accumulator with no groups. The aggregate's type must be valid.
func (a *Aggregate) NewAccumulator() *Accumulator {
	return &Accumulator{aggregate: a, state: a.function.newState(kind(a.result.Kind), a.separator)}
}

// state is what an aggregate remembers about each group.
type state interface {
	// resize keeps the first groups, and adds empty ones up to a total. It keeps all of them or none.
	resize(kept, total int)
	// add takes in one value, never null, for each of groups. A failure names a position.
	add(groups []int32, values operand) *failure
	// result appends a group's result, or returns errNoResult.
	result(group int32, out *column.Vector) error
}

var errNoResult = errors.New("the group has no result")

// resized is state.resize for one slice.
func resized[T any](values []T, kept, total int) []T {
	values = slices.Grow(values[:kept], total-kept)[:total]
	clear(values[kept:])
	return values
}

// Accumulator works out an aggregate for groups numbered from 0, for one
// goroutine. It skips nulls. Its errors are *column.RowError.
type Accumulator struct {
	aggregate *Aggregate
	machine   machine
	state     state
	groups    int
}

// Reset forgets everything and makes that many empty groups.
func (a *Accumulator) Reset(groups int) {
	a.state.resize(0, groups)
	a.groups = groups
}

// Grow adds empty groups until there are that many in all.
func (a *Accumulator) Grow(groups int) {
	if groups > a.groups {
		a.state.resize(a.groups, groups)
		a.groups = groups
	}
}

// Add puts row i of the inputs into group groups[i]. The inputs are as for an Evaluator.
func (a *Accumulator) Add(groups []int32, inputs ...*column.Batch) error {
	m := &a.machine
	m.start(inputs)
	rows, values, failed := a.evaluate(m.allRows(len(groups)))
	if failed != nil {
		return failed
	}
	if len(rows) < len(groups) {
		groups = m.pickRows(groups, rows)
	}
	if failed := a.state.add(groups, values); failed != nil {
		return a.explain(int(rows[failed.Row]), failed.Err)
	}
	return nil
}

// evaluate returns those of rows that count, and their values.
func (a *Accumulator) evaluate(rows []int32) (_ []int32, values operand, failed *failure) {
	m := &a.machine
	if a.aggregate.condition != nil {
		if rows, failed = m.filter(a.aggregate.condition, rows); failed != nil {
			return nil, values, failed
		}
	}
	if a.aggregate.value == nil {
		return rows, values, nil
	}
	if values, failed = m.run(a.aggregate.value, rows); failed != nil || len(values.Nulls) == 0 {
		return rows, values, failed
	}
	present := m.present(len(rows), values)
	return m.pickRows(rows, present), m.pick(values, present), nil
}

// Results replaces into's contents with the result of each listed group. Group
// -1, and a min or max of numbers that saw no row, give row 0 of fallback. An
// error's row is a position in groups. Decimals may have any scale, or be wide.
func (a *Accumulator) Results(groups []int32, fallback, into *column.Vector) error {
	t := a.aggregate.result
	t.Nullable = fallback != nil && fallback.Type.Nullable
	into.Reset(t)
	for i, group := range groups {
		err := errNoResult
		if group >= 0 {
			err = a.state.result(group, into)
		}
		if err != nil && errors.Is(err, errNoResult) {
			err = appendFrom(into, operand{Vector: fallback}, 0)
		}
		if err != nil {
			return a.explain(i, err)
		}
	}
	return nil
}

func (a *Accumulator) explain(row int, err error) error {
	return failAt(row, fmt.Errorf("%s: %w", clip(strings.TrimSpace(a.aggregate.source)), err))
}
