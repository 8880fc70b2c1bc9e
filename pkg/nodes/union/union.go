// Package union holds the node kind that puts tables end to end, matching their columns by name.
//
// A value is widened to its column's common type exactly, or the node fails.
// An input whose rows need no change is not copied: the new table lists its chunks.
package union

import (
	"context"
	"encoding/json"
	"slices"

	"github.com/runnel-etl/runnel/pkg/column"
	"github.com/runnel-etl/runnel/pkg/expression"
	"github.com/runnel-etl/runnel/pkg/node"
	"github.com/runnel-etl/runnel/pkg/script"
	"github.com/runnel-etl/runnel/pkg/table"
)

// Kind is the node kind that appends tables.
var Kind = node.Define("union", "Writes the rows of several tables, one table after another.", build)

type settings struct {
	Reader struct {
		Tables []script.Text `key:"tables" required:"true" min:"1" doc:"The tables to read. A field that one of them lacks is null in its rows."`
		Source script.Text   `key:"source" doc:"Adds a field of this name that holds the name of each row's table."`
	} `key:"r" required:"true"`
	Writer node.TableWriterSettings `key:"w" required:"true"`
}

type union struct {
	inputs []input
	// schema is what the writer sees as r. source is the position of the table's name in it, or -1.
	schema column.Schema
	source int
	writer *node.TableWriter
}

type input struct {
	name   string
	schema column.Schema
	span   script.Span
}

func build(builder *node.Builder, settings *settings) node.Node {
	n := &union{source: -1}
	for i, read := range builder.Node.Inputs {
		if !read.Reference {
			n.inputs = append(n.inputs, input{name: read.Name(), schema: builder.Input(i, "r").Schema, span: read.Span})
		}
	}
	n.schema = commonSchema(builder, n.inputs)
	if source := settings.Reader.Source; source.Value != "" && n.schema != nil {
		if n.schema.Index(source.Value) >= 0 {
			builder.Errorf(source.Span, "the tables already have a field %q", source.Value).Hint = "choose another name"
		}
		n.source, n.schema = len(n.schema), append(n.schema, column.Field{Name: source.Value, Type: column.String})
	}
	n.writer = builder.TableWriter(&settings.Writer, expression.Input{Alias: "r", Schema: n.schema})
	return n
}

// unchanged reports whether an input's chunks already hold just what would be written for it.
func (n *union) unchanged(from input) bool {
	w := n.writer
	if w.Having != nil || w.Layout.HashedBy != nil || len(w.Schema) != len(from.schema) {
		return false
	}
	for i, field := range w.Fields {
		_, position, bare := field.Column()
		if !bare || n.schema[position].Name != from.schema[i].Name || w.Schema[i].Type.NotNull() != from.schema[i].Type.NotNull() {
			return false
		}
	}
	return true
}

func (n *union) Plan(_ context.Context, planner *node.Planner) (*node.Output, error) {
	var passages []node.Passage
	for i, from := range n.inputs {
		if n.unchanged(from) {
			for _, part := range planner.Inputs[i].Parts {
				passages = append(passages, node.Passage{Batch: node.Batch{Label: part.Label, Origin: part.Source}, Kept: &part})
			}
			continue
		}
		for _, batch := range node.PartBatches(planner.Inputs[i], 2*planner.Sizing.BatchBytes, table.ValueBytes) {
			batch.Detail = node.Detail(i)
			passages = append(passages, node.Passage{Batch: batch})
		}
	}
	written, err := planner.RunCopies(&node.Stage{Name: "append"}, passages)
	if err != nil {
		return nil, err
	}
	return n.writer.Finish(planner, written)
}

func (n *union) Execute(ctx context.Context, attempt *node.Attempt) error {
	var index int
	if err := json.Unmarshal(attempt.Batch.Detail, &index); err != nil {
		return err
	}
	from, uses := n.inputs[index], n.writer.Uses(0)
	reads := slices.DeleteFunc(from.schema.All(), func(position int) bool {
		return !slices.Contains(uses, n.schema.Index(from.schema[position].Name))
	})
	scratch, aligned := column.NewBatch(n.schema, uses), column.NewBatch(n.schema, nil)
	return n.writer.Write(ctx, attempt, func(sink *node.Sink) error {
		return attempt.Read(ctx, from.schema, reads, func(rows *column.Batch) (err error) {
			aligned.Rows = rows.Rows
			for _, position := range uses {
				if aligned.Columns[position], err = n.align(position, from, rows, scratch.Columns[position]); err != nil {
					return err
				}
			}
			return sink.Add(rows.Rows, aligned)
		})
	})
}
