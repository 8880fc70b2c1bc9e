package pattern

import (
	"regexp/syntax"
	"slices"
	"unicode"
	"unicode/utf8"
)

// Need says which literals a row's texts must contain, with ASCII letters in
// either case. A row that lacks them cannot match. The nil Need asks for nothing.
type Need struct {
	// A need is a literal in a column, or else all or any of its parts.
	literal string
	column  int
	parts   []*Need
	any     bool
}

// Containing returns the need for a literal.
func Containing(text string) *Need {
	var parts []*Need
	for chunk := range slices.Chunk(lowerAll(text), maxLiteral) {
		parts = append(parts, &Need{literal: string(chunk)})
	}
	return All(parts...)
}

func lowerAll(text string) []byte {
	lowered := []byte(text)
	for i, b := range lowered {
		lowered[i] = lower(b)
	}
	return lowered
}

// All returns the need for every one of parts.
func All(parts ...*Need) *Need {
	var kept []*Need
	for _, part := range parts {
		switch {
		case part == nil:
		case part.literal == "" && !part.any:
			kept = append(kept, part.parts...)
		default:
			kept = append(kept, part)
		}
	}
	// A weak part is found all over a text, and costs more to track than it saves.
	if slices.ContainsFunc(kept, func(part *Need) bool { return !part.weak() }) {
		kept = slices.DeleteFunc(kept, (*Need).weak)
	}
	return combine(kept, false)
}

// Any returns the need for at least one of parts.
func Any(parts ...*Need) *Need {
	if slices.Contains(parts, nil) {
		return nil
	}
	return combine(parts, true)
}

func combine(parts []*Need, either bool) *Need {
	switch len(parts) {
	case 0:
		return nil
	case 1:
		return parts[0]
	}
	return &Need{parts: parts, any: either}
}

func (n *Need) weak() bool {
	if n.literal != "" {
		return len(n.literal) < 3 && n.literal[0] < utf8.RuneSelf
	}
	return slices.ContainsFunc(n.parts, (*Need).weak)
}

// In returns the same need of another column.
func (n *Need) In(column int) *Need {
	if n == nil {
		return nil
	}
	moved := &Need{literal: n.literal, column: column, any: n.any}
	for _, part := range n.parts {
		moved.parts = append(moved.parts, part.In(column))
	}
	return moved
}

// maxSpellings is the most strings that a part of a pattern is spelled out as.
const maxSpellings = 16

// summary describes what a part of a pattern matches: one of a few spellings if it has them, or else a need.
type summary struct {
	spellings []string
	need      *Need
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

// sequence joins neighbours' spellings for as long as they stay few and short.
func sequence(parts []summary) summary {
	var needs []*Need
	run := summary{spellings: []string{""}}
	for _, part := range parts {
		switch {
		case part.spellings == nil:
			needs, run = append(needs, run.asNeed(), part.need), summary{spellings: []string{""}}
		case len(run.spellings)*len(part.spellings) > maxSpellings || len(run.spellings[0]) > maxLiteral:
			needs, run = append(needs, run.asNeed()), part
		default:
			var joined []string
			for _, first := range run.spellings {
				for _, second := range part.spellings {
					joined = append(joined, first+second)
				}
			}
			run.spellings = joined
		}
	}
	if needs == nil {
		return run
	}
	return summary{need: All(append(needs, run.asNeed())...)}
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
