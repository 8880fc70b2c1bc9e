package recommend_test

import (
	"cmp"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/runnel-etl/runnel/pkg/node"
	"github.com/runnel-etl/runnel/pkg/nodes/internal/kindtest"
	"github.com/runnel-etl/runnel/pkg/table"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/floats"
)

const training = "r: a, p: {als: {user: who, item: what, rating: stars, rank: 3, iterations: 2, regularization: 0.05%s}}"

// ratings has repeated pairs, and an item that takes a third of the rows.
func ratings(users, items int) string {
	random := rand.New(rand.NewPCG(1, 2))
	return kindtest.Lines("who:string?,what:int?,stars:decimal1?", 300, func(i int) string {
		user, item := random.IntN(users), random.IntN(items)*min(i%3, 1)
		return fmt.Sprintf("u%d,%d,%.1f", user, item, 1+float64(user%3*(item%4))/2+random.Float64())
	}) + ",1,5\nu1,,5\nnew,1,\nnew,999,\n"
}

// factorsOf returns a model by id: a user's is a string, and an item's an int64.
func factorsOf(t *testing.T, result kindtest.Result) map[any][]float64 {
	factors := map[any][]float64{}
	for _, row := range result.Values("out") {
		id := cmp.Or(row[0], row[1])
		require.NotContains(t, factors, id)
		for _, factor := range row[3:] {
			factors[id] = append(factors[id], factor.(float64))
		}
	}
	return factors
}

func TestTheUsersFactorsMinimiseThePenalisedError(t *testing.T) {
	c := kindtest.Case{Tables: kindtest.Tables{"a": ratings(30, 20)}, Node: fmt.Sprintf(training, "")}
	first, err := c.Run(t, table.DefaultSizing())
	require.NoError(t, err)
	want := factorsOf(t, first)
	c.Check(t, func(t *testing.T, result kindtest.Result) {
		assert.Equal(t, "who:string?,what:int?,ratings:int,factor_1:float,factor_2:float,factor_3:float", result.Header())
		assert.Equal(t, node.Counts{Read: 304, Filtered: 4, Merged: 300, Added: 50, Written: 50}, result.Counts())
		factors, gradients := factorsOf(t, result), map[any][]float64{}
		for _, row := range result.Values("a")[:300] {
			user, item := factors[row[0]], factors[row[1]]
			if gradients[row[0]] == nil {
				gradients[row[0]] = make([]float64, 3)
			}
			floats.AddScaled(gradients[row[0]], floats.Dot(user, item)-row[2].(interface{ InexactFloat64() float64 }).InexactFloat64(), item)
			floats.AddScaled(gradients[row[0]], 0.05, user)
		}
		for id, gradient := range gradients {
			assert.InDelta(t, 0, floats.Norm(gradient, 2), 1e-10, id)
		}
		for id, own := range want {
			assert.InDeltaSlice(t, own, factors[id], 1e-9, "batching changes only the rounding")
		}
	})
	c.Node = fmt.Sprintf(training, ", seed: 1")
	other, err := c.Run(t, table.DefaultSizing())
	require.NoError(t, err)
	assert.NotEqual(t, want, factorsOf(t, other))
}

// eachLayout runs the nodes after a model with neither, either and both of its sides too large to hold.
func eachLayout(t *testing.T, nodes string, check func(*testing.T, kindtest.Result)) {
	for _, size := range [][2]int{{4, 5}, {40, 5}, {4, 40}, {40, 40}} {
		t.Run(fmt.Sprint(size), func(t *testing.T) {
			c := kindtest.Case{Tables: kindtest.Tables{"a": ratings(size[0], size[1])}, Node: fmt.Sprintf(training, "") + "}\n  " + nodes}
			result, err := c.Run(t, table.Sizing{BatchBytes: 1024, BroadcastBytes: 1024, ChunkBytes: 256, BlockRows: 5, MergeWidth: 2})
			require.NoError(t, err)
			check(t, result)
		})
	}
}

func TestAPredictionIsADotProductOrNull(t *testing.T) {
	eachLayout(t, "guess: {r: a, p: {predict_rating: out}", func(t *testing.T, result kindtest.Result) {
		factors, rows := factorsOf(t, result), result.Values("guess")
		var inputs [][]any
		for _, row := range rows {
			if inputs = append(inputs, row[:3]); factors[row[0]] == nil || factors[row[1]] == nil {
				assert.Nil(t, row[3])
			} else {
				assert.InDelta(t, floats.Dot(factors[row[0]], factors[row[1]]), row[3], 1e-12)
			}
		}
		assert.ElementsMatch(t, result.Values("a"), inputs)
		assert.EqualValues(t, 4, result.Outputs["guess"].Counts.Unmatched)
	})
}

func TestRecommendationsAreTheBestUnratedItems(t *testing.T) {
	nodes := "some: {r: a, w: {having: \"(w.who ?? '') != 'u2'\"}}\n  best: {r: some, p: {recommend: {model: out, top: 3}}"
	eachLayout(t, nodes, func(t *testing.T, result kindtest.Result) {
		factors, rated := factorsOf(t, result), map[[2]any]bool{}
		for _, row := range result.Values("a") {
			rated[[2]any{row[0], row[1]}] = true
		}
		want, got := map[any][]any{}, map[any][]any{}
		for user, own := range factors {
			var unrated []any
			for item := range factors {
				if _, isItem := item.(int64); isItem && !rated[[2]any{user, item}] {
					unrated = append(unrated, item)
				}
			}
			slices.SortFunc(unrated, func(a, b any) int { return cmp.Compare(floats.Dot(own, factors[b]), floats.Dot(own, factors[a])) })
			if _, isUser := user.(string); isUser && user != "u2" && unrated != nil {
				for _, item := range unrated[:min(3, len(unrated))] {
					want[user] = append(want[user], math.Round(1e9*floats.Dot(own, factors[item])))
				}
			}
		}
		for _, row := range result.Values("best") {
			got[row[0]] = append(got[row[0]], math.Round(1e9*row[3].(float64)))
			assert.EqualValues(t, len(got[row[0]]), row[2])
			assert.InDelta(t, floats.Dot(factors[row[0]], factors[row[1]]), row[3], 1e-12)
			assert.False(t, rated[[2]any{row[0], row[1]}])
		}
		assert.Equal(t, want, got)
		assert.EqualValues(t, 3, result.Outputs["best"].Counts.Unmatched)
	})
}

func TestAModelIsAnyTableOfTheRightShape(t *testing.T) {
	const header = "who:string?,what:date?,factor_1:float?\n"
	using := func(model, processor string) kindtest.Case {
		return kindtest.Case{Tables: kindtest.Tables{"m": header + model, "a": "buyer:string,what:date,n:int\nann,2026-01-02,1\n"}, Node: "r: a, p: {" + processor + "}"}
	}
	const model = "ann,,-2\n,2026-01-01,3\n,2026-01-02,-9\n,2026-01-03,1\n"
	using(model, "recommend: {model: m, user: buyer}").Check(t, func(t *testing.T, result kindtest.Result) {
		assert.Equal(t, "buyer:string,what:date,rank:int,prediction:float", result.Header())
		assert.Equal(t, []string{"ann 2026-01-03 00:00:00 +0000 UTC 1 -2", "ann 2026-01-01 00:00:00 +0000 UTC 2 -6"}, result.Lines("out"))
	})
	for broken, want := range map[string]string{
		model + model:                "two rows for",
		model + "bob,2026-01-04,1\n": "either a user or an item",
		model + "bob,,\n":            "all its factors",
		model + "bob,,NaN\n":         `the model's field "factor_1" holds NaN`,
		"ann,,1\n":                   "the model has no items",
	} {
		using(broken, "predict_rating: {model: m, user: buyer}").Fails(t, want)
	}
	for processor, want := range map[string]string{
		"predict_rating: m":                   `unknown field "who"`,
		"predict_rating: mm":                  `"mm"`,
		"predict_rating: a":                   "is not a model of ratings",
		"predict_rating: {model: m, user: n}": "but the model's users are string",
		"recommend: {top: 5}":                 `"model"`,
		"recommend: {model: m, top: 5000}":    "at most 1000",
	} {
		using(model, processor).Fails(t, want)
	}
}

func TestTheDefaultPenaltySuitsRatingsOfAnySize(t *testing.T) {
	for rating, want := range map[float64]float64{4: 3.9, 0.02: 0.018, -0.0001: -0.00009} {
		c := kindtest.Case{
			Tables: kindtest.Tables{"a": fmt.Sprintf("u:string,i:int,x:float\na,1,%[1]g\nb,1,%[1]g\n", rating)},
			Node:   "r: a, p: {als: {user: u, item: i, rating: x}}",
		}
		c.Check(t, func(t *testing.T, result kindtest.Result) {
			factors := factorsOf(t, result)
			assert.InEpsilon(t, want, floats.Dot(factors["a"], factors[int64(1)]), 0.02)
		})
	}
}

func TestTrainingOnOddInput(t *testing.T) {
	trained := func(rows, settings string) kindtest.Case {
		return kindtest.Case{Tables: kindtest.Tables{"a": "u:int,i:int,ratings:int,x:float?\n" + rows}, Node: "r: a, p: {als: {" + settings + "}}"}
	}
	const usual = "user: u, item: i, rating: x, rank: 1"
	trained("1,1,0,4\n", usual+", regularization: 1, iterations: 40").Check(t, func(t *testing.T, result kindtest.Result) {
		for _, row := range result.Values("out") {
			assert.InDelta(t, math.Sqrt(3), row[3], 1e-9)
		}
	})
	trained("1,1,0,0\n2,1,0,0\n", usual).Check(t, func(t *testing.T, result kindtest.Result) {
		assert.ElementsMatch(t, []string{"1 - 1 0", "2 - 1 0", "- 1 2 0"}, result.Lines("out"))
	})
	for rows, want := range map[string]string{"": "no ratings", "1,1,0,\n": "no ratings", "1,1,0,Inf\n": `field "x" holds +Inf`, "1,1,0,1e300\n": "too large"} {
		trained(rows, usual).Fails(t, want)
	}
	for settings, want := range map[string]string{
		usual + ", regularization: 0":       "above 0",
		usual + ", iterations: 999":         "at most 200",
		"user: u, item: u, rating: x":       "three different fields",
		"user: ratings, item: i, rating: x": `a field "ratings" of its own`,
		"user: u, item: i":                  `"rating"`,
	} {
		trained("", settings).Fails(t, want)
	}
}
