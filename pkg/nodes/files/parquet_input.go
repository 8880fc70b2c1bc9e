package files

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/runnel-etl/runnel/pkg/column"
	"github.com/runnel-etl/runnel/pkg/format/parquet"
	"github.com/runnel-etl/runnel/pkg/location"
	"github.com/runnel-etl/runnel/pkg/node"
)

// parquetInput reads Parquet. Its sources are ranges of row groups.
type parquetInput struct {
	// columns is how many are read, or 0 for all.
	columns int
}

// toLastGroup ends the source of a file that is read whole, which planning need not open.
const toLastGroup = -1

func (f parquetInput) split(ctx context.Context, files *location.Files, whole node.Source, size int64) ([]node.Source, error) {
	// Parquet commonly holds several times its size in values.
	const expansion = 4
	if whole.End = toLastGroup; whole.Info.Size*expansion <= size || whole.Info.Sequential {
		return []node.Source{whole}, nil
	}
	var file *parquet.File
	err := withFile(ctx, files, &whole, func(reader location.Reader) (err error) {
		file, err = parquet.Open(reader, whole.Info.Size)
		return inFile(&inputFile{Source: whole}, err)
	})
	if err != nil {
		return nil, err
	}
	pieces, columns := []node.Source{whole}, cmp.Or(f.columns, len(file.Schema()))
	var bytes int64
	for i, group := range file.RowGroups() {
		// Well-encoded values are larger in memory than even their uncompressed pages.
		groupBytes := max(group.Bytes, 8*group.Rows*int64(columns))
		if bytes += groupBytes; bytes > 2*size && i > 0 || bytes > size && bytes-groupBytes >= size/2 {
			pieces[len(pieces)-1].End, whole.Start = int64(i), int64(i)
			pieces, bytes = append(pieces, whole), groupBytes
		}
	}
	return pieces, nil
}

func (parquetInput) describe(reader io.ReaderAt, size int64) (columns []inputColumn, err error) {
	file, err := parquet.Open(reader, size)
	if err != nil {
		return nil, err
	}
	for _, field := range file.Schema() {
		columns = append(columns, inputColumn{Field: column.Field{Name: field.Name, Type: field.Type.OrNull()}, From: field.Name})
	}
	return columns, nil
}

func (parquetInput) open(reader io.ReaderAt, wanted request) (rowSource, error) {
	source := wanted.source
	file, err := parquet.Open(reader, source.Info.Size)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", source.URL, err)
	}
	if source.End == toLastGroup {
		source.End = int64(len(file.RowGroups()))
	}
	var schema column.Schema
	for _, c := range wanted.columns {
		c.Type.Nullable = c.Type.Nullable || c.Exact
		schema = append(schema, column.Field{Name: c.From, Type: c.Type})
	}
	rows, err := file.NewReader(schema, int(source.Start), int(source.End))
	if err != nil {
		return nil, fmt.Errorf("%s: %w", source.URL, err)
	}
	return &parquetRows{rows: rows, url: source.URL, read: extent{Start: source.Start, End: source.End, Unit: "row"}}, nil
}

// parquetRows is the rows of some row groups.
type parquetRows struct {
	rows  *parquet.Reader
	url   string
	read  extent
	batch *column.Batch
}

func (r *parquetRows) Next() (*column.Batch, error) {
	batch, err := r.rows.Next()
	switch {
	case err == nil:
		r.batch, r.read.Count = batch, r.read.Count+int64(batch.Rows)
	case !errors.Is(err, io.EOF):
		err = fmt.Errorf("%s: %w", r.url, err)
	}
	return batch, err
}

func (r *parquetRows) line(row int) int64 { return r.read.Count - int64(r.batch.Rows-row) }

func (r *parquetRows) raw(row int) string {
	values := make([]string, len(r.batch.Columns))
	for i, v := range r.batch.Columns {
		values[i] = v.Describe(row)
	}
	return strings.Join(values, ",")
}

func (r *parquetRows) close() extent {
	r.rows.Close()
	r.read.defaulted = r.rows.Defaulted()
	return r.read
}
