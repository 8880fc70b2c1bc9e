package learn

import (
	"fmt"

	"github.com/runnel-etl/runnel/internal/model"
)

const (
	maxNodes = 1<<15 - 1
	// A round takes as many nodes as fit in roundSums, and one node may need up to maxNodeSums.
	roundSums   = 1 << 21
	maxNodeSums = 1 << 23
)

// tree grows a decision tree breadth first, usually a level in each round.
//
// A round's sums have a record for each open node: its squared error, and then a
// cell for each bin of each feature. A classifier's cell counts the rows of each
// class. A regression's has the rows, and their summed distance from the node's mean.
type tree struct {
	summing
	maxDepth int
	minLeaf  int64

	// Thresholds is by feature, and empty for categories, each of which is a bin.
	Thresholds [][]float64
	Nodes      model.Tree
	// Open lists the leaves that may yet be split, oldest first.
	Open []openLeaf
}

type openLeaf struct{ Node, Depth int }

func (*tree) encoding(*moments) (mean, scale float64) { return 0, 1 }

func (t *tree) begin(d *data, s *sample) error {
	t.Thresholds = make([][]float64, len(d.features()))
	for i, feature := range d.features() {
		if feature.Kind != model.Category {
			t.Thresholds[i] = thresholdsOf(s.Values[i], &d.Moments[i])
		}
	}
	if size := t.recordSize(d); size > maxNodeSums {
		return fmt.Errorf("a node of the tree would count %d pairs of a class and a range or category, and the limit is %d; use fewer features", size, maxNodeSums)
	}
	t.Nodes, t.Open = model.Tree{{Rows: d.Rows, Value: d.Moments[len(d.Moments)-1].Mean(), Counts: d.target().Counts}}, []openLeaf{{}}
	return nil
}

func cellSize(d *data) int { return max(len(d.target().Categories), 2) }

func (t *tree) bins(d *data, feature int) int {
	return max(len(d.Fields[feature].Categories), len(t.Thresholds[feature])+1)
}

func (t *tree) recordSize(d *data) int {
	bins := 0
	for feature := range t.Thresholds {
		bins += t.bins(d, feature)
	}
	return 1 + bins*cellSize(d)
}

// current returns the leaves of this round.
func (t *tree) current(d *data) []openLeaf {
	return t.Open[:min(len(t.Open), max(roundSums/t.recordSize(d), 1))]
}

// size has one more record, for the rows of all other leaves, which spares the tally a branch.
func (t *tree) size(d *data) int { return (len(t.current(d)) + 1) * t.recordSize(d) }

func (t *tree) tally(d *data, sums []float64, _ int64) func(*model.Block) {
	h := &histograms{tree: t, data: d, sums: sums, recordOf: make([]int, len(t.Nodes))}
	current, size := t.current(d), t.recordSize(d)
	for node := range h.recordOf {
		h.recordOf[node] = len(current) * size
	}
	for i, leaf := range current {
		h.recordOf[leaf.Node] = i * size
	}
	for _, thresholds := range t.Thresholds {
		h.binners = append(h.binners, newBinner(thresholds))
	}
	return h.add
}

// histograms fills one batch's sums.
type histograms struct {
	*tree
	data     *data
	sums     []float64
	recordOf []int
	binners  []*binner

	// These are by row. A place is that of the row's sum in its record's first cell.
	leaves, found [model.BlockRows]int32
	places        [model.BlockRows]int
	residuals     [model.BlockRows]float64
}

func (h *histograms) add(block *model.Block) {
	h.Nodes.Route(block, h.leaves[:block.Rows])
	for row, class := range h.data.classes(block) {
		h.places[row] = h.recordOf[h.leaves[row]] + 1 + int(class)
	}
	for row, value := range h.data.values(block) {
		record, residual := h.recordOf[h.leaves[row]], value-h.Nodes[h.leaves[row]].Value
		h.sums[record] += float64(residual * residual)
		h.places[row], h.residuals[row] = record+1, residual
	}
	sums, width := h.sums, cellSize(h.data)
	for feature, binner := range h.binners {
		bins := block.Codes[feature]
		if bins == nil {
			bins = h.found[:block.Rows]
			binner.find(block.Values[feature], bins)
		}
		h.addFeature(sums, width, bins)
		sums = sums[h.bins(h.data, feature)*width:]
	}
}

func (h *histograms) addFeature(sums []float64, width int, bins []int32) {
	places, residuals := h.places[:len(bins)], h.residuals[:len(bins)]
	if h.data.target().Kind == model.Category {
		for row, bin := range bins {
			sums[places[row]+int(bin)*width]++
		}
		return
	}
	for row, bin := range bins {
		cell := sums[places[row]+int(bin)*2:][:2]
		cell[0]++
		cell[1] += residuals[row]
	}
}

func (t *tree) update(d *data, total []float64) (done bool, err error) {
	current, size := t.current(d), t.recordSize(d)
	t.Open = t.Open[len(current):]
	for i, leaf := range current {
		t.grow(d, leaf, total[i*size:][:size])
	}
	if len(t.Nodes) > maxNodes {
		return false, fmt.Errorf(`the tree has grown past %d nodes; lower "max_depth" or raise "min_leaf"`, maxNodes)
	}
	return len(t.Open) == 0, nil
}

func (t *tree) finish(_ *data, m *model.Model) []string {
	m.Tree = t.Nodes
	return nil
}
