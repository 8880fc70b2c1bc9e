package run

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/runnel-etl/runnel/pkg/node"
	"github.com/runnel-etl/runnel/pkg/script"
)

// release starts the follow-up of a gate's last approval, unless that is done, and returns it. It may be nil.
func (v *view) release(ctx context.Context, approval *Event) (*view, error) {
	if approval.ByStart {
		return v.engine.open(ctx, approval.RunID)
	}
	root, err := v.openRoot(ctx)
	if err != nil {
		return nil, err
	}
	isOwn := func(e *Event) bool { return e.Kind == EventRelease && e.FromID == v.ID && e.Gate == approval.Gate }
	err = root.beget(ctx, func(log events) (*Event, *view, error) {
		if logged, _ := log.find(isOwn); logged != nil && logged.RunID == "" {
			return nil, nil, nil
		} else if logged != nil {
			if _, _, err := v.engine.loadDefinition(ctx, logged.RunID); !isForgotten(err) {
				return nil, nil, err
			}
		}
		f, err := root.familyAt(ctx, log)
		if err != nil {
			return nil, nil, err
		}
		return v.proposeRelease(ctx, f, approval)
	})
	if err != nil {
		return nil, err
	}
	released, _ := root.events().find(isOwn)
	if released.RunID == "" {
		return nil, nil
	}
	heir, err := v.engine.startHeir(ctx, released.RunID)
	if isForgotten(err) {
		return nil, errForgotten
	}
	return heir, err
}

func (v *view) proposeRelease(ctx context.Context, f *family, approval *Event) (*Event, *view, error) {
	program, err := v.program()
	if err != nil {
		return nil, nil, err
	}
	event := &Event{Kind: EventRelease, Actor: Actor{User: approval.User}, Gate: approval.Gate, FromID: v.ID, ForCheck: v.byName[approval.Gate] != nil}
	s := &sequel{family: f, from: v, program: program, runs: map[*script.Node]bool{}, waits: map[*script.Node]bool{}}
	if event.ForCheck {
		s.asked, f.waived[event.Gate] = event.Gate, true
	} else {
		f.cleared[event.Gate] = true
	}
	defined, err := s.define(ctx, approval)
	if err != nil || len(defined.Nodes) == 0 {
		return event, nil, err
	}
	for _, n := range defined.Nodes {
		event.Nodes = append(event.Nodes, n.Name)
	}
	event.Reads = defined.Reads
	h := &header{
		ID: v.engine.options.NewID(), Keyspace: v.Keyspace, Script: v.Script, User: approval.User, Description: approval.Comment, Started: now(),
		kinship: kinship{Root: f.root.ID, Follows: &relative{ID: v.ID, Number: v.number, Gate: approval.Gate}},
	}
	return event, v.engine.newView(h, 0, defined), nil
}

// checkSoleWriter fails a node that has one destination with another of its follow-up. Whether two behind different
// gates meet depends on the order of approvals, so the start cannot refuse them, and an approval that is logged must be released.
func (n *nodeView) checkSoleWriter(program *node.Program) error {
	if n.run.Follows == nil || !n.Writes {
		return nil
	}
	destination := program.Node(n.Name).Destination
	for _, other := range n.run.nodes {
		if other != n && program.Node(other.Name).Destination == destination {
			return fmt.Errorf("the nodes %q and %q both write %s, and were released together; nothing was written there. "+
				"Give each its own destination, and re-run with that script", n.Name, other.Name, destination)
		}
	}
	return nil
}

// sequel works out what a release lets run.
type sequel struct {
	*family
	from    *view
	program *node.Program
	// asked is the gate, if it is a node whose check asked for approval.
	asked string
	// runs holds the nodes of the follow-up, and waits those that are left for a later one.
	runs, waits map[*script.Node]bool
	// asking holds the nodes whose check still asks.
	asking map[string]bool
}

func (s *sequel) define(ctx context.Context, approval *Event) (*definition, error) {
	from := s.from
	defined := &definition{Source: from.Source, Sizing: from.Sizing, Confinement: from.Confinement, Recipients: from.Recipients}
	defined.inheritance = inheritance{
		Now: from.clock(), Keyring: from.keyring(), Starters: from.starters(), Donors: from.Donors, Approvals: from.Approvals, Reads: map[string]Reading{},
	}
	scope, err := s.survey(ctx)
	if err != nil {
		return nil, err
	}
	for _, n := range scope {
		if err := s.place(ctx, n); err != nil {
			return nil, err
		}
		switch follows := hasInput(n, s.runs); {
		case s.waived[n.Name]:
			defined.Waived = append(defined.Waived, n.Name)
		case s.waits[n] && n.Manual && !s.cleared[n.Name] && follows && !hasInput(n, s.waits):
			defined.addGate(n)
		}
		if !s.runs[n] {
			continue
		}
		if defined.Nodes = append(defined.Nodes, from.engine.outline(s.program.Node(n.Name))); !hasInput(n, s.runs) {
			defined.Start = append(defined.Start, n.Name)
		}
		if err := s.fixInputs(ctx, n, approval, defined.Reads); err != nil {
			return nil, err
		}
	}
	return defined, nil
}

// survey brings the members up to date, and returns all that the root's start nodes lead to, parents first.
func (s *sequel) survey(ctx context.Context) (scope []*script.Node, err error) {
	s.asking = map[string]bool{}
	for _, member := range s.members {
		if err := member.refreshNodes(ctx); err != nil {
			return nil, err
		}
		for _, n := range member.nodes {
			// A run that was started from a gate has its own releases.
			if n.isGate() && !s.waived[n.Name] && (s.root.isKin(member) || member.events().approval(n.Name) == nil) {
				s.asking[n.Name] = true
			}
		}
	}
	reached := map[*script.Node]bool{}
	for _, n := range s.program.Script.Nodes {
		if reached[n] = s.owners[n.Name] != "" || !s.root.Only && hasInput(n, reached); reached[n] {
			scope = append(scope, n)
		}
	}
	return scope, nil
}

func hasInput(n *script.Node, among map[*script.Node]bool) bool {
	return slices.ContainsFunc(n.Inputs, func(input script.Input) bool { return among[input.Node] })
}

// place puts a node among those that run or wait, unless an earlier member has seen to it.
func (s *sequel) place(ctx context.Context, n *script.Node) error {
	earlier, err := s.ownCopy(ctx, n.Name)
	if err != nil && !errors.Is(err, ErrNotFound) {
		return err
	}
	reads := func(matches func(name string) bool) bool {
		return slices.ContainsFunc(n.Inputs, func(input script.Input) bool { return matches(input.Node.Name) })
	}
	// What follows a node that has yet to run, or that asked until now, cannot have run, even if its own run has yet to say so.
	owned := s.owners[n.Name] != ""
	if owned && (earlier == nil || !earlier.isHeld()) && !hasInput(n, s.runs) && !hasInput(n, s.waits) &&
		!reads(func(name string) bool { return name == s.asked }) {
		return nil
	}
	shut := n.Manual && !s.cleared[n.Name] && !slices.Contains(s.root.Start, n.Name)
	withheld := s.program.Node(n.Name).Destination != "" && len(s.asking) > 0
	s.waits[n] = shut || withheld || hasInput(n, s.waits) || reads(func(name string) bool { return s.asking[name] })
	s.runs[n] = !s.waits[n]
	return nil
}

// fixInputs notes which copy of each of a node's inputs from outside the follow-up it reads.
func (s *sequel) fixInputs(ctx context.Context, n *script.Node, approval *Event, reads map[string]Reading) error {
	for _, input := range n.Inputs {
		name := input.Node.Name
		if approved, found := approval.Reads[name]; s.runs[input.Node] {
			continue
		} else if found {
			reads[name] = approved
			continue
		}
		producer, err := s.copyOf(ctx, s.from, name)
		switch {
		case errors.Is(err, ErrNotFound):
			reads[name] = Reading{RunID: s.owners[name]}
		case err != nil:
			return err
		case producer != nil:
			reads[name] = Reading{RunID: producer.run.ID, Run: producer.run.number}
		}
	}
	return nil
}
