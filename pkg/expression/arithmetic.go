package expression

import (
	"math"
	"math/bits"

	"github.com/runnel-etl/runnel/pkg/column"
)

// Each operation has a loop of its own: a call per row would cost more than the
// operation, and no compiler can fuse a multiplication with an addition in another loop.

func add(a, b int64) (sum int64, fits bool) {
	sum = a + b
	return sum, (a^sum)&(b^sum) >= 0
}

func subtract(a, b int64) (difference int64, fits bool) {
	difference = a - b
	return difference, (a^b)&(a^difference) >= 0
}

func multiply(a, b int64) (product int64, fits bool) {
	high, low := bits.Mul64(uint64(a), uint64(b))
	signedHigh := int64(high) - (a>>63)&b - (b>>63)&a
	return int64(low), signedHigh == int64(low)>>63
}

func addInts(out *column.Vector, arguments []operand, count int) *failure {
	results, left, right := ints(out, count), arguments[0].Ints[:count], arguments[1].Ints[:count]
	for i := range results {
		var fits bool
		if results[i], fits = add(left[i], right[i]); !fits {
			return failAt(i, errIntOverflow)
		}
	}
	return nil
}

func subtractInts(out *column.Vector, arguments []operand, count int) *failure {
	results, left, right := ints(out, count), arguments[0].Ints[:count], arguments[1].Ints[:count]
	for i := range results {
		var fits bool
		if results[i], fits = subtract(left[i], right[i]); !fits {
			return failAt(i, errIntOverflow)
		}
	}
	return nil
}

func multiplyInts(out *column.Vector, arguments []operand, count int) *failure {
	results, left, right := ints(out, count), arguments[0].Ints[:count], arguments[1].Ints[:count]
	for i := range results {
		var fits bool
		if results[i], fits = multiply(left[i], right[i]); !fits {
			return failAt(i, errIntOverflow)
		}
	}
	return nil
}

func divideInts(out *column.Vector, arguments []operand, count int) *failure {
	results, left, right := ints(out, count), arguments[0].Ints[:count], arguments[1].Ints[:count]
	for i := range results {
		switch {
		case right[i] == 0:
			return failAt(i, errDivisionByZero)
		case right[i] == -1 && left[i] == math.MinInt64:
			return failAt(i, errIntOverflow)
		}
		results[i] = left[i] / right[i]
	}
	return nil
}

func remainderInts(out *column.Vector, arguments []operand, count int) *failure {
	results, left, right := ints(out, count), arguments[0].Ints[:count], arguments[1].Ints[:count]
	for i := range results {
		if right[i] == 0 {
			return failAt(i, errDivisionByZero)
		}
		results[i] = left[i] % right[i]
	}
	return nil
}

func negateInts(out *column.Vector, arguments []operand, count int) *failure {
	results := ints(out, count)
	for i, value := range arguments[0].Ints {
		if value == math.MinInt64 {
			return failAt(i, errIntOverflow)
		}
		results[i] = -value
	}
	return nil
}

func addFloats(out *column.Vector, arguments []operand, count int) *failure {
	results, left, right := floats(out, count), arguments[0].Floats()[:count], arguments[1].Floats()[:count]
	for i := range results {
		results[i] = left[i] + right[i]
	}
	return nil
}

func subtractFloats(out *column.Vector, arguments []operand, count int) *failure {
	results, left, right := floats(out, count), arguments[0].Floats()[:count], arguments[1].Floats()[:count]
	for i := range results {
		results[i] = left[i] - right[i]
	}
	return nil
}

func multiplyFloats(out *column.Vector, arguments []operand, count int) *failure {
	results, left, right := floats(out, count), arguments[0].Floats()[:count], arguments[1].Floats()[:count]
	for i := range results {
		results[i] = left[i] * right[i]
	}
	return nil
}

func divideFloats(out *column.Vector, arguments []operand, count int) *failure {
	results, left, right := floats(out, count), arguments[0].Floats()[:count], arguments[1].Floats()[:count]
	for i := range results {
		results[i] = left[i] / right[i]
	}
	return nil
}

var negateFloats = mapFloats(func(value float64) float64 { return -value })

func mapFloats(f func(float64) float64) kernel {
	return func(out *column.Vector, arguments []operand, count int) *failure {
		results := floats(out, count)
		for i, value := range arguments[0].Floats() {
			results[i] = f(value)
		}
		return nil
	}
}
