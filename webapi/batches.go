package webapi

import (
	"context"
	"fmt"
	"slices"

	"github.com/runnel-etl/runnel/pkg/run"
	"github.com/runnel-etl/runnel/webapi/token"
)

const nodePath = runPath + "/nodes/{node}"

// InNode is the part of a path that names a node of a run.
type InNode struct {
	InRun
	Node string `path:"node"`
}

// NodeDetail is a node's status and its stages so far.
type NodeDetail struct {
	run.NodeStatus
	Stages []Stage `json:"stages"`
}

// Stage counts the batches of one stage.
type Stage struct {
	Name      string `json:"name"`
	Auxiliary bool   `json:"auxiliary" doc:"It only prepares, checks or publishes rows."`
	Batches   int    `json:"batches"`
	Succeeded int    `json:"succeeded"`
	Failed    int    `json:"failed"`
	Running   int    `json:"running"`
}

type batchesQuery struct {
	InNode
	Stage  int           `query:"stage" minimum:"-1" default:"-1" doc:"Only the stage at this position, counted from 0."`
	State  run.NodeState `query:"state" doc:"Only the batches in this state."`
	Offset int           `query:"offset" minimum:"0"`
	Limit  int           `query:"limit" minimum:"1" maximum:"1000" default:"100"`
}

// BatchPage is some of a node's batches, in order.
type BatchPage struct {
	Batches []Batch `json:"batches"`
	Total   int     `json:"total" doc:"The batches on all pages."`
	Next    int     `json:"next,omitempty" doc:"The offset of the next page. The last has none."`
}

// Batch is one batch, with its attempts, their errors and their logs.
type Batch struct {
	Stage int `json:"stage" doc:"The position of its stage."`
	Index int `json:"index" doc:"Its number in the stage, from 0."`
	run.BatchHistory
}

func (s *Server) batchRoutes() {
	answer(s, route{id: "getNode", pattern: "GET " + nodePath, role: token.Viewer, summary: "Describe a node of a run, and its stages"}, s.getNode)
	answer(s, route{id: "listBatches", pattern: "GET " + nodePath + "/batches", role: token.Viewer, summary: "List a node's batches and their attempts"}, s.listBatches)
	answer(s, route{id: "getTimeline", pattern: "GET " + runPath + "/timeline", role: token.Viewer, summary: "Give every attempt of a run, by daemon"}, s.getTimeline)
}

func (s *Server) getNode(ctx context.Context, input *InNode) (*NodeDetail, error) {
	status, err := s.engine.Status(ctx, input.ref())
	if err != nil {
		return nil, err
	}
	position := slices.IndexFunc(status.Nodes, func(n run.NodeStatus) bool { return n.Name == input.Node })
	if position < 0 {
		return nil, fmt.Errorf("node %q in %s: %w", input.Node, status.Ref, run.ErrNotFound)
	}
	stages, err := s.engine.Stages(ctx, input.ref(), input.Node)
	detail := &NodeDetail{NodeStatus: status.Nodes[position]}
	for _, stage := range stages {
		states := map[run.NodeState]int{}
		for _, batch := range stage.Batches {
			states[batch.State]++
		}
		detail.Stages = append(detail.Stages, Stage{
			Name: stage.Name, Auxiliary: stage.Auxiliary, Batches: len(stage.Batches),
			Succeeded: states[run.NodeSucceeded], Failed: states[run.NodeFailed], Running: states[run.NodeRunning],
		})
	}
	return detail, err
}

func (s *Server) listBatches(ctx context.Context, query *batchesQuery) (page BatchPage, err error) {
	stages, err := s.engine.Stages(ctx, query.ref(), query.Node)
	for position, stage := range stages {
		for index, batch := range stage.Batches {
			if query.Stage >= 0 && query.Stage != position || query.State != "" && query.State != batch.State {
				continue
			}
			if page.Total++; page.Total > query.Offset && len(page.Batches) < query.Limit {
				page.Batches = append(page.Batches, Batch{position, index, batch})
			}
		}
	}
	if end := query.Offset + len(page.Batches); end < page.Total {
		page.Next = end
	}
	return page, err
}
