package node

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"

	"github.com/runnel-etl/runnel/pkg/location"
	"github.com/zeebo/xxh3"
)

// CreateFile stages, for the batch's destination, the bytes that produce writes.
// The file is as many rows as the attempt has counted as written by then.
func (a *Attempt) CreateFile(ctx context.Context, produce func(io.Writer) error) error {
	file := File{Destination: a.Batch.Destination, Staged: location.Staging(a.Batch.Destination, a.StagingToken)}
	writer, err := a.Files.Create(ctx, file.Staged)
	// The staging file's long name would only puzzle.
	if errors.Is(err, fs.ErrPermission) && location.IsLocal(file.Staged) {
		return fmt.Errorf("cannot write in the folder of %s: %w", file.Destination, fs.ErrPermission)
	} else if err != nil {
		return err
	}
	defer writer.Abort()
	measured := &measuredWriter{to: writer, progress: a.Progress}
	if err := produce(measured); err != nil {
		return err
	}
	if err := writer.Commit(); err != nil {
		return err
	}
	file.Rows, file.Bytes, file.Checksum = a.Result.Counts.Written, measured.bytes, measured.hasher.Sum64()
	a.Result.File = &file
	return nil
}

type measuredWriter struct {
	to       io.Writer
	progress func(rows int)
	hasher   xxh3.Hasher
	bytes    int64
}

func (w *measuredWriter) Write(data []byte) (int, error) {
	w.progress(0)
	w.bytes += int64(len(data))
	_, _ = w.hasher.Write(data)
	return w.to.Write(data)
}
