package csv

import (
	"bytes"
	"fmt"
	"io"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/runnel-etl/runnel/pkg/column"
	"github.com/runnel-etl/runnel/pkg/format/cell"
)

const plainLayout = "2006-01-02 15:04:05"

func itemCells(random *rand.Rand) []string {
	key := func() string { return fmt.Sprintf("%016x%016x", random.Uint64(), random.Uint64()) }
	price := func() string { return fmt.Sprintf("%.2f", random.Float64()*200) }
	moment := time.Unix(15e8+random.Int64N(1e8), 0).UTC().Format(plainLayout)
	return []string{key(), fmt.Sprintf("%05d", random.IntN(9)), key(), key(), moment, price(), price()}
}

func layoutOf(parsers ...*cell.Parser) Layout {
	layout := byIndex(',', len(parsers))
	for i, parser := range parsers {
		layout.Columns[i].Parser = parser
	}
	return layout
}

func itemLayout() Layout {
	money := parserOf(column.Decimal2, "%f", "")
	return layoutOf(stringParser, intParser, stringParser, stringParser, parserOf(column.Datetime, plainLayout, ""), money, money)
}

func generate(size int, record func(*rand.Rand) string) *bytes.Reader {
	random := rand.New(rand.NewPCG(1, 1))
	var content []byte
	for len(content) < size {
		content = append(append(content, record(random)...), '\n')
	}
	return bytes.NewReader(content)
}

func item(random *rand.Rand) string { return strings.Join(itemCells(random), ",") }

func BenchmarkRead(b *testing.B) {
	const size = 8 << 20
	numbers := func(count int, number func(*rand.Rand) any) func(*rand.Rand) string {
		return func(random *rand.Rand) string {
			cells := make([]string, count)
			for i := range cells {
				cells[i] = fmt.Sprint(number(random))
			}
			return strings.Join(cells, ",")
		}
	}
	ints := numbers(300, func(random *rand.Rand) any { return random.IntN(1 << random.IntN(20)) })
	float := parserOf(column.Float, "%f", "")
	for _, c := range []struct {
		name   string
		size   int
		layout Layout
		record func(*rand.Rand) string
	}{
		{"items", size, itemLayout(), item},
		{"tiny", 500, itemLayout(), item},
		{"one column", size, byIndex(',', 1), item},
		{"quoted", size, itemLayout(), func(random *rand.Rand) string {
			return `"` + strings.Join(itemCells(random), `","`) + "\"\r"
		}},
		{"stray quotes", size, byIndex('\t', 2), func(random *rand.Rand) string {
			return "1\t" + strings.Repeat(`{"size": "5", "né": 1}`, 10+random.IntN(20))
		}},
		{"escaped quotes", size, byIndex(',', 2), func(random *rand.Rand) string {
			return `1,"` + strings.Repeat(`{""size"": ""large""}`, 1+random.IntN(20)) + `"`
		}},
		{"300 ints", size, layoutOf(slices.Repeat([]*cell.Parser{intParser}, 300)...), ints},
		{"long floats", size, layoutOf(float, float), numbers(2, func(random *rand.Rand) any { return random.NormFloat64() })},
		{"blanks", size, layoutOf(float, float, float), numbers(3, func(random *rand.Rand) any { return pick(random, "", "12.5") })},
	} {
		b.Run(c.name, func(b *testing.B) {
			file := generate(c.size, c.record)
			b.SetBytes(file.Size())
			b.ReportAllocs()
			for b.Loop() {
				head, err := ReadHead(file, file.Size(), c.layout)
				require.NoError(b, err)
				r := NewReader(file, file.Size(), c.layout, head, Span{End: file.Size()})
				for err == nil {
					_, err = r.Next()
				}
				require.ErrorIs(b, err, io.EOF)
				r.Close()
			}
		})
	}
}

func BenchmarkWrite(b *testing.B) {
	file, layout := generate(1<<20, item), itemLayout()
	head, err := ReadHead(file, file.Size(), layout)
	require.NoError(b, err)
	r := NewReader(file, file.Size(), layout, head, Span{End: file.Size()})
	defer r.Close()
	batch, err := r.Next()
	require.NoError(b, err)
	e := encoderOf(b, ",", batch, "%s", "%05d", "%s", "%s", plainLayout, "%s", "%s")
	text := e.Append(nil, batch)
	b.SetBytes(int64(len(text)))
	b.ReportAllocs()
	for b.Loop() {
		text = e.Append(text[:0], batch)
	}
}
