package decode

import (
	"errors"

	"github.com/runnel-etl/runnel/pkg/column"
	"github.com/runnel-etl/runnel/pkg/format/parquet/internal/textcopy"
)

var errIndex = errors.New("a page refers to a value that is not in its dictionary")

// Dictionary holds the values that a column chunk's pages refer to by number.
// It serves one page at a time. The zero Dictionary is empty.
type Dictionary struct {
	values  column.Vector
	widest  int
	runs    Runs
	indexes []int32
}

// Reset empties the dictionary, keeping its memory.
func (d *Dictionary) Reset() { d.values.Reset(column.Int) }

// Load replaces the contents with the count values of a dictionary page.
func (d *Dictionary) Load(physical Physical, data []byte, count int) error {
	if count < 0 {
		return errShort
	}
	values := physical.plain(data)
	d.values.Reset(physical.Raw())
	d.widest = values.Widest()
	if err := values.Append(&d.values, count); err != nil {
		return err
	}
	d.values.Bytes = append(d.values.Bytes, make([]byte, textcopy.Short)...)
	return nil
}

func (d *Dictionary) page(data []byte) (Values, error) {
	if data[0] > 32 {
		return nil, errIndex
	}
	d.runs = NewRuns(data[1:], int(data[0]))
	return d, nil
}

// Widest implements Values.
func (d *Dictionary) Widest() int { return d.widest }

// Append implements Values.
func (d *Dictionary) Append(into *column.Vector, count int) error {
	d.indexes = column.Resize(d.indexes, count)
	if err := d.runs.Read(d.indexes); err != nil {
		return err
	}
	if into.Type.Kind != column.KindString {
		return gatherWords(extend(&into.Ints, count), d.values.Ints, d.indexes)
	}
	return d.gatherText(into)
}

func (d *Dictionary) gatherText(into *column.Vector) error {
	offsets, from, at := d.values.Offsets, d.values.Bytes, len(into.Bytes)
	text := textcopy.Room(into.Bytes, len(d.indexes)*d.widest)
	ends := extend(&into.Offsets, len(d.indexes))
	for i, index := range d.indexes {
		next := int(uint32(index)) + 1
		if next >= len(offsets) {
			return errIndex
		}
		start, end := int(offsets[next-1]), int(offsets[next])
		textcopy.Copy(text, at, from, start, end)
		at += end - start
		ends[i] = uint32(at)
	}
	into.Bytes = text[:at]
	return nil
}

func gatherWords(into, values []int64, indexes []int32) error {
	into = into[:len(indexes)]
	for i, index := range indexes {
		if uint(index) >= uint(len(values)) {
			return errIndex
		}
		into[i] = values[uint(index)]
	}
	return nil
}
