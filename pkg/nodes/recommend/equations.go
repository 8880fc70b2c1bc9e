package recommend

import (
	"errors"

	"github.com/runnel-etl/runnel/pkg/nodes/internal/figures"
	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/lapack/lapack64"
)

var errUnsolvable = errors.New("the ratings are too large for this regularization: scale them down, or raise it")

// equations holds the normal equations of each of some ids. Over an id's ratings r,
// with v the other id's factors, they are the sum of r·v and then the lower
// triangle of the sum of v·vᵀ, row by row.
type equations struct {
	rank   int
	sums   []float64
	counts []int64
	// square and zeros are scratch memory.
	square, zeros []float64
}

// equationSize returns the floats that one id takes.
func equationSize(rank int) int { return rank + rank*(rank+1)/2 }

func newEquations(rank, ids int) *equations {
	return &equations{
		rank: rank, sums: make([]float64, ids*equationSize(rank)), counts: make([]int64, ids),
		square: make([]float64, rank*rank), zeros: make([]float64, rank),
	}
}

func (e *equations) of(id int) (right, triangle []float64) {
	size := equationSize(e.rank)
	return e.sums[id*size:][:e.rank], e.sums[id*size:][e.rank:size]
}

// add takes in some ratings of one id. This is where training spends its time.
func (e *equations) add(id int, factors *matrix, others []int64, ratings []float64) {
	e.counts[id] += int64(len(ratings))
	right, triangle := e.of(id)
	for start := 0; start < len(ratings); start += 4 {
		vectors, values := [4][]float64{e.zeros, e.zeros, e.zeros, e.zeros}, [4]float64{}
		for i := range min(4, len(ratings)-start) {
			vectors[i], values[i] = factors.of(int(others[start+i])), ratings[start+i]
		}
		addFour(right, triangle, &vectors, &values)
	}
}

// addFour adds four ratings at once, so that each sum is loaded and stored a quarter as often.
// The conversions keep a compiler from fusing a product with a sum.
func addFour(right, triangle []float64, vectors *[4][]float64, ratings *[4]float64) {
	rank := len(right)
	a, b, c, d := vectors[0][:rank], vectors[1][:rank], vectors[2][:rank], vectors[3][:rank]
	for i := range right {
		ai, bi, ci, di := a[i], b[i], c[i], d[i]
		right[i] += (float64(ai*ratings[0]) + float64(bi*ratings[1])) + (float64(ci*ratings[2]) + float64(di*ratings[3]))
		row := triangle[:i+1]
		for j := 0; j <= i; j++ {
			row[j] += (float64(ai*a[j]) + float64(bi*b[j])) + (float64(ci*c[j]) + float64(di*d[j]))
		}
		triangle = triangle[i+1:]
	}
}

// solve returns an id's factors, once. The penalty counts for each of its ratings, as in Spark MLlib.
func (e *equations) solve(id int, penalty float64) ([]float64, error) {
	right, triangle := e.of(id)
	for i := range e.rank {
		triangle = triangle[copy(e.square[i*e.rank:][:i+1], triangle):]
		e.square[i*e.rank+i] += float64(penalty * float64(e.counts[id]))
	}
	root, positive := lapack64.Potrf(blas64.Symmetric{Uplo: blas.Lower, N: e.rank, Stride: e.rank, Data: e.square})
	if !positive {
		return nil, errUnsolvable
	}
	factors := blas64.Vector{N: e.rank, Inc: 1, Data: right}
	blas64.Trsv(blas.NoTrans, root, factors)
	blas64.Trsv(blas.Trans, root, factors)
	if !figures.Finite(figures.Dot(right, right)) {
		return nil, errUnsolvable
	}
	return right, nil
}
