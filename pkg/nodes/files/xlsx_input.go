package files

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/runnel-etl/runnel/pkg/column"
	"github.com/runnel-etl/runnel/pkg/format/cell"
	"github.com/runnel-etl/runnel/pkg/format/csv"
	"github.com/runnel-etl/runnel/pkg/format/xlsx"
	"github.com/runnel-etl/runnel/pkg/location"
	"github.com/runnel-etl/runnel/pkg/node"
)

// xlsxInput reads one sheet of a workbook, in one source.
type xlsxInput struct {
	sheet string
	// text finds the header in the top of the sheet, rendered as CSV, so that both formats follow one set of rules.
	text csvInput
	mark byte
}

func newXLSXInput(file *fileSettings) *xlsxInput {
	settings := &file.CSV
	layout := csv.Layout{Separator: ',', ByHeader: settings.hasHeader(), HeaderRecord: settings.HeaderRecord, FirstDataRecord: settings.FirstDataRecord}
	layout.Skip = file.skipLabels()
	return &xlsxInput{sheet: file.Sheet.Value, text: csvInput{layout: layout, allData: file.allData()}, mark: settings.mark()}
}

func (*xlsxInput) split(_ context.Context, _ *location.Files, whole node.Source, _ int64) ([]node.Source, error) {
	return []node.Source{whole}, nil
}

// sheetTop is a sheet whose first rows have been read ahead.
type sheetTop struct {
	*xlsx.Rows
	ahead []xlsx.Row
	width int
}

func (f *xlsxInput) openSheet(file io.ReaderAt, size int64) (*sheetTop, error) {
	const mostRows, mostCells = 250, 1 << 20
	workbook, err := xlsx.Open(file, size)
	if err != nil {
		return nil, err
	}
	top := &sheetTop{width: 1}
	if top.Rows, err = workbook.Sheet(f.sheet); err != nil {
		return nil, err
	}
	for len(top.ahead) < min(mostRows, mostCells/top.width) {
		row, err := top.Next()
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			top.Close()
			return nil, err
		}
		if top.ahead = append(top.ahead, xlsx.Row{Number: row.Number, Cells: slices.Clone(row.Cells), Kept: row.Kept}); !row.Blank() {
			top.width = max(top.width, row.Cells[len(row.Cells)-1].Column+1)
		}
	}
	return top, nil
}

var oneLine = strings.NewReplacer("\r\n", " ", "\r", " ", "\n", " ", `"`, `""`)

// render returns the rows that were read ahead as CSV, each on the line of its number.
func (t *sheetTop) render() *bytes.Reader {
	const enough = 4 << 20
	var text []byte
	for i, lines := 0, 0; i < len(t.ahead) && len(text) < enough; i++ {
		row := &t.ahead[i]
		if row.Blank() {
			continue
		}
		text, lines = append(text, strings.Repeat("\n", row.Number-1-lines)...), row.Number
		for position := range t.width {
			text = append(append(append(text, '"'), oneLine.Replace(row.Cell(position).Text)...), `",`...)
		}
		text[len(text)-1] = '\n'
	}
	return bytes.NewReader(text)
}

// inSheet names the row of a fault in the rendering.
func (t *sheetTop) inSheet(err error) error {
	if bad, is := errors.AsType[*badRow](asBadRow(err, 0)); is {
		return fmt.Errorf("sheet %q, row %d: %w", t.Sheet, bad.line+1, bad.Reason)
	}
	return err
}

func (f *xlsxInput) describe(file io.ReaderAt, size int64) ([]inputColumn, error) {
	top, err := f.openSheet(file, size)
	if err != nil {
		return nil, err
	}
	defer top.Close()
	text := top.render()
	columns, err := f.text.describe(text, text.Size())
	return columns, top.inSheet(err)
}

// inferWithCommas infers again the columns whose text proved to have decimal commas. Their
// numeric cells were weighed with a point, which would take 1.234 for a whole number and so round it.
func (f *xlsxInput) inferWithCommas(ctx context.Context, files *location.Files, listed []inputFile, columns []inputColumn) ([]inputColumn, error) {
	marked := *f
	marked.mark = ','
	again, err := inferColumns(ctx, files, listed, &marked, marked.mark)
	for i := range min(len(columns), len(again)) {
		if columns[i].Style.Mark == ',' {
			columns[i] = again[i]
		}
	}
	return columns, err
}

func (f *xlsxInput) open(file io.ReaderAt, wanted request) (rowSource, error) {
	top, err := f.openSheet(file, wanted.source.Info.Size)
	if err == nil {
		rows := &xlsxRows{sheetTop: top, asText: wanted.asText, mark: f.mark, size: wanted.source.Info.Size, skip: f.text.layout.Skip, allData: f.text.allData}
		if err = rows.start(&f.text, &wanted); err == nil {
			return rows, nil
		}
		top.Close()
	}
	return nil, fmt.Errorf("%s: %w", wanted.source.URL, err)
}

// start finds the header, and where each column is.
func (r *xlsxRows) start(text *csvInput, wanted *request) error {
	layout, err := text.layoutFor(wanted)
	if err != nil {
		return err
	}
	rendered := r.render()
	file, err := csv.Open(rendered, rendered.Size(), nil, layout)
	if err != nil {
		return r.inSheet(err)
	}
	r.read = extent{Unit: fmt.Sprintf("sheet %q, row", r.Sheet), Notes: file.Notes}
	if r.Note != "" {
		r.read.Notes = append(r.read.Notes, r.Note)
	}
	// Blank rows between the header and the data are not part of the head.
	var head []xlsx.Row
	end := 0
	for i, row := range r.ahead {
		if int64(row.Number) <= file.Head.Lines && !row.Blank() {
			head, r.last, end = append(head, row), row.Number, i+1
		}
	}
	r.ahead = r.ahead[end:]
	// The head may go on under the header, as with a row of units.
	if at := len(head) - max(layout.FirstDataRecord-layout.HeaderRecord, 1); text.layout.ByHeader && at >= 0 {
		r.header = head[at]
	}
	var schema column.Schema
	for i, c := range wanted.columns {
		own := sheetColumn{inputColumn: c, position: file.Head.Positions[i], text: layout.Columns[i].Parser}
		if own.typed = own.text; !r.asText {
			if own.typed, err = cell.NewExactParser(c.Type, "", ""); err != nil {
				return err
			}
		}
		r.columns, schema = append(r.columns, own), append(schema, column.Field{Type: own.text.Type()})
	}
	r.batch, r.one = column.NewBatch(schema, schema.All()), column.NewBatch(schema, schema.All())
	r.blankIsNull = r.width == 1 && schema[0].Type.Nullable
	return nil
}
