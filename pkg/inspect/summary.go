package inspect

import (
	"bytes"
	"math"
	"slices"

	"github.com/axiomhq/hyperloglog"
	"github.com/runnel-etl/runnel/pkg/column"
	"github.com/runnel-etl/runnel/pkg/format/cell"
)

const (
	topValues = 10
	// sampleRows is about how many rows are sampled, to find any common string that is not watched.
	sampleRows = 10_000
)

// summary is what one pass learns about a column.
type summary struct {
	valueType               column.Type
	values                  *values
	count, nulls, nonFinite int64
	// extremes holds the least and the greatest value, once there is one.
	extremes *column.Vector
	sum      *sum
	sketch   *hyperloglog.Sketch
	// exact is nil once there are too many distinct values.
	exact *tally
	// grid is nil for strings. For those, watched has the counts once exact is nil.
	grid    *grid
	watched *watch

	// sample tallies a string from every stretch of that many rows.
	sample  *tally
	stretch int64
	rows    []int32
	picked  column.Vector
}

func newSummary(t column.Type, rows int64) *summary {
	s := &summary{
		valueType: t, values: newValues(t), extremes: column.NewVector(t), sum: newSum(t),
		sketch: hyperloglog.NewNoSparse(), exact: newTally(t), sample: newTally(t), stretch: rows/sampleRows + 1,
	}
	if t.Kind != column.KindString {
		s.grid = &grid{valueType: t}
	}
	return s
}

func (s *summary) add(v *column.Vector, first int64) {
	if s.valueType.Numeric() {
		s.sum.add(v, first)
	}
	if s.valueType.Kind == column.KindString {
		s.addSample(v, first)
	}
	s.values.load(v)
	present := int64(s.values.vector.Len())
	s.count, s.nulls = s.count+present, s.nulls+int64(v.Len())-present
	s.widen(s.values.vector)
	for _, hash := range s.values.hashes {
		s.sketch.InsertHash(hash)
	}
	if s.grid != nil && s.extremes.Len() > 0 {
		s.grid.cover(s.extremes)
		s.grid.add(s.values.vector)
	}
	if s.exact != nil {
		if s.exact.add(s.values, nil); len(s.exact.counts) > ExactDistinct {
			s.stopTallying()
		}
	} else if s.watched != nil {
		s.watched.count(s.values, nil)
	}
}

// startWatching fixes the strings to watch as those seen so far, unless they are fixed.
func (s *summary) startWatching() {
	if s.valueType.Kind == column.KindString && s.watched == nil {
		s.watched = newWatch(listOf(s.exact.values))
	}
}

// stopTallying hands the counts so far over to the watch.
func (s *summary) stopTallying() {
	if s.startWatching(); s.exact != nil && s.watched != nil {
		s.watched.addTally(s.exact)
	}
	s.exact = nil
}

// addSample picks a row of each stretch by its position alone, scattered so as not to keep step with the data.
func (s *summary) addSample(v *column.Vector, first int64) {
	const scatter = 0x9E3779B97F4A7C15
	end := first + int64(v.Len())
	s.rows = s.rows[:0]
	for number := first / s.stretch; number*s.stretch < end; number++ {
		if position := number*s.stretch + int64(uint64(number)*scatter>>32)%s.stretch; first <= position && position < end {
			s.rows = append(s.rows, int32(position-first))
		}
	}
	s.picked.Gather(v, s.rows)
	s.values.load(&s.picked)
	s.sample.add(s.values, nil)
}

// widen makes the extremes cover v, which has no nulls.
func (s *summary) widen(v *column.Vector) {
	if v.Len() == 0 {
		return
	}
	switch s.valueType.Kind {
	case column.KindString:
		least, greatest := v.Text(0), v.Text(0)
		for _, texts := range []*column.Vector{v, s.extremes} {
			for row := range texts.Len() {
				if text := texts.Text(row); bytes.Compare(text, least) < 0 {
					least = text
				} else if bytes.Compare(text, greatest) > 0 {
					greatest = text
				}
			}
		}
		s.extremes = column.Of(s.valueType, string(least), string(greatest))
	case column.KindFloat:
		least, greatest := math.Inf(1), math.Inf(-1)
		for _, floats := range [][]float64{v.Floats(), s.extremes.Floats()} {
			for _, value := range floats {
				if finite(value) {
					least, greatest = min(least, value), max(greatest, value)
				} else {
					s.nonFinite++
				}
			}
		}
		if least <= greatest {
			s.extremes = column.Of(s.valueType, least, greatest)
		}
	default:
		ends := append([]int64{slices.Min(v.Ints), slices.Max(v.Ints)}, s.extremes.Ints...)
		s.extremes.Ints = []int64{slices.Min(ends), slices.Max(ends)}
	}
}

func (s *summary) merge(other *summary) {
	s.count, s.nulls, s.nonFinite = s.count+other.count, s.nulls+other.nulls, s.nonFinite+other.nonFinite
	s.widen(other.extremes)
	if s.grid != nil && s.extremes.Len() > 0 {
		s.grid.cover(s.extremes)
		s.grid.merge(other.grid)
	}
	s.sum.merge(other.sum)
	s.sample.merge(other.sample)
	_ = s.sketch.Merge(other.sketch) // It fails only for sketches of different sizes.
	if s.exact != nil && other.exact != nil {
		if s.exact.merge(other.exact); len(s.exact.counts) > ExactDistinct {
			s.stopTallying()
		}
		return
	}
	s.stopTallying()
	if other.stopTallying(); s.watched != nil {
		s.watched.merge(other.watched)
	}
}

func (s *summary) describe(profile *ColumnProfile, formatter *cell.Formatter) {
	profile.Nulls, profile.NonFinite = s.nulls, s.nonFinite
	if s.extremes.Len() > 0 {
		profile.Min, profile.Max = new(shown(formatter, s.extremes, 0)), new(shown(formatter, s.extremes, 1))
	}
	if s.valueType.Numeric() && s.count > 0 {
		total := s.sum.number()
		profile.Sum, profile.Mean = total.String(), total.over(s.count).String()
	}
	if profile.Estimated = s.exact == nil; profile.Estimated {
		profile.Distinct = min(max(int64(s.sketch.Estimate()), ExactDistinct+1), s.count)
	} else {
		profile.Distinct = int64(len(s.exact.counts))
	}
	switch {
	case s.grid != nil && profile.Distinct > topValues:
		profile.Histogram = s.grid.bins(s.extremes, formatter)
	case profile.Estimated:
		profile.Top = topOf(formatter, s.watched)
	default:
		profile.Top = s.exact.top(formatter)
	}
}

func (t *tally) top(formatter *cell.Formatter) (top []Frequency) {
	for _, number := range t.commonest(topValues) {
		top = append(top, Frequency{Value: shown(formatter, t.values, int(number)), Rows: t.counts[number]})
	}
	return top
}

func shown(formatter *cell.Formatter, v *column.Vector, row int) string {
	return clip(string(formatter.Append(nil, v, row)))
}
