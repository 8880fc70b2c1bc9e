package run

import (
	"context"
	"fmt"

	"github.com/runnel-etl/runnel/pkg/dataset"
)

// Datasets returns the catalogue of the engine's store.
func (e *Engine) Datasets() *dataset.Catalog { return e.datasets }

// WriterProgress is the engine's dataset.Writers.
func (e *Engine) WriterProgress(ctx context.Context, runID, nodeName string) (dataset.Progress, error) {
	v, err := e.open(ctx, runID)
	if err == nil {
		err = v.refreshNodes(ctx)
	}
	if err != nil {
		return dataset.Ended, unlessNotFound(err)
	}
	n, err := v.node(nodeName)
	if err != nil {
		return dataset.Ended, err
	}
	switch final := n.final(); {
	case final == nil && v.events().stop() == nil:
		return dataset.Working, nil
	case final == nil || final.Failure != "":
		return dataset.GaveUp, nil
	}
	return dataset.Ended, nil
}

// RollBackDataset makes a new version of a dataset with the rows and cursors of an earlier one.
func (e *Engine) RollBackDataset(ctx context.Context, name string, version int, by Actor) (dataset.Revision, error) {
	return e.changeDataset(ctx, by, func(writer dataset.Writer) (*dataset.Version, error) {
		return e.datasets.Rollback(ctx, name, version, writer)
	})
}

// DropDataset ends a dataset. A collection frees its chunks, and until then it can be rolled back.
func (e *Engine) DropDataset(ctx context.Context, name string, by Actor) (dataset.Revision, error) {
	return e.changeDataset(ctx, by, func(writer dataset.Writer) (*dataset.Version, error) { return e.datasets.Drop(ctx, name, writer) })
}

func (e *Engine) changeDataset(ctx context.Context, by Actor, change func(dataset.Writer) (*dataset.Version, error)) (dataset.Revision, error) {
	if err := checkRemark(by.User, by.Comment); err != nil {
		return dataset.Revision{}, err
	}
	made, err := change(dataset.Writer{User: by.User, Comment: storable(by.Comment)})
	if err != nil {
		return dataset.Revision{}, err
	}
	detail := fmt.Sprintf("dataset %s, version %d", made.Dataset, made.Number)
	return made.Revision(), e.Audit(ctx, AuditEntry{At: made.At, Action: string(made.Operation) + " dataset", Actor: by, Detail: detail})
}

// collectDatasets applies a request's rule to the versions of datasets, unless it is about only a keyspace.
func (e *Engine) collectDatasets(ctx context.Context, request CollectRequest) ([]dataset.Collected, error) {
	if request.Keyspace != "" && len(request.Datasets) == 0 {
		return nil, nil
	}
	isOver := func(ctx context.Context, holder dataset.RunHolder) bool {
		if holder.Working {
			if log, err := e.readLog(ctx, holder.ID); err == nil && log.end() != nil {
				return true
			}
		}
		return e.isErased(ctx, keyspace{Name: holder.Keyspace, Life: holder.Life}, holder.ID)
	}
	return e.datasets.Collect(ctx, dataset.Rule{
		Only: request.Datasets, Keep: request.Keep, OlderThan: request.OlderThan, Grace: request.Grace, DryRun: request.DryRun, IsOver: isOver,
	})
}
