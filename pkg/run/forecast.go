package run

import (
	"context"
	"errors"
	"slices"

	"github.com/runnel-etl/runnel/pkg/node"
	"github.com/runnel-etl/runnel/pkg/script"
)

// Forecast is what a re-run would do.
type Forecast struct {
	Parent  Ref            `json:"parent"`
	Changes []SourceChange `json:"changes,omitempty"`
	// Nodes are those of the re-run, parents first.
	Nodes    []NodeForecast     `json:"nodes"`
	Warnings script.Diagnostics `json:"-"`
}

// Prospect is what would become of a node in a re-run.
type Prospect string

// The prospects.
const (
	// Reused means that every batch would be adopted.
	Reused Prospect = "reused"
	// Runs means that some batches would run.
	Runs Prospect = "runs"
	// Depends means that the node follows one that runs. Its batches run where their input comes out different, or they never finished.
	Depends Prospect = "depends"
	// Fails means that the node would fail without running a batch.
	Fails Prospect = "fails"
	// LeftOut means that the node would be skipped, or held for approval.
	LeftOut Prospect = "left out"
)

// NodeForecast is what a re-run would do in one node.
type NodeForecast struct {
	Name     string   `json:"name"`
	Prospect Prospect `json:"prospect"`
	// Reason says why it fails or is left out, or which node it depends on.
	Reason string `json:"reason,omitempty"`
	// Adopted counts the batches known to be kept.
	Adopted int `json:"adopted"`
	// Stage is the first that has batches to run, and Batches are those. Later stages depend on them.
	Stage   string          `json:"stage,omitempty"`
	Batches []BatchForecast `json:"batches,omitempty"`

	// byCheck is set if it is a check that would fail the node.
	byCheck bool
}

// BatchForecast is a batch that would run.
type BatchForecast struct {
	Batch int    `json:"batch"`
	Label string `json:"label,omitempty"`
}

// foresee plans some nodes of a run that is not stored, as far as adopted batches take them.
func (v *view) foresee(ctx context.Context, forecast *Forecast, wanted func(*nodeView) bool) error {
	for _, n := range v.nodes {
		if !wanted(n) {
			continue
		}
		foreseen := NodeForecast{Name: n.Name, Prospect: Depends}
		if open := slices.IndexFunc(n.parents, func(parent *nodeView) bool { return parent.final() == nil }); open >= 0 {
			foreseen.Reason = n.parents[open].Name
		} else if err := n.foresee(ctx, forecast, &foreseen); err != nil {
			return err
		}
		forecast.Nodes = append(forecast.Nodes, foreseen)
	}
	return nil
}

func (n *nodeView) foresee(ctx context.Context, forecast *Forecast, foreseen *NodeForecast) error {
	last, _, err := n.findInputs(ctx)
	if errors.Is(err, errInputPending) {
		foreseen.Reason = "another run"
		return nil
	}
	if err != nil {
		return err
	}
	if !last.endsAtOnce() {
		if last, err = n.foreseeStages(ctx, last, forecast, foreseen); last == nil {
			return err
		}
	}
	switch foreseen.Prospect, foreseen.Reason = Reused, last.Failure+last.Note; {
	case last.Skipped || last.Omitted || last.Held:
		foreseen.Prospect = LeftOut
	case last.Failure != "":
		foreseen.Prospect, foreseen.byCheck = Fails, last.Withheld != nil
	}
	if last.isFinal() {
		n.steps.Store(&chain[step]{known: links[step]{all: []link[step]{{value: last}}}, final: (*step).isFinal})
	}
	return nil
}

// foreseeStages returns the node's last step, or nil if it has batches to run.
func (n *nodeView) foreseeStages(ctx context.Context, first *step, forecast *Forecast, foreseen *NodeForecast) (*step, error) {
	inputs, err := n.inputs(first)
	for steps := []*step{first}; err == nil; {
		var d *draft
		if d, err = n.draftNext(ctx, steps, inputs); err != nil {
			break
		}
		last := steps[len(steps)-1]
		switch forecast.Changes = append(forecast.Changes, d.changes...); {
		case errors.Is(d.failure, ErrConflict):
			return nil, d.failure
		case d.failure != nil:
			return &step{Failure: storable(d.failure.Error())}, nil
		case d.output != nil:
			n.conclude(last, d.output)
			n.noteUnseenSource(steps, forecast)
			return last, nil
		}
		if foreseen.Adopted += len(d.plan.Adopted); len(d.plan.unadopted()) > 0 {
			return nil, foreseen.list(d, forecast.Parent.Number)
		}
		sealed := &seal{}
		for index := range d.plan.Stage.Batches {
			sealed.Batches = append(sealed.Batches, d.plan.Adopted[index])
		}
		last.Plan, steps = d.plan, append(steps, &step{Seal: sealed})
	}
	return nil, err
}

// list notes the batches to run, and refuses one that would read a version of a file that is gone.
func (f *NodeForecast) list(d *draft, since int) error {
	f.Prospect, f.Stage = Runs, d.plan.Stage.Name
	needed := map[string]bool{}
	for _, index := range d.plan.unadopted() {
		batch := &d.plan.Stage.Batches[index]
		f.Batches = append(f.Batches, BatchForecast{Batch: index, Label: storable(batch.Label)})
		needed[sourceURL(batch)] = true
	}
	return refuseChanges(slices.DeleteFunc(slices.Clone(d.changes), func(c SourceChange) bool { return !c.Ignored || !needed[c.URL] }), since)
}

func sourceURL(batch *node.Batch) string {
	if batch.Source == nil {
		return ""
	}
	return storable(batch.Source.URL)
}
