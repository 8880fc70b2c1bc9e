package run

import (
	"fmt"
	"slices"
	"time"
)

// GateDecision is how a gate ended: GateApproved or GateRejected. A rejection's reason is its comment.
type GateDecision struct {
	Gate  string    `json:"gate"`
	State GateState `json:"state"`
	Actor
	At time.Time `json:"at"`
	// FollowUp is the number of the run that was released, if one has started.
	FollowUp int `json:"follow_up,omitempty"`
}

func (d *GateDecision) String() string {
	text := fmt.Sprintf("%s by %s", d.State, d.User)
	if d.Comment != "" {
		text += fmt.Sprintf(" (%s)", d.Comment)
	}
	return text
}

func (e *Event) releases() bool { return e.Kind == EventApprove && e.Last }

// verdict returns the event that ended a gate, or nil.
func (log events) verdict(gate string) *Event {
	position := slices.IndexFunc(log, func(e *Event) bool { return e.Gate == gate && (e.releases() || e.Kind == EventReject) })
	if position < 0 {
		return nil
	}
	return log[position]
}

// approval returns the event that released a gate, or nil.
func (log events) approval(gate string) *Event {
	if verdict := log.verdict(gate); verdict != nil && verdict.releases() {
		return verdict
	}
	return nil
}

// decision describes how a gate ended, or returns nil.
func (log events) decision(gate string) *GateDecision {
	verdict := log.verdict(gate)
	if verdict == nil {
		return nil
	}
	decision := &GateDecision{Gate: gate, State: GateRejected, Actor: verdict.Actor, At: verdict.At}
	if verdict.releases() {
		decision.State, decision.FollowUp = GateApproved, verdict.Reader
		if position := slices.IndexFunc(log, func(e *Event) bool { return e.Kind == EventPin && e.Gate == gate }); position >= 0 {
			decision.FollowUp = log[position].Reader
		}
	}
	return decision
}
