package script

import (
	"maps"
	"slices"

	"github.com/runnel-etl/runnel/pkg/column"
	"github.com/runnel-etl/runnel/pkg/expression"
)

// ruleScope shows the script's parameters, and a candidate as nrs and, in the older spelling, as e.
func ruleScope(parameters map[string]any) expression.Scope {
	constants := maps.Clone(statusConstants)
	maps.Copy(constants, parameters)
	return expression.Scope{
		Inputs:    []expression.Input{{Alias: "nrs", Schema: candidateSchema}, {Alias: "e", Schema: candidateSchema}},
		Constants: constants,
	}
}

// rule is one line of a policy. Its condition is nil if a mistake was reported.
type rule struct {
	decision  Decision
	condition *expression.Expression
}

func compileRule(settings ruleSettings, scope expression.Scope, reporter *Reporter) rule {
	text, command := settings.Condition.AsExpression(), slices.Index(decisionNames, settings.Command)
	if !text.Present() {
		return rule{}
	}
	switch condition, err := expression.Compile(text.Value, scope); {
	case err != nil:
		reporter.Expression(text, err)
	case condition.Type().Kind != column.KindBool:
		reporter.Errorf(text.Span, "a rule's expression must be a bool, not %s", condition.Type())
	case condition.UsesNow():
		reporter.Errorf(text.Span, "a rule cannot use time.Now(), as every daemon must reach the same decision")
	case command >= 0:
		return rule{Decision(command), condition}
	}
	return rule{}
}

// holds reports whether the rule is true of the one candidate in a batch.
func (r rule) holds(candidate *column.Batch) (bool, error) {
	if r.condition == nil {
		return false, nil
	}
	rows, err := r.condition.NewEvaluator().Select(1, candidate, candidate)
	return len(rows) > 0, err
}
