package files

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/runnel-etl/runnel/pkg/column"
	"github.com/runnel-etl/runnel/pkg/format/cell"
	"github.com/runnel-etl/runnel/pkg/format/csv"
	"github.com/runnel-etl/runnel/pkg/format/xlsx"
	"github.com/runnel-etl/runnel/pkg/nodes/intake"
)

// unstatedPlaces is how many places of a number are never taken for noise, where its column has no scale.
const unstatedPlaces = 6

// sheetColumn is a column to read from a sheet.
type sheetColumn struct {
	inputColumn
	position int
	// text reads cells of text by the column's format and style. typed reads numbers and dates, to which those do not apply.
	text, typed *cell.Parser
}

// xlsxRows is the rows under a sheet's header.
type xlsxRows struct {
	*sheetTop
	header  xlsx.Row
	columns []sheetColumn
	asText  bool
	mark    byte
	size    int64
	skip    csv.Labels
	// allData means that no row is to be taken for a total.
	allData bool
	// blankIsNull is set for a sheet of one column, where a null has no other spelling than a blank row.
	blankIsNull bool

	// held is a row that follows a gap, and last the number of the row before.
	held *xlsx.Row
	last int
	// failure ended the last batch, and is returned next.
	failure error

	batch, one *column.Batch
	// lines and cells hold each row of the batch; ends divides the cells.
	lines, ends []int
	cells       []xlsx.Cell
	read        extent
	strayed     bool
}

func (r *xlsxRows) Next() (*column.Batch, error) {
	const fullBytes = 1 << 20
	r.batch.Reset()
	r.lines, r.ends, r.cells = r.lines[:0], append(r.ends[:0], 0), r.cells[:0]
	for r.failure == nil && r.batch.Rows < column.BatchRows && r.batch.Size()+len(r.cells) < fullBytes {
		var row *xlsx.Row
		if row, r.failure = r.nextData(); r.failure == nil {
			r.failure = r.add(row)
		}
	}
	if last := r.batch.Rows - 1; last >= 0 {
		if !r.allData {
			r.read.LastRow = describeRow(r.texts(last), r.line(last))
		}
		return r.batch, nil
	}
	failure := r.failure
	r.failure = nil
	return nil, failure
}

// nextData returns the next row that counts.
func (r *xlsxRows) nextData() (*xlsx.Row, error) {
	for r.held == nil {
		row, err := r.nextStored()
		switch {
		case err != nil:
			return nil, err
		case r.repeatsHeader(row), r.isLabelled(row), row.Blank() && !r.blankIsNull && (row.Kept || len(row.Cells) > 0):
			r.read.Skipped, r.last = r.read.Skipped+1, row.Number
		case !row.Blank(), r.blankIsNull && (row.Kept || len(row.Cells) > 0):
			r.held = row
		}
	}
	if r.blankIsNull && r.last+1 < r.held.Number {
		r.last++
		return &xlsx.Row{Number: r.last}, nil
	}
	row := r.held
	r.held, r.last = nil, row.Number
	return row, nil
}

func (r *xlsxRows) nextStored() (row *xlsx.Row, err error) {
	if len(r.ahead) > 0 {
		row, r.ahead = &r.ahead[0], r.ahead[1:]
		return row, nil
	}
	if row, err = r.Rows.Next(); err != nil && !errors.Is(err, io.EOF) {
		return nil, &badRow{Fault: intake.Fault{Cause: err, Reason: err}, line: int64(r.last), final: true}
	}
	return row, err
}

func (r *xlsxRows) repeatsHeader(row *xlsx.Row) bool {
	return len(row.Cells) > 1 && slices.Equal(row.Cells, r.header.Cells)
}

func (r *xlsxRows) isLabelled(row *xlsx.Row) bool {
	return len(r.skip) > 0 && slices.ContainsFunc(row.Cells, func(c xlsx.Cell) bool { return r.skip.Match(c.Text) })
}

// add puts a row in the batch, whole or not at all.
func (r *xlsxRows) add(row *xlsx.Row) error {
	var defaults int64
	r.one.Reset()
	for i := range r.columns {
		c := &r.columns[i]
		value := row.Cell(c.position)
		defaulted, err := r.parse(r.one.Columns[i], c, value)
		if err != nil {
			return badCell(row, c.Name, value, err)
		} else if defaulted {
			defaults++
		}
	}
	for i, v := range r.one.Columns {
		r.batch.Columns[i].AppendRow(v, 0)
	}
	r.batch.Rows, r.read.defaulted = r.batch.Rows+1, r.read.defaulted+defaults
	r.lines, r.cells = append(r.lines, row.Number-1), append(r.cells, row.Cells...)
	r.ends = append(r.ends, len(r.cells))
	if last := len(row.Cells) - 1; last >= 0 && row.Cells[last].Column >= r.width && row.Cells[last].Text != "" && !r.strayed {
		r.strayed = true
		r.read.Notes = append(r.read.Notes, fmt.Sprintf("cells to the right of the table, such as %s, are not read", xlsx.Reference(row.Cells[last].Column, row.Number)))
	}
	return nil
}

func (r *xlsxRows) parse(v *column.Vector, c *sheetColumn, value xlsx.Cell) (defaulted bool, err error) {
	parser, text, kind := c.text, value.Text, c.Type.Kind
	switch {
	case value.Kind == xlsx.Fault:
		return false, errors.New(text)
	case value.Kind == xlsx.Text && text == "" && kind == column.KindString && c.Exact && c.Default == "":
		v.AppendString("")
		return false, nil
	case value.Kind == xlsx.Text:
	case r.asText && c.Type.Valid():
		text = "" // A survey weighs only spellings, and these cells have none.
	case value.Kind == xlsx.Time && kind == column.KindDatetime:
		if parser = c.typed; c.Type.DateOnly {
			text = strings.TrimSuffix(text, "T00:00:00")
		}
	case value.Kind != xlsx.Number:
	case kind == column.KindDatetime && c.Format == "":
		return false, errors.New("it holds a number; format the cell as a date, or give the column a format such as 20060102")
	case kind == column.KindFloat:
		parser = c.typed
	case kind == column.KindDecimal || kind == column.KindInt:
		if parser, text = c.typed, value.Digits(int(c.Type.Scale)); strings.Contains(strings.ToUpper(text), "E+") {
			return false, errors.New("a spreadsheet keeps only 15 digits of a number; store it as text, or read it as a float")
		}
	default:
		if text = value.Digits(unstatedPlaces); r.asText && r.mark == ',' {
			text = strings.Replace(text, ".", ",", 1)
		}
	}
	return parser.Append(v, []byte(text))
}

func badCell(row *xlsx.Row, name string, value xlsx.Cell, reason error) *badRow {
	bad := &badRow{Fault: intake.Fault{Column: name, Raw: joinCells(row.Cells), Reason: reason}, line: int64(row.Number - 1)}
	place := fmt.Sprintf("cell %s, column %q", xlsx.Reference(value.Column, row.Number), name)
	if value.Kind != xlsx.Fault && value.Text != "" {
		bad.Value, place = value.Text, fmt.Sprintf("%s, value %.80q", place, value.Text)
	}
	bad.Cause = fmt.Errorf("%s: %w", place, reason)
	return bad
}

// joinCells returns a row's values between commas.
func joinCells(cells []xlsx.Cell) string {
	const mostBytes = 64 << 10
	var text []byte
	commas := 0
	for _, each := range cells {
		text, commas = append(text, strings.Repeat(",", each.Column-commas)...), each.Column
		if each.Kind != xlsx.Fault && len(text) < mostBytes {
			text = append(text, each.Text...)
		}
	}
	return string(text[:min(len(text), mostBytes)])
}

func (r *xlsxRows) line(row int) int64 { return int64(r.lines[row]) }
func (r *xlsxRows) raw(row int) string { return joinCells(r.cells[r.ends[row]:r.ends[row+1]]) }

func (r *xlsxRows) texts(row int) (texts []string) {
	for _, c := range r.cells[r.ends[row]:r.ends[row+1]] {
		texts = append(texts, c.Text)
	}
	return texts
}

func (r *xlsxRows) close() extent {
	r.Close()
	r.read.End, r.read.Count = r.size, int64(r.last)
	return r.read
}
