package run_test

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/runnel-etl/runnel/pkg/run"
	"github.com/runnel-etl/runnel/pkg/table"
	"github.com/stretchr/testify/require"
)

// everyKind writes each of its tables to a file in the folder {out}.
func everyKind(out string, parameters map[string]any) run.Request {
	lines := []string{
		"load: {r: {urls: [/in/s_*.csv], source: file, line: line, allow_duplicates: true, rejects: {max: 99}, columns: {id: int, key: string, amount: decimal2}}," +
			" checks: [{assert: 'w.amount < {limit}', else: warn}, {unique: [id], else: warn}]}",
		"rates: {r: {urls: [/in/rates.csv]}}",
		"large: {r: load, w: {having: 'w.amount > {least}'}}",
		"joined: {r: large, l: {table: rates, on: [key], join_type: full}, w: {fields: {id: r.id, amount: r.amount, rate: l.rate}}}",
		"tagged: {r: large, p: {tag: kind, of: r.key, rules_url: /in/rules.csv, else: other}}",
		"totals: {r: tagged, p: {group_by: [kind]}, w: {fields: {n: count(), total: sum(r.amount)}}}",
		"firsts: {r: load, p: {distinct: [key]}}",
		"some: {r: load, p: {sample: {count: 5, seed: 1}}}",
		"running: {r: large, p: {window: {so_far: running_sum(r.amount)}, partition_by: [key]}}",
		"both: {r: {tables: [some, firsts, totals], source: from}}",
		export("parts", "tagged", out+"/part_{source}.csv"),
	}
	for i, name := range []string{"load.rejects", "load.failing", "firsts.dropped", "joined", "running", "both"} {
		lines = append(lines, export(fmt.Sprint("save", i), name, out+"/"+name+".csv"))
	}
	r := request(lines...)
	r.Source.Parameters, r.Sizing = maps.Clone(parameters), table.Sizing{BatchBytes: 400, ChunkBytes: 120, BlockRows: 4, MergeWidth: 2}
	return r
}

// editor makes the changes that people make between runs.
type editor struct {
	*world
	*rand.Rand
	parameters map[string]any
}

func (e *editor) writeSales(file int) {
	text := "id,key,amount\n"
	for range 1 + e.IntN(30) {
		text += fmt.Sprintf("%d,%c,%d.%s\n", e.IntN(99), 'a'+e.IntN(5), e.IntN(10), []string{"00", "25", "50", "75", "99", "x"}[e.IntN(6)])
	}
	e.files.Put(fmt.Sprintf("/in/s_%d.csv", file), []byte(text))
}

func (e *editor) writeRates() {
	places := []string{"", ".5", ".125"}[e.IntN(3)] // The inferred type changes too.
	e.files.Put("/in/rates.csv", fmt.Appendf(nil, "key,rate\na,%d%s\n%c,2\n", e.IntN(3), places, 'b'+e.IntN(6)))
}

func (e *editor) writeRules() {
	e.files.Put("/in/rules.csv", fmt.Appendf(nil, "tag,pattern\nlow,[a-%c]\n", 'a'+e.IntN(4)))
}

func (e *editor) edit() {
	switch file := 1 + e.IntN(4); e.IntN(7) {
	case 0:
		e.writeSales(file)
	case 1:
		require.NoError(e, e.files.Remove(e.ctx, fmt.Sprintf("/in/s_%d.csv", file)))
	case 2:
		_ = e.files.Move(e.ctx, fmt.Sprintf("/in/s_%d.csv", file), fmt.Sprintf("/in/s_%d.csv", 5-file)) // It may be gone.
	case 3:
		e.writeRates()
	case 4:
		e.writeRules()
	default:
		e.parameters[[]string{"least", "limit"}[e.IntN(2)]] = fmt.Sprint(e.IntN(10))
	}
}

func (w *world) folder(name string) map[string]string {
	files := map[string]string{}
	for path, content := range w.output() {
		if base, inside := strings.CutPrefix(path, name+"/"); inside {
			files[base] = content
		}
	}
	return files
}

func TestAChainOfRerunsPublishesWhatAFreshRunDoes(t *testing.T) {
	inWorld(t, func(w *world) {
		w.daemon(2)
		e := &editor{world: w, Rand: rand.New(rand.NewPCG(1, 2)), parameters: map[string]any{"least": "2", "limit": "8"}}
		for file := range 4 {
			e.writeSales(file)
		}
		e.writeRates()
		e.writeRules()
		status, reused := w.run(everyKind("/out", e.parameters), run.Succeeded), 0
		for round := range 10 {
			e.edit()
			correction := changed(status.Ref)
			correction.Parameters = maps.Clone(e.parameters)
			status = w.rerun(correction, run.Succeeded)
			reused += status.Nodes[0].Reused
			_, err := w.Collect(w.ctx, run.CollectRequest{Keyspace: "test"})
			require.NoError(w, err)

			fresh := everyKind(fmt.Sprint("/fresh", round), e.parameters)
			fresh.Keyspace = "fresh"
			w.run(fresh, run.Succeeded)
			require.Equal(w, w.folder(fmt.Sprint("/fresh", round)), w.folder("/out"), "round %d", round)
		}
		require.Positive(w, reused)
	})
}
