// Command custom is Runnel with one more node kind and one more function.
package main

import (
	"context"
	"strings"

	"github.com/runnel-etl/runnel/pkg/column"
	"github.com/runnel-etl/runnel/pkg/expression"
	"github.com/runnel-etl/runnel/pkg/node"
	"github.com/runnel-etl/runnel/pkg/script"
	"github.com/runnel-etl/runnel/toolbelt"
)

type splitSettings struct {
	Field     script.Text `key:"field" holds:"column" required:"true" doc:"The text field to split."`
	Separator string      `key:"separator" required:"true" doc:"What stands between its parts."`
}

func buildSplit(b *node.Builder, settings *node.ProcessorSettings[splitSettings]) node.Node {
	schema, field := b.Input(0, "r").Schema, settings.Processor.Field
	source := schema.Index(field.Value)
	if schema != nil && (source < 0 || schema[source].Type != column.String) {
		b.Errorf(field.Span, "there is no string field %q", field.Value)
	}
	split := func(input, added *column.Batch) (origins []int32, err error) {
		for row := range input.Rows {
			for part := range strings.SplitSeq(string(input.Columns[source].Text(row)), settings.Processor.Separator) {
				added.Columns[0].AppendString(part)
				origins = append(origins, int32(row))
			}
		}
		return origins, nil
	}
	return node.RowWise(b, &settings.Writer, &node.Processor{
		Reads: []int{source},
		Adds:  column.Schema{{Name: "part", Type: column.String}},
		Start: func(context.Context, *node.Attempt) (node.Process, error) { return split, nil },
		Pure:  true,
	})
}

func mask(card string) (string, error) {
	hidden := max(len(card)-4, 0)
	return strings.Repeat("*", hidden) + card[hidden:], nil
}

func main() {
	toolbelt.Main(toolbelt.Extensions{
		Kinds:     []node.Kind{node.Define("split", "Writes a row for each part of a text.", buildSplit)},
		Functions: []expression.Function{expression.Func1("mask", "Hides all but a card's last four digits.", mask)},
	})
}
