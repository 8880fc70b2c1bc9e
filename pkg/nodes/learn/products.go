package learn

import (
	"slices"

	"github.com/runnel-etl/runnel/internal/model"
	"gonum.org/v1/gonum/floats"
)

// These are products with X, the matrix that has a row for each row of a block, and a column
// for each term and for the intercept. Categories stay codes, so their number costs no time.

// ones is the intercept's column.
var ones = slices.Repeat([]float64{1}, model.BlockRows)

// addProducts adds Xᵀ·values to sums, for the features from first on and the intercept.
func addProducts(sums []float64, features model.Features, first int, block *model.Block, values []float64) {
	for feature, term := range features.Terms() {
		switch {
		case feature < first:
		case features[feature].Kind == model.Category:
			for row, code := range block.Codes[feature][:len(values)] {
				sums[term+int(code)] += values[row]
			}
		default:
			sums[term] += floats.Dot(values, block.Values[feature])
		}
	}
	sums[len(sums)-1] += floats.Dot(values, ones[:len(values)])
}

// square is a square matrix whose rows lie stride apart, so that it can be part of a larger one.
type square struct {
	values       []float64
	size, stride int
}

func (s square) row(i int) []float64 { return s.values[i*s.stride:][:s.size] }

// part returns one of the equal squares of that size into which s divides.
func (s square) part(row, column, size int) square {
	return square{s.values[(row*s.stride+column)*size:], size, s.stride}
}

// mirror copies the upper triangle to the lower.
func (s square) mirror() {
	for i := range s.size {
		for j := range i {
			s.row(i)[j] = s.row(j)[i]
		}
	}
}

// addGram adds the upper triangle of Xᵀ·diag(weights)·X.
func (s square) addGram(features model.Features, block *model.Block, weights, scratch []float64) {
	for feature, term := range features.Terms() {
		if features[feature].Kind == model.Category {
			s.addCategoryRows(features, feature, term, block, weights)
			continue
		}
		for row, value := range block.Values[feature][:len(weights)] {
			scratch[row] = value * weights[row]
		}
		addProducts(s.row(term), features, feature, block, scratch[:len(weights)])
	}
	s.row(s.size - 1)[s.size-1] += floats.Dot(weights, ones[:len(weights)])
}

// addCategoryRows does the part of addGram that lies in the rows of one feature, which begin at ownTerm.
func (s square) addCategoryRows(features model.Features, own, ownTerm int, block *model.Block, weights []float64) {
	rows, codes := s.values[ownTerm*s.stride:], block.Codes[own][:len(weights)]
	for feature, term := range features.Terms() {
		switch {
		case feature < own:
		case features[feature].Kind == model.Category:
			for row, code := range block.Codes[feature][:len(codes)] {
				rows[int(codes[row])*s.stride+term+int(code)] += weights[row]
			}
		default:
			for row, value := range block.Values[feature][:len(codes)] {
				rows[int(codes[row])*s.stride+term] += value * weights[row]
			}
		}
	}
	for row, code := range codes {
		rows[int(code)*s.stride+s.size-1] += weights[row]
	}
}
