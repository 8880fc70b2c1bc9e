package run

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/runnel-etl/runnel/internal/cores"
	"github.com/runnel-etl/runnel/pkg/location"
	"github.com/runnel-etl/runnel/pkg/node"
	"github.com/runnel-etl/runnel/pkg/table"
)

// farewell is how long a cancelled attempt may take to record that it was.
const farewell = 2 * time.Second

// errInterrupted ends an attempt that should simply be made again.
var errInterrupted = errors.New("the attempt was interrupted")

// execution is an attempt that this process is running.
type execution struct {
	Attempt
	worker   *Worker
	stage    *stage
	message  message
	verdict  verdict
	room     int64
	unsynced lateSync

	// unwanted ends when the stage is sealed without this attempt.
	unwanted context.Context
	cancel   context.CancelFunc
	rows     atomic.Int64
	began    time.Time
	// moved is the time from began to the last sign of progress.
	moved atomic.Int64
	// remade is set once a publishing attempt has staged files of its own.
	remade atomic.Bool
	// publishedVersions is the detail of a publishing attempt's result.
	publishedVersions json.RawMessage
	tail              logTail
}

func (w *Worker) newExecution(s *stage, m message, v verdict, room int64) *execution {
	e := w.engine
	x := &execution{
		Attempt: Attempt{ID: e.options.NewID(), Batch: m.Batch, Daemon: w.name, Started: now()},
		worker:  w, stage: s, message: m, verdict: v, room: room, began: time.Now(),
	}
	x.unsynced.Blobs = e.store
	x.unwanted, x.cancel = context.WithCancel(context.Background())
	e.mutex.Lock()
	defer e.mutex.Unlock()
	e.running[x.ID] = x
	x.Beat = w.beat.Load()
	return x
}

func (x *execution) leave() {
	e := x.worker.engine
	e.mutex.Lock()
	defer e.mutex.Unlock()
	delete(e.running, x.ID)
	x.cancel()
	x.worker.room.Release(x.room)
}

func (x *execution) report(rows int) {
	x.rows.Add(int64(rows))
	x.moved.Store(int64(time.Since(x.began)))
}

func (x *execution) progress() progress {
	return progress{Rows: x.rows.Load(), Still: time.Since(x.began) - time.Duration(x.moved.Load())}
}

// run executes the attempt, and reports whether that went well. Then finish makes
// its chunks durable, records its end, and does what that makes due.
func (x *execution) run(ctx context.Context) (finish func() error, computed bool) {
	wanted, cancel := context.WithCancel(ctx)
	stop := context.AfterFunc(x.unwanted, cancel)
	result, err := x.work(wanted)
	return func() error {
		if err == nil {
			err = x.unsynced.finish(wanted, x.worker.engine)
		}
		ended, result := x.end(wanted, result, err)
		stop()
		cancel()
		if err := x.conclude(ctx, ended, result); err != nil {
			return fmt.Errorf("%s: node %q batch %d: %w", x.stage.node.run.ref(), x.stage.node.Name, x.Batch, err)
		}
		return nil
	}, err == nil
}

func (x *execution) conclude(ctx context.Context, ended Attempt, result *node.Result) error {
	if x.worker.Observe != nil {
		x.worker.Observe(ended, result)
	}
	lingering, stop := outlive(ctx)
	defer stop()
	err := x.stage.recordEnd(lingering, ended, result)
	x.leave()
	if err != nil || ctx.Err() != nil {
		return errors.Join(err, x.removeStaged(lingering))
	}
	return x.follow(ctx, ended)
}

// outlive returns a context that ends a little after ctx does.
func outlive(ctx context.Context) (context.Context, func()) {
	lingering, cancel := context.WithCancel(context.WithoutCancel(ctx))
	stop := context.AfterFunc(ctx, func() { time.AfterFunc(farewell, cancel) })
	return lingering, func() { stop(); cancel() }
}

func (x *execution) work(ctx context.Context) (*node.Result, error) {
	switch {
	case x.verdict.giveUp != "":
		return &node.Result{}, errors.New(x.verdict.giveUp)
	case x.stage.Stage.Name == node.DeliverStage:
		return x.deliver(ctx)
	case x.stage.Publish != nil:
		if err := x.publish(ctx); err != nil {
			return &node.Result{}, err
		}
		return &node.Result{Detail: x.publishedVersions}, nil
	}
	storage := x.stage.storage()
	storage.Blobs = &x.unsynced
	storage.Inline = x.worker.engine.options.LocalStore && min(len(x.stage.Stage.Batches), x.worker.slots) >= cores.Count()
	return x.stage.execute(ctx, x.Batch, x.ID, storage, x.report)
}

// end returns the attempt's end, given what its work came to.
func (x *execution) end(ctx context.Context, result *node.Result, err error) (Attempt, *node.Result) {
	ended := x.Attempt
	err = x.repairIfDamaged(ctx, err)
	if ended.Outcome, err = x.classify(ctx, err); err != nil {
		result = &node.Result{Counts: result.Counts, Detail: result.Detail, Failure: storable(err.Error())}
	} else if compiled, err := x.stage.node.compiled(); err == nil {
		ended.Fingerprint = x.stage.fingerprint(compiled, x.Batch)
	}
	ended.Ended, ended.Counts, ended.Failure = now(), result.Counts, result.Failure
	ended.Log = x.tail.String()
	return ended, result
}

func (s *stage) storage() table.Storage { return s.engine().storage(s.node.run.Sizing) }

// execute has the node do one batch, writing under the given id.
func (s *stage) execute(ctx context.Context, index int, id string, storage table.Storage, progress func(rows int)) (*node.Result, error) {
	run := s.node.run
	compiled, err := s.node.compiled()
	if err != nil {
		return &node.Result{}, fatal{err}
	}
	attempt := &node.Attempt{
		ID: id, StagingToken: stagingToken(run.ID, id), Stage: &s.Stage, Batch: &s.Stage.Batches[index],
		Storage: storage, Files: run.files, Progress: progress,
		Log: s.attemptLog(index, id),
	}
	if s.Stage.Name == node.DeliverStage {
		attempt.Datasets = &datasetAccess{nodeView: s.node}
		if attempt.Sender, err = s.node.sender(ctx); err != nil {
			return &attempt.Result, err
		}
	}
	return &attempt.Result, run.engine.explainMissing(compiled.Execute(ctx, attempt))
}

// fatal is a failure of the engine's, which even a tentative stage may not overrule.
type fatal struct{ error }

func (f fatal) Unwrap() error { return f.error }

func (x *execution) classify(ctx context.Context, err error) (Outcome, error) {
	switch {
	case err == nil:
		return OutcomeSucceeded, nil
	case isOutage(ctx, err) || errors.Is(err, errDropped):
		return OutcomeReleased, err
	case errors.Is(err, errInterrupted):
		return OutcomeInterrupted, err
	case errors.Is(err, location.ErrUnavailable) || errors.Is(err, errNotShared):
		return x.spend(OutcomeUnavailable, x.verdict.unavailable+1, maxUnavailable, err)
	case errors.Is(err, node.ErrRetry):
		return x.spend(OutcomeCrashed, x.verdict.crashes+1, maxCrashes, err)
	case x.verdict.giveUp != "" || errors.As(err, new(fatal)) || errors.As(err, new(*table.DamagedError)):
		return OutcomeGaveUp, err
	}
	return OutcomeFailed, err
}

func (x *execution) spend(outcome Outcome, spent, limit int, err error) (Outcome, error) {
	switch {
	case x.stage.runsOnce():
		return OutcomeGaveUp, fmt.Errorf(`%w (not tried again, since the node's rerun_policy is "fail")`, err)
	case spent >= limit:
		return OutcomeGaveUp, fmt.Errorf("%w (gave up after %d attempts)", err, spent)
	}
	return outcome, err
}

func (s *stage) recordEnd(ctx context.Context, ended Attempt, result *node.Result) error {
	event := s.node.run.logger.Debug()
	if ended.Outcome == OutcomeCrashed || ended.Outcome == OutcomeUnavailable {
		event = s.node.run.logger.Warn()
	}
	event.Str("node", s.node.Name).Str("stage", s.Stage.Name).Int("batch", ended.Batch).
		Str("failure", ended.Failure).Msg("attempt " + string(ended.Outcome))
	data, err := encode(ctx, s.engine(), ended, result)
	if err != nil {
		return err
	}
	_, name := ended.recordNames()
	return s.engine().store.Put(ctx, s.partition(ended.Batch/pageBatches), name, data)
}

// follow does at once what the attempt's end makes due, so that nothing waits for a reconciler.
func (x *execution) follow(ctx context.Context, ended Attempt) error {
	s, err := x.worker.engine.stageOf(ctx, x.message)
	if err != nil {
		return err
	}
	if s == nil || !s.mayRun() {
		return x.tidy(ctx)
	}
	switch ended.Outcome {
	case OutcomeUnavailable, OutcomeReleased:
		return nil // These need a pause, after which the reconciler queues the batch.
	case OutcomeCrashed, OutcomeInterrupted:
		return s.dispatch(ctx, x.Batch)
	case OutcomeSucceeded:
		if unfinished, err := s.dispatchAfter(ctx, x.Batch); unfinished || err != nil {
			return err
		}
	}
	if due, err := s.maySeal(ctx, x.Batch); !due {
		return err
	}
	return s.node.run.advance(ctx, []*nodeView{s.node})
}

// tidy cleans up after an attempt that outlived its stage or its run, since any sweep may have come too early for it.
func (x *execution) tidy(ctx context.Context) error {
	e := x.worker.engine
	if run := x.stage.node.run; e.isErased(ctx, run.Keyspace, run.ID) {
		return errors.Join(x.removeStaged(ctx), e.deleteChunks(ctx, x.ID), x.stage.erasePage(ctx, x.Batch/pageBatches))
	}
	if _, sealed := x.stage.node.findOrigin(func(b *sealedBatch) bool { return b.Attempt == x.ID }); sealed {
		return nil // Another worker was quick to seal this very attempt.
	}
	return x.removeStaged(ctx)
}
