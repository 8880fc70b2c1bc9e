package run

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
)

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
		if c.DiscardRejects {
			rule += ", discarding rejects"
		}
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
