package expression

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/runnel-etl/runnel/pkg/column"
)

// evaluateGrouped works out an expression for that many groups, of which row i is in groups[i].
func evaluateGrouped(t *testing.T, source string, scope Scope, count int, groups []int32, batch *column.Batch) (*Grouped, *column.Vector) {
	grouped, err := CompileGrouped(source, scope)
	require.NoError(t, err, source)
	results := &column.Batch{Rows: count}
	for _, aggregate := range grouped.Aggregates {
		accumulator, into := aggregate.NewAccumulator(), &column.Vector{}
		accumulator.Reset(count)
		require.NoError(t, accumulator.Add(groups, batch), source)
		require.NoError(t, accumulator.Results(new(machine).allRows(count), nil, into), source)
		results.Columns = append(results.Columns, into)
	}
	result, err := grouped.Outer.NewEvaluator().Evaluate(count, nil, results)
	require.NoError(t, err, source)
	return grouped, result
}

func describeAll(v *column.Vector) string {
	texts := make([]string, v.Len())
	for row := range texts {
		texts[row] = v.Describe(row)
	}
	return strings.Join(texts, " ")
}

func TestGroupedExpressions(t *testing.T) {
	money, count := column.Decimal2.OrNull(), column.Int.OrNull()
	scope := Scope{Inputs: []Input{{"r", column.Schema{{Name: "paid", Type: money}, {Name: "n", Type: count}}}}, RoundDecimals: true}
	batch := &column.Batch{Rows: 6, Columns: []*column.Vector{
		column.Of(money, nil, number("0.02"), number("0.01"), number("0.02"), number("-5"), nil),
		column.Of(count, nil, int64(2), int64(1), int64(9), int64(1), nil),
	}}
	// The groups have values, only a null, and no rows. Each entry gives SQL's result, then Capillaries'.
	for source, want := range map[string][2]string{
		"sum(r.paid)":                         {"decimal2? -4.95 null null", "decimal2 -4.95 0 0"},
		"sum(r.paid) ?? 0":                    {"decimal2 -4.95 0 0", "decimal2 -4.95 0 0"},
		"count() * 10 + count(r.n)":           {"int 54 10 0", "int 54 10 0"},
		"count() > 0 ? sum(r.n)/count() : -1": {"int? 2 null -1", "int 2 0 -1"},
		"avg(r.n)":                            {"float? 3.25 null null", "int 3 0 0"},
		"avg(decimal0(r.n))":                  {"decimal2? 3.25 null null", "decimal2 3.25 0 0"},
		"avg(decimal4(r.paid))":               {"decimal4? -1.2375 null null", "decimal4 -1.2375 0 0"},
		"count_distinct(r.paid)":              {"int 3 0 0", "int 3 0 0"},
		"first(r.n) - last(r.n)":              {"int? 1 null null", "int 1 0 0"},
		"median(r.n)":                         {"float? 1.5 null null", "float 1.5 0 0"},
		"median(r.paid)":                      {"decimal2? 0.02 null null", "decimal2 0.02 0 0"},
		"stddev_if(r.n + 1e15, r.n < 2)":      {"float? 0 null null", "float 0 0 0"},
		"stddev_if(r.n, r.n == 9)":            {"float? null null null", "float 0 0 0"},
		"max(r.n > 5)":                        {"bool? true null null", "bool true false false"},
		"max(date(2024, 1, r.n))":             {"date? 2024-01-09 null null", "date 2024-01-09 0001-01-01 0001-01-01"},
		"string_agg(string(r.n), '+')":        {`string? "2+1+9+1" null null`, `string "2+1+9+1" "" ""`},
	} {
		for rule, expected := range want {
			scope.NullAggregates = rule == 0
			grouped, result := evaluateGrouped(t, source, scope, 3, []int32{0, 0, 0, 0, 0, 1}, batch)
			assert.Equal(t, expected, fmt.Sprint(grouped.Type(), " ", describeAll(result)), source)
		}
	}
}

func TestWhatAGroupedExpressionUses(t *testing.T) {
	scope, _ := sample()
	scope.Inputs = append(scope.Inputs, Input{"l", scope.Inputs[0].Schema})
	grouped, err := CompileGrouped("sum(l.total) / sum(r.zero) + r.id + sum(l.total) + count_if(l.day < time.Now())", scope)
	require.NoError(t, err)
	require.Len(t, grouped.Aggregates, 3)
	assert.Equal(t, [][]int{nil, {2}, {1}}, [][]int{grouped.Aggregates[0].Uses(0), grouped.Aggregates[0].Uses(1), grouped.Aggregates[1].Uses(0)})
	assert.Equal(t, [][]int{{0}, nil, {0, 1, 2}}, [][]int{grouped.Outer.Uses(0), grouped.Outer.Uses(1), grouped.Outer.Uses(2)})
	assert.True(t, grouped.UsesNow())

	_, err = CompileGrouped("1 + sum(max(r.id))", scope)
	assert.ErrorContains(t, err, "the aggregate max cannot be used here")
	assert.True(t, HasAggregate("1 + abs(count())"))
	assert.False(t, HasAggregate("r.count + 1"))
}

// Merging the stored partials of each batch must give what one accumulator gives.
func TestTwoStagesAgreeWithOne(t *testing.T) {
	var unmergeable []string
	for _, function := range aggregates {
		for _, k := range modelKinds {
			for seed := range uint64(60) {
				scope := newGenerator(0).scope
				scope.NullAggregates = seed%2 == 0
				source := fmt.Sprintf("%s_if(r.%s_2, %s r.bool_2)", function.name, k, map[string]string{"string_agg": "',',"}[function.name])
				aggregate, err := CompileAggregate(source, scope)
				switch {
				case err != nil: // It does not take this kind.
				case aggregate.Mergeable():
					checkTwoStages(t, aggregate, seed)
				default:
					unmergeable = append(unmergeable, function.name)
				}
			}
		}
	}
	assert.Equal(t, []string{"count_distinct", "median"}, slices.Compact(unmergeable))
}

func checkTwoStages(t *testing.T, aggregate *Aggregate, seed uint64) {
	all, schema := []int32{0, 1}, aggregate.PartialSchema()
	whole, part, merged := aggregate.NewAccumulator(), aggregate.NewAccumulator(), aggregate.NewAccumulator()
	whole.Reset(2)
	merged.Reset(2)
	partials := column.NewBatch(schema, schema.All()).Columns
	for step := range uint64(6) {
		g := newGenerator(6*seed + step)
		groups := make([]int32, g.batch.Rows)
		for row := range groups {
			groups[row] = g.Int32N(2)
		}
		if part.Reset(2); whole.Add(groups, g.batch) != nil {
			return // A value is too large to store.
		}
		require.NoError(t, part.Add(groups, g.batch))
		require.NoError(t, part.Partials(all, partials))
		for i, v := range partials {
			stored, err := column.Narrow(v, schema[i].Type, &column.Vector{})
			require.NoError(t, err)
			require.Same(t, v, stored)
		}
		require.NoError(t, merged.Merge(all, partials))
	}
	want, got := &column.Vector{}, &column.Vector{}
	err := whole.Results(all, nil, want)
	require.Equal(t, err, merged.Results(all, nil, got), "seed %d: %s", seed, aggregate.source)
	for row := 0; err == nil && row < len(all); row++ {
		if value, is := want.Value(row).(float64); is && !math.IsNaN(value-value) {
			require.InDelta(t, value, got.Value(row), 1e-6+1e-9*math.Abs(value), "seed %d: %s", seed, aggregate.source)
		} else {
			require.Equal(t, want.Describe(row), got.Describe(row), "seed %d: %s", seed, aggregate.source)
		}
	}
}
