package script_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/runnel-etl/runnel/pkg/script"
)

const firstNode = "nodes:\n  a: {r: {urls: [a.csv]}}\n"

func TestSlipsThatWouldChangeAResultAreRefused(t *testing.T) {
	const tag, bare = `YAML takes a leading "!" for a tag`, "a key with no value"
	for text, want := range map[string]string{
		"  b:\n    r: a\n    w:\n      having: !w.paid":                tag,
		"  b:\n    r: a\n    w:\n      having: ! (w.id > 1)":           tag,
		"  b:\n    r: a\n    w:\n      having: &same !w.paid":          tag,
		"  b:\n    r: a\n    checks:\n      - ! w.paid":                tag,
		"  b: {r: a, l: {table: a, on: ref, amount}}":                  bare,
		"  b: {r: a, p: {group_by: month, category}}":                  bare,
		"  b: {r: a, w: {url_template: b, top: {order: n(desc),id}}}":  bare,
		"  b: {r: a, w: {add: {x: round(r.amount, 1)}}}":               bare,
		"params: {rate: 0,19}":                                         bare,
		"params: {rate: {type: int, default: 1, choises: [1]}}":        `did you mean "choices"?`,
		"b: {r: a, checks: [count() > 0]}":                             `indent it under "nodes"`,
		"  b: {r: a, start_policy: manual, review: {not-by: starter}}": `did you mean "not_by"?`,
		"  b:\n\tr: a": "indent with spaces",
		"  b:\n    r: a\n    w:\n      having: r.id > 1 ? true : false": "put a value in double quotes",
		"  b:\n    r: a\n    w:\n      having: !(w.id > 1)":             "put a value in double quotes",
	} {
		_, diagnostics := script.Load(&script.Source{URL: "s.yaml", Text: firstNode + text + "\n"})
		assert.ErrorContains(t, diagnostics.Err(), want, text)
	}
}

func TestYAMLThatMeansWhatItSays(t *testing.T) {
	load(t, "x-shared: &shared {r: a}\n"+firstNode+`  b: {<<: *shared, desc: !!str 12, "when": , checks: null, w: {having: "!w.paid"}}`)
	_, diagnostics := script.Load(&script.Source{URL: "s.yaml", Text: "note: x\nnodes: {a: {type: file_table, r: {urls: [a]}, w: {name: a}}}"})
	assert.NoError(t, diagnostics.Err())
	assert.Contains(t, diagnostics.Error(), `unknown key "note" is ignored`)
}
