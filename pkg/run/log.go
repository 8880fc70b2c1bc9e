package run

import (
	"context"
	"fmt"
	"time"
)

// EventKind says what happened to a run.
type EventKind string

// The kinds of event.
const (
	// EventStart opens a run's history. It is read from the run's definition, not its log.
	EventStart  EventKind = "start"
	EventStop   EventKind = "stop"
	EventResume EventKind = "resume"
	// EventEnd says that every node has ended.
	EventEnd EventKind = "end"
	// EventPublish says that a node's files will be moved into place, even if the run is then stopped.
	EventPublish EventKind = "publish"
	// EventApprove approves some units of a gate, and EventReject ends the gate.
	EventApprove EventKind = "approve"
	EventReject  EventKind = "reject"
	// EventRelease names the follow-up of a gate's last approval. It is in the log of the family's first run.
	EventRelease EventKind = "release"
	// EventSupersede names the re-run that takes this run's place.
	EventSupersede EventKind = "supersede"
	// EventReinstate undoes that, if the store has forgotten the re-run.
	EventReinstate EventKind = "reinstate"
	// EventPin says that another run reads this one's chunks.
	EventPin EventKind = "pin"
	// EventUnpin says that the run which pinned this one no longer needs it.
	EventUnpin EventKind = "unpin"
	// EventImport follows an imported run's history from its earlier store.
	EventImport EventKind = "import"
)

// Actor is who asked for something, and why.
type Actor struct {
	User    string `json:"user,omitempty"`
	Comment string `json:"comment,omitempty"`
}

// maxRemarkBytes limits a user's name together with a description or comment.
const maxRemarkBytes = 4000

func checkRemark(user, text string) error {
	if len(user)+len(text) > maxRemarkBytes {
		return fmt.Errorf("%w: a user's name and a description or comment may have %d bytes together", ErrInvalid, maxRemarkBytes)
	}
	return nil
}

// Event is an entry in a run's log. Rival events compete for one position, so
// each is decided knowing all those before it.
type Event struct {
	Kind EventKind `json:"kind"`
	At   time.Time `json:"at"`
	Actor

	// State and Gates are how the run ended.
	State State    `json:"state,omitempty"`
	Gates []string `json:"gates,omitempty"`
	// Node and Plan name the stage that publishes. No turn of its at the destination is before Turn.
	Node string `json:"node,omitempty"`
	Plan string `json:"plan,omitempty"`
	Turn int    `json:"turn,omitempty"`
	// ReaderID and Reader are the id and number of the run that pins this one.
	ReaderID string `json:"reader_id,omitempty"`
	Reader   int    `json:"reader,omitempty"`

	// Gate and Digest are what was decided on, and Units the hashes approved.
	Gate   string   `json:"gate,omitempty"`
	Digest string   `json:"digest,omitempty"`
	Units  []string `json:"units,omitempty"`
	// Last marks an approval that leaves no unit, and ByStart one that was given by starting a run from the gate.
	Last    bool `json:"last,omitempty"`
	ByStart bool `json:"by_start,omitempty"`
	// RunID is the run that the event starts, Nodes are its nodes, and Reads the copies that it reads.
	RunID string             `json:"run_id,omitempty"`
	Nodes []string           `json:"nodes,omitempty"`
	Reads map[string]Reading `json:"reads,omitempty"`
	// FromID is the run whose gate is released. ForCheck is set if that gate is a node whose check asked.
	FromID   string `json:"from_id,omitempty"`
	ForCheck bool   `json:"for_check,omitempty"`
}

func (e *Engine) newLog(id string) *chain[Event] { return newChain[Event](e, "log/"+id, nil) }

// events is a run's log.
type events []*Event

func (v *view) events() events { return v.log.snapshot().values() }

// readLog returns a run's log, without bringing the run into the cache.
func (e *Engine) readLog(ctx context.Context, id string) (events, error) {
	log := e.newLog(id)
	err := log.refresh(ctx)
	return log.snapshot().values(), err
}

// find returns the last event that matches and its position from 1, or nil and 0.
func (log events) find(matches func(*Event) bool) (*Event, int) {
	for i := len(log) - 1; i >= 0; i-- {
		if matches(log[i]) {
			return log[i], i + 1
		}
	}
	return nil, 0
}

// inForce returns the last event of a kind, unless one that undoes it has followed, or nil.
func (log events) inForce(kind, undoneBy EventKind) *Event {
	if event, _ := log.find(func(e *Event) bool { return e.Kind == kind || e.Kind == undoneBy }); event != nil && event.Kind == kind {
		return event
	}
	return nil
}

func (log events) stop() *Event { return log.inForce(EventStop, EventResume) }

func (log events) end() *Event {
	event, _ := log.find(func(e *Event) bool { return e.Kind == EventEnd })
	return event
}

// intent returns the event that commits a stage to publishing, or nil.
func (log events) intent(plan string) *Event {
	event, _ := log.find(func(e *Event) bool { return e.Kind == EventPublish && e.Plan == plan })
	return event
}

// epoch names the stretch since the run started or was last resumed.
func (log events) epoch() int {
	_, position := log.find(func(e *Event) bool { return e.Kind == EventResume })
	return position
}

// record appends the event that propose returns, unless that is nil. If another
// event takes the position first, it asks again.
func (v *view) record(ctx context.Context, propose func(events) (*Event, error)) error {
	for {
		known := v.log.snapshot()
		if err := v.checkNotRetired(known.values()); err != nil {
			return err
		}
		event, err := propose(known.values())
		if event == nil || err != nil {
			return err
		}
		if err := v.post(ctx, event, len(known.values())+1); err != nil {
			return err
		}
		event.At = now()
		won, err := v.log.extend(ctx, known, event)
		if err != nil {
			return err
		}
		if v.engine.announceChange(); won {
			v.audit(ctx, event)
			return nil
		}
		if err := v.refreshLog(ctx); err != nil {
			return err
		}
	}
}
