// Package script loads a script: parameters, JSON or YAML, the graph of nodes,
// the choice of nodes for a run, and dependency policies.
//
// It knows which tables a node reads and writes, and nothing else of its
// settings: a node kind declares those as a struct and fills it with Decode.
//
// It guarantees that:
//
//  1. Mistakes are reported together, each at its place in the file as it was
//     written, before parameters were substituted.
//  2. The graph has no cycle, even if the script has one and is refused.
//  3. Time and memory grow linearly with the script. Text past 64 MiB, counting
//     parameters and YAML aliases, or nested past 100 levels, is refused.
//  4. A loaded Script does not change, and is safe for concurrent use.
package script

import "slices"

// Script is a loaded script.
type Script struct {
	Source *Source
	// Nodes has parents before their children, and is otherwise in script order.
	Nodes []*Node

	byName map[string]*Node
}

// Node is one step of a script.
type Node struct {
	Name        string
	Description string
	// Span is the node's name.
	Span Span
	// Type is the node's "type". Kind is the same or, for a custom processor, its
	// "custom_proc_type"; whether such a kind exists is for the caller to check.
	// Kind is absent only if that has been reported.
	Type, Kind Text
	// Manual nodes wait to be named as start nodes.
	Manual bool
	// RerunFails means that a batch that crashed must not be done again.
	RerunFails bool
	Policy     *Policy
	// Settings is the node's object, less the keys common to all nodes.
	Settings *Value
	// Inputs has the table that the node reads, then the one that it looks up.
	Inputs []Input
	// Table is the table that the node writes, if any.
	Table Text
	// Indexes holds the definitions of that table's indexes.
	Indexes Map[Text]
	// Children are the nodes that have this one as an input, each once, in the order of Script.Nodes.
	Children []*Node
}

// Input is a table that a node reads.
type Input struct {
	// Node writes the table. It is nil only if a mistake has been reported.
	Node  *Node
	Table string
	// Side is set if the node reads TABLE.SIDE, a table of rows that the producer set aside.
	Side string
	// Index is set for a lookup.
	Index string
	// Reference marks a table that a check, condition or review mentions. These come last.
	Reference bool
	Span      Span
}

// Name returns the table's name as the script writes it.
func (i Input) Name() string {
	if i.Side == "" {
		return i.Table
	}
	return i.Table + "." + i.Side
}

// Node returns the node of that name, or nil.
func (s *Script) Node(name string) *Node { return s.byName[name] }

// Roots returns the nodes that have no inputs.
func (s *Script) Roots() []*Node {
	return slices.DeleteFunc(slices.Clone(s.Nodes), func(node *Node) bool { return len(node.Inputs) > 0 })
}
