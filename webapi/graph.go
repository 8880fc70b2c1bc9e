package webapi

import "github.com/runnel-etl/runnel/pkg/script"

// Graph is a script's nodes, parents first, and the tables that pass between them.
type Graph struct {
	Nodes []GraphNode `json:"nodes"`
	Edges []GraphEdge `json:"edges"`
}

// GraphNode is one node of a script.
type GraphNode struct {
	Name        string `json:"name"`
	Kind        string `json:"kind" doc:"Such as file_table, table_lookup_table or py_calc. A program may add its own."`
	Description string `json:"description,omitempty"`
	Table       string `json:"table,omitempty" doc:"The table that it writes. A node that writes files has none."`
	Manual      bool   `json:"manual" doc:"It is a gate."`
}

// GraphEdge says that one node reads another's table.
type GraphEdge struct {
	From  string `json:"from"`
	To    string `json:"to"`
	Table string `json:"table"`
	Kind  string `json:"kind" enum:"rows,lookup,reference" doc:"A reference is a table that a check, a condition or a review mentions."`
}

func graphOf(loaded *script.Script) *Graph {
	graph := &Graph{}
	for _, n := range loaded.Nodes {
		graph.Nodes = append(graph.Nodes, GraphNode{Name: n.Name, Kind: n.Kind.Value, Description: n.Description, Table: n.Table.Value, Manual: n.Manual})
		for _, input := range n.Inputs {
			if input.Node != nil {
				graph.Edges = append(graph.Edges, GraphEdge{From: input.Node.Name, To: n.Name, Table: input.Name(), Kind: edgeKind(input)})
			}
		}
	}
	return graph
}

func edgeKind(input script.Input) string {
	switch {
	case input.Reference:
		return "reference"
	case input.Index != "" || input.On != "":
		return "lookup"
	}
	return "rows"
}
