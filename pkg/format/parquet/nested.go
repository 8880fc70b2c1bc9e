package parquet

import (
	"errors"
	"fmt"
	"slices"

	"github.com/parquet-go/parquet-go/format"

	"github.com/runnel-etl/runnel/pkg/column"
	"github.com/runnel-etl/runnel/pkg/format/cell"
	"github.com/runnel-etl/runnel/pkg/format/json"
)

var errNestedTooLong = fmt.Errorf("a nested value is over the limit of %d MiB as JSON", json.MaxRecordBytes>>20)

// nestedReader puts the leaves of a nested column together again, as JSON text.
type nestedReader struct {
	field  *field
	wanted column.Type
	leaves []*leafCursor
	vector column.Vector
	// err is the first failure. After it every leaf seems to have ended.
	err error
}

// leafCursor steps through the levels and values of one leaf.
type leafCursor struct {
	columnReader
	formatter                *cell.Formatter
	definitions, repetitions []int32
	// at is the place among the levels, and value that in the vector, which has no nulls.
	at, value int
}

func newNestedReader(f *field, wanted column.Type) (*nestedReader, error) {
	n := &nestedReader{field: f, wanted: wanted}
	for i := range f.nested.leaves {
		leaf := &f.nested.leaves[i]
		formatter, err := cell.NewFormatter(leaf.Type, "")
		if err != nil {
			return nil, err
		}
		cursor := &leafCursor{columnReader: columnReader{field: leaf, wanted: leaf.Type.OrNull()}, formatter: formatter}
		cursor.pages.readAhead = minReadBytes
		n.leaves = append(n.leaves, cursor)
	}
	return n, nil
}

func (n *nestedReader) startChunks(file *File, group *format.RowGroup) error {
	for _, leaf := range n.leaves {
		if err := leaf.startChunk(file, group); err != nil {
			return err
		}
	}
	return nil
}

// readRow adds a row to the vector, and reports whether the empty string stood in for a null.
func (n *nestedReader) readRow(endsGroup bool) (defaulted bool, err error) {
	root, v := n.field.nested.root, &n.vector
	if definition, _ := n.peek(0); root.optional && definition == 0 {
		n.skip(root)
		if defaulted = !n.wanted.Nullable; defaulted {
			v.EndText()
		} else {
			v.AppendNull()
		}
	} else {
		n.write(root)
		v.EndText()
	}
	for i := range n.leaves {
		if _, repetition := n.peek(i); repetition > 0 || endsGroup && repetition == 0 {
			n.fail(damaged("the parts of a nested column do not line up"))
		}
	}
	return defaulted, n.err
}

func (n *nestedReader) fail(err error) {
	if n.err == nil {
		n.err = err
	}
}

// peek returns the next levels of a leaf, which are -1 at the end of its chunk.
func (n *nestedReader) peek(leaf int) (definition, repetition int32) {
	c := n.leaves[leaf]
	if n.err == nil && c.at == len(c.definitions) && (c.pageRows > 0 || c.chunkRows > 0) {
		n.err = c.fill()
	}
	if n.err != nil || c.at == len(c.definitions) {
		return -1, -1
	}
	return c.definitions[c.at], c.repetitions[c.at]
}

// take moves a leaf on. It must have a value exactly if one is expected.
func (n *nestedReader) take(leaf int, expectsValue bool) bool {
	c := n.leaves[leaf]
	if definition, _ := n.peek(leaf); definition < 0 || expectsValue != (definition == c.field.definition) {
		n.fail(damaged("the parts of a nested column do not line up"))
		return false
	}
	c.at++
	return true
}

// skip passes over a branch that is null or empty, which each of its leaves marks once.
func (n *nestedReader) skip(b *branch) {
	for leaf := b.firstLeaf; leaf < b.endLeaf; leaf++ {
		n.take(leaf, false)
	}
}

func (n *nestedReader) put(text ...byte) { n.vector.Bytes = append(n.vector.Bytes, text...) }

func (n *nestedReader) write(b *branch) {
	definition, _ := n.peek(b.firstLeaf)
	absent := (b.optional || b.repeated) && definition < b.definition
	if absent {
		n.skip(b)
	}
	switch {
	case b.repeated:
		n.writeRepeats(b, absent)
	case absent:
		n.put([]byte("null")...)
	default:
		n.writeContent(b)
	}
}

func (n *nestedReader) writeRepeats(b *branch, empty bool) {
	brackets, v := "[]", &n.vector
	if b.shape == entry {
		brackets = "{}"
	}
	n.put(brackets[0])
	for more := !empty; more; {
		if n.writeContent(b); len(v.Bytes)-int(v.Offsets[v.Len()]) > json.MaxRecordBytes {
			n.fail(errNestedTooLong)
		}
		_, repetition := n.peek(b.firstLeaf)
		if more = repetition == b.repetition; more {
			n.put(',')
		}
	}
	n.put(brackets[1])
}

func (n *nestedReader) writeContent(b *branch) {
	switch v := &n.vector; {
	case b.children == nil:
		if c := n.leaves[b.firstLeaf]; n.take(b.firstLeaf, true) {
			v.Bytes = c.appendValue(v.Bytes)
		}
	case b.shape == wrapper:
		n.write(b.children[0])
	case b.shape == entry:
		start := len(v.Bytes)
		if n.write(b.children[0]); len(v.Bytes) > start && v.Bytes[start] != '"' {
			v.Bytes = json.AppendQuoted(v.Bytes[:start], slices.Clone(v.Bytes[start:]))
		}
		n.put(':')
		n.write(b.children[1])
	default:
		before := byte('{')
		for _, child := range b.children {
			n.put(before)
			n.put(child.key...)
			n.write(child)
			before = ','
		}
		n.put('}')
	}
}

func (c *leafCursor) appendValue(text []byte) []byte {
	row := c.value
	if c.value++; c.vector.Wide() && c.vector.Type.Kind == column.KindDecimal {
		value := c.vector.Decimal(row)
		return append(text, value.StringFixed(-value.Exponent())...)
	}
	return json.AppendValue(text, c.formatter, &c.vector, row)
}

// fill decodes the next levels, and the values that they stand for.
func (c *leafCursor) fill() error {
	const mostAtOnce = 1024
	if err := c.findRows(); err != nil {
		return err
	}
	count := min(c.pageRows, mostAtOnce, max(minReadBytes/(1+c.values.Widest()), 1))
	c.pageRows, c.at, c.value = c.pageRows-count, 0, 0
	c.definitions, c.repetitions = column.Resize(c.definitions, count), column.Resize(c.repetitions, count)
	var err error
	if clear(c.definitions); c.field.definition > 0 {
		err = c.levels.Read(c.definitions)
	}
	if clear(c.repetitions); err == nil && c.field.repetition > 0 {
		err = c.repeats.Read(c.repetitions)
	}
	values := 0
	for _, definition := range c.definitions {
		if definition == c.field.definition {
			values++
		}
	}
	if c.startBatch(); err == nil {
		err = c.values.Append(&c.vector, values)
	}
	if err != nil {
		return damaged("%v", err)
	}
	// The value's place among its leaf's is no row of the file.
	if _, err = c.finishBatch(); err != nil {
		return errors.Unwrap(err)
	}
	return nil
}
