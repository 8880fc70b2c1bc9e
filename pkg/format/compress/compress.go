// Package compress reads and writes gzip and zstd streams, beside the work of whoever uses them.
//
// A stream that is cut short or corrupt gives ErrDamaged, never an early io.EOF.
// The bytes that are written depend on neither the cores nor the sizes of the writes.
package compress

import (
	"io"
	"path"
	"strings"
	"time"

	"github.com/klauspost/compress/zstd"
	"github.com/klauspost/pgzip"
	"github.com/runnel-etl/runnel/internal/cores"
)

// Codec is a kind of compression. The zero Codec is none.
type Codec string

// The codecs. Deflate is only read, from zip archives.
const (
	Gzip    Codec = "gzip"
	Zstd    Codec = "zstd"
	Deflate Codec = "deflate"
)

var codecsBySuffix = map[string]Codec{".gz": Gzip, ".gzip": Gzip, ".zst": Zstd, ".zstd": Zstd}

// Cut returns a file's name without the suffix that says how it is compressed, and what that says.
func Cut(name string) (bare string, codec Codec) {
	suffix := path.Ext(name)
	if codec = codecsBySuffix[strings.ToLower(suffix)]; codec == "" {
		return name, ""
	}
	return strings.TrimSuffix(name, suffix), codec
}

const (
	gzipBlockBytes = 1 << 20
	// A zstd job is a few windows long, so a small window bounds the memory.
	zstdWindowBytes = 1 << 20
	// One writer cannot feed more than a few compressors.
	mostWorkers = 8
)

// NewWriter returns what compresses to out with Gzip or Zstd, as one member or frame. It must be closed, even after an error.
func NewWriter(codec Codec, out io.Writer) (io.WriteCloser, error) {
	// With a single worker, zstd would cut the stream in another way.
	workers := min(max(cores.Count(), 2), mostWorkers)
	if codec == Zstd {
		return zstd.NewWriter(out, zstd.WithConcurrentBlocks(true), zstd.WithEncoderConcurrency(workers),
			zstd.WithWindowSize(zstdWindowBytes), zstd.WithZeroFrames(true))
	}
	writer := pgzip.NewWriter(out)
	writer.ModTime = time.Unix(0, 0)
	return writer, writer.SetConcurrency(gzipBlockBytes, 2*workers)
}
