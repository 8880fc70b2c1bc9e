package run

import (
	"context"
	"errors"
	"slices"

	"github.com/runnel-etl/runnel/pkg/node"
)

// pin logs in another run that this one reads it, before anything refers to its
// chunks. Unless nil, check may refuse on seeing the log that the pin would follow.
func (v *view) pin(ctx context.Context, other *view, check func(events) error) error {
	return other.record(ctx, func(log events) (*Event, error) {
		if check != nil {
			if err := check(log); err != nil {
				return nil, err
			}
		}
		if log.pinBy(v.ID) != nil {
			return nil, nil
		}
		pin := &Event{Kind: EventPin, ReaderID: v.ID, Reader: v.number}
		if v.Follows != nil && v.Follows.ID == other.ID {
			pin.Gate = v.Follows.Gate
		}
		return pin, nil
	})
}

// pinBy returns a run's pin if that is in force, or nil.
func (log events) pinBy(readerID string) *Event {
	event, _ := log.find(func(e *Event) bool { return (e.Kind == EventPin || e.Kind == EventUnpin) && e.ReaderID == readerID })
	if event != nil && event.Kind == EventPin {
		return event
	}
	return nil
}

// previous returns the node in the last good run before this one, or nil. A good
// run has succeeded or been approved, and has been neither stopped nor superseded.
func (n *nodeView) previous(ctx context.Context) (found *nodeView, err error) {
	e := n.run.engine
	err = e.eachRun(ctx, n.run.Keyspace, n.run.number, func(id string, _ int) (bool, error) {
		other, err := e.openNode(ctx, id, named(n.Name))
		if other == nil {
			return err == nil, err
		}
		summary := other.run.summary()
		if good := summary.State == Succeeded || summary.State == Approved; good && !summary.Superseded && other.output() != nil {
			found = other
		}
		return found == nil, nil
	})
	return found, err
}

// recall is node.Planner.Previous. It notes in the step which run it pinned.
func (n *nodeView) recall(ctx context.Context, next *step) (*node.Output, int, error) {
	other, err := n.previous(ctx)
	if other == nil {
		return nil, 0, err
	}
	if n.run.number > 0 { // A forecast has no number, and reads no chunk.
		next.Recalled, err = other.run.ID, n.run.pin(ctx, other.run, nil)
	}
	if errors.Is(err, ErrCollected) {
		next.Recalled = ""
		return n.recall(ctx, next)
	}
	return other.output(), other.run.number, err
}

// unpinRecalled lets go of the runs that an ended run only compared itself with.
// Otherwise each run would hold the one before, and none could be collected.
func (v *view) unpinRecalled(ctx context.Context) (err error) {
	var recalled []string
	needed := slices.Concat(v.lenders(), v.Donors)
	for _, n := range v.nodes {
		for _, s := range n.known().values() {
			recalled = append(recalled, s.Recalled)
			for _, pinned := range s.Inputs {
				if pinned != nil {
					needed = append(needed, pinned.RunID)
				}
			}
		}
	}
	slices.Sort(recalled)
	for _, id := range slices.Compact(recalled) {
		if id != "" && !slices.Contains(needed, id) {
			err = errors.Join(err, v.unpinFrom(ctx, id))
		}
	}
	return err
}

func (v *view) unpinFrom(ctx context.Context, id string) error {
	other, err := v.engine.open(ctx, id)
	if errors.Is(err, ErrNotFound) {
		return nil
	}
	if err != nil {
		return err
	}
	return other.record(ctx, func(log events) (*Event, error) {
		if log.pinBy(v.ID) == nil {
			return nil, nil
		}
		return &Event{Kind: EventUnpin, ReaderID: v.ID, Reader: v.number}, nil
	})
}
