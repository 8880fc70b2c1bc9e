package run

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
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

// maxDonors bounds how far back a re-run looks for batches to adopt.
const maxDonors = 32

// bequeath returns what a re-run takes over from this run and its follow-ups.
func (v *view) bequeath(ctx context.Context, redo Redo) (inheritance, error) {
	left := inheritance{Now: v.clock(), Starters: v.starters(), Waived: v.Waived, Redo: redo, Reads: v.readings(), Approvals: map[string]Approval{}}
	f, err := v.family(ctx)
	if err != nil {
		return left, err
	}
	if reason := f.superseded(v); reason != "" {
		return left, fmt.Errorf("%w: %s", ErrConflict, reason)
	}
	if redo.Changed && v.Follows != nil {
		return left, fmt.Errorf("%w: run %d works on approved tables; re-run run %d to take in changed files", ErrInvalid, v.number, f.root.number)
	}
	left.Donors = []string{v.ID}
	for _, member := range slices.Backward(f.members) {
		if v.Root == "" && member.Root == v.ID && member.summary().State == Running {
			return left, fmt.Errorf("%w: run %d, which follows run %d, is running; wait for it or stop it first", ErrConflict, member.number, v.number)
		}
		maps.Copy(left.Approvals, member.approvals(member.events()))
		if member.ID != v.ID {
			left.Donors = append(left.Donors, member.ID)
		}
	}
	left.Donors = append(left.Donors, v.Donors...)
	left.Donors = left.Donors[:min(len(left.Donors), maxDonors)]
	for _, name := range slices.Sorted(maps.Keys(left.Reads)) {
		if left.Reads[name], err = f.renew(ctx, left.Reads[name]); err != nil {
			return left, err
		}
	}
	return left, nil
}

// renew turns a reading of a follow-up that was re-run into one of its re-run, and refuses any other superseded run.
func (f *family) renew(ctx context.Context, reading Reading) (Reading, error) {
	other, err := f.root.engine.open(ctx, reading.RunID)
	if errors.Is(err, ErrNotFound) {
		return reading, nil // The node that reads it will say so.
	}
	if err != nil {
		return reading, err
	}
	if reason := other.superseded(other.events()); reason != "" && other.Root != f.root.ID {
		return reading, fmt.Errorf("%w: the run reads run %d, but %s", ErrConflict, other.number, reason)
	}
	if other, err = f.inPlaceOf(ctx, other.ID); err == nil {
		reading.RunID, reading.Run = other.ID, other.number
	}
	return reading, err
}
