package inspect

import (
	"slices"

	"github.com/runnel-etl/runnel/pkg/column"
	"github.com/runnel-etl/runnel/pkg/format/cell"
)

// watch counts the strings of a fixed list exactly, in a column that has too many to tally.
type watch struct {
	// list is only read, so that cores can share it.
	list    *tally
	counts  []int64
	values  *values
	numbers []int32
}

// listOf returns a list for watches, of values that have been through load.
func listOf(texts *column.Vector) *tally {
	list, v := newTally(texts.Type), newValues(texts.Type)
	v.set(texts)
	list.add(v, nil)
	return list
}

func newWatch(list *tally) *watch {
	return &watch{list: list, counts: make([]int64, len(list.counts)), values: newValues(list.values.Type)}
}

func (w *watch) add(v *column.Vector, _ int64) {
	w.values.load(v)
	w.count(w.values, nil)
}

// count counts each listed value once or, with weights, that many times.
func (w *watch) count(v *values, weights []int64) {
	w.numbers = w.list.keys.Find(v.keys, v.hashes, w.numbers)
	for row, number := range w.numbers {
		switch {
		case number < 0:
		case weights == nil:
			w.counts[number]++
		default:
			w.counts[number] += weights[row]
		}
	}
}

func (w *watch) addTally(t *tally) {
	w.values.set(t.values)
	w.count(w.values, t.counts)
}

func (w *watch) merge(other *watch) {
	for i, count := range other.counts {
		w.counts[i] += count
	}
}

// missed lists the values that a sample of every stretch of rows shows to be common, and that are not watched.
func (w *watch) missed(sample *tally, stretch int64) *tally {
	const leastHits = 10 // Fewer come by chance among values that are all equally rare.
	var tenth int64
	if len(w.counts) >= topValues {
		tenth = slices.Sorted(slices.Values(w.counts))[len(w.counts)-topValues]
	}
	w.values.set(sample.values)
	missed := column.NewVector(sample.values.Type)
	for row, number := range w.list.keys.Find(w.values.keys, w.values.hashes, nil) {
		if hits := sample.counts[row]; number < 0 && hits >= leastHits && 2*hits*stretch >= tenth {
			missed.AppendRow(sample.values, row)
		}
	}
	return listOf(missed)
}

// topOf returns the commonest values of some watches that have seen a whole column.
func topOf(formatter *cell.Formatter, watches ...*watch) []Frequency {
	all := newTally(watches[0].list.values.Type)
	for _, w := range watches {
		all.merge(&tally{values: w.list.values, counts: w.counts})
	}
	// A value that occurs once is no commoner than those that were not watched.
	return slices.DeleteFunc(all.top(formatter), func(value Frequency) bool { return value.Rows < 2 })
}
