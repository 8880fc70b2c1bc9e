package run

import (
	"fmt"
	"time"

	"github.com/runnel-etl/runnel/pkg/node"
)

// Outcome is how an attempt ended. It is empty for one that has recorded no end.
type Outcome string

// The outcomes. The first three are a result for the batch; the others call for another attempt.
const (
	OutcomeSucceeded Outcome = "succeeded"
	// OutcomeFailed is an error of the node or its data.
	OutcomeFailed Outcome = "failed"
	// OutcomeGaveUp means that the batch may not be tried again.
	OutcomeGaveUp Outcome = "gave up"
	// OutcomeCrashed is node.ErrRetry.
	OutcomeCrashed Outcome = "crashed"
	// OutcomeUnavailable means that a file could not be reached.
	OutcomeUnavailable Outcome = "unavailable"
	// OutcomeReleased means that the attempt was cancelled or met an outage, through no fault of the batch.
	OutcomeReleased Outcome = "released"
	// OutcomeInterrupted means that it stepped aside, for a stop or to have its input repaired.
	OutcomeInterrupted Outcome = "interrupted"
)

// Attempt is one execution of a batch. It is recorded when it starts and, under another name, when it ends.
type Attempt struct {
	ID     string `json:"id"`
	Batch  int    `json:"batch"`
	Daemon string `json:"daemon"`
	// Beat is the daemon's last heartbeat that could not list the attempt.
	Beat    int64     `json:"beat"`
	Started time.Time `json:"started"`

	Ended       time.Time   `json:"ended,omitzero"`
	Outcome     Outcome     `json:"outcome,omitempty"`
	Failure     string      `json:"failure,omitempty"`
	Counts      node.Counts `json:"counts,omitzero"`
	Fingerprint string      `json:"fingerprint,omitempty"`
	// AdoptedFrom is the id of the earlier run that made the attempt, of which only the result is known.
	AdoptedFrom string `json:"adopted_from,omitempty"`
	// Log is the end of what the node logged, such as what Python printed.
	Log string `json:"log,omitempty"`
}

// recordNames differ so that a start which the store commits late cannot hide an end.
func (a *Attempt) recordNames() (start, end string) {
	prefix := batchPrefix(a.Batch) + a.ID + "/"
	return prefix + "0", prefix + "1"
}

// batchPrefix starts the names of a batch's records in its page.
func batchPrefix(batch int) string { return fmt.Sprintf("%02d/", batch%pageBatches) }

// attempts is the latest record of each attempt at one batch. The body of an end is its node.Result.
type attempts []record[Attempt]

// result returns the attempt that a seal would choose, or nil.
func (list attempts) result() (chosen *record[Attempt]) {
	for i := range list {
		switch list[i].Head.Outcome {
		case OutcomeSucceeded:
			return &list[i]
		case OutcomeFailed, OutcomeGaveUp:
			chosen = &list[i]
		}
	}
	return chosen
}

func (list attempts) succeeded() bool {
	result := list.result()
	return result != nil && result.Head.Outcome == OutcomeSucceeded
}
