package run

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/runnel-etl/runnel/pkg/node"
	"github.com/runnel-etl/runnel/pkg/queue"
	"golang.org/x/sync/semaphore"
)

// BatchesPerSlot is how many batches a worker may have in hand for each that computes. The others wait for the store to make their results durable.
const BatchesPerSlot = 4

// Worker is one daemon's part in the protocol. Package daemon calls it in loops.
type Worker struct {
	engine *Engine
	name   string
	slots  int
	only   string
	// room has a unit per batch in hand. A batch that runs alone takes them all.
	room     *semaphore.Weighted
	beat     atomic.Int64
	draining atomic.Bool
	// claiming holds the messages being weighed, so that a repeat cannot slip in before the start is recorded.
	claiming sync.Map
	patrol   patrol

	// Observe, if set before the first Handle, hears of each attempt's end, from many goroutines at once.
	Observe func(Attempt, *node.Result)
}

// NewWorker returns a worker that computes up to slots batches at once. If only is
// the id of a run, it reconciles that run and no other. It must Beat before it Handles.
func (e *Engine) NewWorker(slots int, only string) *Worker {
	return &Worker{
		engine: e, name: thisProcess().Host + "-" + e.options.NewID(), slots: slots, only: only,
		room: semaphore.NewWeighted(int64(slots * BatchesPerSlot)), patrol: patrol{last: time.Now()},
	}
}

// Name returns the name under which the worker's attempts are recorded.
func (w *Worker) Name() string { return w.name }

// Busy returns how many of the worker's slots are in use.
func (w *Worker) Busy() int {
	return min(w.slots, len(slices.DeleteFunc(w.engine.executions(), func(x *execution) bool { return x.worker != w })))
}

// QueueDepth asks the queue what is waiting in it.
func (w *Worker) QueueDepth(ctx context.Context) (queue.Depth, error) {
	return w.engine.options.Queue.Depth(ctx)
}

// Receive waits for a message to Handle.
func (w *Worker) Receive(ctx context.Context) (queue.Delivery, error) {
	return w.engine.options.Queue.Receive(ctx)
}

// Beat tells other processes that the worker and its attempts are alive.
func (w *Worker) Beat(ctx context.Context) error {
	// The number is raised before the attempts are listed: see Attempt.Beat.
	beat := heartbeat{
		Beat: w.beat.Add(1), Process: thisProcess(), Workers: w.slots,
		Reconciles: w.only == "" && !w.draining.Load(), Attempts: map[string]progress{},
	}
	for _, x := range w.engine.executions() {
		if x.worker == w {
			beat.Attempts[x.ID] = x.progress()
		}
	}
	return w.engine.store.PutHeartbeat(ctx, w.name, encodeHead(beat))
}

// Owns reports whether some duty falls to this daemon, as of its last Survey. Two may think so for a moment.
func (w *Worker) Owns(duty string) bool { return w.engine.peers.reconciler(duty) == w.name }

// Drain hands the worker's share of the runs to other daemons, from its next heartbeat.
func (w *Worker) Drain() { w.draining.Store(true) }

// Leave removes the heartbeat, so that nobody waits to see it stop.
func (w *Worker) Leave(ctx context.Context) error { return w.engine.store.DeleteHeartbeat(ctx, w.name) }

// Survey looks at the other daemons, and returns the ids of the runs that this one should Reconcile.
func (w *Worker) Survey(ctx context.Context) ([]string, error) {
	e := w.engine
	e.evictIdleViews()
	if err := errors.Join(e.relist(ctx), e.peers.observe(ctx, e.store)); err != nil || w.draining.Load() {
		return nil, err
	}
	if w.only != "" {
		return []string{w.only}, nil
	}
	entries, err := e.activeRuns(ctx, "")
	if err == nil {
		err = w.patrol.walk(ctx, e, entries)
	}
	var ids []string
	for _, entry := range entries {
		// A queue of its own gets no messages but those that the daemon sends.
		if !e.options.SharedQueue || e.peers.reconciler(entry.RunID) == w.name {
			ids = append(ids, entry.RunID)
		}
	}
	return slices.Compact(ids), err
}

// Reconcile does for a run what lost messages and dead daemons have left undone.
func (w *Worker) Reconcile(ctx context.Context, runID string) error {
	e := w.engine
	v, err := e.open(ctx, runID)
	if errors.Is(err, ErrNotFound) {
		return e.deactivateDropped(ctx, runID)
	}
	if err != nil || !v.dueForReconciling() {
		return err
	}
	// Sealing and planning need no queue, so they go on without one.
	depth, depthErr := e.options.Queue.Depth(ctx)
	return errors.Join(depthErr, v.reconcile(ctx, depthErr == nil && depth.Ready == 0))
}

// CancelUnwanted cancels the worker's attempts whose stage was sealed, or whose run was dropped, elsewhere.
func (w *Worker) CancelUnwanted(ctx context.Context) error {
	checked := map[string]bool{}
	for _, x := range w.engine.executions() {
		if x.worker != w || checked[x.stage.hash] {
			continue
		}
		checked[x.stage.hash] = true
		if s, err := w.engine.stageOf(ctx, x.message); err != nil {
			return err
		} else if s == nil {
			w.engine.cancelAttempts(x.stage.hash)
		}
	}
	return nil
}

func (e *Engine) execution(id string) *execution {
	e.mutex.Lock()
	defer e.mutex.Unlock()
	return e.running[id]
}

// executions returns the attempts that this process is running, in a repeatable order.
func (e *Engine) executions() []*execution {
	e.mutex.Lock()
	defer e.mutex.Unlock()
	return slices.SortedFunc(maps.Values(e.running), func(a, b *execution) int { return strings.Compare(a.ID, b.ID) })
}

func (e *Engine) cancelAttempts(plan string) {
	for _, x := range e.executions() {
		if x.stage.hash == plan {
			x.cancel()
		}
	}
}
