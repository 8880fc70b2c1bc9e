package run

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/runnel-etl/runnel/pkg/dataset"
)

// Retention says which runs a collection keeps. Whatever it says, these stay: the
// newest copy of each table and output, runs that are live, waiting or held, and all that those read.
type Retention struct {
	// Keep is how many of each keyspace's newest runs stay.
	Keep int
	// OlderThan spares the runs that ended less long ago.
	OlderThan time.Duration
	// Grace is how long a retired run's chunks stay, for those who were already reading them.
	Grace time.Duration
}

// DefaultRetention is the rule for those who give none.
func DefaultRetention() Retention {
	return Retention{Keep: 10, OlderThan: 7 * 24 * time.Hour, Grace: time.Hour}
}

// CollectRequest asks for a collection.
type CollectRequest struct {
	// Keyspace is empty for all of them.
	Keyspace string
	Retention
	// DryRun reports what would be done, and writes nothing.
	DryRun bool
	Actor
}

// Disposal is what a collection does with a run.
type Disposal string

// The disposals.
const (
	DisposalKept Disposal = "kept"
	// DisposalRetired means that a collection after the grace period will delete the run.
	DisposalRetired Disposal = "retired"
	DisposalDeleted Disposal = "deleted"
)

// CollectedRun is a run that a collection looked at.
type CollectedRun struct {
	Ref
	Disposal Disposal `json:"disposal"`
	// Reason says why the run is kept.
	Reason string `json:"reason,omitempty"`
	// Bytes counts the chunks that the run itself stored, as far as its attempts recorded them.
	Bytes int64 `json:"bytes"`
	// SpareAttempts and SpareBytes count the attempts of a kept run that a seal passed over, whose chunks go.
	SpareAttempts int   `json:"spare_attempts,omitempty"`
	SpareBytes    int64 `json:"spare_bytes,omitempty"`
}

// Collection lists the runs that still had data, by keyspace and newest first.
type Collection struct {
	Runs []CollectedRun `json:"runs"`
	// Datasets is empty if one keyspace was asked for.
	Datasets []dataset.Collected `json:"datasets,omitempty"`
}

// Total returns the runs with a disposal, and their bytes.
func (c *Collection) Total(disposal Disposal) (runs int, bytes int64) {
	for _, r := range c.Runs {
		if r.Disposal == disposal {
			runs, bytes = runs+1, bytes+r.Bytes
		}
	}
	return runs, bytes
}

// Spare returns the passed-over attempts of all kept runs, and their bytes.
func (c *Collection) Spare() (attempts int, bytes int64) {
	for _, r := range c.Runs {
		attempts, bytes = attempts+r.SpareAttempts, bytes+r.SpareBytes
	}
	return attempts, bytes
}

// Collect retires the runs that the rule does not keep, and deletes those whose grace
// period is over. It may race with any operation, and the next finishes one that was cut short.
func (e *Engine) Collect(ctx context.Context, request CollectRequest) (*Collection, error) {
	if request.Keep < 0 || request.OlderThan < 0 || request.Grace < 0 {
		return nil, fmt.Errorf("%w: a retention rule has no negative numbers", ErrInvalid)
	}
	if err := checkRemark(request.User, request.Comment); err != nil {
		return nil, err
	}
	if !request.DryRun {
		if err := e.concludeDeadImports(ctx, request); err != nil {
			return nil, err
		}
	}
	names, err := e.Keyspaces(ctx)
	if err != nil {
		return nil, err
	}
	if request.Keyspace != "" {
		names = []string{request.Keyspace}
	}
	collection := &Collection{Runs: []CollectedRun{}}
	for _, name := range names {
		c := &collector{CollectRequest: request, engine: e, byID: map[string]*specimen{}}
		if err := c.collect(ctx, name); err != nil && !errors.Is(err, errDropped) {
			return nil, err
		}
		for _, s := range c.runs {
			collection.Runs = append(collection.Runs, s.report)
		}
	}
	if collection.Datasets, err = e.collectDatasets(ctx, request); err != nil {
		return nil, err
	}
	return collection, nil
}

// collector collects one keyspace.
type collector struct {
	CollectRequest
	engine *Engine
	// runs are those not purged yet, newest first.
	runs []*specimen
	byID map[string]*specimen
}

// specimen is a run as the store has it now, and not as this process may remember it.
type specimen struct {
	*view
	report CollectedRun
	// judged is the length of the log that its disposal follows from.
	judged int
}

func (c *collector) collect(ctx context.Context, name string) error {
	k, err := c.engine.keyspace(ctx, name)
	if err != nil {
		return err
	}
	if !c.DryRun {
		rule := fmt.Sprintf("keep %d, older than %s, grace %s", c.Keep, c.OlderThan, c.Grace)
		if err := c.engine.Audit(ctx, AuditEntry{Action: "gc", Actor: c.Actor, Keyspace: k.Name, Detail: rule}); err != nil {
			return err
		}
	}
	if err := c.engine.eachRun(ctx, k, 0, func(id string, number int) (bool, error) {
		err := c.load(ctx, id, number)
		return err == nil, err
	}); err != nil {
		return err
	}
	if err := c.judge(ctx); err != nil {
		return err
	}
	// A run usually reads older ones, so that one round does it all.
	for progress := true; progress; {
		if progress, err = c.retireRound(ctx); err != nil {
			return err
		}
	}
	for _, s := range c.runs {
		if err := c.dispose(ctx, s); err != nil {
			return err
		}
	}
	return nil
}

func (c *collector) load(ctx context.Context, id string, number int) error {
	e := c.engine
	stored, err := e.readDefinition(ctx, id)
	if err != nil {
		return err
	}
	if stored.Head.Purged {
		if stored.Pages == nil || c.DryRun {
			return nil
		}
		return e.bury(ctx, stored)
	}
	var defined definition
	if err := stored.load(ctx, e, &defined); err != nil {
		return fmt.Errorf("run %d: %w", number, err)
	}
	v := e.newView(&stored.Head, number, &defined)
	// The log is read last: see mayHaveLent.
	if err := errors.Join(v.refreshNodes(ctx), v.log.refresh(ctx)); err != nil {
		return err
	}
	s := &specimen{view: v, judged: len(v.events()), report: CollectedRun{Ref: v.ref(), Disposal: DisposalKept}}
	if v.events().retirement() != nil {
		s.report.Disposal = DisposalRetired
	}
	c.runs, c.byID[id] = append(c.runs, s), s
	return nil
}

// judge gives a reason to each run that stays for its own sake.
func (c *collector) judge(ctx context.Context) error {
	unsent, err := c.engine.outbox(ctx)
	if err != nil {
		return err
	}
	active, err := c.engine.activeRuns(ctx, "")
	if err != nil {
		return err
	}
	seen, position := map[tableCopy]bool{}, 0
	for _, s := range c.runs {
		if s.report.Disposal != DisposalKept {
			continue
		}
		position++
		summary, newest := s.summary(), s.newestCopy(seen)
		switch {
		case s.isLive():
			s.report.Reason = "running"
		case summary.State == Waiting:
			s.report.Reason = string(Waiting)
		case c.byID[s.Root] != nil && c.byID[s.Root].summary().State == Waiting:
			s.report.Reason = "follows a run that is " + string(Waiting)
		case slices.ContainsFunc(s.events(), (*Event).begets) && slices.ContainsFunc(active, func(a activeRun) bool { return a.RunID == s.ID }):
			s.report.Reason = "starting another run"
		case s.events().held():
			s.report.Reason = "held"
		case newest != "":
			s.report.Reason = newest
		case position <= c.Keep:
			s.report.Reason = fmt.Sprintf("one of the newest %d", c.Keep)
		case !hasPassed(c.OlderThan, s.lastChange()):
			s.report.Reason = "not old enough"
		case slices.ContainsFunc(unsent, func(letter envelope) bool { return letter.RunID == s.ID }):
			s.report.Reason = "has notices to send"
		}
	}
	return nil
}

// lastChange is when the run ended, was stopped or was imported.
func (s *specimen) lastChange() (last time.Time) {
	for _, event := range s.events() {
		if slices.Contains([]EventKind{EventEnd, EventStop, EventImport}, event.Kind) && event.At.After(last) {
			last = event.At
		}
	}
	return last
}

func (s *specimen) isLive() bool {
	if s.events().stop() != nil {
		return s.publishing()
	}
	return s.summary().State == Running || s.outcome() == Running
}

// tableCopy is a table, or a writer's output, in a run that meets some demand. The newest of each is kept.
type tableCopy struct {
	table, demand string
	// local leaves out imported runs, which have the newest numbers but not the times that a policy may go by.
	local bool
}

// newestCopy notes the run's tables, and says why no newer run can stand in for it, if that is so.
func (s *specimen) newestCopy(seen map[tableCopy]bool) (reason string) {
	state := s.summary().State
	note := func(n *nodeView, demand string, meets bool) {
		for _, each := range []tableCopy{{n.Table, demand, false}, {n.Table, demand, s.Origin == nil}} {
			if meets && n.Table != "" && !seen[each] {
				seen[each], reason = true, fmt.Sprintf("the newest %s table %q", demand, n.Table)
			}
		}
	}
	noteWriter := func(n *nodeView, demand string, meets bool) {
		if each := (tableCopy{table: n.Name, demand: demand}); meets && n.Writes && s.Origin == nil && !seen[each] {
			seen[each], reason = true, cmp.Or(reason, fmt.Sprintf("the newest %s to publish node %q", demand, n.Name))
		}
	}
	for _, n := range slices.Backward(s.nodes) {
		readable := state != Stopped && n.storedTable() != nil
		// A failed or stopped run bars later ones from reading an older copy, and must go on doing so.
		note(n, "attempt at", true)
		note(n, "successful run with", readable && (state == Succeeded || state == Approved))
		note(n, "copy of", readable)
		// A stopped or failed publication can be taken up again, and the run behind what is published exported.
		noteWriter(n, "attempt", true)
		noteWriter(n, "run", n.output() != nil)
	}
	return reason
}

// retireRound retires each run that has no reason to stay and no reader left. It reports whether any was.
func (c *collector) retireRound(ctx context.Context) (progress bool, err error) {
	for _, s := range c.runs {
		if s.report.Disposal != DisposalKept || s.report.Reason != "" {
			continue
		}
		reader, err := c.releasePins(ctx, s)
		retired := reader == nil
		if retired && err == nil && !c.DryRun {
			retired, err = s.retire(ctx, s.judged, c.Actor)
		}
		if err != nil {
			return false, err
		}
		if retired {
			s.report.Disposal, progress = DisposalRetired, true
		}
	}
	return progress, nil
}

// releasePins lets go the pins that a record proves needless, and returns one that stays, if any.
func (c *collector) releasePins(ctx context.Context, s *specimen) (staying *Event, err error) {
	for _, pin := range s.events().pins() {
		var needless bool
		if reader := c.byID[pin.ReaderID]; reader != nil {
			needless = reader.report.Disposal != DisposalKept
		} else {
			needless, err = c.engine.isRetired(ctx, pin.ReaderID)
		}
		if !needless {
			staying = pin
		} else if err == nil && !c.DryRun {
			err = s.unpin(ctx, pin)
		}
		if err != nil {
			return nil, err
		}
	}
	return staying, nil
}

// dispose measures a run, and deletes what may go of it.
func (c *collector) dispose(ctx context.Context, s *specimen) error {
	spare, err := s.measure(ctx)
	if err != nil {
		return err
	}
	if s.report.Disposal == DisposalKept {
		return c.keep(ctx, s, spare)
	}
	retired := now()
	if event := s.events().retirement(); event != nil {
		retired = event.At
	}
	if !hasPassed(c.Grace, retired) {
		return nil
	}
	if s.report.Disposal = DisposalDeleted; c.DryRun {
		return nil
	}
	// A store that forgets may have lost the retirement, and with it the proof.
	if stands, err := s.stands(ctx); !stands {
		s.report.Disposal = DisposalRetired
		return err
	}
	return s.purge(ctx)
}

func (c *collector) keep(ctx context.Context, s *specimen, spare []spareAttempt) error {
	if s.report.Reason == "" {
		s.report.Reason = "changed meanwhile"
		for _, pin := range s.events().pins() {
			if reader := c.byID[pin.ReaderID]; reader == nil || reader.report.Disposal == DisposalKept {
				s.report.Reason = fmt.Sprintf("read by run %d", pin.Reader)
			}
		}
	}
	for _, attempt := range spare {
		s.report.SpareAttempts++
		s.report.SpareBytes += attempt.bytes
	}
	if c.DryRun {
		return nil
	}
	return s.deleteSpare(ctx, spare)
}
