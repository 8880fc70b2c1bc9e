package files

import (
	"context"
	"fmt"
	"io"
	"math"
	"strings"

	"github.com/runnel-etl/runnel/pkg/column"
	"github.com/runnel-etl/runnel/pkg/expression"
	"github.com/runnel-etl/runnel/pkg/location"
	"github.com/runnel-etl/runnel/pkg/node"
	"github.com/runnel-etl/runnel/pkg/script"
	"github.com/runnel-etl/runnel/pkg/table"
)

// Writer is the node kind that writes a table to files.
var Writer = node.Define("table_file", "Writes a table to CSV or Parquet files.", newWriter)

type writerSettings struct {
	Reader node.TableReaderSettings `key:"r" required:"true"`
	Writer outputSettings           `key:"w" required:"true"`
}

type outputSettings struct {
	Span     script.Span
	Template script.Text            `key:"url_template" required:"true" doc:"The file to write. {batch_idx} and {run_id} become five digits."`
	Columns  []outputColumnSettings `key:"columns" required:"true" doc:"The file's columns, in order."`
	Having   script.Text            `key:"having" doc:"Keeps the rows for which this is true. It sees the columns, by name, as w."`
	Top      struct {
		Order script.Text `key:"order" doc:"The columns to sort each file by, as in total(desc),id."`
		Limit int         `key:"limit" min:"0" doc:"The most rows in each file; by default all."`
	} `key:"top"`
	CSV struct {
		Separator script.Text `key:"separator" doc:"The text between cells; by default a comma."`
	} `key:"csv"`
	Parquet struct {
		Codec script.Text `key:"codec" doc:"gzip (the default), snappy, zstd or uncompressed."`
	} `key:"parquet"`
}

type outputColumnSettings struct {
	Span       script.Span
	Name       script.Text `key:"name" doc:"The name that having and top use."`
	Expression script.Text `key:"expression" required:"true" doc:"The column's value."`
	Type       script.Text `key:"type" required:"true" doc:"The type that the expression must have."`
	CSV        struct {
		Header script.Text `key:"header" doc:"The column's header."`
		Format script.Text `key:"format" doc:"A Go time layout, or a pattern such as %05d."`
	} `key:"csv"`
	Parquet struct {
		Name script.Text `key:"column_name" doc:"The column's name in the file."`
	} `key:"parquet"`
}

// outputFormat is a way to write files.
type outputFormat interface {
	// write writes the computed rows that produce passes to its argument.
	write(out io.Writer, attempt *node.Attempt, produce func(add func(*column.Batch) error) error) error
}

// writeStage has a batch for each file.
const writeStage = "write"

type writer struct {
	template   string
	fileCount  int
	limit      int64
	projection node.Projection
	format     outputFormat
	// order is nil unless the files are sorted.
	order *order
}

func newWriter(builder *node.Builder, settings *writerSettings) node.Node {
	output := &settings.Writer
	n := &writer{template: builder.Destination(output.Template), fileCount: 1, limit: math.MaxInt64}
	if strings.Contains(n.template, script.BatchIndexReference) {
		n.fileCount = max(settings.Reader.Batches, 1)
	}
	if output.Top.Limit > 0 {
		n.limit = int64(output.Top.Limit)
	}
	if len(output.Columns) == 0 {
		if !builder.Failed() {
			builder.Errorf(output.Span, "a file needs at least one column")
		}
		return n
	}
	n.projection.Inputs = []expression.Input{builder.Input(0, "r")}
	for _, settings := range output.Columns {
		n.projection.AddField(builder, settings.Name.Value, settings.Expression, settings.Type)
	}
	n.projection.SetHaving(builder, output.Having)
	if output.Columns[0].Parquet.Name.Value != "" {
		n.format = newParquetOutput(builder, output, &n.projection)
	} else {
		n.format = newCSVOutput(builder, output, n.projection.Schema)
	}
	var key column.Key
	if strings.TrimSpace(output.Top.Order.Value) != "" {
		key = builder.Key(output.Top.Order, n.projection.Schema)
	}
	n.refuseAmbiguousNames(builder, output, key)
	if key != nil && !builder.Failed() && n.projection.Inputs[0].Schema != nil {
		n.order = newOrder(&n.projection, key)
	}
	return n
}

// refuseAmbiguousNames lets columns share a name only if having and top do not use it.
func (n *writer) refuseAmbiguousNames(builder *node.Builder, output *outputSettings, key column.Key) {
	used := key.Columns()
	if n.projection.Having != nil {
		used = node.Union(used, n.projection.Having.Uses(0))
	}
	for _, position := range used {
		first := output.Columns[position]
		for _, other := range output.Columns[position+1:] {
			if other.Name.Value == first.Name.Value && other.Expression.Value != first.Expression.Value {
				builder.Errorf(other.Name.Span, "two columns are named %q, and having or top uses that name", other.Name.Value)
			}
		}
	}
}

func (n *writer) Plan(_ context.Context, planner *node.Planner) (*node.Output, error) {
	input := planner.Inputs[0]
	inputs := make([][]table.Slice, n.fileCount)
	for file, share := range input.Chunks().Shares(n.fileCount) {
		inputs[file] = []table.Slice{share}
	}
	stage := &node.Stage{Name: writeStage, Rows: new(input.Rows())}
	counts := node.Counts{Read: input.Rows(), Written: input.Rows()}
	if n.order != nil && n.order.needsStages(planner, n.fileCount) {
		var err error
		if inputs, counts, err = planner.SortInStages("file", input.Chunks().Shares(n.fileCount), stage.Rows); err != nil {
			return nil, err
		}
		stage = &node.Stage{Name: mergeAndWriteStage, Rows: new(counts.Written), Auxiliary: true}
	}
	if n.limit < math.MaxInt64 {
		stage.Rows = nil // Reading stops at the limit.
	}
	written, err := planner.Run(func() (*node.Stage, error) {
		for file, slices := range inputs {
			url := strings.ReplaceAll(n.template, script.BatchIndexReference, fmt.Sprintf("%05d", file))
			url = strings.ReplaceAll(url, script.RunIDReference, fmt.Sprintf("%05d", planner.RunNumber))
			stage.Batches = append(stage.Batches, node.Batch{Label: location.Base(url), Inputs: slices, Destination: url})
		}
		return stage, nil
	})
	if err != nil {
		return nil, err
	}
	output := &node.Output{Counts: counts.Then(written.Counts())}
	for _, result := range written.Results {
		output.Files = append(output.Files, *result.File)
	}
	return output, nil
}

func (n *writer) Execute(ctx context.Context, attempt *node.Attempt) error {
	counts := &attempt.Result.Counts
	if name := attempt.Stage.Name; name == node.SortStage || name == node.MergeStage {
		return attempt.WritePart(ctx, n.order.shape(), func(write func(*column.Batch) error) error {
			return n.order.rows(ctx, attempt, n.limit, write)
		})
	}
	projector := n.projection.NewProjector()
	return attempt.CreateFile(ctx, func(out io.Writer) error {
		return n.format.write(out, attempt, func(add func(*column.Batch) error) error {
			write := func(computed *column.Batch) error {
				counts.Written += int64(computed.Rows)
				return add(computed)
			}
			if n.order == nil {
				return n.unorderedRows(ctx, attempt, projector, write)
			}
			return n.order.rows(ctx, attempt, n.limit, func(sorted *column.Batch) error {
				computed, err := projector.Compute(sorted.Rows, sorted)
				if err != nil {
					return err
				}
				return write(computed)
			})
		})
	})
}

// unorderedRows passes on the computed rows that the file keeps, in the table's order.
func (n *writer) unorderedRows(ctx context.Context, attempt *node.Attempt, projector *node.Projector, write func(*column.Batch) error) error {
	counts := &attempt.Result.Counts
	limited := limiter{left: n.limit, counts: counts, write: write}
	return untilLimit(attempt.Read(ctx, n.projection.Inputs[0].Schema, n.projection.Uses(0), func(input *column.Batch) error {
		computed, err := projector.Compute(input.Rows, input)
		if err != nil {
			return err
		}
		kept, _, err := projector.Filter(computed)
		if err != nil {
			return err
		}
		counts.Filtered += int64(computed.Rows - kept.Rows)
		return limited.add(kept)
	}))
}
