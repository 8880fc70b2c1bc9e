package run

import "context"

// publishStage is the name of the stage that follows a node's own, if it wrote files.
const publishStage = "publish"

// advance takes some nodes as far as they can go, then the nodes that this makes ready.
func (v *view) advance(ctx context.Context, from []*nodeView) error {
	visit := func(n *nodeView) error { return n.advance(ctx) }
	if err := v.walk(from, visit); err != nil {
		return err
	}
	if err := v.walk(v.awaiting(), visit); err != nil {
		return err
	}
	return v.settleUnlessBusy(ctx)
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
		if open := n.current(); open != nil && len(open.toRun) > 0 {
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
	case open.Stage.Name == awaitStage:
		return n.awaitGuards(ctx, open.Publish)
	default:
		next, err = open.close(ctx)
	}
	if next == nil || err != nil || next.endsAtOnce() {
		return next, err
	}
	return next, n.planNext(ctx, append(known.values(), next))
}

func (n *nodeView) logStep(s *step) {
	log := n.run.logger.With().Str("node", n.Name).Logger()
	switch {
	case s.Plan != nil:
		log.Debug().Str("stage", s.Plan.Stage.Name).Int("batches", len(s.Plan.Stage.Batches)).Msg("stage planned")
	case s.Output != nil:
		log.Info().Int64("rows", s.Output.Counts.Written).Msg("node succeeded")
	case s.Failure == "":
		log.Info().Str("reason", s.Note).Msg("node left out")
	default:
		log.Info().Str("failure", s.Failure).Msg("node failed")
	}
}

// launch queues a stored run's first batches. A reconciler will do whatever this fails to.
func (v *view) launch(ctx context.Context) {
	if err := v.advance(ctx, v.frontier()); err != nil {
		v.logger.Warn().Err(err).Msg("the run is stored, but its first batches are not queued yet")
	}
}
