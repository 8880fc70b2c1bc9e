package run

import (
	"context"
	"fmt"
)

// Advance does whatever a run is due: it seals what is finished, plans what is
// ready, queues what nobody is working on, and ends the run after its last
// node. Anyone may call it at any time.
func (e *Engine) Advance(ctx context.Context, ref Ref) error {
	v, err := e.find(ctx, ref)
	if err != nil {
		return err
	}
	if err := e.peers.observe(ctx, e.store); err != nil {
		return err
	}
	return v.reconcile(ctx, true)
}

// Stop keeps a run from starting more batches; those that are running finish.
// Stopping a run that has ended keeps later runs from reading its tables.
// Stopping a stopped run changes nothing.
func (e *Engine) Stop(ctx context.Context, ref Ref, by Actor) error {
	v, err := e.findToControl(ctx, ref, by)
	if err != nil {
		return err
	}
	err = v.record(ctx, func(log events) (*Event, error) {
		if log.stop() != nil {
			return nil, nil
		}
		return &Event{Kind: EventStop, Actor: by}, nil
	})
	if err != nil {
		return err
	}
	return v.settle(ctx)
}

// Resume undoes a stop, and queues the batches that are neither done nor
// running. It also serves a run whose process was killed. It does not retry a failed node.
func (e *Engine) Resume(ctx context.Context, ref Ref, by Actor) error {
	v, err := e.findToControl(ctx, ref, by)
	if err != nil {
		return err
	}
	err = v.record(ctx, func(log events) (event *Event, err error) {
		if superseded := v.superseded(log); superseded != "" && log.stop() != nil && log.end() == nil {
			return nil, fmt.Errorf("%w: %s", ErrConflict, superseded)
		}
		epoch := log.epoch()
		// A killed run has no stop to undo, but its writers must learn that it is late.
		if log.stop() != nil || log.end() == nil && epoch == 0 {
			event, epoch = &Event{Kind: EventResume, Actor: by}, len(log)+1
		} else if log.end() != nil {
			return nil, nil
		}
		if err := e.writeMarkers(ctx, v.ID, v.definition, epoch); err != nil {
			return nil, err
		}
		return event, e.activate(ctx, v.header, epoch)
	})
	if err != nil {
		return err
	}
	// The run is listed on both sides of the decision, as when it was numbered.
	if err := e.activate(ctx, v.header, v.events().epoch()); err != nil {
		return err
	}
	return e.Advance(ctx, ref)
}

// findToControl makes sure that an operator's event follows the store's log, and not a forgotten one.
func (e *Engine) findToControl(ctx context.Context, ref Ref, by Actor) (*view, error) {
	if err := checkRemark(by.User, by.Comment); err != nil {
		return nil, err
	}
	v, err := e.find(ctx, ref)
	if err != nil {
		return nil, err
	}
	return v.confirmed(ctx)
}
