package learn

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/runnel-etl/runnel/internal/model"
	"gonum.org/v1/gonum/floats"
)

// maxUnknowns bounds the matrix that each batch sums, at 32 MB.
const maxUnknowns = 2000

var errSeparated = errors.New(`the features separate some classes perfectly, or very nearly, so without a penalty the coefficients do not settle; ` +
	`set "l2" above 0, and check that no feature gives the target away`)

// newton fits a linear or logistic regression by Newton's method. A round sums the
// loss, its gradient and its matrix of second derivatives, which lie end to end.
// A linear regression takes one round, or more to refine a nearly collinear fit.
type newton struct {
	regression

	// Weights has a list for each class, end to end. Step led to it, from a point with that Loss.
	Weights, Step []float64
	Loss          float64
	// Dependent lists the terms that are combinations of others.
	Dependent []int
	// Drifts counts the latest rounds that went far and gained nothing.
	Drifts int
}

func (n *newton) begin(d *data, s *sample) error {
	classes, terms, lists := d.target().Counts, d.features().Width()+1, 1
	if len(classes) > 2 {
		lists = len(classes)
	}
	if lists*terms > maxUnknowns {
		hint := `use "solver: sgd"`
		if classes != nil {
			hint = "use fewer features, categories or classes"
		}
		return fmt.Errorf("the model would have %d coefficients, and the limit is %d; %s", lists*terms, maxUnknowns, hint)
	}
	if n.Weights = make([]float64, lists*terms); classes == nil {
		return nil
	}
	// Some penalty keeps the sample's accidents, such as a rare category of one class, out of the start.
	trial := &newton{regression: n.regression, Weights: n.Weights}
	trial.l2, trial.maxRounds = max(n.l2*float64(s.Rows)/float64(d.Rows), 1), math.MaxInt
	const rounds = 12 // A class that the sample lacks sinks by about 1 a round, so this leaves it near its true share.
	err := s.rehearse(trial, d, rounds)
	n.Weights = trial.Weights
	return err
}

func (n *newton) size(*data) int { return 1 + len(n.Weights)*(1+len(n.Weights)) }

func (n *newton) curvature(sums []float64) square {
	return square{sums[1+len(n.Weights):], len(n.Weights), len(n.Weights)}
}

func (n *newton) tally(d *data, sums []float64, _ int64) func(*model.Block) {
	scratch := make([]float64, model.BlockRows)
	if d.target().Kind != model.Category {
		return func(block *model.Block) {
			addSquares(sums, n.Weights, d.features(), block, d.values(block), scratch)
			n.curvature(sums).addGram(d.features(), block, ones[:block.Rows], scratch)
		}
	}
	var odds model.Odds
	lists, values := split(d, n.Weights), make([]float64, model.BlockRows)
	return func(block *model.Block) {
		odds.Compute(lists, d.features(), block)
		sums[0] += logLoss(&odds, d.classes(block))
		n.addDerivatives(sums, d, block, &odds, values[:block.Rows], scratch)
	}
}

func logLoss(odds *model.Odds, classes []int32) (loss float64) {
	// A total is at most maxClasses, so 128 of them can share one logarithm.
	for totals := range slices.Chunk(odds.Totals[:len(classes)], 128) {
		loss += math.Log(floats.Prod(totals))
	}
	for row, class := range classes {
		loss -= odds.Scores[class][row]
	}
	return loss
}

// addDerivatives adds those of the logistic loss. Of two classes, only the second has weights.
func (n *newton) addDerivatives(sums []float64, d *data, block *model.Block, odds *model.Odds, values, scratch []float64) {
	features, terms := d.features(), d.features().Width()+1
	skipped := len(odds.Probabilities) - len(n.Weights)/terms
	weighted := odds.Probabilities[skipped:]
	for a := range weighted {
		for row, class := range d.classes(block) {
			values[row] = weighted[a][row] - float64(indicator(int(class) == skipped+a))
		}
		addProducts(sums[1+a*terms:][:terms], features, 0, block, values)
		for b := a; b < len(weighted); b++ {
			own := float64(indicator(a == b))
			for row := range values {
				values[row] = weighted[a][row] * (own - weighted[b][row])
			}
			n.curvature(sums).part(a, b, terms).addGram(features, block, values, scratch)
		}
	}
}

// indicator is in a form that the compiler turns into no branch.
func indicator(condition bool) (one int) {
	if condition {
		one = 1
	}
	return one
}

func (n *newton) update(d *data, total []float64) (done bool, err error) {
	n.penalise(d, n.Weights, total)
	loss, gradient, rows := total[0], total[1:][:len(n.Weights)], float64(d.Rows)
	if n.Step != nil && !(loss <= n.Loss+1e-10*(n.Loss+rows)) {
		// The step overshot: try a quarter of it.
		floats.AddScaled(n.Weights, 0.75, n.Step)
		floats.Scale(0.25, n.Step)
		return false, n.checkRounds(d)
	}
	curvature := n.curvature(total)
	n.complete(d, curvature, gradient)
	factors := factorise(curvature)
	lostRank := n.Drifts > 0 && len(factors.dependent()) > len(n.Dependent)
	n.Step, n.Loss, n.Dependent = factors.solve(gradient), loss, factors.dependent()
	floats.Sub(n.Weights, n.Step)

	distance, gain := floats.Norm(n.Step, math.Inf(1)), floats.Dot(n.Step, gradient)
	if d.target().Kind != model.Category {
		// The step is exact but for rounding.
		done = distance*factors.condition() <= 1e4
	} else if done = distance <= n.tolerance; n.l2 == 0 {
		if n.Drifts = (n.Drifts + 1) * indicator(distance > 0.05 && gain < 1e-2); n.Drifts == 4 || lostRank {
			return false, errSeparated
		}
	}
	if done || gain <= 1e-18*rows {
		return true, nil
	}
	return false, n.checkRounds(d)
}

// complete adds the penalty to the summed curvature, and fixes the weights that the data leave free.
func (n *newton) complete(d *data, curvature square, gradient []float64) {
	penalties := n.penalties(d.features())
	terms, diagonal := len(penalties), make([]float64, curvature.size)
	for a := range curvature.size / terms {
		for b := a + 1; b < curvature.size/terms; b++ {
			curvature.part(a, b, terms).mirror()
		}
	}
	for i := range diagonal {
		curvature.row(i)[i] += penalties[i%terms]
		diagonal[i] = curvature.row(i)[i]
	}
	for _, group := range n.freeGroups(d.features(), terms) {
		stiffness, sum := math.Inf(1), 0.0
		for _, i := range group {
			stiffness, sum = min(stiffness, diagonal[i]), sum+n.Weights[i]
		}
		for _, i := range group {
			gradient[i] += stiffness * sum
			for _, j := range group {
				curvature.row(i)[j] += stiffness
			}
		}
	}
}

// freeGroups lists the weights that could all rise together and change no prediction: those of one
// feature's categories, and those of one term in every class. In the penalised or the shortest
// solution each group sums to zero, so a penalty on that sum changes nothing but the rank.
func (n *newton) freeGroups(features model.Features, terms int) (groups [][]int) {
	series := func(first, count, stride int) {
		group := make([]int, count)
		for i := range group {
			group[i] = first + i*stride
		}
		groups = append(groups, group)
	}
	lists := len(n.Weights) / terms
	for feature, term := range features.Terms() {
		for list := 0; list < lists && features[feature].Kind == model.Category; list++ {
			series(list*terms+term, features[feature].Width(), 1)
		}
	}
	for term := 0; term < terms && lists > 1; term++ {
		series(term, lists, terms)
	}
	return groups
}

func (n *newton) finish(d *data, m *model.Model) (notes []string) {
	n.fill(d, n.Weights, m)
	if len(n.Dependent) == 0 {
		return nil
	}
	var names []string
	terms := m.Features.Width() + 1
	for i, first := range m.Features.Terms() {
		if slices.ContainsFunc(n.Dependent, func(term int) bool { return term%terms >= first && term%terms < first+m.Features[i].Width() }) {
			names = append(names, m.Features[i].Name)
		}
	}
	note := "some features are combinations of others, so their coefficients share one effect and cannot be read alone"
	if names != nil {
		note += "; among them: " + strings.Join(names, ", ")
	}
	return []string{note}
}
