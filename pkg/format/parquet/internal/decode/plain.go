package decode

import (
	"encoding/binary"
	"errors"

	"github.com/parquet-go/parquet-go/format"

	"github.com/runnel-etl/runnel/pkg/column"
	"github.com/runnel-etl/runnel/pkg/format/parquet/internal/textcopy"
)

func (p Physical) plain(data []byte) Values {
	switch {
	case p.Type == format.Boolean:
		return &booleans{runs: Runs{data: data, width: 1, packed: 8 * len(data)}}
	case p.Type == format.ByteArray:
		return newPlainStrings(data)
	case p.Raw() == column.String:
		return &fixedStrings{fixed{data, p.width()}}
	default:
		return &fixedWords{fixed{data, p.width()}}
	}
}

// fixed is values of one width, back to back.
type fixed struct {
	data  []byte
	width int
}

func (f *fixed) Widest() int { return f.width }

func (f *fixed) take(count int) ([]byte, error) {
	size := count * f.width
	if size > len(f.data) {
		return nil, errShort
	}
	taken := f.data[:size]
	f.data = f.data[size:]
	return taken, nil
}

type fixedWords struct{ fixed }

func (f *fixedWords) Append(into *column.Vector, count int) error {
	data, err := f.take(count)
	if err != nil {
		return err
	}
	values := extend(&into.Ints, count)
	if f.width == 4 {
		for i := range values {
			values[i] = int64(int32(binary.LittleEndian.Uint32(data[4*i : 4*i+4])))
		}
		return nil
	}
	for i := range values {
		values[i] = int64(binary.LittleEndian.Uint64(data[8*i : 8*i+8]))
	}
	return nil
}

type fixedStrings struct{ fixed }

func (f *fixedStrings) Append(into *column.Vector, count int) error {
	data, err := f.take(count)
	if err != nil {
		return err
	}
	ends := extend(&into.Offsets, count)
	for i := range ends {
		ends[i] = uint32(len(into.Bytes) + (i+1)*f.width)
	}
	into.Bytes = append(into.Bytes, data...)
	return nil
}

// plainStrings is byte strings that each follow their length.
type plainStrings struct {
	data []byte
	// left is the number of whole values in data.
	left, widest int
}

func newPlainStrings(data []byte) *plainStrings {
	var count, widest int
	for at := 0; at+4 <= len(data); count++ {
		length := int(binary.LittleEndian.Uint32(data[at : at+4]))
		if at += 4 + length; at > len(data) {
			break
		}
		widest = max(widest, length)
	}
	return &plainStrings{data: data, left: count, widest: widest}
}

func (p *plainStrings) Widest() int { return p.widest }

func (p *plainStrings) Append(into *column.Vector, count int) error {
	if count > p.left {
		return errShort
	}
	data, from, to := p.data, 0, len(into.Bytes)
	text := textcopy.Room(into.Bytes, min(count*p.widest, len(data)))
	ends := extend(&into.Offsets, count)
	for i := range ends {
		length := int(binary.LittleEndian.Uint32(data[from : from+4]))
		from += 4
		textcopy.Copy(text, to, data, from, from+length)
		from, to = from+length, to+length
		ends[i] = uint32(to)
	}
	into.Bytes, p.data, p.left = text[:to], data[from:], p.left-count
	return nil
}

type booleans struct {
	words
	runs Runs
	bits [512]int32
}

func (b *booleans) Append(into *column.Vector, count int) error {
	for count > 0 {
		bits := b.bits[:min(count, len(b.bits))]
		if err := b.runs.Read(bits); err != nil {
			return err
		}
		values := extend(&into.Ints, len(bits))
		for i, bit := range bits {
			values[i] = int64(bit)
		}
		count -= len(bits)
	}
	return nil
}

// joinStreams turns BYTE_STREAM_SPLIT, which stores all first bytes, then all second bytes, into PLAIN.
func joinStreams(data []byte, width int) ([]byte, error) {
	if len(data)%width != 0 {
		return nil, errors.New("a page's byte streams differ in length")
	}
	count, joined := len(data)/width, make([]byte, len(data))
	for stream := range width {
		for i, value := range data[stream*count:][:count] {
			joined[i*width+stream] = value
		}
	}
	return joined, nil
}
