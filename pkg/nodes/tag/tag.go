// Package tag holds the node kind that tags rows by many criteria at once.
package tag

import (
	"context"
	"errors"
	"fmt"

	"github.com/runnel-etl/runnel/pkg/column"
	"github.com/runnel-etl/runnel/pkg/expression"
	"github.com/runnel-etl/runnel/pkg/node"
	"github.com/runnel-etl/runnel/pkg/script"
)

// Kind is the node kind that writes a row for each input row and true criterion.
var Kind = node.Define("tag_and_denormalize", "Writes a row for each input row and criterion that it meets.", build)

type settings struct {
	Span        script.Span
	Field       script.Text             `key:"tag_field_name" required:"true" doc:"The name under which p holds the tag."`
	Criteria    script.Map[script.Text] `key:"tag_criteria" doc:"A condition on r for each tag."`
	CriteriaURL script.Text             `key:"tag_criteria_url" older:"tag_criteria_uri" doc:"A JSON file that holds tag_criteria."`
}

// tagger is the compiled criteria, in the script's order.
type tagger struct {
	input    expression.Input
	tags     *column.Vector
	criteria []*expression.Expression
	matcher  *expression.Matcher
}

func build(builder *node.Builder, settings *node.ProcessorSettings[settings]) node.Node {
	t := &tagger{input: builder.Input(0, "r"), tags: column.NewVector(column.String)}
	processor := &node.Processor{
		Adds: column.Schema{{Name: settings.Processor.Field.Value, Type: column.String}}, Start: t.start, Pure: true,
	}
	for _, entry := range criteria(builder, &settings.Processor) {
		if criterion := builder.Compile(entry.Value, builder.Scope(t.input), column.Bool); criterion != nil {
			t.tags.AppendString(entry.Name.Value)
			t.criteria = append(t.criteria, criterion)
			processor.Reads = append(processor.Reads, criterion.Uses(0)...)
		}
	}
	if !builder.Failed() {
		t.matcher = expression.NewMatcher(t.criteria)
	}
	return node.RowWise(builder, &settings.Writer, processor)
}

func criteria(builder *node.Builder, settings *settings) (found script.Map[script.Text]) {
	if inline := len(settings.Criteria) > 0; inline == (settings.CriteriaURL.Value != "") {
		if inline || !builder.Failed() {
			builder.Errorf(settings.Span, "give exactly one of tag_criteria and tag_criteria_url")
		}
		return nil
	} else if inline {
		return settings.Criteria
	}
	text, readable := builder.Attachment(settings.CriteriaURL)
	if !readable {
		return nil
	}
	if document := script.ParseDocument(settings.CriteriaURL.Value, []byte(text), builder.Reporter); document != nil {
		script.Decode(document, &found, builder.Reporter)
	}
	if len(found) == 0 && !builder.Failed() {
		builder.Errorf(settings.CriteriaURL.Span, "the file holds no criteria")
	}
	return found
}

func (t *tagger) start(context.Context, *node.Attempt) (node.Process, error) {
	matcher := t.matcher.NewEvaluator()
	return func(input, added *column.Batch) ([]int32, error) {
		rows, tags, err := matcher.Match(input)
		if failed, is := errors.AsType[*expression.CriterionError](err); is {
			what := fmt.Sprintf("tag %q", t.tags.View(failed.Index))
			return nil, node.Explain(err, what, t.criteria[failed.Index], []expression.Input{t.input}, input)
		}
		added.Columns[0].AppendRows(t.tags, tags)
		if rows == nil { // That would mean one tag for every row.
			rows = []int32{}
		}
		return rows, err
	}, nil
}
