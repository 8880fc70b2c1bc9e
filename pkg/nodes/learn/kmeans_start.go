package learn

import (
	"math"
	"math/rand/v2"

	"github.com/runnel-etl/runnel/internal/model"
)

// spread picks rows as centres by greedy k-means++: each is the best of a few
// candidates, drawn in proportion to their squared distance from the centres so far.
func (s *sample) spread(features model.Features, count int, random *rand.Rand) ([]model.Cluster, error) {
	nearest, trial, best := make([]float64, s.Rows), make([]float64, s.Rows), make([]float64, s.Rows)
	clusters := []model.Cluster{{Centre: termsOf(features, s.Block, random.IntN(s.Rows))}}
	clusters[0].Distances(features, s.Block, nearest)
	for len(clusters) < count {
		if err := s.alive(); err != nil {
			return nil, err
		}
		chosen, least := model.Cluster{}, math.Inf(1)
		for range 2 + int(math.Log(float64(count))) {
			candidate, inertia := model.Cluster{Centre: termsOf(features, s.Block, draw(nearest, random))}, 0.0
			candidate.Distances(features, s.Block, trial)
			for row, square := range nearest {
				trial[row] = min(trial[row], square)
				inertia += trial[row]
			}
			if inertia < least {
				chosen, least, best, trial = candidate, inertia, trial, best
			}
		}
		clusters, nearest, best = append(clusters, chosen), best, nearest
	}
	return clusters, nil
}

// draw returns a position, with a chance in proportion to its weight.
func draw(weights []float64, random *rand.Rand) int {
	total := 0.0
	for _, weight := range weights {
		total += weight
	}
	left := float64(total * random.Float64())
	for i, weight := range weights {
		if left -= weight; left < 0 {
			return i
		}
	}
	return len(weights) - 1
}

// termsOf returns one row with a value for each term.
func termsOf(features model.Features, block *model.Block, row int) []float64 {
	terms := make([]float64, features.Width())
	for feature, term := range features.Terms() {
		if features[feature].Kind == model.Category {
			terms[term+int(block.Codes[feature][row])] = 1
		} else {
			terms[term] = block.Values[feature][row]
		}
	}
	return terms
}
