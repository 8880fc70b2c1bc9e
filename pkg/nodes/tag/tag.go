// Package tag holds the node kind that tags rows by many rules at once. With
// first_match it writes each row once, with the tag of the first rule that it
// meets. With tag_criteria it writes a row once for every criterion that it meets.
//
// Rows keep their order, and get the tags that trying each rule in turn would give.
package tag

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/runnel-etl/runnel/pkg/column"
	"github.com/runnel-etl/runnel/pkg/expression"
	"github.com/runnel-etl/runnel/pkg/node"
	"github.com/runnel-etl/runnel/pkg/script"
)

// Kind is the node kind that tags rows.
var Kind = node.Define("tag_and_denormalize", "Tags each row by the first rule that it meets, or writes it once for each criterion that it meets.", build)

type settings struct {
	Span        script.Span
	Field       script.Text             `key:"tag" older:"tag_field_name" required:"true" doc:"The name of the tag's field, which p holds."`
	FirstMatch  []*script.Value         `key:"first_match" min:"1" doc:"Rules in order, each [tag, pattern] or, without of, [tag, condition]."`
	RulesURL    script.Text             `key:"rules_url" holds:"file" doc:"A CSV file that holds first_match, in the columns tag and either pattern or condition."`
	Of          script.Text             `key:"of" holds:"expression" doc:"The string in which the rules' regular expressions are searched for."`
	Else        script.Text             `key:"else" doc:"The tag of a row that meets no rule; by default null."`
	Criteria    script.Map[script.Text] `key:"tag_criteria" holds:"expression" doc:"In place of first_match: a condition on r for each tag. A row that meets none is dropped."`
	CriteriaURL script.Text             `key:"tag_criteria_url" older:"tag_criteria_uri" doc:"A JSON file that holds tag_criteria."`
}

func build(builder *node.Builder, settings *node.ProcessorSettings[settings]) node.Node {
	given := &settings.Processor
	if builder.Node.Short && given.Field.Value != "" {
		settings.Writer.Imply([]node.ImpliedField{{Name: given.Field.Value, Expression: "p." + given.Field.Value}}, nil)
	}
	if given.FirstMatch != nil || given.RulesURL.Value != "" {
		return buildFirstMatch(builder, given, &settings.Writer)
	}
	if stray := cmp.Or(given.Of, given.Else); stray.Present() {
		builder.Errorf(stray.Span, `"of" and "else" go with "first_match" or "rules_url"`)
	}
	return buildAllMatches(builder, given, &settings.Writer)
}

// rules is compiled conditions over one input, in the script's order.
type rules struct {
	input      expression.Input
	tags       *column.Vector
	conditions []*expression.Expression
	reads      []int
	matcher    *expression.Matcher
}

func newRules(input expression.Input) *rules {
	return &rules{input: input, tags: column.NewVector(column.String)}
}

func compileConditions(builder *node.Builder, listed []rule, input expression.Input) []*expression.Expression {
	tests := make([]script.Text, len(listed))
	for i, each := range listed {
		tests[i] = each.test
	}
	return builder.CompileAll(tests, builder.Scope(input), column.Bool)
}

// finish takes each rule's condition, which is nil after a mistake.
func (r *rules) finish(builder *node.Builder, listed []rule, conditions []*expression.Expression) {
	for i, condition := range conditions {
		if condition != nil {
			r.tags.AppendString(listed[i].tag.Value)
			r.conditions, r.reads = append(r.conditions, condition), append(r.reads, condition.Uses(0)...)
		}
	}
	if r.reads = node.Union(r.reads); !builder.Failed() {
		r.matcher = expression.NewMatcher(r.conditions)
	}
}

// slowness is small, since a row is tested only against the few rules whose texts it has.
func (r *rules) slowness() int64 {
	const rulesPerExpression, most = 1000, 4
	return int64(min(1+len(r.conditions)/rulesPerExpression, most))
}

// explain names the tag whose condition failed.
func (r *rules) explain(err error, input *column.Batch) error {
	if failed, is := errors.AsType[*expression.CriterionError](err); is {
		what := fmt.Sprintf("tag %q", r.tags.View(failed.Index))
		return node.Explain(err, what, r.conditions[failed.Index], []expression.Input{r.input}, input)
	}
	return err
}
