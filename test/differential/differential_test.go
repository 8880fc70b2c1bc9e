package differential

import (
	"encoding/json"
	"flag"
	"fmt"
	"math"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"testing"
	"time"

	"github.com/runnel-etl/runnel/pkg/nodes"
	"github.com/runnel-etl/runnel/pkg/nodes/nodetest"
	"github.com/runnel-etl/runnel/pkg/table"
	"github.com/runnel-etl/runnel/test/testenv"
	"github.com/shopspring/decimal"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

var scripts = flag.Uint64("scripts", 150, "how many random scripts to try")

func TestRandomScriptsAgreeWithDuckDB(t *testing.T) {
	ask, reached, rows := startDuckDB(t), map[string]int{}, 0
	for seed := range *scripts {
		g := generate(seed, reached)
		answers := ask(g.tables)
		t.Run(fmt.Sprint("seed=", seed), func(t *testing.T) {
			script, err := json.MarshalIndent(object{"nodes": g.nodes}, "", " ")
			require.NoError(t, err)
			for _, sizing := range []table.Sizing{table.DefaultSizing(), g.sizing()} {
				outcome, err := nodetest.Case{Registry: nodes.Builtin(), Script: string(script), Files: g.files, Sizing: sizing}.Run(t.Context())
				require.NoError(t, err, "sizing %+v", sizing)
				for i, want := range g.tables {
					rows += len(answers[i])
					if difference := want.compare(t, outcome, answers[i]); difference != "" {
						t.Fatalf("table %s, sizing %+v: %s\n%v", want.name, sizing, difference, g.nodes[want.name])
					}
				}
				for _, stages := range outcome.Stages {
					for _, stage := range stages {
						g.reach("stage " + stage.Name)
					}
				}
			}
		})
	}
	t.Logf("%d rows compared", rows)
	for _, construct := range constructs() {
		assert.Positive(t, reached[construct], "no script has %s", construct)
	}
}

func constructs() []string {
	all := []string{
		"having", "add and drop", "union", "group_by 0", "group_by 1", "group_by 2", "distinct first", "distinct last",
		"distinct in order", "tag by patterns", "tag by conditions", "stage look up", "stage join by key", "stage shuffle",
	}
	for _, join := range []string{"inner", "left", "full", "semi", "anti", "grouped inner", "grouped left"} {
		all = append(all, join, join+" with a filter")
	}
	for _, f := range slices.Concat(forms, storedForms, aggregates, inexactAggregates, orderedAggregates, ranks, rowByRowForms) {
		all = append(all, f.text)
	}
	return all
}

// answer is a table from DuckDB. A cell is a string or nil, and the first is the id.
type answer [][]any

func startDuckDB(t *testing.T) func([]*relation) []answer {
	python := exec.Command(testenv.Require(t, "RUNNEL_TEST_PYTHON"), "answer.py")
	python.Stderr = os.Stderr
	input, err := python.StdinPipe()
	require.NoError(t, err)
	output, err := python.StdoutPipe()
	require.NoError(t, err)
	require.NoError(t, python.Start())
	t.Cleanup(func() {
		assert.NoError(t, input.Close())
		assert.NoError(t, python.Wait())
	})
	questions, replies := json.NewEncoder(input), json.NewDecoder(output)
	return func(tables []*relation) (answers []answer) {
		var queries [][2]string
		for _, each := range tables {
			queries = append(queries, [2]string{each.name, each.query})
		}
		require.NoError(t, questions.Encode(queries))
		require.NoError(t, replies.Decode(&answers))
		return answers
	}
}

func (g *generator) sizing() table.Sizing {
	return table.Sizing{
		BatchBytes: 1 << (9 + g.IntN(7)), BroadcastBytes: pick[int64](g, 0, 0, 1<<12, 1<<30),
		ChunkBytes: 1 << (7 + g.IntN(5)), BlockRows: pick(g, 1, 5, 64, 4096), MergeWidth: 2 + g.IntN(4), PieceRows: pick[int64](g, 0, 1, 8),
		EntropyBytes: 128,
	}
}

// compare describes the first difference between Runnel's table and DuckDB's, if there is one.
func (r *relation) compare(t *testing.T, outcome *nodetest.Outcome, want answer) string {
	got, err := outcome.Rows(t.Context(), r.name)
	require.NoError(t, err)
	if len(got) != len(want) {
		return fmt.Sprintf("%d rows, but DuckDB has %d", len(got), len(want))
	}
	byID, schema, previous := map[any][]any{}, outcome.Table(r.name).Schema, ""
	for _, row := range want {
		byID[row[0]] = row
	}
	for _, row := range got {
		id := row[schema.Index("a_id")].(string)
		if byID[id] == nil || r.ordered && !r.lookedUp && id < previous {
			return fmt.Sprintf("row %s is extra or out of order", id)
		}
		for i, f := range r.fields {
			position := schema.Index(f.name)
			value, declared, wanted := row[position], schema[position].Type, byID[id][i+1]
			if declared.NotNull().String() != f.kind || value == nil && !declared.Nullable || !same(value, wanted) {
				return fmt.Sprintf("row %s: %s is the %s %v, but DuckDB has the %s %v", id, f.name, declared, value, f.kind, wanted)
			}
		}
		delete(byID, id)
		previous = id
	}
	return ""
}

func same(got, want any) bool {
	text, present := want.(string)
	if got == nil || !present {
		return got == want
	}
	switch got := got.(type) {
	case float64:
		number, err := strconv.ParseFloat(text, 64)
		return err == nil && math.Abs(got-number) <= 1e-9*max(1, math.Abs(number))
	case decimal.Decimal:
		return got.Equal(decimal.RequireFromString(text))
	case time.Time:
		written := got.Format("2006-01-02 15:04:05.999")
		return written == text || written == text+" 00:00:00"
	}
	return fmt.Sprint(got) == text
}
