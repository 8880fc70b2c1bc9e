package files

import (
	"errors"
	"fmt"
	"slices"

	"github.com/runnel-etl/runnel/pkg/node"
)

const (
	readStage   = "read"
	rereadStage = "read again"
)

// extent is the stretch of a file that an attempt really read.
//
// A batch that starts inside a text file must guess where its first record
// begins. Its rows, and its failure too, count only once every extent from the
// start of the file ends where the next begins. Line numbers are known then too.
type extent struct {
	Start int64 `json:"start"`
	End   int64 `json:"end"`
	// Count is the number of lines or rows, as Unit says.
	Count int64  `json:"count"`
	Unit  string `json:"unit"`
	// FailedAt is the one at fault, counted from 0 within the extent.
	FailedAt *int64 `json:"failed_at,omitempty"`
}

// knownStart is the detail of a batch that is read again, from where the one before ended.
type knownStart struct {
	Offset *int64 `json:"offset"`
}

// chain reads the wrongly guessed batches again until all the extents join up.
// Nearly always they do at once. It returns the results that stand.
func chain(planner *node.Planner, first *node.Sealed) (*node.Sealed, error) {
	chained := &node.Sealed{Stage: first.Stage, Results: slices.Clone(first.Results)}
	for {
		positions, batches, err := brokenLinks(chained)
		if err != nil || len(batches) == 0 {
			return chained, err
		}
		again, err := planner.Run(func() (*node.Stage, error) {
			return &node.Stage{Name: rereadStage, Batches: batches, Tentative: true, Auxiliary: true}, nil
		})
		if err != nil {
			return nil, err
		}
		for i, position := range positions {
			chained.Results[position] = again.Results[i]
		}
	}
}

// brokenLinks returns the batches to read again and their positions, or else the first real failure.
func brokenLinks(read *node.Sealed) (positions []int, batches []node.Batch, err error) {
	var before *extent // That of the file's previous batch, unless it is to be read again.
	var counted int64
	for i, batch := range read.Stage.Batches {
		if batch.Source.Start == 0 {
			before, counted = nil, 0
		}
		result, own := read.Results[i], &extent{}
		if result != nil {
			if err := decodeDetail(result.Detail, own); err != nil {
				return nil, nil, err
			}
		}
		switch {
		case result == nil || before != nil && result.Detail != nil && own.Start != before.End:
			if before != nil {
				batch.Detail = node.Detail(knownStart{Offset: &before.End})
			}
			positions, batches, before = append(positions, i), append(batches, batch), nil
		case result.Failure == "":
			before, counted = own, counted+own.Count
		case len(batches) > 0:
			// This failure may be real, and then nothing after it matters.
			return positions, batches, nil
		case own.FailedAt == nil:
			return nil, nil, errors.New(result.Failure)
		default:
			return nil, nil, fmt.Errorf("%s, %s %d: %s", batch.Source.URL, own.Unit, counted+*own.FailedAt+1, result.Failure)
		}
	}
	return positions, batches, nil
}
