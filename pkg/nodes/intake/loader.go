package intake

import (
	"errors"
	"fmt"
	"math/bits"

	"github.com/runnel-etl/runnel/pkg/column"
	"github.com/runnel-etl/runnel/pkg/format/cell"
	"github.com/runnel-etl/runnel/pkg/node"
)

// Column is a declared column.
type Column struct {
	column.Field
	// From is its path in a JSON record.
	From string
	// Format is that of its cells. Default, unless empty, is the value of a null.
	Format, Default string
}

// Loader passes rows from a format's reader, which may give a null anywhere, to a table. It serves one goroutine.
type Loader struct {
	Columns []Column
	// Counts is what Store changes. It is restored when Store refuses a row.
	Counts *node.Counts
	// Store takes all the rows or, if it returns a *column.RowError, none.
	Store func(*column.Batch) error
	// Reject gets each bad row, by its position in the batch being added, and without its text. Its error ends Add.
	Reject func(row int, bad *Fault) error
	// Defaulted counts the nulls that took a default.
	Defaulted int64

	// seen is a batch as Store sees it, and some is a stretch of that.
	seen, some column.Batch
	filled     []column.Vector
}

// Add stores or rejects each row of a batch of the columns, followed by some extra ones that need no checking.
func (l *Loader) Add(batch *column.Batch, extra ...*column.Vector) error {
	l.seen.Rows, l.seen.Columns = batch.Rows, append(append(l.seen.Columns[:0], batch.Columns...), extra...)
	l.filled = column.Resize(l.filled, len(batch.Columns))
	for i, v := range batch.Columns {
		if c := &l.Columns[i]; c.Default != "" && firstNull(v) >= 0 {
			if err := l.fill(i); err != nil {
				return err
			}
		} else if v.Type.Nullable && !c.Type.Nullable {
			l.filled[i], l.seen.Columns[i] = *v, &l.filled[i]
			l.filled[i].Type.Nullable = false
		}
	}
	return l.add(0, batch.Rows)
}

// fill gives a column's nulls its default.
func (l *Loader) fill(position int) error {
	v, c := l.seen.Columns[position], &l.Columns[position]
	parser, err := cell.NewExactParser(c.Type, c.Format, c.Default)
	if err != nil {
		return err
	}
	parsed, valueType := column.NewVector(c.Type), c.Type
	if _, err := parser.Append(parsed, nil); err != nil {
		return err
	}
	// A file's decimals keep their own scale, as in a batch with no null, so that no row depends on its neighbours.
	if v.Type.Kind == column.KindDecimal {
		valueType.Scale = v.Type.Scale
	}
	fallback, filled := column.NewVector(valueType), column.NewVector(valueType)
	fallback.AppendRow(parsed, 0)
	for row := range v.Len() {
		if v.Nulls.Has(row) {
			filled.AppendRow(fallback, 0)
			l.Defaulted++
		} else {
			filled.AppendRow(v, row)
		}
	}
	l.seen.Columns[position] = filled
	return nil
}

func firstNull(v *column.Vector) int {
	for word, nulls := range v.Nulls {
		if nulls != 0 {
			return 64*word + bits.TrailingZeros64(nulls)
		}
	}
	return -1
}

// add stores a stretch of seen. If a row of it is bad, it tries each half, so that the bad rows come in order.
func (l *Loader) add(start, end int) error {
	batch := &l.seen
	if end-start < batch.Rows {
		rows := make([]int32, end-start)
		for i := range rows {
			rows[i] = int32(start + i)
		}
		batch = &l.some
		batch.Gather(&l.seen, rows)
	}
	bad, err := l.try(batch)
	switch {
	case bad == nil:
		return err
	case end-start == 1:
		return l.Reject(start, bad)
	}
	middle := (start + end) / 2
	if err := l.add(start, middle); err != nil {
		return err
	}
	return l.add(middle, end)
}

// try stores all the rows or, if one is bad, none.
func (l *Loader) try(batch *column.Batch) (*Fault, error) {
	for i := range l.Columns {
		if c := &l.Columns[i]; !c.Type.Nullable && firstNull(batch.Columns[i]) >= 0 {
			return &Fault{Column: c.Name, Cause: fmt.Errorf("column %q: %w", c.Name, cell.ErrBlank), Reason: cell.ErrBlank}, nil
		}
	}
	before := *l.Counts
	err := l.Store(batch)
	if _, is := errors.AsType[*column.RowError](err); !is {
		return nil, err
	}
	*l.Counts = before
	return &Fault{Cause: err, Reason: err}, nil
}
