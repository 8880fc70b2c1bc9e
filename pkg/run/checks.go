package run

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/runnel-etl/runnel/pkg/node"
)

// awaitStage has no batches. It holds a node's staged files until the run's guards have passed.
const awaitStage = "wait for checks"

// conclude completes a step with what follows from the node's output.
func (n *nodeView) conclude(next *step, output *node.Output) {
	switch failed := output.Unpassed(node.CheckFails); {
	case output.Skipped:
		next.Omitted, next.Note = true, storable(output.SkipReason)
	case len(failed) > 0:
		next.Failure, next.Withheld = describeChecks(failed), output
	case len(output.Files) == 0 && output.Series == "" && output.Delivery == nil:
		next.Output = output
	case n.asks(output):
		next.Held, next.Withheld, next.Note = true, output, "a check asks for approval"
	case slices.ContainsFunc(n.run.nodes, n.isGuardedBy):
		next.Plan = &plan{Stage: node.Stage{Name: awaitStage, Auxiliary: true}, Publish: output}
	default:
		next.Plan = publishPlan(output)
	}
}

func publishPlan(output *node.Output) *plan {
	if output.Delivery != nil {
		return &plan{Stage: node.Stage{Name: node.DeliverStage, Batches: []node.Batch{*output.Delivery}, Auxiliary: true}, Window: 1, Publish: output}
	}
	return &plan{Stage: node.Stage{Name: publishStage, Batches: make([]node.Batch, 1), Auxiliary: true}, Window: 1, Publish: output}
}

func describeChecks(failed []node.CheckResult) string {
	texts := make([]string, len(failed))
	for i, check := range failed {
		texts[i] = fmt.Sprintf("check %q failed: %s", check.Name, check.Message)
	}
	return storable(strings.Join(texts, "; "))
}

func (n *nodeView) isGuardedBy(other *nodeView) bool { return other.Guards && other != n }

func asksForApproval(output *node.Output) bool {
	return output != nil && len(output.Unpassed(node.CheckAsks)) > 0
}

// asks reports whether an output of the node needs an approval that its run was not started with.
func (n *nodeView) asks(output *node.Output) bool {
	return asksForApproval(output) && !slices.Contains(n.run.Waived, n.Name)
}

// isGate reports whether the node has ended with a check that asks for approval.
func (n *nodeView) isGate() bool {
	final := n.final()
	return final != nil && final.Failure == "" && n.asks(final.result())
}

// awaitGuards returns the step that follows awaitStage, or nil while a guard has no verdict.
func (n *nodeView) awaitGuards(ctx context.Context, output *node.Output) (*step, error) {
	next := &step{Seal: &seal{}, Plan: publishPlan(output)}
	for _, guard := range n.run.nodes {
		if !n.isGuardedBy(guard) {
			continue
		}
		if err := guard.refresh(ctx); err != nil {
			return nil, err
		}
		switch latest, _ := guard.known().latest(); {
		case latest == nil || !latest.isFinal() && latest.Plan.Publish == nil:
			return nil, nil
		case slices.ContainsFunc(guard.known().values(), func(s *step) bool { return s.Plan != nil && s.Plan.Publish != nil }):
			// A guard that writes files has passed once they are fit to publish, whatever they then wait for.
		case latest.Failure != "":
			return &step{Seal: &seal{}, Skipped: true, Failure: fmt.Sprintf("not published, since node %q did not pass its checks", guard.Name)}, nil
		case latest.Held || guard.isGate():
			next = &step{Seal: &seal{}, Held: true, Note: fmt.Sprintf("not published until the checks of node %q are passed or approved", guard.Name)}
		}
	}
	return next, nil
}

// awaiting returns the nodes that may be waiting for a guard, of which no parent will tell them.
func (v *view) awaiting() []*nodeView {
	if !slices.ContainsFunc(v.nodes, func(n *nodeView) bool { return n.Guards }) {
		return nil
	}
	return slices.DeleteFunc(v.frontier(), func(n *nodeView) bool { return !n.Writes })
}

// passOver returns the only step of a node that is not to run because of how a producer ended, or nil.
func (v *view) passOver(producers []*nodeView) (only *step) {
	for _, producer := range producers {
		switch final := producer.final(); {
		case final.Failure != "":
			return nil
		case final.Omitted:
			only = &step{Omitted: true, Note: fmt.Sprintf("node %q was skipped", producer.Name)}
		case only == nil && (final.Held || asksForApproval(final.Output) && !slices.Contains(v.Waived, producer.Name)):
			only = &step{Held: true, Note: fmt.Sprintf("node %q waits for approval", producer.Name)}
		}
	}
	return only
}

// gates returns the gates of a run whose nodes have ended: its nodes that ask
// for approval, then the manual nodes whose inputs it has written.
func (v *view) gates() (gates []string) {
	for _, n := range v.nodes {
		if n.isGate() {
			gates = append(gates, n.Name)
		}
	}
	for _, gate := range v.Gates {
		lacking := func(name string) bool { return v.byName[name] != nil && v.byName[name].output() == nil }
		if !slices.ContainsFunc(v.GateInputs[gate], lacking) {
			gates = append(gates, gate)
		}
	}
	return gates
}
