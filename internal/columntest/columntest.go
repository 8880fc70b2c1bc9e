// Package columntest makes seeded random columns for tests. The same seed gives the same values.
package columntest

import (
	"fmt"
	"math"
	"math/rand/v2"
	"strings"

	"github.com/runnel-etl/runnel/pkg/column"
)

// Schema has a column of every type, and some that allow nulls.
var Schema = column.Schema{
	{Name: "text", Type: column.String},
	{Name: "whole", Type: column.Int},
	{Name: "real", Type: column.Float},
	{Name: "money", Type: column.Decimal2},
	{Name: "flag", Type: column.Bool},
	{Name: "moment", Type: column.Datetime},
	{Name: "maybe_text", Type: column.Type{Kind: column.KindString, Nullable: true}},
	{Name: "maybe_whole", Type: column.Type{Kind: column.KindInt, Nullable: true}},
}

// Batch returns that many random rows. Each column takes one of several styles,
// such as constant, ascending, repetitive or extreme.
func Batch(random *rand.Rand, schema column.Schema, rows int) *column.Batch {
	batch := column.NewBatch(schema, schema.All())
	batch.Rows = rows
	for _, v := range batch.Columns {
		style := random.IntN(7)
		for row := range rows {
			switch {
			case v.Type.Nullable && random.IntN(4) == 0:
				v.AppendNull()
			case v.Type.Kind == column.KindString:
				v.AppendString(text(random, style))
			case v.Type.Kind == column.KindBool:
				v.AppendBool(random.IntN(2) == 0)
			case v.Type.Kind == column.KindFloat:
				v.AppendFloat(float(random, style))
			case v.Type.Kind == column.KindInt:
				v.AppendInt(integer(random, style, row))
			default:
				v.AppendInt(integer(random, style, row) % 1e15)
			}
		}
	}
	return batch
}

func integer(random *rand.Rand, style, row int) int64 {
	switch style {
	case 0:
		return 7
	case 1:
		return 1e12 + int64(3*row+random.IntN(3))
	case 2:
		return 1000 * (random.Int64N(100) - 50)
	case 3:
		return []int64{math.MinInt64, math.MaxInt64, 0, -1}[random.IntN(4)]
	case 4:
		return int64(random.Uint64())
	default:
		return int64(random.Uint64()) >> (8 + 24*(style-5))
	}
}

func float(random *rand.Rand, style int) float64 {
	switch style {
	case 0, 1:
		return float64(random.IntN(20000)-10000) / 100
	case 2, 3:
		return []float64{0, math.Copysign(0, -1), math.Inf(1), math.Inf(-1), 1, -1, 5e-324}[random.IntN(7)]
	default:
		return random.NormFloat64()
	}
}

func text(random *rand.Rand, style int) string {
	switch style {
	case 0:
		return fmt.Sprintf("%016x%015x", random.Uint64(), random.Uint64()>>4)
	case 1:
		return fmt.Sprintf("%X", random.Uint64())
	case 2:
		return []string{"", "a", "a\x00", "a\x00b", "a\x01", "a ", "é", "\x00"}[random.IntN(8)]
	case 3:
		return strings.Repeat("a shared prefix ", random.IntN(5)) + fmt.Sprint(random.IntN(50))
	case 4:
		return string([]byte{"09af:g`G"[random.IntN(8)], "0123456789abcdef"[random.IntN(16)]})
	case 5:
		return ""
	default:
		return fmt.Sprint(random.IntN(1000))
	}
}

// Rows returns a batch's rows as text, which tells -0 from 0 and null from empty.
func Rows(batch *column.Batch) []string {
	rows := make([]string, batch.Rows)
	for row := range rows {
		for _, v := range batch.Columns {
			switch {
			case v == nil:
			case v.Nulls.Has(row):
				rows[row] += "null|"
			case v.Type.Kind == column.KindString:
				rows[row] += fmt.Sprintf("%q|", v.Text(row))
			default:
				rows[row] += fmt.Sprint(v.Ints[row], "|")
			}
		}
	}
	return rows
}
