package csv

import (
	standard "encoding/csv"
	"math"
	"math/rand/v2"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/shopspring/decimal"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/runnel-etl/runnel/pkg/column"
	"github.com/runnel-etl/runnel/pkg/format/cell"
)

// encoderOf returns an encoder for a batch, in which columns past the formats have their natural text.
func encoderOf(t testing.TB, separator string, batch *column.Batch, formats ...string) *Encoder {
	formats = append(formats, make([]string, len(batch.Columns))...)
	var headers []string
	var formatters []*cell.Formatter
	for i, v := range batch.Columns {
		formatter, err := cell.NewFormatter(v.Type, formats[i])
		require.NoError(t, err)
		headers, formatters = append(headers, v.Type.String()), append(formatters, formatter)
	}
	return NewEncoder(separator, headers, formatters)
}

func TestEncodeTypes(t *testing.T) {
	batch := &column.Batch{Rows: 1, Columns: []*column.Vector{
		column.Of(column.Int, int64(42)),
		column.Of(column.Float, math.Copysign(0, -1)),
		column.Of(column.Decimal2, decimal.RequireFromString("1.005")),
		column.Of(column.Datetime, time.Date(2020, 1, 2, 23, 0, 0, 0, time.FixedZone("", -3600))),
		column.Of(column.Bool, true),
		column.Of(column.Type{Kind: column.KindInt, Nullable: true}, nil),
	}}
	e := encoderOf(t, " | ", batch, "%05d", "%.2f", "%8s", "Jan 2, 15h", "%t", "%5d")
	assert.Equal(t, "int | float | decimal2 | datetime | bool | int?\r\n00042 | -0.00 |     1.01 | \"Jan 2, 23h\" | true | \n",
		string(e.Append(e.AppendHeader(nil), batch)))
}

func TestQuoting(t *testing.T) {
	for _, c := range []struct{ separator, value, want string }{
		{",", " a;b ", " a;b "},
		{",", "", ""},
		{"\t", "a,b", `"a,b"`},
		{"\t", "a\tb", "\"a\tb\""},
		{",", `5" "`, `"5"" """`},
		{",", "a\nb", "\"a\nb\""},
		{",", "a\r", "\"a\r\""},
		{"||", "a|b", "a|b"},
		{"||", "a||b", `"a||b"`},
		{"||", "a|", `"a|"`},
		{"|-", "a|", "a|"},
	} {
		batch := &column.Batch{Rows: 1, Columns: []*column.Vector{column.Of(column.String, c.value), column.Of(column.String, "z")}}
		e := encoderOf(t, c.separator, batch)
		assert.Equal(t, c.want+c.separator+"z\n", string(e.Append(nil, batch)))
		e = NewEncoder(c.separator, []string{c.value, "z"}, e.formatters)
		assert.Equal(t, c.want+c.separator+"z\r\n", string(e.AppendHeader(nil)))
	}
	lone := &column.Batch{Rows: 2, Columns: []*column.Vector{column.Of(column.String, "", "a")}}
	assert.Equal(t, "\"\"\na\n", string(encoderOf(t, ",", lone).Append(nil, lone)))
}

func TestRoundTrip(t *testing.T) {
	for fields := 1; fields <= 4; fields++ {
		random := rand.New(rand.NewPCG(9, uint64(fields)))
		batch := &column.Batch{Rows: 500}
		want := make([][]string, batch.Rows)
		for range fields {
			v := column.NewVector(column.String)
			for row := range want {
				v.AppendString(nastyText(random, 5))
				want[row] = append(want[row], strings.ReplaceAll(v.View(row), "\r\n", "\n"))
			}
			batch.Columns = append(batch.Columns, v)
		}
		e := encoderOf(t, "\t", batch)
		var texts [4]string
		var group sync.WaitGroup
		for i := range texts {
			group.Go(func() { texts[i] = string(e.Append(e.AppendHeader(nil), batch)) })
		}
		group.Wait()
		for _, text := range texts {
			strict := standard.NewReader(strings.NewReader(text))
			strict.Comma = '\t'
			records, err := strict.ReadAll()
			require.NoError(t, err)
			require.Equal(t, want, records[1:])
		}
		var got [][]string
		for _, o := range readAll(t, texts[0], withRecords(byIndex('\t', fields), 0, 1)) {
			got = append(got, o.cells)
		}
		require.Equal(t, want, got)
	}
}
