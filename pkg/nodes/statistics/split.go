package statistics

import (
	"context"
	"math"

	"github.com/runnel-etl/runnel/pkg/column"
	"github.com/runnel-etl/runnel/pkg/node"
	"github.com/runnel-etl/runnel/pkg/nodes/internal/figures"
	"github.com/runnel-etl/runnel/pkg/script"
	"github.com/runnel-etl/runnel/pkg/table"
	"github.com/zeebo/xxh3"
)

// Split is the node kind that holds out rows for testing a model. A row's half
// depends on its key and the seed alone, so it stays there as the table changes.
var Split = node.Define("split_rows", "Divides the rows between the side tables train and test, by a seeded hash.", buildSplit)

const (
	trainSide = "train"
	testSide  = "test"
	// splitSalt keeps the halves independent of the hash that lays tables out.
	// Changing it changes every user's split.
	splitSalt = 0x9e3779b97f4a7c15
)

type splitSettings struct {
	Split struct {
		Test *script.Value `key:"test" required:"true" short:"true" doc:"Each key's chance of going to the side table test, from 0 to 1."`
		Key  []script.Text `key:"key" holds:"column" single:"true" min:"1" doc:"The fields that decide a row's half; by default all of them."`
		Seed int64         `key:"seed" doc:"The same seed sends the same keys to the same half."`
	} `key:"split" required:"true"`
}

type split struct {
	share  float64
	key    column.Key
	seed   uint64
	writer *node.TableWriter
}

func buildSplit(builder *node.Builder, settings *node.ProcessorSettings[splitSettings]) node.Node {
	given, input := &settings.Processor.Split, builder.Input(0, "r")
	n := &split{share: figures.Share(builder, given.Test, `"test"`, 0), seed: uint64(given.Seed) ^ splitSalt}
	if n.key = builder.KeyList(given.Key, input.Schema); given.Key == nil {
		n.key = node.KeyOf(input.Schema, input.Schema.All())
	}
	// A row keeps its half if a field comes to allow null.
	n.key = n.key.Unordered().ForJoin()
	n.writer = builder.TableWriter(&settings.Writer, input)
	builder.DeclareSide(trainSide, n.writer.Schema)
	builder.DeclareSide(testSide, n.writer.Schema)
	return n
}

func (n *split) Plan(_ context.Context, planner *node.Planner) (*node.Output, error) {
	written, err := planner.RunStage(&node.Stage{Name: "split", Batches: planner.RowWiseBatches(1), Rows: new(planner.Inputs[0].Rows())})
	if err != nil {
		return nil, err
	}
	output, err := n.writer.Finish(planner, written)
	if err != nil {
		return nil, err
	}
	output.Sides = map[string]*table.Table{trainSide: output.Table, testSide: written.SideTable(n.writer.Schema)}
	return output, nil
}

func (n *split) Execute(ctx context.Context, attempt *node.Attempt) error {
	schema, uses, encoder := n.writer.Inputs[0].Schema, n.writer.Uses(0), n.key.NewEncoder()
	half, projector := column.NewBatch(schema, uses), n.writer.NewProjector()
	var train, test []int32
	return attempt.WriteSide(ctx, n.writer.Schema, func(holdOut func(*column.Batch) error) error {
		return n.writer.Write(ctx, attempt, func(sink *node.Sink) error {
			return attempt.Read(ctx, schema, node.Union(uses, n.key.Columns()), func(rows *column.Batch) error {
				train, test = n.divide(encoder.Encode(rows), train[:0], test[:0])
				half.Reset()
				half.AppendRows(rows, train)
				if err := sink.Add(half.Rows, half); err != nil {
					return err
				}
				attempt.Result.Counts.Filtered += int64(len(test))
				half.Reset()
				half.AppendRows(rows, test)
				return project(projector, half, holdOut)
			})
		})
	})
}

func (n *split) divide(keys *column.Vector, train, test []int32) (_, _ []int32) {
	const drawBits = 53
	limit := uint64(math.Ldexp(n.share, drawBits))
	for row := range keys.Len() {
		if xxh3.HashSeed(keys.Text(row), n.seed)>>(64-drawBits) < limit {
			test = append(test, int32(row))
		} else {
			train = append(train, int32(row))
		}
	}
	return train, test
}

// project does for rows of a side table what a sink does for those of the node's own.
func project(projector *node.Projector, rows *column.Batch, write func(*column.Batch) error) (err error) {
	if rows, err = projector.Compute(rows.Rows, rows); err != nil {
		return err
	}
	if rows, _, err = projector.Filter(rows); err != nil {
		return err
	}
	if rows, err = projector.Narrow(rows); err != nil {
		return err
	}
	return write(rows)
}
