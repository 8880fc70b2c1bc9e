// Package cassandra keeps a store in one Cassandra keyspace with a fixed set
// of tables, so that a run issues no DDL.
//
// Reads and writes use LOCAL_QUORUM, and decisions LOCAL_SERIAL. Every process
// that shares a store must therefore use the same datacenter. Nothing is
// retried here: failures that may pass are marked store.ErrUnavailable.
package cassandra

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/gocql/gocql"
	"golang.org/x/sync/semaphore"

	"github.com/runnel-etl/runnel/internal/endpoint"
	"github.com/runnel-etl/runnel/pkg/store"
)

// Store is a store.Store in Cassandra.
type Store struct {
	session   *gocql.Session
	keyspace  string
	blobSlots *semaphore.Weighted

	clock         sync.Mutex
	lastTimestamp int64
}

// Open connects to cassandra://[user:password@]host[:port][,host…]/keyspace[?options].
// If the tables are missing it makes them or, without create, returns store.ErrNotCreated.
func Open(ctx context.Context, url string, create bool) (*Store, error) {
	opened, err := open(ctx, url, create)
	if err != nil {
		return nil, fmt.Errorf("store %s: %w", endpoint.Redact(url), err)
	}
	return opened, nil
}

func open(ctx context.Context, url string, create bool) (*Store, error) {
	settings, err := parseSettings(url)
	if err != nil {
		return nil, endpoint.AddressError{Cause: err}
	}
	nodes := &topology{datacenter: settings.datacenter}
	session, err := endpoint.Await(ctx, func() (*gocql.Session, error) { return connect(settings, nodes) }, (*gocql.Session).Close)
	if err != nil {
		return nil, err
	}
	s := &Store{session: session, keyspace: settings.keyspace, blobSlots: semaphore.NewWeighted(maxBlobsInFlight)}
	err = s.checkFormat(ctx)
	if create && errors.Is(err, store.ErrNotCreated) {
		err = s.create(ctx, settings, nodes)
	}
	if err != nil {
		session.Close()
		return nil, err
	}
	return s, nil
}

// Close implements store.Store.
func (s *Store) Close() error {
	s.session.Close()
	return nil
}

// query prepares a statement, in which "$" stands for the keyspace.
func (s *Store) query(ctx context.Context, statement string, values ...any) *gocql.Query {
	return s.session.Query(strings.Replace(statement, "$", s.keyspace, 1), values...).WithContext(ctx)
}

// write runs a statement that is not a lightweight transaction.
func (s *Store) write(ctx context.Context, statement string, values ...any) error {
	return classify(ctx, s.query(ctx, statement, values...).WithTimestamp(s.timestamp()).Exec())
}

// timestamp keeps this process's writes in order even if its clock is coarse or steps back.
func (s *Store) timestamp() int64 {
	s.clock.Lock()
	defer s.clock.Unlock()
	s.lastTimestamp = max(s.lastTimestamp+1, time.Now().UnixMicro())
	return s.lastTimestamp
}

// classify turns a driver's error into one of the store's.
func classify(ctx context.Context, err error) error {
	switch {
	case err == nil:
		return nil
	case errors.Is(err, gocql.ErrNotFound):
		return store.ErrNotFound
	case ctx.Err() != nil:
		return ctx.Err()
	case errors.Is(err, gocql.ErrSessionClosed), hasCode(err, gocql.ErrCodeSyntax, gocql.ErrCodeInvalid,
		gocql.ErrCodeConfig, gocql.ErrCodeUnauthorized, gocql.ErrCodeCredentials, gocql.ErrCodeProtocol):
		return fmt.Errorf("cassandra: %w", err)
	default:
		// gocql gives many network failures no type, so the permanent ones are listed instead.
		return fmt.Errorf("%w: %w", store.ErrUnavailable, err)
	}
}

func hasCode(err error, codes ...int) bool {
	var refusal gocql.RequestError
	return errors.As(err, &refusal) && slices.Contains(codes, refusal.Code())
}
