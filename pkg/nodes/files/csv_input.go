package files

import (
	"cmp"
	"context"
	"errors"
	"io"
	"strings"

	"golang.org/x/text/encoding"

	"github.com/runnel-etl/runnel/pkg/column"
	"github.com/runnel-etl/runnel/pkg/format/csv"
	"github.com/runnel-etl/runnel/pkg/format/stream"
	"github.com/runnel-etl/runnel/pkg/location"
	"github.com/runnel-etl/runnel/pkg/nodes/intake"
	"github.com/runnel-etl/runnel/pkg/script"
)

type csvFileSettings struct {
	HeaderRecord    int         `key:"hdr_line_idx" doc:"The record, from 0, that holds the headers, if columns are picked by header."`
	FirstDataRecord int         `key:"first_data_line_idx" min:"0" doc:"The first record of data, from 0."`
	Separator       script.Text `key:"separator" doc:"The character between fields; by default a comma, or whichever fits the header."`
	Decimal         string      `key:"decimal" doc:"The decimal mark, a point or a comma; by default what the file's numbers show."`
	Header          *bool       `key:"header" doc:"False if the file has no header. Columns in the short form are then in the file's order."`
}

var errDecimalMark = errors.New(`csv.decimal must be "." or ","`)

func (s *csvFileSettings) hasHeader() bool { return s.Header == nil || *s.Header }

// mark returns the decimal mark, or 0 if it is not set.
func (s *csvFileSettings) mark() byte { return (s.Decimal + "\x00")[0] }

type csvColumnSettings struct {
	Header script.Text `key:"col_hdr" doc:"The column's header."`
	Index  int         `key:"col_idx" min:"0" doc:"The column's position, from 0."`
	Format script.Text `key:"col_format" doc:"A Go time layout, or a pattern such as $%f for a number."`
}

// settingError is a mistake in one setting.
type settingError struct {
	error
	at script.Span
}

// csvInput reads delimited text. Its sources are ranges of bytes.
type csvInput struct {
	byteRanges
	// layout lacks the columns.
	layout   csv.Layout
	encoding encoding.Encoding
	// presumed means that a reader in the short form states no format.
	presumed bool
	// allData means that no row is to be taken for a total.
	allData bool
}

func newCSVInput(name string, file *fileSettings) (inputFormat, error) {
	settings := &file.CSV
	layout := csv.Layout{ByHeader: settings.hasHeader(), HeaderRecord: max(settings.HeaderRecord, 0), FirstDataRecord: settings.FirstDataRecord}
	layout.Skip = file.skipLabels()
	switch separator := settings.Separator; {
	case separator.Value != "":
		layout.Separator = separator.Value[0]
		if err := csv.CheckSeparator(layout.Separator); err != nil {
			return nil, settingError{err, separator.Span}
		}
	case name == formatTSV:
		layout.Separator = '\t'
	case settings.Decimal == ",":
		layout.Separator = ';'
	}
	from, err := stream.Encoding(file.Encoding.Value)
	if err != nil {
		return nil, settingError{err, file.Encoding.Span}
	}
	presumed := file.Format.Value == "" && (len(file.Columns) == 0 || file.Columns[0].Value.Type.Present())
	return &csvInput{layout: layout, encoding: from, presumed: presumed, allData: file.allData()}, nil
}

func (f *csvInput) describe(file io.ReaderAt, size int64) ([]inputColumn, error) {
	headers, separator, err := csv.Headers(file, size, f.encoding, f.layout)
	if err != nil {
		return nil, asBadRow(err, 0)
	}
	uses := map[string]int{}
	for _, header := range headers {
		uses[header]++
	}
	columns := make([]inputColumn, len(headers))
	for i, header := range headers {
		// Where points group digits, commas do not separate fields.
		columns[i].presumesPoint = separator == ','
		if columns[i].Name = header; uses[header] == 1 && strings.TrimSpace(header) != "" {
			columns[i].From = header
		} else {
			columns[i].Index = i
		}
	}
	return columns, nil
}

func (f *csvInput) layoutFor(wanted *request) (csv.Layout, error) {
	layout, named := f.layout, false
	for i, c := range wanted.columns {
		parser, err := wanted.parser(i)
		if err != nil {
			return layout, err
		}
		layout.Columns = append(layout.Columns, csv.Column{Name: c.Name, Header: c.From, Index: c.Index, Parser: parser})
		layout.Exact, named = layout.Exact || c.Exact, named || c.From != ""
	}
	if layout.Exact && layout.ByHeader {
		layout.FirstDataRecord = max(layout.FirstDataRecord, layout.HeaderRecord+1)
	} else if !layout.Exact {
		layout.Separator = cmp.Or(layout.Separator, ',')
	}
	layout.ByHeader, layout.KeepsRecords = named, wanted.keepsRaw
	return layout, nil
}

func (f *csvInput) open(reader io.ReaderAt, wanted request) (rowSource, error) {
	layout, err := f.layoutFor(&wanted)
	if err != nil {
		return nil, err
	}
	source := wanted.source
	file, err := csv.Open(reader, source.Info.Size, f.encoding, layout)
	if err != nil {
		return nil, asBadRow(err, 0)
	}
	rows, head := &csvRows{size: source.Info.Size, file: file, allData: f.allData}, file.Head
	span := csv.Span{Start: max(source.Start, head.DataStart), End: source.End, Exact: source.Start <= head.DataStart}
	switch {
	case file.Sequential() && source.Start == 0:
		span = file.Whole()
	case file.Sequential(): // The first source reads it all.
		span = csv.Span{Exact: true}
	case wanted.start != nil:
		span.Start, span.Exact = *wanted.start, true
	}
	if source.Start == 0 {
		rows.headLines = head.Lines
	}
	rows.Reader, rows.first = file.NewReader(span), source.Start == 0
	return rows, nil
}

// separatorOf returns a file's separator, unless it is a comma.
func (f *csvInput) separatorOf(ctx context.Context, files *location.Files, file *inputFile) (found string, err error) {
	err = withContents(ctx, files, file, func(reader location.Reader, file *inputFile) error {
		_, separator, err := csv.Headers(reader, file.Info.Size, f.encoding, f.layout)
		found = strings.Trim(string(separator), ",")
		return cmp.Or(err, errEnough)
	})
	return found, err
}

// csvRows is the rows of a range of bytes.
type csvRows struct {
	*csv.Reader
	file            *csv.File
	size, headLines int64
	first, allData  bool
}

func (r *csvRows) Next() (*column.Batch, error) {
	batch, err := r.Reader.Next()
	return batch, asBadRow(err, r.headLines)
}

func (r *csvRows) line(row int) int64 { return r.headLines + r.Line(row) }
func (r *csvRows) raw(row int) string { return r.Record(row) }

func (r *csvRows) close() extent {
	defer r.Close()
	read := extent{Start: r.Start(), End: r.End(), Count: r.headLines + r.Lines(), Skipped: r.Skipped(), defaulted: r.Defaulted()}
	if cells, line := r.Last(); !r.allData {
		read.LastRow = describeRow(cells, r.headLines+line)
	}
	if r.first {
		read.Notes = r.file.Notes
	}
	if r.file.Sequential() {
		read.Start, read.End = r.size, r.size
	}
	return read
}

func asBadRow(err error, linesBefore int64) error {
	fault, is := errors.AsType[*csv.Error](err)
	if !is {
		return err
	}
	return &badRow{Fault: intake.CSVFault(fault), line: linesBefore + fault.Line, final: fault.Final}
}
