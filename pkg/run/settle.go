package run

import (
	"context"
	"errors"
	"slices"
	"time"
)

// settle winds up a run that has nothing left to do: it sweeps, logs the end and unlists the run.
func (v *view) settle(ctx context.Context) error {
	log := v.events()
	if idle, err := v.idle(ctx, log); !idle {
		return err
	}
	return v.settleIdle(ctx, log)
}

// settleUnlessBusy leaves the work to a goroutine that is already at it. The last few batches
// may all find the run idle, and settling reads every node's steps.
func (v *view) settleUnlessBusy(ctx context.Context) error {
	log := v.events()
	if idle, err := v.idle(ctx, log); !idle || !v.settling.CompareAndSwap(false, true) {
		return err
	}
	defer v.settling.Store(false)
	return v.settleIdle(ctx, log)
}

func (v *view) settleIdle(ctx context.Context, log events) error {
	// What follows is hard to take back, so it must rest on what the store holds now.
	if stands, err := v.stands(ctx); !stands {
		return err
	}
	marked := v.proveShared(ctx, outputFolders(v.Nodes...)) == nil
	err := v.windUp(ctx, log)
	// If the store forgot a decision meanwhile, the run is not over, and nobody else may ever look at it again.
	stands, checkErr := v.stands(ctx)
	if stands || v.engine.isGone(ctx, v.Keyspace, v.ID) {
		return err
	}
	if marked {
		err = errors.Join(err, v.engine.writeMarkers(ctx, v.ID, v.definition, 0))
	}
	return errors.Join(err, checkErr, v.engine.relist(ctx, v.header))
}

func (v *view) windUp(ctx context.Context, log events) error {
	if err := errors.Join(v.sweep(ctx, log), v.completeAudit(ctx)); err != nil {
		return err
	}
	if err := v.moveOwnCursors(ctx); err != nil {
		return err
	}
	if err := v.record(ctx, v.proposeEnd); err != nil {
		return err
	}
	// A run whose nodes have all ended is done, however often it is resumed.
	if v.outcome() != Running {
		log = v.events()
		if err := v.unpinRecalled(ctx); err != nil {
			return err
		}
	}
	if err := v.startHeirs(ctx, log); err != nil {
		return err
	}
	// A follow-up's releases are logged in its root, which is listed for them too.
	if v.Root != "" && slices.ContainsFunc(log, (*Event).releases) {
		if root, err := v.openRoot(ctx); err == nil {
			root.tidyUp(ctx)
		}
	}
	return v.engine.deactivate(ctx, v.ID, func(entry activeRun) bool {
		return entry.Epoch <= len(log) || time.Since(entry.At) > resumeGrace
	})
}

// idle reports whether every node has ended, or the run is stopped and no node is publishing.
func (v *view) idle(ctx context.Context, log events) (bool, error) {
	if log.stop() != nil {
		err := v.refreshNodes(ctx)
		return err == nil && !v.publishing(), err
	}
	for _, n := range v.nodes {
		if err := n.refresh(ctx); err != nil || n.final() == nil {
			return false, err
		}
	}
	return true, nil
}

func (v *view) publishing() bool {
	return slices.ContainsFunc(v.nodes, func(n *nodeView) bool {
		s := n.current()
		return s != nil && s.Publish != nil && s.survivesStop()
	})
}

// outcome returns the state that the nodes add up to, whatever the log says.
func (v *view) outcome() State {
	state := Succeeded
	for _, n := range v.nodes {
		if final := n.final(); final == nil {
			return Running
		} else if final.Failure != "" {
			state = Failed
		}
	}
	if state == Succeeded && len(v.gates()) > 0 {
		return Waiting
	}
	return state
}

func (v *view) proposeEnd(log events) (*Event, error) {
	end := &Event{Kind: EventEnd, State: v.outcome()}
	if logged := log.end(); log.stop() != nil || end.State == Running || logged != nil && logged.State == end.State {
		return nil, nil
	}
	if end.State == Waiting {
		end.Gates = v.gates()
	}
	return end, nil
}

// tidyUp takes an ended run off the list again. A reconciler would too.
func (v *view) tidyUp(ctx context.Context) {
	if err := v.settle(ctx); err != nil {
		v.logger.Debug().Err(err).Msg("the run stays listed as active")
	}
}
