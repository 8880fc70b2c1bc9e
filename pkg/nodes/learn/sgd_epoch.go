package learn

import (
	"slices"

	"github.com/runnel-etl/runnel/internal/model"
	"gonum.org/v1/gonum/floats"
)

const (
	// A batch's epoch has at least this many mini-batches, if it has the rows.
	leastSteps = 256
	// epochLength is the sum of an epoch's learning rates. More would follow correlated
	// features further, but overshoot more in a batch that lacks some categories.
	epochLength = 20
)

// epoch is one batch's descent. Its loss is per row.
type epoch struct {
	features model.Features
	stepRows int
	// These are by term, as are the scratch lists slopes and squares.
	move, gradient, penalties, rates []float64
	slopes, squares                  []float64

	sums, residuals []float64
	step            *model.Block
}

func (s *sgd) newEpoch(d *data, sums []float64, rows int64) *epoch {
	terms := len(s.Weights)
	e := &epoch{
		features: d.features(), stepRows: int(min(max(rows/leastSteps, 1), model.BlockRows)),
		move: make([]float64, terms), gradient: slices.Clone(s.Gradient), penalties: s.penalties(d.features()), rates: meanSquares(d),
		slopes: make([]float64, terms), squares: make([]float64, terms),
		sums: sums, residuals: make([]float64, model.BlockRows), step: model.NewBlock(len(d.Fields)),
	}
	floats.Scale(1/float64(d.Rows), e.gradient)
	floats.Scale(1/float64(d.Rows), e.penalties)
	for i, square := range e.rates {
		e.rates[i] = epochLength * float64(e.stepRows) / float64(rows) / square
	}
	return e
}

func (e *epoch) add(block *model.Block) {
	for start := 0; start < block.Rows; start += e.stepRows {
		e.step.View(block, start, min(start+e.stepRows, block.Rows))
		e.descend(e.step)
	}
	e.sums[0] += float64(block.Rows)
	floats.ScaleTo(e.sums[1:], e.sums[0], e.move)
}

// descend takes one step.
func (e *epoch) descend(block *model.Block) {
	residuals := e.residuals[:block.Rows]
	model.Weights(e.move).Apply(e.features, block, residuals)
	clear(e.slopes)
	addProducts(e.slopes, e.features, 0, block, residuals)
	e.sumSquares(block)
	perRow, active := 1/float64(block.Rows), float64(len(e.features)+1)
	for i, rate := range e.rates {
		// A row has that many active terms, so no step within this bound can diverge, whatever the outliers.
		rate = min(rate, 1/(active*e.squares[i]*perRow))
		e.move[i] = (e.move[i] - rate*(e.slopes[i]*perRow+e.gradient[i])) / (1 + rate*e.penalties[i])
	}
}

func (e *epoch) sumSquares(block *model.Block) {
	clear(e.squares)
	for feature, term := range e.features.Terms() {
		e.squares[term] = floats.Dot(block.Values[feature], block.Values[feature])
		for _, code := range block.Codes[feature] {
			e.squares[term+int(code)]++
		}
	}
	e.squares[len(e.squares)-1] = float64(block.Rows)
}
