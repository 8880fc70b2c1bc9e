package toolbelt

import (
	"io"

	"github.com/spf13/cobra"
)

func (a *app) graphCommand() *cobra.Command {
	var flags scriptFlags
	var format string
	command := &cobra.Command{
		Use:     "graph SCRIPT",
		Short:   "Draw a script's nodes, for Mermaid or Graphviz",
		Example: "  runnel graph script.json --format dot | dot -Tsvg > script.svg",
		RunE: func(command *cobra.Command, _ []string) error {
			if format != "mermaid" && format != "dot" {
				return usagef("the format must be mermaid or dot, not %q", format)
			}
			program, err := a.compile(command.Context(), &flags)
			if err != nil {
				return err
			}
			draw := program.Script.Mermaid
			if format == "dot" {
				draw = program.Script.DOT
			}
			_, err = io.WriteString(a.stdout, draw(nil))
			return err
		},
	}
	flags.declare(command)
	command.Flags().StringVar(&format, "format", "mermaid", "mermaid or dot")
	_ = command.RegisterFlagCompletionFunc("format", cobra.FixedCompletions([]string{"mermaid", "dot"}, cobra.ShellCompDirectiveNoFileComp))
	return command
}
