package webapi

import (
	"cmp"
	"context"
	"net/http"

	"github.com/runnel-etl/runnel/pkg/node"
	"github.com/runnel-etl/runnel/pkg/query"
	"github.com/runnel-etl/runnel/pkg/script"
	"github.com/runnel-etl/runnel/webapi/token"
)

const publishedPath = "/api/queries/{name}"

// PublishRequest publishes a script's queries.
type PublishRequest struct {
	ScriptRequest
	Queries    []string `json:"queries,omitempty" doc:"The ones to publish; by default all."`
	LatestData bool     `json:"latest_data,omitempty" doc:"Also moves a query that waits for approval, or is rolled back, to the newest data."`
	Comment    string   `json:"comment,omitempty" maxLength:"2000"`
}

// DataApproval approves the data that was reviewed.
type DataApproval struct {
	Data    query.Data `json:"data" minProperties:"1" doc:"The version of each dataset that is to move, such as the status's latest."`
	Comment string     `json:"comment,omitempty" maxLength:"2000"`
}

// QueryRollback goes back to earlier data or code.
type QueryRollback struct {
	Data    query.Data `json:"data,omitempty" doc:"The versions to go to; by default the data before its last change."`
	Code    *int       `json:"code,omitempty" minimum:"0" doc:"Rolls back the code instead: to this version, or for 0 to the one before."`
	Comment string     `json:"comment,omitempty" maxLength:"2000"`
}

// OfQuery is the part of a path that names a published query.
type OfQuery struct {
	Name string `path:"name"`
}

type queryChange[T any] struct {
	OfQuery
	Body T
}

type queryHistoryInput struct {
	OfQuery
	Limit int `query:"limit" minimum:"1" maximum:"1000" default:"50"`
}

func (s *Server) queryRoutes() {
	queries := s.options.Queries
	answer(s, route{id: "listQueries", pattern: "GET /api/queries", role: token.Viewer, summary: "List the published queries"},
		func(ctx context.Context, _ *nothing) ([]*query.Status, error) { return queries.List(ctx) })
	answer(s, route{id: "getQuery", pattern: "GET " + publishedPath, role: token.Viewer, summary: "Describe a published query"},
		func(ctx context.Context, input *OfQuery) (*query.Status, error) {
			return queries.Status(ctx, input.Name)
		})
	answer(s, route{id: "getQueryHistory", pattern: "GET " + publishedPath + "/history", role: token.Viewer, summary: "List a query's changes, the newest first"},
		func(ctx context.Context, input *queryHistoryInput) ([]*query.Change, error) {
			return queries.History(ctx, input.Name, input.Limit)
		})
	answer(s, route{id: "publishQueries", pattern: "POST /api/queries", role: token.Operator, summary: "Publish a script's queries"}, s.publishQueries)
	answer(s, route{id: "approveQueryData", pattern: "POST " + publishedPath + "/approve", role: token.Operator, summary: "Serve new data from a query that waits for approval"},
		func(ctx context.Context, input *queryChange[DataApproval]) (*query.Status, error) {
			return s.statusAfter(ctx, input.Name, queries.Approve(ctx, input.Name, input.Body.Data, queryActor(ctx, input.Body.Comment)))
		})
	answer(s, route{id: "rollBackQuery", pattern: "POST " + publishedPath + "/rollback", role: token.Operator, summary: "Serve earlier data or code"}, s.rollBackQuery)
	answer(s, route{id: "resumeQuery", pattern: "POST " + publishedPath + "/resume", role: token.Operator, summary: "Lift a rollback of data"},
		func(ctx context.Context, input *OfQuery) (*query.Status, error) {
			return s.statusAfter(ctx, input.Name, queries.Resume(ctx, input.Name, queryActor(ctx, "")))
		})
	perform(s, route{id: "unpublishQuery", pattern: "DELETE " + publishedPath, role: token.Operator, summary: "Stop serving a query"},
		func(ctx context.Context, input *OfQuery) error {
			return queries.Unpublish(ctx, input.Name, queryActor(ctx, ""))
		})
	s.documentQueryCalls()
}

func queryActor(ctx context.Context, comment string) query.Actor {
	return query.Actor(actor(ctx, comment))
}

func (s *Server) statusAfter(ctx context.Context, name string, failure error) (*query.Status, error) {
	if failure != nil {
		return nil, failure
	}
	return s.options.Queries.Status(ctx, name)
}

// checkQueries adds to a program's warnings those about its queries. Its error is the script.Diagnostics of any that have mistakes.
func (s *Server) checkQueries(ctx context.Context, program *node.Program, warnings script.Diagnostics) (script.Diagnostics, error) {
	found, err := query.Check(ctx, program, s.options.Registry, s.options.Queries)
	warnings = append(warnings, found...)
	return warnings, cmp.Or(err, warnings.Err())
}

// publishQueries needs no vetting of the script, since a query reaches no file and runs no code.
func (s *Server) publishQueries(ctx context.Context, input *struct{ Body PublishRequest }) (published []*query.Status, err error) {
	body := input.Body
	source, err := s.readSource(ctx, body.ScriptRequest)
	if err != nil {
		return nil, err
	}
	loaded, diagnostics := script.Load(source)
	if err := diagnostics.Err(); err != nil {
		return nil, err
	}
	names, err := s.options.Queries.Publish(ctx, query.Publication{Script: loaded, Names: body.Queries, LatestData: body.LatestData, By: queryActor(ctx, body.Comment)})
	published = make([]*query.Status, len(names))
	for i, name := range names {
		published[i], err = s.statusAfter(ctx, name, err)
	}
	return published, err
}

func (s *Server) rollBackQuery(ctx context.Context, input *queryChange[QueryRollback]) (*query.Status, error) {
	body, by := input.Body, queryActor(ctx, input.Body.Comment)
	switch {
	case body.Code == nil:
		return s.statusAfter(ctx, input.Name, s.options.Queries.RollBack(ctx, input.Name, body.Data, by))
	case len(body.Data) > 0:
		return nil, problemf(http.StatusUnprocessableEntity, `give either "data" or "code"`)
	}
	return s.statusAfter(ctx, input.Name, s.options.Queries.RollBackCode(ctx, input.Name, *body.Code, by))
}
