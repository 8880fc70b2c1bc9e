package webapi

import (
	"context"

	"github.com/runnel-etl/runnel/internal/manual"
	"github.com/runnel-etl/runnel/pkg/nodes/files"
	"github.com/runnel-etl/runnel/webapi/token"
)

// InferenceRequest names some files, and what is known about them.
type InferenceRequest struct {
	File      string `json:"file" minLength:"1" doc:"A path or a pattern under the roots, or a URL on an allowed host."`
	Format    string `json:"format,omitempty" doc:"By default what the suffix says."`
	Member    string `json:"member,omitempty" doc:"A pattern for the files to read in a tar or zip archive."`
	Sheet     string `json:"sheet,omitempty"`
	Encoding  string `json:"encoding,omitempty"`
	Separator string `json:"separator,omitempty"`
	Decimal   string `json:"decimal,omitempty" pattern:"^[.,]$" doc:"The decimal mark."`
	NoHeader  bool   `json:"no_header,omitempty"`
}

// InferredScript is a first script.
type InferredScript struct {
	Text string `json:"text" doc:"JSON, whose relative paths start from the first root."`
}

func (s *Server) authoringRoutes() {
	answer(s, route{id: "inferScript", pattern: "POST /api/scripts/infer", role: token.Operator, slow: true, summary: "Write a first script, which loads a file"}, s.inferScript)
	answer(s, route{id: "getScriptSchema", pattern: "GET /api/scripts/schema", role: token.Viewer, summary: "Give the JSON Schema of scripts"},
		func(context.Context, *nothing) (rawJSON, error) { return manual.Schema(s.options.Registry), nil })
}

func (s *Server) inferScript(ctx context.Context, input *struct{ Body InferenceRequest }) (InferredScript, error) {
	body := input.Body
	if _, err := s.resolve(body.File); err != nil {
		return InferredScript{}, err
	}
	hints := files.Hints{
		Format: body.Format, Member: body.Member, Sheet: body.Sheet, Encoding: body.Encoding,
		Separator: body.Separator, Decimal: body.Decimal, NoHeader: body.NoHeader,
	}
	text, err := inTurn(ctx, s, func() (string, error) {
		return files.InferScript(ctx, s.files, s.options.Confinement.Roots[0], body.File, hints)
	})
	return InferredScript{text}, blameInput(err)
}
