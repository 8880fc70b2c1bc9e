package run_test

import (
	"context"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/runnel-etl/runnel/pkg/store"
)

// watchedStore counts calls, remembers what is stored, and can be cut off.
type watchedStore struct {
	store.Store
	down                   atomic.Bool
	calls, putOnces, bytes atomic.Int64
	// diesAt, unless 0, is the count of calls at which it goes down.
	diesAt atomic.Int64
	// held has a key for each bundle, record and decision written through it and not deleted.
	held sync.Map
}

func (s *watchedStore) do(call func() error) error {
	if s.calls.Add(1) == s.diesAt.Load() {
		s.down.Store(true)
	}
	if s.down.Load() {
		return store.ErrUnavailable
	}
	return call()
}

func (s *watchedStore) get(call func() ([]byte, error)) (value []byte, err error) {
	err = s.do(func() (err error) { value, err = call(); return err })
	s.bytes.Add(int64(len(value)))
	return value, err
}

func (s *watchedStore) list(call func() ([]store.Record, error)) (records []store.Record, err error) {
	err = s.do(func() (err error) { records, err = call(); return err })
	for _, record := range records {
		s.bytes.Add(int64(len(record.Value)))
	}
	return records, err
}

func (s *watchedStore) keys() (keys []string) {
	for key := range s.held.Range {
		keys = append(keys, key.(string))
	}
	return keys
}

func (s *watchedStore) PutBlob(ctx context.Context, bundle store.Bundle, offset int64, data []byte) error {
	s.held.Store(fmt.Sprint(bundle), true)
	return s.do(func() error { return s.Store.PutBlob(ctx, bundle, offset, data) })
}

func (s *watchedStore) GetBlob(ctx context.Context, bundle store.Bundle, offset int64, into []byte) error {
	return s.do(func() error { return s.Store.GetBlob(ctx, bundle, offset, into) })
}

func (s *watchedStore) DeleteBundle(ctx context.Context, bundle store.Bundle) error {
	s.held.Delete(fmt.Sprint(bundle))
	return s.do(func() error { return s.Store.DeleteBundle(ctx, bundle) })
}

func (s *watchedStore) Put(ctx context.Context, partition, name string, value []byte) error {
	s.held.Store(partition+" "+name, true)
	return s.do(func() error { return s.Store.Put(ctx, partition, name, value) })
}

func (s *watchedStore) Get(ctx context.Context, partition, name string) ([]byte, error) {
	return s.get(func() ([]byte, error) { return s.Store.Get(ctx, partition, name) })
}

func (s *watchedStore) List(ctx context.Context, partition, after string, limit int) ([]store.Record, error) {
	return s.list(func() ([]store.Record, error) { return s.Store.List(ctx, partition, after, limit) })
}

func (s *watchedStore) Delete(ctx context.Context, partition, name string) error {
	s.held.Delete(partition + " " + name)
	return s.do(func() error { return s.Store.Delete(ctx, partition, name) })
}

func (s *watchedStore) DeletePartition(ctx context.Context, partition string) error {
	for _, key := range s.keys() {
		if strings.HasPrefix(key, partition+" ") {
			s.held.Delete(key)
		}
	}
	return s.do(func() error { return s.Store.DeletePartition(ctx, partition) })
}

func (s *watchedStore) PutOnce(ctx context.Context, key string, value []byte) ([]byte, error) {
	s.putOnces.Add(1)
	s.held.Store(key, true)
	return s.get(func() ([]byte, error) { return s.Store.PutOnce(ctx, key, value) })
}

func (s *watchedStore) GetDecision(ctx context.Context, key string) ([]byte, error) {
	return s.get(func() ([]byte, error) { return s.Store.GetDecision(ctx, key) })
}

func (s *watchedStore) DeleteDecision(ctx context.Context, key string) error {
	s.held.Delete(key)
	return s.do(func() error { return s.Store.DeleteDecision(ctx, key) })
}

func (s *watchedStore) PutHeartbeat(ctx context.Context, daemon string, value []byte) error {
	return s.do(func() error { return s.Store.PutHeartbeat(ctx, daemon, value) })
}

func (s *watchedStore) ListHeartbeats(ctx context.Context) ([]store.Record, error) {
	return s.list(func() ([]store.Record, error) { return s.Store.ListHeartbeats(ctx) })
}

func (s *watchedStore) DeleteHeartbeat(ctx context.Context, daemon string) error {
	return s.do(func() error { return s.Store.DeleteHeartbeat(ctx, daemon) })
}
