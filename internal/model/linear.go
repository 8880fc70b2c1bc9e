package model

import "math"

// Weights has a coefficient for each encoded term, and then the intercept.
type Weights []float64

// Apply fills scores with the weighted sum of each row's terms. An unseen category adds nothing.
func (w Weights) Apply(features Features, block *Block, scores []float64) {
	intercept := w[len(w)-1]
	for row := range scores {
		scores[row] = intercept
	}
	for feature, term := range features.Terms() {
		if features[feature].Kind != Category {
			weight := w[term]
			for row, value := range block.Values[feature][:len(scores)] {
				scores[row] += float64(weight * value)
			}
			continue
		}
		for row, code := range block.Codes[feature][:len(scores)] {
			if code != Unseen {
				scores[row] += w[term+int(code)]
			}
		}
	}
}

// Odds works out the probabilities of a logistic regression. The zero Odds is ready, for one goroutine.
type Odds struct {
	// Scores and Probabilities are by class and row. A row's highest score is 0.
	Scores, Probabilities [][BlockRows]float64
	// Totals holds, by row, the sum of exp(score).
	Totals [BlockRows]float64
}

// Compute fills in the odds for a block of at most BlockRows.
func (o *Odds) Compute(weights []Weights, features Features, block *Block) {
	classes, rows := max(len(weights), 2), block.Rows
	if o.Scores == nil {
		o.Scores, o.Probabilities = make([][BlockRows]float64, classes), make([][BlockRows]float64, classes)
	}
	clear(o.Scores[0][:rows])
	for i, each := range weights {
		each.Apply(features, block, o.Scores[classes-len(weights)+i][:rows])
	}
	highest := o.Scores[0]
	for class := 1; class < classes; class++ {
		for row, score := range o.Scores[class][:rows] {
			highest[row] = max(highest[row], score)
		}
	}
	clear(o.Totals[:rows])
	for class := range classes {
		scores, probabilities := &o.Scores[class], &o.Probabilities[class]
		for row := range rows {
			scores[row] -= highest[row]
			probabilities[row] = exp(scores[row])
			o.Totals[row] += probabilities[row]
		}
	}
	for class := range classes {
		for row, total := range o.Totals[:rows] {
			o.Probabilities[class][row] /= total
		}
	}
}

// exp returns e^x for x <= 0, within two units in the last place. The result
// of math.Exp depends on whether the processor has fused multiply-add.
func exp(x float64) float64 {
	const (
		// ln 2 in two parts, the first so short that its multiples are exact.
		ln2High = 0x1.62e42feep-1
		ln2Low  = math.Ln2 - ln2High
	)
	if !(x > -708) {
		return 0
	}
	twos := int64(float64(x*math.Log2E) - 0.5)
	r := x - float64(float64(twos)*ln2High) - float64(float64(twos)*ln2Low)
	// Taylor's series, as two halves that the processor can work on at once.
	square, even, odd := float64(r*r), 1.0/479001600, 1.0/6227020800
	even, odd = float64(even*square)+1.0/3628800, float64(odd*square)+1.0/39916800
	even, odd = float64(even*square)+1.0/40320, float64(odd*square)+1.0/362880
	even, odd = float64(even*square)+1.0/720, float64(odd*square)+1.0/5040
	even, odd = float64(even*square)+1.0/24, float64(odd*square)+1.0/120
	even, odd = float64(even*square)+1.0/2, float64(odd*square)+1.0/6
	series := 1 + (r + float64(square*(even+float64(r*odd))))
	return float64(series * math.Float64frombits(uint64(1023+twos)<<52))
}
