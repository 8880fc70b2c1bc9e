package node

import (
	"context"

	"github.com/runnel-etl/runnel/pkg/column"
	"github.com/runnel-etl/runnel/pkg/table"
)

// A node's checks are stages like any other. They follow the kind's own or, on
// a node that writes files, come before them. A check that does not pass is a
// result: the engine decides what follows.

// The stages of checks.
const (
	checkStage        = "check"
	keepFailingStage  = "keep failing rows"
	countRepeatsStage = "check key"
	keepRepeatsStage  = "keep repeated keys"
	recallStage       = "recall the last good run"
)

// checks is all the checks of a node.
type checks struct {
	survey *survey
	list   []*check
	// first is set if they judge the table that the node reads.
	first bool
	// failing is the schema of the side table, or nil if no check is about single rows.
	failing column.Schema
}

type check struct {
	name      string
	action    CheckAction
	keepsRows bool
	// judge fills in the verdict, and may run stages.
	judge func(*judging, *CheckResult) error
}

// judging is one replay of a node's checks.
type judging struct {
	*checks
	planner  *Planner
	subject  *table.Table
	findings findings
	// kept holds the failing rows so far.
	kept *table.Table
	// unique is the first key that a check has found to be unique.
	unique column.Key
}

// plan runs the node's stages and its checks, in the order that suits it.
func (c *checks) plan(planner *Planner, planKind func() (*Output, error)) (output *Output, err error) {
	output = &Output{}
	if !c.first {
		if output, err = planKind(); err != nil {
			return nil, err
		}
	}
	failing, err := c.judge(planner, output)
	if err != nil {
		return nil, err
	}
	if results := output.Checks; c.first && len(output.Unpassed(CheckFails)) == 0 {
		if output, err = planKind(); err != nil {
			return nil, err
		}
		output.Checks = append(output.Checks, results...)
	}
	if c.failing != nil {
		if output.Sides == nil {
			output.Sides = map[string]*table.Table{}
		}
		output.Sides[FailingSide] = failing
	}
	return output, nil
}

// judge adds each check's result to the output, and returns the failing rows.
func (c *checks) judge(planner *Planner, output *Output) (*table.Table, error) {
	found, err := c.survey.run(planner, output)
	if err != nil {
		return nil, err
	}
	j := &judging{checks: c, planner: planner, subject: found[c.survey.subject].table, findings: found, kept: &table.Table{Schema: c.failing}}
	if err := j.keepFailing(); err != nil {
		return nil, err
	}
	for _, one := range c.list {
		result := CheckResult{Name: one.name, Action: one.action}
		if err := one.judge(j, &result); err != nil {
			return nil, err
		}
		output.Checks = append(output.Checks, result)
	}
	if own := output.Table; own != nil && own.Unique == nil {
		keyed := *own // A kind may have passed on the manifest of its input.
		keyed.Unique, output.Table = j.unique, &keyed
	}
	return j.kept, nil
}

// executeCheck does a batch of a check's or a condition's stage, and reports whether it was one.
func (c *Compiled) executeCheck(ctx context.Context, attempt *Attempt) (isCheck bool, err error) {
	switch name := attempt.Stage.Name; {
	case c.when != nil && name == whenStage:
		err = c.when.survey.execute(ctx, attempt)
	case c.checks == nil:
		return false, nil
	case name == checkStage:
		err = c.checks.survey.execute(ctx, attempt)
	case name == keepFailingStage:
		err = c.checks.executeKeepFailing(ctx, attempt)
	case name == countRepeatsStage || name == keepRepeatsStage:
		err = executeRepeats(ctx, attempt)
	case name != recallStage:
		return false, nil
	}
	// These stages only look, so every row read goes on.
	attempt.Result.Counts.Written = attempt.Result.Counts.Read
	return true, err
}
