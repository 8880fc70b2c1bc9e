// Package storetest is the conformance suite that every store back end passes.
//
// The suite uses random keys and removes what it writes, so it can run against
// a store that is in use.
package storetest

import (
	"bytes"
	"context"
	"crypto/rand"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/runnel-etl/runnel/pkg/store"
)

// Run tests a back end through two handles on one store, as two processes would hold.
func Run(t *testing.T, first, second store.Store) {
	s := suite{first: first, second: second}
	t.Run("blobs come back from any order of writing", s.blobsInAnyOrder)
	t.Run("absent blobs are not found", s.absentBlobs)
	t.Run("deleting a bundle spares others", s.deleteBundle)
	t.Run("records", s.records)
	t.Run("records sort bytewise", s.listOrder)
	t.Run("long lists", s.longLists)
	t.Run("decisions", s.decisions)
	t.Run("racers agree on a decision", s.racingDecisions)
	t.Run("heartbeats", s.heartbeats)
	t.Run("values are empty, large or reused", s.values)
	t.Run("invalid calls are refused for good", s.refusals)
	t.Run("an ended context fails a call", s.endedContext)
}

type suite struct {
	first, second store.Store
}

// RandomName returns a name that suits a bundle, a key or a keyspace.
func RandomName() string { return "test" + strings.ToLower(rand.Text()) }

func randomBytes(length int) []byte {
	data := make([]byte, length)
	_, _ = rand.Read(data) // It never fails.
	return data
}

// newKey returns an unused key, and removes whatever the test stores under it.
func (s suite) newKey(t *testing.T) string {
	key := RandomName()
	t.Cleanup(func() {
		ctx := context.Background()
		assert.NoError(t, s.first.DeletePartition(ctx, key))
		assert.NoError(t, s.first.DeleteDecision(ctx, key))
		assert.NoError(t, s.first.DeleteHeartbeat(ctx, key))
	})
	return key
}

func (s suite) values(t *testing.T) {
	ctx := t.Context()
	for _, want := range [][]byte{nil, {}, {0}, randomBytes(store.MaxRecordBytes)} {
		key, buffer := s.newKey(t), bytes.Clone(want)
		require.NoError(t, s.first.Put(ctx, key, "name", buffer))
		winner, err := s.first.PutOnce(ctx, key, buffer)
		require.NoError(t, err)
		clear(buffer)
		assert.Equal(t, string(want), string(winner))

		for _, read := range []func() ([]byte, error){
			func() ([]byte, error) { return s.second.Get(ctx, key, "name") },
			func() ([]byte, error) { return s.second.GetDecision(ctx, key) },
			func() ([]byte, error) { return s.second.PutOnce(ctx, key, []byte("late")) },
		} {
			for range 2 {
				got, err := read()
				require.NoError(t, err)
				assert.Equal(t, string(want), string(got))
				clear(got)
			}
		}
	}
}

func (s suite) refusals(t *testing.T) {
	ctx, key, bundle := t.Context(), s.newKey(t), s.newBundle(t, store.Data)
	large := make([]byte, store.MaxRecordBytes+1)
	assert.ErrorIs(t, s.first.PutBlob(ctx, bundle, 0, make([]byte, store.MaxBlobBytes+1)), store.ErrTooLarge)
	assert.ErrorIs(t, s.first.Put(ctx, key, "name", large), store.ErrTooLarge)
	assert.ErrorIs(t, s.first.Put(ctx, key, strings.Repeat("n", store.MaxKeyBytes+1), nil), store.ErrTooLarge)
	assert.ErrorIs(t, s.first.PutHeartbeat(ctx, key, large), store.ErrTooLarge)
	assert.ErrorIs(t, errorOf(s.first.PutOnce(ctx, key, large)), store.ErrTooLarge)

	for i, err := range []error{
		s.first.Put(ctx, "", "name", nil),
		s.first.Put(ctx, key, "", nil),
		errorOf(s.first.PutOnce(ctx, "", nil)),
		s.first.PutBlob(ctx, bundle, -1, []byte{1}),
		s.first.PutBlob(ctx, store.Bundle{Name: "../" + key}, 0, []byte{1}),
		s.first.PutBlob(ctx, store.Bundle{Class: 9, Name: key}, 0, []byte{1}),
		s.first.GetBlob(ctx, store.Bundle{Class: 9, Name: key}, 0, []byte{1}),
		s.first.DeleteBundle(ctx, store.Bundle{Name: "../" + key}),
	} {
		assert.Error(t, err, "call %d", i)
		assert.NotErrorIs(t, err, store.ErrUnavailable, "call %d", i)
	}
}

func (s suite) endedContext(t *testing.T) {
	key, bundle := s.newKey(t), s.newBundle(t, store.Data)
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	for i, err := range []error{
		s.first.PutBlob(ctx, bundle, 0, []byte{1}),
		s.first.GetBlob(ctx, bundle, 0, []byte{1}),
		s.first.Put(ctx, key, "name", nil),
		errorOf(s.first.Get(ctx, key, "name")),
		errorOf(s.first.List(ctx, key, "", 0)),
		errorOf(s.first.PutOnce(ctx, key, nil)),
	} {
		assert.ErrorIs(t, err, context.Canceled, "call %d", i)
	}
}

func errorOf[T any](_ T, err error) error { return err }

func numbered(i int) string { return fmt.Sprintf("%05d", i) }
