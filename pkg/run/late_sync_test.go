package run_test

import (
	"bytes"
	"context"
	"sync"
	"testing"
	"time"

	"github.com/runnel-etl/runnel/pkg/run"
	"github.com/runnel-etl/runnel/pkg/store"
	"github.com/stretchr/testify/assert"
)

// slowDisk takes a while to sync, and notes a record that names a bundle before that is done.
type slowDisk struct {
	store.Store
	mutex               sync.Mutex
	unsynced            map[string]bool
	syncing, mostAtOnce int
	early               []string
}

func (s *slowDisk) PutBlob(ctx context.Context, bundle store.Bundle, offset int64, data []byte) error {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.unsynced[bundle.Name] = true
	return s.Store.PutBlob(ctx, bundle, offset, data)
}

func (s *slowDisk) SyncBundle(_ context.Context, bundle store.Bundle) error {
	s.mutex.Lock()
	s.syncing++
	s.mostAtOnce = max(s.mostAtOnce, s.syncing)
	s.mutex.Unlock()
	time.Sleep(50 * time.Millisecond)
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.syncing--
	delete(s.unsynced, bundle.Name)
	return nil
}

func (s *slowDisk) Put(ctx context.Context, partition, name string, value []byte) error {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	for bundle := range s.unsynced {
		if bytes.Contains(value, []byte(`"name":"`+bundle)) {
			s.early = append(s.early, name)
		}
	}
	return s.Store.Put(ctx, partition, name, value)
}

func TestAWorkerComputesWhileEarlierBatchesSync(t *testing.T) {
	inWorld(t, func(w *world) {
		disk := &slowDisk{Store: w.options.Store, unsynced: map[string]bool{}}
		w.options.Store = disk
		w.daemon(1)
		w.run(simple(10), run.Succeeded)
		disk.mutex.Lock()
		defer disk.mutex.Unlock()
		assert.Equal(w, run.BatchesPerSlot, disk.mostAtOnce)
		assert.Empty(w, disk.early, "a result was recorded before its chunks were durable")
		assert.Empty(w, disk.unsynced)
	})
}
