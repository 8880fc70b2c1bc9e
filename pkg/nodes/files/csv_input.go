package files

import (
	"context"
	"errors"
	"io"

	"github.com/runnel-etl/runnel/pkg/column"
	"github.com/runnel-etl/runnel/pkg/format/cell"
	"github.com/runnel-etl/runnel/pkg/format/csv"
	"github.com/runnel-etl/runnel/pkg/location"
	"github.com/runnel-etl/runnel/pkg/node"
	"github.com/runnel-etl/runnel/pkg/script"
)

type csvFileSettings struct {
	HeaderRecord    int         `key:"hdr_line_idx" min:"0" doc:"The record, from 0, that holds the headers, if columns are picked by header."`
	FirstDataRecord int         `key:"first_data_line_idx" min:"0" doc:"The first record of data, from 0."`
	Separator       script.Text `key:"separator" doc:"The character between fields; by default a comma."`
}

type csvColumnSettings struct {
	Header script.Text `key:"col_hdr" doc:"The column's header."`
	Index  int         `key:"col_idx" min:"0" doc:"The column's position, from 0."`
	Format script.Text `key:"col_format" doc:"A Go time layout, or a pattern such as $%f for a number."`
}

// csvInput reads delimited text. Its sources are ranges of bytes.
type csvInput struct {
	layout csv.Layout
}

func newCSVInput(builder *node.Builder, file *fileSettings, schema column.Schema) *csvInput {
	layout := csv.Layout{Separator: ',', HeaderRecord: file.CSV.HeaderRecord, FirstDataRecord: file.CSV.FirstDataRecord}
	if separator := file.CSV.Separator; separator.Value != "" {
		layout.Separator = separator.Value[0]
		if err := csv.CheckSeparator(layout.Separator); err != nil {
			builder.Errorf(separator.Span, "%v", err)
		} else if len(separator.Value) > 1 {
			builder.Warnf(separator.Span, "only the separator's first character, %q, is used", layout.Separator)
		}
	}
	for _, entry := range file.Columns {
		layout.ByHeader = layout.ByHeader || entry.Value.CSV.Header.Value != ""
	}
	for i, entry := range file.Columns {
		settings := entry.Value.CSV
		if layout.ByHeader && (settings.Header.Value == "" || settings.Index != 0) {
			builder.Errorf(entry.Name.Span, "col_hdr and col_idx cannot be mixed").Hint = "give every column a col_hdr, or every column a col_idx"
		}
		read := csv.Column{Name: entry.Name.Value, Header: settings.Header.Value, Index: settings.Index}
		if t := schema[i].Type; t.Valid() {
			var err error
			if read.Parser, err = cell.NewParser(t, settings.Format.Value, entry.Value.Default.Value); err != nil {
				builder.Errorf(entry.Name.Span, "column %q: %v", entry.Name.Value, err)
			}
		}
		layout.Columns = append(layout.Columns, read)
	}
	return &csvInput{layout: layout}
}

func (*csvInput) split(_ context.Context, _ *location.Files, whole node.Source, size int64) ([]node.Source, error) {
	count := max((whole.Info.Size+size-1)/size, 1)
	if whole.Info.Sequential {
		count = 1
	}
	pieces := make([]node.Source, count)
	for i := range count {
		pieces[i] = whole
		pieces[i].Start, pieces[i].End = whole.Info.Size*i/count, whole.Info.Size*(i+1)/count
	}
	return pieces, nil
}

func (f *csvInput) read(attempt *node.Attempt, file io.ReaderAt, read *extent, visit func(*column.Batch) error) error {
	source := attempt.Batch.Source
	var known knownStart
	if err := decodeDetail(attempt.Batch.Detail, &known); err != nil {
		return err
	}
	read.Unit = "line"
	head, err := csv.ReadHead(file, source.Info.Size, f.layout)
	if err != nil {
		noteLine(err, 0, read)
		return err
	}
	span := csv.Span{Start: max(source.Start, head.DataStart), End: source.End, Exact: source.Start <= head.DataStart}
	if known.Offset != nil {
		span.Start, span.Exact = *known.Offset, true
	}
	var headLines int64
	if source.Start == 0 {
		headLines = head.Lines
	}
	rows := csv.NewReader(file, source.Info.Size, f.layout, head, span)
	defer rows.Close()
	err = eachLocated(rows, read, func(row int) int64 { return headLines + rows.Line(row) }, visit)
	read.Start, read.End, read.Count = rows.Start(), rows.End(), headLines+rows.Lines()
	attempt.Result.Counts.Defaulted = rows.Defaulted()
	noteLine(err, headLines, read)
	return err
}

func noteLine(err error, linesBefore int64, read *extent) {
	if fault, is := errors.AsType[*csv.Error](err); is {
		read.FailedAt = new(linesBefore + fault.Line)
	}
}
