package xlsx

import (
	"archive/zip"
	"bytes"
	"errors"
	"fmt"
	"io"
	"math"
	"strconv"
	"time"
	"unicode/utf8"

	"github.com/klauspost/compress/flate"

	"github.com/runnel-etl/runnel/pkg/column"
)

// ErrTooManyRows means that a table does not fit on a sheet.
var ErrTooManyRows = fmt.Errorf("a sheet holds at most %d rows under its header", MaxRows-1)

// Writer writes a workbook, one sheet after another.
type Writer struct {
	// AsText counts the numbers and dates that a cell could not hold exactly, and that were written as text.
	AsText int64

	archive *zip.Writer
	names   []string

	// These are of the current sheet.
	sheet   io.Writer
	schema  column.Schema
	letters []string
	rows    int

	text, number, digits []byte
}

// NewWriter starts a workbook, which needs at least one sheet.
func NewWriter(out io.Writer) *Writer {
	archive := zip.NewWriter(out)
	archive.RegisterCompressor(zip.Deflate, func(to io.Writer) (io.WriteCloser, error) { return flate.NewWriter(to, 3) })
	return &Writer{archive: archive}
}

// AddSheet starts a sheet with a bold, frozen header. Its name is changed as far as Excel requires.
func (w *Writer) AddSheet(name string, schema column.Schema) (err error) {
	if len(schema) > MaxColumns {
		return fmt.Errorf("a sheet holds at most %d columns", MaxColumns)
	}
	if err := w.endSheet(); err != nil {
		return err
	}
	w.names, w.schema, w.letters, w.rows = append(w.names, sheetName(name, w.names)), schema, nil, 0
	if w.sheet, err = w.createPart(fmt.Sprintf("xl/worksheets/sheet%d.xml", len(w.names))); err != nil {
		return err
	}
	w.text = appendSheetStart(w.text[:0], schema)
	w.startRow()
	for i, field := range schema {
		w.letters = append(w.letters, columnLetters(i))
		if err := w.addText(i, headerStyle, field.Name); err != nil {
			return err
		}
	}
	w.text = append(w.text, "</row>"...)
	return w.flush()
}

// Write adds rows, in their stored form, to the current sheet.
func (w *Writer) Write(batch *column.Batch) error {
	if w.rows+batch.Rows > MaxRows {
		return ErrTooManyRows
	}
	for row := range batch.Rows {
		w.startRow()
		empty := len(w.text)
		for i, v := range batch.Columns {
			if err := w.addValue(i, v, row); err != nil {
				return fmt.Errorf("sheet %q, cell %s, column %q: %w", w.names[len(w.names)-1], Reference(i, w.rows), w.schema[i].Name, err)
			}
		}
		if len(w.text) == empty {
			w.startCell(0, plainStyle) // See Row.Kept.
			w.text = append(w.text, "/>"...)
		}
		w.text = append(w.text, "</row>"...)
	}
	return w.flush()
}

func (w *Writer) flush() error {
	_, err := w.sheet.Write(w.text)
	w.text = w.text[:0]
	return err
}

func (w *Writer) startRow() {
	w.rows++
	w.number = strconv.AppendInt(w.number[:0], int64(w.rows), 10)
	w.text = append(append(append(w.text, `<row r="`...), w.number...), `">`...)
}

// startCell leaves the tag open.
func (w *Writer) startCell(position, style int) {
	w.text = append(append(append(append(w.text, `<c r="`...), w.letters[position]...), w.number...), '"')
	if style != plainStyle {
		w.text = append(strconv.AppendInt(append(w.text, ` s="`...), int64(style), 10), '"')
	}
}

func (w *Writer) addText(position, style int, text string) error {
	if len(text) > MaxCellCharacters && characters(text) > MaxCellCharacters {
		return fmt.Errorf("the text has %d characters, and a cell holds at most %d", characters(text), MaxCellCharacters)
	}
	if !utf8.ValidString(text) {
		return errors.New("the text is not valid UTF-8")
	}
	w.startCell(position, style)
	w.text = append(w.text, ` t="inlineStr"><is><t`...)
	if text != "" && (text[0] <= ' ' || text[len(text)-1] <= ' ') {
		w.text = append(w.text, ` xml:space="preserve"`...)
	}
	w.text = append(appendEscaped(append(w.text, '>'), text), "</t></is></c>"...)
	return nil
}

func (w *Writer) addValue(position int, v *column.Vector, row int) error {
	t := w.schema[position].Type
	switch {
	case v.Nulls.Has(row):
		return nil
	case t.Kind == column.KindString:
		return w.addText(position, textStyle, v.View(row))
	}
	var exact bool
	if w.digits, exact = appendNumber(w.digits[:0], t, v.Ints[row]); !exact {
		w.AsText++
		return w.addText(position, textStyle, string(w.digits))
	}
	if w.startCell(position, styleOf(t)); t.Kind == column.KindBool {
		w.text = append(w.text, ` t="b"`...)
	}
	w.text = append(append(append(w.text, "><v>"...), w.digits...), "</v></c>"...)
	return nil
}

// appendNumber adds a stored value as a cell's number or, if that would not be exact, as text.
func appendNumber(text []byte, t column.Type, value int64) (_ []byte, exact bool) {
	switch t.Kind {
	case column.KindFloat:
		float := math.Float64frombits(uint64(value))
		return strconv.AppendFloat(text, float, 'G', -1, 64), !math.IsNaN(float) && !math.IsInf(float, 0)
	case column.KindDecimal:
		text = column.AppendShort(text, value, t.Scale)
		digits := bytes.TrimLeft(text, "-0.")
		if len(digits)-bytes.Count(digits, []byte{'.'}) > exactDigits {
			return column.AppendFixed(text[:0], value, t.Scale), false
		}
		return text, true
	case column.KindDatetime:
		// Spreadsheets disagree about the days before the phantom one.
		serial := float64(value+unixSerial1900*column.DayMilliseconds) / float64(column.DayMilliseconds)
		if phantomSerial+1 <= serial && serial < endSerial {
			return strconv.AppendFloat(text, serial, 'f', -1, 64), true
		} else if t.DateOnly {
			return time.UnixMilli(value).UTC().AppendFormat(text, time.DateOnly), false
		}
		return time.UnixMilli(value).UTC().AppendFormat(text, time.RFC3339Nano), false
	}
	return strconv.AppendInt(text, value, 10), -1e15 < value && value < 1e15
}

func (w *Writer) endSheet() error {
	if w.sheet == nil {
		return nil
	}
	_, err := io.WriteString(w.sheet, "</sheetData></worksheet>")
	return err
}

// Close completes the workbook.
func (w *Writer) Close() error {
	if err := w.endSheet(); err != nil {
		return err
	}
	for _, each := range outlineParts(w.names) {
		part, err := w.createPart(each[0])
		if err == nil {
			_, err = io.WriteString(part, each[1])
		}
		if err != nil {
			return err
		}
	}
	return w.archive.Close()
}

func (w *Writer) createPart(name string) (io.Writer, error) {
	part, err := w.archive.CreateHeader(&zip.FileHeader{Name: name, Method: zip.Deflate, Modified: time.Date(1980, time.January, 1, 0, 0, 0, 0, time.UTC)})
	if err == nil {
		_, err = io.WriteString(part, `<?xml version="1.0" encoding="UTF-8" standalone="yes"?>`+"\n")
	}
	return part, err
}
