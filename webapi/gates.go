package webapi

import (
	"context"
	"net/http"

	"github.com/runnel-etl/runnel/internal/preview"
	"github.com/runnel-etl/runnel/pkg/run"
	"github.com/runnel-etl/runnel/webapi/token"
)

const gatePath = runPath + "/gates/{gate}"

// InGate is the part of a path that names a gate of a run.
type InGate struct {
	InRun
	Gate string `path:"gate"`
}

// ApprovalRequest approves what was reviewed.
type ApprovalRequest struct {
	Digest  string   `json:"digest" minLength:"1" doc:"The gate's digest, as the page showed it. If the content is now another, the reply is 409."`
	Units   []string `json:"units,omitempty" doc:"The hash of each unit to approve."`
	All     bool     `json:"all,omitempty" doc:"Approves every unit. Give either this or units."`
	Comment string   `json:"comment,omitempty"`
}

// RejectionRequest rejects a gate for good.
type RejectionRequest struct {
	Digest string   `json:"digest" minLength:"1" doc:"The gate's digest, as the page showed it. If the content is now another, the reply is 409."`
	Units  []string `json:"units,omitempty" doc:"The hash of each unit at fault. The whole gate is rejected all the same."`
	Reason string   `json:"reason" minLength:"1"`
}

type approvalInput struct {
	InGate
	Body ApprovalRequest
}

type rejectionInput struct {
	InGate
	Body RejectionRequest
}

type previewQuery struct {
	InGate
	Lines int `query:"lines" minimum:"1" maximum:"1000" default:"20"`
}

func (s *Server) gateRoutes() {
	answer(s, route{id: "listGates", pattern: "GET " + runPath + "/gates", role: token.Viewer, summary: "Describe every gate of a run"},
		func(ctx context.Context, input *InRun) ([]*run.Gate, error) { return s.engine.Gates(ctx, input.ref()) })
	answer(s, route{id: "getGate", pattern: "GET " + gatePath, role: token.Viewer, summary: "Give all that is needed to decide at a gate"}, s.getGate)
	answer(s, route{id: "previewGate", pattern: "GET " + gatePath + "/preview", role: token.Viewer, slow: true, summary: "Give the first lines of the files that a gate would publish"}, s.previewGate)
	answer(s, route{id: "approveGate", pattern: "POST " + gatePath + "/approve", role: token.Operator, summary: "Approve some or all units; the last approval starts the follow-up run"}, s.approveGate)
	answer(s, route{id: "rejectGate", pattern: "POST " + gatePath + "/reject", role: token.Operator, summary: "Reject a gate"}, s.rejectGate)
}

func (s *Server) getGate(ctx context.Context, input *InGate) (*run.Gate, error) {
	return s.engine.Gate(ctx, input.ref(), input.Gate)
}

func (s *Server) previewGate(ctx context.Context, query *previewQuery) ([]preview.FilePreview, error) {
	return inTurn(ctx, s, func() ([]preview.FilePreview, error) {
		return preview.Gate(ctx, s.engine, query.ref(), query.Gate, query.Lines)
	})
}

func (s *Server) approveGate(ctx context.Context, input *approvalInput) (*run.ApprovalResult, error) {
	body := input.Body
	// An empty selection must not pass for all.
	if body.All == (len(body.Units) > 0) {
		return nil, problemf(http.StatusUnprocessableEntity, `give either "units" or "all": true`)
	}
	return s.engine.Approve(ctx, run.Decision{Run: input.ref(), Gate: input.Gate, Actor: actor(ctx, body.Comment), Digest: body.Digest, Units: body.Units})
}

func (s *Server) rejectGate(ctx context.Context, input *rejectionInput) (*run.Gate, error) {
	body := input.Body
	if err := s.engine.Reject(ctx, run.Decision{Run: input.ref(), Gate: input.Gate, Actor: actor(ctx, body.Reason), Digest: body.Digest, Units: body.Units}); err != nil {
		return nil, err
	}
	return s.getGate(ctx, &input.InGate)
}
