package toolbelt

import (
	"cmp"
	"fmt"
	"io"
	"regexp"
	"strconv"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"
	"github.com/runnel-etl/runnel/pkg/node"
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
			if status.State == run.Running {
				defer a.warnIfNoDaemon(command.Context(), "No process is working on it. Start a daemon, or carry on with: "+commandFor(ref, "resume"))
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
		a.printNotes(node)
		a.printFiles(node)
		for _, check := range node.Checks {
			if !check.Passed && node.State != run.NodeFailed {
				fmt.Fprintf(a.stdout, "Check %q of %q %s: %s\n", check.Name, node.Name, checkVerdict(check), printable(check.Message, ""))
			}
			if !check.Passed && check.Side != "" {
				fmt.Fprintf(a.stdout, "See the rows that fail %q with: %s\n",
					check.Name, commandToShow(status.Ref, cmp.Or(node.Table, node.Name)+"."+check.Side))
			}
		}
		if node.State == run.NodeFailed {
			fmt.Fprintf(failures, "Node %q failed: %s\n", node.Name, node.Failure)
		} else if setback := describeSetback(node); setback != "" {
			fmt.Fprintln(failures, setback)
		} else if node.State == run.NodeSkipped && node.BatchesDone > 0 && node.Failure != "" {
			fmt.Fprintf(a.stdout, "Node %q was %s.\n", node.Name, node.Failure)
		}
	}
	printUnsent(failures, status.Notices)
	_, err := fmt.Fprintln(a.stdout, headline(status.Summary)+relations(status.Summary)+nextStep(status.Summary))
	return err
}

func (a *app) printNotes(node run.NodeStatus) {
	for _, note := range node.Notes {
		fmt.Fprintf(a.stdout, "Note on %q: %s\n", node.Name, printable(note, ""))
	}
}

func (a *app) printFiles(node run.NodeStatus) {
	unchanged := 0
	for _, file := range node.Files {
		if file.Unchanged {
			unchanged++
		} else {
			fmt.Fprintf(a.stdout, "Wrote %s (%s rows, %s)\n", printable(file.URL, ""), count(file.Rows), humanize.Bytes(uint64(file.Bytes)))
		}
	}
	if unchanged > 0 {
		fmt.Fprintf(a.stdout, "Kept %s of %q.\n", english.Plural(unchanged, "unchanged file", ""), node.Name)
	}
}

func checkVerdict(check node.CheckResult) string {
	if check.Passed {
		return "passed"
	}
	return map[node.CheckAction]string{node.CheckWarns: "warns", node.CheckFails: "failed", node.CheckAsks: "asks for approval"}[check.Action]
}

func headline(summary run.Summary) string {
	took := duration(elapsed(summary.Started, cmp.Or(summary.Ended, summary.Stopped)))
	verb := map[run.State]string{
		run.Running: "has been running for", run.Succeeded: "succeeded in", run.Failed: "failed after",
		run.Stopped: "was stopped after", run.Waiting: "is waiting for approval after",
		run.Approved: "is approved, and took", run.Rejected: "is rejected, and took", run.Superseded: "is superseded, and took",
	}[summary.State]
	return fmt.Sprintf("Run %d of keyspace %s %s %s.", summary.Number, summary.Keyspace, verb, took)
}

// relations tells how a run is tied to others, and what was decided at its gates.
func relations(summary run.Summary) (text string) {
	if summary.RerunOf > 0 {
		text += fmt.Sprintf("\nIt is a re-run of run %d.", summary.RerunOf)
	}
	if summary.Follows > 0 {
		text += fmt.Sprintf("\nIt follows gate %q of run %d.", summary.FollowsGate, summary.Follows)
	}
	for _, decision := range summary.Decisions {
		if text += fmt.Sprintf("\nGate %q was %s", decision.Gate, printable(decision.String(), "")); decision.FollowUp > 0 {
			text += fmt.Sprintf(", and started run %d", decision.FollowUp)
		}
		text += "."
	}
	if summary.SupersededBy > 0 {
		text += fmt.Sprintf("\nRun %d has taken its place.", summary.SupersededBy)
	}
	return text
}

func nextStep(summary run.Summary) (text string) {
	switch {
	case summary.Superseded:
	case summary.State == run.Stopped:
		text = "\nCarry on with: " + commandFor(summary.Ref, "resume")
	case summary.State == run.Failed && summary.Follows > 0:
		text = "\nOnce the cause is corrected: " + commandFor(summary.Ref, "rerun")
	case summary.State == run.Failed || summary.State == run.Rejected && summary.Follows == 0:
		text = "\nOnce the cause is corrected: " + commandFor(summary.Ref, "rerun", "--changed") +
			"\nIf you correct the script, add: --script FILE"
	case summary.State == run.Waiting:
		text = "\nLook at it with: " + commandFor(summary.Ref, "review")
		for _, gate := range summary.Gates {
			text += "\nApprove with:    " + commandFor(summary.Ref, "approve", gate)
		}
	}
	return text
}

// commandFor returns what to type in order to do something to a run.
func commandFor(ref run.Ref, verb string, arguments ...string) string {
	words := []string{"runnel", verb, strconv.Itoa(ref.Number)}
	for _, argument := range arguments {
		words = append(words, shellWord(argument))
	}
	return strings.Join(append(words, "--keyspace", ref.Keyspace), " ")
}

func commandToShow(ref run.Ref, table string) string {
	return fmt.Sprintf("runnel show %s --run %d --keyspace %s", shellWord(table), ref.Number, ref.Keyspace)
}

var plainWord = regexp.MustCompile(`^[\w.-]+$`)

func shellWord(text string) string {
	if plainWord.MatchString(text) {
		return text
	}
	return "'" + strings.ReplaceAll(printable(text, ""), "'", `'\''`) + "'"
}

func nodeTable(nodes []run.NodeStatus) *listing {
	table := newListing("NODE", "STATE", "BATCHES:", "READ:", "WRITTEN:", "ROWS/S:", "TIME:", "NOTES")
	for _, node := range nodes {
		if node.Started.IsZero() || node.Reason != "" && node.State != run.NodeRunning {
			table.add(node.Name, nodeState(node), "", "", "", "", "", node.Reason)
			continue
		}
		var rate, took string
		if length := elapsed(node.Started, node.Ended); length > 0 && node.State != run.NodeStopped {
			rate, took = humanize.SIWithDigits(float64(int64(float64(node.Rows)/length.Seconds())), 1, ""), duration(length)
		}
		table.add(node.Name, nodeState(node), batches(node), count(node.Rows), count(node.Counts.Written), strings.ReplaceAll(rate, " ", ""), took, reuse(node)+notes(node))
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

func reuse(node run.NodeStatus) string {
	if node.Reused == 0 {
		return ""
	}
	return english.Plural(node.Reused, "batch", "batches") + " reused  "
}

// notes accounts for the rows that did not simply pass through.
func notes(node run.NodeStatus) string {
	var parts []string
	for _, note := range []struct {
		number int64
		what   string
	}{
		{node.Counts.Filtered, "filtered"}, {node.Counts.Rejected, "rejected"}, {node.Counts.Unmatched, "unmatched"},
		{node.Counts.Added, "added"}, {node.Counts.Merged, "merged into groups"},
		{node.Counts.Multiplied, "multiplied"}, {node.Counts.Defaulted, "defaulted"},
	} {
		if note.number > 0 {
			parts = append(parts, count(note.number)+" "+note.what)
		}
	}
	return strings.Join(parts, ", ")
}
