package figures

// Spread describes some numbers in a form that can be merged. Large values that
// are close together lose nothing in it, and equal values have no spread at all.
type Spread struct {
	Count float64
	// Origin is the first value, and Offset the mean's distance from it.
	Origin, Offset float64
	// Squares is the sum of squared distances from the mean.
	Squares float64
}

// Centre replaces each value with its distance from their mean, and returns their spread.
func Centre(values []float64) Spread {
	if len(values) == 0 {
		return Spread{}
	}
	origin, sum := values[0], 0.0
	for _, value := range values {
		sum += value - origin
	}
	offset := sum / float64(len(values))
	for i, value := range values {
		values[i] = value - origin - offset
	}
	return Spread{Count: float64(len(values)), Origin: origin, Offset: offset, Squares: Dot(values, values)}
}

// Mean returns the mean of the numbers.
func (s *Spread) Mean() float64 { return s.Origin + s.Offset }

// Merge adds other numbers, by the formula of Chan, Golub and LeVeque. It returns the
// gap between the two means and that gap's weight, which a sum of products needs too.
func (s *Spread) Merge(other Spread) (gap, weight float64) {
	if s.Count == 0 {
		*s = other
	} else if other.Count > 0 {
		share := other.Count / (s.Count + other.Count)
		gap, weight = (other.Origin-s.Origin)+(other.Offset-s.Offset), float64(s.Count*share)
		s.Count += other.Count
		s.Offset += float64(gap * share)
		s.Squares += other.Squares + float64(gap*gap*weight)
	}
	return gap, weight
}
