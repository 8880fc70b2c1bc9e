package inspect

import (
	"bytes"
	"cmp"
	"slices"
	"strings"

	"github.com/runnel-etl/runnel/pkg/column"
	"github.com/zeebo/xxh3"
)

// longestText is how many bytes of a string a profile shows.
const longestText = 200

// values is one column's values without nulls, as keys. A long string is cut, and
// ends in the hash of the whole, so that it stays distinct at a bounded cost.
type values struct {
	vector, keys *column.Vector
	hashes       []uint64

	encoder *column.KeyEncoder
	scratch column.Vector
}

func newValues(t column.Type) *values {
	t.Nullable = false
	return &values{encoder: column.Key{{Type: t}}.NewEncoder()}
}

// load takes the values of a stored column.
func (v *values) load(source *column.Vector) {
	long := false
	for row := 1; row < len(source.Offsets) && !long; row++ {
		long = source.Offsets[row]-source.Offsets[row-1] > longestText
	}
	if !long && len(source.Nulls) == 0 {
		v.set(source)
		return
	}
	v.scratch.Reset(source.Type)
	for row := range source.Len() {
		switch {
		case source.Nulls.Has(row):
		case long && len(source.Text(row)) > longestText:
			hash := xxh3.Hash128(source.Text(row)).Bytes()
			v.scratch.Bytes = append(append(v.scratch.Bytes, source.Text(row)[:longestText]...), hash[:]...)
			v.scratch.EndText()
		default:
			v.scratch.AppendRow(source, row)
		}
	}
	v.set(&v.scratch)
}

// set takes values that have been through load.
func (v *values) set(vector *column.Vector) {
	v.vector, v.keys = vector, v.encoder.Encode(&column.Batch{Rows: vector.Len(), Columns: []*column.Vector{vector}})
	v.hashes = column.HashKeys(v.keys, v.hashes)
}

func clip(text string) string {
	if len(text) <= longestText {
		return text
	}
	return strings.ToValidUTF8(text[:longestText], "") + "…"
}

// tally counts how often each value occurs.
type tally struct {
	keys    column.KeyTable
	values  *column.Vector
	counts  []int64
	numbers []int32
}

func newTally(t column.Type) *tally {
	counted := &tally{values: column.NewVector(t)}
	counted.keys.Reset(0)
	return counted
}

// add counts each value once or, with weights, that many times.
func (t *tally) add(v *values, weights []int64) {
	t.numbers = t.keys.Add(v.keys, v.hashes, t.numbers)
	for row, number := range t.numbers {
		if int(number) == len(t.counts) {
			t.counts = append(t.counts, 0)
			t.values.AppendRow(v.vector, row)
			if v.vector.Type.Kind == column.KindFloat && t.values.Floats()[number] == 0 {
				t.values.Floats()[number] = 0 // Zero and minus zero are one key, whichever comes first.
			}
		}
		if weights == nil {
			t.counts[number]++
		} else {
			t.counts[number] += weights[row]
		}
	}
}

func (t *tally) merge(other *tally) {
	v := newValues(other.values.Type)
	v.set(other.values)
	t.add(v, other.counts)
}

// commonest returns the numbers of the most frequent values; of equals, the least first.
func (t *tally) commonest(most int) []int32 {
	v := newValues(t.values.Type)
	v.set(t.values)
	order := make([]int32, len(t.counts))
	for i := range order {
		order[i] = int32(i)
	}
	slices.SortFunc(order, func(a, b int32) int {
		return cmp.Or(cmp.Compare(t.counts[b], t.counts[a]), bytes.Compare(v.keys.Text(int(a)), v.keys.Text(int(b))))
	})
	return order[:min(most, len(order))]
}
