package nodes_test

import (
	"fmt"
	"testing"

	"github.com/runnel-etl/runnel/pkg/node"
	"github.com/runnel-etl/runnel/pkg/nodes/internal/kindtest"
	"github.com/runnel-etl/runnel/pkg/nodes/nodetest"
	"github.com/runnel-etl/runnel/pkg/table"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

var sides = inputs{
	"a.csv": "k,n\nx,1\nx,2\ny,3\nz,4\n",
	"b.csv": "k,m\nx,10\nx,-17\ny,0\nnobody,0\n",
}

func lookupScript(settings, writerExtra string, fields ...string) []string {
	return []string{
		load("a", "", "k string", "n int"),
		load("b", "indexes: {idx_b: non_unique(k)}", "k string", "m int"),
		fmt.Sprintf("out: {type: table_lookup_table, r: {table: a}, l: {index_name: idx_b, join_on: r.k, %s}, %s}", settings, writes(writerExtra, fields...)),
	}
}

func TestLookups(t *testing.T) {
	n := field("n", "int", "r.n")
	for name, c := range map[string]struct {
		script []string
		want   []string
		counts node.Counts
	}{
		"inner drops the unmatched": {
			lookupScript("join_type: inner", "", n, field("m", "int", "l.m")),
			[]string{"1 10", "1 -17", "2 10", "2 -17", "3 0"},
			node.Counts{Read: 4, Multiplied: 2, Written: 5, Filtered: 1, Unmatched: 1},
		},
		"left defaults any field that mentions l": {
			lookupScript("join_type: left, filter: l.m > 0", "", n,
				field("sum", "int", "r.n+l.m", `default_value: " 99 "`), field("k", "string", "l.k"), field("own", "int", "r.n*2", `default_value: "7"`)),
			[]string{"1 11 x 2", "2 12 x 4", "3 99  6", "4 99  8"},
			node.Counts{Read: 4, Written: 4, Unmatched: 2},
		},
		"having sees a defaulted decimal": {
			lookupScript("join_type: left", `having: 'w.d > decimal2("1.00") && w.n > 2'`, n, field("d", "decimal2", "decimal2(l.m)", `default_value: "1.005"`)),
			[]string{"4 1.01"},
			node.Counts{Read: 4, Multiplied: 2, Written: 1, Filtered: 5, Unmatched: 1},
		},
		"a filter cannot fail on a row that nothing looks up": {
			lookupScript(`join_type: inner, filter: 'l.k == "y" || 100/l.m > 0'`, "", n),
			[]string{"1", "2", "3"},
			node.Counts{Read: 4, Written: 3, Filtered: 1, Unmatched: 1},
		},
		"groups are left rows, and an unmatched count takes its default": {
			lookupScript("join_type: left, group: true", "", n, field("count", "int", "count()", `default_value: "-1"`),
				field("mean", "int", "avg(l.m)"), field("scaled", "int", "sum(l.m*r.n)"), field("all", "string", `string_agg(string(l.m), ";")`)),
			[]string{"1 2 -4 -7 10;-17", "2 2 -4 -14 10;-17", "3 1 0 0 0", "4 -1 0 0 "},
			node.Counts{Read: 4, Written: 4, Unmatched: 1},
		},
		"an _if that is never true": {
			lookupScript("join_type: inner, group: true", "", n, field("count", "int", "count_if(l.m > 5)", `default_value: "-1"`),
				field("least", "int", "min_if(l.m, l.m > 5)", `default_value: "-1"`)),
			[]string{"1 1 10", "2 1 10", "3 0 -1"},
			node.Counts{Read: 4, Written: 3, Filtered: 1, Unmatched: 1},
		},
		"other fields of a group are ordinary, and read its first match": {
			lookupScript("join_type: inner, group: true", "", field("m", "int", "l.m"), field("text", "string", `"as is"`), field("d", "decimal2", "decimal2(r.n)/3*3")),
			[]string{"10 as is 0.99", "10 as is 2.01", "0 as is 3"},
			node.Counts{Read: 4, Written: 3, Filtered: 1, Unmatched: 1},
		},
	} {
		t.Run(name, func(t *testing.T) {
			eachSizing(t, sides, c.script, func(outcome *nodetest.Outcome) {
				assert.ElementsMatch(t, c.want, rowsOf(t, outcome))
				assert.Equal(t, c.counts, outcome.Outputs["out"].Counts)
			})
		})
	}
}

func TestABroadcastLookupKeepsTheLeftOrder(t *testing.T) {
	outcome, err := run(t, table.Sizing{}, inputs{"a.csv": "k,n\nz,1\nx,2\nq,3\ny,4\nq,5\n", "b.csv": sides["b.csv"]},
		lookupScript("join_type: left", "", field("n", "int", "r.n"), field("m", "int", "l.m"))...)
	require.NoError(t, err)
	assert.Equal(t, []string{"1 0", "2 10", "2 -17", "3 0", "4 0", "5 0"}, rowsOf(t, outcome))
}

func TestLookupFailures(t *testing.T) {
	huge := inputs{"a.csv": sides["a.csv"], "b.csv": "k,m\ny,5000000000000000000\ny,5000000000000000000\n"}
	for _, c := range []struct {
		files  inputs
		script []string
		want   []string
	}{
		{sides, lookupScript("join_type: left, group: true", "", field("m", "int", "l.m")), []string{`field "m" reads l outside an aggregate`}},
		{sides, lookupScript("join_type: inner", "", field("q", "int", "r.n/l.m")), []string{`field "q"`, "r.n = 3, l.m = 0"}},
		{huge, lookupScript("join_type: inner, group: true", "", field("total", "int", "sum(l.m)")), []string{`field "total"`, `k = "y"`}},
	} {
		for _, sizing := range []table.Sizing{{}, tiny} {
			_, err := run(t, sizing, c.files, c.script...)
			for _, want := range c.want {
				assert.ErrorContains(t, err, want)
			}
		}
	}
}

func TestACrowdedKeyIsSplitOnTheLeftAndStreamedOnTheRight(t *testing.T) {
	key := func(i int) string {
		if i%10 == 0 {
			return fmt.Sprint("rare", i, ",1")
		}
		return "crowded,1"
	}
	files := inputs{"a.csv": kindtest.Lines("k,n", 3000, key), "b.csv": kindtest.Lines("k,m", 3000, key)}
	sizing := table.Sizing{BatchBytes: 16 << 10, ChunkBytes: 512, BlockRows: 64, MergeWidth: 2, PieceRows: 16}
	outcome, err := run(t, sizing, files, lookupScript("join_type: inner, group: true", "", field("total", "int", "sum(l.m)"))...)
	require.NoError(t, err)
	totals := map[string]int{}
	for _, row := range rowsOf(t, outcome) {
		totals[row]++
	}
	assert.Equal(t, map[string]int{"1": 300, "2700": 2700}, totals)
	stages := outcome.Stages["out"]
	for _, batch := range stages[len(stages)-1].Batches {
		assert.Less(t, batch.Inputs[0].Rows(), int64(500), "left rows held by %s", batch.Label)
	}
}
