package toolbelt

import (
	"cmp"
	"context"
	"errors"
	"os"
	"strings"
	"time"

	"github.com/runnel-etl/runnel/pkg/location"
	"github.com/runnel-etl/runnel/pkg/node"
	"github.com/runnel-etl/runnel/pkg/run"
	"github.com/runnel-etl/runnel/pkg/script"
	"github.com/spf13/cobra"
)

// maxScriptBytes is the most that is fetched of a script or its parameters.
const maxScriptBytes = 64 << 20

// scriptFlags is a script and its parameters, as a command takes them.
type scriptFlags struct {
	url, parameters string
	set             []string
}

func (f *scriptFlags) declare(command *cobra.Command) {
	command.Args = cobra.ExactArgs(1)
	command.PreRun = func(_ *cobra.Command, args []string) { f.url = args[0] }
	command.ValidArgsFunction = cobra.FixedCompletions([]string{"json", "yaml", "yml"}, cobra.ShellCompDirectiveFilterFileExt)
	f.declareParameters(command)
}

func (f *scriptFlags) declareParameters(command *cobra.Command) {
	command.Flags().StringVar(&f.parameters, "params", "", "a JSON or YAML `FILE` of parameters")
	command.Flags().StringArrayVar(&f.set, "set", nil, "set a parameter, as `NAME=VALUE`; may be repeated")
}

// readSource reads a script and its parameters.
func (a *app) readSource(ctx context.Context, flags *scriptFlags) (*script.Source, error) {
	directory, err := os.Getwd()
	if err != nil {
		return nil, err
	}
	text, err := a.readNamed(ctx, flags.url)
	if err != nil {
		return nil, err
	}
	parameters, err := a.readParameters(ctx, flags)
	if err != nil {
		return nil, err
	}
	return &script.Source{URL: flags.url, Text: string(text), Directory: directory, Parameters: parameters}, nil
}

func (a *app) readParameters(ctx context.Context, flags *scriptFlags) (map[string]any, error) {
	parameters := map[string]any{}
	if flags.parameters != "" {
		text, err := a.readNamed(ctx, flags.parameters)
		if err != nil {
			return nil, err
		}
		if parameters, err = readValues(flags.parameters, text); err != nil {
			return nil, err
		}
	}
	for _, assignment := range flags.set {
		name, value, found := strings.Cut(assignment, "=")
		if !found {
			return nil, usagef("--set takes NAME=VALUE")
		}
		parameters[name] = script.Untyped(value)
	}
	return parameters, nil
}

// readNamed reads a file that the command line names.
func (a *app) readNamed(ctx context.Context, name string) ([]byte, error) {
	directory, err := os.Getwd()
	if err != nil {
		return nil, err
	}
	url, err := location.Resolve(directory, name)
	if err != nil {
		return nil, usageError{err}
	}
	text, err := a.files.ReadAll(ctx, url, maxScriptBytes)
	if err != nil && !errors.Is(err, location.ErrUnavailable) {
		err = usageError{err}
	}
	return text, err
}

// check compiles a script. The program is nil if the diagnostics hold an error.
func (a *app) check(ctx context.Context, flags *scriptFlags) (*node.Program, script.Diagnostics, error) {
	source, err := a.readSource(ctx, flags)
	if err != nil {
		return nil, nil, err
	}
	program, diagnostics := run.Compile(ctx, source, a.registry, a.files, a.datasetSchema, time.Now())
	return program, diagnostics, nil
}

// compile is check for a command that needs the program. It prints any warnings.
func (a *app) compile(ctx context.Context, flags *scriptFlags) (*node.Program, error) {
	program, diagnostics, err := a.check(ctx, flags)
	if err = cmp.Or(err, diagnostics.Err()); err == nil {
		a.printDiagnostics(diagnostics)
	}
	return program, err
}

// keyspaceFor returns the keyspace that was asked for, or else one named after the script.
func (a *app) keyspaceFor(source *script.Source) string {
	return cmp.Or(a.settings.keyspace, run.DefaultKeyspace(source))
}
