package files

import (
	"context"
	"fmt"
	"io"

	"github.com/runnel-etl/runnel/pkg/column"
	"github.com/runnel-etl/runnel/pkg/format/parquet"
	"github.com/runnel-etl/runnel/pkg/location"
	"github.com/runnel-etl/runnel/pkg/node"
)

// parquetInput reads Parquet. Its sources are ranges of row groups.
type parquetInput struct {
	// columns has the names that the files use.
	columns column.Schema
}

// toLastGroup ends the source of a file that is read whole, which planning need not open.
const toLastGroup = -1

func newParquetInput(builder *node.Builder, file *fileSettings, schema column.Schema) *parquetInput {
	f := &parquetInput{}
	for i, entry := range file.Columns {
		name := entry.Value.Parquet.Name.Value
		if name == "" {
			builder.Errorf(entry.Name.Span, "column %q needs a parquet.col_name, as the other columns have", entry.Name.Value)
		}
		f.columns = append(f.columns, column.Field{Name: name, Type: schema[i].Type})
	}
	return f
}

func (f *parquetInput) split(ctx context.Context, files *location.Files, whole node.Source, size int64) ([]node.Source, error) {
	// Parquet commonly holds several times its size in values.
	const expansion = 4
	if whole.End = toLastGroup; whole.Info.Size*expansion <= size || whole.Info.Sequential {
		return []node.Source{whole}, nil
	}
	reader, err := files.Open(ctx, whole.URL, whole.Info)
	if err != nil {
		return nil, err
	}
	// Each batch checks the file's version again, so closing can tell nothing more.
	defer func() { _ = reader.Close() }()
	file, err := parquet.Open(reader, whole.Info.Size)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", whole.URL, err)
	}
	pieces := []node.Source{whole}
	var bytes int64
	for i, group := range file.RowGroups() {
		// Well-encoded values are larger in memory than even their uncompressed pages.
		groupBytes := max(group.Bytes, 8*group.Rows*int64(len(f.columns)))
		if bytes += groupBytes; bytes > 2*size && i > 0 || bytes > size && bytes-groupBytes >= size/2 {
			pieces[len(pieces)-1].End, whole.Start = int64(i), int64(i)
			pieces, bytes = append(pieces, whole), groupBytes
		}
	}
	return pieces, nil
}

func (f *parquetInput) read(attempt *node.Attempt, reader io.ReaderAt, read *extent, visit func(*column.Batch) error) error {
	source := *attempt.Batch.Source
	file, err := parquet.Open(reader, source.Info.Size)
	if err != nil {
		return fmt.Errorf("%s: %w", source.URL, err)
	}
	groups := file.RowGroups()
	if source.End == toLastGroup {
		source.End = int64(len(groups))
	}
	rows, err := file.NewReader(f.columns, int(source.Start), int(source.End))
	if err != nil {
		return fmt.Errorf("%s: %w", source.URL, err)
	}
	defer rows.Close()
	*read = extent{Start: source.Start, End: source.End, Unit: "row"}
	err = eachLocated(rows, read, func(row int) int64 { return read.Count + int64(row) }, func(batch *column.Batch) error {
		if err := visit(batch); err != nil {
			return err
		}
		read.Count += int64(batch.Rows)
		return nil
	})
	attempt.Result.Counts.Defaulted = rows.Defaulted()
	if err != nil && read.FailedAt == nil {
		return fmt.Errorf("%s: %w", source.URL, err)
	}
	return err
}
