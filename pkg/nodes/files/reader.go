// Package files holds the node kinds that load files into a table and write a table to files.
package files

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"

	"github.com/runnel-etl/runnel/pkg/column"
	"github.com/runnel-etl/runnel/pkg/expression"
	"github.com/runnel-etl/runnel/pkg/location"
	"github.com/runnel-etl/runnel/pkg/node"
	"github.com/runnel-etl/runnel/pkg/script"
	"github.com/runnel-etl/runnel/pkg/table"
)

// Reader is the node kind that loads files into a table, keeping the order of their rows.
var Reader = node.Define("file_table", "Loads CSV or Parquet files into a table.", newReader)

type readerSettings struct {
	Reader fileSettings             `key:"r" required:"true"`
	Writer node.TableWriterSettings `key:"w" required:"true"`
}

type fileSettings struct {
	Span    script.Span
	URLs    []script.Text              `key:"urls" required:"true" doc:"The files to read, in order. An asterisk matches many."`
	Columns script.Map[columnSettings] `key:"columns" required:"true" doc:"The columns to read, by the name that r gives them."`
	CSV     csvFileSettings            `key:"csv"`
}

type columnSettings struct {
	Span    script.Span
	Type    script.Text       `key:"col_type" required:"true" doc:"The column's type."`
	Default script.Text       `key:"col_default_value" doc:"The value of a blank CSV cell."`
	CSV     csvColumnSettings `key:"csv"`
	Parquet struct {
		Name script.Text `key:"col_name" doc:"The column's name in the file."`
	} `key:"parquet"`
}

// inputFormat is a way to read files.
type inputFormat interface {
	// split cuts a file into sources of about size bytes.
	split(ctx context.Context, files *location.Files, whole node.Source, size int64) ([]node.Source, error)
	// read visits the rows of an attempt's source. It fills in extent as it goes, even if it fails.
	read(attempt *node.Attempt, file io.ReaderAt, extent *extent, visit func(*column.Batch) error) error
}

type reader struct {
	urls   []string
	format inputFormat
	writer *node.TableWriter
}

func newReader(builder *node.Builder, settings *readerSettings) node.Node {
	n, file := &reader{}, &settings.Reader
	for _, url := range file.URLs {
		n.urls = append(n.urls, builder.URL(url))
	}
	if (len(file.URLs) == 0 || len(file.Columns) == 0) && !builder.Failed() {
		builder.Errorf(file.Span, "a file reader needs at least one URL and one column")
	}
	input, isParquet := expression.Input{Alias: "r"}, false
	for _, entry := range file.Columns {
		input.Schema = append(input.Schema, column.Field{Name: entry.Name.Value, Type: builder.Type(entry.Value.Type)})
		isParquet = isParquet || entry.Value.Parquet.Name.Value != ""
	}
	if isParquet {
		n.format = newParquetInput(builder, file, input.Schema)
	} else {
		n.format = newCSVInput(builder, file, input.Schema)
	}
	n.writer = builder.TableWriter(&settings.Writer, input)
	return n
}

func (n *reader) Plan(ctx context.Context, planner *node.Planner) (*node.Output, error) {
	first, err := planner.Run(func() (*node.Stage, error) {
		batches, err := n.planBatches(ctx, planner)
		return &node.Stage{Name: readStage, Batches: batches, Tentative: true}, err
	})
	if err != nil {
		return nil, err
	}
	chained, err := chain(planner, first)
	if err != nil {
		return nil, err
	}
	return n.writer.Finish(planner, chained)
}

func (n *reader) planBatches(ctx context.Context, planner *node.Planner) (batches []node.Batch, err error) {
	sources, err := listSources(ctx, planner, n.urls)
	if err != nil {
		return nil, err
	}
	var total int64
	for _, source := range sources {
		total += source.Info.Size
	}
	for _, whole := range sources {
		pieces, err := n.format.split(ctx, planner.Files, whole, planner.Sizing.BatchSize(total))
		if err != nil {
			return nil, err
		}
		for i, piece := range pieces {
			label := location.Base(whole.URL)
			if len(pieces) > 1 {
				label = fmt.Sprintf("%s, part %d of %d", label, i+1, len(pieces))
			}
			batches = append(batches, node.Batch{Label: label, Source: &piece})
		}
	}
	return batches, nil
}

func (n *reader) Execute(ctx context.Context, attempt *node.Attempt) error {
	source := attempt.Batch.Source
	file, err := attempt.Files.Open(ctx, source.URL, source.Info)
	if err != nil {
		return err
	}
	var read extent
	err = n.writer.Write(ctx, attempt, func(sink *node.Sink) error {
		return n.format.read(attempt, file, &read, func(batch *column.Batch) error {
			attempt.CountRead(batch.Rows)
			return sink.Add(batch.Rows, batch)
		})
	})
	// A file that changed is the cause of whatever else went wrong.
	if closeErr := file.Close(); closeErr != nil && (err == nil || errors.Is(closeErr, location.ErrChanged)) {
		return closeErr
	}
	if err == nil || read.FailedAt != nil {
		attempt.Result.Detail = node.Detail(read)
	}
	return err
}

// eachLocated visits a source's batches, and notes in extent the line or row that a failure concerns.
func eachLocated(source table.Source, read *extent, locate func(row int) int64, visit func(*column.Batch) error) error {
	return table.Each(source, func(batch *column.Batch) error {
		err := visit(batch)
		if rowError, is := errors.AsType[*column.RowError](err); is {
			read.FailedAt = new(locate(rowError.Row))
		}
		return err
	})
}

func decodeDetail(detail json.RawMessage, into any) error {
	if detail == nil {
		return nil
	}
	return json.Unmarshal(detail, into)
}
