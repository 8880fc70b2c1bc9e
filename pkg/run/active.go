package run

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/runnel-etl/runnel/pkg/store"
)

const (
	// activePartition lists the runs that reconcilers look after.
	activePartition = store.WorkList + "active"
	// resumeGrace is how long a run stays listed for a resume that has yet to be logged.
	resumeGrace = time.Minute
)

// activeRun is listed once per epoch, so that unlisting a stopped run cannot undo the listing of its resume.
type activeRun struct {
	RunID    string    `json:"run_id"`
	Epoch    int       `json:"epoch"`
	Keyspace keyspace  `json:"keyspace"`
	At       time.Time `json:"at"`
}

func (a activeRun) name() string { return fmt.Sprintf("%s/%d", a.RunID, a.Epoch) }

func (e *Engine) activate(ctx context.Context, h *header, epoch int) error {
	entry := activeRun{RunID: h.ID, Epoch: epoch, Keyspace: h.Keyspace, At: now()}
	return e.store.Put(ctx, activePartition, entry.name(), encodeHead(entry))
}

// activeRuns returns the entries of one run, or of all if runID is empty.
func (e *Engine) activeRuns(ctx context.Context, runID string) ([]activeRun, error) {
	limit := 0
	if runID != "" {
		limit = 16 // Any more go in later rounds.
	}
	records, err := e.store.List(ctx, activePartition, runID, limit)
	if err != nil {
		return nil, err
	}
	var entries []activeRun
	for _, stored := range records {
		r, err := decode[activeRun](stored.Value)
		if err != nil {
			return nil, err
		}
		if runID == "" || r.Head.RunID == runID {
			entries = append(entries, r.Head)
		}
	}
	return entries, nil
}

func (e *Engine) deactivate(ctx context.Context, runID string, dead func(activeRun) bool) error {
	entries, err := e.activeRuns(ctx, runID)
	for _, entry := range entries {
		if dead(entry) {
			err = errors.Join(err, e.store.Delete(ctx, activePartition, entry.name()))
		}
	}
	return err
}

func (e *Engine) deactivateDropped(ctx context.Context, runID string) error {
	return e.deactivate(ctx, runID, func(entry activeRun) bool { return e.isGone(ctx, entry.Keyspace, runID) })
}

// relist lists again some runs that were unlisted too soon, and any that earlier calls
// failed to. No other process knows of those, so each Survey tries until the store answers.
func (e *Engine) relist(ctx context.Context, runs ...*header) (err error) {
	e.mutex.Lock()
	runs, e.unlisted = append(e.unlisted, runs...), nil
	e.mutex.Unlock()
	for _, h := range runs {
		if failed := e.activate(ctx, h, 0); failed != nil {
			e.mutex.Lock()
			e.unlisted, err = append(e.unlisted, h), failed
			e.mutex.Unlock()
		}
	}
	return err
}
