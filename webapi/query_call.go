package webapi

import (
	"context"
	"errors"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/negotiation"
	"github.com/maypok86/otter/v2"
	"github.com/runnel-etl/runnel/pkg/query"
	"github.com/runnel-etl/runnel/webapi/token"
)

const (
	// queriesDocument is the name, under /q/, of the published queries' OpenAPI document. No query has a dot in its name.
	queriesDocument = "openapi.json"
	cachedTokens    = 10_000
)

// Header values that every reply shares.
var (
	acceptedFormats = map[string]query.Format{
		query.JSON.MediaType(): query.JSON, query.XML.MediaType(): query.XML, "text/xml": query.XML, query.CSV.MediaType(): query.CSV,
	}
	acceptedTypes = []string{query.JSON.MediaType(), query.XML.MediaType(), "text/xml", query.CSV.MediaType()}
	contentTypes  = map[string][]string{
		query.JSON.MediaType(): {query.JSON.MediaType()},
		query.XML.MediaType():  {query.XML.MediaType() + "; charset=utf-8"},
		query.CSV.MediaType():  {query.CSV.MediaType() + "; charset=utf-8"},
	}
	truthTexts     = map[bool][]string{false: {"false"}, true: {"true"}}
	exposedHeaders = []string{strings.Join([]string{query.CodeHeader, query.DataHeader, query.MoreHeader}, ", ")}
)

// credentials is all of a request that decides its token.
type credentials struct{ authorization, cookies, host string }

// newTokenCache remembers a token for as long as a stream may outlive one, which spares a query its only call to the store.
func newTokenCache() *otter.Cache[credentials, *token.Token] {
	return otter.Must(&otter.Options[credentials, *token.Token]{
		MaximumSize: cachedTokens, ExpiryCalculator: otter.ExpiryWriting[credentials, *token.Token](recheckInterval), Logger: &otter.NoopLogger{},
	})
}

func (s *Server) authenticateCached(request *http.Request) (*token.Token, error) {
	key := credentials{request.Header.Get("Authorization"), strings.Join(request.Header["Cookie"], "; "), request.Host}
	if holder, found := s.tokenCache.GetIfPresent(key); found {
		return holder, nil
	}
	// Others may wait for this check, so it goes on if this caller hangs up.
	return s.tokenCache.Get(context.WithoutCancel(request.Context()), key, otter.LoaderFunc[credentials, *token.Token](
		func(ctx context.Context, _ credentials) (*token.Token, error) {
			holder, err := s.authenticate(ctx, request)
			return &holder, err
		}))
}

// serveQuery answers all that is under /q/. It makes ServeHTTP's checks in the same order, but
// goes round the router, since a query's parameters are not known when routes are declared.
func (s *Server) serveQuery(reply http.ResponseWriter, request *http.Request, name string) {
	holder, err := s.authenticateCached(request)
	if err != nil {
		writeProblem(reply, s.refusal(request.Context(), err))
		return
	}
	switch problem := s.origins.check(request); {
	case problem != nil:
		err = problem
	case name == queriesDocument && !isRead(request):
		err = refuseMethod(reply, http.MethodGet)
	case !isRead(request) && request.Method != http.MethodPost:
		err = refuseMethod(reply, "GET, POST")
	case name == queriesDocument:
		err = s.describeQueries(reply, request, holder)
	case !holder.MayCall(name):
		err = problemf(http.StatusForbidden, "the token %q may call only these queries: %s", holder.Name, strings.Join(holder.Queries, ", "))
	default:
		err = s.callQuery(reply, request, name)
	}
	if err != nil {
		writeProblem(reply, s.explainCall(request.Context(), holder, name, err))
	}
}

// explainCall tells a token that may only call queries nothing of what lies behind one:
// neither the values and names of columns that it does not return, nor the store's affairs.
func (s *Server) explainCall(ctx context.Context, holder *token.Token, name string, err error) *Problem {
	problem := s.explain(ctx, "callQuery", err)
	switch {
	case holder.Role != token.Query:
	case errors.Is(err, query.ErrRow):
		s.options.Log.Warn().Str("query", name).Err(err).Msg("a call failed")
		return problemf(problem.Status, "an expression of the query failed on a row; the server's log says why")
	case problem.Status >= http.StatusInternalServerError: // It has been logged.
		return problemf(problem.Status, "the query cannot be answered now; the server's log says why")
	}
	return problem
}

func (s *Server) callQuery(reply http.ResponseWriter, request *http.Request, name string) error {
	arguments, err := callArguments(reply, request)
	if err != nil {
		return err
	}
	call := query.Request{Name: name, Arguments: arguments}
	if accept := request.Header.Get("Accept"); accept != "" {
		call.Format = acceptedFormats[negotiation.SelectQValueFast(accept, acceptedTypes)]
	}
	return s.options.Queries.Call(request.Context(), call, func(answer *query.Reply) error {
		header := reply.Header()
		header["Content-Type"] = contentTypes[answer.Format.MediaType()]
		header["Content-Length"] = []string{strconv.Itoa(len(answer.Body))} // A client can then tell a broken connection from the end.
		header[query.CodeHeader], header[query.DataHeader], header[query.MoreHeader] = answer.CodeText, answer.DataText, truthTexts[answer.More]
		if header["Access-Control-Allow-Origin"] != nil {
			header["Access-Control-Expose-Headers"] = exposedHeaders
		}
		_, _ = reply.Write(answer.Body) // Nobody is left to tell of a failure.
		return nil
	})
}

// describeQueries replies with the document of the queries that a token may call.
func (s *Server) describeQueries(reply http.ResponseWriter, request *http.Request, holder *token.Token) error {
	ctx, cancel := context.WithTimeout(request.Context(), usualTimeout)
	defer cancel()
	snapshots, err := s.options.Queries.Snapshots(ctx)
	if err != nil {
		return err
	}
	snapshots = slices.DeleteFunc(snapshots, func(each *query.Snapshot) bool { return !holder.MayCall(each.Name) })
	reply.Header().Set("Content-Type", "application/json")
	_ = writeJSON(reply, query.Document(snapshots))
	return nil
}

// documentQueryCalls adds to the API's own document the routes that serveQuery answers.
func (s *Server) documentQueryCalls() {
	anyObject := &huma.MediaType{Schema: rawJSON{}.Schema(nil)}
	text := &huma.MediaType{Schema: &huma.Schema{Type: huma.TypeString}}
	describe := s.operation(route{
		id: "describeQueries", pattern: "GET " + query.PathPrefix + queriesDocument, role: token.Query,
		summary: "Give an OpenAPI document of the queries that the token may call", content: map[string]*huma.MediaType{"application/json": anyObject},
	})
	call := s.operation(route{
		id: "callQuery", pattern: "GET " + query.PathPrefix + "{name}", role: token.Query,
		summary: "Call a published query; " + describe.Path + " has its parameters and its reply",
		content: map[string]*huma.MediaType{query.JSON.MediaType(): anyObject, query.XML.MediaType(): text, query.CSV.MediaType(): text},
	})
	call.Parameters = []*huma.Param{{Name: "name", In: "path", Required: true, Schema: text.Schema}}
	post := call
	post.OperationID, post.Method, post.Summary = "callQueryWithBody", http.MethodPost, "Call a published query, with its parameters in the body"
	post.RequestBody = &huma.RequestBody{Content: map[string]*huma.MediaType{query.JSON.MediaType(): anyObject, query.FormMediaType: anyObject}}
	for _, operation := range []*huma.Operation{&describe, &call, &post} {
		s.api.OpenAPI().AddOperation(operation)
	}
}
