package inspect

import (
	"cmp"
	"slices"

	"github.com/runnel-etl/runnel/pkg/column"
	"github.com/runnel-etl/runnel/pkg/format/cell"
)

const (
	histogramBins = 20
	// candidates is how many of a sample's commonest values are counted in the whole table.
	candidates = 200
)

// spread is what a second pass learns about a column: how many values fall
// between each two edges or, for strings, equal each of some candidates.
type spread struct {
	edges  *column.Vector
	counts []int64

	candidates *tally
	values     *values
}

func newSpread(s *summary) *spread {
	if s.valueType.Kind != column.KindString {
		edges := edgesBetween(s.extremes)
		return &spread{edges: edges, counts: make([]int64, edges.Len()-1)}
	}
	var likely column.Vector
	likely.Gather(s.sample.values, s.sample.commonest(candidates))
	p := &spread{candidates: newTally(s.valueType), values: newValues(s.valueType)}
	p.values.set(&likely)
	p.candidates.add(p.values, make([]int64, likely.Len()))
	p.counts = p.candidates.counts
	return p
}

// edgesBetween cuts the span of two different values into bins of one width; the last may be narrower.
func edgesBetween(extremes *column.Vector) *column.Vector {
	edges := column.NewVector(extremes.Type)
	if extremes.Type.Kind == column.KindFloat {
		least, greatest := extremes.Floats()[0], extremes.Floats()[1]
		width := greatest/histogramBins - least/histogramBins
		edges.AppendFloat(least)
		for edge := least + width; edges.Len() < histogramBins && edge < greatest && edge > edges.Floats()[edges.Len()-1]; edge += width {
			edges.AppendFloat(edge)
		}
	} else {
		span := uint64(extremes.Ints[1] - extremes.Ints[0])
		width := (span-1)/histogramBins + 1
		for bin := range (span-1)/width + 1 {
			edges.AppendInt(extremes.Ints[0] + int64(bin*width))
		}
	}
	edges.AppendRow(extremes, 1)
	return edges
}

func (p *spread) add(v *column.Vector, _ int64) {
	switch v.Type.Kind {
	case column.KindString:
		p.values.load(v)
		p.candidates.numbers = p.candidates.keys.Find(p.values.keys, p.values.hashes, p.candidates.numbers)
		for _, number := range p.candidates.numbers {
			if number >= 0 {
				p.counts[number]++
			}
		}
	case column.KindFloat:
		countBins(v.Floats(), v.Nulls, p.edges.Floats(), p.counts)
	default:
		countBins(v.Ints, v.Nulls, p.edges.Ints, p.counts)
	}
}

func countBins[T cmp.Ordered](values []T, nulls column.Bitmap, edges []T, counts []int64) {
	least, inner, greatest := edges[0], edges[1:len(edges)-1], edges[len(edges)-1]
	for row, value := range values {
		if least <= value && value <= greatest && !nulls.Has(row) {
			bin, onEdge := slices.BinarySearch(inner, value)
			if onEdge {
				bin++
			}
			counts[bin]++
		}
	}
}

func (p *spread) merge(other *spread) {
	for i, count := range other.counts {
		p.counts[i] += count
	}
}

func (p *spread) describe(profile *ColumnProfile, formatter *cell.Formatter) {
	if p.candidates != nil {
		// A value that is in the sample but hardly anywhere else is not a top value.
		profile.Top = slices.DeleteFunc(p.candidates.top(formatter), func(value Frequency) bool { return value.Rows < 2 })
		return
	}
	for bin, rows := range p.counts {
		profile.Histogram = append(profile.Histogram, Bin{From: shown(formatter, p.edges, bin), To: shown(formatter, p.edges, bin+1), Rows: rows})
	}
}
