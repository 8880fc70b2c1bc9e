package linkage

import (
	"encoding/binary"
	"fmt"
	"math"

	"github.com/runnel-etl/runnel/pkg/column"
	"github.com/runnel-etl/runnel/pkg/node"
	"github.com/runnel-etl/runnel/pkg/script"
	"github.com/runnel-etl/runnel/pkg/table"
)

// The fields by which a table of pairs is read.
const (
	leftField        = "left_id"
	rightField       = "right_id"
	matchField       = "match"
	decidedField     = "decided"
	probabilityField = "probability"
	weightField      = "weight"
)

// input is one of the tables that a node reads.
type input struct {
	name   string
	schema column.Schema
	// number is its place among the node's inputs, and span is where the script names it.
	number int
	span   script.Span
}

func inputAt(builder *node.Builder, number int) *input {
	in := &input{schema: builder.Input(number, "").Schema, number: number}
	if number < len(builder.Node.Inputs) {
		in.name, in.span = builder.Node.Inputs[number].Name(), builder.Node.Inputs[number].Span
	}
	return in
}

// namedInput returns the table that a key of p names, or nil if the key is absent.
func namedInput(builder *node.Builder, name script.Text) *input {
	for number, each := range builder.Node.Inputs {
		if name.Value != "" && each.Span == name.Span && !each.Reference {
			return inputAt(builder, number)
		}
	}
	return nil
}

// require returns the position of a field that must have some type, with or without nulls.
func (in *input) require(builder *node.Builder, name string, want column.Type) int {
	position := in.schema.Index(name)
	switch {
	case in.schema == nil || !want.Valid():
	case position < 0:
		builder.Errorf(in.span, "the table %q needs a field %q", in.name, name).Hint = node.Choices(name, "It has", in.schema.Names())
	case in.schema[position].Type.Valid() && in.schema[position].Type.NotNull() != want.NotNull():
		builder.Errorf(in.span, "the field %q of %q must be %s, but is %s", name, in.name, want.NotNull(), in.schema[position].Type)
	}
	return position
}

// optional is require for a field that may be missing, which gives -1.
func (in *input) optional(builder *node.Builder, name string, want column.Type) int {
	if in.schema.Index(name) < 0 {
		return -1
	}
	return in.require(builder, name, want)
}

// idField returns the field that identifies a table's records. Its type is invalid after a mistake.
func (in *input) idField(builder *node.Builder, name script.Text) column.Field {
	field := column.Field{Name: name.Value}
	if position := builder.Column(name, in.schema); position >= 0 {
		field.Type = in.schema[position].Type.NotNull()
		if field.Type.Valid() && field.Type != column.Int && field.Type != column.String {
			builder.Errorf(name.Span, "an id is an int or a string, but %q is %s", name.Value, field.Type)
		}
	}
	return field
}

// idColumn is a column of record ids.
//
// Between stages an id is its encoded key, held as a string. That has the id's
// order and hash, so working tables line up with those of the script.
type idColumn struct {
	*input
	position int
}

func (in *input) ids(builder *node.Builder, name string, t column.Type) idColumn {
	return idColumn{in, in.require(builder, name, t)}
}

func (c idColumn) key() column.Key { return node.KeyOf(c.schema, []int{c.position}).ForJoin() }

func (c idColumn) keyed(planner *node.Planner, others ...int) node.Keyed {
	return node.NewKeyed(planner.Inputs[c.number], c.key(), others...)
}

// describe shows an encoded id as a message does.
func (c idColumn) describe(id []byte) string {
	decoded := column.NewVector(c.schema[c.position].Type)
	appendID(decoded, id)
	return decoded.Describe(0)
}

func appendID(into *column.Vector, id []byte) {
	if into.Type.Kind == column.KindString {
		into.AppendText(id)
	} else {
		into.AppendInt(int64(binary.BigEndian.Uint64(id)) ^ math.MinInt64)
	}
}

// encoder returns a function that encodes each row's id, and refuses a missing one. Its result is lent.
func (c idColumn) encoder() func(*column.Batch) (*column.Vector, error) {
	encoder := c.key().NewEncoder()
	return func(rows *column.Batch) (*column.Vector, error) {
		ids := encoder.Encode(rows)
		for row := range rows.Rows {
			if rows.Columns[c.position].Nulls.Has(row) || len(ids.Text(row)) == 0 {
				return nil, fmt.Errorf("every record needs an id, but a row of %q has no %q", c.name, c.schema[c.position].Name)
			}
		}
		return ids, nil
	}
}

// uniqueEncoder is encoder, and also refuses an id that it has seen before.
func (c idColumn) uniqueEncoder() func(*column.Batch) (*column.Vector, error) {
	encode, seen := c.encoder(), newNumbering()
	var numbers []int32
	return func(rows *column.Batch) (*column.Vector, error) {
		ids, err := encode(rows)
		if err != nil {
			return nil, err
		}
		before := seen.len()
		numbers = seen.add(ids, numbers)
		for row, number := range numbers {
			if int(number) != before+row {
				return nil, fmt.Errorf("every record needs an id of its own, but more than one row of %q has %s = %s",
					c.name, c.schema[c.position].Name, c.describe(ids.Text(row)))
			}
		}
		return ids, nil
	}
}

// numbering numbers encoded ids from 0, in order of first appearance.
type numbering struct {
	table  column.KeyTable
	ids    *column.Vector
	hashes []uint64
}

func newNumbering() *numbering {
	n := &numbering{ids: column.NewVector(column.String)}
	n.table.Reset(0)
	return n
}

func (n *numbering) len() int { return n.table.Len() }

func (n *numbering) id(number int32) []byte { return n.ids.Text(int(number)) }

// add returns each id's number, reusing into.
func (n *numbering) add(ids *column.Vector, into []int32) []int32 {
	into = n.table.AddUnhashed(ids, into)
	for row, number := range into {
		if int(number) == n.ids.Len() {
			n.ids.AppendText(ids.Text(row))
		}
	}
	return into
}

// find returns each id's number, or -1, reusing into.
func (n *numbering) find(ids *column.Vector, into []int32) []int32 {
	n.hashes = column.HashKeys(ids, n.hashes)
	return n.table.Find(ids, n.hashes, into)
}

// pairTable is an input with a row for each pair of records.
type pairTable struct {
	*input
	left, right idColumn
}

func newPairTable(builder *node.Builder, in *input, id column.Type) pairTable {
	return pairTable{in, in.ids(builder, leftField, id), in.ids(builder, rightField, id)}
}

// encoder is idColumn.encoder for both ids.
func (p pairTable) encoder() func(*column.Batch) (left, right *column.Vector, err error) {
	encodeLeft, encodeRight := p.left.encoder(), p.right.encoder()
	return func(rows *column.Batch) (left, right *column.Vector, err error) {
		if left, err = encodeLeft(rows); err == nil {
			right, err = encodeRight(rows)
		}
		return left, right, err
	}
}

// all returns the rows of an input that may be nil.
func (in *input) all(planner *node.Planner) table.Slice {
	if in == nil {
		return table.Slice{}
	}
	return planner.Inputs[in.number].Whole()
}
