package store

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/cenkalti/backoff/v5"
)

// Retrying returns a store that repeats each call failing with ErrUnavailable,
// with backoff, until the call's context ends. The error is then both the
// context's and the last failure. onOutage, unless nil, hears of each failure
// that will be retried, possibly from many goroutines at once.
func Retrying(inner Store, onOutage func(error)) Store {
	return &retrying{inner: inner, onOutage: onOutage}
}

type retrying struct {
	inner    Store
	onOutage func(error)
}

func retry[T any](ctx context.Context, r *retrying, call func() (T, error)) (T, error) {
	var outage error
	pauses := &backoff.ExponentialBackOff{
		InitialInterval: 10 * time.Millisecond, MaxInterval: time.Second, Multiplier: 2, RandomizationFactor: 0.5,
	}
	result, err := backoff.Retry(ctx, func() (T, error) {
		result, err := call()
		if !errors.Is(err, ErrUnavailable) {
			return result, backoff.Permanent(err)
		}
		outage = err
		if r.onOutage != nil && ctx.Err() == nil {
			r.onOutage(err)
		}
		return result, err
	}, backoff.WithBackOff(pauses), backoff.WithMaxElapsedTime(0))
	if err != nil && outage != nil && ctx.Err() != nil {
		return result, fmt.Errorf("%w: %w", ctx.Err(), outage)
	}
	return result, err
}

func (r *retrying) do(ctx context.Context, call func() error) error {
	_, err := retry(ctx, r, func() (struct{}, error) { return struct{}{}, call() })
	return err
}

func (r *retrying) PutBlob(ctx context.Context, bundle Bundle, offset int64, data []byte) error {
	return r.do(ctx, func() error { return r.inner.PutBlob(ctx, bundle, offset, data) })
}

func (r *retrying) SyncBundle(ctx context.Context, bundle Bundle) error {
	return r.do(ctx, func() error { return r.inner.SyncBundle(ctx, bundle) })
}

func (r *retrying) GetBlob(ctx context.Context, bundle Bundle, offset int64, into []byte) error {
	return r.do(ctx, func() error { return r.inner.GetBlob(ctx, bundle, offset, into) })
}

func (r *retrying) GetSpans(ctx context.Context, bundle Bundle, spans []Span) error {
	return r.do(ctx, func() error { return r.inner.GetSpans(ctx, bundle, spans) })
}

func (r *retrying) DeleteBundle(ctx context.Context, bundle Bundle) error {
	return r.do(ctx, func() error { return r.inner.DeleteBundle(ctx, bundle) })
}

func (r *retrying) Put(ctx context.Context, partition, name string, value []byte) error {
	return r.do(ctx, func() error { return r.inner.Put(ctx, partition, name, value) })
}

func (r *retrying) Get(ctx context.Context, partition, name string) ([]byte, error) {
	return retry(ctx, r, func() ([]byte, error) { return r.inner.Get(ctx, partition, name) })
}

func (r *retrying) List(ctx context.Context, partition, after string, limit int) ([]Record, error) {
	return retry(ctx, r, func() ([]Record, error) { return r.inner.List(ctx, partition, after, limit) })
}

func (r *retrying) Delete(ctx context.Context, partition, name string) error {
	return r.do(ctx, func() error { return r.inner.Delete(ctx, partition, name) })
}

func (r *retrying) DeletePartition(ctx context.Context, partition string) error {
	return r.do(ctx, func() error { return r.inner.DeletePartition(ctx, partition) })
}

func (r *retrying) PutOnce(ctx context.Context, key string, value []byte) ([]byte, error) {
	return retry(ctx, r, func() ([]byte, error) { return r.inner.PutOnce(ctx, key, value) })
}

func (r *retrying) GetDecision(ctx context.Context, key string) ([]byte, error) {
	return retry(ctx, r, func() ([]byte, error) { return r.inner.GetDecision(ctx, key) })
}

func (r *retrying) DeleteDecision(ctx context.Context, key string) error {
	return r.do(ctx, func() error { return r.inner.DeleteDecision(ctx, key) })
}

func (r *retrying) PutHeartbeat(ctx context.Context, daemon string, value []byte) error {
	return r.do(ctx, func() error { return r.inner.PutHeartbeat(ctx, daemon, value) })
}

func (r *retrying) ListHeartbeats(ctx context.Context) ([]Record, error) {
	return retry(ctx, r, func() ([]Record, error) { return r.inner.ListHeartbeats(ctx) })
}

func (r *retrying) DeleteHeartbeat(ctx context.Context, daemon string) error {
	return r.do(ctx, func() error { return r.inner.DeleteHeartbeat(ctx, daemon) })
}

func (r *retrying) Close() error { return r.inner.Close() }
