package files

import (
	"cmp"
	"io"
	"strings"

	"github.com/runnel-etl/runnel/pkg/column"
	"github.com/runnel-etl/runnel/pkg/format/cell"
	"github.com/runnel-etl/runnel/pkg/format/csv"
	"github.com/runnel-etl/runnel/pkg/node"
)

// csvOutput writes delimited text, formatting several batches at once.
type csvOutput struct {
	encoder *csv.Encoder
}

func newCSVOutput(builder *node.Builder, output *outputSettings, schema column.Schema, exact bool) *csvOutput {
	if separator := output.CSV.Separator; strings.ContainsAny(separator.Value, "\"\r\n") {
		builder.Errorf(separator.Span, "a separator cannot hold a quote or a line break")
	}
	separator, mark := output.CSV.Separator.Value, output.CSV.Decimal
	if mark.Value == "," {
		separator = cmp.Or(separator, ";")
	} else if mark.Value != "" && mark.Value != "." {
		builder.Errorf(mark.Span, "%v", errDecimalMark)
	}
	if first := output.Columns[0]; !first.CSV.Header.Present() {
		builder.Errorf(first.Span, "a column needs a csv.header or a parquet.column_name")
	}
	headers, formatters := make([]string, len(schema)), newFormatters(builder, output, schema)
	if builder.Failed() || formatters == nil {
		return nil
	}
	for i, settings := range output.Columns {
		headers[i] = settings.CSV.Header.Value
	}
	encoder := csv.NewEncoder(separator, headers, formatters)
	if exact {
		encoder = encoder.Exact()
	}
	if mark.Value == "," {
		encoder = encoder.WithDecimalComma()
	}
	return &csvOutput{encoder: encoder}
}

// newFormatters returns nil if the type of a column is unknown.
func newFormatters(builder *node.Builder, output *outputSettings, schema column.Schema) []*cell.Formatter {
	formatters := make([]*cell.Formatter, len(schema))
	for i, settings := range output.Columns {
		if !schema[i].Type.Valid() {
			return nil
		}
		var err error
		if formatters[i], err = cell.NewFormatter(schema[i].Type, settings.CSV.Format.Value); err != nil {
			builder.Errorf(settings.CSV.Format.Span, "%v", err)
		}
	}
	return formatters
}

func (f *csvOutput) write(out io.Writer, attempt *node.Attempt, produce func(add func(*column.Batch) error) error) error {
	if _, err := out.Write(f.encoder.AppendHeader(nil)); err != nil {
		return err
	}
	return writeText(out, attempt, f.encoder.Append, produce)
}
