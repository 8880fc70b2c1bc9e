package toolbelt

import (
	"errors"
	"fmt"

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
			if asJSON {
				err = a.printJSON(append(script.Diagnostics{}, diagnostics.Redact(location.Redact)...))
			} else if a.printDiagnostics(diagnostics); program != nil {
				_, err = fmt.Fprintf(a.stdout, "%s is valid: %d nodes.\n", location.Redact(flags.url), len(program.Script.Nodes))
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
