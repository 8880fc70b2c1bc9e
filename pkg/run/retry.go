package run

import (
	"fmt"
	"slices"
	"time"
)

const (
	// A batch runs alone after suspectCrashes, so that it cannot take others with it, and fails after maxCrashes.
	suspectCrashes = 2
	maxCrashes     = 4
	// A batch fails once a file has been out of reach this often. The pauses between double.
	maxUnavailable   = 5
	unavailablePause = time.Second
	// An attempt gets a rival when it has stood still for minPatience, and slowFactor times the stage's median.
	minPatience = 30 * time.Second
	slowFactor  = 10
	maxLive     = 3
)

// verdict is what to do about a batch that has no result. The zero verdict is to run it.
type verdict struct {
	wait, alone bool
	// giveUp is why the batch fails without another attempt.
	giveUp string
	// The attempts spent so far.
	crashes, unavailable int
}

// judge weighs a batch's attempts. The reconciler and the worker that gets its message both do.
func (s *stage) judge(batch attempts, patience time.Duration) (v verdict) {
	var alive, deaths int
	for i := range batch {
		switch attempt := &batch[i].Head; attempt.Outcome {
		case OutcomeCrashed:
			v.crashes++
		case OutcomeUnavailable:
			v.unavailable++
		case "":
			switch fate, progress := s.engine().fate(attempt); fate {
			case live:
				alive++
				v.wait = v.wait || progress.Still < patience || s.runsOnce() || alive >= maxLive
			case died:
				deaths++
			}
		}
	}
	v.crashes += deaths
	v.alone = deaths >= suspectCrashes
	v.wait = v.wait || slices.ContainsFunc(batch, func(r record[Attempt]) bool {
		return r.Head.Outcome == OutcomeUnavailable && time.Since(r.Head.Ended) < unavailablePause<<(v.unavailable-1)
	})
	switch {
	case s.runsOnce() && len(batch) > 0:
		v.giveUp = `the batch was interrupted, and the node's rerun_policy is "fail"`
	case v.crashes >= maxCrashes:
		v.giveUp = fmt.Sprintf("the batch was tried %d times, and %d times the daemon running it died; "+
			"it may need more memory than a daemon has", len(batch), deaths)
	}
	return v
}

// pace collects how long a stage's batches take.
type pace []time.Duration

func (p *pace) add(batch attempts) {
	if batch.succeeded() && batch.result().Head.AdoptedFrom == "" {
		attempt := &batch.result().Head
		*p = append(*p, attempt.Ended.Sub(attempt.Started))
	}
}

// patience returns how long an attempt may stand still.
func (p pace) patience() time.Duration {
	if len(p) == 0 {
		return minPatience
	}
	slices.Sort(p)
	return max(minPatience, slowFactor*p[len(p)/2])
}
