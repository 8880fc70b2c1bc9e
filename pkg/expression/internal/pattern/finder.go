package pattern

import (
	"bytes"
	"math"
	"regexp/syntax"
	"slices"
	"unicode/utf8"
)

// maxLiteral is the most bytes of a literal that are searched for at once, which bounds the work per byte of text.
const maxLiteral = 64

// literal is text to search for. If it is folded, it is ASCII in lower case and matches either case.
type literal struct {
	text   []byte
	folded bool
}

// requiredLiterals returns literals that are in every match of tree.
func requiredLiterals(tree *syntax.Regexp) (literals []literal) {
	switch tree.Op {
	case syntax.OpLiteral:
		folded := tree.Flags&syntax.FoldCase != 0
		// A broken byte matches U+FFFD, and k and s have a third case outside ASCII.
		pieces := bytes.FieldsFunc([]byte(string(tree.Rune)), func(r rune) bool {
			return r == utf8.RuneError || folded && (r >= utf8.RuneSelf || hasWideCase(r))
		})
		for _, piece := range pieces {
			if folded {
				piece = bytes.ToLower(piece)
			}
			for chunk := range slices.Chunk(piece, maxLiteral) {
				literals = append(literals, literal{text: chunk, folded: folded})
			}
		}
	case syntax.OpConcat, syntax.OpCapture, syntax.OpPlus:
		for _, sub := range tree.Sub {
			literals = append(literals, requiredLiterals(sub)...)
		}
	}
	return literals
}

// finder looks for a literal by its rarest byte. bytes.Index goes by the first
// byte, and is several times slower when that is common, as a quote is in JSON.
type finder struct {
	literal
	rare int
	// stops ranks finders: by how often the rare byte occurred, then longest first.
	stops int
}

type byteCounts [256]uint16

func (c *byteCounts) finder(l literal) finder {
	f := finder{literal: l, stops: math.MaxInt}
	for i, b := range l.text {
		count := int(c[b])
		if l.folded && upper(b) != b {
			count += int(c[upper(b)])
		}
		if stops := count*maxLiteral - len(l.text); stops < f.stops {
			f.rare, f.stops = i, stops
		}
	}
	return f
}

func (f *finder) occursIn(text []byte) bool {
	b := f.text[f.rare]
	return f.index(text, b) >= 0 || f.folded && upper(b) != b && f.index(text, upper(b)) >= 0
}

// index returns the first place where the literal occurs with b as its rare byte, or -1.
func (f *finder) index(text []byte, b byte) int {
	last := len(text) - len(f.text)
	for start := 0; start <= last; start++ {
		skip := bytes.IndexByte(text[start+f.rare:last+f.rare+1], b)
		if skip < 0 {
			break
		}
		start += skip
		if found := text[start : start+len(f.text)]; bytes.Equal(found, f.text) || f.folded && bytes.EqualFold(found, f.text) {
			return start
		}
	}
	return -1
}

func upper(b byte) byte {
	if 'a' <= b && b <= 'z' {
		return b - 'a' + 'A'
	}
	return b
}

func lower(b byte) byte {
	if 'A' <= b && b <= 'Z' {
		return b - 'A' + 'a'
	}
	return b
}

// wideCases are the only letters outside ASCII that are cases of ASCII ones: the Kelvin sign and the long s.
var wideCases = []string{"\u212a", "\u017f"}

func hasWideCase(r rune) bool { return r == 'k' || r == 'K' || r == 's' || r == 'S' }
