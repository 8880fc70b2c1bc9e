package decode

import (
	"encoding/binary"
	"errors"
	"math"

	"github.com/runnel-etl/runnel/pkg/column"
)

var errDelta = errors.New("a delta-encoded page is malformed")

// deltas decodes DELTA_BINARY_PACKED: a first value, then blocks of differences.
// A block has its least difference, a bit width for each of its miniblocks, and
// the miniblocks, which pack what each difference has above the least.
type deltas struct {
	words
	data                      []byte
	narrow                    bool // the values are 32 bits wide, and wrap there
	miniblocks, miniblockSize int
	left                      int // values not yet unpacked

	least, last   int64
	widths        []byte // of the block's coming miniblocks
	width, packed int    // of the current miniblock
	after         []byte // what follows the current miniblock

	buffer     [256]int64
	start, end int // the part of buffer that is yet to be read
}

func newDeltas(data []byte, most int, narrow bool) (*deltas, error) {
	var header [3]int
	for i := range header {
		value, size := binary.Uvarint(data)
		if size <= 0 || value > math.MaxInt32 {
			return nil, errDelta
		}
		header[i], data = int(value), data[size:]
	}
	blockSize, miniblocks, count := header[0], header[1], header[2]
	first, size := binary.Varint(data)
	if size <= 0 || count > most || blockSize == 0 || miniblocks == 0 || blockSize%(8*miniblocks) != 0 {
		return nil, errDelta
	}
	d := &deltas{after: data[size:], narrow: narrow, miniblocks: miniblocks, miniblockSize: blockSize / miniblocks, last: first}
	d.buffer[0], d.end = first, min(count, 1)
	d.left = count - d.end
	return d, nil
}

// next returns between one and most values, which are lent until the next call.
func (d *deltas) next(most int) ([]int64, error) {
	if d.start == d.end {
		if err := d.refill(); err != nil {
			return nil, err
		}
	}
	values := d.buffer[d.start:min(d.end, d.start+most)]
	d.start += len(values)
	if d.narrow {
		for i, value := range values {
			values[i] = int64(int32(value))
		}
	}
	return values, nil
}

func (d *deltas) refill() error {
	if d.left == 0 {
		return errShort
	}
	if d.packed == 0 {
		if err := d.startMiniblock(); err != nil {
			return err
		}
	}
	values := d.buffer[:min(d.packed, d.left, len(d.buffer))]
	if len(values)*d.width > 8*len(d.data) {
		return errShort
	}
	d.data = unpack(values, d.data, d.width)
	last, least := d.last, d.least
	for i, excess := range values {
		last += least + excess
		values[i] = last
	}
	d.last, d.start, d.end = last, 0, len(values)
	d.packed, d.left = d.packed-len(values), d.left-len(values)
	return nil
}

func (d *deltas) startMiniblock() error {
	d.data = d.after
	if len(d.widths) == 0 {
		least, size := binary.Varint(d.data)
		if size <= 0 || size+d.miniblocks > len(d.data) {
			return errShort
		}
		d.least, d.widths, d.data = least, d.data[size:size+d.miniblocks], d.data[size+d.miniblocks:]
	}
	d.width, d.widths, d.packed = int(d.widths[0]), d.widths[1:], d.miniblockSize
	if d.width > 64 {
		return errDelta
	}
	d.after = d.data[min(d.packed/8*d.width, len(d.data)):]
	return nil
}

func (d *deltas) Append(into *column.Vector, count int) error {
	for count > 0 {
		values, err := d.next(count)
		if err != nil {
			return err
		}
		into.Ints = append(into.Ints, values...)
		count -= len(values)
	}
	return nil
}

// newLengths starts on delta-encoded lengths. It goes through a copy of them
// first, since nothing else says where they end.
func newLengths(data []byte, most int) (lengths *deltas, longest int, rest []byte, err error) {
	if lengths, err = newDeltas(data, most, true); err != nil {
		return nil, 0, nil, err
	}
	ahead := *lengths
	for ahead.left > 0 || ahead.start < ahead.end {
		values, err := ahead.next(most)
		if err != nil {
			return nil, 0, nil, err
		}
		for _, length := range values {
			if length < 0 {
				return nil, 0, nil, errDelta
			}
			longest = max(longest, int(length))
		}
	}
	return lengths, longest, ahead.after, nil
}

// deltaLengths decodes DELTA_LENGTH_BYTE_ARRAY: all the lengths, then all the bytes.
type deltaLengths struct {
	lengths *deltas
	data    []byte
	widest  int
}

func newDeltaLengths(data []byte, most int) (*deltaLengths, error) {
	lengths, longest, rest, err := newLengths(data, most)
	return &deltaLengths{lengths: lengths, data: rest, widest: longest}, err
}

func (d *deltaLengths) Widest() int { return d.widest }

func (d *deltaLengths) Append(into *column.Vector, count int) error {
	size := 0
	for count > 0 {
		lengths, err := d.lengths.next(count)
		if err != nil {
			return err
		}
		ends := extend(&into.Offsets, len(lengths))
		for i, length := range lengths {
			size += int(length)
			ends[i] = uint32(len(into.Bytes) + size)
		}
		count -= len(lengths)
	}
	if size > len(d.data) {
		return errShort
	}
	into.Bytes, d.data = append(into.Bytes, d.data[:size]...), d.data[size:]
	return nil
}

// deltaStrings decodes DELTA_BYTE_ARRAY: how much each value shares with the
// one before, then the rest of each value.
type deltaStrings struct {
	shared   *deltas
	suffixes *deltaLengths
	widest   int
	// length is that of every value, or 0 if they may differ.
	length   int
	previous []byte
	scratch  column.Vector
}

func newDeltaStrings(data []byte, most, length int) (*deltaStrings, error) {
	shared, longest, rest, err := newLengths(data, most)
	if err != nil {
		return nil, err
	}
	suffixes, err := newDeltaLengths(rest, most)
	return &deltaStrings{shared: shared, suffixes: suffixes, widest: longest + suffixes.widest, length: length}, err
}

func (d *deltaStrings) Widest() int { return d.widest }

func (d *deltaStrings) Append(into *column.Vector, count int) error {
	for count > 0 {
		shared, err := d.shared.next(count)
		if err != nil {
			return err
		}
		d.scratch.Reset(column.String)
		if err := d.suffixes.Append(&d.scratch, len(shared)); err != nil {
			return err
		}
		for i, length := range shared {
			if int(length) > len(d.previous) {
				return errDelta
			}
			d.previous = append(d.previous[:length], d.scratch.Text(i)...)
			if d.length != 0 && len(d.previous) != d.length {
				return errDelta
			}
			into.AppendText(d.previous)
		}
		count -= len(shared)
	}
	return nil
}
