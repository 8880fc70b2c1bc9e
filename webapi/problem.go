package webapi

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net/http"

	"github.com/danielgtaylor/huma/v2"
	"github.com/runnel-etl/runnel/pkg/dataset"
	"github.com/runnel-etl/runnel/pkg/expression"
	"github.com/runnel-etl/runnel/pkg/inspect"
	"github.com/runnel-etl/runnel/pkg/location"
	"github.com/runnel-etl/runnel/pkg/query"
	"github.com/runnel-etl/runnel/pkg/queue"
	"github.com/runnel-etl/runnel/pkg/run"
	"github.com/runnel-etl/runnel/pkg/script"
	"github.com/runnel-etl/runnel/pkg/store"
	"github.com/runnel-etl/runnel/webapi/token"
)

// Problem is the body of every failure.
type Problem struct {
	Status      int          `json:"status"`
	Title       string       `json:"title" doc:"The name of the status."`
	Detail      string       `json:"detail" doc:"The cause, for a person."`
	Diagnostics []Diagnostic `json:"diagnostics,omitempty" doc:"The mistakes in a script."`
	Mistakes    []Mistake    `json:"mistakes,omitempty" doc:"The mistakes in a filter."`
}

// Diagnostic is a mistake or a doubt in a script.
type Diagnostic struct {
	script.Diagnostic
	Text string `json:"text" doc:"As the toolbelt prints it, with the line and carets."`
}

// Mistake is a place in an expression, and what is wrong there.
type Mistake struct {
	Offset  int    `json:"offset" doc:"In bytes of UTF-8."`
	Length  int    `json:"length"`
	Message string `json:"message"`
	Hint    string `json:"hint,omitempty"`
}

func (p *Problem) Error() string { return p.Detail }

// GetStatus implements huma.StatusError.
func (p *Problem) GetStatus() int { return p.Status }

func problemf(status int, format string, args ...any) *Problem {
	return &Problem{Status: status, Title: http.StatusText(status), Detail: location.Redact(fmt.Sprintf(format, args...))}
}

// newValidationProblem never repeats the value that was refused, which may be a secret.
func newValidationProblem(status int, message string, causes ...error) huma.StatusError {
	for _, cause := range causes {
		if detail, is := errors.AsType[*huma.ErrorDetail](cause); is {
			message += fmt.Sprintf("; %s: %s", detail.Location, detail.Message)
		} else if cause != nil {
			message += "; " + cause.Error()
		}
	}
	return problemf(status, "%s", message)
}

// statusOf says whose fault an error is.
func statusOf(err error) int {
	for _, class := range []struct {
		status int
		causes []error
	}{
		{http.StatusUnauthorized, []error{token.ErrRefused}},
		{http.StatusBadRequest, []error{query.ErrArgument}},
		{http.StatusNotFound, []error{query.ErrNotFound}},
		{http.StatusConflict, []error{query.ErrRefused}},
		{http.StatusUnprocessableEntity, []error{query.ErrLimit, query.ErrRow}},
		{http.StatusServiceUnavailable, []error{query.ErrNotServed}},
		{http.StatusForbidden, []error{run.ErrForbidden, location.ErrConfined, fs.ErrPermission}},
		{http.StatusConflict, []error{run.ErrConflict, dataset.ErrConflict, run.ErrStale, token.ErrTaken}},
		{http.StatusUnprocessableEntity, []error{run.ErrInvalid, dataset.ErrInvalid, inspect.ErrInvalid, run.ErrDamagedArchive}},
		{http.StatusGone, []error{run.ErrCollected}},
		{http.StatusNotFound, []error{run.ErrNotFound, dataset.ErrNotFound, fs.ErrNotExist}},
		{http.StatusServiceUnavailable, []error{
			store.ErrUnavailable, queue.ErrUnavailable, queue.ErrClosed, location.ErrUnavailable, context.DeadlineExceeded, context.Canceled,
		}},
	} {
		for _, cause := range class.causes {
			if errors.Is(err, cause) {
				return class.status
			}
		}
	}
	return http.StatusInternalServerError
}

// blameInput is for an error in reading a file that the caller named: one of no known class is the file's fault.
func blameInput(err error) error {
	if _, explained := errors.AsType[*Problem](err); err == nil || explained || statusOf(err) != http.StatusInternalServerError {
		return err
	}
	return problemf(http.StatusUnprocessableEntity, "%v", err)
}

// explain turns an error into a reply, and logs it if it is the server's fault.
func (s *Server) explain(ctx context.Context, operation string, err error) *Problem {
	if problem, is := errors.AsType[*Problem](err); is {
		return problem
	}
	if diagnostics, is := errors.AsType[script.Diagnostics](err); is {
		return scriptProblem(http.StatusUnprocessableEntity, diagnostics)
	}
	problem := problemf(statusOf(err), "%v", err)
	if mistakes, is := errors.AsType[expression.Errors](err); is {
		for _, m := range mistakes {
			problem.Mistakes = append(problem.Mistakes, Mistake{m.Offset, m.Length, location.Redact(m.Message), m.Hint})
		}
	}
	if problem.Status >= http.StatusInternalServerError && !errors.Is(ctx.Err(), context.Canceled) {
		s.options.Log.Error().Str("operation", operation).Str("error", problem.Detail).Msg("a request failed")
	}
	return problem
}

func scriptProblem(status int, diagnostics script.Diagnostics) *Problem {
	problem := problemf(status, "%v", diagnostics.Redact(location.Redact))
	problem.Diagnostics = describeDiagnostics(diagnostics)
	return problem
}

func describeDiagnostics(diagnostics script.Diagnostics) []Diagnostic {
	described := make([]Diagnostic, len(diagnostics))
	for i, each := range diagnostics.Redact(location.Redact) {
		described[i] = Diagnostic{each, each.String()}
	}
	return described
}

// writeProblem answers a request that has reached no operation.
func writeProblem(reply http.ResponseWriter, problem *Problem) {
	if problem.Status == http.StatusUnauthorized {
		reply.Header().Set("WWW-Authenticate", `Bearer realm="Runnel"`)
	}
	reply.Header().Set("Content-Type", "application/json")
	reply.WriteHeader(problem.Status)
	_ = writeJSON(reply, problem)
}
