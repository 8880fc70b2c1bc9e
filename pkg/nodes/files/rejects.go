package files

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/shopspring/decimal"

	"github.com/runnel-etl/runnel/pkg/column"
	"github.com/runnel-etl/runnel/pkg/node"
	"github.com/runnel-etl/runnel/pkg/script"
	"github.com/runnel-etl/runnel/pkg/table"
)

const (
	rejectsSide = "rejects"
	// numberStage adds to rejects the lines before their batch, which that could not know.
	numberStage = "number rejects"
	// shownRejects is how many bad rows a failure lists.
	shownRejects = 3
	// A share is known only at the end, so a file that starts with this many bad rows and no good one is given up.
	hopelessRows = 10_000
)

const rejectLineColumn = 1

var rejectsSchema = column.Schema{
	{Name: "file", Type: column.String}, {Name: "line", Type: column.Int},
	{Name: "column", Type: column.String.OrNull()}, {Name: "value", Type: column.String.OrNull()},
	{Name: "raw", Type: column.String}, {Name: "reason", Type: column.String},
}

var (
	errOverBudget = errors.New("too many bad rows")
	errHopeless   = fmt.Errorf("the first %d rows of a file are all bad", hopelessRows)
)

type rejectSettings struct {
	Span  script.Span
	Max   *int64        `key:"max" min:"0" doc:"The most bad rows in all the files together."`
	Share *script.Value `key:"share" doc:"The greatest share of the rows that may be bad, from 0 to 1."`
}

// budget is how many rows may be bad. A limit that is nil does not apply.
type budget struct {
	max   *int64
	share *decimal.Decimal
}

var one = decimal.NewFromInt(1)

func newBudget(builder *node.Builder, settings *rejectSettings) *budget {
	if settings == nil {
		return nil
	}
	builder.DeclareSide(rejectsSide, rejectsSchema)
	b := &budget{max: settings.Max}
	if share := settings.Share; share != nil {
		value, err := strconv.ParseFloat(share.Text, 64)
		if err != nil || share.Kind != script.Number || !(0 <= value && value <= 1) {
			builder.Errorf(share.Span, `"share" must be a number from 0 to 1, such as 0.01`)
			return b
		}
		b.share = new(decimal.NewFromFloat(value))
	} else if b.max == nil && !builder.Failed() {
		builder.Errorf(settings.Span, `"rejects" needs a "max" or a "share"`)
	}
	return b
}

// giveUp returns an error if one batch's counts are enough to fail the node.
func (b *budget) giveUp(counts node.Counts, startsFile bool) error {
	switch {
	case b.max != nil && counts.Rejected > *b.max:
		return errOverBudget
	case b.max == nil && startsFile && counts.Rejected == hopelessRows && counts.Written+counts.Filtered == 0 && b.share.LessThan(one):
		return errHopeless
	}
	return nil
}

// judge returns an error if the node's bad rows are over the budget, which may be nil.
func (b *budget) judge(read *chained) error {
	if b == nil {
		return nil
	}
	counts, examples := read.Counts(), []string(nil)
	for i, own := range read.links {
		counts.Read -= own.Skipped
		for _, bad := range own.Rejects[:min(len(own.Rejects), shownRejects-len(examples))] {
			examples = append(examples, read.locate(i, bad.Member, bad.Line, bad.Message))
		}
	}
	var verdict string
	switch gaveUp := read.links[len(read.links)-1].GaveUp; {
	case gaveUp && b.max == nil:
		verdict = errHopeless.Error()
	case gaveUp:
		verdict = fmt.Sprintf("at least %d rows are bad, and rejects.max is %d", counts.Rejected, *b.max)
	case b.max != nil && counts.Rejected > *b.max:
		verdict = fmt.Sprintf("%d rows are bad, and rejects.max is %d", counts.Rejected, *b.max)
	case b.share != nil && decimal.NewFromInt(counts.Rejected).GreaterThan(b.share.Mul(decimal.NewFromInt(counts.Read))):
		verdict = fmt.Sprintf("%d of %d rows are bad, and rejects.share is %s", counts.Rejected, counts.Read, b.share)
	default:
		return nil
	}
	return fmt.Errorf("%s; the first:\n  %s", verdict, strings.Join(examples, "\n  "))
}

// example is a bad row, for a message.
type example struct {
	Member  string `json:"member,omitempty"`
	Line    int64  `json:"line"`
	Message string `json:"message"`
}

// rejectWriter gathers the bad rows of one attempt. Their lines count from the start of its extent.
type rejectWriter struct {
	file  string
	write func(*column.Batch) error
	batch *column.Batch
	first []example
}

func newRejectWriter(file string, write func(*column.Batch) error) *rejectWriter {
	return &rejectWriter{file: file, write: write, batch: column.NewBatch(rejectsSchema, rejectsSchema.All())}
}

func (w *rejectWriter) add(bad *badRow, member string) error {
	if len(w.first) < shownRejects {
		w.first = append(w.first, example{Member: member, Line: bad.line, Message: bad.Error()})
	}
	valid := func(text string) string { return strings.ToValidUTF8(text, "\uFFFD") }
	row := []any{valid(memberName(w.file, member)), bad.line + 1, nil, nil, valid(bad.raw), valid(bad.reason.Error())}
	if bad.column != "" {
		row[2], row[3] = bad.column, valid(bad.value)
	}
	for i, value := range row {
		w.batch.Columns[i].AppendValue(value)
	}
	const fullBytes = 1 << 20
	if w.batch.Rows++; w.batch.Rows == column.BatchRows || w.batch.Size() >= fullBytes {
		return w.flush()
	}
	return nil
}

func (w *rejectWriter) flush() error {
	defer w.batch.Reset()
	if w.batch.Rows == 0 {
		return nil
	}
	return w.write(w.batch)
}

// addRejects gives the output its table of rejects, with their true lines.
func addRejects(planner *node.Planner, read *chained, output *node.Output) error {
	rejects, stage := read.SideTable(rejectsSchema), &node.Stage{Name: numberStage, Auxiliary: true}
	var late []*table.Part
	for i, own := range read.links {
		if part := &rejects.Parts[i]; own.linesBefore > 0 && len(part.Chunks) > 0 {
			late = append(late, part)
			stage.Batches = append(stage.Batches, node.Batch{Label: part.Label, Inputs: []table.Slice{{Chunks: part.Chunks}}, Detail: node.Detail(own.linesBefore)})
		}
	}
	if output.Sides = map[string]*table.Table{rejectsSide: rejects}; len(late) == 0 {
		return nil
	}
	numbered, err := planner.RunStage(stage)
	if err != nil {
		return err
	}
	for i, part := range late {
		part.Chunks = numbered.Results[i].Side.Chunks
	}
	return nil
}

func numberRejects(ctx context.Context, attempt *node.Attempt) error {
	var linesBefore int64
	if err := decodeDetail(attempt.Batch.Detail, &linesBefore); err != nil {
		return err
	}
	var numbered column.Batch
	return attempt.WriteSide(ctx, rejectsSchema, func(write func(*column.Batch) error) error {
		return attempt.Storage.Scan(ctx, rejectsSchema, rejectsSchema.All(), attempt.Batch.Inputs[0], func(batch *column.Batch) error {
			attempt.Progress(0)
			numbered.Copy(batch, batch.Rows)
			for row := range batch.Rows {
				numbered.Columns[rejectLineColumn].Ints[row] += linesBefore
			}
			return write(&numbered)
		})
	})
}
