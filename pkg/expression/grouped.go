package expression

import (
	"slices"
	"strings"

	"github.com/runnel-etl/runnel/pkg/column"
)

// Grouped is an expression that may hold aggregates, such as sum(l.a)/count(),
// split into what is gathered over a group's rows and what is worked out after.
type Grouped struct {
	// Aggregates lists the different aggregates. They read the scope's inputs.
	Aggregates []*Aggregate
	// Outer is the rest. It reads the scope's inputs, with one row for each group,
	// and one more input after them, whose column i holds the Results of Aggregates[i].
	Outer *Expression
}

// CompileGrouped checks source, which may hold any number of aggregates, against scope. Its error is an Errors.
func CompileGrouped(source string, scope Scope) (*Grouped, error) {
	c := newChecker(source, scope)
	c.grouped = &Grouped{}
	outer, err := c.compile()
	if err != nil {
		return nil, err
	}
	c.grouped.Outer = outer
	return c.grouped, nil
}

// Type returns the type of the result.
func (g *Grouped) Type() column.Type { return g.Outer.Type() }

// UsesNow reports whether the result may depend on Scope.Now.
func (g *Grouped) UsesNow() bool { return g.Outer.UsesNow() }

// Constants returns the names in Scope.Constants that the result may depend on.
func (g *Grouped) Constants() []string { return g.Outer.Constants() }

// HasAggregate reports whether source calls an aggregate anywhere.
func HasAggregate(source string) bool {
	syntax, err := Parse(source)
	return err == nil && hasAggregate(syntax)
}

func hasAggregate(syntax *Syntax) bool {
	return isAggregate(syntax) || slices.ContainsFunc(syntax.Arguments, hasAggregate)
}

// liftAggregate checks an aggregate apart, and returns the field that will hold its results.
func (c *checker) liftAggregate(syntax *Syntax) term {
	inner := newChecker(c.source, c.scope)
	aggregate := inner.checkAggregate(syntax)
	c.mistakes = append(c.mistakes, inner.mistakes...)
	if len(inner.mistakes) > 0 || !inner.result.Valid() {
		return term{}
	}
	aggregate.compiled = inner.compiled
	aggregate.source = strings.TrimSpace(syntax.in(c.source))
	position := slices.IndexFunc(c.grouped.Aggregates, func(other *Aggregate) bool { return other.source == aggregate.source })
	if position < 0 {
		position = len(c.grouped.Aggregates)
		c.grouped.Aggregates = append(c.grouped.Aggregates, aggregate)
	}
	c.usesNow, c.constants = c.usesNow || inner.usesNow, append(c.constants, inner.constants...)
	return c.readColumn(len(c.scope.Inputs), position, inner.result)
}
