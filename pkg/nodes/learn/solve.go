package learn

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/lapack/lapack64"
	"gonum.org/v1/gonum/mat"
)

// collinear is the share of a column's variance below which what the others leave
// unexplained is taken as rounding. It is a millionth of its standard deviation.
const collinear = 1e-12

// factors is the pivoted Cholesky factorisation of a symmetric matrix that may be singular.
type factors struct {
	// upper is the factor of the first upper.N columns in order, which span the others.
	upper blas64.Triangular
	order []int
	// scales gave the matrix a unit diagonal, so that no column's size decides the rank. It is 0 for an empty column.
	scales []float64
}

// factorise overwrites the matrix, of which it reads the upper triangle.
func factorise(matrix square) factors {
	f := factors{order: make([]int, matrix.size), scales: make([]float64, matrix.size)}
	for i := range f.scales {
		if diagonal := matrix.row(i)[i]; diagonal > 0 {
			f.scales[i] = 1 / math.Sqrt(diagonal)
		}
	}
	for i, scale := range f.scales {
		for j := i; j < matrix.size; j++ {
			matrix.row(i)[j] = matrix.row(i)[j] * scale * f.scales[j]
		}
	}
	symmetric := blas64.Symmetric{Uplo: blas.Upper, N: matrix.size, Stride: matrix.stride, Data: matrix.values}
	upper, rank, _ := lapack64.Pstrf(symmetric, f.order, collinear, make([]float64, 2*matrix.size))
	f.upper, f.upper.N = upper, rank
	return f
}

// dependent returns the columns that are not empty, and are combinations of others.
func (f factors) dependent() []int {
	return slices.DeleteFunc(slices.Clone(f.order[f.upper.N:]), func(column int) bool { return f.scales[column] == 0 })
}

// condition estimates how many times a solution magnifies rounding errors.
func (f factors) condition() float64 {
	if f.upper.N == 0 {
		return math.Inf(1)
	}
	last := f.upper.Data[(f.upper.N-1)*(f.upper.Stride+1)]
	return 1 / (last * last)
}

// solve returns the shortest x for which matrix·x = right, as scikit-learn does.
func (f factors) solve(right []float64) []float64 {
	permuted := make([]float64, f.upper.N)
	for i := range permuted {
		permuted[i] = right[f.order[i]] * f.scales[f.order[i]]
	}
	blas64.Trsv(blas.Trans, f.upper, blas64.Vector{N: len(permuted), Inc: 1, Data: permuted})
	solution := f.substitute(permuted)
	f.shorten(solution)
	return solution
}

// substitute solves upper·x = permuted, and returns x in the order and units of the matrix.
func (f factors) substitute(permuted []float64) []float64 {
	blas64.Trsv(blas.NoTrans, f.upper, blas64.Vector{N: len(permuted), Inc: 1, Data: permuted})
	solution := make([]float64, len(f.order))
	for i, value := range permuted {
		solution[f.order[i]] = value * f.scales[f.order[i]]
	}
	return solution
}

// shorten removes from a solution its part in the directions that the matrix sends to zero.
func (f factors) shorten(solution []float64) {
	dependent := f.dependent()
	if len(dependent) == 0 {
		return
	}
	directions, permuted := mat.NewDense(len(solution), len(dependent), nil), make([]float64, f.upper.N)
	for i, column := range dependent {
		place := slices.Index(f.order, column)
		for row := range permuted {
			permuted[row] = f.upper.Data[row*f.upper.Stride+place]
		}
		direction := f.substitute(permuted)
		direction[column] = -f.scales[column]
		directions.SetCol(i, direction)
	}
	var amounts, excess mat.VecDense
	// If this fails the solution is still one, though not the shortest.
	if whole := mat.NewVecDense(len(solution), solution); amounts.SolveVec(directions, whole) == nil {
		excess.MulVec(directions, &amounts)
		whole.SubVec(whole, &excess)
	}
}
