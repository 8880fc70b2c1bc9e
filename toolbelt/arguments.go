package toolbelt

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"
)

// nameWrongArguments makes every command say which argument is missing or spare, where cobra only counts them.
func nameWrongArguments(command *cobra.Command) {
	for _, below := range command.Commands() {
		nameWrongArguments(below)
	}
	counted := command.Args
	if counted == nil || command.HasSubCommands() {
		return
	}
	command.Args = func(command *cobra.Command, args []string) error {
		if counted(command, args) == nil {
			return nil
		}
		form, _, _ := strings.Cut(command.Use, " --")
		names := strings.Fields(form)[1:]
		usage := command.Parent().CommandPath() + " " + command.Use
		if len(args) < len(names) {
			return fmt.Errorf("%s is missing; the form is: %s", names[len(args)], usage)
		}
		// A spare argument is not quoted, since it may be a secret that has lost its flag.
		return fmt.Errorf("too many arguments; the form is: %s", usage)
	}
}
