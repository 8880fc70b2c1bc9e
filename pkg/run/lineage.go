package run

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/runnel-etl/runnel/pkg/location"
)

// kinship says which runs a follow-up or a re-run comes from. It is zero for a run that someone started.
type kinship struct {
	// Root is the id of the first run of a follow-up's family, and Follows the run whose gate released it.
	Root    string    `json:"root,omitempty"`
	Follows *relative `json:"follows,omitempty"`
	// Parent is the run that a re-run supersedes.
	Parent *relative `json:"parent,omitempty"`
}

type relative struct {
	ID     string `json:"id"`
	Number int    `json:"number"`
	Gate   string `json:"gate,omitempty"`
}

// inheritance is what a follow-up or a re-run takes over.
type inheritance struct {
	// Now is the value of time.Now(), which stays that of the first run.
	Now time.Time `json:"now,omitzero"`
	// Keyring is the id of the run that was given this very script, and so its credentials. Empty is this run.
	Keyring string `json:"keyring,omitempty"`
	// Starters are those who started the runs that it comes from.
	Starters []string `json:"starters,omitempty"`
	// Reads fixes, by producing node, the copies that are read from other runs. No policy is asked about those.
	Reads map[string]Reading `json:"reads,omitempty"`
	// Waived names the nodes whose checks asked for approval, and got it.
	Waived []string `json:"waived,omitempty"`
	// Donors are the runs whose batches it may adopt, nearest first.
	Donors []string `json:"donors,omitempty"`
	// Approvals are those given in the runs that it supersedes, by approvalKey.
	Approvals map[string]Approval `json:"approvals,omitempty"`
	Redo      Redo                `json:"redo,omitzero"`
}

// filesOf returns the files as a run may reach them: confined, and with no credentials that another script gave.
func (e *Engine) filesOf(id string, defined *definition) *location.Files {
	if e.files == nil { // An engine that only reads the store has none.
		return nil
	}
	return e.files.WithKeyring(cmp.Or(defined.Keyring, id)).Confined(defined.Confinement)
}

func (v *view) keyring() string { return cmp.Or(v.Keyring, v.ID) }

// Reading names one run's copy of a node's tables.
type Reading struct {
	RunID string `json:"run_id"`
	Run   int    `json:"run,omitempty"`
	// Content, if set, is the hash of the tables as they were approved.
	Content string `json:"content,omitempty"`
}

// clock returns the value of time.Now() in the run's expressions.
func (v *view) clock() time.Time { return cmp.Or(v.Now, v.Started) }

// starters returns all whom "not_by: starter" rules out.
func (v *view) starters() []string {
	if slices.Contains(v.Starters, v.User) {
		return v.Starters
	}
	return append(slices.Clone(v.Starters), v.User)
}

// askedStart returns the start nodes as the request had them.
func (d *definition) askedStart() []string {
	if d.StartNamed {
		return d.Start
	}
	return nil
}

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
			err = errors.Join(err, draft.sweep(ctx, nil), v.engine.erasePartition(ctx, definitionsPartition+draft.ID))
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

// isForgotten reports whether an error of opening an heir means that the store has lost
// its definition, though it kept the event that came after. A collected run leaves its header.
func isForgotten(err error) bool {
	return errors.Is(err, ErrNotFound) && !errors.Is(err, ErrCollected) && !errors.Is(err, errDropped) || errors.Is(err, errPagesLost)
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

// lenders returns the ids of the runs that the definition refers to.
func (v *view) lenders() (ids []string) {
	for _, reading := range v.Reads {
		ids = append(ids, reading.RunID)
	}
	for _, kin := range []*relative{{ID: v.Root}, v.Follows, v.Parent} {
		if kin != nil && kin.ID != "" {
			ids = append(ids, kin.ID)
		}
	}
	slices.Sort(ids)
	return slices.Compact(ids)
}

// launch queues a stored run's first batches. A reconciler will do whatever this fails to.
func (v *view) launch(ctx context.Context) {
	if err := v.advance(ctx, v.frontier()); err != nil {
		v.logger.Warn().Err(err).Msg("the run is stored, but its first batches are not queued yet")
	}
}
