package inspect

import (
	"math"
	"time"

	"github.com/runnel-etl/runnel/pkg/column"
	"github.com/runnel-etl/runnel/pkg/format/cell"
)

const (
	histogramBins = 20
	// gridCells is enough for bins of whole cells to be within a percent of equal width.
	gridCells = 4096
	dayMillis = int64(24 * time.Hour / time.Millisecond)
)

// grid counts numbers or times in narrow cells, of which bins are made once the
// extremes are known. A cell is 2^shift units wide and starts at a multiple of that,
// so doubling the width joins cells in pairs. The counts thus stay exact, and end
// the same in whatever order the values come.
type grid struct {
	valueType column.Type
	shift     int64
	// counts starts at the cell first. It is nil until there is a value.
	first  int64
	counts []int64
}

// cell returns the cell of a finite value. That of a float needs a shift of at least its exponent.
func (g *grid) cell(word int64) int64 {
	switch {
	case g.valueType.Kind == column.KindFloat:
		mantissa, exponent := splitFloat(word)
		return mantissa >> (g.shift - exponent)
	case g.valueType.DateOnly:
		return word / dayMillis >> g.shift
	}
	return word >> g.shift
}

// cover makes the cells just wide enough to span the extremes, which take in all values so far.
func (g *grid) cover(extremes *column.Vector) {
	old, least, greatest := *g, extremes.Ints[0], extremes.Ints[1]
	if g.valueType.Kind == column.KindFloat {
		_, low := splitFloat(least)
		_, high := splitFloat(greatest)
		g.shift = max(g.shift, low, high)
	}
	for uint64(g.cell(greatest)-g.cell(least)) >= gridCells {
		g.shift++
	}
	if g.first = g.cell(least); g.counts == nil || g.shift != old.shift || g.first != old.first {
		g.counts = make([]int64, gridCells)
		g.merge(&old)
	}
}

// add counts values that have no nulls, and that the grid covers.
func (g *grid) add(v *column.Vector) {
	float := g.valueType.Kind == column.KindFloat
	for _, word := range v.Ints {
		if !float || finite(math.Float64frombits(uint64(word))) {
			g.counts[g.cell(word)-g.first]++
		}
	}
}

// merge adds the counts of a grid whose values this one covers.
func (g *grid) merge(other *grid) {
	for i, count := range other.counts {
		if count > 0 {
			g.counts[(other.first+int64(i))>>(g.shift-other.shift)-g.first] += count
		}
	}
}

// appendStart adds the value at which a cell starts.
func (g *grid) appendStart(edges *column.Vector, cell int64) {
	switch {
	case g.valueType.Kind == column.KindFloat:
		edges.AppendFloat(math.Ldexp(float64(cell), int(g.shift)-floatBias))
	case g.valueType.DateOnly:
		edges.AppendInt(cell << g.shift * dayMillis)
	default:
		edges.AppendInt(cell << g.shift)
	}
}

// bins cuts the span of the extremes into bins of as many cells each; the last may differ.
func (g *grid) bins(extremes *column.Vector, formatter *cell.Formatter) []Bin {
	span := max(g.cell(extremes.Ints[1])-g.first, 1)
	width := (span-1)/histogramBins + 1
	bins, edges := make([]Bin, (span-1)/width+1), column.NewVector(extremes.Type)
	edges.AppendRow(extremes, 0)
	for bin := 1; bin < len(bins); bin++ {
		g.appendStart(edges, g.first+int64(bin)*width)
	}
	edges.AppendRow(extremes, 1)
	for i := range bins {
		bins[i].From, bins[i].To = shown(formatter, edges, i), shown(formatter, edges, i+1)
	}
	for i, count := range g.counts {
		bins[min(i/int(width), len(bins)-1)].Rows += count
	}
	return bins
}
