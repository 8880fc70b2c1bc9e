package run

import (
	"context"
	"fmt"
	"slices"
	"strings"
)

// Decision is an operator's word on a gate, and what they had seen.
type Decision struct {
	Run  Ref
	Gate string
	// Actor's comment is the reason for a rejection.
	Actor
	// Digest is Gate.Digest as it was shown. Approving all units needs it; otherwise it is checked if set.
	Digest string
	// Units has the Unit.Hash of each unit to approve. None means all.
	Units []string
}

// ApprovalResult is what came of an approval.
type ApprovalResult struct {
	// Remaining counts the units that still need an approval. At 0 the gate is released.
	Remaining int `json:"remaining"`
	// FollowUp is the run that the release started. It is nil if all that follows the gate waits for another too.
	FollowUp *Summary `json:"follow_up,omitempty"`
	// Repeated is set if the gate had been released before, so that this approval added nothing.
	Repeated bool `json:"repeated,omitempty"`
}

// Approve approves some or all units of a gate. The approval that leaves none
// releases the gate, and starts one follow-up run on exactly the content approved.
// Approving a released gate again returns that same run.
//
// It refuses with ErrStale content that the gate does not hold, with ErrForbidden
// a user whom it rules out, and with ErrConflict a gate that is not open.
func (e *Engine) Approve(ctx context.Context, decision Decision) (*ApprovalResult, error) {
	if decision.Digest == "" && len(decision.Units) == 0 {
		return nil, fmt.Errorf("%w: an approval names the units, or the digest, that were reviewed", ErrInvalid)
	}
	r, err := e.findReview(ctx, decision)
	if err != nil {
		return nil, err
	}
	v, result := r.run, &ApprovalResult{}
	if err := v.checkMayBeget(); err != nil {
		return nil, err
	}
	err = v.record(ctx, func(log events) (*Event, error) {
		event, err := r.proposeApproval(log, decision, result)
		if event != nil && event.Last {
			err = v.remind(ctx, log)
		}
		return event, err
	})
	if err != nil || result.Remaining > 0 {
		return result, err
	}
	followUp, err := v.release(ctx, v.events().approval(decision.Gate))
	if err != nil {
		return nil, fmt.Errorf("the gate is approved, but its follow-up run has yet to start: %w", err)
	}
	if followUp != nil {
		followUp.launch(ctx)
		result.FollowUp = new(followUp.summary())
	}
	v.tidyUp(ctx)
	return result, nil
}

func (e *Engine) findReview(ctx context.Context, decision Decision) (*review, error) {
	v, err := e.findToControl(ctx, decision.Run, decision.Actor)
	if err != nil {
		return nil, err
	}
	return v.review(ctx, decision.Gate)
}

func (r *review) proposeApproval(log events, decision Decision, result *ApprovalResult) (*Event, error) {
	gate := r.gate(log)
	if gate.State != GateOpen && gate.State != GateApproved {
		return nil, gate.conflict()
	}
	if err := checkApprover(gate.Name, decision.User, gate.NotBy); err != nil {
		return nil, err
	}
	chosen, err := gate.chosenUnits(decision)
	if err != nil {
		return nil, err
	}
	if *result = (ApprovalResult{Repeated: gate.State == GateApproved}); result.Repeated {
		return nil, nil
	}
	event := &Event{Kind: EventApprove, Actor: decision.Actor, Gate: gate.Name, Digest: gate.Digest}
	for _, table := range gate.Tables {
		for _, unit := range table.Units {
			if unit.Approval == nil && chosen[unit.Hash] {
				event.Units = append(event.Units, unit.Hash)
			} else if unit.Approval == nil && table.Feeds {
				result.Remaining++
			}
		}
	}
	if event.Last = result.Remaining == 0; event.Last {
		event.Reads = r.readings()
	} else if len(event.Units) == 0 {
		return nil, nil
	}
	return event, nil
}

func (g *Gate) conflict() error {
	return fmt.Errorf("%w: gate %q of %s is not open: %s", ErrConflict, g.Name, g.Run, g.Reason)
}

// checkApprover refuses a user who is among those that a gate rules out.
func checkApprover(gate, user string, notBy []string) error {
	if len(notBy) > 0 && isAmong(user, notBy) {
		return fmt.Errorf("%w: gate %q must be approved by someone other than whoever started the run (%s)",
			ErrForbidden, gate, strings.Join(notBy, ", "))
	}
	return nil
}

// isAmong counts a user without a name, who could be anyone.
func isAmong(user string, users []string) bool {
	user = strings.TrimSpace(user)
	return user == "" || slices.ContainsFunc(users, func(other string) bool { return strings.EqualFold(user, strings.TrimSpace(other)) })
}

// chosenUnits returns, for each unit's hash, whether a decision covers it.
func (g *Gate) chosenUnits(decision Decision) (map[string]bool, error) {
	stale := fmt.Errorf("%w: gate %q of %s holds other content than was reviewed; review it again", ErrStale, g.Name, g.Run)
	if decision.Digest != "" && decision.Digest != g.Digest {
		return nil, stale
	}
	chosen := map[string]bool{}
	for _, table := range g.Tables {
		for _, unit := range table.Units {
			chosen[unit.Hash] = len(decision.Units) == 0
		}
	}
	for _, hash := range decision.Units {
		if _, held := chosen[hash]; !held {
			return nil, stale
		}
		chosen[hash] = true
	}
	return chosen, nil
}

// Reject ends a gate for good, with the decision's comment as the reason. Anyone may, the starter too.
func (e *Engine) Reject(ctx context.Context, decision Decision) error {
	if strings.TrimSpace(decision.Comment) == "" {
		return fmt.Errorf("%w: a rejection needs a reason", ErrInvalid)
	}
	r, err := e.findReview(ctx, decision)
	if err != nil {
		return err
	}
	return r.run.record(ctx, func(log events) (*Event, error) {
		gate := r.gate(log)
		// A gate that only waits for another can be rejected along with it.
		if undecided := slices.Contains(summarize(r.run.header, r.run.number, log).Gates, gate.Name); !undecided {
			return nil, gate.conflict()
		}
		if _, err := gate.chosenUnits(decision); err != nil {
			return nil, err
		}
		return &Event{Kind: EventReject, Actor: decision.Actor, Gate: gate.Name, Digest: gate.Digest}, nil
	})
}
