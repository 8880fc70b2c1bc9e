package node_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/runnel-etl/runnel/pkg/node"
	"github.com/runnel-etl/runnel/pkg/nodes"
	"github.com/runnel-etl/runnel/pkg/nodes/nodetest"
	"github.com/runnel-etl/runnel/pkg/table"
	"github.com/stretchr/testify/require"
)

var checkSizings = []table.Sizing{{}, nodetest.TinySizing()}

const (
	bankRows = "1,a,10.00\n2,,20.50\n3,a,-5.00\n4,,0.10\n5,b,0.20\n"
	bankNode = `
  bank:
    type: file_table
    r: {urls: [bank.csv], columns: {id: {col_type: int, csv: {col_hdr: id}}, ref: {col_type: string, csv: {col_hdr: ref}}, amount: {col_type: decimal2, csv: {col_hdr: amount}}}}
    w: {name: bank, fields: {id: {expression: r.id, type: int}, ref: {expression: r.ref, type: string}, amount: {expression: r.amount, type: decimal2}}}`
	paidNode = `r: bank, w: {fields: {id: r.id, ref: "r.ref == '' ? null : r.ref", amount: r.amount}}`
	fileNode = `type: table_file, r: {table: bank}, w: {url_template: out.csv, columns: [{csv: {header: id, format: "%d"}, expression: r.id, type: int}]}`
)

// guarded is a script that loads bank, and has a node named paid with the given keys.
func guarded(rows, keys string) nodetest.Case {
	return nodetest.Case{
		Registry: nodes.Builtin(), Script: "nodes:" + bankNode + "\n  paid: {" + keys + "}\n",
		Files: map[string]string{"bank.csv": "id,ref,amount\n" + rows},
	}
}

func mustRun(t *testing.T, c nodetest.Case) *nodetest.Outcome {
	outcome, err := c.Run(t.Context())
	require.NoError(t, err)
	return outcome
}

func verdicts(output *node.Output) (lines []string) {
	for _, result := range output.Checks {
		lines = append(lines, fmt.Sprintf("%v %s | %s | %s", result.Passed, result.Action, result.Name, result.Message))
	}
	return lines
}

func stageNames(outcome *nodetest.Outcome) (names []string) {
	for _, stage := range outcome.Stages["paid"] {
		names = append(names, stage.Name)
	}
	return names
}

func TestChecks(t *testing.T) {
	for _, sizing := range checkSizings {
		c := guarded(bankRows, paidNode+`, checks: [
			{rows: {min: 1, max: 5}}, {rows: {min: 6}, else: warn}, {not_null: [id, ref], name: filled}, {unique: id}, {unique: ref, else: approve},
			{assert: "w.amount > 0.1"}, {assert: "paid.ref != 'b'"}, "sum(paid.amount) == sum(bank.amount)",
			"sum_if(w.amount, w.id > 9) == 0 && count(bank) == count()", "min_if(w.id, w.id > 9) > 0", "max(w.ref) == 'b'", "1 / (count() - 5) > 0"]`)
		c.Script, c.Sizing = strings.ReplaceAll(c.Script, "\t", "  "), sizing
		outcome := mustRun(t, c)
		got := verdicts(outcome.Outputs["paid"])
		require.Equal(t, []string{
			"true fail | rows from 1 to 5 | the number of rows is 5",
			"false warn | rows at least 6 | the number of rows is 5",
			"false fail | filled | 2 of 5 rows have a null",
			"true fail | unique(id) | 0 of 5 rows share their key with another",
			"false approve | unique(ref) | 2 of 5 rows share their key with another",
			"false fail | w.amount > 0.1 | 2 of 5 rows do not meet it",
			"false fail | paid.ref != 'b' | 3 of 5 rows do not meet it",
			"true fail | sum(paid.amount) == sum(bank.amount) | sum(paid.amount) is 25.80, sum(bank.amount) is 25.80",
			"true fail | sum_if(w.amount, w.id > 9) == 0 && count(bank) == count() | sum_if(w.amount, w.id > 9) is 0.00, count(bank) is 5, count() is 5",
			"false fail | min_if(w.id, w.id > 9) > 0 | min_if(w.id, w.id > 9) is null",
			`true fail | max(w.ref) == 'b' | max(w.ref) is "b"`,
		}, got[:11])
		require.Regexp(t, `^false fail .* count\(\) is 5; it cannot be worked out: .*zero`, got[11])
		rows, err := outcome.Rows(t.Context(), "paid.failing")
		require.NoError(t, err)
		var failing []string
		for _, row := range rows {
			failing = append(failing, fmt.Sprint(row[0], ": ", row[1]))
		}
		require.ElementsMatch(t, []string{
			"filled: 2", "filled: 4", "unique(ref): 1", "unique(ref): 3", "w.amount > 0.1: 3", "w.amount > 0.1: 4",
			"paid.ref != 'b': 2", "paid.ref != 'b': 4", "paid.ref != 'b': 5",
		}, failing)
	}
}

func TestACheckSeesAMeanUnrounded(t *testing.T) {
	outcome := mustRun(t, guarded(bankRows, paidNode+`, checks: ["round(avg_if(w.amount, w.id > 2) * 3, 2) == sum_if(w.amount, w.id > 2)"]`))
	require.Regexp(t, `^true fail .* is -1.5666666666666667, `, verdicts(outcome.Outputs["paid"])[0])
}

func TestChecksShareOnePassForEachTable(t *testing.T) {
	require.Equal(t, []string{"compute"}, stageNames(mustRun(t, guarded(bankRows, paidNode+`, checks: [{rows: {min: 1}}, "count() == count(bank)"]`))))
	run := func(limit string) *nodetest.Outcome {
		return mustRun(t, guarded(bankRows, paidNode+`, checks: [{not_null: id}, "w.id < `+limit+`", "max(w.id) < 9", "sum(w.amount) == sum(bank.amount)"]`))
	}
	first, second := run("9"), run("10")
	require.Equal(t, []string{"compute", "check", "check"}, stageNames(first))
	require.NotEqual(t, first.Stages["paid"][1].Detail, second.Stages["paid"][1].Detail)
	require.Equal(t, first.Stages["paid"][2].Detail, second.Stages["paid"][2].Detail)
	require.Zero(t, first.Outputs["paid"].Sides[node.FailingSide].Rows())
}

func TestChecksOnNoRows(t *testing.T) {
	output := mustRun(t, guarded("", paidNode+`, checks: [{unique: id}, "w.id > 0", "sum(w.amount) == sum(bank.amount)"]`)).Outputs["paid"]
	require.Len(t, output.Checks, 3)
	require.Empty(t, output.Unpassed(node.CheckFails))
}

func TestFailingRowsAreCountedExactlyAndKeptUpToALimit(t *testing.T) {
	random, counts := rand.New(rand.NewPCG(1, 0)), map[int]int64{}
	var rows strings.Builder
	var negative, repeats int64
	for range 30_000 {
		id, amount := random.IntN(30_000), random.IntN(10)-5
		fmt.Fprintf(&rows, "%d,a,%d\n", id, amount)
		if counts[id]++; amount < 0 {
			negative++
		}
	}
	for _, count := range counts {
		if count > 1 {
			repeats += count
		}
	}
	c := guarded(rows.String(), paidNode+`, checks: [{unique: id}, "w.amount >= 0"]`)
	c.Sizing = table.DefaultSizing().WithBatchBytes(1 << 16)
	outcome := mustRun(t, c)
	output := outcome.Outputs["paid"]
	require.Contains(t, stageNames(outcome), "shuffle")
	require.Equal(t, []int64{repeats, negative}, []int64{output.Checks[0].FailingRows, output.Checks[1].FailingRows})
	kept, err := outcome.Rows(t.Context(), "paid.failing")
	require.NoError(t, err)
	require.Len(t, kept, 2*node.MaxFailingRows)
	for _, row := range kept[node.MaxFailingRows:] {
		require.Greater(t, counts[int(row[1].(int64))], int64(1))
	}
}

func TestAFileWriterIsCheckedBeforeItWrites(t *testing.T) {
	failed := mustRun(t, guarded(bankRows, fileNode+`, checks: ["r.amount > 0"]`))
	require.Empty(t, failed.Files)
	require.NotContains(t, stageNames(failed), "write")
	require.EqualValues(t, 1, failed.Outputs["paid"].Sides[node.FailingSide].Rows())

	warned := mustRun(t, guarded(bankRows, fileNode+`, checks: [{assert: "bank.amount > 0", else: warn}]`))
	require.Contains(t, warned.Files, "out.csv")
	require.Len(t, warned.Outputs["paid"].Unpassed(node.CheckWarns), 1)
}

func TestChangeSinceTheLastGoodRun(t *testing.T) {
	keys := paidNode + `, checks: [{change: {max_share: 0.2}}, {change: {of: sum(w.amount), max_share: 0.2}}]`
	first := mustRun(t, guarded(bankRows, keys))
	require.Equal(t, "true fail | count() changes by at most 20% | count() is 5; there is no earlier good run to compare with", verdicts(first.Outputs["paid"])[0])
	second := guarded(bankRows+"6,c,-5.17\n", keys)
	second.Previous = first.Outputs
	require.Equal(t, []string{
		"true fail | count() changes by at most 20% | count() is 6, and was 5 in run 1: a change of 20%",
		"false fail | sum(w.amount) changes by at most 20% | sum(w.amount) is 20.63, and was 25.80 in run 1: a change of -20.04%",
	}, verdicts(mustRun(t, second).Outputs["paid"]))
}

func TestWhen(t *testing.T) {
	skipped := mustRun(t, guarded(bankRows, fileNode+`, when: "sum(bank.amount) > 100", checks: [{rows: {min: 9}}]`))
	require.Equal(t, &node.Output{Skipped: true, SkipReason: "sum(bank.amount) > 100 is not true: sum(bank.amount) is 25.80"}, skipped.Outputs["paid"])
	require.Equal(t, []string{"when"}, stageNames(skipped))
	require.Equal(t, []string{"compute"}, stageNames(mustRun(t, guarded(bankRows, paidNode+`, when: "count() == 5"`))))

	c := guarded(bankRows, paidNode+`, checks: [{assert: "w.id > 1", else: warn}]`)
	c.Script += `  alert: {r: bank, when: "count(paid.failing.id) == 0"}`
	require.Contains(t, mustRun(t, c).Outputs["alert"].SkipReason, "count(paid.failing.id) is 1")
}

func TestMistakesInChecks(t *testing.T) {
	for keys, want := range map[string]struct{ at, message string }{
		`checks: ["sum(bank.amont) > 0"]`:              {"bank.amont", "unknown field"},
		`checks: ["w.amount"]`:                         {`"w.amount"`, "bool is needed"},
		`checks: ["bank && count(bank) > 0"]`:          {"bank &&", "unknown name"},
		`checks: ["w.id < max(w.id)"]`:                 {`"w.id <`, "has both"},
		`checks: ["bank.id > 0"]`:                      {`"bank.id`, "can see only"},
		`checks: ["0 < sum(w.id + bank.id)"]`:          {"sum(", "reads one table"},
		`checks: ["0 < median(w.id)"]`:                 {"median", "in memory"},
		`checks: [{not_null: [id, rf]}]`:               {"rf]", "unknown field"},
		`checks: [{unique: nope}]`:                     {"nope", "nope"},
		`checks: [{rows: {min: 2, max: 1}}]`:           {"rows", "no table could pass"},
		`checks: [{name: empty}]`:                      {"{name", "exactly one"},
		`checks: [{unique: id, else: stop}]`:           {"stop", "warn, fail or approve"},
		`checks: [{change: {max_share: lots}}]`:        {"lots", "must be a number"},
		`checks: [{unique: id}, {unique: [id]}]`:       {"{unique: [", "two checks are named"},
		`checks: {change: {of: "true", max_share: 1}}`: {`"true"`, "a number is needed"},
		`when: "bank.id > 0"`:                          {`"bank.id`, "inside an aggregate"},
	} {
		c := guarded(bankRows, paidNode+",\n    "+keys)
		_, err := c.Run(t.Context())
		require.ErrorContains(t, err, want.message, keys)
		require.ErrorContains(t, err, fmt.Sprintf("script.yaml:7:%d:", 5+strings.Index(keys, want.at)), keys)
	}
}

func TestChecksDoNotMistakeATableForASideTable(t *testing.T) {
	c := guarded(bankRows, `r: bank, p: {distinct: ref}, checks: ["count(paid_dropped) == 5"]`)
	c.Script += "  paid_dropped: {r: bank}\n"
	_, err := c.Run(t.Context())
	require.ErrorContains(t, err, `cannot tell the tables "paid.dropped" and "paid_dropped" apart`)
}
