// Package dataset has the node kinds that read, write and compact a dataset.
//
// Rows that need no change are never copied: a dataset lists the chunks of the table
// that it was given, and a reader's table lists those of the dataset. A change is a
// node.Delivery, so it is made only once the run's checks have passed, and not after a stop.
package dataset

import (
	"encoding/json"
	"errors"

	"github.com/runnel-etl/runnel/pkg/dataset"
	"github.com/runnel-etl/runnel/pkg/node"
	"github.com/runnel-etl/runnel/pkg/script"
	"github.com/runnel-etl/runnel/pkg/table"
)

var errNoStore = errors.New("datasets are in the store, which is not at hand here")

func datasetName(b *node.Builder, name script.Text) string {
	if err := dataset.CheckName(name.Value); err != nil && name.Present() {
		b.Errorf(name.Span, "%v", err)
	}
	return name.Value
}

// periodName refuses a blank period, which is most likely a parameter that was left out.
func periodName(b *node.Builder, period script.Text) string {
	const mostBytes = 200
	if period.Present() && (period.Value == "" || len(period.Value) > mostBytes) {
		b.Errorf(period.Span, "a period has 1 to %d bytes, as in 2026-10", mostBytes)
	}
	return period.Value
}

// decide stores a choice as a stage without batches, so that every replay of a plan goes on from the same one.
func decide[T any](planner *node.Planner, name string, choose func() (T, error)) (choice T, err error) {
	sealed, err := planner.Run(func() (*node.Stage, error) {
		chosen, err := untilHeld(choose)
		return &node.Stage{Name: name, Detail: node.Detail(chosen), Auxiliary: true}, err
	})
	if err == nil {
		err = json.Unmarshal(sealed.Stage.Detail, &choice)
	}
	return choice, err
}

// untilHeld chooses again if the latest version expires before it can be held.
func untilHeld[T any](choose func() (T, error)) (choice T, err error) {
	const tries = 5
	for range tries {
		if choice, err = choose(); !errors.Is(err, dataset.ErrExpired) {
			break
		}
	}
	return choice, err
}

// share is some rows on their way into a table or a part, by reference unless they are to be copied.
type share struct {
	table.Part
	skip   int64
	copied bool
}

// cut returns a piece as shares of about that size at most. A chunk that is wanted only in part is copied.
func cut(piece dataset.Piece, size int64, copied bool) (shares []share) {
	chunks, skip, whole := piece.Chunks, piece.Skip, float64(max(piece.Chunks.Bytes(), 1))
	add := func(some table.Chunks, skip int64) {
		s := share{Part: table.Part{Chunks: some}, skip: skip, copied: copied || skip > 0}
		for _, bytes := range piece.ColumnBytes {
			s.ColumnBytes = append(s.ColumnBytes, int64(float64(bytes)*(float64(some.Bytes())/whole)))
		}
		shares = append(shares, s)
	}
	for skip >= chunks[0].Rows {
		chunks, skip = chunks[1:], skip-chunks[0].Rows
	}
	if skip > 0 {
		add(chunks[:1], skip)
		chunks = chunks[1:]
	}
	if len(chunks) > 0 {
		for _, slice := range (table.Slice{Chunks: chunks}).Split(size, table.ValueBytes) {
			add(slice.Chunks, 0)
		}
	}
	return shares
}

// pack joins neighbouring shares up to a size, so that a thousand small parts do not make a thousand batches.
func pack(shares []share, size int64) (packed []share) {
	var open dataset.Part
	var bytes int64
	for _, s := range shares {
		last := len(packed) - 1
		if bytes += s.Chunks.Bytes(); last < 0 || bytes > size || s.skip > 0 || s.copied != packed[last].copied {
			packed, last, open, bytes = append(packed, s), last+1, dataset.Part{}, s.Chunks.Bytes()
		}
		open.Extend(s.Part)
		packed[last].Chunks, packed[last].ColumnBytes = open.Chunks, open.ColumnBytes
	}
	return packed
}

// copyShares is Planner.RunCopies for shares.
func copyShares(planner *node.Planner, stage *node.Stage, shares []share) (*node.Sealed, error) {
	passages := make([]node.Passage, len(shares))
	for i, s := range shares {
		passages[i].Batch = node.Batch{Label: s.Label, Inputs: []table.Slice{{Chunks: s.Chunks, Skip: s.skip}}}
		if !s.copied {
			passages[i].Kept = &s.Part
		}
	}
	return planner.RunCopies(stage, passages)
}
