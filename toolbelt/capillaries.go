package toolbelt

import (
	"context"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/runnel-etl/runnel/pkg/backend"
	"github.com/runnel-etl/runnel/pkg/nodes/files"
	"github.com/runnel-etl/runnel/pkg/run"
	"github.com/runnel-etl/runnel/pkg/script"
	"github.com/runnel-etl/runnel/pkg/store"
	"github.com/spf13/cobra"
)

// The commands of capitoolbelt are aliases of Runnel's. All that is particular
// to them is in the files named capillaries*.go.

const capillariesAnnotation = "capillaries"

func isCapillariesAlias(command *cobra.Command) bool {
	return command != nil && command.Annotations[capillariesAnnotation] != ""
}

var singleDashFlag = regexp.MustCompile(`^-[a-z][a-z0-9_-]+(=|$)`)

// doubleDashes respells an alias's -flag=value as --flag=value.
func doubleDashes(root *cobra.Command, args []string) []string {
	if len(args) == 0 {
		return []string{} // Cobra would take nil to mean os.Args.
	}
	respelled := slices.Clone(args)
	for i, arg := range respelled {
		if singleDashFlag.MatchString(arg) {
			respelled[i] = "-" + arg
		}
	}
	if command, _, _ := root.Find(respelled); isCapillariesAlias(command) {
		return respelled
	}
	return args
}

// capillariesFlags holds the flags of every alias. As in capitoolbelt, one that an alias does not need is harmless.
type capillariesFlags struct {
	script                                    scriptFlags
	startNodes, node, runIDs, format, ignored string
	runID                                     int
	file                                      string
	hints                                     files.Hints
}

func (f *capillariesFlags) declare(command *cobra.Command) {
	flags := command.Flags()
	flags.StringVar(&f.script.url, "script_file", "", "the script")
	flags.StringVar(&f.script.parameters, "params_file", "", "its parameters")
	flags.StringVar(&f.startNodes, "start_nodes", "", "the nodes to start from")
	flags.StringVar(&f.node, "node_id", "", "the node to run")
	flags.StringVar(&f.node, "node", "", "the node to list")
	flags.IntVar(&f.runID, "run_id", 0, "the run")
	flags.StringVar(&f.runIDs, "run_ids", "", "the runs to list; by default all")
	flags.StringVar(&f.format, "format", "dot", "the diagram's format")
	flags.StringVar(&f.ignored, "detail", "", "not used")
	flags.StringVar(&f.file, "file", "", "the file to write a script for")
	flags.StringVar(&f.hints.Format, "file_type", "", "its format")
	flags.IntVar(&f.hints.HeaderRecord, "csv_hdr_line_idx", -1, "the record that holds its header, from 0; -1 if it has none")
	flags.IntVar(&f.hints.FirstDataRecord, "csv_first_line_idx", 0, "its first record of data, from 0")
	flags.StringVar(&f.hints.Separator, "csv_separator", "", "the character between its fields")
}

func (a *app) capillariesCommands() (commands []*cobra.Command) {
	f := &capillariesFlags{}
	replacedBy := func(replacement string) func(context.Context, *capillariesFlags) error {
		return func(context.Context, *capillariesFlags) error { return errors.New(replacement) }
	}
	for _, alias := range []struct {
		name, needs string
		run         func(context.Context, *capillariesFlags) error
	}{
		{"validate_script", "script_file", a.validateScript},
		{"start_run", "script_file keyspace start_nodes", a.startRun},
		{"exec_node", "script_file keyspace node_id", a.execNode},
		{"stop_run", "keyspace run_id", a.stopRun},
		{"drop_keyspace", "keyspace", a.dropKeyspace},
		{"get_run_history", "keyspace", a.getRunHistory},
		{"get_node_history", "keyspace", a.getNodeHistory},
		{"get_batch_history", "keyspace run_id", a.getBatchHistory},
		{"get_run_status_diagram", "keyspace run_id", a.getRunStatusDiagram},
		{"check_db_connectivity", "", a.checkStore},
		{"check_queue_connectivity", "", a.checkQueue},
		{"get_table_cql", "", replacedBy("Runnel keeps tables as chunks and has no CQL for them; read one with: runnel show TABLE --format csv --limit 0")},
		{"proto_file_reader_creator", "file", a.protoFileReaderCreator},
	} {
		command := &cobra.Command{
			Use: alias.name, Hidden: true, Args: cobra.NoArgs, Annotations: map[string]string{capillariesAnnotation: "alias"},
			RunE: func(command *cobra.Command, _ []string) error {
				for name := range strings.FieldsSeq(alias.needs) {
					if command.Flag(name).Value.String() == command.Flag(name).DefValue {
						return usagef("-%s is needed", name)
					}
				}
				return alias.run(command.Context(), f)
			},
		}
		f.declare(command)
		commands = append(commands, command)
	}
	return commands
}

func (a *app) validateScript(ctx context.Context, f *capillariesFlags) error {
	program, err := a.compile(ctx, &f.script)
	if err != nil {
		return err
	}
	return a.printDOT(program.Script, f.format, nil)
}

func (a *app) printDOT(drawn *script.Script, format string, status func(*script.Node) string) error {
	if format != "dot" {
		return errors.New("there are no SVG diagrams; use -format=dot and pipe it to 'dot -Tsvg', or see 'runnel graph --help'")
	}
	_, err := io.WriteString(a.stdout, drawn.DOT(status))
	return err
}

func (a *app) startRun(ctx context.Context, f *capillariesFlags) error {
	return a.startWithoutWaiting(ctx, &startFlags{script: f.script, nodes: strings.Split(f.startNodes, ",")})
}

// execNode always makes a new run, since a run's nodes are fixed when it starts.
func (a *app) execNode(ctx context.Context, f *capillariesFlags) error {
	interrupts, began := watchInterrupts(ctx), time.Now()
	defer interrupts.stop()
	a.settings.queue = ""
	started, err := a.start(interrupts.first, &startFlags{script: f.script, nodes: []string{f.node}, only: true})
	if err != nil {
		return err
	}
	status, err := a.follow(interrupts, started)
	switch {
	case err != nil:
	case status.State == run.Stopped:
		err = errors.New("the run was stopped")
	case status.State == run.Failed:
		err = status.Err()
	default:
		_, err = fmt.Fprintf(a.stdout, "run %d, elapsed %.3fs\n", started.Number, time.Since(began).Seconds())
	}
	return err
}

func (a *app) aliasedRun(ctx context.Context, f *capillariesFlags) (run.Ref, error) {
	return a.runToView(ctx, []string{fmt.Sprint(f.runID)})
}

func (a *app) stopRun(ctx context.Context, f *capillariesFlags) error {
	ref, err := a.aliasedRun(ctx, f)
	if err != nil {
		return err
	}
	return a.engine.Stop(ctx, ref, a.actor("stopped by toolbelt"))
}

func (a *app) dropKeyspace(ctx context.Context, _ *capillariesFlags) error {
	_, err := a.drop(ctx)
	return err
}

// getRunStatusDiagram draws the script that the run stored, whatever has become of its file.
func (a *app) getRunStatusDiagram(ctx context.Context, f *capillariesFlags) error {
	ref, err := a.aliasedRun(ctx, f)
	if err != nil {
		return err
	}
	source, sourceErr := a.engine.Source(ctx, ref)
	status, statusErr := a.engine.Status(ctx, ref)
	if err := errors.Join(sourceErr, statusErr); err != nil {
		return err
	}
	states := map[string]string{}
	for _, node := range status.Nodes {
		states[node.Name] = string(node.State)
	}
	drawn, diagnostics := script.Load(source)
	if drawn == nil {
		return diagnostics
	}
	return a.printDOT(drawn, f.format, func(node *script.Node) string { return states[node.Name] })
}

func (a *app) checkStore(ctx context.Context, _ *capillariesFlags) error {
	if err := a.connect(ctx, withStore); err != nil && !errors.Is(err, store.ErrNotCreated) {
		return err
	}
	_, err := fmt.Fprintln(a.stdout, "OK:", backend.Redact(a.settings.store))
	return err
}

func (a *app) checkQueue(ctx context.Context, _ *capillariesFlags) error {
	messages, err := backend.OpenQueue(ctx, a.settings.queue)
	if err != nil {
		return err
	}
	address := backend.Redact(a.settings.queue)
	if address == "" {
		address = "in-process"
	}
	_, err = fmt.Fprintln(a.stdout, "OK:", address)
	return errors.Join(err, messages.Close())
}
