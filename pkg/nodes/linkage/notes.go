package linkage

import (
	"fmt"
	"maps"
	"slices"

	"github.com/runnel-etl/runnel/pkg/node"
)

// notes tells the user what the node left out or had to assume.
func (n *link) notes(done *progress, trained, scored *node.Sealed) (notes []string, err error) {
	for i, each := range n.rules {
		if found := done.census[i]; found.Skipped > 0 {
			notes = append(notes, fmt.Sprintf("the rule %q skipped %d of its blocks for having more than %d records; the side table %s lists the records",
				each.name, found.Skipped, n.maxBlock, skippedSide))
		}
	}
	if err := addUp(trained, func(learned model) { notes = append(notes, learned.Notes...) }); err != nil {
		return nil, err
	}
	var decisions, applied int64
	err = addUp(scored, func(each decisionCounts) { decisions, applied = each.Given, applied+each.Applied })
	if applied < decisions {
		notes = append(notes, fmt.Sprintf("%d of the %d decisions name a record that is not there, and had no effect", decisions-applied, decisions))
	}
	return notes, err
}

func (n *link) trainingNotes(fitted *estimate, found census, settled bool) (notes []string) {
	// fewMatches is too few to outweigh the first guess at m.
	const fewMatches = 2 * assumedMatches
	if !slices.ContainsFunc(found, func(f findings) bool { return f.Pairs > 0 }) {
		return []string{"no two records share a block, so there was no pair to score or to learn from"}
	}
	var assumed []string
	for i, c := range n.comparisons {
		switch values := found[n.subjectOf(i)]; {
		case values.Records == 0:
			notes = append(notes, fmt.Sprintf("%q is null or blank in every record, so it has no weight", c.name))
		case !values.varies() && c.conditions == nil:
			notes = append(notes, fmt.Sprintf("%q has only one value, so it has no weight", c.name))
		case fitted.support[i] < fewMatches:
			assumed = append(assumed, c.name)
		}
	}
	if assumed != nil {
		notes = append(notes, fmt.Sprintf("the weights of %q are partly assumed: rules on other fields found fewer than %d matches to learn from", assumed, fewMatches))
	}
	if names, share := n.differingTogether(fitted); names != nil {
		notes = append(notes, fmt.Sprintf("%.0f%% of the matches differ in all of %q, far more than chance would have it: "+
			"if they are different people at one address, list what such people share under household", 100*share, names))
	}
	if !settled {
		notes = append(notes, fmt.Sprintf("the weights had not settled after %d rounds: compare more fields, and check the side table %s", maxRounds, weightsSide))
	}
	return notes
}

// differingTogether returns three comparisons in which a large share of the matches differ at once, if
// that is no coincidence. It is the sign that the model has learned to find households and not people.
func (n *link) differingTogether(fitted *estimate) (names []string, share float64) {
	const leastShare, leastTimesChance, leastMatches = 0.03, 4, 100
	bySet := map[int]float64{}
	fitted.eachCandidate(func(p pattern, pairs mixture) {
		set := 0
		for i, levels := range fitted.levels {
			if p.level(i) == levels-1 && !slices.Contains(n.household, i) {
				set |= 1 << i
			}
		}
		bySet[set] += pairs.matches
	})
	sets := slices.Sorted(maps.Keys(bySet))
	differing := func(in int) (matches float64) {
		for _, set := range sets {
			if set&in == in {
				matches += bySet[set]
			}
		}
		return matches
	}
	all := differing(0)
	for c := 0; c < len(n.comparisons) && all >= leastMatches; c++ {
		for b := range c {
			for a := range b {
				found := differing(1<<a|1<<b|1<<c) / all
				if found > max(share, leastShare) && found > leastTimesChance*differing(1<<a)*differing(1<<b)*differing(1<<c)/(all*all*all) {
					names, share = []string{n.comparisons[a].name, n.comparisons[b].name, n.comparisons[c].name}, found
				}
			}
		}
	}
	return names, share
}
