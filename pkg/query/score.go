package query

import (
	"slices"

	"github.com/runnel-etl/runnel/internal/model"
	"github.com/runnel-etl/runnel/pkg/column"
	"github.com/runnel-etl/runnel/pkg/expression"
	"github.com/runnel-etl/runnel/pkg/node"
	"github.com/runnel-etl/runnel/pkg/script"
)

const modelAlias = "m"

// scoring is a compiled m.
type scoring struct {
	model   *model.Model
	options model.Options
	// features computes what the model reads from the inputs before it.
	features node.Projection
	adds     column.Schema
}

// addScoring gives the plan its last input, the model's verdict on each row.
func (p *plan) addScoring(b *node.Builder, given *modelSettings, shapes map[string]*shape) {
	s := &scoring{options: given.Options, features: node.Projection{Inputs: slices.Clip(p.inputs)}}
	if given.Positive != nil {
		s.options.Positive = given.Positive.Text
	}
	if shape := findShape(b, given.Dataset, shapes); shape != nil {
		var err error
		if s.adds, err = model.Adds(shape.Schema, s.options); err != nil {
			b.Errorf(given.Dataset.Span, "the dataset %q: %v", given.Dataset.Value, err)
		}
		if s.model = shape.model; s.model != nil && p.known() {
			s.addFeatures(b, given)
		}
	}
	p.scoring, p.inputs = s, append(p.inputs, expression.Input{Alias: modelAlias, Schema: s.adds})
}

func (s *scoring) addFeatures(b *node.Builder, given *modelSettings) {
	var names []string
	for _, feature := range s.model.Features {
		names = append(names, feature.Name)
		if place := slices.Index(given.Features.Names(), feature.Name); place >= 0 {
			s.features.AddField(b, feature.Name, given.Features[place].Value, script.Text{})
		} else {
			s.features.AddField(b, feature.Name, s.findFeature(b, feature.Name, given.Dataset.Span), script.Text{})
		}
	}
	for _, entry := range given.Features {
		if !slices.Contains(names, entry.Name.Value) {
			b.Errorf(entry.Name.Span, "the model has no feature %q", entry.Name.Value).Hint = node.Choices(entry.Name.Value, "It has", names)
		}
	}
	if b.Failed() {
		return
	}
	if _, err := s.model.NewScorer(s.features.Schema, s.options); err != nil {
		b.Errorf(given.Dataset.Span, "%v", err)
	}
}

// findFeature returns the one field or parameter that has a feature's name.
func (s *scoring) findFeature(b *node.Builder, name string, at script.Span) script.Text {
	var found []string
	for _, input := range s.features.Inputs {
		if input.Schema.Index(name) >= 0 {
			found = append(found, input.Alias+"."+name)
		}
	}
	switch len(found) {
	case 1:
		return script.Text{Value: found[0], Span: at}
	case 0:
		b.Errorf(at, "the model needs %q, which is neither a field nor a parameter", name).Hint = `declare it in "params", or compute it in "features"`
	default:
		b.Errorf(at, "the model's feature %q could be %s or %s", name, found[0], found[1]).Hint = `say which in "features"`
	}
	return script.Text{}
}

func (s *scoring) newStage(next stage) stage {
	projector, added := s.features.NewProjector(), column.NewBatch(s.adds, s.adds.All())
	scorer, _ := s.model.NewScorer(s.features.Schema, s.options) // Compiling has made one.
	var scored batches
	return func(inputs batches) error {
		features, err := projector.Compute(inputs.rows(), inputs...)
		if err == nil {
			features, err = projector.Narrow(features)
		}
		if added.Reset(); err == nil {
			err = scorer.Score(features, added)
		}
		switch {
		case err != nil && len(inputs) == 1: // Only parameters went in.
			return failure{err, ErrArgument}
		case err != nil:
			return onRow(err)
		}
		scored = append(append(scored[:0], inputs...), added)
		return next(scored)
	}
}
