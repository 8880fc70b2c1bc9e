package toolbelt

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/runnel-etl/runnel/pkg/backend"
	"github.com/runnel-etl/runnel/pkg/run"
	"github.com/runnel-etl/runnel/pkg/store"
)

// latestRuns connects, and returns the newest run of the chosen keyspace or,
// if none was chosen, of each keyspace, newest first.
func (a *app) latestRuns(ctx context.Context, needs access) (latest []run.Summary, err error) {
	keyspaces := []string{a.settings.keyspace}
	if err = a.connect(ctx, needs); errors.Is(err, store.ErrNotCreated) {
		return nil, a.unlessStoreAbsent(err)
	}
	if err == nil && a.settings.keyspace == "" {
		keyspaces, err = a.engine.Keyspaces(ctx)
	}
	if err != nil {
		return nil, err
	}
	for _, keyspace := range keyspaces {
		newest, err := a.engine.Runs(ctx, keyspace, 0, 1)
		if err != nil {
			return nil, err
		}
		latest = append(latest, newest...)
	}
	slices.SortFunc(latest, func(a, b run.Summary) int { return b.Started.Compare(a.Started) })
	return latest, nil
}

func (a *app) errNoRuns() error {
	where := "the store " + backend.Redact(a.settings.store)
	if a.settings.keyspace != "" {
		where = fmt.Sprintf("the keyspace %q of %s", a.settings.keyspace, where)
	}
	return fmt.Errorf("there are no runs in %s", where)
}

// runToView connects, and returns the run that the arguments name. What they leave out is the newest.
func (a *app) runToView(ctx context.Context, args []string) (run.Ref, error) {
	latest, err := a.latestRuns(ctx, withStore)
	if err != nil {
		return run.Ref{}, err
	}
	return a.chooseRun(latest, args)
}

// runToChange is runToView, but does not guess between keyspaces.
func (a *app) runToChange(ctx context.Context, args []string, needs access) (run.Ref, error) {
	latest, err := a.latestRuns(ctx, needs)
	if err != nil {
		return run.Ref{}, err
	}
	if len(latest) > 1 {
		names := make([]string, len(latest))
		for i, summary := range latest {
			names[i] = summary.Keyspace
		}
		return run.Ref{}, usagef("choose a --keyspace: %s", strings.Join(names, ", "))
	}
	return a.chooseRun(latest, args)
}

func (a *app) chooseRun(latest []run.Summary, args []string) (ref run.Ref, err error) {
	if len(latest) == 0 {
		return ref, a.errNoRuns()
	}
	if ref = latest[0].Ref; len(args) > 0 {
		if ref.Number, err = strconv.Atoi(args[0]); err != nil || ref.Number < 1 {
			return ref, usagef("%q is not a run's number", args[0])
		}
	}
	if newest := latest[0].Number; ref.Number > newest {
		return ref, fmt.Errorf("%s: %w; its newest is run %d", ref, run.ErrNotFound, newest)
	}
	return ref, nil
}
