package xlsx

import (
	"bytes"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
)

// Row is a row that the file holds. Rows with nothing in them are often left out.
type Row struct {
	// Number counts from 1.
	Number int
	// Cells are in order of column. Blank ones are left out.
	Cells []Cell
	// Kept marks a blank row that is there for its own sake, as Writer leaves one of nulls, and not for its formatting.
	Kept bool
}

// Blank reports whether the row shows nothing.
func (r *Row) Blank() bool {
	return !slices.ContainsFunc(r.Cells, func(c Cell) bool { return strings.TrimSpace(c.Text) != "" })
}

// Rows reads one sheet.
type Rows struct {
	// Note says why this sheet was chosen, if others have data too.
	Note string
	// Sheet is the sheet's name.
	Sheet string

	workbook *Workbook
	part     io.ReadCloser
	decoder  *xml.Decoder
	merges   merges
	row      Row
	value    []byte
	ended    bool
}

func (w *Workbook) rows(s sheet, merged []merge) (*Rows, error) {
	part, err := w.openPart(s.part, mostSheetBytes)
	if err != nil {
		return nil, err
	}
	return &Rows{Sheet: s.name, workbook: w, part: part, decoder: xml.NewDecoder(part), merges: merges{coming: merged}}, nil
}

// Close frees what reading holds.
func (r *Rows) Close() { _ = r.part.Close() }

// Next returns the next row, lent until the next call, or io.EOF.
func (r *Rows) Next() (*Row, error) {
	for !r.ended {
		token, err := r.decoder.RawToken()
		if start, is := token.(xml.StartElement); is && start.Name.Local == "row" {
			if err = r.readRow(start); err == nil {
				r.merges.fill(&r.row)
				return &r.row, nil
			}
		} else if end, is := token.(xml.EndElement); is {
			r.ended = end.Name.Local == "sheetData" || end.Name.Local == "worksheet"
		}
		if err != nil {
			return nil, damaged(fmt.Sprintf("sheet %q, row %d", r.Sheet, r.row.Number), err)
		}
	}
	return nil, io.EOF
}

func attribute(element xml.StartElement, name string) string {
	for _, each := range element.Attr {
		if each.Name.Local == name {
			return each.Value
		}
	}
	return ""
}

func (r *Rows) readRow(start xml.StartElement) error {
	number := r.row.Number + 1
	if stated := attribute(start, "r"); stated != "" {
		number, _ = strconv.Atoi(stated)
	}
	if number <= r.row.Number || number > MaxRows {
		return fmt.Errorf("the next row is out of order, or past row %d", MaxRows)
	}
	r.row = Row{Number: number, Cells: r.row.Cells[:0]}
	for last := -1; ; {
		token, err := r.decoder.RawToken()
		if start, is := token.(xml.StartElement); is && start.Name.Local == "c" {
			last, err = r.readCell(start, last)
		} else if end, is := token.(xml.EndElement); is && end.Name.Local == "row" {
			return nil
		}
		if err != nil {
			return err
		}
	}
}

// readCell adds a cell to the row unless it is blank, and returns its column.
func (r *Rows) readCell(start xml.StartElement, last int) (position int, err error) {
	if position = last + 1; attribute(start, "r") != "" {
		position, _ = parseReference(attribute(start, "r"))
	}
	if position <= last || position >= MaxColumns {
		return 0, errors.New("a cell is out of order, or past column XFD")
	}
	hasValue, hasFormula, err := r.readValue()
	cell, cellType := Cell{Column: position}, attribute(start, "t")
	if isText := cellType == "str" || cellType == "inlineStr"; hasValue && isText {
		cell.Kind, cell.Text = Text, unescape(string(r.value))
	} else if value := bytes.TrimSpace(r.value); len(value) > 0 {
		cell.Kind, cell.Text = r.workbook.interpret(value, cellType, attribute(start, "s"))
	} else if hasFormula {
		cell.Kind, cell.Text = Fault, "it has a formula with no stored result; open the file in a spreadsheet and save it"
	}
	if cell.Kind != Blank {
		r.row.Cells = append(r.row.Cells, cell)
	} else if len(start.Attr) == 1 {
		r.row.Kept = true
	}
	return position, err
}

// readValue reads up to the end of a cell, and leaves its text in value.
func (r *Rows) readValue() (hasValue, hasFormula bool, err error) {
	r.value = r.value[:0]
	for inValue := false; err == nil; {
		var token xml.Token
		switch token, err = r.decoder.RawToken(); token := token.(type) {
		case xml.StartElement:
			inValue = token.Name.Local == "v"
			hasValue, hasFormula = hasValue || inValue, hasFormula || token.Name.Local == "f"
			if token.Name.Local == "is" {
				hasValue = true
				r.value, err = appendRuns(r.value[:0], r.decoder, "is")
			}
		case xml.CharData:
			if inValue {
				r.value = append(r.value, token...)
			}
		case xml.EndElement:
			if inValue = false; token.Name.Local == "c" {
				return hasValue, hasFormula, nil
			}
		}
	}
	return false, false, err
}

func (w *Workbook) interpret(value []byte, cellType, styleNumber string) (Kind, string) {
	switch cellType {
	case "s":
		if text, found := w.shared.get(value); found {
			return Text, text
		}
		return Fault, "it refers to a text that the workbook lacks"
	case "b":
		return Bool, strconv.FormatBool(value[0] != '0' && value[0] != 'f')
	case "d":
		return Time, strings.TrimSuffix(strings.TrimSuffix(string(value), "Z"), "T00:00:00")
	case "e":
		return Fault, "it holds the error " + string(value)
	}
	var style numberStyle
	if styleNumber != "" {
		if i, err := strconv.Atoi(styleNumber); err == nil && 0 <= i && i < len(w.styles) {
			style = w.styles[i]
		}
	}
	return w.number(string(value), style)
}
