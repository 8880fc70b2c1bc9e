package schedule

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/runnel-etl/runnel/pkg/run"
	"github.com/runnel-etl/runnel/pkg/store"
)

// lookTimeout bounds compiling a script and looking at its sources, so that a server that hangs fails the tick.
const lookTimeout = 2 * time.Minute

// firing is a tick that has yet to be decided.
type firing struct {
	*entry
	request run.Request
	// prepared is nil if the tick cannot start its script, for the reason in refusal.
	prepared *run.Prepared
	refusal  error
}

func (t *tender) newEntry(period span, cause TickCause, outcome TickOutcome, reason string) *entry {
	return &entry{Span: period, Tick: Tick{Period: t.clock.period(period), Cause: cause, Outcome: outcome, Reason: reason}}
}

// prepare compiles the script for a period, and looks at its sources.
func (t *tender) prepare(ctx context.Context, s *state, period span, cause TickCause, user string) (_ *firing, err error) {
	if bundle := s.Definition.Bundle.Name; t.defined != bundle {
		if t.definition, err = t.readDefinition(ctx, s.Definition); err != nil {
			t.defined = ""
			return nil, err
		}
		t.defined = bundle
	}
	f := &firing{entry: t.newEntry(period, cause, Running, "")}
	description := fmt.Sprintf("schedule %s, period %s", t.name, f.Period.Label)
	f.request = t.definition.request(t.clock, period, Setup{Keyspace: s.Keyspace, User: user, Description: description})
	looking, cancel := context.WithTimeout(ctx, lookTimeout)
	defer cancel()
	if f.prepared, _, f.refusal = t.Engine.Prepare(looking, f.request); f.refusal == nil {
		f.Sight = f.prepared.Look(looking)
	}
	if isOutage(ctx, f.refusal) {
		return nil, f.refusal
	}
	return f, ctx.Err() // A look that was cut short proves no file missing.
}

func isOutage(ctx context.Context, err error) bool {
	return err != nil && (ctx.Err() != nil || errors.Is(err, store.ErrUnavailable))
}

// judge returns what the clock's tick comes to, or nil if it is to go on waiting.
func (t *tender) judge(ctx context.Context, s *state, period span) (*firing, error) {
	f, err := t.prepare(ctx, s, period, ByClock, s.User)
	if err != nil {
		return nil, err
	}
	idle := f.refusal == nil && !s.Timing.Always && f.Sight.NothingNewSince(s.Good)
	lack, waiting := t.lack(s, f), s.waiting()
	switch inTime := time.Now().Before(t.clock.deadline(period)); {
	case inTime && lack != "":
		f.Outcome, f.Reason, t.glimpse = AwaitsFiles, lack, ""
		if waiting != nil && waiting.Reason == brief(lack) {
			return nil, nil
		}
	case inTime && waiting != nil && t.glimpse != f.Sight.Files:
		// Files that have just appeared may be half written, so they must look the same twice.
		t.glimpse = f.Sight.Files
		return nil, nil
	case idle:
		f.Outcome, f.Reason = NothingNew, "its sources hold nothing new"
	case lack != "":
		f.prepared, f.refusal = nil, fmt.Errorf("its files had not come by %s: %s", t.clock.deadline(period).In(t.clock.zone).Format(time.RFC3339), lack)
	}
	return f, nil
}

// lack says what a tick that waits for its files is waiting for, or returns "".
func (t *tender) lack(s *state, f *firing) string {
	switch {
	case t.clock.wait == 0:
		return ""
	case f.refusal != nil: // The script compiled when it was stored, so the cause is in what it reads.
		return f.refusal.Error()
	case f.Sight.Missing != "":
		return f.Sight.Missing
	case !s.Timing.Always && f.Sight.Files != "" && f.Sight.Files == s.Good.Files:
		return "they are still those that the last run read"
	}
	return ""
}

func (c clock) deadline(period span) time.Time { return c.due(period).Add(c.wait) }

// lookInterval is how often a tick that waits looks for its files.
func (c clock) lookInterval() time.Duration { return min(max(c.wait/100, time.Second), 15*time.Second) }

// fire decides a tick. Its run is stored first and numbered afterwards, so that
// the one decision both claims the period and brings the run into being.
func (t *tender) fire(ctx context.Context, s *state, f *firing) (started run.Summary, err error) {
	if f.Outcome == Running {
		if err := t.storeRun(ctx, f); err != nil {
			return started, err
		}
	}
	switch {
	case f.Cause == ByBackfill:
		s.Backfill.claim(f.entry)
	case f.Outcome != AwaitsFiles && f.Span.To.At.After(s.Cursor.At):
		s.Cursor = f.Span.To
	}
	s.enter(f.entry)
	if err = t.decide(ctx, s); f.RunID == "" {
		return started, err
	}
	if errors.Is(err, errLost) {
		return started, errors.Join(err, f.prepared.Discard(ctx))
	} else if err != nil {
		return started, err
	}
	return f.prepared.Launch(ctx)
}

// storeRun stores the tick's run or else one that fails at once, which is seen and reported like any other.
func (t *tender) storeRun(ctx context.Context, f *firing) (err error) {
	if f.refusal == nil {
		if f.RunID, f.refusal = f.prepared.Store(ctx); f.refusal == nil || isOutage(ctx, f.refusal) {
			return f.refusal
		}
	}
	if f.prepared, err = t.Engine.PrepareFailure(ctx, f.request, "the tick could not start: "+f.refusal.Error()); err == nil {
		f.RunID, err = f.prepared.Store(ctx)
	}
	return err
}

// RunNow starts a run for the oldest period that is owed or, if none is, for the last one again.
// It heeds no pause and waits for no file, but refuses with run.ErrConflict to overlap another run.
func (k *Keeper) RunNow(ctx context.Context, name string, by run.Actor) (run.Summary, error) {
	if err := checkNames(name, by); err != nil {
		return run.Summary{}, err
	}
	for t := k.newTender(name); ; {
		if started, err := t.runNow(ctx, by); !errors.Is(err, errLost) {
			return started, err
		}
	}
}

func (t *tender) runNow(ctx context.Context, by run.Actor) (started run.Summary, err error) {
	s, err := t.begin(ctx)
	if err == nil {
		err = t.open(s)
	}
	if err == nil {
		_, err = t.settle(ctx, s)
	}
	if err != nil {
		return started, err
	}
	period, owed := t.owed(s)
	if !owed {
		period = t.clock.spanTo(t.clock.latest(s.Cursor.At))
	}
	if e := s.rival(period, ByHand); e != nil {
		return started, fmt.Errorf("%w: %s, and the runs of a schedule do not overlap", run.ErrConflict, e.holdsUp())
	}
	f, err := t.prepare(ctx, s, period, ByHand, by.User)
	if err == nil {
		started, err = t.fire(ctx, s, f)
	}
	if err != nil {
		return started, err
	}
	return started, t.announce(ctx, s, s, run.AuditEntry{Action: "run schedule", Actor: by, Keyspace: s.Keyspace, Run: started.Number, Detail: t.name})
}
