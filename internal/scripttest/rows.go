package scripttest

import (
	"context"
	"encoding/csv"
	"errors"
	"io"
	"slices"
	"strings"

	"github.com/runnel-etl/runnel/pkg/column"
	"github.com/runnel-etl/runnel/pkg/format/cell"
	"github.com/runnel-etl/runnel/pkg/inspect"
	"github.com/runnel-etl/runnel/pkg/node"
	"github.com/shopspring/decimal"
)

// row is one row of a table, as text.
type row struct {
	cells []string
	// present marks the cells that are not null, though they may be empty.
	present []bool
}

// readExpected parses CSV, in which an empty cell is present only if it is quoted.
func readExpected(text string) (header []string, rows []row, err error) {
	text = strings.TrimPrefix(text, "\uFEFF")
	reader, lines := csv.NewReader(strings.NewReader(text)), strings.Split(text, "\n")
	for header, err = reader.Read(); err == nil; {
		var next row
		next.cells, err = reader.Read()
		for i, content := range next.cells {
			line, position := reader.FieldPos(i)
			next.present = append(next.present, content != "" || strings.HasPrefix(lines[line-1][position-1:], `"`))
		}
		if err == nil {
			rows = append(rows, next)
		}
	}
	if errors.Is(err, io.EOF) {
		err = nil
	}
	return header, rows, err
}

// readCells returns some columns of a table, spelled as a CSV file has them by default.
func readCells(ctx context.Context, stored inspect.Source, columns []int) (rows []row, err error) {
	schema := stored.Table.Schema
	formatters := make([]*cell.Formatter, len(columns))
	for i, position := range columns {
		if formatters[i], err = cell.NewFormatter(schema[position].Type, ""); err != nil {
			return nil, err
		}
	}
	err = stored.Storage.Scan(ctx, schema, node.Union(columns), stored.Table.Whole(), func(batch *column.Batch) error {
		for number := range batch.Rows {
			var next row
			for i, position := range columns {
				next.cells = append(next.cells, string(formatters[i].Append(nil, batch.Columns[position], number)))
				next.present = append(next.present, !batch.Columns[position].Nulls.Has(number))
			}
			rows = append(rows, next)
		}
		return nil
	})
	return rows, err
}

// spell returns each row as a line of CSV, and as a key in which 12.5 equals 12.50.
func spell(rows []row, schema column.Schema, columns []int) (lines, keys []string) {
	const farthestExponent = 400 // Spelling out a larger one would cost its size.
	for _, each := range rows {
		key, quoted := slices.Clone(each.cells), make([]bool, len(columns))
		for i, position := range columns {
			quoted[i] = each.present[i] && schema[position].Type == column.String.OrNull()
			number, err := decimal.NewFromString(key[i])
			if err == nil && schema[position].Type.Kind != column.KindString && max(number.Exponent(), -number.Exponent()) < farthestExponent {
				key[i] = number.String()
			}
		}
		lines, keys = append(lines, csvLine(each.cells, quoted)), append(keys, csvLine(key, quoted))
	}
	return lines, keys
}

// csvLine quotes the cells that need it, and the empty ones that are marked.
func csvLine(cells []string, marked []bool) string {
	cells = slices.Clone(cells)
	for i, content := range cells {
		// A blank line would be no row at all.
		if strings.ContainsAny(content, ",\"\r\n") || content == "" && (len(cells) == 1 || marked != nil && marked[i]) {
			cells[i] = `"` + strings.ReplaceAll(content, `"`, `""`) + `"`
		}
	}
	return strings.Join(cells, ",")
}
