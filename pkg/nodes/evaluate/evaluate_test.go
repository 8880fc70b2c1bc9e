package evaluate_test

import (
	"fmt"
	"math"
	"testing"

	"github.com/runnel-etl/runnel/pkg/node"
	"github.com/runnel-etl/runnel/pkg/nodes/internal/kindtest"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func evaluated(rows, settings string) kindtest.Case {
	return kindtest.Case{Tables: kindtest.Tables{"a": rows}, Node: "r: a, p: {evaluate: {" + settings + "}}"}
}

// expect compares the one row of figures, where nil stands for null.
func expect(t *testing.T, result kindtest.Result, want ...any) {
	t.Helper()
	rows, err := result.Rows(t.Context(), "out")
	require.NoError(t, err)
	require.Len(t, rows, 1)
	require.Len(t, rows[0], len(want))
	for i, value := range rows[0] {
		if name := result.Table("out").Schema[i].Name; want[i] == nil {
			assert.Nil(t, value, name)
		} else {
			assert.InDelta(t, want[i], value, 1e-12, name)
		}
	}
}

func TestRegression(t *testing.T) {
	const settings = "actual: y, predicted: p"
	evaluated("y:decimal2?,p:float?\n1,2\n2,2\n,5\n6,3\n4,\n", settings).Check(t, func(t *testing.T, result kindtest.Result) {
		expect(t, result, 3, 2, math.Sqrt(10.0/3), 4.0/3, 1-10.0/14)
		assert.Equal(t, []string{"1 2 -1", "2 2 0", "6 3 3"}, result.Lines("out.residuals"))
		assert.Equal(t, node.Counts{Read: 5, Merged: 3, Filtered: 2, Added: 1, Written: 1}, result.Counts())
		assert.Equal(t, []string{"left out 2 of 5 rows for a null"}, result.Outputs["out"].Notes)
	})
	for rows, want := range map[string][]any{"": {0, 0, nil, nil, nil}, "1,3\n": {1, 0, 2, 2, nil}, "0.1,1.1\n0.1,1.1\n0.1,1.1\n": {3, 0, 1, 1, nil}} {
		evaluated("y:float,p:float\n"+rows, settings).Check(t, func(t *testing.T, result kindtest.Result) { expect(t, result, want...) })
	}
	evaluated("y:int,p:int\n1,2\n3,3\n", settings+", task: regression").Check(t, func(t *testing.T, result kindtest.Result) {
		expect(t, result, 2, 0, math.Sqrt(0.5), 0.5, 0.5)
	})
}

func TestTheSideTablesStaySmall(t *testing.T) {
	rows := kindtest.Lines("y:int,p:float", 2500, func(i int) string { return fmt.Sprintf("%d,%v", i%2, float64(i)/2500) })
	evaluated(rows, "actual: y, predicted: p").Check(t, func(t *testing.T, result kindtest.Result) {
		lines := result.Lines("out.residuals")
		assert.Len(t, lines, 834)
		assert.Equal(t, "1 0.9996 0.00039999999999995595", lines[833])
	})
	evaluated(rows, "actual: y, probability: p").Check(t, func(t *testing.T, result kindtest.Result) {
		lines := result.Lines("out.roc")
		assert.InDelta(t, 450, len(lines), 52)
		assert.Equal(t, "0 1 1", lines[len(lines)-1])
		assert.Contains(t, result.Lines("out")[0], " 0.5004 ")
	})
}

func TestProbabilitiesWithTies(t *testing.T) {
	rows := "y:string,p:float?\nno,0.5\nyes,0.5\nyes,0.8\nno,0.1\nmaybe,0.5\nyes,\n"
	evaluated(rows, "actual: y, probability: p, positive: yes").Check(t, func(t *testing.T, result kindtest.Result) {
		expect(t, result, 5, 1, 0.6, 0.5, 1, 2.0/3, 5.0/6, -math.Log(0.5*0.5*0.5*0.8*0.9)/5)
		assert.Equal(t, []string{"false false 1", "false true 2", "true true 2"}, result.Lines("out.confusion"))
		assert.Equal(t, []string{"- 0 0", "0.8 0 0.5", "0.5 0.6666666666666666 1", "0.1 1 1"}, result.Lines("out.roc"))
	})
	evaluated(rows, "actual: y, probability: p, positive: yes, threshold: 0.8").Check(t, func(t *testing.T, result kindtest.Result) {
		assert.Equal(t, []string{"false false 3", "true false 1", "true true 1"}, result.Lines("out.confusion"))
	})
}

func TestUndefinedFiguresAreNull(t *testing.T) {
	for rows, want := range map[string][]any{
		"":                         {0, 0, nil, nil, nil, nil, nil, nil},
		"false,0.25\nfalse,0.25\n": {2, 0, 1, nil, nil, nil, nil, -math.Log(0.75)},
		"true,0\n":                 {1, 0, 0, nil, 0, 0, nil, 52 * math.Ln2},
		"true,7\nfalse,-3\n":       {2, 0, 1, 1, 1, 1, 1, nil},
	} {
		evaluated("y:bool,p:float\n"+rows, "actual: y, probability: p").Check(t, func(t *testing.T, result kindtest.Result) {
			expect(t, result, want...)
			assert.Equal(t, rows != "", len(result.Outputs["out"].Notes) == 1)
		})
	}
}

func TestClasses(t *testing.T) {
	const settings = "actual: y, predicted: p"
	three := "y:string,p:string?\nb,a\na,a\nc,b\nb,b\na,a\n"
	evaluated(three, settings).Check(t, func(t *testing.T, result kindtest.Result) {
		expect(t, result, 5, 0, 0.6, (2.0/3+0.5)/3, 0.5, 1.3/3, nil, nil)
		assert.Equal(t, []string{"a a 2", "b a 1", "b b 1", "c b 1"}, result.Lines("out.confusion"))
	})
	for rows, settings := range map[string]string{three: settings + ", positive: a", "y:int,p:int\n0,1\n1,1\n1,1\n0,0\n0,0\n": settings} {
		evaluated(rows, settings).Check(t, func(t *testing.T, result kindtest.Result) {
			assert.Contains(t, result.Lines("out")[0], " 0.6666666666666666 1 0.8 - -")
		})
	}
}

func TestOneIsNotTakenAsPositiveBesideAHigherClass(t *testing.T) {
	// Scoring gives the probability of the second class, which here is 2.
	const rows = "y:int,p:float\n1,0.1\n2,0.9\n"
	evaluated(rows, "actual: y, probability: p").Fails(t, `"y" has the class 2`, `give "positive"`)
	for _, c := range []kindtest.Case{evaluated(rows, "actual: y, probability: p, positive: 2"), evaluated("y:int,p:float\n-1,0.1\n1,0.9\n", "actual: y, probability: p")} {
		c.Check(t, func(t *testing.T, result kindtest.Result) {
			expect(t, result, 2, 0, 1, 1, 1, 1, 1, -math.Log(0.9))
			assert.Empty(t, result.Outputs["out"].Notes)
		})
	}
}

func TestAWrongPositiveClassGetsANote(t *testing.T) {
	const rows = "y:string,guess:string,p:float\nleft,left,0.1\nstayed,stayed,0.9\n"
	for settings, want := range map[string]string{
		"probability: p, positive: left":   `auc is below 0.5: check that p is the probability of "left", and not of another class`,
		"predicted: guess, positive: Left": `recall is null, since y is never "Left"`,
	} {
		evaluated(rows, "actual: y, "+settings).Check(t, func(t *testing.T, result kindtest.Result) {
			assert.Equal(t, []string{want}, result.Outputs["out"].Notes)
		})
	}
}

func TestFiguresServeInChecksAndConditions(t *testing.T) {
	const script = `r: a, p: {evaluate: {actual: y, probability: p}}, checks: [w.auc > %v]}
  good: {r: a, when: min(out.accuracy) >= 0.75}
  great: {r: a, when: min(out.accuracy) >= 0.9`
	tables := kindtest.Tables{"a": "y:int,p:float\n1,0.9\n0,0.6\n1,0.55\n0,0.1\n"}
	for least, passes := range map[float64]bool{0.7: true, 0.8: false} {
		kindtest.Case{Tables: tables, Node: fmt.Sprintf(script, least)}.Check(t, func(t *testing.T, result kindtest.Result) {
			assert.Equal(t, passes, result.Outputs["out"].Checks[0].Passed)
			assert.False(t, result.Outputs["good"].Skipped)
			assert.True(t, result.Outputs["great"].Skipped)
		})
	}
}

func TestMistakes(t *testing.T) {
	const rows = "y:bool,p:float,s:string,n:int,huge:float\ntrue,NaN,x,1,1e300\n"
	for settings, want := range map[string]string{
		"actual: y":                                         `give "predicted", "probability" or both`,
		"actual: yy, predicted: y":                          `unknown field "yy"`,
		"actual: y, predicted: p":                           `a probability goes in "probability"`,
		"actual: y, predicted: p, task: regression":         `field "y" is bool, but a number is needed`,
		"actual: y, predicted: s":                           "the actual class is bool",
		"actual: s, probability: p":                         `needs "positive"`,
		"actual: n, probability: p, positive: x":            "one value of the type int",
		"actual: y, predicted: y, threshold: 0.1":           `either "predicted" or "threshold"`,
		"actual: n, probability: p, task: regression":       "this is a regression",
		"actual: y, probability: p":                         `field "p" holds NaN`,
		"actual: n, predicted: p":                           `field "p" holds NaN`,
		"actual: n, predicted: huge":                        "too large",
		"actual: y, probability: huge, threshold: anything": "a number is needed",
	} {
		evaluated(rows, settings).Fails(t, want)
	}
}
