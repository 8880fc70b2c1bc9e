package learn

import (
	"cmp"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/runnel-etl/runnel/internal/model"
)

// kMeans moves each centre to the mean of its rows, a round at a time (Lloyd's
// algorithm), from the best of several starts on the sample.
//
// A round's sums are a record for the row farthest from its centre, and then one for each cluster:
//
//	farthest   unused, squared distance, its terms
//	cluster    rows,   inertia,          each term summed; a number as its distance from the centre
type kMeans struct {
	count, starts, maxRounds int
	scaled                   bool
	tolerance                float64
	seed                     uint64

	Clusters []model.Cluster
	// Variance is the mean of the terms', against which the centres' movement is judged.
	Variance  float64
	Converged bool
}

// The fields of a record.
const (
	rowsAt = iota
	squaresAt
	termsAt
)

// rounding is the share of the variance below which a squared distance is taken as none.
const rounding = 1e-24

func (k *kMeans) encoding(of *moments) (mean, scale float64) {
	if k.scaled {
		return of.standard()
	}
	return of.Mean(), 1
}

func (k *kMeans) begin(d *data, s *sample) error {
	if d.Rows < int64(k.count) {
		return fmt.Errorf("%d clusters need at least as many rows, and there are %d", k.count, d.Rows)
	}
	if terms := d.Fields.Width(); (k.count+1)*(terms+1) > model.MaxRows-10 {
		return fmt.Errorf("%d clusters of %d numbers and categories would pass a model's limit of %d rows", k.count, terms, model.MaxRows)
	}
	k.Variance = meanVariance(d)
	const rounds = 100
	random, best := rand.New(rand.NewPCG(k.seed, 0)), (*kMeans)(nil)
	for range k.starts {
		centres, err := s.spread(d.Fields, k.count, random)
		if err != nil {
			return err
		}
		trial := &kMeans{maxRounds: math.MaxInt, tolerance: k.tolerance, Clusters: centres, Variance: k.Variance}
		if err := s.rehearse(trial, d, rounds); err != nil {
			return err
		}
		if best == nil || trial.inertia() < best.inertia() {
			best = trial
		}
	}
	// If the sample is the whole table, this leaves each centre at the very mean of its rows.
	best.tolerance = 0
	err := s.rehearse(best, d, rounds)
	k.Clusters = best.Clusters
	slices.SortStableFunc(k.Clusters, func(a, b model.Cluster) int {
		return cmp.Or(cmp.Compare(b.Rows, a.Rows), slices.Compare(a.Centre, b.Centre))
	})
	return err
}

func meanVariance(d *data) (variance float64) {
	for i, feature := range d.Fields {
		for _, count := range feature.Counts {
			share := float64(count) / float64(d.Rows)
			variance += float64(share * (1 - share))
		}
		if feature.Kind != model.Category {
			variance += d.Moments[i].variance() / (feature.Scale * feature.Scale)
		}
	}
	return variance / float64(d.Fields.Width())
}

func (k *kMeans) inertia() (sum float64) {
	for _, cluster := range k.Clusters {
		sum += cluster.Inertia
	}
	return sum
}

func (k *kMeans) recordSize() int { return termsAt + len(k.Clusters[0].Centre) }

func (k *kMeans) size(*data) int { return (1 + len(k.Clusters)) * k.recordSize() }

func (k *kMeans) tally(d *data, sums []float64, _ int64) func(*model.Block) {
	var (
		nearest model.Nearest
		records [model.BlockRows]int
	)
	// The centres are laid out as the sums are, so that one offset serves for both.
	size, centres := k.recordSize(), make([]float64, len(sums))
	for i, cluster := range k.Clusters {
		copy(centres[(1+i)*size+termsAt:], cluster.Centre)
	}
	return func(block *model.Block) {
		nearest.Find(k.Clusters, d.Fields, block)
		farthest := -1
		for row, square := range nearest.Squares[:block.Rows] {
			records[row] = (1 + int(nearest.Clusters[row])) * size
			sums[records[row]+rowsAt]++
			if sums[records[row]+squaresAt] += square; square > sums[squaresAt] {
				sums[squaresAt], farthest = square, row
			}
		}
		if farthest >= 0 {
			copy(sums[termsAt:], termsOf(d.Fields, block, farthest))
		}
		for feature, term := range d.Fields.Terms() {
			for row, value := range block.Values[feature] {
				at := records[row] + termsAt + term
				sums[at] += value - centres[at]
			}
			for row, code := range block.Codes[feature] {
				sums[records[row]+termsAt+term+int(code)]++
			}
		}
	}
}

func (k *kMeans) merge(d *data, total, sums []float64) {
	size := k.recordSize()
	if sums[squaresAt] > total[squaresAt] {
		copy(total, sums[:size])
	}
	summing{}.merge(d, total[size:], sums[size:])
}

// update leaves the centres alone in the last round, so that the model's sizes and inertia are exactly theirs.
func (k *kMeans) update(d *data, total []float64) (done bool, err error) {
	size, shift, empty := k.recordSize(), 0.0, 0
	next := make([][]float64, len(k.Clusters))
	for i := range k.Clusters {
		cluster, record := &k.Clusters[i], total[(1+i)*size:][:size]
		if cluster.Rows, cluster.Inertia = int64(record[rowsAt]), record[squaresAt]; cluster.Rows > 0 {
			next[i] = meanOf(d.Fields, cluster.Centre, record)
		} else if next[i], empty = cluster.Centre, empty+1; empty == 1 {
			next[i] = slices.Clone(total[termsAt:size])
		}
		shift += squaredDistance(next[i], cluster.Centre)
	}
	k.Converged = shift <= max(k.tolerance, rounding)*k.Variance
	if k.Converged && empty == 0 && len(next) > 1 && d.Round < k.maxRounds {
		if better := k.relocate(next, total[termsAt:size]); better != nil {
			next, k.Converged = better, false
		}
	}
	switch spent := d.Round >= k.maxRounds; {
	case empty > 0 && total[squaresAt] <= rounding*k.Variance:
		return false, fmt.Errorf("%d clusters need at least as many different rows, and there are %d", len(next), len(next)-empty)
	case empty > 0 && spent:
		return false, fmt.Errorf(`%d clusters are still empty after %d rounds; raise "max_rounds" or lower "clusters"`, empty, d.Round)
	case empty == 0 && (k.Converged || spent):
		return true, nil
	}
	for i, centre := range next {
		k.Clusters[i].Centre = centre
	}
	return false, nil
}

// relocate returns the means with two of them joined and a last one at the farthest row, or nil unless that
// is sure to lower the inertia. It gives a centre to outliers that the sample lacked, which moving never would.
func (k *kMeans) relocate(means [][]float64, farthest []float64) [][]float64 {
	first, second, cost := 0, 0, math.Inf(1)
	for j := range means {
		for i := range j {
			a, b := float64(k.Clusters[i].Rows), float64(k.Clusters[j].Rows)
			if rise := float64(a * b / (a + b) * squaredDistance(means[i], means[j])); rise < cost {
				first, second, cost = i, j, rise
			}
		}
	}
	joined, share := slices.Clone(means[first]), float64(k.Clusters[second].Rows)/float64(k.Clusters[first].Rows+k.Clusters[second].Rows)
	for term, value := range means[second] {
		joined[term] += float64(share * (value - joined[term]))
	}
	centres := slices.Delete(slices.Clone(means), second, second+1)
	centres[first] = joined
	// The margin keeps rounding from trading two equal choices for ever.
	if slices.ContainsFunc(centres, func(centre []float64) bool { return squaredDistance(centre, farthest) <= cost*1.001 }) {
		return nil
	}
	return append(centres, slices.Clone(farthest))
}

func squaredDistance(a, b []float64) (sum float64) {
	for term, value := range a {
		sum += float64((value - b[term]) * (value - b[term]))
	}
	return sum
}

func meanOf(features model.Features, centre, record []float64) []float64 {
	mean := make([]float64, len(centre))
	for term, sum := range record[termsAt:] {
		mean[term] = sum / record[rowsAt]
	}
	for feature, term := range features.Terms() {
		if features[feature].Kind != model.Category {
			mean[term] += centre[term]
		}
	}
	return mean
}

func (k *kMeans) finish(d *data, m *model.Model) (notes []string) {
	m.Clusters, m.Facts = k.Clusters, append(m.Facts, model.Fact{Name: "inertia", Value: k.inertia()})
	if k.Converged {
		return nil
	}
	return []string{fmt.Sprintf(`the centres were still moving after %d rounds; raise "max_rounds" to let them settle`, d.Round)}
}
