package csv

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/unicode/norm"

	"github.com/runnel-etl/runnel/pkg/format/cell"
)

// fold removes the differences of case, spacing and composition between headers.
func fold(header string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsSpace(r) || r == '_' || r == '-' || r == '"' || unicode.Is(unicode.Cf, r) {
			return -1
		}
		return unicode.ToLower(r)
	}, norm.NFC.String(header))
}

// findHeader looks for the record that has every column's header, under any
// separator. Failing that, it says what is wrong with the one that has the most, if any has some.
func (f *File) findHeader() (header *record, nearest *Error) {
	most := 0
	for _, separator := range f.sample.candidates() {
		records := f.sample.records(separator, sampleRecords)
		for i, r := range records {
			names, found := f.spellAsWanted(r.cells)
			if found == 0 {
				continue
			}
			positions, err := findHeaders(Layout{Columns: f.layout.Columns, Separator: separator}, names, nil)
			if err == nil && f.adoptHeader(separator, records, i, positions) {
				f.noteRespelled(r.cells, names)
				return &r, nil
			}
			if text := f.sample.text[r.start:r.end]; err != nil && found > most {
				if !utf8.Valid(text) {
					err = cell.ErrNotUTF8
				}
				most, nearest = found, &Error{Line: r.line, Field: -1, Record: cell.Clip(trimLineEnd(text), keptRecordBytes), Cause: err}
			}
		}
	}
	return nil, nearest
}

// spellAsWanted returns cells with each that resembles a missing header respelled as that, and counts the headers.
func (f *File) spellAsWanted(cells []string) (names []string, found int) {
	names = slices.Clone(cells)
	present, byFold, wanted := map[string]bool{}, map[string][]int{}, map[string]bool{}
	for _, c := range f.layout.Columns {
		wanted[c.Header] = true
	}
	for field, name := range cells {
		if present[name] = true; !wanted[name] {
			byFold[fold(name)] = append(byFold[fold(name)], field)
		}
	}
	for _, c := range f.layout.Columns {
		if c.Header == "" {
			continue
		}
		if !present[c.Header] {
			for _, field := range byFold[fold(c.Header)] {
				names[field], present[c.Header] = c.Header, true
			}
		}
		if present[c.Header] {
			found++
		}
	}
	return names, found
}

func (f *File) noteRespelled(cells, names []string) {
	for field, name := range names {
		if name != cells[field] {
			f.notef("headers match whatever their case and spaces: %q is %q", cells[field], name)
			return
		}
	}
}

// adoptHeader makes one of the records the header, unless those above it look like data that would be lost.
func (f *File) adoptHeader(separator byte, records []record, index int, positions []int) bool {
	const mostFullTitles = 3
	header, layout := records[index], f.layout
	full := 0
	for _, r := range records[min(layout.HeaderRecord, index):index] {
		if r.filled() >= max(header.width(), 3) {
			full++
		}
	}
	open := index == len(records)-1 && bytes.Count(f.sample.text[header.start:header.end], []byte{'"'})%2 == 1
	if open || full > mostFullTitles || len(header.cells) > MaxFields || layout.FirstDataRecord < layout.HeaderRecord {
		return false
	}
	beforeData := max(layout.FirstDataRecord-layout.HeaderRecord, 1)
	if beforeData > len(records)-index && (!f.sample.whole || len(records) == sampleRecords) {
		return false // The data starts somewhere past the sample.
	}
	data := records[index+min(beforeData, len(records)-index)-1:]
	f.startAfter(data[0], separator)
	if f.Head.Fields, f.Head.Positions = len(header.cells), positions; len(withoutBlanks(records[:index])) > layout.HeaderRecord {
		f.notef("the header is on line %d, and what is above it is skipped", header.line+1)
	}
	f.inspect(header, data[1:])
	return true
}

func (f *File) startAfter(last record, separator byte) {
	f.Head = Head{DataStart: int64(last.end), Lines: int64(bytes.Count(f.sample.text[:last.end], []byte{'\n'}))}
	if separator != f.layout.Separator {
		f.layout.Separator = separator
		f.notef("the separator is %q", string(separator))
	}
}

func (f *File) inspectStatedHeader() {
	const rows = 20
	index := f.layout.HeaderRecord
	records := f.sample.records(f.layout.Separator, max(index, f.layout.FirstDataRecord)+rows)
	data := slices.IndexFunc(records, func(r record) bool { return int64(r.start) == f.Head.DataStart })
	if data < 0 { // The sample may end inside the first row, and the header still says how to read the rest.
		data = len(records)
	}
	if index < data && !separatorLine.Match(f.sample.text) {
		f.inspect(records[index], records[data:])
	}
}

// inspect learns from the header how the file uses quotes, and from the rows whether they alone end in a separator.
func (f *File) inspect(header record, rows []record) {
	if text := trimLineEnd(f.sample.text[header.start:header.end]); f.layout.Exact {
		f.Head.Header = string(text)
		f.Head.QuotedEmpty = !slices.ContainsFunc(header.cells, func(name string) bool {
			return !strings.ContainsAny(name, ",\"\r\n"+string(f.layout.Separator)) && bytes.Contains(text, []byte(`"`+name+`"`))
		}) && f.Head.Fields > 1
	}
	if rows = withoutBlanks(rows); len(rows) == 0 {
		return
	}
	fields := len(rows[0].cells)
	uneven := slices.ContainsFunc(rows, func(r record) bool { return len(r.cells) != fields || r.width() > len(header.cells) })
	lacking := slices.ContainsFunc(f.Head.Positions, func(field int) bool { return field >= fields })
	// One row that is too long may just have a separator in a cell.
	if uneven || lacking || fields == f.Head.Fields || fields < header.width() || fields > f.Head.Fields && len(rows) < 2 || fields > MaxFields {
		return
	}
	f.Head.Fields, f.Head.Spare = fields, max(fields-f.Head.Fields, 0)
	f.notef("a separator at the end of a line is ignored")
}

// findFields finds the separator and the data of a file whose columns are picked by index.
func (f *File) findFields() bool {
	separator, _ := f.sample.likeliestSeparator()
	records, first := f.sample.records(separator, sampleRecords), f.layout.FirstDataRecord
	if first >= len(records) || len(records[first].cells) > MaxFields {
		return false
	}
	var positions []int
	for _, c := range f.layout.Columns {
		if positions = append(positions, c.Index); c.Index >= len(records[first].cells) {
			return false
		}
	}
	f.startAfter(record{end: records[first].start}, separator)
	f.Head.Fields, f.Head.Positions = len(records[first].cells), positions
	return true
}

var errNoHeader = errors.New("this line should be the header, but it holds numbers or dates; " +
	"if the file has no header, set csv.header to false, and otherwise set csv.hdr_line_idx or declare its columns")

// Headers finds a file's separator and its header, under any title, and returns a name for
// each field: blank ones unless the layout is ByHeader. It ignores the layout's columns.
func Headers(file io.ReaderAt, size int64, from encoding.Encoding, layout Layout) (headers []string, separator byte, err error) {
	f, err := decode(file, size, from, layout)
	if err != nil {
		return nil, 0, err
	}
	if cause := foreignFormat(f.sample.text); cause != nil {
		return nil, 0, &Error{Field: -1, Cause: cause}
	}
	if err := f.sample.fence(); err != nil {
		return nil, 0, err
	}
	if ends := f.sample.oddLineEnds(); ends != nil {
		if err := f.mendLineEnds(ends); err != nil {
			return nil, 0, err
		}
	}
	header, separator, err := f.guessHeader()
	if err == nil && layout.ByHeader && header.padded() {
		if err = f.mendPadding(separator); err == nil {
			header, separator, err = f.guessHeader()
		}
	}
	switch {
	case err != nil:
		return nil, 0, err
	case len(header.cells) > MaxFields:
		return nil, 0, &Error{Line: header.line, Field: -1, Cause: ErrTooManyFields}
	case !layout.ByHeader:
		return make([]string, len(header.cells)), separator, nil
	case !utf8.Valid(f.sample.text[header.start:header.end]):
		return nil, 0, &Error{Line: header.line, Field: -1, Cause: cell.ErrNotUTF8}
	case layout.HeaderRecord == 0 && header.looksLikeData():
		return nil, 0, &Error{Line: header.line, Field: -1, Cause: errNoHeader}
	}
	return header.cells, separator, nil
}

// guessHeader returns the header or, if the layout has none, the first record of data.
func (f *File) guessHeader() (header record, separator byte, err error) {
	separator, splits := f.sample.likeliestSeparator()
	records, first := f.sample.records(separator, sampleRecords), f.layout.HeaderRecord
	if !f.layout.ByHeader {
		first = f.layout.FirstDataRecord
	}
	all := records
	switch records = withoutBlanks(records[min(first, len(records)):]); {
	case len(records) == 0 && f.sample.whole:
		return header, 0, &Error{Field: -1, Cause: errors.New("the file is empty, so it has no header")}
	case len(records) == 0:
		return header, 0, &Error{Field: -1, Cause: errors.New("the first record is too long to be a header; check its quotes and line ends")}
	case splits && first == 0 && f.layout.ByHeader:
		return underTitle(records), separator, nil
	case first == 0 && f.layout.ByHeader && mayHaveTitle(records):
		index := slices.IndexFunc(records, record.looksLikeData) - 1
		return header, 0, &Error{Line: records[index].line, Field: -1, Cause: fmt.Errorf(
			"this line could be data, or the header under a title; set csv.hdr_line_idx to %d if it is the header, and otherwise declare the column",
			slices.IndexFunc(all, func(r record) bool { return r.line == records[index].line }))}
	}
	return records[0], separator, nil
}

// mayHaveTitle reports whether a single column has, before its numbers or dates,
// a second line of text that follows a comment or a gap.
func mayHaveTitle(records []record) bool {
	values := slices.IndexFunc(records, record.looksLikeData)
	if values < 2 || slices.ContainsFunc(records[values:], func(r record) bool { return !r.looksLikeData() }) {
		return false
	}
	above := records[values-2]
	return strings.HasPrefix(above.cells[0], "#") || records[values-1].line > above.line+1
}

// underTitle returns the first record that is neither a comment nor much narrower than the table.
func underTitle(records []record) record {
	fields, _ := usualFields(records)
	width := 0
	for _, r := range records {
		if len(r.cells) == fields {
			width = max(width, r.width())
		}
	}
	comment := func(r record) bool { return strings.HasPrefix(r.cells[0], "#") && len(r.cells) != fields }
	dense := func(r record) bool { return !comment(r) && 2*r.filled() > width+1 }
	first := records[slices.IndexFunc(records, func(r record) bool { return dense(r) || !comment(r) && r.width() >= width })]
	// A statement may have its opening balance above the header, in the column of the amounts.
	if next := slices.IndexFunc(records, dense); next >= 0 && first.looksLikeData() && records[next].filled() >= width && !records[next].looksLikeData() {
		return records[next]
	}
	return first
}

// looksLikeData reports whether a record holds a number or a date. After the first field, years are usual headers.
func (r record) looksLikeData() bool {
	for field, text := range r.cells {
		var evidence cell.Evidence
		text = strings.TrimSpace(text)
		_, isNumber, _ := evidence.AddNumber(nil, text)
		t, _ := evidence.AddTime(text)
		isYear := len(text) == len("2006") && "1900" <= text && text <= "2099" && !strings.ContainsAny(text, ".,")
		if (isNumber || t.Valid()) && (field == 0 || !isYear) {
			return true
		}
	}
	return false
}
