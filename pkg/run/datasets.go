package run

import (
	"context"
	"fmt"

	"github.com/runnel-etl/runnel/pkg/dataset"
	"github.com/runnel-etl/runnel/pkg/node"
)

// Datasets returns the catalogue of the engine's store.
func (e *Engine) Datasets() *dataset.Catalog { return e.datasets }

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

// collectDatasets applies a request's rule to the versions of datasets, unless it is about one keyspace.
func (e *Engine) collectDatasets(ctx context.Context, request CollectRequest) ([]dataset.Collected, error) {
	if request.Keyspace != "" {
		return nil, nil
	}
	isOver := func(ctx context.Context, holder dataset.RunHolder) bool {
		if holder.Working {
			if log := e.newLog(holder.ID); log.refresh(ctx) == nil && events(log.snapshot().values()).end() != nil {
				return true
			}
		}
		return e.isErased(ctx, keyspace{Name: holder.Keyspace, Life: holder.Life}, holder.ID)
	}
	return e.datasets.Collect(ctx, dataset.Rule{Keep: request.Keep, OlderThan: request.OlderThan, Grace: request.Grace, DryRun: request.DryRun, IsOver: isOver})
}

// HasNew reports whether a run started with this request would find anything new. It starts
// none and writes nothing. A script without incremental sources always would. The error may
// be the script.Diagnostics of a script with mistakes.
func (e *Engine) HasNew(ctx context.Context, request Request) (bool, error) {
	files := e.files.WithKeyring(e.options.NewID()).Confined(request.Confinement)
	_, program, diagnostics := e.compileToStore(ctx, request.Source, files, now())
	if program == nil {
		return false, diagnostics
	}
	affected, _, err := program.Script.Affected(request.Start)
	if err != nil {
		return false, fmt.Errorf("%w: %w", ErrInvalid, err)
	}
	k, err := e.keyspace(ctx, request.Keyspace)
	if err != nil {
		return false, err
	}
	asked := false
	for _, n := range affected {
		source := program.Node(n.Name)
		if source.Intake == nil {
			continue
		}
		cursor, err := e.cursor(ctx, k, source.Intake)
		if err == nil {
			asked, err = source.HasNew(ctx, node.Poll{Cursor: cursor.Position, Files: files, Catalog: e.datasets})
		}
		if err != nil {
			return false, fmt.Errorf("node %q: %w", n.Name, err)
		}
		if asked {
			return true, nil
		}
		asked = true
	}
	return !asked, nil
}
