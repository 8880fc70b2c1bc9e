package cell

import (
	"fmt"
	"math"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/shopspring/decimal"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/runnel-etl/runnel/pkg/column"
)

// checkFormats compares the text of each value of v, under each format, with the oracle's.
func checkFormats(t *testing.T, valueType column.Type, v *column.Vector, oracle func(string, any) string, formats ...string) {
	t.Helper()
	for _, format := range formats {
		f, err := NewFormatter(valueType, format)
		require.NoError(t, err)
		texts := f.Texts(v, new(column.Vector))
		require.Equal(t, v.Len(), texts.Len())
		for row := range v.Len() {
			want := oracle(format, v.Value(row))
			if got := string(f.Append([]byte("é"), v, row)); got != "é"+want || texts.View(row) != want {
				t.Fatalf("%v under %q: got %q and %q, want %q", v.Value(row), format, got, texts.View(row), want)
			}
		}
	}
}

func sprintf(format string, value any) string { return fmt.Sprintf(format, value) }

func randomInt(random *rand.Rand) int64 { return int64(random.Uint64()) >> random.IntN(64) }

func TestFormatsAgreeWithPackageFmt(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 3))
	ints := column.Of(column.Int, int64(math.MinInt64), int64(math.MaxInt64))
	for _, power := range column.PowersOfTen {
		ints.Ints = append(ints.Ints, power, power-1, -power)
	}
	floats := column.Of(column.Float, 0.0, math.Copysign(0, -1), math.NaN(), math.Inf(1), math.Inf(-1),
		2.675, -0.001, 1e21, 1e20, 1e-4, 1e-5, 1e6, 999999.5)
	for range 3000 {
		ints.AppendInt(randomInt(random))
		floats.AppendFloat(math.Ldexp(float64(randomInt(random)), -random.IntN(70)))
		floats.AppendFloat(float64(random.IntN(20000)-10000) / []float64{8, 1000, 128}[random.IntN(3)])
	}
	checkFormats(t, column.Int, ints, sprintf, "%d", "%v", "%05d", "%05v", "%8d", "%-8d|", "%+d", "%x", "%.3d", "#%d%%!", "%[1]d/%[1]d")
	checkFormats(t, column.Float, floats, sprintf,
		"%f", "%.2f", "%.0f", "%.f", "%.9f", "%.18f", "%.25f", "%v", "%9v", "%.3v", "%g", "%e", "$%10.2f", "%-9.1f", "%08.2f")
	checkFormats(t, column.Bool, column.Of(column.Bool, true, false), sprintf, "%t", "%v", "%6t")
	checkFormats(t, column.String, column.Of(column.String, "", "né", "a rather long text", "%d"), sprintf,
		"%s", "%v", "%10s", "%-10s", "%010s", "%.2s", "%q", "<%s>")
}

func TestDecimalFormats(t *testing.T) {
	random := rand.New(rand.NewPCG(4, 4))
	oracle := func(format string, value any) string {
		return fmt.Sprintf(format, value.(decimal.Decimal).StringFixed(2))
	}
	for _, scale := range []uint8{0, 2, 3, 16} {
		v := column.NewVector(column.Type{Kind: column.KindDecimal, Scale: scale})
		for range 1000 {
			v.AppendInt(randomInt(random))
		}
		checkFormats(t, column.Decimal2, v, oracle, "%s", "%v", "%8s", "%q")
		v.AppendDecimal(decimal.RequireFromString("-123456789012345678901234567890.125"))
		require.True(t, v.Wide())
		checkFormats(t, column.Decimal2, v, oracle, "%s")
	}
}

func TestTimeFormatsAgreeWithPackageTime(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 5))
	v := column.NewVector(column.Datetime)
	v.Ints = append(v.Ints, startOfYear0-1, startOfYear0, startOfYear10000-1, startOfYear10000, column.ZeroDatetime, -1)
	for range 1000 {
		v.AppendTime(randomTime(random))
	}
	oracle := func(layout string, value any) string { return value.(time.Time).Format(layout) }
	checkFormats(t, column.Datetime, v, oracle, timeLayouts...)
	v.AppendTime(probeTime.Add(456).In(time.FixedZone("", 3600)))
	checkFormats(t, column.Datetime, v, oracle, plainLayout, time.RFC3339Nano)
}

func TestNaturalText(t *testing.T) {
	for want, v := range map[string]*column.Vector{
		"a":                        column.Of(column.String, "a"),
		"true":                     column.Of(column.Bool, true),
		"-7":                       column.Of(column.Int, int64(-7)),
		"0.1":                      column.Of(column.Float, 0.1),
		"1234567.5":                column.Of(column.Float, 1234567.5),
		"1e+21":                    column.Of(column.Float, 1e21),
		"12.50":                    column.Of(column.Decimal2, decimal.RequireFromString("12.5")),
		"0.00":                     column.Of(column.Decimal2, decimal.RequireFromString("-0.004")),
		"1987-11-28T09:37:46.123Z": column.Of(column.Datetime, probeTime),
		"":                         column.Of(nullable(column.Int), nil),
	} {
		f, err := NewFormatter(v.Type, "")
		require.NoError(t, err)
		assert.Equal(t, want, string(f.Append(nil, v, 0)))
	}
}

func TestFormatterLoadErrors(t *testing.T) {
	for format, valueType := range map[string]column.Type{
		"%d": column.String, "%s": column.Int, "%5d": column.Float, "%.2f": column.Decimal2, "%f": column.Bool,
		"%s %s": column.String, "total": column.Int, "%f%": column.Float, "%v": column.Datetime, "yyyy": column.Datetime,
	} {
		_, err := NewFormatter(valueType, format)
		assert.ErrorContains(t, err, fmt.Sprintf("the format %q", format))
	}
}

func TestFormatCannotCutADecimal(t *testing.T) {
	for _, format := range []string{"%.2s", "%.2v", "$%10.2s", "%.6s", "%.2[1]s"} {
		_, err := NewFormatter(column.Decimal2, format)
		assert.ErrorContains(t, err, "use %s, which gives exactly 2 places", format)
	}
	_, err := NewFormatter(column.Decimal2, "no. 1.5: %12s%%.2s")
	assert.NoError(t, err)
}
