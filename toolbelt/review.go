package toolbelt

import (
	"context"
	"fmt"
	"strconv"
	"strings"

	"github.com/runnel-etl/runnel/pkg/run"
	"github.com/spf13/cobra"
)

func (a *app) reviewCommand() *cobra.Command {
	var lines int
	var asJSON bool
	command := &cobra.Command{
		Use:   "review [RUN] [GATE]",
		Short: "Show what a gate holds: its batches, checks, rows and files; by default in the newest run",
		Args:  cobra.MaximumNArgs(2),
		RunE: func(command *cobra.Command, args []string) error {
			ctx := command.Context()
			gates, err := a.gatesToReview(ctx, args)
			switch {
			case err != nil:
				return err
			case asJSON && len(args) == 2:
				return a.printJSON(gates[0])
			case asJSON:
				return a.printJSON(gates)
			}
			for i, gate := range gates {
				if i > 0 {
					fmt.Fprintln(a.stdout)
				}
				if err := a.printGate(ctx, gate, lines); err != nil {
					return err
				}
			}
			return nil
		},
	}
	command.Flags().IntVar(&lines, "preview", 6, "the `LINES` to show of each table, and of each file that approving would publish; 0 shows none")
	declareJSON(command, &asJSON)
	return command
}

func (a *app) gatesToReview(ctx context.Context, args []string) ([]*run.Gate, error) {
	ref, err := a.runToView(ctx, args)
	if err != nil {
		return nil, err
	}
	if len(args) == 2 {
		gate, err := a.engine.Gate(ctx, ref, args[1])
		return []*run.Gate{gate}, err
	}
	gates, err := a.engine.Gates(ctx, ref)
	if err == nil && len(gates) == 0 {
		err = fmt.Errorf("%s has no gates", ref)
	}
	return gates, err
}

func (a *app) printGate(ctx context.Context, gate *run.Gate, lines int) error {
	state := string(gate.State)
	if gate.Decision != nil {
		state = gate.Decision.String()
	} else if gate.Reason != "" {
		state += ": " + gate.Reason
	}
	fmt.Fprintf(a.stdout, "Gate %q of %s: %s\n", gate.Name, gate.Run, printable(state, ""))
	if gate.Description != "" {
		fmt.Fprintln(a.stdout, printable(gate.Description, ""))
	}
	for _, table := range []*listing{unitTable(gate), checkTable(gate.Nodes)} {
		if len(table.rows) > 1 {
			fmt.Fprintln(a.stdout)
			if err := table.print(a.stdout); err != nil {
				return err
			}
		}
	}
	fmt.Fprintln(a.stdout)
	for _, node := range gate.Nodes {
		if text := notes(node); text != "" {
			fmt.Fprintf(a.stdout, "Rows in %q: %s\n", node.Name, text)
		}
		a.printNotes(node)
	}
	fmt.Fprintf(a.stdout, "Digest: %s\n", gate.Digest)
	if gate.State != run.GateOpen {
		return nil
	}
	if err := a.printContent(ctx, gate, lines); err != nil {
		return err
	}
	a.printChoices(gate)
	return nil
}

func unitTable(gate *run.Gate) *listing {
	units := newListing("BATCH:", "TABLE", "LABEL", "ROWS:", "HASH", "APPROVAL")
	for _, table := range gate.Tables {
		for _, unit := range table.Units {
			approval := map[bool]string{true: "needed", false: "shown only"}[table.Feeds]
			if given := unit.Approval; given != nil {
				if approval = fmt.Sprintf("%s, %s", given.User, moment(given.At)); given.Run != gate.Run.Number {
					approval += fmt.Sprintf(", in run %d", given.Run)
				}
			}
			units.add(strconv.Itoa(unit.Number), table.Name, unit.Label, count(unit.Rows), unit.Hash[:12], approval)
		}
	}
	return units
}

func checkTable(nodes []run.NodeStatus) *listing {
	checks := newListing("NODE", "CHECK", "RESULT", "FOUND")
	for _, node := range nodes {
		for _, check := range node.Checks {
			checks.add(node.Name, check.Name, checkVerdict(check), check.Message)
		}
	}
	return checks
}

func (a *app) printChoices(gate *run.Gate) {
	fmt.Fprintln(a.stdout)
	for _, table := range gate.Tables {
		if table.LastApproved > 0 && table.LastApproved != table.Run {
			fmt.Fprintf(a.stdout, "Since the last approval: runnel diff %s --from %d --to %d --keyspace %s\n",
				shellWord(table.Name), table.LastApproved, table.Run, gate.Run.Keyspace)
		}
	}
	if len(gate.NotBy) > 0 {
		fmt.Fprintf(a.stdout, "It cannot be approved by %s.\n", printable(strings.Join(gate.NotBy, " or "), ""))
	}
	arguments := []string{gate.Name}
	if replaceableTable(gate) != nil {
		arguments = append(arguments, "--digest", gate.Digest)
	}
	fmt.Fprintf(a.stdout, "Approve with: %s\n", commandFor(gate.Run, "approve", arguments...))
	fmt.Fprintf(a.stdout, "Reject with:  %s\n", commandFor(gate.Run, "reject", gate.Name, "--reason", "TEXT"))
}
