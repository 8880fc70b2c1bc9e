// Package fuzzy standardises text and measures how alike two texts are, for
// expressions and for record linkage.
//
// Every measure counts characters, not bytes, and is the same in either order.
// Short ASCII text, which linkage compares by the million, takes a bit-parallel
// path that allocates nothing and gives the same results.
package fuzzy

import (
	"bytes"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/cases"
	"golang.org/x/text/unicode/norm"
)

// AppendStandard appends text in lower case, without accents and with single
// spaces. Ligatures and full-width letters become plain ones.
func AppendStandard(into, text []byte) []byte {
	if !isASCII(text) {
		return AppendSpaced(into, AppendUnaccented(nil, cases.Fold().Bytes(norm.NFKC.Bytes(text))))
	}
	start := len(into)
	into = AppendSpaced(into, text)
	for i, letter := range into[start:] {
		if 'A' <= letter && letter <= 'Z' {
			into[start+i] += 'a' - 'A'
		}
	}
	return into
}

// AppendSpaced appends text with one space between words and none around them.
func AppendSpaced(into, text []byte) []byte {
	// A soft hyphen, a zero-width space, a word joiner and a byte order mark.
	const invisible = "\u00ad\u200b\u2060\ufeff"
	start, gap := len(into), false
	for len(text) > 0 {
		character, size := utf8.DecodeRune(text)
		switch {
		case unicode.IsSpace(character):
			gap = len(into) > start
		case size > 1 && strings.ContainsRune(invisible, character):
		case gap:
			into, gap = utf8.AppendRune(append(into, ' '), character), false
		default:
			into = utf8.AppendRune(into, character)
		}
		text = text[size:]
	}
	return into
}

// plainLetters spells the Latin letters that Unicode does not take apart.
var plainLetters = strings.NewReplacer(
	"ß", "ss", "ẞ", "SS", "æ", "ae", "Æ", "AE", "œ", "oe", "Œ", "OE", "ø", "o", "Ø", "O", "ł", "l", "Ł", "L",
	"đ", "d", "Đ", "D", "ð", "d", "Ð", "D", "þ", "th", "Þ", "TH", "ħ", "h", "Ħ", "H", "ı", "i",
)

// AppendUnaccented appends text without the accents of its Latin and Greek
// letters. In other scripts a mark is a vowel or makes another letter, and stays.
func AppendUnaccented(into, text []byte) []byte {
	if isASCII(text) {
		return append(into, text...)
	}
	strips := false
	bare := bytes.Map(func(character rune) rune {
		if !unicode.Is(unicode.Mn, character) {
			strips = unicode.In(character, unicode.Latin, unicode.Greek)
		} else if strips {
			return -1
		}
		return character
	}, norm.NFD.Bytes(text))
	return append(into, plainLetters.Replace(norm.NFC.String(string(bare)))...)
}

// AppendSoundex appends the American Soundex code of text's Latin letters, or nothing if it has none.
func AppendSoundex(into, text []byte) []byte {
	// A vowel (0) lets a digit repeat; h and w (-) do not.
	const digits, length = "0123012-02245501262301-202", 4
	if !isASCII(text) {
		text = AppendStandard(nil, text)
	}
	start, last := len(into), byte(0)
	for _, letter := range text {
		index := (letter | ('a' - 'A')) - 'a'
		if int(index) >= len(digits) || len(into) == start+length {
			continue
		}
		switch digit := digits[index]; {
		case len(into) == start:
			into, last = append(into, 'A'+index), digit
		case digit == '0':
			last = digit
		case digit != '-' && digit != last:
			into, last = append(into, digit), digit
		}
	}
	for len(into) > start && len(into) < start+length {
		into = append(into, '0')
	}
	return into
}

func isASCII(text []byte) bool {
	var all byte
	for _, each := range text {
		all |= each
	}
	return all < utf8.RuneSelf
}
