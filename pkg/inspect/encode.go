package inspect

import (
	"bytes"
	"context"
	"io"
	"math"

	"github.com/runnel-etl/runnel/pkg/column"
	"github.com/runnel-etl/runnel/pkg/format/cell"
	"github.com/runnel-etl/runnel/pkg/format/csv"
	"github.com/runnel-etl/runnel/pkg/format/json"
)

// Format is a way to write rows as text.
type Format string

// The formats.
const (
	// CSV has a header line, and every value as it is.
	CSV Format = "csv"
	// NDJSON has an object per line. Numbers are bare, with all their digits.
	NDJSON Format = "ndjson"
	// Spreadsheet is CSV for opening in a spreadsheet, where text stays text.
	Spreadsheet Format = "spreadsheet"
)

// Encoding is the start of a file, and what appends a batch to it. It serves one goroutine.
type Encoding struct {
	Head   []byte
	Encode func(text []byte, batch *column.Batch) []byte
}

// Write streams the rows that Scan would visit, and returns their number.
func (s *Selection) Write(ctx context.Context, out io.Writer, format Format, skip, limit int64) (rows int64, err error) {
	chosen, err := NewEncoding(format, s.Schema, s.formatters)
	if err != nil {
		return 0, err
	}
	// The head waits for the first rows, so that an early failure has written nothing.
	text := chosen.Head
	err = s.Scan(ctx, skip, limit, func(batch *column.Batch) error {
		text = chosen.Encode(text, batch)
		_, err := out.Write(text)
		text, rows = text[:0], rows+int64(batch.Rows)
		return err
	})
	if err == nil && len(text) > 0 {
		_, err = out.Write(text)
	}
	return rows, err
}

// NewEncoding returns the way to write rows of a schema in a format, given their Formatters.
func NewEncoding(format Format, schema column.Schema, formatters []*cell.Formatter) (Encoding, error) {
	switch format {
	case CSV:
		return csvEncoding(schema.Names(), formatters), nil
	case NDJSON:
		return Encoding{Encode: json.NewEncoder(schema.Names(), formatters).AppendLines}, nil
	case Spreadsheet:
		return spreadsheetEncoding(schema, formatters)
	}
	return Encoding{}, invalidf("the format %q is not %s, %s or %s", format, CSV, NDJSON, Spreadsheet)
}

func csvEncoding(names []string, formatters []*cell.Formatter) Encoding {
	encoder := csv.NewEncoder(",", names, formatters)
	return Encoding{Head: append(bytes.TrimSuffix(encoder.AppendHeader(nil), []byte("\r\n")), '\n'), Encode: encoder.Append}
}

func finite(value float64) bool { return !math.IsNaN(value) && !math.IsInf(value, 0) }
