// Package evaluate holds the node kind that measures predictions against what
// really happened, as a table of one row and small side tables to draw.
//
// A figure that the rows do not define, such as the AUC of one class, is null.
// A row with a null is left out and counted; a NaN or an infinity is an error.
package evaluate

import (
	"fmt"

	"github.com/runnel-etl/runnel/pkg/column"
	"github.com/runnel-etl/runnel/pkg/expression"
	"github.com/runnel-etl/runnel/pkg/node"
	"github.com/runnel-etl/runnel/pkg/nodes/internal/figures"
	"github.com/runnel-etl/runnel/pkg/script"
	"github.com/runnel-etl/runnel/pkg/table"
)

// Kind is the node kind that evaluates predictions.
var Kind = node.Define("evaluate", "Measures predictions against actual values, as a table of one row.", build)

const (
	compareStage = "compare"
	measureStage = "measure"
)

type settings struct {
	Evaluate evaluateSettings `key:"evaluate" required:"true"`
}

type evaluateSettings struct {
	Span        script.Span
	Actual      script.Text   `key:"actual" holds:"column" required:"true" doc:"The field with the true number or class."`
	Predicted   script.Text   `key:"predicted" holds:"column" doc:"The field with the predicted number or class."`
	Probability script.Text   `key:"probability" holds:"column" doc:"The field with the probability of the positive class, or any score that ranks it."`
	Positive    *script.Value `key:"positive" doc:"The class that precision, recall and probability are about; by default true or 1."`
	Threshold   *script.Value `key:"threshold" doc:"Without predicted: the least probability that predicts the positive class; by default 0.5."`
	Task        string        `key:"task" choices:"regression,classification" doc:"By default regression if there is no probability and a field is a float or a decimal."`
}

// compared is the input's columns that are evaluated. One that is not given is -1.
type compared struct {
	schema                         column.Schema
	actual, predicted, probability int
}

func build(builder *node.Builder, settings *node.ProcessorSettings[settings]) node.Node {
	given, schema := &settings.Processor.Evaluate, builder.Input(0, "r").Schema
	c := compared{
		schema: schema, actual: figures.Column(builder, given.Actual, schema),
		predicted: figures.Column(builder, given.Predicted, schema), probability: figures.NumberColumn(builder, given.Probability, schema),
	}
	if !given.Predicted.Present() && !given.Probability.Present() && !builder.Failed() {
		builder.Errorf(given.Span, `give "predicted", "probability" or both`)
	}
	if builder.Failed() || c.actual < 0 {
		return nil
	}
	writerOf := func(measures column.Schema) *node.TableWriter {
		return builder.TableWriter(&settings.Writer, expression.Input{Alias: "p", Schema: measures})
	}
	if given.Task == "regression" || given.Task == "" && c.looksLikeRegression(given) {
		return buildRegression(builder, given, c, writerOf(regressionSchema))
	}
	return buildClassification(builder, given, c, writerOf(classificationSchema))
}

func (c compared) looksLikeRegression(given *evaluateSettings) bool {
	fractional := func(position int) bool {
		kind := c.schema[position].Type.Kind
		return kind == column.KindFloat || kind == column.KindDecimal
	}
	return c.probability < 0 && given.Positive == nil && c.schema[c.actual].Type.Numeric() && (fractional(c.actual) || fractional(c.predicted))
}

// measuresSchema returns the counts of rows, and then the named figures.
func measuresSchema(names ...string) column.Schema {
	schema := column.Schema{{Name: "count", Type: column.Int}, {Name: "skipped", Type: column.Int}}
	for _, name := range names {
		schema = append(schema, column.Field{Name: name, Type: column.Float.OrNull()})
	}
	return schema
}

// columns returns the positions of those that are given.
func (c compared) columns() []int {
	columns := node.Union([]int{c.actual, c.predicted, c.probability})
	if columns[0] < 0 {
		return columns[1:]
	}
	return columns
}

// newCleaner returns a function that leaves out, and counts, the rows with a null. Its result is lent.
func (c compared) newCleaner(counts *node.Counts) func(*column.Batch) (*column.Batch, error) {
	columns := c.columns()
	var complete []int32
	var kept column.Batch
	return func(rows *column.Batch) (*column.Batch, error) {
		if complete = figures.Complete(rows, columns, complete); len(complete) < rows.Rows {
			counts.Filtered += int64(rows.Rows - len(complete))
			kept.Gather(rows, complete)
			rows = &kept
		}
		for _, position := range columns {
			if err := figures.CheckFinite(c.schema[position].Name, rows.Columns[position]); err != nil {
				return nil, err
			}
		}
		return rows, nil
	}
}

// rowCounts tells the last batch how many rows were compared, and how many left out.
type rowCounts struct {
	Count   int64 `json:"count"`
	Skipped int64 `json:"skipped"`
}

func rowCountsOf(compared *node.Sealed) rowCounts {
	counts := compared.Counts()
	return rowCounts{Count: counts.Read - counts.Filtered, Skipped: counts.Filtered}
}

// measure runs the last stage, on the partial results of the first, and returns the node's output.
func measure(planner *node.Planner, writer *node.TableWriter, compared *node.Sealed, detail any) (*node.Output, *node.Sealed, error) {
	batch := node.Batch{Label: "all rows", Inputs: []table.Slice{figures.Written(compared)}, Detail: node.Detail(detail)}
	measured, err := planner.RunStage(&node.Stage{Name: measureStage, Batches: []node.Batch{batch}, Auxiliary: true})
	if err != nil {
		return nil, nil, err
	}
	output, err := figures.Finish(planner, writer, compared, measured)
	if err != nil {
		return nil, nil, err
	}
	if rows := rowCountsOf(compared); rows.Skipped > 0 {
		output.Notes = append(output.Notes, fmt.Sprintf("left out %d of %d rows for a null", rows.Skipped, rows.Count+rows.Skipped))
	}
	return output, measured, nil
}

// ratio returns a quotient as a vector takes it: nil if it is not defined.
func ratio(part, whole float64) any {
	if whole == 0 {
		return nil
	}
	return part / whole
}
