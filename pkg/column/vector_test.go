package column_test

import (
	"math/rand/v2"
	"testing"
	"time"

	"github.com/runnel-etl/runnel/internal/columntest"
	"github.com/runnel-etl/runnel/pkg/column"
	"github.com/shopspring/decimal"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestCopiesKeepValues(t *testing.T) {
	for seed := range uint64(100) {
		random := rand.New(rand.NewPCG(seed, 3))
		source := columntest.Batch(random, columntest.Schema, 1+random.IntN(200))
		all := columntest.Rows(source)
		start := random.IntN(source.Rows)
		want, rows := all[start:], make([]int32, random.IntN(300))
		for i := range rows {
			rows[i] = random.Int32N(int32(source.Rows))
			want = append(want, all[rows[i]])
		}
		copied := column.NewBatch(columntest.Schema, columntest.Schema.All())
		copied.AppendRange(source, start, source.Rows)
		copied.AppendRows(source, rows)
		require.NoError(t, copied.Check())
		require.Equal(t, want, columntest.Rows(copied), "seed %d", seed)
	}
}

func TestDecimalsAgreeWithShopspring(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 4))
	limit := decimal.New(1, 16)
	for range 20000 {
		units, scale := int64(random.Uint64())>>random.IntN(64), uint8(random.IntN(19))
		if random.IntN(3) == 0 {
			units = units/100*100 + 50
		}
		exact := decimal.New(units, -int32(scale))
		require.Equal(t, exact.StringFixed(int32(scale)), string(column.AppendFixed(nil, units, scale)))
		require.Equal(t, exact.String(), string(column.AppendShort(nil, units, scale)))
		for _, v := range []*column.Vector{column.Of(column.Type{Kind: column.KindDecimal, Scale: scale}, units), column.Of(column.Decimal2, exact)} {
			stored, err := column.Narrow(v, column.Decimal2, &column.Vector{})
			if exact.Round(2).Abs().GreaterThanOrEqual(limit) {
				require.ErrorIs(t, err, column.ErrDecimalOverflow, exact)
				continue
			}
			require.NoError(t, err)
			require.Equal(t, exact.StringFixed(2), stored.Decimal(0).StringFixed(2))
		}
	}
}

func TestEveryHalfOfEightDigitsIsWrittenRightly(t *testing.T) {
	for half := range int64(10_001) {
		for _, units := range []int64{half, -half * 10_000, half*10_000 + 9_999, 99_990_000 + half} {
			scale := uint8(half % 9)
			require.Equal(t, "x"+decimal.New(units, -int32(scale)).StringFixed(int32(scale)), string(column.AppendFixed([]byte("x"), units, scale)))
		}
	}
}

func TestExtremeExponentsAreSettledAtOnce(t *testing.T) {
	_, fits := column.RoundUnits(decimal.New(1, 999999999), 2)
	assert.False(t, fits)
	units, fits := column.RoundUnits(decimal.New(1, -999999999), 2)
	assert.True(t, fits && units == 0)
}

func TestTimesKeepTheirZoneUntilStored(t *testing.T) {
	plain := time.Date(2020, 1, 2, 3, 4, 5, 6e6, time.UTC)
	zoned := time.Date(1969, 12, 31, 23, 59, 59, 999999, time.FixedZone("", 3600))
	v := column.Of(column.Datetime, plain, zoned, plain)
	assert.Equal(t, []any{plain, zoned, plain}, []any{v.Value(0), v.Value(1), v.Value(2)})
	stored, err := column.Narrow(v, column.Datetime, &column.Vector{})
	require.NoError(t, err)
	assert.Equal(t, time.Date(1969, 12, 31, 22, 59, 59, 0, time.UTC), stored.Value(1))
}

func TestNarrowRefusesANullWhereNoneIsAllowed(t *testing.T) {
	_, err := column.Narrow(column.Of(column.Int, int64(1), nil), column.Int, &column.Vector{})
	var rowError *column.RowError
	require.ErrorAs(t, err, &rowError)
	assert.Equal(t, 1, rowError.Row)
}

func TestTypesSurviveText(t *testing.T) {
	for _, field := range columntest.Schema {
		var read column.Type
		require.NoError(t, read.UnmarshalText([]byte(field.Type.String())))
		assert.Equal(t, field.Type, read)
	}
	for _, name := range []string{"", "invalid", "int2", "decimal", "decimal19"} {
		assert.Error(t, new(column.Type).UnmarshalText([]byte(name)), name)
	}
}

func TestStretchesStayWithinTheirMemory(t *testing.T) {
	random := rand.New(rand.NewPCG(4, 4))
	for range 2000 {
		text := make([]byte, random.IntN(1+random.IntN(1500)))
		for i := range text {
			text[i] = byte(random.Uint32())
		}
		var bounds []uint32
		var places []int32
		var want []any
		for range random.IntN(12) {
			start := random.IntN(len(text) + 1)
			end := start + random.IntN(1+random.IntN(len(text)-start+1))
			places, bounds = append(places, int32(len(bounds))), append(bounds, uint32(start), uint32(end))
			want = append(want, string(text[start:end]))
		}
		room, v := random.IntN(600), column.NewVector(column.String)
		memory := make([]byte, room+64)
		v.Bytes = memory[:0:room]
		v.AppendStretches(text[:len(text):len(text)], bounds, places)
		require.Equal(t, len(want), v.Len())
		for row, value := range want {
			require.Equal(t, value, v.Value(row))
		}
		require.Equal(t, make([]byte, 64), memory[room:])
	}
}
