package parquet

import (
	"fmt"
	"io"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/runnel-etl/runnel/pkg/column"
)

// orders returns half a million rows shaped like a table of sales, and their size.
func orders() (schema column.Schema, batches []*column.Batch, size int64) {
	schema = column.Schema{
		{Name: "order", Type: column.String}, {Name: "status", Type: column.String}, {Name: "customer", Type: column.Int},
		{Name: "price", Type: column.Decimal2}, {Name: "weight", Type: column.Float}, {Name: "placed", Type: column.Datetime},
	}
	random := rand.New(rand.NewPCG(3, 4))
	for range 128 {
		batch := column.NewBatch(schema, schema.All())
		for ; batch.Rows < column.BatchRows; batch.Rows++ {
			batch.Columns[0].AppendString(fmt.Sprintf("%016x%016x", random.Uint64(), random.Uint64()))
			batch.Columns[1].AppendString([]string{"delivered", "shipped", "invoiced"}[random.IntN(3)])
			batch.Columns[2].AppendInt(random.Int64N(1e6))
			batch.Columns[3].AppendInt(random.Int64N(2e4))
			batch.Columns[4].AppendFloat(random.Float64())
			batch.Columns[5].AppendInt(17e11 + 1000*random.Int64N(3e7))
		}
		batches, size = append(batches, batch), size+int64(batch.Size())
	}
	return schema, batches, size
}

func BenchmarkWrite(b *testing.B) {
	schema, batches, size := orders()
	for _, codec := range Codecs {
		b.Run(codec, func(b *testing.B) {
			b.SetBytes(size)
			for b.Loop() {
				writer, err := NewWriter(io.Discard, schema, WriterOptions{Codec: codec})
				require.NoError(b, err)
				for _, batch := range batches {
					require.NoError(b, writer.Write(batch))
				}
				require.NoError(b, writer.Close())
			}
		})
	}
}

func BenchmarkRead(b *testing.B) {
	schema, batches, size := orders()
	for _, codec := range Codecs {
		b.Run(codec, func(b *testing.B) {
			file := open(b, write(b, schema, WriterOptions{Codec: codec}, batches...))
			b.SetBytes(size)
			for b.Loop() {
				_, err := scan(file, schema, func(*column.Batch) {})
				require.NoError(b, err)
			}
		})
	}
}
