package learn_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"testing"

	"github.com/runnel-etl/runnel/pkg/nodes/internal/kindtest"
	"github.com/runnel-etl/runnel/pkg/table"
	"github.com/stretchr/testify/require"
)

// nodesOf returns each node of the tree out as its parent, condition, rows, class and value.
func nodesOf(result kindtest.Result) (nodes []string) {
	for _, r := range result.Records("out") {
		if r["part"] == "node" {
			nodes = append(nodes, fmt.Sprintf("%v|%v|%v|%v|%v", r["parent"], r["condition"], r["rows"], r["class"], r["value"]))
		}
	}
	return nodes
}

func TestTreeSplitsSetsOfCategories(t *testing.T) {
	const rows = "plan:string,age:decimal2,y:string\na,1,no\nb,1,yes\nc,1,no\nd,1,yes\ne,1,no\ne,1.1,no\nb,1,yes\nd,1.1,maybe\na,1,no\n"
	training(rows, "decision_tree: y").Check(t, func(t *testing.T, result kindtest.Result) {
		require.Equal(t, []string{
			`1|plan in ["b", "d"]|4|yes|0.75`, `1|plan not in ["b", "d"]|5|no|1`, "2|age <= 1.05|3|yes|1", "2|age > 1.05|1|maybe|1",
		}, nodesOf(result)[1:])
	})
	for _, limit := range []string{"max_depth: 1", "min_leaf: 3"} {
		training(rows, "decision_tree: {target: y, "+limit+"}").Check(t, func(t *testing.T, result kindtest.Result) { require.Len(t, nodesOf(result), 3) })
	}
}

func TestTreeLearnsExclusiveOr(t *testing.T) {
	const rows = "a:bool,b:bool,y:bool\nfalse,false,false\nfalse,true,true\ntrue,false,true\ntrue,true,false\n"
	scoring(rows, "decision_tree: y", rows, "model").Check(t, func(t *testing.T, result kindtest.Result) {
		require.Equal(t, []string{"false false false false 0 1", "false true true true 1 1", "true false true true 1 1", "true true false false 0 1"}, result.Lines("out"))
	})
}

func TestRegressionTreeSeesCentsBesideBillions(t *testing.T) {
	rows := kindtest.Lines("x:int,y:decimal2", 30, func(i int) string {
		return fmt.Sprint(i, ",", []string{"0.10", "3000000000.01", "3000000000.02"}[i/10])
	})
	training(rows, "decision_tree: y").Check(t, func(t *testing.T, result kindtest.Result) {
		require.Len(t, nodesOf(result), 5)
		hasValues(t, result, 0, map[string]float64{"node 2": 0.1, "node 4": 3000000000.01, "node 5": 3000000000.02})
	})
}

func TestTreeOfConstantsIsOneLeaf(t *testing.T) {
	training("x:int,y:float\n1,2\n1,4\n", "decision_tree: y").Check(t, func(t *testing.T, result kindtest.Result) {
		require.Equal(t, []string{"<nil>|<nil>|2|<nil>|3"}, nodesOf(result))
	})
}

func TestTreeCountsEveryRowAsScoringRoutesIt(t *testing.T) {
	// The values are skewed, so that they crowd the grid of bins.
	rows := randomRows("x:float,rare:int,y:bool", 40_000, func(i int, random *rand.Rand) []any {
		x := math.Exp(4 * random.NormFloat64())
		return []any{x, i / 39_999, x > 0.5 && x < 20 && random.IntN(10) > 0}
	})
	result, predicted, counted := inBatches(t, scoring(rows, "decision_tree: {target: y, max_depth: 4}", rows, "model")), map[any]int64{}, map[any]int64{}
	right := 0
	for _, r := range result.Records("out") {
		if predicted[r["confidence"]]++; r["prediction"] == r["y"] {
			right++
		}
	}
	for _, r := range result.Records("model") {
		if r["part"] == "node" && r["name"] == nil {
			counted[r["value"]] += r["rows"].(int64)
		}
	}
	require.Equal(t, counted, predicted)
	require.Greater(t, right, 38_400)
}

func TestTreeSplitsWithinALongTail(t *testing.T) {
	// The last eight rows are all in one quantile, and only four of them are late.
	rows := kindtest.Lines("amount:int,late:bool", 8000, func(i int) string { return fmt.Sprint(i+100_000*max(0, i-7991), ",", i >= 7996) })
	result, err := training(rows, "decision_tree: late").Run(t, table.DefaultSizing())
	require.NoError(t, err)
	require.Equal(t, []string{"1|amount <= 460000|7996|false|1", "1|amount > 460000|4|true|1"}, nodesOf(result)[1:])
}
