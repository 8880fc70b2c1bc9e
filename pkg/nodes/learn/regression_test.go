package learn_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/runnel-etl/runnel/pkg/node"
	"github.com/runnel-etl/runnel/pkg/nodes/internal/kindtest"
	"github.com/stretchr/testify/require"
)

func TestLinearReadsEveryTypeInItsOwnUnits(t *testing.T) {
	rows := randomRows("n:int,d:decimal2,b:bool,s:string,zip:int,day:date,y:float", 60, func(i int, random *rand.Rand) []any {
		n, cents, b, s, zip, day := random.IntN(100), random.IntN(1000), random.IntN(2), random.IntN(3), i%2, random.IntN(28)
		y := 7 + 2*float64(n) - 3*float64(cents)/100 + 5*float64(b) + 4*float64(s-1) + 6*float64(2*zip-1) + 0.864*float64(day)
		return []any{n, fmt.Sprintf("%d.%02d", cents/100, cents%100), b == 1, "abc"[s : s+1], 9 + zip, fmt.Sprintf("1970-01-%02d", day+1), y}
	})
	for _, solver := range []string{"exact", "sgd"} {
		training(rows, "linear_regression: {target: y, categorical: zip, solver: "+solver+"}").Check(t, func(t *testing.T, result kindtest.Result) {
			hasValues(t, result, 1e-6, map[string]float64{
				"intercept": 7, "coefficient n": 2, "coefficient d": -3, "coefficient b": 5, "coefficient day": 1e-5,
				"coefficient s a": -4, "coefficient s c": 4, "coefficient zip 10": 6,
			})
			require.Empty(t, result.Notes())
		})
	}
}

func TestLinearIsStableWithHugeMeans(t *testing.T) {
	// The two times are nearly collinear, and only their difference matters.
	rows := randomRows("start:int,end:int,amount:float,y:float", 200, func(_ int, random *rand.Rand) []any {
		start, length, amount := 1_800_000_000+random.IntN(1e7), random.IntN(200), float64(random.IntN(64))/8
		return []any{start, start + length, 1e9 + amount, 1e9 + 3*float64(length) + 2*amount}
	})
	training(rows, "linear_regression: y").Check(t, func(t *testing.T, result kindtest.Result) {
		hasValues(t, result, 1e-8, map[string]float64{"coefficient start": -3, "coefficient end": 3, "coefficient amount": 2})
		require.Empty(t, result.Notes())
	})
}

func TestCollinearAndConstantFeatures(t *testing.T) {
	rows := kindtest.Lines("a:float,twice:float,same:float,kind:string,y:float", 20, func(i int) string {
		return fmt.Sprintf("%v,%v,0.1,x,%v", float64(i)/10, float64(i)/5, 1+float64(i))
	})
	training(rows, "linear_regression: y").Check(t, func(t *testing.T, result kindtest.Result) {
		hasValues(t, result, 1e-9, map[string]float64{"coefficient a": 5, "coefficient twice": 2.5, "coefficient same": 0, "coefficient kind x": 0, "intercept": 1})
		require.Contains(t, result.Notes(), "only one value, which tell the model nothing: kind, same")
		require.Contains(t, result.Notes(), "combinations of others")
	})
	for _, solver := range []string{"exact", "sgd"} {
		for _, rows := range []string{"x:int,y:int\n3,8\n", "x:int,y:int\n3,8\n4,8\n5,8\n"} {
			training(rows, "linear_regression: {target: y, solver: "+solver+"}").Check(t, func(t *testing.T, result kindtest.Result) {
				hasValues(t, result, 0, map[string]float64{"coefficient x": 0, "intercept": 8})
			})
		}
	}
}

func TestPenaltyFollowsScale(t *testing.T) {
	// The sum of x² is 200 in its own units and 2 scaled, so the slope of 1 shrinks by 200/202 or by 2/4.
	for scale, slope := range map[string]float64{"false": 200.0 / 202, "true": 0.5} {
		for _, solver := range []string{"exact", "sgd"} {
			training("x:int,y:int\n-10,-10\n10,10\n", "linear_regression: {target: y, l2: 2, scale: "+scale+", solver: "+solver+"}").
				Check(t, func(t *testing.T, result kindtest.Result) {
					hasValues(t, result, 1e-9, map[string]float64{"coefficient x": slope})
				})
		}
	}
}

func TestSGDReachesTheExactFitOnSortedRows(t *testing.T) {
	rows := randomRows("time:int,x:float,shop:string,y:float", 40_000, func(i int, random *rand.Rand) []any {
		x, shop := math.Exp(2*random.NormFloat64()), i/4000
		return []any{1e9 + i, x, fmt.Sprint("s", shop), float64(i)/1000 + x/50 + float64(shop%3) + random.NormFloat64()}
	})
	exact := values(t, inBatches(t, training(rows, "linear_regression: {target: y, l2: 1}")))
	require.Equal(t, 1.0, exact["fact rounds"])
	delete(exact, "fact rounds")
	delete(exact, "intercept") // It is a billion seconds away.
	hasValues(t, inBatches(t, training(rows, "linear_regression: {target: y, l2: 1, solver: sgd, tolerance: 1e-12}")), 1e-3, exact)
}

func TestTooManyCoefficientsNeedSGD(t *testing.T) {
	rows := kindtest.Lines("shop:string,y:int", 5000, func(i int) string { return fmt.Sprintf("s%d,%d", i%2500, i%2500) })
	_, err := training(rows, "linear_regression: {target: y, max_categories: 2500}").Run(t, kindtest.Sizings["default"])
	require.ErrorContains(t, err, `2501 coefficients, and the limit is 2000; use "solver: sgd"`)
	result, err := training(rows, "linear_regression: {target: y, max_categories: 2500, solver: sgd}").Run(t, kindtest.Sizings["default"])
	require.NoError(t, err)
	found := values(t, result)
	require.InDelta(t, 1234, found["intercept"]+found["coefficient shop s1234"], 1e-3)
}

func TestLogisticFindsEachGroupsOdds(t *testing.T) {
	// With one categorical feature and no penalty, the probabilities are each group's shares. The class 100 is too rare to be sampled well.
	rows := kindtest.Lines("group:string,y:int", 60_000, func(i int) string {
		class := 9 + min(i/2%(2+2*(i%2)), 1)
		if i < 2 {
			class = 100
		}
		return fmt.Sprintf("%c,%d", 'a'+i%2, class)
	})
	found := values(t, inBatches(t, training(rows, "logistic_regression: {target: y, l2: 0}")))
	odds := func(group, class string) float64 {
		return math.Exp(found["intercept "+class] + found["coefficient group "+group+" "+class] - found["intercept 100"] - found["coefficient group "+group+" 100"])
	}
	require.InEpsilon(t, 14_999, odds("a", "9"), 1e-6)
	require.InEpsilon(t, 22_500, odds("b", "10"), 1e-6)
}

func TestSeparation(t *testing.T) {
	for _, rows := range []string{
		"x:int,y:bool\n1,false\n2,false\n3,true\n4,true\n",
		"x:string,y:bool\na,false\na,true\na,true\nb,true\n",
		"x:int,y:string\n1,a\n2,b\n3,a\n4,b\n9,c\n",
	} {
		training(rows, "logistic_regression: {target: y, l2: 0}").Fails(t, "separate some classes perfectly", `set "l2" above 0`)
		for _, l2 := range []string{"1", "1e-6"} {
			training(rows, "logistic_regression: {target: y, l2: "+l2+"}").Check(t, func(t *testing.T, result kindtest.Result) { require.Empty(t, result.Notes()) })
		}
	}
}

func TestNotConvergingIsAnError(t *testing.T) {
	training("x:int,y:bool\n1,false\n2,true\n", "logistic_regression: {target: y, l2: 1e-6, max_rounds: 2}").Fails(t, "not converged after 2 rounds")
}

var everyAlgorithm = []string{
	"linear_regression: {target: y", "linear_regression: {solver: sgd, target: y", "logistic_regression: {target: y",
	"decision_tree: {task: regression, target: y", "decision_tree: {task: classification, target: y", "k_means: {clusters: 2",
}

func TestMissingValuesAreLeftOutAndCounted(t *testing.T) {
	const clean = "x:float?,s:string?,y:int?\n1,a,0\n2,b,1\n3,a,0\n5,a,1\n"
	for _, algorithm := range everyAlgorithm {
		whole, err := training(clean, algorithm+"}").Run(t, kindtest.Sizings["default"])
		require.NoError(t, err)
		want := values(t, whole)
		want["fact rows_left_out"] = 3
		training(clean+",a,1\n9,,1\n,c,\n", algorithm+"}").Check(t, func(t *testing.T, result kindtest.Result) {
			hasValues(t, result, 1e-3, want)
			written := result.Table("out").Rows()
			require.Equal(t, node.Counts{Read: 7, Merged: 4, Filtered: 3, Added: written, Written: written}, result.Counts())
			require.Contains(t, result.Notes(), `left out 3 of 7 rows for a value that is null, NaN or beyond ±1e100: 1 in "s", 2 in "x", 1 in "y"`)
		})
		training(clean+",a,1\n", algorithm+", missing: fail}").Fails(t, `the field "x" has a value that is null`)
		training("x:float?,y:int\n,1\n,2\n", algorithm+"}").Fails(t, "no rows to train on", `2 in "x"`)
		training("x:float,y:int\n", algorithm+"}").Fails(t, "no rows to train on")
	}
}

func TestFewCompleteRowsAreSampledAgain(t *testing.T) {
	rows := kindtest.Lines("x:int?,y:bool", 50_000, func(i int) string {
		if i%1000 > 0 {
			return ",true"
		}
		return fmt.Sprintf("%d,%t", i, i > 20_000)
	})
	hasValues(t, inBatches(t, training(rows, "decision_tree: y")), 0, map[string]float64{"split 1 x": 20_500})
}

func TestClassesAndCategoriesAreBounded(t *testing.T) {
	many := kindtest.Lines("id:string,y:int", 120, func(i int) string { return fmt.Sprintf("k%d,%d", i, i) })
	for _, algorithm := range []string{"logistic_regression: {target: y", "decision_tree: {task: classification, target: y"} {
		training("x:int,y:int\n1,4\n2,4\n", algorithm+"}").Fails(t, `the target "y" is 4 in all 2 rows`)
		training(many, algorithm+"}").Fails(t, `the target "y" has more than 100 classes`)
	}
	training(many, "linear_regression: {target: y, max_categories: 119}").Fails(t, `the feature "id" has more than 119 categories`)
	training("s:string,y:int\n"+strings.Repeat("x", 1001)+",1\n", "linear_regression: y").Fails(t, "longer than 1000 bytes")
}

func TestMistakesComeOutAtValidation(t *testing.T) {
	const rows = "age:int,plan:string,paid:decimal2\n"
	for p, message := range map[string]string{
		"linear_regression: {target: paid, features: [agee]}":                 `did you mean "age"?`,
		"linear_regression: {target: piad}":                                   `unknown field "piad"`,
		"linear_regression: {}":                                               `"target"`,
		"linear_regression: plan":                                             "a regression predicts a number",
		"linear_regression: {target: paid, features: [paid]}":                 "cannot be a feature too",
		"linear_regression: {target: paid, features: [age, age]}":             "listed twice",
		"linear_regression: {target: paid, l2: -1}":                           "cannot be negative",
		"linear_regression: {target: paid, tolerance: 0.1}":                   `the exact solver has no "tolerance"`,
		"linear_regression: {target: paid, features: plan, categorical: age}": "not one of the features",
		"logistic_regression: paid":                                           "a class is a string, an int or a bool",
		"logistic_regression: {target: plan, categorical: paid}":              "a category is a string, an int or a bool",
		"decision_tree: age":                                                  `add "task: classification" or "task: regression"`,
		"decision_tree: {target: plan, max_depth: 31}":                        `"max_depth" must be at most 30`,
		"k_means: 0": "at least 1",
		"score: t":   "is not a model",
		"score: {}":  `"model"`,
	} {
		training(rows, p).Fails(t, "script.yaml:", message)
	}
}

func TestValuesThatDifferTooLittleAreRefused(t *testing.T) {
	const rows = "x:float,y:float,class:bool\n1e-160,1,false\n2e-160,2,false\n4e-160,4,true\n"
	for _, p := range []string{"logistic_regression: class", "linear_regression: {target: y, solver: sgd}", "linear_regression: x", "k_means: 2"} {
		training(rows, p).Fails(t, `the values of "x" differ by only 3e-160`)
	}
}
