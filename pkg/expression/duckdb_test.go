package expression

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os/exec"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/runnel-etl/runnel/pkg/column"
	"github.com/runnel-etl/runnel/test/testenv"
)

// askDuckDB reads statements, and prints the first column of each one's result as text.
const askDuckDB = `
import duckdb, json, sys
database = duckdb.connect()
json.dump([[row[0] for row in database.execute(sql).fetchall()] for sql in json.load(sys.stdin)], sys.stdout)
`

var rowsInSQL = [][2]string{
	{"r.a ?? r.b ?? -1", "coalesce(a, b, -1)"},
	{"r.m ?? r.a", "coalesce(m, a)"},
	{"r.a > r.b || r.m != 0", "a > b OR m != 0"},
	{"!(r.a <= r.b && r.s == 'ab')", "NOT (a <= b AND s = 'ab')"},
	{"r.a > 0 ? r.m : r.b < 0 ? null : 1.5", "CASE WHEN a > 0 THEN m WHEN b < 0 THEN NULL ELSE 1.5 END"},
	{"r.a in [1, 2, r.b]", "a IN (1, 2, b)"},
	{"r.a not in [1, null]", "a NOT IN (1, NULL)"},
	{"r.s not in ['ab', '']", "s NOT IN ('ab', '')"},
	{"is_null(r.a + r.m)", "a + m IS NULL"},
	{"null_if(r.a, r.b)", "nullif(a, b)"},
	{"r.m * 1.19", "round(m * 1.19, 2)"},
	{"least(r.a, r.m, r.b)", "least(a, m, b)"},
	{"round(r.m, 1) + floor(r.m) * ceil(r.m) - abs(r.m)", "round(m, 1) + floor(m) * ceil(m) - abs(m)"},
	{"r.d + r.a", "d + a"},
	{"r.d - date('2024-01-01')", "d - DATE '2024-01-01'"},
	{"time.Add(r.d, r.a, 'month')", "(d + to_months(a))::DATE"},
	{"time.Truncate(r.d, 'week')", "date_trunc('week', d)::DATE"},
	{"time.Truncate(r.d, 'quarter')", "date_trunc('quarter', d)::DATE"},
	{"time.Diff(r.d, date('2023-03-15'), 'month')", "date_sub('month', DATE '2023-03-15', d)"},
	{"time.ISOYear(r.d) * 100 + time.ISOWeek(r.d)", "yearweek(d)"},
	{"strings.ToUpper(strings.Substring(r.s, 2, 2))", "upper(substring(s, 2, 2))"},
	{"strings.SplitPart(r.s, '-', -2)", "split_part(s, '-', -2)"},
	{"hash.MD5(r.s)", "md5(s)"},
}

var groupsInSQL = [][2]string{
	{"count(r.a) * 100 + count_distinct(r.m)", "count(a) * 100 + count(DISTINCT m)"},
	{"count_distinct(r.s)", "count(DISTINCT s)"},
	{"sum(r.m) - sum(r.a)", "sum(m) - sum(a)"},
	{"sum_if(r.m, r.a > 0) ?? 0", "coalesce(sum(m) FILTER (a > 0), 0)"},
	{"avg(r.a)", "avg(a)"},
	{"stddev(r.m)", "stddev_samp(m)"},
	{"median(r.a)", "median(a)"},
	{"median(float(r.m))", "median(m::DOUBLE)"},
	{"max(r.d) - min(r.d)", "max(d) - min(d)"},
	{"min(r.s)", "min(s)"},
	{"min(r.a > 0)", "bool_and(a > 0)"},
	{"first(r.m)", "first(m ORDER BY i) FILTER (m IS NOT NULL)"},
	{"last(r.s)", "last(s ORDER BY i) FILTER (s IS NOT NULL)"},
	{"string_agg(r.s, ',')", "string_agg(s, ',' ORDER BY i)"},
}

// tableWithNulls returns random rows in that many groups, and the SQL that makes them.
func tableWithNulls(count int) (scope Scope, batch *column.Batch, groups []int32, create string) {
	random := rand.New(rand.NewPCG(7, 0))
	schema := column.Schema{
		{Name: "a", Type: column.Int.OrNull()}, {Name: "b", Type: column.Int.OrNull()}, {Name: "m", Type: column.Decimal2.OrNull()},
		{Name: "d", Type: column.Date.OrNull()}, {Name: "s", Type: column.String.OrNull()},
	}
	batch = column.NewBatch(schema, schema.All())
	var rows []string
	for ; batch.Rows < 4*count; batch.Rows++ {
		groups = append(groups, int32(batch.Rows%count))
		cells := []string{fmt.Sprint(batch.Rows), fmt.Sprint(groups[batch.Rows])}
		values := []any{
			random.Int64N(7) - 3, random.Int64N(7) - 3, 5 * (random.Int64N(400) - 200),
			(19000 + random.Int64N(1000)) * column.DayMilliseconds, pick(random, "", "ab", "zoë-x", "a-b-c"),
		}
		for i, v := range batch.Columns {
			if random.IntN(5) < 2 {
				v.AppendNull()
				cells = append(cells, "NULL")
			} else {
				v.AppendValue(values[i])
				cells = append(cells, "'"+plainText(v, batch.Rows)+"'")
			}
		}
		rows = append(rows, "("+strings.Join(cells, ",")+")")
	}
	create = "CREATE TABLE r (i INT, g INT, a INT, b INT, m DECIMAL(9,2), d DATE, s TEXT); INSERT INTO r VALUES " + strings.Join(rows, ",")
	return Scope{Inputs: []Input{{"r", schema}}, RoundDecimals: true, ExactLiterals: true, NullAggregates: true}, batch, groups, create
}

func plainText(v *column.Vector, row int) string { return strings.Trim(v.Describe(row), `"`) }

func TestAgreesWithDuckDB(t *testing.T) {
	const count = 100
	python := testenv.Require(t, "RUNNEL_TEST_PYTHON")
	scope, batch, groups, create := tableWithNulls(count)
	statements, results := []string{create}, []*column.Vector{nil}
	for _, pair := range rowsInSQL {
		result, err := mustCompile(t, pair[0], scope).NewEvaluator().Evaluate(batch.Rows, batch)
		require.NoError(t, err)
		statements, results = append(statements, "SELECT coalesce(("+pair[1]+")::TEXT, 'null') FROM r ORDER BY i"), append(results, result)
	}
	for _, pair := range groupsInSQL {
		_, result := evaluateGrouped(t, pair[0], scope, count, groups, batch)
		statements, results = append(statements, "SELECT coalesce(("+pair[1]+")::TEXT, 'null') FROM r GROUP BY g ORDER BY g"), append(results, result)
	}

	input, err := json.Marshal(statements)
	require.NoError(t, err)
	var complaint bytes.Buffer
	command := exec.CommandContext(t.Context(), python, "-c", askDuckDB)
	command.Stdin, command.Stderr = bytes.NewReader(input), &complaint
	output, err := command.Output()
	require.NoError(t, err, complaint.String())
	var answers [][]any
	require.NoError(t, json.Unmarshal(output, &answers))

	for i := 1; i < len(statements); i++ {
		require.Len(t, answers[i], results[i].Len())
		for row, answer := range answers[i] {
			got := plainText(results[i], row)
			want, wantErr := strconv.ParseFloat(answer.(string), 64)
			if value, err := strconv.ParseFloat(got, 64); err == nil && wantErr == nil {
				require.InDelta(t, want, value, 1e-9, "%s, row %d", statements[i], row)
			} else if !assert.Equal(t, answer, got, "%s, row %d", statements[i], row) {
				break
			}
		}
	}
}
