package query_test

import (
	"context"
	"encoding/json"
	"fmt"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/runnel-etl/runnel/pkg/dataset"
	"github.com/runnel-etl/runnel/pkg/query"
	"github.com/runnel-etl/runnel/pkg/script"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// prices has a dataset whose one row is replaced by each setPrice, and a query that returns it.
func prices(t *testing.T, more ...string) *world {
	w := newWorld(t)
	w.setPrice(1)
	w.publish(append(more, "r: prices", "w: {fields: {price: r.price}}")...)
	return w
}

func (w *world) setPrice(price int) {
	w.replace("prices", w.shapeOf("id:int price:int", "by_id=id"), fmt.Sprint("1,", price))
}

// serves requires a state and a reply, of this service and of one that has just started.
func (w *world) serves(state query.State, line string) {
	w.Helper()
	for _, each := range []*world{w.restarted(), w} {
		status := each.status()
		require.Equal(w, state, status.State, status.Problem)
		each.gives("", line)
	}
}

func (w *world) holds() (versions []int) {
	holds, err := w.catalog.Holds(w.Context(), "prices")
	require.NoError(w, err)
	for _, hold := range holds {
		versions = append(versions, hold.Version)
	}
	return versions
}

func TestRollbackStaysUntilLifted(t *testing.T) {
	w, ctx := prices(t), t.Context()
	require.ErrorContains(t, w.RollBack(ctx, "q", nil, ann), "keeps no data from before prices=1")
	w.setPrice(2)
	w.setPrice(3)
	w.serves(query.Current, "3")
	require.NoError(t, w.RollBack(ctx, "q", nil, ann))
	w.setPrice(4)
	w.serves(query.RolledBack, "2")
	w.collect()
	w.publish("r: prices", "w: {fields: {price: r.price * 10}}")
	w.serves(query.RolledBack, "20")
	require.ErrorContains(t, w.RollBack(ctx, "q", nil, ann), "collected")
	require.ErrorIs(t, w.RollBack(ctx, "q", query.Data{"prizes": 1}, ann), query.ErrArgument)
	require.ErrorIs(t, w.Approve(ctx, "q", nil, ann), query.ErrRefused)
	require.Equal(t, []int{2}, w.holds())

	require.NoError(t, w.Resume(ctx, "q", ann))
	w.serves(query.Current, "40")
	require.Empty(t, w.holds())
}

func TestACallOutlivesTheCollectionOfItsSnapshot(t *testing.T) {
	w := prices(t)
	w.setPrice(2)
	w.collect()
	require.Contains(t, w.body(""), `"data":{"prices":2},"more":false,"rows":[{"price":2}]`)
}

func TestRollbackLooksPastACompaction(t *testing.T) {
	w := shop(t)
	w.publish(everyOrder, "p: {group_by: []}", "w: {fields: {n: count()}}")
	w.compact("orders")
	require.NoError(t, w.RollBack(t.Context(), "q", nil, ann))
	w.serves(query.RolledBack, "4")
}

func TestApproval(t *testing.T) {
	w, ctx := prices(t, "new_data: approve"), t.Context()
	w.serves(query.Current, "1")
	w.setPrice(2)
	w.setPrice(3)
	w.serves(query.Waiting, "1")
	require.NoError(t, w.Try(ctx, query.Request{Name: "q"}, nil, func(reply *query.Reply) error {
		require.Contains(t, string(reply.Body), `"price":3`)
		return nil
	}))
	require.NoError(t, w.Approve(ctx, "q", query.Data{"prices": 2}, ann))
	w.serves(query.Waiting, "2")
	w.setPrice(4)
	require.NoError(t, w.Approve(ctx, "q", nil, ann))
	w.collect()
	require.NoError(t, w.RollBack(ctx, "q", nil, ann))
	w.serves(query.RolledBack, "2") // Version 3 was never approved.
	require.ErrorContains(t, w.RollBack(ctx, "q", nil, ann), "name the version")
	require.ErrorContains(t, w.Resume(ctx, "q", ann), "approve")

	w.replace("prices", w.shapeOf("id:int cost:int", "by_id=id"), "1,5")
	require.Contains(t, w.status().Problem, `"r.price"`)
	require.ErrorIs(t, w.Approve(ctx, "q", nil, ann), query.ErrRefused)
	renamed := query.Publication{Script: w.load(queryScript("new_data: approve", "r: prices", "w: {fields: {price: r.cost}}"))}
	_, err := w.Publish(ctx, renamed)
	require.ErrorContains(t, err, `"r.cost"`)
	renamed.LatestData = true
	_, err = w.Publish(ctx, renamed)
	require.NoError(t, err)
	w.serves(query.Current, "5")

	require.NoError(t, w.Unpublish(ctx, "q", ann))
	w.refuses("", query.ErrNotFound, `"q"`)
	require.Empty(t, w.holds())
}

func TestRollingBackCodeServesNoUnapprovedData(t *testing.T) {
	w := prices(t)
	w.publish("new_data: approve", "r: prices", "w: {fields: {price: r.price}}")
	w.setPrice(2)
	w.serves(query.Waiting, "1")
	require.NoError(t, w.RollBackCode(t.Context(), "q", 0, ann))
	w.serves(query.RolledBack, "1")
	require.NoError(t, w.Resume(t.Context(), "q", ann))
	w.serves(query.Current, "2")
}

func TestDataThatDoesNotFitLeavesTheOldServing(t *testing.T) {
	for problem, spoil := range map[string]func(*world){
		`"r.price"`:       func(w *world) { w.replace("prices", w.shapeOf("id:int cost:int", "by_id=id"), "1,5") },
		"would be string": func(w *world) { w.replace("prices", w.shapeOf("id:int price:string", "by_id=id"), "1,5") },
		"would be int?":   func(w *world) { w.replace("prices", w.shapeOf("id:int price:int?", "by_id=id"), "1,5") },
		"has no index":    func(w *world) { w.replace("prices", w.shapeOf("id:int price:int"), "1,5") },
		"has several indexes": func(w *world) {
			w.replace("prices", w.shapeOf("id:int price:int", "by_id=id", "by_price=price"), "1,5")
		},
		"dropped": func(w *world) {
			_, err := w.catalog.Drop(w.Context(), "prices", dataset.Writer{})
			require.NoError(w, err)
		},
	} {
		t.Run(problem, func(t *testing.T) {
			w := prices(t)
			w.setPrice(2)
			spoil(w)
			w.serves(query.Stalled, "2")
			require.Contains(t, w.status().Problem, problem)
			w.collect()
			w.serves(query.Stalled, "2")
			w.setPrice(3)
			w.serves(query.Current, "3")
			require.Empty(t, w.holds())
		})
	}
}

func TestAddedColumnsAndIndexes(t *testing.T) {
	w := prices(t)
	w.publish("r: {dataset: prices, index: by_id}")
	w.gives("", "1,1")
	w.append("prices", w.shapeOf("id:int price:int note:string?", "by_id=id", "by_note=note"), "2,7,new")
	w.status()
	w.gives("", "1,1", "2,7")
	w.restarted().gives("", "1,1", "2,7")
	w.publish("r: {dataset: prices, index: by_id}")
	w.gives("", "1,1,", "2,7,new")
	byNote := []string{"params: {note: {}}", "r: {dataset: prices, index: by_note, key: params.note}"}
	require.ErrorContains(t, w.tryPublish(byNote...), "compact")
	w.compact("prices")
	w.publish(byNote...)
	w.gives("note=new", "2,7,new")
}

func TestAnAddedColumnDoesNotTakeALookedUpFieldsPlace(t *testing.T) {
	w := prices(t)
	w.replace("labels", w.shapeOf("id:int note:string?", "by_id=id"), "1,public")
	lines := []string{"r: prices", "l: {dataset: labels, on: id}"}
	w.publish(lines...)
	w.replace("prices", w.shapeOf("id:int price:int note:string?", "by_id=id"), "1,2,private")
	w.serves(query.Current, "1,2,public")
	w.publish(lines...)
	w.serves(query.Current, "1,2,private,public")
	require.NoError(t, w.RollBackCode(t.Context(), "q", 0, ann))
	w.serves(query.Current, "1,2,public")
}

func TestCodeVersions(t *testing.T) {
	w, ctx := prices(t), t.Context()
	require.ErrorContains(t, w.RollBackCode(ctx, "q", 0, ann), "no code from before version 1")
	w.publish("# Only the layout differs.", "r: 'prices'", "w:", "  fields: {price: r.price}")
	require.Equal(t, 1, w.status().Code)
	w.publish("r: prices", "w: {fields: {price: -r.price}}")
	w.serves(query.Current, "-1")
	require.NoError(t, w.RollBackCode(ctx, "q", 0, ann))
	w.setPrice(2)
	w.serves(query.Current, "2")
	require.NoError(t, w.Unpublish(ctx, "q", ann))
	w.publish("r: prices")
	require.Equal(t, query.Versions{Code: 3, Data: query.Data{"prices": 2}}, w.status().Versions)
	changes, err := w.History(ctx, "q", 4)
	require.NoError(t, err)
	var history []string
	for _, each := range changes {
		history = append(history, fmt.Sprint(each.User, " ", each.Action, " ", each.Code))
	}
	require.Equal(t, []string{"ann publish 3", "ann unpublish 0", "ann rollback 1", "ann publish 2"}, history)
}

func TestOnlyTheQueryIsStored(t *testing.T) {
	w := prices(t)
	for _, source := range []script.Source{
		{URL: "s.yaml", Text: `
params: {password: {}, rate: {type: float}, tag: {}}
nodes: {load: {r: {urls: ["sftp://ann:{password}@host/a.csv"]}}}
queries:
  q:
    params: {on: 1}
    r: prices
    w: {fields: {"a: b": "r.price * {rate} * params.on", "null": "{tag} + '\\d{{x}}é'"}}
`},
		{URL: "s.json", Text: `{"nodes": {"load": {"r": {"urls": ["sftp://ann:{password}@host/a.csv"]}}},
"queries": {"q": {"r": "prices", "max_rows": 5, "w": {"fields": {"a: b": "r.price * {rate}", "null": "'{tag}\\d{' + 'x}é'"}}}}}`},
	} {
		source.Parameters = map[string]any{"password": script.Untyped("hunter2"), "rate": script.Untyped("2.5"), "tag": script.Untyped("t")}
		loaded, diagnostics := script.Load(&source)
		require.NoError(t, diagnostics.Err())
		_, err := w.Publish(t.Context(), query.Publication{Script: loaded})
		require.NoError(t, err)
		require.Contains(t, w.restarted().body(""), `{"a: b":2.5,"null":"t\\d{x}é"}`)
		stored, err := w.store.GetDecision(t.Context(), fmt.Sprint("query/q/code/", w.status().Code))
		require.NoError(t, err)
		require.NotContains(t, string(stored), "hunter2")
	}
}

func TestRivalChangesEachTakeEffectOnce(t *testing.T) {
	w := prices(t, "new_data: approve")
	var rivals sync.WaitGroup
	for price := 2; price < 8; price++ {
		w.setPrice(price)
		rivals.Go(func() { assert.NoError(t, w.restarted().Approve(t.Context(), "q", query.Data{"prices": price}, ann)) })
	}
	rivals.Wait()
	last := w.status().Last
	require.Equal(t, 7, last.Number)
	require.ElementsMatch(t, []int{last.Pinned["prices"], last.Previous["prices"]}, w.holds())
}

// Each append adds one row to each of 20 keys, and each new version of rates holds its own number. So
// a reply shows by itself which versions made it. The cache is too small to hide a collected chunk.
func TestSwitchingCompactingAndCollectingUnderLoad(t *testing.T) {
	w := newWorld(t)
	w.Service = query.New(query.Options{Store: w.store, Registry: registry, CacheBytes: 2000})
	var rowsAt sync.Map
	version, appends := 0, 0
	grow := func() {
		version, appends = version+1, appends+1
		rowsAt.Store(version, 20*appends)
		var events, rates []string
		for key := range 20 {
			events, rates = append(events, fmt.Sprint(key)), append(rates, fmt.Sprint(key, ",", appends))
		}
		w.append("events", w.shapeOf("k:int", "by=k"), events...)
		w.replace("rates", w.shapeOf("k:int rate:int", "by=k"), rates...)
	}
	publish := func(code int) {
		w.publish("r: events", "l: {dataset: rates, on: k}", "p: {group_by: []}",
			fmt.Sprintf("w: {fields: {n: count(), low: min(l.rate), high: max(l.rate), code: %d}}", code))
	}
	grow()
	publish(1)

	ctx, stop := context.WithCancel(t.Context())
	var callers sync.WaitGroup
	defer callers.Wait()
	defer stop()
	var newest atomic.Int64
	answered := make(chan struct{})
	callers.Go(func() { w.Watch(ctx) })
	for range 4 {
		callers.Go(func() {
			for ctx.Err() == nil {
				var reply struct {
					query.Versions
					Rows []struct{ N, Low, High, Code int }
				}
				body, err := w.call("", "")
				if assert.NoError(t, err) && assert.NoError(t, json.Unmarshal([]byte(body), &reply)) {
					rows, _ := rowsAt.Load(reply.Data["events"])
					got := reply.Rows[0]
					assert.Equal(t, []any{rows, reply.Data["rates"], reply.Data["rates"], reply.Code}, []any{got.N, got.Low, got.High, got.Code})
					newest.Store(int64(got.High))
				}
				select {
				case answered <- struct{}{}:
				default:
				}
			}
		})
	}
	for round := 1; round <= 12 && !t.Failed(); round++ {
		if grow(); round%4 == 0 {
			version++
			rowsAt.Store(version, 20*appends)
			w.compact("events")
		}
		if round%3 == 0 {
			publish(1 + round/3)
		}
		w.collect()
		for newest.Load() < int64(appends) && !t.Failed() {
			<-answered
		}
	}
}

func TestADatasetIsReadUntilItsQueryIsUnpublished(t *testing.T) {
	w := prices(t)
	require.ErrorIs(t, w.CheckUnread(w.Context(), "prices"), query.ErrRefused)
	require.NoError(t, w.CheckUnread(w.Context(), "others"))
	require.NoError(t, w.Unpublish(w.Context(), w.status().Name, query.Actor{}))
	require.NoError(t, w.CheckUnread(w.Context(), "prices"))
}
