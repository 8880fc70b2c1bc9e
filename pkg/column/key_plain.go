package column

import (
	"bytes"
	"encoding/binary"
	"math"
	"slices"
)

// allPlain reports whether the batch's keys need no null, and no string changed or escaped.
func (e *KeyEncoder) allPlain(batch *Batch) bool {
	for i, c := range e.key {
		v := batch.Columns[c.Column]
		if len(v.Nulls) > 0 || c.Type.Nullable && c.Descending || c.Type.Kind == KindString &&
			(c.Descending || c.IgnoreCase || c.Length > 0 || i < len(e.key)-1 && bytes.IndexByte(v.Bytes, 0) >= 0) {
			return false
		}
	}
	return true
}

// encodePlain is appendComponent for all the rows of a batch that is allPlain, a column at a time.
func (e *KeyEncoder) encodePlain(batch *Batch) {
	var fixed uint32
	for i := range e.key {
		fixed += e.fixedBytes(i)
	}
	starts := Resize(e.encoded.Offsets, batch.Rows+1)
	for row := range starts {
		starts[row] = uint32(row) * fixed
	}
	for _, c := range e.key {
		if c.Type.Kind == KindString {
			for row, offset := range batch.Columns[c.Column].Offsets[:len(starts)] {
				starts[row] += offset
			}
		}
	}
	size := int(starts[batch.Rows])
	encoded := Resize(e.encoded.Bytes, size+shortText)
	e.cursors = append(e.cursors[:0], starts[:batch.Rows]...)
	e.fillPlain(encoded, batch)
	e.encoded.Bytes, e.encoded.Offsets = encoded[:size], starts
}

// fixedBytes returns what a plain component takes, beside any text.
func (e *KeyEncoder) fixedBytes(component int) (count uint32) {
	c := &e.key[component]
	if c.Type.Nullable {
		count = 1
	}
	switch {
	case c.Type.Kind != KindString:
		return count + 8
	case component < len(e.key)-1:
		return count + 2
	}
	return count
}

// fillPlain writes each row's key at its cursor.
func (e *KeyEncoder) fillPlain(encoded []byte, batch *Batch) {
	// The first string goes in before anything else, so its copies may overshoot.
	first := slices.IndexFunc(e.key, func(c Component) bool { return c.Type.Kind == KindString })
	if first >= 0 {
		var before uint32
		for i := range first {
			before += e.fixedBytes(i)
		}
		if e.key[first].Type.Nullable {
			before++
		}
		putLoosely(encoded[min(int(before), len(encoded)):], e.cursors, batch.Columns[e.key[first].Column])
	}
	for i, c := range e.key {
		v, last := batch.Columns[c.Column], i == len(e.key)-1
		if c.Type.Nullable {
			putZero(encoded, e.cursors)
		}
		switch {
		case c.Type.Kind != KindString:
			putWords(encoded, e.cursors, v.Ints, &c)
			continue
		case i != first:
			for row, at := range e.cursors {
				copy(encoded[at:], v.Text(row))
			}
		}
		if !last {
			putTerminators(encoded, e.cursors, v.Offsets)
		}
	}
}

func putLoosely(encoded []byte, cursors []uint32, v *Vector) {
	text, start := v.Bytes[:cap(v.Bytes)], v.Offsets[0]
	for row, end := range v.Offsets[1 : len(cursors)+1] {
		if from := text[start:]; end-start <= shortText && len(from) >= shortText {
			value := [shortText]byte(from)
			*(*[shortText]byte)(encoded[cursors[row]:]) = value
		} else {
			copy(encoded[cursors[row]:], text[start:end])
		}
		start = end
	}
}

func putZero(encoded []byte, cursors []uint32) {
	for row, at := range cursors {
		encoded[at], cursors[row] = 0, at+1
	}
}

func putWords(encoded []byte, cursors []uint32, values []int64, component *Component) {
	var invert uint64
	if component.Descending {
		invert = math.MaxUint64
	}
	kind := component.Type.Kind
	for row, value := range values[:len(cursors)] {
		at := int(cursors[row])
		binary.BigEndian.PutUint64(encoded[at:at+8], orderedWord(kind, value)^invert)
		cursors[row] += 8
	}
}

// putTerminators moves each cursor past its string, and ends that.
func putTerminators(encoded []byte, cursors, offsets []uint32) {
	for row, at := range cursors {
		at += offsets[row+1] - offsets[row]
		encoded[at], encoded[at+1], cursors[row] = 0, 0, at+2
	}
}
