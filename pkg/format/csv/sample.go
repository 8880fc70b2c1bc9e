package csv

import (
	"bytes"
	standard "encoding/csv"
	"errors"
	"io"
	"regexp"
	"slices"
	"strings"

	"github.com/runnel-etl/runnel/pkg/format/stream"
)

// How much of a file's start decides its dialect. Wide records get the larger size.
const (
	sampleBytes     = 64 << 10
	wideSampleBytes = 4 << 20
	sampleRecords   = 200
)

// separators are the usual ones, those first that are least likely to be part of a value.
const separators = "\t;|,"

// separatorLine is Excel's way to state the separator.
var separatorLine = regexp.MustCompile(`^\x{feff}?"?(?i:sep)=([\t!#-~])"?[,;\t]*\r?\n`)

// sample is the start of a file.
type sample struct {
	text  []byte
	whole bool
	// stated is the separator that the layout gives, or 0.
	stated byte
}

// record is a record of the sample. It lies from start, on line, up to end.
type record struct {
	cells      []string
	start, end int
	line       int64
}

func (s *sample) read(file io.ReaderAt, size int64) (err error) {
	const enoughLines = 8
	s.text, s.whole, err = stream.Start(file, size, sampleBytes)
	if err == nil && !s.whole && bytes.Count(s.text, []byte{'\n'}) < enoughLines {
		s.text, s.whole, err = stream.Start(file, size, wideSampleBytes)
	}
	return err
}

// fence returns a fault if the file starts as a block of code in Markdown does.
func (s *sample) fence() error {
	if !bytes.HasPrefix(bytes.TrimPrefix(s.text, byteOrderMark), []byte("```")) {
		return nil
	}
	return &Error{Field: -1, Cause: errors.New("this line is a Markdown fence; remove it, and the one at the end")}
}

// oddLineEnds returns what mends the line ends, or nil if the first is LF or CRLF.
func (s *sample) oddLineEnds() *lineEnds {
	line, _, fed := bytes.Cut(s.text, []byte{'\n'})
	switch {
	case hasLoneReturn(line):
		return &lineEnds{lone: true}
	case fed && bytes.HasSuffix(line, []byte("\r\r")):
		return &lineEnds{}
	}
	return nil
}

// candidates returns the separators to try, the likeliest first.
func (s *sample) candidates() []byte {
	if match := separatorLine.FindSubmatch(s.text); match != nil {
		return match[1]
	}
	others := slices.DeleteFunc([]byte(separators), func(b byte) bool { return b == s.stated })
	if s.stated == 0 {
		return others
	}
	return append([]byte{s.stated}, others...)
}

// records returns at most that many records, after any line that states the separator.
func (s *sample) records(separator byte, most int) (records []record) {
	origin := len(separatorLine.Find(s.text))
	if origin == 0 && bytes.HasPrefix(s.text, byteOrderMark) {
		origin = len(byteOrderMark)
	}
	reader := standard.NewReader(bytes.NewReader(s.text[origin:]))
	reader.Comma, reader.LazyQuotes, reader.FieldsPerRecord = rune(separator), true, -1
	linesBefore := bytes.Count(s.text[:origin], []byte{'\n'})
	for start := origin; len(records) < most; {
		cells, err := reader.Read()
		end := origin + int(reader.InputOffset())
		if err != nil || end == len(s.text) && !s.whole {
			break
		}
		line, _ := reader.FieldPos(0)
		start = end - len(bytes.TrimLeft(s.text[start:end], "\r\n"))
		records, start = append(records, record{cells: cells, start: start, end: end, line: int64(linesBefore + line - 1)}), end
	}
	return records
}

func isBlank(cell string) bool { return strings.TrimSpace(cell) == "" }

// filled counts the cells that are not blank.
func (r record) filled() (count int) {
	for _, cell := range r.cells {
		if !isBlank(cell) {
			count++
		}
	}
	return count
}

// width counts the cells up to the last that is not blank.
func (r record) width() int {
	width := len(r.cells)
	for width > 0 && isBlank(r.cells[width-1]) {
		width--
	}
	return width
}

func withoutBlanks(records []record) []record {
	return slices.DeleteFunc(slices.Clone(records), func(r record) bool { return r.width() == 0 })
}

// usualFields returns the commonest number of fields above one, and the share
// of the records that have it, from the first that does.
func usualFields(records []record) (fields int, share float64) {
	counts := map[int]int{}
	for _, r := range records {
		if length := len(r.cells); length > 1 {
			if counts[length]++; counts[length] > counts[fields] {
				fields = length
			}
		}
	}
	first := slices.IndexFunc(records, func(r record) bool { return len(r.cells) == fields })
	if fields == 0 || counts[fields] == 1 && first > 0 {
		return 1, 0
	}
	return fields, float64(counts[fields]) / float64(len(records)-first)
}

// likeliestSeparator returns the one that splits the records most evenly, and whether any does.
func (s *sample) likeliestSeparator() (separator byte, splits bool) {
	separator, best, candidates := byte(','), 0.5, s.candidates()
	told := s.stated != 0 || len(candidates) == 1
	if told {
		separator = candidates[0]
	}
	for _, candidate := range candidates {
		records := withoutBlanks(s.records(candidate, sampleRecords))
		fields, share := usualFields(records)
		// Decimal commas split the rows evenly too, but not their header.
		if share > 0 && len(records[0].cells) == fields {
			share += 0.4
		} else if told && candidate != candidates[0] && fields == 2 {
			continue
		}
		if told && candidate == candidates[0] && share > best {
			return candidate, true
		}
		// A few bad rows must not hand the file to a less likely separator.
		if share > best {
			separator, best, splits = candidate, share+0.2, true
		}
	}
	return separator, splits
}
