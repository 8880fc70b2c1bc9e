package node

import (
	"context"
	"errors"
	"regexp"
	"slices"
	"strings"

	"github.com/runnel-etl/runnel/pkg/column"
	"github.com/runnel-etl/runnel/pkg/expression"
	"github.com/runnel-etl/runnel/pkg/format/cell"
	"github.com/runnel-etl/runnel/pkg/script"
	"github.com/runnel-etl/runnel/pkg/table"
)

// TableReaderSettings is the r of a node that reads a table.
type TableReaderSettings struct {
	Table      script.Text    `key:"table" required:"true" short:"true" doc:"The table to read."`
	Batches    int            `key:"expected_batches_total" min:"0" doc:"The number of files that a file writer makes. Other nodes size their batches themselves."`
	RowsetSize script.Ignored `key:"rowset_size"`
}

// TableWriterSettings is the w of a node that writes a table.
type TableWriterSettings struct {
	Span   script.Span
	Name   script.Text               `key:"name" doc:"The table's name; by default the node's."`
	Fields script.Map[FieldSettings] `key:"fields" doc:"The table's fields, by name; by default those of the input."`
	FieldChanges
	Having       script.Text             `key:"having" holds:"expression" doc:"Keeps the rows for which this is true. It sees the computed fields as w."`
	Indexes      script.Map[script.Text] `key:"indexes" doc:"By name: unique(components) or non_unique(components)."`
	HavingDraft  script.Ignored          `key:"having_tmp"`
	TableOptions script.Ignored          `key:"table_options"`

	// FillsDefaults is set by a kind whose rows may lack their last input, before it compiles the writer.
	FillsDefaults bool
}

// FieldSettings is one field of a table.
type FieldSettings struct {
	Expression script.Text `key:"expression" holds:"expression" required:"true" short:"true" doc:"The field's value."`
	Type       script.Text `key:"type" holds:"type" doc:"The type that the expression must have; by default the one that it has."`
	Default    script.Text `key:"default_value" doc:"The value where a left lookup finds no match."`
}

// Index is a key of a table.
type Index struct {
	Name   string
	Unique bool
	Key    column.Key
}

// TableWriter is a compiled w: it turns a node's rows into its table.
type TableWriter struct {
	Projection
	// Defaults holds each field's default as one row.
	Defaults []*column.Vector
	Indexes  []Index
	// Layout is hashed by the table's most useful index, so that this index needs no second copy.
	Layout table.Layout

	// grouped is by field, and set where Fields is not; see Groups.
	grouped    []groupedField
	aggregates []*expression.Aggregate
}

// TableWriter compiles the node's table, whose fields see the given inputs.
func (b *Builder) TableWriter(settings *TableWriterSettings, inputs ...expression.Input) *TableWriter {
	return b.tableWriter(settings, false, inputs)
}

// GroupWriter is TableWriter for a table whose fields may be aggregates or, in a
// short-form node, have them inside. NewGroups computes those fields.
func (b *Builder) GroupWriter(settings *TableWriterSettings, inputs ...expression.Input) *TableWriter {
	return b.tableWriter(settings, true, inputs)
}

func (b *Builder) tableWriter(settings *TableWriterSettings, grouped bool, inputs []expression.Input) *TableWriter {
	fields := b.Fields(settings.Fields, &settings.FieldChanges, inputs...)
	w := &TableWriter{Projection: Projection{Inputs: inputs}, grouped: make([]groupedField, len(fields))}
	for i, entry := range fields {
		field := entry.Value
		source := field.Expression.AsExpression().Value
		if grouped && (expression.IsAggregate(source) || b.Node.Short && expression.HasAggregate(source)) {
			w.addGroupedField(b, entry.Name.Value, field)
		} else {
			w.AddField(b, entry.Name.Value, field.Expression, field.Type)
		}
		needed := settings.FillsDefaults && (w.Fields[i] == nil || len(w.FieldUses(i, len(inputs)-1)) > 0)
		w.Defaults = append(w.Defaults, b.defaultValue(field.Default, w.Schema[i].Type, needed || w.grouped[i].mayLackValue))
		if !b.Node.Short {
			w.grouped[i].fallback = w.Defaults[i]
		}
	}
	if len(fields) == 0 {
		if !b.Failed() && (settings.Fields != nil || known(b.Scope(inputs...))) {
			b.Errorf(settings.Span, "a table needs at least one field")
		}
		return w
	}
	w.SetHaving(b, settings.Having)
	b.compiled.Schema, b.compiled.indexes = w.Schema, map[string]Index{}
	for _, entry := range settings.Indexes {
		index := b.index(entry.Name.Value, entry.Value, w.Schema)
		w.Indexes, b.compiled.indexes[index.Name] = append(w.Indexes, index), index
	}
	if w.Layout.HashedBy = b.layoutKey(w.Indexes); w.Layout.HashedBy == nil {
		w.Layout.HashedBy = b.lookedUpKey(w.Schema)
	}
	b.DependOn(w.Layout)
	return w
}

// defaultValue only warns of a default that cannot be read if no row can take it, as Capillaries never reads that one.
func (b *Builder) defaultValue(text script.Text, t column.Type, needed bool) *column.Vector {
	if !t.Valid() {
		return nil
	}
	value, err := cell.ParseDefault(t, text.Value)
	if err == nil {
		value, err = column.Narrow(value, t, &column.Vector{})
	}
	switch {
	case err == nil || !text.Present():
	case needed || b.Node.Short:
		b.Errorf(text.Span, "%v", err)
	default:
		b.Warnf(text.Span, "%v", err).Hint = "no row takes this default, so it can go"
		return b.defaultValue(script.Text{}, t, needed)
	}
	return value
}

var indexPattern = regexp.MustCompile(`(?s)^\s*(unique|non_unique)\s*\((.*)\)\s*$`)

func (b *Builder) index(name string, definition script.Text, schema column.Schema) Index {
	match := indexPattern.FindStringSubmatch(definition.Value)
	if match == nil {
		b.Errorf(definition.Span, "an index is unique(components) or non_unique(components)").Hint =
			"for example: unique(city(ignore_case), day)"
		return Index{Name: name}
	}
	return Index{Name: name, Unique: match[1] == "unique", Key: b.parseKey(match[2], definition.Span, schema).Unordered()}
}

// layoutKey returns the index that is looked up, or else one that a lookup of
// these rows is likely to join on. Any other table keeps the order of its rows.
func (b *Builder) layoutKey(indexes []Index) (key column.Key) {
	for _, index := range indexes {
		for _, child := range b.Node.Children {
			for _, input := range child.Inputs {
				if input.Index == index.Name {
					return index.Key
				}
				if input.Index != "" && key == nil {
					key = index.Key
				}
			}
		}
	}
	return key
}

// lookedUpKey returns the key by which lookups read the table, if nothing else reads
// it. Rows of one key keep their order, so those readers alone see no difference.
func (b *Builder) lookedUpKey(schema column.Schema) column.Key {
	on := ""
	for _, child := range b.Node.Children {
		for _, input := range child.Inputs {
			if input.Node != b.Node || input.Side != "" || input.Reference {
				continue
			}
			if input.On == "" || on != "" && input.On != on || modifiesLeft(child.Settings.Member("l").Member("on")) {
				return nil
			}
			on = input.On
		}
	}
	key, err := column.ParseKey(on, schema)
	if err != nil || len(key) == 0 { // The lookup reports what is wrong with its key.
		return nil
	}
	return key.Unordered().ForJoin()
}

// modifiesLeft reports whether an "on" has a modifier on r's side of a mapping.
// It applies to both sides, so the lookup may take several of the table's keys for one.
func modifiesLeft(on *script.Value) bool {
	return on != nil && (slices.ContainsFunc(on.Items, modifiesLeft) ||
		slices.ContainsFunc(on.Members.Names(), func(name string) bool { return strings.Contains(name, "(") }))
}

// Finish returns the node's output, given the stage that wrote its table. It
// first runs the checks of the unique indexes.
func (w *TableWriter) Finish(planner *Planner, written *Sealed) (*Output, error) {
	output := &Output{Table: written.Table(w.Schema, w.Layout), Counts: written.Counts()}
	for _, index := range w.Indexes {
		if !index.Unique {
			continue
		}
		if err := planner.CheckUnique(output.Table, index); err != nil {
			return nil, err
		}
		if output.Table.Unique == nil {
			output.Table.Unique = index.Key
		}
	}
	return output, nil
}

// Sink takes the rows of one attempt.
type Sink struct {
	*Projector
	attempt *Attempt
	store   func(*column.Batch) error
}

// Write stores, as the attempt's part, the rows that produce gives to the sink.
func (w *TableWriter) Write(ctx context.Context, attempt *Attempt, produce func(*Sink) error) error {
	shape := table.Shape{Schema: w.Schema, Columns: w.Schema.All(), Layout: w.Layout}
	return attempt.WritePart(ctx, shape, func(store func(*column.Batch) error) error {
		return produce(&Sink{Projector: w.NewProjector(), attempt: attempt, store: store})
	})
}

// Add computes the table's fields from a batch per input, and adds the rows.
func (s *Sink) Add(rows int, inputs ...*column.Batch) error {
	computed, err := s.Compute(rows, inputs...)
	if err != nil {
		return err
	}
	return s.AddComputed(computed)
}

// AddComputed adds the rows that pass the table's condition. A *column.RowError
// in its result refers to a row of computed.
func (s *Sink) AddComputed(computed *column.Batch) error {
	kept, rows, err := s.Filter(computed)
	if err != nil {
		return err
	}
	s.attempt.Result.Counts.Filtered += int64(computed.Rows - kept.Rows)
	stored, err := s.Narrow(kept)
	if rowError, is := errors.AsType[*column.RowError](err); is && rows != nil {
		rowError.Row = int(rows[rowError.Row])
	}
	if err != nil {
		return err
	}
	return s.store(stored)
}
