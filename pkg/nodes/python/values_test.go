package python_test

import (
	"math"
	"math/rand/v2"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/runnel-etl/runnel/pkg/column"
	"github.com/runnel-etl/runnel/pkg/nodes/python"
	"github.com/shopspring/decimal"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const valuesCode = `
import enum, decimal, fractions
class Level(enum.IntEnum): HIGH = 3
class Color(str, enum.Enum): RED = "red"
class Money(float): pass
def same(x): return x
def show(x): return ascii(x)
def value(text): return eval(text)
`

func TestValuesComeBackUnchanged(t *testing.T) {
	pool := newPool(t, python.Options{})
	texts := []any{"", `it's "q"`, `a\nb\`, "line\nbreak\r\n", "'+__import__('os').abort()+'", "r.a p.b", "é😀\u2028", strings.Repeat("x", 3<<20)}
	for name, input := range map[string]*column.Vector{
		"strings":     column.Of(column.String, texts...),
		"only empty":  column.Of(column.String, ""),
		"with NULs":   column.Of(column.String, append(texts, "a\x00b", "\x00")...),
		"bools":       column.Of(column.Bool, true, false),
		"dates":       column.Of(column.Date, int64(86400000), column.ZeroDatetime),
		"null texts":  column.Of(column.String.OrNull(), "", nil, "a"),
		"null ints":   column.Of(column.Int.OrNull(), nil, int64(0), int64(5), nil),
		"null bools":  column.Of(column.Bool.OrNull(), false, nil),
		"null money":  column.Of(column.Decimal2.OrNull(), int64(150), nil),
		"null dates":  column.Of(column.Date.OrNull(), nil, int64(0)),
		"null times":  column.Of(column.Datetime.OrNull(), nil, int64(1)),
		"ints":        {Type: column.Int, Ints: []int64{0, -1, 1 << 31, -1<<31 - 1, 1<<53 + 1, math.MaxInt64, math.MinInt64}},
		"floats":      column.Of(column.Float, 0.1234567890123, math.Copysign(0, -1), 5e-324, math.MaxFloat64, 3.0),
		"decimals":    cents(0, 1, -1, 1200, 999_999_999_999_999, 1e15+50, 999_999_999_999_999_900, -123_456_789_012_345_600),
		"datetimes":   {Type: column.Datetime, Ints: []int64{column.ZeroDatetime, -1, 1614834367123, 253402300799999}},
		"many blocks": count(3*column.BatchRows + 5),
	} {
		t.Run(name, func(t *testing.T) {
			kind := input.Type.String()
			fields := []string{"x " + kind + " = same(r.a)", "y " + kind + " columns = same(r.a)", "z " + kind + " = r.a"}
			rows := job{code: []string{valuesCode}, fields: fields, input: []*column.Vector{input}}.values(t, pool)
			require.Len(t, rows, input.Len())
			for field := range fields {
				got := column.NewVector(input.Type)
				for _, row := range rows {
					got.AppendValue(row[field])
				}
				assert.Equal(t, input.Ints, got.Ints)
				assert.Equal(t, input.Offsets, got.Offsets)
				assert.Equal(t, input.Bytes, got.Bytes)
			}
		})
	}
}

func TestWhatPythonReceives(t *testing.T) {
	pool := newPool(t, python.Options{})
	for want, input := range map[string]*column.Vector{
		`'a\\n\n'`:                        column.Of(column.String, "a\\n\n"),
		"9007199254740993":                column.Of(column.Int, int64(1<<53+1)),
		"0.123456789":                     column.Of(column.Float, 0.123456789),
		"2.0":                             column.Of(column.Float, 2.0),
		"nan":                             column.Of(column.Float, math.NaN()),
		"12":                              cents(1200),
		"-12.1":                           cents(-1210),
		"True":                            column.Of(column.Bool, true),
		"'2021-03-04T05:06:07.000+00:00'": column.Of(column.Datetime, time.Date(2021, 3, 4, 5, 6, 7, 0, time.UTC)),
	} {
		got := job{code: []string{valuesCode}, fields: []string{"x string = show(r.a)"}, input: []*column.Vector{input}}.rows(t, pool)
		assert.Equal(t, []string{want}, got)
	}
}

func TestDecimalThatNoFloatHolds(t *testing.T) {
	pool := newPool(t, python.Options{})
	input := []*column.Vector{cents(1, 123_456_789_012_345_678)}
	err := job{code: []string{valuesCode}, fields: []string{"x decimal2 = same(r.a)"}, input: input}.failure(t, pool)
	assert.ErrorContains(t, err, "passing r.a to Python, row 2 of the batch: a float cannot hold")
	assert.ErrorContains(t, err, "r.a = 1234567890123456.78")
	assert.Equal(t, []string{"0.01", "1234567890123456.78"}, job{fields: []string{"x decimal2 = r.a"}, input: input}.rows(t, pool))
}

func returning(code, kind, value string) job {
	return job{code: []string{code}, fields: []string{"x " + kind + " = value(r.a)"}, input: []*column.Vector{column.Of(column.String, value)}}
}

func TestResultsThatConvert(t *testing.T) {
	pool := newPool(t, python.Options{})
	for _, c := range [][3]string{
		{"int", "7.9", "7"}, {"int", "-7.9", "-7"}, {"int", "Level.HIGH", "3"}, {"int", "decimal.Decimal('-9007199254740993.9')", "-9007199254740993"},
		{"float", "3", "3"}, {"float", "10**30", "1e+30"}, {"float", "Money(1.5)", "1.5"}, {"float", "decimal.Decimal('0.1')", "0.1"},
		{"decimal2", "2.675", "2.68"}, {"decimal2", "-1.005", "-1.01"}, {"decimal2", "1.0049999999999997", "1"}, {"decimal2", "5", "5"},
		{"decimal2", "decimal.Decimal('1234567890123456.785')", "1234567890123456.79"}, {"decimal2", "decimal.Decimal('1e-900')", "0"},
		{"string", "Color.RED", "red"}, {"bool", "1 < 2", "true"},
		{"datetime", "'2021-03-04T05:06:07.123-03:30'", "2021-03-04 08:36:07.123 +0000 UTC"},
	} {
		assert.Equal(t, []string{c[2]}, returning(valuesCode, c[0], c[1]).rows(t, pool), c)
	}
}

func TestResultsThatFail(t *testing.T) {
	for _, c := range [][3]string{
		{"int", "None", "None, but a number"}, {"int", "'12'", "'12' (str), but a number"}, {"int", "True", "True, but a number"},
		{"int", "2**63", "9223372036854775808, which is too large"}, {"int", "-2**63-1", "-9223372036854775809, which is too large"},
		{"int", "2.0**63", "9.223372036854776e+18, which is too large"}, {"float", "2**100000", "an int of 100001 bits, which is too large"},
		{"float", "float('nan')", "NaN, but a finite"}, {"decimal2", "-float('inf')", "-Inf, but a finite"},
		{"decimal2", "decimal.Decimal('NaN')", "NaN, but a finite"}, {"decimal2", "10**16", "10000000000000000, which is too large"},
		{"decimal2", "1e16", "1e+16, which is too large"}, {"float", "[1.5]", "[1.5] (list), but a number"},
		{"bool", "1", "1, but a bool"}, {"bool", "None", "None, but a bool"},
		{"string", "b'x'", "b'x' (bytes), but a str"}, {"string", `'\ud800'`, `'\ud800' (str), which is not valid Unicode`},
		{"datetime", "''", `"", but a datetime`}, {"datetime", "'2021-03-04T05:06:07.000Z'", `"2021-03-04T05:06:07.000Z", but a datetime`},
		{"datetime", "'2021-02-30T05:06:07.000+00:00'", `"2021-02-30T05:06:07.000+00:00", but a datetime`},
	} {
		t.Run(c[0]+" "+c[1], func(t *testing.T) {
			t.Parallel()
			err := returning(valuesCode, c[0], c[1]).failure(t, newPool(t, python.Options{}))
			assert.ErrorContains(t, err, `field "x" = value(r.a), row 1 of the batch: the result is `+c[2])
			assert.ErrorContains(t, err, "(where r.a = ")
		})
	}
}

func TestNumPyResults(t *testing.T) {
	pool := newPool(t, python.Options{})
	if exec.Command("python3", "-c", "import numpy").Run() != nil {
		t.Skip("python3 does not have the optional package numpy")
	}
	const code = "import numpy as np\n" + valuesCode
	for _, c := range [][3]string{
		{"int", "np.int64(2**53+1)", "9007199254740993"}, {"float", "np.float64(0.1)", "0.1"}, {"bool", "np.bool_(1)", "true"},
		{"decimal2", "np.float32(2.675)", "2.68"}, {"string", "np.str_('x')", "x"},
	} {
		assert.Equal(t, []string{c[2]}, returning(code, c[0], c[1]).rows(t, pool), c)
	}
	assert.ErrorContains(t, returning(code, "int", "np.timedelta64(5, 'ns')").failure(t, pool), "(timedelta64), but a number")
	assert.ErrorContains(t, returning(code, "int", "np.array([1])").failure(t, pool), "(ndarray), but a number")
	whole := job{code: []string{code}, fields: []string{"x int columns = np.cumsum(r.a)"}, input: []*column.Vector{count(4)}}
	assert.Equal(t, []string{"0", "1", "3", "6"}, whole.rows(t, pool))
}

func TestFloatsRoundFromTheirShortestText(t *testing.T) {
	random, input := rand.New(rand.NewPCG(1, 2)), column.NewVector(column.Float)
	for range 10_000 {
		half := float64(random.Int64N(column.PowersOfTen[1+random.IntN(16)])*5) / 1000
		for _, value := range []float64{half, -half, math.Nextafter(half, 0), math.Nextafter(half, 1e300), half * random.Float64()} {
			input.AppendFloat(value)
		}
	}
	rows := job{fields: []string{"x decimal2 = r.a"}, input: []*column.Vector{input}}.values(t, newPool(t, python.Options{}))
	for row, value := range input.Floats() {
		if want := decimal.NewFromFloat(value).Round(2); !want.Equal(rows[row][0].(decimal.Decimal)) {
			t.Fatalf("%v became %v, not %v", value, rows[row][0], want)
		}
	}
}
