package expression

import (
	"fmt"
	"math"
	"math/big"
	"slices"
	"strings"
	"testing"

	"github.com/shopspring/decimal"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/runnel-etl/runnel/pkg/column"
)

func mustAccumulate(t testing.TB, source string, scope Scope, groups int) *Accumulator {
	require.True(t, IsAggregate(source))
	aggregate, err := CompileAggregate(source, scope)
	require.NoError(t, err, source)
	accumulator := aggregate.NewAccumulator()
	accumulator.Reset(groups)
	return accumulator
}

func fallbackFor(a *Accumulator) *column.Vector {
	t := a.aggregate.Type()
	return column.Of(t, map[kind]any{kindInt: int64(99), kindFloat: 99.0, kindDecimal: number("99"), kindString: "default"}[kind(t.Kind)])
}

func TestAggregates(t *testing.T) {
	schema := column.Schema{{Name: "n", Type: column.Int}, {Name: "s", Type: column.String}, {Name: "big", Type: column.Int}}
	scope := Scope{Inputs: []Input{{"l", schema}}, RoundDecimals: true}
	batch := &column.Batch{Rows: 4, Columns: []*column.Vector{
		column.Of(column.Int, int64(-3), int64(0), int64(-4), int64(-7)),
		column.Of(column.String, "", "b", "a", ""),
		column.Of(column.Int, int64(math.MaxInt64), int64(math.MaxInt64), int64(-math.MaxInt64), int64(0)),
	}}
	for source, want := range map[string]string{
		"count()":                         "4",
		"count_if(l.n < 0)":               "3",
		"count_if(false)":                 "0",
		"sum(l.big)":                      "9223372036854775807",
		"sum(decimal2(l.n)/3)":            "-4.66",
		"sum(decimal2(`1.005`))":          "4.02",
		"sum_if(12/l.n, l.n != 0)":        "-8",
		"sum_if(1/0, false)":              "0",
		"avg(l.n)":                        "-4",
		"avg(float(l.n))":                 "-3.5",
		"avg_if(decimal2(l.n), l.n < 0)":  "-4.67",
		"avg_if(l.big, l.big > 0)":        "9223372036854775807",
		"avg_if(1.5, false)":              "0",
		"min(l.n)":                        "-7",
		"max(l.s)":                        `"b"`,
		"min(l.s)":                        `""`,
		"min_if(l.n, false)":              "99",
		"max_if(1.5, false)":              "99",
		"max_if(l.s, false)":              `""`,
		"string_agg(l.s, `,`)":            `",b,a,"`,
		`string_agg_if(l.s, ", ", false)`: `""`,
		"sum(12/l.n)":                     "12/l.n is 12 / 0: division by zero",
		"sum_if(l.big, l.big > 0)":        "sum_if(l.big, l.big > 0): the sum is 18446744073709551614: the result does not fit an int",
		"sum(decimal2(`5e15`))":           "sum(decimal2(`5e15`)): the result is 20000000000000000: a decimal holds at most 18 digits",
	} {
		accumulator, results := mustAccumulate(t, source, scope, 2), &column.Vector{}
		fallback := fallbackFor(accumulator)
		err := accumulator.Add([]int32{1, 1, 1, 1}, batch)
		if err == nil {
			err = accumulator.Results([]int32{-1, 1}, fallback, results)
		}
		if failed := new(failure); err != nil && assert.ErrorAs(t, err, &failed) {
			assert.Equal(t, fmt.Sprint(1, want), fmt.Sprint(failed.Row, err.Error()))
			continue
		}
		assert.Equal(t, []string{fallback.Describe(0), want}, []string{results.Describe(0), results.Describe(1)}, source)
	}
}

func TestAggregateMistakes(t *testing.T) {
	scope, _ := sample()
	for source, want := range map[string]string{
		"sum(r.id) + 1":             "expected an aggregate",
		"sum(max(r.id))":            "the aggregate max cannot be used here",
		"sum(r.name)":               "sum cannot take (string); expected sum(int) int or sum(float) float or sum(decimal2) decimal2",
		"count(r.id, 1)":            "expected count() int",
		"min_if(r.id)":              "expected min_if(int, bool) int",
		"string_agg(r.name, r.not)": "the separator must be a constant",
	} {
		_, err := CompileAggregate(source, scope)
		assert.ErrorContains(t, err, want)
	}
	assert.False(t, IsAggregate("sum(r.id) + 1"))
	assert.False(t, IsAggregate("sum"))
}

func TestJoinedTextIsLimited(t *testing.T) {
	accumulator := mustAccumulate(t, "string_agg(`ab`, `,`)", Scope{}, 1)
	texts := accumulator.state.(*joinedTexts)
	texts.buffer, texts.rooms[0] = make([]byte, maxJoinedBytes), room{length: maxJoinedBytes - 3, size: maxJoinedBytes}
	require.NoError(t, accumulator.Add([]int32{0}))
	require.ErrorIs(t, accumulator.Add([]int32{0}), errJoinedTooLong)
}

func aggregateModel(name string, k kind, values []any, fallback any) any {
	switch name {
	case "string_agg":
		var texts []string
		for _, value := range values {
			texts = append(texts, value.(string))
		}
		return strings.Join(texts, ", ")
	case "min", "max":
		return extremeModel(name, k, values, fallback)
	}
	rows, floatSum, sum := int64(1), 0.0, decimal.Zero
	if name == "avg" {
		rows = int64(max(len(values), 1))
	}
	for _, value := range values {
		if floatSum += floatModel(value); k != kindFloat {
			sum = sum.Add(decimalModel(value))
		}
	}
	switch {
	case k == kindFloat:
		return floatSum / float64(rows)
	case k == kindInt:
		return intModel(new(big.Int).Div(sum.BigInt(), big.NewInt(rows)))
	case name == "avg":
		sum = sum.Div(decimal.NewFromInt(rows)).Round(2)
	}
	failUnless(sum.Round(2).Abs().LessThan(number("1e16")))
	return sum
}

func extremeModel(name string, k kind, values []any, best any) any {
	if k == kindString {
		best = ""
	}
	for i, value := range values {
		switch order, _ := compareModel(value, best); {
		case i > 0 && k == kindFloat:
			best = map[string]func(x, y float64) float64{"min": math.Min, "max": math.Max}[name](best.(float64), value.(float64))
			if math.IsNaN(value.(float64)) {
				return value
			}
		case i == 0 && k == kindFloat && math.IsNaN(value.(float64)):
			return value
		case i == 0, order == map[string]int{"min": -1, "max": 1}[name]:
			best = value
		}
	}
	return best
}

func TestAggregatesAgreeWithPlainGo(t *testing.T) {
	ordered := append(slices.Clone(numberKinds), kindString)
	for name, kinds := range map[string][]kind{"sum": numberKinds, "avg": numberKinds, "min": ordered, "max": ordered, "string_agg": {kindString}} {
		for _, k := range kinds {
			source := fmt.Sprintf("%s_if(r.%s_2, %s r.bool_2)", name, k, map[string]string{"string_agg": "`, `,"}[name])
			accumulator := mustAccumulate(t, source, newGenerator(0).scope, 0)
			fallback, results := fallbackFor(accumulator), &column.Vector{}
			for seed := range uint64(150) {
				accumulator.Reset(0)
				for group, values := range feed(t, accumulator, k, seed) {
					want, fine := model{evaluate: func(int) any { return aggregateModel(name, k, values, fallback.Value(0)) }}.try(0)
					err := accumulator.Results([]int32{int32(group), int32(group)}, fallback, results)
					require.Equal(t, fine, err == nil, "seed %d: %s: %v", seed, source, err)
					if fine {
						require.Equal(t, show(want), show(results.Value(1)), "seed %d: %s", seed, source)
					}
				}
			}
		}
	}
}

// feed adds a few random batches to more and more groups, and returns the values that should count in each.
func feed(t *testing.T, accumulator *Accumulator, k kind, seed uint64) (values [][]any) {
	for step := range uint64(4) {
		g := newGenerator(4*seed + step)
		values = append(values, nil)
		accumulator.Grow(len(values))
		schema, groups := g.scope.Inputs[0].Schema, make([]int32, g.batch.Rows)
		for row := range groups {
			groups[row] = g.Int32N(int32(len(values)))
			value := g.batch.Columns[schema.Index(k.String()+"_2")].Value(row)
			if value != nil && g.batch.Columns[schema.Index("bool_2")].Value(row) == true {
				values[groups[row]] = append(values[groups[row]], value)
			}
		}
		require.NoError(t, accumulator.Add(groups, g.batch))
	}
	return values
}

func BenchmarkAccumulate(b *testing.B) {
	scope, _ := sample()
	batch, groups := everydayBatch(scope.Inputs[0].Schema), make([]int32, column.BatchRows)
	for i := range groups {
		groups[i] = int32(i * 7919 % 1000)
	}
	for _, source := range []string{"count()", "sum(r.total)", "avg_if(r.total, r.in)", "max(r.total)", "min(r.name)", "string_agg(r.name, `,`)",
		"count_distinct(r.name)", "stddev(r.ratio)", "last(r.total)", "sum(null_if(r.id, 7))",
	} {
		b.Run(source, func(b *testing.B) {
			accumulator := mustAccumulate(b, source, scope, 0)
			for b.Loop() {
				accumulator.Reset(1000)
				require.NoError(b, accumulator.Add(groups, batch))
			}
			reportPerRow(b)
		})
	}
}
