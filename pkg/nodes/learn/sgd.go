package learn

import (
	"math"
	"slices"

	"github.com/runnel-etl/runnel/internal/model"
	"gonum.org/v1/gonum/floats"
)

// sgd fits a linear regression by stochastic gradient descent, in memory that grows only with the number of terms.
//
// Rounds alternate. In an epoch, each batch descends through its own rows by
// mini-batches, corrected by the gradient over all rows (SVRG), and their moves are
// averaged. The next round measures how that move changes the gradient, and so
// finds its best length. It does the same for a plain step down the gradient, since
// on sorted rows an epoch can lead nowhere. So there is no learning rate to choose,
// the loss never rises, and the limit is the exact solution.
type sgd struct {
	regression

	// Gradient is nil until the first round has found it.
	Weights, Gradient []float64
	Loss              float64
	// Moves is what this round measures. It is nil in an epoch.
	Moves [][]float64
	// Past holds the latest moves, whose gains the next must not undo.
	Past []move
}

// move is a change of the weights, and the change that it makes to the gradient.
type move struct{ Weights, Gradient []float64 }

func (m move) curvature() float64 { return floats.Dot(m.Weights, m.Gradient) }

func (s *sgd) begin(d *data, sampled *sample) error {
	trial := &sgd{regression: s.regression, Weights: make([]float64, d.features().Width()+1)}
	trial.l2, trial.maxRounds = s.l2*float64(sampled.Rows)/float64(d.Rows), math.MaxInt
	const rounds = 100
	err := sampled.rehearse(trial, d, rounds)
	s.Weights = trial.Weights
	return err
}

// size counts a loss and a gradient for each move or, in an epoch, the rows and their number times their move.
func (s *sgd) size(*data) int { return max(len(s.Moves), 1) * (1 + len(s.Weights)) }

func (s *sgd) tally(d *data, sums []float64, rows int64) func(*model.Block) {
	scratch, zeros := make([]float64, model.BlockRows), make([]float64, model.BlockRows)
	switch {
	case s.Gradient == nil:
		return func(block *model.Block) { addSquares(sums, s.Weights, d.features(), block, d.values(block), scratch) }
	case s.Moves == nil:
		return s.newEpoch(d, sums, rows).add
	}
	return func(block *model.Block) {
		for i, weights := range s.Moves {
			addSquares(sums[i*(1+len(weights)):], weights, d.features(), block, zeros[:block.Rows], scratch)
		}
	}
}

// meanSquares returns that of each term over the training rows, and 1 for the intercept.
func meanSquares(d *data) []float64 {
	squares := slices.Repeat([]float64{1}, d.features().Width()+1)
	for i, term := range d.features().Terms() {
		rows := int64(0)
		for _, count := range d.Fields[i].Counts {
			rows += count
		}
		for code, count := range d.Fields[i].Counts {
			squares[term+code] = float64(count) / float64(rows)
		}
	}
	return squares
}

func (s *sgd) update(d *data, total []float64) (done bool, err error) {
	switch {
	case s.Gradient == nil:
		s.penalise(d, s.Weights, total)
		s.Loss, s.Gradient = total[0], total[1:]
	case s.Moves == nil:
		floats.Scale(1/total[0], total[1:])
		s.Moves = [][]float64{total[1:], s.plainStep(d)}
	default:
		gain := 0.0
		for i, weights := range s.Moves {
			sums := total[i*(1+len(weights)):][:1+len(weights)]
			s.penalise(d, weights, sums)
			gain += s.advance(move{weights, sums[1:]})
		}
		// The floor is for a perfect fit, whose loss is all rounding.
		if s.Moves, s.Loss = nil, s.Loss-gain; gain <= s.tolerance*max(s.Loss, 1e-12*float64(d.Rows)) {
			return true, nil
		}
	}
	return false, s.checkRounds(d)
}

// plainStep returns the gradient, in proportion to how far each weight would go if it moved alone.
func (s *sgd) plainStep(d *data) []float64 {
	step, penalties := meanSquares(d), s.penalties(d.features())
	for i, slope := range s.Gradient {
		step[i] = slope / (step[i]*float64(d.Rows) + penalties[i])
	}
	return step
}

// advance goes to the least loss along a move, less its part along the past ones, and returns the gain.
func (s *sgd) advance(next move) float64 {
	whole := next.curvature()
	for _, past := range s.Past {
		share := -floats.Dot(next.Weights, past.Gradient) / past.curvature()
		floats.AddScaled(next.Weights, share, past.Weights)
		floats.AddScaled(next.Gradient, share, past.Gradient)
	}
	// What is left may be only rounding, or may change no prediction.
	curvature, slope := next.curvature(), floats.Dot(next.Weights, s.Gradient)
	if !(curvature > 1e-8*whole && curvature > collinear*floats.Dot(next.Weights, next.Weights)) {
		return 0
	}
	floats.AddScaled(s.Weights, -slope/curvature, next.Weights)
	floats.AddScaled(s.Gradient, -slope/curvature, next.Gradient)
	const mostMoves, mostValues = 64, 100_000
	s.Past = append(s.Past, next)
	s.Past = s.Past[max(0, len(s.Past)-min(mostMoves, max(mostValues/len(s.Weights), 2))):]
	return slope * slope / curvature / 2
}

// finish makes each feature's categories sum to zero, as the exact solver does. That changes no prediction.
func (s *sgd) finish(d *data, m *model.Model) []string {
	for i, term := range m.Features.Terms() {
		if weights := s.Weights[term:][:len(m.Features[i].Categories)]; len(weights) > 0 {
			mean := floats.Dot(weights, slices.Repeat([]float64{1}, len(weights))) / float64(len(weights))
			floats.AddConst(-mean, weights)
			s.Weights[len(s.Weights)-1] += mean
		}
	}
	s.fill(d, s.Weights, m)
	return nil
}
