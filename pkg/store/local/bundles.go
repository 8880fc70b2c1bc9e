package local

import (
	"cmp"
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/runnel-etl/runnel/pkg/store"
)

// bundleFiles keeps each bundle as one file. It holds none open: next to
// copying a blob, opening its file costs nothing.
type bundleFiles struct {
	directory string
}

func (b bundleFiles) path(bundle store.Bundle) string {
	return filepath.Join(b.directory, classFolders[bundle.Class], bundle.Name)
}

// PutBlob implements store.Blobs.
func (b bundleFiles) PutBlob(ctx context.Context, bundle store.Bundle, offset int64, data []byte) error {
	if err := cmp.Or(store.CheckBlob(bundle, offset, data), ctx.Err()); err != nil {
		return err
	}
	file, err := os.OpenFile(b.path(bundle), os.O_WRONLY|os.O_CREATE, 0o600)
	if err != nil {
		return classify(err)
	}
	if _, err = file.WriteAt(data, offset); err == nil {
		startWriteBack(file, offset, int64(len(data)))
	}
	return classify(cmp.Or(err, file.Close()))
}

// SyncBundle implements store.Blobs. A failed sync is never ErrUnavailable: the
// kernel drops the pages it could not write, so a second try would succeed and lie.
func (b bundleFiles) SyncBundle(ctx context.Context, bundle store.Bundle) error {
	if err := cmp.Or(bundle.Check(), ctx.Err()); err != nil {
		return err
	}
	path := b.path(bundle)
	// The file and its name wait for the disk together.
	named := make(chan error, 1)
	go func() { named <- syncFolder(filepath.Dir(path)) }()
	err, folderErr := syncPath(path, os.O_WRONLY), <-named
	if errors.Is(err, fs.ErrNotExist) {
		return nil // The bundle has no blobs.
	}
	return cmp.Or(err, folderErr)
}

func syncPath(path string, flag int) error {
	file, err := os.OpenFile(path, flag, 0)
	if err != nil {
		return classify(err)
	}
	return cmp.Or(file.Sync(), file.Close())
}

// GetBlob implements store.Blobs.
func (b bundleFiles) GetBlob(ctx context.Context, bundle store.Bundle, offset int64, into []byte) error {
	if err := store.CheckBlob(bundle, offset, into); err != nil {
		return err
	}
	return b.GetSpans(ctx, bundle, []store.Span{{Offset: offset, Into: into}})
}

// GetSpans implements store.Blobs.
func (b bundleFiles) GetSpans(ctx context.Context, bundle store.Bundle, spans []store.Span) error {
	if err := cmp.Or(bundle.Check(), ctx.Err()); err != nil {
		return err
	}
	file, err := os.Open(b.path(bundle))
	if err == nil {
		defer file.Close()
	}
	for i := 0; err == nil && i < len(spans); i++ {
		_, err = file.ReadAt(spans[i].Into, spans[i].Offset)
	}
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, io.EOF) {
		return store.ErrNotFound
	}
	return classify(err)
}

// DeleteBundle implements store.Blobs.
func (b bundleFiles) DeleteBundle(ctx context.Context, bundle store.Bundle) error {
	if err := cmp.Or(bundle.Check(), ctx.Err()); err != nil {
		return err
	}
	if err := os.Remove(b.path(bundle)); !errors.Is(err, fs.ErrNotExist) {
		return classify(err)
	}
	return nil
}
