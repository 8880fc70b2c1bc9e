package script

import (
	"fmt"
	"maps"
	"slices"
	"strings"
)

// connect checks the names of tables and indexes, and finds each input's producer.
func connect(nodes []*Node, reporter *Reporter) {
	tables, indexes := producers{"table", map[string]*Node{}}, producers{"index", map[string]*Node{}}
	for _, node := range nodes {
		reporter := reporter.For(node.Name)
		if node.Table.Present() {
			checkTableName(node.Table, node.Short, reporter)
			tables.add(node.Table, node, reporter)
		}
		for _, index := range node.Indexes {
			checkIndexName(index.Name, reporter)
			indexes.add(index.Name, node, reporter)
		}
	}
	used, unresolved := map[string]bool{}, false
	for _, node := range nodes {
		node.addReferences(tables.byName, reporter.For(node.Name))
		for i := range node.Inputs {
			switch input := &node.Inputs[i]; {
			case input.Table != "":
				input.Table, input.Side, _ = strings.Cut(input.Name(), ".")
				input.Node = tables.find(input.Table, input.Span, nodes, reporter.For(node.Name))
			case input.Index != "":
				used[input.Index] = true
				if input.Node = indexes.find(input.Index, input.Span, nil, reporter.For(node.Name)); input.Node != nil {
					input.Table = input.Node.Table.Value
				}
			}
			unresolved = unresolved || i > 0 && node.Inputs[i].Node == nil
		}
	}
	if !unresolved { // Otherwise an unused index is likely the one that a lookup meant.
		checkIndexesUsed(nodes, used, reporter)
	}
}

// producers knows which node writes each table, or each index.
type producers struct {
	of     string
	byName map[string]*Node
}

func (p producers) add(name Text, node *Node, reporter *Reporter) {
	if first := p.byName[name.Value]; first != nil {
		reporter.Errorf(name.Span, "the %s %q is already written by node %q", p.of, name.Value, first.Name)
		return
	}
	p.byName[name.Value] = node
}

// find also recognises one of the nodes named in place of its table.
func (p producers) find(name string, at Span, nodes []*Node, reporter *Reporter) *Node {
	if producer := p.byName[name]; producer != nil {
		return producer
	}
	diagnostic := reporter.Errorf(at, "no node writes the %s %q", p.of, name)
	if !diagnostic.listed() {
		return nil
	}
	if i := slices.IndexFunc(nodes, func(node *Node) bool { return node.Name == name && node.Table.Present() }); i >= 0 {
		diagnostic.Hint = fmt.Sprintf("that is the name of a node; its table is %q", nodes[i].Table.Value)
	} else {
		diagnostic.suggest(name, maps.Keys(p.byName))
	}
	return nil
}

func checkIndexesUsed(nodes []*Node, used map[string]bool, reporter *Reporter) {
	for _, node := range nodes {
		for _, index := range node.Indexes {
			name := index.Name.Value
			if !used[name] && node.Type.Value != typeDistinct && !strings.Contains(name, uniquenessMark) {
				reporter.For(node.Name).Errorf(index.Name.Span, "no lookup uses the index %q", name).
					Hint = fmt.Sprintf("remove it or, if it is there to refuse duplicates, put %q in its name", uniquenessMark)
			}
		}
	}
}

// order puts parents before their children, and tells each parent its children.
// It reports each cycle, and cuts the input that closes it.
func order(nodes []*Node, reporter *Reporter) []*Node {
	const done = -1
	var (
		ordered, path []*Node
		// state is 0 for a node not reached yet, and for one on the path its place there plus 1.
		state = make(map[*Node]int, len(nodes))
		visit func(node *Node)
	)
	visit = func(node *Node) {
		if state[node] != 0 {
			return
		}
		path = append(path, node)
		state[node] = len(path)
		for i, input := range node.Inputs {
			if place := state[input.Node]; place > 0 {
				reporter.For(node.Name).Errorf(input.Span, "the nodes form a cycle: %s", cycle(path[place-1:]))
				node.Inputs[i].Node = nil
			} else if input.Node != nil {
				visit(input.Node)
			}
		}
		path, state[node] = path[:len(path)-1], done
		ordered = append(ordered, node)
		for _, parent := range node.parents() {
			parent.Children = append(parent.Children, node)
		}
	}
	for _, node := range nodes {
		visit(node)
	}
	return ordered
}

// cycle is a list of nodes of which each reads the next, and the last reads the first.
type cycle []*Node

func (c cycle) String() string {
	names := make([]string, len(c))
	for i, node := range c {
		names[i] = node.Name
	}
	return names[len(c)-1] + " reads " + strings.Join(names, ", which reads ")
}

// parents returns the producers of the node's inputs, each once.
func (n *Node) parents() []*Node {
	var parents []*Node
	for _, input := range n.Inputs {
		if input.Node != nil && !slices.Contains(parents, input.Node) {
			parents = append(parents, input.Node)
		}
	}
	return parents
}
