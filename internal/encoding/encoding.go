// Package encoding packs a block of rows into bytes, each column on its own, so
// that a reader decodes only the columns it uses.
//
//	block    rows, column count, then each column's length and bytes (length 0: absent), then padding
//	column   null words (count, then the words), then numbers or text
//	numbers  a scheme and its data; see numbers.go
//	text     a scheme and its data; see text.go
//
// Counts are unsigned varints and words are little-endian. The same values
// always give the same bytes. Decoding checks every length, so that damaged
// bytes give an error or wrong values, never a crash; callers keep a checksum.
package encoding

import (
	"encoding/binary"
	"errors"

	"github.com/runnel-etl/runnel/pkg/column"
)

// ErrMalformed means that the bytes are not a block of the expected schema.
var ErrMalformed = errors.New("malformed block")

// MaxRows is the most rows in one block.
const MaxRows = 1 << 16

// Encoder holds scratch memory for one goroutine. The zero Encoder is ready for use.
type Encoder struct {
	// EntropyBytes, unless 0, is the length from which a column's compressed text is also Huffman coded.
	EntropyBytes int

	numbers, lengths []int64
	dictionary       column.KeyTable
	codes, firsts    []int32
	distinct         column.Vector
}

// AppendBlock appends the encoding of a batch whose vectors are in their stored form.
func (e *Encoder) AppendBlock(data []byte, batch *column.Batch) []byte {
	data = binary.AppendUvarint(data, uint64(batch.Rows))
	data = binary.AppendUvarint(data, uint64(len(batch.Columns)))
	for _, v := range batch.Columns {
		data = appendSized(data, func(data []byte) []byte {
			if v == nil {
				return data
			}
			return e.appendColumn(data, v)
		})
	}
	return append(data, make([]byte, blockPadding)...)
}

func (e *Encoder) appendColumn(data []byte, v *column.Vector) []byte {
	data = binary.AppendUvarint(data, uint64(len(v.Nulls)))
	data = append(data, Bytes(v.Nulls)...)
	if v.Type.Kind == column.KindString {
		return e.appendText(data, v)
	}
	return e.appendNumbers(data, v.Ints, v.Type.Kind)
}

// Decoder holds scratch memory for one goroutine. The zero Decoder is ready for use.
type Decoder struct {
	numbers  []int64
	codes    []int32
	distinct column.Vector
}

// ReadBlock replaces the batch's rows with those of the first block in data,
// for the columns that the batch has, and returns the bytes after that block.
func (d *Decoder) ReadBlock(data []byte, batch *column.Batch) ([]byte, error) {
	block := cursor{data: data}
	batch.Reset()
	batch.Rows = block.count(MaxRows)
	stored := block.count(len(batch.Columns))
	for _, v := range batch.Columns[stored:] { // Columns that a dataset has gained since are null.
		if v != nil && !v.Type.Nullable {
			return nil, ErrMalformed
		}
		for row := 0; v != nil && row < batch.Rows; row++ {
			v.AppendNull()
		}
	}
	for _, v := range batch.Columns[:stored] {
		values := cursor{data: block.sized()}
		if v == nil {
			continue
		}
		if d.readColumn(&values, v, batch.Rows); values.failed {
			return nil, ErrMalformed
		}
	}
	if block.take(blockPadding); block.failed {
		return nil, ErrMalformed
	}
	return block.data, nil
}

func (d *Decoder) readColumn(in *cursor, v *column.Vector, rows int) {
	v.Nulls = column.Resize(v.Nulls, in.count((rows+63)/64))
	copy(Bytes(v.Nulls), in.take(8*len(v.Nulls)))
	if v.Type.Kind == column.KindString {
		d.readText(in, v, rows)
		return
	}
	v.Ints = column.Resize(v.Ints, rows)
	readNumbers(in, v.Ints)
}
