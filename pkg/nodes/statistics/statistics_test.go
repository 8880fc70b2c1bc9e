package statistics_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"testing"

	"github.com/runnel-etl/runnel/pkg/node"
	"github.com/runnel-etl/runnel/pkg/nodes/internal/kindtest"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/stat"
)

func processed(rows, processor string) kindtest.Case {
	return kindtest.Case{Tables: kindtest.Tables{"a": rows}, Node: "r: a, p: {" + processor + "}"}
}

func TestSummary(t *testing.T) {
	rows := "n:int?,unit price:decimal2,f:float?,s:string?,none:float?\n4,0.10,NaN,b,\n,0.30,1,,\n1,0.20,2,a,\n7,0.20,,c,\n"
	processed(rows, "summary: {quantiles: [0.25, 1]}").Check(t, func(t *testing.T, result kindtest.Result) {
		assert.Equal(t, "column:string,count:int,nulls:int,mean:float?,stddev:float?,min:float?,max:float?,p25:float?,p100:float?", result.Header())
		lines := result.Lines("out")
		assert.Regexp(t, `^unit price 4 0 0.2 0.08164965809277\d+ 0.1 0.3 0.18 0.3$`, lines[1])
		assert.Equal(t, []string{"n 3 1 4 3 1 7 2.5 7", "f 3 1 NaN NaN NaN NaN NaN NaN", "s 3 1 - - - - - -", "none 0 4 - - - - - -"}, slices.Delete(lines, 1, 2))
		assert.Contains(t, result.Lines("out.exact")[0], " 3 1 a c 0 4 ")
		assert.Equal(t, node.Counts{Read: 4, Merged: 4, Added: 5, Written: 5}, result.Counts())
		assert.Empty(t, result.Outputs["out"].Notes)
	})
	processed("n:int\n", "summary: n").Check(t, func(t *testing.T, result kindtest.Result) {
		assert.Equal(t, []string{"n 0 0 - - - - - - -"}, result.Lines("out"))
	})
}

func TestASummaryKeepsMoneyExact(t *testing.T) {
	rows := kindtest.Lines("m:decimal2,f:float", 99, func(i int) string { return fmt.Sprintf("9999999999999999.%02d,1", i*37%99) })
	const exact = `9999999999999999.49 \S+ 9999999999999999 9999999999999999.98 9999999999999999.25 9999999999999999.49 9999999999999999.74`
	processed(rows, "summary: m").Check(t, func(t *testing.T, result kindtest.Result) {
		assert.Regexp(t, "^m 99 0 "+exact+"$", result.Lines("out")[0])
	})
	processed(rows, "summary: [m, f]").Check(t, func(t *testing.T, result kindtest.Result) {
		assert.Regexp(t, "^99 0 "+exact, result.Lines("out.exact")[0])
		assert.Contains(t, result.Outputs["out"].Notes[0], `figures of "m" have more digits than a float holds`)
	})
}

func TestCorrelationOfLargeValuesWithNulls(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	var xs, ys []float64
	rows := kindtest.Lines("x:int,y:float?,same:float,twice:decimal2", 500, func(i int) string {
		x, y := random.IntN(100), ""
		if i%7 > 2 {
			xs, ys = append(xs, float64(x)), append(ys, float64(x)+30*random.NormFloat64())
			y = fmt.Sprint(ys[len(ys)-1])
		}
		return fmt.Sprintf("%d,%s,0.1,%d", 4e15+x, y, -2*x)
	})
	processed(rows, "correlation: {}").Check(t, func(t *testing.T, result kindtest.Result) {
		pairs, err := result.Rows(t.Context(), "out")
		require.NoError(t, err)
		require.Len(t, pairs, 6)
		assert.Equal(t, []any{"x", "y", int64(len(xs))}, pairs[0][:3])
		assert.InDelta(t, stat.Correlation(xs, ys, nil), pairs[0][3], 1e-13)
		assert.Equal(t, []any{"x", "same", int64(500), nil}, pairs[1])
		assert.InDelta(t, -1, pairs[2][3], 1e-13)
	})
	for rows, want := range map[string]string{"": "x y 0 -", "1,\n,true\n": "x y 0 -", "1,true\n": "x y 1 -", "1,false\n2,true\n": "x y 2 1"} {
		processed("x:int?,y:bool?\n"+rows, "correlation: [x, y]").Check(t, func(t *testing.T, result kindtest.Result) {
			assert.Equal(t, []string{want}, result.Lines("out"))
		})
	}
}

func TestASplitDependsOnlyOnValuesAndSeed(t *testing.T) {
	heldOut := func(rows, settings string) []string {
		result, err := processed(rows, "split: "+settings).Run(t, kindtest.Sizings["default"])
		require.NoError(t, err)
		return result.Lines("out.test")
	}
	rows := kindtest.Lines("n:int", 1000, strconv.Itoa)
	test := heldOut(rows, "0.2")
	assert.InDelta(t, 200, len(test), 40)
	assert.Equal(t, []string{"7", "8", "12", "13", "15", "21"}, test[:6], "a change of the hash changes every user's split")
	assert.NotEqual(t, test, heldOut(rows, "{test: 0.2, seed: 1}"))
	assert.Subset(t, heldOut(rows, "0.5"), test)
	assert.Empty(t, heldOut(rows, "0"))
	assert.Len(t, heldOut(rows, "1"), 1000)
	backwards := kindtest.Lines("n:int?", 1000, func(i int) string { return strconv.Itoa(999 - i) })
	processed(backwards, "split: 0.2").Check(t, func(t *testing.T, result kindtest.Result) {
		assert.ElementsMatch(t, test, result.Lines("out.test"))
		assert.Equal(t, result.Lines("out"), result.Lines("out.train"))
		assert.ElementsMatch(t, result.Lines("a"), append(result.Lines("out"), test...))
	})
}

func TestASplitKeepsAKeyTogetherAndWritesBothHalvesAlike(t *testing.T) {
	rows := kindtest.Lines("k:string,n:int", 200, func(i int) string { return fmt.Sprintf("k%d,%d", i%20, i) })
	node := "r: a, p: {split: {test: 0.5, key: k}}, w: {fields: {key: r.k}, having: w.key != 'k0'}"
	kindtest.Case{Tables: kindtest.Tables{"a": rows}, Node: node}.Check(t, func(t *testing.T, result kindtest.Result) {
		train, test := result.Lines("out.train"), result.Lines("out.test")
		assert.Len(t, append(train, test...), 190)
		require.NotEmpty(t, test)
		for _, key := range test {
			assert.NotContains(t, train, key)
		}
	})
}

func TestFill(t *testing.T) {
	rows := "k:string?,n:int?,m:decimal2?,s:string?\na,1,1.00,y\na,,,\n,5,,\na,2,1.01,x\nb,,,\n,,,z\na,9,7.00,\n,5,,z\n"
	for processor, want := range map[string][]string{
		`fill: {n: 0, m: 1.5, s: "r.k ?? 'none'"}`:                      {"a 0 1.5 a", "b 0 1.5 b", "- 5 1.5 none"},
		"fill: {n: mean, m: median, s: most_frequent}":                  {"a 4 1.01 z", "b 4 1.01 z", "- 4 1.01 z"},
		"fill: {n: median, m: mean, s: most_frequent}, partition_by: k": {"a 2 3 x", "b - - -", "- 5 - z"},
	} {
		processed(rows, processor).Check(t, func(t *testing.T, result kindtest.Result) {
			assert.Len(t, result.Lines("out"), 8)
			assert.Subset(t, result.Lines("out"), append(want, "a 1 1 y", "a 2 1.01 x"), processor)
		})
	}
	processed(rows, "fill: {m: mean, n: 0}, partition_by: k").Check(t, func(t *testing.T, result kindtest.Result) {
		assert.Equal(t, "k:string?,n:int,m:decimal2?,s:string?", result.Header())
		assert.Equal(t, []string{"m 1 4", "n 3 0"}, result.Lines("out.filled"))
		assert.ElementsMatch(t, []string{"a 3", "b -", "- -"}, result.Lines("out.values"))
		assert.Equal(t, node.Counts{Read: 8, Written: 8, Defaulted: 4}, result.Counts())
	})
	processed("n:int?\n", "fill: {n: median}").Check(t, func(t *testing.T, result kindtest.Result) {
		assert.Equal(t, []string{"n 0 0"}, result.Lines("out.filled"))
	})
}

func TestFillWithManyPartitionsAndACrowdedOne(t *testing.T) {
	var want []string
	rows := kindtest.Lines("k:int,a:float?,b:int?", 600, func(i int) string {
		key := max(i/4-50, 0)
		switch i % 4 {
		case 0:
			want = append(want, fmt.Sprintf("%d %[1]d %[1]d", key))
			return fmt.Sprintf("%d,,", key)
		case 1:
			want = append(want, fmt.Sprintf("%d -1000 -1", key))
			return fmt.Sprintf("%d,-1000,-1", key)
		}
		want = append(want, fmt.Sprintf("%d %[1]d %[1]d", key))
		return fmt.Sprintf("%d,%[1]d,%[1]d", key)
	})
	processed(rows, "fill: {a: median, b: most_frequent}, partition_by: k").Check(t, func(t *testing.T, result kindtest.Result) {
		assert.ElementsMatch(t, want, result.Lines("out"))
	})
}

func TestMistakes(t *testing.T) {
	const rows = "n:int?,s:string?,f:float,huge:float\n9000000000000000000,x,NaN,1e300\n1,y,1,0\n"
	for processor, want := range map[string]string{
		"summary: [nn]":                         `unknown field "nn"`,
		"summary: [n, n]":                       "listed twice",
		"summary: {quantiles: 95}":              "from 0 to 1",
		"summary: {quantiles: [0.5, 0.50]}":     "listed twice",
		"correlation: n":                        "takes 2 to 500 fields",
		"correlation: [n, s]":                   `field "s" is string?, but a number is needed`,
		"correlation: [n, f]":                   `field "f" holds NaN`,
		"correlation: [n, huge]":                "too large",
		"split: 20":                             "from 0 to 1",
		"split: {test: 0.1, key: nn}":           `"nn"`,
		"fill: {n: meen}":                       `did you mean "mean"`,
		"fill: {s: mean}":                       "a number is needed",
		"fill: {n: 1.5}":                        `cannot stand for a value of field "n"`,
		"fill: {n: 1}, partition_by: s":         "needs a field that is filled by",
		"fill: {n: mean}, partition_by: [n, s]": "is in partition_by",
		"fill: {f: median}":                     `field "f" holds NaN`,
		"fill: {n: mean}":                       "too large",
	} {
		processed(rows, processor).Fails(t, want)
	}
}
