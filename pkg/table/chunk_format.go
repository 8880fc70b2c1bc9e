package table

import (
	"context"
	"encoding/binary"
	"fmt"

	"github.com/runnel-etl/runnel/internal/encoding"
	"github.com/runnel-etl/runnel/pkg/column"
	"github.com/runnel-etl/runnel/pkg/store"
	"github.com/zeebo/xxh3"
)

// A chunk of rows is laid out as:
//
//	version | blocks | their directory | its length (4 bytes) | its checksum (8 bytes)
//
// That checksum also covers Chunk.Content, which ties the directory to the manifest.
const (
	// formatVersion is the first byte. The formats of the stores and of archives must rise with it.
	formatVersion = 3
	trailerBytes  = 4 + 8
	// leastSelectiveBytes is the smallest chunk for which reading single columns beats one read.
	leastSelectiveBytes = 64 << 10
)

func appendDirectory(data, directory []byte, chunk *Chunk) []byte {
	data = binary.LittleEndian.AppendUint32(append(data, directory...), uint32(len(directory)))
	return binary.LittleEndian.AppendUint64(data, directoryChecksum(directory, chunk))
}

func directoryChecksum(directory []byte, chunk *Chunk) uint64 {
	return xxh3.HashSeed(directory, xxh3.HashString(chunk.Content)+formatVersion)
}

// blocksEnd returns where the directory starts, which is 0 or less if the trailer is wrong.
func blocksEnd(chunk *Chunk, trailer []byte) int {
	return chunk.Size - trailerBytes - int(binary.LittleEndian.Uint32(trailer))
}

// readBlocks returns a chunk's verified blocks, in memory, with at least the wanted columns. Nil means all.
func (s Storage) readBlocks(ctx context.Context, chunk *Chunk, wanted []bool, memory *[]byte) ([]byte, error) {
	*memory = column.Resize(*memory, chunk.Size)
	if wanted != nil && chunk.Size >= leastSelectiveBytes {
		if blocks := s.readColumns(ctx, chunk, wanted, *memory); blocks != nil {
			return blocks, nil
		}
	}
	data, err := s.ReadChunk(ctx, *chunk, *memory)
	switch {
	case err != nil:
		return nil, err
	case len(data) > 0 && data[0] != formatVersion:
		return nil, fmt.Errorf("a chunk has format version %d, and this Runnel reads %d: use the Runnel that wrote it", data[0], formatVersion)
	case len(data) < trailerBytes || blocksEnd(chunk, data[len(data)-trailerBytes:]) < 1:
		return nil, fmt.Errorf("chunk %s at %d: %w", chunk.Bundle.Name, chunk.Offset, encoding.ErrMalformed)
	}
	return data[1:blocksEnd(chunk, data[len(data)-trailerBytes:])], nil
}

// readColumns fetches just the wanted columns. It returns nil if the store cannot do that or
// anything is amiss, which leaves it to a read of the whole chunk to say what.
func (s Storage) readColumns(ctx context.Context, chunk *Chunk, wanted []bool, memory []byte) []byte {
	fetch := func(start, end int) bool {
		return s.Blobs.GetSpans(ctx, chunk.Bundle, []store.Span{{Offset: chunk.Offset + int64(start), Into: memory[start:end]}}) == nil
	}
	trailerAt := chunk.Size - trailerBytes
	if !fetch(trailerAt, chunk.Size) {
		return nil
	}
	end := blocksEnd(chunk, memory[trailerAt:])
	if end < 1 || !fetch(end, trailerAt) || directoryChecksum(memory[end:trailerAt], chunk) != binary.LittleEndian.Uint64(memory[trailerAt+4:]) {
		return nil
	}
	selection, err := encoding.Select(memory[end:trailerAt], wanted, memory[1:end])
	if err != nil {
		return nil
	}
	spans := make([]store.Span, len(selection.Gaps))
	for i, gap := range selection.Gaps {
		spans[i] = store.Span{Offset: chunk.Offset + 1 + int64(gap.From), Into: gap.Into}
	}
	if s.Blobs.GetSpans(ctx, chunk.Bundle, spans) != nil || !selection.Intact() {
		return nil
	}
	return selection.Blocks
}
