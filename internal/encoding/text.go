package encoding

import (
	"encoding/binary"

	"github.com/minio/minlz"
	"github.com/runnel-etl/runnel/pkg/column"
	"github.com/zeebo/xxh3"
)

// The schemes for text.
const (
	textPlain      = iota // each value's length, then all the bytes; see bytes.go
	textDictionary        // the number of distinct values, those as plain text, each row's code
)

func (e *Encoder) appendText(data []byte, v *column.Vector) []byte {
	if !repeatsOften(v) || !e.buildDictionary(v) {
		return e.appendPlainText(append(data, textPlain), v)
	}
	data = binary.AppendUvarint(append(data, textDictionary), uint64(e.distinct.Len()))
	data = e.appendPlainText(data, &e.distinct)
	e.numbers = column.Resize(e.numbers, len(e.codes))
	for row, code := range e.codes {
		e.numbers[row] = int64(code)
	}
	return appendIntegers(data, e.numbers, e.numbers)
}

// repeatsOften guesses from a sample whether a dictionary is worth trying.
func repeatsOften(v *column.Vector) bool {
	const samples, enough = 64, 4
	if v.Len() < samples {
		return false
	}
	var seen [4 * samples]uint64
	repeats := 0
	for i := range samples {
		hash := xxh3.Hash(v.Text(i * v.Len() / samples))
		slot := &seen[hash%uint64(len(seen))]
		if *slot == hash {
			repeats++
		}
		*slot = hash
	}
	return repeats >= enough
}

// buildDictionary fills codes and distinct, unless too many values differ.
func (e *Encoder) buildDictionary(v *column.Vector) bool {
	if len(v.Bytes) == 0 {
		e.codes = column.Resize(e.codes, v.Len())
		clear(e.codes)
		e.distinct.Gather(v, e.codes[:1])
		return true
	}
	e.dictionary.Reset(v.Len() / 4)
	e.codes = e.dictionary.AddUnhashed(v, e.codes)
	if e.dictionary.Len() > v.Len()/2 {
		return false
	}
	e.firsts = e.firsts[:0]
	for row, code := range e.codes {
		if int(code) == len(e.firsts) {
			e.firsts = append(e.firsts, int32(row))
		}
	}
	e.distinct.Gather(v, e.firsts)
	return true
}

func (e *Encoder) appendPlainText(data []byte, v *column.Vector) []byte {
	e.lengths = column.Resize(e.lengths, v.Len())
	lengths, start := e.lengths, v.Offsets[0]
	for row, end := range v.Offsets[1:] {
		lengths[row], start = int64(end-start), end
	}
	level := minlz.LevelFastest
	if 0 < e.EntropyBytes && e.EntropyBytes <= len(v.Bytes) {
		level = minlz.LevelSuperFastSIMD
	}
	return appendBytes(appendIntegers(data, lengths, lengths), v.Bytes, level)
}

func (d *Decoder) readText(in *cursor, v *column.Vector, rows int) {
	if in.count(textDictionary) == textPlain {
		d.readPlainText(in, v, rows)
		return
	}
	d.distinct.Reset(v.Type)
	d.readPlainText(in, &d.distinct, in.count(rows))
	d.numbers, d.codes = column.Resize(d.numbers, rows), column.Resize(d.codes, rows)
	readIntegers(in, d.numbers)
	var highest uint64
	for row, code := range d.numbers {
		d.codes[row], highest = int32(code), max(highest, uint64(code))
	}
	if in.failed || highest >= uint64(d.distinct.Len()) || d.expandsTooFar() {
		in.fail()
		return
	}
	v.AppendRows(&d.distinct, d.codes)
}

func (d *Decoder) expandsTooFar() bool {
	if len(d.distinct.Bytes)*len(d.codes) <= MaxTextBytes {
		return false
	}
	total := 0
	for _, code := range d.codes {
		total += len(d.distinct.Text(int(code)))
	}
	return total > MaxTextBytes
}

// MaxTextBytes is the most text in one column of a block, and so the longest value.
const MaxTextBytes = 512 << 20

func (d *Decoder) readPlainText(in *cursor, v *column.Vector, rows int) {
	d.numbers, v.Offsets = column.Resize(d.numbers, rows), column.Resize(v.Offsets, rows+1)
	readIntegers(in, d.numbers)
	var total, combined uint64
	for row, length := range d.numbers {
		total += uint64(length)
		combined |= uint64(length)
		v.Offsets[row+1] = uint32(total)
	}
	// Each length is checked too, since huge ones could wrap the total around.
	if in.failed || combined > 2*MaxTextBytes || total > MaxTextBytes || !couldHold(in, total) {
		in.fail()
		return
	}
	v.Offsets[0], v.Bytes = 0, column.Resize(v.Bytes, int(total))
	readBytes(in, v.Bytes)
}
