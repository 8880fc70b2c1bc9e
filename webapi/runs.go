package webapi

import (
	"context"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"time"

	"github.com/runnel-etl/runnel/pkg/location"
	"github.com/runnel-etl/runnel/pkg/run"
	"github.com/runnel-etl/runnel/pkg/script"
	"github.com/runnel-etl/runnel/webapi/token"
)

const runPath = keyspacePath + "/runs/{run}"

// InRun is the part of a path that names a run.
type InRun struct {
	InKeyspace
	Run int `path:"run" minimum:"1"`
}

func (p InRun) ref() run.Ref { return run.Ref{Keyspace: p.Keyspace, Number: p.Run} }

// RunDetail is a run's status, and the graph of its whole script.
type RunDetail struct {
	run.Status
	Graph Graph `json:"graph" doc:"It also has the nodes that this run does not execute."`
}

// Remark is a note for a run's history.
type Remark struct {
	Comment string `json:"comment,omitempty"`
}

type remarkInput struct {
	InRun
	Body *Remark
}

func (r *Remark) text() string {
	if r == nil {
		return ""
	}
	return r.Comment
}

// StartRequest says what to run.
type StartRequest struct {
	ScriptRequest
	Start       []string `json:"start,omitempty" doc:"The nodes to start from; by default all that have no inputs."`
	Only        bool     `json:"only,omitempty" doc:"Runs the start nodes and none of their descendants."`
	Description string   `json:"description,omitempty"`
}

type startInput struct {
	InKeyspace
	Body StartRequest
}

// Started is a new run.
type Started struct {
	Run      run.Summary  `json:"run"`
	Warnings []Diagnostic `json:"warnings"`
}

// StoredScript is what a run was started with.
type StoredScript struct {
	URL         string                    `json:"url"`
	Text        string                    `json:"text"`
	Directory   string                    `json:"directory"`
	Parameters  map[string]ParameterValue `json:"parameters"`
	Attachments []Attachment              `json:"attachments"`
}

// Attachment is a file of code or criteria that was stored with a run.
type Attachment struct {
	URL  string `json:"url"`
	Text string `json:"text"`
}

func (s *Server) runRoutes() {
	answer(s, route{id: "startRun", pattern: "POST " + keyspacePath + "/runs", role: token.Operator, status: http.StatusCreated, summary: "Start a run"}, s.startRun)
	answer(s, route{id: "getRun", pattern: "GET " + runPath, role: token.Viewer, summary: "Describe a run, its nodes and its graph"}, s.getRun)
	watch(s, route{id: "watchRun", pattern: "GET " + runPath + "/stream", role: token.Viewer, summary: "Follow a run's status"}, 250*time.Millisecond,
		func(ctx context.Context, input *InRun) (*run.Status, error) { return s.engine.Status(ctx, input.ref()) })
	answer(s, route{id: "listRunEvents", pattern: "GET " + runPath + "/events", role: token.Viewer, summary: "Give a run's history, oldest first"},
		func(ctx context.Context, input *InRun) ([]run.Event, error) { return s.engine.Events(ctx, input.ref()) })
	answer(s, route{id: "getRunScript", pattern: "GET " + runPath + "/script", role: token.Viewer, summary: "Give the script that a run stored"}, s.getRunScript)
	answer(s, route{id: "stopRun", pattern: "POST " + runPath + "/stop", role: token.Operator, summary: "Keep a run from starting more batches"}, s.control(s.engine.Stop))
	answer(s, route{id: "resumeRun", pattern: "POST " + runPath + "/resume", role: token.Operator, summary: "Undo a stop"}, s.control(s.engine.Resume))
}

// control returns a handler that does something to a run, and replies with its status.
func (s *Server) control(do func(context.Context, run.Ref, run.Actor) error) func(context.Context, *remarkInput) (*run.Status, error) {
	return func(ctx context.Context, input *remarkInput) (*run.Status, error) {
		if err := do(ctx, input.ref(), actor(ctx, input.Body.text())); err != nil {
			return nil, err
		}
		return s.engine.Status(ctx, input.ref())
	}
}

func (s *Server) startRun(ctx context.Context, input *startInput) (Started, error) {
	source, err := s.admit(ctx, input.Body.ScriptRequest)
	if err != nil {
		return Started{}, err
	}
	started, warnings, err := s.engine.Start(ctx, s.runRequest(ctx, input.Keyspace, source, input.Body))
	return Started{started, describeDiagnostics(warnings)}, err
}

// runRequest asks for a run as the caller, and binds it to the server's roots.
func (s *Server) runRequest(ctx context.Context, keyspace string, source *script.Source, asked StartRequest) run.Request {
	return run.Request{
		Keyspace: keyspace, Source: source, ParametersFile: asked.ParametersFile, Start: asked.Start, Only: asked.Only,
		User: callerOf(ctx).Name, Description: asked.Description, Sizing: s.options.Sizing, Confinement: &s.options.Confinement,
	}
}

func (s *Server) getRun(ctx context.Context, input *InRun) (*RunDetail, error) {
	status, err := s.engine.Status(ctx, input.ref())
	if err != nil {
		return nil, err
	}
	graph, cached := s.graphs.Get(status.ID)
	if !cached {
		source, err := s.engine.Source(ctx, input.ref())
		if err != nil {
			return nil, err
		}
		loaded, diagnostics := script.Load(source)
		if loaded == nil {
			return nil, fmt.Errorf("this Runnel cannot load the run's script: %s", diagnostics.Error())
		}
		graph = graphOf(loaded)
		s.graphs.Add(status.ID, graph)
	}
	return &RunDetail{*status, *graph}, nil
}

func (s *Server) getRunScript(ctx context.Context, input *InRun) (*StoredScript, error) {
	source, err := s.engine.Source(ctx, input.ref())
	if err != nil {
		return nil, err
	}
	stored := &StoredScript{
		URL: location.Redact(source.URL), Text: location.Redact(source.Text), Directory: source.Directory, Parameters: map[string]ParameterValue{},
	}
	for name, value := range source.Parameters {
		stored.Parameters[name] = shownValue(value)
	}
	for _, url := range slices.Sorted(maps.Keys(source.Attachments)) {
		stored.Attachments = append(stored.Attachments, Attachment{location.Redact(url), location.Redact(source.Attachments[url])})
	}
	return stored, nil
}
