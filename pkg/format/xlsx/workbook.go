// Package xlsx reads and writes Excel workbooks, a row at a time.
//
// Reading gives what a cell holds, not what it shows, with its kind. Writing never
// changes a value, and gives the same bytes for the same rows.
//
// It works on archive/zip and encoding/xml, since the streams of excelize cannot
// promise that: they give no cell's type or style, take damaged XML for the end
// of a sheet, cut long text, and write sheets in the order of a map.
package xlsx

import (
	"archive/zip"
	"bytes"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"path"
	"slices"
	"strconv"
	"strings"
)

// Excel's limits. A cell's characters are counted in UTF-16.
const (
	MaxRows           = 1 << 20
	MaxColumns        = 1 << 14
	MaxCellCharacters = 32767
)

const (
	// A part of more than harmlessBytes that packs better than mostRatio is a zip bomb. Real sheets pack 5 to 30 times.
	harmlessBytes = 32 << 20
	mostRatio     = 200
	// These bound a sheet, which is streamed, and the parts that are held in memory.
	mostSheetBytes   = 8 << 30
	mostStringsBytes = 1 << 30
	mostOutlineBytes = 32 << 20
)

// Workbook is an open file. It serves one goroutine.
type Workbook struct {
	size   int64
	parts  map[string]*zip.File
	sheets []sheet
	in1904 bool
	styles []numberStyle
	shared sharedStrings
}

type sheet struct {
	name, part string
	hidden     bool
}

// Open reads a workbook's list of sheets, its styles and its shared strings.
func Open(file io.ReaderAt, size int64) (*Workbook, error) {
	archive, err := zip.NewReader(file, size)
	if errors.Is(err, zip.ErrFormat) {
		return nil, notAWorkbook(file)
	} else if err != nil {
		return nil, err
	}
	w := &Workbook{size: size, parts: map[string]*zip.File{}}
	for _, part := range archive.File {
		w.parts[partKey(part.Name)] = part
	}
	root, err := w.relationsOf("")
	if err != nil {
		return nil, err
	}
	main := root.target("officeDocument")
	if !strings.HasSuffix(main, ".xml") {
		return nil, errNoWorkbook
	}
	related, err := w.relationsOf(main)
	if err == nil {
		err = w.readOutline(main, related)
	}
	if err == nil {
		err = w.readStyles(related.target("styles"))
	}
	if err == nil {
		err = w.readSharedStrings(related.target("sharedStrings"))
	}
	return w, err
}

var errNoWorkbook = errors.New("the file is a zip archive, but not an .xlsx workbook; save it as one")

func notAWorkbook(file io.ReaderAt) error {
	var start [4]byte
	_, _ = file.ReadAt(start[:], 0) // A file that is too short matches nothing.
	switch {
	case string(start[:]) == "\xd0\xcf\x11\xe0":
		return errors.New("the file is an old .xls workbook, or has a password; save it as .xlsx with none")
	case bytes.HasPrefix(start[:], []byte("PK")):
		return errors.New("the workbook is cut short or damaged")
	}
	return errors.New("the file is not an .xlsx workbook; if it is text, set format to csv")
}

func partKey(name string) string {
	return strings.ToLower(strings.TrimPrefix(strings.ReplaceAll(name, `\`, "/"), "/"))
}

// openPart can trust a part's stated size, since package zip refuses to read past it.
func (w *Workbook) openPart(name string, limit uint64) (io.ReadCloser, error) {
	part := w.parts[partKey(name)]
	if part == nil {
		return nil, fmt.Errorf("%w: it lacks %s", errNoWorkbook, name)
	}
	switch size, packed := part.UncompressedSize64, min(part.CompressedSize64, uint64(w.size)); {
	case size > harmlessBytes && size/mostRatio > packed:
		return nil, fmt.Errorf("%s would unpack to more than %d times its size, as a zip bomb does", name, mostRatio)
	case size > limit:
		return nil, fmt.Errorf("%s would unpack to more than the limit of %d MiB", name, limit>>20)
	}
	return part.Open()
}

func (w *Workbook) decodePart(name string, into any) error {
	part, err := w.openPart(name, mostOutlineBytes)
	if err != nil {
		return err
	}
	defer part.Close()
	return damaged(name, xml.NewDecoder(part).Decode(into))
}

func damaged(part string, err error) error {
	if errors.Is(err, io.EOF) {
		err = io.ErrUnexpectedEOF
	}
	if err != nil {
		return fmt.Errorf("the workbook cannot be read at %s: %w", part, err)
	}
	return nil
}

type relations []struct {
	ID     string `xml:"Id,attr"`
	Type   string `xml:"Type,attr"`
	Target string `xml:"Target,attr"`
}

// relationsOf returns the parts that a part, or for "" the archive, refers to.
func (w *Workbook) relationsOf(part string) (relations, error) {
	var list struct {
		Relations relations `xml:"Relationship"`
	}
	folder, name := path.Split(part)
	err := w.decodePart(folder+"_rels/"+name+".rels", &list)
	for i := range list.Relations {
		if target := &list.Relations[i].Target; !path.IsAbs(*target) {
			*target = path.Join(folder, *target)
		}
	}
	return list.Relations, err
}

func (r relations) target(kind string) string {
	for _, each := range r {
		if path.Base(each.Type) == kind {
			return each.Target
		}
	}
	return ""
}

func (w *Workbook) readOutline(part string, related relations) error {
	var outline struct {
		Properties struct {
			In1904 bool `xml:"date1904,attr"`
		} `xml:"workbookPr"`
		Sheets []struct {
			Name     string `xml:"name,attr"`
			State    string `xml:"state,attr"`
			Relation string `xml:"id,attr"`
		} `xml:"sheets>sheet"`
	}
	if err := w.decodePart(part, &outline); err != nil {
		return err
	}
	worksheets := map[string]string{}
	for _, each := range related {
		if path.Base(each.Type) == "worksheet" {
			worksheets[each.ID] = each.Target
		}
	}
	for _, each := range outline.Sheets {
		if target := worksheets[each.Relation]; target != "" {
			w.sheets = append(w.sheets, sheet{name: unescape(each.Name), part: target, hidden: each.State != "" && each.State != "visible"})
		}
	}
	if w.in1904 = outline.Properties.In1904; len(w.sheets) == 0 {
		return errNoWorkbook
	}
	return nil
}

// Sheet starts to read the sheet of a name, in any case, or for "" the one visible sheet that has data, notes aside.
func (w *Workbook) Sheet(name string) (*Rows, error) {
	var found, tables []sheet
	for _, each := range w.sheets {
		fits := strings.EqualFold(strings.TrimSpace(each.name), strings.TrimSpace(name))
		if name == "" && !each.hidden {
			data, table, err := w.holds(each)
			if err != nil {
				return nil, err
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
	var note string
	if len(found) > 1 && len(tables) == 1 {
		others := slices.DeleteFunc(found, func(s sheet) bool { return s.name == tables[0].name })
		found, note = tables, fmt.Sprintf("sheet %q is read, and not what seems to be notes: %s", tables[0].name, listSheets(others))
	}
	switch {
	case len(found) > 1:
		return nil, fmt.Errorf(`several sheets have data; set "sheet" to one of %s`, listSheets(found))
	case len(found) == 0 && name == "":
		return nil, fmt.Errorf("no visible sheet has data; the sheets are %s", listSheets(w.sheets))
	case len(found) == 0:
		return nil, fmt.Errorf("there is no sheet %q; the sheets are %s", name, listSheets(w.sheets))
	}
	merges, err := w.readMerges(found[0])
	if err != nil {
		return nil, err
	}
	rows, err := w.rows(found[0], merges)
	if err == nil {
		rows.Note = note
	}
	return rows, err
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
