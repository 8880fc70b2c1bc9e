// Package memory is a store that lives and dies with its process, for tests
// and the simulator.
//
// It is as strict as the strictest real back end: a blob is found only by its
// exact offset and length, and a call whose context has ended fails.
package memory

import (
	"context"
	"errors"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/runnel-etl/runnel/pkg/store"
)

// Store is an in-memory store.Store. It copies every value on the way in and out.
type Store struct {
	mutex      sync.Mutex
	bundles    map[store.Bundle]map[int64][]byte
	partitions map[string]map[string][]byte
	decisions  map[string][]byte
	heartbeats map[string]heartbeat
}

type heartbeat struct {
	value   []byte
	renewed time.Time
}

// New returns an empty store.
func New() *Store {
	return &Store{
		bundles:    map[store.Bundle]map[int64][]byte{},
		partitions: map[string]map[string][]byte{},
		decisions:  map[string][]byte{},
		heartbeats: map[string]heartbeat{},
	}
}

// locked runs action under the lock, unless the call is invalid or its context has ended.
func (s *Store) locked(ctx context.Context, invalid error, action func()) error {
	if invalid != nil {
		return invalid
	}
	if err := ctx.Err(); err != nil {
		return err
	}
	s.mutex.Lock()
	defer s.mutex.Unlock()
	action()
	return nil
}

// find returns a copy of the value that lookup yields under the lock.
func (s *Store) find(ctx context.Context, lookup func() []byte) ([]byte, error) {
	var value []byte
	if err := s.locked(ctx, nil, func() { value = lookup() }); err != nil {
		return nil, err
	}
	if value == nil {
		return nil, store.ErrNotFound
	}
	return clone(value), nil
}

// clone never returns nil, which stands for an absent value.
func clone(value []byte) []byte { return append([]byte{}, value...) }

// PutBlob implements store.Blobs.
func (s *Store) PutBlob(ctx context.Context, bundle store.Bundle, offset int64, data []byte) error {
	return s.locked(ctx, store.CheckBlob(bundle, offset, data), func() {
		if s.bundles[bundle] == nil {
			s.bundles[bundle] = map[int64][]byte{}
		}
		s.bundles[bundle][offset] = clone(data)
	})
}

// SyncBundle implements store.Blobs.
func (s *Store) SyncBundle(ctx context.Context, _ store.Bundle) error { return ctx.Err() }

// GetSpans implements store.Blobs. Like Cassandra, for which it stands in, it has only whole blobs.
func (s *Store) GetSpans(context.Context, store.Bundle, []store.Span) error {
	return errors.ErrUnsupported
}

// GetBlob implements store.Blobs.
func (s *Store) GetBlob(ctx context.Context, bundle store.Bundle, offset int64, into []byte) error {
	var blob []byte
	if err := s.locked(ctx, store.CheckBlob(bundle, offset, into), func() { blob = s.bundles[bundle][offset] }); err != nil {
		return err
	}
	if blob == nil || len(blob) != len(into) {
		return store.ErrNotFound
	}
	copy(into, blob)
	return nil
}

// DeleteBundle implements store.Blobs.
func (s *Store) DeleteBundle(ctx context.Context, bundle store.Bundle) error {
	return s.locked(ctx, bundle.Check(), func() { delete(s.bundles, bundle) })
}

// Put implements store.Records.
func (s *Store) Put(ctx context.Context, partition, name string, value []byte) error {
	return s.locked(ctx, store.CheckRecord(value, partition, name), func() {
		if s.partitions[partition] == nil {
			s.partitions[partition] = map[string][]byte{}
		}
		s.partitions[partition][name] = clone(value)
	})
}

// Get implements store.Records.
func (s *Store) Get(ctx context.Context, partition, name string) ([]byte, error) {
	return s.find(ctx, func() []byte { return s.partitions[partition][name] })
}

// List implements store.Records.
func (s *Store) List(ctx context.Context, partition, after string, limit int) ([]store.Record, error) {
	var records []store.Record
	err := s.locked(ctx, nil, func() {
		values := s.partitions[partition]
		for _, name := range slices.Sorted(maps.Keys(values)) {
			if name > after && (limit <= 0 || len(records) < limit) {
				records = append(records, store.Record{Name: name, Value: clone(values[name])})
			}
		}
	})
	return records, err
}

// Delete implements store.Records.
func (s *Store) Delete(ctx context.Context, partition, name string) error {
	return s.locked(ctx, nil, func() { delete(s.partitions[partition], name) })
}

// DeletePartition implements store.Records.
func (s *Store) DeletePartition(ctx context.Context, partition string) error {
	return s.locked(ctx, nil, func() { delete(s.partitions, partition) })
}

// PutOnce implements store.Decisions.
func (s *Store) PutOnce(ctx context.Context, key string, value []byte) (winner []byte, err error) {
	err = s.locked(ctx, store.CheckRecord(value, key), func() {
		if s.decisions[key] == nil {
			s.decisions[key] = clone(value)
		}
		winner = clone(s.decisions[key])
	})
	return winner, err
}

// GetDecision implements store.Decisions.
func (s *Store) GetDecision(ctx context.Context, key string) ([]byte, error) {
	return s.find(ctx, func() []byte { return s.decisions[key] })
}

// DeleteDecision implements store.Decisions.
func (s *Store) DeleteDecision(ctx context.Context, key string) error {
	return s.locked(ctx, nil, func() { delete(s.decisions, key) })
}

// PutHeartbeat implements store.Heartbeats.
func (s *Store) PutHeartbeat(ctx context.Context, daemon string, value []byte) error {
	return s.locked(ctx, store.CheckRecord(value, daemon), func() {
		s.heartbeats[daemon] = heartbeat{value: clone(value), renewed: time.Now()}
	})
}

// ListHeartbeats implements store.Heartbeats.
func (s *Store) ListHeartbeats(ctx context.Context) ([]store.Record, error) {
	var records []store.Record
	err := s.locked(ctx, nil, func() {
		for _, daemon := range slices.Sorted(maps.Keys(s.heartbeats)) {
			if beat := s.heartbeats[daemon]; time.Since(beat.renewed) < store.HeartbeatLifetime {
				records = append(records, store.Record{Name: daemon, Value: clone(beat.value)})
			}
		}
	})
	return records, err
}

// DeleteHeartbeat implements store.Heartbeats.
func (s *Store) DeleteHeartbeat(ctx context.Context, daemon string) error {
	return s.locked(ctx, nil, func() { delete(s.heartbeats, daemon) })
}

// Close does nothing, so that several simulated processes can share one store.
func (s *Store) Close() error { return nil }
