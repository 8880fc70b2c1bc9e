package run

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/rs/zerolog"
	"github.com/runnel-etl/runnel/pkg/location"
	"github.com/runnel-etl/runnel/pkg/node"
)

// A view is checked against the store this often. The share per node keeps the
// rate of reads the same for a script of any size.
const (
	viewLifetime        = 5 * time.Second
	viewLifetimePerNode = 30 * time.Millisecond
	// idleViewLifetime is how long a daemon keeps a view that it no longer opens.
	idleViewLifetime = 2 * time.Minute
)

// view is what this process knows of a run. It holds only decisions, so it may
// lag but is never wrong, unless the store forgets: see stands.
type view struct {
	*header
	*definition
	engine *Engine
	// files is confined as the run is. Nothing is opened for a run in any other way.
	files   *location.Files
	logger  zerolog.Logger
	number  int
	program func() (*node.Program, error)
	log     *chain[Event]
	nodes   []*nodeView
	byName  map[string]*nodeView

	checked, reconciled atomic.Pointer[time.Time]
	settling            atomic.Bool
}

func (e *Engine) newView(h *header, number int, defined *definition) *view {
	v := &view{
		header: h, definition: defined, engine: e, number: number, log: e.newLog(h.ID), byName: map[string]*nodeView{},
		files:  e.filesOf(h.ID, defined),
		logger: e.log.With().Str("keyspace", h.Keyspace.Name).Int("run", number).Logger(),
	}
	v.checked.Store(new(time.Now()))
	v.program = sync.OnceValues(func() (*node.Program, error) {
		if defined.Refusal != "" {
			return nil, errors.New(defined.Refusal)
		}
		program, diagnostics := node.Compile(defined.Source, node.Options{Registry: e.options.Registry, Now: v.clock()})
		if program == nil {
			return nil, fmt.Errorf("the Runnel on %s cannot compile the run's script: %w", thisProcess().Host, diagnostics)
		}
		return program, nil
	})
	for i := range defined.Nodes {
		n := &nodeView{outline: &defined.Nodes[i], run: v, advancing: make(chan struct{}, 1)}
		for _, producer := range n.Inputs {
			if parent := v.byName[producer]; parent != nil && !slices.Contains(n.parents, parent) {
				n.parents, parent.children = append(n.parents, parent), append(parent.children, n)
			}
		}
		v.nodes, v.byName[n.Name] = append(v.nodes, n), n
	}
	return v
}

func (v *view) ref() Ref { return Ref{Keyspace: v.Keyspace.Name, Number: v.number} }

// find returns a run by its number, with its log up to date.
func (e *Engine) find(ctx context.Context, ref Ref) (*view, error) {
	ref, id, err := e.identify(ctx, ref)
	if err != nil {
		return nil, err
	}
	v, err := e.open(ctx, id)
	if errors.Is(err, ErrCollected) {
		return nil, fmt.Errorf("%s: %w", ref, ErrCollected)
	}
	return v, err
}

// identify returns a run's reference as the store spells it, and its id.
func (e *Engine) identify(ctx context.Context, ref Ref) (Ref, string, error) {
	k, err := e.keyspace(ctx, ref.Keyspace)
	if err != nil {
		return ref, "", err
	}
	id, err := e.runID(ctx, k, ref.Number)
	return Ref{k.Name, ref.Number}, id, err
}

// open returns a run by its id, with its log up to date.
func (e *Engine) open(ctx context.Context, id string) (*view, error) {
	v, cached := e.views.Get(id)
	if cached && v.dueForCheck() {
		var err error
		if cached, err = v.stands(ctx); err != nil {
			v.checked.Store(new(time.Time)) // It is still due.
			return nil, err
		}
	}
	if !cached {
		h, defined, err := e.loadDefinition(ctx, id)
		if err != nil {
			return nil, err
		}
		number, err := e.number(ctx, h)
		if err != nil {
			return nil, err
		}
		v = e.newView(h, number, defined)
		if other, raced, _ := e.views.PeekOrAdd(id, v); raced {
			v = other
		}
	}
	return v, v.refreshLog(ctx)
}

// evictIdleViews frees the programs of past runs, whose nodes may hold whole tables.
func (e *Engine) evictIdleViews() {
	for _, v := range e.views.Values() {
		if time.Since(*v.checked.Load()) > v.lifetime()+idleViewLifetime {
			e.views.Remove(v.ID)
		}
	}
}

func (v *view) lifetime() time.Duration {
	return viewLifetime + time.Duration(len(v.nodes))*viewLifetimePerNode
}

// dueForCheck is true for one caller in each lifetime.
func (v *view) dueForCheck() bool {
	checked := v.checked.Load()
	return time.Since(*checked) > v.lifetime() && v.checked.CompareAndSwap(checked, new(time.Now()))
}

// stands reports whether the store still holds all that the view does. If not,
// the view is discarded, so that this process comes to agree with the others.
func (v *view) stands(ctx context.Context) (bool, error) {
	known := v.log.snapshot().decisions()
	for _, n := range v.nodes {
		known = append(known, n.known().decisions()...)
	}
	owner, err := v.engine.runID(ctx, v.Keyspace, v.number)
	if errors.Is(err, ErrNotFound) || err == nil && owner != v.ID {
		err = errForgotten
	}
	if err == nil {
		err = sideBySide(v.engine, known, func(d decided) error { return d.check(ctx, v.engine) })
	}
	if errors.Is(err, errForgotten) {
		v.logger.Debug().Msg("the store no longer holds some decisions; reading the run again")
		v.engine.views.Remove(v.ID)
		return false, nil
	}
	return err == nil, err
}

// confirmed returns the view or, if that no longer stands, a new one.
func (v *view) confirmed(ctx context.Context) (*view, error) {
	if stands, err := v.stands(ctx); stands || err != nil {
		return v, err
	}
	return v.engine.open(ctx, v.ID)
}

func (v *view) refreshLog(ctx context.Context) error {
	if err := v.log.refresh(ctx); err != nil {
		return err
	}
	// Looking for the drop last shows that the log was not read while it was being erased.
	if err := v.engine.checkNotDropped(ctx, v.Keyspace); err != nil {
		return err
	}
	return v.checkNotRetired(v.events())
}

// frontier returns the nodes that have not ended though their parents have, as far as is known.
func (v *view) frontier() []*nodeView {
	var frontier []*nodeView
	for _, n := range v.nodes {
		if n.final() == nil && !slices.ContainsFunc(n.parents, func(parent *nodeView) bool { return parent.final() == nil }) {
			frontier = append(frontier, n)
		}
	}
	return frontier
}

// walk visits some nodes side by side, then the children of those that have ended, and so on.
func (v *view) walk(wave []*nodeView, visit func(*nodeView) error) (err error) {
	for len(wave) > 0 {
		if failed := sideBySide(v.engine, wave, visit); err == nil {
			err = failed
		}
		var next []*nodeView
		seen := map[*nodeView]bool{}
		for _, n := range wave {
			for _, child := range n.children {
				if n.final() != nil && !seen[child] {
					next, seen[child] = append(next, child), true
				}
			}
		}
		wave = next
	}
	return err
}

// refreshNodes reads every step decided since the last look.
func (v *view) refreshNodes(ctx context.Context) error {
	return v.walk(v.frontier(), func(n *nodeView) error { return n.refresh(ctx) })
}

func (v *view) node(name string) (*nodeView, error) {
	if n := v.byName[name]; n != nil {
		return n, nil
	}
	return nil, fmt.Errorf("node %q in %s: %w", name, v.ref(), ErrNotFound)
}

// openNode returns the first node of a run that matches, up to date, or nil.
// A run that has none is not brought into the cache.
func (e *Engine) openNode(ctx context.Context, id string, matches func(outline) bool) (*nodeView, error) {
	var defined *definition
	var err error
	if cached, found := e.views.Peek(id); found {
		defined = cached.definition
	} else if _, defined, err = e.loadDefinition(ctx, id); err != nil {
		return nil, err
	}
	position := slices.IndexFunc(defined.Nodes, matches)
	if position < 0 {
		return nil, nil
	}
	v, err := e.open(ctx, id)
	if err == nil {
		err = v.nodes[position].refresh(ctx)
	}
	if err != nil {
		return nil, err
	}
	return v.nodes[position], nil
}

func named(name string) func(outline) bool { return func(o outline) bool { return o.Name == name } }
