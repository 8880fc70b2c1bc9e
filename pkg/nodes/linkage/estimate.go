package linkage

import (
	"maps"
	"math"
	"slices"
)

// This is Fellegi and Sunter's model, fitted by expectation maximisation. For each
// level of each comparison, m is its chance among matches and u among other pairs.
//
// A rule's pairs are no fair sample: all agree on its keys, and its non-matches
// often agree on what goes with them, as a town does with a postcode. So each rule
// is a mixture of its own, in which the comparisons that share a field with its
// keys take no part, and which has its own share of matches and its own u. Only
// m is common to all. The u that scores pairs comes from random pairs, less the
// matches among them, and the prior from the matches among all the rules' pairs.
//
// It uses no logarithm and no fused multiply-add, so every machine gets the same bits.

const (
	maxRounds = 500
	// The fit has settled when no chance moves by more than this share of itself.
	tolerance = 1e-5
	// assumedMatches is how many pairs the first guess at m counts for.
	assumedMatches = 4
	// A rule's u leans on that of random pairs, as if on this many pairs and this share of its own.
	// Otherwise a rule that finds only matches would call the worse half of them non-matches.
	assumedPairs, assumedShare = 50, 0.05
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

	share float64
	u     chances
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
	levels   []int
	rules    []*evidence
	sample   *evidence
	allPairs float64

	m, u  chances
	prior float64
	// support has, for each comparison, the matches from which its m was learned.
	support []float64
}

// fit reports whether the chances settled.
func (e *estimate) fit(tick func() error) (settled bool, err error) {
	e.m = e.guessedM()
	e.fitU(0)
	for _, rule := range e.rules {
		rule.share, rule.u = 0.1, e.u
		e.prior += float64(rule.total * rule.scale)
	}
	e.prior = min(0.1*(e.prior+1)/(e.allPairs+1), 0.1)
	for round := 0; round < maxRounds && !settled && err == nil; round++ {
		m, u, prior := e.m, e.u, e.prior
		e.fitM()
		e.fitPrior()
		e.fitU(e.prior)
		settled, err = m.near(e.m) && u.near(e.u) && near(prior, e.prior), tick()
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

func (e *estimate) fitM() {
	matches := make(chances, len(e.levels))
	for _, rule := range e.rules {
		others, found, ratios := make(chances, len(e.levels)), 0.0, e.ratios(rule.u)
		for i, each := range rule.patterns {
			matching := float64(rule.pairs[i] * posterior(rule.share, ratios, each, rule.comparisons))
			matches.add(each, rule.comparisons, matching)
			others.add(each, rule.comparisons, rule.pairs[i]-matching)
			found += matching
		}
		rule.share = (found + 0.5) / (rule.total + 1)
		rule.u = e.smoothed(others, e.u, assumedPairs+float64(assumedShare*rule.total))
	}
	e.m, e.support = e.smoothed(matches, e.guessedM(), assumedMatches), e.totals(matches)
}

func (e *estimate) fitPrior() {
	found, ratios := 0.0, e.ratios(e.u)
	for _, rule := range e.rules {
		for i, each := range rule.patterns {
			if each&repeated == 0 {
				found += float64(rule.scale * rule.pairs[i] * posterior(e.prior, ratios, each, e.sample.comparisons))
			}
		}
	}
	e.prior = (min(found, e.allPairs) + 0.5) / (e.allPairs + 1)
}

// fitU counts each random pair as far as it is no match.
func (e *estimate) fitU(prior float64) {
	others, ratios := make(chances, len(e.levels)), e.each(func(int, int) float64 { return 1 })
	if prior > 0 {
		ratios = e.ratios(e.u)
	}
	for i, each := range e.sample.patterns {
		others.add(each, e.sample.comparisons, float64(e.sample.pairs[i]*(1-posterior(prior, ratios, each, e.sample.comparisons))))
	}
	e.u = e.smoothed(others, e.each(func(comparison, _ int) float64 { return 1 / float64(e.levels[comparison]) }), 2)
}

// posterior returns the chance that a pair with some pattern is a match.
func posterior(prior float64, ratios chances, p pattern, comparisons []int) float64 {
	odds := prior / (1 - prior)
	for _, comparison := range comparisons {
		odds = float64(odds * ratios[comparison][p.level(comparison)])
	}
	return 1 - 1/(1+odds)
}

// ratios returns m/u, which is 1 for a missing value.
func (e *estimate) ratios(u chances) chances {
	ratios := e.each(func(comparison, level int) float64 { return e.m[comparison][level] / u[comparison][level] })
	for comparison := range ratios {
		ratios[comparison][missing] = 1
	}
	return ratios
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
