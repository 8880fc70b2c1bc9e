package statistics

import (
	"math"
	"slices"

	"github.com/runnel-etl/runnel/pkg/column"
	"github.com/runnel-etl/runnel/pkg/nodes/internal/figures"
)

// Products are wrapped in float64 here so that no compiler fuses them with a sum.

// spread holds the mean of some values, as a distance from the first of them, and
// their squared distances from it. So large values that are close together lose
// nothing, and equal values have no spread at all.
type spread struct{ origin, mean, squares float64 }

// moments is what a correlation needs to know of some pairs of values.
type moments struct {
	count, products float64
	x, y            spread
}

// momentsSchema has a column for each of fields.
var momentsSchema = slices.Repeat(column.Schema{{Type: column.Float}}, len(new(moments).fields()))

func (m *moments) fields() [8]*float64 {
	return [...]*float64{&m.count, &m.products, &m.x.origin, &m.x.mean, &m.x.squares, &m.y.origin, &m.y.mean, &m.y.squares}
}

func (m *moments) appendTo(partials *column.Batch) {
	for i, field := range m.fields() {
		partials.Columns[i].AppendFloat(*field)
	}
	partials.Rows++
}

func momentsAt(partials *column.Batch, row int) (m moments) {
	for i, field := range m.fields() {
		*field = partials.Columns[i].Floats()[row]
	}
	return m
}

// absorb is Chan's update.
func (m *moments) absorb(other moments) {
	if m.count == 0 {
		*m = other
	} else if other.count > 0 {
		share := other.count / (m.count + other.count)
		weight := float64(m.count * share)
		x, y := m.x.absorb(other.x, share, weight), m.y.absorb(other.y, share, weight)
		m.count, m.products = m.count+other.count, m.products+other.products+float64(x*y*weight)
	}
}

func (s *spread) absorb(other spread, share, weight float64) (distance float64) {
	distance = (other.origin - s.origin) + (other.mean - s.mean)
	s.mean += float64(distance * share)
	s.squares += other.squares + float64(distance*distance*weight)
	return distance
}

// pearson returns the coefficient, or nil if either side is constant.
func (m *moments) pearson() any {
	if m.x.squares == 0 || m.y.squares == 0 {
		return nil
	}
	return min(max(m.products/m.x.squares*(math.Sqrt(m.x.squares)/math.Sqrt(m.y.squares)), -1), 1)
}

// block is a few thousand values of a column and, unless it has nulls, their spread and distances from their mean.
type block struct {
	spread
	loaded          column.Vector
	values, centred []float64
	hasNulls        bool
}

func (b *block) load(values *column.Vector) {
	// The scale of a decimal does not change a correlation, and its units are exact.
	units := *values
	units.Type.Scale = 0
	figures.SetFloats(&b.loaded, &units)
	b.values = b.loaded.Floats()
	if b.hasNulls = countNulls(values) > 0; !b.hasNulls {
		b.centre()
	}
}

// pick makes b some rows of another block, and returns it.
func (b *block) pick(source *block, rows []int32) *block {
	b.values = column.Resize(b.values, len(rows))
	for i, row := range rows {
		b.values[i] = source.values[row]
	}
	b.centre()
	return b
}

func (b *block) centre() {
	if b.centred = column.Resize(b.centred, len(b.values)); len(b.values) == 0 {
		return
	}
	origin, sum := b.values[0], 0.0
	for _, value := range b.values {
		sum += value - origin
	}
	mean := sum / float64(len(b.values))
	for i, value := range b.values {
		b.centred[i] = value - origin - mean
	}
	b.spread = spread{origin: origin, mean: mean, squares: figures.Dot(b.centred, b.centred)}
}

func momentsOf(x, y *block) moments {
	return moments{count: float64(len(x.centred)), products: figures.Dot(x.centred, y.centred), x: x.spread, y: y.spread}
}
