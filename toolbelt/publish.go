package toolbelt

import (
	"context"
	"errors"

	"github.com/runnel-etl/runnel/pkg/node"
	"github.com/runnel-etl/runnel/pkg/query"
	"github.com/runnel-etl/runnel/pkg/run"
	"github.com/runnel-etl/runnel/pkg/script"
	"github.com/runnel-etl/runnel/pkg/store"
	"github.com/spf13/cobra"
)

func (a *app) queries() *query.Service {
	audit := func(ctx context.Context, action string, by query.Actor, detail string) error {
		return a.engine.Audit(ctx, run.AuditEntry{Action: action, Actor: run.Actor(by), Detail: detail})
	}
	return query.New(query.Options{
		Store: a.store, Registry: a.registry, Writers: a.engine.WriterProgress, CacheBytes: int64(a.settings.web.queryCache), Audit: audit, Log: a.log,
	})
}

func (a *app) publishCommand() *cobra.Command {
	var (
		flags   scriptFlags
		request query.Publication
		comment string
	)
	command := &cobra.Command{
		Use:   "publish SCRIPT",
		Short: "Serve a script's queries at /q/NAME",
		Long: `Serve a script's queries at /q/NAME, from every "runnel serve" on the store.
Their datasets must exist. A query that has not changed keeps its version.`,
		RunE: func(command *cobra.Command, _ []string) error {
			source, err := a.readSource(command.Context(), &flags)
			if err != nil {
				return err
			}
			loaded, diagnostics := script.Load(source)
			if err := diagnostics.Err(); err != nil {
				return err
			}
			request.Script, request.By = loaded, query.Actor(a.actor(comment))
			return a.withQueries(command.Context(), func(ctx context.Context, queries *query.Service) error {
				names, err := queries.Publish(ctx, request)
				for _, name := range names {
					err = errors.Join(err, a.sayServed(ctx, queries, name))
				}
				return err
			})
		},
	}
	flags.declare(command)
	command.Flags().StringSliceVar(&request.Names, "query", nil, "publish only the query of this `NAME`; may be repeated")
	command.Flags().BoolVar(&request.LatestData, "latest-data", false, "also move a query that waits for approval, or is rolled back, to the newest data")
	command.Flags().StringVar(&comment, "comment", "", "a note for the history")
	return command
}

// withQueries connects, and makes a request that package query finds malformed a usage error.
func (a *app) withQueries(ctx context.Context, use func(context.Context, *query.Service) error) error {
	err := a.connect(ctx, withStore)
	if err == nil {
		err = use(ctx, a.queries())
	}
	if errors.Is(err, query.ErrArgument) {
		return usageError{err}
	}
	return err
}

// checkQueries returns the mistakes in a program's queries. It looks their datasets up in the store, if there is one yet.
func (a *app) checkQueries(ctx context.Context, program *node.Program) (script.Diagnostics, error) {
	if program == nil || len(program.Script.Queries) == 0 {
		return nil, nil
	}
	var err error
	if a.store == nil { // Checking the nodes may have opened it.
		err = a.connect(ctx, withStore)
	}
	switch {
	case errors.Is(err, store.ErrNotCreated):
		return query.Check(ctx, program, a.registry, nil)
	case err != nil:
		return nil, err
	}
	return query.Check(ctx, program, a.registry, a.queries())
}
