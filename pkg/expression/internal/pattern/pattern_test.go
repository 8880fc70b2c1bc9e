package pattern

import (
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/runnel-etl/runnel/pkg/column"
)

var (
	letters = []string{"a", "b", "ab", "abc", "A", "k", "K", "s", "S", "\u212a", "\u017f", "é", "É", "я", "Я", " ", "\n", "_", "1", "\ufffd"}
	atoms   = []string{".", `\w`, `\W`, `\d`, `\s`, "[ab]", "[^a]", "[Kk]", `\pL`, "^", "$", `\b`, `\B`, `\A`, `\z`, "", `[^\x00-\x{10FFFF}]`}
)

func pick[T any](random *rand.Rand, from ...T) T { return from[random.IntN(len(from))] }

func randomPattern(random *rand.Rand, depth int) string {
	inner := func() string { return randomPattern(random, depth-1) }
	switch choice := random.IntN(12); {
	case choice == 0:
		return pick(random, atoms...)
	case depth == 0 || choice < 3:
		return pick(random, letters...)
	case choice < 8:
		return inner() + inner()
	case choice == 8:
		return "(" + inner() + "|" + inner() + ")"
	case choice == 9:
		return "(?:" + inner() + ")" + pick(random, "*", "+", "?", "{2}", "{0,2}", "+?")
	default:
		return "(?" + pick(random, "i", "i", "m", "s") + ":" + inner() + ")"
	}
}

func randomText(random *rand.Rand) (text string) {
	for range random.IntN(14) {
		text += pick(random, pick(random, letters...), pick(random, letters...), pick(random, letters...), pick(random, "a", "\xff", "\xc3"))
	}
	return text
}

// requireAgreement checks searchers and a sieve against package regexp, and counts matches and candidates.
func requireAgreement(t *testing.T, sources, texts []string) (matches, candidates int) {
	t.Helper()
	patterns, needs, vector := make([]*Pattern, len(sources)), make([]*Need, len(sources)), column.NewVector(column.String)
	for i, source := range sources {
		var err error
		patterns[i], err = Compile(source)
		require.NoError(t, err)
		needs[i] = patterns[i].Need()
	}
	for _, text := range texts {
		vector.AppendString(text)
	}
	sifted := NewSieve(needs).NewSifter().Sift(&column.Batch{Rows: len(texts), Columns: []*column.Vector{vector}})
	for i, source := range sources {
		oracle, searcher := regexp.MustCompile(source), patterns[i].Borrow()
		for row, text := range texts {
			want := oracle.MatchString(text)
			if searcher.Match([]byte(text)) != want {
				t.Fatalf("%q on %q should give %v", source, text, want)
			}
			if want && needs[i] != nil {
				matches++
				if _, found := slices.BinarySearch(sifted[i], int32(row)); !found {
					t.Fatalf("the sieve lost %q on %q", source, text)
				}
			}
		}
		candidates += len(sifted[i])
	}
	return matches, candidates
}

func TestAgreesWithRegexp(t *testing.T) {
	total := 0
	for seed := range uint64(60) {
		random := rand.New(rand.NewPCG(seed, 1))
		var sources, texts []string
		for range 100 {
			sources = append(sources, randomPattern(random, 1+random.IntN(4)))
		}
		for range 1 + random.IntN(400) {
			texts = append(texts, randomText(random))
		}
		matches, _ := requireAgreement(t, sources, texts)
		total += matches
	}
	require.Greater(t, total, 10_000)
}

func TestLinkedLiterals(t *testing.T) {
	words := []string{"abc", "bca", "aaa", "ABC", "cabc", "ask", "a\u017fk", "éé"}
	for seed := range uint64(30) {
		random := rand.New(rand.NewPCG(seed, 4))
		word := func() string {
			return pick(random, pick(random, words...), "("+pick(random, words...)+"|"+pick(random, words...)+")")
		}
		var sources, texts []string
		for range pick(random, 50, 50, 50, 50, 50, 50, 50, 50, 50, 1000) {
			source := pick(random, "", "", "(?i)") + word()
			for range 1 + random.IntN(2) {
				source += pick(random, `[a-c]*`, `\w+`, `.`, `.*`, `[^,]{0,3}`, `[, ]+`, `(\s*)`, `[ab]?`) + word()
			}
			sources = append(sources, source)
		}
		for range 100 {
			text := ""
			for range random.IntN(10) {
				text += pick(random, pick(random, words...), pick(random, words...), pick(random, ",", " ", "a", "é", "\n", strings.Repeat("b", 70)))
			}
			texts = append(texts, text)
		}
		matches, _ := requireAgreement(t, sources, texts)
		require.Positive(t, matches)
	}
	matches, candidates := requireAgreement(t, []string{`"size":"[\w ]*large`},
		[]string{`"size":"very large"`, `"size":"small","box":"large"`, `"box":"large","size":"small"`})
	require.Equal(t, []int{1, 1}, []int{matches, candidates})
}

func TestAutomatonOutgrowsItsMemory(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	texts := make([]string, 200)
	for i := range texts {
		for range 200 {
			texts[i] += pick(random, "a", "b")
		}
	}
	matches, _ := requireAgreement(t, []string{`a[ab]{20}$`, `[ab]*a[ab]{18}b\b`}, texts)
	require.Positive(t, matches)
}

func TestLongLiterals(t *testing.T) {
	long := strings.Repeat("é", 31) + "x" + strings.Repeat("é", 60)
	matches, candidates := requireAgreement(t, []string{long + "1", long + "2", "(?i)" + long + "3"},
		[]string{long, "é" + long + "2", long[:70] + long + "1", strings.ToUpper(long) + "3"})
	require.Equal(t, 3, matches)
	require.Less(t, candidates, 8)
}

func TestDictionaryOutgrowsItsMemory(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 3))
	literals := make([]string, 700)
	for i := range literals {
		text := make([]byte, maxLiteral)
		for j := range text {
			text[j] = lower(byte(random.Uint32()))
		}
		literals[i] = string(text)
	}
	d, numbers := newDictionary(literals)
	require.InDelta(t, maxDictionaryEntries, len(d.table), float64(256*d.width))
	s := scanner{dictionary: d}
	for i, text := range literals {
		var found []uint32
		for _, hit := range s.scan([]byte(text)) {
			for literal := hit.literal; literal != 0; literal = d.shorter[literal] {
				found = append(found, literal)
			}
		}
		require.Contains(t, found, numbers[i])
	}
}

func FuzzMatch(f *testing.F) {
	f.Add(`(?i)k[\w ,]*(s|é)\b`, "K ſ")
	f.Fuzz(func(t *testing.T, source, text string) {
		if _, err := regexp.Compile(source); err != nil {
			_, ours := Compile(source)
			require.EqualError(t, ours, err.Error())
			return
		}
		requireAgreement(t, []string{source}, []string{text, text + text})
	})
}
