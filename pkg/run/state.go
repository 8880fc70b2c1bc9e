package run

import (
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
	// Waiting is the state of a run that succeeded, and left manual nodes for a later one.
	Waiting State = "waiting for approval"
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
	// NodeSkipped is the state of a node whose parent did not succeed.
	NodeSkipped NodeState = "skipped"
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
	// Gates names the manual nodes that a waiting run has left.
	Gates   []string  `json:"gates,omitempty"`
	Started time.Time `json:"started"`
	// Ended is when the last node ended. Stopped is when the stop in force was logged.
	Ended     time.Time `json:"ended,omitzero"`
	Stopped   time.Time `json:"stopped,omitzero"`
	StoppedBy Actor     `json:"stopped_by,omitzero"`
	// Origin is set if the run was imported.
	Origin *Origin `json:"origin,omitempty"`
}

func summarize(h *header, number int, log events) Summary {
	summary := Summary{
		Ref: Ref{Keyspace: h.Keyspace.Name, Number: number}, ID: h.ID, Script: h.Script,
		User: h.User, Description: h.Description, State: Running, Started: h.Started, Origin: h.Origin,
	}
	if end := log.end(); end != nil {
		summary.State, summary.Ended, summary.Gates = end.State, end.At, end.Gates
	}
	if stop := log.stop(); stop != nil {
		summary.State, summary.Stopped, summary.StoppedBy, summary.Gates = Stopped, stop.At, stop.Actor, nil
	}
	if log.retirement() != nil {
		summary.State, summary.Gates = Collected, nil
	}
	return summary
}

func (v *view) summary() Summary { return summarize(v.header, v.number, v.events()) }
