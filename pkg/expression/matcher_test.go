package expression

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/runnel-etl/runnel/pkg/column"
)

var productScope = Scope{Inputs: []Input{{"r", column.Schema{{Name: "spec", Type: column.String}, {Name: "price", Type: column.Int}}}}}

// catalogue makes products with about 400 bytes of attributes, and criteria for them.
type catalogue struct {
	random       *rand.Rand
	keys, values []string
}

func newCatalogue() *catalogue {
	c := &catalogue{random: rand.New(rand.NewPCG(1, 1))}
	word := func() string {
		text := pick(c.random, strings.Split("BCDFGHLMNPRSTW", "")...)
		for range 2 + c.random.IntN(2) {
			text += pick(c.random, strings.Split("aeiou", "")...) + pick(c.random, strings.Split("bcdglmnprst", "")...)
		}
		return text
	}
	for range 40 {
		c.keys = append(c.keys, word())
	}
	for range 1000 {
		c.values = append(c.values, word())
	}
	return c
}

func (c *catalogue) batch(rows int) *column.Batch {
	batch := column.NewBatch(productScope.Inputs[0].Schema, []int{0, 1})
	for ; batch.Rows < rows; batch.Rows++ {
		spec := ""
		for len(spec) < 385 {
			spec += fmt.Sprintf(`{"k":"%s","v":"%s, %s"},`, pick(c.random, c.keys...), pick(c.random, c.values...), pick(c.random, c.values...))
		}
		batch.Columns[0].AppendString(spec)
		batch.Columns[1].AppendInt(c.random.Int64N(100))
	}
	return batch
}

func (c *catalogue) patterns(count int, flags string) []string {
	patterns := make([]string, count)
	for i := range patterns {
		patterns[i] = fmt.Sprintf(`%s"k":"%s","v":"[\w ,]*(%s|%s)[\w ,]*"`, flags, pick(c.random, c.keys...), pick(c.random, c.values...), pick(c.random, c.values...))
	}
	return patterns
}

func matcherFor(t testing.TB, patterns []string) *Matcher {
	criteria := make([]*Expression, len(patterns))
	for i, source := range patterns {
		criteria[i] = mustCompile(t, "re.MatchString(`"+source+"`, r.spec)", productScope)
	}
	return NewMatcher(criteria)
}

func TestMatcherAgreesWithRegexp(t *testing.T) {
	c := newCatalogue()
	c.values = c.values[:40]
	for _, patterns := range [][]string{c.patterns(4, ""), c.patterns(200, ""), c.patterns(20, "(?i)")} {
		evaluator := matcherFor(t, patterns).NewEvaluator()
		for _, size := range []int{100, 0, 37} {
			batch := c.batch(size)
			oracles := make([]*regexp.Regexp, len(patterns))
			for i, source := range patterns {
				oracles[i] = regexp.MustCompile(source)
			}
			var want [][2]int32
			for row := range batch.Rows {
				for i, oracle := range oracles {
					if oracle.Match(batch.Columns[0].Text(row)) {
						want = append(want, [2]int32{int32(row), int32(i)})
					}
				}
			}
			rows, criteria, err := evaluator.Match(batch)
			require.NoError(t, err)
			require.Equal(t, want, pairs(rows, criteria))
			require.Equal(t, size == 0, len(want) == 0)
		}
	}
}

func TestGoroutinesShareAMatcher(t *testing.T) {
	c := newCatalogue()
	patterns, batch := c.patterns(500, ""), c.batch(200)
	want, _, err := matcherFor(t, patterns).NewEvaluator().Match(batch)
	require.NoError(t, err)
	require.NotEmpty(t, want)
	shared := matcherFor(t, patterns)
	var group sync.WaitGroup
	for range 4 {
		group.Go(func() {
			rows, _, err := shared.NewEvaluator().Match(batch)
			assert.NoError(t, err)
			assert.Equal(t, want, rows)
		})
	}
	group.Wait()
}

func pairs(rows, criteria []int32) (all [][2]int32) {
	for i, row := range rows {
		all = append(all, [2]int32{row, criteria[i]})
	}
	return all
}

func randomCriterion(random *rand.Rand, depth int) string {
	word, field := pick(random, "abc", "ABC", "bcd", "xyz", "x", ""), pick(random, "r.a", "r.b")
	switch choice := random.IntN(40); {
	case depth > 0 && choice < 30:
		return "(" + randomCriterion(random, depth-1) + pick(random, "&&", "&&", "||") + randomCriterion(random, depth-1) + ")"
	case choice < 2:
		return "10/r.n > 1"
	case choice%8 == 0:
		return pick(random, "r.n > 2", "!re.MatchString(`abc`, r.a)", `r.a != "xyz"`)
	case choice%2 == 0:
		return field + ` == "` + word + `"`
	default:
		return "re.MatchString(`" + word + pick(random, "", "$", ".*xyz", "|bcd") + "`, " + field + ")"
	}
}

func TestMatcherAgreesWithEachCriterionInTurn(t *testing.T) {
	schema := column.Schema{{Name: "a", Type: column.String}, {Name: "b", Type: nullable(column.String)}, {Name: "n", Type: column.Int}}
	failures := 0
	for seed := range uint64(1000) {
		random := rand.New(rand.NewPCG(seed, 0))
		batch := column.NewBatch(schema, schema.All())
		for ; batch.Rows < 10; batch.Rows++ {
			batch.Columns[0].AppendString(pick(random, "abc", "ABC", "abcd xyz", "xyz", "a", "bc", ""))
			batch.Columns[1].AppendValue(pick[any](random, "abc", "bcd", "x", "", nil))
			batch.Columns[2].AppendInt(random.Int64N(8))
		}
		var criteria []*Expression
		var wantErr error
		byRow := make([][][2]int32, batch.Rows)
		for i := range fewCriteria + 2 {
			criteria = append(criteria, mustCompile(t, randomCriterion(random, 2), Scope{Inputs: []Input{{"r", schema}}}))
			selected, err := criteria[i].NewEvaluator().Select(batch.Rows, batch)
			if failed := new(failure); errors.As(err, &failed) && wantErr == nil {
				wantErr = failAt(failed.Row, &CriterionError{Index: i, Err: failed.Err})
				failures++
			}
			for _, row := range selected {
				byRow[row] = append(byRow[row], [2]int32{row, int32(i)})
			}
		}
		rows, indexes, err := NewMatcher(criteria).NewEvaluator().Match(batch)
		require.Equal(t, wantErr, err, "seed %d", seed)
		if err == nil {
			require.Equal(t, slices.Concat(byRow...), pairs(rows, indexes), "seed %d", seed)
		}
	}
	require.InDelta(t, 500, failures, 450)
}

func BenchmarkMatch(b *testing.B) {
	c := newCatalogue()
	batch := c.batch(column.BatchRows)
	for _, flags := range []string{"", "(?i)"} {
		for _, count := range []int{4, 5, 2000} {
			b.Run(fmt.Sprint(count, flags), func(b *testing.B) {
				evaluator := matcherFor(b, c.patterns(count, flags)).NewEvaluator()
				_, _, err := evaluator.Match(batch) // The automata are built once for all batches.
				require.NoError(b, err)
				b.SetBytes(int64(len(batch.Columns[0].Bytes)))
				for b.Loop() {
					_, _, err := evaluator.Match(batch)
					require.NoError(b, err)
				}
				reportPerRow(b)
			})
		}
	}
}

func BenchmarkCompileCriteria(b *testing.B) {
	patterns := newCatalogue().patterns(2000, "")
	for b.Loop() {
		matcherFor(b, patterns)
	}
}
