package dataset

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/runnel-etl/runnel/pkg/column"
	"github.com/runnel-etl/runnel/pkg/dataset"
	"github.com/runnel-etl/runnel/pkg/node"
	"github.com/runnel-etl/runnel/pkg/script"
	"github.com/runnel-etl/runnel/pkg/table"
)

// Writer is the node kind that adds a table to a dataset.
var Writer = node.Define("table_dataset", "Appends a table to a dataset, or replaces the dataset or one period of it.", newWriter)

// arrangeStage copies rows whose columns are in another order than the dataset's.
const arrangeStage = "arrange"

type writerSettings struct {
	Reader struct {
		Table script.Text `key:"table" required:"true" short:"true" holds:"table" doc:"The table to write, with all its fields."`
	} `key:"r" required:"true"`
	Writer struct {
		Dataset struct {
			Name    script.Text             `key:"name" required:"true" short:"true" doc:"The dataset, which is created if it is absent."`
			Mode    string                  `key:"mode" choices:"append,replace" doc:"append (the default), or replace (the default with a period)."`
			Period  script.Text             `key:"period" doc:"Labels the rows, as with 2026-10. replace then touches only the rows with this label."`
			Again   bool                    `key:"again" doc:"Appends the rows even if the dataset has them already, from the same files."`
			Rolling bool                    `key:"rolling" doc:"Appends a file that has changed since it was last appended, because each version of it has only new rows."`
			Indexes script.Map[indexFields] `key:"indexes" doc:"By name, the keys by which published queries find rows. The dataset keeps them for all later writers."`
		} `key:"dataset" required:"true"`
	} `key:"w" required:"true"`
}

type indexFields struct {
	Key []script.Text `key:"key" holds:"column" required:"true" short:"true" single:"true" min:"1" doc:"The fields to sort by, each with optional modifiers, as in time(desc)."`
}

type writer struct {
	name, period   string
	operation      dataset.Operation
	again, rolling bool
	// offered is the input's columns, and the indexes that the script declares.
	offered dataset.Shape
}

func newWriter(b *node.Builder, settings *writerSettings) node.Node {
	target := &settings.Writer.Dataset
	n := &writer{name: datasetName(b, target.Name), period: periodName(b, target.Period), operation: dataset.Append, again: target.Again, rolling: target.Rolling}
	if target.Mode == "replace" || target.Mode == "" && n.period != "" {
		n.operation = dataset.Replace
	}
	n.offered.Schema = b.Input(0, "r").Schema
	for _, entry := range target.Indexes {
		n.offered.Indexes = append(n.offered.Indexes, dataset.Index{Name: entry.Name.Value, Key: b.KeyList(entry.Value.Key, n.offered.Schema)})
	}
	if n.operation == dataset.Replace && n.period != "" {
		b.ReplacesPeriod(n.period)
		for _, feed := range b.Feeds() {
			b.Errorf(target.Period.Span, "node %q reads only new rows, which would replace those that earlier runs wrote for the period", feed.Name).Hint =
				`add "mode: append"`
		}
	}
	if (n.again || n.rolling) && n.operation != dataset.Append {
		b.Errorf(target.Name.Span, `"again" and "rolling" apply only to an append`)
	}
	if !b.Failed() && n.offered.Schema != nil && !n.replacesAll() {
		if err := dataset.CheckColumns(n.name, b.ExistingSchema(n.name), n.offered.Schema); err != nil {
			b.Errorf(target.Name.Span, "%v", err)
		}
	}
	b.WritesDataset(n.name, n.offered)
	return n
}

func (n *writer) replacesAll() bool { return n.operation == dataset.Replace && n.period == "" }

func (n *writer) conform(ctx context.Context, datasets node.Datasets) (dataset.Shape, error) {
	if datasets == nil {
		return n.offered, nil
	}
	head, err := datasets.Catalog().Head(ctx, n.name)
	if err != nil {
		return dataset.Shape{}, err
	}
	if n.replacesAll() {
		return head.Inherit(n.offered), nil
	}
	return head.Conform(n.offered)
}

func (n *writer) Plan(ctx context.Context, planner *node.Planner) (*node.Output, error) {
	shape, err := decide(planner, "match columns", func() (dataset.Shape, error) { return n.conform(ctx, planner.Datasets) })
	if err != nil {
		return nil, err
	}
	input, copied := planner.Inputs[0], !slices.Equal(shape.Schema.Names(), n.offered.Schema.Names())
	var shares []share
	for _, part := range input.Parts {
		if len(part.Chunks) > 0 {
			shares = append(shares, cut(dataset.Piece{Part: &dataset.Part{Chunks: part.Chunks, ColumnBytes: part.ColumnBytes}}, planner.Sizing.BatchBytes, copied)...)
		}
	}
	arranged, err := copyShares(planner, &node.Stage{Name: arrangeStage, Detail: node.Detail(shape.Schema)}, shares)
	if err != nil {
		return nil, err
	}
	changes := []dataset.Change{{Dataset: n.name, Operation: n.operation, Period: n.period, Shape: shape, Again: n.again, Rolling: n.rolling}}
	for _, result := range arranged.Results {
		changes[0].Part.Extend(*result.Part)
	}
	if err := buildIndexes(planner, shape, changes); err != nil {
		return nil, err
	}
	return &node.Output{Counts: arranged.Counts(), Delivery: &node.Batch{Detail: node.Detail(changes[0])}}, nil
}

func (n *writer) Execute(ctx context.Context, attempt *node.Attempt) error {
	switch attempt.Stage.Name {
	case node.DeliverStage:
		return n.deliver(ctx, attempt)
	case arrangeStage:
		return copyRows(ctx, attempt, n.offered.Schema)
	}
	return executeIndex(ctx, attempt)
}

// copyRows writes a batch's rows with the stage's schema. It reads them with another, unless that is nil.
func copyRows(ctx context.Context, attempt *node.Attempt, from column.Schema) error {
	var to column.Schema
	if err := json.Unmarshal(attempt.Stage.Detail, &to); err != nil {
		return err
	}
	if from == nil {
		from = to
	}
	return attempt.WritePart(ctx, table.Shape{Schema: to, Columns: to.All()}, func(write func(*column.Batch) error) error {
		return attempt.Read(ctx, from, from.All(), func(rows *column.Batch) error { return write(dataset.Arrange(rows, from, to)) })
	})
}

func (n *writer) deliver(ctx context.Context, attempt *node.Attempt) error {
	var change dataset.Change
	if err := json.Unmarshal(attempt.Batch.Detail, &change); err != nil {
		return err
	}
	outcome, err := attempt.Datasets.Commit(ctx, change)
	if err != nil {
		return err
	}
	v := outcome.Version
	note := fmt.Sprintf("dataset %q has %d rows in version %d", n.name, v.Rows, v.Number)
	switch {
	case outcome.Unchanged:
		note += ", and is left as it is"
	case v.Writer.RunID != attempt.Sender.RunID:
		note = fmt.Sprintf("run %d has appended these rows to dataset %q already, as version %d", v.Writer.Run, n.name, v.Number)
	case v.Operation == dataset.Correct:
		note += ", where these rows take the place of those from before the re-run"
	}
	attempt.Result.Notes = []string{note}
	return nil
}
