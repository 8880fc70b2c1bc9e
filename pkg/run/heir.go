package run

import (
	"cmp"
	"context"
	"errors"
	"slices"
)

// beget stores a run's definition and logs the event that propose returns with
// it, which alone brings the run into being. It returns once that is logged, or
// propose finds no need for it. The heir gets its number in startHeirs.
func (v *view) beget(ctx context.Context, propose func(events) (*Event, *view, error)) error {
	var drafts []*view
	// proposedAt holds the position that each draft's event bid for. It may yet stand while that is not known to be taken.
	proposedAt := map[*view]int{}
	mayStand := func(draft *view) bool { return proposedAt[draft] > len(v.events()) }
	proposeWithDraft := func(log events) (*Event, error) {
		event, heir, err := propose(log)
		if event == nil || err != nil {
			return nil, err
		}
		if heir != nil {
			drafts, event.RunID = append(drafts, heir), heir.ID
			if err := v.engine.storeDefinition(ctx, heir.header, heir.definition); err != nil {
				return nil, err
			}
		}
		if err = v.remind(ctx, log); err == nil {
			proposedAt[heir] = len(log) + 1
		}
		return event, err
	}
	err := v.record(ctx, proposeWithDraft)
	if isOutage(ctx, err) && slices.ContainsFunc(drafts, mayStand) {
		err = v.record(ctx, proposeWithDraft) // A second bid for the position settles what became of the first.
	}
	drafts = slices.DeleteFunc(drafts, mayStand)
	for _, draft := range drafts {
		if named, _ := v.events().find(func(e *Event) bool { return e.RunID == draft.ID }); named == nil {
			err = errors.Join(err, draft.discard(ctx))
		}
	}
	return err
}

// remind lists an ended run as active before its next event, so that a reconciler finishes what that begins.
func (v *view) remind(ctx context.Context, log events) error {
	return v.engine.activate(ctx, v.header, len(log)+1)
}

// begets reports whether an event calls for a run to be started.
func (e *Event) begets() bool {
	return e.releases() && !e.ByStart || e.Kind == EventSupersede && e.Reader == 0
}

// startHeirs does what the log's approvals and supersession call for. Anyone may repeat it.
func (v *view) startHeirs(ctx context.Context, log events) (err error) {
	for _, event := range log {
		var failed error
		switch {
		case !event.begets():
		case event.Kind == EventApprove:
			_, failed = v.release(ctx, event)
		default:
			_, failed = v.startRerun(ctx, event)
		}
		if !errors.Is(failed, ErrNotFound) && !isForgotten(failed) { // The heir is gone since.
			err = errors.Join(err, failed)
		}
	}
	return err
}

// startHeir numbers a run that an event has named, and pins what it reads.
func (e *Engine) startHeir(ctx context.Context, id string) (*view, error) {
	heir, err := e.open(ctx, id)
	if err == nil {
		heir, err = heir.confirmed(ctx)
	}
	if err != nil {
		return nil, err
	}
	for _, lender := range heir.lenders() {
		other, err := e.open(ctx, lender)
		if err == nil {
			err = heir.pin(ctx, other, nil)
		}
		// A run that is gone fails the node that reads it, which says so.
		if err != nil && !errors.Is(err, ErrNotFound) {
			return nil, err
		}
	}
	// A store that forgets the number from here on forgets the pins too, which their run's wind-up notices.
	if stands, err := heir.stands(ctx); !stands {
		return nil, cmp.Or(err, errForgotten)
	}
	if heir.events().end() == nil {
		heir.audit(ctx, heir.startEvent())
	}
	return heir, nil
}
