package expression

import (
	"cmp"
	"fmt"
	"math"
	"math/big"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/shopspring/decimal"
	"github.com/stretchr/testify/require"

	"github.com/runnel-etl/runnel/pkg/column"
)

// The model works on one row of plain Go values. It panics with rowFails where a row should fail.
type (
	rowFails struct{}
	model    struct {
		source   string
		evaluate func(row int) any
	}
)

func failUnless(fine bool) {
	if !fine {
		panic(rowFails{})
	}
}

func (m model) try(row int) (value any, fine bool) {
	defer func() {
		if cause := recover(); cause != nil && cause != (rowFails{}) {
			panic(cause)
		}
	}()
	return m.evaluate(row), true
}

// generator makes a random table, and random expressions over it with their models.
type generator struct {
	*rand.Rand
	scope Scope
	batch *column.Batch
}

var modelKinds = []kind{kindInt, kindFloat, kindDecimal, kindString, kindBool, kindDatetime}

func newGenerator(seed uint64) *generator {
	g := &generator{Rand: rand.New(rand.NewPCG(seed, 0))}
	g.batch = &column.Batch{Rows: 1 + g.IntN(8)}
	var schema column.Schema
	for _, k := range modelKinds {
		for i := range 3 {
			t := k.columnType()
			t.Nullable = i == 2
			schema = append(schema, column.Field{Name: fmt.Sprint(k, "_", i), Type: t})
			g.batch.Columns = append(g.batch.Columns, g.vector(t))
		}
	}
	g.scope = Scope{Inputs: []Input{{"r", schema}}, RoundDecimals: g.IntN(2) == 0}
	return g
}

func (g *generator) integer() int64 {
	edge := pick(g.Rand, 0, 1, 5, math.MaxInt64, 1<<53, 3037000500, column.PowersOfTen[g.IntN(19)], 5*column.PowersOfTen[g.IntN(19)])
	return pick(g.Rand, g.Int64N(20), g.Int64N(1e5), g.Int64()>>g.IntN(63), edge+g.Int64N(3)-1) * pick[int64](g.Rand, 1, 1, -1)
}

func (g *generator) vector(t column.Type) *column.Vector {
	wide := g.IntN(6) == 0
	if t.Kind == column.KindDecimal {
		t.Scale = pick(g.Rand, 2, 2, uint8(g.IntN(19)))
	}
	v := column.NewVector(t)
	for range g.batch.Rows {
		switch k := kind(t.Kind); {
		case t.Nullable && g.IntN(3) == 0:
			v.AppendNull()
		case k == kindFloat:
			v.AppendFloat(pick(g.Rand, float64(g.integer())/1000, float64(g.integer())/3, g.NormFloat64(),
				pick(g.Rand, 2.675, math.NaN(), math.Inf(1), math.Copysign(0, -1), 1e21, 1e-7, 0x1p63, -0x1p63)))
		case k == kindString:
			v.AppendString(pick(g.Rand, "", "é", `"a"`, "-0.50", "1e3", fmt.Sprint(g.integer()), decimal.New(g.integer(), -g.Int32N(22)).String()))
		case k == kindBool:
			v.AppendBool(g.IntN(2) == 0)
		case k == kindDecimal && wide:
			v.AppendDecimal(decimal.New(g.integer(), g.Int32N(30)-22))
		case k == kindDatetime && wide:
			v.AppendTime(time.Unix(0, g.Int64N(6e6)-3e6).In(time.FixedZone("X", 3600)))
		case k == kindDatetime:
			v.AppendInt(g.Int64N(6) - 3)
		default:
			v.AppendInt(g.integer())
		}
	}
	return v
}

// strict is a model that gives null if any argument is null.
func strict(format string, f func(values []any) any, arguments ...model) model {
	sources := make([]any, len(arguments))
	for i, argument := range arguments {
		sources[i] = argument.source
	}
	return model{fmt.Sprintf(format, sources...), func(row int) any {
		values := make([]any, len(arguments))
		for i, argument := range arguments {
			values[i] = argument.evaluate(row)
		}
		if slices.Contains(values, nil) {
			return nil
		}
		return f(values)
	}}
}

func (g *generator) expression(k kind, depth int) model {
	of := func(kinds ...kind) model { return g.expression(pick(g.Rand, kinds...), depth-1) }
	choice := g.IntN(8)
	switch {
	case depth == 0:
		position := 3*slices.Index(modelKinds, k) + pick(g.Rand, 0, 0, 1, 1, 2)
		return model{"r." + g.scope.Inputs[0].Schema[position].Name, g.batch.Columns[position].Value}
	case g.IntN(4) == 0:
		return g.aboutNulls(k, depth)
	case k == kindBool && choice < 2:
		return logicalModel(of(k), of(k), choice == 0)
	case k == kindBool && choice == 2:
		return strict("!%s", func(v []any) any { return !v[0].(bool) }, of(k))
	case k == kindBool && choice == 3:
		quotient := strict("(%s / %s)", func(v []any) any { return g.arithmetic(kindDecimal, "/", v[0], v[1]) }, of(kindDecimal), of(kindDecimal, kindInt))
		limit := decimal.New(g.integer(), -g.Int32N(4))
		if first, _ := quotient.try(0); first != nil && !tooWide(first.(decimal.Decimal)) {
			limit = first.(decimal.Decimal).Round(g.Int32N(18)) // Near ties are the hard case.
		}
		return comparisonModel(pick(g.Rand, "==", "<", ">="), quotient, model{"decimal2(`" + limit.String() + "`)", func(int) any { return limit }})
	case k == kindBool:
		family := pick(g.Rand, []kind{kindInt, kindDecimal}, []kind{kindInt, kindDecimal}, modelKinds[:3], []kind{kindString}, []kind{kindDatetime})
		return comparisonModel(pick(g.Rand, "==", "!=", "<", "<=", ">", ">="), of(family...), of(family...))
	case choice == 0 || k == kindDatetime:
		return choiceModel(strings.TrimPrefix(k.String(), "date"), of(kindBool), of(k), of(k))
	case k == kindString && choice < 4:
		return strict("string(%s)", func(v []any) any { return fmt.Sprint(v[0]) }, of(modelKinds...))
	case k == kindString && choice < 6:
		return strict("fmt.Sprintf(`%%v:%%.2f`, %s, %s)", func(v []any) any { return fmt.Sprintf("%v:%.2f", v...) }, of(modelKinds...), of(kindFloat))
	case k == kindString:
		return strict("(%s + %s)", func(v []any) any { return v[0].(string) + v[1].(string) }, of(k), of(k))
	case k == kindInt && choice == 1:
		return strict("time.DiffMilli(%s, %s)", func(v []any) any { return v[0].(time.Time).Sub(v[1].(time.Time)).Milliseconds() }, of(kindDatetime), of(kindDatetime))
	case choice < 3:
		return strict(k.String()+"(%s)", func(v []any) any { return convertModel(k, v[0]) }, of(modelKinds[:5]...))
	case choice == 3:
		return strict("(-%s)", func(v []any) any { return negateModel(v[0]) }, of(k))
	}
	operands := []model{of(k), of(map[kind][]kind{kindInt: {kindInt}, kindDecimal: {kindInt, kindDecimal}, kindFloat: modelKinds[:3]}[k]...)}
	first, operator := g.IntN(2), pick(g.Rand, "+", "-", "*", "/")
	return strict("(%s "+operator+" %s)", func(v []any) any { return g.arithmetic(k, operator, v[0], v[1]) }, operands[first], operands[1-first])
}

func logicalModel(left, right model, decisive bool) model {
	return model{"(" + left.source + map[bool]string{true: " || ", false: " && "}[decisive] + right.source + ")", func(row int) any {
		a := left.evaluate(row)
		if a == decisive {
			return a
		}
		if b := right.evaluate(row); a != nil || b == decisive {
			return b
		}
		return nil
	}}
}

func choiceModel(prefix string, condition, yes, no model) model {
	return model{fmt.Sprintf("%s.iif(%s, %s, %s)", prefix, condition.source, yes.source, no.source), func(row int) any {
		if condition.evaluate(row) == true {
			return yes.evaluate(row)
		}
		return no.evaluate(row)
	}}
}

func compareModel(a, b any) (order int, ordered bool) {
	_, aFloat := a.(float64)
	_, bFloat := b.(float64)
	switch a := a.(type) {
	case string:
		return cmp.Compare(a, b.(string)), true
	case time.Time:
		return a.Compare(b.(time.Time)), true
	}
	if aFloat || bFloat {
		x, y := floatModel(a), floatModel(b)
		return cmp.Compare(x, y), !math.IsNaN(x) && !math.IsNaN(y)
	}
	return decimalModel(a).Cmp(decimalModel(b)), true
}

func comparisonModel(operator string, left, right model) model {
	return strict("(%s "+operator+" %s)", func(v []any) any {
		order, ordered := compareModel(v[0], v[1])
		if !ordered {
			return operator == "!="
		}
		return map[string]bool{"==": order == 0, "!=": order != 0, "<": order < 0, "<=": order <= 0, ">": order > 0, ">=": order >= 0}[operator]
	}, left, right)
}

func floatModel(value any) float64 {
	switch value := value.(type) {
	case float64:
		return value
	case string:
		parsed, err := strconv.ParseFloat(value, 64)
		failUnless(err == nil)
		return parsed
	}
	return decimalModel(value).InexactFloat64()
}

func decimalModel(value any) decimal.Decimal {
	switch value := value.(type) {
	case bool:
		return decimal.NewFromInt(bit(value))
	case float64:
		failUnless(!math.IsNaN(value) && !math.IsInf(value, 0))
		return decimal.NewFromFloat(value)
	}
	parsed, err := decimal.NewFromString(fmt.Sprint(value))
	failUnless(err == nil && !tooWide(parsed))
	return parsed
}

func intModel(value *big.Int) int64 {
	failUnless(value.IsInt64())
	return value.Int64()
}

func convertModel(to kind, value any) any {
	switch to {
	case kindFloat:
		return floatModel(value)
	case kindDecimal:
		return decimalModel(value)
	}
	switch value := value.(type) {
	case string:
		parsed, err := strconv.ParseInt(value, 10, 64)
		failUnless(err == nil)
		return parsed
	case float64:
		failUnless(!math.IsNaN(value) && !math.IsInf(value, 0))
		whole, _ := big.NewFloat(value).Int(nil)
		return intModel(whole)
	}
	return intModel(decimalModel(value).BigInt())
}

func negateModel(value any) any {
	switch value := value.(type) {
	case float64:
		return -value
	case int64:
		return intModel(decimalModel(value).Neg().BigInt())
	}
	return decimalModel(value).Neg()
}

func (g *generator) arithmetic(k kind, operator string, a, b any) any {
	if k == kindFloat {
		x, y := floatModel(a), floatModel(b)
		return map[string]float64{"+": x + y, "-": x - y, "*": x * y, "/": x / y}[operator]
	}
	x, y := decimalModel(a), decimalModel(b)
	failUnless(operator != "/" || !y.IsZero())
	if k == kindInt {
		f := map[string]func(z, x, y *big.Int) *big.Int{"+": (*big.Int).Add, "-": (*big.Int).Sub, "*": (*big.Int).Mul, "/": (*big.Int).Quo}[operator]
		return intModel(f(new(big.Int), x.BigInt(), y.BigInt()))
	}
	result := map[string]func(decimal.Decimal) decimal.Decimal{"+": x.Add, "-": x.Sub, "*": x.Mul, "/": x.Div}[operator](y)
	if g.scope.RoundDecimals {
		return result.Round(2)
	}
	return result
}

func show(value any) string { return fmt.Sprintf("%T %v", value, value) }

func TestAgreesWithPlainGo(t *testing.T) {
	values, failures := 0, 0
	for seed := range uint64(3000) {
		g := newGenerator(seed)
		for range 10 {
			m := g.expression(pick(g.Rand, pick(g.Rand, modelKinds...), kindDecimal, kindBool), 1+g.IntN(3))
			evaluator, rows := mustCompile(t, m.source, g.scope).NewEvaluator(), g.batch.Rows
			var want, got []string
			for row := range rows {
				value, fine := m.try(row)
				if !fine {
					_, err := evaluator.Evaluate(rows, g.batch)
					failed := new(failure)
					require.ErrorAs(t, err, &failed, "seed %d: %s", seed, m.source)
					require.Equal(t, row, failed.Row, "seed %d: %s", seed, m.source)
					rows, failures = row, failures+1
					break
				}
				want = append(want, show(value))
			}
			result, err := evaluator.Evaluate(rows, g.batch)
			require.NoError(t, err, "seed %d: %s", seed, m.source)
			for row := range result.Len() {
				got = append(got, show(result.Value(row)))
			}
			require.Equal(t, want, got, "seed %d: %s", seed, m.source)
			values += rows
		}
	}
	require.Greater(t, values, 50_000)
	require.Greater(t, failures, 1000)
}
