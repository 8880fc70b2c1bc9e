package run

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/runnel-etl/runnel/internal/suggest"
	"github.com/runnel-etl/runnel/pkg/inspect"
)

// StoredTable is one run's copy of a table, and the means to read it.
type StoredTable struct {
	Run  Ref
	Node string
	inspect.Source
}

// Table finds a table by name, such as "bank" or "bank.rejects", even if it failed a check. If ref.Number is 0, it takes the newest run that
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
			_, writes := o.sideNamed(name, seen)
			return writes
		})
		if n != nil && n.run.events().stop() == nil && n.output() != nil {
			side, _ := n.sideNamed(name, seen)
			found = n.storedSide(side)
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

// EarlierTable returns the copy to compare a run's table with: that of the run
// with a number or, for 0, of the newest run before later that has one.
func (e *Engine) EarlierTable(ctx context.Context, later Ref, name string, number int) (found *StoredTable, err error) {
	if number != 0 {
		return e.tableOfRun(ctx, Ref{later.Keyspace, number}, name)
	}
	k, err := e.keyspace(ctx, later.Keyspace)
	if err != nil {
		return nil, err
	}
	err = e.eachRun(ctx, k, later.Number, func(_ string, number int) (_ bool, err error) {
		found, err = e.tableOfRun(ctx, Ref{k.Name, number}, name)
		return false, err
	})
	if found == nil && err == nil {
		err = fmt.Errorf("there is nothing to compare with: table %q in a run before %s: %w", name, later, ErrNotFound)
	}
	return found, err
}

func (e *Engine) tableOfRun(ctx context.Context, ref Ref, name string) (*StoredTable, error) {
	v, err := e.find(ctx, ref)
	if err != nil {
		return nil, err
	}
	seen := map[string]bool{}
	for _, n := range v.nodes {
		side, writes := n.sideNamed(name, seen)
		if !writes {
			continue
		}
		if err := n.refresh(ctx); err != nil {
			return nil, err
		}
		if found := n.storedSide(side); found != nil {
			return found, nil
		}
		return nil, fmt.Errorf("table %q in %s: %w: the state of node %q is %s", name, v.ref(), ErrNotFound, n.Name, n.statusAt(n.known()).State)
	}
	return nil, unknownTable(name, v.ref().String(), seen)
}

// tableName returns the name of the node's side table or, for "", of its own.
// The side tables of a node that writes files go by the node's name.
func (o *outline) tableName(side string) string {
	if side == "" {
		return o.Table
	}
	return cmp.Or(o.Table, o.Name) + "." + side
}

// sideNamed returns which of the node's tables has a name, and notes the names of the others.
func (o *outline) sideNamed(name string, seen map[string]bool) (side string, found bool) {
	for _, side := range append([]string{""}, o.Sides...) {
		if seen[o.tableName(side)] = true; o.tableName(side) == name {
			return side, true
		}
	}
	return "", false
}

// storedTable returns the node's own table if others may read it, or nil.
func (n *nodeView) storedTable() *StoredTable {
	if n.output() == nil {
		return nil
	}
	return n.storedSide("")
}

func (n *nodeView) storedSide(side string) *StoredTable {
	final := n.final()
	if final == nil || final.result() == nil || final.result().TableOf(side) == nil {
		return nil
	}
	source := inspect.Source{Table: final.result().TableOf(side), Storage: n.run.engine.storage(n.run.Sizing)}
	return &StoredTable{Run: n.run.ref(), Node: n.Name, Source: source}
}

func unknownTable(name, place string, known map[string]bool) error {
	delete(known, "")
	err := fmt.Errorf("table %q in %s: %w", name, place, ErrNotFound)
	if hint := suggest.Hint(name, slices.Sorted(maps.Keys(known))); hint != "" {
		return fmt.Errorf("%w; %s", err, hint)
	}
	return err
}
