package learn_test

import (
	"testing"

	"github.com/runnel-etl/runnel/pkg/nodes/internal/kindtest"
	"github.com/stretchr/testify/require"
)

const plans = "age:int,plan:string,y:string\n1,a,no\n1,a,no\n1,b,yes\n"

func TestRulesForNullsAndUnseenCategories(t *testing.T) {
	const others = "plan:string?,age:float?\nb,1\nc,1\n,1\nc,\n"
	scoring(plans, "decision_tree: y", others, "{model: model, unseen: ignore}").Fails(t, "is null", `"missing: blank"`)
	scoring(plans, "decision_tree: y", others, "{model: model, missing: blank}").Fails(t, `the feature "plan" is "c", which training did not see`)
	for rule, second := range map[string]string{"blank": "c 1 - - -", "ignore": "c 1 no 0 1"} {
		scoring(plans, "decision_tree: y", others, "{model: model, missing: blank, unseen: "+rule+"}").Check(t, func(t *testing.T, result kindtest.Result) {
			require.Equal(t, "plan:string?,age:float?,prediction:string?,probability:float?,confidence:float?", result.Header())
			require.Equal(t, []string{"b 1 yes 1 1", second, "- 1 - - -", "c - - - -"}, result.Lines("out"))
			require.EqualValues(t, 3, result.Counts().Unmatched)
			require.Contains(t, result.Notes(), "beyond ±1e100: 2")
			require.Contains(t, result.Notes(), "did not see: 1")
		})
	}
}

func TestPositiveClass(t *testing.T) {
	const rows, others = "x:int,y:int\n1,10\n1,10\n1,9\n1,2\n", "x:int\n1\n"
	for _, algorithm := range []string{"decision_tree: {task: classification, target: y}", "logistic_regression: y"} {
		scoring(rows, algorithm, others, "model").Check(t, func(t *testing.T, result kindtest.Result) {
			scored := result.Records("out")[0]
			require.Equal(t, int64(10), scored["prediction"])
			require.Nil(t, scored["probability"])
			require.InDelta(t, 0.5, scored["confidence"], 1e-9)
		})
		scoring(rows, algorithm, others, "{model: model, positive: 9}").Check(t, func(t *testing.T, result kindtest.Result) {
			require.InDelta(t, 0.25, result.Records("out")[0]["probability"], 1e-9)
		})
		scoring(rows, algorithm, others, "{model: model, positive: 3}").Fails(t, `no class "3"; its classes are: 2, 9, 10`)
	}
}

func TestRowsMustFitTheModel(t *testing.T) {
	scoring(plans, "decision_tree: {target: y, features: [age, plan]}", "age:int,plans:string\n", "model").Fails(t, "script.yaml:", `needs the field "plan"`, `"plans"`)
	scoring(plans, "decision_tree: y", "age:int\n1\n", "model").Fails(t, `needs the field "plan"`)
	scoring(plans, "decision_tree: y", "age:date,plan:string\n2026-01-01,a\n", "model").Fails(t, `"age" as a number, but here it is of type date`)
	scoring(plans, "k_means: 2", plans, "{model: model, positive: no}").Fails(t, "script.yaml:", "has no classes")
	scoring(plans, "k_means: 2", "age:int,plan:string,y:string\n", "model").Check(t, func(t *testing.T, result kindtest.Result) { require.Empty(t, result.Lines("out")) })
}

func TestOnlyAnUnchangedCopyScores(t *testing.T) {
	through := func(keys string) kindtest.Case {
		c := scoring(plans, "logistic_regression: y", plans, "copy")
		c.Node += "}\n  copy: {" + keys
		return c
	}
	through("r: model, w: {add: {version: 7}}").Check(t, func(t *testing.T, result kindtest.Result) { require.Len(t, result.Lines("out"), 3) })
	through(`r: model, w: {having: 'w.part != "intercept"'}`).Fails(t, "changed after training")
	through("r: model, w: {add: {value: r.value * 0.999}}").Fails(t, "changed after training")
	through("r: [model, model]").Fails(t, "holds 2 models")
	through("r: model, w: {having: w.rows < 0}").Fails(t, "empty")
}
