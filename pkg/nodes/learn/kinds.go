package learn

import (
	"github.com/runnel-etl/runnel/internal/model"
	"github.com/runnel-etl/runnel/pkg/column"
	"github.com/runnel-etl/runnel/pkg/node"
	"github.com/runnel-etl/runnel/pkg/script"
)

// The kinds that train a model.
var (
	LinearRegression   = node.Define(string(model.LinearRegression), "Trains a model that predicts a number as a weighted sum of features.", buildLinear)
	LogisticRegression = node.Define(string(model.LogisticRegression), "Trains a model that predicts a class, and its probability, from weighted sums of features.", buildLogistic)
	DecisionTree       = node.Define(string(model.DecisionTree), "Trains a tree of conditions that predicts a class or a number.", buildTree)
	KMeans             = node.Define(string(model.KMeans), "Trains a model that puts each row in the cluster with the nearest centre.", buildKMeans)
)

// mostRounds keeps a node's list of stages short enough to read and replay.
const mostRounds = 1000

type linearSettings struct {
	Linear struct {
		TargetSettings
		FeatureSettings
		L2        *script.Value `key:"l2" doc:"The penalty on squared coefficients: alpha in scikit-learn's Ridge. By default 0."`
		Scale     bool          `key:"scale" default:"true" doc:"Puts the penalty on the coefficients of standardised numbers, so that units do not matter."`
		Solver    string        `key:"solver" choices:"exact,sgd" default:"exact" doc:"Stochastic gradient descent takes more rounds, and serves beyond 2,000 coefficients."`
		Tolerance *script.Value `key:"tolerance" doc:"With sgd: training ends when an epoch lowers the loss by less than this share. By default 1e-6."`
		MaxRounds int           `key:"max_rounds" min:"1" default:"200" doc:"Not converging in this many passes over the rows is an error."`
	} `key:"linear_regression" required:"true"`
}

func buildLinear(builder *node.Builder, settings *node.ProcessorSettings[linearSettings]) node.Node {
	given := &settings.Processor.Linear
	target := given.as(builder, given.targetType(builder), model.Number)
	t := newTrainer(builder, model.LinearRegression, &given.FeatureSettings, target, &settings.Writer)
	shared := regression{l2: amount(builder, given.L2, 0), scaled: given.Scale, tolerance: amount(builder, given.Tolerance, 1e-6), maxRounds: given.MaxRounds}
	atMost(builder, given.Span, "max_rounds", given.MaxRounds, mostRounds)
	if t.newLearner = func() learner { return &newton{regression: shared} }; given.Solver == "sgd" {
		t.newLearner = func() learner { return &sgd{regression: shared} }
	} else if given.Tolerance != nil {
		builder.Errorf(given.Tolerance.Span, `the exact solver has no "tolerance"`).Hint = `remove it, or set "solver: sgd"`
	}
	return t
}

type logisticSettings struct {
	Logistic struct {
		TargetSettings
		FeatureSettings
		L2        *script.Value `key:"l2" doc:"The penalty on squared coefficients: 1/C in scikit-learn. By default 1."`
		Scale     bool          `key:"scale" default:"true" doc:"Puts the penalty on the coefficients of standardised numbers, so that units do not matter."`
		Tolerance *script.Value `key:"tolerance" doc:"Training ends when a round moves no scaled coefficient by more than this. By default 1e-4, which leaves an error near its square."`
		MaxRounds int           `key:"max_rounds" min:"1" default:"100" doc:"Not converging in this many passes over the rows is an error."`
	} `key:"logistic_regression" required:"true"`
}

func buildLogistic(builder *node.Builder, settings *node.ProcessorSettings[logisticSettings]) node.Node {
	given := &settings.Processor.Logistic
	target := given.as(builder, given.targetType(builder), model.Category)
	t := newTrainer(builder, model.LogisticRegression, &given.FeatureSettings, target, &settings.Writer)
	shared := regression{l2: amount(builder, given.L2, 1), scaled: given.Scale, tolerance: amount(builder, given.Tolerance, 1e-4), maxRounds: given.MaxRounds}
	atMost(builder, given.Span, "max_rounds", given.MaxRounds, mostRounds)
	t.newLearner = func() learner { return &newton{regression: shared} }
	return t
}

type treeSettings struct {
	Tree struct {
		TargetSettings
		FeatureSettings
		Task     string `key:"task" choices:"classification,regression" doc:"Needed for a target of type int. Otherwise the type decides."`
		MaxDepth int    `key:"max_depth" min:"1" default:"5" doc:"The most conditions on the way to a leaf, up to 30."`
		MinLeaf  int64  `key:"min_leaf" min:"1" default:"1" doc:"The fewest rows in a leaf."`
	} `key:"decision_tree" required:"true"`
}

func buildTree(builder *node.Builder, settings *node.ProcessorSettings[treeSettings]) node.Node {
	given := &settings.Processor.Tree
	targetType, kind := given.targetType(builder), model.Number
	if given.Task == "classification" || given.Task == "" && model.Category.Accepts(targetType) {
		kind = model.Category
	}
	if given.Task == "" && targetType.Kind == column.KindInt && !builder.Failed() {
		builder.Errorf(given.Target.Span, "the target %q is an int, which could be a class or an amount", given.Target.Value).
			Hint = `add "task: classification" or "task: regression"`
	}
	t := newTrainer(builder, model.DecisionTree, &given.FeatureSettings, given.as(builder, targetType, kind), &settings.Writer)
	atMost(builder, given.Span, "max_depth", given.MaxDepth, 30)
	t.newLearner = func() learner { return &tree{maxDepth: given.MaxDepth, minLeaf: given.MinLeaf} }
	return t
}

type kMeansSettings struct {
	KMeans struct {
		Clusters int `key:"clusters" required:"true" short:"true" min:"1" doc:"How many, up to 1,000."`
		FeatureSettings
		Scale     bool          `key:"scale" default:"true" doc:"Measures distances between standardised numbers, so that units do not matter."`
		Starts    int           `key:"starts" min:"1" default:"10" doc:"How many starts are tried on the sample, up to 1,000."`
		Tolerance *script.Value `key:"tolerance" doc:"Training ends when the centres' squared movement is below this share of the features' mean variance. By default 1e-4."`
		MaxRounds int           `key:"max_rounds" min:"1" default:"100" doc:"Training ends after this many passes over the rows, with a note."`
	} `key:"k_means" required:"true"`
}

func buildKMeans(builder *node.Builder, settings *node.ProcessorSettings[kMeansSettings]) node.Node {
	given := &settings.Processor.KMeans
	t, tolerance := newTrainer(builder, model.KMeans, &given.FeatureSettings, nil, &settings.Writer), amount(builder, given.Tolerance, 1e-4)
	atMost(builder, given.Span, "clusters", given.Clusters, 1000)
	atMost(builder, given.Span, "starts", given.Starts, 1000)
	atMost(builder, given.Span, "max_rounds", given.MaxRounds, mostRounds)
	t.newLearner = func() learner {
		return &kMeans{count: given.Clusters, starts: given.Starts, maxRounds: given.MaxRounds, scaled: given.Scale, tolerance: tolerance, seed: t.seed}
	}
	return t
}
