package learn

import (
	"context"
	"encoding/json"
	"fmt"

	"github.com/runnel-etl/runnel/internal/model"
	"github.com/runnel-etl/runnel/pkg/column"
	"github.com/runnel-etl/runnel/pkg/node"
	"github.com/runnel-etl/runnel/pkg/nodes/internal/figures"
	"github.com/runnel-etl/runnel/pkg/table"
)

// learner is an algorithm. Its exported fields are its state, which passes from stage to stage as JSON.
type learner interface {
	// encoding returns the Mean and Scale with which it wants a number encoded.
	encoding(of *moments) (mean, scale float64)
	// begin sets the first state.
	begin(d *data, s *sample) error
	// size returns the number of sums in this round.
	size(d *data) int
	// tally returns the function that adds blocks to the sums of a batch of about that many rows.
	tally(d *data, sums []float64, rows int64) func(*model.Block)
	// merge adds one batch's sums to those of the batches before it.
	merge(d *data, total, sums []float64)
	// update moves on from a round's sums, and reports whether training is over.
	update(d *data, total []float64) (done bool, err error)
	// finish fills in the model, and returns what the user should know.
	finish(d *data, m *model.Model) (notes []string)
}

// summing merges sums by adding them.
type summing struct{}

func (summing) merge(_ *data, total, sums []float64) {
	for i, sum := range sums {
		total[i] += sum
	}
}

// stateVersion is that of the documents that pass between stages.
const stateVersion = 1

// state is all that one round hands to the next.
type state struct {
	Data    *data
	Learner learner
}

var (
	documentSchema = column.Schema{{Name: "version", Type: column.Int}, {Name: "json", Type: column.String}}
	sumsSchema     = column.Schema{{Name: "sum", Type: column.Float}}
)

// writeDocument stores a value as the attempt's part.
func writeDocument(ctx context.Context, attempt *node.Attempt, value any) error {
	text, err := json.Marshal(value)
	if err != nil {
		return fmt.Errorf("training overflowed; rescale the features: %w", err)
	}
	rows := figures.NewBatch(documentSchema)
	figures.AppendRow(rows, int64(stateVersion), string(text))
	return figures.WriteRows(ctx, attempt, documentSchema, rows)
}

// readDocuments visits what some attempts stored with writeDocument, in order.
func readDocuments(ctx context.Context, attempt *node.Attempt, from table.Slice, visit func([]byte) error) error {
	return attempt.Scan(ctx, documentSchema, documentSchema.All(), from, func(rows *column.Batch) error {
		for row, version := range rows.Columns[0].Ints {
			if version != stateVersion {
				return fmt.Errorf("another version of Runnel began this training (format %d); start a new run", version)
			}
			attempt.Progress(0)
			if err := visit(rows.Columns[1].Text(row)); err != nil {
				return err
			}
		}
		return nil
	})
}

func (t *trainer) readState(ctx context.Context, attempt *node.Attempt) (*state, error) {
	s := &state{Learner: t.newLearner()}
	return s, readDocuments(ctx, attempt, attempt.Batch.Inputs[1], func(text []byte) error { return json.Unmarshal(text, s) })
}

func (t *trainer) round(ctx context.Context, attempt *node.Attempt) error {
	s, err := t.readState(ctx, attempt)
	if err != nil {
		return err
	}
	encoder, err := model.NewEncoder(s.Data.Fields, t.schema)
	if err != nil {
		return err
	}
	sums := &column.Vector{Type: column.Float, Ints: make([]int64, s.Learner.size(s.Data))}
	add, complete := s.Learner.tally(s.Data, sums.Floats(), attempt.Batch.Inputs[0].Rows()), t.newSieve()
	err = attempt.Read(ctx, t.schema, node.Union(encoder.Columns), func(rows *column.Batch) error {
		if s.Data.LeftOut > 0 {
			rows = complete.sift(rows, &attempt.Result.Counts)
		}
		for start := 0; start < rows.Rows; start += model.BlockRows {
			add(encoder.Encode(rows, start, min(start+model.BlockRows, rows.Rows)))
			attempt.Progress(0)
		}
		return ctx.Err()
	})
	if err != nil {
		return err
	}
	return figures.WriteRows(ctx, attempt, sumsSchema, &column.Batch{Rows: sums.Len(), Columns: []*column.Vector{sums}})
}

func (t *trainer) update(ctx context.Context, attempt *node.Attempt) error {
	s, err := t.readState(ctx, attempt)
	if err != nil {
		return err
	}
	total, err := s.mergeSums(ctx, attempt)
	if err != nil {
		return err
	}
	s.Data.Round++
	done, err := s.Learner.update(s.Data, total)
	if err != nil {
		return err
	}
	if done {
		return t.writeModel(ctx, attempt, s)
	}
	attempt.Result.Detail = node.Detail(verdict{})
	return writeDocument(ctx, attempt, s)
}

// mergeSums reads the sums of a round's batches, which lie end to end, holding one batch's at a time.
func (s *state) mergeSums(ctx context.Context, attempt *node.Attempt) ([]float64, error) {
	size := s.Learner.size(s.Data)
	total, sums := make([]float64, size), make([]float64, 0, size)
	return total, attempt.Scan(ctx, sumsSchema, sumsSchema.All(), attempt.Batch.Inputs[0], func(rows *column.Batch) error {
		for _, sum := range rows.Columns[0].Floats() {
			if sums = append(sums, sum); len(sums) == size {
				s.Learner.merge(s.Data, total, sums)
				sums = sums[:0]
			}
		}
		attempt.Progress(0)
		return nil
	})
}

func (t *trainer) writeModel(ctx context.Context, attempt *node.Attempt, s *state) error {
	d := s.Data
	trained := &model.Model{Algorithm: t.algorithm, Features: d.features(), Target: d.target(), Facts: []model.Fact{
		{Name: "rows_used", Value: float64(d.Rows)}, {Name: "rows_left_out", Value: float64(d.LeftOut)}, {Name: "rounds", Value: float64(d.Round)},
	}}
	attempt.Result.Detail = node.Detail(verdict{Done: true, Notes: append(d.Notes, s.Learner.finish(d, trained)...)})
	rows, err := trained.Table(t.class)
	if err != nil {
		return err
	}
	return figures.WriteResult(ctx, attempt, t.writer, rows)
}
