package main

import (
	"context"
	"slices"
)

// contender is one way of doing a workload's job.
type contender struct {
	name string
	peer bool
	// writes says that it leaves outputs to be compared.
	writes bool
	// runs, unless 0, limits it to so many runs, with no warm-up.
	runs int
	run  func() (sample, error)
}

// contenders lists the peers first, so that one of them sets the expected outputs.
// The daemon is nil unless the cluster takes part.
func (b *bench) contenders(ctx context.Context, w workload, folder string, d *daemon) (all []contender) {
	process := func(line ...[]string) func() (sample, error) {
		return func() (sample, error) { return execute(b.command(ctx, folder, slices.Concat(line...)...)) }
	}
	addPeer := func(c contender) {
		if c.peer = true; b.timesPeer(c.name) {
			all = append(all, c)
		}
	}
	for _, mode := range []string{"tables", "query"} {
		if w.DuckDB != nil {
			addPeer(contender{name: "duckdb-" + mode, writes: true, runs: w.PeerRuns, run: process(b.duck(mode, w.sources()), w.DuckDB)})
		}
	}
	if w.Polars != "" {
		addPeer(contender{name: "polars", writes: true, runs: w.PeerRuns, run: process(b.peer("lazy.py", w.Polars, w.sources()))})
	}
	for _, mode := range []string{"tables", "query"} {
		if w.Spark != nil {
			addPeer(contender{name: "spark-" + mode, writes: true, runs: b.sparkRuns, run: func() (sample, error) {
				return b.runInSpark(folder, mode, w)
			}})
		}
	}
	for _, program := range w.Python {
		addPeer(contender{name: program.Name, writes: !program.NoOutput, runs: w.PeerRuns, run: process(b.python(program.Arguments...))})
	}

	run := slices.Concat([]string{b.runnel, "run"}, w.Run)
	if slices.Contains(b.backends, localBackend) {
		local := slices.Concat(run, []string{"--store", "store"})
		for _, variant := range append([]invocation{{Name: localBackend}}, w.Variants...) {
			all = append(all, contender{name: variant.Name, writes: true, run: process(local, variant.Arguments)})
		}
		if b.oneCore {
			all = append(all, contender{name: oneCore, writes: true, run: process([]string{"taskset", "--cpu-list", "0"}, local)})
		}
	}
	if d != nil {
		all = append(all, contender{name: clusterBackend, writes: true, run: func() (sample, error) {
			return b.runOnCluster(d, folder, run)
		}})
	}
	return all
}
