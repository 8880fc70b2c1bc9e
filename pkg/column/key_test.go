package column_test

import (
	"bytes"
	"cmp"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/runnel-etl/runnel/internal/columntest"
	"github.com/runnel-etl/runnel/pkg/column"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func randomKey(random *rand.Rand) column.Key {
	key := make(column.Key, 1+random.IntN(3))
	for i := range key {
		position := random.IntN(len(columntest.Schema))
		key[i] = column.Component{Column: position, Type: columntest.Schema[position].Type, Descending: random.IntN(2) == 0}
	}
	return key
}

func compareRows(key column.Key, batch *column.Batch, a, b int) int {
	for _, component := range key {
		v := batch.Columns[component.Column]
		var order int
		switch {
		case v.Nulls.Has(a) && v.Nulls.Has(b):
		case v.Nulls.Has(a):
			order = 1
		case v.Nulls.Has(b):
			order = -1
		case v.Type.Kind == column.KindString:
			order = bytes.Compare(v.Text(a), v.Text(b))
		case v.Type.Kind == column.KindFloat:
			order = cmp.Compare(v.Floats()[a], v.Floats()[b])
		default:
			order = cmp.Compare(v.Ints[a], v.Ints[b])
		}
		if component.Descending {
			order = -order
		}
		if order != 0 {
			return order
		}
	}
	return 0
}

func TestSortingEncodedKeysIsAStableSortByValue(t *testing.T) {
	var sorter column.Sorter
	for seed := range uint64(300) {
		random := rand.New(rand.NewPCG(seed, 1))
		batch, key := columntest.Batch(random, columntest.Schema, random.IntN(600)), randomKey(random)
		want := make([]int32, batch.Rows)
		for row := range want {
			want[row] = int32(row)
		}
		slices.SortStableFunc(want, func(a, b int32) int { return compareRows(key, batch, int(a), int(b)) })
		require.True(t, slices.Equal(want, sorter.Sort(key.NewEncoder().Encode(batch))), "seed %d", seed)
	}
}

func TestWhichValuesAreOneKey(t *testing.T) {
	long := strings.Repeat("x", 64)
	for _, c := range []struct {
		key   string
		a, b  any
		equal bool
	}{
		{"text", long + "a", long + "b", false},
		{"text", "cafe", "café", false},
		{"text", "a", "a ", false},
		{"text(case_sensitive)", "a", "A", false},
		{"text(ignore_case)", "straße é", "STRAßE É", true},
		{"text(ignore_case)", "e", "É", false},
		{"text(64)", long + "a", long + "b", true},
		{"text(64)", "cafe", "café ", true},
		{"text(4)", "123456789012345a", "123456789012345b", false},
		{"text(4)", "1234567890123456a", "1234567890123456b", true},
		{"text(128, ignore_case, desc)", "cafe", "CAFÉ", true},
		{"real", 0.0, math.Copysign(0, -1), true},
		{"real", math.NaN(), -math.NaN(), true},
		{"money", int64(999999999999999998), int64(999999999999999999), false},
	} {
		key, err := column.ParseKey(c.key, columntest.Schema)
		require.NoError(t, err)
		batch := &column.Batch{Rows: 2, Columns: make([]*column.Vector, len(columntest.Schema))}
		batch.Columns[key[0].Column] = column.Of(key[0].Type, c.a, c.b)
		keys := key.NewEncoder().Encode(batch)
		assert.Equal(t, c.equal, keys.View(0) == keys.View(1), "%s: %v and %v", c.key, c.a, c.b)
	}
}

func TestParseKeyNamesTheMistake(t *testing.T) {
	for text, want := range map[string]string{
		"":                   "expected field",
		"text,":              "expected field",
		"text(asc":           "expected field",
		"txt":                `unknown field "txt"`,
		"text(up)":           `unknown modifier "up"`,
		"whole(ignore_case)": "only to strings",
		"text(1025)":         "over 1024",
	} {
		_, err := column.ParseKey(text, columntest.Schema)
		assert.ErrorContains(t, err, want, text)
	}
}

// Tables are laid out by these hashes, so a change would lose rows of stored tables in lookups.
func TestKeyHashesAreFixed(t *testing.T) {
	batch := &column.Batch{Rows: 1, Columns: []*column.Vector{column.Of(column.String, "a"), column.Of(column.Int, int64(1))}}
	key, err := column.ParseKey("text,whole", columntest.Schema)
	require.NoError(t, err)
	keys := key.NewEncoder().Encode(batch)
	assert.Equal(t, "a\x00\x00\x80\x00\x00\x00\x00\x00\x00\x01", keys.View(0))
	assert.Equal(t, []uint64{0x567f97c6d36a1654}, column.HashKeys(batch.Columns[0], nil))
}

func TestKeyTableAgreesWithAMap(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	for _, hashMask := range []uint64{math.MaxUint64, 3} { // The second makes nearly all hashes collide.
		var table column.KeyTable
		table.Reset(0)
		numbers := map[string]int32{}
		for range 20 {
			keys := column.NewVector(column.String)
			var known, want []int32
			for range 300 {
				key := make([]byte, random.IntN(20))
				if len(key) > 0 {
					key[random.IntN(len(key))] = byte(random.IntN(3) * 0x7f)
				}
				keys.AppendText(key)
				number, found := numbers[string(key)]
				if !found {
					number = int32(len(numbers))
					numbers[string(key)] = number
				}
				if want = append(want, number); int(number) >= table.Len() {
					number = -1
				}
				known = append(known, number)
			}
			hashes := column.HashKeys(keys, nil)
			for i := range hashes {
				hashes[i] &= hashMask
			}
			require.Equal(t, known, table.Find(keys, hashes, nil))
			require.Equal(t, want, table.Add(keys, hashes, nil))
		}
	}
}

func TestAddUnhashedAgreesWithAdd(t *testing.T) {
	for seed := range uint64(50) {
		random := rand.New(rand.NewPCG(seed, 5))
		distinct, longRarity := 1+random.IntN(1<<random.IntN(12)), 1+random.IntN(5000)
		var hashed, unhashed column.KeyTable
		hashed.Reset(0)
		unhashed.Reset(random.IntN(2000))
		for range 8 {
			keys := column.NewVector(column.String)
			for range random.IntN(4) * random.IntN(300) {
				key := strings.TrimLeft(strconv.Itoa(random.IntN(distinct)), "0")
				if random.IntN(longRarity) == 0 {
					key += strings.Repeat("\x00", 13)
				}
				keys.AppendString(key)
			}
			hashes := column.HashKeys(keys, nil)
			want := hashed.Add(keys, hashes, nil)
			require.Equal(t, want, unhashed.AddUnhashed(keys, nil), "seed %d", seed)
			require.Equal(t, want, unhashed.Find(keys, hashes, nil), "seed %d", seed)
		}
	}
}

func TestCountedKeysSpreadOverBothHalvesOfTheHash(t *testing.T) {
	const rows = 1 << 16
	for _, step := range []int64{1, 1000, 1 << 20, 1 << 40} {
		numbers := column.NewVector(column.Int)
		for i := range int64(rows) {
			numbers.AppendInt(i * step)
		}
		keys := column.Key{{Type: column.Int}}.NewEncoder().Encode(&column.Batch{Rows: rows, Columns: []*column.Vector{numbers}})
		var top, bottom [64]int
		for _, hash := range column.HashKeys(keys, nil) {
			top[hash>>58]++
			bottom[hash%64]++
		}
		for _, count := range append(top[:], bottom[:]...) {
			require.InDelta(t, rows/64, count, 160, "step %d", step)
		}
	}
}

func TestABatchOfKeysEncodesAsItsRowsDo(t *testing.T) {
	optional := column.String
	optional.Nullable = true
	schema := column.Schema{{Type: column.String}, {Type: optional}, {Type: column.Int}, {Type: column.Float}, {Type: column.String}}
	for seed := range uint64(300) {
		random := rand.New(rand.NewPCG(seed, 7))
		batch := column.NewBatch(schema, schema.All())
		for batch.Rows = 0; batch.Rows < int(seed); batch.Rows++ {
			for _, v := range batch.Columns {
				if v.Type.Kind == column.KindString {
					v.AppendString(strings.Repeat(string(rune('a'+random.IntN(26))), random.IntN(1+random.IntN(50))))
				} else {
					v.AppendInt(int64(random.Uint64()))
				}
			}
		}
		var key column.Key
		for _, position := range random.Perm(len(schema))[:1+random.IntN(len(schema))] {
			own := schema[position].Type
			key = append(key, column.Component{Column: position, Type: own, Descending: own.Kind != column.KindString && random.IntN(2) == 0})
		}
		keys, single := key.NewEncoder().Encode(batch), key.NewEncoder()
		hashes := column.HashKeys(keys, nil)
		require.Len(t, hashes, batch.Rows)
		for row := range batch.Rows {
			want := string(single.EncodeRow(batch, row))
			require.Equal(t, want, keys.View(row), "seed %d", seed)
			require.Equal(t, column.HashKeys(column.Of(column.String, want), nil)[0], hashes[row], "seed %d", seed)
		}
	}
}
