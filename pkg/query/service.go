package query

import (
	"cmp"
	"context"
	"errors"
	"sync"

	"github.com/rs/zerolog"
	"github.com/runnel-etl/runnel/pkg/column"
	"github.com/runnel-etl/runnel/pkg/dataset"
	"github.com/runnel-etl/runnel/pkg/node"
	"github.com/runnel-etl/runnel/pkg/store"
	"github.com/runnel-etl/runnel/pkg/table"
)

// Options is what a Service stands on.
type Options struct {
	Store store.Store
	// Registry has the functions that expressions can call.
	Registry *node.Registry
	// Writers, unless nil, lets a query switch at once to all the datasets that one run writes.
	Writers dataset.Writers
	// CacheBytes bounds the decoded chunks that are kept. It is DefaultCacheBytes if 0.
	CacheBytes int64
	// Audit, unless nil, hears of each change.
	Audit func(ctx context.Context, action string, by Actor, detail string) error
	Log   zerolog.Logger
}

// Service publishes the queries of a store and answers them. It is safe for
// concurrent use. Any number of processes may each have one.
type Service struct {
	options  Options
	datasets *dataset.Catalog
	cache    *cache
	// followed holds a *follower for each query that was found to be published.
	followed sync.Map
}

// New returns a service. It makes no call to the store. One that stays up must Watch.
func New(options Options) *Service {
	datasets := dataset.New(options.Store)
	return &Service{options: options, datasets: datasets, cache: newCache(datasets.Storage(), cmp.Or(options.CacheBytes, DefaultCacheBytes))}
}

// CachedBytes returns the size of the chunks that are kept now.
func (s *Service) CachedBytes() int64 { return int64(s.cache.blocks.WeightedSize()) }

// Request is a call to a query.
type Request struct {
	Name string
	// Arguments has the parameters, as a URL's query string does.
	Arguments string
	// Format is that of the reply, unless Arguments names one. It is JSON if empty.
	Format Format
}

// Reply is the answer to a call.
type Reply struct {
	*Snapshot
	Rows *column.Batch
	// More is set if the query's own limit left rows out.
	More   bool
	Format Format
	Body   []byte
}

// Call answers a request. It lends visit the whole reply, or returns an error without calling it.
func (s *Service) Call(ctx context.Context, request Request, visit func(*Reply) error) error {
	const mostAttempts = 5
	snapshot := s.serving(request.Name)
	for attempt := 1; ; attempt++ {
		if snapshot == nil {
			view, err := s.refresh(ctx, request.Name)
			if snapshot = view.snapshot; snapshot == nil {
				return err
			}
		}
		// A collection may have taken a version's chunks since the call began. It has then been superseded.
		err := snapshot.call(ctx, s.cache, request, visit)
		if _, gone := errors.AsType[*table.DamagedError](err); !gone || attempt == mostAttempts {
			return err
		}
		snapshot = nil
	}
}

// Try is Call on other data than is served, such as what waits for approval. A dataset that data leaves out is at its newest.
func (s *Service) Try(ctx context.Context, request Request, data Data, visit func(*Reply) error) error {
	head, err := s.publishedHead(ctx, request.Name)
	if err != nil {
		return err
	}
	c, err := s.loadCode(ctx, request.Name, head.Code)
	if err != nil {
		return err
	}
	latest, err := s.latest(ctx, c.datasets, nil)
	if err != nil {
		return err
	}
	snapshot, err := s.choose(ctx, c, latest, data)
	if err != nil {
		return err
	}
	return snapshot.call(ctx, s.cache, request, visit)
}

// choose returns the snapshot of some data, with the versions that a person asked for in its place.
func (s *Service) choose(ctx context.Context, c *code, data, asked Data) (*Snapshot, error) {
	for name, version := range asked.sorted() {
		if _, reads := data[name]; !reads {
			return nil, failf(ErrArgument, "the query %q does not read a dataset %q. %s", c.name(), name, node.Choices(name, "It reads", c.datasets))
		}
		if version < 1 {
			return nil, failf(ErrArgument, "the dataset %q has no version %d", name, version)
		}
	}
	data = data.with(asked)
	for name, version := range data.sorted() {
		if err := s.datasets.CheckKept(ctx, name, max(version, 1)); err != nil {
			return nil, err
		}
	}
	return s.prepare(ctx, c, data, nil)
}
