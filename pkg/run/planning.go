package run

import (
	"context"
	"errors"

	"github.com/runnel-etl/runnel/pkg/location"
	"github.com/runnel-etl/runnel/pkg/node"
	"github.com/runnel-etl/runnel/pkg/table"
)

// draft is what follows a node's steps, before anything is decided or pinned: a plan, an output or a failure.
type draft struct {
	plan    *plan
	output  *node.Output
	failure error
	// lenders are the runs that the plan adopts from.
	lenders []*view
	changes []SourceChange
}

// planNext completes the last of the steps with a plan, an output or a failure.
func (n *nodeView) planNext(ctx context.Context, steps []*step) error {
	next := steps[len(steps)-1]
	inputs, err := n.inputs(steps[0])
	if err != nil {
		next.Failure = storable(err.Error())
		return nil
	}
	d, err := n.draftNext(ctx, steps, inputs)
	if err != nil {
		return err
	}
	if errors.Is(d.failure, location.ErrUnavailable) {
		if n.planningTries++; n.planningTries < maxUnavailable {
			return d.failure
		}
	}
	switch {
	case d.failure != nil:
		next.Failure = storable(n.run.engine.explainMissing(d.failure).Error())
	case d.output != nil:
		n.conclude(next, d.output)
	default:
		for _, lender := range d.lenders {
			if err := n.run.pin(ctx, lender, nil); err != nil {
				return err
			}
		}
		next.Plan = d.plan
		next.Plan.Window, err = n.run.engine.window(ctx, len(d.plan.unadopted()))
	}
	return err
}

// inputs returns the table behind each of the node's inputs.
func (n *nodeView) inputs(first *step) ([]*table.Table, error) {
	compiled, err := n.compiled()
	if err != nil {
		return nil, err
	}
	inputs := make([]*table.Table, len(first.Inputs))
	for i, pinned := range first.Inputs {
		if pinned != nil {
			inputs[i] = pinned.Table
		} else {
			inputs[i] = n.run.byName[n.Inputs[i]].output().TableOf(compiled.Inputs[i].Side)
		}
	}
	return inputs, nil
}

// draftNext returns an error only for what says nothing about the node.
func (n *nodeView) draftNext(ctx context.Context, steps []*step, inputs []*table.Table) (*draft, error) {
	donors, err := n.donors(ctx)
	if err != nil {
		return nil, err
	}
	d := &draft{}
	if d.plan = n.keptIntake(steps, donors); d.plan != nil {
		if d.failure = n.hold(ctx, d.plan.Intake.Dataset, d.plan.Intake.Version, false); isOutage(ctx, d.failure) {
			return nil, d.failure
		}
		d.lenders, err = n.adopt(ctx, d.plan, steps, donors)
		return d, err
	}
	var next *node.Stage
	datasets := &datasetAccess{nodeView: n}
	if next, d.output, d.failure = n.replay(ctx, steps, inputs, datasets); isOutage(ctx, d.failure) {
		return nil, d.failure
	}
	if earlier := findSources(steps, donors); earlier != nil && readsFiles(next) {
		next, d.changes, d.failure = earlier.replan(n, next)
	} else if earlier != nil && d.failure != nil && earlier.position == len(steps)-1 && n.keepsFiles(earlier) {
		next, d.failure = &earlier.Stage, nil // A file that is gone is missed only if it has to be read.
	}
	if next != nil && d.failure == nil {
		if d.plan = (&plan{Stage: *next}); datasets.intake != (intake{}) {
			d.plan.Intake = &datasets.intake
		}
		d.lenders, err = n.adopt(ctx, d.plan, steps, donors)
	}
	return d, err
}

// replay asks the node what follows the stages that these steps have sealed.
func (n *nodeView) replay(ctx context.Context, steps []*step, inputs []*table.Table, datasets node.Datasets) (*node.Stage, *node.Output, error) {
	compiled, err := n.compiled()
	if err != nil {
		return nil, nil, err
	}
	planner := node.Planner{
		Inputs: inputs, Sizing: n.run.Sizing, Files: n.run.files, Datasets: datasets, RunNumber: max(n.run.number, n.run.After+1),
		Previous: func() (*node.Output, int, error) { return n.recall(ctx, steps[len(steps)-1]) },
	}
	for i, closing := range steps[1:] {
		stage := &steps[i].Plan.Stage
		sealed := &node.Sealed{Stage: stage, Results: make([]*node.Result, len(stage.Batches))}
		// A tentative stage is sealed only as far as its first failure, and what was adopted beyond that stands too.
		for index, batch := range steps[i].Plan.Adopted {
			sealed.Results[index] = batch.Result
		}
		for index, batch := range closing.Seal.Batches {
			sealed.Results[index] = batch.Result
		}
		planner.Sealed = append(planner.Sealed, sealed)
	}
	return compiled.Plan(ctx, planner)
}
