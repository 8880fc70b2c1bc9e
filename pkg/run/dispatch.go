package run

import (
	"context"
	"errors"
	"slices"
	"time"
)

const (
	minWindow       = 16
	windowPerWorker = 4

	// While the queue is busy, a batch that nobody has started is queued again after growing pauses.
	firstReminder = 2 * time.Second
	lastReminder  = 20 * time.Second

	reconcilePausePerNode = 4 * time.Millisecond
)

// message asks for a batch. It holds ids only, which are never reused.
type message struct {
	RunID string `json:"run"`
	Node  string `json:"node"`
	Plan  string `json:"plan"`
	Batch int    `json:"batch"`
}

// window returns how many batches of a stage to have in flight: enough to keep
// every worker busy, and few enough that another run's batches get their turn.
func (e *Engine) window(ctx context.Context, batches int) (int, error) {
	if batches <= minWindow {
		return minWindow, nil
	}
	err := e.peers.observe(ctx, e.store)
	return max(minWindow, windowPerWorker*e.peers.workers()), err
}

// dispatch queues some batches.
func (s *stage) dispatch(ctx context.Context, batches ...int) error {
	var messages [][]byte
	for _, batch := range batches {
		messages = append(messages, encodeHead(message{RunID: s.node.run.ID, Node: s.node.Name, Plan: s.hash, Batch: batch}))
	}
	if len(messages) == 0 {
		return nil
	}
	return s.engine().options.Queue.Publish(ctx, messages...)
}

// dispatchWindow queues the first batches that need an attempt.
func (s *stage) dispatchWindow(ctx context.Context) error {
	return s.dispatch(ctx, s.toRun[:min(s.Window, len(s.toRun))]...)
}

// dispatchAfter queues the batch that is a window after one that has succeeded.
// It reports whether that batch is still to be started, so that the stage is not complete.
func (s *stage) dispatchAfter(ctx context.Context, batch int) (untried bool, err error) {
	position, _ := slices.BinarySearch(s.toRun, batch)
	if position+s.Window >= len(s.toRun) {
		return false, nil
	}
	next := s.toRun[position+s.Window]
	if untried, err = s.untried(ctx, next); err != nil {
		return false, err
	}
	return untried, s.dispatch(ctx, next)
}

// dueForReconciling spaces out the rounds of a run with very many open nodes, each of which costs a few reads.
func (v *view) dueForReconciling() bool {
	if last := v.reconciled.Load(); last != nil && time.Since(*last) < time.Duration(len(v.frontier()))*reconcilePausePerNode {
		return false
	}
	v.reconciled.Store(new(time.Now()))
	return true
}

// reconcile does for a whole run what lost messages and dead daemons have left
// undone. With idle set, no message is thought to be waiting in the queue.
func (v *view) reconcile(ctx context.Context, idle bool) error {
	if err := v.refreshNodes(ctx); err != nil {
		return err
	}
	// Stages that are planned from here on are queued by their planners.
	frontier := v.frontier()
	var open []*stage
	for _, n := range frontier {
		if s := n.current(); s != nil && s.mayRun() {
			open = append(open, s)
		}
	}
	return errors.Join(
		sideBySide(v.engine, open, func(s *stage) error { return s.redispatch(ctx, idle) }),
		v.advance(ctx, frontier),
	)
}

// redispatch queues, of the first Window batches that lack a result, those that nobody is working on.
func (s *stage) redispatch(ctx context.Context, idle bool) error {
	remind := s.reminderDue() || idle
	var due []int
	var pace pace
	unfinished := map[int]attempts{}
	err := s.scan(ctx, func(index int, batch attempts) bool {
		if pace.add(batch); batch.result() != nil {
			return batch.succeeded()
		}
		if len(batch) > 0 || remind {
			due = append(due, index)
		}
		unfinished[index] = batch
		return len(unfinished) < s.Window
	})
	if err != nil {
		return err
	}
	patience := pace.patience()
	return s.dispatch(ctx, slices.DeleteFunc(due, func(index int) bool { return s.judge(unfinished[index], patience).wait })...)
}

func (s *stage) reminderDue() bool {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if time.Now().Before(s.remindAt) {
		return false
	}
	first := s.remindAt.IsZero()
	s.remindAfter = min(max(2*s.remindAfter, firstReminder), lastReminder)
	s.remindAt = time.Now().Add(s.remindAfter)
	return !first
}
