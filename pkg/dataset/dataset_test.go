package dataset_test

import (
	"bytes"
	"context"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/runnel-etl/runnel/pkg/column"
	"github.com/runnel-etl/runnel/pkg/dataset"
	"github.com/runnel-etl/runnel/pkg/store"
	"github.com/runnel-etl/runnel/pkg/table"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestAKeyAppendsOnce(t *testing.T) {
	s := newStore(0)
	c := dataset.New(s)
	first, err := add(t.Context(), c, "k", 1, 2)
	require.NoError(t, err)
	mustAdd(t, c, 3)
	again, err := add(t.Context(), dataset.New(s), "k", 1, 2)
	require.NoError(t, err)
	assert.True(t, again.Repeated)
	assert.Equal(t, first.Version.Number, again.Version.Number)
	_, err = add(t.Context(), c, "k", 9)
	require.ErrorIs(t, err, dataset.ErrConflict)
	assert.Equal(t, []int64{1, 2, 3}, valuesOf(t, c, 0))
	assert.Equal(t, 2, s.bundleCount(), "refused rows are not left behind")

	_, err = c.Drop(t.Context(), "d", dataset.Writer{})
	require.NoError(t, err)
	_, err = add(t.Context(), c, "k", 9)
	require.NoError(t, err)
	assert.Equal(t, []int64{9}, valuesOf(t, c, 0))
}

func TestCostDoesNotGrowWithHistory(t *testing.T) {
	s := newStore(0)
	c := dataset.New(s)
	cost := func(do func()) int64 {
		before := s.calls.Load()
		do()
		return s.calls.Load() - before
	}
	measure := func(versions int) (calls [4]int64, versionBytes int64) {
		for mustAdd(t, c, 0).Number < versions {
			continue
		}
		cold, before := dataset.New(s), s.bytes.Load()
		var v *dataset.Version
		calls[0] = cost(func() { _, _ = add(t.Context(), c, fmt.Sprint(versions), 7) })
		calls[1] = cost(func() { _, _ = c.Latest(t.Context(), "d") })
		calls[2] = cost(func() { v, _ = cold.Latest(t.Context(), "d") })
		calls[3] = cost(func() {
			pieces, err := cold.Pieces(t.Context(), v, versions-2)
			require.NoError(t, err)
			require.Len(t, pieces, 3)
		})
		return calls, s.bytes.Load() - before
	}
	young, youngBytes := measure(70)
	old, oldBytes := measure(70 + 32*100)
	t.Log("append, poll, cold poll and read:", old, "bytes:", oldBytes)
	assert.Equal(t, young, old)
	assert.EqualValues(t, 2, old[1])
	assert.InDelta(t, youngBytes, oldBytes, 30)
}

func TestCompactionIsTiered(t *testing.T) {
	const appends = 600
	c := dataset.New(newStore(0))
	written := 0
	for i := range int64(appends) {
		v := mustAdd(t, c, i)
		require.LessOrEqual(t, v.Parts.Count(), 7)
		rows, err := compact(t.Context(), c, v, false)
		require.NoError(t, err)
		written += rows
	}
	assert.Less(t, written, 14*appends, "rewriting everything each time would be 300 times")
	assert.IsIncreasing(t, valuesOf(t, c, 0))
}

func TestAPeriodIsReplacedAloneAlsoAfterCompaction(t *testing.T) {
	c := dataset.New(newStore(0))
	write := func(operation dataset.Operation, period string, values ...int64) *dataset.Version {
		outcome, err := commitAsRun(t.Context(), c, dataset.Change{Operation: operation, Period: period}, values)
		require.NoError(t, err)
		return outcome.Version
	}
	write(dataset.Append, "oct", 1)
	write(dataset.Append, "nov", 10)
	write(dataset.Append, "oct", 2)
	before := write(dataset.Append, "nov", 20)
	_, err := compact(t.Context(), c, before, true)
	require.NoError(t, err)
	assert.Equal(t, 2, write(dataset.Replace, "oct", 3).Parts.Count())
	assert.Equal(t, []int64{3, 10, 20}, valuesOf(t, c, 0))
	write(dataset.Replace, "nov")
	assert.Equal(t, []int64{3}, valuesOf(t, c, 0))

	_, err = compact(t.Context(), c, before, true)
	require.ErrorIs(t, err, dataset.ErrConflict, "a late compaction must not bring old rows back")
	write(dataset.Replace, "", 4)
	assert.Equal(t, []int64{4}, valuesOf(t, c, 0))
	assert.Equal(t, []int64{1, 10, 2, 20}, valuesOf(t, c, before.Number))
}

func TestColumnsMayOnlyBeAdded(t *testing.T) {
	c := dataset.New(newStore(0))
	mustAdd(t, c, 1)
	offer := func(vectors map[string]*column.Vector, names ...string) error {
		rows := dataset.Rows{Dataset: "d", Batch: &column.Batch{Rows: 1}}
		for _, name := range names {
			rows.Schema, rows.Batch.Columns = append(rows.Schema, column.Field{Name: name, Type: vectors[name].Type}), append(rows.Batch.Columns, vectors[name])
		}
		_, err := c.AppendRows(t.Context(), rows)
		return err
	}
	both := map[string]*column.Vector{"n": column.Of(column.Int, int64(2)), "s": column.Of(column.String, "x")}
	require.NoError(t, offer(both, "s", "n"))
	require.ErrorContains(t, offer(both, "n"), `the rows lack column "s"`)
	both["n"] = column.Of(column.Float, 2.0)
	require.ErrorContains(t, offer(both, "n", "s"), `column "n" is int in dataset "d", but float in the rows`)

	rows, err := c.Table(t.Context(), "d", 0)
	require.NoError(t, err)
	var got []any
	require.NoError(t, c.Storage().Scan(t.Context(), rows.Schema, rows.Schema.All(), table.Slice{Chunks: rows.Chunks()}, func(batch *column.Batch) error {
		got = append(got, batch.Columns[0].Value(0), batch.Columns[1].Value(0))
		return nil
	}))
	assert.Equal(t, []any{int64(1), nil, int64(2), "x"}, got)

	_, err = commitAsRun(t.Context(), c, dataset.Change{Operation: dataset.Append}, []int64{3})
	require.NoError(t, err, "rows that were planned before the column came have null there")
}

func TestBetweenFindsEveryKeyInFewChunks(t *testing.T) {
	for _, shared := range []int{0, 200, dataset.KeyBoundBytes + 10} {
		c, schema, random := dataset.New(newStore(0)), column.Schema{{Name: "k", Type: column.String}}, rand.New(rand.NewPCG(1, 2))
		shape := dataset.Shape{Schema: schema, Indexes: []dataset.Index{{Name: "k", Key: column.Key{{Type: column.String}}}}}
		_, err := c.Commit(t.Context(), dataset.Change{Dataset: "d", Operation: dataset.Replace, Shape: shape})
		require.NoError(t, err)
		keys, stem := column.NewVector(column.String), strings.Repeat("x", shared)
		for range 3_000_000 / (shared + 40) {
			keys.AppendString(fmt.Sprintf("%s%04d%x", stem, random.IntN(10000), random.Uint64()))
		}
		outcome, err := c.AppendRows(t.Context(), dataset.Rows{Dataset: "d", Schema: schema, Batch: &column.Batch{Rows: keys.Len(), Columns: []*column.Vector{keys}}})
		require.NoError(t, err)
		sorted, err := c.Sorted(t.Context(), outcome.Version, "k")
		require.NoError(t, err)
		require.Greater(t, len(sorted.Parts[0]), 10)
		for i := range 10 {
			prefix, want := keys.Text(i)[:shared+4], 0
			for row := range keys.Len() {
				if bytes.HasPrefix(keys.Text(row), prefix) {
					want++
				}
			}
			chunks := dataset.Between(sorted.Parts[0], prefix, prefix)
			assert.True(t, len(chunks) <= 2 || shared > dataset.KeyBoundBytes)
			require.NoError(t, c.Storage().Scan(t.Context(), schema, schema.All(), table.Slice{Chunks: chunks}, func(rows *column.Batch) error {
				for row := range rows.Rows {
					if bytes.HasPrefix(rows.Columns[0].Text(row), prefix) {
						want--
					}
				}
				return nil
			}))
			assert.Zero(t, want)
		}
	}
}

func TestCollectionKeepsWhatIsRecentHeldOrRestored(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, s := t.Context(), newStore(0)
		c := dataset.New(s)
		collect := func(rule dataset.Rule) {
			_, err := c.Collect(ctx, rule)
			require.NoError(t, err)
		}
		for n := range int64(5) {
			_, err := commitAsRun(ctx, c, dataset.Change{Operation: dataset.Replace}, []int64{n + 1})
			require.NoError(t, err)
			time.Sleep(time.Hour)
		}
		hold := dataset.Hold{Version: 1, Holder: "query q"}
		require.NoError(t, c.Hold(ctx, "d", hold))
		_, err := c.Rollback(ctx, "d", 2, dataset.Writer{})
		require.NoError(t, err)

		collect(dataset.Rule{DryRun: true})
		collect(dataset.Rule{Keep: 4, Grace: time.Hour})
		assert.Equal(t, 5, s.bundleCount(), "nothing goes in a dry run or within the grace period")
		require.ErrorContains(t, c.Hold(ctx, "d", dataset.Hold{Version: 2, Holder: "late"}), "collected")
		collect(dataset.Rule{OlderThan: 90 * time.Minute})
		assert.Equal(t, 4, s.bundleCount(), "version 4 was the latest an hour ago, and 3 was not")
		collect(latestOnly)
		assert.Equal(t, 2, s.bundleCount())
		assert.Equal(t, []int64{1}, valuesOf(t, c, 1))
		assert.Equal(t, []int64{2}, valuesOf(t, c, 0))
		_, err = c.Rollback(ctx, "d", 5, dataset.Writer{})
		require.ErrorIs(t, err, dataset.ErrNotFound)

		_, err = c.Drop(ctx, "d", dataset.Writer{})
		require.ErrorContains(t, err, "held by query q")
		require.NoError(t, c.Release(ctx, "d", hold))
		_, err = c.Drop(ctx, "d", dataset.Writer{})
		require.NoError(t, err)
		collect(dataset.Rule{Keep: 10})
		assert.Zero(t, s.bundleCount())
	})
}

func TestTheClaimOfADeadWriterIsCollected(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newStore(0)
		c := dataset.New(s)
		mustAdd(t, c, 1)
		dies := dataset.Change{Operation: dataset.Append, Confirm: func(context.Context) error { return store.ErrUnavailable }}
		_, err := commitAsRun(t.Context(), c, dies, []int64{2})
		require.Error(t, err)
		for _, want := range []int{3, 3} {
			mustAdd(t, c, 3)
			_, err = c.Collect(t.Context(), latestOnly)
			require.NoError(t, err)
			assert.Equal(t, want, s.bundleCount())
			time.Sleep(2 * time.Hour)
		}
		assert.Equal(t, []int64{1, 3, 3}, valuesOf(t, c, 0))
	})
}

func TestAForgottenVersionIsNotBuiltOn(t *testing.T) {
	s := newStore(0)
	c := dataset.New(s)
	mustAdd(t, c, 1)
	mustAdd(t, c, 2)
	require.NoError(t, s.DeleteDecision(t.Context(), "dataset/d/2"))
	assert.Equal(t, 2, mustAdd(t, c, 3).Number)
	assert.Equal(t, []int64{1, 3}, valuesOf(t, dataset.New(s), 0))
}
