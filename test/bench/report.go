package main

import (
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strconv"
	"strings"
)

const legend = `Wall and CPU times are medians, and memory is the peak of the largest process.
A speed above 1x is faster than that peer. For the cluster, memory is the daemon's, and CPU
includes the daemon's mean for a run but not Cassandra's or RabbitMQ's.`

// report is the outcome of one workload: its results, or why there are none.
type report struct {
	workload
	results []result
	err     error
}

// broken says that a contender failed or that outputs differed.
func (r report) broken() bool { return r.err != nil && !errors.Is(r.err, errSkipped) }

// failure returns what should fail the benchmark. Only a check fails on skips and targets.
func (r report) failure(check bool) error {
	if r.broken() || (check && r.err != nil) {
		return fmt.Errorf("%s: %w", r.Name, r.err)
	}
	var missed []error
	for _, t := range r.Targets {
		if v := t.judge(r.results); check && !v.met {
			missed = append(missed, fmt.Errorf("%s: %s", r.Name, v))
		}
	}
	return errors.Join(missed...)
}

// print writes Markdown.
func (r report) print(out io.Writer, withTargets bool) {
	fmt.Fprintf(out, "\n### %s: %s\n\n", r.Name, r.About)
	if r.err != nil {
		fmt.Fprintf(out, "No figures: %v\n", r.err)
		return
	}
	r.printTable(out)
	fmt.Fprintln(out)
	for _, each := range r.results {
		for _, name := range slices.Sorted(maps.Keys(each.figures)) {
			fmt.Fprintf(out, "- %s: %s is %.6g\n", each.name, name, each.figures[name])
		}
	}
	switch {
	case len(r.Outputs) == 0:
		fmt.Fprintln(out, "- no output files were compared")
	case r.Corpus == "" && !slices.ContainsFunc(r.results, func(each result) bool { return each.peer }):
		fmt.Fprintln(out, "- Runnel's outputs were compared only with each other")
	default:
		fmt.Fprintln(out, "- outputs agree")
	}
	if withTargets {
		for _, t := range r.Targets {
			fmt.Fprintf(out, "- %s\n", t.judge(r.results))
		}
	}
}

func (r report) printTable(out io.Writer) {
	peers := slices.DeleteFunc(slices.Clone(r.results), func(each result) bool { return !each.peer })
	header := []string{"Contender", "Runs", "Wall, s", "Range, s", "CPU, s", "Memory, MiB"}
	for _, peer := range peers {
		header = append(header, "Speed against "+peer.name)
	}
	printHeader(out, header...)
	for _, each := range r.results {
		row := []string{
			each.name, strconv.Itoa(each.runs), figure(each.wall.Seconds(), 3),
			figure(each.fastest.Seconds(), 2) + "–" + figure(each.slowest.Seconds(), 2),
			figure(each.cpu.Seconds(), 2), figure(mebibytes(each.peakBytes), 0),
		}
		for _, peer := range peers {
			row = append(row, figure(peer.wall.Seconds()/each.wall.Seconds(), 2)+"x")
		}
		printRow(out, row...)
	}
}

func printRow(out io.Writer, cells ...string) {
	fmt.Fprintf(out, "| %s |\n", strings.Join(cells, " | "))
}

func printHeader(out io.Writer, cells ...string) {
	printRow(out, cells...)
	printRow(out, append([]string{"---"}, slices.Repeat([]string{"--:"}, len(cells)-1)...)...)
}

// figure leaves blank what was not measured.
func figure(value float64, places int) string {
	if value == 0 {
		return ""
	}
	return strconv.FormatFloat(value, 'f', places, 64)
}
