package learn_test

import (
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/runnel-etl/runnel/pkg/nodes/internal/kindtest"
	"github.com/stretchr/testify/require"
)

func TestCentresAreInOwnUnitsLargestFirst(t *testing.T) {
	const rows = "x:float,kind:string\n1000000100,b\n1000000001,a\n1000000002,a\n1000000102,b\n1000000003,b\n"
	training(rows, "k_means: {clusters: 2, scale: false}").Check(t, func(t *testing.T, result kindtest.Result) {
		hasValues(t, result, 1e-6, map[string]float64{
			"centre 1 x": 1000000002, "centre 1 kind a": 2.0 / 3, "centre 2 x": 1000000101, "centre 2 kind b": 1, "fact inertia": 4 + 4.0/3,
		})
	})
}

func TestTooFewRowsForTheClusters(t *testing.T) {
	training("x:int\n1\n2\n", "k_means: 3").Fails(t, "3 clusters need at least as many rows, and there are 2")
	training("x:float\n0.1\n0.1\n0.1\n0.7\n0.7\n", "k_means: 4").Fails(t, "4 clusters need at least as many different rows, and there are 2")
	training("x:int\n5\n5\n", "k_means: 2").Fails(t, "different rows, and there are 1")
}

func TestClustersThatTheSampleLacksAreFound(t *testing.T) {
	rows := kindtest.Lines("x:int", 100_000, func(i int) string { return fmt.Sprint(max(0, i-99_996)) })
	result := inBatches(t, training(rows, "k_means: 4"))
	require.Greater(t, values(t, result)["fact rounds"], 1.0)
	hasValues(t, result, 1e-9, map[string]float64{"fact inertia": 0})
}

func TestSizesAndInertiaAreThoseOfScoring(t *testing.T) {
	rows := randomRows("x:float,y:float", 40_000, func(_ int, random *rand.Rand) []any { return []any{random.Float64(), 1e6 * random.Float64()} })
	result := inBatches(t, scoring(rows, "k_means: {clusters: 5, starts: 1, max_rounds: 2, tolerance: 0}", rows, "model"))
	require.Contains(t, result.Outputs["model"].Notes[0], "still moving after 2 rounds")
	sizes, inertias := map[any]int64{}, map[any]float64{}
	for _, r := range result.Records("out") {
		sizes[r["cluster"]]++
		inertias[r["cluster"]] += r["distance"].(float64) * r["distance"].(float64)
	}
	require.Len(t, sizes, 5)
	for _, r := range result.Records("model") {
		if r["part"] == "cluster" {
			require.Equal(t, sizes[r["cluster"]], r["rows"])
			require.InEpsilon(t, inertias[r["cluster"]], r["value"], 1e-9)
		}
	}
}

func TestAFarRowThatTheSampleLacksTakesTheLeastUsefulCentre(t *testing.T) {
	rows := kindtest.Lines("x:int", 100_002, func(i int) string { return fmt.Sprint([]int{i % 4, 1e5, 2e5}[max(0, i-99_999)]) })
	hasValues(t, inBatches(t, training(rows, "k_means: {clusters: 4, scale: false}")), 1e-6, map[string]float64{"fact inertia": 25_000})
}
