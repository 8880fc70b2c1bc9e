package run

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/runnel-etl/runnel/pkg/node"
)

// Status is a run and its nodes.
type Status struct {
	Summary
	StartNodes []string `json:"start_nodes"`
	// ParametersFile is the one that the request to start named. A re-run or a follow-up has none.
	ParametersFile string `json:"parameters_file,omitempty"`
	// Nodes are those that the run executes, parents first.
	Nodes []NodeStatus `json:"nodes"`
	// Notices are those that the run's end called for.
	Notices []NoticeStatus `json:"notices,omitempty"`
}

// NodeStatus is how far a node has come.
type NodeStatus struct {
	Name        string    `json:"name"`
	Description string    `json:"description,omitempty"`
	Table       string    `json:"table,omitempty"`
	State       NodeState `json:"state"`
	// Stage is the stage that is running.
	Stage string `json:"stage,omitempty"`
	// Batches counts those of all the stages planned so far, publishing aside.
	Batches     int `json:"batches"`
	BatchesDone int `json:"batches_done"`
	// Reused counts those of them that were adopted from an earlier run.
	Reused int `json:"reused,omitempty"`
	// Rows is the rows read so far, by running attempts too.
	Rows int64 `json:"rows"`
	// Counts covers the finished batches, and is final once the node has succeeded.
	Counts  node.Counts `json:"counts"`
	Started time.Time   `json:"started,omitzero"`
	Ended   time.Time   `json:"ended,omitzero"`
	Failure string      `json:"failure,omitempty"`
	// Notes says what a node that has succeeded assumed.
	Notes []string `json:"notes,omitempty"`
	// Reason says why a node that did not fail was skipped or held or, while it runs, what a batch could not reach.
	Reason string             `json:"reason,omitempty"`
	Checks []node.CheckResult `json:"checks,omitempty"`
	// Sides gives the rows of each side table, by its full name.
	Sides map[string]int64 `json:"sides,omitempty"`
	// Reads gives, by producing node, the number of each other run that the node reads from.
	Reads map[string]int `json:"reads,omitempty"`
	// Files are those that the node has published.
	Files []PublishedFile `json:"files,omitempty"`
}

// PublishedFile is an output of a run.
type PublishedFile struct {
	URL   string `json:"url"`
	Rows  int64  `json:"rows"`
	Bytes int64  `json:"bytes"`
	// Unchanged is set if an earlier run had published these bytes, so that they were left in place.
	Unchanged bool `json:"unchanged,omitempty"`
}

// Err returns the failures of the nodes that failed by themselves, or nil.
func (s *Status) Err() error {
	var failures []error
	for _, n := range s.Nodes {
		if n.State == NodeFailed {
			failures = append(failures, fmt.Errorf("node %q: %s", n.Name, n.Failure))
		}
	}
	return errors.Join(failures...)
}

// Status describes a run. It reads only what may have changed since the last call, and writes nothing.
func (e *Engine) Status(ctx context.Context, ref Ref) (*Status, error) {
	v, err := e.find(ctx, ref)
	if err != nil {
		return nil, err
	}
	return v.status(ctx)
}

func (v *view) status(ctx context.Context) (*Status, error) {
	status := &Status{Summary: v.summary(), StartNodes: v.Start, ParametersFile: v.ParametersFile, Nodes: make([]NodeStatus, len(v.nodes))}
	if err := v.refreshNodes(ctx); err != nil {
		return nil, err
	}
	// An end that rests on decisions the store has lost does not count, and a stop waits for publishing.
	if status.State == Stopped && v.publishing() || status.State != Stopped && v.outcome() == Running {
		status.State, status.Ended, status.Gates = Running, time.Time{}, nil
	}
	var running []func() error
	if err := v.addNotices(ctx, status); err != nil {
		return nil, err
	}
	for i, n := range v.nodes {
		known := n.known()
		status.Nodes[i] = n.statusAt(known)
		if s := n.stageAt(known); s != nil && s.Publish == nil {
			running = append(running, func() error { return s.addProgress(ctx, &status.Nodes[i]) })
		}
	}
	if len(running) == 0 {
		return status, nil
	}
	if err := v.engine.peers.observe(ctx, v.engine.store); err != nil {
		return nil, err
	}
	return status, sideBySide(v.engine, running, func(add func() error) error { return add() })
}

// statusAt is all that the node's steps tell.
func (n *nodeView) statusAt(known links[step]) NodeStatus {
	status := NodeStatus{Name: n.Name, Description: n.Description, Table: n.Table, State: NodePending}
	var open *plan
	for i, s := range known.values() {
		if i == 0 {
			status.Started, status.Reads = s.At, n.reads(s)
		}
		if s.Seal != nil && open.Publish == nil {
			status.addSeal(open, s.Seal)
		}
		if open = s.Plan; open == nil {
			status.end(s)
			status.addFindings(n, s.result())
			return status
		}
		if status.State, status.Stage = NodeRunning, open.Stage.Name; open.Publish == nil {
			status.Batches, status.Reused = status.Batches+len(open.Stage.Batches), status.Reused+len(open.Adopted)
		}
	}
	if n.run.events().stop() != nil {
		status.State = NodeStopped
	}
	return status
}

func (n *nodeView) reads(first *step) (reads map[string]int) {
	for i, pinned := range first.Inputs {
		if pinned != nil {
			if reads == nil {
				reads = map[string]int{}
			}
			reads[n.Inputs[i]] = pinned.Number
		}
	}
	return reads
}

func (status *NodeStatus) addSeal(sealed *plan, s *seal) {
	for _, batch := range s.Batches {
		if batch.Result.Failure == "" {
			status.addBatch(sealed, batch.Result.Counts)
		}
	}
}

func (status *NodeStatus) addBatch(p *plan, counts node.Counts) {
	if status.BatchesDone++; !p.Stage.Auxiliary {
		status.Counts.Add(counts)
		status.Rows += counts.Read
	}
}

func (status *NodeStatus) end(final *step) {
	status.Stage, status.Ended, status.Failure = "", final.At, final.Failure
	switch {
	case final.Skipped || final.Omitted:
		status.State, status.Reason = NodeSkipped, final.Note
	case final.Held:
		status.State, status.Reason = NodeHeld, final.Note
	case final.Output == nil:
		status.State = NodeFailed
	default:
		status.State, status.BatchesDone = NodeSucceeded, status.Batches
		for _, note := range final.Output.Notes {
			status.Notes = append(status.Notes, storable(note))
		}
		for _, file := range final.Output.Files {
			status.Files = append(status.Files, PublishedFile{URL: storable(file.Destination), Rows: file.Rows, Bytes: file.Bytes, Unchanged: file.Version != ""})
		}
	}
}

// addFindings adds an output's checks and side tables, which a node that failed a check has too.
func (status *NodeStatus) addFindings(n *nodeView, output *node.Output) {
	if output == nil {
		return
	}
	status.Checks, status.Counts, status.Rows = output.Checks, output.Counts, output.Counts.Read
	for side, kept := range output.Sides {
		if status.Sides == nil {
			status.Sides = map[string]int64{}
		}
		status.Sides[n.tableName(side)] = kept.Rows()
	}
}

// addProgress counts the attempts of the open stage, as far as any can have been queued.
func (s *stage) addProgress(ctx context.Context, status *NodeStatus) error {
	untouched := 0
	return s.scan(ctx, func(_ int, batch attempts) bool {
		if untouched++; len(batch) > 0 {
			untouched = 0
		}
		if batch.succeeded() {
			status.addBatch(s.plan, batch.result().Head.Counts)
		} else if i := slices.IndexFunc(batch, s.engine().isLive); i >= 0 && !s.Stage.Auxiliary {
			_, progress := s.engine().fate(&batch[i].Head)
			status.Rows += progress.Rows
		}
		if i := slices.IndexFunc(batch, metOutage); i >= 0 && batch.result() == nil && status.Reason == "" {
			status.Reason = "it is being tried again after: " + batch[i].Head.Failure
		}
		return untouched < s.Window
	})
}

func metOutage(attempt record[Attempt]) bool { return attempt.Head.Outcome == OutcomeUnavailable }

func (e *Engine) isLive(attempt record[Attempt]) bool {
	if attempt.Head.Outcome != "" {
		return false
	}
	fate, _ := e.fate(&attempt.Head)
	return fate == live
}
