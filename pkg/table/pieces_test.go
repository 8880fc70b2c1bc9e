package table_test

import (
	"testing"

	"github.com/runnel-etl/runnel/pkg/column"
	"github.com/runnel-etl/runnel/pkg/table"
	"github.com/stretchr/testify/assert"
)

// laidOut returns the upper half of a table that has a chunk for each range of that many bits.
func laidOut(bits uint8, bytes int64) table.Slice {
	var chunks table.Chunks
	for prefix := range uint32(1) << bits {
		chunks = append(chunks, table.Chunk{Range: table.HashRange{Prefix: prefix, Bits: bits}, Bytes: bytes >> bits})
	}
	return chunks.Ranges(column.Key{{Type: column.Int}}, 1)[1]
}

func TestPieces(t *testing.T) {
	fine, unkeyed, partial := laidOut(4, 1600), laidOut(4, 1600), laidOut(4, 1600)
	unkeyed.Key, partial.Skip = nil, 1
	for name, c := range map[string]struct {
		inputs    []table.Slice
		pieceRows int64
		want      int
	}{
		"as many as the rows need":       {[]table.Slice{fine, fine}, 250, 4},
		"no finer than the chunks":       {[]table.Slice{fine}, 1, 8},
		"a small side may be read again": {[]table.Slice{fine, laidOut(0, 16)}, 1, 8},
		"a large side may not":           {[]table.Slice{fine, laidOut(2, 1600)}, 1, 2},
		"a run that began without them":  {[]table.Slice{fine}, 0, 1},
		"no key":                         {[]table.Slice{fine, unkeyed}, 1, 1},
		"some of the rows":               {[]table.Slice{partial}, 1, 1},
	} {
		pieces := table.Sizing{PieceRows: c.pieceRows}.Pieces(c.inputs, 1000)
		assert.Len(t, pieces, c.want, name)
		var chunks table.Chunks
		for i, piece := range pieces {
			assert.Equal(t, uint32(c.want+i), piece[0].Range.Prefix, name)
			chunks = append(chunks, piece[0].Chunks...)
		}
		assert.Equal(t, fine.Chunks, chunks, name)
	}
}
