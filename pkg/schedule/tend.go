package schedule

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/runnel-etl/runnel/pkg/run"
)

const (
	// longestSleep bounds how late a change is noticed whose operator died before announcing it.
	longestSleep = 30 * time.Second
	// A run that holds up another is looked at often while it is young.
	firstPoll = 10 * time.Millisecond
	lastPoll  = 2 * time.Second
	// errorPause follows an error that says nothing about the tick.
	errorPause = time.Second
)

var errAbsent = fmt.Errorf("schedule %w", run.ErrNotFound)

// tender works on one schedule, on one goroutine. All that it remembers is a cache.
type tender struct {
	*Keeper
	ledger
	// backfillOnly leaves the clock's ticks to the daemons.
	backfillOnly bool

	timing Timing
	clock  clock
	// definition is that of the bundle named defined.
	definition *definition
	defined    string
	// glimpse is the files as the last look of a wait saw them.
	glimpse string
}

func (k *Keeper) newTender(name string) *tender {
	return &tender{Keeper: k, ledger: ledger{store: k.Store, name: name}}
}

// Tend fires a schedule's ticks and works through its backfill, until ctx ends. A nudge makes it look at once.
// Any number of processes may tend a schedule, but one is quickest.
func (k *Keeper) Tend(ctx context.Context, name string, nudges <-chan struct{}) {
	k.newTender(name).tend(ctx, nudges)
}

// TendBackfill is Tend for a process that is no daemon: it fires no tick of the clock.
func (k *Keeper) TendBackfill(ctx context.Context, name string) {
	t := k.newTender(name)
	t.backfillOnly = true
	t.tend(ctx, nil)
}

func (t *tender) tend(ctx context.Context, nudges <-chan struct{}) {
	for ctx.Err() == nil {
		pause, err := t.step(ctx)
		stepped := time.Now()
		if err == nil {
			err = t.prune(ctx)
		}
		switch {
		case errors.Is(err, errLost):
			continue
		case errors.Is(err, errAbsent):
			pause = longestSleep
		case err != nil && ctx.Err() == nil:
			pause = errorPause
			t.Log.Warn().Err(err).Str("schedule", t.name).Msg("could not tend a schedule")
		}
		select {
		case <-time.After(pause - time.Since(stepped)):
		case <-nudges:
		case <-ctx.Done():
		}
	}
}

// begin returns the newest state, to be edited into the next.
func (t *tender) begin(ctx context.Context) (*state, error) {
	s, err := t.read(ctx)
	if err != nil {
		return nil, err
	}
	return s, t.archive(ctx, t.name, s)
}

// open refuses a schedule that does not exist, and sets the clock by one that does.
func (t *tender) open(s *state) (err error) {
	if s.Added == 0 {
		return fmt.Errorf("%s: %w", t.name, errAbsent)
	}
	if t.timing != s.Timing {
		if t.clock, err = s.Timing.clock(); err == nil {
			t.timing = s.Timing
		}
	}
	return err
}

// step makes at most one decision, and returns how long nothing more will be due.
func (t *tender) step(ctx context.Context) (time.Duration, error) {
	s, err := t.begin(ctx)
	if err == nil {
		err = t.open(s)
	}
	if err != nil {
		return 0, err
	}
	changed, err := t.settle(ctx, s)
	if err != nil {
		return 0, err
	}
	var tick *firing
	if owed, is := t.owed(s); is && !t.backfillOnly && s.obstacle(owed) == "" {
		if tick, err = t.judge(ctx, s, owed); err != nil {
			return 0, err
		}
	}
	if period, is := s.nextOfBackfill(t.clock); is && tick == nil {
		if tick, err = t.prepare(ctx, s, period, ByBackfill, s.Backfill.User); err != nil {
			return 0, err
		}
	}
	if tick != nil {
		_, err = t.fire(ctx, s, tick)
	} else if changed {
		err = t.decide(ctx, s)
	}
	return t.pause(s), err
}

// settle brings the entries in progress up to date. It thereby starts a run that was claimed and then left.
func (t *tender) settle(ctx context.Context, s *state) (changed bool, err error) {
	for _, e := range s.inProgress() {
		was := e.Outcome
		summary, err := t.Engine.Trace(ctx, e.RunID)
		switch {
		case errors.Is(err, run.ErrNotFound):
			e.Outcome, e.Reason = Failed, brief("its run is gone: "+err.Error())
		case err != nil:
			return false, err
		default:
			if err := t.follow(ctx, e, summary); err != nil {
				return false, err
			}
		}
		if changed = changed || e.Outcome != was; e.isFinal() {
			s.conclude(e)
		}
	}
	return changed, nil
}

func (t *tender) follow(ctx context.Context, e *entry, summary run.Summary) error {
	switch e.Run = &summary.Ref; summary.State {
	case run.Running:
		e.Outcome = Running
	case run.Waiting:
		e.Outcome = AwaitsApproval
	case run.Succeeded, run.Approved:
		e.Outcome = Succeeded
	case run.Failed:
		status, err := t.Engine.Status(ctx, summary.Ref)
		if err != nil {
			return err
		}
		e.Outcome, e.Reason = Failed, brief(fmt.Sprint(status.Err()))
	default:
		e.Outcome, e.Reason = Failed, "its run was "+string(summary.State)
	}
	return nil
}

// owed returns the period that the next tick is for, and whether that is due.
func (t *tender) owed(s *state) (span, bool) {
	next := t.clock.spanFrom(s.Cursor)
	if time.Now().Before(t.clock.due(next)) {
		return next, false
	}
	switch waiting := s.waiting(); {
	case s.Timing.Missed != Merge:
	case waiting == nil:
		next.To = t.clock.lastDue()
	case waiting.Span.To.At.After(next.To.At):
		next.To = waiting.Span.To // A period that grew while it waited would never reach its deadline.
	}
	return next, true
}

// obstacle says why a tick that is due may not fire, or returns "".
func (s *state) obstacle(period span) string {
	switch {
	case s.Paused != nil:
		return "the schedule is paused"
	case time.Now().Before(s.HeldUntil):
		return "after a failure, the next try is at " + s.HeldUntil.Format(time.RFC3339)
	}
	if e := s.rival(period, ByClock); e != nil {
		return e.holdsUp()
	}
	return ""
}

func (e *entry) holdsUp() string {
	return fmt.Sprintf("the run for %s is %s", e.Period.Label, e.Outcome)
}

// rival returns the entry in progress that a new run must wait for, or nil.
// A backfill allows some runs at once, but not two for one period, or two that are not its own.
func (s *state) rival(period span, cause TickCause) *entry {
	running, limit := s.inProgress(), 1
	if s.Backfill.unfinished() {
		limit = s.Backfill.Parallel
	}
	if len(running) >= limit {
		return running[0]
	}
	clashes := func(e *entry) bool { return e.Span.overlaps(period) || e.Cause != ByBackfill && cause != ByBackfill }
	if i := slices.IndexFunc(running, clashes); i >= 0 {
		return running[i]
	}
	return nil
}

// pause returns how long nothing is due in a state, unless an operator changes it.
func (t *tender) pause(s *state) time.Duration {
	poll := lastPoll
	for _, e := range s.inProgress() {
		poll = min(poll, max(time.Since(e.At)/10, firstPoll))
	}
	pause := longestSleep
	if _, ready := s.nextOfBackfill(t.clock); ready {
		return 0
	} else if s.Backfill.unfinished() && len(s.inProgress()) > 0 {
		pause = poll
	}
	if s.Paused != nil || t.backfillOnly {
		return pause
	}
	next, _ := t.owed(s)
	switch early := time.Until(later(t.clock.due(next), s.HeldUntil)); {
	case early > 0:
		return min(pause, early)
	case s.rival(next, ByClock) != nil:
		return poll
	case s.waiting() != nil:
		return min(pause, t.clock.lookInterval(), time.Until(t.clock.deadline(next)))
	}
	return 0
}
