package linkage

import (
	"cmp"
	"math"
	"slices"

	"github.com/runnel-etl/runnel/pkg/column"
)

// sieve drops a pair as soon as it could not be written even if its remaining
// comparisons all went well. Most pairs are plainly no match, so that spares most of the work.
type sieve struct {
	// losses says how far each level falls short of its comparison's best, and
	// inexact is the least loss of two unequal values. slack is how much a pair may lose in all.
	losses  [][missing + 1]int64
	inexact []int64
	slack   int64
	// order has first the comparisons that unequal values have most to lose in.
	order []int
	// lost has an entry for each pair.
	lost []int64
}

func newSieve(learned *model, levels []int, lowestProbability float64) *sieve {
	s := &sieve{slack: learned.Prior}
	var stakes []int64
	for i, w := range learned.Comparisons {
		// No value that two records share is rarer than Rare.
		w.Levels[0] += w.adjustment(w.Rare)
		best, losses := slices.Max(w.Levels[:]), w.Levels
		for level := range losses {
			losses[level] = best - losses[level]
		}
		unequal := losses[1:levels[i]]
		s.slack, s.losses, s.inexact, s.order = s.slack+best, append(s.losses, losses), append(s.inexact, slices.Min(unequal)), append(s.order, i)
		stakes = append(stakes, slices.Max(unequal)-slices.Min(unequal))
	}
	slices.SortStableFunc(s.order, func(a, b int) int { return cmp.Compare(stakes[b], stakes[a]) })
	// The margin allows for the rounding of probabilities.
	if lowest := lowestProbability - 1e-6; lowest > 0 {
		s.slack -= weightOf(lowest/(1-lowest)) - 1
	} else {
		s.slack = math.MaxInt64
	}
	return s
}

func (s *sieve) sift(g *grader, pairs *pairList) error {
	s.lost = column.Resize(s.lost, len(pairs.left))
	clear(s.lost)
	for index := range g.letters {
		s.charge(g, index, pairs, s.inexact[index])
	}
	for _, index := range s.order {
		levels, err := g.grade(index, pairs)
		if err != nil {
			return err
		}
		s.charge(g, index, pairs, -s.inexact[index])
		kept := 0
		for i, level := range levels {
			if lost := s.lost[i] + s.losses[index][level]; lost <= s.slack {
				pairs.left[kept], pairs.right[kept], s.lost[kept] = pairs.left[i], pairs.right[i], lost
				kept++
			}
		}
		pairs.truncate(kept)
	}
	return nil
}

// charge adds a loss to the pairs whose letters show that they are unequal in a comparison.
func (s *sieve) charge(g *grader, index int, pairs *pairList, loss int64) {
	sets := g.letters[index]
	for i := 0; sets != nil && i < len(pairs.left); i++ {
		if sets[pairs.left[i]].differ(sets[pairs.right[i]]) {
			s.lost[i] += loss
		}
	}
}
