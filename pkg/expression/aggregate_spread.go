package expression

import (
	"encoding/binary"
	"math"
	"slices"

	"github.com/runnel-etl/runnel/pkg/column"
)

// moments holds a group's size, its mean and the sum of squared distances from
// that mean. Unlike a sum of squares, they lose nothing on large values close together.
type moments struct{ count, mean, squares float64 }

// absorb is Chan's update. The conversions keep a compiler from fusing a product with a sum.
func (m *moments) absorb(other moments) {
	if other.count == 0 {
		return
	}
	total, distance := m.count+other.count, other.mean-m.mean
	step := float64(distance * (other.count / total))
	m.squares += other.squares + float64(m.count*step*distance)
	m.count, m.mean = total, m.mean+step
}

// deviations is the state of stddev.
type deviations struct{ groups []moments }

func newDeviations(*Aggregate) state { return &deviations{} }

func (d *deviations) resize(kept, total int) { d.groups = resized(d.groups, kept, total) }

func (d *deviations) add(groups []int32, values operand) *failure {
	for i, value := range values.Floats() {
		d.groups[groups[i]].absorb(moments{count: 1, mean: value})
	}
	return nil
}

func (d *deviations) result(group int32, out *column.Vector) error {
	m := d.groups[group]
	if m.count < 2 {
		return errNoResult
	}
	if math.IsInf(m.mean, 0) || math.IsNaN(m.mean) { // An infinite value gives NaN wherever it comes in the order.
		m.squares = math.NaN()
	}
	out.AppendFloat(math.Sqrt(m.squares / (m.count - 1)))
	return nil
}

func (d *deviations) partialTypes() []column.Type {
	return []column.Type{column.Int, column.Float, column.Float}
}

func (d *deviations) export(groups []int32, into []*column.Vector) *failure {
	for _, group := range groups {
		m := d.groups[group]
		into[0].AppendInt(int64(m.count))
		into[1].AppendFloat(m.mean)
		into[2].AppendFloat(m.squares)
	}
	return nil
}

func (d *deviations) merge(groups []int32, partials []*column.Vector) *failure {
	counts, means, squares := partials[0].Ints, partials[1].Floats(), partials[2].Floats()
	for i, group := range groups {
		d.groups[group].absorb(moments{float64(counts[i]), means[i], squares[i]})
	}
	return nil
}

// medians keeps every value, in 12 bytes, and 8 more once a result is asked for.
type medians struct {
	valueType  column.Type
	meanPlaces uint8
	counts     counts
	values     []int64
	groups     []int32
	// arranged holds the values group by group, each up to its entry in ends. A change empties ends.
	arranged []int64
	ends     []int64
}

func newMedians(a *Aggregate) state {
	return &medians{valueType: a.valueType, meanPlaces: a.meanPlaces}
}

func (m *medians) resize(kept, total int) {
	m.counts.resize(kept, total)
	if m.ends = m.ends[:0]; kept == 0 {
		m.values, m.groups = m.values[:0], m.groups[:0]
	}
}

func (m *medians) add(groups []int32, values operand) *failure {
	m.values, m.groups, m.ends = append(m.values, values.Ints...), append(m.groups, groups...), m.ends[:0]
	return m.counts.add(groups, values)
}

// arrange is a counting sort by group.
func (m *medians) arrange() {
	var start int64
	for _, count := range m.counts.rows {
		m.ends, start = append(m.ends, start), start+count
	}
	m.arranged = column.Resize(m.arranged, len(m.values))
	for i, group := range m.groups {
		m.arranged[m.ends[group]] = m.values[i]
		m.ends[group]++
	}
}

func (m *medians) result(group int32, out *column.Vector) error {
	count := m.counts.rows[group]
	if count == 0 {
		return errNoResult
	}
	if len(m.ends) == 0 {
		m.arrange()
	}
	own := column.Vector{Ints: m.arranged[m.ends[group]-count : m.ends[group]]}
	if m.valueType.Kind == column.KindFloat {
		out.AppendFloat(medianOfFloats(own.Floats()))
		return nil
	}
	slices.Sort(own.Ints)
	var sum int128
	sum.add(own.Ints[(count-1)/2])
	sum.add(own.Ints[count/2])
	if m.valueType.Kind == column.KindInt {
		out.AppendFloat(sum.float() / 2)
		return nil
	}
	units, _ := sum.narrow() // Two stored decimals cannot overflow.
	return appendMean(out, units, m.valueType.Scale, m.meanPlaces, 2)
}

func medianOfFloats(values []float64) float64 {
	if slices.Sort(values); math.IsNaN(values[0]) {
		return values[0]
	}
	low, high := values[(len(values)-1)/2], values[len(values)/2]
	if low == high {
		return low
	}
	return float64(low/2) + float64(high/2)
}

// distinctCounts keeps each different pair of a group and a value once.
type distinctCounts struct {
	counts  counts
	seen    column.KeyTable
	pairs   column.Vector
	numbers []int32
}

func newDistinctCounts(*Aggregate) state { return &distinctCounts{} }

func (d *distinctCounts) resize(kept, total int) {
	if d.counts.resize(kept, total); kept == 0 {
		d.seen.Reset(total)
	}
}

func (d *distinctCounts) add(groups []int32, values operand) *failure {
	pairs := &d.pairs
	pairs.Reset(column.String)
	for i, group := range groups {
		pairs.Bytes = binary.LittleEndian.AppendUint32(pairs.Bytes, uint32(group))
		if values.Type.Kind == column.KindString {
			pairs.Bytes = append(pairs.Bytes, values.text(i)...)
		} else {
			pairs.Bytes = binary.LittleEndian.AppendUint64(pairs.Bytes, uint64(canonicalWord(values, i)))
		}
		if len(pairs.Bytes) > column.MaxVectorBytes-d.seen.Size() {
			return failAt(i, errTooManyDistinct)
		}
		pairs.EndText()
	}
	next := int32(d.seen.Len())
	d.numbers = d.seen.AddUnhashed(pairs, d.numbers)
	for i, number := range d.numbers {
		if number == next {
			d.counts.rows[groups[i]]++
			next++
		}
	}
	return nil
}

func (d *distinctCounts) result(group int32, out *column.Vector) error {
	return d.counts.result(group, out)
}

// canonicalWord returns a compact value, with one form for both zeros of a float and one for every NaN.
func canonicalWord(values operand, i int) int64 {
	if values.Type.Kind == column.KindFloat {
		switch value := values.Floats()[i]; {
		case value == 0:
			return 0
		case math.IsNaN(value):
			return -1
		}
	}
	return values.Ints[i]
}
