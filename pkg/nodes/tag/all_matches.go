package tag

import (
	"context"

	"github.com/runnel-etl/runnel/pkg/column"
	"github.com/runnel-etl/runnel/pkg/node"
	"github.com/runnel-etl/runnel/pkg/script"
)

func buildAllMatches(builder *node.Builder, given *settings, writer *node.TableWriterSettings) node.Node {
	r := newRules(builder.Input(0, "r"))
	var listed []rule
	for _, entry := range criteria(builder, given) {
		listed = append(listed, rule{tag: entry.Name, test: entry.Value})
	}
	r.finish(builder, listed, compileConditions(builder, listed, r.input))
	return node.RowWise(builder, writer, &node.Processor{
		Reads: r.reads, Adds: column.Schema{{Name: given.Field.Value, Type: column.String}}, Start: r.startAllMatches,
		Slowness: r.slowness(), Pure: true,
	})
}

func criteria(builder *node.Builder, settings *settings) (found script.Map[script.Text]) {
	if inline := len(settings.Criteria) > 0; inline == (settings.CriteriaURL.Value != "") {
		if inline || !builder.Failed() {
			builder.Errorf(settings.Span, "%s", oneSource)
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

func (r *rules) startAllMatches(context.Context, *node.Attempt) (node.Process, error) {
	matcher := r.matcher.NewEvaluator()
	return func(input, added *column.Batch) ([]int32, error) {
		rows, tags, err := matcher.Match(input)
		if err != nil {
			return nil, r.explain(err, input)
		}
		added.Columns[0].AppendRows(r.tags, tags)
		if rows == nil { // That would mean one tag for every row.
			rows = []int32{}
		}
		return rows, nil
	}, nil
}
