package run

import (
	"cmp"
	"context"
	"errors"
	"sync/atomic"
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

// nodeView is what this process knows of a node in a run.
type nodeView struct {
	*outline
	run               *view
	parents, children []*nodeView

	// steps is nil until the parents have ended, since its keys follow from how they did.
	steps atomic.Pointer[chain[step]]
	open  atomic.Pointer[stage]

	// advancing admits one goroutine, which spares the store a race. It guards the fields below it.
	advancing     chan struct{}
	planningTries int
	saidWaiting   bool
}

// known returns the node's steps as of the last look.
func (n *nodeView) known() links[step] {
	if steps := n.steps.Load(); steps != nil {
		return steps.snapshot()
	}
	return links[step]{}
}

// final returns the node's last step, or nil if it is not known to have ended.
func (n *nodeView) final() *step {
	if latest, _ := n.known().latest(); latest != nil && latest.isFinal() {
		return latest
	}
	return nil
}

// output returns what the node is known to have produced for others to read, or nil.
func (n *nodeView) output() *node.Output {
	if final := n.final(); final != nil {
		return final.Output
	}
	return nil
}

func (n *nodeView) isHeld() bool { return n.final() != nil && n.final().Held }

// producers returns the copy behind each input that the node has chosen, leaving out those of collected runs.
func (n *nodeView) producers(ctx context.Context) (producers []*nodeView, err error) {
	steps := n.known().values()
	for i := 0; len(steps) > 0 && i < len(steps[0].Inputs); i++ {
		producer := n.run.byName[n.Inputs[i]]
		if pinned := steps[0].Inputs[i]; pinned != nil {
			if producer, err = n.run.engine.openNode(ctx, pinned.RunID, named(n.Inputs[i])); err != nil && !errors.Is(err, ErrNotFound) {
				return nil, err
			}
		}
		if producer != nil {
			producers = append(producers, producer)
		}
	}
	return producers, nil
}

// refresh reads the node's new steps and, if need be, those of its ancestors.
func (n *nodeView) refresh(ctx context.Context) error {
	if n.steps.Load() == nil {
		basis := []string{n.Name}
		for _, parent := range n.parents {
			if err := parent.refresh(ctx); err != nil || parent.final() == nil {
				return err
			}
			_, hash := parent.known().latest()
			basis = append(basis, hash)
		}
		n.steps.CompareAndSwap(nil, newChain(n.run.engine, "step/"+n.run.ID+"/"+hashOf(basis...), (*step).isFinal))
	}
	return n.steps.Load().refresh(ctx)
}

// current returns the stage that is planned and not sealed, or nil.
func (n *nodeView) current() *stage { return n.stageAt(n.known()) }

func (n *nodeView) stageAt(known links[step]) *stage {
	latest, hash := known.latest()
	if latest == nil || latest.isFinal() {
		n.open.Store(nil)
		return nil
	}
	open := n.open.Load()
	if open == nil || open.hash != hash {
		open = &stage{plan: latest.Plan, node: n, hash: hash, toRun: latest.Plan.unadopted()}
		n.open.Store(open)
	}
	return open
}

// stages returns all the node's stages so far.
func (n *nodeView) stages() []*stage {
	var stages []*stage
	for _, link := range n.known().all {
		if link.value == nil {
			continue
		}
		if link.value.Seal != nil {
			stages[len(stages)-1].seal = link.value.Seal
		}
		if link.value.Plan != nil {
			stages = append(stages, &stage{plan: link.value.Plan, node: n, hash: link.hash})
		}
	}
	return stages
}

func (n *nodeView) compiled() (*node.Compiled, error) {
	program, err := n.run.program()
	if err != nil {
		return nil, err
	}
	return program.Node(n.Name), nil
}
