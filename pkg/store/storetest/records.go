package storetest

import (
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"github.com/runnel-etl/runnel/pkg/store"
)

func (s suite) names(t *testing.T, partition, after string, limit int) []string {
	records, err := s.second.List(t.Context(), partition, after, limit)
	require.NoError(t, err)
	var names []string
	for _, record := range records {
		names = append(names, record.Name)
		assert.Equal(t, record.Name, string(record.Value))
	}
	return names
}

func (s suite) records(t *testing.T) {
	ctx, partition, other := t.Context(), s.newKey(t), s.newKey(t)
	assert.ErrorIs(t, errorOf(s.first.Get(ctx, partition, "a")), store.ErrNotFound)
	require.NoError(t, s.first.Put(ctx, other, "a", []byte("a")))
	require.NoError(t, s.first.Put(ctx, partition, "b", []byte("b")))

	// One process's writes apply in order, however fast they follow each other.
	for i := range 20 {
		require.NoError(t, s.first.Put(ctx, partition, "a", []byte(numbered(99-i))))
		got, err := s.second.Get(ctx, partition, "a")
		require.NoError(t, err)
		require.Equal(t, numbered(99-i), string(got))
	}
	for range 2 {
		require.NoError(t, s.first.Delete(ctx, partition, "a"))
	}
	assert.ErrorIs(t, errorOf(s.second.Get(ctx, partition, "a")), store.ErrNotFound)
	assert.Equal(t, []string{"b"}, s.names(t, partition, "", 0))

	require.NoError(t, s.first.DeletePartition(ctx, partition))
	assert.Empty(t, s.names(t, partition, "", 0))
	assert.Equal(t, []string{"a"}, s.names(t, other, "", 0))
	require.NoError(t, s.first.Put(ctx, partition, "b", []byte("b")))
	assert.Equal(t, []string{"b"}, s.names(t, partition, "", 0), "a deleted partition can be used again")
}

func (s suite) listOrder(t *testing.T) {
	partition := s.newKey(t)
	names := []string{"\x00", "'; --", "10", "9", "B", "a", "a\x00b", "a/b", strings.Repeat("z", store.MaxKeyBytes), "é", "\xff"}
	for _, name := range slices.Backward(names) {
		require.NoError(t, s.first.Put(t.Context(), partition, name, []byte(name)))
	}
	assert.Equal(t, names, s.names(t, partition, "", 0))
	assert.Equal(t, names[:2], s.names(t, partition, "", 2))
	assert.Equal(t, names[6:8], s.names(t, partition, "a", 2))
	assert.Equal(t, names[5:], s.names(t, partition, "C", 100))
	assert.Empty(t, s.names(t, partition, "\xff", 0))
}

func (s suite) longLists(t *testing.T) {
	partition := s.newKey(t)
	var names []string
	var writers errgroup.Group
	writers.SetLimit(16)
	for i := range 700 {
		name := numbered(i)
		names = append(names, name)
		writers.Go(func() error { return s.first.Put(t.Context(), partition, name, []byte(name)) })
	}
	require.NoError(t, writers.Wait())
	assert.Equal(t, names, s.names(t, partition, "", 0))
	assert.Equal(t, names[10:610], s.names(t, partition, names[9], 600))
}

func (s suite) decisions(t *testing.T) {
	ctx, key := t.Context(), s.newKey(t)
	assert.ErrorIs(t, errorOf(s.first.GetDecision(ctx, key)), store.ErrNotFound)
	for _, value := range []string{"first", "first", "second"} {
		winner, err := s.first.PutOnce(ctx, key, []byte(value))
		require.NoError(t, err)
		assert.Equal(t, "first", string(winner))
	}
	for range 2 {
		require.NoError(t, s.second.DeleteDecision(ctx, key))
	}
	assert.ErrorIs(t, errorOf(s.first.GetDecision(ctx, key)), store.ErrNotFound)
}

func (s suite) racingDecisions(t *testing.T) {
	handles := []store.Store{store.Retrying(s.first, nil), store.Retrying(s.second, nil)}
	for range 5 {
		key := s.newKey(t)
		winners := make([][]byte, 8)
		var racers errgroup.Group
		for i := range winners {
			racers.Go(func() (err error) {
				winners[i], err = handles[i%2].PutOnce(t.Context(), key, []byte{byte(i)})
				return err
			})
		}
		require.NoError(t, racers.Wait())
		stands, err := s.first.GetDecision(t.Context(), key)
		require.NoError(t, err)
		require.Len(t, stands, 1)
		assert.Equal(t, slices.Repeat([][]byte{stands}, len(winners)), winners)
	}
}

func (s suite) heartbeats(t *testing.T) {
	ctx, daemons := t.Context(), []string{s.newKey(t), s.newKey(t)}
	slices.Sort(daemons)
	ours := func() []store.Record {
		records, err := s.second.ListHeartbeats(ctx)
		require.NoError(t, err)
		return slices.DeleteFunc(records, func(r store.Record) bool { return !slices.Contains(daemons, r.Name) })
	}
	require.NoError(t, s.first.PutHeartbeat(ctx, daemons[1], []byte("old")))
	require.NoError(t, s.first.PutHeartbeat(ctx, daemons[1], []byte("new")))
	require.NoError(t, s.first.PutHeartbeat(ctx, daemons[0], []byte("only")))
	want := []store.Record{{Name: daemons[0], Value: []byte("only")}, {Name: daemons[1], Value: []byte("new")}}
	assert.Equal(t, want, ours())
	require.NoError(t, s.first.DeleteHeartbeat(ctx, daemons[0]))
	assert.Equal(t, want[1:], ours())
}

// HeartbeatsExpire tests, in virtual time, an empty back end that goes by its process's clock.
func HeartbeatsExpire(t *testing.T, backEnd store.Store) {
	synctest.Test(t, func(t *testing.T) {
		for _, daemon := range []string{"dead", "alive"} {
			require.NoError(t, backEnd.PutHeartbeat(t.Context(), daemon, []byte{1}))
			time.Sleep(store.HeartbeatLifetime * 2 / 3)
		}
		records, err := backEnd.ListHeartbeats(t.Context())
		require.NoError(t, err)
		assert.Equal(t, []store.Record{{Name: "alive", Value: []byte{1}}}, records)
	})
}
