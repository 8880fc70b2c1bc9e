package run

import (
	"cmp"
	"time"

	"github.com/runnel-etl/runnel/pkg/node"
	"github.com/runnel-etl/runnel/pkg/table"
)

// step is one decision about a node. It closes what came before and says what
// comes next, so that a stage costs one put-once:
//
//	first step   Inputs + Plan
//	next steps   Seal   + Plan
//	last step    Seal   + Output, Failure, Omitted or Held
type step struct {
	At time.Time `json:"at"`

	// Inputs has an entry per input of the node, which is nil for one that this run produces.
	Inputs []*pinnedInput `json:"inputs,omitempty"`
	Seal   *seal          `json:"seal,omitempty"`

	Plan    *plan        `json:"plan,omitempty"`
	Output  *node.Output `json:"output,omitempty"`
	Failure string       `json:"failure,omitempty"`
	// Skipped marks a failure that only follows from that of a parent.
	Skipped bool `json:"skipped,omitempty"`
	// Omitted ends a branch whose condition was not true, and Held a node that waits for an approval. Note says more.
	Omitted bool   `json:"omitted,omitempty"`
	Held    bool   `json:"held,omitempty"`
	Note    string `json:"note,omitempty"`
	// Withheld is an output that a check failed or held. People may look at it, and no node may read it.
	Withheld *node.Output `json:"withheld,omitempty"`
	// Recalled is the id of the run that was pinned for a comparison.
	Recalled string `json:"recalled,omitempty"`
}

// endsAtOnce reports whether a step that is being proposed needs no planning.
func (s *step) endsAtOnce() bool { return s.Failure != "" || s.Output != nil || s.Omitted || s.Held }

// result returns the output that people may look at, or nil.
func (s *step) result() *node.Output { return cmp.Or(s.Output, s.Withheld) }

func (s *step) isFinal() bool { return s.Plan == nil }

// pinnedInput is a table of another run.
type pinnedInput struct {
	RunID  string       `json:"run_id"`
	Number int          `json:"number"`
	Table  *table.Table `json:"table"`
}

// plan is a stage to run.
type plan struct {
	Stage node.Stage `json:"stage"`
	// Window is how many of its batches are queued or running at once.
	Window int `json:"window"`
	// Publish is set in the engine's own stage that moves this output's files into place.
	Publish *node.Output `json:"publish,omitempty"`
	// Intake is set if the stage takes rows from a dataset or a stream.
	Intake *intake `json:"intake,omitempty"`
	// Adopted holds, by position, the batches that an earlier run has done.
	Adopted map[int]sealedBatch `json:"adopted,omitempty"`
}

// seal chooses the attempt that stands for each batch, up to the first that failed.
type seal struct {
	Batches []sealedBatch `json:"batches,omitempty"`
}

type sealedBatch struct {
	// RunID is set if the attempt is another run's.
	RunID       string       `json:"run_id,omitempty"`
	Attempt     string       `json:"attempt"`
	Fingerprint string       `json:"fingerprint,omitempty"`
	Result      *node.Result `json:"result"`
}
