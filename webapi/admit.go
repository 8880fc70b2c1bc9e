package webapi

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"strings"
	"time"

	"github.com/runnel-etl/runnel/pkg/location"
	"github.com/runnel-etl/runnel/pkg/node"
	"github.com/runnel-etl/runnel/pkg/run"
	"github.com/runnel-etl/runnel/pkg/script"
	"github.com/runnel-etl/runnel/webapi/token"
)

// maxScriptBytes is the most that is read of a script or its parameters.
const maxScriptBytes = 16 << 20

// scriptSuffixes end the names of scripts and parameters files. A confined run can write none that passes for either.
var scriptSuffixes = []string{".json", ".yaml", ".yml"}

// ScriptRequest is a script and its parameters.
type ScriptRequest struct {
	Script         string                    `json:"script" minLength:"1" doc:"A path under the roots, or a URL on an allowed host. With text it is only a name, whose suffix chooses JSON or YAML."`
	Text           string                    `json:"text,omitempty" doc:"The script itself, in place of a file's."`
	ParametersFile string                    `json:"parameters_file,omitempty"`
	Parameters     map[string]ParameterValue `json:"parameters,omitempty" doc:"They override those of the file."`
	Directory      string                    `json:"directory,omitempty" doc:"What the script's relative paths start from; by default the first root."`
}

// admit returns a script that the caller may run.
func (s *Server) admit(ctx context.Context, request ScriptRequest) (*script.Source, error) {
	source, err := s.readSource(ctx, request)
	if err != nil {
		return nil, err
	}
	_, _, err = s.check(ctx, request, source)
	return source, err
}

// check compiles a script for the caller, and fetches into source the files that it refers to.
// It returns the warnings or, as the error, the script.Diagnostics of a script with mistakes.
func (s *Server) check(ctx context.Context, request ScriptRequest, source *script.Source) (*node.Program, script.Diagnostics, error) {
	program, diagnostics := run.Compile(ctx, source, s.options.Registry, s.files, s.engine.Datasets().Schema, time.Now())
	if program == nil {
		return nil, nil, diagnostics
	}
	return program, diagnostics, s.vet(ctx, program, s.submission(request))
}

// vet refuses a script that names a file out of bounds or, unless the caller is an admin or submits nothing, code or email addresses of the caller's.
func (s *Server) vet(ctx context.Context, program *node.Program, submitted *submission) error {
	reporter := script.NewReporter()
	for _, n := range program.Script.Nodes {
		compiled := program.Node(n.Name)
		for _, url := range compiled.URLs {
			if err := s.files.Allows(url, url == compiled.Destination); err != nil && url != "" { // A draft may lack one.
				reporter.For(n.Name).Errorf(n.Span, "%v", err)
			}
		}
	}
	if submitted != nil && !callerOf(ctx).Role.Covers(token.Admin) {
		saved, err := s.savedByOperator(ctx, program.Script.Source.Text)
		if err != nil {
			return err
		}
		submitted.ownText = submitted.ownText || saved
		submitted.reportCode(program.Script, reporter)
		submitted.reportEmail(program.Script, reporter)
	}
	if refusals := reporter.Diagnostics(); len(refusals) > 0 {
		return scriptProblem(http.StatusForbidden, refusals)
	}
	return nil
}

func (s *Server) readSource(ctx context.Context, request ScriptRequest) (_ *script.Source, err error) {
	source := &script.Source{URL: request.Script}
	if source.Directory, err = s.resolve(cmp.Or(request.Directory, ".")); err != nil {
		return nil, err
	}
	if !location.IsLocal(source.Directory) {
		return nil, problemf(http.StatusUnprocessableEntity, "the directory must be a local folder")
	}
	if source.Text, err = s.readText(ctx, request); err != nil {
		return nil, err
	}
	source.Parameters, err = s.readParameters(ctx, request)
	return source, err
}

func (s *Server) readText(ctx context.Context, request ScriptRequest) (string, error) {
	if request.Text != "" {
		return request.Text, nil
	}
	return s.readDocument(ctx, request.Script)
}

// readParameters quotes no line of a file in an error, since its values may be secrets.
func (s *Server) readParameters(ctx context.Context, request ScriptRequest) (map[string]any, error) {
	values := map[string]any{}
	if request.ParametersFile != "" {
		text, err := s.readDocument(ctx, request.ParametersFile)
		if err != nil {
			return nil, err
		}
		values, err = script.ReadParameters(request.ParametersFile, []byte(text))
		if diagnostics, is := errors.AsType[script.Diagnostics](err); is {
			return nil, problemf(http.StatusUnprocessableEntity, "%s: %s", diagnostics[0].Position, diagnostics[0].Message)
		}
	}
	for name, value := range request.Parameters {
		values[name] = value.given()
	}
	return values, nil
}

// readDocument reads a script or a parameters file.
func (s *Server) readDocument(ctx context.Context, name string) (string, error) {
	url, err := s.resolve(name)
	if err != nil {
		return "", err
	}
	if !hasSuffix(location.Base(url), scriptSuffixes...) {
		return "", problemf(http.StatusUnprocessableEntity, "%s: the name of a script or of its parameters ends in %s", name, strings.Join(scriptSuffixes, ", "))
	}
	text, err := s.files.ReadAll(ctx, url, maxScriptBytes)
	return string(text), blameInput(err)
}
