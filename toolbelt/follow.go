package toolbelt

import (
	"context"
	"fmt"
	"reflect"
	"sync"
	"time"

	"github.com/runnel-etl/runnel/daemon"
	"github.com/runnel-etl/runnel/internal/cores"
	"github.com/runnel-etl/runnel/pkg/run"
)

const noDaemonNotice = "No daemon is consuming batches, so the run will wait. Start one with: runnel daemon"

// mostEarlyInterpreters is enough for a short run. In a long one, their start matters little.
const mostEarlyInterpreters = 2

// follow shows a run's progress until it ends, doing its work too if the queue
// is in this process. An interrupt stops the run.
func (a *app) follow(interrupts interrupts, followed run.Summary) (*run.Status, error) {
	following, finish := context.WithCancelCause(interrupts.first)
	var background sync.WaitGroup
	defer background.Wait()
	defer finish(nil)
	working, abort := context.WithCancel(interrupts.second)
	defer abort()
	if a.settings.queue == "" {
		options := daemon.Options{Workers: a.settings.workers, Only: followed.ID, Abort: working, Log: a.log}
		cores.AddSpares()
		go a.python.Prepare(min(a.settings.workerCount(), mostEarlyInterpreters))
		background.Go(func() { finish(daemon.Run(following, a.engine, options)) })
	} else {
		background.Go(func() { a.watchForDaemons(following) })
	}
	progress := newProgress(a.stderr)
	status, err := a.engine.Follow(following, followed.Ref, progress.show)
	if err != nil && interrupts.first.Err() != nil {
		fmt.Fprintln(a.stderr, "Stopping. Running batches will finish; interrupt again to abandon them.")
		if err = a.engine.Stop(interrupts.second, followed.Ref, a.actor("interrupted")); err == nil {
			background.Wait()
			status, err = a.engine.Status(context.WithoutCancel(working), followed.Ref)
		} else if interrupts.second.Err() != nil {
			err = fmt.Errorf("interrupted again before the stop was stored, so daemons may carry on; stop it with: %s", commandFor(followed.Ref, "stop"))
		}
	} else if err != nil && following.Err() != nil {
		err = context.Cause(following)
	}
	progress.end()
	if err == nil && a.settings.queue == "" && interrupts.first.Err() == nil {
		status = a.sendNotices(interrupts.first, status)
	}
	return status, err
}

// warnIfNoDaemon takes one look, so a daemon that has just died on another host still counts.
func (a *app) warnIfNoDaemon(ctx context.Context, warning string) {
	if daemons, err := a.engine.Daemons(ctx); err == nil && len(daemons) == 0 {
		fmt.Fprintln(a.stderr, warning)
	}
}

// watchForDaemons says so when nobody is listening to the queue and no heartbeat moves.
func (a *app) watchForDaemons(ctx context.Context) {
	ticker := time.NewTicker(run.HeartbeatInterval * 3 / 2)
	defer ticker.Stop()
	for told := false; ; {
		before, _ := a.store.ListHeartbeats(ctx)
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
		}
		after, storeErr := a.store.ListHeartbeats(ctx)
		depth, queueErr := a.queue.Depth(ctx)
		absent := storeErr == nil && queueErr == nil && depth.Receivers == 0 && (len(after) == 0 || reflect.DeepEqual(before, after))
		if absent && !told {
			fmt.Fprintln(a.stderr, noDaemonNotice)
		}
		told = absent
	}
}

// followAndReport follows a run, prints how it ended, and returns that as an exit code.
func (a *app) followAndReport(interrupts interrupts, followed run.Summary, asJSON bool) error {
	status, err := a.follow(interrupts, followed)
	if err == nil {
		err = a.printStatus(status, asJSON, a.stderr)
	}
	switch {
	case err != nil || status.State == run.Succeeded || status.State == run.Approved:
		return err
	case status.State == run.Waiting:
		return exitCode(exitWaiting)
	case interrupts.first.Err() != nil:
		return exitCode(exitInterrupted)
	default:
		return exitCode(exitFailed)
	}
}
