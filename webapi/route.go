package webapi

import (
	"cmp"
	"context"
	"net/http"
	"reflect"
	"strings"
	"time"

	"github.com/danielgtaylor/huma/v2"
	"github.com/runnel-etl/runnel/webapi/token"
)

const (
	maxBodyBytes = 4 << 20
	bodyTimeout  = 30 * time.Second
	// usualTimeout bounds a request, and slowTimeout one that reads or deletes whole tables.
	usualTimeout = time.Minute
	slowTimeout  = 15 * time.Minute
)

// routeMethods are all that routes have.
var routeMethods = []string{http.MethodGet, http.MethodPost, http.MethodPut, http.MethodDelete}

// route declares an operation.
type route struct {
	// pattern is a method and a path.
	id, pattern, summary string
	// role is the least that may call it. A route without one is open to all.
	role token.Role
	// status is that of success, if it is not 200 or, without a body, 204.
	status int
	slow   bool
	// content lists the media types of a reply that is not JSON.
	content map[string]*huma.MediaType
	// upload is the media type of a POST's body that the handler reads itself.
	upload string
}

func (r route) timeout() time.Duration {
	if r.slow {
		return slowTimeout
	}
	return usualTimeout
}

// operation describes a route for the library and for the document.
func (s *Server) operation(r route) huma.Operation {
	method, path, _ := strings.Cut(r.pattern, " ")
	operation := huma.Operation{
		OperationID: r.id, Method: method, Path: path, Summary: r.summary, DefaultStatus: r.status,
		MaxBodyBytes: maxBodyBytes, BodyReadTimeout: bodyTimeout, Security: []map[string][]string{},
		Responses: map[string]*huma.Response{"default": {
			Description: "A failure", Content: map[string]*huma.MediaType{"application/json": {Schema: schemaOf[Problem](s)}},
		}},
	}
	if r.content != nil {
		operation.Responses["200"] = &huma.Response{Description: "OK", Content: r.content}
	}
	if r.role != "" {
		operation.Security = []map[string][]string{{"token": {string(r.role)}}}
		operation.Middlewares = huma.Middlewares{func(ctx huma.Context, next func(huma.Context)) {
			if err := requireRole(ctx.Context(), r.role); err != nil {
				_ = huma.WriteErr(s.api, ctx, http.StatusForbidden, err.Error())
				return
			}
			next(ctx)
		}}
	}
	return operation
}

func schemaOf[T any](s *Server) *huma.Schema {
	return s.api.OpenAPI().Components.Schemas.Schema(reflect.TypeFor[T](), true, "")
}

// handle registers a handler that makes its own reply. The context ends when it returns.
func handle[In, Out any](s *Server, r route, handler func(context.Context, *In) (*Out, error)) {
	operation := s.operation(r)
	huma.Register(s.api, operation, func(ctx context.Context, input *In) (*Out, error) {
		ctx, cancel := context.WithTimeout(ctx, r.timeout())
		defer cancel()
		output, err := handler(ctx, input)
		if err != nil {
			return nil, s.explain(ctx, r.id, err)
		}
		return output, nil
	})
	if r.upload != "" { // The library would read into memory a body that it knew of.
		s.api.OpenAPI().Paths[operation.Path].Post.RequestBody = &huma.RequestBody{Required: true, Content: fileContent(r.upload)}
	}
}

type jsonReply[T any] struct{ Body T }

// answer registers a handler that replies with JSON.
func answer[In, Out any](s *Server, r route, handler func(context.Context, *In) (Out, error)) {
	r.status = cmp.Or(r.status, http.StatusOK)
	handle(s, r, func(ctx context.Context, input *In) (*jsonReply[Out], error) {
		body, err := handler(ctx, input)
		return &jsonReply[Out]{body}, err
	})
}

// perform registers a handler that replies with nothing.
func perform[In any](s *Server, r route, handler func(context.Context, *In) error) {
	handle(s, r, func(ctx context.Context, input *In) (*struct{}, error) { return nil, handler(ctx, input) })
}

// nothing is the input of an operation that takes none.
type nothing struct{}

// dispatch gives a request to its operation, or says why it has none.
func (s *Server) dispatch(reply http.ResponseWriter, request *http.Request) {
	if strings.HasPrefix(request.URL.Path, capillariesPrefix) {
		request.URL.Path, request.URL.RawPath = strings.TrimRight(request.URL.Path, "/"), ""
	}
	if _, pattern := s.mux.Handler(request); pattern != "" {
		s.mux.ServeHTTP(reply, request)
		return
	}
	allowed := s.methodsAt(request)
	if allowed == "" {
		writeProblem(reply, problemf(http.StatusNotFound, "there is no such route; %s lists them", documentPath))
		return
	}
	if problem := refuseMethod(reply, allowed); request.Method != http.MethodOptions {
		writeProblem(reply, problem)
	}
}

func (s *Server) methodsAt(request *http.Request) string {
	var methods []string
	probe := *request
	for _, probe.Method = range routeMethods {
		if _, pattern := s.mux.Handler(&probe); pattern != "" {
			methods = append(methods, probe.Method)
		}
	}
	return strings.Join(methods, ", ")
}

func refuseMethod(reply http.ResponseWriter, allowed string) *Problem {
	reply.Header().Set("Allow", allowed)
	return problemf(http.StatusMethodNotAllowed, "this route takes %s", allowed)
}
