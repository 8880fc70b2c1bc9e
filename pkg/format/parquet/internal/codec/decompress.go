// Package codec compresses and decompresses Parquet pages.
//
// A page header's claim about its size is not trusted: memory is set aside only
// in proportion to the bytes that are really there.
package codec

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"sync"

	"github.com/andybalholm/brotli"
	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/s2"
	"github.com/klauspost/compress/zstd"
	"github.com/parquet-go/parquet-go/format"
	"github.com/pierrec/lz4/v4"

	"github.com/runnel-etl/runnel/pkg/column"
)

// plausibleRatio is more than Snappy and LZ4 can reach. The other codecs can
// pass it, and then the output grows as it is produced.
const plausibleRatio = 256

var errSize = errors.New("its size is not the one in its header")

// CheckReadable returns an error unless Decompress knows the codec.
func CheckReadable(codec format.CompressionCodec) error {
	if codec == format.LZO || codec < 0 || codec > format.Lz4Raw {
		return fmt.Errorf("%s compression is not supported", codec)
	}
	return nil
}

// Decompress returns the size bytes that source holds, reusing into.
func Decompress(codec format.CompressionCodec, into, source []byte, size int) ([]byte, error) {
	if size == 0 { // Some writers store no stream at all for an empty page.
		return into[:0], nil
	}
	into = column.Resize(into, min(size, plausibleRatio*len(source)))
	var err error
	switch {
	case codec == format.Gzip:
		into, err = fromGzip(into, source, size)
	case codec == format.Zstd:
		into, err = fromZstd(into, source, size)
	case codec == format.Brotli:
		into, err = drain(into, brotli.NewReader(bytes.NewReader(source)), size)
	case codec == format.Snappy:
		err = fromSnappy(into, source)
	case codec == format.Lz4 && fromHadoopLZ4(into, source):
	default: // Under the old LZ4 name, some writers meant a bare block.
		err = fromLZ4(into, source)
	}
	if err == nil && len(into) != size {
		err = errSize
	}
	if err != nil {
		return nil, fmt.Errorf("a %s page: %w", codec, err)
	}
	return into, nil
}

// drain reads a stream to its end, which checks its checksum, or to one byte past size.
func drain(into []byte, stream io.Reader, size int) ([]byte, error) {
	buffer := bytes.NewBuffer(into[:0])
	buffer.Grow(len(into) + bytes.MinRead)
	_, err := buffer.ReadFrom(io.LimitReader(stream, int64(size)+1))
	return buffer.Bytes(), err
}

var gzipReaders = sync.Pool{New: func() any { return new(gzip.Reader) }}

func fromGzip(into, source []byte, size int) ([]byte, error) {
	reader := gzipReaders.Get().(*gzip.Reader)
	defer gzipReaders.Put(reader)
	if err := reader.Reset(bytes.NewReader(source)); err != nil {
		return nil, err
	}
	return drain(into, reader, size)
}

var zstdReaders = sync.Pool{New: func() any {
	// Only a bad option can fail. With a concurrency of 1 there is nothing to close.
	reader, _ := zstd.NewReader(nil, zstd.WithDecoderConcurrency(1),
		zstd.WithDecodeAllCapLimit(true), zstd.WithDecoderMaxWindow(128<<20))
	return reader
}}

func fromZstd(into, source []byte, size int) ([]byte, error) {
	reader := zstdReaders.Get().(*zstd.Decoder)
	defer zstdReaders.Put(reader)
	if len(into) == size {
		const slack = 64 // lets the decoder copy in whole words
		return reader.DecodeAll(source, column.Resize(into, size+slack)[:0])
	}
	if err := reader.Reset(bytes.NewReader(source)); err != nil {
		return nil, err
	}
	return drain(into, reader, size)
}

func fromSnappy(into, source []byte) error {
	if size, err := s2.DecodedLen(source); err != nil || size != len(into) {
		return errSize
	}
	_, err := s2.Decode(into, source)
	return err
}

func fromLZ4(into, source []byte) error {
	size, err := lz4.UncompressBlock(source, into)
	if err == nil && size != len(into) {
		return errSize
	}
	return err
}

// fromHadoopLZ4 reports whether source is blocks that each follow their two sizes.
func fromHadoopLZ4(into, source []byte) bool {
	for len(source) >= 8 {
		size, stored := int(binary.BigEndian.Uint32(source)), int(binary.BigEndian.Uint32(source[4:]))
		source = source[8:]
		if size > len(into) || stored > len(source) || fromLZ4(into[:size], source[:stored]) != nil {
			return false
		}
		into, source = into[size:], source[stored:]
	}
	return len(source) == 0 && len(into) == 0
}
