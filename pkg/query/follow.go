package query

import (
	"context"
	"errors"
	"maps"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"
)

// PollInterval is how often a server looks for changes and new data.
const PollInterval = 200 * time.Millisecond

// follower keeps one query's snapshot up to date. Calls read only snapshot, and so never wait for the rest.
type follower struct {
	snapshot atomic.Pointer[Snapshot]

	mutex sync.Mutex
	head  *Change
	code  *code
	// refused is the newest data if that does not fit, and why says why.
	refused Data
	why     error
	// logged is the last failure that the log has.
	logged string
}

// view is a query's state at one moment. A stale snapshot may come with an error.
type view struct {
	head     *Change
	code     *code
	snapshot *Snapshot
}

func (s *Service) serving(name string) *Snapshot {
	if f, found := s.followed.Load(name); found {
		return f.(*follower).snapshot.Load()
	}
	return nil
}

// Watch keeps every published query up to date until ctx ends. While the store is away, each keeps its snapshot.
func (s *Service) Watch(ctx context.Context) {
	ticker := time.NewTicker(PollInterval)
	defer ticker.Stop()
	for ctx.Err() == nil {
		_, _ = s.Snapshots(ctx) // The store logs its outages.
		select {
		case <-ticker.C:
		case <-ctx.Done():
		}
	}
}

// Snapshots brings every published query up to date, and returns those that can be served, by name.
func (s *Service) Snapshots(ctx context.Context) (snapshots []*Snapshot, err error) {
	names, err := s.names(ctx)
	var group errgroup.Group
	group.SetLimit(16)
	for _, name := range names {
		group.Go(func() error {
			_, _ = s.refresh(ctx, name) // It logs its failures.
			return nil
		})
	}
	_ = group.Wait()
	for _, name := range names {
		if snapshot := s.serving(name); snapshot != nil {
			snapshots = append(snapshots, snapshot)
		}
	}
	return snapshots, err
}

// names includes the queries that are no longer published.
func (s *Service) names(ctx context.Context) (names []string, err error) {
	records, err := s.options.Store.List(ctx, listPartition, "", 0)
	for _, record := range records {
		names = append(names, record.Name)
	}
	return names, err
}

func (s *Service) refresh(ctx context.Context, name string) (view, error) {
	caller := ctx
	ctx, cancel := context.WithTimeout(ctx, storeTimeout)
	defer cancel()
	found, known := s.followed.Load(name)
	if !known {
		head, err := s.publishedHead(ctx, name)
		if err != nil {
			return view{}, err
		}
		found, _ = s.followed.LoadOrStore(name, &follower{head: head})
	}
	f := found.(*follower)
	f.mutex.Lock()
	defer f.mutex.Unlock()
	err := s.advance(ctx, name, f)
	if err == nil || errors.Is(err, ErrNotFound) {
		f.logged = ""
	} else if err = failf(ErrNotServed, "the query %q: %v", name, err); err.Error() != f.logged && caller.Err() == nil {
		f.logged = err.Error()
		s.options.Log.Error().Err(err).Msg("a query cannot be brought up to date")
	}
	return view{f.head, f.code, f.snapshot.Load()}, err
}

// advance leaves the snapshot as it is unless it has a better one, or the query is unpublished.
func (s *Service) advance(ctx context.Context, name string, f *follower) error {
	for {
		if err := s.readLog(ctx, name, f); err != nil {
			return err
		}
		snapshot, next, err := s.resolve(ctx, f)
		if err != nil {
			return err
		}
		if next == nil {
			f.snapshot.Store(snapshot)
			return nil
		}
		won, err := s.propose(ctx, name, f.head, next)
		if err != nil {
			return err
		}
		if won && next.Problem != "" {
			s.options.Log.Warn().Str("query", name).Str("problem", next.Problem).Msg("new data does not fit a query, which stays on the old")
		}
	}
}

func (s *Service) readLog(ctx context.Context, name string, f *follower) error {
	head, err := s.head(ctx, name, f.head.Number)
	if err != nil {
		return err
	}
	if !head.published() {
		f.head, f.code = head, nil
		f.snapshot.Store(nil)
		return notPublished(name)
	}
	if f.code != nil && head.ID == f.head.ID {
		return nil
	}
	c, err := s.loadCode(ctx, name, head.Code)
	if err == nil {
		f.head, f.code, f.refused = head, c, nil
	}
	return err
}

// resolve returns the snapshot to serve or else a change, if the log must first say that new data does not fit, or fits again.
func (s *Service) resolve(ctx context.Context, f *follower) (*Snapshot, *Change, error) {
	if !f.head.follows() {
		snapshot, err := s.prepare(ctx, f.code, f.head.Pinned, f.snapshot.Load())
		return snapshot, nil, err
	}
	snapshot, err := s.prepareLatest(ctx, f)
	next := &Change{Code: f.head.Code, LastCode: f.head.LastCode}
	switch stalled := f.head.Problem != ""; {
	case err == nil && stalled:
		next.Action = "recover"
		return nil, next, nil
	case !errors.Is(err, errUnfit):
		return snapshot, nil, err
	case stalled:
		snapshot, err = s.prepare(ctx, f.code, f.head.Pinned, f.snapshot.Load())
		return snapshot, nil, err
	}
	next.Action, next.Problem = "stall", clipProblem(err)
	if next.Pinned, err = s.lastFitting(ctx, f.code, f.refused); err != nil {
		return nil, nil, errors.Join(f.why, err)
	}
	return nil, next, nil
}

func (s *Service) prepareLatest(ctx context.Context, f *follower) (*Snapshot, error) {
	current, known := f.snapshot.Load(), f.refused
	if known == nil && current != nil {
		known = current.Data
	}
	latest, err := s.latest(ctx, f.code.datasets, known)
	if err != nil {
		return nil, err
	}
	if f.refused != nil && maps.Equal(latest, f.refused) {
		return nil, f.why
	}
	snapshot, err := s.prepare(ctx, f.code, latest, current)
	if err == nil && (snapshot != current || f.head.Problem != "") {
		err = s.checkWhole(ctx, latest)
	}
	if f.refused, f.why = nil, err; errors.Is(err, errUnfit) {
		f.refused = latest
	}
	return snapshot, err
}

// lastFitting goes back from some data, a change at a time. So a server that has just started finds what the others serve.
func (s *Service) lastFitting(ctx context.Context, c *code, data Data) (_ Data, err error) {
	for {
		if data, err = s.before(ctx, data); err != nil {
			return nil, err
		}
		if data == nil {
			return nil, errors.New("no earlier data fits either")
		}
		if _, err = s.choose(ctx, c, data, nil); err == nil {
			err = s.checkWhole(ctx, data)
		}
		if !errors.Is(err, errUnfit) {
			return data, err
		}
	}
}
