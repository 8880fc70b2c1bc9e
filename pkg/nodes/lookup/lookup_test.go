package lookup_test

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/runnel-etl/runnel/pkg/node"
	"github.com/runnel-etl/runnel/pkg/nodes/internal/kindtest"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

var sides = kindtest.Tables{
	"a": "k:int?,n:int\n1,1\n1,2\n0,3\n,4\n5,5\n",
	"b": "k:int?,m:int\n1,10\n1,11\n,12\n5,13\n7,14\n",
}

func lookup(tables kindtest.Tables, settings, writer string) kindtest.Case {
	return kindtest.Case{Tables: tables, Node: fmt.Sprintf("r: a, l: {table: b, %s}, w: {%s}", settings, writer)}
}

func TestJoins(t *testing.T) {
	matches := []string{"1 1 10", "1 1 11", "1 2 10", "1 2 11", "5 5 13"}
	for _, c := range []struct {
		settings, writer, header string
		want                     []string
		counts                   node.Counts
	}{
		{"on: k, join_type: inner", "", "k:int?,n:int,m:int", matches, node.Counts{Read: 5, Multiplied: 2, Written: 5, Filtered: 2, Unmatched: 2}},
		{"on: [k]", "", "k:int?,n:int,m:int?", append(matches, "0 3 -", "- 4 -"), node.Counts{Read: 5, Multiplied: 2, Written: 7, Unmatched: 2}},
		{
			"on: {k: k}, join_type: full", "", "k:int?,n:int?,m:int?", append(matches, "0 3 -", "- 4 -", "- - 12", "7 - 14"),
			node.Counts{Read: 5, Multiplied: 2, Added: 2, Written: 9, Unmatched: 2},
		},
		{"on: k, join_type: semi", "", "k:int?,n:int", []string{"1 1", "1 2", "5 5"}, node.Counts{Read: 5, Written: 3, Filtered: 2, Unmatched: 2}},
		{"on: k, join_type: anti", "", "k:int?,n:int", []string{"0 3", "- 4"}, node.Counts{Read: 5, Written: 2, Filtered: 3, Unmatched: 2}},
		{
			"on: k, join_type: full, filter: l.m == r.n + 9, expect: one_to_one", "fields: {x: 'r.n ?? l.m', left: r.matched, right: l.matched}",
			"x:int?,left:bool,right:bool",
			[]string{"1 true true", "2 true true", "3 true false", "4 true false", "5 true false", "12 false true", "13 false true", "14 false true"},
			node.Counts{Read: 5, Added: 3, Written: 8, Unmatched: 3},
		},
		{
			"on: k, group: true", "add: {count: count_if(l.matched), most: max(l.m), each: '(sum(l.m) ?? 0) * r.n', found: l.matched}",
			"k:int?,n:int,count:int,most:int?,each:int,found:bool",
			[]string{"1 1 2 11 21 true", "1 2 2 11 42 true", "0 3 0 - 0 false", "- 4 0 - 0 false", "5 5 1 13 65 true"},
			node.Counts{Read: 5, Written: 5, Unmatched: 2},
		},
		{
			"on: k, group: true, join_type: inner, filter: l.m > r.n + 8", "fields: {n: r.n, count: count()}", "n:int,count:int",
			[]string{"1 2", "2 1"}, node.Counts{Read: 5, Written: 2, Filtered: 3, Unmatched: 3},
		},
	} {
		t.Run(c.settings, func(t *testing.T) {
			lookup(sides, c.settings, c.writer).Check(t, func(t *testing.T, result kindtest.Result) {
				assert.Equal(t, c.header, result.Header())
				assert.ElementsMatch(t, c.want, result.Lines("out"))
				assert.Equal(t, c.counts, result.Counts())
			})
		})
	}
}

// row has a key of -1 for null.
type row struct{ key, value int }

func (r row) keyText(null string) string {
	if r.key < 0 {
		return null
	}
	return fmt.Sprint(r.key)
}

func joinSlowly(lefts, rights []row, joinType string, filtered bool) (lines []string) {
	taken := make([]bool, len(rights))
	for _, l := range lefts {
		matched := false
		for i, r := range rights {
			if l.key < 0 || l.key != r.key || filtered && (l.value+r.value)%5 != 0 {
				continue
			}
			if matched, taken[i] = true, true; joinType != "semi" && joinType != "anti" {
				lines = append(lines, fmt.Sprint(l.key, l.value, r.value))
			}
		}
		switch own := fmt.Sprint(l.keyText("-"), " ", l.value); {
		case joinType == "semi" && matched, joinType == "anti" && !matched:
			lines = append(lines, own)
		case !matched && (joinType == "left" || joinType == "full"):
			lines = append(lines, own+" -")
		}
	}
	for i, r := range rights {
		if joinType == "full" && !taken[i] {
			lines = append(lines, fmt.Sprint(r.keyText("-"), " - ", r.value))
		}
	}
	return lines
}

func TestJoinsAgreeWithNestedLoops(t *testing.T) {
	for seed, sizes := range [][2]int{{0, 30}, {30, 0}, {2, 80}, {90, 12}, {70, 70}, {20, 25}, {25, 20}, {30, 15}, {15, 30}} {
		random := rand.New(rand.NewPCG(uint64(seed), 0))
		var rows [2][]row
		tables := kindtest.Tables{}
		for side, name := range []string{"a", "b"} {
			tables[name] = kindtest.Lines("k:int?,"+name+":int", sizes[side], func(i int) string {
				next := row{key: random.IntN(40) - 1, value: i}
				switch {
				case seed >= 5 && i == 0: // The keys are unique. One side may have a null, which encodes as the other's 0 does.
					next.key = -((seed + side) % 2) * (seed / 7)
				case seed >= 5:
					next.key = i * (2 + side)
				case random.IntN(2) == 0: // Each side has a crowded key.
					next.key = side*seed%2 + 3
				}
				rows[side] = append(rows[side], next)
				return fmt.Sprint(next.keyText(""), ",", i)
			})
		}
		for _, joinType := range []string{"inner", "left", "full", "semi", "anti"} {
			for _, filter := range []string{"", "(r.a + l.b) % 5 == 0"} {
				t.Run(fmt.Sprint(sizes, joinType, filter), func(t *testing.T) {
					want := slices.Sorted(slices.Values(joinSlowly(rows[0], rows[1], joinType, filter != "")))
					lookup(tables, fmt.Sprintf("on: k, join_type: %s, filter: '%s'", joinType, filter), "").Check(t, func(t *testing.T, result kindtest.Result) {
						assert.Equal(t, want, slices.Sorted(slices.Values(result.Lines("out"))))
					})
				})
			}
		}
	}
}

func TestALoneNullAmongUniqueKeysMatchesNothing(t *testing.T) {
	withNull, withZero := "k:int?,s:string?,m:int\n,,999\n5,x,1\n", "k:int,s:string,n:int\n0,,2\n5,x,3\n"
	for _, key := range []string{"k", "s", "[k, s]"} {
		lookup(kindtest.Tables{"a": withZero, "b": withNull}, "on: "+key, "fields: {n: r.n, m: l.m}").Check(t, func(t *testing.T, result kindtest.Result) {
			assert.ElementsMatch(t, []string{"2 -", "3 1"}, result.Lines("out"), key)
		})
		lookup(kindtest.Tables{"a": withNull, "b": withZero}, "group: true, on: "+key, "fields: {m: r.m, total: sum(r.m * l.n)}").
			Check(t, func(t *testing.T, result kindtest.Result) {
				assert.ElementsMatch(t, []string{"999 -", "1 3"}, result.Lines("out"), key)
			})
	}
}

func TestACrowdedKeysValuesAreSortedInAFile(t *testing.T) {
	tables := kindtest.Tables{
		"a": "k:int,n:int\n1,1\n1,2\n2,3\n3,4\n",
		"b": kindtest.Lines("k:int,m:int?,s:string", 600, func(i int) string { return fmt.Sprintf("%d,%d,s%d", 1+i/598, i*7%600, i%250) }) + "1,,s0\n",
	}
	for fields, want := range map[string][]string{
		"mid: median(l.m), kinds: count_distinct(l.s), rows: count()":     {"1 1 298.5 250 599", "1 2 298.5 250 599", "2 3 589.5 2 2", "3 4 - 0 0"},
		"mid: 'median_if(l.m * r.n, l.m < 101)', ms: count_distinct(l.m)": {"1 1 50 598", "1 2 100 598", "2 3 - 2", "3 4 - 0"},
	} {
		c := lookup(tables, "on: k, group: true", "add: {"+fields+"}")
		c.Check(t, func(t *testing.T, result kindtest.Result) { assert.ElementsMatch(t, want, result.Lines("out")) })
		t.Run("with no folder for it", func(t *testing.T) {
			for _, name := range []string{"TMPDIR", "TMP"} {
				t.Setenv(name, filepath.Join(os.TempDir(), "absent folder"))
			}
			_, err := c.Run(t, kindtest.Sizings["tiny"])
			assert.ErrorContains(t, err, "the values of a crowded key need a temporary file")
		})
	}
}

func TestExpectNamesTheSameKeysUnderAnyBatching(t *testing.T) {
	tables := kindtest.Tables{
		"a": kindtest.Lines("k:string?,n:int", 60, func(int) string { return "x,1" }) + "y,1\n,1\n,2\nalone,1\nalone,2\n",
		"b": "k:string?,m:int\nx,1\ny,1\ny,2\ny,3\n,1\n,2\n",
	}
	several := []string{`1 row of "a" has several matches in "b": k = "y" (3 matches)`, `1 row of "b" has several matches in "a": k = "x" (60 matches)`}
	for expect, want := range map[string]string{"many_to_one": several[0], "one_to_many": several[1], "one_to_one": strings.Join(several, ", and ")} {
		for _, sizing := range kindtest.Sizings {
			_, err := lookup(tables, "on: k, expect: "+expect, "").Run(t, sizing)
			require.EqualError(t, err, fmt.Sprintf(`node "out": expect is %s, but %s`, expect, want))
		}
	}
}

func TestKeysLineUp(t *testing.T) {
	tables := kindtest.Tables{"a": "name:string,day:date\nAnn,2024-01-02\nBo,2024-01-02\n", "b": "who:string?,on:date?,m:int\nANN,2024-01-02,1\n"}
	lookup(tables, "on: {name: who(ignore_case), day: 'on'}", "drop: day").Check(t, func(t *testing.T, result kindtest.Result) {
		assert.ElementsMatch(t, []string{"Ann 1", "Bo -"}, result.Lines("out"))
	})
}

func TestAClashIsSettledByRenaming(t *testing.T) {
	tables := kindtest.Tables{"a": "k:int,memo:string\n1,left\n", "b": "k:int,memo:string\n1,right\n"}
	lookup(tables, "on: k", "").Fails(t, `both tables have a field "memo"`, `"rename": {"l.memo": "NEW_NAME"}`)
	lookup(tables, "on: k", "rename: {l.memo: theirs}").Check(t, func(t *testing.T, result kindtest.Result) {
		assert.Equal(t, "k:int,memo:string,theirs:string?", result.Header())
		assert.Equal(t, []string{"1 left right"}, result.Lines("out"))
	})
}

func TestMistakes(t *testing.T) {
	tables := kindtest.Tables{"a": "k:int,n:int\n", "b": "k:int,price:decimal2\n"}
	for settings, want := range map[string]string{
		"on: {k: price}":                       "r.k is int, but l.price is decimal2",
		"on: n":                                `unknown field "n"`,
		"on: []":                               `"on" cannot be empty`,
		"join_type: left":                      `"on" is missing`,
		"join_on: r.k":                         `"join_on" goes with "index_name"`,
		"on: k, join_type: full, group: true":  "the join is inner or left",
		"on: k, expect: many_to_many":          `"expect" must be`,
		"on: k, join_type: anti, filter: l.no": `unknown field "l.no"`,
	} {
		lookup(tables, settings, "").Fails(t, want)
	}
}

func TestLookupByTableRefusesADefault(t *testing.T) {
	for _, key := range []string{"fields", "add"} {
		lookup(sides, "on: k", key+": {x: {expression: l.m, default_value: '7'}}").Fails(t, "takes no default")
	}
}
