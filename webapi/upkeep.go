package webapi

import (
	"context"
	"time"

	"github.com/runnel-etl/runnel/pkg/run"
	"github.com/runnel-etl/runnel/webapi/token"
)

type auditQuery struct {
	Keyspace string `query:"keyspace"`
	Before   string `query:"before" doc:"An earlier page's next."`
	Limit    int    `query:"limit" minimum:"1" maximum:"1000" default:"100"`
}

// AuditPage is some of the audit trail, newest first.
type AuditPage struct {
	Entries []run.AuditEntry `json:"entries"`
	Next    string           `json:"next,omitempty" doc:"The before of the next page. The last has none."`
}

// RetentionRule says which runs to collect. What it leaves out is as in the toolbelt's default rule.
type RetentionRule struct {
	Keyspace  string   `json:"keyspace,omitempty" doc:"With neither this nor datasets, all keyspaces and datasets are collected."`
	Datasets  []string `json:"datasets,omitempty" doc:"The datasets to collect."`
	Keep      *int     `json:"keep,omitempty" minimum:"0" doc:"How many of each keyspace's newest runs stay."`
	OlderThan *int     `json:"older_than_seconds,omitempty" minimum:"0" maximum:"4000000000" doc:"The runs that ended less long ago stay."`
	Grace     *int     `json:"grace_seconds,omitempty" minimum:"0" maximum:"4000000000" doc:"How long a retired run's data stays."`
	DryRun    bool     `json:"dry_run" doc:"Lists what would happen, and changes nothing."`
}

func (s *Server) upkeepRoutes() {
	answer(s, route{id: "listAudit", pattern: "GET /api/audit", role: token.Viewer, summary: "Say who did what"}, s.listAudit)
	answer(s, route{id: "collectRuns", pattern: "POST /api/gc", role: token.Admin, slow: true, summary: "Delete old runs; published files stay"}, s.collectRuns)
	answer(s, route{id: "holdRun", pattern: "POST " + runPath + "/hold", role: token.Operator, summary: "Keep a run from being collected"}, s.control(s.engine.Hold))
	answer(s, route{id: "unholdRun", pattern: "POST " + runPath + "/unhold", role: token.Admin, summary: "Let a held run be collected"}, s.control(s.engine.Unhold))
}

func (s *Server) listAudit(ctx context.Context, query *auditQuery) (page AuditPage, err error) {
	page.Entries, err = s.engine.AuditTrail(ctx, run.AuditQuery{Keyspace: query.Keyspace, Before: query.Before, Limit: query.Limit + 1})
	if len(page.Entries) > query.Limit {
		page.Entries = page.Entries[:query.Limit]
		page.Next = page.Entries[query.Limit-1].ID
	}
	return page, err
}

func (s *Server) collectRuns(ctx context.Context, input *struct{ Body RetentionRule }) (*run.Collection, error) {
	rule := input.Body
	request := run.CollectRequest{Keyspace: rule.Keyspace, Datasets: rule.Datasets, Retention: run.DefaultRetention(), DryRun: rule.DryRun, Actor: actor(ctx, "")}
	if rule.Keep != nil {
		request.Keep = *rule.Keep
	}
	if rule.OlderThan != nil {
		request.OlderThan = time.Duration(*rule.OlderThan) * time.Second
	}
	if rule.Grace != nil {
		request.Grace = time.Duration(*rule.Grace) * time.Second
	}
	return s.engine.Collect(ctx, request)
}
