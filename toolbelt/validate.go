package toolbelt

import (
	"errors"
	"fmt"

	"github.com/dustin/go-humanize/english"
	"github.com/runnel-etl/runnel/pkg/location"
	"github.com/runnel-etl/runnel/pkg/script"
	"github.com/spf13/cobra"
)

func (a *app) validateCommand() *cobra.Command {
	var flags scriptFlags
	var asJSON bool
	command := &cobra.Command{
		Use:   "validate SCRIPT",
		Short: "Check a script without running it",
		RunE: func(command *cobra.Command, _ []string) error {
			program, diagnostics, err := a.check(command.Context(), &flags)
			if err != nil {
				return err
			}
			inQueries, err := a.checkQueries(command.Context(), program)
			if err != nil {
				return err
			}
			if diagnostics = append(diagnostics, inQueries...); inQueries.Err() != nil {
				program = nil
			}
			if asJSON {
				err = a.printJSON(append(script.Diagnostics{}, diagnostics.Redact(location.Redact)...))
			} else if a.printDiagnostics(diagnostics); program != nil {
				_, err = fmt.Fprintf(a.stdout, "%s is valid: %s.\n", location.Redact(flags.url), contents(program.Script))
			}
			if program == nil {
				return errors.Join(err, exitCode(exitUsage))
			}
			return err
		},
	}
	flags.declare(command)
	declareJSON(command, &asJSON)
	return command
}

func contents(loaded *script.Script) string {
	text := english.Plural(len(loaded.Nodes), "node", "")
	if len(loaded.Queries) > 0 {
		text += ", " + english.Plural(len(loaded.Queries), "query", "queries")
	}
	return text
}
