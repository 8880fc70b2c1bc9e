package evaluate

import (
	"fmt"
	"maps"
	"slices"

	"github.com/runnel-etl/runnel/pkg/column"
	"github.com/runnel-etl/runnel/pkg/node"
	"github.com/runnel-etl/runnel/pkg/nodes/internal/figures"
	"github.com/runnel-etl/runnel/pkg/table"
)

const (
	confusionSide = "confusion"
	// mostCells bounds a confusion matrix, which is held in memory.
	mostCells = 100_000
	// countColumn follows actualColumn and predictedColumn in a matrix.
	countColumn = 2
)

func cellsSchema(class column.Type) column.Schema {
	return column.Schema{{Name: "actual", Type: class}, {Name: "predicted", Type: class}, {Name: "count", Type: column.Int}}
}

// confusion counts the rows of each pair of an actual and a predicted class.
type confusion struct {
	key   column.Key
	seen  *node.KeySet
	cells *column.Batch
}

func newConfusion(schema column.Schema, sizing table.Sizing) *confusion {
	key := node.KeyOf(schema, []int{actualColumn, predictedColumn})
	return &confusion{key: key, seen: node.NewKeySet(key, 0, sizing), cells: figures.NewBatch(schema)}
}

// add counts each pair as many times as counts says or, if that is nil, once.
func (c *confusion) add(actual, predicted *column.Vector, counts []int64) error {
	totals := c.cells.Columns[countColumn]
	for _, row := range c.seen.Add(&column.Batch{Rows: actual.Len(), Columns: []*column.Vector{actual, predicted}}) {
		c.cells.Columns[actualColumn].AppendRow(actual, int(row))
		c.cells.Columns[predictedColumn].AppendRow(predicted, int(row))
		totals.AppendInt(0)
	}
	if c.cells.Rows = totals.Len(); c.cells.Rows > mostCells {
		return fmt.Errorf("there are over %d different pairs of actual and predicted classes; if they are quantities, set task: regression", mostCells)
	}
	for row, cell := range c.seen.Numbers() {
		if counts == nil {
			totals.Ints[cell]++
		} else {
			totals.Ints[cell] += counts[row]
		}
	}
	return nil
}

// sorted returns the cells by actual and then predicted class.
func (c *confusion) sorted() *column.Batch {
	var cells column.Batch
	cells.Gather(c.cells, new(column.Sorter).Sort(c.key.NewEncoder().Encode(c.cells)))
	return &cells
}

// class counts the rows that are of one class, that were predicted to be, and both.
type class struct{ actual, predicted, right float64 }

// classes is keyed by labelOf.
type classes map[string]class

func labelOf(values *column.Vector, row int) string {
	return fmt.Sprintf("%T %[1]v", values.Value(row))
}

func classesOf(cells *column.Batch) classes {
	all := classes{}
	for row, count := range cells.Columns[countColumn].Ints {
		actual, predicted := labelOf(cells.Columns[actualColumn], row), labelOf(cells.Columns[predictedColumn], row)
		all.add(actual, class{actual: float64(count)})
		all.add(predicted, class{predicted: float64(count)})
		if actual == predicted {
			all.add(actual, class{right: float64(count)})
		}
	}
	return all
}

func (all classes) add(label string, more class) {
	c := all[label]
	all[label] = class{c.actual + more.actual, c.predicted + more.predicted, c.right + more.right}
}

func (all classes) accuracy() any {
	var right, rows float64
	for _, c := range all {
		right, rows = right+c.right, rows+c.actual
	}
	return ratio(right, rows)
}

// rates returns the figures of the positive class. With none it takes 1 among
// the ints 0 and 1, and otherwise the mean over all classes, where null counts as 0.
func (all classes) rates(positive *column.Vector) (precision, recall, f1 any) {
	binary := column.Of(column.Int, int64(1), int64(0))
	if positive == nil && all.within(binary) {
		positive = binary
	}
	if positive != nil {
		c := all[labelOf(positive, 0)]
		return ratio(c.right, c.predicted), ratio(c.right, c.actual), ratio(2*c.right, c.actual+c.predicted)
	}
	var precisions, recalls, f1s float64
	for _, label := range slices.Sorted(maps.Keys(all)) {
		if c := all[label]; c.right > 0 {
			precisions, recalls, f1s = precisions+c.right/c.predicted, recalls+c.right/c.actual, f1s+2*c.right/(c.actual+c.predicted)
		}
	}
	count := float64(len(all))
	return ratio(precisions, count), ratio(recalls, count), ratio(f1s, count)
}

// within reports whether every class is among some values.
func (all classes) within(values *column.Vector) bool {
	others := maps.Clone(all)
	for row := range values.Len() {
		delete(others, labelOf(values, row))
	}
	return len(others) == 0
}
