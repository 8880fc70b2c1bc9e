package run

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/runnel-etl/runnel/pkg/queue"
)

// Handle runs the batch that a message names, unless it is done or live, and
// then advances its run. Ending ctx cancels the batch without spending an attempt.
// It may return once the batch needs no more memory or time on a core. Then finish is not nil, and the caller must call it for the rest.
func (w *Worker) Handle(ctx context.Context, delivery queue.Delivery) (finish func() error, err error) {
	x, err := w.claim(ctx, delivery.Body())
	// From here on the store says whether the batch needs a message, so this one can go whatever happened.
	if err := delivery.Ack(); err != nil {
		w.engine.log.Debug().Err(err).Msg("a message may be delivered again")
	}
	if x == nil {
		return nil, err
	}
	finish, computed := x.run(ctx)
	// A failure may call for a repair, which computes.
	if !computed || w.engine.options.Serial {
		return nil, finish()
	}
	return finish, nil
}

// stageOf returns the stage that a message names, or nil if that is no longer open.
func (e *Engine) stageOf(ctx context.Context, m message) (*stage, error) {
	v, err := e.open(ctx, m.RunID)
	if errors.Is(err, ErrNotFound) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	n, err := v.node(m.Node)
	if err != nil {
		return nil, err
	}
	if err := n.refresh(ctx); err != nil {
		return nil, err
	}
	if s := n.current(); s != nil && s.hash == m.Plan && m.Batch >= 0 && m.Batch < len(s.Stage.Batches) {
		return s, nil
	}
	return nil, nil
}

// claim records the start of an attempt, or returns nil if none is called for.
func (w *Worker) claim(ctx context.Context, body []byte) (*execution, error) {
	r, err := decode[message](body)
	if err != nil {
		return nil, fmt.Errorf("drop a message: %w", err)
	}
	if _, repeat := w.claiming.LoadOrStore(r.Head, true); repeat {
		return nil, nil
	}
	defer w.claiming.Delete(r.Head)
	// Room is taken before the start is recorded, so that a batch is never blamed for a death that it only waited through.
	for room := int64(1); ; room = int64(w.slots * BatchesPerSlot) {
		if err := w.room.Acquire(ctx, room); err != nil {
			return nil, err
		}
		s, verdict, err := w.weigh(ctx, r.Head)
		if s != nil && (!verdict.alone || room == int64(w.slots*BatchesPerSlot)) {
			return w.begin(ctx, s, r.Head, verdict, room)
		}
		if w.room.Release(room); s == nil {
			return nil, err
		}
	}
}

// weigh returns the message's stage, or nil if its batch needs no attempt now.
func (w *Worker) weigh(ctx context.Context, m message) (*stage, verdict, error) {
	e := w.engine
	s, err := e.stageOf(ctx, m)
	if s == nil || !s.mayRun() {
		return nil, verdict{}, err
	}
	if untried, err := s.untried(ctx, m.Batch); err != nil {
		return nil, verdict{}, err
	} else if untried {
		return s, verdict{}, nil
	}
	page, err := s.readPage(ctx, m.Batch/pageBatches, 0)
	if err != nil {
		return nil, verdict{}, err
	}
	batch := page[m.Batch%pageBatches]
	if batch.result() != nil {
		return nil, verdict{}, nil
	}
	// A daemon beats before it works, so heartbeats read after an attempt's start show its daemon.
	if slices.ContainsFunc(batch, func(r record[Attempt]) bool { return r.Head.Outcome == "" && e.execution(r.Head.ID) == nil }) {
		if err := e.peers.observe(ctx, e.store); err != nil {
			return nil, verdict{}, err
		}
	}
	var pace pace
	for _, neighbour := range page {
		pace.add(neighbour)
	}
	if v := s.judge(batch, pace.patience()); !v.wait {
		return s, v, nil
	}
	return nil, verdict{}, nil
}

// begin takes over the room that the caller holds.
func (w *Worker) begin(ctx context.Context, s *stage, m message, v verdict, room int64) (*execution, error) {
	x := w.newExecution(s, m, v, room)
	start, err := x.Attempt, error(nil)
	if s.runsOnce() && v.giveUp == "" {
		start, _, err = decideOn(ctx, w.engine, s.onlyAttemptKey(m.Batch), x.Attempt)
	}
	if err == nil {
		// A loser records the winner's start, in case the winner died before it could.
		name, _ := start.recordNames()
		err = w.engine.store.Put(ctx, s.partition(m.Batch/pageBatches), name, encodeHead(start))
	}
	if err != nil || start.ID != x.ID {
		x.leave()
		return nil, err
	}
	return x, nil
}

// onlyAttemptKey names the decision that keeps two workers with the same message from both running code that must run once.
func (s *stage) onlyAttemptKey(batch int) string {
	return fmt.Sprintf("once/%s/%s/%d", s.node.run.ID, s.hash, batch)
}
