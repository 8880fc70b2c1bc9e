package inspect

import (
	"errors"
	"slices"
	"strings"

	"github.com/runnel-etl/runnel/pkg/column"
	"github.com/runnel-etl/runnel/pkg/table"
)

// comparison is a diff under way. Positions number the rows before and then the rows after.
type comparison struct {
	before, after side
	// schema lists the columns compared, and key refers to it.
	schema  column.Schema
	key     column.Key
	changes []ColumnChange
	shared  table.Chunks
	// unsettled holds the rows that have no equal on the other side, as far as is known.
	unsettled column.Bitmap
	// byRow and byKey have a record of each row that was ever unsettled. Without a key, byKey is nil.
	byRow, byKey *digests
	kept         []keptRows
}

// side is one of the two tables.
type side struct {
	piece
	// isShared says of each chunk whether the other side has its equal.
	isShared []bool
	// columns holds the position of each column compared.
	columns []int
	first   int64
	// summed holds the position of each column that gets a total, and sums those totals.
	summed []int
	sums   []*sum
}

func (c *comparison) sides() []*side { return []*side{&c.before, &c.after} }

func newComparison(before, after Source) *comparison {
	c := &comparison{
		before:  side{piece: before.pieceOf(before.Table.Chunks(), 0)},
		after:   side{piece: after.pieceOf(after.Table.Chunks(), before.Table.Rows()), first: before.Table.Rows()},
		changes: []ColumnChange{},
	}
	for _, field := range before.Table.Schema {
		if after.Table.Schema.Index(field.Name) < 0 {
			c.changes = append(c.changes, ColumnChange{Name: field.Name, Before: &field.Type})
		}
	}
	for is, field := range after.Table.Schema {
		was := before.Table.Schema.Index(field.Name)
		if was < 0 {
			c.changes = append(c.changes, ColumnChange{Name: field.Name, After: new(field.Type)})
			continue
		}
		old := before.Table.Schema[was].Type
		if old != field.Type {
			c.changes = append(c.changes, ColumnChange{Name: field.Name, Before: &old, After: new(field.Type)})
		}
		if old.Kind == field.Type.Kind && old.Scale == field.Type.Scale {
			field.Type.Nullable = field.Type.Nullable || old.Nullable
			field.Type.DateOnly = field.Type.DateOnly && old.DateOnly
			c.schema = append(c.schema, field)
			c.before.columns, c.after.columns = append(c.before.columns, was), append(c.after.columns, is)
		}
	}
	return c
}

func (c *comparison) chooseKey(text string) (err error) {
	if strings.TrimSpace(text) == "" {
		if c.key = c.comparedKey(c.after.Table.Unique); c.key == nil {
			c.key = c.comparedKey(c.after.Table.Layout.HashedBy)
		}
		return nil
	}
	c.key, err = column.ParseKey(text, c.schema)
	unknown, is := errors.AsType[*column.UnknownFieldError](err)
	switch {
	case is && slices.ContainsFunc(c.changes, func(change ColumnChange) bool { return change.Name == unknown.Name }):
		return invalidf("the column %q cannot be in the key: the two tables do not both have it with one type", unknown.Name)
	case is:
		return unknownColumn(unknown.Name, c.schema)
	case err != nil:
		return invalidf("the key: %w", err)
	}
	return nil
}

// comparedKey turns a key of the table after into one of the columns compared, or nil.
func (c *comparison) comparedKey(key column.Key) (compared column.Key) {
	for _, component := range key {
		if component.Column = slices.Index(c.after.columns, component.Column); component.Column < 0 {
			return nil
		}
		component.Type = c.schema[component.Column].Type
		compared = append(compared, component)
	}
	return compared
}

// setSharedChunksAside cancels chunks of equal content, one against one.
// Since equal rows cancel before keys are looked at, that is sound for any key.
// A hash covers no names or types, so they must agree.
func (c *comparison) setSharedChunksAside() {
	c.before.isShared, c.after.isShared = make([]bool, len(c.before.chunks)), make([]bool, len(c.after.chunks))
	if slices.Equal(c.before.Table.Schema, c.after.Table.Schema) {
		waiting := map[string][]int{}
		for i, chunk := range c.before.chunks {
			waiting[chunk.Content] = append(waiting[chunk.Content], i)
		}
		for i, chunk := range c.after.chunks {
			if equals := waiting[chunk.Content]; len(equals) > 0 {
				c.before.isShared[equals[0]], c.after.isShared[i] = true, true
				waiting[chunk.Content], c.shared = equals[1:], append(c.shared, chunk)
			}
		}
	}
}

// ownByPart returns, for each part of the table, the chunks that are not shared.
func (s *side) ownByPart() (parts []piece) {
	start := 0
	for _, part := range s.Table.Parts {
		parts = append(parts, s.between(start, start+len(part.Chunks)).where(func(i int) bool { return !s.isShared[start+i] }))
		start += len(part.Chunks)
	}
	return parts
}

// project lends the columns compared of one of the side's batches.
func (s *side) project(batch, into *column.Batch) {
	into.Rows, into.Columns = batch.Rows, into.Columns[:0]
	for _, position := range s.columns {
		into.Columns = append(into.Columns, batch.Columns[position])
	}
}

func (c *comparison) close() {
	c.byRow.close()
	c.byKey.close()
}
