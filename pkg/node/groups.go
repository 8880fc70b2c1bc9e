package node

import (
	"fmt"
	"regexp"
	"slices"

	"github.com/runnel-etl/runnel/pkg/column"
	"github.com/runnel-etl/runnel/pkg/expression"
	"github.com/runnel-etl/runnel/pkg/script"
)

// groupedField is a field that has aggregates.
type groupedField struct {
	// aggregates are at first, first+1 and so on in TableWriter.Aggregates.
	aggregates []*expression.Aggregate
	first      int
	// outer works on their results. It is nil in a Capillaries node, where a field is one aggregate.
	outer *expression.Expression
	// fallback, if set, is the result for a group of no rows.
	fallback *column.Vector
	// mayLackValue is whether a group that has rows can take the fallback too.
	mayLackValue bool
}

var conditionalExtreme = regexp.MustCompile(`^[\s(]*(min|max)_if\b`)

// addGroupedField compiles a field that has aggregates.
func (w *TableWriter) addGroupedField(b *Builder, name string, settings FieldSettings) {
	w.AddField(b, name, script.Text{}, settings.Type)
	field, text, scope := len(w.Schema)-1, settings.Expression.AsExpression(), w.fieldScope(b)
	if !known(scope) {
		return
	}
	declared := &w.Schema[field].Type
	scope.ExactMeans = b.Node.Short && !isStoredAsItIs(text.Value, scope, *declared)
	grouped, result, err := compileGrouped(text.Value, scope, b.Node.Short)
	if err != nil {
		b.Expression(text, err)
		return
	}
	b.checkResult(text, result, *declared)
	*declared = b.fieldType(text, result.Type(), settings.Type, *declared)
	if !b.Node.Short {
		grouped.mayLackValue = conditionalExtreme.MatchString(text.Value)
	} else if settings.Default.Present() {
		b.Errorf(settings.Default.Span, "an aggregate of no rows is null here, and takes no default").Hint = "give the value with ??, as in sum(l.price) ?? 0"
	}
	grouped.first = len(w.aggregates)
	w.aggregates, w.grouped[field] = append(w.aggregates, grouped.aggregates...), grouped
}

// isStoredAsItIs reports whether a field is just an aggregate, perhaps before ??, in that aggregate's own places.
// Rounding a mean at once then gives the same value.
func isStoredAsItIs(source string, scope expression.Scope, declared column.Type) bool {
	grouped, err := expression.CompileGrouped(source, scope)
	if err != nil || len(grouped.Aggregates) != 1 {
		return false
	}
	own, stored := grouped.Aggregates[0], grouped.Type()
	if declared.Valid() {
		stored = declared
	}
	syntax, _ := expression.Parse(source) // It has been compiled.
	if syntax.Name == "??" {
		source = source[syntax.Arguments[0].Offset:][:syntax.Arguments[0].Length]
	}
	return expression.IsAggregate(source) && own.Type().NotNull() == stored.NotNull()
}

func compileGrouped(source string, scope expression.Scope, nested bool) (groupedField, typed, error) {
	if !nested {
		aggregate, err := expression.CompileAggregate(source, scope)
		return groupedField{aggregates: []*expression.Aggregate{aggregate}}, aggregate, err
	}
	grouped, err := expression.CompileGrouped(source, scope)
	if err != nil {
		return groupedField{}, nil, err
	}
	return groupedField{aggregates: grouped.Aggregates, outer: grouped.Outer}, grouped, nil
}

// Aggregates returns the aggregates of all the fields, in order. A field may have several.
func (w *TableWriter) Aggregates() []*expression.Aggregate { return w.aggregates }

// AggregateUses returns the columns of an input that the aggregates read.
func (w *TableWriter) AggregateUses(input int) (uses []int) {
	for _, aggregate := range w.aggregates {
		uses = Union(uses, aggregate.Uses(input))
	}
	return uses
}

// Uses returns the columns of an input that the fields read outside aggregates.
func (w *TableWriter) Uses(input int) []int {
	uses := w.Projection.Uses(input)
	for field := range w.grouped {
		uses = Union(uses, w.FieldUses(field, input))
	}
	return uses
}

// FieldUses is Uses for one field.
func (w *TableWriter) FieldUses(field, input int) []int {
	switch {
	case w.Fields[field] != nil:
		return w.Fields[field].Uses(input)
	case w.grouped[field].outer != nil:
		return w.grouped[field].outer.Uses(input)
	}
	return nil
}

// Groups works out the fields that have aggregates, which are those whose
// Fields entry is nil, for groups numbered from 0. It serves one goroutine.
type Groups struct {
	// Accumulators has one for each of the writer's Aggregates, for work in two stages.
	Accumulators []*expression.Accumulator

	writer  *TableWriter
	outers  []*expression.Evaluator
	results []*column.Vector
}

// NewGroups returns that many empty groups.
func (w *TableWriter) NewGroups(count int) *Groups {
	g := &Groups{writer: w, outers: make([]*expression.Evaluator, len(w.grouped))}
	for _, aggregate := range w.aggregates {
		g.Accumulators, g.results = append(g.Accumulators, aggregate.NewAccumulator()), append(g.results, &column.Vector{})
	}
	for field, grouped := range w.grouped {
		if grouped.outer != nil {
			g.outers[field] = grouped.outer.NewEvaluator()
		}
	}
	g.Reset(count)
	return g
}

// Reset forgets everything and makes that many empty groups.
func (g *Groups) Reset(count int) {
	for _, accumulator := range g.Accumulators {
		accumulator.Reset(count)
	}
}

// Grow adds empty groups until there are that many in all.
func (g *Groups) Grow(count int) {
	for _, accumulator := range g.Accumulators {
		accumulator.Grow(count)
	}
}

// Add puts row i of the inputs, a batch for each of the writer's, into group groups[i].
func (g *Groups) Add(groups []int32, inputs ...*column.Batch) error {
	for field, grouped := range g.writer.grouped {
		for i, aggregate := range grouped.aggregates {
			if err := g.Accumulators[grouped.first+i].Add(groups, inputs...); err != nil {
				return Explain(err, fmt.Sprintf("field %q", g.writer.Schema[field].Name), aggregate, g.writer.Inputs, inputs...)
			}
		}
	}
	return nil
}

// Widest returns a bound on the bytes of any one group's results.
func (g *Groups) Widest() (width int) {
	for _, accumulator := range g.Accumulators {
		width += accumulator.Widest()
	}
	return width
}

// Outgrow reports whether the groups' texts take more than that many bytes, apart from those of the largest group.
func (g *Groups) Outgrow(limit int64) bool {
	const roomPerByte = 4 // A text doubles its room as it grows, and leaves the old ones behind.
	for _, accumulator := range g.Accumulators {
		limit -= int64(accumulator.TextBytes())
	}
	return limit < 0 && limit+roomPerByte*int64(g.Widest()) < 0
}

// ValueBytes returns the memory that aggregates which are not mergeable take for their values.
func (g *Groups) ValueBytes() (bytes int64) {
	for _, accumulator := range g.Accumulators {
		bytes += int64(accumulator.ValueBytes())
	}
	return bytes
}

// Field computes a field for the listed groups, where -1 is a group of no rows.
// The inputs have a row for each, with the columns of FieldUses. The result is lent
// until the next call for that field, and an error's row is a position in groups.
func (g *Groups) Field(field int, groups []int32, inputs ...*column.Batch) (values *column.Vector, err error) {
	defer func() {
		if err != nil {
			err = fmt.Errorf("field %q: %w", g.writer.Schema[field].Name, err)
		}
	}()
	grouped := g.writer.grouped[field]
	results := g.results[grouped.first:][:len(grouped.aggregates)]
	for i, into := range results {
		if err := g.Accumulators[grouped.first+i].Results(groups, grouped.fallback, into); err != nil {
			return nil, err
		}
	}
	if grouped.outer == nil {
		return results[0], nil
	}
	inputs = append(slices.Clip(inputs), &column.Batch{Rows: len(groups), Columns: results})
	return g.outers[field].Evaluate(len(groups), inputs...)
}
