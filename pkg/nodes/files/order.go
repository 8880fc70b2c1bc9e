package files

import (
	"context"
	"fmt"
	"slices"

	"github.com/runnel-etl/runnel/pkg/column"
	"github.com/runnel-etl/runnel/pkg/node"
	"github.com/runnel-etl/runnel/pkg/table"
)

// A small file is sorted by the batch that writes it. A large one is sorted in
// parts, which are merged as it is written, and beforehand too if they are many.
const (
	sortStage          = "sort"
	mergeStage         = "merge"
	mergeAndWriteStage = "merge and write"
)

// sortedRowBytes is about what a row costs in a sort, beside its values and key.
const sortedRowBytes = 40

// order sorts the rows of a file.
//
// It sorts input rows, with the computed columns of the key added at their end.
// The other columns are computed afterwards, so that they reach the file with a
// zone or digits that a stored table could not hold.
type order struct {
	projection *node.Projection
	schema     column.Schema
	columns    []int
	key        column.Key
	// added lists the fields of the projection that follow the input's columns.
	added []int
}

func newOrder(projection *node.Projection, key column.Key) *order {
	o := &order{projection: projection, schema: slices.Clone(projection.Inputs[0].Schema), key: slices.Clone(key)}
	for i, component := range key {
		_, position, bare := projection.Fields[component.Column].Column()
		if !bare {
			position = len(o.schema)
			o.schema, o.added = append(o.schema, projection.Schema[component.Column]), append(o.added, component.Column)
		}
		o.key[i].Column = position
	}
	o.columns = node.Union(projection.Uses(0), o.key.Columns())
	return o
}

func (o *order) shape() table.Shape {
	return table.Shape{Schema: o.schema, Columns: o.columns, Layout: table.Layout{SortedBy: o.key}}
}

func sortCost(rows, bytes int64) int64 { return bytes + sortedRowBytes*rows }

func (o *order) needsStages(planner *node.Planner, files int) bool {
	chunks := planner.Inputs[0].Chunks()
	each := sortCost(chunks.Rows(), chunks.Bytes()) / int64(files)
	return each > planner.Sizing.BatchSize(each)
}

// sortInStages turns each file's one slice into few enough sorted slices to merge at once.
func (o *order) sortInStages(planner *node.Planner, inputs [][]table.Slice) ([][]table.Slice, node.Counts, error) {
	chunks := planner.Inputs[0].Chunks()
	size := planner.Sizing.BatchSize(sortCost(chunks.Rows(), chunks.Bytes()))
	inputs, counts, err := runStage(planner, &node.Stage{Name: sortStage, Rows: new(chunks.Rows())}, inputs,
		func(shares []table.Slice) [][]table.Slice {
			return slices.Collect(slices.Chunk(shares[0].Split(size, sortCost), 1))
		})
	width := planner.Sizing.MergeWidth
	for err == nil && slices.ContainsFunc(inputs, func(sorted []table.Slice) bool { return len(sorted) > width }) {
		var merged node.Counts
		inputs, merged, err = runStage(planner, &node.Stage{Name: mergeStage, Auxiliary: true}, inputs,
			func(sorted []table.Slice) [][]table.Slice {
				// The narrowest merges that suffice give the most batches to run side by side.
				return slices.Collect(slices.Chunk(sorted, min((len(sorted)+width-1)/width, width)))
			})
		counts = counts.Then(merged)
	}
	return inputs, counts, err
}

// runStage runs a batch for each group of each file's slices, and returns what they wrote, by file.
func runStage(planner *node.Planner, stage *node.Stage, inputs [][]table.Slice, group func([]table.Slice) [][]table.Slice) ([][]table.Slice, node.Counts, error) {
	var owners []int
	for file, own := range inputs {
		for i, together := range group(own) {
			stage.Batches = append(stage.Batches, node.Batch{Label: fmt.Sprintf("file %d, part %d", file+1, i+1), Inputs: together})
			owners = append(owners, file)
		}
	}
	sealed, err := planner.Run(func() (*node.Stage, error) { return stage, nil })
	if err != nil {
		return nil, node.Counts{}, err
	}
	outputs := make([][]table.Slice, len(inputs))
	for i, file := range owners {
		outputs[file] = append(outputs[file], table.Slice{Chunks: sealed.Results[i].Part.Chunks})
	}
	return outputs, sealed.Counts(), nil
}

// rows passes on the first rows of the attempt's batch, in order.
func (o *order) rows(ctx context.Context, attempt *node.Attempt, limit int64, write func(*column.Batch) error) error {
	if name := attempt.Stage.Name; name == mergeStage || name == mergeAndWriteStage {
		return o.merge(ctx, attempt, limit, write)
	}
	held, err := o.load(ctx, attempt)
	if err != nil {
		return err
	}
	rows := new(column.Sorter).Sort(o.key.NewEncoder().Encode(held))
	rows = rows[:min(int64(len(rows)), limit)]
	attempt.Result.Counts.Filtered += int64(held.Rows - len(rows))
	var sorted column.Batch
	for some := range slices.Chunk(rows, column.BatchRows) {
		sorted.Gather(held, some)
		if err := write(&sorted); err != nil {
			return err
		}
	}
	return nil
}

// load returns the batch's rows that pass the file's condition, with their keys.
func (o *order) load(ctx context.Context, attempt *node.Attempt) (*column.Batch, error) {
	held, projector := column.NewBatch(o.schema, o.columns), o.projection.NewProjector()
	var kept, keyed column.Batch
	err := attempt.Read(ctx, o.projection.Inputs[0].Schema, o.projection.Uses(0), func(input *column.Batch) error {
		computed, err := projector.Compute(input.Rows, input)
		if err != nil {
			return err
		}
		computed, rows, err := projector.Filter(computed)
		if err != nil {
			return err
		}
		if computed.Rows < input.Rows {
			attempt.Result.Counts.Filtered += int64(input.Rows - computed.Rows)
			kept.Gather(input, rows)
			input = &kept
		}
		keyed.Rows, keyed.Columns = input.Rows, append(keyed.Columns[:0], input.Columns...)
		for _, field := range o.added {
			values, err := projector.NarrowField(field, computed)
			if err != nil {
				return err
			}
			keyed.Columns = append(keyed.Columns, values)
		}
		if held.Rows == 0 && o.projection.Having == nil {
			held.Reserve(&keyed, int(attempt.Batch.Inputs[0].Rows()))
		}
		held.AppendRange(&keyed, 0, keyed.Rows)
		return nil
	})
	return held, err
}

func (o *order) merge(ctx context.Context, attempt *node.Attempt, limit int64, write func(*column.Batch) error) error {
	merger := attempt.Storage.NewMerger(ctx, o.schema, o.columns, o.key, attempt.Batch.Inputs)
	defer merger.Close()
	counts := &attempt.Result.Counts
	limited := limiter{left: limit, counts: counts, write: write}
	err := table.Each(merger, func(batch *column.Batch) error {
		attempt.CountRead(batch.Rows)
		return limited.add(batch)
	})
	return untilLimit(err)
}
