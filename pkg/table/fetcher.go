package table

import (
	"context"
	"io"
	"time"
)

// readAhead is the weight of the chunks that a reader asks for before it needs them, to hide a remote store's latency.
const readAhead = 2 * fullWeight

// fetcher gets a list of chunks in order.
type fetcher struct {
	ctx     context.Context
	cancel  context.CancelFunc
	storage Storage
	// ahead is a weight. With 1, it is one chunk of any size.
	ahead int
	// inline puts off reading ahead until a read is slow enough to have waited for a disk.
	inline bool
	// wanted marks the columns to fetch, or is nil for all.
	wanted  []bool
	waiting Chunks
	started []*fetch
	lent    *[]byte
}

type fetch struct {
	chunk  *Chunk
	buffer *[]byte
	blocks []byte
	err    error
	done   chan struct{}
}

func (s Storage) newFetcher(ctx context.Context, chunks Chunks, ahead int) *fetcher {
	if s.Serial {
		ahead = 0
	}
	ctx, cancel := context.WithCancel(ctx)
	return &fetcher{ctx: ctx, cancel: cancel, storage: s, ahead: ahead, inline: s.Inline, waiting: chunks}
}

// next returns the next chunk's blocks, lent until the next call.
func (f *fetcher) next() (*Chunk, []byte, error) {
	f.release()
	if err := f.ctx.Err(); err != nil {
		return nil, nil, err
	}
	for len(f.waiting) > 0 && (len(f.started) == 0 || !f.inline && f.weightAhead() < int64(f.ahead)) {
		f.start()
	}
	if len(f.started) == 0 {
		return nil, nil, io.ErrUnexpectedEOF
	}
	first := f.started[0]
	<-first.done
	f.started, f.lent = f.started[1:], first.buffer
	return first.chunk, first.blocks, first.err
}

// weightAhead adds up the chunks that have been asked for after the one that is needed now.
func (f *fetcher) weightAhead() (weight int64) {
	for _, one := range f.started[1:] {
		weight += f.storage.Sizing.weight(one.chunk)
	}
	return weight
}

func (f *fetcher) start() {
	one := &fetch{chunk: &f.waiting[0], buffer: f.storage.newBuffer(), done: make(chan struct{})}
	f.waiting, f.started = f.waiting[1:], append(f.started, one)
	read := func() {
		defer close(one.done)
		one.blocks, one.err = f.storage.readBlocks(f.ctx, one.chunk, f.wanted, one.buffer)
	}
	switch {
	case f.inline:
		began := time.Now()
		read()
		f.inline = time.Since(began) < cachedReadTime(one.chunk.Size)
	case f.ahead == 0, len(f.started) == 1 && len(f.waiting) == 0: // Or there is nothing to overlap it with.
		read()
	default:
		go read()
	}
}

// cachedReadTime is more than it takes to read that many bytes from the page cache: a call's cost, and 2 GB a second.
func cachedReadTime(bytes int) time.Duration {
	return 100*time.Microsecond + time.Duration(bytes/2)*time.Nanosecond
}

func (f *fetcher) release() {
	if f.lent != nil {
		buffers.Put(f.lent)
		f.lent = nil
	}
}

func (f *fetcher) close() {
	f.cancel()
	f.release()
}
