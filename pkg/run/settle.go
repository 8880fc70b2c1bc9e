package run

import (
	"context"
	"errors"
	"fmt"
	"slices"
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

// settle winds up a run that has nothing left to do: it sweeps, logs the end and unlists the run.
func (v *view) settle(ctx context.Context) error {
	log := v.events()
	if idle, err := v.idle(ctx, log); !idle {
		return err
	}
	// What follows is hard to take back, so it must rest on what the store holds now.
	if stands, err := v.stands(ctx); !stands {
		return err
	}
	marked := v.proveShared(ctx, outputFolders(v.Nodes...)) == nil
	err := v.windUp(ctx, log)
	// If the store forgot a decision meanwhile, the run is not over, and nobody else may ever look at it again.
	stands, checkErr := v.stands(ctx)
	if stands || v.engine.isGone(ctx, v.Keyspace, v.ID) {
		return err
	}
	if marked {
		err = errors.Join(err, v.engine.writeMarkers(ctx, v.ID, v.definition, 0))
	}
	return errors.Join(err, checkErr, v.engine.relist(ctx, v.header))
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

func (v *view) windUp(ctx context.Context, log events) error {
	if err := errors.Join(v.sweep(ctx, log), v.completeAudit(ctx)); err != nil {
		return err
	}
	if err := v.moveOwnCursors(ctx); err != nil {
		return err
	}
	if err := v.record(ctx, v.proposeEnd); err != nil {
		return err
	}
	// A run whose nodes have all ended is done, however often it is resumed.
	if v.outcome() != Running {
		log = v.events()
		if err := v.unpinRecalled(ctx); err != nil {
			return err
		}
	}
	if err := v.startHeirs(ctx, log); err != nil {
		return err
	}
	return v.engine.deactivate(ctx, v.ID, func(entry activeRun) bool {
		return entry.Epoch <= len(log) || time.Since(entry.At) > resumeGrace
	})
}

// idle reports whether every node has ended, or the run is stopped and no node is publishing.
func (v *view) idle(ctx context.Context, log events) (bool, error) {
	if log.stop() != nil {
		err := v.refreshNodes(ctx)
		return err == nil && !v.publishing(), err
	}
	for _, n := range v.nodes {
		if err := n.refresh(ctx); err != nil || n.final() == nil {
			return false, err
		}
	}
	return true, nil
}

func (v *view) publishing() bool {
	return slices.ContainsFunc(v.nodes, func(n *nodeView) bool {
		s := n.current()
		return s != nil && s.Publish != nil && s.survivesStop()
	})
}

// outcome returns the state that the nodes add up to, whatever the log says.
func (v *view) outcome() State {
	state := Succeeded
	for _, n := range v.nodes {
		if final := n.final(); final == nil {
			return Running
		} else if final.Failure != "" {
			state = Failed
		}
	}
	if state == Succeeded && len(v.gates()) > 0 {
		return Waiting
	}
	return state
}

func (v *view) proposeEnd(log events) (*Event, error) {
	end := &Event{Kind: EventEnd, State: v.outcome()}
	if logged := log.end(); log.stop() != nil || end.State == Running || logged != nil && logged.State == end.State {
		return nil, nil
	}
	if end.State == Waiting {
		end.Gates = v.gates()
	}
	return end, nil
}
