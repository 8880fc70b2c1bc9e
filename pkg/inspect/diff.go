package inspect

import (
	"context"
	"slices"

	"github.com/runnel-etl/runnel/pkg/column"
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
// It reads a chunk a second time only to show a row, if too many differ or have moved to keep them all.
func Diff(ctx context.Context, before, after Source, options DiffOptions) (*Difference, error) {
	if options.Sample < 0 || options.Sample > MaxSample {
		return nil, invalidf("a sample has 0 to %d rows", MaxSample)
	}
	c := newComparison(before, after)
	if err := c.chooseKey(options.Key); err != nil {
		return nil, err
	}
	if !options.SkipTotals {
		c.chooseTotals()
	}
	c.setSharedChunksAside()
	defer c.close()
	if err := c.sift(ctx); err != nil {
		return nil, err
	}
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
	if d.Totals, err = c.totals(ctx); err != nil {
		return nil, err
	}
	return d, nil
}

func (c *comparison) describe(found *findings) *Difference {
	d := &Difference{
		Schema: c.changes, Key: []string{}, Columns: []ComparedColumn{},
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
	var wanted []int64
	for _, pair := range slices.Concat(found.added.first, found.removed.first, found.changed.first) {
		wanted = append(wanted, pair.position, pair.earlier)
	}
	slices.Sort(wanted)
	rows, err := c.rowsAt(ctx, wanted)
	if err != nil {
		return sample, err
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

// rowsAt returns the rows at some positions, which are in order. It reads the chunks of those that were not kept.
func (c *comparison) rowsAt(ctx context.Context, wanted []int64) (map[int64]Row, error) {
	formatters, err := Formatters(c.schema)
	if err != nil {
		return nil, err
	}
	rows := map[int64]Row{}
	take := func(batch *column.Batch, row int, position int64) {
		rows[position] = newRow(formatters, batch, row, position-c.sides()[sideOf(position, c.after.first)].first)
	}
	for _, kept := range c.kept {
		for row, position := range kept.positions {
			if _, is := slices.BinarySearch(wanted, position); is {
				take(kept.rows, row, position)
			}
		}
	}
	wanted = slices.DeleteFunc(wanted, func(position int64) bool { _, has := rows[position]; return has })
	among := func(first, count int64) []int64 {
		start, _ := slices.BinarySearch(wanted, first)
		end, _ := slices.BinarySearch(wanted, first+count)
		return wanted[start:end]
	}
	var compared column.Batch
	for _, s := range c.sides() {
		needed := s.where(func(i int) bool { return len(among(s.firsts[i], s.chunks[i].Rows)) > 0 })
		err := needed.scan(ctx, s.columns, func(batch *column.Batch, first int64) {
			s.project(batch, &compared)
			for _, position := range among(first, int64(batch.Rows)) {
				take(&compared, int(position-first), position)
			}
		})
		if err != nil {
			return nil, err
		}
	}
	return rows, nil
}
