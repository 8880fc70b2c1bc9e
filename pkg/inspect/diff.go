package inspect

import (
	"context"

	"github.com/runnel-etl/runnel/pkg/column"
	"github.com/runnel-etl/runnel/pkg/table"
)

// MaxSample is the most rows of each sort that a diff can be asked to show.
const MaxSample = 1000

// DiffOptions says how to compare.
type DiffOptions struct {
	// Key lists the columns that identify a row, as an index does. By default it is
	// the table's unique key or the key it is laid out by, if it has one.
	Key string
	// Sample is how many added, removed and changed rows to return, of each.
	Sample int
	// SkipTotals leaves out Totals, which alone need the chunks that both tables share.
	SkipTotals bool
}

// Difference says how one copy of a table differs from another.
//
// Equal rows cancel first, one against one. Of the rest, a row before and a row
// after that are alone with their key make a changed row. All others were removed
// or added. Here a null equals a null, and NaN equals NaN.
type Difference struct {
	// Schema lists the columns that differ.
	Schema []ColumnChange `json:"schema"`
	// Key is empty if rows were compared whole.
	Key []string `json:"key"`
	// Columns lists the columns compared: those whose name and type, nulls apart, are the same in both.
	Columns []ComparedColumn `json:"columns"`

	RowsBefore int64 `json:"rows_before"`
	RowsAfter  int64 `json:"rows_after"`
	Unchanged  int64 `json:"unchanged"`
	Added      int64 `json:"added"`
	Removed    int64 `json:"removed"`
	Changed    int64 `json:"changed"`
	// AmbiguousKeys counts the keys with differing rows on both sides and several on
	// one. Nothing says which became which, so they count as removed and added.
	AmbiguousKeys int64 `json:"ambiguous_keys"`
	// SharedRows counts the unchanged rows that their chunks' hashes settled.
	SharedRows int64 `json:"shared_rows"`

	Totals []Total `json:"totals"`
	Sample Sample  `json:"sample"`
}

// ColumnChange is a column that was added, removed or given another type.
type ColumnChange struct {
	Name   string       `json:"name"`
	Before *column.Type `json:"before,omitempty"`
	After  *column.Type `json:"after,omitempty"`
}

// ComparedColumn counts the changed rows in which a column differs.
type ComparedColumn struct {
	column.Field
	Changed int64 `json:"changed"`
}

// Total is the exact sum of a column that is numeric in both tables.
type Total struct {
	Name   string `json:"name"`
	Before string `json:"before"`
	After  string `json:"after"`
	Change string `json:"change"`
}

// Sample holds the first rows of each sort. Their cells follow Difference.Columns.
type Sample struct {
	Added   []Row        `json:"added"`
	Removed []Row        `json:"removed"`
	Changed []ChangedRow `json:"changed"`
}

// ChangedRow is a row as it was and as it is.
type ChangedRow struct {
	Before Row `json:"before"`
	After  Row `json:"after"`
}

// Same reports whether the tables have the same columns and rows, in any order.
func (d *Difference) Same() bool { return len(d.Schema) == 0 && d.Added+d.Removed+d.Changed == 0 }

// Diff compares two copies of a table. It compares 128-bit hashes of rows, which
// go to a temporary file if they are many, and keeps one bit per row in memory.
func Diff(ctx context.Context, before, after Source, options DiffOptions) (*Difference, error) {
	if options.Sample < 0 || options.Sample > MaxSample {
		return nil, invalidf("a sample has 0 to %d rows", MaxSample)
	}
	c := newComparison(before, after)
	if err := c.chooseKey(options.Key); err != nil {
		return nil, err
	}
	c.setSharedChunksAside()
	if err := c.cancelEqualRows(ctx); err != nil {
		return nil, err
	}
	found, err := c.pairRows(ctx, options.Sample)
	if err != nil {
		return nil, err
	}
	d := c.describe(found)
	if d.Sample, err = c.sample(ctx, found); err != nil {
		return nil, err
	}
	if !options.SkipTotals {
		if d.Totals, err = c.totals(ctx); err != nil {
			return nil, err
		}
	}
	return d, nil
}

func (c *comparison) describe(found *findings) *Difference {
	d := &Difference{
		Schema: c.changes, Key: []string{}, Columns: []ComparedColumn{}, Totals: []Total{},
		RowsBefore: c.before.Table.Rows(), RowsAfter: c.after.Table.Rows(), SharedRows: c.shared.Rows(),
		Added: found.added.count, Removed: found.removed.count, Changed: found.changed.count, AmbiguousKeys: found.ambiguous,
	}
	d.Unchanged = d.RowsAfter - d.Added - d.Changed
	for _, component := range c.key {
		d.Key = append(d.Key, c.schema[component.Column].Name)
	}
	for i, field := range c.schema {
		d.Columns = append(d.Columns, ComparedColumn{Field: field, Changed: found.columns[i]})
	}
	return d
}

func (c *comparison) sample(ctx context.Context, found *findings) (sample Sample, err error) {
	formatters, err := Formatters(c.schema)
	if err != nil {
		return sample, err
	}
	rows := map[int64]Row{}
	var wanted column.Bitmap
	for _, sort := range []*firstRows{&found.added, &found.removed, &found.changed} {
		for _, pair := range sort.first {
			wanted.Add(int(pair.position))
			wanted.Add(int(pair.earlier))
		}
	}
	for _, s := range c.sides() {
		for _, p := range s.piecesWith(wanted, table.ValueBytes) {
			err := p.scanMarked(ctx, wanted, func(batch *column.Batch, positions []int64) {
				for row, position := range positions {
					rows[position] = newRow(formatters, batch, row, position-s.first)
				}
			})
			if err != nil {
				return sample, err
			}
		}
	}
	sample = Sample{Added: []Row{}, Removed: []Row{}, Changed: []ChangedRow{}}
	for _, pair := range found.added.first {
		sample.Added = append(sample.Added, rows[pair.position])
	}
	for _, pair := range found.removed.first {
		sample.Removed = append(sample.Removed, rows[pair.position])
	}
	for _, pair := range found.changed.first {
		sample.Changed = append(sample.Changed, ChangedRow{Before: rows[pair.earlier], After: rows[pair.position]})
	}
	return sample, nil
}

// totals reads the shared chunks once, for both sides.
func (c *comparison) totals(ctx context.Context) ([]Total, error) {
	var was, is []int
	for i, field := range c.after.Table.Schema {
		if j := c.before.Table.Schema.Index(field.Name); j >= 0 && field.Type.Numeric() && c.before.Table.Schema[j].Type.Numeric() {
			was, is = append(was, j), append(is, i)
		}
	}
	var sums [3][]*sum
	for i, read := range []struct {
		source  Source
		chunks  table.Chunks
		columns []int
	}{{c.before.Source, c.before.ownChunks(), was}, {c.after.Source, c.after.ownChunks(), is}, {c.after.Source, c.shared, is}} {
		var err error
		sums[i], err = gather(ctx, read.source, read.chunks, read.columns, func(j int) *sum {
			return newSum(read.source.Table.Schema[read.columns[j]].Type)
		})
		if err != nil {
			return nil, err
		}
	}
	totals := []Total{}
	for i, position := range is {
		before, after, shared := sums[0][i], sums[1][i], sums[2][i]
		if len(c.shared) > 0 {
			before.merge(shared)
			after.merge(shared)
		}
		totals = append(totals, Total{
			Name: c.after.Table.Schema[position].Name, Before: before.number().String(), After: after.number().String(),
			Change: after.number().minus(before.number()).String(),
		})
	}
	return totals, nil
}
