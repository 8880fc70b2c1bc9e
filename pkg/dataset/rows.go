package dataset

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/runnel-etl/runnel/pkg/column"
	"github.com/runnel-etl/runnel/pkg/store"
	"github.com/runnel-etl/runnel/pkg/table"
)

// Rows is an append of rows that are in memory.
type Rows struct {
	Dataset string
	// Key makes the append happen once, until a drop or a rollback undoes it. If empty, each call appends.
	Key string
	// Content, unless empty, tells a repeat from other rows under the same key, in place
	// of the rows' own hash. A hash of the request does so even after a column was added.
	Content string
	Schema  column.Schema
	// Batch has every column of Schema, in its stored form; see column.Narrow.
	Batch  *column.Batch
	Writer Writer
}

// AppendRows stores rows as one part, with each of the dataset's indexes, and creates
// the dataset if need be. It is a direct call, with no run, queue or daemon, and the rows
// are durable when it returns. A repeat gives the first version again, as Repeated.
//
// It refuses with ErrInvalid rows that do not fit (see Version.Conform), and with
// ErrConflict a key that was used for other rows.
func (c *Catalog) AppendRows(ctx context.Context, rows Rows) (Outcome, error) {
	if err := errors.Join(CheckName(rows.Dataset), rows.Batch.Check()); err != nil {
		return Outcome{}, err
	}
	head, err := c.Head(ctx, rows.Dataset)
	if err != nil {
		return Outcome{}, err
	}
	change := Change{Dataset: rows.Dataset, Operation: Append, Writer: rows.Writer}
	if rows.Key != "" {
		change.Key = "rows " + rows.Key
	}
	if rows.Content != "" {
		change.content = hashOf(rows.Content)
	}
	x := &commit{Change: &change, catalog: c, id: c.NewID()}
	if change.Shape, err = head.Conform(Shape{Schema: rows.Schema}); err != nil {
		return x.unlessRepeated(ctx, head, err)
	}
	bundles := make([]store.Bundle, 1+len(change.Indexes))
	for i := range bundles {
		bundles[i].Name = c.NewID()
	}
	x.write = func() (err error) {
		x.Part, err = c.writePart(ctx, bundles, x.Shape, Arrange(rows.Batch, rows.Schema, x.Schema))
		return err
	}
	// The bundles are claimed before they are written, so that a collection finds them if this process dies.
	if err = x.stake(ctx, head.Number, nil, bundles); err == nil {
		err = x.write()
	}
	if err != nil {
		x.abandon(ctx)
		return Outcome{}, err
	}
	return x.complete(ctx)
}

// unlessRepeated refuses rows that do not fit, unless they were appended while they did.
// Their sender would otherwise take them for lost, and send them again under another key.
func (x *commit) unlessRepeated(ctx context.Context, head *Version, misfit error) (Outcome, error) {
	if x.content == "" {
		return Outcome{}, misfit
	}
	earlier, err := x.findEarlier(ctx, head)
	if earlier == nil {
		return Outcome{}, cmp.Or(err, misfit)
	}
	return Outcome{Version: earlier, Repeated: true}, nil
}

// Arrange returns a batch's columns in the order of another schema, which has the same names. It copies no value.
func Arrange(batch *column.Batch, from, to column.Schema) *column.Batch {
	arranged := &column.Batch{Rows: batch.Rows, Columns: make([]*column.Vector, len(to))}
	for i, field := range to {
		arranged.Columns[i] = batch.Columns[from.Index(field.Name)]
	}
	return arranged
}

// writePart writes the rows to the first bundle, and each index to one of the others.
func (c *Catalog) writePart(ctx context.Context, bundles []store.Bundle, shape Shape, rows *column.Batch) (part Part, err error) {
	written := make([]*table.Part, len(bundles))
	err = sideBySide(len(written), func(i int) (err error) {
		storage, layout := c.Storage(), table.Shape{Schema: shape.Schema, Columns: shape.Schema.All()}
		if i > 0 {
			storage, layout = IndexShape(storage, shape.Schema, shape.Indexes[i-1].Key)
		}
		written[i], err = writeRows(storage.NewWriter(ctx, bundles[i].Name, layout), layout.Layout.SortedBy, rows)
		return err
	})
	if err != nil {
		return part, err
	}
	part.Extend(*written[0])
	part.Sorted = map[string]table.Chunks{}
	for i, index := range shape.Indexes {
		part.Sorted[index.Name] = written[i+1].Chunks
	}
	return part, nil
}

func writeRows(writer *table.Writer, key column.Key, rows *column.Batch) (_ *table.Part, err error) {
	defer writer.Close()
	if key == nil {
		err = writer.Write(rows)
	} else {
		var sorted column.Batch
		for some := range slices.Chunk(new(column.Sorter).Sort(key.NewEncoder().Encode(rows)), column.BatchRows) {
			if sorted.Gather(rows, some); err == nil {
				err = writer.Write(&sorted)
			}
		}
	}
	if err != nil {
		return nil, err
	}
	return writer.Finish()
}
