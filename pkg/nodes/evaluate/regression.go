package evaluate

import (
	"context"
	"encoding/json"
	"errors"
	"math"

	"github.com/runnel-etl/runnel/pkg/column"
	"github.com/runnel-etl/runnel/pkg/node"
	"github.com/runnel-etl/runnel/pkg/nodes/internal/figures"
	"github.com/runnel-etl/runnel/pkg/table"
)

const (
	residualsSide = "residuals"
	// mostResiduals is as many points as a scatter plot can use.
	mostResiduals = 1000
)

var (
	regressionSchema = measuresSchema("rmse", "mae", "r2")
	residualsSchema  = column.Schema{{Name: "actual", Type: column.Float}, {Name: "predicted", Type: column.Float}, {Name: "residual", Type: column.Float}}
)

// The columns of residualsSchema.
const (
	actualColumn = iota
	predictedColumn
	residualColumn
)

type regression struct {
	compared
	// totals is the mean square and the mean size of the residuals, and the deviation of the actual values.
	totals figures.Totals
	writer *node.TableWriter
}

func buildRegression(builder *node.Builder, given *evaluateSettings, c compared, writer *node.TableWriter) node.Node {
	figures.NumberColumn(builder, given.Actual, c.schema)
	figures.NumberColumn(builder, given.Predicted, c.schema)
	if given.Probability.Present() || given.Positive != nil || given.Threshold != nil {
		builder.Errorf(given.Span, `"probability", "positive" and "threshold" are for classes, and this is a regression`)
	}
	builder.DeclareSide(residualsSide, residualsSchema)
	return &regression{compared: c, writer: writer, totals: figures.Totals{
		figures.Aggregate("avg(r.x * r.x)", residualsSchema, residualColumn),
		figures.Aggregate("avg(abs(r.x))", residualsSchema, residualColumn),
		figures.Aggregate("stddev(r.x)", residualsSchema, actualColumn),
	}}
}

// stride picks the rows of the side table: one in Step, after the first Skip.
type stride struct {
	Skip int64 `json:"skip"`
	Step int64 `json:"step"`
}

func (n *regression) Plan(_ context.Context, planner *node.Planner) (*node.Output, error) {
	stage := &node.Stage{Name: compareStage, Batches: planner.RowWiseBatches(1), Rows: new(planner.Inputs[0].Rows())}
	step, before := 1+max(*stage.Rows-1, 0)/mostResiduals, int64(0)
	for i, batch := range stage.Batches {
		stage.Batches[i].Detail = node.Detail(stride{Skip: (step - before%step) % step, Step: step})
		before += batch.Inputs[0].Rows()
	}
	compared, err := planner.RunStage(stage)
	if err != nil {
		return nil, err
	}
	output, _, err := measure(planner, n.writer, compared, rowCountsOf(compared))
	if err != nil {
		return nil, err
	}
	output.Sides = map[string]*table.Table{residualsSide: compared.SideTable(residualsSchema)}
	return output, nil
}

func (n *regression) Execute(ctx context.Context, attempt *node.Attempt) error {
	if attempt.Stage.Name == compareStage {
		return n.compare(ctx, attempt)
	}
	return n.measure(ctx, attempt)
}

func (n *regression) compare(ctx context.Context, attempt *node.Attempt) error {
	var next stride
	if err := json.Unmarshal(attempt.Batch.Detail, &next); err != nil {
		return err
	}
	clean, tally := n.newCleaner(&attempt.Result.Counts), n.totals.NewTally()
	residuals, drawn := figures.NewBatch(residualsSchema), figures.NewBatch(residualsSchema)
	err := attempt.Read(ctx, n.schema, n.columns(), func(rows *column.Batch) (err error) {
		if rows, err = clean(rows); err != nil {
			return err
		}
		n.subtract(rows, residuals)
		for ; next.Skip < int64(rows.Rows); next.Skip += next.Step {
			drawn.AppendRange(residuals, int(next.Skip), int(next.Skip)+1)
		}
		next.Skip -= int64(rows.Rows)
		return tally.Add(residuals)
	})
	if err != nil {
		return err
	}
	if err := figures.WriteSide(ctx, attempt, residualsSchema, drawn); err != nil {
		return err
	}
	return tally.Write(ctx, attempt)
}

// subtract replaces the contents of residuals with those of some rows.
func (n *regression) subtract(rows, residuals *column.Batch) {
	residuals.Rows = rows.Rows
	figures.SetFloats(residuals.Columns[actualColumn], rows.Columns[n.actual])
	figures.SetFloats(residuals.Columns[predictedColumn], rows.Columns[n.predicted])
	residuals.Columns[residualColumn].Ints = column.Resize(residuals.Columns[residualColumn].Ints, rows.Rows)
	actual, predicted := residuals.Columns[actualColumn].Floats(), residuals.Columns[predictedColumn].Floats()
	differences := residuals.Columns[residualColumn].Floats()
	for row := range differences {
		differences[row] = actual[row] - predicted[row]
	}
}

func (n *regression) measure(ctx context.Context, attempt *node.Attempt) error {
	var rows rowCounts
	if err := json.Unmarshal(attempt.Batch.Detail, &rows); err != nil {
		return err
	}
	tally, err := n.totals.Merge(ctx, attempt, attempt.Batch.Inputs[0])
	if err != nil {
		return err
	}
	totals := make([]float64, len(n.totals))
	for i := range totals {
		total, err := tally.Result(i)
		if err != nil {
			return err
		}
		if totals[i] = total.Floats()[0]; !figures.Finite(totals[i]) {
			return errors.New("the values are too large for their squares to fit a float")
		}
	}
	var rmse, mae, r2 any
	if count, meanSquare, deviation := float64(rows.Count), totals[0], totals[2]; count > 0 {
		variance := float64(deviation*deviation) * (count - 1) / count
		rmse, mae, r2 = math.Sqrt(meanSquare), totals[1], ratio(variance-meanSquare, variance)
	}
	measures := figures.NewBatch(regressionSchema)
	figures.AppendRow(measures, rows.Count, rows.Skipped, rmse, mae, r2)
	return figures.WriteResult(ctx, attempt, n.writer, measures)
}
