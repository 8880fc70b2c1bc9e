package run

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/runnel-etl/runnel/pkg/dataset"
	"github.com/runnel-etl/runnel/pkg/node"
)

// intake is what a stage was planned to take from a dataset or a stream. A re-run keeps such a stage.
type intake struct {
	// Cursor is where an incremental source began.
	Cursor *dataset.Cursor `json:"cursor,omitempty"`
	// Dataset and Version are what the stage reads, if that is a dataset.
	Dataset string `json:"dataset,omitempty"`
	Version int    `json:"version,omitempty"`
}

// datasetAccess is node.Datasets, for one replay of a plan or for one attempt.
type datasetAccess struct {
	*nodeView
	intake intake
}

func (a *datasetAccess) Catalog() *dataset.Catalog { return a.run.engine.datasets }

func (a *datasetAccess) Cursor(ctx context.Context) (json.RawMessage, error) {
	compiled, err := a.compiled()
	if err != nil {
		return nil, err
	}
	if compiled.Intake == nil {
		return nil, errors.New("the node asks for its cursor, but is not an incremental source")
	}
	program, err := a.run.program()
	if err != nil {
		return nil, err
	}
	cursor, err := a.run.engine.cursor(ctx, a.run.Keyspace, program, compiled.Intake)
	a.intake.Cursor = &cursor
	return cursor.Position, err
}

func (a *datasetAccess) Read(ctx context.Context, version *dataset.Version) error {
	a.intake.Dataset, a.intake.Version = version.Dataset, version.Number
	return a.hold(ctx, version.Dataset, version.Number, false)
}

func (a *datasetAccess) Borrow(ctx context.Context, version *dataset.Version) error {
	return a.hold(ctx, version.Dataset, version.Number, true)
}

func (n *nodeView) hold(ctx context.Context, name string, version int, working bool) error {
	v := n.run
	if v.number == 0 || version == 0 { // A forecast has no number, and reads no chunk.
		return nil
	}
	return v.engine.datasets.Hold(ctx, name, dataset.Hold{
		Version: version, Holder: fmt.Sprintf("%s, node %q (%s)", v.ref(), n.Name, v.ID),
		Run: &dataset.RunHolder{ID: v.ID, Keyspace: v.Keyspace.Name, Life: v.Keyspace.Life, Working: working},
	})
}

// keptIntake returns the donor's plan that a re-run takes in place of the next one, or nil.
// It so reads the rows that its parent read, unless it was asked to read again or has another source.
func (n *nodeView) keptIntake(steps []*step, donors []*nodeView) *plan {
	compiled, err := n.compiled()
	if err != nil || n.run.Redo.Node == n.Name && n.run.Redo.Batch == nil || n.run.Redo.Changed && compiled.Intake == nil {
		return nil
	}
	for _, donor := range donors {
		stages := donor.stages()
		if len(stages) < len(steps) || stages[len(steps)-1].Intake == nil {
			continue
		}
		earlier := stages[len(steps)-1].plan
		same := donor.Digest == n.Digest
		if cursor := earlier.Intake.Cursor; cursor != nil {
			same = compiled.Intake != nil && compiled.Intake.Cursor.Source == cursor.Source
		}
		if same {
			return &plan{Stage: earlier.Stage, Intake: earlier.Intake}
		}
		break
	}
	return nil
}

// intake returns what the node was planned to take, which is zero for most.
func (n *nodeView) intake() intake {
	for _, s := range n.known().values() {
		if s.Plan != nil && s.Plan.Intake != nil {
			return *s.Plan.Intake
		}
	}
	return intake{}
}

// move returns how far the node has read, if it is an incremental source that has. The program is that of the run which makes the move.
func (n *nodeView) move(program *node.Program) (dataset.Move, bool) {
	from, output := n.intake().Cursor, n.output()
	if from == nil || output == nil || output.Cursor == nil {
		return dataset.Move{}, false
	}
	return dataset.Move{Cursor: *from, To: output.Cursor, By: node.Detail(moverOf(program.Script))}, true
}

// moveOwnCursors moves those that no dataset keeps, once the run has succeeded.
func (v *view) moveOwnCursors(ctx context.Context) error {
	if !slices.ContainsFunc(v.nodes, func(n *nodeView) bool { return n.MovesCursors }) || v.Only || v.outcome() != Succeeded || v.events().stop() != nil || v.events().end() != nil {
		return nil
	}
	program, err := v.program()
	if err != nil {
		return err
	}
	seen := map[*nodeView]bool{}
	for _, n := range v.nodes {
		if !n.MovesCursors {
			continue
		}
		ancestry, err := n.ancestry(ctx)
		if err != nil {
			return err
		}
		for _, source := range ancestry {
			move, found := source.move(program)
			if compiled := program.Node(source.Name); !found || seen[source] || compiled == nil || !keepsOwnCursor(compiled) {
				continue
			}
			seen[source] = true
			// A conflict means that this was done before, or that another run has read on from the same place.
			_, err := v.engine.datasets.Commit(ctx, dataset.Change{Dataset: cursorsOf(v.Keyspace), Operation: dataset.Append, Moves: []dataset.Move{move}})
			if err != nil && !errors.Is(err, dataset.ErrConflict) {
				return err
			}
		}
	}
	return nil
}

func keepsOwnCursor(n *node.Compiled) bool { return n.Intake != nil && n.Intake.Writer == nil }
