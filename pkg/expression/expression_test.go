package expression

import (
	"errors"
	"fmt"
	"math"
	"strings"
	"testing"
	"time"

	"github.com/shopspring/decimal"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/runnel-etl/runnel/pkg/column"
)

var number = decimal.RequireFromString

// sample returns a scope whose input r has one row, and that row.
func sample() (Scope, *column.Batch) {
	var schema column.Schema
	batch := &column.Batch{Rows: 1}
	add := func(name string, t column.Type, value any) {
		schema, batch.Columns = append(schema, column.Field{Name: name, Type: t}), append(batch.Columns, column.Of(t, value))
	}
	add("id", column.Int, int64(7))
	add("zero", column.Int, int64(0))
	add("total", column.Decimal2, number("10"))
	add("ratio", column.Float, 2.675)
	add("name", column.String, `"Zoë"`)
	add("day", column.Datetime, time.Date(2021, 3, 4, 5, 6, 7, 8e6, time.UTC))
	add("in", column.Bool, true)
	add("not", column.String, "2021-03-04")
	add("type", column.Int, int64(math.MaxInt64))
	add("größe", nullable(column.Int), nil)
	return Scope{
		Inputs: []Input{{"r", schema}}, RoundDecimals: true, Constants: map[string]any{"wfmodel.RunStart": int64(1)},
		Now: time.Date(2030, 1, 2, 3, 4, 5, 0, time.FixedZone("", 3600)),
	}, batch
}

// outcome describes what source gives on the sample row.
func outcome(source string, scope Scope, batch *column.Batch) string {
	compiled, err := Compile(source, scope)
	if mistakes := (Errors{}); errors.As(err, &mistakes) {
		var lines []string
		for _, m := range mistakes {
			lines = append(lines, fmt.Sprintf("mistake at «%s»: %v", source[m.Offset:m.Offset+m.Length], m))
		}
		return strings.Join(lines, "\n\t")
	}
	result, err := compiled.NewEvaluator().Evaluate(1, batch)
	if err != nil {
		return "fails: " + err.Error()
	}
	return fmt.Sprint(compiled.Type(), " ", result.Describe(0))
}

// In these files a line is an expression, and the indented lines after it are its outcome.
func TestGoldenFiles(t *testing.T) {
	for _, name := range []string{"values", "unrounded", "failures", "mistakes", "short_form", "functions"} {
		t.Run(name, func(t *testing.T) {
			scope, batch := sample()
			scope.RoundDecimals = name != "unrounded"
			scope.ExactLiterals = name == "short_form" || name == "functions"
			requireCurrent(t, "testdata/"+name+".txt", func(old string) (updated string) {
				for line := range strings.Lines(old) {
					switch {
					case line[0] == '#' || line == "\n":
						updated += line
					case line[0] != '\t':
						updated += line + "\t" + outcome(strings.TrimSuffix(line, "\n"), scope, batch) + "\n"
					}
				}
				return updated
			})
		})
	}
}

func TestReferenceIsCurrent(t *testing.T) {
	const start, end = "<!-- functions -->\n", "<!-- /functions -->"
	table := "| Function | Result | Example |\n|---|---|---|\n"
	scope, batch := sample()
	for _, function := range Builtin().All() {
		_, value, _ := strings.Cut(outcome(function.Example, scope, batch), " ")
		assert.Equal(t, function.Result, value, "%s: %s", function.Name, function.Example)
		assert.Contains(t, function.Example, function.Name+"(")
		fence := "`"
		if strings.Contains(function.Example, fence) {
			fence = "``"
		}
		table += fmt.Sprintf("| `%s` | %s | %s is `%s` |\n",
			strings.Join(function.Signatures(), "`<br>`"), function.Doc, fence+function.Example+fence, function.Result)
	}
	requireCurrent(t, "../../docs/expressions.md", func(old string) string {
		before, rest, _ := strings.Cut(old, start)
		_, after, _ := strings.Cut(rest, end)
		return before + start + table + end + after
	})
}

func TestWhatAnExpressionUses(t *testing.T) {
	scope, batch := sample()
	scope.Inputs = append(scope.Inputs, Input{"l", scope.Inputs[0].Schema})

	mixed := mustCompile(t, "r.total + l.id*r.id + r.total", scope)
	assert.Equal(t, [][]int{{0, 2}, {0}}, [][]int{mixed.Uses(0), mixed.Uses(1)})
	_, _, bare := mixed.Column()
	assert.False(t, bare)
	assert.False(t, mixed.UsesNow())
	assert.True(t, mustCompile(t, "time.Unix(time.Now())", scope).UsesNow())

	name := mustCompile(t, " ( l.name )\n", scope)
	input, position, bare := name.Column()
	assert.Equal(t, []any{1, 4, true}, []any{input, position, bare})
	result, err := name.NewEvaluator().Evaluate(1, nil, batch)
	require.NoError(t, err)
	assert.Same(t, batch.Columns[4], result)
}

func TestAnEarlierMistakeIsNotReportedAgain(t *testing.T) {
	scope := Scope{Inputs: []Input{{"w", column.Schema{{Name: "broken"}}}}}
	for _, source := range []string{"w.broken", "len(w.broken) + 1 > 2 && true"} {
		assert.False(t, mustCompile(t, source, scope).Type().Valid(), source)
	}
	aggregate, err := CompileAggregate("sum(w.broken)", scope)
	require.NoError(t, err)
	assert.False(t, aggregate.Type().Valid())
}

func TestParse(t *testing.T) {
	syntax, err := Parse(`é("ü", -(p.b), Class)/2`)
	require.NoError(t, err)
	assert.Equal(t, &Syntax{Span: Span{0, 25}, Form: FormBinary, Name: "/", Arguments: []*Syntax{
		{Span: Span{0, 23}, Form: FormCall, Name: "é", Arguments: []*Syntax{
			{Span: Span{3, 4}, Form: FormLiteral, Value: "ü"},
			{Span: Span{9, 6}, Form: FormUnary, Name: "-", Arguments: []*Syntax{{Span: Span{10, 5}, Form: FormField, Alias: "p", Name: "b"}}},
			{Span: Span{17, 5}, Form: FormName, Name: "Class"},
		}},
		{Span: Span{24, 1}, Form: FormLiteral, Value: int64(2)},
	}}, syntax)

	_, err = Parse(" ")
	assert.EqualError(t, err, "the expression is empty")
	_, err = Parse(strings.Repeat("(", 1e5))
	assert.ErrorContains(t, err, "more than 10000")
}

func TestUserFunctions(t *testing.T) {
	scope, batch := sample()
	scope.Functions = Builtin().With(
		Func1("strings.Upper", "", func(s string) (string, error) { return strings.ToUpper(s), nil }),
		Func2("share", "", func(a, b int64) (int64, error) { return a / b, nil }),
		Func3("interest", "", func(amount decimal.Decimal, rate float64, day time.Time) (decimal.Decimal, error) {
			if rate < 0 {
				return amount, errors.New("the rate is negative")
			}
			return amount.Mul(decimal.NewFromFloat(rate)).Shift(-int32(day.Day())), nil
		}))
	for source, want := range map[string]string{
		"strings.Upper(r.not + `x`)":         `string "2021-03-04X"`,
		"share(r.id, r.zero)":                "fails: share(r.id, r.zero) is share(7, 0): panic: runtime error: integer divide by zero",
		"share(r.id, r.größe)":               "int? null",
		"interest(r.total, r.ratio, r.day)":  "decimal2 0.002675",
		"interest(r.total, -r.ratio, r.day)": "fails: interest(r.total, -r.ratio, r.day) is interest(10, -2.675, 2021-03-04T05:06:07.008Z): the rate is negative",
	} {
		assert.Equal(t, want, outcome(source, scope, batch))
	}
	assert.Len(t, scope.Functions.All(), len(Builtin().All())+3)
}

func TestTextPastAVectorsLimitIsAnError(t *testing.T) {
	scope, batch := sample()
	long := "`" + strings.Repeat("a", 1<<20) + "`"
	for source, rows := range map[string]int{long: 4096, long + " + " + long: 4096, "strings.ReplaceAll(" + long + ", r.not, " + long + ")": 1} {
		batch.Columns[7] = column.Of(column.String, "a")
		_, err := mustCompile(t, source, scope).NewEvaluator().Evaluate(rows, batch)
		assert.ErrorIs(t, err, errTextTooLong)
	}
}

// everyday lists expressions that must stay off the slow paths, which allocate.
var everyday = []string{
	"r.id*3 + r.id/2", "r.total*decimal2(1.1)", "r.total/r.id", "r.total/r.total", "decimal2(r.ratio)", "r.ratio*r.total",
	"r.total > decimal2(`1.005`) && r.id < 500", "r.total/r.id > 2", "decimal2.iif(r.in, r.total, decimal2(r.id))", "r.name + `-` + string(r.id)",
	"fmt.Sprintf(`%s %d %.2f`, r.total, r.id, r.ratio)", "re.MatchString(`1[0-4]+$`, r.name)", "strings.ReplaceAll(r.name, `1`, `one`)",
	"time.Parse(`2006-01-02`, r.not)", "time.Format(r.day, `2006-01-02`)", "time.DiffMilli(r.day, time.Now())",
	"r.in ? r.total : 0", "(r.id > 500 ? null : r.total) ?? 0", "null_if(r.id, 7) + r.id", "r.name in ['a', 'customer 7']", "r.id not in [1, 2, 3]",
	"strings.ToUpper(r.name)", "strings.TrimSpace(r.name)", "strings.SplitPart(r.name, ' ', 2)", "strings.Substring(r.name, 2, 5)",
	"strings.PadLeft(r.name, 20, '0')", "strings.Contains(r.name, '12')", "hash.XXH3(r.name)", "round(r.total, 1)", "abs(r.total)", "least(r.id, 500)",
	"date(r.day) + r.id", "date(r.not)", "time.Year(r.day)", "time.Truncate(r.day, 'month')", "time.Add(r.day, r.id, 'day')",
}

func everydayBatch(schema column.Schema) *column.Batch {
	batch := column.NewBatch(schema, []int{0, 2, 3, 4, 5, 6, 7})
	for ; batch.Rows < column.BatchRows; batch.Rows++ {
		n := int64(batch.Rows*7919%1000 + 1)
		batch.Columns[0].AppendInt(n)
		batch.Columns[2].AppendInt(int64(batch.Rows)*12345 + 1)
		batch.Columns[3].AppendFloat(float64(n) / 8)
		batch.Columns[4].AppendString(fmt.Sprint("customer ", n))
		batch.Columns[5].AppendInt(n * 1e9)
		batch.Columns[6].AppendBool(n%3 == 0)
		batch.Columns[7].AppendString("2021-03-04")
	}
	return batch
}

func TestEverydayExpressionsDoNotAllocate(t *testing.T) {
	scope, _ := sample()
	batch := everydayBatch(scope.Inputs[0].Schema)
	for _, source := range everyday {
		// Conditions are evaluated without rounding.
		scope.RoundDecimals = mustCompile(t, source, scope).Type() != column.Bool
		evaluator := mustCompile(t, source, scope).NewEvaluator()
		var err error
		assert.Zero(t, testing.AllocsPerRun(3, func() { _, err = evaluator.Evaluate(batch.Rows, batch) }), source)
		assert.NoError(t, err)
	}
}

func BenchmarkEvaluate(b *testing.B) {
	scope, _ := sample()
	batch := everydayBatch(scope.Inputs[0].Schema)
	for _, source := range everyday {
		b.Run(source, func(b *testing.B) {
			scope.RoundDecimals = mustCompile(b, source, scope).Type() != column.Bool
			evaluator := mustCompile(b, source, scope).NewEvaluator()
			for b.Loop() {
				_, err := evaluator.Evaluate(batch.Rows, batch)
				require.NoError(b, err)
			}
			reportPerRow(b)
		})
	}
}

func FuzzCompile(f *testing.F) {
	for _, source := range append(everyday, "sum_if(r.total, r.in)", "r.größe ?? 1 in [1, null] ? 1.5 : r.total", `"a\"`, "((1),)", "time.Date(1,time.May,2,3,4,5,6,time.FixedZone(``,7))") {
		f.Add(source)
	}
	scope, batch := sample()
	scope.ExactLiterals = true
	f.Fuzz(func(t *testing.T, source string) {
		// Besides not panicking, outcome needs every mistake to lie within the source.
		require.NotEmpty(t, outcome(source, scope, batch))
		if aggregate, err := CompileAggregate(source, scope); err == nil {
			require.True(t, IsAggregate(source))
			require.True(t, aggregate.Type().Valid())
		}
	})
}
