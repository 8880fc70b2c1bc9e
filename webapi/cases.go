package webapi

import (
	"context"
	"io/fs"
	"net/http"
	"path/filepath"
	"strings"

	"github.com/runnel-etl/runnel/internal/scripttest"
	"github.com/runnel-etl/runnel/pkg/location"
	"github.com/runnel-etl/runnel/webapi/token"
)

// maxCaseBytes limits the files of one test case together, since the server holds them in memory.
const maxCaseBytes = 64 << 20

// TestRequest names a script, whose cases are in the folder beside it.
type TestRequest struct {
	Script         string                    `json:"script" minLength:"1" doc:"A path under the roots."`
	ParametersFile string                    `json:"parameters_file,omitempty"`
	Parameters     map[string]ParameterValue `json:"parameters,omitempty" doc:"They override those of the file, and yield to a case's."`
	Cases          []string                  `json:"cases,omitempty" doc:"By default all."`
}

// CaseResult is how one case went.
type CaseResult struct {
	Name        string   `json:"name"`
	Passed      bool     `json:"passed"`
	Differences []string `json:"differences" doc:"Each as the toolbelt prints it."`
}

func (s *Server) caseRoutes() {
	// A case runs in the server's own process, with any Python that it holds.
	answer(s, route{id: "testScript", pattern: "POST /api/scripts/test", role: token.Admin, slow: true, summary: "Run a script on the cases kept beside it, in memory"}, s.testScript)
}

func (s *Server) testScript(ctx context.Context, input *struct{ Body TestRequest }) ([]CaseResult, error) {
	body := input.Body
	path, err := s.resolve(body.Script)
	if err != nil {
		return nil, err
	}
	if !location.IsLocal(path) {
		return nil, problemf(http.StatusUnprocessableEntity, "only a local script can be tested")
	}
	source, err := s.readSource(ctx, ScriptRequest{Script: body.Script, ParametersFile: body.ParametersFile, Parameters: body.Parameters, Directory: filepath.Dir(path)})
	if err != nil {
		return nil, err
	}
	folders, err := scripttest.Choose(path, body.Cases)
	if err != nil {
		return nil, blameInput(err)
	}
	read := func(url string) ([]byte, error) { return s.files.ReadAll(ctx, url, maxScriptBytes) }
	runner := scripttest.Runner{Registry: s.options.Registry, Source: source, Fetch: scripttest.Fetcher(source.Directory, s.options.Confinement.Roots[0], read)}
	return inTurn(ctx, s, func() ([]CaseResult, error) {
		results := make([]CaseResult, len(folders))
		for i, folder := range folders {
			if results[i], err = s.runCase(ctx, runner, folder); err != nil {
				return nil, err
			}
		}
		return results, nil
	})
}

func (s *Server) runCase(ctx context.Context, runner scripttest.Runner, folder string) (result CaseResult, err error) {
	if err := s.admitCase(ctx, folder); err != nil {
		return result, blameInput(err)
	}
	c, err := scripttest.Read(folder)
	if err != nil {
		return result, blameInput(err)
	}
	differences, err := runner.Run(ctx, c)
	result = CaseResult{Name: filepath.Base(folder), Passed: len(differences) == 0}
	for _, difference := range differences {
		result.Differences = append(result.Differences, location.Redact(difference.String()))
	}
	return result, err
}

// admitCase refuses a case that is too large, or has a file out of bounds.
func (s *Server) admitCase(ctx context.Context, folder string) error {
	var size int64
	return filepath.WalkDir(folder, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.IsDir() && strings.HasPrefix(entry.Name(), ".") { // A case leaves those out.
			return err
		}
		if err := s.files.Allows(path, false); err != nil || entry.IsDir() {
			return err
		}
		version, err := s.files.Stat(ctx, path)
		if size += version.Size; size > maxCaseBytes {
			return problemf(http.StatusUnprocessableEntity, "the case %s has more than %d MiB; test it with the toolbelt", filepath.Base(folder), maxCaseBytes>>20)
		}
		return err
	})
}
