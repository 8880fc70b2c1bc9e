package evaluate

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/runnel-etl/runnel/pkg/column"
	"github.com/runnel-etl/runnel/pkg/format/cell"
	"github.com/runnel-etl/runnel/pkg/node"
	"github.com/runnel-etl/runnel/pkg/nodes/internal/figures"
	"github.com/runnel-etl/runnel/pkg/nodes/internal/ordered"
	"github.com/runnel-etl/runnel/pkg/script"
	"github.com/runnel-etl/runnel/pkg/table"
)

var classificationSchema = measuresSchema("accuracy", "precision", "recall", "f1", "auc", "log_loss")

type classification struct {
	compared
	// positive holds the positive class as one row, or is nil if none is given or needed.
	positive *column.Vector
	// assumesOne says that the positive class is 1 only by default.
	assumesOne bool
	threshold  float64
	// cells is the schema of the confusion matrix. With a threshold, its classes say whether a row is positive.
	cells  column.Schema
	writer *node.TableWriter
}

func buildClassification(builder *node.Builder, given *evaluateSettings, c compared, writer *node.TableWriter) node.Node {
	class := c.schema[c.actual].Type.NotNull()
	n := &classification{compared: c, writer: writer, threshold: figures.Number(builder, given.Threshold, 0.5), cells: cellsSchema(column.Bool)}
	if c.predicted >= 0 {
		n.cells = cellsSchema(class)
		if predicted := c.schema[c.predicted].Type.NotNull(); predicted != class {
			builder.Errorf(given.Predicted.Span, "field %q is %s, but the actual class is %s", given.Predicted.Value, predicted, class).
				Hint = `a probability goes in "probability"`
		}
		if given.Threshold != nil {
			builder.Errorf(given.Threshold.Span, `give either "predicted" or "threshold"`)
		}
	}
	n.setPositive(builder, given, class)
	builder.DeclareSide(confusionSide, n.cells)
	if c.probability >= 0 {
		builder.DeclareSide(rocSide, rocSchema)
	}
	return n
}

func (n *classification) setPositive(builder *node.Builder, given *evaluateSettings, class column.Type) {
	positive := given.Positive
	switch {
	case positive != nil:
	case class.Kind == column.KindBool:
		positive = &script.Value{Text: "true"}
	case n.probability < 0:
		return
	case class.Numeric():
		positive, n.assumesOne = &script.Value{Text: "1"}, true
	default:
		builder.Errorf(given.Probability.Span, `"probability" needs "positive", the class that it is the probability of`)
		return
	}
	value, err := cell.ParseDefault(class, positive.Text)
	if err == nil {
		n.positive, err = column.Narrow(value, class, &column.Vector{})
	}
	if err != nil || positive.Text == "" {
		builder.Errorf(positive.Span, `"positive" must be one value of the type %s`, class)
	}
}

// ranked is what the last batch needs to know of the stages before.
type ranked struct {
	rowCounts
	ranking
}

func (n *classification) Plan(_ context.Context, planner *node.Planner) (*node.Output, error) {
	compared, err := planner.RunStage(&node.Stage{Name: compareStage, Batches: planner.RowWiseBatches(1), Rows: new(planner.Inputs[0].Rows())})
	if err != nil {
		return nil, err
	}
	found, sides := ranked{rowCounts: rowCountsOf(compared)}, map[string]*table.Table{}
	if n.probability >= 0 {
		if found.ranking, sides[rocSide], err = planRanking(planner, compared); err != nil {
			return nil, err
		}
	}
	output, measured, err := measure(planner, n.writer, compared, found)
	if err != nil {
		return nil, err
	}
	output.Sides, sides[confusionSide] = sides, measured.SideTable(n.cells)
	if n.probability >= 0 && found.Count > 0 {
		output.Notes = append(output.Notes, n.explainRanking(found.ranking)...)
	}
	var absent bool
	if err := json.Unmarshal(measured.Results[0].Detail, &absent); err != nil {
		return nil, err
	}
	if absent && n.probability < 0 {
		output.Notes = append(output.Notes, fmt.Sprintf("recall is null, since %s is never %s", n.schema[n.actual].Name, n.positive.Describe(0)))
	}
	return output, nil
}

func (n *classification) explainRanking(found ranking) (notes []string) {
	if found.AUC == nil {
		notes = append(notes, fmt.Sprintf("auc is null, since %s is %s in every row or in none", n.schema[n.actual].Name, n.positive.Describe(0)))
	} else if *found.AUC < 0.5 {
		notes = append(notes, fmt.Sprintf("auc is below 0.5: check that %s is the probability of %s, and not of another class",
			n.schema[n.probability].Name, n.positive.Describe(0)))
	}
	if found.LogLoss == nil {
		notes = append(notes, fmt.Sprintf("log_loss is null, since %s is not always from 0 to 1", n.schema[n.probability].Name))
	}
	return notes
}

func (n *classification) Execute(ctx context.Context, attempt *node.Attempt) error {
	switch attempt.Stage.Name {
	case compareStage:
		return n.compare(ctx, attempt)
	case rankStage:
		return rank(ctx, attempt)
	case measureStage:
		return n.measure(ctx, attempt)
	default:
		return ordered.Execute(ctx, attempt)
	}
}

// compare writes the batch's confusion matrix as its part, and its scores as its side.
func (n *classification) compare(ctx context.Context, attempt *node.Attempt) error {
	clean, matrix := n.newCleaner(&attempt.Result.Counts), newConfusion(n.cells, attempt.Storage.Sizing)
	scores, guesses := figures.NewBatch(scoresSchema), column.NewVector(column.Bool)
	var positives int64
	err := attempt.WriteSide(ctx, scoresSchema, func(write func(*column.Batch) error) error {
		return attempt.Read(ctx, n.schema, n.columns(), func(rows *column.Batch) (err error) {
			if rows, err = clean(rows); err != nil {
				return err
			}
			if err := n.checkDefault(rows.Columns[n.actual]); err != nil {
				return err
			}
			if n.probability >= 0 {
				positives += n.score(rows, scores)
				if err := write(scores); err != nil {
					return err
				}
			}
			if n.predicted >= 0 {
				return matrix.add(rows.Columns[n.actual], rows.Columns[n.predicted], nil)
			}
			guesses.Reset(column.Bool)
			for _, score := range scores.Columns[scoreColumn].Floats() {
				guesses.AppendBool(score >= n.threshold)
			}
			return matrix.add(scores.Columns[positiveColumn], guesses, nil)
		})
	})
	if err != nil {
		return err
	}
	attempt.Result.Detail = node.Detail(positives)
	return figures.WriteRows(ctx, attempt, n.cells, matrix.cells)
}

// checkDefault refuses to assume that 1 is positive beside a higher class, whose probability scoring would give.
func (n *classification) checkDefault(actual *column.Vector) error {
	if !n.assumesOne {
		return nil
	}
	var classes column.Vector
	figures.SetFloats(&classes, actual)
	if row := slices.IndexFunc(classes.Floats(), func(class float64) bool { return class > 1 }); row >= 0 {
		return fmt.Errorf(`field %q has the class %s, so give "positive", the class that %q is the probability of`,
			n.schema[n.actual].Name, actual.Describe(row), n.schema[n.probability].Name)
	}
	return nil
}

// score replaces the contents of scores with those of some rows, and returns how many are positive.
func (n *classification) score(rows, scores *column.Batch) (positives int64) {
	scores.Reset()
	scores.Rows = rows.Rows
	figures.SetFloats(scores.Columns[scoreColumn], rows.Columns[n.probability])
	flags, actual := scores.Columns[positiveColumn], rows.Columns[n.actual]
	for row := range rows.Rows {
		flags.AppendBool(figures.Equal(actual, row, n.positive, 0))
		positives += flags.Ints[row]
	}
	return positives
}

// measure writes the figures. Its result's Detail says whether a positive class was sought among some rows in vain.
func (n *classification) measure(ctx context.Context, attempt *node.Attempt) error {
	var found ranked
	if err := json.Unmarshal(attempt.Batch.Detail, &found); err != nil {
		return err
	}
	matrix := newConfusion(n.cells, attempt.Storage.Sizing)
	err := attempt.Read(ctx, n.cells, n.cells.All(), func(cells *column.Batch) error {
		return matrix.add(cells.Columns[actualColumn], cells.Columns[predictedColumn], cells.Columns[countColumn].Ints)
	})
	if err != nil {
		return err
	}
	cells := matrix.sorted()
	if err := figures.WriteSide(ctx, attempt, n.cells, cells); err != nil {
		return err
	}
	positive := n.positive
	if n.predicted < 0 {
		positive = column.Of(column.Bool, true)
	}
	classes, measures := classesOf(cells), figures.NewBatch(classificationSchema)
	precision, recall, f1 := classes.rates(positive)
	attempt.Result.Detail = node.Detail(n.positive != nil && found.Count > 0 && recall == nil)
	figures.AppendRow(measures, found.Count, found.Skipped, classes.accuracy(), precision, recall, f1, orNull(found.AUC), orNull(found.LogLoss))
	return figures.WriteResult(ctx, attempt, n.writer, measures)
}

func orNull(value *float64) any {
	if value == nil {
		return nil
	}
	return *value
}
