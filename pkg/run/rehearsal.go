package run

import (
	"context"
	"slices"

	"github.com/runnel-etl/runnel/pkg/node"
	"github.com/runnel-etl/runnel/pkg/script"
	"github.com/runnel-etl/runnel/pkg/table"
)

// Rehearsal is all that it takes to try out, away from the store, what approving a gate would publish.
type Rehearsal struct {
	Gate    string
	Program *node.Program
	// Writers are the nodes with a destination that wait for no other gate, parents first.
	Writers []*node.Compiled
	// Written has, by node, the outputs that those would read and that are stored already.
	Written map[string]*node.Output
	Storage table.Storage
	// RunNumber is the number that the follow-up would get now.
	RunNumber int
}

// Rehearse returns the Rehearsal of a gate. It writes nothing.
func (e *Engine) Rehearse(ctx context.Context, ref Ref, gate string) (*Rehearsal, error) {
	v, err := e.find(ctx, ref)
	if err != nil {
		return nil, err
	}
	r, err := v.review(ctx, gate)
	if err != nil {
		return nil, err
	}
	program, err := v.program()
	if err != nil {
		return nil, err
	}
	last, err := e.last(ctx, v.Keyspace.numbers())
	if err != nil {
		return nil, err
	}
	rehearsal := &Rehearsal{Gate: gate, Program: program, Written: map[string]*node.Output{}, Storage: e.storage(v.Sizing), RunNumber: last + 1}
	follows, needed := map[*script.Node]bool{}, map[*script.Node]bool{}
	for _, n := range program.Script.Nodes {
		held := r.forCheck && v.byName[n.Name] != nil && v.byName[n.Name].isHeld()
		follows[n] = n.Name == gate || !n.Manual && (held || hasInput(n, follows))
		if compiled := program.Node(n.Name); follows[n] && compiled.Destination != "" {
			rehearsal.Writers, needed[n] = append(rehearsal.Writers, compiled), true
		}
	}
	for _, n := range slices.Backward(program.Script.Nodes) {
		if !needed[n] {
			continue
		}
		output, err := r.storedOutput(ctx, n.Name)
		if err != nil {
			return nil, err
		}
		if output != nil && program.Node(n.Name).Destination == "" {
			rehearsal.Written[n.Name] = output
			continue
		}
		for _, input := range n.Inputs {
			needed[input.Node] = true
		}
	}
	return rehearsal, nil
}

// storedOutput returns a node's output as it is under review, or else as the family has it, or nil.
func (r *review) storedOutput(ctx context.Context, name string) (*node.Output, error) {
	if i := slices.IndexFunc(r.tables, func(t reviewedTable) bool { return t.producer.Name == name }); i >= 0 {
		return r.tables[i].producer.output(), nil
	}
	written, err := r.family.copyOf(ctx, r.run, name)
	if written == nil {
		return nil, unlessNotFound(err)
	}
	return written.output(), nil
}
