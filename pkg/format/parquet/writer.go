package parquet

import (
	"bufio"
	"fmt"
	"io"
	"io/fs"
	"math"
	"sort"
	"strings"

	"github.com/parquet-go/parquet-go/format"

	"github.com/runnel-etl/runnel/internal/cores"
	"github.com/runnel-etl/runnel/pkg/column"
)

// A row group ends with the row that reaches either limit.
const (
	groupRows  = 128 << 10
	groupBytes = 32 << 20
)

// Codecs lists the names of the codecs that a Writer has. The first is the default.
var Codecs = []string{"gzip", "snappy", "uncompressed", "zstd"}

var codecsByName = map[string]format.CompressionCodec{
	"": format.Gzip, "gzip": format.Gzip, "snappy": format.Snappy, "uncompressed": format.Uncompressed, "zstd": format.Zstd,
}

// WriterOptions says how a Writer compresses.
type WriterOptions struct {
	// Codec is one of Codecs, or empty for the default.
	Codec string
	// Serial keeps all the work on the caller's goroutine. It does not change the bytes.
	Serial bool
}

// Writer writes a Parquet file. It is for one goroutine, and touches its
// destination only during Write and Close. An error is final.
//
// Every column is OPTIONAL. Nulls and the zero datetime are written as null.
type Writer struct {
	out     *bufio.Writer
	offset  int64
	columns column.Schema
	workers int

	// filling takes rows while the group before it, encoding, is compressed.
	filling, encoding *groupWriter
	rows              int64
	written           []format.RowGroup
	err               error
}

// NewWriter starts a file of the given columns. It must end with Close or Abort.
func NewWriter(out io.Writer, columns column.Schema, options WriterOptions) (*Writer, error) {
	codec, known := codecsByName[options.Codec]
	if !known {
		return nil, fmt.Errorf("unknown Parquet codec %q: use one of %s", options.Codec, strings.Join(Codecs, ", "))
	}
	if err := checkWritable(columns); err != nil {
		return nil, err
	}
	w := &Writer{
		out: bufio.NewWriterSize(out, 64<<10), columns: columns, workers: cores.Count(),
		filling: newGroupWriter(columns, codec), encoding: newGroupWriter(columns, codec),
	}
	if options.Serial {
		w.workers = 1
	}
	w.put([]byte(magic))
	return w, nil
}

// Write adds a batch that has the writer's columns. A value that cannot be stored gives an *Error.
func (w *Writer) Write(batch *column.Batch) error {
	if w.err == nil {
		w.fail(w.check(batch))
	}
	for start := 0; start < batch.Rows && w.err == nil; {
		group := w.filling
		most := min(batch.Rows-start, groupRows-group.rows)
		end := start + 1 + sort.Search(most-1, func(i int) bool { return group.bytes+batch.RangeSize(start, start+i+1) >= groupBytes })
		for i, v := range batch.Columns {
			group.chunks[i].add(v, start, end)
		}
		group.rows, group.bytes = group.rows+end-start, group.bytes+batch.RangeSize(start, end)
		if group.rows == groupRows || group.bytes >= groupBytes {
			w.rotate()
		}
		start = end
	}
	w.rows += int64(batch.Rows)
	return w.err
}

// Close writes the remaining rows and the footer. It leaves the destination open.
func (w *Writer) Close() error {
	defer w.Abort()
	for w.err == nil && w.filling.rows+w.encoding.rows > 0 {
		w.rotate()
	}
	footer, err := encodeThrift(newFooter(w.columns, w.written))
	w.fail(err)
	w.put(appendTrailer(footer))
	if w.err == nil {
		w.fail(w.out.Flush())
	}
	return w.err
}

// Abort ends the writer without finishing the file. After Close it does nothing.
func (w *Writer) Abort() {
	_ = w.encoding.wait() // Nobody will read those pages.
	w.fail(fs.ErrClosed)
}

func (w *Writer) fail(err error) {
	if w.err == nil {
		w.err = err
	}
}

func (w *Writer) put(data []byte) {
	if w.err == nil {
		_, w.err = w.out.Write(data)
		w.offset += int64(len(data))
	}
}

// check refuses what other readers would refuse or misread.
func (w *Writer) check(batch *column.Batch) error {
	if len(batch.Columns) != len(w.columns) {
		return fmt.Errorf("a batch has %d columns, and the file %d", len(batch.Columns), len(w.columns))
	}
	for i, field := range w.columns {
		v := batch.Columns[i]
		if v == nil || v.Type.NotNull() != field.Type.NotNull() || v.Wide() {
			return fmt.Errorf("column %q: the batch does not hold a stored %s", field.Name, field.Type)
		}
		if err := checkValues(v); err != nil {
			return placed(err, w.rows, field.Name)
		}
	}
	return batch.Check()
}

func checkValues(v *column.Vector) error {
	switch {
	case v.Type.Kind == column.KindString:
		for row := 0; len(v.Bytes) > maxTextBytes && row < v.Len(); row++ {
			if size := len(v.Text(row)); size > maxTextBytes {
				return &column.RowError{Row: row, Err: fmt.Errorf("the text has %d bytes, and the limit is %d", size, maxTextBytes)}
			}
		}
		return toText(v)
	case v.Type.DateOnly:
		for row, value := range v.Ints {
			if days := value / column.DayMilliseconds; days != int64(int32(days)) {
				return &column.RowError{Row: row, Err: fmt.Errorf("the date %s is out of Parquet's range", v.Describe(row))}
			}
		}
		return nil
	case v.Type.Kind == column.KindDecimal && !withinDigits(v.Ints, column.MaxDigits):
		t := v.Type
		t.Nullable = true
		_, err := column.Narrow(v, t, new(column.Vector))
		return err
	default:
		return nil
	}
}

// rotate starts encoding the group that was filling, and writes out the one before it.
func (w *Writer) rotate() {
	w.fail(w.encoding.wait())
	done := w.encoding
	w.filling, w.encoding = done, w.filling
	w.encoding.start(w.workers)
	if done.rows > 0 {
		w.putGroup(done)
		done.reset()
	}
}

func (w *Writer) putGroup(group *groupWriter) {
	written := format.RowGroup{NumRows: int64(group.rows), FileOffset: w.offset, Ordinal: int16(min(len(w.written), math.MaxInt16))}
	for i := range group.chunks {
		chunk := &group.chunks[i]
		metadata := chunk.metadata(w.offset)
		for _, page := range chunk.pages {
			w.put(page.header)
			w.put(page.stored)
		}
		written.TotalByteSize += metadata.TotalUncompressedSize
		written.TotalCompressedSize += metadata.TotalCompressedSize
		written.Columns = append(written.Columns, format.ColumnChunk{MetaData: metadata})
	}
	w.written = append(w.written, written)
}
