package node

import (
	"errors"
	"fmt"
	"strings"

	"github.com/runnel-etl/runnel/pkg/column"
	"github.com/runnel-etl/runnel/pkg/expression"
	"github.com/runnel-etl/runnel/pkg/script"
)

// Projection is the computed fields of a table or file, and the condition on them.
type Projection struct {
	// Inputs are what the fields see. Batches are passed in the same order.
	Inputs []expression.Input
	Schema column.Schema
	// Fields is nil where the node computes a field itself, as with an aggregate.
	Fields []*expression.Expression
	Having *expression.Expression

	// judgedAsStored lists the fields that Having sees rounded to their type.
	judgedAsStored []int
}

// AddField compiles one more field. Without a type, it has that of its expression.
func (p *Projection) AddField(b *Builder, name string, source, typeName script.Text) {
	declared := b.Type(typeName)
	compiled := b.Compile(source, p.fieldScope(b), declared)
	if compiled != nil {
		declared = b.fieldType(source, compiled.Type(), typeName, declared)
	}
	p.Schema, p.Fields = append(p.Schema, column.Field{Name: name, Type: declared}), append(p.Fields, compiled)
}

// fieldType returns the type in which a field stores what its expression gives.
func (b *Builder) fieldType(source script.Text, got column.Type, typeName script.Text, declared column.Type) column.Type {
	if !typeName.Present() {
		return got
	}
	if got.Nullable && got.Kind == declared.Kind && !declared.Nullable {
		b.Errorf(source.Span, "the expression may be null, but the field is %s", declared).Hint =
			fmt.Sprintf("give a value for nulls with ??, or make the type %s?", declared)
	}
	return declared
}

func (p *Projection) fieldScope(b *Builder) expression.Scope {
	scope := b.Scope(p.Inputs...)
	scope.RoundDecimals = !b.Node.Short
	return scope
}

// SetHaving compiles the condition, once all fields are added.
func (p *Projection) SetHaving(b *Builder, having script.Text) {
	p.Having = b.Condition(having, b.Scope(p.written()))
	// Short-form arithmetic keeps every digit, and a row must not pass on digits that the table will not show.
	if p.Having != nil && b.Node.Short {
		p.judgedAsStored = p.Having.Uses(0)
	}
}

func (p *Projection) written() expression.Input {
	return expression.Input{Alias: "w", Schema: p.Schema}
}

// Uses returns the columns of an input that the fields read.
func (p *Projection) Uses(input int) []int {
	var uses []int
	for _, field := range p.Fields {
		if field != nil {
			uses = append(uses, field.Uses(input)...)
		}
	}
	return Union(uses)
}

// Projector evaluates a projection on one goroutine. What it returns is lent until its next call.
type Projector struct {
	projection *Projection
	fields     []*expression.Evaluator
	having     *expression.Evaluator
	computed   column.Batch
	judged     column.Batch
	kept       column.Batch
	stored     column.Batch
	narrowed   []column.Vector
}

// NewProjector returns an evaluator of the projection.
func (p *Projection) NewProjector() *Projector {
	count := len(p.Fields)
	projector := &Projector{
		projection: p, fields: make([]*expression.Evaluator, count), narrowed: make([]column.Vector, count),
		computed: column.Batch{Columns: make([]*column.Vector, count)},
		stored:   column.Batch{Columns: make([]*column.Vector, count)},
	}
	for i, field := range p.Fields {
		if field != nil {
			projector.fields[i] = field.NewEvaluator()
		}
	}
	if p.Having != nil {
		projector.having = p.Having.NewEvaluator()
	}
	return projector
}

// Field computes one field.
func (p *Projector) Field(field, rows int, inputs ...*column.Batch) (*column.Vector, error) {
	values, err := p.fields[field].Evaluate(rows, inputs...)
	if err != nil {
		what := fmt.Sprintf("field %q", p.projection.Schema[field].Name)
		return nil, Explain(err, what, p.projection.Fields[field], p.projection.Inputs, inputs...)
	}
	return values, nil
}

// Compute computes every field.
func (p *Projector) Compute(rows int, inputs ...*column.Batch) (computed *column.Batch, err error) {
	p.computed.Rows = rows
	for i := range p.fields {
		if p.computed.Columns[i], err = p.Field(i, rows, inputs...); err != nil {
			return nil, err
		}
	}
	return &p.computed, nil
}

// Filter returns the computed rows that pass the condition. Unless that is all
// of them, it also returns their row numbers.
func (p *Projector) Filter(computed *column.Batch) (kept *column.Batch, rows []int32, err error) {
	if p.having == nil {
		return computed, nil, nil
	}
	p.judged.Rows, p.judged.Columns = computed.Rows, append(p.judged.Columns[:0], computed.Columns...)
	for _, field := range p.projection.judgedAsStored {
		if p.judged.Columns[field], err = p.NarrowField(field, computed); err != nil {
			return nil, nil, err
		}
	}
	if rows, err = p.having.Select(computed.Rows, &p.judged); err != nil {
		return nil, nil, Explain(err, "having", p.projection.Having, []expression.Input{p.projection.written()}, &p.judged)
	}
	if len(rows) == computed.Rows {
		return computed, nil, nil
	}
	p.kept.Gather(computed, rows)
	return &p.kept, rows, nil
}

// Narrow returns computed rows in their stored form.
func (p *Projector) Narrow(computed *column.Batch) (stored *column.Batch, err error) {
	p.stored.Rows = computed.Rows
	for i := range p.stored.Columns {
		if p.stored.Columns[i], err = p.NarrowField(i, computed); err != nil {
			return nil, err
		}
	}
	return &p.stored, nil
}

// NarrowField returns one field of computed rows in its stored form.
func (p *Projector) NarrowField(field int, computed *column.Batch) (*column.Vector, error) {
	declared := p.projection.Schema[field]
	values, err := column.Narrow(computed.Columns[field], declared.Type, &p.narrowed[field])
	if err != nil {
		return nil, fmt.Errorf("field %q: %w", declared.Name, err)
	}
	return values, nil
}

// Reader is an expression, an aggregate or anything else that reads columns.
type Reader interface {
	Uses(input int) []int
}

// Explain adds to an error what failed and, if one row caused it, the values that were read.
func Explain(err error, what string, reader Reader, inputs []expression.Input, batches ...*column.Batch) error {
	var values []string
	if rowError, is := errors.AsType[*column.RowError](err); is {
		for i, input := range inputs {
			for _, position := range reader.Uses(i) {
				value := batches[i].Columns[position].Describe(rowError.Row)
				values = append(values, fmt.Sprintf("%s.%s = %s", input.Alias, input.Schema[position].Name, value))
			}
		}
	}
	if len(values) == 0 {
		return fmt.Errorf("%s: %w", what, err)
	}
	return fmt.Errorf("%s: %w (where %s)", what, err, strings.Join(values, ", "))
}
