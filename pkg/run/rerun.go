package run

import (
	"cmp"
	"context"
	"fmt"
	"maps"

	"github.com/runnel-etl/runnel/pkg/location"
	"github.com/runnel-etl/runnel/pkg/node"
	"github.com/runnel-etl/runnel/pkg/script"
)

// Redo says what a re-run does again, besides all that did not finish.
type Redo struct {
	// Changed takes in the source files, code and criteria that were edited, added or removed.
	Changed bool `json:"changed,omitempty"`
	// Node has all its batches done again or, with Batch, that one of its main stage.
	Node  string `json:"node,omitempty"`
	Batch *int   `json:"batch,omitempty"`
}

// RerunRequest asks for a corrected run.
type RerunRequest struct {
	Run Ref
	Redo
	// Script, unless nil, replaces the script. Its relative paths resolve as the first one's did.
	Script *script.Source
	// Parameters are set over those that the run had.
	Parameters map[string]any
	// Confinement, unless nil, replaces the run's own.
	Confinement *location.Confinement
	// Check, unless nil, may refuse the corrected script before anything is stored.
	Check func(*node.Program) error
	Actor
}

// Rerun starts a run that supersedes one which has ended. It adopts every batch
// whose node and input are unchanged, and keeps the parent's value of time.Now().
// It returns what PlanRerun does, as far as the source files go.
//
// It refuses with ErrConflict a run that is running or superseded, a file that has changed and would
// have to be read unless the request asks for changes, and sources that a sound run had and this one lacks.
func (e *Engine) Rerun(ctx context.Context, request RerunRequest) (Summary, *Forecast, error) {
	parent, heir, forecast, err := e.draftRerun(ctx, request)
	if err != nil {
		return Summary{}, nil, err
	}
	if err := heir.foresee(ctx, forecast, func(n *nodeView) bool { return len(n.Inputs) == 0 }); err != nil {
		return Summary{}, nil, err
	}
	if err := parent.checkNotDoomed(forecast); err != nil {
		return Summary{}, nil, err
	}
	err = parent.beget(ctx, func(log events) (*Event, *view, error) {
		if logged := log.supersession(); logged != nil && logged.RunID == heir.ID {
			return nil, nil, nil
		}
		return &Event{Kind: EventSupersede, Actor: request.Actor, Node: request.Node}, heir, parent.checkEnded(log)
	})
	if err != nil {
		return Summary{}, nil, err
	}
	logged, _ := parent.events().find(func(event *Event) bool { return event.RunID == heir.ID })
	started, err := parent.startRerun(ctx, logged)
	if err != nil {
		return Summary{}, nil, fmt.Errorf("run %d is superseded, but its re-run has yet to start: %w", parent.number, err)
	}
	started.launch(ctx)
	parent.tidyUp(ctx)
	return started.summary(), forecast, nil
}

// checkNotDoomed keeps a slip, such as a mistyped folder, from closing the gates of a run that is sound.
func (v *view) checkNotDoomed(forecast *Forecast) error {
	for _, foreseen := range forecast.Nodes {
		if was := v.byName[foreseen.Name]; foreseen.Prospect == Fails && was != nil && was.output() != nil && v.outcome() != Failed && !foreseen.byCheck {
			return fmt.Errorf("%w: node %q would fail, so run %d is left as it is: %s", ErrConflict, foreseen.Name, v.number, foreseen.Reason)
		}
	}
	return nil
}

// PlanRerun says what Rerun would do, or refuses as it would. It lists a node that would fail, and writes nothing.
func (e *Engine) PlanRerun(ctx context.Context, request RerunRequest) (*Forecast, error) {
	_, heir, forecast, err := e.draftRerun(ctx, request)
	if err != nil {
		return nil, err
	}
	return forecast, heir.foresee(ctx, forecast, func(*nodeView) bool { return true })
}

// draftRerun returns the run to supersede, and its heir, which is not stored and has no number.
func (e *Engine) draftRerun(ctx context.Context, request RerunRequest) (parent, heir *view, _ *Forecast, err error) {
	if parent, err = e.findToControl(ctx, request.Run, request.Actor); err != nil {
		return nil, nil, nil, err
	}
	if err := cmp.Or(parent.checkMayBeget(), parent.refreshNodes(ctx), parent.checkEnded(parent.events())); err != nil {
		return nil, nil, nil, err
	}
	source, err := request.correct(parent.Source)
	if err != nil {
		return nil, nil, nil, err
	}
	confinement := cmp.Or(request.Confinement, parent.Confinement)
	id := e.options.NewID()
	keyring := parent.keyring()
	if request.Script != nil || len(request.Parameters) > 0 {
		keyring = id // A corrected script could put the first one's credentials to any use.
	}
	files := e.files.WithKeyring(keyring).Confined(confinement)
	if err := request.vet(ctx, parent, source, files); err != nil {
		return nil, nil, nil, err
	}
	source, program, diagnostics := e.compileToStore(ctx, source, files, parent.clock())
	if program == nil {
		return nil, nil, nil, diagnostics
	}
	defined, err := parent.redefine(program, source)
	if err == nil {
		defined.Confinement, defined.Recipients = confinement, program.Script.Recipients
		defined.inheritance, err = parent.bequeath(ctx, request.Redo)
		defined.Keyring = keyring
	}
	if err != nil {
		return nil, nil, nil, err
	}
	h := &header{
		ID: id, Keyspace: parent.Keyspace, Script: storable(source.URL), User: request.User, Description: request.Comment, Started: now(),
		kinship: kinship{Root: parent.Root, Follows: parent.Follows, Parent: &relative{ID: parent.ID, Number: parent.number}},
	}
	if h.After, err = e.last(ctx, h.Keyspace.numbers()); err != nil {
		return nil, nil, nil, err
	}
	heir = e.newView(h, 0, defined)
	heir.program = func() (*node.Program, error) { return program, nil }
	maps.DeleteFunc(heir.Reads, func(name string, _ Reading) bool { return heir.byName[name] != nil })
	forecast := &Forecast{Parent: parent.ref(), Warnings: diagnostics}
	if request.Script == nil {
		heir.noteEdits(ctx, parent.Source, forecast)
	}
	return parent, heir, forecast, cmp.Or(request.check(parent, heir), request.checkCorrector(ctx, parent))
}
