package run

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strings"
	"sync"
)

// RecentRuns is how many of a keyspace's newest runs an overview has, whatever their state.
const RecentRuns = 10

// KeyspaceOverview is the runs of a keyspace that people may care about now.
type KeyspaceOverview struct {
	Name string
	// Runs has the newest runs and all that are running or waiting, newest first.
	Runs []Summary
}

// Overviewer describes every keyspace, again and again. Only its first look
// reads every run that gc has not deleted; later ones cost a read for each run that they return, or that is stopped.
type Overviewer struct {
	engine    *Engine
	mutex     sync.Mutex
	keyspaces map[keyspace]*watchedKeyspace
}

type watchedKeyspace struct {
	keyspace
	newest int
	runs   map[int]watchedRun
}

type watchedRun struct {
	header *header
	log    *chain[Event]
}

// NewOverviewer returns an overviewer, which is safe for concurrent use.
func (e *Engine) NewOverviewer() *Overviewer { return &Overviewer{engine: e} }

// Look returns the keyspaces, sorted by name.
func (o *Overviewer) Look(ctx context.Context) ([]KeyspaceOverview, error) {
	o.mutex.Lock()
	defer o.mutex.Unlock()
	if err := o.findKeyspaces(ctx); err != nil {
		return nil, err
	}
	watched := slices.SortedFunc(maps.Values(o.keyspaces), func(a, b *watchedKeyspace) int { return strings.Compare(a.Name, b.Name) })
	overviews := make([]KeyspaceOverview, len(watched))
	looks := make([]func() error, len(watched))
	for i, k := range watched {
		looks[i] = func() (err error) {
			overviews[i].Name = k.Name
			if err = k.findNew(ctx, o.engine); err == nil {
				overviews[i].Runs, err = k.summaries(ctx)
			}
			return err
		}
	}
	err := sideBySide(o.engine, looks, func(look func() error) error { return look() })
	return slices.DeleteFunc(overviews, func(k KeyspaceOverview) bool { return len(k.Runs) == 0 }), err
}

func (o *Overviewer) findKeyspaces(ctx context.Context) error {
	lives, err := o.engine.lives(ctx)
	if err != nil {
		return err
	}
	found := map[keyspace]*watchedKeyspace{}
	for _, life := range lives {
		if err := o.engine.checkNotDropped(ctx, life); errors.Is(err, errDropped) {
			continue
		} else if err != nil {
			return err
		}
		if found[life] = o.keyspaces[life]; found[life] == nil {
			found[life] = &watchedKeyspace{keyspace: life, runs: map[int]watchedRun{}}
		}
	}
	o.keyspaces = found
	return nil
}

// findNew goes on from the last number that it saw, so a look that is cut short loses nothing.
func (k *watchedKeyspace) findNew(ctx context.Context, e *Engine) error {
	newest, err := e.last(ctx, k.numbers())
	old := max(k.newest, newest-RecentRuns)
	var known remains
	if err == nil && old > k.newest {
		known, err = e.readRemains(ctx, k.keyspace)
	}
	if err != nil {
		return err
	}
	unseen := slices.Concat(remains{}.between(old, newest), known.between(k.newest, old))
	slices.Reverse(unseen)
	var mutex sync.Mutex
	for numbers := range slices.Chunk(unseen, runsAtOnce) {
		err := sideBySide(e, numbers, func(number int) error {
			watched, err := k.open(ctx, e, number)
			if err == nil && (number > old || mayGoOn(watched.summary(number))) {
				mutex.Lock()
				defer mutex.Unlock()
				k.runs[number] = watched
			}
			return unlessNotFound(err)
		})
		if err != nil {
			return err
		}
		k.newest = numbers[len(numbers)-1]
	}
	return nil
}

func (k *watchedKeyspace) open(ctx context.Context, e *Engine, number int) (watchedRun, error) {
	id, err := e.runID(ctx, k.keyspace, number)
	if err != nil {
		return watchedRun{}, err
	}
	stored, err := e.readDefinition(ctx, id)
	if err != nil {
		return watchedRun{}, err
	}
	watched := watchedRun{&stored.Head, e.newLog(id)}
	return watched, watched.log.refresh(ctx)
}

func (w watchedRun) summary(number int) Summary {
	return summarize(w.header, number, w.log.snapshot().values())
}

func isUnfinished(s Summary) bool { return s.State == Running || s.State == Waiting }

// mayGoOn reports whether a run is unfinished, or can become so by a resume.
func mayGoOn(s Summary) bool { return isUnfinished(s) || s.State == Stopped && !s.Superseded }

// summaries also stops watching the old runs that are over.
func (k *watchedKeyspace) summaries(ctx context.Context) (runs []Summary, err error) {
	for _, number := range slices.Backward(slices.Sorted(maps.Keys(k.runs))) {
		watched := k.runs[number]
		if err := watched.log.refresh(ctx); err != nil {
			return nil, err
		}
		summary := watched.summary(number)
		if len(runs) < RecentRuns || isUnfinished(summary) {
			runs = append(runs, summary)
		} else if !mayGoOn(summary) {
			delete(k.runs, number)
		}
	}
	return runs, nil
}
