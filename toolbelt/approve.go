package toolbelt

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/dustin/go-humanize/english"
	"github.com/runnel-etl/runnel/pkg/run"
	"github.com/spf13/cobra"
)

func (a *app) approveCommand() *cobra.Command {
	var decision run.Decision
	var batches []int
	var asJSON bool
	command := &cobra.Command{
		Use:   "approve RUN GATE",
		Short: "Approve what feeds a gate, and follow the run that this releases",
		Long: `Approve all that feeds a gate or, with --batch, some of it. 'runnel review'
lists the batches. The last approval starts a follow-up run on exactly those
rows, and this command then follows it and ends as 'runnel run' does.

The exit code is 3 while batches remain, and 1 if the approval is refused.`,
		Example: "  runnel approve 4 publish --batch 0,2 --comment 'checked against the statements'",
		Args:    cobra.ExactArgs(2),
		RunE: func(command *cobra.Command, args []string) (err error) {
			interrupts := watchInterrupts(command.Context())
			defer interrupts.stop()
			if decision.Run, err = a.runToChange(interrupts.first, args, withQueue); err != nil {
				return err
			}
			gate, err := a.engine.Gate(interrupts.first, decision.Run, args[1])
			if err != nil {
				return err
			}
			decision.Gate, decision.Actor = gate.Name, a.actor(decision.Comment)
			if decision.Digest, err = digestToApprove(gate, decision.Digest); err != nil {
				return err
			}
			if decision.Units, err = unitHashes(gate, batches); err != nil {
				return err
			}
			result, err := a.engine.Approve(interrupts.first, decision)
			if err != nil {
				return err
			}
			return a.reportApproval(interrupts, gate, result, asJSON)
		},
	}
	command.Flags().IntSliceVar(&batches, "batch", nil, "approve only these `NUMBERS`, as 'runnel review' lists them")
	command.Flags().StringVar(&decision.Comment, "comment", "", "a note that is kept with the approval")
	command.Flags().StringVar(&decision.Digest, "digest", "", "refuse unless the gate has the `DIGEST` that 'runnel review' printed")
	declareJSON(command, &asJSON)
	return command
}

// digestToApprove lets the digest be left out only where the gate cannot have changed since it was reviewed.
func digestToApprove(gate *run.Gate, given string) (string, error) {
	if table := replaceableTable(gate); given == "" && table != nil && gate.State == run.GateOpen {
		return "", usagef("gate %q reads table %q from another run, now run %d, so the approval needs --digest; get it with: %s",
			gate.Name, table.Name, table.Run, commandFor(gate.Run, "review", gate.Name))
	}
	return cmp.Or(given, gate.Digest), nil
}

func replaceableTable(gate *run.Gate) *run.GateTable {
	if position := slices.IndexFunc(gate.Tables, func(table run.GateTable) bool { return table.Replaceable }); position >= 0 {
		return &gate.Tables[position]
	}
	return nil
}

func unitHashes(gate *run.Gate, numbers []int) (hashes []string, err error) {
	var units []run.Unit
	for _, table := range gate.Tables {
		units = slices.Concat(units, table.Units)
	}
	for _, number := range numbers {
		if number < 0 || number >= len(units) {
			return nil, usagef("gate %q has %d batches, numbered from 0", gate.Name, len(units))
		}
		hashes = append(hashes, units[number].Hash)
	}
	return hashes, nil
}

func (a *app) reportApproval(interrupts interrupts, gate *run.Gate, result *run.ApprovalResult, asJSON bool) error {
	if result.FollowUp != nil {
		verb := "is approved, and has started"
		if result.Repeated {
			verb = "was already approved, and started"
		}
		fmt.Fprintf(a.stderr, "Gate %q of run %d %s run %d.\n", gate.Name, gate.Run.Number, verb, result.FollowUp.Number)
		return a.followAndReport(interrupts, *result.FollowUp, asJSON)
	}
	status, err := a.engine.Status(interrupts.first, gate.Run)
	switch {
	case err != nil:
	case asJSON:
		err = a.printJSON(status)
	case result.Remaining > 0:
		_, err = fmt.Fprintf(a.stdout, "Approved. Gate %q of run %d has %s left to approve.\n", gate.Name, gate.Run.Number, english.Plural(result.Remaining, "batch", "batches"))
	default:
		_, err = fmt.Fprintf(a.stdout, "Gate %q of run %d is approved. Nothing can run yet.%s\n", gate.Name, gate.Run.Number, nextStep(status.Summary))
	}
	if err == nil && status.State == run.Waiting {
		return exitCode(exitWaiting)
	}
	return err
}
