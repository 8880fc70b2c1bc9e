package learn

import (
	"math"

	"github.com/runnel-etl/runnel/pkg/nodes/internal/figures"
)

// leastRange is the least by which a field's values may differ, if they do, for their squares to keep their digits.
const leastRange = 1e-100

// moments describes one field's numbers.
type moments struct {
	figures.Spread
	Min, Max float64
}

// momentsOf overwrites the values.
func momentsOf(values []float64) moments {
	if len(values) == 0 {
		return moments{}
	}
	least, most := values[0], values[0]
	for _, value := range values {
		if value < least {
			least = value
		}
		if value > most {
			most = value
		}
	}
	return moments{Spread: figures.Centre(values), Min: least, Max: most}
}

func (m *moments) merge(other moments) {
	if m.Count == 0 {
		*m = other
	} else if other.Count > 0 {
		m.Merge(other.Spread)
		m.Min, m.Max = min(m.Min, other.Min), max(m.Max, other.Max)
	}
}

func (m *moments) variance() float64 { return m.Squares / m.Count }

// standard returns the mean and the standard deviation, which is 1 for a constant, as in scikit-learn.
func (m *moments) standard() (mean, scale float64) {
	if m.Min == m.Max {
		return m.Mean(), 1
	}
	return m.Mean(), math.Sqrt(m.variance())
}
