package inspect

import (
	"cmp"
	"context"
	"math/bits"
	"slices"
	"sync/atomic"
)

// cancelEqualRows settles each row that has an equal on the other side, one against one.
func (c *comparison) cancelEqualRows(ctx context.Context) error {
	digests := c.byRow
	defer digests.close()
	_, err := inParallel(ctx, digests.ranges(), func() *groups { return &groups{} }, func(_ context.Context, g *groups, task int) error {
		if err := g.count(digests, task, c.after.first); err != nil {
			return err
		}
		for i, counts := range g.counts {
			pairs := min(counts[0], counts[1])
			g.counts[i] = [2]int64{pairs, pairs}
		}
		return g.each(digests, task, func(group int32, r record) {
			position := r.position()
			if left := &g.counts[group][sideOf(position, c.after.first)]; *left > 0 {
				*left--
				atomic.AndUint64(&c.unsettled[position/64], ^(1 << (position % 64)))
			}
		})
	})
	return err
}

// sideOf returns 0 for a row before and 1 for a row after.
func sideOf(position, firstAfter int64) int {
	if position < firstAfter {
		return 0
	}
	return 1
}

// rowPair locates a row and, if it changed, what it was. Otherwise both are the same.
type rowPair struct{ position, earlier int64 }

// firstRows counts rows, and keeps the few with the lowest positions.
type firstRows struct {
	count int64
	first []rowPair
	most  int
}

func (f *firstRows) add(pair rowPair) {
	f.count++
	f.keep(pair)
}

func (f *firstRows) keep(pair rowPair) {
	at, _ := slices.BinarySearchFunc(f.first, pair, func(a, b rowPair) int { return cmp.Compare(a.position, b.position) })
	if at < f.most {
		f.first = slices.Insert(f.first[:min(len(f.first), f.most-1)], at, pair)
	}
}

func (f *firstRows) merge(other *firstRows) {
	f.count += other.count
	for _, pair := range other.first {
		f.keep(pair)
	}
}

// findings is what became of the unsettled rows.
type findings struct {
	added, removed, changed firstRows
	ambiguous               int64
	// columns counts the changes in each column.
	columns []int64

	groups groups
}

func (f *findings) addUnpaired(position, firstAfter int64) {
	if position < firstAfter {
		f.removed.add(rowPair{position, position})
	} else {
		f.added.add(rowPair{position, position})
	}
}

// pairRows sorts the unsettled rows into added, removed and changed.
func (c *comparison) pairRows(ctx context.Context, sample int) (*findings, error) {
	start := func() *findings {
		few := firstRows{most: sample}
		return &findings{added: few, removed: few, changed: few, columns: make([]int64, len(c.schema))}
	}
	found := start()
	if c.key == nil {
		for i, word := range c.unsettled {
			for ; word != 0; word &= word - 1 {
				found.addUnpaired(int64(64*i+bits.TrailingZeros64(word)), c.after.first)
			}
		}
		return found, nil
	}
	digests := c.byKey
	digests.only = c.unsettled
	cores, err := inParallel(ctx, digests.ranges(), start, func(_ context.Context, f *findings, task int) error {
		return f.pairRange(digests, task, c.after.first)
	})
	for _, core := range cores {
		found.added.merge(&core.added)
		found.removed.merge(&core.removed)
		found.changed.merge(&core.changed)
		found.ambiguous += core.ambiguous
		for i, count := range core.columns {
			found.columns[i] += count
		}
	}
	return found, err
}

// pairRange handles one range of keys. It holds one record per key, however many rows share it.
func (f *findings) pairRange(digests *digests, index int, firstAfter int64) error {
	g := &f.groups
	if err := g.count(digests, index, firstAfter); err != nil {
		return err
	}
	for _, counts := range g.counts {
		if counts[0] > 0 && counts[1] > 0 && counts[0]+counts[1] > 2 {
			f.ambiguous++
		}
	}
	held := make([]byte, len(g.counts)*digests.width)
	return g.each(digests, index, func(group int32, r record) {
		earlier := record(held[int(group)*digests.width:][:digests.width])
		switch position := r.position(); {
		case g.counts[group] != [2]int64{1, 1}:
			f.addUnpaired(position, firstAfter)
		case position < firstAfter:
			copy(earlier, r)
		default:
			f.changed.add(rowPair{position, earlier.position()})
			for i := range f.columns {
				if r.cell(i) != earlier.cell(i) {
					f.columns[i]++
				}
			}
		}
	})
}
