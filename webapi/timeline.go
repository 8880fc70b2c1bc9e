package webapi

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/runnel-etl/runnel/pkg/run"
)

// Timeline is every attempt of a run. Times are milliseconds from its start.
type Timeline struct {
	Started  time.Time       `json:"started"`
	Now      int64           `json:"now" doc:"The server's time, up to which unfinished attempts have run."`
	Stages   []TimelineStage `json:"stages"`
	Outcomes []string        `json:"outcomes" doc:"The names of outcomes. The first, an empty one, stands for an attempt that has recorded no end."`
	Daemons  []TimelineLane  `json:"daemons"`
}

// TimelineStage names a stage.
type TimelineStage struct {
	Node     string `json:"node"`
	Name     string `json:"name"`
	Position int    `json:"position" doc:"Its place among the node's stages."`
}

// TimelineLane is one daemon's attempts, in the order they started, as lists of equal length.
type TimelineLane struct {
	Name    string  `json:"name"`
	Stage   []int   `json:"stage" doc:"Positions in stages."`
	Batch   []int   `json:"batch"`
	Start   []int64 `json:"start"`
	Length  []int64 `json:"length" doc:"-1 for an attempt that has recorded no end."`
	Outcome []int   `json:"outcome" doc:"Positions in outcomes."`
	Rows    []int64 `json:"rows" doc:"The rows read."`
}

type placedAttempt struct {
	stage int
	*run.Attempt
}

func (s *Server) getTimeline(ctx context.Context, input *InRun) (*Timeline, error) {
	status, err := s.engine.Status(ctx, input.ref())
	if err != nil {
		return nil, err
	}
	histories, err := gather(status.Nodes, func(n run.NodeStatus) ([]run.StageHistory, error) { return s.engine.Stages(ctx, input.ref(), n.Name) })
	if err != nil {
		return nil, err
	}
	timeline := &Timeline{Started: status.Started, Now: time.Since(status.Started).Milliseconds(), Outcomes: []string{""}}
	byDaemon := map[string][]placedAttempt{}
	for i, stages := range histories {
		for position, stage := range stages {
			for _, batch := range stage.Batches {
				for j := range batch.Attempts {
					if attempt := &batch.Attempts[j]; attempt.Daemon != "" { // A batch that was kept from another run has none.
						byDaemon[attempt.Daemon] = append(byDaemon[attempt.Daemon], placedAttempt{len(timeline.Stages), attempt})
					}
				}
			}
			timeline.Stages = append(timeline.Stages, TimelineStage{status.Nodes[i].Name, stage.Name, position})
		}
	}
	for _, daemon := range slices.Sorted(maps.Keys(byDaemon)) {
		timeline.addLane(daemon, byDaemon[daemon])
	}
	return timeline, nil
}

func (t *Timeline) addLane(daemon string, attempts []placedAttempt) {
	slices.SortStableFunc(attempts, func(a, b placedAttempt) int { return a.Started.Compare(b.Started) })
	lane := TimelineLane{Name: daemon}
	for _, attempt := range attempts {
		length := int64(-1)
		if !attempt.Ended.IsZero() {
			length = max(attempt.Ended.Sub(attempt.Started).Milliseconds(), 0)
		}
		outcome := slices.Index(t.Outcomes, string(attempt.Outcome))
		if outcome < 0 {
			outcome, t.Outcomes = len(t.Outcomes), append(t.Outcomes, string(attempt.Outcome))
		}
		lane.Stage, lane.Batch = append(lane.Stage, attempt.stage), append(lane.Batch, attempt.Batch)
		lane.Start, lane.Length = append(lane.Start, attempt.Started.Sub(t.Started).Milliseconds()), append(lane.Length, length)
		lane.Outcome, lane.Rows = append(lane.Outcome, outcome), append(lane.Rows, attempt.Counts.Read)
	}
	t.Daemons = append(t.Daemons, lane)
}
