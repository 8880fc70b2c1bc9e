package webapi

import (
	"context"
	"maps"
	"net/http"

	"github.com/runnel-etl/runnel/pkg/node"
	"github.com/runnel-etl/runnel/pkg/run"
	"github.com/runnel-etl/runnel/pkg/script"
	"github.com/runnel-etl/runnel/webapi/token"
)

// RerunRequest says what to do again, besides all that failed or never ran, and what to correct.
type RerunRequest struct {
	run.Redo
	Script         string                    `json:"script,omitempty" doc:"A corrected script, named as for a start."`
	Text           string                    `json:"text,omitempty" doc:"The corrected script itself."`
	ParametersFile string                    `json:"parameters_file,omitempty" doc:"Its values override the run's."`
	Parameters     map[string]ParameterValue `json:"parameters,omitempty" doc:"They override those of the file."`
	Comment        string                    `json:"comment,omitempty"`
}

type rerunInput struct {
	InRun
	Body RerunRequest
}

// RerunPlan is what a re-run would do.
type RerunPlan struct {
	run.Forecast
	Diagnostics []Diagnostic `json:"warnings"`
}

// Restarted is a new run that takes the place of another.
type Restarted struct {
	Started
	Changes []run.SourceChange `json:"changes"`
}

func (s *Server) rerunRoutes() {
	answer(s, route{id: "planRerun", pattern: "POST " + runPath + "/rerun/plan", role: token.Operator, summary: "Say what a re-run would do, and start nothing"}, s.planRerun)
	answer(s, route{id: "rerun", pattern: "POST " + runPath + "/rerun", role: token.Operator, status: http.StatusCreated, summary: "Start a corrected run that keeps every batch it can"}, s.rerun)
}

func (s *Server) planRerun(ctx context.Context, input *rerunInput) (*RerunPlan, error) {
	request, err := s.rerunRequest(ctx, input)
	if err != nil {
		return nil, err
	}
	forecast, err := s.engine.PlanRerun(ctx, request)
	if err != nil {
		return nil, err
	}
	return &RerunPlan{*forecast, describeDiagnostics(forecast.Warnings)}, nil
}

func (s *Server) rerun(ctx context.Context, input *rerunInput) (*Restarted, error) {
	request, err := s.rerunRequest(ctx, input)
	if err != nil {
		return nil, err
	}
	started, forecast, err := s.engine.Rerun(ctx, request)
	if err != nil {
		return nil, err
	}
	return &Restarted{Started{started, describeDiagnostics(forecast.Warnings)}, forecast.Changes}, nil
}

// rerunRequest confines the new run, even if the toolbelt started the old one.
func (s *Server) rerunRequest(ctx context.Context, input *rerunInput) (request run.RerunRequest, err error) {
	body := input.Body
	request = run.RerunRequest{Run: input.ref(), Redo: body.Redo, Confinement: &s.options.Confinement, Actor: actor(ctx, body.Comment)}
	stored, err := s.engine.Source(ctx, input.ref())
	if err != nil {
		return request, err
	}
	correction := ScriptRequest{Script: body.Script, Text: body.Text, ParametersFile: body.ParametersFile, Parameters: body.Parameters}
	if request.Parameters, err = s.readParameters(ctx, correction); err != nil {
		return request, err
	}
	if body.Script == "" {
		correction.Script = stored.URL
	}
	if body.Script != "" || body.Text != "" {
		request.Script = &script.Source{URL: correction.Script}
		if request.Script.Text, err = s.readText(ctx, correction); err != nil {
			return request, err
		}
	}
	submitted := s.resubmission(ctx, correction, stored, request)
	request.Check = func(program *node.Program) error { return s.vet(ctx, program, submitted) }
	return request, nil
}

// resubmission judges a corrected run as a fresh start. What the old run stored may
// be an operator's own, which was harmless only until this correction.
func (s *Server) resubmission(ctx context.Context, correction ScriptRequest, stored *script.Source, request run.RerunRequest) *submission {
	if request.Script == nil && len(request.Parameters) == 0 {
		if request.Changed {
			return &submission{} // The code is read again.
		}
		return nil
	}
	correction.Directory = stored.Directory
	submitted := s.submission(correction)
	if request.Script == nil {
		text, err := s.readDocument(ctx, stored.URL)
		submitted.ownText = submitted.ownText || err != nil || text != stored.Text
	}
	inherited := maps.Clone(stored.Parameters)
	for name := range request.Parameters {
		delete(inherited, name)
	}
	for name, value := range inherited {
		submitted.values[name] = valueOf(value).String()
	}
	return submitted
}
