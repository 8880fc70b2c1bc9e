package linkage

import (
	"context"
	"fmt"
	"slices"

	"github.com/runnel-etl/runnel/pkg/column"
	"github.com/runnel-etl/runnel/pkg/node"
)

// A chain of matches may join two records that people have ruled apart. Such a
// cluster is built again from its strongest pair down, passing over any pair that would join them.

// groupedPairs has each pair under the label of its left record.
var groupedPairs = working{
	{Name: "label", Type: column.String}, {Name: "verdict", Type: column.Int}, {Name: "weight", Type: column.Int},
	{Name: "left", Type: column.String}, {Name: "right", Type: column.String},
}

const (
	groupedLabel = iota
	groupedVerdict
	groupedWeight
	groupedLeft
	groupedRight
)

func (n *cluster) keepApart(planner *node.Planner, labels node.Keyed) (_ node.Keyed, notes []string, err error) {
	grouped, err := runByKey(planner, groupStage, n.pairs.left.keyed(planner, n.pairColumns()...), labels)
	if err != nil {
		return labels, nil, err
	}
	split, err := runByKey(planner, splitStage, groupedPairs.keyed(grouped))
	if err != nil {
		return labels, nil, err
	}
	cut, err := total(split)
	if cut > 0 {
		notes = []string{fmt.Sprintf("to keep decided pairs apart, clustering passed over %d of the matches", cut)}
	}
	return arrows.keyed(split), notes, err
}

func (n *cluster) executeGrouping(ctx context.Context, attempt *node.Attempt) error {
	labels, err := loadLowest(ctx, attempt, 1)
	if err != nil {
		return err
	}
	encode := n.pairs.encoder()
	return groupedPairs.write(ctx, attempt, func(out *rowBuffer) error {
		return attempt.Read(ctx, n.pairs.schema, n.pairColumns(), func(rows *column.Batch) error {
			left, right, err := encode(rows)
			if err != nil {
				return err
			}
			for row, number := range labels.lookUp(left) {
				said, weight := n.verdictOf(rows, row), int64(0)
				if said == unlinked || number < 0 {
					continue
				}
				if n.weight >= 0 {
					weight = rows.Columns[n.weight].Ints[row]
				}
				out.Columns[groupedLabel].AppendText(labels.values[number])
				out.Columns[groupedVerdict].AppendInt(int64(said))
				out.Columns[groupedWeight].AppendInt(weight)
				out.Columns[groupedLeft].AppendText(left.Text(row))
				out.Columns[groupedRight].AppendText(right.Text(row))
				out.added(1)
			}
			return out.err
		})
	})
}

func (n *cluster) executeSplit(ctx context.Context, attempt *node.Attempt) error {
	disputed := map[string]bool{}
	err := groupedPairs.scan(ctx, attempt, 0, func(rows *column.Batch) error {
		for row, said := range rows.Columns[groupedVerdict].Ints {
			if verdict(said) == decidedApart {
				disputed[string(rows.Columns[groupedLabel].Text(row))] = true
			}
		}
		return nil
	})
	if err != nil {
		return err
	}
	held := column.NewBatch(groupedPairs.schema(), groupedPairs.schema().All())
	return arrows.write(ctx, attempt, func(out *rowBuffer) error {
		err := groupedPairs.scan(ctx, attempt, 0, func(rows *column.Batch) error {
			for row := range rows.Rows {
				label := rows.Columns[groupedLabel].Text(row)
				if !disputed[string(label)] {
					out.addArrow(rows.Columns[groupedLeft].Text(row), label)
					out.addArrow(rows.Columns[groupedRight].Text(row), label)
				} else if held.AppendRange(rows, row, row+1); held.Size() > holdingLimit(attempt) {
					return fmt.Errorf("the cluster of record %s is too large to split by a decision: raise the threshold or --batch-bytes", n.records.describe(label))
				}
			}
			return out.err
		})
		if err != nil {
			return err
		}
		return n.rejoin(attempt, held, out)
	})
}

// rejoin labels the records of the held pairs anew.
func (n *cluster) rejoin(attempt *node.Attempt, held *column.Batch, out *rowBuffer) error {
	strongest := node.KeyOf(groupedPairs.schema(), []int{groupedVerdict, groupedWeight, groupedLeft, groupedRight})
	strongest[0].Descending, strongest[1].Descending = true, true
	trees := &forest{numbering: newNumbering()}
	lefts, rights := trees.plant(held.Columns[groupedLeft], nil), trees.plant(held.Columns[groupedRight], nil)
	// shunned lists, by root, the records that must stay out of its tree. Those in no match here may be of other clusters.
	shunned, matched, cut := make([][]int32, trees.len()), make([]bool, trees.len()), int64(0)
	for _, row := range new(column.Sorter).Sort(strongest.NewEncoder().Encode(held)) {
		said, left, right := verdict(held.Columns[groupedVerdict].Ints[row]), lefts[row], rights[row]
		if said == decidedApart {
			shunned[left], shunned[right] = append(shunned[left], right), append(shunned[right], left)
			continue
		}
		matched[left], matched[right] = true, true
		few, many := trees.root(left), trees.root(right)
		if len(shunned[few]) > len(shunned[many]) {
			few, many = many, few
		}
		switch {
		case few == many:
		case !slices.ContainsFunc(shunned[few], func(other int32) bool { return trees.root(other) == many }):
			both := append(shunned[many], shunned[few]...) //nolint:gocritic // The longer list is reused for the new root.
			shunned[few], shunned[many] = nil, nil
			shunned[trees.join(few, many)] = both
		case said == decidedTogether:
			return fmt.Errorf("the decisions contradict each other: that %s and %s match would join records that were decided not to", n.records.describe(trees.id(left)), n.records.describe(trees.id(right)))
		default:
			cut++
		}
	}
	for number := range int32(trees.len()) {
		if matched[number] {
			out.addArrow(trees.id(number), trees.id(trees.root(number)))
		}
	}
	attempt.Result.Detail = node.Detail(cut)
	return nil
}
