package files

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/runnel-etl/runnel/pkg/column"
	"github.com/runnel-etl/runnel/pkg/format/xlsx"
	"github.com/runnel-etl/runnel/pkg/location"
	"github.com/runnel-etl/runnel/pkg/node"
	"github.com/runnel-etl/runnel/pkg/script"
)

// xlsxOutput writes workbooks of one sheet, named after the table.
type xlsxOutput struct {
	sheet      string
	projection *node.Projection
}

func newXLSXOutput(builder *node.Builder, output *outputSettings, projection *node.Projection) *xlsxOutput {
	for _, c := range output.Columns {
		if c.CSV.Format.Present() {
			builder.Errorf(c.CSV.Format.Span, "a workbook holds values, which take no format").Hint = "compute the text with an expression"
		}
	}
	return &xlsxOutput{sheet: sheetOf(builder.Node.Inputs[0]), projection: projection}
}

func sheetOf(input script.Input) string {
	if input.Side != "" {
		return input.Table + "." + input.Side
	}
	return input.Table
}

func (f *xlsxOutput) write(out io.Writer, attempt *node.Attempt, produce func(add func(*column.Batch) error) error) error {
	projector := f.projection.NewProjector()
	return writeWorkbook(out, attempt, func(file *xlsx.Writer) error {
		if err := file.AddSheet(f.sheet, f.projection.Schema); err != nil {
			return err
		}
		return produce(func(computed *column.Batch) error {
			if attempt.Result.Counts.Written >= xlsx.MaxRows {
				return fmt.Errorf("%w; set max_rows to write several files", xlsx.ErrTooManyRows)
			}
			stored, err := projector.Narrow(computed)
			if err != nil {
				return err
			}
			return file.Write(stored)
		})
	})
}

// workbookDetail is what an attempt that wrote a workbook tells Plan.
type workbookDetail struct {
	AsText int64 `json:"as_text"`
}

func writeWorkbook(out io.Writer, attempt *node.Attempt, fill func(*xlsx.Writer) error) error {
	file := xlsx.NewWriter(out)
	if err := fill(file); err != nil {
		return err
	}
	if file.AsText > 0 {
		attempt.Result.Detail = node.Detail(workbookDetail{AsText: file.AsText})
	}
	return file.Close()
}

// addFiles gives an output the files that a stage wrote, and a note on any values that became text.
func addFiles(output *node.Output, written *node.Sealed) error {
	var asText int64
	for _, result := range written.Results {
		var detail workbookDetail
		if err := decodeDetail(result.Detail, &detail); err != nil {
			return err
		}
		output.Files, asText = append(output.Files, *result.File), asText+detail.AsText
	}
	if asText > 0 {
		output.Notes = append(output.Notes, fmt.Sprintf("values written as text, which a spreadsheet's sums leave out, since a cell cannot hold them exactly: %d", asText))
	}
	return nil
}

// workbook is a file writer that has several tables, and gives each a sheet.
type workbook struct {
	division division
	sheets   []string
	schemas  []column.Schema
}

func newWorkbook(builder *node.Builder, settings *writerSettings) node.Node {
	output := &settings.Writer
	n := &workbook{division: division{template: destination(builder, output.Template)}}
	for i := range min(len(settings.Reader.Tables), len(builder.Node.Inputs)) {
		n.sheets, n.schemas = append(n.sheets, sheetOf(builder.Node.Inputs[i])), append(n.schemas, builder.Input(i, "r").Schema)
	}
	if cmp.Or(output.Format.Value, formatOf(output.Template.Value, "")) != formatXLSX && !builder.Failed() {
		builder.Errorf(output.Template.Span, "only an .xlsx file can hold several tables").Hint = "for another format, put them together in a node of their own first"
	}
	for _, reference := range []string{script.SourceReference, script.PartitionReference} {
		if strings.Contains(n.division.template, reference) {
			builder.Errorf(output.Template.Span, "%s needs a single table", reference)
		}
	}
	withCompression(builder, output, &xlsxOutput{}, true) // It refuses a name that promises compression.
	if given := builder.Node.Settings.Member("w"); given != nil {
		for _, member := range given.Members {
			if !slices.Contains([]string{"url_template", "format"}, member.Name.Value) {
				builder.Errorf(member.Name.Span, "%q needs a single table", member.Name.Value).Hint = "shape each table in a node of its own"
			}
		}
	}
	return n
}

func (n *workbook) Plan(_ context.Context, planner *node.Planner) (*node.Output, error) {
	urls, err := n.division.urls([]share{{}}, planner.RunNumber)
	if err != nil {
		return nil, err
	}
	batch, rows := node.Batch{Label: location.Base(urls[0]), Destination: urls[0]}, int64(0)
	for i, input := range planner.Inputs {
		if input.Rows() >= xlsx.MaxRows {
			return nil, fmt.Errorf("table %q has %d rows: %w", n.sheets[i], input.Rows(), xlsx.ErrTooManyRows)
		}
		batch.Inputs, rows = append(batch.Inputs, input.Whole()), rows+input.Rows()
	}
	written, err := planner.RunStage(&node.Stage{Name: writeStage, Rows: &rows, Batches: []node.Batch{batch}})
	if err != nil {
		return nil, err
	}
	output := &node.Output{Counts: written.Counts()}
	return output, addFiles(output, written)
}

func (n *workbook) Execute(ctx context.Context, attempt *node.Attempt) error {
	return attempt.CreateFile(ctx, func(out io.Writer) error {
		return writeWorkbook(out, attempt, func(file *xlsx.Writer) error {
			for i, schema := range n.schemas {
				if err := file.AddSheet(n.sheets[i], schema); err != nil {
					return err
				}
				err := attempt.Storage.Scan(ctx, schema, schema.All(), attempt.Batch.Inputs[i], func(batch *column.Batch) error {
					attempt.CountRead(batch.Rows)
					attempt.Result.Counts.Written += int64(batch.Rows)
					return file.Write(batch)
				})
				if err != nil {
					return err
				}
			}
			return nil
		})
	})
}
