package linkage

import (
	"maps"
	"math"
	"slices"
)

// This is Fellegi and Sunter's model, fitted by expectation maximisation. For each
// level of each comparison, m is its chance among matches and u among other pairs.
//
// A rule's pairs are no fair sample: all agree on its keys, and on what goes with
// them, as a town does with a postcode. So each rule is a mixture with its own
// share of matches, in which those comparisons take no part, and m is learned from
// all the rules together. u comes from random pairs, less the matches among them,
// and the prior from the matches among all the rules' pairs.
//
// The model takes comparisons to be independent, and those of a household are not.
// If the script names them, there is a third sort of pair: housemates, who agree as
// matches do in those comparisons and as random pairs do in the others.
//
// It uses no logarithm and no fused multiply-add, so every machine gets the same bits.

const (
	maxRounds = 500
	// The fit has settled when no chance moves by more than this share of itself.
	tolerance = 1e-5
	// assumedMatches is how many pairs the first guess at m counts for.
	assumedMatches = 4
)

// chances has, by comparison and level, a probability or an expected number of pairs.
type chances [][missing + 1]float64

// evidence is the patterns of one source.
type evidence struct {
	patterns []pattern
	pairs    []float64
	total    float64
	// comparisons lists those that take part.
	comparisons []int
	// scale is how many of the rule's pairs each one counted stands for.
	scale float64

	shares mixture
}

// mixture has a share, or an expected number, of each sort of pair.
type mixture struct{ matches, housemates, others float64 }

func (x mixture) plus(more mixture, times float64) mixture {
	return mixture{x.matches + float64(times*more.matches), x.housemates + float64(times*more.housemates), x.others + float64(times*more.others)}
}

func (x mixture) normalised() mixture {
	sum := x.matches + x.housemates + x.others
	return mixture{x.matches / sum, x.housemates / sum, x.others / sum}
}

// judge gives the chance that a pair is of each sort.
type judge struct {
	shares mixture
	// ratios is m/u, and household marks the comparisons in which it holds for housemates too.
	ratios      chances
	household   []bool
	comparisons []int
}

func (j *judge) posterior(p pattern) mixture {
	x := j.shares
	for _, comparison := range j.comparisons {
		level := p.level(comparison)
		if level == missing {
			continue
		}
		if x.matches = float64(x.matches * j.ratios[comparison][level]); j.household[comparison] {
			x.housemates = float64(x.housemates * j.ratios[comparison][level])
		}
	}
	return x.normalised()
}

func newEvidence(counts map[pattern]int64, comparisons []int) *evidence {
	e := &evidence{patterns: slices.Sorted(maps.Keys(counts)), comparisons: comparisons, scale: 1}
	for _, each := range e.patterns {
		e.pairs, e.total = append(e.pairs, float64(counts[each])), e.total+float64(counts[each])
	}
	return e
}

type estimate struct {
	// levels counts those of each comparison.
	levels []int
	// household lists the comparisons in which housemates agree.
	household []int
	rules     []*evidence
	sample    *evidence
	allPairs  float64

	m, u  chances
	prior mixture
	// support has, for each comparison, the matches from which its m was learned.
	support []float64
}

// fit reports whether the chances settled.
func (e *estimate) fit(tick func() error) (settled bool, err error) {
	// At first no random pair is taken for a match.
	e.m, e.u, e.prior = e.guessedM(), e.guessedU(), mixture{others: 1}
	e.fitU()
	var candidates float64
	for _, rule := range e.rules {
		e.dropDependent(rule)
		rule.shares = e.withSome(mixture{others: 4})
		candidates += float64(rule.total * rule.scale)
	}
	e.prior = e.withSome(mixture{others: 4 * (e.allPairs + 1) / (candidates + 1)})
	for round := 0; round < maxRounds && !settled && err == nil; round++ {
		m, u, prior := e.m, e.u, e.prior
		e.fitM()
		e.fitPrior()
		e.fitU()
		settled, err = m.near(e.m) && u.near(e.u) && near(prior.matches, e.prior.matches) && near(prior.housemates, e.prior.housemates), tick()
	}
	return settled, err
}

// guessedM expects most matches to be at the closest level.
func (e *estimate) guessedM() chances {
	return e.each(func(comparison, level int) float64 {
		if level == 0 {
			return 0.85
		}
		return 0.15 / float64(e.levels[comparison]-1)
	})
}

func (e *estimate) guessedU() chances {
	return e.each(func(comparison, _ int) float64 { return 1 / float64(e.levels[comparison]) })
}

// withSome turns counts into shares, with half a pair more of each sort so that none is impossible.
func (e *estimate) withSome(counts mixture) mixture {
	return counts.plus(mixture{matches: 1, housemates: float64(min(len(e.household), 1)), others: 1}, 0.5).normalised()
}

func (e *estimate) newJudge(shares mixture, comparisons []int) *judge {
	j := &judge{shares: shares, comparisons: comparisons, household: make([]bool, len(e.levels))}
	j.ratios = e.each(func(comparison, level int) float64 { return e.m[comparison][level] / e.u[comparison][level] })
	for _, comparison := range e.household {
		j.household[comparison] = true
	}
	return j
}

func (e *estimate) fitM() {
	matches := make(chances, len(e.levels))
	for _, rule := range e.rules {
		found, j := mixture{}, e.newJudge(rule.shares, rule.comparisons)
		for i, each := range rule.patterns {
			sorted := j.posterior(each)
			matches.add(each, rule.comparisons, float64(rule.pairs[i]*sorted.matches))
			found = found.plus(sorted, rule.pairs[i])
		}
		rule.shares = e.withSome(found)
	}
	e.m, e.support = e.smoothed(matches, e.guessedM(), assumedMatches), e.totals(matches)
}

// dropDependent takes out of a rule the comparisons that follow from its keys. The
// others agree about as often as its pairs match, so one that agrees far more often than the middle one does not show matches.
func (e *estimate) dropDependent(rule *evidence) {
	const leastPairs, leastM, margin = 20, 0.7, 0.1
	counts := make(chances, len(e.levels))
	for i, each := range rule.patterns {
		counts.add(each, rule.comparisons, rule.pairs[i])
	}
	// beyondChance is the share of the pairs that agree and would not have at random.
	totals, beyondChance := e.totals(counts), map[int]float64{}
	for _, comparison := range rule.comparisons {
		different := e.levels[comparison] - 1
		if byChance := e.u[comparison][different]; totals[comparison] >= leastPairs && byChance > margin {
			beyondChance[comparison] = max(1-counts[comparison][different]/totals[comparison]/byChance, 0)
		}
	}
	if shares := slices.Sorted(maps.Values(beyondChance)); len(shares) > 0 {
		most := shares[(len(shares)-1)/2]/leastM + margin
		rule.comparisons = slices.DeleteFunc(rule.comparisons, func(comparison int) bool { return beyondChance[comparison] > most })
	}
}

// eachCandidate visits the patterns of the pairs that will be scored, with how many of each sort they stand for.
func (e *estimate) eachCandidate(visit func(pattern, mixture)) {
	j := e.newJudge(e.prior, e.sample.comparisons)
	for _, rule := range e.rules {
		for i, each := range rule.patterns {
			if each&repeated == 0 {
				visit(each, mixture{}.plus(j.posterior(each), rule.scale*rule.pairs[i]))
			}
		}
	}
}

func (e *estimate) fitPrior() {
	var found mixture
	e.eachCandidate(func(_ pattern, pairs mixture) { found = found.plus(pairs, 1) })
	found.others = max(e.allPairs-found.matches-found.housemates, 0)
	e.prior = e.withSome(found)
}

// fitU counts each random pair as far as it is neither a match nor of housemates.
func (e *estimate) fitU() {
	others, j := make(chances, len(e.levels)), e.newJudge(e.prior, e.sample.comparisons)
	for i, each := range e.sample.patterns {
		others.add(each, e.sample.comparisons, float64(e.sample.pairs[i]*j.posterior(each).others))
	}
	e.u = e.smoothed(others, e.guessedU(), 2)
}

// smoothed turns counts into probabilities, as if there were that many more pairs that follow a guess.
func (e *estimate) smoothed(counts, guess chances, pairs float64) chances {
	totals := e.totals(counts)
	return e.each(func(comparison, level int) float64 {
		return (counts[comparison][level] + float64(pairs*guess[comparison][level])) / (totals[comparison] + pairs)
	})
}

// totals returns, for each comparison, the pairs that have both values.
func (e *estimate) totals(counts chances) []float64 {
	totals := make([]float64, len(counts))
	for comparison, levels := range e.levels {
		for _, count := range counts[comparison][:levels] {
			totals[comparison] += count
		}
	}
	return totals
}

func (e *estimate) each(value func(comparison, level int) float64) chances {
	values := make(chances, len(e.levels))
	for comparison, levels := range e.levels {
		for level := range levels {
			values[comparison][level] = value(comparison, level)
		}
	}
	return values
}

func (c chances) add(p pattern, comparisons []int, pairs float64) {
	for _, comparison := range comparisons {
		c[comparison][p.level(comparison)] += pairs
	}
}

func (c chances) near(other chances) bool {
	return slices.EqualFunc(c, other, func(a, b [missing + 1]float64) bool { return slices.EqualFunc(a[:], b[:], near) })
}

func near(a, b float64) bool { return math.Abs(a-b) <= tolerance*a }
