package linkage

import (
	"bytes"
	"context"

	"github.com/runnel-etl/runnel/pkg/column"
	"github.com/runnel-etl/runnel/pkg/node"
	"github.com/runnel-etl/runnel/pkg/table"
)

// Each batch of pairs is joined in memory. If there are several, the small-star
// and large-star steps of Kiveris and others (2014) then take turns until every
// record points at the lowest id of its cluster. They hold one id for each key,
// however many neighbours it has, and a chain of n records takes about log n rounds.

// arrows leads from one encoded id to another. As labels, it leads from records to their cluster's id.
var arrows = working{{Name: "from", Type: column.String}, {Name: "to", Type: column.String}}

func (b *rowBuffer) addArrow(from, to []byte) {
	b.Columns[0].AppendText(from)
	b.Columns[1].AppendText(to)
	b.added(1)
}

// findComponents returns the label of each record in a matching pair, and how many pairs people have ruled out.
func (n *cluster) findComponents(planner *node.Planner) (labels node.Keyed, apart int64, err error) {
	pairs := n.pairs.left.keyed(planner, n.pairColumns()...)
	stage := &node.Stage{Name: joinStage, Auxiliary: true, Rows: new(pairs.Table.Rows())}
	for _, slice := range pairs.Table.Whole().Split(planner.Sizing.BatchBytes, pairs.Cost()) {
		stage.Batches = append(stage.Batches, node.Batch{Inputs: []table.Slice{slice}})
	}
	joined, err := planner.RunStage(stage)
	if err != nil {
		return labels, 0, err
	}
	labels = arrows.keyed(joined)
	for unsettled := len(stage.Batches) > 1; unsettled; {
		unsettled = false
		for _, name := range []string{smallStarStage, largeStarStage} {
			step, err := runByKey(planner, name, labels)
			if err != nil {
				return labels, 0, err
			}
			moved, err := total(step)
			if err != nil {
				return labels, 0, err
			}
			labels, unsettled = arrows.keyed(step), unsettled || moved > 0
		}
	}
	apart, err = total(joined)
	return labels, apart, err
}

// verdict is what a row of the pairs says.
type verdict int64

// A cluster that is built again takes them from the last up.
const (
	unlinked verdict = iota
	linked
	decidedTogether
	decidedApart
)

func (n *cluster) verdictOf(rows *column.Batch, row int) verdict {
	match, decided := n.match < 0 || rows.Columns[n.match].Ints[row] != 0, n.decided >= 0 && rows.Columns[n.decided].Ints[row] != 0
	switch {
	case match && decided:
		return decidedTogether
	case match:
		return linked
	case decided && !rows.Columns[n.match].Nulls.Has(row):
		return decidedApart
	}
	return unlinked
}

func (n *cluster) executeJoin(ctx context.Context, attempt *node.Attempt) error {
	trees, encode := &forest{numbering: newNumbering()}, n.pairs.encoder()
	var apart int64
	var matches, lefts, rights []int32
	var ends column.Vector
	err := attempt.Read(ctx, n.pairs.schema, n.pairColumns(), func(rows *column.Batch) error {
		left, right, err := encode(rows)
		if err != nil {
			return err
		}
		matches = matches[:0]
		for row := range rows.Rows {
			if said := n.verdictOf(rows, row); said == decidedApart {
				apart++
			} else if said != unlinked {
				matches = append(matches, int32(row))
			}
		}
		ends.Gather(left, matches)
		lefts = trees.plant(&ends, lefts)
		ends.Gather(right, matches)
		rights = trees.plant(&ends, rights)
		for i, each := range lefts {
			trees.join(each, rights[i])
		}
		return nil
	})
	if err != nil {
		return err
	}
	attempt.Result.Detail = node.Detail(apart)
	return arrows.write(ctx, attempt, trees.writeLabels)
}

// forest is a union-find whose roots are the lowest ids.
type forest struct {
	*numbering
	parents []int32
}

// plant is numbering.add, and makes a tree of each new id.
func (f *forest) plant(ids *column.Vector, into []int32) []int32 {
	into = f.add(ids, into)
	for len(f.parents) < f.len() {
		f.parents = append(f.parents, int32(len(f.parents)))
	}
	return into
}

func (f *forest) root(number int32) int32 {
	for f.parents[number] != number {
		f.parents[number] = f.parents[f.parents[number]]
		number = f.parents[number]
	}
	return number
}

// join returns the root of the joined tree.
func (f *forest) join(a, b int32) int32 {
	if a, b = f.root(a), f.root(b); bytes.Compare(f.id(a), f.id(b)) > 0 {
		a, b = b, a
	}
	f.parents[b] = a
	return a
}

func (f *forest) writeLabels(out *rowBuffer) error {
	for number := range int32(len(f.parents)) {
		out.addArrow(f.id(number), f.id(f.root(number)))
	}
	return nil
}
