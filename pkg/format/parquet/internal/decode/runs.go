package decode

import (
	"encoding/binary"
	"errors"
	"math"

	"github.com/parquet-go/bitpack"
)

// Runs decodes Parquet's mix of repeated and bit-packed runs, which holds null
// marks, dictionary indexes and booleans.
type Runs struct {
	data  []byte
	width int
	// The current run has either repeats left of value, or packed values left in data.
	repeats, packed int
	value           int32
	// Packed values start on a byte only in eights. The last spare of group are yet to be read.
	group [8]int32
	spare int
}

// NewRuns starts on runs of values that are width bits wide, at most 32.
func NewRuns(data []byte, width int) Runs { return Runs{data: data, width: width} }

// CutSized splits data after a section that starts with its own length.
func CutSized(data []byte) (section, rest []byte, err error) {
	if len(data) < 4 || int(binary.LittleEndian.Uint32(data)) > len(data)-4 {
		return nil, nil, errShort
	}
	end := 4 + int(binary.LittleEndian.Uint32(data))
	return data[4:end], data[end:], nil
}

// SkipOnes passes over the next count values if they are a repeated 1, and reports whether it did.
func (r *Runs) SkipOnes(count int) (bool, error) {
	if err := r.findRun(); err != nil || r.value != 1 || r.repeats < count {
		return false, err
	}
	r.repeats -= count
	return true, nil
}

// Read fills into with the next values.
func (r *Runs) Read(into []int32) error {
	for len(into) > 0 {
		if err := r.findRun(); err != nil {
			return err
		}
		var count int
		switch {
		case r.repeats > 0:
			count = min(r.repeats, len(into))
			value := r.value
			for i := range into[:count] {
				into[i] = value
			}
			r.repeats -= count
		case r.spare > 0:
			count = copy(into, r.group[len(r.group)-r.spare:])
			r.spare -= count
		case min(r.packed, len(into)) >= len(r.group):
			count = min(r.packed, len(into)) &^ 7
			r.unpack(into[:count])
		default:
			r.spare = min(r.packed, len(r.group))
			r.unpack(r.group[len(r.group)-r.spare:])
		}
		into = into[count:]
	}
	return nil
}

func (r *Runs) unpack(into []int32) {
	r.data = unpack(into, r.data, r.width)
	r.packed -= len(into)
}

// findRun moves on to a run that has values left.
func (r *Runs) findRun() error {
	for r.repeats|r.packed|r.spare == 0 {
		header, size := binary.Uvarint(r.data)
		if size <= 0 || header > math.MaxUint32 {
			return errShort
		}
		r.data = r.data[size:]
		count := int(header >> 1)
		switch {
		case header&1 == 0:
			if err := r.startRepeats(count); err != nil {
				return err
			}
		case r.width == 0:
			r.repeats = 8 * count
		default: // Some writers leave out the padding of the last run.
			r.packed = min(8*count*r.width, 8*len(r.data)) / r.width
		}
	}
	return nil
}

func (r *Runs) startRepeats(count int) error {
	size := (r.width + 7) / 8
	if size > len(r.data) {
		return errShort
	}
	var value uint64
	for i, part := range r.data[:size] {
		value |= uint64(part) << (8 * i)
	}
	if value>>r.width != 0 {
		return errors.New("a repeated value is wider than its page allows")
	}
	r.data, r.value, r.repeats = r.data[size:], int32(value), count
	return nil
}

// unpack fills into from data, which must hold that many bits, and returns the rest of data.
func unpack[T int32 | int64](into []T, data []byte, width int) []byte {
	size := (len(into)*width + 7) / 8
	switch {
	case width == 0:
		clear(into)
	case cap(data) >= size+bitpack.PaddingInt64: // The vector instructions read past the end.
		bitpack.Unpack(into, data[:size+bitpack.PaddingInt64], uint(width))
	default:
		padded := make([]byte, size+bitpack.PaddingInt64)
		copy(padded, data)
		bitpack.Unpack(into, padded, uint(width))
	}
	return data[size:]
}
