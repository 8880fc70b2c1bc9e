package webapi

import (
	"context"
	"slices"
	"time"

	"github.com/runnel-etl/runnel/pkg/run"
	"github.com/runnel-etl/runnel/webapi/token"
)

// mostListed bounds each list of runs in an overview.
const mostListed = 200

// Overview is what needs attention, across all keyspaces. Runs are newest first.
type Overview struct {
	Waiting   []run.Summary     `json:"waiting" doc:"The runs that wait at a gate."`
	Failed    []run.Summary     `json:"failed" doc:"The recent failures after which no run of the same script has got through."`
	Running   []run.Summary     `json:"running"`
	Keyspaces []KeyspaceSummary `json:"keyspaces"`
	Daemons   []run.Daemon      `json:"daemons"`
}

// KeyspaceSummary is a keyspace as a listing shows it.
type KeyspaceSummary struct {
	Name   string      `json:"name"`
	Latest run.Summary `json:"latest"`
	Recent []RunMark   `json:"recent" doc:"The newest runs, newest first."`
}

// RunMark is the least that can be shown of a run.
type RunMark struct {
	Number int       `json:"number"`
	State  run.State `json:"state"`
}

func (s *Server) overviewRoutes() {
	answer(s, route{id: "getOverview", pattern: "GET /api/overview", role: token.Viewer, summary: "List what needs attention"}, s.getOverview)
	watch(s, route{id: "watchOverview", pattern: "GET /api/overview/stream", role: token.Viewer, summary: "Follow the overview"}, time.Second, s.getOverview)
	answer(s, route{id: "listKeyspaces", pattern: "GET /api/keyspaces", role: token.Viewer, summary: "List the keyspaces"},
		func(ctx context.Context, _ *nothing) ([]KeyspaceSummary, error) {
			overview, err := s.getOverview(ctx, nil)
			return overview.Keyspaces, err
		})
	answer(s, route{id: "listDaemons", pattern: "GET /api/daemons", role: token.Viewer, summary: "List the daemons"},
		func(ctx context.Context, _ *nothing) ([]run.Daemon, error) { return s.engine.Daemons(ctx) })
}

func (s *Server) getOverview(ctx context.Context, _ *nothing) (overview Overview, err error) {
	keyspaces, err := s.overviewer.Look(ctx)
	if err != nil {
		return overview, err
	}
	for _, keyspace := range keyspaces {
		overview.add(keyspace)
	}
	for _, runs := range []*[]run.Summary{&overview.Waiting, &overview.Failed, &overview.Running} {
		slices.SortStableFunc(*runs, func(a, b run.Summary) int { return b.Started.Compare(a.Started) })
		*runs = (*runs)[:min(len(*runs), mostListed)]
	}
	overview.Daemons, err = s.engine.Daemons(ctx)
	return overview, err
}

func (o *Overview) add(keyspace run.KeyspaceOverview) {
	summary := KeyspaceSummary{Name: keyspace.Name, Latest: keyspace.Runs[0]}
	gotThrough := map[string]bool{}
	for _, r := range keyspace.Runs {
		if len(summary.Recent) < run.RecentRuns {
			summary.Recent = append(summary.Recent, RunMark{r.Number, r.State})
		}
		switch {
		case r.State == run.Running:
			o.Running = append(o.Running, r)
		case r.State == run.Waiting:
			o.Waiting, gotThrough[r.Script] = append(o.Waiting, r), true
		case r.State == run.Succeeded || r.State == run.Approved:
			gotThrough[r.Script] = true
		case r.State == run.Failed && !r.Superseded && !gotThrough[r.Script]:
			o.Failed = append(o.Failed, r)
		}
	}
	o.Keyspaces = append(o.Keyspaces, summary)
}
