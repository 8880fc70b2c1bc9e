package run

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/runnel-etl/runnel/pkg/script"
)

// Events returns a run's history, oldest first.
func (e *Engine) Events(ctx context.Context, ref Ref) ([]Event, error) {
	v, err := e.findHistory(ctx, ref)
	if err != nil {
		return nil, err
	}
	return v.history(), nil
}

// NodeChange is a node's start or end, with the code that Capillaries' clients know it by.
type NodeChange struct {
	At      time.Time
	Node    string
	Status  script.NodeStatus
	Comment string
}

// NodeChanges returns those so far, oldest first.
func (s *Status) NodeChanges() (changes []NodeChange) {
	for _, n := range s.Nodes {
		changes = append(changes, NodeChange{n.Started, n.Name, script.NodeStart, "started"})
		if n.State != NodePending && n.State != NodeRunning {
			changes = append(changes, NodeChange{cmp.Or(n.Ended, s.Stopped, s.Ended), n.Name, n.State.Code(), cmp.Or(n.Failure, string(n.State))})
		}
	}
	changes = slices.DeleteFunc(changes, func(c NodeChange) bool { return c.At.IsZero() })
	slices.SortStableFunc(changes, func(a, b NodeChange) int { return a.At.Compare(b.At) })
	return changes
}

// StageHistory is one stage of a node, and all that was tried in it.
type StageHistory struct {
	Name    string         `json:"name"`
	Batches []BatchHistory `json:"batches"`
	// Auxiliary marks a stage that only prepares, checks or publishes rows.
	Auxiliary bool `json:"auxiliary,omitempty"`
}

// BatchHistory is one batch of a stage.
type BatchHistory struct {
	Label string    `json:"label,omitempty"`
	State NodeState `json:"state"`
	// Sealed is the id of the attempt that stands for the batch, once the stage is sealed.
	Sealed string `json:"sealed,omitempty"`
	// Reused is set if the batch was adopted from an earlier run.
	Reused bool `json:"reused,omitempty"`
	// Attempts are oldest first.
	Attempts []Attempt `json:"attempts,omitempty"`
}

// Stages returns the stages of one node of a run so far, with every attempt.
func (e *Engine) Stages(ctx context.Context, ref Ref, nodeName string) ([]StageHistory, error) {
	v, err := e.find(ctx, ref)
	if err != nil {
		return nil, err
	}
	n, err := v.node(nodeName)
	if err != nil {
		return nil, err
	}
	if err := n.refresh(ctx); err != nil {
		return nil, err
	}
	var stages []StageHistory
	for _, s := range n.stages() {
		history := StageHistory{Name: s.Stage.Name, Auxiliary: s.Stage.Auxiliary}
		err := s.scan(ctx, func(index int, batch attempts) bool {
			history.Batches = append(history.Batches, s.batchHistory(index, batch))
			return true
		})
		if err != nil {
			return nil, err
		}
		stages = append(stages, history)
	}
	return stages, nil
}

func (s *stage) batchHistory(index int, batch attempts) BatchHistory {
	history := BatchHistory{Label: storable(s.Stage.Batches[index].Label), State: NodePending}
	_, history.Reused = s.Adopted[index]
	for _, attempt := range batch {
		history.Attempts = append(history.Attempts, attempt.Head)
	}
	slices.SortStableFunc(history.Attempts, func(a, b Attempt) int { return a.Started.Compare(b.Started) })
	if s.seal != nil && index < len(s.seal.Batches) {
		history.Sealed = s.seal.Batches[index].Attempt
	}
	switch {
	case batch.succeeded():
		history.State = NodeSucceeded
	case batch.result() != nil:
		history.State = NodeFailed
	case s.seal != nil:
		history.State = NodeSkipped
	case !s.mayRun():
		history.State = NodeStopped
	case len(batch) > 0:
		history.State = NodeRunning
	}
	return history
}

// history returns the run's events from its start, in whichever store that was.
func (v *view) history() []Event {
	history := []Event{*v.startEvent()}
	if v.Imported != nil {
		history = slices.Clone(v.Imported.History)
	}
	for _, event := range v.events().local() {
		history = append(history, *event)
	}
	return history
}

// local returns the log without the events that an import restated.
func (log events) local() events {
	return log[max(slices.IndexFunc(log, func(e *Event) bool { return e.Kind == EventImport }), 0):]
}

func (h *header) startEvent() *Event {
	return &Event{Kind: EventStart, At: h.Started, Actor: Actor{User: h.User, Comment: h.Description}}
}
