package lookup

import (
	"math/rand/v2"
	"testing"

	"github.com/runnel-etl/runnel/pkg/column"
	"github.com/stretchr/testify/require"
)

func TestPairsAreThoseOfNestedLoops(t *testing.T) {
	const null = -1
	schema := column.Schema{{Name: "key", Type: column.Int.OrNull()}}
	key := column.Key{{Column: 0, Type: schema[0].Type}}
	batchOf := func(values []int) *column.Batch {
		batch := column.NewBatch(schema, schema.All())
		for _, value := range values {
			if batch.Rows++; value == null {
				batch.Columns[0].AppendNull()
			} else {
				batch.Columns[0].AppendInt(int64(value))
			}
		}
		return batch
	}
	random := rand.New(rand.NewPCG(1, 2))
	draw := func(rows, keys int) (values []int) {
		for range rows {
			values = append(values, random.IntN(keys+1)-1)
		}
		return values
	}
	held, found := newIndex(schema, schema.All()), pairs{}
	for round := range 400 {
		keys := 1 + random.IntN(30)
		heldKeys, streamedKeys := draw(random.IntN(60), keys), draw(1+random.IntN(600), keys+3)
		if round%3 == 0 {
			heldKeys = random.Perm(keys)
		}
		var want, got [][2]int32
		for row, value := range streamedKeys {
			for match, other := range heldKeys {
				if value == other && value != null {
					want = append(want, [2]int32{int32(row), int32(match)})
				}
			}
		}
		require.NoError(t, held.load(key, int64(len(heldKeys)), func(visit func(*column.Batch) error) error {
			return visit(batchOf(heldKeys))
		}))
		limit, streamed := 1+random.IntN(1<<random.IntN(11)), random.IntN(2)
		numbers := newKeyFinder(key).each(batchOf(streamedKeys), held.keys.Find)
		require.NoError(t, held.eachPair(numbers, limit, &found, streamed, func() error {
			require.NotEmpty(t, found[left])
			require.LessOrEqual(t, len(found[left]), limit)
			for i, row := range found[streamed] {
				got = append(got, [2]int32{row, found[1-streamed][i]})
			}
			found.keep([]int32{int32(len(found[left]) - 1)}) // As a filter does.
			return nil
		}))
		require.Equal(t, want, got, "round %d", round)
	}
}
