package query_test

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/runnel-etl/runnel/pkg/node"
	"github.com/runnel-etl/runnel/pkg/query"
	"github.com/runnel-etl/runnel/pkg/script"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestMistakesHaveTheirPlace(t *testing.T) {
	w := shop(t)
	for _, each := range []struct{ text, place, message string }{
		{"r: ordres", "3:8", `the dataset "ordres" does not exist`},
		{"r: orders", "3:8", `"index" is needed`},
		{"r: {dataset: orders, index: by_ib}", "3:33", `did you mean "by_id"?`},
		{"r: {dataset: customers, key: params.nam}|params: {name: {}}", "3:34", `did you mean "name"?`},
		{"r: {dataset: customers, key: 5}", "3:34", `this is int, but the index's field "name" is string`},
		{"r: {dataset: customers, key: \"'a'\", to: \"'b'\"}", "3:45", "no field left"},
		{"r: {dataset: orders, index: by_id, prefix: 1}", "3:48", "a prefix needs a string"},
		{"r: {dataset: orders, index: by_id, from: 1, after: 2}", "3:56", "given twice"},
		{"r: {dataset: orders, index: by_customer, key: [\"'a'\", params.at]}|params: {at: {type: datetime}}", "3:59", "is date"},
		{"r: customers|fitler: r.total > 1", "4:5", `did you mean "filter"?`},
		{"r: customers|filter: r.totl > 1", "4:13", `did you mean "total"?`},
		{"r: customers|filter: r.total", "4:13", "bool is needed"},
		{"r: customers|w: {add: {at: time.Now()}}", "4:19", "default: now"},
		{"r: customers|w: {top: {order: size}}", "4:22", `unknown field "size"`},
		{"r: customers|w: {top: {limit: r.total}}", "4:22", "unknown name"},
		{"r: customers|p: {group_by: [country]}|w: {fields: {name: r.name}}", "5:24", "not in the key"},
		{"r: customers|l: {dataset: orders, index: by_customer}", "4:5", `"on" is missing`},
		{"r: customers|l: {dataset: orders, index: by_id, on: {name: customer}}", "4:40", "the index's first fields"},
		{"r: customers|l: {dataset: orders, index: by_id, on: {name: id}}", "4:45", "r.name is string, but l.id is int"},
		{"r: customers|l: {dataset: customers, on: name(ignore_case)}", "4:33", "lacks this modifier"},
		{"r: customers|l: [{dataset: customers, on: name}, {dataset: customers, on: name}]", "4:41", `cannot be called "l"`},
		{"l: {dataset: customers, on: name}", "3:5", `needs "r"`},
		{"params: {format: csv}|r: customers", "3:14", "choose another name"},
		{"params: {n: {type: integer}}|r: customers|filter: r.total > params.n", "3:24", `unknown type "integer"`},
		{"params: {n: {type: int, default: many}}|r: customers", "3:38", "must be a whole number"},
		{"params: {n: {default: 3, choices: [1, 2]}}|r: customers", "3:27", "must be one of 1, 2"},
		{"params: {n: [a]}|r: customers", "3:14", "cannot be a list"},
		{"desc: Nothing.", "2:3", "at least one field"},
	} {
		err := w.tryPublish(strings.Split(each.text, "|")...)
		if assert.IsType(t, script.Diagnostics{}, err, each.text) {
			assert.Len(t, err, 1, "%s\n%v", each.text, err)
			assert.ErrorContains(t, err, "s.yaml:"+each.place+`: query "q": `, each.text)
			assert.ErrorContains(t, err, each.message, each.text)
		}
	}
	w.refuses("", query.ErrNotFound, `no query "q"`)
}

func TestOneMistakePublishesNothing(t *testing.T) {
	w := shop(t)
	_, err := w.Publish(t.Context(), query.Publication{Script: w.load("queries: {q: {r: customers}, Other: {r: customers}}")})
	require.ErrorContains(t, err, "small letters")
	w.refuses("", query.ErrNotFound, `no query "q"`)
}

func TestCheckNeedsNoStoreForWhatTheScriptWrites(t *testing.T) {
	program, diagnostics := node.Compile(&script.Source{URL: "s.yaml", Directory: t.TempDir(), Text: `
nodes:
  load: {r: {urls: [a.csv], columns: {id: int}}}
  keep: {r: load, w: {dataset: {name: own, indexes: {by_id: id}}}}
queries:
  first: {r: own, filter: r.ib > 1}
  second: {r: customers, filter: r.ib > 1}
`}, node.Options{Registry: registry})
	require.NoError(t, diagnostics.Err())
	diagnostics, err := query.Check(t.Context(), program, registry, nil)
	require.NoError(t, err)
	require.Len(t, diagnostics, 2)
	require.Contains(t, diagnostics[0].Hint, `did you mean "id"?`)
	require.True(t, diagnostics[1].Warning)

	diagnostics, err = query.Check(t.Context(), program, registry, shop(t).Service)
	require.NoError(t, err)
	require.Contains(t, diagnostics[1].Hint, "country")
}

func TestDocument(t *testing.T) {
	w := shop(t)
	w.publish("desc: One order.", "params: {id: {type: int, doc: Its number.}, least: {type: decimal2, default: 1, choices: [1, 2.5]}}", byID)
	snapshots, err := w.Snapshots(t.Context())
	require.NoError(t, err)
	text, err := json.Marshal(query.Document(snapshots))
	require.NoError(t, err)
	for _, part := range []string{
		`"/q/q":{"get":{"description":"One order.","operationId":"q"`,
		`{"description":"Its number.","in":"query","name":"id","required":true,"schema":{"format":"int64","type":"integer"}}`,
		`"required":false,"schema":{"default":1.00,"enum":[1.00,2.50],"format":"decimal","type":"number"}`,
		`"customer":{"type":["string","null"]},"day":{"format":"date","type":"string"}`,
	} {
		require.Contains(t, string(text), part)
	}
}
