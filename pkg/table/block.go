package table

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"sort"

	"github.com/runnel-etl/runnel/internal/encoding"
	"github.com/runnel-etl/runnel/pkg/column"
	"github.com/zeebo/xxh3"
)

// KeyBoundBytes is how much of a key a manifest keeps.
const KeyBoundBytes = 64

// block is some encoded rows on their way into a chunk.
type block struct {
	data              []byte
	rows, bytes       int64
	content           [16]byte
	firstKey, lastKey []byte
}

// blockCutter cuts rows into blocks. The cuts depend on the values alone, not
// on how they were handed over, so that equal content has equal hashes.
type blockCutter struct {
	blockBytes int
	sizing     Sizing
	schema     column.Schema
	sortKeys   *column.KeyEncoder
	keyBytes   int
	// emit receives each block, whose data is lent.
	emit func(block) error

	pending     *column.Batch
	encoder     encoding.Encoder
	encoded     []byte
	hasher      xxh3.Hasher
	columnBytes []int64
}

func (c *blockCutter) add(batch *column.Batch) error {
	for start := 0; start < batch.Rows; {
		room := c.blockBytes - c.pending.Size()
		count := min(batch.Rows-start, c.sizing.BlockRows-c.pending.Rows)
		if batch.RangeSize(start, start+count) > room {
			count = sort.Search(count, func(fitting int) bool { return batch.RangeSize(start, start+fitting+1) > room })
		}
		if count == 0 && c.pending.Rows > 0 {
			if err := c.flush(); err != nil {
				return err
			}
			continue
		}
		count = max(count, 1)
		c.pending.AppendRange(batch, start, start+count)
		start += count
	}
	return nil
}

// flush ends the current block.
func (c *blockCutter) flush() error {
	defer c.pending.Reset()
	return c.cut(c.pending)
}

// cutAll gives all of a batch, and nothing else, to emit as blocks. No rows may be pending.
func (c *blockCutter) cutAll(batch *column.Batch, emit func(block) error) error {
	defer func(usual func(block) error) { c.emit = usual }(c.emit)
	c.emit = emit
	if batch.Rows <= c.sizing.BlockRows && batch.Size() <= c.blockBytes {
		return c.cut(batch)
	}
	if err := c.add(batch); err != nil {
		return err
	}
	return c.flush()
}

// cut emits a batch as one block.
func (c *blockCutter) cut(batch *column.Batch) error {
	if batch.Rows == 0 {
		return nil
	}
	for i, v := range batch.Columns {
		if v == nil {
			continue
		}
		if len(v.Bytes) > encoding.MaxTextBytes {
			return fmt.Errorf("a value of field %q has %d bytes, and the limit is %d", c.schema[i].Name, len(v.Bytes), encoding.MaxTextBytes)
		}
		c.columnBytes[i] += int64(v.Size())
	}
	c.encoded = c.encoder.AppendBlock(c.encoded[:0], batch)
	cut := block{data: c.encoded, rows: int64(batch.Rows), bytes: int64(batch.Size()), content: c.content(batch)}
	if c.sortKeys != nil {
		keys := c.sortKeys.Encode(batch)
		cut.firstKey, cut.lastKey = c.keyBound(keys.Text(0)), c.keyBound(keys.Text(keys.Len()-1))
	}
	return c.emit(cut)
}

func (c *blockCutter) keyBound(key []byte) []byte {
	return bytes.Clone(key[:min(len(key), c.keyBytes)])
}

// content hashes the values themselves, so that it outlives any change of encoding.
func (c *blockCutter) content(batch *column.Batch) [16]byte {
	c.hasher.Reset()
	for i, v := range batch.Columns {
		if v == nil {
			continue
		}
		var header [12]byte
		binary.LittleEndian.PutUint32(header[0:], uint32(i))
		binary.LittleEndian.PutUint32(header[4:], uint32(v.Len()))
		binary.LittleEndian.PutUint32(header[8:], uint32(len(v.Nulls)))
		for _, memory := range [][]byte{header[:], encoding.Bytes(v.Nulls), encoding.Bytes(v.Ints), encoding.Bytes(v.Offsets), v.Bytes} {
			_, _ = c.hasher.Write(memory)
		}
	}
	return c.hasher.Sum128().Bytes()
}
