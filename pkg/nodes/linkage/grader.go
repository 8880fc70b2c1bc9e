package linkage

import (
	"bytes"
	"fmt"
	"math/bits"
	"slices"

	"github.com/runnel-etl/runnel/internal/fuzzy"
	"github.com/runnel-etl/runnel/pkg/column"
	"github.com/runnel-etl/runnel/pkg/expression"
	"github.com/runnel-etl/runnel/pkg/node"
)

// measuredBytes is how much of a text decides how close it is, since the time grows with its square.
const measuredBytes = 500

func measured(text []byte) []byte { return text[:min(len(text), measuredBytes)] }

// letters is the set of a text's characters, folded into a word.
// It settles most comparisons without a look at the texts.
type letters uint64

func lettersOf(text []byte) (set letters) {
	for _, character := range string(measured(text)) {
		set |= 1 << (character % 64)
	}
	return set
}

// leastTypos is a lower bound, since one typo adds or removes at most one member.
func (a letters) leastTypos(b letters) int {
	return max(bits.OnesCount64(uint64(a&^b)), bits.OnesCount64(uint64(b&^a)))
}

// differ reports whether two texts are both there, and surely unequal.
func (a letters) differ(b letters) bool { return a != b && a != 0 && b != 0 }

// grader compares held records, for one goroutine.
type grader struct {
	*heldRecords
	meter fuzzy.Meter
	// letters is by comparison and record, and nil unless a kind compares text.
	letters [][]letters
	// conditions is by comparison and level.
	conditions  [][]*expression.Evaluator
	left, right *column.Batch
	levels      []uint8
}

func (h *heldRecords) newGrader() *grader {
	g := &grader{heldRecords: h, left: column.NewBatch(h.schema, h.carried), right: column.NewBatch(h.schema, h.carried)}
	for i, c := range h.comparisons {
		var sets []letters
		if values := h.rows.Columns[firstValueColumn+i]; c.conditions == nil && values.Type.Kind == column.KindString {
			sets = make([]letters, h.rows.Rows)
			for row := range sets {
				sets[row] = lettersOf(values.Text(row))
			}
		}
		var evaluators []*expression.Evaluator
		for _, condition := range c.conditions {
			evaluators = append(evaluators, condition.NewEvaluator())
		}
		g.letters, g.conditions = append(g.letters, sets), append(g.conditions, evaluators)
	}
	return g
}

// grade returns each pair's level in one comparison, lent until the next call.
func (g *grader) grade(index int, pairs *pairList) ([]uint8, error) {
	c, values, sets := &g.comparisons[index], g.rows.Columns[firstValueColumn+index], g.letters[index]
	g.levels = column.Resize(g.levels, len(pairs.left))
	for i, left := range pairs.left {
		switch a, b := int(left), int(pairs.right[i]); {
		case values.Nulls.Has(a) || values.Nulls.Has(b):
			g.levels[i] = missing
		case c.conditions != nil:
			g.levels[i] = uint8(len(c.conditions))
		case sets != nil:
			g.levels[i] = g.gradeTexts(&c.kind, values.Text(a), values.Text(b), sets[a].leastTypos(sets[b]))
		case values.Ints[a] == values.Ints[b]:
			g.levels[i] = 0
		default:
			g.levels[i] = 1 + c.kind.number(values, a, b)
		}
	}
	for level := range c.conditions {
		if err := g.applyCondition(index, level, pairs); err != nil {
			return nil, err
		}
	}
	return g.levels, nil
}

func (g *grader) gradeTexts(kind *valueKind, a, b []byte, leastTypos int) uint8 {
	if leastTypos == 0 && bytes.Equal(a, b) {
		return 0
	}
	return 1 + kind.text(&g.meter, measured(a), measured(b), leastTypos)
}

// applyCondition tries a custom level on the pairs that have no closer one.
func (g *grader) applyCondition(index, level int, pairs *pairList) error {
	c := &g.comparisons[index]
	var open pairList
	var places []int
	for i, reached := range g.levels {
		if int(reached) == len(c.conditions) {
			open.add(pairs.left[i], pairs.right[i])
			places = append(places, i)
		}
	}
	g.left.Rows, g.right.Rows = len(places), len(places)
	for _, position := range c.reads {
		carried := g.rows.Columns[g.firstCarriedColumn()+slices.Index(g.carried, position)]
		g.left.Columns[position].Gather(carried, open.left)
		g.right.Columns[position].Gather(carried, open.right)
	}
	met, err := g.conditions[index][level].Select(len(places), g.left, g.right)
	if err != nil {
		return node.Explain(err, fmt.Sprintf("level %q of %q", c.levels[level], c.name), c.conditions[level], g.pairInputs(), g.left, g.right)
	}
	for _, i := range met {
		g.levels[places[i]] = uint8(level)
	}
	return nil
}
