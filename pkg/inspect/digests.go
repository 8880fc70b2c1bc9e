package inspect

import (
	"context"
	"encoding/binary"
	"fmt"
	"math/bits"
	"os"
	"slices"
	"sync/atomic"

	"github.com/runnel-etl/runnel/pkg/column"
	"github.com/runnel-etl/runnel/pkg/table"
	"github.com/zeebo/xxh3"
)

// record stands for a row: the 128-bit hash of its key, its position and, where
// they are needed, a 64-bit hash of each of its cells.
type record []byte

const (
	hashBytes = 16
	headBytes = hashBytes + 8
)

func (r record) position() int64        { return int64(binary.LittleEndian.Uint64(r[hashBytes:])) }
func (r record) cell(column int) uint64 { return binary.LittleEndian.Uint64(r[headBytes+8*column:]) }

// digests holds records by range of their hash, and within a range in order of position.
type digests struct {
	width int
	bits  uint8
	runs  []digestRun
	// file is nil while the records fit in memory.
	file     *os.File
	fileSize atomic.Int64
}

// digestRun is the records of one piece, range after range.
type digestRun struct {
	starts []uint32
	data   []byte
	offset int64
}

func (d *digests) ranges() int { return 1 << d.bits }

func (d *digests) close() {
	if d.file != nil {
		_ = d.file.Close()
		_ = os.Remove(d.file.Name())
	}
}

// digest makes a record of each unsettled row. The caller must close the result.
func (c *comparison) digest(ctx context.Context, key column.Key, withCells bool) (_ *digests, err error) {
	d := &digests{width: headBytes}
	var cells column.Schema
	if withCells {
		cells, d.width = c.schema, headBytes+8*len(c.schema)
	}
	var size int64
	for _, word := range c.unsettled {
		size += int64(bits.OnesCount64(word) * d.width)
	}
	// Ranges a quarter of a task's size keep their hash tables near the processor.
	d.bits = table.BitsFor(size, max(c.after.taskBytes()/4, 1))
	if size > 2*c.after.Storage.Sizing.BatchBytes {
		if d.file, err = os.CreateTemp("", "runnel-diff-"); err != nil {
			return nil, fmt.Errorf("a diff of this size needs a temporary file: %w", err)
		}
		// Where an open file can be removed, not even a killed process leaves it behind.
		_ = os.Remove(d.file.Name())
	}
	cost := func(rows, _ int64) int64 { return rows * int64(d.width) }
	pieces := slices.Concat(c.before.piecesWith(c.unsettled, cost), c.after.piecesWith(c.unsettled, cost))
	d.runs = make([]digestRun, len(pieces))
	_, err = inParallel(ctx, len(pieces), func() *digester { return newDigester(key, cells, d.width) },
		func(ctx context.Context, w *digester, task int) error {
			w.records = w.records[:0]
			if err := pieces[task].scanMarked(ctx, c.unsettled, w.add); err != nil {
				return err
			}
			return d.store(&d.runs[task], w)
		})
	if err != nil {
		d.close()
		return nil, err
	}
	return d, nil
}

// digester makes records, for one goroutine.
type digester struct {
	key             *column.KeyEncoder
	cells           []*column.KeyEncoder
	width           int
	records, sorted []byte
}

func newDigester(key column.Key, cells column.Schema, width int) *digester {
	w := &digester{key: key.NewEncoder(), width: width}
	for i, field := range cells {
		w.cells = append(w.cells, column.Key{{Column: i, Type: field.Type}}.NewEncoder())
	}
	return w
}

func (w *digester) add(batch *column.Batch, positions []int64) {
	start := len(w.records)
	w.records = slices.Grow(w.records, batch.Rows*w.width)[:start+batch.Rows*w.width]
	added, keys := w.records[start:], w.key.Encode(batch)
	for row, position := range positions {
		hash, r := xxh3.Hash128(keys.Text(row)), added[row*w.width:]
		binary.LittleEndian.PutUint64(r, hash.Hi)
		binary.LittleEndian.PutUint64(r[8:], hash.Lo)
		binary.LittleEndian.PutUint64(r[hashBytes:], uint64(position))
	}
	for i, encoder := range w.cells {
		cells := encoder.Encode(batch)
		for row := range batch.Rows {
			binary.LittleEndian.PutUint64(added[row*w.width+headBytes+8*i:], xxh3.Hash(cells.Text(row)))
		}
	}
}

// store sorts a digester's records by range, keeping their order, and keeps them as a run.
func (d *digests) store(run *digestRun, w *digester) error {
	rangeOf := func(r []byte) uint64 { return binary.LittleEndian.Uint64(r) >> (64 - d.bits) }
	run.starts = make([]uint32, d.ranges()+1)
	for r := range slices.Chunk(w.records, d.width) {
		run.starts[rangeOf(r)+1] += uint32(d.width)
	}
	for i := range d.ranges() {
		run.starts[i+1] += run.starts[i]
	}
	next := slices.Clone(run.starts)
	w.sorted = column.Resize(w.sorted, len(w.records))
	for r := range slices.Chunk(w.records, d.width) {
		at := &next[rangeOf(r)]
		*at += uint32(copy(w.sorted[*at:], r))
	}
	if d.file == nil {
		run.data, w.sorted = w.sorted, nil
		return nil
	}
	run.offset = d.fileSize.Add(int64(len(w.sorted))) - int64(len(w.sorted))
	if _, err := d.file.WriteAt(w.sorted, run.offset); err != nil {
		return fmt.Errorf("write the diff's temporary file: %w", err)
	}
	return nil
}

// groups numbers the distinct hashes of one range at a time, for one goroutine.
type groups struct {
	table column.KeyTable
	// counts holds each group's rows before and after.
	counts [][2]int64

	buffer  []byte
	keys    column.Vector
	hashes  []uint64
	numbers []int32
}

// count starts on a range, and counts the rows of each of its groups.
func (g *groups) count(d *digests, index int, firstAfter int64) error {
	g.table.Reset(len(g.counts))
	g.counts = g.counts[:0]
	return g.each(d, index, func(group int32, r record) {
		if int(group) == len(g.counts) {
			g.counts = append(g.counts, [2]int64{})
		}
		g.counts[group][sideOf(r.position(), firstAfter)]++
	})
}

// each visits a range's records in order of position, with their groups.
func (g *groups) each(d *digests, index int, visit func(group int32, r record)) error {
	for _, run := range d.runs {
		start, end := run.starts[index], run.starts[index+1]
		var records []byte
		if d.file == nil {
			records = run.data[start:end]
		} else {
			g.buffer = column.Resize(g.buffer, int(end-start))
			if _, err := d.file.ReadAt(g.buffer, run.offset+int64(start)); err != nil {
				return fmt.Errorf("read the diff's temporary file: %w", err)
			}
			records = g.buffer
		}
		for some := range slices.Chunk(records, column.BatchRows*d.width) {
			g.keys.Reset(column.String)
			g.hashes = g.hashes[:0]
			for r := range slices.Chunk(some, d.width) {
				g.keys.AppendText(r[:hashBytes])
				g.hashes = append(g.hashes, binary.LittleEndian.Uint64(r[8:]))
			}
			g.numbers = g.table.Add(&g.keys, g.hashes, g.numbers)
			for i, group := range g.numbers {
				visit(group, some[i*d.width:][:d.width])
			}
		}
	}
	return nil
}
