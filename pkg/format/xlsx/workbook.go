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
	"errors"
	"io"
	"path"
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
