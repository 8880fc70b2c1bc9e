package toolbelt

import (
	"context"
	"io"

	"github.com/runnel-etl/runnel/pkg/column"
	"github.com/runnel-etl/runnel/pkg/format/cell"
	"github.com/runnel-etl/runnel/pkg/inspect"
)

// printAligned prints rows for people, and returns their number. It aligns a
// page at a time, so that a table of any size streams.
func printAligned(ctx context.Context, out io.Writer, selection *inspect.Selection, skip, limit int64) (rows int64, err error) {
	const pageRows = 1000
	formatters, err := inspect.Formatters(selection.Schema)
	if err != nil {
		return 0, err
	}
	page := newListing(headings(selection.Schema)...)
	err = selection.Scan(ctx, skip, limit, func(batch *column.Batch) error {
		page.addRows(formatters, batch)
		if rows += int64(batch.Rows); len(page.rows) < pageRows {
			return nil
		}
		defer func() { page.rows = page.rows[:0] }()
		return page.print(out)
	})
	if err != nil {
		return rows, err
	}
	return rows, page.print(out)
}

func (l *listing) addRows(formatters []*cell.Formatter, batch *column.Batch) {
	cells := make([]string, len(formatters))
	for row := range batch.Rows {
		for i, v := range batch.Columns {
			if cells[i] = string(formatters[i].Append(nil, v, row)); v.Nulls.Has(row) {
				cells[i] = nullText
			}
		}
		l.add(cells...)
	}
}

const nullText = "null"

// headings returns the columns' names for a listing, with numbers aligned right.
func headings(schema column.Schema) []string {
	names := schema.Names()
	for i, field := range schema {
		if field.Type.Numeric() {
			names[i] += ":"
		}
	}
	return names
}

func cellText(text *string) string {
	if text == nil {
		return nullText
	}
	return *text
}
