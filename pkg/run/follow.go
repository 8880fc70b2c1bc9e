package run

import (
	"context"
	"time"
)

const (
	// Work in another process is noticed by reading the log, at first often, so that a short run returns quickly.
	firstPoll = 5 * time.Millisecond
	lastPoll  = 100 * time.Millisecond
	// Follow reports progress less often as a run goes on, since each report reads the attempts under way.
	firstReport = 100 * time.Millisecond
	lastReport  = time.Second
)

// Wait returns a run's status once it is no longer running. It does no work itself.
func (e *Engine) Wait(ctx context.Context, ref Ref) (*Status, error) { return e.Follow(ctx, ref, nil) }

// Follow is Wait, but calls report, unless nil, while the run is running: ten times a second at first, slowing to once a second.
func (e *Engine) Follow(ctx context.Context, ref Ref, report func(*Status)) (*Status, error) {
	changed := e.nextChange()
	v, err := e.find(ctx, ref)
	began, reportAt := time.Now(), time.Now().Add(firstReport)
	for ; err == nil; v, err = e.open(ctx, v.ID) {
		if due := report != nil && !time.Now().Before(reportAt); due || v.summary().State != Running {
			asked := time.Now()
			status, err := v.status(ctx)
			if err != nil || status.State != Running {
				return status, err
			}
			if due {
				// Watching a very large run must not take the store from those who work on it.
				reportAt = time.Now().Add(max(firstReport, min(time.Since(began)/50, lastReport), 5*time.Since(asked)))
				report(status)
			}
		}
		select {
		case <-changed:
		case <-time.After(min(max(time.Since(began)/20, firstPoll), lastPoll)):
		case <-ctx.Done():
			return nil, ctx.Err()
		}
		changed = e.nextChange()
	}
	return nil, err
}

// nextChange returns a channel that closes when this process next logs an event.
func (e *Engine) nextChange() <-chan struct{} {
	e.mutex.Lock()
	defer e.mutex.Unlock()
	return e.changed
}

func (e *Engine) announceChange() {
	e.mutex.Lock()
	defer e.mutex.Unlock()
	close(e.changed)
	e.changed = make(chan struct{})
}
