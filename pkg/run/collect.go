package run

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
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
	// Keyspace and Datasets choose what is collected. If both are empty, all is.
	Keyspace string
	Datasets []string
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
	// Datasets is empty if only a keyspace was asked for.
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
	} else if len(request.Datasets) > 0 {
		names = nil
	}
	collection := &Collection{Runs: []CollectedRun{}}
	for _, name := range names {
		c := &collector{CollectRequest: request, engine: e, byID: map[string]*CollectedRun{}, seen: map[tableCopy]bool{}}
		if err := c.collect(ctx, name); err != nil && !errors.Is(err, errDropped) {
			return nil, err
		}
		for _, report := range c.reports {
			collection.Runs = append(collection.Runs, *report)
		}
	}
	if collection.Datasets, err = e.collectDatasets(ctx, request); err != nil {
		return nil, err
	}
	return collection, nil
}

// collector collects one keyspace, some runs at a time and newest first.
type collector struct {
	CollectRequest
	engine *Engine
	// reports are of the runs that were not purged yet, newest first.
	reports []*CollectedRun
	byID    map[string]*CollectedRun
	// position counts the runs so far that were not retired, and seen has their tables.
	position int
	seen     map[tableCopy]bool

	mutex sync.Mutex
	// purged has the numbers of the runs that were found so, or made so.
	purged []int
}

// specimen is a run as the store has it now, and not as this process may remember it.
type specimen struct {
	*view
	report *CollectedRun
	// rootWaits is set if it follows a run that waits for approval.
	rootWaits bool
	// freed is set on retiring it. The report follows later, since others are reading that.
	freed bool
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
	newest, err := c.engine.last(ctx, k.numbers())
	if err != nil {
		return err
	}
	known, err := c.engine.readRemains(ctx, k)
	if err != nil {
		return err
	}
	numbers := known.between(0, newest)
	if err := c.collectRuns(ctx, k, numbers); err != nil || c.DryRun || len(c.purged) == 0 {
		return err
	}
	slices.Sort(c.purged)
	return c.engine.writeRemains(ctx, k, newest, slices.DeleteFunc(numbers, func(number int) bool {
		_, purged := slices.BinarySearch(c.purged, number)
		return purged
	}))
}

func (c *collector) collectRuns(ctx context.Context, k keyspace, numbers []int) error {
	// pinned are the runs that only a reader keeps, which may be an older run.
	var pinned []*specimen
	for some := range slices.Chunk(numbers, runsAtOnce) {
		runs, err := c.loadRuns(ctx, k, some)
		if err == nil {
			err = c.judge(ctx, runs)
		}
		if err == nil {
			err = c.retire(ctx, runs)
		}
		if err != nil {
			return err
		}
		for _, s := range runs {
			if s.isCandidate() {
				pinned = append(pinned, s)
			}
		}
		if err := c.disposeAll(ctx, slices.DeleteFunc(runs, (*specimen).isCandidate)); err != nil {
			return err
		}
	}
	if err := c.retire(ctx, pinned); err != nil {
		return err
	}
	for _, s := range pinned {
		c.explain(s)
	}
	return c.disposeAll(ctx, pinned)
}

// isCandidate reports whether the run is kept, with no reason of its own.
func (s *specimen) isCandidate() bool {
	return s.report.Disposal == DisposalKept && s.report.Reason == ""
}

func (c *collector) disposeAll(ctx context.Context, runs []*specimen) error {
	return sideBySide(c.engine, runs, func(s *specimen) error { return c.dispose(ctx, s) })
}

func (c *collector) notePurged(number int, err error) error {
	if err == nil {
		c.mutex.Lock()
		defer c.mutex.Unlock()
		c.purged = append(c.purged, number)
	}
	return err
}

// loadRuns returns those of some runs that are not purged, in order.
func (c *collector) loadRuns(ctx context.Context, k keyspace, numbers []int) ([]*specimen, error) {
	runs := make([]*specimen, len(numbers))
	err := sideBySide(c.engine, numbers, func(number int) error {
		id, err := c.engine.runID(ctx, k, number)
		if err == nil {
			runs[slices.Index(numbers, number)], err = c.load(ctx, id, number)
		}
		return unlessNotFound(err)
	})
	runs = slices.DeleteFunc(runs, func(s *specimen) bool { return s == nil })
	for _, s := range runs {
		c.reports, c.byID[s.ID] = append(c.reports, s.report), s.report
	}
	return runs, err
}

func (c *collector) load(ctx context.Context, id string, number int) (*specimen, error) {
	e := c.engine
	stored, err := e.readDefinition(ctx, id)
	if err != nil {
		return nil, err
	}
	if stored.Head.Purged {
		if stored.Pages != nil && !c.DryRun {
			err = e.bury(ctx, stored)
		}
		return nil, c.notePurged(number, err)
	}
	var defined definition
	if err := stored.load(ctx, e, &defined); err != nil {
		return nil, fmt.Errorf("run %d: %w", number, err)
	}
	v := e.newView(&stored.Head, number, &defined)
	// The log is read last: see mayHaveLent.
	if err := errors.Join(v.refreshNodes(ctx), v.log.refresh(ctx)); err != nil {
		return nil, err
	}
	s := &specimen{view: v, judged: len(v.events()), report: &CollectedRun{Ref: v.ref(), Disposal: DisposalKept}}
	if v.events().retirement() != nil {
		s.report.Disposal = DisposalRetired
	}
	if v.Root != "" {
		s.rootWaits, err = e.isWaiting(ctx, v.Root)
	}
	return s, unlessNotFound(err)
}

func (e *Engine) isWaiting(ctx context.Context, id string) (bool, error) {
	summary, err := e.readSummary(ctx, id, 0)
	return summary.State == Waiting, err
}

// retire retires each run that has no reason to stay and no reader left, which may free those that it read.
func (c *collector) retire(ctx context.Context, runs []*specimen) error {
	for progress := true; progress; {
		runs = slices.DeleteFunc(slices.Clone(runs), func(s *specimen) bool { return !s.isCandidate() })
		err := sideBySide(c.engine, runs, func(s *specimen) error {
			reader, err := c.releasePins(ctx, s)
			if s.freed = reader == nil; s.freed && err == nil && !c.DryRun {
				s.freed, err = s.retire(ctx, s.judged, c.Actor)
			}
			return err
		})
		if err != nil {
			return err
		}
		progress = false
		for _, s := range runs {
			if s.freed {
				s.report.Disposal, progress = DisposalRetired, true
			}
		}
	}
	return nil
}

// releasePins lets go the pins that a record proves needless, and returns one that stays, if any.
func (c *collector) releasePins(ctx context.Context, s *specimen) (staying *Event, err error) {
	for _, pin := range s.events().pins() {
		var needless bool
		if reader := c.byID[pin.ReaderID]; reader != nil {
			needless = reader.Disposal != DisposalKept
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
	return c.notePurged(s.number, s.purge(ctx))
}

// explain says why a candidate could not be retired.
func (c *collector) explain(s *specimen) {
	if !s.isCandidate() {
		return
	}
	s.report.Reason = "changed meanwhile"
	for _, pin := range s.events().pins() {
		if reader := c.byID[pin.ReaderID]; reader == nil || reader.Disposal == DisposalKept {
			s.report.Reason = fmt.Sprintf("read by run %d", pin.Reader)
		}
	}
}

func (c *collector) keep(ctx context.Context, s *specimen, spare []spareAttempt) error {
	for _, attempt := range spare {
		s.report.SpareAttempts++
		s.report.SpareBytes += attempt.bytes
	}
	if c.DryRun {
		return nil
	}
	return s.deleteSpare(ctx, spare)
}
