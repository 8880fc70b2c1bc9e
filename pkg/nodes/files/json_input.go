package files

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"golang.org/x/text/encoding"

	"github.com/runnel-etl/runnel/pkg/column"
	"github.com/runnel-etl/runnel/pkg/format/cell"
	"github.com/runnel-etl/runnel/pkg/format/json"
	"github.com/runnel-etl/runnel/pkg/format/stream"
	"github.com/runnel-etl/runnel/pkg/location"
	"github.com/runnel-etl/runnel/pkg/node"
	"github.com/runnel-etl/runnel/pkg/nodes/intake"
)

// jsonInput reads JSON records, however they are laid out. Its sources are ranges of bytes.
type jsonInput struct {
	byteRanges
	encoding encoding.Encoding
}

func newJSONInput(file *fileSettings) (inputFormat, error) {
	from, err := stream.Encoding(file.Encoding.Value)
	if err != nil {
		return nil, settingError{err, file.Encoding.Span}
	}
	for _, entry := range file.Columns {
		if c := entry.Value; c.Index != nil || !c.Type.Present() || !file.CSV.hasHeader() {
			return nil, settingError{errors.New(`a column of JSON has a "type", and is picked by its name or by "from"`), entry.Name.Span}
		}
	}
	return &jsonInput{encoding: from}, nil
}

func (f *jsonInput) addKeys(census *json.Census, reader io.ReaderAt, size int64) error {
	file, err := json.Open(reader, size, f.encoding)
	if err == nil {
		err = census.Add(file)
	}
	return asBadRecord(err)
}

func keyColumns(census *json.Census) (columns []inputColumn, err error) {
	findings, err := census.Findings()
	for _, found := range findings {
		c := inputColumn{Field: column.Field{Name: found.Key, Type: found.Type}, From: json.PathOf(found.Key), Style: found.Style, Odd: found.Odd}
		if c.Type.DateOnly {
			c.Format = c.Style.Layout()
		}
		columns = append(columns, c)
	}
	return columns, err
}

func (f *jsonInput) describe(reader io.ReaderAt, size int64) ([]inputColumn, error) {
	var census json.Census
	if err := f.addKeys(&census, reader, size); err != nil {
		return nil, err
	}
	return keyColumns(&census)
}

// inferAll returns every key of every file, since a record may leave out what is null.
func (f *jsonInput) inferAll(ctx context.Context, files *location.Files, listed []inputFile) ([]inputColumn, error) {
	censuses := make([]json.Census, len(listed))
	err := scanContents(ctx, files, listed, func(i int, reader location.Reader, file *inputFile) error {
		censuses[i].MostBytes = file.Sample
		return inFile(file, f.addKeys(&censuses[i], reader, file.Info.Size))
	})
	for i := 1; err == nil && i < len(listed); i++ {
		err = inFile(&listed[i], censuses[0].Merge(&censuses[i]))
	}
	if err != nil {
		return nil, err
	}
	columns, err := keyColumns(&censuses[0])
	return named(columns), inFile(&listed[0], err)
}

func (f *jsonInput) open(reader io.ReaderAt, wanted request) (rowSource, error) {
	columns, declared := make([]json.Column, len(wanted.columns)), wanted.columns
	wanted.columns = nil
	for i, c := range declared {
		// Nulls are the loader's to refuse or fill. No number waits for a survey, lest "1,5" change the meaning of 1.234.
		if c.Type.Nullable, c.Default = true, ""; c.Type.Kind != column.KindDatetime {
			c.Style = cell.Style{Settled: true}
		}
		wanted.columns = append(wanted.columns, c)
		parser, err := wanted.parser(i)
		if err != nil {
			return nil, err
		}
		columns[i] = json.Column{Name: c.Name, Path: c.From, Parser: parser}
	}
	source := wanted.source
	file, err := json.Open(reader, source.Info.Size, f.encoding)
	if err != nil {
		return nil, asBadRecord(err)
	}
	span := json.Span{Start: source.Start, End: source.End}
	if file.Sequential() && source.Start == 0 {
		span = file.Whole()
	} else if file.Sequential() { // The first source reads it all.
		span = json.Span{}
	}
	return &jsonRows{Reader: file.NewReader(columns, span), source: source, sequential: file.Sequential()}, nil
}

// jsonRows is the rows of a range of bytes.
type jsonRows struct {
	*json.Reader
	source     node.Source
	sequential bool
}

func (r *jsonRows) Next() (*column.Batch, error) {
	batch, err := r.Reader.Next()
	return batch, asBadRecord(err)
}

func (r *jsonRows) line(row int) int64 { return r.Line(row) }
func (r *jsonRows) raw(row int) string { return r.Record(row) }

func (r *jsonRows) close() extent {
	defer r.Close()
	read := extent{Start: r.Start(), End: r.End(), Count: r.Lines(), Absent: r.Absent()}
	if r.sequential {
		read.Start, read.End = r.source.Info.Size, r.source.Info.Size
	}
	return read
}

// absentInBoth returns the names that are in both lists, reusing the first.
func absentInBoth(absent, other []string) []string {
	return slices.DeleteFunc(absent, func(name string) bool { return !slices.Contains(other, name) })
}

// absentNotes names the columns that no record has, since a misspelled path would otherwise just be null.
func absentNotes(read *chained) (notes []string) {
	absent := slices.Clone(read.links[0].Absent)
	for _, own := range read.links[1:] {
		absent = absentInBoth(absent, own.Absent)
	}
	if len(absent) > 0 && read.Counts().Read > 0 {
		notes = append(notes, "no record has a key for: "+strings.Join(abridged(absent), ", "))
	}
	return notes
}

// refuseJSONAsCSV keeps a folder or a pattern with no suffix from having its JSON cut at commas.
func refuseJSONAsCSV(format inputFormat, files []inputFile) error {
	if text, is := format.(*csvInput); !is || !text.presumed {
		return nil
	}
	for _, file := range files {
		if name := formatOf(file.URL, ""); name == formatJSON || name == formatNDJSON {
			return fmt.Errorf(`%s would be read as CSV; set "format", or end the pattern with the files' suffix`, file.URL)
		}
	}
	return nil
}

func asBadRecord(err error) error {
	fault, is := errors.AsType[*json.Error](err)
	if !is {
		return err
	}
	return &badRow{Fault: intake.JSONFault(fault), line: fault.Line, final: fault.Final}
}
