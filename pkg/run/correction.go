package run

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/runnel-etl/runnel/pkg/location"
	"github.com/runnel-etl/runnel/pkg/node"
	"github.com/runnel-etl/runnel/pkg/script"
)

// correct returns a copy of a stored script with the request's corrections.
func (r *RerunRequest) correct(stored *script.Source) (*script.Source, error) {
	source := *stored
	source.Parameters = map[string]any{}
	maps.Copy(source.Parameters, stored.Parameters)
	switch {
	case r.Script != nil:
		source.URL, source.Text, source.Substituted, source.Attachments = r.Script.URL, r.Script.Text, r.Script.Substituted, r.Script.Attachments
		maps.Copy(source.Parameters, r.Script.Parameters)
	case stored.Substituted && len(r.Parameters) > 0:
		return nil, fmt.Errorf("%w: the run stored its script with the parameters filled in, to leave out credentials; give the script again too", ErrInvalid)
	case r.Changed:
		source.Attachments = maps.Clone(stored.Attachments)
		maps.DeleteFunc(source.Attachments, func(key, _ string) bool { return !strings.HasPrefix(key, node.FindingPrefix) })
	}
	maps.Copy(source.Parameters, r.Parameters)
	return &source, nil
}

// vet gives Check the script as it was written. Once its credentials are out, nothing tells where its parameters were.
// It fetches into source the files that the script refers to, so that what is stored is what was checked.
func (r *RerunRequest) vet(ctx context.Context, parent *view, source *script.Source, files *location.Files) error {
	if r.Check == nil {
		return nil
	}
	e := parent.engine
	source.Attachments = maps.Clone(source.Attachments)
	program, diagnostics := Compile(ctx, source, e.options.Registry, files, e.datasets.Schema, parent.clock())
	if program == nil {
		return diagnostics
	}
	return r.Check(program)
}

func (r *RerunRequest) check(parent, heir *view) error {
	if r.Node == "" {
		if r.Batch != nil {
			return fmt.Errorf("%w: a batch is named together with its node", ErrInvalid)
		}
		return nil
	}
	if _, err := heir.node(r.Node); err != nil {
		return fmt.Errorf("%w: %s has no node %q", ErrInvalid, parent.ref(), r.Node)
	}
	batches := 0
	if earlier := parent.byName[r.Node]; earlier != nil {
		stages := earlier.stages()
		if main := slices.IndexFunc(stages, func(s *stage) bool { return !s.Stage.Auxiliary }); main >= 0 {
			batches = len(stages[main].Stage.Batches)
		}
	}
	if r.Batch != nil && (*r.Batch < 0 || *r.Batch >= batches) {
		return fmt.Errorf("%w: node %q has %d batches in %s, numbered from 0", ErrInvalid, r.Node, batches, parent.ref())
	}
	return nil
}

// checkCorrector keeps whoever may not approve a gate from changing what its approval set going.
func (r *RerunRequest) checkCorrector(ctx context.Context, parent *view) error {
	if parent.Follows == nil || r.Script == nil && len(r.Parameters) == 0 {
		return nil
	}
	gated, err := parent.engine.open(ctx, parent.Follows.ID)
	if err != nil {
		return err
	}
	program, err := gated.program()
	if err != nil {
		return err
	}
	barred := slices.ContainsFunc(parent.nodes, func(n *nodeView) bool { return barsStarter(program.Script.Node(n.Name)) })
	if barred && isAmong(r.User, gated.starters()) {
		return fmt.Errorf("%w: run %d is behind a gate that %s may not approve; have someone else correct it, or re-run run %d for a new approval",
			ErrForbidden, parent.number, strings.Join(gated.starters(), " or "), gated.number)
	}
	return nil
}

// redefine returns what the run would have been with another script.
func (v *view) redefine(program *node.Program, source *script.Source) (*definition, error) {
	if v.Follows == nil {
		return v.engine.define(program, source, Request{Start: v.askedStart(), Only: v.Only, Sizing: v.Sizing})
	}
	earlier, err := v.program()
	if err != nil {
		return nil, err
	}
	defined := &definition{Source: source, Sizing: v.Sizing}
	runs, outside := map[*script.Node]bool{}, map[*script.Node]bool{}
	for _, n := range program.Script.Nodes {
		_, isRead := v.Reads[n.Name]
		was, compiled, follows := earlier.Node(n.Name), program.Node(n.Name), hasInput(n, runs)
		switch {
		case v.byName[n.Name] != nil || was == nil && follows && !n.Manual && !hasInput(n, outside):
			if runs[n], defined.Nodes = true, append(defined.Nodes, v.engine.outline(compiled)); !follows {
				defined.Start = append(defined.Start, n.Name)
			}
		case follows && n.Manual && (was == nil || slices.Contains(v.Gates, n.Name)):
			defined.addGate(n)
		case !follows && !hasInput(n, outside) && v.leadsHere(n) && (was == nil || was.Digest != compiled.Digest || !slices.Equal(was.URLs, compiled.URLs)):
			return nil, fmt.Errorf("%w: node %q has changed, but comes before gate %q; re-run run %d instead", ErrInvalid, n.Name, v.Follows.Gate, v.Follows.Number)
		}
		outside[n] = !runs[n] && !isRead && (follows || hasInput(n, outside))
	}
	running := slices.DeleteFunc(slices.Clone(program.Script.Nodes), func(n *script.Node) bool { return !runs[n] })
	return defined, checkDestinations(program, running, nil)
}

// leadsHere reports whether one of the run's nodes descends from a node.
func (v *view) leadsHere(n *script.Node) bool {
	seen := map[*script.Node]bool{}
	for open := []*script.Node{n}; len(open) > 0; open = open[1:] {
		for _, child := range open[0].Children {
			if v.byName[child.Name] != nil {
				return true
			}
			if !seen[child] {
				seen[child], open = true, append(open, child)
			}
		}
	}
	return false
}
