package run

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/runnel-etl/runnel/pkg/node"
	"github.com/runnel-etl/runnel/pkg/script"
)

// review is a gate and the copies of the tables behind it.
type review struct {
	run      *view
	family   *family
	compiled *node.Compiled
	forCheck bool
	tables   []reviewedTable
	// obstacle is why the tables cannot be approved, whatever the log says.
	obstacle *obstacle
}

type reviewedTable struct {
	producer *nodeView
	side     string
	feeds    bool
	// byPolicy is set if no run of the family has written or read the table.
	byPolicy bool
}

// obstacle is why a gate is not open.
type obstacle struct {
	state  GateState
	reason string
}

func pending(format string, arguments ...any) *obstacle {
	return &obstacle{GatePending, fmt.Sprintf(format, arguments...)}
}

func closed(format string, arguments ...any) *obstacle {
	return &obstacle{GateClosed, fmt.Sprintf(format, arguments...)}
}

func (v *view) review(ctx context.Context, name string) (*review, error) {
	if err := v.refreshNodes(ctx); err != nil {
		return nil, err
	}
	if !slices.Contains(v.gateNames(), name) {
		return nil, v.unknownGate(name)
	}
	program, err := v.program()
	if err != nil {
		return nil, err
	}
	r := &review{run: v, compiled: program.Node(name), forCheck: v.byName[name] != nil}
	if r.family, err = v.family(ctx); err != nil {
		return nil, err
	}
	if !r.forCheck {
		if r.obstacle, err = r.family.uncheckedAmong(ctx, v.nodes); err != nil {
			return nil, err
		}
	}
	return r, r.gatherTables(ctx)
}

// gatherTables takes a check's own table, or else the node's inputs.
func (r *review) gatherTables(ctx context.Context) error {
	own := r.run.byName[r.compiled.Name]
	if own != nil && own.output() != nil {
		r.tables = append(r.tables, reviewedTable{producer: own, feeds: true})
	} else {
		for _, input := range r.compiled.Inputs {
			if err := r.addInput(ctx, input); err != nil {
				return err
			}
		}
	}
	if own != nil {
		for _, side := range own.Sides {
			r.tables = append(r.tables, reviewedTable{producer: own, side: side})
		}
	}
	return nil
}

func (r *review) addInput(ctx context.Context, input script.Input) error {
	producer, err := r.family.copyOf(ctx, r.run, input.Node.Name)
	byPolicy := producer == nil && err == nil
	if byPolicy {
		producer, err = r.run.choose(ctx, r.compiled.Policy, input.Node)
	}
	switch {
	case errors.Is(err, errInputPending) || errors.As(err, new(*refusal)) || errors.Is(err, ErrNotFound):
		r.obstacle = cmp.Or(r.obstacle, pending("%v", err))
	case err != nil:
		return err
	case producer.output() == nil || producer.output().TableOf(input.Side) == nil:
		r.obstacle = cmp.Or(r.obstacle, pending("table %q is not written yet in run %d", input.Name(), producer.run.number))
	case !slices.ContainsFunc(r.tables, func(t reviewedTable) bool { return t.producer == producer && t.side == input.Side }):
		if producer.isGate() && !r.family.waived[producer.Name] && producer.run.events().approval(producer.Name) == nil {
			r.obstacle = cmp.Or(r.obstacle, producer.askedFirst())
		}
		r.tables = append(r.tables, reviewedTable{producer: producer, side: input.Side, feeds: !input.Reference, byPolicy: byPolicy})
	}
	return nil
}

func (n *nodeView) askedFirst() *obstacle {
	if decision := n.run.events().decision(n.Name); decision != nil && decision.State == GateRejected {
		return closed("the checks of node %q in run %d were %s", n.Name, n.run.number, decision)
	}
	return pending("a check of node %q in run %d asks for approval first", n.Name, n.run.number)
}

// hindrance returns why the gate is not open, given the run's log, or nil.
func (r *review) hindrance(log events) *obstacle {
	v := r.run
	if decision := log.decision(r.compiled.Name); decision != nil {
		reason := "it was " + decision.String()
		if superseded := v.superseded(log); superseded != "" {
			reason += ", and " + superseded
		}
		return &obstacle{decision.State, reason}
	}
	switch superseded := cmp.Or(v.superseded(log), r.family.superseded(v)); {
	case superseded != "":
		return closed("%s", superseded)
	case v.outcome() == Failed:
		return closed("run %d failed", v.number)
	case log.stop() != nil:
		return pending("run %d is stopped", v.number)
	case log.end() == nil || v.outcome() == Running:
		return pending("run %d has not ended", v.number)
	}
	return r.obstacle
}

// gate describes the gate as a log has it, without what only informs.
func (r *review) gate(log events) *Gate {
	v, name := r.run, r.compiled.Name
	gate := &Gate{
		Run: v.ref(), Name: name, Description: r.compiled.Description, State: GateOpen, ForCheck: r.forCheck,
		Decision: log.decision(name), Tables: []GateTable{}, Nodes: []NodeStatus{}, Elsewhere: map[string]int{},
	}
	if hindrance := r.hindrance(log); hindrance != nil {
		gate.State, gate.Reason = hindrance.state, hindrance.reason
	}
	if barsStarter(r.compiled.Node) {
		gate.NotBy = v.starters()
	}
	approvals, hashes := v.approvals(log), []string{name}
	for _, reviewed := range r.tables {
		described := reviewed.describe()
		for i := range described.Units {
			unit := &described.Units[i]
			unit.Number, hashes = len(hashes)-1, append(hashes, unit.Hash)
			if approval, found := approvals[approvalKey(name, unit.Hash)]; found {
				unit.Approval = &approval
			} else if described.Feeds {
				gate.Remaining++
			}
		}
		gate.Tables = append(gate.Tables, described)
	}
	gate.Digest = hashOf(hashes...)
	return gate
}

func barsStarter(n *script.Node) bool { return n != nil && n.Review != nil && n.Review.NotBy != "" }

// readings returns the copies under review, bound to their content.
func (r *review) readings() map[string]Reading {
	readings := map[string]Reading{}
	for _, reviewed := range r.tables {
		producer := reviewed.producer
		readings[producer.Name] = Reading{RunID: producer.run.ID, Run: producer.run.number, Content: contentOf(producer.final().result())}
	}
	return readings
}

func (r *review) describe(ctx context.Context) (*Gate, error) {
	gate := r.gate(r.run.events())
	seen := map[string]bool{}
	for _, reviewed := range r.tables {
		if err := gate.addAncestry(ctx, reviewed.producer, seen); err != nil {
			return nil, err
		}
	}
	if own := r.run.byName[gate.Name]; own != nil {
		if err := gate.addAncestry(ctx, own, seen); err != nil {
			return nil, err
		}
	}
	return gate, gate.findLastApproved(ctx, r.run)
}

func (g *Gate) addAncestry(ctx context.Context, n *nodeView, seen map[string]bool) error {
	if seen[n.Name] {
		return nil
	}
	seen[n.Name] = true
	producers, err := n.producers(ctx)
	for _, producer := range producers {
		err = cmp.Or(err, g.addAncestry(ctx, producer, seen))
	}
	if n.run.number != g.Run.Number {
		g.Elsewhere[n.Name] = n.run.number
	}
	status := n.statusAt(n.known())
	g.Nodes, g.Unmatched, g.Rejected = append(g.Nodes, status), g.Unmatched+status.Counts.Unmatched, g.Rejected+status.Counts.Rejected
	return err
}

func (g *Gate) findLastApproved(ctx context.Context, v *view) error {
	return v.engine.eachRun(ctx, v.Keyspace, v.number, func(id string, number int) (bool, error) {
		if _, err := v.engine.readDefinition(ctx, id); err != nil {
			return false, err
		}
		log, err := v.engine.readLog(ctx, id)
		if err != nil {
			return false, err
		}
		approval := log.approval(g.Name)
		if approval == nil {
			return true, nil
		}
		g.LastApproved = number
		for i := range g.Tables {
			g.Tables[i].LastApproved = approval.Reads[g.Tables[i].Node].Run
		}
		return false, nil
	})
}
