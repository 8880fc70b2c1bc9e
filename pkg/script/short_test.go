package script_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/runnel-etl/runnel/pkg/script"
)

func TestKeysImplyTheKind(t *testing.T) {
	for keys, kind := range map[string]string{
		`r: {urls: [a.csv]}`:                      "file_table",
		`r: t, w: {url_template: a.csv}`:          "table_file",
		`r: [t, t], w: {url_template: a.xlsx}`:    "table_file",
		`r: t, l: {table: t, on: id}`:             "table_lookup_table",
		`r: t, p: {distinct: [id]}`:               "distinct_table",
		`r: t, p: {tag: a, first_match: []}`:      "tag_and_denormalize",
		`r: t, p: {tag_field_name: a}`:            "tag_and_denormalize",
		`r: t, p: {calculated_fields: {}}`:        "py_calc",
		`r: t, p: {group_by: []}`:                 "group_by",
		`r: t, p: {sample: 5}`:                    "sample",
		`r: t, p: {window: {}}`:                   "window",
		`r: {tables: [t, t]}`:                     "union",
		`r: t`:                                    "table_table",
		`r: t, type: mine, p: {group_by: [id]}`:   "mine",
		`r: t, custom_proc_type: mine, p: {a: 1}`: "mine",
	} {
		node := load(t, "nodes: {t: {r: {urls: [t.csv]}}, system_out: {"+keys+"}}").Node("system_out")
		assert.Equal(t, kind, node.Kind.Value, keys)
		assert.True(t, node.Short, keys)
		assert.Equal(t, kind != "table_file", node.Table.Value == "system_out", keys)
	}
	assert.False(t, load(t, "nodes: {t: {type: file_table, r: {urls: [t.csv]}}}").Node("t").Short)
}

func TestInputsAndReferences(t *testing.T) {
	loaded := load(t, `
notify: {webhook: chat}
nodes:
  gate:
    start_policy: manual
    r: a.rejects
    l: {table: b, on: [id, {day: date}]}
    when: count(c) > 0 && 'd.x' != time.Format(time.Now(), "d.x")
    checks:
      - {assert: "sum(gate.n) == sum(a.n) + max(a.rejects.line) + r.n + a.m", message: see d.x}
      - {references: b.id}
    review: {show: [a, b.dropped], not_by: starter}
  a: {r: {urls: [a.csv]}}
  b: {r: a}
  c: {r: a}
  d: {r: a}
  time: {r: a}
`)
	var inputs []string
	for _, input := range loaded.Node("gate").Inputs {
		inputs = append(inputs, fmt.Sprintf("%s:%s:%s:%t", input.Node.Name, input.Side, input.On, input.Reference))
	}
	assert.Equal(t, []string{
		"a:rejects::false", "b::id,date:false", "c:::true", "a:::true", "a:rejects::true", "b:::true", "b:dropped::true",
	}, inputs)
	assert.Equal(t, "a b c gate d time", names(loaded.Nodes))
	assert.Equal(t, "starter", loaded.Node("gate").Review.NotBy)
	assert.NotNil(t, loaded.Notify.Member("webhook"))
}

func TestShortFormsOfSettings(t *testing.T) {
	type column struct {
		Name       string `key:"name"`
		Expression string `key:"expression" short:"true"`
	}
	var settings struct {
		Listed []column `key:"listed" keyed:"name"`
		Keyed  []column `key:"keyed" keyed:"name"`
		One    []string `key:"one" single:"true"`
	}
	reporter := script.NewReporter()
	text := `{listed: [r.a, {name: b, expression: r.b}], keyed: {a: r.a, b: {expression: r.b}}, one: a}`
	script.Decode(script.ParseDocument("s.yaml", []byte(text), reporter), &settings, reporter)
	require.Empty(t, reporter.Diagnostics())
	assert.Equal(t, []column{{"", "r.a"}, {"b", "r.b"}}, settings.Listed)
	assert.Equal(t, []column{{"a", "r.a"}, {"b", "r.b"}}, settings.Keyed)
	assert.Equal(t, []string{"a"}, settings.One)
}
