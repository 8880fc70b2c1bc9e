package run

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/runnel-etl/runnel/pkg/dataset"
)

// Retention says which runs a collection keeps. Whatever it says, these stay: the
// newest copy of each table and output, runs that are live, waiting or held or have a stream's rejects, and all that those read.
type Retention struct {
	// Keep is how many of each keyspace's newest runs stay.
	Keep int
	// OlderThan spares the runs that ended less long ago.
	OlderThan time.Duration
	// Grace is how long a retired run's chunks stay, for those who were already reading them.
	Grace time.Duration
}

// DefaultRetention is the rule for those who give none.
func DefaultRetention() Retention {
	return Retention{Keep: 10, OlderThan: 7 * 24 * time.Hour, Grace: time.Hour}
}

// CollectRequest asks for a collection.
type CollectRequest struct {
	// Keyspace and Datasets choose what is collected. If both are empty, all is.
	Keyspace string
	Datasets []string
	Retention
	// DiscardRejects lets go the runs that have the only copy of a stream's bad messages.
	DiscardRejects bool
	// DryRun reports what would be done, and writes nothing.
	DryRun bool
	Actor
}

// Disposal is what a collection does with a run.
type Disposal string

// The disposals.
const (
	DisposalKept Disposal = "kept"
	// DisposalRetired means that a collection after the grace period will delete the run.
	DisposalRetired Disposal = "retired"
	DisposalDeleted Disposal = "deleted"
)

// CollectedRun is a run that a collection looked at.
type CollectedRun struct {
	Ref
	Disposal Disposal `json:"disposal"`
	// Reason says why the run is kept.
	Reason string `json:"reason,omitempty"`
	// Bytes counts the chunks that the run itself stored, as far as its attempts recorded them.
	Bytes int64 `json:"bytes"`
	// SpareAttempts and SpareBytes count the attempts of a kept run that a seal passed over, whose chunks go.
	SpareAttempts int   `json:"spare_attempts,omitempty"`
	SpareBytes    int64 `json:"spare_bytes,omitempty"`
}

// Collection lists the runs that still had data, by keyspace and newest first.
type Collection struct {
	Runs []CollectedRun `json:"runs"`
	// Datasets is empty if only a keyspace was asked for.
	Datasets []dataset.Collected `json:"datasets,omitempty"`
}

// Total returns the runs with a disposal, and their bytes.
func (c *Collection) Total(disposal Disposal) (runs int, bytes int64) {
	for _, r := range c.Runs {
		if r.Disposal == disposal {
			runs, bytes = runs+1, bytes+r.Bytes
		}
	}
	return runs, bytes
}

// Spare returns the passed-over attempts of all kept runs, and their bytes.
func (c *Collection) Spare() (attempts int, bytes int64) {
	for _, r := range c.Runs {
		attempts, bytes = attempts+r.SpareAttempts, bytes+r.SpareBytes
	}
	return attempts, bytes
}

// Collect retires the runs that the rule does not keep, and deletes those whose grace
// period is over. It may race with any operation, and the next finishes one that was cut short.
func (e *Engine) Collect(ctx context.Context, request CollectRequest) (*Collection, error) {
	if request.Keep < 0 || request.OlderThan < 0 || request.Grace < 0 {
		return nil, fmt.Errorf("%w: a retention rule has no negative numbers", ErrInvalid)
	}
	if err := checkRemark(request.User, request.Comment); err != nil {
		return nil, err
	}
	if !request.DryRun {
		if err := e.concludeDeadImports(ctx, request); err != nil {
			return nil, err
		}
	}
	names, err := e.Keyspaces(ctx)
	if err != nil {
		return nil, err
	}
	if request.Keyspace != "" {
		names = []string{request.Keyspace}
	} else if len(request.Datasets) > 0 {
		names = nil
	}
	collection := &Collection{Runs: []CollectedRun{}}
	for _, name := range names {
		c := &collector{CollectRequest: request, engine: e, byID: map[string]*CollectedRun{}, seen: map[tableCopy]bool{}}
		if err := c.collect(ctx, name); err != nil && !errors.Is(err, errDropped) {
			return nil, err
		}
		for _, report := range c.reports {
			collection.Runs = append(collection.Runs, *report)
		}
	}
	if collection.Datasets, err = e.collectDatasets(ctx, request); err != nil {
		return nil, err
	}
	return collection, nil
}

// KeepCollecting collects at once and then several times per OlderThan, until ctx ends. It logs what fails.
func (e *Engine) KeepCollecting(ctx context.Context, request CollectRequest) {
	pause := min(max(request.OlderThan/6, time.Minute), 6*time.Hour)
	for ctx.Err() == nil {
		if _, err := e.Collect(ctx, request); err != nil && ctx.Err() == nil {
			e.options.Log.Warn().Err(err).Msg("could not collect old runs")
		}
		select {
		case <-time.After(pause):
		case <-ctx.Done():
		}
	}
}
