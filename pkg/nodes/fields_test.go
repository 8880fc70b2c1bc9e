package nodes_test

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/runnel-etl/runnel/pkg/column"
	"github.com/runnel-etl/runnel/pkg/node"
	"github.com/runnel-etl/runnel/pkg/nodes"
	"github.com/runnel-etl/runnel/pkg/nodes/internal/kindtest"
	"github.com/runnel-etl/runnel/pkg/nodes/nodetest"
	"github.com/runnel-etl/runnel/pkg/script"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

var (
	itemsNode = load("items", "", "id int", "price decimal2")
	itemFiles = inputs{"items.csv": "id,price\n1,2.50\n2,4.00\n2,1.25\n"}
)

func TestFieldsAreImpliedAndInferred(t *testing.T) {
	spaced := `spaced: {r: items, w: {rename: {price: "unit price"}}}`
	for keys, want := range map[string][2]string{
		`r: items`:  {"id int, price decimal2", "1 2.5"},
		`r: spaced`: {"id int, unit price decimal2", "1 2.5"},
		`r: spaced, w: {fields: {p: "r.unit price"}}`:                           {"p decimal2", "2.5"},
		`r: items, w: {drop: id, add: {tax: r.price * 0.075, price: -r.price}}`: {"price decimal2, tax decimal2", "-2.5 0.19"},
		`r: items, w: {fields: {a: r.price / 3}, having: w.a == 1.33}`:          {"a decimal2", "1.33"},
		`r: items, w: {rename: {id: price, price: id}}`:                         {"price int, id decimal2", "1 2.5"},
		`r: items, w: {fields: {a: {expression: r.price / 3, type: decimal4}}}`: {"a decimal4", "0.8333"},
		`r: items, w: {fields: {a: {expression: r.id, type: "int?"}}}`:          {"a int?", "1"},
		`r: items, w: {fields: {day: "date('2024-02-29')"}}`:                    {"day date", "2024-02-29 00:00:00 +0000 UTC"},
	} {
		eachSizing(t, itemFiles, []string{itemsNode, spaced, "out: {" + keys + "}"}, func(outcome *nodetest.Outcome) {
			var fields []string
			for _, field := range outcome.Outputs["out"].Table.Schema {
				fields = append(fields, field.Name+" "+field.Type.String())
			}
			assert.Equal(t, want, [2]string{strings.Join(fields, ", "), rowsOf(t, outcome)[0]}, keys)
		})
	}
}

func TestAggregatesInsideAGroupedLookup(t *testing.T) {
	lines := []string{itemsNode, load("ids", "", "id int"), `out: {r: ids, l: {table: items, on: id, group: true}, w: {fields: {
      id: r.id, spread: max(l.price) - min(l.price), total: (sum(l.price) ?? 0) + r.id * count()}}}`}
	eachSizing(t, inputs{"items.csv": itemFiles["items.csv"], "ids.csv": "id\n2\n3\n"}, lines, func(outcome *nodetest.Outcome) {
		assert.ElementsMatch(t, []string{"2 2.75 9.25", "3 <nil> 0"}, rowsOf(t, outcome))
	})
}

func TestATableOnlyLookedUpIsLaidOutByItsKey(t *testing.T) {
	lines := []string{itemsNode, load("ids", "", "id int"), `out: {r: ids, l: {table: items, on: id}}`}
	files := inputs{"items.csv": itemFiles["items.csv"], "ids.csv": "id\n2\n"}
	eachSizing(t, files, lines, func(outcome *nodetest.Outcome) {
		assert.Len(t, outcome.Outputs["items"].Table.Layout.HashedBy, 1)
		assert.Equal(t, []string{"2 4", "2 1.25"}, rowsOf(t, outcome))
	})
	eachSizing(t, files, append(lines, "copy: {r: items}"), func(outcome *nodetest.Outcome) {
		assert.Nil(t, outcome.Outputs["items"].Table.Layout.HashedBy, "another reader needs the rows in order")
	})
}

func TestALookedUpKeyMayHaveNulls(t *testing.T) {
	files := inputs{"ids.csv": kindtest.Lines("id,n", 200, func(i int) string { return strings.TrimPrefix(fmt.Sprint(i, ",", i), "7") })}
	lines := []string{
		`ids: {r: {urls: [ids.csv], columns: {id: "int?"}}}`, `left: {r: {urls: [ids.csv], columns: {n: int}}}`,
		`out: {r: left, l: {table: ids, on: {n: id}, join_type: full}}`,
	}
	eachSizing(t, files, lines, func(outcome *nodetest.Outcome) {
		assert.Equal(t, column.Key{{Type: column.Int}}, outcome.Outputs["ids"].Table.Layout.HashedBy, "the key as the join encodes it")
		// 70 to 79 became 0 to 9, and 7 became null, which matches nothing, not even 0.
		assert.Len(t, rowsOf(t, outcome), 200+9+1)
	})
}

func TestDigestCoversOnlyWhatDecidesTheResult(t *testing.T) {
	original := "params: {least: 1, most: 9, step: 2, unused: 0}\n" + scriptOf(itemsNode, "other: {r: items}",
		`out: {start_policy: manual, r: items, w: {having: "w.id > {least} && w.id < params.most && params . step / 4 > 0"}}`)
	digests := func(text string) [2]string {
		program, diagnostics := node.Compile(&script.Source{URL: "s.yaml", Text: text, Directory: "/"}, node.Options{Registry: nodes.Builtin()})
		require.NoError(t, diagnostics.Err())
		return [2]string{program.Node("items").Digest, program.Node("out").Digest}
	}
	for change, same := range map[[2]string]bool{
		{"[items.csv]", "[items.csv, more.csv]"}:                               true,
		{"out: {", "out: {desc: Hello, review: {show: other}, "}:               true,
		{"out: {", `out: {checks: [{assert: sum(out.id) == sum(other.id)}], `}: true,
		{"r: items, w", "r: {table: items}, w"}:                                true,
		{"unused: 0", "unused: 1"}:                                             true,
		{"step: 2", "step: 3"}:                                                 false,
		{"step: 2", "step: {type: decimal, default: 2}"}:                       false,
		{"least: 1", "least: 2"}:                                               false,
		{"most: 9", "most: 8"}:                                                 false,
		{"out: {", "out: {type: table_table, "}:                                false,
	} {
		assert.Equal(t, same, digests(original) == digests(strings.Replace(original, change[0], change[1], 1)), change)
	}
}

func TestMistakesInFields(t *testing.T) {
	text, err := os.ReadFile("testdata/field_mistakes.yaml")
	require.NoError(t, err)
	_, mistakes := nodetest.Case{Registry: nodes.Builtin(), Script: string(text)}.Run(t.Context())
	require.Error(t, mistakes)
	if *rewrite {
		require.NoError(t, os.WriteFile("testdata/field_mistakes.txt", []byte(mistakes.Error()), 0o644))
	}
	want, err := os.ReadFile("testdata/field_mistakes.txt")
	require.NoError(t, err)
	require.Equal(t, string(want), mistakes.Error())
}
