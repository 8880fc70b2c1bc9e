package lookup

import (
	"context"

	"github.com/runnel-etl/runnel/pkg/column"
	"github.com/runnel-etl/runnel/pkg/node"
	"github.com/runnel-etl/runnel/pkg/table"
)

const (
	// broadcastStage gives each batch a part of the left side and all of the right.
	broadcastStage = "look up"
	// hashedStage gives each batch the same range of keys from both sides.
	hashedStage = "join by key"
	// expectStage counts each row's matches, before a join multiplies anything.
	expectStage = "check matches"
)

// task is what one batch does.
type task struct {
	// Subject is the side that the batch answers for. It has a share of that
	// side's rows, and every row of the other side that could match them.
	Subject int `json:"subject,omitempty"`
	// Held is the side to hold in memory.
	Held int `json:"held,omitempty"`
	// RightOnly makes a batch whose subject is the left write the unmatched right rows too.
	RightOnly bool `json:"right_only,omitempty"`
}

func (t task) batch(label string, subject, other table.Slice) node.Batch {
	inputs := make([]table.Slice, 2)
	inputs[t.Subject], inputs[1-t.Subject] = subject, other
	return node.Batch{Label: label, Inputs: inputs, Detail: node.Detail(t)}
}

// arrangement is the two sides, laid out so that batches can be cut from them.
type arrangement struct {
	*lookup
	planner *node.Planner
	keyed   [2]node.Keyed
	// ranges holds each side's ranges of keys, unless the right is broadcast.
	ranges [2][]table.Slice
}

func (n *lookup) Plan(_ context.Context, planner *node.Planner) (*node.Output, error) {
	a := &arrangement{lookup: n, planner: planner}
	for input, s := range n.sides {
		a.keyed[input] = node.NewKeyed(planner.Inputs[input], s.key, s.columns...)
	}
	stage := &node.Stage{Name: broadcastStage, Rows: new(planner.Inputs[left].Rows())}
	if !a.worthBroadcasting() {
		if err := a.spread(); err != nil {
			return nil, err
		}
		stage.Name = hashedStage
	}
	if err := a.checkExpectation(); err != nil {
		return nil, err
	}
	written, err := planner.Run(func() (*node.Stage, error) {
		stage.Batches = a.batches(left, n.joinType == fullJoin)
		return stage, nil
	})
	if err != nil {
		return nil, err
	}
	return n.writer.Finish(planner, written)
}

// worthBroadcasting reports whether the right side fits in memory, and a batch can list all the chunks that it needs.
func (a *arrangement) worthBroadcasting() bool {
	const mostChunks = 4096
	few := func(input int) bool { return len(a.keyed[input].Table.Chunks()) <= mostChunks }
	streamsWholeLeft := a.joinType == fullJoin || a.limited(right)
	return a.keyed[right].Footprint() <= a.planner.Sizing.BroadcastBytes && few(right) && (!streamsWholeLeft || few(left))
}

// spread lays both sides out in the same ranges of keys.
func (a *arrangement) spread() (err error) {
	sizing, sides := a.planner.Sizing, &a.keyed
	held, streamed := sides[left].Footprint(), sides[right].Table.ColumnBytes(sides[right].Columns)
	bits := max(table.BitsFor(held, sizing.BatchBytes), table.BitsFor(streamed, a.streamedBatches()*sizing.BatchBytes))
	if sides[right], err = a.planner.Spread(sides[right], bits); err != nil {
		return err
	}
	// More ranges use more cores and fit the cache, if the right side has them for free.
	bits = max(bits, min(table.BitsFor(held+streamed, sizing.BatchSize(held+streamed)), sides[right].Depth()))
	if sides[left], err = a.planner.Spread(sides[left], bits); err != nil {
		return err
	}
	a.ranges = [2][]table.Slice{sides[left].Ranges(bits), sides[right].Ranges(bits)}
	return nil
}

// streamedBatches returns how many batches' worth of the right side one batch
// may stream. That needs no memory, unless an aggregate keeps the values.
func (n *lookup) streamedBatches() int64 {
	for _, aggregate := range n.writer.Aggregates() {
		if aggregate.Type().Kind == column.KindString || !aggregate.Mergeable() {
			return 1
		}
	}
	return 4
}

// batches returns batches that between them answer for each row of one side
// once and, with rightOnly, for each unmatched row of the right.
func (a *arrangement) batches(subject int, rightOnly bool) (batches []node.Batch) {
	if a.ranges[subject] == nil {
		return a.broadcastBatches(subject, rightOnly)
	}
	for i, keys := range a.ranges[subject] {
		if len(keys.Chunks) == 0 && (!rightOnly || len(a.ranges[right][i].Chunks) == 0) {
			continue
		}
		shares := a.rangeBatches(i, task{Subject: subject, Held: subject})
		switch {
		case rightOnly && len(shares) == 1:
			shares = a.rangeBatches(i, task{RightOnly: true})
		case rightOnly: // No share of the left can tell that a right row has no match.
			shares = append(shares, a.rangeBatches(i, task{Subject: right, Held: right})...)
		}
		batches = append(batches, shares...)
	}
	return batches
}

func (a *arrangement) rangeBatches(index int, t task) (batches []node.Batch) {
	keys, limit := a.ranges[t.Subject][index], a.planner.Sizing.BatchBytes
	// Only a crowded key overfills a range of the left by this much.
	for _, share := range keys.Split(limit+limit/4, a.keyed[t.Subject].Cost()) {
		batches = append(batches, t.batch(node.RangeLabel(keys.Range), share, a.ranges[1-t.Subject][index]))
	}
	return batches
}

func (a *arrangement) broadcastBatches(subject int, rightOnly bool) []node.Batch {
	whole := func(input int) table.Slice { return a.keyed[input].Table.Whole() }
	if subject == right {
		return []node.Batch{task{Subject: right, Held: right}.batch("rows of "+a.sides[right].table, whole(right), whole(left))}
	}
	batches, t := a.planner.RowWiseBatches(1), task{Held: right}
	if a.grouped {
		batches, t = node.PartBatches(a.keyed[left].Table, a.planner.Sizing.BatchBytes, a.keyed[left].Cost()), task{Held: left}
	}
	for i, part := range batches {
		batches[i] = t.batch(part.Label, part.Inputs[0], whole(right))
		batches[i].Origin = part.Origin
	}
	if rightOnly {
		batches = append(batches, a.broadcastBatches(right, false)...)
	}
	return batches
}
