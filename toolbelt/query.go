package toolbelt

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/runnel-etl/runnel/pkg/query"
	"github.com/spf13/cobra"
)

// shownChanges is how much of its history "query show" prints.
const shownChanges = 10

func (a *app) queryCommand() *cobra.Command {
	command := &cobra.Command{Use: "query", Short: "List, call, approve, roll back and unpublish published queries", Args: cobra.NoArgs}
	command.RunE = func(*cobra.Command, []string) error {
		return usagef("say what to do: list, show, call, approve, rollback, resume or unpublish")
	}
	command.AddCommand(
		a.listQueriesCommand(), a.showQueryCommand(), a.callQueryCommand(),
		a.approveQueryCommand(), a.rollBackQueryCommand(), a.resumeQueryCommand(), a.unpublishQueryCommand(),
	)
	return command
}

func (a *app) listQueriesCommand() *cobra.Command {
	var asJSON bool
	command := &cobra.Command{
		Use:   "list",
		Short: "List the published queries",
		Args:  cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			all := []*query.Status{}
			err := a.withQueries(command.Context(), func(ctx context.Context, queries *query.Service) (err error) {
				all, err = queries.List(ctx)
				return err
			})
			if err := a.unlessStoreAbsent(err); err != nil {
				return err
			}
			if asJSON {
				return a.printJSON(all)
			}
			l := newListing("QUERY", "CODE:", "DATA", "STATE")
			for _, each := range all {
				l.add(each.Name, strconv.Itoa(each.Code), each.Data.String(), describeQueryState(each))
			}
			return l.print(a.stdout)
		},
	}
	declareJSON(command, &asJSON)
	return command
}

func describeQueryState(status *query.Status) string {
	text := strings.ReplaceAll(string(status.State), "_", " ")
	switch status.State {
	case query.Waiting:
		text += " for approval of " + status.Latest.String()
	case query.RolledBack:
		text += ", and the newest is " + status.Latest.String()
	}
	if status.Problem != "" {
		text += ": " + status.Problem
	}
	return text
}

func (a *app) sayServed(ctx context.Context, queries *query.Service, name string) error {
	status, err := queries.Status(ctx, name)
	if err != nil {
		return err
	}
	text := fmt.Sprintf("%s%s serves code %d", query.PathPrefix, name, status.Code)
	if len(status.Data) > 0 {
		text += " on " + status.Data.String()
	}
	_, err = fmt.Fprintf(a.stdout, "%s (%s).\n", text, describeQueryState(status))
	return err
}

func (a *app) showQueryCommand() *cobra.Command {
	var asJSON bool
	command := &cobra.Command{
		Use:   "show NAME",
		Short: "Print a query's versions, parameters, fields, history and text",
		Args:  cobra.ExactArgs(1),
		RunE: func(command *cobra.Command, args []string) error {
			return a.withQueries(command.Context(), func(ctx context.Context, queries *query.Service) error {
				status, err := queries.Status(ctx, args[0])
				if err != nil {
					return err
				}
				if asJSON {
					return a.printJSON(status)
				}
				changes, err := queries.History(ctx, args[0], shownChanges)
				if err != nil {
					return err
				}
				return errors.Join(a.sayServed(ctx, queries, args[0]), a.printQuery(status, changes))
			})
		},
	}
	declareJSON(command, &asJSON)
	return command
}

func (a *app) printQuery(status *query.Status, changes []*query.Change) error {
	parameters := newListing("PARAMETER", "TYPE", "DEFAULT", "ABOUT")
	for _, each := range status.Parameters {
		fallback := cellText(each.Default)
		if each.Required {
			fallback = "(required)"
		}
		parameters.add(each.Name, each.Type, fallback, each.Doc)
	}
	fields := newListing("FIELD", "TYPE")
	for _, each := range status.Fields {
		fields.add(each.Name, each.Type.String())
	}
	history := newListing("WHEN", "ACTION", "CODE:", "DATA", "BY", "COMMENT")
	for _, each := range changes {
		history.add(moment(each.At), each.Action, strconv.Itoa(each.Code), each.Pinned.String(), each.User, each.Comment+each.Problem)
	}
	for _, l := range []*listing{parameters, fields, history} {
		fmt.Fprintln(a.stdout)
		if err := l.print(a.stdout); err != nil {
			return err
		}
	}
	_, err := fmt.Fprint(a.stdout, "\n"+status.Text)
	return err
}

// changeQueryCommand returns a command that changes the query that it names, and says what is then served.
func (a *app) changeQueryCommand(verb, short string, change func(context.Context, *query.Service, string, query.Actor) error) *cobra.Command {
	var comment string
	command := &cobra.Command{
		Use:   verb + " NAME",
		Short: short,
		Args:  cobra.ExactArgs(1),
		RunE: func(command *cobra.Command, args []string) error {
			return a.withQueries(command.Context(), func(ctx context.Context, queries *query.Service) error {
				if err := change(ctx, queries, args[0], query.Actor(a.actor(comment))); err != nil {
					return err
				}
				err := a.sayServed(ctx, queries, args[0])
				if errors.Is(err, query.ErrNotFound) {
					_, err = fmt.Fprintf(a.stdout, "%s%s is no longer served.\n", query.PathPrefix, args[0])
				}
				return err
			})
		},
	}
	command.Flags().StringVar(&comment, "comment", "", "a note for the history")
	return command
}

func (a *app) approveQueryCommand() *cobra.Command {
	var data map[string]int
	command := a.changeQueryCommand("approve", "Serve new data from a query that waits for approval",
		func(ctx context.Context, queries *query.Service, name string, by query.Actor) error {
			return queries.Approve(ctx, name, data, by)
		})
	command.Flags().StringToIntVar(&data, "data", nil, "the `DATASET=VERSION` that was reviewed; by default the newest of each")
	return command
}

func (a *app) rollBackQueryCommand() *cobra.Command {
	var data map[string]int
	var code int
	command := a.changeQueryCommand("rollback", "Serve earlier data until resume or approve, or earlier code until the next publish",
		func(ctx context.Context, queries *query.Service, name string, by query.Actor) error {
			if code >= 0 {
				return queries.RollBackCode(ctx, name, code, by)
			}
			return queries.RollBack(ctx, name, data, by)
		})
	flags := command.Flags()
	flags.StringToIntVar(&data, "data", nil, "the `DATASET=VERSION` to go to; by default the data before its last change")
	flags.IntVar(&code, "code", -1, "roll back the code instead: to the one before or, as --code=N, to version `N`")
	flags.Lookup("code").NoOptDefVal, flags.Lookup("code").DefValue = "0", "0"
	command.MarkFlagsMutuallyExclusive("data", "code")
	return command
}

func (a *app) resumeQueryCommand() *cobra.Command {
	return a.changeQueryCommand("resume", "Lift a rollback, so that a query takes new data again",
		func(ctx context.Context, queries *query.Service, name string, by query.Actor) error {
			return queries.Resume(ctx, name, by)
		})
}

func (a *app) unpublishQueryCommand() *cobra.Command {
	return a.changeQueryCommand("unpublish", "Stop serving a query",
		func(ctx context.Context, queries *query.Service, name string, by query.Actor) error {
			return queries.Unpublish(ctx, name, by)
		})
}
