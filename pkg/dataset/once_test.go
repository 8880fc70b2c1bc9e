package dataset_test

import (
	"context"
	"testing"
	"testing/synctest"
	"time"

	"github.com/runnel-etl/runnel/pkg/column"
	"github.com/runnel-etl/runnel/pkg/dataset"
	"github.com/runnel-etl/runnel/pkg/store"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestARollbackRestoresWhichKeysAreUsed(t *testing.T) {
	ctx, c := t.Context(), dataset.New(newStore(0))
	send := func(want ...int64) {
		t.Helper()
		_, err := add(ctx, c, "k", 2)
		require.NoError(t, err)
		assert.Equal(t, want, valuesOf(t, c, 0))
	}
	rollBack := func(number int) {
		_, err := c.Rollback(ctx, "d", number, dataset.Writer{})
		require.NoError(t, err)
	}
	mustAdd(t, c, 1)
	send(1, 2)
	_, err := c.Drop(ctx, "d", dataset.Writer{})
	require.NoError(t, err)
	rollBack(2)
	send(1, 2)
	rollBack(1)
	send(1, 2)
	send(1, 2)
	rollBack(2)
	send(1, 2)
}

func TestARepeatIsKnownAfterAColumnWasAdded(t *testing.T) {
	ctx, c := t.Context(), dataset.New(newStore(0))
	first := dataset.Rows{Dataset: "d", Key: "k", Content: "request", Schema: numbers, Batch: batchOf(1)}
	wide := dataset.Rows{Dataset: "d", Schema: column.Schema{numbers[0], {Name: "m", Type: column.Int}}, Batch: batchOf(2)}
	wide.Batch.Columns = append(wide.Batch.Columns, column.Of(column.Int, int64(3)))
	for _, rows := range []dataset.Rows{first, wide, first} {
		_, err := c.AppendRows(ctx, rows)
		require.NoError(t, err)
	}
	first.Key = "new"
	_, err := c.AppendRows(ctx, first)
	require.ErrorIs(t, err, dataset.ErrInvalid)
	latest, err := c.Latest(ctx, "d")
	require.NoError(t, err)
	assert.EqualValues(t, 2, latest.Rows)
}

// dyingStore lets no call through once a bundle is durable.
type dyingStore struct{ *shakyStore }

func (s dyingStore) SyncBundle(context.Context, store.Bundle) error {
	s.failShare(2)
	return nil
}

func (s dyingStore) Put(ctx context.Context, partition, name string, value []byte) error {
	if s.faults > 0 {
		return store.ErrUnavailable
	}
	return s.shakyStore.Put(ctx, partition, name, value)
}

func (dyingStore) Delete(context.Context, string, string) error     { return store.ErrUnavailable }
func (dyingStore) DeleteBundle(context.Context, store.Bundle) error { return store.ErrUnavailable }

func TestTheRowsOfAnAppendThatDiedAreCollected(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newStore(0)
		c := dataset.New(s)
		mustAdd(t, c, 1)
		_, err := add(t.Context(), dataset.New(dyingStore{s}), "k", 2)
		require.ErrorIs(t, err, store.ErrUnavailable)
		s.failShare(0)
		time.Sleep(2 * time.Hour)
		mustAdd(t, c, 3)
		_, err = c.Collect(t.Context(), latestOnly)
		require.NoError(t, err)
		assert.Equal(t, 2, s.bundleCount())
	})
}
