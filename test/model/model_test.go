package model

import (
	"encoding/csv"
	"encoding/json"
	"flag"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/runnel-etl/runnel/pkg/nodes"
	"github.com/runnel-etl/runnel/pkg/nodes/nodetest"
	"github.com/runnel-etl/runnel/pkg/table"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

var scripts = flag.Uint64("scripts", 150, "how many random scripts to try")

func TestRandomScriptsAgreeWithTheModel(t *testing.T) {
	stages, rows := map[string]int{}, 0
	for seed := range *scripts {
		g := generate(seed)
		script, err := json.MarshalIndent(object{"nodes": g.nodes}, "", " ")
		require.NoError(t, err)
		for _, sizing := range []table.Sizing{table.DefaultSizing(), g.sizing(), g.sizing()} {
			about := fmt.Sprintf("seed %d, sizing %+v", seed, sizing)
			outcome, err := nodetest.Case{Registry: nodes.Builtin(), Script: string(script), Files: g.inputs, Sizing: sizing}.Run(t.Context())
			require.NoError(t, err, "%s\n%s", about, script)
			for _, want := range g.tables {
				got, err := outcome.Rows(t.Context(), want.name)
				require.NoError(t, err)
				want.check(t, got, about+", table "+want.name)
				rows += len(got)
			}
			for name, want := range g.files {
				got, err := csv.NewReader(strings.NewReader(outcome.Files[name])).ReadAll()
				require.NoError(t, err)
				require.Equal(t, want, got, about)
			}
			for _, ran := range outcome.Stages {
				for _, stage := range ran {
					stages[stage.Name]++
				}
			}
		}
	}
	t.Logf("%d rows compared; stages: %v", rows, stages)
	for _, name := range []string{"read again", "shuffle", "look up", "join by key", "drop repeats", "sort", "merge", "merge and write", "write"} {
		assert.Positive(t, stages[name], "no script reached the stage %q", name)
	}
}

func (g *generator) sizing() table.Sizing {
	return table.Sizing{
		BatchBytes: 1 << (9 + g.IntN(7)), BroadcastBytes: pick[int64](g, 0, 0, 1<<12, 1<<30),
		ChunkBytes: 1 << (7 + g.IntN(5)), BlockRows: pick(g, 1, 5, 64, 4096), MergeWidth: 2 + g.IntN(4), PieceRows: pick[int64](g, 0, 1, 8),
		EntropyBytes: 128,
	}
}

// exactTexts returns a row as text, less what may differ within a tolerance.
func (m *modelTable) exactTexts(r row) (texts []string) {
	for _, f := range m.fields {
		switch value := r[f.name]; {
		case f.loose && f.kind == "string":
			texts = append(texts, slices.Sorted(strings.SplitSeq(value.(string), "|"))...)
		case !f.loose:
			texts = append(texts, text(value))
		}
	}
	return texts
}

// check compares rows in any order. Rows that are otherwise equal must have the same total of each loose float.
func (m *modelTable) check(t *testing.T, got [][]any, about string) {
	type summary struct {
		count  int
		floats [8]float64
	}
	differences := map[string]summary{}
	add := func(r row, sign int) {
		key := fmt.Sprintf("%q", m.exactTexts(r))
		difference := differences[key]
		difference.count += sign
		for i, f := range m.fields {
			if f.loose && f.kind == "float" {
				difference.floats[i] += float64(sign) * r[f.name].(float64)
			}
		}
		differences[key] = difference
	}
	for _, r := range m.rows {
		add(r, -1)
	}
	for _, values := range got {
		r := row{}
		for i, f := range m.fields {
			r[f.name] = values[i]
		}
		add(r, 1)
	}
	for key, difference := range differences {
		require.Zero(t, difference.count, "%s: extra copies of the row %s", about, key)
		require.InDeltaSlice(t, make([]float64, 8), difference.floats[:], 1e-6, "%s: the row %s", about, key)
	}
}
