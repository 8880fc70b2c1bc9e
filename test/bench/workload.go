package main

import (
	"bytes"
	"fmt"
	"maps"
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
	// Groups are names that choose it on the command line, and count it in the goals of summary.go.
	Groups []string
	// Inputs names generators of package input.
	Inputs []string
	// Corpus is a case under RUNNEL_CORPUS to copy instead. Its expected/ holds the right outputs.
	Corpus string
	// Run is what follows "runnel run": script.yaml, unless given.
	Run     []string
	Outputs []output
	// Variants are further local runs, with more arguments.
	Variants []invocation
	// Sources maps tables that peers/sources.py describes to files in in/. SQL reads each as TABLE_file.
	Sources map[string]string
	// DuckDB lists the SQL files of the peers duckdb-tables and duckdb-query, and Spark those of spark-tables and spark-query.
	DuckDB, Spark []string
	// Polars names a job in peers/lazy.py.
	Polars string
	// Python lists peers that are Python programs. They may print figures; see figuresOf.
	Python []invocation
	// Driver names a function in drivers that takes the measurements, in place of all the above.
	Driver string
	// Setup runs once, and Collect after each run, untimed. Both are the arguments of Python.
	// Figures that Collect prints, such as a model's error, go to the contender that just ran.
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
	// NoOutput means that it leaves nothing to compare or collect.
	NoOutput bool `yaml:"no_output"`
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
		if len(w.Outputs) == 0 && w.Collect == nil && w.Driver == "" {
			return nil, fmt.Errorf("%s: %s has no outputs to compare or collect", path, w.Name)
		}
	}
	return declared, nil
}

func choose(all []workload, names []string) (chosen []workload, err error) {
	if len(names) == 0 {
		return all, nil
	}
	var known []string
	for _, w := range all {
		known = append(append(known, w.Name), w.Groups...)
	}
	for _, name := range names {
		if !slices.Contains(known, name) {
			slices.Sort(known)
			return nil, fmt.Errorf("unknown workload %q; there are: %s", name, strings.Join(slices.Compact(known), ", "))
		}
		for _, w := range all {
			if w.Name == name || slices.Contains(w.Groups, name) {
				chosen = append(chosen, w)
			}
		}
	}
	return chosen, nil
}

// sources returns Sources as the peers take them.
func (w workload) sources() string {
	var pairs []string
	for _, name := range slices.Sorted(maps.Keys(w.Sources)) {
		pairs = append(pairs, name+"="+w.Sources[name])
	}
	return strings.Join(pairs, ",")
}
