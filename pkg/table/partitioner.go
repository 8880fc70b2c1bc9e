package table

import (
	"slices"
	"sync"

	"github.com/runnel-etl/runnel/pkg/column"
)

// bucketBits is how many bits of the hash one writer can sort rows by.
const bucketBits = 8

// partitioner lays rows out by key hash, keeping the order of equal keys.
//
// It scatters rows into buckets in memory. When a batch's worth has gathered,
// it joins neighbouring buckets into ranges that give chunks of a good size.
// A part too small to be worth splitting keeps its order.
type partitioner struct {
	shape  Shape
	keys   *column.KeyEncoder
	cutter *blockCutter
	packer *packer

	small   *column.Batch // All rows so far, until buckets is needed.
	buckets *buckets
	held    int64
	hashes  []uint64
	order   []int32
}

// buckets is a batch's worth of memory, reused between writers of one shape.
type buckets struct {
	schema  column.Schema
	columns []int
	rows    [1 << bucketBits]*column.Batch
	encoded []byte
}

var bucketPool sync.Pool

func takeBuckets(shape Shape) *buckets {
	if b, ok := bucketPool.Get().(*buckets); ok && slices.Equal(b.schema, shape.Schema) && slices.Equal(b.columns, shape.Columns) {
		return b
	}
	b := &buckets{schema: shape.Schema, columns: shape.Columns}
	for i := range b.rows {
		b.rows[i] = column.NewBatch(shape.Schema, shape.Columns)
	}
	return b
}

func newPartitioner(shape Shape, cutter *blockCutter, packer *packer) *partitioner {
	return &partitioner{
		shape: shape, keys: shape.Layout.HashedBy.NewEncoder(), cutter: cutter, packer: packer,
		small: column.NewBatch(shape.Schema, shape.Columns),
	}
}

func (p *partitioner) add(batch *column.Batch) error {
	sizing := p.cutter.sizing
	if p.buckets == nil {
		if p.small.AppendRange(batch, 0, batch.Rows); p.small.Size() <= sizing.ChunkBytes {
			return nil
		}
		batch, p.small, p.buckets = p.small, nil, takeBuckets(p.shape)
	}
	p.scatter(batch)
	// The margin keeps a batch of ordinary size in one piece.
	if p.held += int64(batch.Size()); p.held > sizing.BatchBytes+sizing.BatchBytes/4 {
		return p.spill()
	}
	return nil
}

func (p *partitioner) scatter(batch *column.Batch) {
	p.hashes = column.HashKeys(p.keys.Encode(batch), p.hashes)
	shift := 64 - bucketBits - p.shape.Within.Bits
	var next [1<<bucketBits + 1]int32
	for _, hash := range p.hashes {
		next[int(byte(hash>>shift))+1]++
	}
	for i := range p.buckets.rows {
		next[i+1] += next[i]
	}
	p.order = column.Resize(p.order, batch.Rows)
	for row, hash := range p.hashes {
		bucket := byte(hash >> shift)
		p.order[next[bucket]] = int32(row)
		next[bucket]++
	}
	var start int32
	for i, bucket := range p.buckets.rows {
		if end := next[i]; end > start {
			bucket.AppendRows(batch, p.order[start:end])
			start = end
		}
	}
}

func (p *partitioner) finish() error {
	if p.buckets == nil {
		return p.cutter.add(p.small)
	}
	if err := p.spill(); err != nil {
		return err
	}
	bucketPool.Put(p.buckets)
	p.buckets = nil
	return nil
}

// spill stores and empties the buckets. It encodes them all first, since only
// then is it known how many fit in a chunk.
func (p *partitioner) spill() error {
	sizing := p.cutter.sizing
	blockBits := min(BitsFor(p.held, int64(sizing.blockBytes())*9/10), bucketBits, maxRangeBits-p.shape.Within.Bits)
	groups, err := p.encodeGroups(blockBits)
	if err != nil {
		return err
	}
	chunkBits := min(blockBits, max(
		BitsFor(int64(len(p.buckets.encoded)), int64(sizing.ChunkBytes)*95/100),
		BitsFor(p.held, sizing.chunkValueBytes()*95/100)))
	for i, blocks := range groups {
		for _, cut := range blocks {
			if err := p.packer.add(cut, p.shape.Within.child(chunkBits, i>>(blockBits-chunkBits))); err != nil {
				return err
			}
		}
	}
	p.held = 0
	return p.packer.flush()
}

// encodeGroups returns the blocks of each of 2^groupBits runs of neighbouring buckets.
func (p *partitioner) encodeGroups(groupBits uint8) ([][]block, error) {
	var groups [][]block
	var blocks []block
	arena := &p.buckets.encoded
	*arena = (*arena)[:0]
	p.cutter.emit = func(cut block) error {
		*arena = append(*arena, cut.data...)
		cut.data = (*arena)[len(*arena)-len(cut.data):]
		blocks = append(blocks, cut)
		return nil
	}
	for group := range slices.Chunk(p.buckets.rows[:], 1<<(bucketBits-groupBits)) {
		for _, bucket := range group {
			if err := p.cutter.add(bucket); err != nil {
				return nil, err
			}
			p.empty(bucket)
		}
		if err := p.cutter.flush(); err != nil {
			return nil, err
		}
		groups, blocks = append(groups, blocks), nil
	}
	return groups, nil
}

// empty keeps a bucket's memory unless a crowded key has swollen it: otherwise
// each bucket in turn could come to hold a whole batch's worth.
func (p *partitioner) empty(bucket *column.Batch) {
	if int64(bucket.Size()) > p.cutter.sizing.BatchBytes>>(bucketBits-2) {
		*bucket = *column.NewBatch(p.shape.Schema, p.shape.Columns)
	}
	bucket.Reset()
}
