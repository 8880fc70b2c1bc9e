package xlsx

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"sync"
)

// merge is cells of one column that are shown as one.
type merge struct {
	position, firstRow, lastRow int
	// value is what the rows after the first get.
	value Cell
}

var mergeTag = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^(?:\w+:)?mergeCell\s+ref\s*=\s*["'](\w+):(\w+)`)
})

// readMerges returns a sheet's merges of several rows, in order. They follow its
// rows, so it skims for them. That also proves the sheet's checksum before any row is used.
func (w *Workbook) readMerges(s sheet) (found []merge, err error) {
	part, err := w.openPart(s.part, mostSheetBytes)
	if err != nil {
		return nil, err
	}
	defer part.Close()
	for tags := bufio.NewReaderSize(part, 64<<10); ; {
		tag, err := tags.ReadSlice('<')
		if errors.Is(err, io.EOF) {
			slices.SortStableFunc(found, func(a, b merge) int { return cmp.Compare(a.firstRow, b.firstRow) })
			return found, nil
		} else if err != nil && !errors.Is(err, bufio.ErrBufferFull) {
			return nil, damaged(fmt.Sprintf("sheet %q", s.name), err)
		}
		if !bytes.Contains(tag, []byte("mergeCell")) {
			continue
		}
		if corners := mergeTag().FindSubmatch(tag); corners != nil {
			var m merge
			m.position, m.firstRow = parseReference(string(corners[1]))
			if _, m.lastRow = parseReference(string(corners[2])); m.lastRow > m.firstRow {
				found = append(found, m)
			}
		}
	}
}

// merges follows the merged cells down a sheet.
type merges struct{ coming, open []merge }

// fill repeats a merged label in each row that has data of its own. A number is
// not repeated, since nothing says whether it is each row's or their total.
func (m *merges) fill(row *Row) {
	m.open = slices.DeleteFunc(m.open, func(open merge) bool { return open.lastRow < row.Number })
	if len(m.open) > 0 && !row.Blank() {
		for _, open := range m.open {
			if at, found := row.find(open.position); !found {
				row.Cells = slices.Insert(row.Cells, at, open.value)
			}
		}
	}
	for ; len(m.coming) > 0 && m.coming[0].firstRow <= row.Number; m.coming = m.coming[1:] {
		next := m.coming[0]
		at, found := row.find(next.position)
		if !found || next.firstRow < row.Number || len(m.open) == MaxColumns {
			continue
		}
		if next.value = row.Cells[at]; next.value.Kind == Number {
			next.value.Kind, next.value.Text = Fault, fmt.Sprintf(
				"it is merged with the number in %s, which could be each row's or their total; unmerge them", Reference(next.position, row.Number))
		}
		m.open = append(m.open, next)
	}
}

func (r *Row) find(position int) (at int, found bool) {
	if position >= 0 && position < len(r.Cells) && r.Cells[position].Column == position {
		return position, true
	}
	return slices.BinarySearchFunc(r.Cells, position, func(c Cell, position int) int { return cmp.Compare(c.Column, position) })
}

// Cell returns the cell of a column, which may be Blank.
func (r *Row) Cell(position int) Cell {
	if at, found := r.find(position); found {
		return r.Cells[at]
	}
	return Cell{Column: position}
}
