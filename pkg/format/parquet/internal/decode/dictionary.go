package decode

import (
	"errors"

	"github.com/runnel-etl/runnel/pkg/column"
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
	return values.Append(&d.values, count)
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
	size := uint32(d.values.Len())
	for _, index := range d.indexes {
		if uint32(index) >= size {
			return errIndex
		}
	}
	into.AppendRows(&d.values, d.indexes)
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
