package run

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/runnel-etl/runnel/pkg/node"
	"github.com/runnel-etl/runnel/pkg/script"
)

// Starting a run from a manual node approves all that the node reads from other
// runs. That is logged there like any approval, and refused where one would be.

// checkOwnGates refuses a run that would go through a gate on tables that it wrote itself, if the starter may not approve them.
func checkOwnGates(affected []*script.Node) error {
	for _, n := range affected {
		if barsStarter(n) && slices.ContainsFunc(n.Inputs, func(input script.Input) bool { return slices.Contains(affected, input.Node) }) {
			return fmt.Errorf("%w: gate %q must be approved by someone other than whoever starts the nodes before it", ErrForbidden, n.Name)
		}
	}
	return nil
}

// passGates approves the copies that policies chose for a node, in each run that has the node as a gate.
func (n *nodeView) passGates(ctx context.Context, compiled *node.Compiled, copies []*nodeView) error {
	var reviews []*review
	for i, input := range compiled.Inputs {
		producer := copies[i]
		if approved := n.run.Reads[producer.Name].Content != ""; approved || n.run.isKin(producer.run) {
			continue
		}
		other := producer.run
		if producer.isGate() && other.events().approval(producer.Name) == nil {
			return refuse("table %q cannot be read: %s", input.Name(), producer.askedFirst().reason)
		}
		if !compiled.Manual && !slices.Contains(other.Gates, n.Name) {
			if err := n.run.checkMayPublishFrom(ctx, other); err != nil {
				return err
			}
			continue
		}
		position := slices.IndexFunc(reviews, func(r *review) bool { return r.run.ID == other.ID })
		if position < 0 {
			position, reviews = len(reviews), append(reviews, &review{run: other, compiled: compiled})
		}
		r := reviews[position]
		r.tables = append(r.tables, reviewedTable{producer: producer, side: input.Side, feeds: !input.Reference})
	}
	// All are judged before any is approved.
	for _, r := range reviews {
		if err := r.mayPass(ctx, n.run); err != nil {
			return err
		}
	}
	for _, r := range reviews {
		if err := r.run.record(ctx, func(log events) (*Event, error) { return r.proposePassage(log, n.run) }); err != nil {
			return err
		}
	}
	return nil
}

// checkMayPublishFrom keeps a run from publishing rows that another run's checks have kept back, unless it repeats those checks.
func (v *view) checkMayPublishFrom(ctx context.Context, other *view) error {
	guards := slices.DeleteFunc(slices.Clone(other.nodes), func(n *nodeView) bool { return !n.Guards || v.byName[n.Name] != nil })
	if len(guards) == 0 || !slices.ContainsFunc(v.nodes, func(n *nodeView) bool { return n.Writes }) {
		return nil
	}
	_, unchecked, err := other.judgeGuards(ctx, guards)
	if err != nil || unchecked == nil {
		return err
	}
	return refuse("nothing can be published from run %d: %s; see to that run, or start from that node too", other.number, unchecked.reason)
}

// judgeGuards returns the run's family, and which guard among some of its nodes keeps other
// runs from going on, or nil. It returns errInputPending while that guard may yet pass.
func (v *view) judgeGuards(ctx context.Context, nodes []*nodeView) (f *family, unchecked *obstacle, err error) {
	if err := v.refreshNodes(ctx); err != nil {
		return nil, nil, err
	}
	if f, err = v.family(ctx); err != nil {
		return nil, nil, err
	}
	unchecked, err = f.uncheckedAmong(ctx, nodes)
	if unchecked != nil && unchecked.state == GatePending && v.summary().State == Running {
		err = fmt.Errorf("%w: %s", errInputPending, unchecked.reason)
	}
	return f, unchecked, err
}

func (r *review) refusePassage(reason string) error {
	return refuse("gate %q of run %d cannot be passed: %s", r.compiled.Name, r.run.number, reason)
}

func (r *review) mayPass(ctx context.Context, starter *view) (err error) {
	other := r.run
	var unchecked *obstacle
	if r.family, unchecked, err = other.judgeGuards(ctx, other.nodes); err != nil {
		return err
	}
	if unchecked != nil {
		return r.refusePassage(unchecked.reason)
	}
	// The rule binds if either script has it.
	barred := barsStarter(r.compiled.Node) || slices.Contains(other.NotByStarter, r.compiled.Name)
	if barred && !r.wasPassed(other.events(), starter) {
		if err := checkApprover(r.compiled.Name, starter.User, other.starters()); err != nil {
			return refuse("%v", err)
		}
	}
	_, err = r.proposePassage(other.events(), starter)
	return err
}

// wasPassed reports whether the gate let through this run, or one that it follows or repeats.
func (r *review) wasPassed(log events, starter *view) bool {
	return slices.ContainsFunc(log, func(e *Event) bool {
		return e.ByStart && e.Gate == r.compiled.Name && (e.RunID == starter.ID || e.RunID == starter.Root || slices.Contains(starter.Donors, e.RunID))
	})
}

func (r *review) proposePassage(log events, starter *view) (*Event, error) {
	name := r.compiled.Name
	if r.wasPassed(log, starter) {
		return nil, nil
	}
	if decision := log.decision(name); decision != nil && decision.State == GateRejected {
		return nil, r.refusePassage("it was " + decision.String())
	}
	if superseded := cmp.Or(r.run.superseded(log), r.family.superseded(r.run)); superseded != "" {
		return nil, r.refusePassage(superseded)
	}
	gate := r.gate(log)
	event := &Event{
		Kind: EventApprove, Actor: Actor{User: starter.User, Comment: cmp.Or(starter.Description, "started from the gate")},
		Gate: name, Digest: gate.Digest, Last: true, ByStart: true, RunID: starter.ID, Reader: starter.number, Reads: r.readings(),
	}
	for _, table := range gate.Tables {
		for _, unit := range table.Units {
			event.Units = append(event.Units, unit.Hash)
		}
	}
	return event, nil
}
