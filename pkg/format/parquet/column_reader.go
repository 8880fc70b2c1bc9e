package parquet

import (
	"errors"
	"fmt"
	"math/bits"
	"slices"

	"github.com/parquet-go/parquet-go/format"

	"github.com/runnel-etl/runnel/pkg/column"
	"github.com/runnel-etl/runnel/pkg/format/parquet/internal/codec"
	"github.com/runnel-etl/runnel/pkg/format/parquet/internal/decode"
)

// columnReader decodes one column, chunk after chunk, into its vector.
type columnReader struct {
	field  *field
	wanted column.Type
	vector column.Vector
	// nulls stays out of vector until the batch is whole, so that appending takes the fast path.
	nulls column.Bitmap

	pages      pageSource
	codec      format.CompressionCodec
	dictionary decode.Dictionary
	// chunkRows counts the rows in the chunk's coming pages, and pageRows those left in this one.
	chunkRows int64
	pageRows  int

	header format.PageHeader
	page   []byte
	// In a flat column, levels has 1 for a row with a value and 0 for a null, and repeats is not used.
	levels, repeats decode.Runs
	values          decode.Values
	present         []int32
}

// startChunk points the reader at its column in a row group.
func (c *columnReader) startChunk(file *File, group *format.RowGroup) error {
	chunk := &group.Columns[c.field.leaf]
	metadata := &chunk.MetaData
	start, size := metadata.DataPageOffset, metadata.TotalCompressedSize
	if metadata.DictionaryPageOffset > 0 {
		start = min(start, metadata.DictionaryPageOffset)
	}
	switch {
	case chunk.CryptoMetadata.Value != nil:
		return ErrEncrypted
	case chunk.FilePath != "":
		return fmt.Errorf("the values are in another file, %q; read that one", chunk.FilePath)
	case metadata.Type != c.field.physical.Type:
		return damaged("%s values in a column of %s", metadata.Type, c.field.physical.Type)
	case metadata.NumValues < group.NumRows || metadata.NumValues > group.NumRows && c.field.repetition == 0:
		return damaged("%d values for %d rows", metadata.NumValues, group.NumRows)
	case start < int64(len(magic)) || size < 0 || size > file.dataEnd-start:
		return damaged("the column lies outside the file")
	}
	c.pages.file, c.pages.window, c.pages.offset, c.pages.end = file.source, nil, start, start+size
	c.codec, c.chunkRows, c.pageRows = metadata.Codec, metadata.NumValues, 0
	c.dictionary.Reset()
	return codec.CheckReadable(c.codec)
}

// findRows moves on to a page that has rows left.
func (c *columnReader) findRows() error {
	for c.pageRows == 0 {
		stored, err := c.pages.next(&c.header)
		if err != nil {
			return err
		}
		switch c.header.Type {
		case format.DictionaryPage:
			err = c.loadDictionary(stored)
		case format.DataPage:
			err = c.loadPage(stored)
		case format.DataPageV2:
			err = c.loadPageV2(stored)
		}
		if errors.Is(err, errors.ErrUnsupported) {
			return err
		}
		if err != nil {
			return damaged("%v", err)
		}
	}
	return nil
}

func (c *columnReader) decompress(stored []byte, size int) (page []byte, err error) {
	if c.codec == format.Uncompressed {
		return stored, nil
	}
	c.page, err = codec.Decompress(c.codec, c.page, stored, size)
	return c.page, err
}

func (c *columnReader) loadDictionary(stored []byte) error {
	page, err := c.decompress(stored, int(c.header.UncompressedPageSize))
	if err != nil {
		return err
	}
	return c.dictionary.Load(c.field.physical, page, int(c.header.DictionaryPageHeader.V.NumValues))
}

// loadPage starts on a page whose levels and values are compressed together.
func (c *columnReader) loadPage(stored []byte) error {
	header := &c.header.DataPageHeader.V
	page, err := c.decompress(stored, int(c.header.UncompressedPageSize))
	if err != nil || header.NumValues == 0 {
		return err
	}
	var repeats, levels []byte
	if c.field.repetition > 0 {
		repeats, page, err = cutLevels(header.RepetitionLevelEncoding, page)
	}
	if c.field.definition > 0 && err == nil {
		levels, page, err = cutLevels(header.DefinitionLevelEncoding, page)
	}
	if err != nil {
		return err
	}
	return c.startPage(int(header.NumValues), repeats, levels, header.Encoding, page)
}

func cutLevels(encoding format.Encoding, page []byte) (levels, rest []byte, err error) {
	if encoding != format.RLE {
		return nil, nil, fmt.Errorf("%w: decoding nulls from %s", errors.ErrUnsupported, encoding)
	}
	return decode.CutSized(page)
}

// loadPageV2 starts on a page whose levels come first and are never compressed.
func (c *columnReader) loadPageV2(stored []byte) (err error) {
	header := &c.header.DataPageHeaderV2.V
	start := int(header.RepetitionLevelsByteLength)
	end := start + int(header.DefinitionLevelsByteLength)
	if start < 0 || end < start || end > min(len(stored), int(c.header.UncompressedPageSize)) {
		return fmt.Errorf("a page of %d bytes claims %d for its nulls", len(stored), end)
	}
	values := stored[end:]
	if compressed, stated := header.IsCompressed.Get(); compressed || !stated {
		if values, err = c.decompress(values, int(c.header.UncompressedPageSize)-end); err != nil {
			return err
		}
	}
	return c.startPage(int(header.NumValues), stored[:start], stored[start:end], header.Encoding, values)
}

func (c *columnReader) startPage(rows int, repeats, levels []byte, encoding format.Encoding, values []byte) (err error) {
	if rows < 0 || int64(rows) > c.chunkRows {
		return fmt.Errorf("a page claims %d rows where %d remain", rows, c.chunkRows)
	}
	c.pageRows, c.chunkRows = rows, c.chunkRows-int64(rows)
	c.levels = decode.NewRuns(levels, bits.Len32(uint32(c.field.definition)))
	c.repeats = decode.NewRuns(repeats, bits.Len32(uint32(c.field.repetition)))
	c.values, err = c.field.physical.Page(encoding, values, rows, &c.dictionary)
	return err
}

func (c *columnReader) startBatch() {
	c.vector.Reset(c.field.physical.Raw())
	c.nulls = c.nulls[:0]
}

// read adds raw values for that many rows of the current page.
func (c *columnReader) read(rows int) (err error) {
	c.pageRows -= rows
	full := c.field.definition == 0
	if !full {
		if full, err = c.levels.SkipOnes(rows); err != nil {
			return err
		}
	}
	if full {
		return c.values.Append(&c.vector, rows)
	}
	c.present = column.Resize(c.present, rows)
	if err := c.levels.Read(c.present); err != nil {
		return err
	}
	first := c.vector.Len()
	count := c.markNulls(first)
	if err := c.values.Append(&c.vector, count); err != nil || count == rows {
		return err
	}
	spread(&c.vector, first, c.present)
	return nil
}

// markNulls notes the nulls among the rows from first on, and returns how many have a value.
func (c *columnReader) markNulls(first int) (count int) {
	for 64*len(c.nulls) < first+len(c.present) {
		c.nulls = append(c.nulls, 0)
	}
	for rest := c.present; len(rest) > 0; {
		part := rest[:min(len(rest), 64-first%64)]
		var word uint64
		for i, present := range part {
			word |= uint64(present^1) << (i & 63)
		}
		c.nulls[first/64] |= word << (first % 64)
		count += len(part) - bits.OnesCount64(word)
		rest, first = rest[len(part):], first+len(part)
	}
	return count
}

// spread moves the values from first on to the rows that are present, leaving 0
// or an empty string between them. It has no branch that depends on the nulls.
func spread(v *column.Vector, first int, present []int32) {
	count := v.Len() - first
	if v.Type.Kind == column.KindString {
		v.Offsets = slices.Grow(v.Offsets, len(present)-count)[:first+1+len(present)]
		offsets := v.Offsets[first:]
		for row := len(present) - 1; row >= 0; row-- {
			offsets[row+1] = offsets[count]
			count -= int(present[row])
		}
		return
	}
	v.Ints = slices.Grow(v.Ints, len(present)-count)[:first+len(present)]
	values := v.Ints[first:]
	for row := len(present) - 1; row >= 0; row-- {
		count -= int(present[row])
		values[row] = values[count] & -int64(present[row])
	}
}

// finishBatch gives the vector its type and settles its nulls. It returns how many became zero.
func (c *columnReader) finishBatch() (defaulted int, err error) {
	v := &c.vector
	v.Type = c.wanted
	if !c.field.untyped {
		v.Type.Scale = c.field.Type.Scale
	}
	if slices.ContainsFunc(c.nulls, func(word uint64) bool { return word != 0 }) {
		v.Nulls = append(v.Nulls, c.nulls...)
	}
	if c.field.convert != nil {
		if err := c.field.convert(v); err != nil {
			return 0, err
		}
	}
	if v.Type.DateOnly && !c.field.Type.DateOnly {
		for row, value := range v.Ints {
			v.Ints[row] = column.StartOfDay(value)
		}
	}
	if v.Type.Nullable {
		return 0, nil
	}
	for i, word := range v.Nulls {
		defaulted += bits.OnesCount64(word)
		for ; word != 0 && v.Type.Kind == column.KindDatetime; word &= word - 1 {
			v.Ints[64*i+bits.TrailingZeros64(word)] = column.ZeroDatetime
		}
	}
	v.Nulls = v.Nulls[:0]
	return defaulted, nil
}
