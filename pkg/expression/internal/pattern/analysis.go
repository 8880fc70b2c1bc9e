package pattern

import (
	"math"
	"regexp/syntax"
	"slices"
	"unicode"
	"unicode/utf8"
)

// maxSpellings is the most strings that a part of a pattern is spelled out as.
const maxSpellings = 16

// summary describes what a part of a pattern matches: one of a few spellings if it has them, or else a need.
type summary struct {
	spellings []string
	need      *Need
	// gap, if set, holds the only bytes that the part can match.
	gap *byteSet
}

func (s summary) asNeed() *Need {
	if s.spellings == nil {
		return s.need
	}
	parts := make([]*Need, len(s.spellings))
	for i, spelling := range s.spellings {
		parts[i] = Containing(spelling)
	}
	return Any(parts...)
}

// analysis summarizes one pattern.
type analysis struct {
	// skippedWideCases is set if k or s was spelled in ASCII only, which saves doubling the spellings at each.
	skippedWideCases bool
}

func needOf(tree *syntax.Regexp) *Need {
	var a analysis
	need := a.summarize(tree).asNeed()
	if a.skippedWideCases {
		return Any(need, summary{spellings: wideCases}.asNeed())
	}
	return need
}

func (a *analysis) summarize(tree *syntax.Regexp) summary {
	s := a.summarizeText(tree)
	s.gap = gapOf(tree)
	return s
}

// gapOf returns the bytes of a class of characters, however often it repeats.
func gapOf(tree *syntax.Regexp) *byteSet {
	switch tree.Op {
	case syntax.OpStar, syntax.OpPlus, syntax.OpQuest, syntax.OpRepeat, syntax.OpCapture:
		return gapOf(tree.Sub[0])
	case syntax.OpAnyChar, syntax.OpAnyCharNotNL:
		return &byteSet{math.MaxUint64, math.MaxUint64}
	case syntax.OpCharClass:
		var set byteSet
		for i := 0; i < len(tree.Rune); i += 2 {
			for r := tree.Rune[i]; r <= min(tree.Rune[i+1], unicode.MaxASCII); r++ {
				set[r>>6] |= 1 << (r & 63)
			}
		}
		return &set
	}
	return nil
}

func (a *analysis) summarizeText(tree *syntax.Regexp) summary {
	switch tree.Op {
	case syntax.OpEmptyMatch, syntax.OpBeginLine, syntax.OpEndLine, syntax.OpBeginText, syntax.OpEndText,
		syntax.OpWordBoundary, syntax.OpNoWordBoundary:
		return summary{spellings: []string{""}}
	case syntax.OpLiteral:
		return a.summarizeLiteral(tree)
	case syntax.OpCharClass:
		return summarizeRanges(tree.Rune)
	case syntax.OpCapture:
		return a.summarize(tree.Sub[0])
	case syntax.OpQuest:
		return alternation([]summary{a.summarize(tree.Sub[0]), {spellings: []string{""}}})
	case syntax.OpPlus, syntax.OpRepeat:
		if tree.Op == syntax.OpPlus || tree.Min > 0 {
			return summary{need: a.summarize(tree.Sub[0]).asNeed()}
		}
	case syntax.OpConcat:
		return sequence(a.summarizeEach(tree.Sub))
	case syntax.OpAlternate:
		return alternation(a.summarizeEach(tree.Sub))
	}
	return summary{}
}

func (a *analysis) summarizeEach(trees []*syntax.Regexp) []summary {
	summaries := make([]summary, len(trees))
	for i, tree := range trees {
		summaries[i] = a.summarize(tree)
	}
	return summaries
}

func (a *analysis) summarizeLiteral(tree *syntax.Regexp) summary {
	folded := tree.Flags&syntax.FoldCase != 0
	var parts []summary
	start := 0
	for i, r := range tree.Rune {
		a.skippedWideCases = a.skippedWideCases || folded && hasWideCase(r)
		if r < utf8.RuneSelf || !folded && r != utf8.RuneError {
			continue
		}
		ranges := []rune{r, r}
		for other := unicode.SimpleFold(r); other != r; other = unicode.SimpleFold(other) {
			ranges = append(ranges, other, other)
		}
		parts = append(parts, summary{spellings: []string{string(tree.Rune[start:i])}}, summarizeRanges(ranges))
		start = i + 1
	}
	return sequence(append(parts, summary{spellings: []string{string(tree.Rune[start:])}}))
}

func summarizeRanges(ranges []rune) summary {
	const mostRunes = 4
	var spellings []string
	for i := 0; i < len(ranges); i += 2 {
		for r := ranges[i]; r <= ranges[i+1]; r++ {
			// U+FFFD also matches any broken byte.
			if r == utf8.RuneError || len(spellings) == mostRunes {
				return summary{}
			}
			if spelling := string(lowerAll(string(r))); !slices.Contains(spellings, spelling) {
				spellings = append(spellings, spelling)
			}
		}
	}
	return summary{spellings: spellings}
}

func sequence(parts []summary) summary {
	parts = joinSpellings(parts)
	if len(parts) == 1 {
		return parts[0]
	}
	needs := make([]*Need, len(parts))
	for i, part := range parts {
		needs[i] = part.asNeed()
		if i < 2 || parts[i-1].gap == nil {
			continue
		}
		if linked := link(parts[i-2].spellings, *parts[i-1].gap, part.spellings); linked != nil {
			needs[i-2], needs[i] = linked, nil
		}
	}
	return summary{need: All(needs...)}
}

// joinSpellings joins neighbours' spellings for as long as they stay few and short.
func joinSpellings(parts []summary) (joined []summary) {
	for _, part := range parts {
		var run []string
		if len(joined) > 0 {
			run = joined[len(joined)-1].spellings
		}
		if run == nil || part.spellings == nil || len(run)*len(part.spellings) > maxSpellings || len(run[0]) > maxLiteral {
			joined = append(joined, part)
			continue
		}
		var spellings []string
		for _, first := range run {
			for _, second := range part.spellings {
				spellings = append(spellings, first+second)
			}
		}
		joined[len(joined)-1] = summary{spellings: spellings}
	}
	return joined
}

// link returns the need for one of firsts and then one of seconds, or nil if they do not suit.
// It is what tells "key":"[^"]*value apart from a row that has the value under another key.
func link(firsts []string, gap byteSet, seconds []string) *Need {
	if len(firsts)*len(seconds) > maxSpellings {
		return nil
	}
	var pairs []*Need
	for _, first := range firsts {
		for _, second := range seconds {
			if min(len(first), len(second)) < minLiteral || max(len(first), len(second)) > maxLiteral {
				return nil
			}
			pairs = append(pairs, &Need{after: string(lowerAll(first)), gap: gap, literal: string(lowerAll(second))})
		}
	}
	return Any(pairs...)
}

func alternation(parts []summary) summary {
	var spellings []string
	spelled := true
	for _, part := range parts {
		spellings, spelled = append(spellings, part.spellings...), spelled && part.spellings != nil
	}
	if spelled && len(spellings) <= maxSpellings {
		return summary{spellings: spellings}
	}
	needs := make([]*Need, len(parts))
	for i, part := range parts {
		needs[i] = part.asNeed()
	}
	return summary{need: Any(needs...)}
}
