package run

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/runnel-etl/runnel/pkg/node"
)

// deliver has a node make its delivery. As with files, the logged intent races with any stop.
func (x *execution) deliver(ctx context.Context) (*node.Result, error) {
	if err := x.stage.logIntent(ctx, 0); err != nil {
		return &node.Result{}, err
	}
	return x.stage.execute(ctx, x.Batch, x.ID, x.stage.storage(), x.report)
}

func (n *nodeView) sender(ctx context.Context) (node.Sender, error) {
	ancestry, err := n.ancestry(ctx)
	if err != nil {
		return node.Sender{}, err
	}
	owner, err := ownerOf(ctx, ancestry)
	return node.Sender{RunID: n.run.ID, RunNumber: n.run.number, Lineage: owner}, err
}

// firstOfLineage traces the run back through the runs that it supersedes.
func (v *view) firstOfLineage(ctx context.Context) (string, error) {
	for id := cmp.Or(v.Root, v.ID); ; {
		stored, err := v.engine.readDefinition(ctx, id)
		if errors.Is(err, ErrNotFound) || err == nil && stored.Head.Parent == nil {
			return id, nil
		} else if err != nil {
			return "", err
		}
		id = stored.Head.Parent.ID
	}
}

// begun returns when the first run of a lineage started or, if that run is gone, this one's clock.
func (v *view) begun(ctx context.Context, lineage string) (time.Time, error) {
	first, err := v.engine.readDefinition(ctx, lineage)
	if err != nil {
		return v.clock(), unlessNotFound(err)
	}
	return first.Head.Started, nil
}

// ownerOf returns the lineage whose rows the first node of an ancestry appends. That is its own, unless
// its run only takes another's rows through that one's gate, and so stands for the follow-up of an approval.
func ownerOf(ctx context.Context, ancestry []*nodeView) (string, error) {
	members, lineages := map[string][]*nodeView{}, map[string]string{}
	for _, n := range ancestry {
		if lineages[n.run.ID] == "" {
			lineage, err := n.run.firstOfLineage(ctx)
			if err != nil {
				return "", err
			}
			lineages[n.run.ID] = lineage
		}
		members[lineages[n.run.ID]] = append(members[lineages[n.run.ID]], n)
	}
	owner := lineages[ancestry[0].run.ID]
	for range members {
		lenders, gated := map[string]bool{}, false
		for _, n := range members[owner] {
			producers, err := n.producers(ctx)
			if err != nil || len(n.Inputs) == 0 {
				return owner, err
			}
			for _, producer := range producers {
				if lineage := lineages[producer.run.ID]; lineage != owner {
					lenders[lineage], gated = true, gated || slices.Contains(producer.run.Gates, n.Name)
				}
			}
		}
		if !gated || len(lenders) > 1 {
			break
		}
		owner = slices.Collect(maps.Keys(lenders))[0]
	}
	return owner, nil
}

// addDeliveryNotes returns the output with what its delivery had to say.
func addDeliveryNotes(output *node.Output, delivered *node.Result) *node.Output {
	noted := *output
	noted.Notes = append(slices.Clip(noted.Notes), delivered.Notes...)
	return &noted
}
