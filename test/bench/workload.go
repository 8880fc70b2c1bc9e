package main

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"
)

// workload is an entry of a bench.yaml. It runs in a copy of that file's folder,
// reading from in/ and writing to out/.
type workload struct {
	Name, About string
	// Inputs names generators of package input.
	Inputs []string
	// Corpus is a case under RUNNEL_CORPUS to copy instead. Its expected/ holds the right outputs.
	Corpus string
	// Run is what follows "runnel run": script.yaml, unless given.
	Run     []string
	Outputs []output
	// Variants are further local runs, with more arguments.
	Variants []invocation
	// DuckDB lists the SQL files of the peers duckdb-tables and duckdb-query; see duck.py.
	DuckDB []string
	// Python lists peers that are Python programs.
	Python []invocation
	// Setup runs once, and Collect after each run, untimed. Both are the arguments of Python.
	Setup, Collect []string
	// Postgres starts a server. Peers find it in the PG variables, and the script in its parameter database.
	Postgres bool
	// PeerRuns limits very slow peers to so many runs, with no warm-up.
	PeerRuns int `yaml:"peer_runs"`
	Targets  []target

	folder string
}

// invocation is a named command line.
type invocation struct {
	Name      string
	Arguments []string
	// SelfTimed means that it writes no output, and prints the seconds to report.
	SelfTimed bool `yaml:"self_timed"`
}

// loadWorkloads returns the named workloads, or all of them.
func loadWorkloads(home string, names []string) ([]workload, error) {
	parent := filepath.Join(home, "workloads")
	folders, err := os.ReadDir(parent)
	if err != nil {
		return nil, err
	}
	var all []workload
	for _, folder := range folders {
		if !folder.IsDir() {
			continue
		}
		declared, err := readWorkloads(filepath.Join(parent, folder.Name()))
		if err != nil {
			return nil, err
		}
		all = append(all, declared...)
	}
	return choose(all, names)
}

func readWorkloads(folder string) (declared []workload, err error) {
	path := filepath.Join(folder, "bench.yaml")
	text, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	decoder := yaml.NewDecoder(bytes.NewReader(text))
	decoder.KnownFields(true)
	if err := decoder.Decode(&declared); err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	for i := range declared {
		w := &declared[i]
		w.folder = folder
		if w.Run == nil {
			w.Run = []string{"script.yaml"}
		}
		if len(w.Outputs) == 0 {
			return nil, fmt.Errorf("%s: %s has no outputs to compare", path, w.Name)
		}
	}
	return declared, nil
}

func choose(all []workload, names []string) (chosen []workload, err error) {
	if len(names) == 0 {
		return all, nil
	}
	known := make([]string, len(all))
	for i, w := range all {
		known[i] = w.Name
	}
	for _, name := range names {
		i := slices.Index(known, name)
		if i < 0 {
			return nil, fmt.Errorf("unknown workload %q; there are: %s", name, strings.Join(known, ", "))
		}
		chosen = append(chosen, all[i])
	}
	return chosen, nil
}
