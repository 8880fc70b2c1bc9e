package learn

import "math"

// moments describes some numbers in a form that stays exact when their mean dwarfs their spread.
type moments struct {
	Count, Mean, Min, Max float64
	// Squares is the sum of squared distances from the mean.
	Squares float64
}

func momentsOf(values []float64) moments {
	if len(values) == 0 {
		return moments{}
	}
	origin := values[0]
	sum, least, most := 0.0, origin, origin
	for _, value := range values {
		sum += value - origin
		if value < least {
			least = value
		}
		if value > most {
			most = value
		}
	}
	mean, squares := origin+sum/float64(len(values)), 0.0
	for _, value := range values {
		squares += float64((value - mean) * (value - mean))
	}
	return moments{Count: float64(len(values)), Mean: mean, Min: least, Max: most, Squares: squares}
}

// merge adds other numbers, by the formula of Chan, Golub and LeVeque.
func (m *moments) merge(other moments) {
	if m.Count == 0 {
		*m = other
		return
	}
	if other.Count == 0 {
		return
	}
	gap, share := other.Mean-m.Mean, other.Count/(m.Count+other.Count)
	m.Squares += other.Squares + float64(gap*gap*m.Count*share)
	m.Mean += float64(gap * share)
	m.Count, m.Min, m.Max = m.Count+other.Count, min(m.Min, other.Min), max(m.Max, other.Max)
}

func (m *moments) variance() float64 { return m.Squares / m.Count }

// standard returns the mean and the standard deviation, which is 1 for a constant, as in scikit-learn.
func (m *moments) standard() (mean, scale float64) {
	if scale = math.Sqrt(m.variance()); scale < 1e-100 {
		scale = 1
	}
	return m.Mean, scale
}
