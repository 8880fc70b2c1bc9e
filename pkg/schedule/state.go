package schedule

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/runnel-etl/runnel/pkg/location"
	"github.com/runnel-etl/runnel/pkg/run"
	"github.com/runnel-etl/runnel/pkg/table"
)

const (
	// HistoryLength is how many entries a schedule's history keeps.
	HistoryLength = 400
	// maxReasonBytes keeps a state with the most runs in progress within one record.
	maxReasonBytes = 400
	// After a failure the next tick is held for a second, and for twice as long after each further one.
	longestHold = 10 * time.Minute
)

// state is all that is known of a schedule at one position.
type state struct {
	// Added is the position at which it was added, or 0 if it does not exist.
	Added int `json:"added,omitempty"`
	Setup
	Definition table.Chunk `json:"definition"`
	Paused     *Pause      `json:"paused,omitempty"`
	// Cursor is the end of the last period that has had its tick.
	Cursor boundary `json:"cursor"`
	// Good is what the last run that succeeded saw, backfills aside.
	Good      run.Sight `json:"good,omitzero"`
	Failures  int       `json:"failures,omitempty"`
	HeldUntil time.Time `json:"held_until,omitzero"`
	Backfill  *backfill `json:"backfill,omitempty"`
	// Entries has the newest entry of the history, those that may change, and those not yet copied to it.
	Entries []*entry `json:"entries,omitempty"`
}

// entry is a tick, with what is needed to see it through.
type entry struct {
	Tick
	Span span `json:"span"`
	// RunID names a stored run. The decision that holds it is what brings that run into being.
	RunID string    `json:"run_id,omitempty"`
	Sight run.Sight `json:"sight,omitzero"`
	// Backfill is the id of the backfill that it belongs to.
	Backfill int `json:"backfill,omitempty"`
}

func (e *entry) inProgress() bool { return e.Outcome == Running || e.Outcome == AwaitsApproval }

func (e *entry) isFinal() bool { return !e.inProgress() && e.Outcome != AwaitsFiles }

func (s *state) find(matches func(*entry) bool) *entry {
	if i := slices.IndexFunc(s.Entries, matches); i >= 0 {
		return s.Entries[i]
	}
	return nil
}

func (s *state) inProgress() []*entry {
	return slices.DeleteFunc(slices.Clone(s.Entries), func(e *entry) bool { return !e.inProgress() })
}

// waiting returns the tick that waits for its files, or nil.
func (s *state) waiting() *entry {
	return s.find(func(e *entry) bool { return e.Outcome == AwaitsFiles })
}

// enter adds an entry. It takes the place of its period's wait, or lengthens a stretch with nothing new.
func (s *state) enter(added *entry) {
	added.Number, added.At, added.Reason = 1, time.Now().UTC(), brief(added.Reason)
	if waiting := s.waiting(); waiting != nil && waiting.Span.From.At.Equal(added.Span.From.At) {
		added.Number = waiting.Number
		*waiting = *added
		return
	}
	if len(s.Entries) > 0 {
		newest := s.Entries[len(s.Entries)-1]
		if newest.Outcome == NothingNew && added.Outcome == NothingNew {
			first, _, _ := strings.Cut(newest.Period.Label, "_")
			last := added.Period.Label[strings.Index(added.Period.Label, "_")+1:]
			newest.At, newest.Span.To, newest.Period.End, newest.Period.Label = added.At, added.Span.To, added.Period.End, first+"_"+last
			return
		}
		added.Number = newest.Number + 1
	}
	s.Entries = append(s.Entries, added)
}

// conclude takes in how an entry's run ended.
func (s *state) conclude(e *entry) {
	switch {
	case e.Cause == ByBackfill:
		s.Backfill.conclude(e)
	case e.Outcome == Succeeded:
		s.Good, s.Failures, s.HeldUntil = e.Sight, 0, time.Time{}
	default:
		s.HeldUntil = e.At.Add(min(time.Second<<min(s.Failures, 10), longestHold))
		s.Failures++
	}
}

// brief makes a reason fit to be stored.
func brief(reason string) string {
	if reason = location.Redact(reason); len(reason) > maxReasonBytes {
		reason = reason[:maxReasonBytes] + " …"
	}
	return strings.ToValidUTF8(reason, "")
}

// The history is a ring of records, so it neither grows nor leaves tombstones.
func historyPartition(name string) string { return "schedule/" + name + "/history" }

// archive moves to the history the entries that a decision has made final.
func (k *Keeper) archive(ctx context.Context, name string, s *state) error {
	var kept []*entry
	for i, e := range s.Entries {
		if !e.isFinal() || i == len(s.Entries)-1 {
			kept = append(kept, e)
		} else if err := put(ctx, k.Store, historyPartition(name), strconv.Itoa(e.Number%HistoryLength), e.Tick); err != nil {
			return err
		}
	}
	s.Entries = kept
	return nil
}

// history returns the newest ticks, of which the state has at least the first.
func (k *Keeper) history(ctx context.Context, name string, s *state, limit int) ([]Tick, error) {
	byNumber := map[int]Tick{}
	if limit > 1 {
		records, err := k.Store.List(ctx, historyPartition(name), "", 0)
		if err != nil {
			return nil, err
		}
		for _, record := range records {
			tick, err := decode[Tick](record.Value)
			if err != nil {
				return nil, err
			}
			byNumber[tick.Number] = tick
		}
	}
	for _, e := range s.Entries {
		byNumber[e.Number] = e.Tick
	}
	ticks := slices.AppendSeq([]Tick{}, maps.Values(byNumber))
	slices.SortFunc(ticks, func(a, b Tick) int { return cmp.Compare(b.Number, a.Number) })
	return ticks[:max(min(len(ticks), limit, HistoryLength), 0)], nil
}
