package files

import (
	"strings"
	"testing"

	"github.com/runnel-etl/runnel/pkg/column"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestTextPipelineKeepsOrderAndLittleMemory(t *testing.T) {
	var got, want strings.Builder
	format := func(text []byte, batch *column.Batch) []byte { return append(text, batch.Columns[0].Bytes[0]) }
	pipeline := textPipeline{out: &got, format: format, width: 1, open: &textJob{}, last: &outcome{}}
	add := func(text string) {
		cells := column.NewVector(column.String)
		cells.AppendString(text)
		want.WriteByte(text[0])
		require.NoError(t, pipeline.add(&column.Batch{Rows: 1, Columns: []*column.Vector{cells}}))
	}
	// The large batch comes to another place of the job each time.
	for small := range mostJobBatches {
		for i := range small {
			add(string(rune('a' + i)))
		}
		add(strings.Repeat("#", 2*jobBytes))

		kept := 0
		for _, batch := range pipeline.open.batches[:cap(pipeline.open.batches)] {
			for _, cells := range batch.Columns {
				kept += cap(cells.Bytes)
			}
		}
		require.Less(t, kept, 6*jobBytes)
	}
	assert.Equal(t, want.String(), got.String())
}
