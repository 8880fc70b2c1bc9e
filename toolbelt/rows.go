package toolbelt

import (
	"bytes"
	"io"
	"math"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/runnel-etl/runnel/pkg/column"
	"github.com/runnel-etl/runnel/pkg/format/cell"
	"github.com/runnel-etl/runnel/pkg/format/csv"
)

// rowPrinter prints a table's rows, a batch at a time.
type rowPrinter struct {
	out        io.Writer
	schema     column.Schema
	formatters []*cell.Formatter
	// print prints a batch, and end whatever is left.
	print func(*column.Batch) error
	end   func() error
}

var rowFormats = map[string]func(*rowPrinter){
	"table": (*rowPrinter).asTable, "csv": (*rowPrinter).asCSV, "ndjson": (*rowPrinter).asNDJSON,
}

func newRowPrinter(out io.Writer, schema column.Schema, format string) (*rowPrinter, error) {
	p := &rowPrinter{out: out, schema: schema}
	for _, field := range schema {
		formatter, err := cell.NewFormatter(field.Type, "")
		if err != nil {
			return nil, err
		}
		p.formatters = append(p.formatters, formatter)
	}
	rowFormats[format](p)
	return p, nil
}

// stream prints a head, and then the text that encode appends for each batch.
func (p *rowPrinter) stream(text []byte, encode func([]byte, *column.Batch) []byte) {
	p.end = func() error {
		_, err := p.out.Write(text)
		text = text[:0]
		return err
	}
	p.print = func(batch *column.Batch) error {
		text = encode(text, batch)
		return p.end()
	}
}

func (p *rowPrinter) asCSV() {
	encoder := csv.NewEncoder(",", p.schema.Names(), p.formatters)
	p.stream(append(bytes.TrimSuffix(encoder.AppendHeader(nil), []byte("\r\n")), '\n'), encoder.Append)
}

func (p *rowPrinter) asNDJSON() {
	var value []byte
	p.stream(nil, func(text []byte, batch *column.Batch) []byte {
		for row := range batch.Rows {
			text = append(text, '{')
			for i, v := range batch.Columns {
				// Bytes that are not UTF-8 become U+FFFD, which is all that AppendQuote's error says.
				text, _ = jsontext.AppendQuote(text, p.schema[i].Name)
				text, value = append(text, ':'), p.formatters[i].Append(value[:0], v, row)
				switch {
				case v.Nulls.Has(row):
					text = append(text, "null"...)
				case needsQuotes(v, row):
					text, _ = jsontext.AppendQuote(text, value)
				default:
					text = append(text, value...)
				}
				text = append(text, ',')
			}
			text = append(text[:len(text)-1], '}', '\n')
		}
		return text
	})
}

func needsQuotes(v *column.Vector, row int) bool {
	if v.Type.Kind == column.KindFloat {
		return math.IsNaN(v.Floats()[row]) || math.IsInf(v.Floats()[row], 0)
	}
	return v.Type.Kind == column.KindString || v.Type.Kind == column.KindDatetime
}

// asTable aligns a page of rows at a time, so that a table of any size streams.
func (p *rowPrinter) asTable() {
	const pageRows = 1000
	page := newListing(p.schema.Names()...)
	for i, field := range p.schema {
		page.rightAligned[i] = field.Type.Kind == column.KindInt || field.Type.Kind == column.KindFloat || field.Type.Kind == column.KindDecimal
	}
	p.end = func() error {
		defer func() { page.rows = page.rows[:0] }()
		return page.print(p.out)
	}
	cells := make([]string, len(p.schema))
	p.print = func(batch *column.Batch) error {
		for row := range batch.Rows {
			for i, v := range batch.Columns {
				if cells[i] = string(p.formatters[i].Append(nil, v, row)); v.Nulls.Has(row) {
					cells[i] = "null"
				}
			}
			page.add(cells...)
		}
		if len(page.rows) < pageRows {
			return nil
		}
		return p.end()
	}
}
