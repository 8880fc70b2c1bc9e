package run

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"
)

// The events that decide how long a run is kept.
const (
	// EventHold keeps the run from being collected, until an EventUnhold.
	EventHold   EventKind = "hold"
	EventUnhold EventKind = "unhold"
	// EventRetire is the last event of a log. From then on the run cannot be opened, pinned or changed.
	EventRetire EventKind = "retire"
)

// Collected is the state of a run that has been retired. It keeps its number and its history.
const Collected State = "collected"

// ErrCollected is why a retired run is not found.
var ErrCollected = fmt.Errorf("it was collected by gc, so its tables are %w", ErrNotFound)

func (log events) retirement() *Event {
	if len(log) > 0 && log[len(log)-1].Kind == EventRetire {
		return log[len(log)-1]
	}
	return nil
}

func (log events) held() bool { return log.inForce(EventHold, EventUnhold) != nil }

// pins returns the pins in force, one per reader.
func (log events) pins() (pins []*Event) {
	for _, event := range log {
		if event.Kind == EventPin || event.Kind == EventUnpin {
			pins = slices.DeleteFunc(pins, func(pin *Event) bool { return pin.ReaderID == event.ReaderID })
		}
		if event.Kind == EventPin {
			pins = append(pins, event)
		}
	}
	return pins
}

// checkNotRetired guards both opening a run and appending to its log, so that no operation has to.
func (v *view) checkNotRetired(log events) error {
	if log.retirement() != nil {
		return fmt.Errorf("%s: %w", v.ref(), ErrCollected)
	}
	return nil
}

func (e *Engine) isRetired(ctx context.Context, id string) (bool, error) {
	log, err := e.readLog(ctx, id)
	return log.retirement() != nil, err
}

// isGone reports whether a record proves that a run was dropped or retired.
func (e *Engine) isGone(ctx context.Context, k keyspace, id string) bool {
	if errors.Is(e.checkNotDropped(ctx, k), errDropped) {
		return true
	}
	retired, _ := e.isRetired(ctx, id) // Without an answer there is no proof.
	return retired
}

// isErased is isGone, except that it lets a retired run's grace period pass.
func (e *Engine) isErased(ctx context.Context, k keyspace, id string) bool {
	if errors.Is(e.checkNotDropped(ctx, k), errDropped) {
		return true
	}
	stored, err := e.readDefinition(ctx, id)
	return err == nil && stored.Head.Purged
}

// Hold keeps a run, and all that it reads from other runs, from being collected.
func (e *Engine) Hold(ctx context.Context, ref Ref, by Actor) error {
	return e.setHold(ctx, ref, &Event{Kind: EventHold, Actor: by})
}

// Unhold undoes Hold.
func (e *Engine) Unhold(ctx context.Context, ref Ref, by Actor) error {
	return e.setHold(ctx, ref, &Event{Kind: EventUnhold, Actor: by})
}

func (e *Engine) setHold(ctx context.Context, ref Ref, event *Event) error {
	v, err := e.findToControl(ctx, ref, event.Actor)
	if err != nil {
		return err
	}
	return v.record(ctx, func(log events) (*Event, error) {
		if log.held() == (event.Kind == EventHold) {
			return nil, nil
		}
		return event, nil
	})
}

// retire logs the retirement, unless anything but a pin or an unpin has happened since the
// run was judged, or a pin is in force. It reports whether the run is now retired.
func (v *view) retire(ctx context.Context, judged int, by Actor) (bool, error) {
	err := v.record(ctx, func(log events) (*Event, error) {
		changed := slices.ContainsFunc(log[judged:], func(e *Event) bool { return e.Kind != EventPin && e.Kind != EventUnpin })
		if changed || len(log.pins()) > 0 {
			return nil, nil
		}
		return &Event{Kind: EventRetire, Actor: by}, nil
	})
	return v.events().retirement() != nil, unlessCollected(err)
}

func (v *view) unpin(ctx context.Context, pin *Event) error {
	return unlessCollected(v.record(ctx, func(log events) (*Event, error) {
		if !slices.Contains(log.pins(), pin) {
			return nil, nil
		}
		return &Event{Kind: EventUnpin, ReaderID: pin.ReaderID, Reader: pin.Reader}, nil
	}))
}

// unlessCollected forgives losing a race to another collection.
func unlessCollected(err error) error {
	if errors.Is(err, ErrCollected) {
		return nil
	}
	return err
}

// purge deletes a retired run's chunks, steps and script. Its number, header and log stay.
func (v *view) purge(ctx context.Context) error {
	e := v.engine
	if err := v.eraseWork(ctx); err != nil {
		return err
	}
	if err := e.deactivateDropped(ctx, v.ID); err != nil {
		return err
	}
	stored, err := e.readDefinition(ctx, v.ID)
	if err != nil {
		return err
	}
	return e.bury(ctx, stored)
}

// bury cuts a definition down to its header. A body that is stored apart stays listed until it is deleted.
func (e *Engine) bury(ctx context.Context, stored record[header]) error {
	partition := definitionsPartition + stored.Head.ID
	if stored.Head.Purged = true; stored.Pages != nil {
		if err := e.store.Put(ctx, partition, definitionName, stored.line()); err != nil {
			return err
		}
		if err := e.store.DeleteBundle(ctx, stored.Pages.Bundle); err != nil {
			return err
		}
	}
	return e.store.Put(ctx, partition, definitionName, encodeHead(stored.Head))
}

// findHistory is find, except that it also returns a collected run, with no nodes.
func (e *Engine) findHistory(ctx context.Context, ref Ref) (*view, error) {
	v, err := e.find(ctx, ref)
	if !errors.Is(err, ErrCollected) {
		return v, err
	}
	_, id, err := e.identify(ctx, ref)
	if err != nil {
		return nil, err
	}
	stored, err := e.readDefinition(ctx, id)
	if err != nil {
		return nil, err
	}
	v = e.newView(&stored.Head, ref.Number, &definition{})
	return v, v.log.refresh(ctx)
}

// hasPassed reports whether a span of time has gone by since a moment. A span of 0 trusts no clock.
func hasPassed(span time.Duration, since time.Time) bool {
	return span == 0 || time.Since(since) >= span
}
