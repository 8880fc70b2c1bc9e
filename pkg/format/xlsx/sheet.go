package xlsx

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
)

// Sheet starts to read the sheet of a name, in any case, or for "" the one visible sheet that has data, notes aside.
func (w *Workbook) Sheet(name string) (*Rows, error) {
	chosen, note, err := w.choose(name)
	if err != nil {
		return nil, err
	}
	merges, err := w.readMerges(chosen)
	if err != nil {
		return nil, err
	}
	rows, err := w.rows(chosen, merges)
	if err == nil {
		rows.Note = note
	}
	return rows, err
}

// choose returns the sheet that a name stands for, with a note if others were passed over.
func (w *Workbook) choose(name string) (chosen sheet, note string, err error) {
	var found, tables []sheet
	for _, each := range w.sheets {
		fits := strings.EqualFold(strings.TrimSpace(each.name), strings.TrimSpace(name))
		if name == "" && !each.hidden {
			data, table, err := w.holds(each)
			if err != nil {
				return chosen, "", err
			}
			if fits = data; table {
				tables = append(tables, each)
			}
		}
		if each.name == name {
			found = []sheet{each}
			break
		} else if fits {
			found = append(found, each)
		}
	}
	if len(found) > 1 && len(tables) == 1 {
		others := slices.DeleteFunc(found, func(s sheet) bool { return s.name == tables[0].name })
		found, note = tables, fmt.Sprintf("sheet %q is read, and not what seems to be notes: %s", tables[0].name, listSheets(others))
	}
	switch {
	case len(found) > 1:
		return chosen, "", fmt.Errorf(`several sheets have data; set "sheet" to one of %s`, listSheets(found))
	case len(found) == 0 && name == "":
		return chosen, "", fmt.Errorf("no visible sheet has data; the sheets are %s", listSheets(w.sheets))
	case len(found) == 0:
		return chosen, "", fmt.Errorf("there is no sheet %q; the sheets are %s", name, listSheets(w.sheets))
	}
	return found[0], note, nil
}

// holds reports whether a sheet has data, and whether its first rows are more than the single column of text that notes are.
func (w *Workbook) holds(s sheet) (data, table bool, err error) {
	const enoughRows = 200
	rows, err := w.rows(s, nil)
	if err != nil {
		return false, false, err
	}
	defer rows.Close()
	for seen := 0; seen < enoughRows && !table; {
		row, err := rows.Next()
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return false, false, err
		}
		if !row.Blank() {
			seen, data, table = seen+1, true, len(row.Cells) > 1 || row.Cells[0].Kind != Text
		}
	}
	return data, table, nil
}

func listSheets(sheets []sheet) string {
	names := make([]string, len(sheets))
	for i, each := range sheets {
		names[i] = strconv.Quote(each.name)
	}
	return strings.Join(names, ", ")
}
