package toolbelt

import (
	"cmp"
	"fmt"
	"io"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/runnel-etl/runnel/pkg/run"
	"github.com/spf13/cobra"
)

func (a *app) statusCommand() *cobra.Command {
	var asJSON bool
	command := &cobra.Command{
		Use:   "status [RUN]",
		Short: "Show how far a run has come; by default the newest",
		Args:  cobra.MaximumNArgs(1),
		RunE: func(command *cobra.Command, args []string) error {
			ref, err := a.runToView(command.Context(), args)
			if err != nil {
				return err
			}
			status, err := a.engine.Status(command.Context(), ref)
			if err != nil {
				return err
			}
			return a.printStatus(status, asJSON, newConsole(a.stdout))
		},
	}
	declareJSON(command, &asJSON)
	return command
}

// printStatus prints a run's nodes, its files and what to do next, and its failures to the given writer.
func (a *app) printStatus(status *run.Status, asJSON bool, failures io.Writer) error {
	if asJSON {
		return a.printJSON(status)
	}
	if err := nodeTable(status.Nodes).print(a.stdout); err != nil {
		return err
	}
	fmt.Fprintln(a.stdout)
	for _, node := range status.Nodes {
		for _, note := range node.Notes {
			fmt.Fprintf(a.stdout, "Note on %q: %s\n", node.Name, printable(note, ""))
		}
		for _, file := range node.Files {
			fmt.Fprintf(a.stdout, "Wrote %s (%s rows, %s)\n", printable(file.URL, ""), count(file.Rows), humanize.Bytes(uint64(file.Bytes)))
		}
		if node.State == run.NodeFailed {
			fmt.Fprintf(failures, "Node %q failed: %s\n", node.Name, node.Failure)
		}
	}
	printUnsent(failures, status.Notices)
	_, err := fmt.Fprintln(a.stdout, headline(status.Summary)+nextStep(status.Summary))
	return err
}

func headline(summary run.Summary) string {
	took := duration(elapsed(summary.Started, cmp.Or(summary.Ended, summary.Stopped)))
	verb := map[run.State]string{
		run.Running: "has been running for", run.Succeeded: "succeeded in", run.Failed: "failed after",
		run.Stopped: "was stopped after", run.Waiting: "is waiting for approval after",
	}[summary.State]
	return fmt.Sprintf("Run %d of keyspace %s %s %s.", summary.Number, summary.Keyspace, verb, took)
}

func nextStep(summary run.Summary) string {
	switch summary.State {
	case run.Stopped:
		return fmt.Sprintf("\nCarry on with: runnel resume %d --keyspace %s", summary.Number, summary.Keyspace)
	case run.Waiting:
		return "\nTo go on, run the script again with: --start " + strings.Join(summary.Gates, ",")
	default:
		return ""
	}
}

func nodeTable(nodes []run.NodeStatus) *listing {
	table := newListing("NODE", "STATE", "BATCHES:", "READ:", "WRITTEN:", "ROWS/S:", "TIME:", "NOTES")
	for _, node := range nodes {
		if node.Started.IsZero() {
			table.add(node.Name, nodeState(node))
			continue
		}
		var rate, took string
		if length := elapsed(node.Started, node.Ended); length > 0 && node.State != run.NodeStopped {
			rate, took = humanize.SIWithDigits(float64(int64(float64(node.Rows)/length.Seconds())), 1, ""), duration(length)
		}
		table.add(node.Name, nodeState(node), batches(node), count(node.Rows), count(node.Counts.Written), strings.ReplaceAll(rate, " ", ""), took, notes(node))
	}
	return table
}

func nodeState(node run.NodeStatus) string {
	if node.State == run.NodeRunning && node.Stage != "" {
		return fmt.Sprintf("running (%s)", node.Stage)
	}
	return string(node.State)
}

func batches(node run.NodeStatus) string { return fmt.Sprintf("%d/%d", node.BatchesDone, node.Batches) }

// notes accounts for the rows that did not simply pass through.
func notes(node run.NodeStatus) string {
	var parts []string
	for _, note := range []struct {
		number int64
		what   string
	}{
		{node.Counts.Filtered, "filtered"}, {node.Counts.Rejected, "rejected"}, {node.Counts.Unmatched, "unmatched"},
		{node.Counts.Added, "added"}, {node.Counts.Merged, "merged into groups"},
		{node.Counts.Multiplied, "multiplied"}, {node.Counts.Defaulted, "cells defaulted"},
	} {
		if note.number > 0 {
			parts = append(parts, count(note.number)+" "+note.what)
		}
	}
	return strings.Join(parts, ", ")
}
