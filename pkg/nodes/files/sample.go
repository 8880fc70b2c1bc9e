package files

import (
	"errors"
	"io"

	"github.com/runnel-etl/runnel/pkg/column"
)

const (
	// sampledFiles is the most files that a sample is taken from.
	sampledFiles = 8
	// unsplit is a batch size that no file exceeds.
	unsplit = 1 << 50
)

// sampleOf returns the first few files, each limited to its share of the bytes. With 0 bytes it returns all, whole.
func sampleOf(files []inputFile, bytes int64) []inputFile {
	if bytes == 0 {
		return files
	}
	sample := append([]inputFile(nil), files[:min(len(files), sampledFiles)]...)
	for i := range sample {
		sample[i].Sample = max(bytes/int64(len(sample)), 1)
	}
	return sample
}

// firstRows ends a source after the batch that uses up its bytes.
type firstRows struct {
	rowSource
	bytesLeft int64
	cut       bool
}

func (r *firstRows) Next() (*column.Batch, error) {
	batch, err := r.rowSource.Next()
	if r.bytesLeft <= 0 {
		r.cut = !errors.Is(err, io.EOF)
		return nil, io.EOF
	}
	if bad, is := errors.AsType[*badRow](err); is {
		const leastRowBytes = 64
		r.bytesLeft -= int64(max(len(bad.Raw), leastRowBytes))
	} else if err == nil {
		r.bytesLeft -= int64(batch.Size())
	}
	return batch, err
}

func (r *firstRows) close() extent {
	read := r.rowSource.close()
	read.Cut = r.cut
	return read
}

// sampled reports whether rows or files were left unread.
func (c *chained) sampled() bool {
	for _, each := range c.links {
		if each.Cut || each.Last {
			return true
		}
	}
	return false
}
