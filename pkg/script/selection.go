package script

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/runnel-etl/runnel/internal/suggest"
)

// Affected returns the nodes that a run from these start nodes executes, and
// the descendants that it leaves for a later run: those that are manual, and
// theirs. Both are in the order of Nodes. Empty names are ignored, and no start
// nodes at all means the roots.
func (s *Script) Affected(start []string) (affected, held []*Node, err error) {
	starts, err := s.startNodes(start)
	if err != nil {
		return nil, nil, err
	}
	reached, waiting := map[*Node]bool{}, map[*Node]bool{}
	for _, node := range s.Nodes {
		parents := node.parents()
		anyParent := func(in map[*Node]bool) bool {
			return slices.ContainsFunc(parents, func(parent *Node) bool { return in[parent] })
		}
		switch {
		case !starts[node] && !anyParent(reached):
			continue
		case !starts[node] && (node.Manual || anyParent(waiting)):
			waiting[node] = true
			held = append(held, node)
		default:
			affected = append(affected, node)
		}
		reached[node] = true
	}
	return affected, held, nil
}

func (s *Script) startNodes(names []string) (map[*Node]bool, error) {
	starts := map[*Node]bool{}
	var unknown []error
	for _, name := range names {
		node := s.Node(name)
		if node == nil {
			name = strings.TrimSpace(name)
			node = s.Node(name)
		}
		if node != nil {
			starts[node] = true
		} else if name != "" {
			unknown = append(unknown, s.unknownStartNode(name))
		}
	}
	if len(starts) == 0 {
		for _, root := range s.Roots() {
			starts[root] = true
		}
	}
	return starts, errors.Join(unknown...)
}

func (s *Script) unknownStartNode(name string) error {
	if hint := suggest.Hint(name, slices.Sorted(maps.Keys(s.byName))); hint != "" {
		return fmt.Errorf("unknown start node %q; %s", name, hint)
	}
	return fmt.Errorf("unknown start node %q", name)
}
