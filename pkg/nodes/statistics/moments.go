package statistics

import (
	"math"
	"slices"

	"github.com/runnel-etl/runnel/pkg/column"
	"github.com/runnel-etl/runnel/pkg/nodes/internal/figures"
)

// moments is what a correlation needs to know of some pairs of values.
type moments struct {
	x, y figures.Spread
	// products sums those of each pair's distances from the two means.
	products float64
}

// momentsSchema has a column for each of fields.
var momentsSchema = slices.Repeat(column.Schema{{Type: column.Float}}, len(new(moments).fields()))

func (m *moments) fields() [9]*float64 {
	return [...]*float64{&m.products, &m.x.Count, &m.x.Origin, &m.x.Offset, &m.x.Squares, &m.y.Count, &m.y.Origin, &m.y.Offset, &m.y.Squares}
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

func (m *moments) absorb(other moments) {
	x, weight := m.x.Merge(other.x)
	y, _ := m.y.Merge(other.y)
	m.products = m.products + other.products + float64(x*y*weight)
}

// pearson returns the coefficient, or nil if either side is constant.
func (m *moments) pearson() any {
	if m.x.Squares == 0 || m.y.Squares == 0 {
		return nil
	}
	return min(max(m.products/m.x.Squares*(math.Sqrt(m.x.Squares)/math.Sqrt(m.y.Squares)), -1), 1)
}

// block is a few thousand values of a column and, unless it has nulls, their spread and distances from their mean.
type block struct {
	spread          figures.Spread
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
	b.centred = append(b.centred[:0], b.values...)
	b.spread = figures.Centre(b.centred)
}

func momentsOf(x, y *block) moments {
	return moments{x: x.spread, y: y.spread, products: figures.Dot(x.centred, y.centred)}
}
