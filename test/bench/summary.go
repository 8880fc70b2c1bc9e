package main

import (
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
)

// goal bounds a contender's speed over a group of workloads, against the fastest of some peers.
type goal struct {
	group, of string
	peers     []string
	// mean bounds the geometric mean, and least the worst workload.
	mean, least float64
}

var goals = []goal{
	{group: "suite", of: localBackend, peers: []string{"duckdb-tables"}, mean: 2, least: 1},
	{group: "grouped-lookup", of: localBackend, peers: []string{"duckdb-tables"}, mean: 2, least: 2},
	{group: "text", of: localBackend, peers: []string{"duckdb-query", "polars"}, mean: 0.8},
	{group: "suite", of: clusterBackend, peers: []string{"spark-tables"}, mean: 4},
	{group: "suite", of: clusterBackend, peers: []string{"spark-query"}, mean: 2},
}

// speed is 0 unless the contender and all the peers ran.
func (g goal) speed(results []result) (speed float64) {
	own := find(results, g.of)
	for _, name := range g.peers {
		peer := find(results, name)
		if own.runs == 0 || peer.runs == 0 {
			return 0
		}
		if ratio := peer.wall.Seconds() / own.wall.Seconds(); speed == 0 || ratio < speed {
			speed = ratio
		}
	}
	return speed
}

// judge has no figure if none of the group's workloads ran.
func (g goal) judge(reports []report) verdict {
	var speeds []float64
	for _, r := range reports {
		if speed := g.speed(r.results); speed > 0 && slices.Contains(r.Groups, g.group) {
			speeds = append(speeds, speed)
		}
	}
	v := verdict{goal: fmt.Sprintf("%s: %s against the faster of %v, a geometric mean of %gx and none under %gx", g.group, g.of, g.peers, g.mean, g.least)}
	if speeds != nil {
		mean, least := geometricMean(speeds), slices.Min(speeds)
		v.figure, v.met = fmt.Sprintf("%.2fx over %d workloads, least %.2fx", mean, len(speeds), least), mean >= g.mean && least >= g.least
	}
	return v
}

func geometricMean(values []float64) float64 {
	var logs float64
	for _, value := range values {
		logs += math.Log(value)
	}
	return math.Exp(logs / float64(len(values)))
}

// printSummary writes one table of the suite's workloads, and returns the goals that they missed or left unmeasured.
func printSummary(out io.Writer, reports []report) (missed error) {
	reports = slices.DeleteFunc(slices.Clone(reports), func(r report) bool { return r.err != nil || !slices.Contains(r.Groups, "suite") })
	if len(reports) == 0 {
		return nil
	}
	fmt.Fprint(out, "\n### The suite\n\n")
	printHeader(out, "Workload", "Local, s", "MiB", "DuckDB tables", "DuckDB query", "Polars", "Cluster, s", "Spark tables", "Spark query")
	for _, r := range reports {
		against := func(of, peer string) string { return times(goal{of: of, peers: []string{peer}}.speed(r.results)) }
		local := find(r.results, localBackend)
		printRow(out, "`"+r.Name+"`", figure(local.wall.Seconds(), 2), figure(mebibytes(local.peakBytes), 0),
			against(localBackend, "duckdb-tables"), against(localBackend, "duckdb-query"), against(localBackend, "polars"),
			figure(find(r.results, clusterBackend).wall.Seconds(), 2), against(clusterBackend, "spark-tables"), against(clusterBackend, "spark-query"))
	}
	fmt.Fprintln(out)
	for _, g := range goals {
		if !slices.ContainsFunc(reports, func(r report) bool { return slices.Contains(r.Groups, g.group) }) {
			continue
		}
		v := g.judge(reports)
		fmt.Fprintf(out, "- %s\n", v)
		if !v.met {
			missed = errors.Join(missed, errors.New(v.String()))
		}
	}
	return missed
}

func times(ratio float64) string {
	if ratio == 0 {
		return ""
	}
	return figure(ratio, 2) + "x"
}
