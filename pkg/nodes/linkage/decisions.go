package linkage

import (
	"context"
	"fmt"

	"github.com/runnel-etl/runnel/pkg/column"
	"github.com/runnel-etl/runnel/pkg/node"
)

// maxDecisions bounds the one table that every batch holds whole.
const maxDecisions = 500_000

// decisions holds what people have said of some pairs.
type decisions struct {
	// pairs has encoded ids, the left one first.
	pairs   [][2]string
	matches map[[2]string]bool
	// twoTables means that an id on the left is not the same record as on the right.
	twoTables bool
}

// decisionCounts is the Detail of a batch that scored pairs.
type decisionCounts struct {
	Given   int64 `json:"given"`
	Applied int64 `json:"applied"`
}

func (n *link) loadDecisions(ctx context.Context, attempt *node.Attempt, input int) (*decisions, error) {
	d, from := &decisions{matches: map[[2]string]bool{}, twoTables: len(n.tables) == 2}, n.decisions
	if from.input == nil {
		return d, nil
	}
	encode := from.encoder()
	return d, scan(ctx, attempt, input, from.schema, node.Union([]int{from.left.position, from.right.position, n.decisionColumn}), func(rows *column.Batch) error {
		left, right, err := encode(rows)
		verdicts := rows.Columns[n.decisionColumn]
		for row := 0; row < rows.Rows && err == nil; row++ {
			if verdicts.Nulls.Has(row) {
				continue
			}
			if fault := d.add(string(left.Text(row)), string(right.Text(row)), verdicts.Ints[row] != 0); fault != "" {
				err = fmt.Errorf("the table %q decides on %s and %s, %s", from.name, from.left.describe(left.Text(row)), from.right.describe(right.Text(row)), fault)
			}
		}
		return err
	})
}

// add returns what is wrong with a decision, if anything.
func (d *decisions) add(left, right string, match bool) (fault string) {
	if !d.twoTables {
		if left, right = min(left, right), max(left, right); left == right {
			return "which are one record"
		}
	}
	pair := [2]string{left, right}
	if earlier, known := d.matches[pair]; !known {
		d.pairs, d.matches[pair] = append(d.pairs, pair), match
	} else if earlier != match {
		return "both that they match and that they do not"
	}
	return ""
}

// byRecord returns the blocks of the decisions on each record of one table. They are even, and those of rules are odd.
func (d *decisions) byRecord(side int) map[string][]int64 {
	named := map[string][]int64{}
	for i, pair := range d.pairs {
		for end, id := range pair {
			if end == side || !d.twoTables {
				named[id] = append(named[id], 2*int64(i+1))
			}
		}
	}
	return named
}
