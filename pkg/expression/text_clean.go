package expression

import (
	"fmt"
	"net/mail"
	"strings"

	"github.com/agnivade/levenshtein"
	"github.com/nyaruka/phonenumbers"
	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
	"golang.org/x/text/cases"
	"golang.org/x/text/language"

	"github.com/runnel-etl/runnel/internal/fuzzy"
	"github.com/runnel-etl/runnel/pkg/column"
)

// maxMeasured is the longest text that is compared, since the time grows with the square of its length.
const maxMeasured = 10_000

var errTooLongToMeasure = fmt.Errorf("a text to compare has at most %d bytes; cut it with strings.Substring", maxMeasured)

func cleaningFunctions() []Function {
	return []Function{
		define("clean.Text", "The text in lower case, as `clean.Accents` and `clean.Spaces` leave it, with ligatures and full-width letters made plain.", rewriting(fuzzy.AppendStandard)).
			example("clean.Text(' Zoë  STRAßE ')", `"zoe strasse"`).knownAs("standardize", "standardise", "normalize", "normalise", "clean"),
		define("clean.Accents", "The text without the accents of its Latin and Greek letters.", rewriting(fuzzy.AppendUnaccented)).
			example("clean.Accents('Łódź')", `"Lodz"`).knownAs("unaccent", "stripaccents", "removeaccents"),
		define("clean.Spaces", "The text with one space between words, none around them, and no zero-width spaces or soft hyphens.", rewriting(fuzzy.AppendSpaced)).
			example("clean.Spaces(' a   b ')", `"a b"`).knownAs("squish", "normalizespace"),
		define("clean.Email", "The email address alone, in lower case. Null if the text is not one address with a dot in its domain.", orNull(cleanEmail, kindString)...).
			example("clean.Email('Ann <Ann.Lee@Example.com>')", `"ann.lee@example.com"`),
		define("clean.Phone", "The phone number in E.164 form, without any extension. Null if it is not a valid number. The second argument is the country of numbers with no `+`, or `\"\"`.",
			orNull(cleanPhone, kindString, kindString)...).
			example("clean.Phone('(020) 7946 0018', 'GB')", `"+442079460018"`).knownAs("e164", "phonenumber"),
		define("html.Text", "The text of an HTML fragment, without tags, scripts or styles, and with single spaces.", rewriting(appendHTMLText)).
			example("html.Text('<p>Fish &amp; <b>chip</b>s</p><p>£5</p>')", `"Fish & chips £5"`).knownAs("striptags", "striphtml", "htmltotext"),
		define("strings.Title", "The text with each word's first letter in upper case, and the others in lower.",
			rewriting(func(into, text []byte) []byte { return append(into, cases.Title(language.Und).Bytes(text)...) })).
			example("strings.Title('éva NAGY-KISS')", `"Éva Nagy-Kiss"`).knownAs("initcap", "proper", "capitalize"),
		define("strings.Soundex", "A phonetic key, the same for most names that sound alike in English. It is `\"\"` for text with no Latin letter.", rewriting(fuzzy.AppendSoundex)).
			example("strings.Soundex('Smyth')", `"S530"`).knownAs("phonetic", "metaphone"),
		define("strings.JaroWinkler", "How alike two texts are, from 0 to 1, with a bonus for an equal start. Each has at most 10,000 bytes.",
			measuring(kindFloat, func(out *column.Vector, meter *fuzzy.Meter, a, b []byte) { out.AppendFloat(meter.JaroWinkler(a, b)) })).
			example("strings.JaroWinkler('Martha', 'Marhta') > 0.96", "true").knownAs("jarowinklersimilarity", "jaro", "similarity"),
		define("strings.Levenshtein", "How many characters must be added, dropped or replaced to turn one text into the other. Each has at most 10,000 bytes.",
			measuring(kindInt, func(out *column.Vector, _ *fuzzy.Meter, a, b []byte) {
				out.AppendInt(int64(levenshtein.ComputeDistance(viewOf(a), viewOf(b))))
			})).
			example("strings.Levenshtein('Zoë', 'Zoey')", "2").knownAs("editdistance"),
	}
}

func rewriting(rewrite func(into, text []byte) []byte) signature {
	return writing(func(into []byte, in []operand, i int) ([]byte, error) { return rewrite(into, in[0].text(i)), nil }, kindString)
}

// orNull is the signature of a function whose "" stands for null.
func orNull(f func(in []operand, i int) (string, error), parameters ...kind) []signature {
	return alwaysNullable(checked(func(out *column.Vector, arguments []operand, count int) *failure {
		for i := range count {
			text, err := f(arguments, i)
			if text == "" {
				out.AppendNull()
			} else {
				err = appendString(out, text)
			}
			if err != nil {
				return failAt(i, err)
			}
		}
		return nil
	}, kindString, parameters...))
}

func measuring(result kind, measure func(out *column.Vector, meter *fuzzy.Meter, a, b []byte)) signature {
	return checked(func(out *column.Vector, arguments []operand, count int) *failure {
		var meter fuzzy.Meter
		for i := range count {
			a, b := arguments[0].text(i), arguments[1].text(i)
			if max(len(a), len(b)) > maxMeasured {
				return failAt(i, errTooLongToMeasure)
			}
			measure(out, &meter, a, b)
		}
		return nil
	}, result, kindString, kindString)
}

func cleanEmail(in []operand, i int) (string, error) {
	text := strings.ToLower(string(fuzzy.AppendSpaced(nil, in[0].text(i))))
	parsed, _ := mail.ParseAddress(strings.TrimPrefix(text, "mailto:"))
	if parsed == nil || !strings.Contains(parsed.Address[strings.LastIndexByte(parsed.Address, '@')+1:], ".") {
		return "", nil
	}
	// String puts back the quotes that an unusual name needs.
	return strings.Trim((&mail.Address{Address: parsed.Address}).String(), "<>"), nil
}

func cleanPhone(in []operand, i int) (string, error) {
	country := strings.ToUpper(in[1].view(i))
	if country != "" && phonenumbers.GetCountryCodeForRegion(country) == 0 {
		return "", fmt.Errorf("%.20q is not a country's ISO code, such as US, GB or DE", country)
	}
	if number, err := phonenumbers.Parse(in[0].view(i), country); err == nil && phonenumbers.IsValidNumber(number) {
		return phonenumbers.Format(number, phonenumbers.E164), nil
	}
	return "", nil
}

func appendHTMLText(into, fragment []byte) []byte {
	var text []byte
	hidden := false
	for tokens := html.NewTokenizer(strings.NewReader(viewOf(fragment))); ; {
		switch token := tokens.Next(); token {
		case html.ErrorToken:
			return fuzzy.AppendSpaced(into, text)
		case html.TextToken:
			if !hidden {
				text = append(text, tokens.Text()...)
			}
		case html.StartTagToken, html.EndTagToken, html.SelfClosingTagToken:
			name, _ := tokens.TagName()
			switch atom.Lookup(name) {
			case atom.Script, atom.Style, atom.Noscript, atom.Iframe, atom.Noembed, atom.Noframes:
				hidden = token != html.EndTagToken
			case atom.A, atom.Abbr, atom.B, atom.Big, atom.Cite, atom.Code, atom.Del, atom.Em, atom.Font, atom.I, atom.Ins, atom.Mark,
				atom.S, atom.Small, atom.Span, atom.Strike, atom.Strong, atom.Sub, atom.Sup, atom.Time, atom.Tt, atom.U, atom.Wbr:
				// These may stand inside a word.
			default:
				text = append(text, ' ')
			}
		}
	}
}
