package table

import (
	"cmp"
	"context"

	"github.com/runnel-etl/runnel/internal/encoding"
	"github.com/runnel-etl/runnel/pkg/store"
	"github.com/zeebo/xxh3"
	"golang.org/x/sync/errgroup"
	"golang.org/x/sync/semaphore"
)

// writeBehind is the weight of the chunks that may be on their way to the store at once.
const writeBehind = 3 * fullWeight

// packer packs blocks into chunks and stores them, end to end in one bundle.
type packer struct {
	storage Storage
	bundle  store.Bundle
	chunks  Chunks

	// uploading ends when an upload fails or the writer is abandoned.
	uploading context.Context
	uploads   *errgroup.Group
	room      *semaphore.Weighted
	// failure is the first among the uploads that were waited for.
	failure error

	open    Chunk
	buffer  *[]byte
	content xxh3.Hasher
	offset  int64

	directory, entry []byte
}

func (s Storage) newPacker(ctx context.Context, bundle store.Bundle) *packer {
	p := &packer{storage: s, bundle: bundle, room: semaphore.NewWeighted(writeBehind)}
	p.uploads, p.uploading = errgroup.WithContext(ctx)
	return p
}

// add appends a block whose rows all hash into the given range.
func (p *packer) add(cut block, hashes HashRange) error {
	sizing := p.storage.Sizing
	p.entry = encoding.AppendEntry(p.entry[:0], cut.data)
	added := len(cut.data) + len(p.directory) + len(p.entry) + trailerBytes
	if p.buffer != nil && (hashes != p.open.Range ||
		len(*p.buffer)+added > sizing.ChunkBytes || p.open.Bytes+cut.bytes > sizing.chunkValueBytes()) {
		if err := p.flush(); err != nil {
			return err
		}
	}
	if p.buffer == nil {
		p.open = Chunk{Bundle: p.bundle, Offset: p.offset, Range: hashes, FirstKey: cut.firstKey}
		p.buffer = p.storage.newBuffer()
		*p.buffer = append(*p.buffer, formatVersion)
		p.content.Reset()
	}
	*p.buffer, p.directory = append(*p.buffer, cut.data...), append(p.directory, p.entry...)
	p.open.Rows += cut.rows
	p.open.Bytes += cut.bytes
	p.open.LastKey = cut.lastKey
	_, _ = p.content.Write(cut.content[:])
	return nil
}

// flush ends the open chunk and starts to store it.
func (p *packer) flush() error { return p.store(p.storage.Serial || p.storage.Inline) }

// store is flush, on the caller's goroutine if it waits.
func (p *packer) store(waits bool) error {
	if p.buffer == nil {
		return p.failure
	}
	chunk, buffer := p.open, p.buffer
	chunk.Content = contentText(&p.content)
	*buffer, p.directory = appendDirectory(*buffer, p.directory, &chunk), p.directory[:0]
	chunk.Size, chunk.Checksum = len(*buffer), xxh3.Hash(*buffer)
	p.chunks, p.offset, p.buffer = append(p.chunks, chunk), p.offset+int64(chunk.Size), nil
	upload := func() error {
		defer buffers.Put(buffer)
		return p.storage.WriteChunk(p.uploading, chunk, *buffer)
	}
	if waits {
		p.failure = cmp.Or(p.failure, upload())
		return p.failure
	}
	if weight := p.storage.Sizing.weight(&chunk); p.room.Acquire(p.uploading, weight) == nil {
		p.uploads.Go(func() error {
			defer p.room.Release(weight)
			return upload()
		})
	}
	return context.Cause(p.uploading)
}

// finish returns once every chunk is durable.
func (p *packer) finish(ctx context.Context) error {
	lastErr := p.store(true)
	// An earlier upload's failure is what cancels the last.
	if err := cmp.Or(p.uploads.Wait(), lastErr); err != nil || len(p.chunks) == 0 {
		return err
	}
	return p.storage.Blobs.SyncBundle(ctx, p.bundle)
}
