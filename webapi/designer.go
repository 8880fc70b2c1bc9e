package webapi

import (
	"context"
	"errors"
	"net/http"
	"slices"
	"sync"
	"time"

	"github.com/runnel-etl/runnel/internal/manual"
	"github.com/runnel-etl/runnel/internal/preview"
	"github.com/runnel-etl/runnel/pkg/column"
	"github.com/runnel-etl/runnel/pkg/location"
	"github.com/runnel-etl/runnel/pkg/node"
	"github.com/runnel-etl/runnel/pkg/run"
	"github.com/runnel-etl/runnel/pkg/script"
	"github.com/runnel-etl/runnel/webapi/token"
)

// previewTimeout bounds a preview, which runs in the server's own process.
const previewTimeout = 20 * time.Second

// Outline is what is known of a script that is being written, mistakes and all.
type Outline struct {
	Validation
	Nodes      []NodeOutline   `json:"nodes"`
	Parameters []FormParameter `json:"parameters"`
	Keyspace   string          `json:"keyspace" doc:"The keyspace that the toolbelt would choose."`
}

// NodeOutline is the columns of one node, as far as mistakes leave them known.
type NodeOutline struct {
	Name    string                   `json:"name"`
	Columns column.Schema            `json:"columns"`
	Sides   []string                 `json:"sides,omitempty" doc:"The names of its side tables."`
	Aliases map[string]column.Schema `json:"aliases,omitempty" doc:"What its expressions see as r, l and p."`
}

// PreviewRequest names a node of a script.
type PreviewRequest struct {
	ScriptRequest
	Node string `json:"node" minLength:"1"`
	Side string `json:"side,omitempty" doc:"A side table to show in place of the node's own, such as rejects."`
}

func (s *Server) designerRoutes() {
	catalogue := sync.OnceValue(func() *manual.Catalogue { return manual.NewCatalogue(s.options.Registry) })
	answer(s, route{id: "getCatalogue", pattern: "GET /api/scripts/catalogue", role: token.Viewer, summary: "Describe every node kind's keys, and the functions"},
		func(context.Context, *nothing) (*manual.Catalogue, error) { return catalogue(), nil })
	answer(s, route{id: "outlineScript", pattern: "POST /api/scripts/outline", role: token.Operator, summary: "Check a script, and give each node's columns despite mistakes"}, s.outlineScript)
	answer(s, route{id: "previewNode", pattern: "POST /api/scripts/preview", role: token.Operator, summary: "Run a node on a sample, in memory"}, s.previewNode)
	s.savingRoutes()
	s.uploadRoutes()
}

func (s *Server) previewer() preview.Previewer {
	return preview.Previewer{Registry: s.options.Registry, Files: s.files, Datasets: s.engine.Datasets()}
}

// readDraft reads a request whose text may be an edited copy of the file that it names, with that file's secrets hidden.
// Where nothing was edited, the returned request is for the file, which an operator may run even if it has Python.
func (s *Server) readDraft(ctx context.Context, request ScriptRequest) (ScriptRequest, *script.Source, error) {
	if saved, err := s.readSaved(ctx, request.Script); err == nil && saved != nil && request.Text != "" {
		if request.Text, err = restoreSecrets(request.Text, *saved); err != nil {
			return request, nil, err
		}
		if request.Text == *saved {
			request.Text = ""
		}
	}
	source, err := s.readSource(ctx, request)
	return request, source, err
}

func (s *Server) outlineScript(ctx context.Context, input *scriptInput) (outline Outline, err error) {
	request, source, err := s.readDraft(ctx, input.Body)
	if err != nil {
		return outline, err
	}
	program, diagnostics := s.previewer().Draft(ctx, source, "")
	if diagnostics.Err() == nil {
		if diagnostics, err = s.checkQueries(ctx, program, diagnostics); err != nil && diagnostics.Err() == nil {
			return outline, err
		}
	}
	outline.Diagnostics, outline.Keyspace = describeDiagnostics(diagnostics), run.DefaultKeyspace(source)
	// The request's own values are no defaults.
	defaults := *source
	if defaults.Parameters, err = s.readParameters(ctx, ScriptRequest{ParametersFile: request.ParametersFile}); err != nil {
		return outline, err
	}
	outline.Parameters, _, _ = formParameters(&defaults)
	if program == nil {
		return outline, nil
	}
	refusal := s.vet(ctx, program, s.submission(request))
	if problem, refused := errors.AsType[*Problem](refusal); refused {
		outline.Diagnostics = append(outline.Diagnostics, problem.Diagnostics...)
	} else if refusal != nil {
		return outline, refusal
	}
	outline.Valid, outline.Graph = diagnostics.Err() == nil && refusal == nil, graphOf(program.Script)
	for _, n := range program.Script.Nodes {
		outline.Nodes = append(outline.Nodes, outlineOf(program.Node(n.Name)))
	}
	return outline, nil
}

func outlineOf(compiled *node.Compiled) NodeOutline {
	outline := NodeOutline{Name: compiled.Name, Columns: compiled.Schema, Aliases: map[string]column.Schema{}}
	for side := range compiled.Sides {
		outline.Sides = append(outline.Sides, side)
	}
	slices.Sort(outline.Sides)
	for alias, schema := range compiled.Aliases {
		// A file's w is known only here. A table's is its columns.
		if len(schema) > 0 && (alias != "w" || compiled.Schema == nil) {
			outline.Aliases[alias] = schema
		}
	}
	return outline
}

func (s *Server) previewNode(ctx context.Context, input *struct{ Body PreviewRequest }) (*preview.Preview, error) {
	request, source, err := s.readDraft(ctx, input.Body.ScriptRequest)
	if err != nil {
		return nil, err
	}
	result, err := inTurn(ctx, s, func() (*preview.Preview, error) {
		ctx, cancel := context.WithTimeout(ctx, previewTimeout)
		defer cancel()
		program, diagnostics := s.previewer().Draft(ctx, source, input.Body.Node)
		lineage, err := preview.Lineage(program, diagnostics, input.Body.Node)
		if err == nil {
			err = s.vetLineage(ctx, program, lineage, request)
		}
		if err != nil {
			return nil, err
		}
		return s.previewer().Run(ctx, program, lineage, input.Body.Side)
	})
	switch {
	case errors.Is(err, context.DeadlineExceeded):
		return nil, problemf(http.StatusUnprocessableEntity, "the sample takes more than %v; run the script to see its rows", previewTimeout)
	case errors.Is(err, preview.ErrFailed) && !errors.Is(err, location.ErrConfined):
		return nil, problemf(http.StatusUnprocessableEntity, "%v", err)
	}
	return result, err
}

// vetLineage is vet for a script of just some nodes, which tells nobody.
func (s *Server) vetLineage(ctx context.Context, program *node.Program, lineage []*script.Node, request ScriptRequest) error {
	part, nodes := *program, *program.Script
	part.Script, nodes.Nodes, nodes.Recipients = &nodes, lineage, nil
	return s.vet(ctx, &part, s.submission(request))
}
