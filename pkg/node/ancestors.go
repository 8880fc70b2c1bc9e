package node

import "github.com/runnel-etl/runnel/pkg/script"

// Ancestors returns the nodes that this one depends on, each once, the nearest first.
func (b *Builder) Ancestors() (ancestors []*Compiled) {
	seen := map[*script.Node]bool{}
	for next := []*script.Node{b.Node}; len(next) > 0; next = next[1:] {
		for _, input := range next[0].Inputs {
			if input.Node == nil || seen[input.Node] || b.program.Node(input.Node.Name) == nil {
				continue
			}
			seen[input.Node] = true
			next, ancestors = append(next, input.Node), append(ancestors, b.program.Node(input.Node.Name))
		}
	}
	return ancestors
}
