package transform_test

import (
	"fmt"
	"testing"

	"github.com/runnel-etl/runnel/pkg/nodes/internal/kindtest"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

var entries = kindtest.Tables{"a": "k:string?,v:int?,n:int\nx,1,1\n,5,2\nx,,3\nx,7,4\ny,2,5\n,5,6\nx,7,7\n"}

func TestDistinctChoosesItsSurvivor(t *testing.T) {
	all := []string{"x 1 1", "- 5 2", "x - 3", "x 7 4", "y 2 5", "- 5 6", "x 7 7"}
	for settings, want := range map[string][]string{
		"distinct: k":                         {"x 1 1", "- 5 2", "y 2 5"},
		"distinct: [k], keep: last":           {"y 2 5", "- 5 6", "x 7 7"},
		"distinct: k, keep: v(desc)":          {"- 5 2", "x 7 4", "y 2 5"},
		"distinct: k, keep: 'v, n(desc)'":     {"x 1 1", "y 2 5", "- 5 6"},
		"distinct: [k, v], must_agree: k":     all[:5],
		"distinct: []":                        all,
		"distinct: v, must_agree: k, keep: n": all[:5],
	} {
		c := kindtest.Case{Tables: entries, Node: "r: a, p: {" + settings + "}"}
		c.Check(t, func(t *testing.T, result kindtest.Result) {
			assert.ElementsMatch(t, want, result.Lines("out"), settings)
			assert.ElementsMatch(t, all, append(result.Lines("out"), result.Lines("out.dropped")...), settings)
			assert.EqualValues(t, len(all)-len(want), result.Counts().Filtered)
		})
		small, err := c.Run(t, kindtest.Sizings["default"])
		require.NoError(t, err)
		assert.Equal(t, want, small.Lines("out"), "a small table keeps its order")
	}
}

func TestLastMeansLastAfterShuffles(t *testing.T) {
	tables := kindtest.Tables{"a": kindtest.Lines("k:int,n:int", 600, func(i int) string { return fmt.Sprint(i%50, ",", i) })}
	kindtest.Case{Tables: tables, Node: "r: a, p: {distinct: k, keep: last}, w: {having: w.n >= 550}"}.Check(t, func(t *testing.T, result kindtest.Result) {
		assert.Len(t, result.Lines("out"), 50)
		assert.Len(t, result.Lines("out.dropped"), 550)
	})
}

func TestMustAgree(t *testing.T) {
	for _, keep := range []string{"first", "last"} {
		kindtest.Case{Tables: entries, Node: "r: a, p: {distinct: k, must_agree: [v], keep: " + keep + "}"}.
			Fails(t, `the rows with k = "x" differ in "v": one has 1 and another null`)
	}
	kindtest.Case{Tables: entries, Node: "r: a, p: {distinct: k, keep: newest}"}.Fails(t, `unknown field "newest"`)
}
