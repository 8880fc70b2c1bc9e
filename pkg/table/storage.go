package table

import (
	"context"
	"errors"
	"fmt"
	"sync"

	"github.com/runnel-etl/runnel/pkg/column"
	"github.com/runnel-etl/runnel/pkg/store"
	"github.com/zeebo/xxh3"
)

// Storage reads and writes chunks in one store.
type Storage struct {
	Blobs  store.Blobs
	Sizing Sizing
	// Serial makes every store call on the caller's goroutine, with no reading
	// ahead or writing behind, so that a simulation is repeatable.
	Serial bool
	// Inline says that every core has work, and that a store call usually only copies
	// memory. Another goroutine would then gain nothing, and lose the processor's cache.
	Inline bool
}

// DamagedError means that a chunk is missing or is not what was written.
type DamagedError struct {
	Chunk Chunk
	Cause error
}

func (e *DamagedError) Error() string {
	return fmt.Sprintf("stored chunk %s at %d is damaged: %v", e.Chunk.Bundle.Name, e.Chunk.Offset, e.Cause)
}

func (e *DamagedError) Unwrap() error { return e.Cause }

var errChecksum = errors.New("its checksum does not match")

// buffers holds memory for chunks, which would otherwise dominate garbage collection.
var buffers = sync.Pool{New: func() any { return new([]byte) }}

func (s Storage) newBuffer() *[]byte {
	buffer := buffers.Get().(*[]byte)
	*buffer = column.Resize(*buffer, s.Sizing.ChunkBytes)[:0]
	return buffer
}

// ReadChunk returns a chunk's verified bytes, reusing into. A lost or changed
// chunk gives a *DamagedError.
func (s Storage) ReadChunk(ctx context.Context, chunk Chunk, into []byte) ([]byte, error) {
	into = column.Resize(into, chunk.Size)
	for at := 0; at < len(into); at += store.MaxBlobBytes {
		page := into[at:min(at+store.MaxBlobBytes, len(into))]
		err := s.Blobs.GetBlob(ctx, chunk.Bundle, chunk.Offset+int64(at), page)
		if errors.Is(err, store.ErrNotFound) {
			return nil, &DamagedError{Chunk: chunk, Cause: err}
		}
		if err != nil {
			return nil, fmt.Errorf("read chunk: %w", err)
		}
	}
	if xxh3.Hash(into) != chunk.Checksum {
		return nil, &DamagedError{Chunk: chunk, Cause: errChecksum}
	}
	return into, nil
}

// WriteChunk stores a chunk's bytes where the chunk says. They are durable once its bundle is synced.
func (s Storage) WriteChunk(ctx context.Context, chunk Chunk, data []byte) error {
	for at := 0; at < len(data); at += store.MaxBlobBytes {
		page := data[at:min(at+store.MaxBlobBytes, len(data))]
		if err := s.Blobs.PutBlob(ctx, chunk.Bundle, chunk.Offset+int64(at), page); err != nil {
			return fmt.Errorf("write chunk: %w", err)
		}
	}
	return nil
}
