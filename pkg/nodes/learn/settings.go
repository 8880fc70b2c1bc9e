package learn

import (
	"cmp"
	"slices"

	"github.com/runnel-etl/runnel/internal/model"
	"github.com/runnel-etl/runnel/pkg/column"
	"github.com/runnel-etl/runnel/pkg/expression"
	"github.com/runnel-etl/runnel/pkg/node"
	"github.com/runnel-etl/runnel/pkg/nodes/internal/figures"
	"github.com/runnel-etl/runnel/pkg/script"
)

const (
	maxFeatures   = 1000
	maxCategories = 10_000
)

// TargetSettings is the key of every kind that learns to predict a field.
type TargetSettings struct {
	Target script.Text `key:"target" holds:"column" required:"true" short:"true" doc:"The field to predict."`
}

// FeatureSettings is the keys of every training kind.
type FeatureSettings struct {
	Span          script.Span
	Features      []script.Text `key:"features" holds:"column" single:"true" min:"1" doc:"The fields to learn from; by default all but the target. Strings are categories."`
	Categorical   []script.Text `key:"categorical" holds:"column" single:"true" doc:"Features of type int or bool to take as categories too."`
	MaxCategories int           `key:"max_categories" min:"1" default:"1000" doc:"The most categories in one feature, up to 10,000. More is an error."`
	Missing       string        `key:"missing" choices:"skip,fail" default:"skip" doc:"Whether a row with a null, NaN or infinite value is left out and counted, or is an error."`
	Seed          int64         `key:"seed" doc:"Picks the sample from which training starts."`
}

// newTrainer compiles what all training nodes share. The target is nil if the algorithm has none.
func newTrainer(builder *node.Builder, algorithm model.Algorithm, given *FeatureSettings, target *model.Feature, w *node.TableWriterSettings) *trainer {
	t := &trainer{
		algorithm: algorithm, schema: builder.Input(0, "r").Schema, supervised: target != nil,
		skipsMissing: given.Missing != "fail", maxCategories: given.MaxCategories, seed: uint64(given.Seed),
	}
	atMost(builder, given.Span, "max_categories", given.MaxCategories, maxCategories)
	var rows column.Schema
	if figures.Known(t.schema) && (target == nil || target.Name != "") {
		t.readFields(builder, given, target)
		rows = model.Schema(algorithm, t.class)
	}
	t.writer = builder.TableWriter(w, expression.Input{Alias: "p", Schema: rows})
	return t
}

func (t *trainer) readFields(builder *node.Builder, given *FeatureSettings, target *model.Feature) {
	isTarget := func(name string) bool { return target != nil && name == target.Name }
	for i := 0; given.Features == nil && i < len(t.schema); i++ {
		if !isTarget(t.schema[i].Name) {
			t.addFeature(i)
		}
	}
	for _, name := range given.Features {
		switch position := figures.Column(builder, name, t.schema); {
		case isTarget(name.Value):
			builder.Errorf(name.Span, "the target %q cannot be a feature too", name.Value)
		case t.feature(name.Value) != nil:
			builder.Errorf(name.Span, "the feature %q is listed twice", name.Value)
		case position >= 0:
			t.addFeature(position)
		}
	}
	if count := len(t.fields); (count == 0 || count > maxFeatures) && !builder.Failed() {
		builder.Errorf(given.Span, "a model needs from 1 to %d features, and this has %d", maxFeatures, count)
	}
	t.markCategorical(builder, given.Categorical)
	slices.SortFunc(t.fields, func(a, b model.Feature) int { return cmp.Compare(a.Name, b.Name) })
	if target == nil {
		return
	}
	if t.fields = append(t.fields, *target); target.Kind == model.Category {
		t.class = t.schema[t.schema.Index(target.Name)].Type.NotNull()
	}
}

func (t *trainer) addFeature(position int) {
	t.fields = append(t.fields, model.Feature{Name: t.schema[position].Name, Kind: model.KindOf(t.schema[position].Type), Scale: 1})
}

func (t *trainer) feature(name string) *model.Feature {
	if i := slices.IndexFunc(t.fields, func(feature model.Feature) bool { return feature.Name == name }); i >= 0 {
		return &t.fields[i]
	}
	return nil
}

func (t *trainer) markCategorical(builder *node.Builder, names []script.Text) {
	for _, name := range names {
		switch position, feature := figures.Column(builder, name, t.schema), t.feature(name.Value); {
		case position < 0:
		case feature == nil:
			builder.Errorf(name.Span, "%q is not one of the features", name.Value).Hint = `list it in "features" too`
		case !model.Category.Accepts(t.schema[position].Type):
			builder.Errorf(name.Span, "the field %q is %s, but a category is a string, an int or a bool", name.Value, t.schema[position].Type)
		default:
			feature.Kind = model.Category
		}
	}
}

// targetType returns that of the target, or the zero Type if it is unknown.
func (s *TargetSettings) targetType(builder *node.Builder) column.Type {
	schema := builder.Input(0, "r").Schema
	if position := figures.Column(builder, s.Target, schema); position >= 0 {
		return schema[position].Type
	}
	return column.Type{}
}

// as returns the target as a number or as classes. After a mistake it has no name.
func (s *TargetSettings) as(builder *node.Builder, t column.Type, kind model.FeatureKind) *model.Feature {
	switch name := s.Target; {
	case !t.Valid():
	case kind.Accepts(t):
		return &model.Feature{Name: name.Value, Kind: kind, Scale: 1}
	case kind == model.Number:
		builder.Errorf(name.Span, "the target %q is %s, but a regression predicts a number", name.Value, t).
			Hint = "logistic_regression and decision_tree predict classes"
	default:
		builder.Errorf(name.Span, "the target %q is %s, but a class is a string, an int or a bool", name.Value, t).
			Hint = "linear_regression and decision_tree predict numbers"
	}
	return &model.Feature{}
}

func atMost(builder *node.Builder, at script.Span, key string, value, most int) {
	if value > most {
		builder.Errorf(at, "%q must be at most %d", key, most)
	}
}

// amount reads a number that cannot be negative.
func amount(builder *node.Builder, given *script.Value, fallback float64) float64 {
	number := figures.Number(builder, given, fallback)
	if number < 0 {
		builder.Errorf(given.Span, "this cannot be negative")
	}
	return number
}
