package analysis

import (
	"encoding/json"
	"fmt"
	"math"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/runnel-etl/runnel/pkg/nodes"
	"github.com/runnel-etl/runnel/pkg/nodes/nodetest"
	"github.com/runnel-etl/runnel/pkg/table"
	"github.com/runnel-etl/runnel/test/testenv"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// peerData is one of scikit-learn's data sets, and what scikit-learn finds in it.
type peerData struct {
	// Each of Folds is a field that deals the rows into ten.
	Features, Folds []string
	Rows            string
	Classes         bool
	// Fits has each class's intercept and coefficients. It and Inertias are by the start of a node's settings.
	Fits     map[string][][]float64
	Inertias map[string]float64
	// Trees has, by depth, the accuracy or R² over the folds.
	Trees map[int]float64
}

// answer runs some nodes on the table data, in several batches, and returns the first field of the table answer.
// In the nodes, FEATURES stands for the key that lists them.
func (d *peerData) answer(t *testing.T, script string) (values []float64) {
	script = strings.ReplaceAll(script, "FEATURES", "features: ["+strings.Join(d.Features, ", ")+"]")
	columns := strings.Join(d.Features, ": float, ") + ": float, " + strings.Join(d.Folds, ": int, ") + ": int, y: int"
	outcome, err := nodetest.Case{
		Registry: nodes.Builtin(), Files: map[string]string{"data.csv": d.Rows}, Sizing: table.DefaultSizing().WithBatchBytes(int64(len(d.Rows))),
		Script: "nodes:\n  data: {r: {urls: [data.csv], columns: {" + columns + "}}}\n" + script,
	}.Run(t.Context())
	require.NoError(t, err)
	rows, err := outcome.Rows(t.Context(), "answer")
	require.NoError(t, err)
	for _, row := range rows {
		values = append(values, row[0].(float64))
	}
	return values
}

func (d *peerData) checkFit(t *testing.T, settings string, want [][]float64, tolerance float64) {
	got := d.answer(t, "  model: {r: data, p: {"+settings+`, target: y, FEATURES}}}
  weights: {r: model, w: {having: 'w.part in ["intercept", "coefficient"]'}}
  answer: {r: weights, w: {fields: {weight: r.scaled}}}`)
	require.Len(t, got, len(want)*len(want[0]))
	worst := 0.0
	for i, weight := range got {
		worst = max(worst, math.Abs(weight-want[i/len(want[0])][i%len(want[0])]))
	}
	t.Logf("%s}: coefficients differ by at most %.1e", settings, worst)
	assert.LessOrEqual(t, worst, tolerance, settings)
}

func (d *peerData) checkInertia(t *testing.T, settings string, want float64) {
	got := d.answer(t, "  model: {r: data, p: {k_means: {"+settings+`, FEATURES}}}
  answer: {r: model, p: {group_by: []}, w: {fields: {inertia: 'sum(r.part == "cluster" ? r.value : 0.0)'}}}`)[0]
	t.Logf("k-means, %s: inertia is %.4f times scikit-learn's", settings, got/want)
	assert.InEpsilon(t, want, got, 0.01, settings)
}

func (d *peerData) checkTree(t *testing.T, depth int, want float64) {
	const folds = 10
	task, figure, script, scored := "regression", "r2", "", []string{}
	if d.Classes {
		task, figure = "classification", "accuracy"
	}
	for i := range folds * len(d.Folds) {
		scored = append(scored, fmt.Sprint("scored", i))
		script += fmt.Sprintf(`  train%[1]d: {r: data, w: {having: w.%[4]s != %[5]d}}
  tree%[1]d: {r: train%[1]d, p: {decision_tree: {target: y, FEATURES, task: %[2]s, max_depth: %[3]d}}}
  scored%[1]d: {r: data, p: {score: tree%[1]d}, w: {fields: {y: r.y, fold: r.%[4]s, guess: p.prediction}, having: w.fold == %[5]d}}
`, i, task, depth, d.Folds[i/folds], i%folds)
	}
	got := d.answer(t, script+fmt.Sprintf(`  all: {r: [%s]}
  answer: {r: all, p: {evaluate: {actual: y, predicted: guess, task: %s}}, w: {fields: {figure: p.%s}}}`, strings.Join(scored, ", "), task, figure))[0]
	t.Logf("tree of depth %d: %s is %.4f, and scikit-learn's %.4f", depth, figure, got, want)
	assert.InDelta(t, want, got, 0.02, "depth %d", depth)
}

func TestModelsAgreeWithScikitLearn(t *testing.T) {
	python := exec.Command(testenv.Require(t, "RUNNEL_TEST_PYTHON"), "models_peer.py")
	python.Env, python.Stderr = append(os.Environ(), "OMP_NUM_THREADS=1", "OPENBLAS_NUM_THREADS=1"), os.Stderr
	printed, err := python.Output()
	require.NoError(t, err)
	var peer map[string]*peerData
	require.NoError(t, json.Unmarshal(printed, &peer))
	require.Len(t, peer, 5)
	for name, data := range peer {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			for settings, want := range data.Fits {
				if data.checkFit(t, settings, want, 1e-4); strings.HasPrefix(settings, "linear") {
					data.checkFit(t, settings+", solver: sgd, tolerance: 1e-14", want, 1e-4)
				}
			}
			for settings, want := range data.Inertias {
				data.checkInertia(t, settings, want)
			}
			for depth, want := range data.Trees {
				data.checkTree(t, depth, want)
			}
		})
	}
}
