package run

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/runnel-etl/runnel/pkg/suggest"
	"github.com/runnel-etl/runnel/pkg/table"
)

// StoredTable is one run's copy of a table, and the means to read it.
type StoredTable struct {
	Run     Ref
	Node    string
	Table   *table.Table
	Storage table.Storage
}

// Table finds a table by name. If ref.Number is 0, it takes the newest run that
// has finished writing the table and has not been stopped.
func (e *Engine) Table(ctx context.Context, ref Ref, name string) (*StoredTable, error) {
	if ref.Number != 0 {
		return e.tableOfRun(ctx, ref, name)
	}
	k, err := e.keyspace(ctx, ref.Keyspace)
	if err != nil {
		return nil, err
	}
	var found *StoredTable
	seen := map[string]bool{}
	err = e.eachRun(ctx, k, 0, func(id string, _ int) (bool, error) {
		n, err := e.openNode(ctx, id, func(o outline) bool {
			seen[o.Table] = true
			return o.Table == name
		})
		if n != nil && n.run.events().stop() == nil {
			found = n.storedTable()
		}
		return found == nil && err == nil, err
	})
	switch {
	case found != nil || err != nil:
		return found, err
	case seen[name]:
		return nil, fmt.Errorf("table %q in keyspace %s: %w: each run that writes it is unfinished, failed or stopped", name, k.Name, ErrNotFound)
	}
	return nil, unknownTable(name, "keyspace "+k.Name, seen)
}

func (e *Engine) tableOfRun(ctx context.Context, ref Ref, name string) (*StoredTable, error) {
	v, err := e.find(ctx, ref)
	if err != nil {
		return nil, err
	}
	seen := map[string]bool{}
	for _, n := range v.nodes {
		if seen[n.Table] = true; n.Table != name {
			continue
		}
		if err := n.refresh(ctx); err != nil {
			return nil, err
		}
		if found := n.storedTable(); found != nil {
			return found, nil
		}
		return nil, fmt.Errorf("table %q in %s: %w: the state of node %q is %s", name, v.ref(), ErrNotFound, n.Name, n.statusAt(n.known()).State)
	}
	return nil, unknownTable(name, v.ref().String(), seen)
}

func (n *nodeView) storedTable() *StoredTable {
	final := n.final()
	if final == nil || final.Output == nil || final.Output.Table == nil {
		return nil
	}
	return &StoredTable{Run: n.run.ref(), Node: n.Name, Table: final.Output.Table, Storage: n.run.engine.storage(n.run.Sizing)}
}

func unknownTable(name, place string, known map[string]bool) error {
	delete(known, "")
	err := fmt.Errorf("table %q in %s: %w", name, place, ErrNotFound)
	if hint := suggest.Hint(name, slices.Sorted(maps.Keys(known))); hint != "" {
		return fmt.Errorf("%w; %s", err, hint)
	}
	return err
}
