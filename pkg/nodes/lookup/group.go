package lookup

import (
	"context"
	"errors"
	"slices"

	"github.com/runnel-etl/runnel/pkg/column"
	"github.com/runnel-etl/runnel/pkg/node"
)

// groups is the aggregates of the left rows that a batch holds.
//
// If no aggregate or filter reads the left side, a group is a key and rows that share the
// key share it. Otherwise a group is a left row, which costs a step per pair.
type groups struct {
	*join
	lefts  *index
	byKey  bool
	totals *node.Groups
	// firsts holds the first match of each matched group, for fields that read l outside an aggregate.
	firsts  *column.Batch
	firstOf []int32
	// spills is nil while the aggregates hold their values.
	spills []*spill

	arguments [2]*column.Batch
	rows      []int32
}

// aggregate writes one row for each left row, in order.
func (j *join) aggregate(ctx context.Context) error {
	lefts, err := j.hold(ctx)
	if err != nil || lefts.rows.Rows == 0 {
		return err
	}
	return j.aggregateInShares(ctx, lefts)
}

// errOutgrown means that the left rows must be aggregated a few at a time.
var errOutgrown = errors.New("the groups' texts outgrow a batch")

// errCrowded means that the values of medians and distinct counts must be spilled.
var errCrowded = errors.New("the groups' values outgrow a batch")

// aggregateInShares halves the left rows until their texts fit in memory. A
// string_agg can be as large as all the pairs, which no plan knows beforehand.
func (j *join) aggregateInShares(ctx context.Context, lefts *index) error {
	if err := j.aggregateShare(ctx, lefts); !errors.Is(err, errOutgrown) {
		return err
	}
	s, rows := &j.sides[left], lefts.rows.Rows
	for _, half := range [][2]int{{0, rows / 2}, {rows / 2, rows}} {
		some := column.NewBatch(s.Schema, s.columns)
		some.AppendRange(lefts.rows, half[0], half[1])
		share := newIndex(s.Schema, s.columns)
		err := share.load(s.key, int64(some.Rows), func(visit func(*column.Batch) error) error { return visit(some) })
		if err == nil {
			err = j.aggregateInShares(ctx, share)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// aggregateShare writes nothing if it returns errOutgrown.
func (j *join) aggregateShare(ctx context.Context, lefts *index) error {
	j.output.aggregate = nil // It holds the texts of the share before.
	if err := j.newGroups(lefts).complete(ctx); !errors.Is(err, errCrowded) {
		return err
	}
	file, err := newScratchFile()
	if err != nil {
		return err
	}
	defer file.close()
	g := j.newGroups(lefts)
	g.spillValues(file)
	return g.complete(ctx)
}

// complete streams the right side past the groups, and writes them.
func (g *groups) complete(ctx context.Context) error {
	err := g.stream(ctx, g.lefts, func(rights *column.Batch, keys []int32) error { return g.add(ctx, rights, keys) })
	for i := 0; i < len(g.spills) && err == nil; i++ {
		err = g.spills[i].finish(ctx)
	}
	if err != nil {
		return err
	}
	return g.write()
}

func (j *join) newGroups(lefts *index) *groups {
	g := &groups{
		join: j, lefts: lefts, byKey: len(j.sides[left].aggregated) == 0 && (j.filter == nil || len(j.filter.Uses(left)) == 0),
		firsts: column.NewBatch(j.sides[right].Schema, j.sides[right].stored(j.sides[right].fields)),
	}
	count := lefts.rows.Rows
	if g.byKey {
		count = lefts.keys.Len()
	}
	g.firstOf = make([]int32, count)
	for group := range g.firstOf {
		g.firstOf[group] = noMatch
	}
	g.totals = j.writer.NewGroups(count)
	for input, s := range j.sides {
		g.arguments[input] = column.NewBatch(s.visible, s.aggregated)
	}
	return g
}

// add aggregates some right rows, given the number of each one's key.
func (g *groups) add(ctx context.Context, rights *column.Batch, keys []int32) error {
	if !g.byKey {
		return g.eachMatch(g.lefts, rights, keys, func() error { return g.addPairs(ctx, rights) })
	}
	g.pairs[right], g.pairs[left] = listFound(keys, g.pairs[right], g.pairs[left])
	// A filter that reads the left would have made each left row a group.
	if err := g.filterPairs([2]*column.Batch{g.lefts.rows, rights}); err != nil {
		return err
	}
	return g.addPairs(ctx, rights)
}

// addPairs aggregates the pairs, whose left halves are groups.
func (g *groups) addPairs(ctx context.Context, rights *column.Batch) error {
	const batchesHeld = 4
	limit := batchesHeld * g.attempt.Storage.Sizing.BatchBytes
	if len(g.firstOf) > 1 && g.totals.Outgrow(limit) {
		return errOutgrown
	}
	if g.spills == nil && g.totals.ValueBytes() > limit {
		return errCrowded
	}
	g.noteFirsts(rights)
	arguments := [2]*column.Batch{g.arguments[left], rights}
	g.sides[left].gatherVisible(arguments[left], g.lefts.rows, g.pairs[left])
	// When every right row has one group, the rows can be used where they are, unless l.matched is read.
	if !g.byKey || len(g.pairs[right]) != rights.Rows || slices.Contains(g.sides[right].aggregated, len(rights.Columns)) {
		arguments[right] = g.arguments[right]
		g.sides[right].gatherVisible(arguments[right], rights, g.pairs[right])
	}
	err := g.totals.Add(g.pairs[left], arguments[:]...)
	for i := 0; i < len(g.spills) && err == nil; i++ {
		err = g.spills[i].add(ctx, g.pairs[left], arguments[:]...)
	}
	return err
}

func (g *groups) noteFirsts(rights *column.Batch) {
	g.rows = column.Resize(g.rows, len(g.pairs[left]))
	rows, firstOf, matches, held := g.rows, g.firstOf, g.pairs[right], int32(g.firsts.Rows)
	var count int32
	for i, group := range g.pairs[left] {
		// isFirst has all bits set for noMatch. A branch on it would often be mispredicted.
		isFirst := firstOf[group] >> 31
		firstOf[group] ^= isFirst & (noMatch ^ (held + count))
		rows[count] = matches[i]
		count -= isFirst
	}
	g.firsts.AppendRows(rights, rows[:count])
}

func (g *groups) groupOf(row int32) int32 {
	if g.byKey {
		return g.lefts.keyOf[row]
	}
	return row
}

func (g *groups) write() error {
	width := g.lefts.widestRow + g.firsts.WidestRow() + g.totals.Widest()
	g.output.aggregate = g.results
	g.output.begin(g.lefts.rows, g.firsts, width)
	for row := range int32(g.lefts.rows.Rows) {
		var err error
		if group := g.groupOf(row); group == noMatch || g.firstOf[group] == noMatch {
			err = g.unmatched(row)
		} else {
			err = g.output.add(row, g.firstOf[group])
		}
		if err != nil {
			return err
		}
	}
	return g.output.flush()
}

// results gives a field that has aggregates for some left rows.
func (g *groups) results(field int, rows *pairs, inputs ...*column.Batch) (*column.Vector, error) {
	g.rows = column.Resize(g.rows, len(rows[left]))
	for i, row := range rows[left] {
		if g.rows[i] = g.groupOf(row); rows[right][i] == noMatch {
			g.rows[i] = noMatch
		}
	}
	return g.totals.Field(field, g.rows, inputs...)
}
