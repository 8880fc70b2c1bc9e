package expression

import (
	"slices"
	"strings"

	"github.com/runnel-etl/runnel/pkg/column"
)

// conditionalSuffix names the form of an aggregate that takes a condition last.
const conditionalSuffix = "_if"

// aggregateFunction is an entry in the table of aggregates.
type aggregateFunction struct {
	name string
	// signatures leave out the condition. A second parameter is a constant separator.
	signatures []signature
	// counts means that no rows give 0, under every rule.
	counts bool
	// takesDefault means that, without Scope.NullAggregates, no rows give the field's default and not a zero.
	takesDefault bool
	// stored means that values are first rounded as a table would store them.
	stored   bool
	newState func(*Aggregate) state
}

var (
	numberKinds = []kind{kindInt, kindFloat, kindDecimal}
	valueKinds  = []kind{kindInt, kindFloat, kindDecimal, kindString, kindBool, kindDate, kindDatetime}
)

// keeping returns signatures whose result is of their argument's kind.
func keeping(kinds []kind) (signatures []signature) {
	for _, k := range kinds {
		signatures = append(signatures, custom(nil, k, k))
	}
	return signatures
}

var (
	decimalMean = custom(nil, kindDecimal, kindDecimal).dividing()
	floatMean   = custom(nil, kindFloat, asFloat)
)

var aggregates = []aggregateFunction{
	{name: "count", signatures: []signature{custom(nil, kindInt), custom(nil, kindInt, anyValue)}, counts: true, newState: newCounts},
	{name: "count_distinct", signatures: []signature{custom(nil, kindInt, anyValue)}, counts: true, stored: true, newState: newDistinctCounts},
	{name: "sum", signatures: keeping(numberKinds), newState: newSums},
	{name: "avg", signatures: []signature{custom(nil, kindInt, kindInt), custom(nil, kindFloat, kindFloat), decimalMean}, newState: newAverages},
	{name: "min", signatures: keeping(valueKinds), takesDefault: true, newState: func(a *Aggregate) state { return newExtremes(a, -1) }},
	{name: "max", signatures: keeping(valueKinds), takesDefault: true, newState: func(a *Aggregate) state { return newExtremes(a, 1) }},
	{name: "first", signatures: keeping(valueKinds), takesDefault: true, stored: true, newState: func(a *Aggregate) state { return newEnds(a, false) }},
	{name: "last", signatures: keeping(valueKinds), takesDefault: true, stored: true, newState: func(a *Aggregate) state { return newEnds(a, true) }},
	{name: "stddev", signatures: []signature{floatMean}, takesDefault: true, newState: newDeviations},
	{name: "median", signatures: []signature{decimalMean, custom(nil, kindFloat, kindInt), floatMean}, takesDefault: true, stored: true, newState: newMedians},
	{name: "string_agg", signatures: []signature{custom(nil, kindString, kindString, kindString)}, newState: newJoinedTexts},
}

// AggregateNames lists the aggregates, each with its conditional form.
func AggregateNames() (names []string) {
	for _, function := range aggregates {
		names = append(names, function.name, function.name+conditionalSuffix)
	}
	return names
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

func (f aggregateFunction) signaturesFor(conditional bool) []signature {
	signatures := slices.Clone(f.signatures)
	for i, s := range signatures {
		if conditional {
			signatures[i].parameters = append(slices.Clip(s.parameters), kindBool)
		}
	}
	return signatures
}

// Aggregate is a checked aggregate, such as sum(l.price). It never changes, so goroutines can share it.
type Aggregate struct {
	compiled
	function  aggregateFunction
	separator string
	// value is nil for count(), and condition is nil but for the _if forms.
	value, condition node
	valueType        column.Type
	// meanPlaces is what a mean of decimals is rounded to.
	meanPlaces uint8
}

// IsAggregate reports whether source as a whole is a call to an aggregate.
func IsAggregate(source string) bool {
	syntax, err := Parse(source)
	return err == nil && isAggregate(syntax)
}

func isAggregate(syntax *Syntax) bool {
	_, _, found := findAggregate(syntax.FullName())
	return found && syntax.Form == FormCall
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
	if !isAggregate(syntax) {
		c.mistakes.add(syntax.Span, "", "expected an aggregate, such as sum(l.price)")
		return nil
	}
	function, conditional, _ := findAggregate(syntax.FullName())
	arguments := make([]term, len(syntax.Arguments))
	for i, argument := range syntax.Arguments {
		arguments[i] = c.checkGuarded(argument, conditional && i == 0 && len(arguments) > 1)
	}
	aggregate, kinds := &Aggregate{function: function}, kindsOf(arguments)
	if slices.Contains(kinds, 0) {
		return aggregate
	}
	signatures := function.signaturesFor(conditional)
	chosen, found := choose(signatures, kinds)
	if !found {
		c.wrongArguments(syntax, arguments, define(syntax.Name, "", signatures...))
		return nil
	}
	if c.scope.NullAggregates && function.name == "avg" && chosen.result == kindInt {
		chosen.result = kindFloat
	}
	c.promote(syntax, chosen, arguments)
	c.result = term{kind: chosen.result, scale: chosen.resultScale(arguments), nullable: c.scope.NullAggregates && !function.counts}.columnType()
	if aggregate.meanPlaces = c.result.Scale; c.scope.ExactMeans {
		aggregate.meanPlaces = max(aggregate.meanPlaces, QuotientPlaces)
	}
	if conditional {
		aggregate.condition, arguments = arguments[len(arguments)-1].node, arguments[:len(arguments)-1]
	}
	if len(arguments) > 0 {
		aggregate.value, aggregate.valueType = arguments[0].node, arguments[0].columnType().NotNull()
	}
	if len(arguments) > 1 {
		if aggregate.separator, found = arguments[1].constantText(); !found {
			c.mistakes.add(arguments[1].span, "", "the separator must be a constant")
		}
	}
	return aggregate
}
