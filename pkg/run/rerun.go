package run

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/runnel-etl/runnel/pkg/location"
	"github.com/runnel-etl/runnel/pkg/node"
	"github.com/runnel-etl/runnel/pkg/script"
)

// maxDonors bounds how far back a re-run looks for batches to adopt.
const maxDonors = 32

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

// startRerun starts the run that an event names, and closes the gates of the follow-ups that fall with this one.
func (v *view) startRerun(ctx context.Context, supersession *Event) (*view, error) {
	heir, err := v.engine.startHeir(ctx, supersession.RunID)
	if isForgotten(err) {
		return nil, cmp.Or(v.reinstate(ctx, supersession), err)
	}
	if err != nil || v.Root != "" {
		return heir, err
	}
	f, err := v.family(ctx)
	for i := 1; err == nil && i < len(f.members); i++ {
		member := f.members[i]
		err = member.record(ctx, func(log events) (*Event, error) {
			if log.supersession() != nil || member.Root != v.ID {
				return nil, nil
			}
			return &Event{Kind: EventSupersede, Actor: supersession.Actor, RunID: heir.ID, Reader: heir.number}, nil
		})
	}
	return heir, err
}

func (v *view) reinstate(ctx context.Context, supersession *Event) error {
	return v.record(ctx, func(log events) (*Event, error) {
		if log.supersession() != supersession {
			return nil, nil
		}
		return &Event{Kind: EventReinstate}, nil
	})
}

func (v *view) checkEnded(log events) error {
	switch superseded := v.superseded(log); {
	case superseded != "":
		return fmt.Errorf("%w: %s, which is the one to re-run or resume", ErrConflict, superseded)
	case log.stop() == nil && log.end() == nil || v.publishing():
		return fmt.Errorf("%w: run %d is running; wait for it or stop it first", ErrConflict, v.number)
	}
	return nil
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

// vet gives Check the script as it was written. Once its credentials are out, nothing tells where its parameters were.
// It fetches into source the files that the script refers to, so that what is stored is what was checked.
func (r *RerunRequest) vet(ctx context.Context, parent *view, source *script.Source, files *location.Files) error {
	if r.Check == nil {
		return nil
	}
	e := parent.engine
	source.Attachments = maps.Clone(source.Attachments)
	program, diagnostics := Compile(ctx, source, e.options.Registry, files, e.datasets.Schema, parent.clock())
	if program == nil {
		return diagnostics
	}
	return r.Check(program)
}

// correct returns a copy of a stored script with the request's corrections.
func (r *RerunRequest) correct(stored *script.Source) (*script.Source, error) {
	source := *stored
	source.Parameters = map[string]any{}
	maps.Copy(source.Parameters, stored.Parameters)
	switch {
	case r.Script != nil:
		source.URL, source.Text, source.Substituted, source.Attachments = r.Script.URL, r.Script.Text, r.Script.Substituted, r.Script.Attachments
		maps.Copy(source.Parameters, r.Script.Parameters)
	case stored.Substituted && len(r.Parameters) > 0:
		return nil, fmt.Errorf("%w: the run stored its script with the parameters filled in, to leave out credentials; give the script again too", ErrInvalid)
	case r.Changed:
		source.Attachments = maps.Clone(stored.Attachments)
		maps.DeleteFunc(source.Attachments, func(key, _ string) bool { return !strings.HasPrefix(key, node.FindingPrefix) })
	}
	maps.Copy(source.Parameters, r.Parameters)
	return &source, nil
}

func (r *RerunRequest) check(parent, heir *view) error {
	if r.Node == "" {
		if r.Batch != nil {
			return fmt.Errorf("%w: a batch is named together with its node", ErrInvalid)
		}
		return nil
	}
	if _, err := heir.node(r.Node); err != nil {
		return fmt.Errorf("%w: %s has no node %q", ErrInvalid, parent.ref(), r.Node)
	}
	batches := 0
	if earlier := parent.byName[r.Node]; earlier != nil {
		stages := earlier.stages()
		if main := slices.IndexFunc(stages, func(s *stage) bool { return !s.Stage.Auxiliary }); main >= 0 {
			batches = len(stages[main].Stage.Batches)
		}
	}
	if r.Batch != nil && (*r.Batch < 0 || *r.Batch >= batches) {
		return fmt.Errorf("%w: node %q has %d batches in %s, numbered from 0", ErrInvalid, r.Node, batches, parent.ref())
	}
	return nil
}

// checkCorrector keeps whoever may not approve a gate from changing what its approval set going.
func (r *RerunRequest) checkCorrector(ctx context.Context, parent *view) error {
	if parent.Follows == nil || r.Script == nil && len(r.Parameters) == 0 {
		return nil
	}
	gated, err := parent.engine.open(ctx, parent.Follows.ID)
	if err != nil {
		return err
	}
	program, err := gated.program()
	if err != nil {
		return err
	}
	barred := slices.ContainsFunc(parent.nodes, func(n *nodeView) bool { return barsStarter(program.Script.Node(n.Name)) })
	if barred && isAmong(r.User, gated.starters()) {
		return fmt.Errorf("%w: run %d is behind a gate that %s may not approve; have someone else correct it, or re-run run %d for a new approval",
			ErrForbidden, parent.number, strings.Join(gated.starters(), " or "), gated.number)
	}
	return nil
}

// redefine returns what the run would have been with another script.
func (v *view) redefine(program *node.Program, source *script.Source) (*definition, error) {
	if v.Follows == nil {
		return v.engine.define(program, source, Request{Start: v.askedStart(), Only: v.Only, Sizing: v.Sizing})
	}
	earlier, err := v.program()
	if err != nil {
		return nil, err
	}
	defined := &definition{Source: source, Sizing: v.Sizing}
	runs, outside := map[*script.Node]bool{}, map[*script.Node]bool{}
	for _, n := range program.Script.Nodes {
		_, isRead := v.Reads[n.Name]
		was, compiled, follows := earlier.Node(n.Name), program.Node(n.Name), hasInput(n, runs)
		switch {
		case v.byName[n.Name] != nil || was == nil && follows && !n.Manual && !hasInput(n, outside):
			if runs[n], defined.Nodes = true, append(defined.Nodes, v.engine.outline(compiled)); !follows {
				defined.Start = append(defined.Start, n.Name)
			}
		case follows && n.Manual && (was == nil || slices.Contains(v.Gates, n.Name)):
			defined.addGate(n)
		case !follows && !hasInput(n, outside) && v.leadsHere(n) && (was == nil || was.Digest != compiled.Digest || !slices.Equal(was.URLs, compiled.URLs)):
			return nil, fmt.Errorf("%w: node %q has changed, but comes before gate %q; re-run run %d instead", ErrInvalid, n.Name, v.Follows.Gate, v.Follows.Number)
		}
		outside[n] = !runs[n] && !isRead && (follows || hasInput(n, outside))
	}
	return defined, nil
}

// leadsHere reports whether one of the run's nodes descends from a node.
func (v *view) leadsHere(n *script.Node) bool {
	seen := map[*script.Node]bool{}
	for open := []*script.Node{n}; len(open) > 0; open = open[1:] {
		for _, child := range open[0].Children {
			if v.byName[child.Name] != nil {
				return true
			}
			if !seen[child] {
				seen[child], open = true, append(open, child)
			}
		}
	}
	return false
}

// bequeath returns what a re-run takes over from this run and its follow-ups.
func (v *view) bequeath(ctx context.Context, redo Redo) (inheritance, error) {
	left := inheritance{Now: v.clock(), Starters: v.starters(), Waived: v.Waived, Redo: redo, Reads: v.readings(), Approvals: map[string]Approval{}}
	f, err := v.family(ctx)
	if err != nil {
		return left, err
	}
	if reason := f.superseded(v); reason != "" {
		return left, fmt.Errorf("%w: %s", ErrConflict, reason)
	}
	if redo.Changed && v.Follows != nil {
		return left, fmt.Errorf("%w: run %d works on approved tables; re-run run %d to take in changed files", ErrInvalid, v.number, f.root.number)
	}
	left.Donors = []string{v.ID}
	for _, member := range slices.Backward(f.members) {
		if v.Root == "" && member.Root == v.ID && member.summary().State == Running {
			return left, fmt.Errorf("%w: run %d, which follows run %d, is running; wait for it or stop it first", ErrConflict, member.number, v.number)
		}
		maps.Copy(left.Approvals, member.approvals(member.events()))
		if member.ID != v.ID {
			left.Donors = append(left.Donors, member.ID)
		}
	}
	left.Donors = append(left.Donors, v.Donors...)
	left.Donors = left.Donors[:min(len(left.Donors), maxDonors)]
	for _, name := range slices.Sorted(maps.Keys(left.Reads)) {
		if left.Reads[name], err = f.renew(ctx, left.Reads[name]); err != nil {
			return left, err
		}
	}
	return left, nil
}

// renew turns a reading of a follow-up that was re-run into one of its re-run, and refuses any other superseded run.
func (f *family) renew(ctx context.Context, reading Reading) (Reading, error) {
	other, err := f.root.engine.open(ctx, reading.RunID)
	if errors.Is(err, ErrNotFound) {
		return reading, nil // The node that reads it will say so.
	}
	if err != nil {
		return reading, err
	}
	if reason := other.superseded(other.events()); reason != "" && other.Root != f.root.ID {
		return reading, fmt.Errorf("%w: the run reads run %d, but %s", ErrConflict, other.number, reason)
	}
	if other, err = f.inPlaceOf(ctx, other.ID); err == nil {
		reading.RunID, reading.Run = other.ID, other.number
	}
	return reading, err
}
