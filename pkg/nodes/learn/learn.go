// Package learn holds the node kinds that train models, and the one that scores rows with them.
//
// Every algorithm is trained by the same stages:
//
//	survey    each batch measures its features and keeps its share of a bounded sample
//	prepare   one batch fixes the encoding, and finds a good start on the sample
//	round N   each batch sums what the algorithm needs from its rows
//	update N  one batch merges those sums in batch order, and writes the next state or the model
//
// States and sums travel in chunks, so a plan holds only their names, and
// replaying it does no arithmetic. Starting from the sample keeps rounds few,
// but every figure of a model comes from all the rows.
//
// Of gonum, only routines that round the same on every processor of one
// architecture are used: not floats.Sum, whose order follows memory alignment.
package learn

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/runnel-etl/runnel/internal/model"
	"github.com/runnel-etl/runnel/pkg/column"
	"github.com/runnel-etl/runnel/pkg/node"
	"github.com/runnel-etl/runnel/pkg/nodes/internal/figures"
	"github.com/runnel-etl/runnel/pkg/table"
)

const (
	surveyStage  = "survey"
	prepareStage = "prepare"
	roundStage   = "round"
	updateStage  = "update"
)

// trainer is a compiled training node.
type trainer struct {
	algorithm model.Algorithm
	schema    column.Schema
	// fields has the features in the order of their names, and then the target, if there is one.
	fields     model.Features
	supervised bool
	// class is the type of a classifier's target.
	class         column.Type
	skipsMissing  bool
	maxCategories int
	seed          uint64
	// newLearner returns the algorithm with its settings and no state.
	newLearner func() learner
	writer     *node.TableWriter
}

// columns returns the position in the input of each of the fields.
func (t *trainer) columns() []int {
	columns := make([]int, len(t.fields))
	for i, field := range t.fields {
		columns[i] = t.schema.Index(field.Name)
	}
	return columns
}

// verdict is the Detail of the result of an update.
type verdict struct {
	Done  bool     `json:"done,omitempty"`
	Notes []string `json:"notes,omitempty"`
}

func (t *trainer) Plan(_ context.Context, planner *node.Planner) (*node.Output, error) {
	if planner.Inputs[0].Rows() == 0 {
		return nil, errNoRows
	}
	shares := t.shares(planner)
	surveyed, err := t.planSurvey(planner, shares)
	if err != nil {
		return nil, err
	}
	latest, err := planner.Run(func() (*node.Stage, error) {
		stage := soleBatch(prepareStage, figures.Written(surveyed), surveyed.SideTable(nil).Whole())
		stage.Detail = node.Detail(surveyed.Counts())
		return stage, nil
	})
	if err != nil {
		return nil, err
	}
	var found verdict
	for round := 1; !found.Done; round++ {
		if latest, err = planRound(planner, round, shares, latest); err != nil {
			return nil, err
		}
		if err := json.Unmarshal(latest.Results[0].Detail, &found); err != nil {
			return nil, err
		}
	}
	output, err := figures.Finish(planner, t.writer, surveyed, latest)
	if err != nil {
		return nil, err
	}
	output.Notes = found.Notes
	return output, nil
}

// shares cuts the input into batches by the size of the columns that are read, however many files it came from.
func (t *trainer) shares(planner *node.Planner) []table.Slice {
	input := planner.Inputs[0]
	bytes := input.ColumnBytes(t.columns())
	count := 1 + max(bytes-1, 0)/planner.Sizing.BatchSize(bytes)
	return input.Chunks().Shares(int(min(count, input.Rows())))
}

func soleBatch(name string, inputs ...table.Slice) *node.Stage {
	return &node.Stage{Name: name, Auxiliary: true, Batches: []node.Batch{{Inputs: inputs}}}
}

// planRound runs one round from the state that a stage wrote, and returns its update.
func planRound(planner *node.Planner, round int, shares []table.Slice, before *node.Sealed) (*node.Sealed, error) {
	summed, err := planner.Run(func() (*node.Stage, error) {
		stage := &node.Stage{Name: fmt.Sprint(roundStage, " ", round), Auxiliary: true, Rows: new(planner.Inputs[0].Rows())}
		for _, share := range shares {
			stage.Batches = append(stage.Batches, node.Batch{Inputs: []table.Slice{share, figures.Written(before)}})
		}
		return stage, nil
	})
	if err != nil {
		return nil, err
	}
	return planner.Run(func() (*node.Stage, error) {
		return soleBatch(fmt.Sprint(updateStage, " ", round), figures.Written(summed), figures.Written(before)), nil
	})
}

func (t *trainer) Execute(ctx context.Context, attempt *node.Attempt) error {
	switch name, _, _ := strings.Cut(attempt.Stage.Name, " "); name {
	case surveyStage:
		return t.survey(ctx, attempt)
	case prepareStage:
		return t.prepare(ctx, attempt)
	case roundStage:
		return t.round(ctx, attempt)
	default:
		return t.update(ctx, attempt)
	}
}
