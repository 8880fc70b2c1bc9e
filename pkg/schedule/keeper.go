package schedule

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/rs/zerolog"
	"github.com/runnel-etl/runnel/pkg/run"
	"github.com/runnel-etl/runnel/pkg/script"
	"github.com/runnel-etl/runnel/pkg/store"
	"github.com/runnel-etl/runnel/pkg/table"
	"golang.org/x/sync/errgroup"
)

// listPartition has a record for each life of a name, so that unlisting a removed schedule cannot unlist its successor.
const listPartition = "schedules"

// maxRemarkBytes limits a user's name together with a description or comment.
const maxRemarkBytes = 1000

var validName = regexp.MustCompile(`^[a-z0-9][a-z0-9_-]{0,63}$`)

// Keeper performs the operations on schedules. It is safe for concurrent use.
type Keeper struct {
	Engine *run.Engine
	// Store is the engine's.
	Store store.Store
	Log   zerolog.Logger
}

// Request says what to run, and when.
type Request struct {
	Name   string
	Timing Timing
	// Run is what each tick starts, once it has added the period's parameters. Without
	// a keyspace, a new schedule's is named after its script, and an updated one's stays.
	Run run.Request
	// Paused adds a schedule that does not tick yet.
	Paused bool
	// Check, unless nil, may refuse the script, as it was written and with a period. What it fetches into the source is what is stored.
	Check func(*script.Source) error
}

// Add stores a new schedule, whose first period is the one in progress. It returns
// the script's warnings or, as the error, the script.Diagnostics of a script with mistakes.
func (k *Keeper) Add(ctx context.Context, request Request) (script.Diagnostics, error) {
	return k.set(ctx, "add", request, func(t *tender, s *state, c clock) error {
		if s.Added > 0 {
			return fmt.Errorf("%w: there is a schedule %s already; update it instead", run.ErrConflict, t.name)
		}
		// The runs of a removed schedule of this name must not be overlapped either.
		*s = state{Added: t.position + 1, Cursor: c.lastDue(), Entries: s.inProgress()}
		return t.list(ctx, s)
	})
}

// Update is Add for a schedule that exists, which keeps its history, its pause and the periods that it owes.
// It refuses to leave out a parameter that the schedule sets.
func (k *Keeper) Update(ctx context.Context, request Request) (script.Diagnostics, error) {
	return k.set(ctx, "update", request, func(t *tender, s *state, c clock) error {
		if err := t.open(s); err != nil {
			return err
		}
		was, is := s.Timing, request.Timing
		switch rezoned := t.clock.zone.String() != c.zone.String(); {
		case rezoned && (c.byDate() || t.clock.byDate()):
			return fmt.Errorf("%w: another time zone could skip or repeat a date; remove the schedule and add it again", run.ErrConflict)
		case (rezoned || was.Cron != is.Cron || was.Every != is.Every) && s.Backfill.unfinished():
			return fmt.Errorf("%w: the periods cannot change during a backfill; finish or cancel it first", run.ErrConflict)
		}
		s.HeldUntil = time.Time{}
		return k.checkNoneForgotten(ctx, s.Definition, request.Run.Source)
	})
}

func (k *Keeper) set(ctx context.Context, verb string, request Request, admit func(*tender, *state, clock) error) (script.Diagnostics, error) {
	r, timing := request.Run, request.Timing
	by := run.Actor{User: r.User, Comment: r.Description}
	c, err := timing.clock()
	keyspace, keyspaceErr := run.KeyspaceName(cmp.Or(r.Keyspace, run.DefaultKeyspace(r.Source)))
	if err = cmp.Or(checkNames(request.Name, by), err, keyspaceErr); err != nil {
		return nil, err
	}
	request.Run.Keyspace = keyspace
	d, warnings, err := k.define(ctx, request, c)
	if err != nil {
		return nil, err
	}
	if timing.Missed == Merge && d.replacesPeriod {
		return nil, fmt.Errorf("%w: the script replaces its period of a dataset, so missed ticks cannot be merged: "+
			"their rows would go under a label of their own, and be doubled when one of the periods runs again", run.ErrInvalid)
	}
	if timing.Missed == "" && len(d.Takes) > 0 && (d.replacesPeriod || c.every == 0 || c.every >= time.Minute) {
		timing.Missed = RunEach
	}
	timing.Missed, timing.Zone = cmp.Or(timing.Missed, Merge), c.zone.String()
	var written table.Chunk
	return warnings, k.change(ctx, request.Name, verb, by, func(t *tender, s *state) (err error) {
		if err := admit(t, s, c); err != nil {
			return err
		}
		if written.Size == 0 {
			written, err = k.writeDefinition(ctx, d)
		}
		if request.Paused {
			s.Paused = &Pause{run.Actor{User: r.User}, time.Now().UTC()}
		}
		if r.Keyspace == "" {
			keyspace = cmp.Or(s.Keyspace, keyspace)
		}
		s.Definition = written
		s.Setup = Setup{Timing: timing, Script: brief(d.Source.URL), Keyspace: keyspace, Description: r.Description, User: r.User, Updated: time.Now().UTC()}
		return err
	})
}

func checkNames(name string, by run.Actor) error {
	switch {
	case !validName.MatchString(name):
		return fmt.Errorf("%w: schedule %q: a name has 1 to 64 lower-case letters, digits, dashes and underscores", run.ErrInvalid, name)
	case len(by.User)+len(by.Comment) > maxRemarkBytes:
		return fmt.Errorf("%w: a user's name and a description or comment may have %d bytes together", run.ErrInvalid, maxRemarkBytes)
	}
	return nil
}

// Pause holds a schedule's ticks. A run in progress, and a backfill, go on.
func (k *Keeper) Pause(ctx context.Context, name string, by run.Actor) error {
	return k.change(ctx, name, "pause", by, func(t *tender, s *state) error {
		s.Paused = cmp.Or(s.Paused, &Pause{by, time.Now().UTC()})
		return t.open(s)
	})
}

// Resume undoes Pause. The periods that are owed then follow the rule for missed ticks or, with skip, are given up.
func (k *Keeper) Resume(ctx context.Context, name string, skip bool, by run.Actor) error {
	verb := "resume"
	if skip {
		verb = "skip"
	}
	return k.change(ctx, name, verb, by, func(t *tender, s *state) error {
		if err := t.open(s); err != nil {
			return err
		}
		s.Paused, s.HeldUntil = nil, time.Time{}
		if owed, is := t.owed(s); is && skip {
			owed.To = t.clock.lastDue()
			s.enter(t.newEntry(owed, ByHand, Skipped, "given up by "+by.User))
			s.Cursor = owed.To
		}
		return nil
	})
}

// Remove deletes a schedule and its history. Its runs stay, and one in progress goes on.
func (k *Keeper) Remove(ctx context.Context, name string, by run.Actor) error {
	err := k.change(ctx, name, "remove", by, func(t *tender, s *state) error {
		if err := t.open(s); err != nil {
			return err
		}
		_, err := t.settle(ctx, s) // Nobody else will start a run whose daemon died after claiming it.
		*s = state{Setup: Setup{Keyspace: s.Keyspace}, Entries: s.inProgress()}
		return err
	})
	if err != nil {
		return err
	}
	return k.Store.DeletePartition(ctx, historyPartition(name))
}

// change decides an operator's edit of the state, and then audits and announces it.
func (k *Keeper) change(ctx context.Context, name, verb string, by run.Actor, edit func(*tender, *state) error) error {
	if err := checkNames(name, by); err != nil {
		return err
	}
	for t := k.newTender(name); ; {
		s, err := t.begin(ctx)
		if err != nil {
			return err
		}
		before := *s
		if err = edit(t, s); err == nil {
			err = t.decide(ctx, s)
		}
		if err == nil {
			return t.announce(ctx, &before, s, run.AuditEntry{Action: verb + " schedule", Actor: by, Keyspace: s.Keyspace, Detail: name})
		} else if !errors.Is(err, errLost) {
			return err
		}
	}
}

func (t *tender) announce(ctx context.Context, before, after *state, audit run.AuditEntry) error {
	err := t.Engine.Audit(ctx, audit)
	if after.Added > 0 {
		err = errors.Join(err, t.list(ctx, after))
	} else {
		err = errors.Join(err, t.Store.Delete(ctx, listPartition, listName(t.name, before.Added)))
	}
	if old := before.Definition.Bundle; before.Added > 0 && old != after.Definition.Bundle {
		err = errors.Join(err, t.Store.DeleteBundle(ctx, old))
	}
	return errors.Join(err, t.prune(ctx))
}

func listName(name string, added int) string { return fmt.Sprintf("%s/%d", name, added) }

// list writes the schedule's listing. That differs each time, which tells its daemon to look.
func (t *tender) list(ctx context.Context, s *state) error {
	return put(ctx, t.Store, listPartition, listName(t.name, s.Added), t.position)
}

// Revisions returns, for each name that may have a schedule, a text that differs once an operator has changed it.
func (k *Keeper) Revisions(ctx context.Context) (map[string]string, error) {
	records, err := k.Store.List(ctx, listPartition, "", 0)
	revisions := map[string]string{}
	for _, record := range records {
		name, _, _ := strings.Cut(record.Name, "/")
		revisions[name] += string(record.Value)
	}
	return revisions, err
}

// List describes every schedule with its newest tick, sorted by name.
func (k *Keeper) List(ctx context.Context) ([]*Schedule, error) {
	revisions, err := k.Revisions(ctx)
	if err != nil {
		return nil, err
	}
	schedules := make([]*Schedule, len(revisions))
	var reads errgroup.Group
	reads.SetLimit(16)
	for i, name := range slices.Sorted(maps.Keys(revisions)) {
		reads.Go(func() (err error) {
			if schedules[i], err = k.Describe(ctx, name, 1); errors.Is(err, run.ErrNotFound) {
				return nil
			}
			return err
		})
	}
	err = reads.Wait()
	return slices.DeleteFunc(schedules, func(s *Schedule) bool { return s == nil }), err
}

// Describe returns a schedule with up to that many of its newest ticks.
func (k *Keeper) Describe(ctx context.Context, name string, ticks int) (*Schedule, error) {
	t, s, err := k.look(ctx, name)
	if err != nil {
		return nil, err
	}
	next := t.clock.spanFrom(s.Cursor)
	described := &Schedule{
		Name: name, Setup: s.Setup, Paused: s.Paused, Failures: s.Failures, Backfill: s.describeBackfill(t.clock),
		Next: t.clock.period(next), Due: t.clock.due(next).In(t.clock.zone),
	}
	if owed, is := t.owed(s); is {
		described.Held = s.obstacle(owed)
		if waiting := s.waiting(); described.Held == "" && waiting != nil {
			described.Held = "it waits for its files: " + waiting.Reason
		} else if described.Held == "" && time.Since(later(described.Due, s.newestAt())) > takeover {
			described.Held = "no daemon has fired it; is one running?"
		}
	}
	for _, e := range s.inProgress() {
		described.InProgress = append(described.InProgress, e.Tick)
	}
	described.Ticks, err = k.history(ctx, name, s, ticks)
	return described, err
}

// takeover is longer than a live daemon takes to step in for a dead one.
const takeover = 10 * time.Second

func (s *state) newestAt() time.Time {
	if len(s.Entries) == 0 {
		return s.Updated
	}
	return s.Entries[len(s.Entries)-1].At
}

// look returns a schedule's state with its runs brought up to date, and decides nothing.
func (k *Keeper) look(ctx context.Context, name string) (*tender, *state, error) {
	if err := checkNames(name, run.Actor{}); err != nil {
		return nil, nil, err
	}
	t := k.newTender(name)
	s, err := t.read(ctx)
	if err == nil {
		err = t.open(s)
	}
	if err == nil {
		_, err = t.settle(ctx, s)
	}
	return t, s, err
}
