package files

import (
	"context"
	"fmt"
	"io"
	"path"
	"strings"

	"github.com/runnel-etl/runnel/pkg/column"
	"github.com/runnel-etl/runnel/pkg/location"
	"github.com/runnel-etl/runnel/pkg/node"
	"github.com/runnel-etl/runnel/pkg/nodes/intake"
)

// The names of the formats.
const (
	formatCSV     = "csv"
	formatTSV     = "tsv"
	formatParquet = "parquet"
	formatXLSX    = "xlsx"
	formatJSON    = "json"
	formatNDJSON  = "ndjson"
)

var formatsBySuffix = map[string]string{
	".csv": formatCSV, ".txt": formatCSV, ".tsv": formatTSV, ".tab": formatTSV, ".parquet": formatParquet, ".pq": formatParquet,
	".xlsx": formatXLSX, ".xlsm": formatXLSX,
	".json": formatJSON, ".ndjson": formatNDJSON, ".jsonl": formatNDJSON,
}

// formatOf returns the format that a URL's suffix, or that of a pattern of members, stands for, or nothing.
func formatOf(url, member string) string {
	return formatsBySuffix[strings.ToLower(path.Ext(contentName(url, member)))]
}

func inputFormatName(file *fileSettings, urls []string) string {
	short := file.Columns == nil
	for _, entry := range file.Columns {
		if entry.Value.Parquet.Name.Value != "" {
			return formatParquet
		}
		short = short || entry.Value.Type.Present()
	}
	switch {
	case file.Format.Present():
		return file.Format.Value
	case short && len(urls) > 0 && formatOf(urls[0], file.Member.Value) != "":
		return formatOf(urls[0], file.Member.Value)
	}
	return formatCSV
}

func newInputFormat(name string, file *fileSettings) (inputFormat, error) {
	if mark := file.CSV.Decimal; mark != "" && mark != "." && mark != "," {
		return nil, settingError{errDecimalMark, file.Span}
	}
	switch name {
	case formatCSV, formatTSV:
		return newCSVInput(name, file)
	case formatJSON, formatNDJSON:
		return newJSONInput(file)
	case formatXLSX:
		return newXLSXInput(file), nil
	case formatParquet:
		return parquetInput{columns: len(file.Columns)}, nil
	}
	return nil, fmt.Errorf("unknown format %q", name)
}

// inputFormat is a way to read files. A fault in a file's contents is a *badRow.
type inputFormat interface {
	// split cuts a file into sources of about size bytes.
	split(ctx context.Context, files *location.Files, whole node.Source, size int64) ([]node.Source, error)
	// describe returns where a file's columns are, and their types if it states them. Other types are inferred from their text.
	describe(file io.ReaderAt, size int64) ([]inputColumn, error)
	// open starts to read a source.
	open(file io.ReaderAt, wanted request) (rowSource, error)
}

// byteRanges is the part of an inputFormat that all formats of text share.
type byteRanges struct{}

// streams marks a format that can read a file from its start without knowing its size, and so a compressed one.
func (byteRanges) streams() {}

//nolint:unparam // It is a method of inputFormat.
func (byteRanges) split(_ context.Context, _ *location.Files, whole node.Source, size int64) ([]node.Source, error) {
	count := max((whole.Info.Size+size-1)/size, 1)
	if whole.Info.Sequential {
		count = 1
	}
	pieces := make([]node.Source, count)
	for i := range count {
		pieces[i] = whole
		pieces[i].Start, pieces[i].End = whole.Info.Size*i/count, whole.Info.Size*(i+1)/count
	}
	return pieces, nil
}

// request says what to read of a file.
type request struct {
	source node.Source
	// start is where the source's first row is known to begin, or nil.
	start   *int64
	columns []inputColumn
	// asText asks for each cell that the file holds as text in a vector of string?, unread.
	asText bool
	// keepsRaw is set if rowSource.raw will be called.
	keepsRaw bool
}

// rowSource yields the rows of one source.
type rowSource interface {
	// Next is as in table.Source, and can go on after a *badRow that is not final.
	// A vector may have nulls that its column does not allow.
	Next() (*column.Batch, error)
	// line locates a row of the last batch in the extent, from 0, and raw returns its text.
	line(row int) int64
	raw(row int) string
	// close returns how much was read.
	close() extent
}

// badRow is a row that cannot be loaded.
type badRow struct {
	intake.Fault
	// line counts from 0 within the extent.
	line int64
	// final means that nothing after it can be read.
	final bool
}

// located is the message for a fault in a file, given its line or row from 0.
func located(url, unit string, line int64, message string) string {
	return fmt.Sprintf("%s, %s %d: %s", url, unit, line+1, message)
}
