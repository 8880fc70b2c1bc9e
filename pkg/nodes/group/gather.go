package group

import (
	"context"

	"github.com/runnel-etl/runnel/pkg/column"
	"github.com/runnel-etl/runnel/pkg/node"
	"github.com/runnel-etl/runnel/pkg/table"
)

// batchBytesPerGroup sets how many groups the first stage holds at once: few
// enough to stay near the processor, since the second stage merges them anyway.
const batchBytesPerGroup = 512

// gatherer is the state of one attempt at the first stage.
type gatherer struct {
	*groupBy
	sizing table.Sizing
	write  func(*column.Batch) error
	held   *groups
	// rows counts those in the held groups.
	rows int
	// singly is set once keys have proved to repeat too seldom to be worth looking up.
	singly  bool
	numbers []int32
	out     *column.Batch
}

func (n *groupBy) gather(ctx context.Context, attempt *node.Attempt) error {
	shape := table.Shape{Schema: n.between, Columns: n.between.All(), Layout: table.Layout{HashedBy: n.key}}
	reads, projector := node.Union(n.keys.Uses(0), n.aggregated), n.keys.NewProjector()
	err := attempt.WritePart(ctx, shape, func(write func(*column.Batch) error) error {
		g := &gatherer{groupBy: n, sizing: attempt.Storage.Sizing, write: write, out: column.NewBatch(n.between, n.between.All())}
		g.held = n.newGroups(column.BatchRows, g.sizing)
		err := attempt.Read(ctx, n.keys.Inputs[0].Schema, reads, func(rows *column.Batch) error {
			keys, err := projector.Compute(rows.Rows, rows)
			if err == nil {
				keys, err = projector.Narrow(keys)
			}
			if err != nil {
				return err
			}
			return g.add(rows, keys)
		})
		if err != nil {
			return err
		}
		return g.held.each(g.writePartials)
	})
	attempt.Result.Counts.Merged = attempt.Result.Counts.Read - attempt.Result.Counts.Written
	return err
}

func (g *gatherer) add(rows, keys *column.Batch) error {
	switch {
	case !g.mergeable:
		for i, position := range g.aggregated {
			g.out.Columns[len(g.key)+i] = rows.Columns[position]
		}
		return g.writeOut(keys)
	case g.singly:
		g.numbers = sequence(0, rows.Rows, g.numbers)
		g.held.Reset(rows.Rows)
		if err := g.held.Add(g.numbers, rows, keys); err != nil {
			return err
		}
		return g.writePartials(g.numbers, keys)
	}
	if err := g.held.Add(g.held.number(keys), rows, keys); err != nil {
		return err
	}
	if g.rows += rows.Rows; int64(g.held.keys.Rows) <= g.sizing.BatchBytes/batchBytesPerGroup {
		return nil
	}
	err := g.held.each(g.writePartials)
	g.singly, g.rows = g.rows < 2*g.held.keys.Rows, 0
	g.held = g.newGroups(column.BatchRows, g.sizing)
	return err
}

func (g *gatherer) writePartials(numbers []int32, keys *column.Batch) error {
	for i, into := range g.partialsOf(g.out) {
		if err := g.held.Accumulators[i].Partials(numbers, into); err != nil {
			return g.explain(err, keys)
		}
	}
	return g.writeOut(keys)
}

func (g *gatherer) writeOut(keys *column.Batch) error {
	g.out.Rows = keys.Rows
	copy(g.out.Columns, keys.Columns)
	return g.write(g.out)
}
