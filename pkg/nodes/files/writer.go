package files

import (
	"context"
	"fmt"
	"io"
	"math"
	"slices"
	"strings"

	"github.com/runnel-etl/runnel/pkg/column"
	"github.com/runnel-etl/runnel/pkg/expression"
	"github.com/runnel-etl/runnel/pkg/location"
	"github.com/runnel-etl/runnel/pkg/node"
	"github.com/runnel-etl/runnel/pkg/script"
	"github.com/runnel-etl/runnel/pkg/table"
)

// Writer is the node kind that writes a table to files.
var Writer = node.Define("table_file", "Writes a table to CSV, TSV, JSON, Parquet or xlsx files, or several tables to one workbook.", newWriter)

type writerSettings struct {
	Reader struct {
		Table      script.Text    `key:"table" short:"true" doc:"The table to read."`
		Tables     []script.Text  `key:"tables" min:"1" doc:"In place of table, the tables of a workbook, which get a sheet each."`
		Batches    int            `key:"expected_batches_total" min:"0" doc:"The number of files to make."`
		RowsetSize script.Ignored `key:"rowset_size"`
	} `key:"r" required:"true"`
	Writer outputSettings `key:"w" required:"true"`
}

type outputSettings struct {
	Span     script.Span
	Template script.Text            `key:"url_template" holds:"file" required:"true" doc:"The file to write. {batch_idx} and {run_id} become five digits, {source} the stem of an input file, and {partition} a value of partition_by."`
	Columns  []outputColumnSettings `key:"columns" keyed:"name" doc:"The file's columns, in order: names, or expressions by name; by default every field."`
	node.FieldChanges
	Format      script.Text `key:"format" choices:"csv,tsv,ndjson,json,parquet,xlsx" doc:"The files' format; by default what their suffix says."`
	PartitionBy script.Text `key:"partition_by" holds:"column" doc:"A field of the table, each of whose values gets a file."`
	Earlier     script.Text `key:"earlier_files" choices:"keep,remove" doc:"What becomes of the last run's files for a {source} or {partition} that this run lacks; by default they fail the node."`
	MaxRows     int64       `key:"max_rows" min:"1" doc:"Cuts the output into files of at most this many rows."`
	MaxBytes    int64       `key:"max_bytes" min:"1" doc:"Cuts the output into files of at most this many bytes."`
	Having      script.Text `key:"having" holds:"expression" doc:"Keeps the rows for which this is true. It sees the columns, by name, as w."`
	Top         struct {
		Order script.Text `key:"order" holds:"column" doc:"The columns to sort each file by, as in total(desc),id."`
		Limit int         `key:"limit" min:"0" doc:"The most rows in each file; by default all."`
	} `key:"top"`
	CSV struct {
		Separator script.Text `key:"separator" doc:"The text between cells; by default a comma, or a semicolon beside decimal commas."`
		Decimal   script.Text `key:"decimal" doc:"The decimal mark, a point or a comma; by default a point."`
	} `key:"csv"`
	Parquet struct {
		Codec script.Text `key:"codec" doc:"gzip, snappy, zstd or uncompressed; by default snappy in the short form, and otherwise gzip."`
	} `key:"parquet"`
}

// outputFormat is a way to write files.
type outputFormat interface {
	// write writes the computed rows that produce passes to its argument.
	write(out io.Writer, attempt *node.Attempt, produce func(add func(*column.Batch) error) error) error
}

const (
	// writeStage has a batch for each file.
	writeStage = "write"
	// gatherStage copies the rows of each file to one part, where they can be sorted.
	gatherStage = "gather"
)

type writer struct {
	division   division
	limit      int64
	projection node.Projection
	format     outputFormat
	// order is nil unless the files are sorted.
	order *order
}

func newWriter(builder *node.Builder, settings *writerSettings) node.Node {
	if settings.Reader.Tables != nil {
		return newWorkbook(builder, settings)
	}
	output, input := &settings.Writer, builder.Input(0, "r")
	n := &writer{division: newDivision(builder, settings, input.Schema), limit: math.MaxInt64}
	if output.Top.Limit > 0 {
		n.limit = int64(output.Top.Limit)
	}
	short := output.isShort(builder)
	if short {
		output.spellOutColumns(builder, input)
	}
	if len(output.Columns) == 0 {
		if !builder.Failed() && (!short || input.Schema != nil) {
			builder.Errorf(output.Span, "a file needs at least one column")
		}
		return n
	}
	n.projection.Inputs = []expression.Input{input}
	for _, settings := range output.Columns {
		n.projection.AddField(builder, settings.Name.Value, settings.Expression, settings.Type)
	}
	n.projection.SetHaving(builder, output.Having)
	n.format = withCompression(builder, output, newOutputFormat(builder, output, &n.projection, short), short)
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
	output := &node.Output{Series: n.division.series(planner.RunNumber), Earlier: n.division.earlier}
	shares, err := n.division.divide(planner)
	if err != nil || len(shares) == 0 {
		return output, err
	}
	urls, err := n.division.urls(shares, planner.RunNumber)
	if err != nil {
		return nil, err
	}
	rows := planner.Inputs[0].Rows()
	stage, counts := &node.Stage{Name: writeStage, Rows: &rows}, node.Counts{Read: rows, Written: rows}
	inputs := make([][]table.Slice, len(shares))
	for i, each := range shares {
		inputs[i] = each.slices
	}
	if n.order != nil && n.order.needsStages(planner, shares) {
		if inputs, counts, err = sortInStages(planner, inputs, rows); err != nil {
			return nil, err
		}
		stage = &node.Stage{Name: mergeAndWriteStage, Rows: new(counts.Written), Auxiliary: true}
	}
	if n.limit < math.MaxInt64 {
		stage.Rows = nil // Reading stops at the limit.
	}
	for i, url := range urls {
		stage.Batches = append(stage.Batches, node.Batch{Label: location.Base(url), Inputs: inputs[i], Destination: url})
	}
	written, err := planner.RunStage(stage)
	if err != nil {
		return nil, err
	}
	output.Counts = counts.Then(written.Counts())
	err = addFiles(output, written)
	for i := range output.Files {
		output.Files[i].Group = shares[i].group
	}
	return output, err
}

// sortInStages returns sorted slices for each file, given its unsorted ones.
func sortInStages(planner *node.Planner, inputs [][]table.Slice, rows int64) ([][]table.Slice, node.Counts, error) {
	unsorted := slices.Concat(inputs...)
	if len(unsorted) > len(inputs) {
		stage := &node.Stage{Name: gatherStage, Rows: &rows, Auxiliary: true}
		for i, own := range inputs {
			stage.Batches = append(stage.Batches, node.Batch{Label: fmt.Sprint("file ", i+1), Inputs: own})
		}
		gathered, err := planner.RunStage(stage)
		if err != nil {
			return nil, node.Counts{}, err
		}
		unsorted = nil
		for _, result := range gathered.Results {
			unsorted = append(unsorted, table.Slice{Chunks: result.Part.Chunks})
		}
	}
	return planner.SortInStages("file", unsorted, &rows)
}

func (n *writer) Execute(ctx context.Context, attempt *node.Attempt) error {
	switch attempt.Stage.Name {
	case node.SortStage, node.MergeStage:
		return attempt.WritePart(ctx, n.order.shape(), func(write func(*column.Batch) error) error {
			return n.order.rows(ctx, attempt, n.limit, write)
		})
	case partitionStage:
		return n.partitionRows(ctx, attempt)
	case gatherStage:
		shape := n.inputShape()
		return attempt.WritePart(ctx, shape, func(write func(*column.Batch) error) error {
			return readInputs(ctx, attempt, shape.Schema, shape.Columns, write)
		})
	case measureStage:
		size := &counter{progress: attempt.Progress}
		err := n.write(ctx, attempt, size)
		attempt.Result.Detail = node.Detail(size.bytes)
		return err
	default:
		return attempt.CreateFile(ctx, func(out io.Writer) error { return n.write(ctx, attempt, out) })
	}
}

// inputShape is that of a copy of the input with just the columns that the writer needs.
func (n *writer) inputShape() table.Shape {
	return table.Shape{Schema: n.projection.Inputs[0].Schema, Columns: node.Union(n.projection.Uses(0), n.division.partition.Columns())}
}

func (n *writer) write(ctx context.Context, attempt *node.Attempt, out io.Writer) error {
	projector := n.projection.NewProjector()
	return n.format.write(out, attempt, func(add func(*column.Batch) error) error {
		write := func(computed *column.Batch) error {
			attempt.Result.Counts.Written += int64(computed.Rows)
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
}

// counter counts the bytes that it discards.
type counter struct {
	bytes    int64
	progress func(rows int)
}

func (c *counter) Write(data []byte) (int, error) {
	c.progress(0)
	c.bytes += int64(len(data))
	return len(data), nil
}

// readInputs is Attempt.Read for a batch whose rows are those of all its inputs in turn.
func readInputs(ctx context.Context, attempt *node.Attempt, schema column.Schema, columns []int, visit func(*column.Batch) error) error {
	for _, slice := range attempt.Batch.Inputs {
		err := attempt.Storage.Scan(ctx, schema, columns, slice, func(batch *column.Batch) error {
			attempt.CountRead(batch.Rows)
			return visit(batch)
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// unorderedRows passes on the computed rows that the file keeps, in the table's order.
func (n *writer) unorderedRows(ctx context.Context, attempt *node.Attempt, projector *node.Projector, write func(*column.Batch) error) error {
	counts := &attempt.Result.Counts
	limited := limiter{left: n.limit, counts: counts, write: write}
	return untilLimit(readInputs(ctx, attempt, n.projection.Inputs[0].Schema, n.projection.Uses(0), func(input *column.Batch) error {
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
