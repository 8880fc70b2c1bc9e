// Package expression parses, checks and evaluates the expressions in a script.
//
// Source becomes Syntax (token.go, syntax.go), which the checker turns into a
// tree of nodes (check.go) by looking up operators and functions in tables. A
// node works on a whole column at a time, on the rows that reach it (node.go).
//
// The package guarantees that:
//
//  1. Types are settled at load, with no look at any data.
//  2. Results are those of evaluating one row at a time, lazily. An error is
//     that of the first row that has one, and a guarded row has none.
//  3. No int or decimal wraps or loses digits, and no result depends on the host.
//  4. A null operand gives a null, but for &&, ||, ?:, ?? and in, which follow SQL.
package expression

import (
	"slices"
	"time"

	"github.com/runnel-etl/runnel/pkg/column"
)

// Input is a table whose fields an expression names as alias.field.
type Input struct {
	Alias string
	// Schema may have fields of an invalid type, left by earlier mistakes. An
	// expression that uses one has an invalid type too, and no error of its own.
	Schema column.Schema
}

// Scope is what an expression can see.
type Scope struct {
	Inputs []Input
	// Functions is Builtin() if nil.
	Functions *Functions
	// RoundDecimals rounds the result of each decimal + - * / to the
	// larger scale of its operands, and a quotient to at least two places.
	RoundDecimals bool
	// ExactLiterals makes a literal such as 1.19 an exact decimal where it meets one. Elsewhere it is a float.
	ExactLiterals bool
	// NullAggregates selects SQL's rules: an aggregate of no values is null, but
	// for a count, and the avg of ints is a float. Otherwise no values give a zero
	// or a default, and that avg is floored.
	NullAggregates bool
	// ExactMeans gives the avg or median of decimals the places of a quotient, which is slower. Otherwise it is rounded to its type.
	ExactMeans bool
	// Now is the value of time.Now().
	Now time.Time
	// Constants holds more names, such as "limits.Large", with values as column.Vector.Value returns them, or Date.
	Constants map[string]any
}

// compiled is what expressions and aggregates have in common.
type compiled struct {
	source  string
	result  column.Type
	uses    map[int][]int
	usesNow bool
	// constants names those of Scope.Constants that were read.
	constants []string
}

// Type returns the type of the result.
func (c *compiled) Type() column.Type { return c.result }

// Source returns the text that was compiled.
func (c *compiled) Source() string { return c.source }

// Uses returns the positions of the columns read from an input, in order.
func (c *compiled) Uses(input int) []int {
	return slices.Compact(slices.Sorted(slices.Values(c.uses[input])))
}

// UsesNow reports whether the result may depend on Scope.Now.
func (c *compiled) UsesNow() bool { return c.usesNow }

// Constants returns the names in Scope.Constants that the result may depend on.
func (c *compiled) Constants() []string { return c.constants }

// Expression is a checked expression. It never changes, so goroutines can share it.
type Expression struct {
	compiled
	root node
}

// Compile checks source against scope. Its error is an Errors.
func Compile(source string, scope Scope) (*Expression, error) {
	return newChecker(source, scope).compile()
}

func (c *checker) compile() (*Expression, error) {
	syntax, err := Parse(c.source)
	if err != nil {
		return nil, err
	}
	root := c.check(syntax)
	switch {
	case root.kind == kindNull:
		c.mistakes.add(syntax.Span, "give it one, as in int(null) or string(null)", "null alone has no type")
	case !anyValue.accepts(root.kind):
		c.mistakes.add(syntax.Span, "", "a %s can only be passed to time.Date", root.kind)
	}
	if len(c.mistakes) > 0 {
		return nil, c.mistakes
	}
	c.result = root.columnType()
	return &Expression{compiled: c.compiled, root: root.node}, nil
}

// Column says which column the expression is, if it is nothing but a field.
func (e *Expression) Column() (input, position int, ok bool) {
	if bare, ok := e.root.(*field); ok {
		return bare.input, bare.position, true
	}
	return 0, 0, false
}

// NewEvaluator returns an evaluator. The expression's type must be valid.
func (e *Expression) NewEvaluator() *Evaluator { return &Evaluator{expression: e} }

// Evaluator evaluates an expression, for one goroutine.
//
// Its methods take one batch for each input of the scope, with their rows
// aligned. Unused batches and columns may be nil. A result is lent until the
// next call, and an error is a *column.RowError.
type Evaluator struct {
	expression *Expression
	machine    machine
}

// Evaluate returns the value of each row. A decimal may have any scale, and a
// decimal or datetime may be wide: column.Narrow makes them fit to store.
func (e *Evaluator) Evaluate(rows int, inputs ...*column.Batch) (*column.Vector, error) {
	m := &e.machine
	m.start(inputs)
	result, failed := m.run(e.expression.root, m.allRows(rows))
	if failed == nil && result.rows != nil {
		result, failed = m.flatten(result)
	}
	if failed != nil {
		return nil, failed
	}
	return result.Vector, nil
}

// Select returns the rows for which a bool expression is true, and not null.
func (e *Evaluator) Select(rows int, inputs ...*column.Batch) ([]int32, error) {
	m := &e.machine
	m.start(inputs)
	selected, failed := m.filter(e.expression.root, m.allRows(rows))
	if failed != nil {
		return nil, failed
	}
	return selected, nil
}
