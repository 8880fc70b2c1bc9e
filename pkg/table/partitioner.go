package table

import (
	"sync"

	"github.com/runnel-etl/runnel/pkg/column"
)

const (
	// usualBucketBits is how many bits of the hash one writer splits rows by. A full
	// batch that does not compress then gives a full chunk per bucket.
	usualBucketBits = 6
	// mostBucketBits and mostChunkShrinkage bound what Shape.RangeBits can ask for.
	mostBucketBits     = 8
	mostChunkShrinkage = 16
)

// PassBits returns the Shape.RangeBits for the next of the writers that must split rows by that many bits in all.
// Where one cannot, they share the bits evenly: chunks made small for a further pass would gain nothing.
func PassBits(bits uint8) uint8 {
	// One bit too few costs less than another pass, since a chunk is then only read twice.
	passes := max((int(bits)-1+mostBucketBits-1)/mostBucketBits, 1)
	return uint8((int(bits) + passes - 1) / passes)
}

// partitioner lays rows out by key hash, keeping the order of equal keys.
//
// It scatters rows into buckets, and encodes a bucket whenever it holds a block.
// Once it has all the blocks, or a batch's worth, it knows how many neighbouring
// buckets fill a chunk. A part too small to be worth splitting keeps its order.
type partitioner struct {
	within HashRange
	// bits is how many the rows are split by, and wantedBits how many are worth small chunks.
	bits, wantedBits uint8
	keys             *column.KeyEncoder
	cutter           *blockCutter
	packer           *packer

	small   *column.Batch // All rows so far, until buckets is needed.
	buckets *buckets
	hashes  []uint64
	order   []int32

	// The blocks that wait for a spill, the memory that holds them, and their sizes.
	blocks         [1 << mostBucketBits][]block
	arena          []*[]byte
	stored, values int64
}

type buckets [1 << mostBucketBits]column.Batch

var bucketPool = sync.Pool{New: func() any { return new(buckets) }}

func newPartitioner(shape Shape, cutter *blockCutter, packer *packer) *partitioner {
	if cutter.sizing.PieceRows > 0 {
		shape.RangeBits = max(shape.RangeBits, usualBucketBits-min(shape.Within.Bits, usualBucketBits))
	}
	return &partitioner{
		within: shape.Within, keys: shape.Layout.HashedBy.NewEncoder(), cutter: cutter, packer: packer,
		bits: min(max(shape.RangeBits, usualBucketBits), mostBucketBits), wantedBits: shape.RangeBits,
		small: column.NewBatch(shape.Schema, shape.Columns),
	}
}

func (p *partitioner) add(batch *column.Batch) error {
	sizing := p.cutter.sizing
	if p.buckets == nil {
		if p.small.AppendRange(batch, 0, batch.Rows); p.small.Size() <= sizing.ChunkBytes {
			return nil
		}
		batch, p.buckets = p.small, bucketPool.Get().(*buckets)
		// A bucket is encoded only after the rows that fill it, so it needs a margin.
		rows := min(sizing.BlockRows/2, p.bucketBytes()*batch.Rows/max(batch.Size(), 1)) * 9 / 8
		for i := range 1 << p.bits {
			p.buckets[i].Copy(p.small, 0)
			p.buckets[i].Reserve(p.small, rows)
		}
	}
	if err := p.scatter(batch); err != nil {
		return err
	}
	// The margin keeps a batch of ordinary size in one piece.
	if p.stored > sizing.BatchBytes+sizing.BatchBytes/4 {
		return p.spill()
	}
	return nil
}

func (p *partitioner) scatter(batch *column.Batch) error {
	p.hashes = column.HashKeys(p.keys.Encode(batch), p.hashes)
	bucketOf := func(hash uint64) uint64 { return hash << (p.within.Bits & 63) >> ((64 - p.bits) & 63) }
	var next [1<<mostBucketBits + 1]int32
	for _, hash := range p.hashes {
		next[bucketOf(hash)+1]++
	}
	for i := range 1 << p.bits {
		next[i+1] += next[i]
	}
	p.order = column.Resize(p.order, batch.Rows)
	for row, hash := range p.hashes {
		bucket := bucketOf(hash)
		p.order[next[bucket]] = int32(row)
		next[bucket]++
	}
	var start int32
	for i := range 1 << p.bits {
		if next[i] == start {
			continue
		}
		bucket := &p.buckets[i]
		bucket.AppendRows(batch, p.order[start:next[i]])
		start = next[i]
		if 2*bucket.Rows >= p.cutter.sizing.BlockRows || bucket.Size() >= p.bucketBytes() {
			if err := p.encode(i); err != nil {
				return err
			}
		}
	}
	return nil
}

// bucketBytes is the size at which a bucket is full. About a third of a usual block keeps all the buckets in the cache.
func (p *partitioner) bucketBytes() int {
	shares := 3 << (p.bits - usualBucketBits)
	return (p.cutter.sizing.blockBytes() + shares - 1) / shares
}

// encode turns a bucket's rows into blocks.
func (p *partitioner) encode(index int) error {
	bucket := &p.buckets[index]
	swollen := bucket.Size() > 2*p.cutter.sizing.blockBytes()
	err := p.cutter.cutAll(bucket, func(cut block) error {
		p.blocks[index] = append(p.blocks[index], p.keep(cut))
		return nil
	})
	if swollen { // Or else each bucket in turn could come to hold that much memory.
		*bucket = column.Batch{}
	}
	bucket.Copy(p.small, 0)
	return err
}

// keep copies a block's bytes to memory that lasts until the next spill.
func (p *partitioner) keep(cut block) block {
	if last := len(p.arena) - 1; last < 0 || len(*p.arena[last])+len(cut.data) > cap(*p.arena[last]) {
		p.arena = append(p.arena, p.packer.storage.newBuffer())
	}
	buffer := p.arena[len(p.arena)-1]
	*buffer = append(*buffer, cut.data...)
	cut.data = (*buffer)[len(*buffer)-len(cut.data):]
	p.stored += int64(len(cut.data))
	p.values += cut.bytes
	return cut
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

// spill stores every row so far, in the narrowest ranges that still fill their chunks.
func (p *partitioner) spill() error {
	for i := range 1 << p.bits {
		if err := p.encode(i); err != nil {
			return err
		}
	}
	sizing := p.cutter.sizing
	rangeBits := max(BitsFor(p.stored, int64(sizing.ChunkBytes)*95/100), BitsFor(p.values, sizing.chunkValueBytes()*95/100))
	rangeBits = max(rangeBits, min(p.wantedBits, BitsFor(p.stored, max(2*int64(sizing.ChunkBytes)/mostChunkShrinkage, 1))))
	rangeBits = min(rangeBits, p.bits, maxRangeBits-p.within.Bits)
	for i, blocks := range p.blocks[:1<<p.bits] {
		for _, cut := range blocks {
			if err := p.packer.add(cut, p.within.child(rangeBits, i>>(p.bits-rangeBits))); err != nil {
				return err
			}
		}
		p.blocks[i] = nil
	}
	for _, buffer := range p.arena {
		buffers.Put(buffer)
	}
	p.arena, p.stored, p.values = nil, 0, 0
	return p.packer.flush()
}
