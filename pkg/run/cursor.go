package run

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/runnel-etl/runnel/pkg/dataset"
	"github.com/runnel-etl/runnel/pkg/location"
	"github.com/runnel-etl/runnel/pkg/node"
	"github.com/runnel-etl/runnel/pkg/script"
)

// The parameters in which a schedule gives a script its period. Runs that differ only in these share their cursors.
const (
	PeriodParameter      = "period"
	PeriodStartParameter = "period_start"
	PeriodEndParameter   = "period_end"
)

// cursorsOf names the unlisted dataset that keeps the cursors which move with no other.
func cursorsOf(k keyspace) string { return "~" + k.String() }

// cursor returns where a source stands. Unless the script names the cursor, it refuses one that may be
// another job's, and one that only seems new since its node or script was renamed.
func (e *Engine) cursor(ctx context.Context, k keyspace, program *node.Program, source *node.Intake) (dataset.Cursor, error) {
	cursor, keeper, taker := source.Cursor, cursorsOf(k), "keyspace "+k.Name
	if source.Writer != nil {
		keeper, taker = source.Writer.Dataset, fmt.Sprintf("dataset %q", source.Writer.Dataset)
	}
	head, err := e.datasets.Head(ctx, keeper)
	if err != nil {
		return cursor, err
	}
	stored := head.Cursor(cursor)
	if cursor.Position = stored.Position; source.Named {
		return cursor, nil
	}
	if cursor.Position != nil {
		return cursor, checkMover(stored, moverOf(program.Script), taker)
	}
	for _, other := range head.Cursors {
		if other.Source == cursor.Source && !hasCursor(program, source.Writer, other) {
			return cursor, fmt.Errorf("%s has taken rows from %s already, with the cursor %q: "+
				"set cursor to that name to go on from there, or to a new one to take all the rows again", taker, cursor.Source, other.Name)
		}
	}
	return cursor, nil
}

// hasCursor reports whether a cursor is that of a source which feeds a writer or, for nil, feeds none.
func hasCursor(program *node.Program, writer *node.Compiled, cursor dataset.Cursor) bool {
	return slices.ContainsFunc(program.Script.Nodes, func(n *script.Node) bool {
		source := program.Node(n.Name).Intake
		return source != nil && source.Writer == writer && source.Cursor.Source == cursor.Source && source.Cursor.Name == cursor.Name
	})
}

// mover is what a cursor keeps of the run that last moved it, to tell that job's next run from another job's.
type mover struct {
	// Script is a URL, and Text a hash. An edit changes one, and a move the other.
	Script string `json:"script"`
	Text   string `json:"text"`
	// Given and Defaults have a hash of each parameter's value, by where that came from.
	Given    map[string]string `json:"given,omitempty"`
	Defaults map[string]string `json:"defaults,omitempty"`
}

func moverOf(loaded *script.Script) mover {
	hash := func(texts ...string) string { return hashOf(texts...)[:12] } // Every version of the dataset repeats them.
	source := loaded.Source
	url, _ := location.Resolve(source.Directory, source.URL)
	m := mover{
		Script: storable(cmp.Or(url, source.URL)), Text: hash(strings.Fields(source.Text)...), // Line ends differ between machines.
		Given: map[string]string{}, Defaults: map[string]string{},
	}
	for name, value := range loaded.Arguments() {
		switch {
		case name == PeriodParameter || name == PeriodStartParameter || name == PeriodEndParameter:
		case source.Parameters[name] != nil:
			m.Given[name] = hash(value)
		default:
			m.Defaults[name] = hash(value)
		}
	}
	return m
}

// checkMover refuses to go on from where what may be another job has left a cursor.
func checkMover(cursor dataset.Cursor, next mover, taker string) error {
	if cursor.MovedBy == nil {
		return nil
	}
	var last mover
	if err := json.Unmarshal(cursor.MovedBy, &last); err != nil {
		return fmt.Errorf("read the cursor %q: %w", cursor.Name, err)
	}
	var other, own string
	if name := cmp.Or(last.contradicts(next), next.contradicts(last)); name != "" {
		other, own = fmt.Sprintf("a run with another value of the parameter %q", name), `"{`+name+`}"`
	} else if last.Script != next.Script && last.Text != next.Text {
		other, own = "another script of the same name, "+last.Script, "a new name"
	} else {
		return nil
	}
	return fmt.Errorf("%s last took rows from %s in %s, and this run would skip those: "+
		"set cursor to %q to go on from there, or to %s to take all the rows with a cursor of its own", taker, cursor.Source, other, cursor.Name, own)
}

// contradicts names a parameter that m was given, and that has another value in other, or returns "".
// A parameter that is added or removed, or whose default changes, is only an edit.
func (m mover) contradicts(other mover) string {
	for _, name := range slices.Sorted(maps.Keys(m.Given)) {
		if value := cmp.Or(other.Given[name], other.Defaults[name]); value != "" && value != m.Given[name] {
			return name
		}
	}
	return ""
}
