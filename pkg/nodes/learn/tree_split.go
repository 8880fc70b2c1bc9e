package learn

import (
	"cmp"
	"math"
	"slices"

	"github.com/runnel-etl/runnel/internal/model"
)

// criterion reads the cells of a classifier, or else those of a regression.
type criterion struct{ classifies bool }

func (c criterion) rows(cell []float64) (rows float64) {
	if !c.classifies {
		return cell[0]
	}
	for _, count := range cell {
		rows += count
	}
	return rows
}

// purity rises by as much as a split lowers the squared error, or rows times Gini impurity.
func (c criterion) purity(cell []float64) float64 {
	squares := 0.0
	for _, sum := range cell[indicator(!c.classifies):] {
		squares += float64(sum * sum)
	}
	return squares / c.rows(cell)
}

// leaf returns the child of a node that has a cell's rows.
func (c criterion) leaf(parent *model.Node, cell []float64) model.Node {
	leaf := model.Node{Rows: int64(c.rows(cell))}
	if !c.classifies {
		leaf.Value = parent.Value + cell[1]/cell[0]
		return leaf
	}
	for _, count := range cell {
		leaf.Counts = append(leaf.Counts, int64(count))
	}
	return leaf
}

// search finds the best split of one node. Among equals, which are common in small
// nodes, it takes the one with the widest gap between the children, and then the first.
type search struct {
	criterion
	tree *tree
	data *data
	// whole is the sum of the cells of any one feature.
	whole []float64

	// The best so far sends the first cut bins of order, whose cells sum to first, to one child.
	gain, gap    float64
	feature, cut int
	order        []int32
	first        []float64
}

// grow splits a leaf, given its record, unless it is pure or cannot be split.
func (t *tree) grow(d *data, leaf openLeaf, record []float64) {
	width := cellSize(d)
	s := &search{criterion: criterion{d.target().Kind == model.Category}, tree: t, data: d, whole: make([]float64, width), gain: math.Inf(-1)}
	cells := slices.Collect(slices.Chunk(record[1:], width))
	for _, cell := range cells[:t.bins(d, 0)] {
		summing{}.merge(d, s.whole, cell)
	}
	if !s.classifies && record[0]-s.purity(s.whole) <= 1e-9*record[0] {
		// All the error is that of the mean, which the parent rounded at its own scale.
		t.Nodes[leaf.Node].Value += s.whole[1] / s.whole[0]
		return
	}
	for i, feature := range d.features() {
		s.tryFeature(i, feature.Kind, cells[:t.bins(d, i)])
		cells = cells[t.bins(d, i):]
	}
	if s.order != nil {
		t.split(d, leaf, s)
	}
}

func (s *search) tryFeature(feature int, kind model.FeatureKind, cells [][]float64) {
	var occupied []int32
	for bin, cell := range cells {
		if s.rows(cell) > 0 {
			occupied = append(occupied, int32(bin))
		}
	}
	if kind != model.Category {
		s.tryOrder(feature, cells, occupied)
		return
	}
	// For a number or two classes, the order of the second sum's mean is known to hold the
	// best split. For more classes, the order of each one's share is a good guess.
	for place := indicator(len(s.whole) == 2); place < len(s.whole); place++ {
		s.tryOrder(feature, cells, slices.SortedStableFunc(slices.Values(occupied), func(a, b int32) int {
			return cmp.Compare(cells[a][place]/s.rows(cells[a]), cells[b][place]/s.rows(cells[b]))
		}))
	}
}

func (s *search) tryOrder(feature int, cells [][]float64, order []int32) {
	first, second, before := make([]float64, len(s.whole)), make([]float64, len(s.whole)), s.purity(s.whole)
	for cut := 1; cut < len(order); cut++ {
		for i, sum := range cells[order[cut-1]] {
			first[i] += sum
			second[i] = s.whole[i] - first[i]
		}
		if min(s.rows(first), s.rows(second)) < float64(s.tree.minLeaf) {
			continue
		}
		gain := s.purity(first) + s.purity(second) - before
		if gain < s.gain {
			continue
		}
		if gap := s.gapOf(feature, order[cut-1], order[cut]); gain > s.gain || gap > s.gap {
			s.gain, s.gap, s.feature, s.cut, s.order, s.first = gain, gap, feature, cut, order, append(s.first[:0], first...)
		}
	}
}

// gapOf returns the width of the empty bins between two, in standard deviations. No gap is wider than that between categories.
func (s *search) gapOf(feature int, below, above int32) float64 {
	if s.data.Fields[feature].Kind == model.Category {
		return math.Inf(1)
	}
	_, deviation := s.data.Moments[feature].standard()
	return (s.tree.Thresholds[feature][above-1] - s.tree.Thresholds[feature][below]) / deviation
}

// middle returns the one of some sorted thresholds that is nearest to halfway between the first and the last.
func middle(thresholds []float64) float64 {
	halfway := float64((thresholds[0] + thresholds[len(thresholds)-1]) / 2)
	return slices.MinFunc(thresholds, func(a, b float64) int { return cmp.Compare(math.Abs(a-halfway), math.Abs(b-halfway)) })
}

// split gives a leaf its two children, and opens those that may be split in turn.
func (t *tree) split(d *data, leaf openLeaf, s *search) {
	node, first, second := &t.Nodes[leaf.Node], s.first, slices.Clone(s.whole)
	for i, sum := range first {
		second[i] -= sum
	}
	node.Left, node.Feature, node.Gain = int32(len(t.Nodes)), s.feature, max(s.gain, 0)
	switch {
	case d.Fields[s.feature].Kind != model.Category:
		// Any threshold across the empty bins between the children would do.
		node.Threshold = middle(t.Thresholds[s.feature][s.order[s.cut-1]:s.order[s.cut]])
	case s.rows(first) <= s.rows(second):
		node.Codes = slices.Sorted(slices.Values(s.order[:s.cut]))
	default: // A category that the node has not seen goes to the second child, which should be the larger.
		node.Codes, first, second = slices.Sorted(slices.Values(s.order[s.cut:])), second, first
	}
	for _, child := range []model.Node{s.leaf(node, first), s.leaf(node, second)} {
		pure := s.classifies && slices.Max(child.Counts) == child.Rows
		if leaf.Depth+1 < t.maxDepth && child.Rows/2 >= t.minLeaf && !pure {
			t.Open = append(t.Open, openLeaf{Node: len(t.Nodes), Depth: leaf.Depth + 1})
		}
		t.Nodes = append(t.Nodes, child)
	}
}
