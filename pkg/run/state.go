package run

import (
	"context"
	"slices"
	"time"

	"github.com/runnel-etl/runnel/pkg/script"
)

// State is how far a run has come.
type State string

// The states of a run.
const (
	Running   State = "running"
	Succeeded State = "succeeded"
	Failed    State = "failed"
	Stopped   State = "stopped"
	// Waiting is the state of a run that succeeded, and has a gate that is not decided.
	Waiting State = "waiting for approval"
	// Approved and Rejected follow Waiting once no gate is open: all were approved, or one was rejected.
	Approved State = "approved"
	Rejected State = "rejected"
	// Superseded follows Waiting if a re-run has closed the gates.
	Superseded State = "superseded"
)

// Code returns the number that policies and clients know the state by.
func (s State) Code() script.RunStatus {
	switch s {
	case Running:
		return script.RunStart
	case Stopped:
		return script.RunStop
	}
	return script.RunComplete
}

// NodeState is how far a node or a batch has come.
type NodeState string

// The states of a node or a batch.
const (
	NodePending   NodeState = "pending"
	NodeRunning   NodeState = "running"
	NodeSucceeded NodeState = "succeeded"
	NodeFailed    NodeState = "failed"
	// NodeSkipped is the state of a node whose parent did not succeed, or whose condition was not true.
	NodeSkipped NodeState = "skipped"
	// NodeHeld is the state of a node that a check has left for a later run.
	NodeHeld NodeState = "held"
	// NodeStopped is the state of all that is unfinished in a stopped run.
	NodeStopped NodeState = "stopped"
)

// Code returns the number that policies and clients know the state by.
func (s NodeState) Code() script.NodeStatus {
	switch s {
	case NodeRunning:
		return script.NodeStart
	case NodeSucceeded:
		return script.NodeSuccess
	case NodeFailed, NodeSkipped:
		return script.NodeFail
	case NodeStopped:
		return script.NodeRunStopReceived
	}
	return script.NodeNone
}

// Summary is a run as a listing shows it.
type Summary struct {
	Ref
	// ID is unique for all time, whereas a dropped keyspace's numbers are used again.
	ID          string `json:"id"`
	Script      string `json:"script"`
	User        string `json:"user,omitempty"`
	Description string `json:"description,omitempty"`
	State       State  `json:"state"`
	// Gates names the gates that a waiting run has open.
	Gates   []string  `json:"gates,omitempty"`
	Started time.Time `json:"started"`
	// Ended is when the last node ended. Stopped is when the stop in force was logged.
	Ended     time.Time `json:"ended,omitzero"`
	Stopped   time.Time `json:"stopped,omitzero"`
	StoppedBy Actor     `json:"stopped_by,omitzero"`

	// Decisions are those of the gates that have ended.
	Decisions []GateDecision `json:"decisions,omitempty"`
	// Follows is the run whose gate, FollowsGate, released this one. RerunOf is the run that this one supersedes.
	Follows     int    `json:"follows,omitempty"`
	FollowsGate string `json:"follows_gate,omitempty"`
	RerunOf     int    `json:"rerun_of,omitempty"`
	// Superseded is set once a re-run is logged, and SupersededBy once that has its number.
	Superseded   bool `json:"superseded,omitempty"`
	SupersededBy int  `json:"superseded_by,omitempty"`
	// Origin is set if the run was imported.
	Origin *Origin `json:"origin,omitempty"`
}

func summarize(h *header, number int, log events) Summary {
	summary := Summary{
		Ref: Ref{Keyspace: h.Keyspace.Name, Number: number}, ID: h.ID, Script: h.Script,
		User: h.User, Description: h.Description, State: Running, Started: h.Started, Origin: h.Origin,
	}
	summary.addKin(h, log)
	if end := log.end(); end != nil {
		summary.State, summary.Ended = end.State, end.At
		summary.addGates(end.Gates, log)
	}
	if stop := log.stop(); stop != nil {
		summary.State, summary.Stopped, summary.StoppedBy, summary.Gates = Stopped, stop.At, stop.Actor, nil
	}
	if log.retirement() != nil || h.Purged {
		summary.State, summary.Gates = Collected, nil
	}
	return summary
}

func (s *Summary) addKin(h *header, log events) {
	if h.Follows != nil {
		s.Follows, s.FollowsGate = h.Follows.Number, h.Follows.Gate
	}
	if h.Parent != nil {
		s.RerunOf = h.Parent.Number
	}
	s.Superseded, s.SupersededBy = log.supersession() != nil, log.successor()
}

// addGates takes a run that ended as waiting to the state that its gates have come to.
func (s *Summary) addGates(gates []string, log events) {
	for _, gate := range gates {
		if decision := log.decision(gate); decision != nil {
			s.Decisions = append(s.Decisions, *decision)
		} else {
			s.Gates = append(s.Gates, gate)
		}
	}
	switch {
	case len(gates) == 0 || len(s.Gates) > 0 && !s.Superseded:
	case slices.ContainsFunc(s.Decisions, func(d GateDecision) bool { return d.State == GateRejected }):
		s.State, s.Gates = Rejected, nil
	case len(s.Gates) > 0:
		s.State, s.Gates = Superseded, nil
	default:
		s.State = Approved
	}
}

func (v *view) summary() Summary { return summarize(v.header, v.number, v.events()) }

// readSummary returns a run's summary, without bringing the run into the cache.
func (e *Engine) readSummary(ctx context.Context, id string, number int) (Summary, error) {
	stored, err := e.readDefinition(ctx, id)
	if err != nil {
		return Summary{}, err
	}
	log, err := e.readLog(ctx, id)
	return summarize(&stored.Head, number, log), err
}
