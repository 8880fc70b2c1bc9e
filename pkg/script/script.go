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
//  4. The value of a declared parameter is data: it adds no key and changes no expression's syntax.
//  5. A loaded Script does not change, and is safe for concurrent use.
package script

import "slices"

// Script is a loaded script.
type Script struct {
	Source *Source
	// Nodes has parents before their children, and is otherwise in script order.
	Nodes []*Node
	// Queries are the script's "queries", undecoded.
	Queries Map[*Value]
	// Parameters are those that the script declares, and Constants their values
	// as expressions see them, under names such as "params.limit".
	Parameters []Parameter
	Constants  map[string]any
	// Notify is the script's "notify", undecoded, or nil.
	Notify *Value
	// Recipients are those that Notify names.
	Recipients []Recipient

	byName map[string]*Node
}

// Node is one step of a script.
type Node struct {
	Name        string
	Description string
	// Span is the node's name.
	Span Span
	// Type is the node's "type", written or implied. Kind is the same or, for a custom processor, its
	// "custom_proc_type"; whether such a kind exists is for the caller to check.
	// Kind is absent only if that has been reported.
	Type, Kind Text
	// Short is set unless the node spells out one of Capillaries' types. Such a
	// node has real nulls and exact literals, where Capillaries has defaults and floats.
	Short bool
	// When is the node's condition, and Checks its checks, undecoded, or nil.
	When   Text
	Checks *Value
	// Review is nil unless the node is manual and has one.
	Review *Review
	// Manual nodes wait to be named as start nodes.
	Manual bool
	// RerunFails means that a batch that crashed must not be done again.
	RerunFails bool
	Policy     *Policy
	// Settings is the node's object, less the keys common to all nodes. Its r is an
	// object and, if it writes a table, it has w.name.
	Settings *Value
	// Inputs has the tables that the node reads, then the one that it looks up, then references.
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
	// Index is set for a lookup by index_name, and On for one by table: it is
	// the key as a list of components, which the node's kind has yet to check.
	Index, On string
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
