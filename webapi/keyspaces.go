package webapi

import (
	"context"
	"errors"
	"fmt"

	"github.com/runnel-etl/runnel/pkg/run"
	"github.com/runnel-etl/runnel/webapi/token"
	"golang.org/x/sync/errgroup"
)

const keyspacePath = "/api/keyspaces/{keyspace}"

// InKeyspace is the part of a path that names a keyspace.
type InKeyspace struct {
	Keyspace string `path:"keyspace"`
}

type runsQuery struct {
	InKeyspace
	Before int `query:"before" minimum:"0" doc:"Only runs numbered below this: an earlier page's next."`
	Limit  int `query:"limit" minimum:"1" maximum:"200" default:"25"`
}

// RunPage is some of a keyspace's runs, newest first.
type RunPage struct {
	Runs []run.Summary `json:"runs"`
	Next int           `json:"next,omitempty" doc:"The before of the next page. The last has none."`
}

// Grid is nodes by runs.
type Grid struct {
	RunPage
	Nodes []GridRow `json:"nodes"`
}

// GridRow is one node in several runs.
type GridRow struct {
	Name        string     `json:"name"`
	Description string     `json:"description,omitempty"`
	Cells       []GridCell `json:"cells" doc:"One for each run that has the node, newest first."`
}

// GridCell is one node in one run.
type GridCell struct {
	Run          int           `json:"run"`
	State        run.NodeState `json:"state"`
	Rows         int64         `json:"rows" doc:"The rows written."`
	Reused       bool          `json:"reused" doc:"Every batch was kept from an earlier run."`
	Milliseconds int64         `json:"milliseconds" doc:"How long it took, or 0 until it has ended."`
}

func (s *Server) keyspaceRoutes() {
	answer(s, route{id: "listRuns", pattern: "GET " + keyspacePath + "/runs", role: token.Viewer, summary: "List a keyspace's runs"}, s.listRuns)
	answer(s, route{id: "getGrid", pattern: "GET " + keyspacePath + "/grid", role: token.Viewer, summary: "Give the state of each node in each run"}, s.getGrid)
	perform(s, route{id: "dropKeyspace", pattern: "DELETE " + keyspacePath, role: token.Admin, slow: true, summary: "Delete a keyspace's runs and tables; published files stay"},
		func(ctx context.Context, input *InKeyspace) error {
			return s.engine.Drop(ctx, input.Keyspace, actor(ctx, ""))
		})
}

func (s *Server) listRuns(ctx context.Context, query *runsQuery) (page RunPage, err error) {
	page.Runs, err = s.engine.Runs(ctx, query.Keyspace, query.Before, query.Limit+1)
	if err == nil && len(page.Runs) == 0 && query.Before == 0 {
		err = fmt.Errorf("keyspace %s: %w", query.Keyspace, run.ErrNotFound)
	}
	if len(page.Runs) > query.Limit {
		page.Runs = page.Runs[:query.Limit]
		page.Next = page.Runs[query.Limit-1].Number
	}
	return page, err
}

func (s *Server) getGrid(ctx context.Context, query *runsQuery) (grid Grid, err error) {
	if grid.RunPage, err = s.listRuns(ctx, query); err != nil {
		return grid, err
	}
	statuses, err := s.statuses(ctx, grid.Runs)
	if err != nil {
		return grid, err
	}
	rows := map[string]int{}
	for _, n := range nodesOf(statuses) {
		rows[n.Name], grid.Nodes = len(grid.Nodes), append(grid.Nodes, GridRow{Name: n.Name, Description: n.Description})
	}
	for _, status := range statuses {
		for _, n := range status.Nodes {
			cell := GridCell{Run: status.Number, State: n.State, Rows: n.Counts.Written, Reused: n.Reused > 0 && n.Reused == n.Batches}
			if !n.Started.IsZero() && !n.Ended.IsZero() {
				cell.Milliseconds = n.Ended.Sub(n.Started).Milliseconds()
			}
			row := &grid.Nodes[rows[n.Name]]
			row.Cells = append(row.Cells, cell)
		}
	}
	return grid, nil
}

// nodesOf returns each node of some runs once. It starts from the oldest run, so that nodes behind a gate come after those before it.
func nodesOf(newestFirst []*run.Status) (nodes []run.NodeStatus) {
	seen := map[string]bool{}
	for i := len(newestFirst) - 1; i >= 0; i-- {
		for _, n := range newestFirst[i].Nodes {
			if !seen[n.Name] {
				nodes, seen[n.Name] = append(nodes, n), true
			}
		}
	}
	return nodes
}

// statuses gives a run that has been collected no nodes.
func (s *Server) statuses(ctx context.Context, runs []run.Summary) ([]*run.Status, error) {
	return gather(runs, func(r run.Summary) (*run.Status, error) {
		status, err := s.engine.Status(ctx, r.Ref)
		if errors.Is(err, run.ErrCollected) {
			return &run.Status{Summary: r}, nil
		}
		return status, err
	})
}

// gather reads something for each item, several at once.
func gather[In, Out any](items []In, read func(In) (Out, error)) ([]Out, error) {
	results := make([]Out, len(items))
	var group errgroup.Group
	group.SetLimit(8)
	for i, item := range items {
		group.Go(func() (err error) {
			results[i], err = read(item)
			return err
		})
	}
	return results, group.Wait()
}
