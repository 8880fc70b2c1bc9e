package recommend

import (
	"context"
	"slices"

	"github.com/runnel-etl/runnel/pkg/column"
	"github.com/runnel-etl/runnel/pkg/expression"
	"github.com/runnel-etl/runnel/pkg/node"
	"github.com/runnel-etl/runnel/pkg/nodes/internal/figures"
	"github.com/runnel-etl/runnel/pkg/table"
)

// Predict is the node kind that predicts the ratings of given pairs.
//
// A side of the model that is small is held whole, and one that is large is met
// range by range. If both are large, a first stage gives each row its user's factors.
var Predict = node.Define("predict_rating", "Adds the rating that an als model predicts for each row's user and item.", buildPredict)

const (
	carryStage   = "find users"
	predictStage = "predict"
)

var predictionSchema = column.Schema{{Name: "prediction", Type: column.Float.OrNull()}}

type predictSettings struct {
	Predict modelSettings `key:"predict_rating" required:"true"`
}

type predict struct {
	*application
	// carried is the input, the user's number or -1, and that user's factors.
	carried column.Schema
	writer  *node.TableWriter
}

func buildPredict(builder *node.Builder, settings *node.ProcessorSettings[predictSettings]) node.Node {
	a := newApplication(builder, &settings.Processor.Predict)
	if a == nil {
		return nil
	}
	return &predict{
		application: a, carried: slices.Concat(a.input, column.Schema{{Name: "number", Type: column.Int}}, a.factorFields()),
		writer: builder.TableWriter(&settings.Writer, builder.Input(0, "r"), expression.Input{Alias: "p", Schema: predictionSchema}),
	}
}

// reads returns the columns that are needed of the input or, if the rows carry their users, of carried.
func (n *predict) reads(carrying bool) []int {
	reads := node.Union(n.pair[:], n.writer.Uses(0))
	if carrying {
		return append(reads, n.carried.All()[len(n.input):]...)
	}
	return reads
}

func (n *predict) Plan(_ context.Context, planner *node.Planner) (*node.Output, error) {
	model, err := n.planSeparating(planner)
	if err != nil {
		return nil, err
	}
	stage, err := n.planPredicting(planner, model)
	if err != nil {
		return nil, err
	}
	return finish(planner, n.writer, stage, "have no prediction, since the model lacks their user or item")
}

// planPredicting returns the last stage. A batch's inputs are rows, users and items, and the Detail says whether the rows carry their users.
func (n *predict) planPredicting(planner *node.Planner, model [2]node.Keyed) (stage *node.Stage, err error) {
	rows := planner.Inputs[0]
	stage = &node.Stage{Name: predictStage, Rows: new(rows.Rows()), Detail: node.Detail(false)}
	large := func(s side) bool { return model[s].Footprint() > planner.Sizing.BroadcastBytes }
	whole := func(s side) table.Slice { return model[s].Table.Whole() }
	switch {
	case large(users) && large(items):
		carrying := &node.Stage{Name: carryStage, Rows: stage.Rows, Auxiliary: true}
		if carrying.Batches, err = n.byRanges(planner, rows, model[users], users, table.Slice{}); err != nil {
			return nil, err
		}
		carried, err := planner.RunStage(carrying)
		if err != nil {
			return nil, err
		}
		stage.Detail = node.Detail(true)
		stage.Batches, err = n.byRanges(planner, carried.Table(n.carried, n.carriedLayout()), model[items], items, table.Slice{})
		return stage, err
	case large(users):
		stage.Batches, err = n.byRanges(planner, rows, model[users], users, whole(items))
	case large(items):
		stage.Batches, err = n.byRanges(planner, rows, model[items], items, whole(users))
	default:
		stage.Batches = node.WithInputs(planner.RowWiseBatches(1), whole(users), whole(items))
	}
	return stage, err
}

func (n *predict) carriedLayout() table.Layout {
	return table.Layout{HashedBy: idKey(n.carried, n.pair[items])}
}

// byRanges returns batches that each have one range of a side, rows in that range, and a slice of the other side.
func (n *predict) byRanges(planner *node.Planner, rows *table.Table, own node.Keyed, s side, other table.Slice) (batches []node.Batch, err error) {
	bits, carrying := table.BitsFor(own.Footprint(), planner.Sizing.BatchBytes), len(rows.Schema) > len(n.input)
	factors, err := rangesOf(planner, own, bits)
	if err != nil {
		return nil, err
	}
	ranges, err := rangesOf(planner, node.NewKeyed(rows, idKey(rows.Schema, n.pair[s]), n.reads(carrying)...), bits)
	if err != nil {
		return nil, err
	}
	for i, keys := range ranges {
		for _, share := range keys.Split(2*planner.Sizing.BatchBytes, table.ValueBytes) {
			inputs := []table.Slice{share, other, other}
			inputs[1+s] = factors[i]
			batches = append(batches, node.Batch{Label: node.RangeLabel(keys.Range), Inputs: inputs})
		}
	}
	return batches, nil
}

func (n *predict) Execute(ctx context.Context, attempt *node.Attempt) (err error) {
	if attempt.Stage.Name == separateStage {
		return n.separate(ctx, attempt)
	}
	var held [2]*factorTable
	for _, s := range sides {
		if held[s], err = n.load(ctx, attempt, s, attempt.Batch.Inputs[1+s]); err != nil {
			return err
		}
	}
	if attempt.Stage.Name == carryStage {
		return n.carry(ctx, attempt, held[users])
	}
	return n.predict(ctx, attempt, held)
}

func (n *predict) carry(ctx context.Context, attempt *node.Attempt, held *factorTable) error {
	finder, unknown := newIDFinder(n.input, n.pair[users]), make([]float64, n.rank)
	added := figures.NewBatch(n.carried[len(n.input):])
	shape := table.Shape{Schema: n.carried, Columns: n.reads(true), Layout: n.carriedLayout()}
	return attempt.WritePart(ctx, shape, func(write func(*column.Batch) error) error {
		return attempt.Read(ctx, n.input, n.reads(false), func(rows *column.Batch) error {
			added.Reset()
			for _, user := range finder.find(&held.known, rows) {
				if added.Columns[0].AppendInt(int64(user)); user < 0 {
					appendFactors(added, unknown)
				} else {
					appendFactors(added, held.of(int(user)))
				}
			}
			return write(&column.Batch{Rows: rows.Rows, Columns: slices.Concat(rows.Columns, added.Columns)})
		})
	})
}

func (n *predict) predict(ctx context.Context, attempt *node.Attempt, held [2]*factorTable) error {
	carrying, err := detailOf[bool](attempt.Stage.Detail)
	if err != nil {
		return err
	}
	schema := n.input
	if carrying {
		schema = n.carried
	}
	userFinder, itemFinder := newIDFinder(schema, n.pair[users]), newIDFinder(schema, n.pair[items])
	added := figures.NewBatch(predictionSchema)
	return n.writer.Write(ctx, attempt, func(sink *node.Sink) error {
		return attempt.Read(ctx, schema, n.reads(carrying), func(rows *column.Batch) error {
			numbers := userFinder.find(&held[users].known, rows)
			if carrying {
				n.takeCarried(rows, &held[users].matrix, numbers)
			}
			added.Reset()
			added.Rows = rows.Rows
			for row, item := range itemFinder.find(&held[items].known, rows) {
				if user := numbers[row]; user >= 0 && item >= 0 {
					added.Columns[0].AppendFloat(figures.Dot(held[users].of(int(user)), held[items].of(int(item))))
				} else {
					added.Columns[0].AppendNull()
					attempt.Result.Counts.Unmatched++
				}
			}
			return sink.Add(rows.Rows, rows, added)
		})
	})
}

// takeCarried replaces the held factors with those that the rows carry, and numbers each known user by its row.
func (n *predict) takeCarried(rows *column.Batch, held *matrix, numbers []int32) {
	held.values = held.values[:0]
	held.appendColumns(rows)
	for row, user := range rows.Columns[len(n.input)].Ints {
		if user >= 0 {
			numbers[row] = int32(row)
		}
	}
}
