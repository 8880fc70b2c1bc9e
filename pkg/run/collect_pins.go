package run

import (
	"context"
	"fmt"
	"slices"
)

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
