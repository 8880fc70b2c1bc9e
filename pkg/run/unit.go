package run

import (
	"fmt"
	"maps"
	"slices"
	"strconv"

	"github.com/runnel-etl/runnel/pkg/node"
	"github.com/runnel-etl/runnel/pkg/table"
)

func (t reviewedTable) describe() GateTable {
	n := t.producer
	stored := n.final().result().TableOf(t.side)
	described := GateTable{Name: n.tableName(t.side), Node: n.Name, Run: n.run.number, Schema: stored.Schema, Rows: stored.Rows(), Feeds: t.feeds}
	described.Replaceable = t.byPolicy
	basis := hashOf(described.Name, describeFields(stored.Schema))
	if t.side != "" || !isBySource(stored) {
		described.Units = []Unit{{Label: "the whole table", Rows: described.Rows, Hash: hashOf(basis, stored.Chunks().Content())}}
		return described
	}
	var firstRow int64
	// A file that is loaded twice gives two units, and approving one does not approve the other.
	repeats := map[string]int{}
	for i, part := range stored.Parts {
		hash := hashOf(basis, part.Label, part.Chunks.Content())
		repeats[hash]++
		described.Units = append(described.Units, Unit{
			Label: storable(part.Label), Batch: &i, FirstRow: firstRow, Rows: part.Chunks.Rows(), Hash: hashOf(hash, strconv.Itoa(repeats[hash])),
		})
		firstRow += part.Chunks.Rows()
	}
	return described
}

// isBySource reports whether each part of a table still holds rows of one source file, which a shuffle ends.
func isBySource(written *table.Table) bool {
	return len(written.Parts) > 0 && !slices.ContainsFunc(written.Parts, func(part table.Part) bool { return part.Source == "" })
}

// contentOf returns a hash of the values in all of an output's tables.
func contentOf(output *node.Output) string {
	var texts []string
	for _, side := range append([]string{""}, slices.Sorted(maps.Keys(output.Sides))...) {
		if stored := output.TableOf(side); stored != nil {
			texts = append(texts, side, describeFields(stored.Schema), stored.Chunks().Content())
		}
	}
	return hashOf(texts...)
}

func approvalKey(gate, unitHash string) string { return fmt.Sprintf("%s/%s", unitHash, gate) }

// approvals returns those that the run inherited and those in its log, by approvalKey.
func (v *view) approvals(log events) map[string]Approval {
	approvals := map[string]Approval{}
	maps.Copy(approvals, v.Approvals)
	for _, event := range log {
		for _, hash := range event.Units {
			approvals[approvalKey(event.Gate, hash)] = Approval{Actor: event.Actor, At: event.At, Run: v.number}
		}
	}
	return approvals
}
