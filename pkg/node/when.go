package node

import (
	"context"
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"

	"github.com/runnel-etl/runnel/pkg/column"
	"github.com/runnel-etl/runnel/pkg/script"
)

const whenStage = "when"

// when is the condition, on upstream tables, without which a node is skipped.
type when struct {
	survey    *survey
	condition *measure
	text      string
}

// compileGuards compiles the node's condition and checks. Apart from the condition's
// text they stay out of its digest, so that a re-run with another check keeps the node's own batches.
func (b *Builder) compileGuards() {
	b.digest = sha256.New()
	b.compiled.when = b.compileWhen()
	b.digest = sha256.New()
	b.compiled.checks = b.compileChecks()
}

func (b *Builder) compileWhen() *when {
	text := strings.TrimSpace(b.Node.When.Value)
	if text == "" {
		return nil
	}
	s := b.newSurvey(whenStage)
	s.addMainInput(b, "r")
	if s.addReferences(b); !known(s.scope) {
		return nil
	}
	return &when{survey: s, condition: s.compileWhole(b, b.Node.When, column.Bool), text: text}
}

// plan returns the output of a skipped node, or nil if the node is to run.
func (w *when) plan(planner *Planner) (*Output, error) {
	found, err := w.survey.run(planner, &Output{})
	if err != nil {
		return nil, err
	}
	holds, figures, err := w.condition.holds(found)
	if err != nil {
		return nil, fmt.Errorf("when: %w", err)
	}
	if holds {
		return nil, nil
	}
	return &Output{Skipped: true, SkipReason: strings.TrimSuffix(w.text+" is not true: "+figures, ": ")}, nil
}

// planGuarded runs the kind's stages, within the node's condition and checks.
func (c *Compiled) planGuarded(ctx context.Context, planner *Planner) (*Output, error) {
	if c.when != nil {
		if skipped, err := c.when.plan(planner); skipped != nil || err != nil {
			return skipped, err
		}
	}
	planKind := func() (*Output, error) {
		// A kind sees only the tables that it reads.
		if references := slices.IndexFunc(c.Inputs, func(input script.Input) bool { return input.Reference }); references >= 0 {
			all := planner.Inputs
			defer func() { planner.Inputs = all }()
			planner.Inputs = all[:references]
		}
		return c.node.Plan(ctx, planner)
	}
	if c.checks == nil {
		return planKind()
	}
	return c.checks.plan(planner, planKind)
}
