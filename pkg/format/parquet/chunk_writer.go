package parquet

import (
	"slices"
	"sort"

	"github.com/parquet-go/parquet-go/format"

	"github.com/runnel-etl/runnel/pkg/column"
)

const (
	// pageBytes ends a page, with the value that reaches it.
	pageBytes = 512 << 10
	// maxTextBytes keeps a page, even one that compression enlarges, under maxPageBytes.
	maxTextBytes = 512 << 20
)

// chunkWriter holds one column of a row group, first as values and then as pages.
type chunkWriter struct {
	field column.Field
	codec format.CompressionCodec

	// levels has a 1 for each row with a value and a 0 for each null. values leaves the nulls out.
	levels []byte
	values column.Vector
	picked []int32

	// indexes is empty unless the chunk has a dictionary.
	dictionary column.Vector
	indexes    []int32
	statistics format.Statistics
	pages      []page
}

func (c *chunkWriter) reset() {
	c.levels = c.levels[:0]
	c.values.Reset(c.field.Type)
}

// add copies v's rows from start up to end.
func (c *chunkWriter) add(v *column.Vector, start, end int) {
	datetime := v.Type.Kind == column.KindDatetime && !c.field.Type.DateOnly
	c.levels = slices.Grow(c.levels, end-start)[:len(c.levels)+end-start]
	levels := c.levels[len(c.levels)-(end-start):]
	if len(v.Nulls) == 0 && (!datetime || !slices.Contains(v.Ints[start:end], column.ZeroDatetime)) {
		levels[0] = 1
		for filled := 1; filled < len(levels); filled *= 2 {
			copy(levels[filled:], levels[:filled])
		}
		c.values.AppendRange(v, start, end)
		return
	}
	clear(levels)
	c.picked = c.picked[:0]
	for row := start; row < end; row++ {
		if !v.Nulls.Has(row) && (!datetime || v.Ints[row] != column.ZeroDatetime) {
			levels[row-start], c.picked = 1, append(c.picked, int32(row))
		}
	}
	withoutNulls := *v
	withoutNulls.Nulls = nil
	c.values.AppendRows(&withoutNulls, c.picked)
}

// plan chooses the encoding, takes the statistics and lays out the pages.
func (c *chunkWriter) plan() {
	c.pages = c.pages[:0]
	c.indexes = buildDictionary(&c.values, &c.dictionary, c.indexes)
	distinct := &c.values
	if len(c.indexes) > 0 {
		distinct = &c.dictionary
		c.addPage(page{dictionary: true})
	}
	c.statistics = newStatistics(distinct, len(c.levels)-c.values.Len())
	for row, value := 0, 0; row < len(c.levels); {
		endRow, endValue := c.pageEnd(row, value)
		c.addPage(page{levels: c.levels[row:endRow], start: value, end: endValue})
		row, value = endRow, endValue
	}
}

// addPage keeps the memory of the page that had this place in an earlier group.
func (c *chunkWriter) addPage(added page) {
	c.pages = slices.Grow(c.pages, 1)[:len(c.pages)+1]
	last := &c.pages[len(c.pages)-1]
	added.stored = last.stored
	*last = added
}

// pageEnd returns where the page that starts at a row and its value ends.
func (c *chunkWriter) pageEnd(row, value int) (endRow, endValue int) {
	left := c.values.Len() - value
	count := left // A group's indexes or booleans always fit one page.
	if len(c.indexes) == 0 && c.field.Type.Kind != column.KindBool {
		batch := column.Batch{Columns: []*column.Vector{&c.values}}
		count = sort.Search(left, func(count int) bool { return batch.RangeSize(value, value+count) >= pageBytes })
	}
	switch {
	case count == left:
		return len(c.levels), value + count
	case len(c.levels) == c.values.Len():
		return row + count, value + count
	}
	for seen := 0; seen < count; row++ {
		seen += int(c.levels[row])
	}
	return row, value + count
}

// metadata describes the encoded chunk as stored at an offset.
func (c *chunkWriter) metadata(offset int64) format.ColumnMetaData {
	metadata := format.ColumnMetaData{
		Type:           physicalType(c.field.Type),
		Encoding:       []format.Encoding{format.Plain, format.RLE},
		PathInSchema:   []string{c.field.Name},
		Codec:          c.codec,
		NumValues:      int64(len(c.levels)),
		DataPageOffset: offset,
		Statistics:     c.statistics,
	}
	for _, page := range c.pages {
		metadata.TotalUncompressedSize += int64(len(page.header) + page.size)
		metadata.TotalCompressedSize += int64(len(page.header) + len(page.stored))
		if page.dictionary {
			metadata.Encoding = append(metadata.Encoding, format.RLEDictionary)
			metadata.DictionaryPageOffset, metadata.DataPageOffset = offset, offset+metadata.TotalCompressedSize
		}
	}
	return metadata
}
