package run

import (
	"cmp"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/runnel-etl/runnel/pkg/location"
	"github.com/runnel-etl/runnel/pkg/node"
	"github.com/runnel-etl/runnel/pkg/script"
	"github.com/runnel-etl/runnel/pkg/table"
)

// define works out which nodes a request runs, and which gates it stops at.
func (e *Engine) define(program *node.Program, source *script.Source, request Request) (*definition, error) {
	if len(program.Script.Nodes) == 0 {
		return nil, fmt.Errorf("%w: the script has only queries, which are published and not run", ErrInvalid)
	}
	affected, held, err := program.Script.Affected(request.Start)
	if err != nil {
		return nil, fmt.Errorf("%w: %w", ErrInvalid, err)
	}
	defined := &definition{Source: source, Sizing: cmp.Or(request.Sizing, table.DefaultSizing()), Confinement: request.Confinement}
	defined.Recipients, defined.ParametersFile = program.Script.Recipients, storable(request.ParametersFile)
	starts := startNodes(program.Script, request.Start)
	defined.StartNamed, defined.Only = strings.TrimSpace(strings.Join(request.Start, "")) != "", request.Only
	if request.Only {
		affected, held = slices.DeleteFunc(affected, func(n *script.Node) bool { return !starts[n] }), nil
	}
	if err := cmp.Or(checkOwnGates(affected), checkDestinations(program, affected, held)); err != nil {
		return nil, err
	}
	for _, n := range affected {
		if starts[n] {
			defined.Start = append(defined.Start, n.Name)
		}
		defined.Nodes = append(defined.Nodes, e.outline(program.Node(n.Name)))
	}
	for _, n := range held {
		// A manual node behind another is not ready to be approved.
		behind := slices.ContainsFunc(n.Inputs, func(input script.Input) bool { return slices.Contains(held, input.Node) })
		if n.Manual && !behind {
			defined.addGate(n)
		}
	}
	return defined, nil
}

func (d *definition) addGate(n *script.Node) {
	if d.Gates = append(d.Gates, n.Name); d.GateInputs == nil {
		d.GateInputs = map[string][]string{}
	}
	for _, input := range n.Inputs {
		d.GateInputs[n.Name] = append(d.GateInputs[n.Name], input.Node.Name)
	}
	if barsStarter(n) {
		d.NotByStarter = append(d.NotByStarter, n.Name)
	}
}

// checkDestinations refuses two nodes of which one's output would replace the other's, as timing
// has it: two that run now, or two that are held behind the same gates, and so run together later.
func checkDestinations(program *node.Program, running, held []*script.Node) error {
	gates := map[*script.Node][]string{}
	for _, n := range held {
		var before []string
		if n.Manual {
			before = append(before, n.Name)
		}
		for _, input := range n.Inputs {
			before = append(before, gates[input.Node]...)
		}
		slices.Sort(before)
		gates[n] = slices.Compact(before)
	}
	writers := map[string][]*script.Node{}
	for _, n := range slices.Concat(running, held) {
		destination := program.Node(n.Name).Destination
		if destination == "" {
			continue
		}
		for _, other := range writers[destination] {
			if slices.Equal(gates[other], gates[n]) {
				return fmt.Errorf("%w: the nodes %q and %q both write %s", ErrInvalid, other.Name, n.Name, destination)
			}
		}
		writers[destination] = append(writers[destination], n)
	}
	return nil
}

// startNodes reads names that Affected has accepted.
func startNodes(loaded *script.Script, names []string) map[*script.Node]bool {
	starts := map[*script.Node]bool{}
	for _, name := range names {
		if n := cmp.Or(loaded.Node(name), loaded.Node(strings.TrimSpace(name))); n != nil {
			starts[n] = true
		}
	}
	if len(starts) == 0 {
		for _, root := range loaded.Roots() {
			starts[root] = true
		}
	}
	return starts
}

func (e *Engine) outline(n *node.Compiled) outline {
	o := outline{Name: n.Name, Description: n.Description, Table: n.Table.Value, RerunFails: n.RerunFails}
	o.Sides, o.Guards, o.Writes = slices.Sorted(maps.Keys(n.Sides)), n.Guards, n.Destination != ""
	o.Digest, o.URLs = hashOf(n.Digest), hashOf(n.URLs...)
	o.MovesCursors = slices.ContainsFunc(n.Feeds, keepsOwnCursor)
	for _, input := range n.Inputs {
		o.Inputs = append(o.Inputs, input.Node.Name)
	}
	if e.options.SharedQueue && n.Destination != "" && location.IsLocal(n.Destination) {
		fixed, _, _ := strings.Cut(n.Destination, "{") // A placeholder may be in the name of a folder.
		o.Folder = filepath.Dir(fixed)
	}
	return o
}

// askedStart returns the start nodes as the request had them.
func (d *definition) askedStart() []string {
	if d.StartNamed {
		return d.Start
	}
	return nil
}
