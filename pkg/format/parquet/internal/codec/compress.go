package codec

import (
	"bytes"
	"sync"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/s2"
	"github.com/klauspost/compress/zstd"
	"github.com/parquet-go/parquet-go/format"
)

// The constructors fail only on a bad option.
var (
	gzipWriters = sync.Pool{New: func() any {
		writer, _ := gzip.NewWriterLevel(nil, gzip.BestSpeed)
		return writer
	}}
	zstdWriters = sync.Pool{New: func() any {
		writer, _ := zstd.NewWriter(nil, zstd.WithEncoderConcurrency(1),
			zstd.WithEncoderLevel(zstd.SpeedFastest), zstd.WithEncoderCRC(false))
		return writer
	}}
)

// Compress returns source as gzip, Snappy, Zstandard or a plain copy, reusing into.
func Compress(codec format.CompressionCodec, into, source []byte) []byte {
	switch codec {
	case format.Gzip:
		writer := gzipWriters.Get().(*gzip.Writer)
		defer gzipWriters.Put(writer)
		buffer := bytes.NewBuffer(into[:0])
		writer.Reset(buffer)
		_, _ = writer.Write(source) // Writing to memory cannot fail.
		_ = writer.Close()
		return buffer.Bytes()
	case format.Zstd:
		writer := zstdWriters.Get().(*zstd.Encoder)
		defer zstdWriters.Put(writer)
		return writer.EncodeAll(source, into[:0])
	case format.Snappy:
		return s2.EncodeSnappy(into[:cap(into)], source)
	default:
		return append(into[:0], source...)
	}
}
