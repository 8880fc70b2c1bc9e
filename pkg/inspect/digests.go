package inspect

import (
	"encoding/binary"
	"fmt"
	"iter"
	"os"
	"slices"
	"sync"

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
	// rangeBytes is about the most that a range holds, unless a key crowds it.
	rangeBytes int64
	// only, unless nil, has the rows whose records still count.
	only column.Bitmap

	mutex sync.Mutex
	// room is how many more bytes may stay in memory. Runs that do not fit go to file.
	room     int64
	file     *os.File
	fileSize int64
}

// digestRun is the records of one piece, range after range.
type digestRun struct {
	// ranges lists those that have records, and starts where each begins and the last ends.
	ranges, starts []uint32
	// data is nil if the records are in the file.
	data   []byte
	offset int64
}

// newDigests returns room for some runs, with at most that many records in all. The caller must close it.
func newDigests(width int, records int64, runs int, sizing table.Sizing) *digests {
	// Ranges of this size keep their hash tables near the processor.
	each := max(sizing.BatchBytes/32, 1)
	return &digests{width: width, bits: table.BitsFor(records*int64(width), each), rangeBytes: each, runs: make([]digestRun, runs), room: sizing.BatchBytes}
}

func (d *digests) ranges() int { return 1 << d.bits }

func (d *digests) close() {
	if d != nil && d.file != nil {
		_ = d.file.Close()
		_ = os.Remove(d.file.Name())
		d.file = nil
	}
}

// digester makes records, for one goroutine.
type digester struct {
	key             *column.KeyEncoder
	cells           []*column.KeyEncoder
	width           int
	keyless         bool
	records, sorted []byte
}

func newDigester(key column.Key, cells column.Schema) *digester {
	w := &digester{keyless: len(key) == 0, width: headBytes + 8*len(cells)}
	if w.keyless { // With nothing to compare no row equals another, so its position stands for it.
		key = column.Key{{Type: column.Int}}
	}
	w.key = key.NewEncoder()
	for i, field := range cells {
		w.cells = append(w.cells, column.Key{{Column: i, Type: field.Type}}.NewEncoder())
	}
	return w
}

func (w *digester) add(batch *column.Batch, positions []int64) {
	if w.keyless {
		batch = &column.Batch{Rows: batch.Rows, Columns: []*column.Vector{{Type: column.Int, Ints: positions}}}
	}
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

// store takes a digester's records as a run, sorted by range and otherwise in their order.
func (d *digests) store(index int, w *digester) error {
	rangeOf := func(r []byte) uint64 { return binary.LittleEndian.Uint64(r) >> (64 - d.bits) }
	run, next := &d.runs[index], make([]uint32, d.ranges())
	for r := range slices.Chunk(w.records, d.width) {
		next[rangeOf(r)] += uint32(d.width)
	}
	var end uint32
	for i, size := range next {
		if size > 0 {
			run.ranges, run.starts = append(run.ranges, uint32(i)), append(run.starts, end)
			next[i], end = end, end+size
		}
	}
	run.starts = append(run.starts, end)
	w.sorted = column.Resize(w.sorted, len(w.records))
	for r := range slices.Chunk(w.records, d.width) {
		at := &next[rangeOf(r)]
		*at += uint32(copy(w.sorted[*at:], r))
	}
	w.records = w.records[:0]
	return d.keep(run, w.sorted)
}

// keep copies a run's records to memory or, once that is full, to the file.
func (d *digests) keep(run *digestRun, records []byte) (err error) {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	size := int64(len(records))
	if size <= d.room {
		run.data, d.room = slices.Clone(records), d.room-size
		return nil
	}
	if d.file == nil {
		if d.file, err = os.CreateTemp("", "runnel-diff-"); err != nil {
			return fmt.Errorf("a diff of this size needs a temporary file: %w", err)
		}
		// Where an open file can be removed, not even a killed process leaves it behind.
		_ = os.Remove(d.file.Name())
	}
	run.offset, d.fileSize = d.fileSize, d.fileSize+size
	if _, err := d.file.Write(records); err != nil {
		return fmt.Errorf("write the diff's temporary file: %w", err)
	}
	return nil
}

// groups numbers the distinct hashes of one range at a time, for one goroutine.
type groups struct {
	table column.KeyTable
	// counts holds each group's rows before and after.
	counts [][2]int64

	// loaded holds, by run, what has been read from the file into cache. What does not fit goes through buffer.
	loaded        [][]byte
	cache, buffer []byte

	records [][]byte
	keys    column.Vector
	hashes  []uint64
	numbers []int32
}

// count starts on a range, and counts the rows of each of its groups.
func (g *groups) count(d *digests, index int, firstAfter int64) error {
	g.table.Reset(len(g.counts))
	g.counts, g.cache, g.loaded = g.counts[:0], g.cache[:0], column.Resize(g.loaded, len(d.runs))
	clear(g.loaded)
	return g.each(d, index, func(group int32, r record) { g.tally(group, sideOf(r.position(), firstAfter)) })
}

// tally counts a row of one side in a group, which may be the next new one.
func (g *groups) tally(group int32, side int) {
	if int(group) == len(g.counts) {
		g.counts = append(g.counts, [2]int64{})
	}
	g.counts[group][side]++
}

// load fills keys and hashes from some records.
func (g *groups) load(records iter.Seq[[]byte]) {
	g.keys.Reset(column.String)
	g.hashes = g.hashes[:0]
	for r := range records {
		g.keys.AppendText(r[:hashBytes])
		g.hashes = append(g.hashes, binary.LittleEndian.Uint64(r[8:]))
	}
}

// each visits a range's records in order of position, with their groups.
func (g *groups) each(d *digests, index int, visit func(group int32, r record)) error {
	for i := range d.runs {
		records, err := g.read(d, i, index)
		if err != nil {
			return err
		}
		for some := range slices.Chunk(records, column.BatchRows*d.width) {
			g.records = g.records[:0]
			for r := range slices.Chunk(some, d.width) {
				if d.only == nil || d.only.Has(int(record(r).position())) {
					g.records = append(g.records, r)
				}
			}
			g.load(slices.Values(g.records))
			g.numbers = g.table.Add(&g.keys, g.hashes, g.numbers)
			for i, group := range g.numbers {
				visit(group, g.records[i])
			}
		}
	}
	return nil
}

// read returns a run's records in a range, lent until the next call.
func (g *groups) read(d *digests, number, index int) ([]byte, error) {
	run := &d.runs[number]
	at, found := slices.BinarySearch(run.ranges, uint32(index))
	if !found || g.loaded[number] != nil {
		return g.loaded[number], nil
	}
	start, end := run.starts[at], run.starts[at+1]
	if run.data != nil {
		return run.data[start:end], nil
	}
	g.buffer = column.Resize(g.buffer, int(end-start))
	if _, err := d.file.ReadAt(g.buffer, run.offset+int64(start)); err != nil {
		return nil, fmt.Errorf("read the diff's temporary file: %w", err)
	}
	if held := len(g.cache); int64(held+len(g.buffer)) <= 2*d.rangeBytes {
		g.cache = append(g.cache, g.buffer...)
		g.loaded[number] = g.cache[held:]
	}
	return g.buffer, nil
}
