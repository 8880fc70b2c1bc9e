package tag

import (
	"context"
	"regexp/syntax"

	"github.com/runnel-etl/runnel/pkg/column"
	"github.com/runnel-etl/runnel/pkg/expression"
	"github.com/runnel-etl/runnel/pkg/node"
	"github.com/runnel-etl/runnel/pkg/script"
	"github.com/runnel-etl/runnel/pkg/table"
)

// Each batch of the first stage leaves its own hits as a side part, and the second adds them up.
const (
	tagStage  = "tag"
	hitsStage = "count hits"
)

type firstMatch struct {
	*rules
	// of is nil unless the rules are patterns, which then see its result as their only column.
	of *expression.Expression
	// tests holds each rule's pattern or condition as it was written.
	tests *column.Vector
	// choices is the rules' tags, and then that of a row which meets none.
	choices *column.Vector
	writer  *node.TableWriter
}

func buildFirstMatch(builder *node.Builder, given *settings, writer *node.TableWriterSettings) node.Node {
	input := builder.Input(0, "r")
	n := &firstMatch{rules: newRules(input), tests: column.NewVector(column.String)}
	compile := compileConditions
	if given.Of.Present() {
		n.of = builder.Compile(given.Of, builder.Scope(input), column.String)
		n.input = expression.Input{Alias: "p", Schema: column.Schema{{Name: "of", Type: column.String.OrNull()}}}
		compile = compilePatterns
	}
	listed := listRules(builder, given)
	for _, each := range listed {
		n.tests.AppendString(each.test.Value)
	}
	n.finish(builder, listed, compile(builder, listed, n.input))
	n.setChoices(given.Else)
	added := expression.Input{Alias: "p", Schema: column.Schema{{Name: given.Field.Value, Type: n.choices.Type}}}
	n.writer = builder.TableWriter(writer, input, added)
	builder.DeclareSide(hitsSide, hitsSchema)
	return n
}

func compilePatterns(builder *node.Builder, listed []rule, input expression.Input) (conditions []*expression.Expression) {
	for _, each := range listed {
		conditions = append(conditions, compilePattern(builder, each.test, input))
	}
	return conditions
}

// compilePattern passes the pattern as a constant, so that no character of it needs quoting.
func compilePattern(builder *node.Builder, pattern script.Text, input expression.Input) *expression.Expression {
	if _, err := syntax.Parse(pattern.Value, syntax.Perl); err != nil {
		builder.Errorf(pattern.Span, "%v", err)
		return nil
	}
	condition, err := expression.Compile("re.MatchString(rule.pattern, p.of)",
		expression.Scope{Inputs: []expression.Input{input}, Constants: map[string]any{"rule.pattern": pattern.Value}})
	if err != nil {
		builder.Errorf(pattern.Span, "%v", err)
	}
	return condition
}

func (n *firstMatch) setChoices(otherwise script.Text) {
	n.choices = column.NewVector(column.String)
	n.choices.AppendRange(n.tags, 0, n.tags.Len())
	if n.choices.Type.Nullable = !otherwise.Present(); otherwise.Present() {
		n.choices.AppendString(otherwise.Value)
	} else {
		n.choices.AppendNull()
	}
}

func (n *firstMatch) Plan(_ context.Context, planner *node.Planner) (*node.Output, error) {
	tagged, err := planner.RunStage(&node.Stage{Name: tagStage, Batches: planner.RowWiseBatches(n.slowness()), Rows: new(planner.Inputs[0].Rows())})
	if err != nil {
		return nil, err
	}
	all := node.Batch{Label: "all rules", Inputs: []table.Slice{tagged.SideTable(batchHitsSchema).Whole()}}
	counted, err := planner.RunStage(&node.Stage{Name: hitsStage, Batches: []node.Batch{all}, Auxiliary: true})
	if err != nil {
		return nil, err
	}
	output, err := n.writer.Finish(planner, tagged)
	if err != nil {
		return nil, err
	}
	output.Sides = map[string]*table.Table{hitsSide: counted.SideTable(hitsSchema)}
	return output, nil
}

func (n *firstMatch) Execute(ctx context.Context, attempt *node.Attempt) error {
	if attempt.Stage.Name == hitsStage {
		return n.addUpHits(ctx, attempt)
	}
	t := &tagger{
		firstMatch: n, matcher: n.matcher.NewEvaluator(), hits: make([]int64, n.choices.Len()),
		added: column.Batch{Columns: []*column.Vector{{}}},
	}
	reads := n.reads
	if n.of != nil {
		reads, t.subject = n.of.Uses(0), n.of.NewEvaluator()
	}
	err := n.writer.Write(ctx, attempt, func(sink *node.Sink) error {
		return attempt.Read(ctx, n.writer.Inputs[0].Schema, node.Union(reads, n.writer.Uses(0)), func(input *column.Batch) error {
			if err := t.tag(input); err != nil {
				return err
			}
			return sink.Add(input.Rows, input, &t.added)
		})
	})
	if err != nil {
		return err
	}
	attempt.Result.Counts.Unmatched = t.hits[n.tags.Len()]
	return writeBatchHits(ctx, attempt, t.hits[:n.tags.Len()])
}

// tagger is the state of one attempt.
type tagger struct {
	*firstMatch
	subject *expression.Evaluator
	matcher *expression.MatchEvaluator
	// hits counts the rows that took each of the choices.
	hits  []int64
	added column.Batch
}

// tag fills added with each row's tag.
func (t *tagger) tag(input *column.Batch) error {
	if t.of != nil {
		texts, err := t.subject.Evaluate(input.Rows, input)
		if err != nil {
			return node.Explain(err, "of", t.of, t.writer.Inputs[:1], input)
		}
		input = &column.Batch{Rows: input.Rows, Columns: []*column.Vector{texts}}
	}
	chosen, err := t.matcher.MatchFirst(input)
	if err != nil {
		return t.explain(err, input)
	}
	for row := range chosen {
		if chosen[row] == expression.NoCriterion {
			chosen[row] = int32(t.tags.Len())
		}
		t.hits[chosen[row]]++
	}
	t.added.Rows = input.Rows
	t.added.Columns[0].Gather(t.choices, chosen)
	return nil
}
