package figures

import (
	"fmt"
	"math"

	"github.com/runnel-etl/runnel/pkg/column"
)

// Finite reports whether a value is neither NaN nor an infinity.
func Finite(value float64) bool { return math.Abs(value) <= math.MaxFloat64 }

// SetFloats replaces the contents of a float vector with a stored vector of numbers or bools. A null gives 0.
func SetFloats(into, values *column.Vector) {
	if into.Ints = append(into.Ints[:0], values.Ints...); values.Type.Kind == column.KindFloat {
		return
	}
	floats, one := into.Floats(), float64(column.PowersOfTen[values.Type.Scale])
	for row, units := range values.Ints {
		floats[row] = float64(units) / one
	}
}

// CheckFinite returns an error if the vector of the named field holds a NaN or an infinity.
func CheckFinite(name string, values *column.Vector) error {
	if values.Type.Kind != column.KindFloat {
		return nil
	}
	for _, value := range values.Floats() {
		if !Finite(value) {
			return fmt.Errorf("field %q holds %v: leave out such rows first, or make the value null", name, value)
		}
	}
	return nil
}

// Dot returns the sum of the products of two lists. Unlike gonum's, it rounds the same on every processor.
func Dot(a, b []float64) float64 {
	var even, odd float64
	b = b[:len(a)]
	for i := 1; i < len(a); i += 2 {
		even += float64(a[i-1] * b[i-1])
		odd += float64(a[i] * b[i])
	}
	if last := len(a) - 1; last%2 == 0 {
		even += float64(a[last] * b[last])
	}
	return even + odd
}
