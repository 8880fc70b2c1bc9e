package learn

import (
	"context"
	"fmt"

	"github.com/runnel-etl/runnel/internal/model"
	"github.com/runnel-etl/runnel/pkg/column"
	"github.com/runnel-etl/runnel/pkg/expression"
	"github.com/runnel-etl/runnel/pkg/node"
	"github.com/runnel-etl/runnel/pkg/nodes/internal/figures"
	"github.com/runnel-etl/runnel/pkg/script"
)

// Score is the node kind that applies a model.
var Score = node.Define("score", "Adds a model's prediction, or its cluster, to each row.", buildScore)

type scoreSettings struct {
	Score struct {
		Model    script.Text   `key:"model" holds:"table" required:"true" short:"true" doc:"The table that a training node wrote, or a copy of it."`
		Positive *script.Value `key:"positive" doc:"The class whose probability is written; by default the second of two, such as true, 1 or yes."`
		model.Options
	} `key:"score" required:"true"`
}

type score struct {
	modelName    string
	modelSchema  column.Schema
	options      model.Options
	schema, adds column.Schema
	writer       *node.TableWriter
}

func buildScore(builder *node.Builder, settings *node.ProcessorSettings[scoreSettings]) node.Node {
	given, rows := &settings.Processor.Score, builder.Input(0, "r")
	n := &score{modelName: given.Model.Value, modelSchema: builder.Input(1, "").Schema, options: given.Options, schema: rows.Schema}
	if given.Positive != nil {
		if n.options.Positive = given.Positive.Text; n.options.Positive == "" {
			builder.Errorf(given.Positive.Span, `"positive" must be one class`)
		}
	}
	if figures.Known(n.modelSchema) {
		var err error
		if n.adds, err = model.Adds(n.modelSchema, n.options); err != nil {
			builder.Errorf(given.Model.Span, "%q: %v", n.modelName, err)
		} else if figures.Known(n.schema) {
			n.checkFeatures(builder, given.Model.Span)
		}
	}
	n.writer = builder.TableWriter(&settings.Writer, rows, expression.Input{Alias: "p", Schema: n.adds})
	return n
}

// checkFeatures finds absent features early, if the script lists them. Otherwise only the model's rows tell.
func (n *score) checkFeatures(builder *node.Builder, at script.Span) {
	training := builder.Node.Inputs[1].Node
	listed := training.Settings.Member("p").Member(training.Kind.Value).Member("features")
	if listed == nil {
		return
	}
	for _, name := range append([]*script.Value{listed}, listed.Items...) {
		if name.Kind == script.String && n.schema.Index(name.Text) < 0 {
			builder.Errorf(at, "the model %q needs the field %q, which the rows lack", n.modelName, name.Text).
				Hint = node.Choices(name.Text, "They have", n.schema.Names())
		}
	}
}

// exceptions is the Detail of a batch's result: the rows to which a rule of the options applied.
type exceptions struct {
	Missing int64 `json:"missing,omitempty"`
	Unseen  int64 `json:"unseen,omitempty"`
}

func (n *score) Plan(_ context.Context, planner *node.Planner) (*node.Output, error) {
	written, err := planner.Run(func() (*node.Stage, error) {
		batches := node.WithInputs(planner.RowWiseBatches(1), planner.Inputs[1].Whole())
		return &node.Stage{Name: "score", Rows: new(planner.Inputs[0].Rows()), Batches: batches}, nil
	})
	if err != nil {
		return nil, err
	}
	output, err := n.writer.Finish(planner, written)
	if err != nil {
		return nil, err
	}
	output.Notes, err = n.notes(written)
	return output, err
}

func (n *score) notes(written *node.Sealed) (notes []string, err error) {
	byBatch, err := node.Details[exceptions](written)
	if err != nil {
		return nil, err
	}
	var total exceptions
	for _, found := range byBatch {
		total.Missing, total.Unseen = total.Missing+found.Missing, total.Unseen+found.Unseen
	}
	if total.Missing > 0 {
		notes = append(notes, fmt.Sprintf("rows left unscored for %s: %d", missingValue, total.Missing))
	}
	if fate := "left unscored for"; total.Unseen > 0 {
		if n.options.Unseen == model.Ignore {
			fate = "scored in spite of"
		}
		notes = append(notes, fmt.Sprintf("rows %s a category that training did not see: %d", fate, total.Unseen))
	}
	return notes, nil
}

func (n *score) Execute(ctx context.Context, attempt *node.Attempt) error {
	trained, err := model.Load(ctx, attempt.Storage, n.modelSchema, attempt.Batch.Inputs[1])
	if err != nil {
		return fmt.Errorf("model %q: %w", n.modelName, err)
	}
	scorer, err := trained.NewScorer(n.schema, n.options)
	if err != nil {
		return fmt.Errorf("model %q: %w", n.modelName, err)
	}
	added := figures.NewBatch(n.adds)
	err = n.writer.Write(ctx, attempt, func(sink *node.Sink) error {
		return attempt.Read(ctx, n.schema, node.Union(n.writer.Uses(0), scorer.Reads()), func(rows *column.Batch) error {
			added.Reset()
			if err := scorer.Score(rows, added); err != nil {
				return err
			}
			return sink.Add(rows.Rows, rows, added)
		})
	})
	attempt.Result.Counts.Unmatched = scorer.Missing + scorer.Unseen
	attempt.Result.Detail = node.Detail(exceptions{Missing: scorer.Missing, Unseen: scorer.Unseen})
	return err
}
