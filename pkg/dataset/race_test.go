package dataset_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/runnel-etl/runnel/pkg/dataset"
	"github.com/runnel-etl/runnel/pkg/store"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// holding does something with the latest version, which it holds meanwhile.
func holding(ctx context.Context, c *dataset.Catalog, holder string, do func(*dataset.Version) error) error {
	v, err := c.Latest(ctx, "d")
	if err != nil {
		return err
	}
	hold := dataset.Hold{Version: v.Number, Holder: holder}
	if err = c.Hold(ctx, "d", hold); err == nil {
		err = do(v)
	}
	for c.Release(ctx, "d", hold) != nil && ctx.Err() == nil {
		continue
	}
	return err
}

// Rivals send the same keys while others compact, collect without grace and read what is new, on a store that fails.
func TestEveryRowOnceWhateverRacesOrFails(t *testing.T) {
	const senders, keys = 3, 30
	for seed := range uint64(12) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			ctx, s := t.Context(), newStore(seed)
			mustAdd(t, dataset.New(s), -1)
			s.failShare(0.02)
			var sent atomic.Bool
			var sending, others sync.WaitGroup
			want, taken, cursor := []int64{-1}, []int64(nil), 0
			for i := range int64(senders * keys) {
				want = append(want, 2*i, 2*i+1)
			}
			for sender := range int64(2 * senders) {
				sending.Go(func() {
					c := dataset.New(s)
					for i := sender / 2 * keys; i < (sender/2+1)*keys; {
						if _, err := add(ctx, c, fmt.Sprint(i), 2*i, 2*i+1); err == nil {
							i++
						} else if !assert.ErrorIs(t, err, store.ErrUnavailable) {
							return
						}
					}
				})
			}
			repeat := func(do func(*dataset.Catalog) error) {
				others.Go(func() {
					for c := dataset.New(s); !sent.Load(); {
						if err := do(c); !errors.Is(err, store.ErrUnavailable) && !errors.Is(err, dataset.ErrConflict) && !errors.Is(err, dataset.ErrNotFound) {
							assert.NoError(t, err)
						}
					}
				})
			}
			readNew := func(c *dataset.Catalog) error {
				return holding(ctx, c, "reader", func(v *dataset.Version) error {
					pieces, err := c.Pieces(ctx, v, cursor)
					if err != nil {
						return err
					}
					lost, err := c.LostRows(ctx, v, cursor, pieces)
					if assert.False(t, lost); err != nil {
						return err
					}
					values, err := scan(ctx, c, pieces)
					if err == nil {
						taken, cursor = append(taken, values...), v.Changed
					}
					return err
				})
			}
			repeat(readNew)
			for _, name := range []string{"one", "two"} {
				repeat(func(c *dataset.Catalog) error { _, err := c.Collect(ctx, latestOnly); return err })
				repeat(func(c *dataset.Catalog) error {
					return holding(ctx, c, name, func(v *dataset.Version) error { _, err := compact(ctx, c, v, false); return err })
				})
			}
			sending.Wait()
			sent.Store(true)
			others.Wait()
			s.failShare(0)

			c := dataset.New(s)
			require.NoError(t, readNew(c))
			stored := valuesOf(t, c, 0)
			assert.Equal(t, stored, taken, "reading only what is new gives the same rows in the same order")
			assert.Equal(t, want, slices.Sorted(slices.Values(stored)))
		})
	}
}

func TestRivalsMoveACursorOnlyFromWhereItStands(t *testing.T) {
	const last = 40
	ctx, s, cursor := t.Context(), newStore(1), dataset.Cursor{Source: "counter", Name: "c"}
	s.failShare(0.03)
	var rivals sync.WaitGroup
	for rival := range int64(4) {
		rivals.Go(func() {
			for c, next := dataset.New(s), int64(0); next < last; {
				head, err := c.Head(ctx, "d")
				if err != nil {
					continue
				}
				move := dataset.Move{Cursor: cursor}
				move.Position = head.Position(cursor)
				_, _ = fmt.Sscan(string(move.Position), &next)
				var values []int64
				for n := next; n <= next+rival && n < last; n++ {
					values = append(values, n)
				}
				move.To = fmt.Append(nil, next+int64(len(values)))
				_, err = commitAsRun(ctx, c, dataset.Change{Operation: dataset.Append, Moves: []dataset.Move{move}}, values)
				if !errors.Is(err, dataset.ErrConflict) && !errors.Is(err, store.ErrUnavailable) {
					assert.NoError(t, err)
				}
			}
		})
	}
	rivals.Wait()
	s.failShare(0)
	values := valuesOf(t, dataset.New(s), 0)
	require.Len(t, values, last)
	for i, value := range values {
		assert.EqualValues(t, i, value)
	}
}
