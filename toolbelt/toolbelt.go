// Package toolbelt is Runnel's command line. Each command is a file, and a thin
// layer over the operations of package run.
//
// Results go to standard output; progress, warnings, logs and errors go to
// standard error, with any credentials hidden.
package toolbelt

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"runtime"
	"runtime/debug"

	"github.com/runnel-etl/runnel/pkg/backend"
	"github.com/runnel-etl/runnel/pkg/expression"
	"github.com/runnel-etl/runnel/pkg/location"
	"github.com/runnel-etl/runnel/pkg/node"
	"github.com/runnel-etl/runnel/pkg/run"
	"github.com/runnel-etl/runnel/pkg/script"
	"github.com/runnel-etl/runnel/toolbelt/internal/ballast"
	"github.com/spf13/cobra"
)

// Extensions is what a program adds to Runnel. Its daemons must be the same program.
type Extensions struct {
	Kinds     []node.Kind
	Functions []expression.Function
}

// The exit codes.
const (
	exitFailed      = 1
	exitUsage       = 2
	exitWaiting     = 3
	exitInterrupted = 130
)

// exitCode ends a command that has already said why.
type exitCode int

func (c exitCode) Error() string { return fmt.Sprintf("exit code %d", int(c)) }

// usageError is a mistake in a command's arguments.
type usageError struct{ error }

func usagef(format string, args ...any) error { return usageError{fmt.Errorf(format, args...)} }

// Main runs the command line and exits.
func Main(extensions Extensions) {
	// Heaps of columns hold few pointers and are cheap to collect, so they need not be left to double.
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(heapGrowth)
	}
	code := Run(context.Background(), extensions, os.Args[1:], os.Stdout, os.Stderr)
	runtime.KeepAlive(ballast.Bytes)
	os.Exit(code)
}

// Run runs one command line and returns its exit code.
func Run(ctx context.Context, extensions Extensions, args []string, stdout, stderr io.Writer) int {
	a := &app{extensions: extensions, stdout: stdout, stderr: newConsole(stderr)}
	defer a.close()
	root := a.rootCommand()
	root.SetArgs(doubleDashes(root, args))
	command, err := root.ExecuteContextC(ctx)
	code := a.explain(command, err)
	if code != 0 && isCapillariesAlias(command) {
		return exitFailed
	}
	return code
}

func (a *app) rootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:               "runnel",
		Short:             "Runnel runs batch ETL scripts, on one machine or on Cassandra and RabbitMQ",
		Version:           version(),
		SilenceUsage:      true,
		SilenceErrors:     true,
		PersistentPreRunE: func(command *cobra.Command, _ []string) error { return a.prepare(command) },
	}
	root.SetFlagErrorFunc(withoutSecret)
	root.SetOut(a.stdout)
	root.SetErr(a.stderr)
	a.settings.declare(root.PersistentFlags())
	group := func(title string, commands ...*cobra.Command) {
		root.AddGroup(&cobra.Group{ID: title, Title: title + ":"})
		for _, command := range commands {
			command.GroupID = title
		}
		root.AddCommand(commands...)
	}
	group("Scripts", a.inferCommand(), a.validateCommand(), a.testCommand(), a.graphCommand(), a.schemaCommand())
	group("Runs", a.runCommand(), a.startCommand(), a.stopCommand(), a.resumeCommand(), a.rerunCommand(), a.statusCommand(), a.historyCommand())
	group("Tables", a.showCommand(), a.profileCommand(), a.diffCommand())
	group("Approvals", a.reviewCommand(), a.approveCommand(), a.rejectCommand())
	group("Live data", a.datasetCommand(), a.scheduleCommand(), a.backfillCommand(), a.publishCommand(), a.queryCommand())
	group("Servers", a.daemonCommand(), a.serveCommand(), a.demoCommand(), a.tokenCommand(), a.notifyCommand())
	group("Housekeeping", a.auditCommand(), a.gcCommand(), a.holdCommand(), a.unholdCommand(), a.dropCommand(), a.exportCommand(), a.importCommand())
	root.AddCommand(a.versionCommand())
	nameWrongArguments(root)
	root.AddCommand(a.capillariesCommands()...)
	return root
}

// explain prints a command's error, if any, and returns the exit code.
func (a *app) explain(command *cobra.Command, err error) int {
	if err == nil {
		return 0
	}
	if code, is := errors.AsType[exitCode](err); is {
		return int(code)
	}
	if diagnostics, is := errors.AsType[script.Diagnostics](err); is {
		a.printDiagnostics(diagnostics)
		return exitUsage
	}
	fmt.Fprintf(a.stderr, "runnel: %v\n", err)
	if _, is := errors.AsType[usageError](err); is || !a.prepared {
		fmt.Fprintf(a.stderr, "See '%s --help'.\n", command.CommandPath())
		return exitUsage
	}
	if errors.Is(err, run.ErrInvalid) || backend.IsBadAddress(err) {
		return exitUsage
	}
	return exitFailed
}

func (a *app) printDiagnostics(diagnostics script.Diagnostics) {
	if len(diagnostics) > 0 {
		fmt.Fprintln(a.stderr, diagnostics.Redact(location.Redact).Error())
	}
}
