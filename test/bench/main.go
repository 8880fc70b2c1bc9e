// Bench times Runnel beside its peers and checks that their outputs agree.
//
//	go run ./test/bench [--check] [WORKLOAD or GROUP...]
//
// Runnel is timed as a whole process, started on an empty store, and peers without their start-up. Contenders take
// turns, so that a change in the machine's load falls on all of them.
//
// A workload is a folder under workloads: a Runnel script, the peers' SQL or
// Python, and a bench.yaml that names its inputs, outputs and targets (see the
// type workload). Inputs come from the generators in package input.
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"runtime"
	"slices"
	"strings"
	"syscall"

	"github.com/spf13/cobra"
)

const (
	localBackend   = "local"
	clusterBackend = "cluster"
	oneCore        = "local-1-core"
)

type options struct {
	check, keep, scaling, cold bool
	runs, sparkRuns, largeRuns int
	scale                      float64
	binary                     string
	backends, peers            []string
}

const allPeers = "all"

func (o options) timesPeer(name string) bool {
	return slices.ContainsFunc(o.peers, func(start string) bool { return start == allPeers || strings.HasPrefix(name, start) })
}

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := newCommand().ExecuteContext(ctx)
	stop()
	if err != nil {
		os.Exit(1)
	}
}

func newCommand() *cobra.Command {
	var o options
	command := &cobra.Command{
		Use:          "bench [WORKLOAD...]",
		Short:        "Time Runnel beside its peers, on every workload unless some are named",
		SilenceUsage: true,
		RunE: func(command *cobra.Command, names []string) error {
			return run(command.Context(), o, names, command.OutOrStdout())
		},
	}
	flags := command.Flags()
	flags.BoolVar(&o.check, "check", false, "exit 1 if a workload is skipped, or a target is missed or not measured")
	flags.StringSliceVar(&o.peers, "peers", []string{allPeers}, "the peers to time and compare outputs with, by the start of their names; may be empty")
	flags.BoolVar(&o.scaling, "scaling", false, "time the local store on tiny inputs, on one core and at ten times the size")
	flags.StringVar(&o.binary, "binary", "", "a build of Runnel to time, instead of this checkout")
	flags.IntVar(&o.largeRuns, "large-runs", 1, "timed runs at ten times the size; 0 leaves that size out")
	flags.IntVar(&o.sparkRuns, "spark-runs", 3, "timed runs of each Spark job, if fewer than --runs")
	flags.BoolVar(&o.cold, "no-warm-up", false, "leave out the warm-up, for a quick look")
	flags.BoolVar(&o.keep, "keep", false, "keep the work folder, for running a script by hand")
	flags.IntVar(&o.runs, "runs", 5, "timed runs of each contender, after one warm-up")
	flags.Float64Var(&o.scale, "scale", 1, "multiplies the rows of the inputs; targets hold only at 1")
	flags.StringSliceVar(&o.backends, "backends", []string{localBackend, clusterBackend}, "where Runnel runs")
	return command
}

func (o options) validate() error {
	unknown := func(name string) bool { return name != localBackend && name != clusterBackend }
	switch {
	case min(o.runs, o.sparkRuns) < 1 || o.largeRuns < 0 || !(o.scale > 0):
		return errors.New("the numbers of runs and --scale must be above 0, though --large-runs may be 0")
	case len(o.backends) == 0 || slices.ContainsFunc(o.backends, unknown):
		return errors.New("--backends takes local, cluster or both")
	case o.check && o.scale != 1:
		return errors.New("--check needs --scale 1, the only size at which the targets hold")
	}
	return nil
}

func run(ctx context.Context, o options, names []string, out io.Writer) error {
	if err := o.validate(); err != nil {
		return err
	}
	home, err := sourceFolder(ctx)
	if err != nil {
		return err
	}
	workloads, err := loadWorkloads(home, names)
	if err != nil {
		return err
	}
	b, err := newBench(ctx, o, home)
	if err != nil {
		return err
	}
	defer b.cleanUp()
	fmt.Fprintf(out, "%s/%s, %d cores, scale %g. %s\n", runtime.GOOS, runtime.GOARCH, runtime.GOMAXPROCS(0), o.scale, legend)
	if o.scaling {
		return b.studyScaling(ctx, workloads, out)
	}
	var failures []error
	var reports []report
	for _, w := range workloads {
		measured, err := b.measure(ctx, w)
		if ctx.Err() != nil {
			return ctx.Err()
		}
		r := report{workload: w, results: measured, err: err}
		r.print(out, o.scale == 1)
		b.keep = b.keep || r.broken() // Its files are the evidence.
		failures = append(failures, r.failure(o.check))
		reports = append(reports, r)
	}
	if missed := printSummary(out, reports); o.check {
		failures = append(failures, missed)
	}
	return errors.Join(failures...)
}

// say reports progress, away from the tables on standard output.
func say(format string, values ...any) { fmt.Fprintf(os.Stderr, "bench: "+format+"\n", values...) }
