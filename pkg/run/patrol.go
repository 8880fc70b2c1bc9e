package run

import (
	"context"
	"slices"
	"time"
)

const (
	patrolInterval = 30 * time.Second
	// patrolledRuns is how many of a keyspace's newest runs a patrol looks at.
	patrolledRuns = 10
)

// patrol finds unfinished runs that no reconciler knows of. That happens when the
// store forgets a run's last steps while it is being unlisted, and the process
// that would list it again dies. It takes one keyspace at a time, so its cost is fixed.
type patrol struct {
	last time.Time
	turn int
}

func (p *patrol) walk(ctx context.Context, e *Engine, listed []activeRun) error {
	if time.Since(p.last) < patrolInterval {
		return nil
	}
	p.last = time.Now()
	keyspaces, err := e.Keyspaces(ctx)
	if len(keyspaces) == 0 {
		return err
	}
	p.turn++
	runs, err := e.Runs(ctx, keyspaces[p.turn%len(keyspaces)], 0, patrolledRuns)
	if err != nil {
		return err
	}
	for _, summary := range runs {
		if summary.State != Running || slices.ContainsFunc(listed, func(entry activeRun) bool { return entry.RunID == summary.ID }) {
			continue
		}
		stored, err := e.readDefinition(ctx, summary.ID)
		if err == nil {
			// A run that has ended meanwhile is simply unlisted again.
			err = e.relist(ctx, &stored.Head)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
