package inspect

import (
	"math"
	"math/big"
	"math/bits"
	"strconv"

	"github.com/runnel-etl/runnel/pkg/column"
	"github.com/shopspring/decimal"
)

// int128 holds the sum of any number of int64s that a table can have.
type int128 struct {
	high int64
	low  uint64
}

func (n *int128) add(other int128) {
	var carry uint64
	n.low, carry = bits.Add64(n.low, other.low, 0)
	n.high += other.high + int64(carry)
}

func widen(value int64) int128 { return int128{high: value >> 63, low: uint64(value)} }

func (n int128) big() *big.Int {
	value := big.NewInt(n.high)
	return value.Add(value.Lsh(value, 64), new(big.Int).SetUint64(n.low))
}

// A float is its mantissa times two to the power of its exponent less floatBias.
const (
	floatExponents = 2047
	floatBias      = 1075
)

// splitFloat takes a float's bits apart. The exponent is floatExponents for a NaN or an infinity.
func splitFloat(word int64) (mantissa, exponent int64) {
	mantissa, exponent = word&(1<<52-1), word>>52&floatExponents
	if exponent > 0 {
		mantissa |= 1 << 52
	}
	if word < 0 {
		mantissa = -mantissa
	}
	return mantissa, max(exponent, 1)
}

// sum adds numbers with no rounding, so that their order does not matter. Floats
// are added as integers, one for each exponent. A null holds 0 and so adds nothing.
type sum struct {
	valueType column.Type
	units     []int128
	// nonFinite is the sum of the NaNs and infinities.
	nonFinite float64
}

func newSum(t column.Type) *sum {
	if t.Kind == column.KindFloat {
		return &sum{valueType: t, units: make([]int128, floatExponents)}
	}
	return &sum{valueType: t, units: make([]int128, 1)}
}

func (s *sum) add(v *column.Vector, _ int64) {
	if s.valueType.Kind != column.KindFloat {
		total := s.units[0]
		for _, value := range v.Ints {
			total.add(widen(value))
		}
		s.units[0] = total
		return
	}
	for _, word := range v.Ints {
		if mantissa, exponent := splitFloat(word); exponent == floatExponents {
			s.nonFinite += math.Float64frombits(uint64(word))
		} else {
			s.units[exponent].add(widen(mantissa))
		}
	}
}

func (s *sum) merge(other *sum) {
	for i := range s.units {
		s.units[i].add(other.units[i])
	}
	s.nonFinite += other.nonFinite
}

// number is an exact value, and how to show it.
type number struct {
	value     *big.Rat
	nonFinite float64
	float     bool
	places    int32
}

func (s *sum) number() number {
	total := new(big.Int)
	for exponent, units := range s.units {
		if units != (int128{}) {
			total.Add(total, new(big.Int).Lsh(units.big(), uint(exponent)))
		}
	}
	float, unit := s.valueType.Kind == column.KindFloat, big.NewInt(column.PowersOfTen[s.valueType.Scale])
	if float {
		unit.Lsh(unit, floatBias)
	}
	return number{value: new(big.Rat).SetFrac(total, unit), nonFinite: s.nonFinite, float: float, places: int32(s.valueType.Scale)}
}

func (n number) minus(other number) number {
	return number{
		value: new(big.Rat).Sub(n.value, other.value), nonFinite: n.nonFinite - other.nonFinite,
		float: n.float || other.float, places: max(n.places, other.places),
	}
}

// meanPlaces is how many more places a mean has than its column.
const meanPlaces = 6

func (n number) over(count int64) number {
	n.value, n.places = new(big.Rat).Quo(n.value, big.NewRat(count, 1)), n.places+meanPlaces
	return n
}

// String rounds once: to the nearest float, or half away from zero to the number's places.
func (n number) String() string {
	if !n.float {
		return decimal.NewFromBigRat(n.value, n.places).StringFixed(n.places)
	}
	value, _ := n.value.Float64()
	if n.nonFinite != 0 {
		value = n.nonFinite
	}
	if size := math.Abs(value); 1e-6 <= size && size < 1e21 {
		return strconv.FormatFloat(value, 'f', -1, 64)
	}
	return strconv.FormatFloat(value, 'g', -1, 64)
}
