package files

import (
	"cmp"
	"io"
	"slices"
	"strings"

	"github.com/runnel-etl/runnel/pkg/column"
	"github.com/runnel-etl/runnel/pkg/format/parquet"
	"github.com/runnel-etl/runnel/pkg/node"
)

// parquetOutput writes Parquet.
type parquetOutput struct {
	projection *node.Projection
	// columns has the names that the files use.
	columns column.Schema
	codec   string
}

func newParquetOutput(builder *node.Builder, output *outputSettings, projection *node.Projection) *parquetOutput {
	f := &parquetOutput{projection: projection, codec: cmp.Or(output.Parquet.Codec.Value, "gzip")}
	if !slices.Contains(parquet.Codecs, f.codec) {
		builder.Errorf(output.Parquet.Codec.Span, "unknown codec %q", f.codec).Hint = "The codecs are: " + strings.Join(parquet.Codecs, ", ")
	}
	for i, settings := range output.Columns {
		name := settings.Parquet.Name
		if name.Value == "" {
			builder.Errorf(settings.Span, "this column needs a parquet.column_name, as the first has")
		} else if f.columns.Index(name.Value) >= 0 {
			builder.Errorf(name.Span, "two columns are named %q", name.Value)
		}
		f.columns = append(f.columns, column.Field{Name: name.Value, Type: projection.Schema[i].Type})
	}
	return f
}

func (f *parquetOutput) write(out io.Writer, attempt *node.Attempt, produce func(add func(*column.Batch) error) error) error {
	file, err := parquet.NewWriter(out, f.columns, parquet.WriterOptions{Codec: f.codec, Serial: attempt.Storage.Serial})
	if err != nil {
		return err
	}
	defer file.Abort()
	projector := f.projection.NewProjector()
	err = produce(func(computed *column.Batch) error {
		stored, err := projector.Narrow(computed)
		if err != nil {
			return err
		}
		return file.Write(stored)
	})
	if err != nil {
		return err
	}
	return file.Close()
}
