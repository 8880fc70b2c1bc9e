package group_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/runnel-etl/runnel/pkg/node"
	"github.com/runnel-etl/runnel/pkg/nodes/internal/kindtest"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const header = "k:string?,n:int,v:decimal2?\n"

var sales = kindtest.Tables{"a": header + "x,1,1.5\n,2,\nX,3,8\nx,4,\nx,5,0.25\n,6,\n"}

func grouped(tables kindtest.Tables, keys, writer string) kindtest.Case {
	return kindtest.Case{Tables: tables, Node: fmt.Sprintf("r: a, p: {group_by: %s}, w: {%s}", keys, writer)}
}

func TestGroups(t *testing.T) {
	for _, c := range []struct {
		keys, writer, header string
		want                 []string
	}{
		{"k", "", "k:string?", []string{"x", "-", "X"}},
		{
			"[k]", "fields: {rows: count(), total: sum(r.v), safe: 'sum(r.v) ?? 0', span: last(r.n) - first(r.n)}",
			"k:string?,rows:int,total:decimal2?,safe:decimal2,span:int?", []string{"x 3 1.75 1.75 4", "- 2 - 0 4", "X 1 8 8 0"},
		},
		{"[k(ignore_case)]", "fields: {values: count_distinct(r.v), k: r.k}", "values:int,k:string?", []string{"3 x", "0 -"}},
		{"[k, {odd: r.n % 2}]", "fields: {n: sum(r.n * p.odd) + p.odd}, having: w.n > 0", "k:string?,odd:int,n:int?", []string{"x 1 7", "X 1 4"}},
		{"[]", "fields: {rows: count(), middle: median(r.n)}", "rows:int,middle:float?", []string{"6 3.5"}},
		{"[]", "fields: {one: '1'}", "one:int", []string{"1"}},
	} {
		t.Run(c.keys, func(t *testing.T) {
			grouped(sales, c.keys, c.writer).Check(t, func(t *testing.T, result kindtest.Result) {
				assert.Equal(t, c.header, result.Header())
				assert.ElementsMatch(t, c.want, result.Lines("out"))
			})
			small, err := grouped(sales, c.keys, c.writer).Run(t, kindtest.Sizings["default"])
			require.NoError(t, err)
			assert.Equal(t, c.want, small.Lines("out"), "in order of first appearance")
		})
	}
}

func TestAMeanIsRoundedOnlyWhenItIsStored(t *testing.T) {
	tables := kindtest.Tables{"a": header + "x,1,1\nx,2,1.01\nx,3,1.01\ny,4,5000\ny,5,5000.01\nz,6,\n"}
	fields := "fields: {own: avg(r.v), safe: 'avg(r.v) ?? 0', yearly: avg(r.v) * 12, fine: {expression: avg(r.v), type: 'decimal4?'}, twice: median(r.v) * 2}"
	grouped(tables, "k", fields).Check(t, func(t *testing.T, result kindtest.Result) {
		assert.ElementsMatch(t, []string{"x 1.01 1.01 12.08 1.0067 2.02", "y 5000.01 5000.01 60000.06 5000.005 10000.01", "z - 0 - - -"}, result.Lines("out"))
	})
}

func TestNoRows(t *testing.T) {
	none := kindtest.Tables{"a": header}
	grouped(none, "[]", "fields: {rows: count(), total: sum(r.v)}").Check(t, func(t *testing.T, result kindtest.Result) {
		assert.Equal(t, []string{"0 -"}, result.Lines("out"))
		assert.Equal(t, node.Counts{Added: 1, Written: 1}, result.Counts())
	})
	grouped(none, "k", "fields: {rows: count()}").Check(t, func(t *testing.T, result kindtest.Result) { assert.Empty(t, result.Lines("out")) })
}

// Keys come in runs and then scattered, so that a batch both flushes its groups and gives up on them.
func TestPartialResultsMergeInOrder(t *testing.T) {
	const rows = 600
	members := map[int][]string{}
	tables := kindtest.Tables{"a": kindtest.Lines("k:int,n:int", rows, func(i int) string {
		key := i / 6
		if i >= rows/2 {
			key = i * 7 % 90
		}
		members[key] = append(members[key], fmt.Sprint(i))
		return fmt.Sprint(key, ",", i)
	})}
	var want []string
	for key, own := range members {
		want = append(want, fmt.Sprint(key, " ", len(own), " ", strings.Join(own, ";")))
	}
	for _, count := range []string{"count()", "count_distinct(r.n)"} {
		grouped(tables, "k", "fields: {rows: "+count+`, all: 'string_agg(string(r.n), ";")'}`).Check(t, func(t *testing.T, result kindtest.Result) {
			assert.ElementsMatch(t, want, result.Lines("out"))
			assert.Equal(t, node.Counts{Read: rows, Merged: rows - 90, Written: 90}, result.Counts())
		})
	}
}

func TestACrowdedKeysValuesAreSortedAndNotHeld(t *testing.T) {
	tables := kindtest.Tables{"a": kindtest.Lines("k:int,n:int,v:decimal2?,s:string", 301, func(i int) string {
		amount := fmt.Sprint(i*37%101-30, ".25")
		if i%9 == 0 {
			amount = ""
		}
		return fmt.Sprintf("%d,%d,%s,s%d", max(i%50-44, 0), i, amount, i%23)
	})}
	const fields = `fields: {a: median(r.v), b: median(float(r.n)), c: 'median_if(r.n, r.n > 297)', d: count_distinct(r.s),
    e: count_distinct(r.v), f: 'count_distinct_if(r.n > 9 ? r.s : "few", r.n < 20)', g: median(7), h: sum(r.v)}`
	for _, keys := range []string{"k", "[]"} {
		held, err := grouped(tables, keys, fields).Run(t, kindtest.Sizings["default"])
		require.NoError(t, err)
		sorted, err := grouped(tables, keys, fields).Run(t, kindtest.Sizings["tiny"])
		require.NoError(t, err)
		assert.ElementsMatch(t, held.Lines("out"), sorted.Lines("out"))
		assert.Equal(t, held.Counts(), sorted.Counts())
		assert.True(t, slices.ContainsFunc(sorted.Stages["out"], func(stage *node.Stage) bool { return stage.Name == node.MergeStage }))
	}
}

func TestFailures(t *testing.T) {
	grouped(sales, "k", "fields: {x: sum(r.v) + r.n}").Fails(t, `field "x" reads r.n, which is not in the key`)
	grouped(sales, "[k, k]", "").Fails(t, `the key has "k" twice`)
	grouped(sales, "kk", "fields: {x: p.kk}").Fails(t, `unknown field "kk"`)
	grouped(sales, "[]", "").Fails(t, "at least one field")
	huge := kindtest.Tables{"a": header + strings.Repeat("x,5000000000000000000,\n", 2)}
	grouped(huge, "k", "fields: {total: sum(r.n)}").Fails(t, "sum(r.n)", `k = "x"`)
}
