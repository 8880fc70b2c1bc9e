package parquet

import (
	"github.com/parquet-go/parquet-go/format"

	"github.com/runnel-etl/runnel/pkg/format/json"
)

// shape is how the children of a branch are written as JSON. The zero shape has each under its name.
type shape uint8

const (
	// wrapper is only its one child, as the layers of a LIST or a MAP are.
	wrapper shape = iota + 1
	// entry is a key and a value of a MAP.
	entry
)

// branch is a node in the schema of a nested column.
type branch struct {
	// key is its name in JSON, with a colon.
	key                []byte
	optional, repeated bool
	// A value's levels say how much of its path is defined, and which part of that repeats.
	definition, repetition int32
	shape                  shape
	children               []*branch
	// Its leaves are those of the column from firstLeaf up to endLeaf.
	firstLeaf, endLeaf int
}

// tree is the schema of a nested column.
type tree struct {
	root   *branch
	leaves []field
}

// newTree returns nil unless the elements, in depth-first order, make a column that can be read.
func newTree(elements []format.SchemaElement, firstLeaf int) *tree {
	t := &tree{}
	if t.root = t.grow(&elements, &branch{}, firstLeaf, 0); t.root == nil {
		return nil
	}
	return t
}

// grow takes the elements of one branch.
func (t *tree) grow(elements *[]format.SchemaElement, parent *branch, firstLeaf, depth int) *branch {
	if len(*elements) == 0 || depth == json.MaxDepth {
		return nil
	}
	element := &(*elements)[0]
	*elements = (*elements)[1:]
	b := &branch{
		key:      append(json.AppendQuoted(nil, []byte(element.Name)), ':'),
		optional: element.RepetitionType.V == format.Optional, repeated: element.RepetitionType.V == format.Repeated,
		definition: parent.definition, repetition: parent.repetition, firstLeaf: len(t.leaves),
	}
	if b.optional || b.repeated {
		b.definition++
	}
	if b.repeated {
		b.repetition++
	}
	var firstChild string
	for i := range element.NumChildren.V {
		if i == 0 && len(*elements) > 0 {
			firstChild = (*elements)[0].Name
		}
		child := t.grow(elements, b, firstLeaf, depth+1)
		if child == nil {
			return nil
		}
		b.children = append(b.children, child)
	}
	if b.children == nil {
		leaf := newLeaf(element, firstLeaf+len(t.leaves))
		if leaf.definition, leaf.repetition = b.definition, b.repetition; !leaf.Type.Valid() {
			return nil
		}
		t.leaves = append(t.leaves, leaf)
	}
	b.endLeaf = len(t.leaves)
	b.unwrap(element, firstChild)
	return b
}

// unwrap finds the layers of a LIST or a MAP, by the format's rules for older writers too.
func (b *branch) unwrap(element *format.SchemaElement, childName string) {
	if len(b.children) != 1 || !b.children[0].repeated {
		return
	}
	switch child := b.children[0]; logicalType(element).(type) {
	case *format.MapType:
		if b.shape = wrapper; len(child.children) == 2 {
			child.shape = entry
		} else if len(child.children) == 1 {
			child.shape = wrapper
		}
	case *format.ListType:
		b.shape = wrapper
		if len(child.children) == 1 && !child.children[0].repeated && childName != "array" && childName != element.Name+"_tuple" {
			child.shape = wrapper
		}
	}
}
