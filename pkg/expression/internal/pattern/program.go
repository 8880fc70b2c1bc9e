package pattern

import (
	"regexp/syntax"
	"slices"
	"unicode"
	"unicode/utf8"
)

// The columns of an automaton's table. Each class of runes has one after these.
const (
	columnEnd       = iota // the end of the text
	columnMultibyte        // never filled in, so that the rune gets decoded
	firstClass
)

// program is a compiled pattern, with its runes sorted into classes that it treats alike.
type program struct {
	*syntax.Prog
	// bounds holds the first rune of each class.
	bounds      []rune
	byteColumns [256]uint8
	prefix      literal
	required    []literal
	// looksAround means that the pattern has ^, $, \b or the like.
	looksAround bool
	anchored    bool
}

func newProgram(tree *syntax.Regexp) *program {
	compiled, _ := syntax.Compile(tree.Simplify()) // It has no way to fail.
	prefix, _ := compiled.Prefix()
	p := &program{
		Prog:     compiled,
		prefix:   literal{text: []byte(prefix[:min(len(prefix), maxLiteral)])},
		required: requiredLiterals(tree),
		anchored: compiled.StartCond()&syntax.EmptyBeginText != 0,
	}
	p.findClasses()
	return p
}

func (p *program) findClasses() {
	ascii := [utf8.RuneSelf]bool{0: true}
	var wide []rune
	addRanges := func(ranges ...rune) {
		for i, r := range ranges {
			if r += rune(i % 2); r < utf8.RuneSelf {
				ascii[r] = true
			} else {
				wide = append(wide, r)
			}
		}
	}
	addRanges('\n', '\n')
	for _, inst := range p.Inst {
		switch {
		case inst.Op == syntax.InstEmptyWidth:
			p.looksAround = true
			addRanges('0', '9', 'A', 'Z', '_', '_', 'a', 'z')
		case len(inst.Rune) == 1:
			r := inst.Rune[0]
			addRanges(r, r)
			if syntax.Flags(inst.Arg)&syntax.FoldCase == 0 {
				continue
			}
			for other := unicode.SimpleFold(r); other != r; other = unicode.SimpleFold(other) {
				addRanges(other, other)
			}
		default:
			addRanges(inst.Rune...)
		}
	}
	for b, isBound := range ascii {
		if isBound {
			p.bounds = append(p.bounds, rune(b))
		}
		p.byteColumns[b], p.byteColumns[b+utf8.RuneSelf] = uint8(p.width()-1), columnMultibyte
	}
	slices.Sort(wide)
	p.bounds = append(p.bounds, slices.Compact(wide)...)
}

func (p *program) column(r rune) int {
	class, exact := slices.BinarySearch(p.bounds, r)
	if !exact {
		class--
	}
	return firstClass + class
}

func (p *program) width() int { return firstClass + len(p.bounds) }

// context returns a rune that looks to ^, $ and \b as r does.
func (p *program) context(r rune) rune {
	switch {
	case !p.looksAround:
		return edge
	case r == '\n':
		return r
	case syntax.IsWordChar(r):
		return 'a'
	default:
		return ' '
	}
}
