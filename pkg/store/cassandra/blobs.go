package cassandra

import (
	"context"
	"errors"
	"slices"

	"github.com/runnel-etl/runnel/pkg/store"
)

const (
	// bucketBytes is how much of a bundle one partition holds.
	bucketBytes = 8 << 20
	// bucketsPerProbe sets the widest hole that DeleteBundle is sure to see past: 120 MiB.
	bucketsPerProbe = 16
	// maxBlobsInFlight keeps one process from queueing more than a node can write before it times out.
	maxBlobsInFlight = 16
)

var chunkTables = [...]string{store.Data: "data_chunks", store.Index: "index_chunks"}

// transfer validates a blob's move and runs it when there is room.
func (s *Store) transfer(ctx context.Context, bundle store.Bundle, offset int64, data []byte, move func(table string) error) error {
	if err := store.CheckBlob(bundle, offset, data); err != nil {
		return err
	}
	if err := s.blobSlots.Acquire(ctx, 1); err != nil {
		return err
	}
	defer s.blobSlots.Release(1)
	return move(chunkTables[bundle.Class])
}

// PutBlob implements store.Blobs.
func (s *Store) PutBlob(ctx context.Context, bundle store.Bundle, offset int64, data []byte) error {
	return s.transfer(ctx, bundle, offset, data, func(table string) error {
		return s.write(ctx, `INSERT INTO $.`+table+` (bundle, bucket, position, data) VALUES (?, ?, ?, ?)`,
			bundle.Name, offset/bucketBytes, offset, notNull(data))
	})
}

// SyncBundle has nothing to do: an acknowledged write is as durable as the cluster makes it.
func (s *Store) SyncBundle(ctx context.Context, _ store.Bundle) error { return ctx.Err() }

// GetSpans implements store.Blobs. CQL cannot select part of a value.
func (s *Store) GetSpans(context.Context, store.Bundle, []store.Span) error {
	return errors.ErrUnsupported
}

// GetBlob implements store.Blobs.
func (s *Store) GetBlob(ctx context.Context, bundle store.Bundle, offset int64, into []byte) error {
	return s.transfer(ctx, bundle, offset, into, func(table string) error {
		blob := into[:0:len(into)] // gocql appends to it, so a blob of the right length lands in place.
		err := s.query(ctx, `SELECT data FROM $.`+table+` WHERE bundle = ? AND bucket = ? AND position = ?`,
			bundle.Name, offset/bucketBytes, offset).Scan(&blob)
		if err == nil && len(blob) != len(into) {
			return store.ErrNotFound
		}
		return classify(ctx, err)
	})
}

// DeleteBundle implements store.Blobs. It deletes from the end, so that a call
// cut short leaves no hole for the next one to stop at.
func (s *Store) DeleteBundle(ctx context.Context, bundle store.Bundle) error {
	if err := bundle.Check(); err != nil {
		return err
	}
	buckets, err := s.findBuckets(ctx, bundle)
	if err != nil {
		return err
	}
	for _, bucket := range slices.Backward(buckets) {
		if err := s.write(ctx, `DELETE FROM $.`+chunkTables[bundle.Class]+` WHERE bundle = ? AND bucket = ?`, bundle.Name, bucket); err != nil {
			return err
		}
	}
	return nil
}

// findBuckets lists a bundle's buckets in order, probing past the last one found until a probe is empty.
func (s *Store) findBuckets(ctx context.Context, bundle store.Bundle) ([]int64, error) {
	var found []int64
	for next := int64(0); ; next = found[len(found)-1] + 1 {
		probe := make([]int64, bucketsPerProbe)
		for i := range probe {
			probe[i] = next + int64(i)
		}
		rows := s.query(ctx, `SELECT DISTINCT bundle, bucket FROM $.`+chunkTables[bundle.Class]+` WHERE bundle = ? AND bucket IN ?`,
			bundle.Name, probe).Iter()
		known := len(found)
		for bucket := int64(0); rows.Scan(nil, &bucket); {
			found = append(found, bucket)
		}
		if err := rows.Close(); err != nil || len(found) == known {
			return found, classify(ctx, err)
		}
		slices.Sort(found)
	}
}
