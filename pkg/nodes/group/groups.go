package group

import (
	"github.com/runnel-etl/runnel/pkg/column"
	"github.com/runnel-etl/runnel/pkg/node"
	"github.com/runnel-etl/runnel/pkg/table"
)

// groups is the keys met so far, and their aggregates.
type groups struct {
	*node.Groups
	seen *node.KeySet
	keys *column.Batch
}

func (n *groupBy) newGroups(rows int64, sizing table.Sizing) *groups {
	return &groups{Groups: n.writer.NewGroups(0), seen: node.NewKeySet(n.key, rows, sizing), keys: column.NewBatch(n.keys.Schema, n.keys.Schema.All())}
}

// number returns the group of each row of a batch that starts with the key's fields, lent until the next call.
func (g *groups) number(keys *column.Batch) []int32 {
	g.keys.AppendRows(keys, g.seen.Add(keys))
	g.Grow(g.keys.Rows)
	return g.seen.Numbers()
}

// each visits the groups in order, some at a time, with their keys.
func (g *groups) each(visit func(numbers []int32, keys *column.Batch) error) error {
	step := column.RowsPerBatch(g.keys.WidestRow() + g.Widest())
	var numbers []int32
	var keys column.Batch
	for start := 0; start < g.keys.Rows; start += step {
		numbers = sequence(start, min(step, g.keys.Rows-start), numbers)
		keys.Gather(g.keys, numbers)
		if err := visit(numbers, &keys); err != nil {
			return err
		}
	}
	return nil
}

// sequence returns that many numbers from start on, reusing into.
func sequence(start, count int, into []int32) []int32 {
	into = column.Resize(into, count)
	for i := range into {
		into[i] = int32(start + i)
	}
	return into
}
