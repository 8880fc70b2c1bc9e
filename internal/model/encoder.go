package model

import (
	"fmt"

	"github.com/runnel-etl/runnel/pkg/column"
)

// BlockRows is the most rows to encode at a time, so that all their features stay in the processor's cache.
const BlockRows = 512

// Unseen is the code of a category that a feature does not list.
const Unseen = -1

// Block is some encoded rows. For each feature it has either Values or Codes,
// which are positions among the feature's categories.
type Block struct {
	Rows   int
	Values [][]float64
	Codes  [][]int32
}

// NewBlock returns an empty block of that many features.
func NewBlock(features int) *Block {
	return &Block{Values: make([][]float64, features), Codes: make([][]int32, features)}
}

// View makes the block show source's rows from start up to end, without copying them.
func (b *Block) View(source *Block, start, end int) {
	b.Rows = end - start
	for i := range b.Values {
		if source.Codes[i] != nil {
			b.Codes[i] = source.Codes[i][start:end]
		} else {
			b.Values[i] = source.Values[i][start:end]
		}
	}
}

// Encoder turns rows of a table into blocks. It serves one goroutine.
type Encoder struct {
	// Columns has the position in the table of each feature.
	Columns []int

	features     Features
	vocabularies []vocabulary
	block        *Block
}

// vocabulary finds the codes of one feature's categories, counted from 1 so that absent is 0.
type vocabulary struct {
	texts map[string]int32
	ints  map[int64]int32
}

// NewEncoder returns an encoder for a table, which must have a fitting field for each feature.
func NewEncoder(features Features, schema column.Schema) (*Encoder, error) {
	e := &Encoder{features: features, vocabularies: make([]vocabulary, len(features)), block: NewBlock(len(features))}
	for i, feature := range features {
		position := schema.Index(feature.Name)
		if position < 0 {
			return nil, fmt.Errorf("the model needs the field %q, which the rows lack", feature.Name)
		}
		t := schema[position].Type
		if !feature.Kind.Accepts(t) {
			return nil, fmt.Errorf("the model was trained with %q as a %s, but here it is of type %s", feature.Name, feature.Kind, t)
		}
		e.Columns, e.vocabularies[i] = append(e.Columns, position), newVocabulary(feature.Categories, t)
	}
	return e, nil
}

func newVocabulary(categories []string, t column.Type) vocabulary {
	v := vocabulary{texts: map[string]int32{}, ints: map[int64]int32{}}
	for code, category := range categories {
		if t.Kind == column.KindString {
			v.texts[category] = int32(code) + 1
		} else if value, possible := valueOf(t, category); possible && CategoryOf(t, value) == category {
			v.ints[value] = int32(code) + 1
		}
	}
	return v
}

// Encode returns the rows from start up to end, lent until the next call. Their
// vectors must be in their stored form. A missing value encodes as anything.
func (e *Encoder) Encode(rows *column.Batch, start, end int) *Block {
	block := e.block
	block.Rows = end - start
	for i, position := range e.Columns {
		if feature := &e.features[i]; feature.Kind == Category {
			block.Codes[i] = column.Resize(block.Codes[i], block.Rows)
			e.vocabularies[i].find(rows.Columns[position], start, block.Codes[i])
		} else {
			block.Values[i] = column.Resize(block.Values[i], block.Rows)
			feature.Standardise(rows.Columns[position], start, block.Values[i])
		}
	}
	return block
}

func (v vocabulary) find(values *column.Vector, start int, codes []int32) {
	if values.Type.Kind == column.KindString {
		for row := range codes {
			codes[row] = v.texts[values.View(start+row)] - 1
		}
		return
	}
	for row, value := range values.Ints[start : start+len(codes)] {
		codes[row] = v.ints[value] - 1
	}
}

// Standardise fills into with the encoded values of a number or a time, from the row start on.
func (f *Feature) Standardise(values *column.Vector, start int, into []float64) {
	mean, factor := f.Mean, 1/f.Scale
	if values.Type.Kind == column.KindFloat {
		for row, value := range values.Floats()[start:][:len(into)] {
			into[row] = (value - mean) * factor
		}
		return
	}
	// Dividing gives the float nearest to a decimal, so that 0.30 and 0.3 are one value.
	unit := float64(column.PowersOfTen[values.Type.Scale])
	if f.Kind == Time {
		unit = 1000
	}
	for row, value := range values.Ints[start:][:len(into)] {
		into[row] = (float64(value)/unit - mean) * factor
	}
}
