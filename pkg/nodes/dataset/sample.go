package dataset

import "github.com/runnel-etl/runnel/pkg/dataset"

// sampleOf returns the first chunks of some pieces, up to about that many bytes, and whether any are left out. With 0 it returns all.
func sampleOf(pieces []dataset.Piece, bytes int64) (sample []dataset.Piece, cut bool) {
	if bytes == 0 {
		return pieces, false
	}
	for _, piece := range pieces {
		count, rows := 0, int64(0)
		for ; count < len(piece.Chunks) && bytes > 0; count++ {
			if rows += piece.Chunks[count].Rows; rows > piece.Skip {
				bytes -= piece.Chunks[count : count+1].Bytes()
			}
		}
		cut = cut || count < len(piece.Chunks)
		if piece.Chunks = piece.Chunks[:count]; count > 0 {
			sample = append(sample, piece)
		}
	}
	return sample, cut
}
