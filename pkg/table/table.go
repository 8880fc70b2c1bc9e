// Package table stores tables as immutable chunks, and reads them back.
//
//	table   the parts that a seal chose, in batch order
//	part    the chunks that one attempt wrote
//	chunk   a format version, some blocks and their directory; one blob, unless a single block is larger
//	block   a few thousand rows; see package encoding
//
// It guarantees that a reader gets exactly the rows that were written or an
// error, and that the same rows and Sizing give the same chunks.
package table

import (
	"encoding/hex"

	"github.com/runnel-etl/runnel/pkg/column"
	"github.com/runnel-etl/runnel/pkg/store"
	"github.com/zeebo/xxh3"
)

// Table is a manifest: it says where a table's rows are, and holds none.
type Table struct {
	Schema column.Schema `json:"schema"`
	Layout Layout        `json:"layout,omitzero"`
	Parts  []Part        `json:"parts"`
	// Unique is a key that no two rows share, nulls apart, if one is known.
	Unique column.Key `json:"unique,omitempty"`
}

// Layout says how rows are spread over chunks. The zero Layout is plain: rows
// stay in the order they were written.
type Layout struct {
	// HashedBy puts each row in a chunk whose Range holds the hash of this key.
	// Rows with equal keys keep their order.
	HashedBy column.Key `json:"hashed_by,omitempty"`
	// SortedBy says that each part is in the order of this key.
	SortedBy column.Key `json:"sorted_by,omitempty"`
}

// Part is what one attempt wrote.
type Part struct {
	// Label names the part for people, by its source file where it has one.
	Label string `json:"label,omitempty"`
	// Source is the URL of the file that all its rows came from, unless a shuffle has mixed them.
	Source string `json:"source,omitempty"`
	Chunks Chunks `json:"chunks,omitempty"`
	// ColumnBytes is the size of each column in memory.
	ColumnBytes []int64 `json:"column_bytes,omitempty"`
}

// Chunk locates some rows in the store.
type Chunk struct {
	Bundle store.Bundle `json:"bundle"`
	Offset int64        `json:"offset"`
	// Size and Checksum are those of the stored bytes.
	Size     int    `json:"size"`
	Checksum uint64 `json:"checksum,string"`
	// Rows, Bytes and Content are the count, size in memory and hash of the values.
	Rows    int64  `json:"rows"`
	Bytes   int64  `json:"bytes"`
	Content string `json:"content"`
	// Range holds the key hash of every row, in a hashed table.
	Range HashRange `json:"range,omitzero"`
	// FirstKey and LastKey are the start of the first and last encoded key, in a sorted table.
	FirstKey []byte `json:"first_key,omitempty"`
	LastKey  []byte `json:"last_key,omitempty"`
}

// Chunks is a list of chunks, in row order.
type Chunks []Chunk

// Rows returns the number of rows.
func (c Chunks) Rows() (rows int64) {
	for i := range c {
		rows += c[i].Rows
	}
	return rows
}

// Bytes returns the size of the values in memory.
func (c Chunks) Bytes() (bytes int64) {
	for i := range c {
		bytes += c[i].Bytes
	}
	return bytes
}

// Content returns a hash of the values that does not depend on who stored them, or where.
func (c Chunks) Content() string {
	hasher := xxh3.New()
	for i := range c {
		_, _ = hasher.WriteString(c[i].Content)
	}
	return contentText(hasher)
}

func contentText(hasher *xxh3.Hasher) string {
	sum := hasher.Sum128().Bytes()
	return hex.EncodeToString(sum[:])
}

// Chunks returns the chunks of all parts.
func (t *Table) Chunks() Chunks {
	var chunks Chunks
	for _, part := range t.Parts {
		chunks = append(chunks, part.Chunks...)
	}
	return chunks
}

// Whole returns all the rows as one slice.
func (t *Table) Whole() Slice { return Slice{Chunks: t.Chunks()} }

// Rows returns the number of rows.
func (t *Table) Rows() (rows int64) {
	for _, part := range t.Parts {
		rows += part.Chunks.Rows()
	}
	return rows
}

// ColumnBytes returns the size in memory of the given columns.
func (t *Table) ColumnBytes(columns []int) (bytes int64) {
	for _, part := range t.Parts {
		for _, position := range columns {
			if position < len(part.ColumnBytes) {
				bytes += part.ColumnBytes[position]
			}
		}
	}
	return bytes
}
