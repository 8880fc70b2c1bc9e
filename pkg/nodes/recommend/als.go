// Package recommend holds the node kinds that learn from ratings by alternating
// least squares, and that use such a model: als, predict_rating and recommend.
//
// A rating is taken to be the dot product of a user's factors and an item's. Each
// round finds the best factors for all items given those of the users, and then the
// other way round. Each side is cut into blocks by the hash of its ids:
//
//	survey    drops the rows with a null, and estimates how many ids there are
//	number    gives each id of a block a number and its first factors
//	arrange   stores a block's ratings by number, in the order that solving reads them
//	solve     holds one block's equations, and one window of the other side's factors at a time
//
// So neither users nor items need fit in memory, and a popular one only has more
// ratings to stream. A small side is a single window, and ids are hashed only
// before the first round.
package recommend

import (
	"context"
	"slices"

	"github.com/runnel-etl/runnel/pkg/column"
	"github.com/runnel-etl/runnel/pkg/expression"
	"github.com/runnel-etl/runnel/pkg/node"
	"github.com/runnel-etl/runnel/pkg/nodes/internal/figures"
	"github.com/runnel-etl/runnel/pkg/script"
)

// ALS is the node kind that trains a model on ratings.
var ALS = node.Define("als", "Learns factors of users and items from ratings, by alternating least squares.", buildALS)

const (
	// mostRank keeps one id's equations under a megabyte.
	mostRank = 500
	// mostIterations bounds the stages, each of which keeps its factors in the store.
	mostIterations = 200
)

type alsSettings struct {
	ALS struct {
		Span           script.Span
		User           script.Text   `key:"user" holds:"column" required:"true" doc:"The field that says who rated, of any type."`
		Item           script.Text   `key:"item" holds:"column" required:"true" doc:"The field that says what was rated, of any type."`
		Rating         script.Text   `key:"rating" holds:"column" required:"true" doc:"The field with the rating, a number."`
		Rank           int           `key:"rank" min:"1" default:"10" doc:"How many factors each user and item has; at most 500."`
		Iterations     int           `key:"iterations" min:"1" default:"10" doc:"How many times both sides are solved; at most 200."`
		Regularization *script.Value `key:"regularization" doc:"The penalty on an id's squared factors, for each of its ratings; by default 0.1, times the mean size of a rating if that is below 1."`
		Seed           int64         `key:"seed" doc:"Chooses the factors to start from."`
	} `key:"als" required:"true"`
}

type als struct {
	layout
	input column.Schema
	// columns has the input's user, item and rating.
	columns        []int
	iterations     int
	regularization float64
	// scales means that the regularization is the default, which shrinks to suit small ratings.
	scales bool
	seed   uint64
	// rated is the schema of the ratings before they are arranged.
	rated  column.Schema
	writer *node.TableWriter
}

func buildALS(builder *node.Builder, settings *node.ProcessorSettings[alsSettings]) node.Node {
	given, input := &settings.Processor.ALS, builder.Input(0, "r").Schema
	n := &als{
		input: input, iterations: given.Iterations, regularization: figures.Number(builder, given.Regularization, 0.1), seed: uint64(given.Seed),
		columns: []int{figures.Column(builder, given.User, input), figures.Column(builder, given.Item, input), figures.NumberColumn(builder, given.Rating, input)},
	}
	if n.scales = given.Regularization == nil; n.regularization <= 0 {
		builder.Errorf(given.Regularization.Span, `"regularization" must be above 0`).Hint = "without it, a user with few ratings has no one best answer"
	}
	if given.Rank > mostRank || given.Iterations > mostIterations {
		builder.Errorf(given.Span, `"rank" may be at most %d, and "iterations" at most %d`, mostRank, mostIterations)
	}
	if builder.Failed() || slices.Contains(n.columns, -1) {
		return nil
	}
	if len(node.Union(n.columns)) < len(n.columns) {
		builder.Errorf(given.Span, `"user", "item" and "rating" must be three different fields`)
	}
	n.layout = newLayout(input[n.columns[users]], input[n.columns[items]], given.Rank)
	model := n.modelSchema()
	for _, name := range []script.Text{given.User, given.Item} {
		if model[modelRatingsColumn:].Index(name.Value) >= 0 {
			builder.Errorf(name.Span, "a model has a field %q of its own", name.Value).Hint = "rename this one first"
		}
	}
	n.rated = column.Schema{n.ids[users], n.ids[items], {Name: "rating", Type: column.Float}, {Name: "number", Type: column.Int}}
	n.writer = builder.TableWriter(&settings.Writer, expression.Input{Alias: "p", Schema: model})
	return n
}

const (
	surveyStage  = "survey"
	numberStage  = "number"
	arrangeStage = "arrange"
	solveStage   = "solve"
	modelStage   = "write model"
)

// job is the Detail of each stage of training. The stage's name is for people, and says more.
type job struct {
	Step string `json:"step"`
	Side side   `json:"side,omitempty"`
	// Places has, for arranging, where each block of the other side stands.
	Places []place `json:"places,omitempty"`
	// Regularization is for solving.
	Regularization float64 `json:"regularization,omitempty"`
}

func (n *als) Execute(ctx context.Context, attempt *node.Attempt) error {
	task, err := detailOf[job](attempt.Stage.Detail)
	if err != nil {
		return err
	}
	switch task.Step {
	case surveyStage:
		return n.survey(ctx, attempt)
	case numberStage:
		return n.number(ctx, attempt, task.Side)
	case arrangeStage:
		return n.arrange(ctx, attempt, task)
	case solveStage:
		return n.solve(ctx, attempt, task.Regularization)
	default:
		return n.writeModel(ctx, attempt)
	}
}
