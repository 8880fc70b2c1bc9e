package table

import (
	"github.com/runnel-etl/runnel/pkg/column"
	"github.com/runnel-etl/runnel/pkg/store"
)

// Sizing holds the thresholds that shape batches and chunks. A run stores its
// own, so that its results do not depend on the machine or on later defaults.
type Sizing struct {
	// BatchBytes is the most input for one batch, and so bounds a worker's memory.
	BatchBytes int64 `json:"batch_bytes"`
	// BroadcastBytes is the largest table that a lookup loads whole.
	BroadcastBytes int64 `json:"broadcast_bytes"`
	// ChunkBytes is the most stored bytes in a chunk of several blocks.
	ChunkBytes int `json:"chunk_bytes"`
	// BlockRows is the most rows in a block.
	BlockRows int `json:"block_rows"`
	// MergeWidth is the most sorted parts that one batch merges.
	MergeWidth int `json:"merge_width"`
	// PieceRows is about how many keys a hash table can hold in the processor's cache; see Pieces.
	// If it is 0, hashed tables are not laid out for that, and ranges are not cut into pieces.
	PieceRows int64 `json:"piece_rows,omitempty"`
	// EntropyBytes is the least text in one column of a block that is quicker and smaller with Huffman codes. If it is 0, none is.
	EntropyBytes int `json:"entropy_bytes,omitempty"`
}

// DefaultSizing returns the thresholds for new runs.
func DefaultSizing() Sizing {
	return Sizing{
		BatchBytes:     64 << 20,
		BroadcastBytes: 48 << 20,
		ChunkBytes:     store.MaxBlobBytes,
		BlockRows:      column.BatchRows,
		MergeWidth:     192,
		PieceRows:      32 << 10,
		EntropyBytes:   32 << 10,
	}
}

// WithBatchBytes returns the sizing for batches of another size, with the other
// thresholds lowered where they must be to stay in proportion.
func (s Sizing) WithBatchBytes(bytes int64) Sizing {
	const leastChunksPerBatch = 32
	s.BatchBytes, s.BroadcastBytes = bytes, min(s.BroadcastBytes, bytes)
	s.ChunkBytes = int(min(int64(s.ChunkBytes), bytes/leastChunksPerBatch))
	return s
}

// BatchSize returns the bytes per batch for an input of that size. A modest
// input is still cut into several batches, so that it uses several cores. The
// size goes in powers of two, so that a small change of input seldom moves the cuts.
func (s Sizing) BatchSize(total int64) int64 {
	const wantedBatches = 16
	size := s.BatchBytes
	for size > max(s.BatchBytes/8, 1) && size/2*wantedBatches >= total {
		size /= 2
	}
	return size
}

const fullWeight = 4

// weight is from 1 to fullWeight by a chunk's size, so that more small chunks than full ones are in flight at once.
func (s Sizing) weight(chunk *Chunk) int64 {
	return int64(min(1+fullWeight*chunk.Size/max(s.ChunkBytes, 1), fullWeight))
}

// blockBytes lets two blocks share a chunk even if they do not compress.
func (s Sizing) blockBytes() int { return s.ChunkBytes * 45 / 100 }

// plainBlockBytes gives a table of very many columns enough rows in a block to encode well.
// Its chunks may then take several blobs. Other layouts hold many blocks at once, and cannot afford it.
func (s Sizing) plainBlockBytes(columns int) int {
	const columnsPerBlock, mostBlocks = 32, 6
	return s.blockBytes() * min(max(columns/columnsPerBlock, 1), mostBlocks)
}

// chunkValueBytes bounds a chunk's size in memory, since work is divided by whole chunks.
func (s Sizing) chunkValueBytes() int64 { return 4 * int64(s.ChunkBytes) }
