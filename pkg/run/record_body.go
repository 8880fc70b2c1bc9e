package run

import (
	"fmt"
	"sync"

	"github.com/klauspost/compress/zstd"
)

// The versions of records, decisions, heartbeats and messages.
const (
	plainFormat = 1
	// packedFormat has its body compressed with Zstandard.
	packedFormat = 2
	newestFormat = packedFormat
)

// mostPlainBytes leaves most bodies as text. Longer ones are mostly lists of chunks, which every daemon reads.
const mostPlainBytes = 2 << 10

// Neither can fail with these options.
var (
	bodyPacker = sync.OnceValue(func() *zstd.Encoder {
		encoder, _ := zstd.NewWriter(nil, zstd.WithEncoderLevel(zstd.SpeedFastest), zstd.WithWindowSize(64<<10), zstd.WithEncoderConcurrency(1))
		return encoder
	})
	bodyUnpacker = sync.OnceValue(func() *zstd.Decoder {
		decoder, _ := zstd.NewReader(nil)
		return decoder
	})
)

func packBody(text []byte) (format int, body []byte) {
	if len(text) <= mostPlainBytes {
		return plainFormat, text
	}
	return packedFormat, bodyPacker().EncodeAll(text, nil)
}

func unpackBody(format int, body []byte) ([]byte, error) {
	if format != packedFormat {
		return body, nil
	}
	text, err := bodyUnpacker().DecodeAll(body, nil)
	if err != nil {
		return nil, fmt.Errorf("read a record: %w", err)
	}
	return text, nil
}
