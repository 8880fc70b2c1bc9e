package toolbelt

import (
	"strconv"

	"github.com/runnel-etl/runnel/pkg/run"
	"github.com/spf13/cobra"
)

func (a *app) auditCommand() *cobra.Command {
	var asJSON bool
	var query run.AuditQuery
	command := &cobra.Command{
		Use:   "audit",
		Short: "List who did what in the store, or in one keyspace, newest first",
		Args:  cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			entries := []run.AuditEntry{}
			query.Keyspace = a.settings.keyspace
			err := a.connect(command.Context(), withStore)
			if err == nil {
				entries, err = a.engine.AuditTrail(command.Context(), query)
			}
			if err := a.unlessStoreAbsent(err); err != nil {
				return err
			}
			if asJSON {
				return a.printJSON(entries)
			}
			return auditTable(entries).print(a.stdout)
		},
	}
	command.Flags().IntVar(&query.Limit, "limit", 50, "list only that many entries; 0 lists all")
	command.Flags().StringVar(&query.Before, "before", "", "list the entries older than the one with this `ID`, which --json shows")
	declareJSON(command, &asJSON)
	return command
}

func auditTable(entries []run.AuditEntry) *listing {
	table := newListing("TIME", "USER", "ACTION", "KEYSPACE", "RUN:", "DETAIL", "COMMENT")
	for _, entry := range entries {
		var number string
		if entry.Run > 0 {
			number = strconv.Itoa(entry.Run)
		}
		table.add(moment(entry.At), entry.User, entry.Action, entry.Keyspace, number, entry.Detail, entry.Comment)
	}
	return table
}
