// Package store defines the small durable store that all of Runnel stands on.
//
// A back end holds bytes and knows nothing of runs or tables: all logic sits
// above it, written once. Every back end passes the suite in storetest.
//
// Every call is safe for concurrent use and may be repeated. A call that fails
// with ErrUnavailable may still have taken effect, or take effect later.
package store

import (
	"context"
	"errors"
)

// Size limits, chosen to suit Cassandra and its hosted variants. Back ends
// refuse larger values with ErrTooLarge.
const (
	MaxBlobBytes   = 1_000_000
	MaxRecordBytes = 64_000
)

var (
	// ErrNotFound means that nothing is stored under a key, as far as this call can see.
	ErrNotFound = errors.New("not found")
	// ErrUnavailable marks a failure that may pass, such as a timeout or a lost connection.
	ErrUnavailable = errors.New("store unavailable")
	// ErrNotCreated means that the store's tables do not exist yet.
	ErrNotCreated = errors.New("store has not been created")
	// ErrTooLarge means that a value exceeds MaxBlobBytes or MaxRecordBytes.
	ErrTooLarge = errors.New("value too large for the store")
)

// Store is a back end.
type Store interface {
	Blobs
	Records
	Decisions
	Heartbeats
	Close() error
}

// Class separates blobs with different lifetimes and readers.
type Class uint8

const (
	// Data holds the chunks of data tables, and paged plans and manifests.
	Data Class = iota
	// Index holds the chunks of tables laid out by key hash.
	Index
)

// Bundle names the blobs of one writer. Its name is random, matches
// [a-z0-9-]{4,100} and is never reused.
type Bundle struct {
	Class Class  `json:"class,omitempty"`
	Name  string `json:"name"`
}

// Span is a stretch of a bundle, and the memory for it.
type Span struct {
	Offset int64
	Into   []byte
}

// Blobs holds large immutable values. A writer lays a bundle's blobs end to
// end from offset 0, so that a back end may keep the bundle as one file.
type Blobs interface {
	// PutBlob writes one blob, in any order within its bundle. It does not keep data.
	PutBlob(ctx context.Context, bundle Bundle, offset int64, data []byte) error
	// SyncBundle returns once every blob put so far is durable.
	SyncBundle(ctx context.Context, bundle Bundle) error
	// GetBlob fills into, whose length must be the blob's. A blob that is absent or
	// of another length may give ErrNotFound or wrong bytes: callers verify a checksum.
	GetBlob(ctx context.Context, bundle Bundle, offset int64, into []byte) error
	// GetSpans is GetBlob for any stretches of a bundle. A back end that fetches
	// only whole blobs returns errors.ErrUnsupported at once.
	GetSpans(ctx context.Context, bundle Bundle, spans []Span) error
	// DeleteBundle removes all of a bundle's blobs. An absent bundle is no error.
	DeleteBundle(ctx context.Context, bundle Bundle) error
}

// Record is a small value in a partition.
type Record struct {
	Name  string
	Value []byte
}

// WorkList starts the name of a partition whose records come and go without end. Listing it stays
// cheap however many were deleted. In return a deleted record may come back, so it must be only a reminder.
const WorkList = "work/"

// Records holds small values, sorted bytewise by name within a partition.
// Writes to one name from different processes have no defined order.
type Records interface {
	Put(ctx context.Context, partition, name string, value []byte) error
	Get(ctx context.Context, partition, name string) ([]byte, error)
	// List returns up to limit records whose names sort after the given one.
	// A limit of 0 means all.
	List(ctx context.Context, partition, after string, limit int) ([]Record, error)
	Delete(ctx context.Context, partition, name string) error
	DeletePartition(ctx context.Context, partition string) error
}

// Decisions holds values that are written once, whoever races to write them.
type Decisions interface {
	// PutOnce stores value unless the key has one, and returns the value that stands.
	// After a failure, repeating the call settles which one that is.
	PutOnce(ctx context.Context, key string, value []byte) (winner []byte, err error)
	// GetDecision never returns a losing value, but may miss a PutOnce that has not returned.
	GetDecision(ctx context.Context, key string) ([]byte, error)
	// DeleteDecision is for keys that nobody will decide again.
	DeleteDecision(ctx context.Context, key string) error
}

// Heartbeats holds the latest sign of life of each daemon. They need not be
// durable, and a back end drops one that has not been renewed for a minute.
type Heartbeats interface {
	PutHeartbeat(ctx context.Context, daemon string, value []byte) error
	// ListHeartbeats returns one record per daemon, sorted by name.
	ListHeartbeats(ctx context.Context) ([]Record, error)
	DeleteHeartbeat(ctx context.Context, daemon string) error
}
