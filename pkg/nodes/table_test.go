package nodes_test

import (
	"fmt"
	"testing"

	"github.com/runnel-etl/runnel/pkg/node"
	"github.com/runnel-etl/runnel/pkg/nodes/internal/kindtest"
	"github.com/runnel-etl/runnel/pkg/nodes/nodetest"
	"github.com/runnel-etl/runnel/pkg/table"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestHavingSeesValuesBeforeTheyAreStored(t *testing.T) {
	script := []string{
		load("a", "", "s string"),
		"out: {type: table_table, r: {table: a}, " + writes(`having: 'w.d < decimal2("1.01")'`, field("d", "decimal2", "decimal2(r.s)")) + "}",
	}
	eachSizing(t, inputs{"a.csv": "s\n1.005\n1.01\n-2.675\n1e30\n"}, script, func(outcome *nodetest.Outcome) {
		assert.Equal(t, []string{"1.01", "-2.68"}, rowsOf(t, outcome))
	})
}

func TestStoredTimesAreUTCMilliseconds(t *testing.T) {
	script := []string{
		load("a", "", "t datetime"),
		"out: {type: table_table, r: {table: a}, " + writes("", field("t", "string", `time.Format(r.t, "15:04:05.000000Z07:00")`)) + "}",
	}
	eachSizing(t, inputs{"a.csv": "t\n2020-01-01T12:00:00.123999+02:00\n"}, script, func(outcome *nodetest.Outcome) {
		assert.Equal(t, []string{"10:00:00.123000Z"}, rowsOf(t, outcome))
	})
}

func TestAUniqueIndexHoldsAcrossBatches(t *testing.T) {
	script := load("a", "indexes: {idx_to_check_uniq: 'unique(k(ignore_case))', idx_2_to_check_uniq: unique(n)}", "k string", "n int")
	distinct := kindtest.Lines("k,n", 400, func(i int) string { return fmt.Sprintf("key%d,%d", i, i) })
	for _, sizing := range []table.Sizing{{}, tiny} {
		_, err := run(t, sizing, inputs{"a.csv": distinct}, script)
		require.NoError(t, err)
		_, err = run(t, sizing, inputs{"a.csv": distinct + "KEY7,1000\n"}, script)
		require.ErrorContains(t, err, `index "idx_to_check_uniq" is unique, but more than one row has k = "KEY7"`)
		_, err = run(t, sizing, inputs{"a.csv": distinct + "other,399\n"}, script)
		require.ErrorContains(t, err, `index "idx_2_to_check_uniq" is unique, but more than one row has n = 399`)
	}
}

func TestDistinctKeepsTheFirstWholeRowAndServesLookups(t *testing.T) {
	script := []string{
		load("a", "", "k int", "n int"),
		"d: {type: distinct_table, rerun_policy: fail, r: {table: a}, w: {name: d, indexes: {idx_d: unique(k)}, fields: {" +
			field("k", "int", "r.k") + "," + field("n", "int", "r.n") + "}}}",
		"out: {type: table_lookup_table, r: {table: a}, l: {index_name: idx_d, join_on: r.k, join_type: inner}, " +
			writes("", field("same", "bool", "l.n == r.k")) + "}",
	}
	files := inputs{"a.csv": kindtest.Lines("k,n", 600, func(i int) string { return fmt.Sprintf("%d,%d", i%50, i) })}
	eachSizing(t, files, script, func(outcome *nodetest.Outcome) {
		assert.Equal(t, node.Counts{Read: 600, Written: 50, Filtered: 550}, outcome.Outputs["d"].Counts)
		assert.Len(t, rowsOf(t, outcome), 600)
		assert.NotContains(t, rowsOf(t, outcome), "false")
	})
}

func TestDistinctPastWhatOneBatchRemembers(t *testing.T) {
	const keys = 100_000
	outcome, err := run(t, table.Sizing{}, inputs{"a.csv": kindtest.Lines("k", keys+10, func(i int) string { return fmt.Sprint(i % keys) })},
		load("a", "", "k int"),
		"out: {type: distinct_table, r: {table: a}, "+writes("indexes: {idx_out: unique(k)}", field("k", "int", "r.k"))+"}")
	require.NoError(t, err)
	assert.EqualValues(t, keys, outcome.Outputs["out"].Table.Rows())
}

func tagScript(processor string) []string {
	return []string{
		load("a", "", "n int"),
		"out: {type: table_custom_tfm_table, custom_proc_type: tag_and_denormalize, r: {table: a}, p: {tag_field_name: tag, " + processor + "}, " +
			writes("", field("n", "int", "r.n"), field("tag", "string", "p.tag")) + "}",
	}
}

func TestTagsComeInlineOrFromAFile(t *testing.T) {
	const criteria = `{"even": "r.n%2 == 0", "big": "r.n > 3"}`
	files := inputs{"a.csv": "n\n1\n2\n3\n4\n5\n", "criteria.json": "\uFEFF" + criteria}
	for _, processor := range []string{"tag_criteria: " + criteria, "tag_criteria_url: criteria.json", "tag_criteria_uri: criteria.json"} {
		eachSizing(t, files, tagScript(processor), func(outcome *nodetest.Outcome) {
			assert.Equal(t, []string{"2 even", "4 even", "4 big", "5 big"}, rowsOf(t, outcome))
			assert.Equal(t, node.Counts{Read: 5, Multiplied: 1, Written: 4, Filtered: 2, Unmatched: 2}, outcome.Outputs["out"].Counts)
		})
	}
}

func TestAFailingCriterionIsNamed(t *testing.T) {
	_, err := run(t, table.Sizing{}, inputs{"a.csv": "n\n1\n0\n"}, tagScript(`tag_criteria: {"fine": "true", "ratio": "10/r.n > 1"}`)...)
	require.ErrorContains(t, err, `tag "ratio"`)
	require.ErrorContains(t, err, "r.n = 0")
}
