package schedule

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/runnel-etl/runnel/pkg/run"
)

const (
	// MaxParallel is the most runs that a backfill may have at once.
	MaxParallel = 16
	// MaxBackfill is the most periods that it may have.
	MaxBackfill = 100_000
)

// BackfillRequest asks for a run for each of some past periods.
type BackfillRequest struct {
	From     string `json:"from" doc:"The first period, by where it starts: a year, a month, a date, a label or an RFC 3339 time."`
	To       string `json:"to,omitempty" doc:"The last period, likewise; by default the last that has had its tick."`
	Parallel int    `json:"parallel,omitempty" doc:"How many runs the schedule may have at once; by default 1."`
	Again    bool   `json:"again,omitempty" doc:"Starts afresh, though the last backfill was of the same periods."`
}

// Backfill is how far a backfill has come.
type Backfill struct {
	// Range covers all its periods.
	Range     Period `json:"range"`
	User      string `json:"user,omitempty"`
	Parallel  int    `json:"parallel"`
	Periods   int    `json:"periods"`
	Succeeded int    `json:"succeeded"`
	// After a failure no more periods start, until the backfill is asked for again.
	Failed []Tick `json:"failed,omitempty"`
	// Settled is set if it has succeeded, or can go no further without an operator.
	Settled bool `json:"settled"`
}

// backfill is a Backfill, as it is stored.
type backfill struct {
	// ID is the position at which it was asked for.
	ID    int  `json:"id"`
	Range span `json:"range"`
	// Cursor is the end of the last period started, and Retries are those to start again.
	Cursor    boundary `json:"cursor"`
	Retries   []span   `json:"retries,omitempty"`
	Failed    []*entry `json:"failed,omitempty"`
	User      string   `json:"user,omitempty"`
	Parallel  int      `json:"parallel"`
	Periods   int      `json:"periods"`
	Succeeded int      `json:"succeeded"`
}

func (b *backfill) unfinished() bool { return b != nil && b.Succeeded < b.Periods }

func (b *backfill) owns(e *entry) bool { return b != nil && e.Backfill == b.ID }

func (b *backfill) claim(e *entry) {
	if e.Backfill = b.ID; len(b.Retries) > 0 {
		b.Retries = b.Retries[1:]
	} else {
		b.Cursor = e.Span.To
	}
}

func (b *backfill) conclude(e *entry) {
	switch {
	case !b.owns(e):
	case e.Outcome == Succeeded:
		b.Succeeded++
	default:
		b.Failed = append(b.Failed, e)
	}
}

// nextOfBackfill returns the period that the backfill is to start, if it may now.
func (s *state) nextOfBackfill(c clock) (next span, ready bool) {
	switch b := s.Backfill; {
	case b == nil || len(b.Failed) > 0:
		return next, false
	case len(b.Retries) > 0:
		next = b.Retries[0]
	case b.Cursor.At.Before(b.Range.To.At):
		next = c.spanFrom(b.Cursor)
	default:
		return next, false
	}
	return next, s.rival(next, ByBackfill) == nil
}

func (s *state) describeBackfill(c clock) *Backfill {
	b := s.Backfill
	if b == nil {
		return nil
	}
	described := &Backfill{Range: c.period(b.Range), User: b.User, Parallel: b.Parallel, Periods: b.Periods, Succeeded: b.Succeeded}
	_, ready := s.nextOfBackfill(c)
	busy := s.find(func(e *entry) bool { return e.Outcome == Running && (b.owns(e) || len(b.Failed) == 0) })
	described.Settled = !b.unfinished() || !ready && busy == nil
	for _, e := range b.Failed {
		described.Failed = append(described.Failed, e.Tick)
	}
	return described
}

// StartBackfill hands a backfill to whoever tends the schedule. Asking for the last
// backfill's periods resumes it: those that failed run again, and those that succeeded do not.
func (k *Keeper) StartBackfill(ctx context.Context, name string, request BackfillRequest, by run.Actor) error {
	by.Comment = cmp.Or(by.Comment, "from "+request.From+" to "+cmp.Or(request.To, "the last period"))
	return k.change(ctx, name, "backfill", by, func(t *tender, s *state) (err error) {
		if err = t.open(s); err == nil {
			_, err = t.settle(ctx, s)
		}
		if err != nil {
			return err
		}
		if s.Backfill, err = t.planBackfill(ctx, s, request); err == nil {
			s.Backfill.User = by.User
		}
		return err
	})
}

// PlanBackfill returns the periods that StartBackfill would run, or refuses as it would.
func (k *Keeper) PlanBackfill(ctx context.Context, name string, request BackfillRequest) ([]Period, error) {
	t, s, err := k.look(ctx, name)
	if err != nil {
		return nil, err
	}
	b, err := t.planBackfill(ctx, s, request)
	if err != nil {
		return nil, err
	}
	periods := []Period{}
	for _, retry := range b.Retries {
		periods = append(periods, t.clock.period(retry))
	}
	for next := t.clock.spanFrom(b.Cursor); next.From.At.Before(b.Range.To.At); next = t.clock.spanFrom(next.To) {
		periods = append(periods, t.clock.period(next))
	}
	return periods, nil
}

// CancelBackfill starts no more of a backfill's periods. Its runs in progress go on.
func (k *Keeper) CancelBackfill(ctx context.Context, name string, by run.Actor) error {
	return k.change(ctx, name, "cancel backfill of", by, func(t *tender, s *state) error {
		s.Backfill = nil
		return t.open(s)
	})
}

func (t *tender) planBackfill(ctx context.Context, s *state, request BackfillRequest) (*backfill, error) {
	b, err := t.newBackfill(s.Cursor, request)
	if err != nil {
		return nil, fmt.Errorf("%w: %w", run.ErrInvalid, err)
	}
	defined, err := t.readDefinition(ctx, s.Definition)
	if err != nil {
		return nil, err
	}
	if defined.Refreshes && b.Parallel > 1 {
		return nil, fmt.Errorf("%w: each period replaces all of dataset %q, so backfill one at a time", run.ErrInvalid, defined.Overwrites)
	}
	if defined.Overwrites != "" && !defined.Refreshes && (b.Parallel > 1 || b.Range.To.At.Before(t.clock.latest(s.Cursor.At).At)) {
		return nil, fmt.Errorf(`%w: each period replaces all of dataset %q, which would be left with an old one's rows; `+
			`write it with a "period", or backfill up to the last period, one at a time`, run.ErrInvalid, defined.Overwrites)
	}
	last := s.Backfill
	// With no last period named, the range would grow with every tick.
	same := last != nil && last.Range.From.At.Equal(b.Range.From.At) && (last.Range.To.At.Equal(b.Range.To.At) || request.To == "" && last.unfinished())
	switch {
	case same && !request.Again:
		for _, e := range last.Failed {
			last.Retries = append(last.Retries, e.Span)
		}
		slices.SortFunc(last.Retries, func(a, b span) int { return a.From.At.Compare(b.From.At) })
		last.Failed, last.Parallel = nil, b.Parallel
		return last, nil
	case last.unfinished() && len(last.Failed) == 0:
		return nil, fmt.Errorf("%w: the backfill of %s is not finished; wait for it or cancel it", run.ErrConflict, t.clock.period(last.Range).Label)
	}
	return b, nil
}

// newBackfill takes only periods that have had their tick, since the clock will run the others.
func (t *tender) newBackfill(ticked boundary, request BackfillRequest) (*backfill, error) {
	c := t.clock
	if request.Parallel < 0 || request.Parallel > MaxParallel {
		return nil, fmt.Errorf("a backfill has 1 to %d runs at once", MaxParallel)
	}
	first, _, err := c.parseRange(request.From)
	past := c.latest(ticked.At).At
	if request.To != "" && err == nil {
		_, past, err = c.parseRange(request.To)
	}
	if err != nil {
		return nil, err
	}
	start := c.next(first.Add(-time.Second))
	b := &backfill{ID: t.position + 1, Range: span{start, start}, Cursor: start, Parallel: max(request.Parallel, 1)}
	for ; b.Range.To.At.Before(past); b.Periods++ {
		next := c.spanFrom(b.Range.To)
		if b.Range.To = next.To; next.To.At.After(ticked.At) {
			return nil, fmt.Errorf("the period %s has yet to have its own tick, so a backfill must end before it", c.period(next).Label)
		} else if b.Periods == MaxBackfill {
			return nil, fmt.Errorf("a backfill has at most %d periods", MaxBackfill)
		}
	}
	if b.Periods == 0 {
		return nil, fmt.Errorf("no period that has had its tick starts from %s to %s", request.From, cmp.Or(request.To, "now"))
	}
	return b, nil
}
