package csv

import (
	"bytes"
	standard "encoding/csv"
	"slices"
	"strings"
)

// Labels are the texts that mark a row as no data, such as a total. One that ends in * stands for any text that starts so.
type Labels []string

// Match reports whether a cell, but for spaces around it and a final colon, is one of the labels.
func (l Labels) Match(cell string) bool {
	cell = strings.TrimSpace(cell)
	return slices.ContainsFunc(l, func(label string) bool {
		if start, open := strings.CutSuffix(label, "*"); open {
			return strings.HasPrefix(cell, start)
		}
		return cell == label || strings.TrimSuffix(cell, ":") == label
	})
}

// inRecord reports whether a cell of a record matches. Only a record that holds a label's text is split.
func (l Labels) inRecord(record []byte, separator byte) bool {
	if !slices.ContainsFunc(l, func(label string) bool {
		beforeQuote, _, _ := strings.Cut(strings.TrimSuffix(label, "*"), `"`)
		return bytes.Contains(record, []byte(beforeQuote))
	}) {
		return false
	}
	return slices.ContainsFunc(Cells(record, separator), l.Match)
}

// Cells splits the text of one record, which may be cut short.
func Cells(record []byte, separator byte) []string {
	reader := standard.NewReader(bytes.NewReader(record))
	reader.Comma, reader.LazyQuotes = rune(separator), true
	cells, _ := reader.Read() // Lazy quotes leave nothing to fail on.
	return cells
}
