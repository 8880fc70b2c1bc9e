package learn

import (
	"fmt"
	"slices"

	"github.com/runnel-etl/runnel/internal/model"
	"gonum.org/v1/gonum/floats"
)

// regression is the settings that the linear and logistic learners share. They minimise
//
//	the sum over rows of the loss  +  l2/2 · the sum of the squared coefficients
//
// where the loss is half the squared error, or minus the logarithm of the true
// class's probability. So l2 is alpha in scikit-learn's Ridge, and 1/C in its
// LogisticRegression. The arithmetic is always on standardised numbers.
type regression struct {
	summing
	l2 float64
	// scaled puts the penalty on the coefficients of standardised numbers, and not on those in their own units.
	scaled    bool
	tolerance float64
	maxRounds int
}

func (regression) encoding(of *moments) (mean, scale float64) { return of.standard() }

// penalties returns the L2 penalty of each term, and 0 for the intercept.
func (r *regression) penalties(features model.Features) []float64 {
	penalties := append(slices.Repeat([]float64{r.l2}, features.Width()), 0)
	for i, term := range features.Terms() {
		if feature := &features[i]; !r.scaled && feature.Kind != model.Category {
			penalties[term] /= feature.Scale * feature.Scale
		}
	}
	return penalties
}

// addSquares adds a block to sums, which holds half the squared error and then its gradient.
func addSquares(sums []float64, weights model.Weights, features model.Features, block *model.Block, targets, scratch []float64) {
	residuals := scratch[:block.Rows]
	weights.Apply(features, block, residuals)
	floats.Sub(residuals, targets)
	sums[0] += floats.Dot(residuals, residuals) / 2
	addProducts(sums[1:][:len(weights)], features, 0, block, residuals)
}

// penalise adds the penalty to a loss and its gradient, which lie end to end in sums.
func (r *regression) penalise(d *data, weights, sums []float64) {
	penalties := r.penalties(d.features())
	for i, weight := range weights {
		pull := penalties[i%len(penalties)] * weight
		sums[0] += pull * weight / 2
		sums[1+i] += pull
	}
}

// split cuts weights that lie end to end into a list for each class.
func split(d *data, weights []float64) (lists []model.Weights) {
	for list := range slices.Chunk(weights, d.features().Width()+1) {
		lists = append(lists, list)
	}
	return lists
}

// fill puts the weights in the model, in the target's own units.
func (r *regression) fill(d *data, weights []float64, m *model.Model) {
	if target := d.target(); target.Kind != model.Category {
		floats.Scale(target.Scale, weights)
		weights[len(weights)-1] += target.Mean
	}
	m.Weights, m.Facts = split(d, weights), append(m.Facts, model.Fact{Name: "l2", Value: r.l2})
}

// checkRounds returns an error if no more rounds are allowed.
func (r *regression) checkRounds(d *data) error {
	if d.Round < r.maxRounds {
		return nil
	}
	return fmt.Errorf(`training has not converged after %d rounds; raise "max_rounds", "tolerance" or "l2"`, d.Round)
}
