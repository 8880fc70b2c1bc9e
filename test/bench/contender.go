package main

import (
	"context"
	"fmt"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"time"
)

// contender is one way of doing a workload's job.
type contender struct {
	name string
	peer bool
	// writes says that it leaves outputs to be compared.
	writes bool
	run    func() (sample, error)
}

// contenders lists the peers first, so that one of them sets the expected outputs.
// The daemon is nil unless the cluster takes part.
func (b *bench) contenders(ctx context.Context, w workload, folder string, d *daemon) (all []contender) {
	add := func(name string, peer bool, line ...[]string) {
		all = append(all, contender{name: name, peer: peer, writes: true, run: func() (sample, error) {
			return execute(b.command(ctx, folder, slices.Concat(line...)...))
		}})
	}
	if b.peers {
		if w.DuckDB != nil {
			threads := strconv.Itoa(runtime.GOMAXPROCS(0))
			add("duckdb-tables", true, b.duck("tables", threads), w.DuckDB)
			add("duckdb-query", true, b.duck("query", threads), w.DuckDB)
		}
		for _, program := range w.Python {
			add(program.Name, true, b.python(program.Arguments...))
			if program.SelfTimed {
				all[len(all)-1] = selfTimed(all[len(all)-1])
			}
		}
	}
	run := slices.Concat([]string{b.runnel, "run"}, w.Run)
	if slices.Contains(b.backends, localBackend) {
		for _, variant := range append([]invocation{{Name: localBackend}}, w.Variants...) {
			add(variant.Name, false, run, []string{"--store", "store"}, variant.Arguments)
		}
	}
	if d != nil {
		all = append(all, contender{name: clusterBackend, writes: true, run: func() (sample, error) {
			return b.runOnCluster(d, folder, run)
		}})
	}
	return all
}

// selfTimed reports the seconds that a contender prints instead of what its process cost.
func selfTimed(c contender) contender {
	return contender{name: c.name, peer: c.peer, run: func() (sample, error) {
		s, err := c.run()
		if err != nil {
			return s, err
		}
		seconds, err := strconv.ParseFloat(strings.TrimSpace(s.printed), 64)
		if err != nil {
			return s, fmt.Errorf("it must print only its seconds: %w", err)
		}
		return sample{wall: time.Duration(seconds * float64(time.Second))}, nil
	}}
}
