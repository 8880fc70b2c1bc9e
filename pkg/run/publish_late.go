package run

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"time"
)

// date notes in a turn when it is taken, and how old its rows are. It returns the latter as the starter's clock had it.
func (p *publisher) date(ctx context.Context, t *turn) (time.Time, error) {
	sender, err := p.stage.node.sender(ctx)
	if err != nil {
		return time.Time{}, err
	}
	begun, err := p.run.begun(ctx, sender.Lineage)
	if t.At, t.Begun = now(), begun; begun.After(t.At) {
		t.Begun = t.At // A starter's clock that is far ahead must not bar all later runs.
	}
	return begun, err
}

// refuseIfNewer fails a follow-up, a re-run or a resumed run whose turn would undo that of a run which began later.
// It reads back through all turns since this one began, for the last may have left others' files alone.
func (p *publisher) refuseIfNewer(ctx context.Context, next *turn, position int, begun time.Time) error {
	if v := p.run; v.Follows == nil && v.Parent == nil && v.events().epoch() == 0 {
		return nil
	}
	open, standing := next.effects(), map[string]effect{}
	for position--; len(open) > 0; position-- {
		p.report(0)
		t, err := p.readTurn(ctx, position)
		if err != nil || t == nil || !t.At.After(begun) {
			return err
		}
		effects := t.effects()
		for _, url := range slices.Sorted(maps.Keys(effects)) {
			// What stands is as new as the newest of the turns that gave those very bytes.
			standing[url] = cmp.Or(standing[url], effects[url])
			if own, touched := open[url]; !touched || own == standing[url] || effects[url] != standing[url] {
				delete(open, url)
			} else if t.Begun.After(begun) {
				if err := p.yieldTo(ctx, t.Run, url, effects[url].removed, begun); err != nil {
					return err
				}
			}
		}
	}
	return nil
}

// effect is what a turn does at one URL. It is never zero.
type effect struct {
	written, removed bool
	checksum         uint64
}

func (t *turn) effects() map[string]effect {
	effects := map[string]effect{}
	for _, file := range t.Stale {
		effects[file.Destination] = effect{removed: true}
	}
	for _, file := range t.Files {
		effects[file.Destination] = effect{written: true, checksum: file.Checksum}
	}
	return effects
}

// yieldTo returns the refusal to touch what a newer run has written or removed, unless that run, or the file that it wrote, is gone.
func (p *publisher) yieldTo(ctx context.Context, runID, url string, removed bool, begun time.Time) error {
	newer, err := p.engine.open(ctx, runID)
	if err == nil && !removed {
		_, err = p.run.files.Stat(ctx, url)
	}
	if isForgotten(err) || errors.Is(err, ErrNotFound) || errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err != nil {
		return err
	}
	return fmt.Errorf("%s has newer output, by %s, than this run, which began at %s; nothing was written there. To replace it all the same, start a new run",
		url, newer.ref(), begun.UTC().Format(time.RFC3339))
}
