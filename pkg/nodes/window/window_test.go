package window_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/runnel-etl/runnel/pkg/nodes/internal/kindtest"
	"github.com/shopspring/decimal"
	"github.com/stretchr/testify/assert"
)

var sales = kindtest.Tables{"a": "k:string?,day:int?,v:decimal2?\nx,1,1.5\n,4,\nx,,8\nx,2,\nx,2,0.25\n,3,2\n"}

func TestNullsAndTies(t *testing.T) {
	kindtest.Case{Tables: sales, Node: `r: a, p: {partition_by: k, order_by: day(desc), window: {
    n: row_number(), rank: rank(), dense: dense_rank(), before: lag(r.v), after: "lead(r.day, 2)", sum: running_sum(r.v)}}`,
	}.Check(t, func(t *testing.T, result kindtest.Result) {
		assert.Equal(t, "k:string?,day:int?,v:decimal2?,n:int,rank:int,dense:int,before:decimal2?,after:int?,sum:decimal2?", result.Header())
		assert.ElementsMatch(t, []string{
			"x 2 - 1 1 1 - 1 -", "x 2 0.25 2 1 1 - - 0.25", "x 1 1.5 3 3 2 0.25 - 1.75", "x - 8 4 4 3 1.5 - 9.75",
			"- 4 - 1 1 1 - - -", "- 3 2 2 2 2 - - 2",
		}, result.Lines("out"))
	})
}

func TestLargePartitionsAgreeWithAPlainSort(t *testing.T) {
	const rows = 400
	keyOf, dayOf := func(i int) int { return max(i*7%40-25, 0) }, func(i int) int { return i * 13 % 30 }
	tables := kindtest.Tables{"a": kindtest.Lines("k:int,day:int,i:int", rows, func(i int) string { return fmt.Sprintf("%d,%d,%d", keyOf(i), dayOf(i), i) })}
	none := func(int) int { return 0 }
	for settings, by := range map[string][2]func(int) int{
		"partition_by: k, order_by: day": {keyOf, dayOf}, "order_by: [day]": {none, dayOf}, "partition_by: [k]": {keyOf, none}, "": {none, none},
	} {
		partitions := map[int][]int{}
		for i := range rows {
			partitions[by[0](i)] = append(partitions[by[0](i)], i)
		}
		var want []string
		for _, members := range partitions {
			slices.SortStableFunc(members, func(a, b int) int { return by[1](a) - by[1](b) })
			padded, sum := slices.Concat(slices.Repeat([]int{-1}, 7), members, slices.Repeat([]int{-1}, 5)), 0
			for place, i := range members {
				sum += i
				want = append(want, fmt.Sprint(i, place+1, padded[place], padded[place+12], sum))
			}
		}
		kindtest.Case{Tables: tables, Node: `r: a, w: {fields: {i: r.i, n: p.n, before: "p.before ?? -1", after: "p.after ?? -1", sum: p.sum}},
    p: {window: {n: row_number(), before: "lag(r.i, 7)", after: "lead(r.i, 5)", sum: running_sum(r.i)}, ` + settings + "}",
		}.Check(t, func(t *testing.T, result kindtest.Result) {
			assert.ElementsMatch(t, want, result.Lines("out"), settings)
		})
	}
}

func TestFailures(t *testing.T) {
	tables := kindtest.Tables{"a": "k:string,v:int\nx,5000000000000000000\nx,5000000000000000000\n"}
	for function, want := range map[string]string{
		"running_sum(r.v)": `field "f": the running sum is too large for int (where k = "x")`,
		"running_sum(r.k)": "takes a number",
		"rank()":           `needs an "order_by"`,
		"row_numbr()":      `did you mean "row_number"`,
		"row_number(r.v)":  "takes no arguments",
		"row_number() + 1": "expected one window function",
		"lag(r.v, r.v)":    "must be written out",
		"lag(r.v, -1)":     "must be written out",
		"lag()":            "takes a value",
		"lag(r.w)":         `unknown field "r.w"`,
	} {
		kindtest.Case{Tables: tables, Node: fmt.Sprintf("r: a, p: {partition_by: k, window: {f: %q}}", function)}.Fails(t, want)
	}
}

func TestRunningSumRoundsTheTotal(t *testing.T) {
	const rows = 300
	tables := kindtest.Tables{"a": kindtest.Lines("k:int,i:int,v:decimal2?", rows, func(i int) string {
		return fmt.Sprintf("%d,%d,%s", i%2, i, []string{"0.01", "-0.03", "0.01", "", "0.03", "-0.01", "0.01"}[i%7])
	})}
	var want []string
	var halves, thirds [2]decimal.Decimal
	for i := range rows {
		value, k := decimal.New([]int64{1, -3, 1, 0, 3, -1, 1}[i%7], -2), i%2
		halves[k], thirds[k] = halves[k].Add(value.Mul(decimal.New(5, -1))), thirds[k].Add(value.DivRound(decimal.New(3, 0), 16))
		want = append(want, fmt.Sprint(i, halves[k].Round(2), thirds[k].Round(2)))
	}
	kindtest.Case{Tables: tables, Node: `r: a, w: {fields: {i: r.i, half: p.half, third: p.third}},
    p: {partition_by: k, window: {half: running_sum(r.v * 0.5), third: running_sum(r.v / 3), next: "lead(r.i, 5)"}}`,
	}.Check(t, func(t *testing.T, result kindtest.Result) {
		assert.ElementsMatch(t, want, result.Lines("out"))
	})
}
