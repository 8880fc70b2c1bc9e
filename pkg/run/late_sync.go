package run

import (
	"context"
	"sync"

	"github.com/runnel-etl/runnel/pkg/store"
)

// lateSync puts off an attempt's syncs until it has computed everything, so that
// the next batch can have its core while it waits for the disk. Nothing refers to
// an attempt's chunks before its end is recorded, which follows finish.
type lateSync struct {
	store.Blobs
	mutex   sync.Mutex
	bundles []store.Bundle
}

func (l *lateSync) SyncBundle(_ context.Context, bundle store.Bundle) error {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	l.bundles = append(l.bundles, bundle)
	return nil
}

func (l *lateSync) finish(ctx context.Context, e *Engine) error {
	return sideBySide(e, l.bundles, func(bundle store.Bundle) error { return l.Blobs.SyncBundle(ctx, bundle) })
}
