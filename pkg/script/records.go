package script

import (
	"encoding/csv"
	"errors"
	"io"
	"slices"
	"strings"
	"unicode/utf8"
)

// ParseRecords reads a CSV file that is part of a script, such as tagging rules,
// so that each cell knows its place. The first line, a header, shows whether
// commas, semicolons or tabs separate the cells. Blank rows are left out. The
// result is nil, and the reporter has the reason, if the text does not parse.
func ParseRecords(name, text string, reporter *Reporter) (records [][]Text) {
	d := newDocument(name, text)
	if !utf8.ValidString(d.text) {
		d.reportNotUTF8(reporter)
		return nil
	}
	reader := csv.NewReader(strings.NewReader(d.text))
	reader.FieldsPerRecord = -1
	if separator := strings.IndexAny(d.text, ",;\t"); separator >= 0 {
		reader.Comma = rune(d.text[separator])
	}
	d.lineAt(0)
	for {
		cells, err := reader.Read()
		if fault, is := errors.AsType[*csv.ParseError](err); is {
			reporter.Errorf(d.point(d.lineStarts[fault.StartLine-1]), "%v", fault.Err).Hint =
				`put a cell that holds a quote between quotes, and write the quote as ""`
			return nil
		}
		if errors.Is(err, io.EOF) {
			return records
		}
		if !slices.ContainsFunc(cells, func(cell string) bool { return cell != "" }) {
			continue
		}
		record := make([]Text, len(cells))
		for i, cell := range cells {
			line, column := reader.FieldPos(i)
			start := d.lineStarts[line-1] + column - 1
			record[i] = Text{Value: cell, Span: d.span(start, start+len(cell))}
		}
		records = append(records, record)
	}
}
