package run

import (
	"context"
	"errors"
	"slices"

	"github.com/runnel-etl/runnel/pkg/store"
)

const (
	remainsPartition, remainsName = "remains/", "runs"
	// mostLeft keeps the record small. The runs above it are looked at one by one.
	mostLeft = 5000
)

// remains says which runs of a keyspace have been deleted, so that a search need not visit
// millions of them. A deletion is final, so whichever of two racing collections writes last is right.
type remains struct {
	// Every run up to Through is deleted, apart from Left, which ascends. ID is that of run Through.
	Through int    `json:"through"`
	ID      string `json:"id"`
	Left    []int  `json:"left,omitempty"`
}

// readRemains returns the zero value if there is no record, or the store has forgotten what it rests on.
func (e *Engine) readRemains(ctx context.Context, k keyspace) (r remains, err error) {
	data, err := e.store.Get(ctx, remainsPartition+k.String(), remainsName)
	if err == nil {
		err = e.loadBody(ctx, data, &r)
	}
	var id string
	if err == nil {
		id, err = e.deletedRun(ctx, k, r.Through)
	}
	if errors.Is(err, store.ErrNotFound) || err == nil && id != r.ID {
		return remains{}, nil
	}
	return r, err
}

// deletedRun returns the id of the run with a number, or "" unless it has been deleted.
func (e *Engine) deletedRun(ctx context.Context, k keyspace, number int) (string, error) {
	id, err := e.runID(ctx, k, number)
	var stored record[header]
	if err == nil {
		stored, err = e.readDefinition(ctx, id)
	}
	if errors.Is(err, ErrNotFound) || err == nil && !stored.Head.Purged {
		return "", nil
	}
	return id, err
}

// below returns the highest number under one whose run may not be deleted, or 0.
func (r remains) below(number int) int {
	if number-1 > r.Through {
		return number - 1
	}
	if position, _ := slices.BinarySearch(r.Left, number); position > 0 {
		return r.Left[position-1]
	}
	return 0
}

// between returns, newest first, the numbers above after and up to newest whose runs may not be deleted.
func (r remains) between(after, newest int) (numbers []int) {
	for number := r.below(newest + 1); number > after; number = r.below(number) {
		numbers = append(numbers, number)
	}
	return numbers
}

// writeRemains records that all runs up to newest are deleted, apart from left.
func (e *Engine) writeRemains(ctx context.Context, k keyspace, newest int, left []int) (err error) {
	r := remains{Through: newest, Left: slices.Sorted(slices.Values(left))}
	for last := len(r.Left) - 1; last >= 0 && (last >= mostLeft || r.Left[last] == r.Through); last-- {
		r.Through, r.Left = r.Left[last]-1, r.Left[:last]
	}
	if r.ID, err = e.deletedRun(ctx, k, r.Through); err != nil || r.ID == "" {
		return err
	}
	data, err := encode(ctx, e, headless{}, r)
	if err == nil {
		err = e.store.Put(ctx, remainsPartition+k.String(), remainsName, data)
	}
	if err == nil {
		err = e.checkNotDropped(ctx, k)
	}
	if errors.Is(err, errDropped) {
		return e.eraseRemains(ctx, k)
	}
	return err
}

func (e *Engine) eraseRemains(ctx context.Context, k keyspace) error {
	return e.store.Delete(ctx, remainsPartition+k.String(), remainsName)
}
