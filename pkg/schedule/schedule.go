// Package schedule starts runs at set times, and for ranges of past periods.
//
// It guarantees that:
//
//  1. A period's tick starts at most one run, whoever fires it and wherever they die.
//  2. Every period is run, or the history says why not. A tick that cannot start becomes a failed run.
//  3. A schedule's runs do not overlap, unless a backfill asks for several at once.
//  4. Neither what is stored nor the cost of a tick grows with the ticks before it.
//  5. No credential is stored.
//
// A schedule is a series of put-once decisions, each of which holds its whole
// state, so that ticks, pauses and updates compete for one position.
// docs/schedules.md says why each race is safe.
//
//	calendar.go    ticks, periods and labels
//	ledger.go      the series of decisions, and its pruning
//	state.go       what a decision holds, and the history
//	definition.go  the stored script, and the period's parameters
//	keeper.go      adding, pausing, removing and describing
//	tend.go        the loop that a daemon runs
//	fire.go        one tick
//	backfill.go    ranges of periods
package schedule

import (
	"cmp"
	"fmt"
	"time"

	"github.com/runnel-etl/runnel/pkg/run"
)

// Timing says when a schedule ticks. Lengths of time are written as 90s or 2h30m.
type Timing struct {
	Cron   string     `json:"cron,omitempty" doc:"Minute, hour, day, month and weekday, or a word such as @daily. Give this or every."`
	Every  string     `json:"every,omitempty" doc:"An interval from 1s to under 24h."`
	Zone   string     `json:"zone,omitempty" doc:"Such as Europe/Berlin; by default UTC."`
	Delay  string     `json:"delay,omitempty" doc:"How long after a period's end its run starts."`
	Wait   string     `json:"wait,omitempty" doc:"How long a tick waits for its files before it fails."`
	Missed MissedRule `json:"missed,omitempty" doc:"By default each if the script takes its period and ticks are at least a minute apart, and otherwise merge."`
	Always bool       `json:"always,omitempty" doc:"Starts a run even if nothing is new."`
}

// MissedRule says what becomes of ticks that could not fire in their time.
type MissedRule string

// The rules. Neither drops a period.
const (
	// RunEach gives each its own run, oldest first.
	RunEach MissedRule = "each"
	// Merge gives them one run, whose period covers them all.
	Merge MissedRule = "merge"
)

// clock is a Timing that has been checked.
type clock struct {
	calendar
	delay, wait time.Duration
}

func (t Timing) clock() (c clock, err error) {
	var failures [4]error
	c.calendar, failures[0] = newCalendar(t)
	c.delay, failures[1] = parseLength("delay", t.Delay)
	c.wait, failures[2] = parseLength("wait", t.Wait)
	if t.Missed != "" && t.Missed != RunEach && t.Missed != Merge {
		failures[3] = fmt.Errorf("the rule for missed ticks is %s or %s, not %q", RunEach, Merge, t.Missed)
	}
	if err = cmp.Or(failures[:]...); err != nil {
		err = fmt.Errorf("%w: %w", run.ErrInvalid, err)
	}
	return c, err
}

// due returns when a period's tick fires.
func (c clock) due(s span) time.Time { return s.To.At.Add(c.delay) }

// lastDue returns the end of the last period whose tick is due.
func (c clock) lastDue() boundary { return c.latest(time.Now().Add(-c.delay)) }

// Period is the time that a run is for, from Start up to End.
type Period struct {
	Start time.Time `json:"start"`
	End   time.Time `json:"end"`
	// Label names it in a file's name or a dataset. Labels sort by time.
	Label string `json:"label"`
}

// TickCause says what asked for a period.
type TickCause string

// The causes.
const (
	ByClock    TickCause = "clock"
	ByHand     TickCause = "hand"
	ByBackfill TickCause = "backfill"
)

// TickOutcome is how far a tick has come.
type TickOutcome string

// The outcomes. The first three are not final.
const (
	AwaitsFiles    TickOutcome = "waiting for files"
	Running        TickOutcome = "running"
	AwaitsApproval TickOutcome = "waiting for approval"
	Succeeded      TickOutcome = "succeeded"
	// Failed covers a run that was stopped or rejected, and a tick that could not start.
	Failed     TickOutcome = "failed"
	NothingNew TickOutcome = "nothing new"
	// Skipped means that an operator gave up the period.
	Skipped TickOutcome = "skipped"
)

// Tick is an entry in a schedule's history. Neighbours with nothing new share one.
type Tick struct {
	// Number counts the entries from 1.
	Number  int         `json:"number"`
	Period  Period      `json:"period"`
	Cause   TickCause   `json:"cause"`
	At      time.Time   `json:"at"`
	Outcome TickOutcome `json:"outcome"`
	Reason  string      `json:"reason,omitempty"`
	// Run is the run that the tick started, or the follow-up or re-run that decides its outcome.
	Run *run.Ref `json:"run,omitempty"`
}

// Setup is what the last add or update said.
type Setup struct {
	Timing      Timing    `json:"timing"`
	Script      string    `json:"script"`
	Keyspace    string    `json:"keyspace"`
	Description string    `json:"description,omitempty"`
	User        string    `json:"user,omitempty"`
	Updated     time.Time `json:"updated"`
}

// Pause says who paused a schedule.
type Pause struct {
	run.Actor
	At time.Time `json:"at"`
}

// Schedule is a schedule as people see it.
type Schedule struct {
	Name string `json:"name"`
	Setup
	Paused *Pause `json:"paused,omitempty"`
	// Next is the oldest period that has not had its tick, and Due is when that was or will be due.
	Next Period    `json:"next"`
	Due  time.Time `json:"due"`
	// Held says why a tick that is due has not fired.
	Held string `json:"held,omitempty"`
	// Failures counts the ticks that have failed since one succeeded.
	Failures int       `json:"failures,omitempty"`
	Backfill *Backfill `json:"backfill,omitempty"`
	// InProgress has the ticks whose runs are not over, however old, and Ticks the newest first.
	InProgress []Tick `json:"in_progress,omitempty"`
	Ticks      []Tick `json:"ticks"`
}
