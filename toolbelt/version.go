package toolbelt

import (
	"fmt"
	"runtime"
	"runtime/debug"

	"github.com/spf13/cobra"
)

func (a *app) versionCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "version",
		Short: "Print Runnel's version",
		Args:  cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			_, err := fmt.Fprintf(a.stdout, "runnel %s %s %s/%s\n", version(), runtime.Version(), runtime.GOOS, runtime.GOARCH)
			return err
		},
	}
}

// version returns that of Runnel's module, which is a dependency in a user's own program.
func version() string {
	if info, found := debug.ReadBuildInfo(); found {
		for _, module := range append(info.Deps, &info.Main) {
			if module.Path == "github.com/runnel-etl/runnel" && module.Version != "" {
				return module.Version
			}
		}
	}
	return "(devel)"
}
