package dataset_test

import (
	"context"
	"math/rand/v2"
	"runtime"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/runnel-etl/runnel/pkg/column"
	"github.com/runnel-etl/runnel/pkg/dataset"
	"github.com/runnel-etl/runnel/pkg/store"
	"github.com/runnel-etl/runnel/pkg/store/memory"
	"github.com/runnel-etl/runnel/pkg/table"
	"github.com/stretchr/testify/require"
)

var (
	numbers    = column.Schema{{Name: "n", Type: column.Int}}
	latestOnly = dataset.Rule{}
)

// shakyStore counts calls and bundles, and fails a share of the calls before or after they take effect.
type shakyStore struct {
	store.Store
	calls, bytes atomic.Int64
	bundles      sync.Map

	mutex  sync.Mutex
	random *rand.Rand
	faults float64
}

func newStore(seed uint64) *shakyStore {
	return &shakyStore{Store: memory.New(), random: rand.New(rand.NewPCG(seed, 1))}
}

func (s *shakyStore) failShare(share float64) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.faults = share
}

func shaken[T any](s *shakyStore, call func() (T, error)) (value T, err error) {
	s.calls.Add(1)
	s.mutex.Lock()
	draw, faults := s.random.Float64(), s.faults
	s.mutex.Unlock()
	if runtime.Gosched(); draw >= faults {
		return call()
	}
	if draw < faults/2 {
		_, _ = call()
	}
	return value, store.ErrUnavailable
}

func (s *shakyStore) do(call func() error) error {
	_, err := shaken(s, func() (bool, error) { return true, call() })
	return err
}

func (s *shakyStore) Put(ctx context.Context, partition, name string, value []byte) error {
	return s.do(func() error { return s.Store.Put(ctx, partition, name, value) })
}

func (s *shakyStore) Delete(ctx context.Context, partition, name string) error {
	return s.do(func() error { return s.Store.Delete(ctx, partition, name) })
}

func (s *shakyStore) Get(ctx context.Context, partition, name string) ([]byte, error) {
	return shaken(s, func() ([]byte, error) { return s.Store.Get(ctx, partition, name) })
}

func (s *shakyStore) List(ctx context.Context, partition, after string, limit int) ([]store.Record, error) {
	return shaken(s, func() ([]store.Record, error) { return s.Store.List(ctx, partition, after, limit) })
}

func (s *shakyStore) PutOnce(ctx context.Context, key string, value []byte) ([]byte, error) {
	s.bytes.Add(int64(len(value)))
	return shaken(s, func() ([]byte, error) { return s.Store.PutOnce(ctx, key, value) })
}

func (s *shakyStore) GetDecision(ctx context.Context, key string) ([]byte, error) {
	return shaken(s, func() ([]byte, error) { return s.Store.GetDecision(ctx, key) })
}

func (s *shakyStore) PutBlob(ctx context.Context, bundle store.Bundle, offset int64, data []byte) error {
	s.bundles.Store(bundle, true)
	return s.Store.PutBlob(ctx, bundle, offset, data)
}

func (s *shakyStore) DeleteBundle(ctx context.Context, bundle store.Bundle) error {
	return s.do(func() error {
		s.bundles.Delete(bundle)
		return s.Store.DeleteBundle(ctx, bundle)
	})
}

func (s *shakyStore) bundleCount() (count int) {
	for range s.bundles.Range {
		count++
	}
	return count
}

func batchOf(values ...int64) *column.Batch {
	return &column.Batch{Rows: len(values), Columns: []*column.Vector{{Type: column.Int, Ints: values}}}
}

func add(ctx context.Context, c *dataset.Catalog, key string, values ...int64) (dataset.Outcome, error) {
	return c.AppendRows(ctx, dataset.Rows{Dataset: "d", Key: key, Schema: numbers, Batch: batchOf(values...)})
}

func mustAdd(t *testing.T, c *dataset.Catalog, values ...int64) *dataset.Version {
	t.Helper()
	outcome, err := add(t.Context(), c, "", values...)
	require.NoError(t, err)
	return outcome.Version
}

var bundleNames atomic.Int64

// commitAsRun writes the change's rows into a bundle, commits them, and lets go of the bundle as a collected run does.
func commitAsRun(ctx context.Context, c *dataset.Catalog, change dataset.Change, values []int64) (dataset.Outcome, error) {
	bundle := store.Bundle{Name: "run-" + batchOf(bundleNames.Add(1)).Columns[0].Describe(0)}
	writer := c.Storage().NewWriter(ctx, bundle.Name, table.Shape{Schema: numbers, Columns: numbers.All()})
	defer writer.Close()
	if err := writer.Write(batchOf(values...)); err != nil {
		return dataset.Outcome{}, err
	}
	part, err := writer.Finish()
	if err != nil {
		return dataset.Outcome{}, err
	}
	change.Dataset, change.Schema = "d", numbers
	change.Part.Extend(*part)
	outcome, err := c.Commit(ctx, change)
	for c.Disown(ctx, bundle) != nil && ctx.Err() == nil {
		runtime.Gosched()
	}
	return outcome, err
}

// scan returns the first column of some pieces.
func scan(ctx context.Context, c *dataset.Catalog, pieces []dataset.Piece) (values []int64, err error) {
	for _, piece := range pieces {
		err = c.Storage().Scan(ctx, numbers, numbers.All(), table.Slice{Chunks: piece.Chunks, Skip: piece.Skip}, func(rows *column.Batch) error {
			values = append(values, rows.Columns[0].Ints...)
			return nil
		})
		if err != nil {
			return nil, err
		}
	}
	return values, nil
}

func valuesOf(t *testing.T, c *dataset.Catalog, number int) []int64 {
	t.Helper()
	v, err := c.Version(t.Context(), "d", number)
	require.NoError(t, err)
	pieces, err := c.Pieces(t.Context(), v, 0)
	require.NoError(t, err)
	values, err := scan(t.Context(), c, pieces)
	require.NoError(t, err)
	return values
}

// compact makes the merges of a version, and returns how many rows it wrote.
func compact(ctx context.Context, c *dataset.Catalog, v *dataset.Version, full bool) (written int, err error) {
	merges, err := c.Merges(ctx, v, full)
	if err != nil {
		return 0, err
	}
	for _, parts := range merges {
		manifests, err := c.Manifests(ctx, parts)
		if err != nil {
			return 0, err
		}
		var pieces []dataset.Piece
		for _, manifest := range manifests {
			pieces = append(pieces, dataset.Piece{Part: manifest})
		}
		values, err := scan(ctx, c, pieces)
		if err == nil {
			_, err = commitAsRun(ctx, c, v.Merge(parts, manifests), values)
		}
		if written += len(values); err != nil {
			return 0, err
		}
	}
	return written, nil
}
