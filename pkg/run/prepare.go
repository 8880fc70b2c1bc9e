package run

import (
	"context"

	"github.com/runnel-etl/runnel/pkg/node"
	"github.com/runnel-etl/runnel/pkg/script"
)

// Prepared is a run that nobody knows of yet.
//
// It lets a caller tie a run to a decision of its own: Store the run, put its id
// in the decision, and then Launch or Discard it. If the caller dies after the
// decision, Engine.Trace starts the run.
type Prepared struct {
	engine  *Engine
	header  *header
	defined *definition
	program *node.Program
}

// Prepare checks a request as Start does, and writes nothing.
func (e *Engine) Prepare(ctx context.Context, request Request) (*Prepared, script.Diagnostics, error) {
	if err := checkRemark(request.User, request.Description); err != nil {
		return nil, nil, err
	}
	id, started := e.options.NewID(), now()
	source, program, diagnostics := e.compileToStore(ctx, request.Source, e.files.WithKeyring(id).Confined(request.Confinement), started)
	if program == nil {
		return nil, nil, diagnostics
	}
	defined, err := e.define(program, source, request)
	if err != nil {
		return nil, nil, err
	}
	p, err := e.newPrepared(ctx, id, request, defined)
	p.program, p.header.Started = program, started
	return p, diagnostics, err
}

// PrepareFailure returns a run whose start nodes fail at once for a reason, so that
// what could not start is listed, reported and re-run like any other failure.
// The request's script must hold no credentials.
func (e *Engine) PrepareFailure(ctx context.Context, request Request, reason string) (*Prepared, error) {
	defined := &definition{Source: request.Source, Sizing: request.Sizing, Confinement: request.Confinement, Refusal: storable(reason)}
	defined.StartNamed, defined.Only = len(request.Start) > 0, request.Only
	if loaded, _ := script.Load(request.Source); loaded != nil {
		defined.Recipients = loaded.Recipients
		starts := startNodes(loaded, request.Start)
		for _, n := range loaded.Nodes {
			if starts[n] {
				defined.Start, defined.Nodes = append(defined.Start, n.Name), append(defined.Nodes, outline{Name: n.Name, Table: n.Table.Value})
			}
		}
	}
	if len(defined.Nodes) == 0 {
		defined.Nodes = []outline{{Name: "script"}}
	}
	return e.newPrepared(ctx, e.options.NewID(), request, defined)
}

func (e *Engine) newPrepared(ctx context.Context, id string, request Request, defined *definition) (_ *Prepared, err error) {
	h := &header{ID: id, Script: storable(defined.Source.URL), User: request.User, Description: request.Description, Started: now()}
	h.Keyspace, err = e.keyspace(ctx, request.Keyspace)
	return &Prepared{engine: e, header: h, defined: defined}, err
}

// Program returns the compiled script, whose source is fit to be stored.
func (p *Prepared) Program() *node.Program { return p.program }

// Store writes the run's definition, and returns its id.
func (p *Prepared) Store(ctx context.Context) (string, error) {
	return p.header.ID, p.engine.storeDefinition(ctx, p.header, p.defined)
}

// Discard deletes a stored run whose id no decision holds.
func (p *Prepared) Discard(ctx context.Context) error {
	return p.engine.newView(p.header, 0, p.defined).discard(ctx)
}

// Launch numbers a stored run, and queues its first batches.
func (p *Prepared) Launch(ctx context.Context) (Summary, error) {
	e := p.engine
	number, err := e.number(ctx, p.header)
	if err != nil {
		return Summary{}, err
	}
	v := e.newView(p.header, number, p.defined)
	v.audit(ctx, p.header.startEvent())
	if p.program != nil {
		v.program = func() (*node.Program, error) { return p.program, nil }
	}
	e.views.Add(p.header.ID, v)
	v.launch(ctx)
	return v.summary(), nil
}
