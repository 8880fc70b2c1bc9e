package webapi

import (
	"context"
	"os"
	"path/filepath"
	"time"

	"github.com/runnel-etl/runnel/pkg/location"
	"github.com/runnel-etl/runnel/pkg/run"
	"github.com/runnel-etl/runnel/pkg/script"
	"github.com/runnel-etl/runnel/webapi/token"
)

// mostScripts bounds the list of scripts and parameters files.
const mostScripts = 2_000

// ScriptList is the JSON and YAML files under the roots.
type ScriptList struct {
	Scripts         []ScriptFile `json:"scripts"`
	ParametersFiles []ScriptFile `json:"parameters_files" doc:"The files that have no nodes, and so may hold parameters."`
	Truncated       bool         `json:"truncated" doc:"The roots hold too many files to look at them all."`
}

// ScriptFile is a file under the roots.
type ScriptFile struct {
	Path     string    `json:"path" doc:"Relative if it is under the first root."`
	Modified time.Time `json:"modified"`
}

// ScriptForm is what it takes to start a script.
type ScriptForm struct {
	Path        string          `json:"path"`
	Text        string          `json:"text"`
	Keyspace    string          `json:"keyspace" doc:"The keyspace that the toolbelt would choose."`
	Directory   string          `json:"directory" doc:"The script's own folder. Pass it when starting a script whose paths are relative to itself."`
	Declared    bool            `json:"declared" doc:"The script declares its parameters. Otherwise they are the names that it uses, all as strings."`
	Parameters  []FormParameter `json:"parameters"`
	Diagnostics []Diagnostic    `json:"diagnostics" doc:"The mistakes in the declarations."`
}

// FormParameter is one field of a form.
type FormParameter struct {
	Name    string          `json:"name"`
	Type    string          `json:"type" enum:"string,int,float,decimal,bool,date,list"`
	Doc     string          `json:"doc,omitempty"`
	Default *ParameterValue `json:"default,omitempty" doc:"From the parameters file or the script. Without one, a value is required. Send only the values that differ from it."`
	Choices []string        `json:"choices,omitempty"`
}

// Validation is the verdict on a script.
type Validation struct {
	Valid       bool         `json:"valid" doc:"The caller can start it."`
	Diagnostics []Diagnostic `json:"diagnostics"`
	Graph       *Graph       `json:"graph,omitempty" doc:"Absent if the script does not parse."`
}

// Diagram is a script drawn for other tools.
type Diagram struct {
	Graph
	Mermaid string `json:"mermaid"`
	DOT     string `json:"dot"`
}

type scriptQuery struct {
	Path           string `query:"path" required:"true"`
	ParametersFile string `query:"parameters_file" doc:"A file whose values become the defaults."`
}

type scriptInput struct{ Body ScriptRequest }

func (s *Server) scriptRoutes() {
	answer(s, route{id: "listScripts", pattern: "GET /api/scripts", role: token.Operator, summary: "List the scripts under the roots"}, s.listScripts)
	answer(s, route{id: "getScriptForm", pattern: "GET /api/scripts/form", role: token.Operator, summary: "Give a script's text and parameters"}, s.getScriptForm)
	answer(s, route{id: "validateScript", pattern: "POST /api/scripts/validate", role: token.Operator, summary: "Check a script without running it"}, s.validateScript)
	answer(s, route{id: "drawScript", pattern: "POST /api/scripts/graph", role: token.Operator, summary: "Draw a script"}, s.drawScript)
}

func (s *Server) listScripts(ctx context.Context, _ *nothing) (list ScriptList, err error) {
	list.Truncated, err = s.walkRoots(ctx, mostScripts, func(path string) bool {
		if !hasSuffix(path, scriptSuffixes...) {
			return false
		}
		file := ScriptFile{Path: s.shorten(path)}
		if info, err := os.Stat(path); err == nil {
			file.Modified = info.ModTime().UTC()
		}
		switch s.sniff(ctx, path) {
		case holdsScript:
			list.Scripts = append(list.Scripts, file)
		case holdsParameters:
			list.ParametersFiles = append(list.ParametersFiles, file)
		}
		return true
	})
	return list, err
}

func (s *Server) getScriptForm(ctx context.Context, query *scriptQuery) (*ScriptForm, error) {
	source, err := s.readSource(ctx, ScriptRequest{Script: query.Path, ParametersFile: query.ParametersFile})
	if err != nil {
		return nil, err
	}
	form := &ScriptForm{Path: location.Redact(query.Path), Text: location.Redact(source.Text), Keyspace: run.DefaultKeyspace(source), Directory: "."}
	if url, _ := s.resolve(query.Path); location.IsLocal(url) {
		form.Directory = s.shorten(filepath.Dir(url))
	}
	form.Parameters, form.Declared, form.Diagnostics = formParameters(source)
	return form, nil
}

// formParameters returns the parameters that a script declares, and the mistakes in that, or else those that it uses.
func formParameters(source *script.Source) (fields []FormParameter, declared bool, mistakes []Diagnostic) {
	parameters, diagnostics := script.Declared(source)
	if declared = len(parameters) > 0; !declared {
		for _, name := range source.UsedParameters() {
			parameters = append(parameters, script.Parameter{Name: name, Type: "string"})
		}
	}
	for _, p := range parameters {
		field := FormParameter{Name: p.Name, Type: p.Type, Doc: p.Doc, Choices: p.Choices}
		if value := source.Parameters[p.Name]; value != nil {
			p.Default = value
		}
		if p.Default != nil {
			field.Default = new(shownValue(p.Default))
		}
		fields = append(fields, field)
	}
	return fields, declared, describeDiagnostics(diagnostics)
}

func (s *Server) validateScript(ctx context.Context, input *scriptInput) (verdict Validation, err error) {
	source, err := s.readSource(ctx, input.Body)
	if err != nil {
		return verdict, err
	}
	program, warnings, err := s.check(ctx, input.Body, source)
	if err == nil {
		warnings, err = s.checkQueries(ctx, program, warnings)
	}
	if err == nil {
		return Validation{Valid: true, Diagnostics: describeDiagnostics(warnings), Graph: graphOf(program.Script)}, nil
	}
	problem := s.explain(ctx, "validateScript", err)
	if verdict.Diagnostics = problem.Diagnostics; verdict.Diagnostics == nil {
		return verdict, problem // It says nothing of the script, as when the store is away.
	}
	if loaded, _ := script.Load(source); loaded != nil {
		verdict.Graph = graphOf(loaded)
	}
	return verdict, nil
}

func (s *Server) drawScript(ctx context.Context, input *scriptInput) (*Diagram, error) {
	source, err := s.readSource(ctx, input.Body)
	if err != nil {
		return nil, err
	}
	loaded, diagnostics := script.Load(source)
	if err := diagnostics.Err(); err != nil {
		return nil, err
	}
	return &Diagram{*graphOf(loaded), loaded.Mermaid(nil), loaded.DOT(nil)}, nil
}
