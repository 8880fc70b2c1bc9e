package script_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/runnel-etl/runnel/pkg/script"
)

// gated is a ─▶ gate ─▶ after ─▶ join ─▶ end, with b ─▶ join.
const gated = `
nodes:
  a: {type: file_table, w: {name: a}, desc: 'Says "hi" <b>&amp; C:\new #1; then goes on for long enough to be wrapped'}
  b: {type: file_table, start_policy: manual, w: {name: b, indexes: {idx_b: unique(k)}}}
  gate: {type: table_table, start_policy: manual, r: {table: a}, w: {name: gate}}
  after: {type: table_table, r: {table: gate}, w: {name: after}}
  join: {type: table_lookup_table, r: {table: after}, l: {index_name: idx_b}, w: {name: join}}
  end: {type: table_file, r: {table: join}}
`

func TestAffected(t *testing.T) {
	loaded := load(t, gated)
	for start, want := range map[string][2]string{
		"":         {"a b", "gate after join end"},
		",":        {"a b", "gate after join end"},
		"a":        {"a", "gate after join end"},
		"b":        {"b join end", ""},
		"gate":     {"gate after join end", ""},
		"a, gate,": {"a gate after join end", ""},
		"a,after":  {"a after join end", "gate"},
		"end,end":  {"end", ""},
	} {
		affected, held, err := loaded.Affected(strings.Split(start, ","))
		require.NoError(t, err)
		assert.Equal(t, want, [2]string{names(affected), names(held)}, start)
	}
	_, _, err := loaded.Affected([]string{"gaet", "a", "nothing_like_it"})
	assert.ErrorContains(t, err, `"gaet"; did you mean "gate"`)
	assert.ErrorContains(t, err, `"nothing_like_it"`)
}

func TestDiagrams(t *testing.T) {
	loaded := load(t, gated)
	status := func(node *script.Node) string {
		return map[string]string{"a": "succeeded", "b": "failed", "gate": "unheard of"}[node.Name]
	}
	golden(t, "testdata/diagrams/gated.mmd", loaded.Mermaid(status))
	golden(t, "testdata/diagrams/gated.dot", loaded.DOT(status))
	assert.NotContains(t, loaded.Mermaid(nil), "fill")
}
