package run

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/runnel-etl/runnel/pkg/node"
)

// deliver has a node make its delivery. As with files, the logged intent races with any stop.
func (x *execution) deliver(ctx context.Context) (*node.Result, error) {
	if err := x.stage.logIntent(ctx, 0); err != nil {
		return &node.Result{}, err
	}
	return x.stage.execute(ctx, x.Batch, x.ID, x.report)
}

// sender traces the run back through the runs that it supersedes.
func (v *view) sender(ctx context.Context) (node.Sender, error) {
	sender := node.Sender{RunID: v.ID, RunNumber: v.number, Lineage: cmp.Or(v.Root, v.ID)}
	for {
		stored, err := v.engine.readDefinition(ctx, sender.Lineage)
		if errors.Is(err, ErrNotFound) || err == nil && stored.Head.Parent == nil {
			return sender, nil
		} else if err != nil {
			return sender, err
		}
		sender.Lineage = stored.Head.Parent.ID
	}
}

// addDeliveryNotes returns the output with what its delivery had to say.
func addDeliveryNotes(output *node.Output, delivered *node.Result) *node.Output {
	noted := *output
	noted.Notes = append(slices.Clip(noted.Notes), delivered.Notes...)
	return &noted
}
