// Package daemon runs batches from the queue.
//
// It is five loops around a run.Worker, which holds all the protocol:
//
//	workers     take a message, run its batch, advance its run
//	heartbeat   says each second that the daemon and its attempts are alive
//	reconciler  queues again what lost messages and dead daemons left undone
//	notices     sends those that are due, whoever ended their run
//	schedules   fires the ticks of those that fall to this daemon
//
// No loop waits for another, so a slow plan or a stuck batch cannot make a
// daemon look dead. A daemon keeps no state, and may be killed at any moment.
package daemon

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"runtime"
	"sync"
	"sync/atomic"
	"time"

	"github.com/rs/zerolog"
	"github.com/runnel-etl/runnel/internal/cores"
	"github.com/runnel-etl/runnel/pkg/queue"
	"github.com/runnel-etl/runnel/pkg/run"
	"github.com/runnel-etl/runnel/pkg/schedule"
	"github.com/runnel-etl/runnel/pkg/store"
	"golang.org/x/sync/semaphore"
)

const (
	reconcileInterval = run.HeartbeatInterval / 2
	// leaveTimeout bounds the last call to a store that may be away.
	leaveTimeout = 2 * time.Second
)

// Options configure a daemon. The zero value serves every run with a worker per core.
type Options struct {
	// Workers is how many batches run at once.
	Workers int
	// Only, if set, is the id of the one run to look after: that which a toolbelt follows.
	Only string
	// Abort, if set, cancels the running batches when it ends. That spends no attempts.
	Abort context.Context
	// Send, if set, delivers notices.
	Send run.Sender
	// Schedules, if set, has the daemon fire its share of them.
	Schedules *schedule.Keeper
	// Monitor, if set, gathers the daemon's metrics.
	Monitor *Monitor
	Log     zerolog.Logger
}

type daemon struct {
	worker  *run.Worker
	log     zerolog.Logger
	monitor *Monitor
	// beaten is when a heartbeat last reached the store.
	beaten atomic.Pointer[time.Time]
	// taking ends when no more work is to be taken, and working when that in hand is to be cancelled.
	taking, working context.Context
}

// Run works until ctx ends, then lets the running batches finish and returns
// nil. It outlasts outages, and fails only if the store or queue cannot be used at all.
func Run(ctx context.Context, engine *run.Engine, options Options) error {
	if options.Workers < 0 {
		return fmt.Errorf("%w: a daemon needs at least one worker", run.ErrInvalid)
	}
	workers := cmp.Or(options.Workers, cores.Count())
	working := cmp.Or(options.Abort, context.WithoutCancel(ctx))
	taking, stopTaking := context.WithCancelCause(ctx)
	defer stopTaking(nil)
	defer context.AfterFunc(working, func() { stopTaking(nil) })()

	worker := engine.NewWorker(workers, options.Only)
	d := &daemon{worker: worker, log: options.Log.With().Str("daemon", worker.Name()).Logger(), taking: taking, working: working}
	d.watchWith(options.Monitor, workers)
	defer d.leave()
	if err := d.announce(); err != nil || taking.Err() != nil {
		return err
	}
	d.log.Info().Int("workers", workers).Msg("daemon started")

	alive, stopUpkeep := context.WithCancel(context.WithoutCancel(ctx))
	var upkeep, work sync.WaitGroup
	upkeep.Go(func() { d.every(alive, run.HeartbeatInterval, "heartbeat failed", d.beat) })
	upkeep.Go(func() {
		d.every(alive, reconcileInterval, "could not check the running batches", worker.CancelUnwanted)
	})
	work.Go(d.reconcile)
	if options.Send != nil {
		work.Go(func() { d.sendNotices(engine, options.Send) })
	}
	if options.Schedules != nil {
		work.Go(func() { d.tendSchedules(options.Schedules) })
	}
	inHand := semaphore.NewWeighted(int64(workers * run.BatchesPerSlot))
	for range workers {
		work.Go(func() { stopTaking(d.work(inHand, &work)) })
	}
	work.Wait()
	stopUpkeep()
	upkeep.Wait()
	if cause := context.Cause(taking); errors.Is(cause, queue.ErrClosed) {
		return cause
	}
	return nil
}

// announce writes the first heartbeat, without which the daemon's attempts would look dead.
func (d *daemon) announce() error {
	for {
		err := d.beat(d.taking)
		if err == nil || d.taking.Err() != nil {
			return nil
		}
		if !errors.Is(err, store.ErrUnavailable) && !errors.Is(err, store.ErrNotCreated) {
			return err
		}
		d.report(d.taking, err, "waiting for the store")
		sleep(d.taking, run.HeartbeatInterval)
	}
}

func (d *daemon) beat(ctx context.Context) error {
	err := d.worker.Beat(ctx)
	if err == nil {
		d.beaten.Store(new(time.Now()))
	}
	return err
}

// sendNotices lets a round in hand finish when the daemon drains, as a batch does.
func (d *daemon) sendNotices(engine *run.Engine, send run.Sender) {
	counted := func(ctx context.Context, notice run.Notice) error {
		err := send(ctx, notice)
		d.monitor.countNotice(err)
		return err
	}
	for sleep(d.taking, reconcileInterval) {
		d.report(d.working, engine.SendNotices(d.working, counted), "could not send notices")
	}
}

func (d *daemon) leave() {
	ctx, cancel := context.WithTimeout(context.Background(), leaveTimeout)
	defer cancel()
	d.report(ctx, d.worker.Leave(ctx), "could not remove the heartbeat")
	d.log.Info().Msg("daemon stopped")
}

// work computes one batch after another, and leaves each to finish while it takes the next.
// It returns an error only if the queue is closed.
func (d *daemon) work(inHand *semaphore.Weighted, finishing *sync.WaitGroup) error {
	const failure = "a batch is left to the reconciler"
	// The kernel gives a busy thread a core of its own, but may put one that has rested beside another.
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	for inHand.Acquire(d.taking, 1) == nil {
		var finish func() error
		delivery, err := d.worker.Receive(d.taking)
		switch {
		case errors.Is(err, queue.ErrClosed):
			return err
		case err != nil:
			d.report(d.taking, err, "could not receive a message")
			sleep(d.taking, reconcileInterval)
		default:
			finish, err = d.worker.Handle(d.working, delivery)
			d.report(d.working, err, failure)
		}
		if finish == nil {
			inHand.Release(1)
			continue
		}
		finishing.Go(func() {
			defer inHand.Release(1)
			d.report(d.working, finish(), failure)
		})
	}
	return nil
}

// reconcile gives each run a goroutine, so that one whose planning hangs holds up no other.
func (d *daemon) reconcile() {
	defer d.worker.Drain()
	var busy sync.Map
	var rounds sync.WaitGroup
	defer rounds.Wait()
	round := func(ctx context.Context) error {
		ids, err := d.worker.Survey(ctx)
		for _, id := range ids {
			if _, already := busy.LoadOrStore(id, true); !already {
				rounds.Go(func() {
					defer busy.Delete(id)
					d.report(ctx, d.worker.Reconcile(ctx, id), "could not reconcile a run")
				})
			}
		}
		return err
	}
	const failure = "could not look for work"
	d.report(d.taking, round(d.taking), failure)
	d.every(d.taking, reconcileInterval, failure, round)
}

// every calls do after each interval, until ctx ends.
func (d *daemon) every(ctx context.Context, interval time.Duration, failure string, do func(context.Context) error) {
	for sleep(ctx, interval) {
		d.report(ctx, do(ctx), failure)
	}
}

// report logs an error, unless it only says that ctx has ended.
func (d *daemon) report(ctx context.Context, err error, message string) {
	if err != nil && ctx.Err() == nil {
		d.monitor.CountOutage(err)
		d.log.Warn().Err(err).Msg(message)
	}
}

// sleep reports whether ctx outlasted the pause.
func sleep(ctx context.Context, pause time.Duration) bool {
	select {
	case <-time.After(pause):
	case <-ctx.Done():
	}
	return ctx.Err() == nil
}
