package linkage

import (
	"context"
	"encoding/json"
	"maps"
	"slices"

	"github.com/runnel-etl/runnel/pkg/column"
	"github.com/runnel-etl/runnel/pkg/node"
	"github.com/runnel-etl/runnel/pkg/table"
)

// trainingPairs is about how many random pairs, and at most how many of each rule's, the weights are learned from.
const trainingPairs = 1_000_000

// patternCounts says how many pairs from a source have a pattern. A source is a rule or, after those, the sample.
var patternCounts = working{{Name: "source", Type: column.Int}, {Name: "pattern", Type: column.Int}, {Name: "pairs", Type: column.Int}}

// pattern is a pair's levels, and above them whether an earlier rule found the pair too.
type pattern int64

const repeated pattern = 1 << (levelBits * maxComparisons)

func (p pattern) level(comparison int) int { return int(p >> (levelBits * comparison) & missing) }

// patternTally counts patterns by source.
type patternTally []map[pattern]int64

func (n *link) newPatternTally() patternTally {
	counts := make(patternTally, len(n.rules)+1)
	for source := range counts {
		counts[source] = map[pattern]int64{}
	}
	return counts
}

// ofSample is the Detail of the batch that compares random pairs.
var ofSample = node.Detail("sample")

// trainingDetail is what the batch that learns the weights knows beside the patterns.
type trainingDetail struct {
	Sizes  []int64 `json:"sizes"`
	Census census  `json:"census"`
}

func (n *link) train(planner *node.Planner, done *progress) (*node.Sealed, error) {
	detail := node.Detail(trainingDetail{Sizes: done.sizes, Census: done.census})
	sample := node.Batch{Label: "random pairs", Inputs: []table.Slice{done.sample}, Detail: ofSample}
	counted, err := planner.RunStage(&node.Stage{Name: patternStage, Auxiliary: true, Detail: detail, Batches: append([]node.Batch{sample}, done.blocks...)})
	if err != nil {
		return nil, err
	}
	all := node.Batch{Label: "all patterns", Inputs: []table.Slice{counted.Table(patternCounts.schema(), table.Layout{}).Whole()}}
	return planner.RunStage(&node.Stage{Name: trainStage, Auxiliary: true, Detail: detail, Batches: []node.Batch{all}})
}

func (n *link) executePatterns(ctx context.Context, attempt *node.Attempt) error {
	var detail trainingDetail
	if err := json.Unmarshal(attempt.Stage.Detail, &detail); err != nil {
		return err
	}
	held, err := n.hold(ctx, attempt)
	if err != nil {
		return err
	}
	c := &patternCounter{grader: held.newGrader(), counts: n.newPatternTally(), tick: ticker(ctx, attempt)}
	if attempt.Batch.Detail != nil {
		err = held.eachRandomPair(trainingPairs, func(left, right int32) error { return c.add(len(n.rules), left, right, 0) })
	} else {
		err = c.addBlocks(attempt, detail.Census)
	}
	if err == nil {
		err = c.flush()
	}
	if err != nil {
		return err
	}
	return writePart(ctx, attempt, patternCounts.schema(), table.Layout{}, func(out *rowBuffer) error {
		for source, counts := range c.counts {
			for _, each := range slices.Sorted(maps.Keys(counts)) {
				out.addInts(int64(source), int64(each), counts[each])
			}
		}
		return nil
	})
}

// ticker returns what long work without reading or writing calls now and then.
func ticker(ctx context.Context, attempt *node.Attempt) func() error {
	return func() error {
		attempt.Progress(0)
		return ctx.Err()
	}
}

type patternCounter struct {
	*grader
	counts patternTally
	tick   func() error
	// sources and patterns have an entry for each of pairs.
	pairs    pairList
	sources  []int
	patterns []pattern
}

// addBlocks adds a random share of each rule's pairs.
func (c *patternCounter) addBlocks(attempt *node.Attempt, found census) error {
	draws, limits := make([]uint64, c.rows.Rows), make([]uint64, len(c.rules))
	for row, side := range c.ints(sideColumn) {
		draws[row] = c.draw(c.rows.Columns[recordIDColumn], row, side)
	}
	for rule := range limits {
		limits[rule] = drawLimit(trainingPairs, found[rule].Pairs)
	}
	return c.eachPair(attempt, func(rule int, left, right int32) error {
		switch {
		case rule == len(limits) || draws[left]+draws[right] > limits[rule]:
			return nil
		case c.foundEarlier(rule, left, right):
			return c.add(rule, left, right, repeated)
		}
		return c.add(rule, left, right, 0)
	})
}

func (c *patternCounter) add(source int, left, right int32, marks pattern) error {
	if c.sources, c.patterns = append(c.sources, source), append(c.patterns, marks); c.pairs.add(left, right) {
		return c.flush()
	}
	return nil
}

func (c *patternCounter) flush() error {
	for index := range c.comparisons {
		levels, err := c.grade(index, &c.pairs)
		if err != nil {
			return err
		}
		for i, level := range levels {
			c.patterns[i] |= pattern(level) << (levelBits * index)
		}
	}
	for i, each := range c.patterns {
		c.counts[c.sources[i]][each]++
	}
	c.pairs.truncate(0)
	c.sources, c.patterns = c.sources[:0], c.patterns[:0]
	return c.tick()
}
