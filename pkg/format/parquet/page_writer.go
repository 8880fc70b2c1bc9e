package parquet

import (
	"encoding/binary"
	"hash/crc32"
	"math/bits"
	"slices"
	"sync"

	"github.com/parquet-go/parquet-go/encoding/rle"
	"github.com/parquet-go/parquet-go/format"

	"github.com/runnel-etl/runnel/pkg/column"
	"github.com/runnel-etl/runnel/pkg/format/parquet/internal/codec"
	"github.com/runnel-etl/runnel/pkg/format/parquet/internal/textcopy"
)

// page is a chunk's dictionary, or the rows that have these levels and the values from start up to end.
type page struct {
	dictionary bool
	levels     []byte
	start, end int

	header, stored []byte
	// size is that of stored before compression.
	size int
}

type pageScratch struct{ body, runs, compressed []byte }

var pageScratches = sync.Pool{New: func() any { return new(pageScratch) }}

// encode fills in a page's header and bytes. It writes version 1 pages, which every reader knows.
func (c *chunkWriter) encode(p *page) (err error) {
	scratch := pageScratches.Get().(*pageScratch)
	defer pageScratches.Put(scratch)
	var header format.PageHeader
	if p.dictionary {
		header.Type = format.DictionaryPage
		header.DictionaryPageHeader.Set(format.DictionaryPageHeader{NumValues: int32(c.dictionary.Len()), Encoding: format.Plain})
		scratch.body = appendPlain(scratch.body[:0], &c.dictionary, 0, c.dictionary.Len())
	} else {
		encoding, err := c.encodeRows(p, scratch)
		if err != nil {
			return err
		}
		header.DataPageHeader.Set(format.DataPageHeader{
			NumValues: int32(len(p.levels)), Encoding: encoding,
			DefinitionLevelEncoding: format.RLE, RepetitionLevelEncoding: format.RLE,
			Statistics: format.Statistics{NullCount: int64(len(p.levels) - (p.end - p.start))},
		})
	}
	// A codec wants room for its worst case, which only the scratch should keep.
	scratch.compressed = codec.Compress(c.codec, scratch.compressed, scratch.body)
	p.stored, p.size = append(p.stored[:0], scratch.compressed...), len(scratch.body)
	header.UncompressedPageSize, header.CompressedPageSize = int32(p.size), int32(len(p.stored))
	header.CRC = int32(crc32.ChecksumIEEE(p.stored))
	p.header, err = encodeThrift(&header)
	return err
}

// encodeRows puts a data page's levels and values in scratch.body.
func (c *chunkWriter) encodeRows(p *page, scratch *pageScratch) (encoding format.Encoding, err error) {
	if scratch.runs, err = (&rle.Encoding{BitWidth: 1}).EncodeLevels(scratch.runs, p.levels); err != nil {
		return 0, err
	}
	body := append(binary.LittleEndian.AppendUint32(scratch.body[:0], uint32(len(scratch.runs))), scratch.runs...)
	if len(c.indexes) == 0 {
		scratch.body = appendPlain(body, &c.values, p.start, p.end)
		return format.Plain, nil
	}
	width := max(bits.Len(uint(c.dictionary.Len()-1)), 1)
	scratch.runs, err = (&rle.Encoding{BitWidth: width}).EncodeInt32(scratch.runs, c.indexes[p.start:p.end])
	scratch.body = append(append(body, byte(width)), scratch.runs...)
	return format.RLEDictionary, err
}

// appendPlain appends the values from start up to end in the PLAIN encoding.
func appendPlain(body []byte, v *column.Vector, start, end int) []byte {
	at := len(body)
	switch {
	case v.Type.Kind == column.KindString:
		return appendPlainText(body, v.Bytes, v.Offsets[start:end+1])
	case v.Type.DateOnly:
		for _, value := range v.Ints[start:end] {
			body = appendDay(body, value)
		}
	case v.Type.Kind == column.KindBool:
		body = append(body, make([]byte, (end-start+7)/8)...)
		for i, value := range v.Ints[start:end] {
			body[at+i>>3] |= byte(value) << (i & 7)
		}
	default:
		body = slices.Grow(body, 8*(end-start))[:at+8*(end-start)]
		for _, value := range v.Ints[start:end] {
			binary.LittleEndian.PutUint64(body[at:at+8], uint64(value))
			at += 8
		}
	}
	return body
}

// appendDay appends a date as Parquet holds it: days since 1970, in 32 bits.
func appendDay(body []byte, milliseconds int64) []byte {
	return binary.LittleEndian.AppendUint32(body, uint32(milliseconds/column.DayMilliseconds))
}

func appendPlainText(body, text []byte, offsets []uint32) []byte {
	at, from, ends := len(body), int(offsets[0]), offsets[1:]
	body = textcopy.Room(body, 4*len(ends)+int(offsets[len(ends)])-from)
	for _, end := range ends {
		length := int(end) - from
		binary.LittleEndian.PutUint32(body[at:at+4], uint32(length))
		textcopy.Copy(body, at+4, text, from, int(end))
		at, from = at+4+length, int(end)
	}
	return body[:at]
}
