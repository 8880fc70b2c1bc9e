package toolbelt

import (
	"github.com/runnel-etl/runnel/internal/manual"
	"github.com/spf13/cobra"
)

func (a *app) schemaCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "schema",
		Short: "Print the JSON Schema of scripts, for an editor",
		Long: `Print the JSON Schema of scripts, with any node kinds that this program adds.
An editor finds it through a script's "$schema" key.`,
		Example: "  runnel schema > script.schema.json",
		Args:    cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			_, err := a.stdout.Write(manual.Schema(a.registry))
			return err
		},
	}
}
