package node

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/runnel-etl/runnel/pkg/column"
	"github.com/runnel-etl/runnel/pkg/location"
	"github.com/runnel-etl/runnel/pkg/table"
)

// Planner lets a node plan its stages as straight-line code.
//
// Plan is replayed from the top each time a stage is sealed. Run returns the
// sealed stages in turn, and stops the replay at the first that is not, so Plan
// must take the same path whenever it sees the same results.
type Planner struct {
	// Inputs holds a table for each of the script node's inputs.
	Inputs []*table.Table
	Sizing table.Sizing
	// Files may be used only inside the function given to Run, whose result is stored.
	Files     *location.Files
	RunNumber int
	// Previous returns the node's output in the last good run before this one, and
	// that run's number, or nil. Like Files, it is only for the function given to Run.
	Previous func() (*Output, int, error)
	// Datasets is nil where a script runs without a store. What may change in it is, like Files, only for the function given to Run.
	Datasets Datasets
	// Sealed holds the node's stages so far.
	Sealed []*Sealed

	replayed int
	next     *Stage
}

// Sealed is a finished stage.
type Sealed struct {
	Stage *Stage
	// Results has an entry per batch. Only in a tentative stage can one be nil or a failure.
	Results []*Result
}

// errPending unwinds Plan when it reaches a stage that has yet to run.
var errPending = errors.New("the stage has not run yet")

// Run returns the results of the node's next stage, which plan describes. If the
// stage has yet to run, it returns an error that Plan must return.
func (p *Planner) Run(plan func() (*Stage, error)) (*Sealed, error) {
	if p.replayed < len(p.Sealed) {
		p.replayed++
		return p.Sealed[p.replayed-1], nil
	}
	stage, err := plan()
	if err != nil {
		return nil, err
	}
	p.next = stage
	return nil, errPending
}

// RunStage is Run for a stage that is cheap to plan at every replay.
func (p *Planner) RunStage(stage *Stage) (*Sealed, error) {
	return p.Run(func() (*Stage, error) { return stage, nil })
}

// Counts returns the sum over the stage's batches.
func (s *Sealed) Counts() Counts {
	var counts Counts
	for _, result := range s.Results {
		counts.Add(result.Counts)
	}
	return counts
}

// Table returns the parts that the stage's batches wrote, as a table.
func (s *Sealed) Table(schema column.Schema, layout table.Layout) *table.Table {
	return s.collect(&table.Table{Schema: schema, Layout: layout}, func(result *Result) *table.Part { return result.Part })
}

func (s *Sealed) collect(t *table.Table, partOf func(*Result) *table.Part) *table.Table {
	t.Parts = make([]table.Part, len(s.Results))
	for i, result := range s.Results {
		if part := partOf(result); part != nil {
			t.Parts[i] = *part
		}
		batch := &s.Stage.Batches[i]
		if t.Parts[i].Label, t.Parts[i].Source = batch.Label, batch.Origin; batch.Source != nil {
			t.Parts[i].Source = batch.Source.URL
		}
	}
	return t
}

// PartBatches returns a batch for each part of a table, in order, splitting a
// part that is too costly for one. Batches that follow their input one to one
// let a re-run keep all those whose part did not change.
func PartBatches(input *table.Table, limit int64, cost table.Cost) []Batch {
	var batches []Batch
	for _, part := range input.Parts {
		for _, slice := range (table.Slice{Chunks: part.Chunks}).Split(limit, cost) {
			batches = append(batches, Batch{Label: part.Label, Origin: part.Source, Inputs: []table.Slice{slice}})
		}
	}
	return batches
}

// RowWiseBatches returns PartBatches of the main input, for work that streams
// its rows and is that many times slower than an ordinary expression.
func (p *Planner) RowWiseBatches(slowness int64) []Batch {
	// Twice the usual size leaves a part of usual size whole.
	limit := 2 * p.Sizing.BatchSize(p.Inputs[0].Chunks().Bytes())
	batches := PartBatches(p.Inputs[0], limit/slowness, table.ValueBytes)
	if slowness == 1 {
		return batches
	}
	// Slow work is worth several cores even on a table of one chunk. The size goes
	// in powers of two, so that a small change of input seldom moves the cuts.
	const wantedBatches = 8
	rows := int64(p.Sizing.BlockRows)
	for rows*wantedBatches < p.Inputs[0].Rows() {
		rows *= 2
	}
	return cutBatches(batches, rows)
}

// JoinSmall joins neighbours among many RowWiseBatches that are too small to be worth a batch
// each. It suits a stage before a shuffle, whose parts need not follow its input's.
func (p *Planner) JoinSmall(batches []Batch) (joined []Batch) {
	const few = 64
	if len(batches) <= few {
		return batches
	}
	limit := p.Sizing.BatchSize(p.Inputs[0].Chunks().Bytes())
	var first string
	var size int64
	for _, batch := range batches {
		chunks := batch.Inputs[0].Chunks
		if size += chunks.Bytes(); joined == nil || size > limit {
			batch.Inputs = []table.Slice{{Chunks: slices.Clone(chunks)}}
			joined, first, size = append(joined, batch), batch.Label, chunks.Bytes()
			continue
		}
		last := &joined[len(joined)-1]
		last.Label, last.Origin, last.Inputs[0].Chunks = first+" to "+batch.Label, "", append(last.Inputs[0].Chunks, chunks...)
	}
	return joined
}

// cutBatches divides each batch of whole chunks that has more than that many rows.
func cutBatches(batches []Batch, rows int64) (cut []Batch) {
	for _, batch := range batches {
		chunks := batch.Inputs[0].Chunks
		for _, share := range chunks.Shares(int(1 + max(chunks.Rows()-1, 0)/rows)) {
			cut = append(cut, Batch{Label: batch.Label, Origin: batch.Origin, Inputs: []table.Slice{share}})
		}
	}
	return cut
}

// WithInputs gives every batch some more inputs.
func WithInputs(batches []Batch, inputs ...table.Slice) []Batch {
	for i := range batches {
		batches[i].Inputs = slices.Concat(batches[i].Inputs, inputs)
	}
	return batches
}

// RangeLabel names a batch by its range of key hashes.
func RangeLabel(hashes table.HashRange) string {
	if hashes.Bits == 0 {
		return "all keys"
	}
	return fmt.Sprintf("key range %d of %d", hashes.Prefix+1, 1<<hashes.Bits)
}

// Detail encodes a value for a Detail field. It panics on a type that JSON cannot hold.
func Detail(value any) json.RawMessage {
	detail, err := json.Marshal(value)
	if err != nil {
		panic(err)
	}
	return detail
}

// Details decodes the Detail of each of a stage's results.
func Details[T any](sealed *Sealed) ([]T, error) {
	details := make([]T, len(sealed.Results))
	for i, result := range sealed.Results {
		if err := json.Unmarshal(result.Detail, &details[i]); err != nil {
			return nil, fmt.Errorf("stage %q, batch %d: %w", sealed.Stage.Name, i, err)
		}
	}
	return details, nil
}
