package inspect

import (
	"context"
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
}

// side is one of the two tables.
type side struct {
	Source
	chunks table.Chunks
	// isShared says of each chunk whether the other side has its equal.
	isShared []bool
	// columns holds the position of each column compared.
	columns []int
	first   int64
}

func (c *comparison) sides() []*side { return []*side{&c.before, &c.after} }

func newComparison(before, after Source) *comparison {
	c := &comparison{
		before:  side{Source: before, chunks: before.Table.Chunks()},
		after:   side{Source: after, chunks: after.Table.Chunks(), first: before.Table.Rows()},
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

// setSharedChunksAside cancels chunks of equal content, one against one, and marks
// all other rows as unsettled. Since equal rows cancel before keys are looked at,
// that is sound for any key. A hash covers no names or types, so they must agree.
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
	c.unsettled = make(column.Bitmap, (c.after.first+c.after.chunks.Rows())/64+1)
	var position int64
	for _, s := range c.sides() {
		for i, chunk := range s.chunks {
			for row := position; row < position+chunk.Rows && !s.isShared[i]; row++ {
				c.unsettled[row/64] |= 1 << (row % 64)
			}
			position += chunk.Rows
		}
	}
}

func (s *side) ownChunks() (own table.Chunks) {
	for i, chunk := range s.chunks {
		if !s.isShared[i] {
			own = append(own, chunk)
		}
	}
	return own
}

// sidePiece is a piece of one side.
type sidePiece struct {
	piece
	columns []int
}

// piecesWith returns pieces that cover just the chunks that have a marked row.
func (s *side) piecesWith(marked column.Bitmap, cost table.Cost) (pieces []sidePiece) {
	start, first, position := 0, s.first, s.first
	endRun := func(end int) {
		if start < end {
			for _, p := range s.pieces(s.chunks[start:end], first, cost) {
				pieces = append(pieces, sidePiece{piece: p, columns: s.columns})
			}
		}
	}
	for i, chunk := range s.chunks {
		if position += chunk.Rows; !anyBetween(marked, position-chunk.Rows, position) {
			endRun(i)
			start, first = i+1, position
		}
	}
	endRun(len(s.chunks))
	return pieces
}

func anyBetween(marked column.Bitmap, start, end int64) bool {
	for row := start; row < end && row/64 < int64(len(marked)); row++ {
		if marked[row/64] == 0 {
			row |= 63
		} else if marked.Has(int(row)) {
			return true
		}
	}
	return false
}

// scanMarked visits the marked rows, in batches of the columns compared, with their positions.
func (p sidePiece) scanMarked(ctx context.Context, marked column.Bitmap, visit func(*column.Batch, []int64)) error {
	var compared, kept column.Batch
	var rows []int32
	var positions []int64
	return p.scan(ctx, p.columns, func(batch *column.Batch, first int64) error {
		rows, positions = rows[:0], positions[:0]
		for row := range batch.Rows {
			if marked.Has(int(first) + row) {
				rows, positions = append(rows, int32(row)), append(positions, first+int64(row))
			}
		}
		compared.Rows, compared.Columns = batch.Rows, compared.Columns[:0]
		for _, position := range p.columns {
			compared.Columns = append(compared.Columns, batch.Columns[position])
		}
		if len(rows) == batch.Rows {
			visit(&compared, positions)
		} else if len(rows) > 0 {
			kept.Gather(&compared, rows)
			visit(&kept, positions)
		}
		return nil
	})
}
