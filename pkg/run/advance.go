package run

import (
	"context"
	"errors"

	"github.com/runnel-etl/runnel/pkg/location"
	"github.com/runnel-etl/runnel/pkg/node"
)

// publishStage is the name of the stage that follows a node's own, if it wrote files.
const publishStage = "publish"

// advance takes some nodes as far as they can go, then the nodes that this makes ready.
func (v *view) advance(ctx context.Context, from []*nodeView) error {
	if err := v.walk(from, func(n *nodeView) error { return n.advance(ctx) }); err != nil {
		return err
	}
	return v.settle(ctx)
}

// advance decides the node's steps until one has to wait for batches or inputs.
func (n *nodeView) advance(ctx context.Context) error {
	select {
	case n.advancing <- struct{}{}:
		defer func() { <-n.advancing }()
	case <-ctx.Done():
		return ctx.Err()
	}
	for {
		if err := n.refresh(ctx); err != nil || n.steps.Load() == nil {
			return err
		}
		known := n.known()
		latest, hash := known.latest()
		if latest != nil && latest.isFinal() {
			return nil
		}
		next, err := n.propose(ctx, known)
		if next == nil || err != nil {
			return err
		}
		next.At = now()
		won, err := n.steps.Load().extend(ctx, known, next)
		if err != nil {
			return err
		}
		if !won {
			continue
		}
		n.run.engine.cancelAttempts(hash)
		n.logStep(next)
		if open := n.current(); open != nil && len(open.Stage.Batches) > 0 {
			return open.dispatchWindow(ctx)
		}
	}
}

// propose returns the step that follows those known, or nil if it is too soon to say.
func (n *nodeView) propose(ctx context.Context, known links[step]) (next *step, err error) {
	open := n.stageAt(known)
	switch {
	case n.run.events().stop() != nil && (open == nil || !open.survivesStop()):
		return nil, nil
	case open == nil:
		next, err = n.chooseInputs(ctx)
	default:
		next, err = open.close(ctx)
	}
	if next == nil || err != nil || next.Failure != "" || next.Output != nil {
		return next, err
	}
	return next, n.planNext(ctx, append(known.values(), next))
}

// planNext completes the last of the steps with a plan, an output or a failure.
func (n *nodeView) planNext(ctx context.Context, steps []*step) error {
	next := steps[len(steps)-1]
	stage, output, err := n.replay(ctx, steps)
	if errors.Is(err, location.ErrUnavailable) {
		if n.planningTries++; n.planningTries < maxUnavailable {
			return err
		}
	}
	switch {
	case isOutage(ctx, err):
		return err
	case err != nil:
		next.Failure = storable(n.run.engine.explainMissing(err).Error())
	case stage != nil:
		next.Plan = &plan{Stage: *stage}
		next.Plan.Window, err = n.run.engine.window(ctx, len(stage.Batches))
		return err
	case len(output.Files) > 0:
		stage := node.Stage{Name: publishStage, Batches: make([]node.Batch, 1), Auxiliary: true}
		next.Plan = &plan{Stage: stage, Window: 1, Publish: output}
	default:
		next.Output = output
	}
	return nil
}

// replay asks the node what follows the stages that these steps have sealed.
func (n *nodeView) replay(ctx context.Context, steps []*step) (*node.Stage, *node.Output, error) {
	compiled, err := n.compiled()
	if err != nil {
		return nil, nil, err
	}
	planner := node.Planner{Sizing: n.run.Sizing, Files: n.run.engine.files, RunNumber: n.run.number}
	for i, pinned := range steps[0].Inputs {
		if pinned != nil {
			planner.Inputs = append(planner.Inputs, pinned.Table)
		} else {
			planner.Inputs = append(planner.Inputs, n.run.byName[n.Inputs[i]].final().Output.Table)
		}
	}
	for i, closing := range steps[1:] {
		stage := &steps[i].Plan.Stage
		sealed := &node.Sealed{Stage: stage, Results: make([]*node.Result, len(stage.Batches))}
		for index, batch := range closing.Seal.Batches {
			sealed.Results[index] = batch.Result
		}
		planner.Sealed = append(planner.Sealed, sealed)
	}
	return compiled.Plan(ctx, planner)
}

func (n *nodeView) logStep(s *step) {
	log := n.run.logger.With().Str("node", n.Name).Logger()
	switch {
	case s.Plan != nil:
		log.Debug().Str("stage", s.Plan.Stage.Name).Int("batches", len(s.Plan.Stage.Batches)).Msg("stage planned")
	case s.Output != nil:
		log.Info().Int64("rows", s.Output.Counts.Written).Msg("node succeeded")
	default:
		log.Info().Str("failure", s.Failure).Msg("node failed")
	}
}
