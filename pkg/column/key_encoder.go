package column

import (
	"bytes"
	"encoding/binary"
	"math"
	"slices"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/runes"
	"golang.org/x/text/transform"
	"golang.org/x/text/unicode/norm"
)

// KeyEncoder turns rows into byte strings that compare as their keys do.
// Hashes of them are stored, so the encoding is part of the stored format:
//
//	nullable type  1 for null (so nulls sort last), else 0 and the value
//	number, time   8 bytes, big-endian, with the order of the value
//	string         its bytes with 0 as 0 255, then 0 0; bare if last and ascending
//	descending     the above, inverted
//
// It serves one goroutine, and takes vectors in their stored form.
type KeyEncoder struct {
	key     Key
	encoded Vector
	folded  []byte
	cursors []uint32
	accents transform.Transformer
}

// NewEncoder returns an encoder for the key.
func (k Key) NewEncoder() *KeyEncoder { return &KeyEncoder{key: k} }

// Encode returns each row's key as a string vector, lent until the next call.
func (e *KeyEncoder) Encode(batch *Batch) *Vector {
	first := e.key[0]
	if len(e.key) == 1 && first == (Component{Column: first.Column, Type: String}) {
		return batch.Columns[first.Column]
	}
	e.encoded.Reset(String)
	if e.allWords() {
		e.encodeWords(batch)
		return &e.encoded
	}
	if e.allPlain(batch) {
		e.encodePlain(batch)
		return &e.encoded
	}
	for row := range batch.Rows {
		for i := range e.key {
			component := &e.key[i]
			e.appendComponent(component, batch.Columns[component.Column], row, i == len(e.key)-1)
		}
		e.encoded.EndText()
	}
	return &e.encoded
}

// EncodeRow returns one row's key, lent until the next call.
func (e *KeyEncoder) EncodeRow(batch *Batch, row int) []byte {
	e.encoded.Bytes = e.encoded.Bytes[:0]
	for i := range e.key {
		component := &e.key[i]
		e.appendComponent(component, batch.Columns[component.Column], row, i == len(e.key)-1)
	}
	return e.encoded.Bytes
}

func (e *KeyEncoder) allWords() bool {
	return !slices.ContainsFunc(e.key, func(c Component) bool { return c.Type.Kind == KindString || c.Type.Nullable })
}

// encodeWords handles keys of one fixed width, a column at a time.
func (e *KeyEncoder) encodeWords(batch *Batch) {
	width := 8 * len(e.key)
	encoded := Resize(e.encoded.Bytes, width*batch.Rows)
	for i := range e.key {
		component := &e.key[i]
		var invert uint64
		if component.Descending {
			invert = math.MaxUint64
		}
		for row, value := range batch.Columns[component.Column].Ints {
			binary.BigEndian.PutUint64(encoded[row*width+8*i:], orderedWord(component.Type.Kind, value)^invert)
		}
	}
	e.encoded.Bytes, e.encoded.Offsets = encoded, Resize(e.encoded.Offsets, batch.Rows+1)
	for row := range e.encoded.Offsets {
		e.encoded.Offsets[row] = uint32(row * width)
	}
}

func orderedWord(kind Kind, value int64) uint64 {
	const sign = 1 << 63
	word := uint64(value)
	switch {
	case kind != KindFloat:
		return word ^ sign
	case math.IsNaN(math.Float64frombits(word)): // Every NaN is one key, after +Inf.
		return math.MaxUint64
	case word > sign:
		return ^word
	default: // This also makes -0 equal to 0.
		return word | sign
	}
}

func (e *KeyEncoder) appendComponent(component *Component, v *Vector, row int, last bool) {
	encoded := e.encoded.Bytes
	start := len(encoded)
	null := component.Type.Nullable && v.Nulls.Has(row)
	if component.Type.Nullable && !null {
		encoded = append(encoded, 0)
	}
	switch {
	case null:
		encoded = append(encoded, 1)
	case component.Type.Kind != KindString:
		encoded = binary.BigEndian.AppendUint64(encoded, orderedWord(component.Type.Kind, v.Ints[row]))
	case last && !component.Descending:
		encoded = append(encoded, e.fold(component, v.Text(row))...)
	default:
		encoded = appendTerminated(encoded, e.fold(component, v.Text(row)))
	}
	if component.NullsLast {
		start++ // The mark for null keeps its direction.
	}
	if component.Descending {
		for i := start; i < len(encoded); i++ {
			encoded[i] = ^encoded[i]
		}
	}
	e.encoded.Bytes = encoded
}

func appendTerminated(encoded, text []byte) []byte {
	for {
		zero := bytes.IndexByte(text, 0)
		if zero < 0 {
			return append(append(encoded, text...), 0, 0)
		}
		encoded, text = append(append(encoded, text[:zero+1]...), 255), text[zero+1:]
	}
}

// fold applies a component's length and case rules.
func (e *KeyEncoder) fold(component *Component, text []byte) []byte {
	if component.Length == 0 && !component.IgnoreCase {
		return text
	}
	ascii := !slices.ContainsFunc(text, func(b byte) bool { return b >= utf8.RuneSelf })
	folded := e.folded[:0]
	folded = append(folded, text...)
	if component.Length > 0 {
		if !ascii {
			folded = e.withoutAccents(folded[:0], text)
		}
		for len(folded) < component.Length {
			folded = append(folded, ' ')
		}
		folded = folded[:component.Length]
	}
	e.folded = folded
	if !component.IgnoreCase {
		return folded
	}
	if !ascii {
		return bytes.ToUpper(folded)
	}
	for i, b := range folded {
		if 'a' <= b && b <= 'z' {
			folded[i] = b - 'a' + 'A'
		}
	}
	return folded
}

func (e *KeyEncoder) withoutAccents(into, text []byte) []byte {
	if e.accents == nil {
		e.accents = transform.Chain(norm.NFD, runes.Remove(runes.In(unicode.Mn)), norm.NFC)
	}
	// These transformers pass any bytes through and never fail.
	into, _, _ = transform.Append(e.accents, into, text)
	return into
}
