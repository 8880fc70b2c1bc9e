package toolbelt

import (
	"context"
	"errors"
	"fmt"

	"github.com/runnel-etl/runnel/pkg/query"
	"github.com/runnel-etl/runnel/webapi/token"
	"github.com/spf13/cobra"
)

func (a *app) tokens() token.Keeper { return token.Keeper{Records: a.store, Audit: a.engine.Audit} }

func (a *app) tokenCommand() *cobra.Command {
	command := &cobra.Command{Use: "token", Short: "Create, list and revoke the tokens of the web API", Args: cobra.NoArgs}
	command.RunE = func(*cobra.Command, []string) error { return usagef("say what to do: create, list or revoke") }
	command.AddCommand(a.createTokenCommand(), a.listTokensCommand(), a.revokeTokenCommand())
	return command
}

func (a *app) createTokenCommand() *cobra.Command {
	var role string
	var queries []string
	var link bool
	command := &cobra.Command{
		Use:   "create NAME",
		Short: "Create a token, and print it this once",
		Args:  cobra.ExactArgs(1),
		RunE: func(command *cobra.Command, args []string) error {
			at, err := a.settings.web.listenAddress()
			if err != nil {
				return err
			}
			if err := a.connect(command.Context(), creatingStore); err != nil {
				return err
			}
			if len(queries) > 0 && !command.Flags().Changed("role") {
				role = string(token.Query)
			}
			_, secret, err := a.tokens().Create(command.Context(), args[0], token.Role(role), a.actor(""), queries...)
			if err != nil {
				return err
			}
			a.warnOfUnpublished(command.Context(), queries)
			if link {
				secret = loginLink(a.settings.web.address(*at), secret)
			}
			_, err = fmt.Fprintln(a.stdout, secret)
			return err
		},
	}
	command.Flags().StringVar(&role, "role", string(token.Viewer), "viewer, operator or admin; or query, which can only call published queries")
	command.Flags().StringSliceVar(&queries, "query", nil, "let it call only the query of this `NAME`, and do nothing else; may be repeated")
	command.Flags().BoolVar(&link, "link", false, "print it as a login link, to where serve's --public-url or --listen says")
	return command
}

// warnOfUnpublished catches a mistyped name. It refuses none, since a token may come before its query.
func (a *app) warnOfUnpublished(ctx context.Context, queries []string) {
	for _, name := range queries {
		if _, err := a.queries().Status(ctx, name); errors.Is(err, query.ErrNotFound) {
			fmt.Fprintf(a.stderr, "Note: %v yet.\n", err)
		}
	}
}

func (a *app) listTokensCommand() *cobra.Command {
	var asJSON bool
	command := &cobra.Command{
		Use:   "list",
		Short: "List the tokens",
		Args:  cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			tokens := []token.Token{}
			err := a.connect(command.Context(), withStore)
			if err == nil {
				tokens, err = a.tokens().List(command.Context())
			}
			if err := a.unlessStoreAbsent(err); err != nil {
				return err
			}
			if asJSON {
				return a.printJSON(tokens)
			}
			l := newListing("NAME", "ROLE", "CREATED", "BY")
			for _, each := range tokens {
				l.add(each.Name, each.Rights(), moment(each.Created), each.CreatedBy)
			}
			return l.print(a.stdout)
		},
	}
	declareJSON(command, &asJSON)
	return command
}

func (a *app) revokeTokenCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "revoke NAME",
		Short: "Revoke a token on every server, and end its sessions",
		Args:  cobra.ExactArgs(1),
		RunE: func(command *cobra.Command, args []string) error {
			if err := a.connect(command.Context(), withStore); err != nil {
				return err
			}
			err := a.tokens().Revoke(command.Context(), args[0], a.actor(""))
			if err == nil {
				_, err = fmt.Fprintf(a.stdout, "Revoked the token %s.\n", args[0])
			}
			return err
		},
	}
}
