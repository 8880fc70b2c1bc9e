package query_test

import (
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/runnel-etl/runnel/pkg/column"
	"github.com/runnel-etl/runnel/pkg/dataset"
	"github.com/runnel-etl/runnel/pkg/nodes/nodetest"
	"github.com/runnel-etl/runnel/pkg/query"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// Values at the edges of the key encoding.
var edgeValues = map[string][]any{
	"int":    {int64(math.MinInt64), int64(-1), int64(0), int64(255), int64(256), int64(math.MaxInt64)},
	"string": {"", "\x00", "a", "a\x00", "a\x00b", "a\x01", "ab", "b", "\U0010ffff", strings.Repeat("k", 1100) + "1", strings.Repeat("k", 1100) + "2"},
}

// Whatever an index finds by its bounds, a filter over all its rows must find too, in the same order, before and after compaction.
func TestBoundsAgreeWithAFilter(t *testing.T) {
	for seed := range uint64(120) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) { checkBounds(t, rand.New(rand.NewPCG(seed, 1))) })
	}
}

func pick[T any](random *rand.Rand, choices ...T) T { return choices[random.IntN(len(choices))] }

func checkBounds(t *testing.T, random *rand.Rand) {
	w, names := newWorld(t), []string{"a", "b"}
	types := []string{pick(random, "int", "string"), pick(random, "int", "string")}
	shape := w.shapeOf(fmt.Sprintf("a:%s%s b:%s%s id:int", types[0], pick(random, "", "?"), types[1], pick(random, "", "?")),
		fmt.Sprintf("by=a(%s),b(%s)", pick(random, "asc", "desc"), pick(random, "asc", "desc")))
	for i := range shape.Indexes[0].Key {
		component := &shape.Indexes[0].Key[i]
		component.NullsLast = component.Descending && component.Type.Nullable && pick(random, true, false)
	}
	for part := range 3 {
		rows := column.NewBatch(shape.Schema, shape.Schema.All())
		for ; rows.Rows < 40; rows.Rows++ {
			for i, name := range types {
				if rows.Columns[i].Type.Nullable && random.IntN(6) == 0 {
					rows.Columns[i].AppendNull()
				} else {
					rows.Columns[i].AppendValue(pick(random, edgeValues[name]...))
				}
			}
			rows.Columns[2].AppendInt(int64(40*part + rows.Rows))
		}
		w.commit(dataset.Change{Dataset: "d", Operation: dataset.Append, Shape: shape}, rows)
	}

	equal, typeOf := random.IntN(3), map[string]string{}
	var key, bounds []string
	conditions := []string{"true"}
	for i := range equal {
		typeOf[names[i]], key = types[i], append(key, "params."+names[i])
		conditions = append(conditions, fmt.Sprintf("r.%s == params.%[1]s", names[i]))
	}
	tests := map[string]string{"from": "%s >= %s", "after": "%s > %s", "to": "%s <= %s", "before": "%s < %s", "prefix": "strings.HasPrefix(%s, %s)"}
	for _, bound := range []string{pick(random, "from", "after"), pick(random, "to", "before"), "prefix"} {
		if equal < 2 && (bound != "prefix" || types[equal] == "string") {
			typeOf[bound], bounds = types[equal], append(bounds, fmt.Sprintf(", %s: params.%[1]s", bound))
			conditions = append(conditions, fmt.Sprintf("(is_null(params.%s) || "+tests[bound]+")", bound, "r."+names[equal], "params."+bound))
		}
	}
	parameters := slices.Sorted(maps.Keys(typeOf))
	declared := "params:"
	for _, name := range parameters {
		declared += fmt.Sprintf("\n      %s: {type: '%s?'}", name, typeOf[name])
	}
	var calls []string
	for range 40 {
		values := url.Values{}
		for _, name := range parameters {
			if random.IntN(5) > 1 || len(name) == 1 && random.IntN(5) > 0 {
				values.Set(name, fmt.Sprint(pick(random, edgeValues[typeOf[name]]...)))
			}
		}
		calls = append(calls, values.Encode()+"&format=csv")
	}
	answers := func() (bodies []string) {
		for _, arguments := range calls {
			bodies = append(bodies, w.body(arguments))
		}
		return bodies
	}

	w.publish(declared, fmt.Sprintf("r: {dataset: d, key: [%s]%s}", strings.Join(key, ", "), strings.Join(bounds, "")), justIDs)
	fromParts := answers()
	w.compact("d")
	w.status()
	require.Equal(t, fromParts, answers())
	w.publish(declared, "r: d", "filter: "+strconv.Quote(strings.Join(conditions, " && ")), justIDs)
	require.Equal(t, answers(), fromParts)
}

// A query's lookup and groups must give what nodes give, also across the ends of batches.
func TestAgreesWithNodes(t *testing.T) {
	w, random := newWorld(t), rand.New(rand.NewPCG(1, 2))
	w.chunkBytes = 3000
	var lefts, rights []string
	for id := range 5000 {
		lefts = append(lefts, fmt.Sprintf("%d,%s", id, pick(random, "", strconv.Itoa(random.IntN(400)), strconv.Itoa(random.IntN(400)))))
	}
	for range 1500 {
		rights = append(rights, fmt.Sprintf("%s,%d.%02d", pick(random, "", strconv.Itoa(random.IntN(300)), "7"), random.IntN(100), random.IntN(100)))
	}
	for some := range slices.Chunk(rights, 400) {
		w.append("b", w.shapeOf("k:int? price:decimal2", "by=k"), some...)
	}
	w.append("a", w.shapeOf("id:int k:int?", "by=id"), lefts...)
	for _, joinType := range []string{"left", "inner", "semi", "anti"} {
		price := "l.price"
		if joinType == "semi" || joinType == "anti" {
			price = "r.id"
		}
		lookup := "on: [k], filter: l.price > r.id % 120, join_type: " + joinType
		w.publish("r: a", "l: {dataset: b, "+lookup+"}", "p: {group_by: [{band: r.id % 50}]}",
			strings.ReplaceAll("w: {fields: {n: count(), mean: avg(X), middle: median(X), final: last(X)}}", "X", price))
		text := strings.NewReplacer("LOOKUP", lookup, "PRICE", price).Replace(`
nodes:
  a: {r: {urls: [a.csv], columns: {id: int, k: "int?"}}}
  b: {r: {urls: [b.csv], columns: {k: "int?", price: decimal2}}}
  joined: {r: a, l: {table: b, LOOKUP}, w: {fields: {id: r.id, x: PRICE}}}
  result: {r: joined, p: {group_by: [{band: r.id % 50}]}, w: {fields: {n: count(), mean: avg(r.x), middle: median(r.x), final: last(r.x)}}}
  file: {r: result, w: {url_template: out.csv}}
`)
		files := map[string]string{"a.csv": "id,k\n" + strings.Join(lefts, "\n"), "b.csv": "k,price\n" + strings.Join(rights, "\n")}
		outcome, err := nodetest.Case{Registry: registry, Script: text, Files: files}.Run(t.Context())
		require.NoError(t, err)
		require.ElementsMatch(t, strings.Fields(outcome.Files["out.csv"]), strings.Fields(w.body("format=csv")), joinType)
	}
}

func numbers(w *world, from, to int) {
	var lines []string
	for id := from; id < to; id++ {
		lines = append(lines, fmt.Sprintf("%d,%d,text %d", id, id*7919%100_003, id))
	}
	w.append("numbers", w.shapeOf("id:int n:int text:string", "by_id=id"), lines...)
}

func pointQuery(t testing.TB, rows int) *world {
	w := newWorld(t)
	w.chunkBytes = 32 << 10
	numbers(w, 0, rows)
	w.publish("params: {id: {type: int}}", "r: {dataset: numbers, key: params.id}")
	return w
}

func TestAPointQueryReadsOneChunkOnce(t *testing.T) {
	w := pointQuery(t, 50_000)
	blobs, decisions := w.store.blobs.Load(), w.store.decisions.Load()
	var callers sync.WaitGroup
	for range 8 {
		callers.Go(func() {
			body, err := w.call("id=30000", query.CSV)
			assert.NoError(t, err)
			assert.Contains(t, body, "text 30000")
		})
	}
	callers.Wait()
	require.Equal(t, blobs+1, w.store.blobs.Load())
	require.Equal(t, decisions, w.store.decisions.Load())

	numbers(w, 50_000, 50_010)
	require.Equal(t, query.Data{"numbers": 2}, w.status().Data)
	w.gives("id=30001", "30001,70794,text 30001")
	require.Equal(t, blobs+1, w.store.blobs.Load(), "a new version reuses what is cached")
}

func TestTheCacheIsBounded(t *testing.T) {
	w := pointQuery(t, 50_000)
	reads := func() int64 {
		before := w.store.blobs.Load()
		for id := 0; id < 50_000; id += 500 {
			require.Contains(t, w.body(fmt.Sprint("id=", id)), fmt.Sprintf(`"text %d"`, id))
		}
		return w.store.blobs.Load() - before
	}
	require.Positive(t, reads())
	require.Zero(t, reads())
	w.Service = query.New(query.Options{Store: w.store, Registry: registry, CacheBytes: 300_000})
	reads()
	require.Eventually(t, func() bool { return reads() > 0 }, 5*time.Second, time.Millisecond, "1.5 MB of rows cannot all stay")
}

func BenchmarkPointQuery(b *testing.B) {
	const rows = 1_000_000
	w := pointQuery(b, rows)
	requests := make([]query.Request, 1<<16)
	for i := range requests {
		requests[i] = query.Request{Name: "q", Arguments: fmt.Sprint("id=", rand.IntN(rows))}
		w.body(requests[i].Arguments)
	}
	b.ReportAllocs()
	for i := 0; b.Loop(); i++ {
		if err := w.Call(b.Context(), requests[i%len(requests)], func(*query.Reply) error { return nil }); err != nil {
			b.Fatal(err)
		}
	}
}
