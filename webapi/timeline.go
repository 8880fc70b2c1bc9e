package webapi

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"sync"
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

// nodeTimes is what a timeline shows of one node.
type nodeTimes struct {
	// ended is the node's end when this was read.
	ended    time.Time
	stages   []TimelineStage
	attempts []timedAttempt
}

// timedAttempt is the little of an attempt that is worth keeping.
type timedAttempt struct {
	daemon        string
	stage, batch  int
	start, length time.Duration
	outcome       string
	rows          int64
}

// unended is the length of an attempt that has recorded no end.
const unended = -time.Millisecond

func (s *Server) getTimeline(ctx context.Context, input *InRun) (*Timeline, error) {
	status, err := s.engine.Status(ctx, input.ref())
	if err != nil {
		return nil, err
	}
	settled, found := s.timelines.Get(status.ID)
	if !found {
		settled = &sync.Map{}
		s.timelines.Add(status.ID, settled)
	}
	nodes, err := gather(status.Nodes, func(n run.NodeStatus) (*nodeTimes, error) { return s.timesOf(ctx, status, n, settled) })
	if err != nil {
		return nil, err
	}
	timeline := &Timeline{Started: status.Started, Now: time.Since(status.Started).Milliseconds(), Outcomes: []string{""}}
	byDaemon := map[string][]timedAttempt{}
	for _, n := range nodes {
		for _, attempt := range n.attempts {
			attempt.stage += len(timeline.Stages)
			byDaemon[attempt.daemon] = append(byDaemon[attempt.daemon], attempt)
		}
		timeline.Stages = append(timeline.Stages, n.stages...)
	}
	for _, daemon := range slices.Sorted(maps.Keys(byDaemon)) {
		timeline.addLane(daemon, byDaemon[daemon])
	}
	return timeline, nil
}

// timesOf reads a node's attempts only until the node and all of them have ended. From then on they are in settled, by its name.
func (s *Server) timesOf(ctx context.Context, status *run.Status, n run.NodeStatus, settled *sync.Map) (*nodeTimes, error) {
	if kept, found := settled.Load(n.Name); found && kept.(*nodeTimes).ended.Equal(n.Ended) {
		return kept.(*nodeTimes), nil
	}
	stages, err := s.engine.Stages(ctx, status.Ref, n.Name)
	if err != nil {
		return nil, err
	}
	times := &nodeTimes{ended: n.Ended}
	for position, stage := range stages {
		times.stages = append(times.stages, TimelineStage{n.Name, stage.Name, position})
		for _, batch := range stage.Batches {
			times.add(status.Started, position, batch.Attempts)
		}
	}
	if !n.Ended.IsZero() && !slices.ContainsFunc(times.attempts, func(a timedAttempt) bool { return a.length == unended }) {
		settled.Store(n.Name, times)
	}
	return times, nil
}

func (n *nodeTimes) add(origin time.Time, stage int, attempts []run.Attempt) {
	for _, attempt := range attempts {
		if attempt.Daemon == "" { // The batch was kept from another run.
			continue
		}
		length := unended
		if !attempt.Ended.IsZero() {
			length = max(attempt.Ended.Sub(attempt.Started), 0)
		}
		n.attempts = append(n.attempts, timedAttempt{
			daemon: attempt.Daemon, stage: stage, batch: attempt.Batch, start: attempt.Started.Sub(origin), length: length,
			outcome: string(attempt.Outcome), rows: attempt.Counts.Read,
		})
	}
}

func (t *Timeline) addLane(daemon string, attempts []timedAttempt) {
	slices.SortStableFunc(attempts, func(a, b timedAttempt) int { return cmp.Compare(a.start, b.start) })
	lane := TimelineLane{Name: daemon}
	for _, attempt := range attempts {
		outcome := slices.Index(t.Outcomes, attempt.outcome)
		if outcome < 0 {
			outcome, t.Outcomes = len(t.Outcomes), append(t.Outcomes, attempt.outcome)
		}
		lane.Stage, lane.Batch = append(lane.Stage, attempt.stage), append(lane.Batch, attempt.batch)
		lane.Start, lane.Length = append(lane.Start, attempt.start.Milliseconds()), append(lane.Length, attempt.length.Milliseconds())
		lane.Outcome, lane.Rows = append(lane.Outcome, outcome), append(lane.Rows, attempt.rows)
	}
	t.Daemons = append(t.Daemons, lane)
}
