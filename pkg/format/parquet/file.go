// Package parquet reads and writes Parquet files, as batches. A nested column reads as JSON text.
//
// A Reader holds a page and a dictionary for each column it was asked for,
// however large a row group is, and fetches no other column. A value comes out
// exact or is an *Error; the one loss is that times are floored to milliseconds.
// A damaged file gives an error, never a panic.
//
// A Writer holds two row groups of bounded size. Its bytes depend only on the
// rows and the codec, not on the cores or on how the rows were batched.
package parquet

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"

	"github.com/parquet-go/parquet-go/format"

	"github.com/runnel-etl/runnel/pkg/column"
)

// A file is the magic, the column chunks, the footer, the footer's length and the magic again.
const (
	magic          = "PAR1"
	encryptedMagic = "PARE"
	trailerBytes   = 8

	// tailBytes is read in the hope that it holds the whole footer.
	tailBytes      = 64 << 10
	maxFooterBytes = 256 << 20
)

// File is an open Parquet file. It is safe for concurrent use.
type File struct {
	source io.ReaderAt
	// dataEnd is where the footer starts.
	dataEnd int64
	fields  []field
	groups  []format.RowGroup
}

// RowGroup is the size of a run of rows that can be read on its own.
type RowGroup struct {
	Rows int64
	// Bytes is the size of all its columns, encoded but not compressed.
	Bytes int64
}

// Open reads the footer of a file of the given size.
func Open(file io.ReaderAt, size int64) (*File, error) {
	footer, err := readFooter(file, size)
	if err != nil {
		return nil, err
	}
	var metadata format.FileMetaData
	if _, err := decodeThrift(footer, &metadata); err != nil {
		return nil, damaged("its footer: %.200v", err)
	}
	fields, leaves, err := topFields(metadata.Schema)
	if err != nil {
		return nil, err
	}
	if err := checkGroups(&metadata, leaves); err != nil {
		return nil, err
	}
	return &File{source: file, dataEnd: size - trailerBytes - int64(len(footer)), fields: fields, groups: metadata.RowGroups}, nil
}

// RowGroups returns the file's row groups in order.
func (f *File) RowGroups() []RowGroup {
	groups := make([]RowGroup, len(f.groups))
	for i, group := range f.groups {
		groups[i].Rows = group.NumRows
		// Some writers put the compressed size in the group's own total.
		for j := range group.Columns {
			groups[i].Bytes += min(max(group.Columns[j].MetaData.TotalUncompressedSize, 0), math.MaxInt64-groups[i].Bytes)
		}
	}
	return groups
}

// Schema returns the columns of supported types. None is marked Nullable.
func (f *File) Schema() column.Schema {
	var schema column.Schema
	for _, field := range f.fields {
		if field.Type.Valid() {
			schema = append(schema, field.Field)
		}
	}
	return schema
}

func readFooter(file io.ReaderAt, size int64) ([]byte, error) {
	if size <= 0 {
		return nil, fmt.Errorf("%w: it is empty", ErrNotParquet)
	}
	tail := make([]byte, min(size, tailBytes))
	if err := readAt(file, tail, size-int64(len(tail))); err != nil {
		return nil, err
	}
	if len(tail) < len(magic)+trailerBytes || string(tail[len(tail)-len(magic):]) != magic {
		return nil, explainEnding(file, size)
	}
	tail, trailer := tail[:len(tail)-trailerBytes], tail[len(tail)-trailerBytes:]
	length := int64(binary.LittleEndian.Uint32(trailer))
	switch {
	case length > size-trailerBytes-int64(len(magic)):
		return nil, damaged("its footer claims %d of the file's %d bytes", length, size)
	case length > maxFooterBytes:
		return nil, fmt.Errorf("the Parquet footer has %d bytes, and the limit is %d", length, maxFooterBytes)
	case length <= int64(len(tail)):
		return tail[len(tail)-int(length):], nil
	}
	footer := make([]byte, length)
	missing := len(footer) - len(tail)
	copy(footer[missing:], tail)
	return footer, readAt(file, footer[:missing], size-trailerBytes-length)
}

// explainEnding tells from a file's start why it does not end as Parquet does.
func explainEnding(file io.ReaderAt, size int64) error {
	head := make([]byte, min(size, int64(len(magic))))
	if err := readAt(file, head, 0); err != nil {
		return err
	}
	switch string(head) {
	case magic:
		return fmt.Errorf("%w, or is still being written: it has no footer", ErrTruncated)
	case encryptedMagic:
		return ErrEncrypted
	default:
		return fmt.Errorf("%w: it starts with %q, not %q", ErrNotParquet, head, magic)
	}
}

func checkGroups(metadata *format.FileMetaData, leaves int) error {
	var rows int64
	for i, group := range metadata.RowGroups {
		if group.NumRows < 0 || group.NumRows > math.MaxInt64-rows {
			return damaged("row group %d claims %d rows", i, group.NumRows)
		}
		if group.NumRows > 0 && len(group.Columns) != leaves {
			return damaged("row group %d has %d columns, and the schema %d", i, len(group.Columns), leaves)
		}
		rows += group.NumRows
	}
	if rows != metadata.NumRows && metadata.NumRows != 0 { // Some writers leave the total out.
		return damaged("it claims %d rows, and its row groups %d", metadata.NumRows, rows)
	}
	return nil
}

func readAt(file io.ReaderAt, into []byte, offset int64) error {
	count, err := file.ReadAt(into, offset)
	switch {
	case count == len(into):
		return nil
	case err == nil || errors.Is(err, io.EOF):
		return fmt.Errorf("%w: it ends at byte %d", ErrTruncated, offset+int64(count))
	default:
		return fmt.Errorf("reading at byte %d: %w", offset, err)
	}
}
