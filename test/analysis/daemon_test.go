//go:build unix

package analysis

import (
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/runnel-etl/runnel/pkg/run"
	"github.com/runnel-etl/runnel/test/harness"
)

// stagesOf returns a node's stages so far whose names start with the prefix.
func stagesOf(p *harness.Project, node, prefix string) []run.StageHistory {
	stages := harness.JSON[[]run.StageHistory](p, "history", "--node", node)
	return slices.DeleteFunc(stages, func(stage run.StageHistory) bool { return !strings.HasPrefix(stage.Name, prefix) })
}

// inFlight reports whether a batch of some stages has an attempt that has recorded no end.
func inFlight(stages []run.StageHistory) bool {
	for _, stage := range stages {
		for _, batch := range stage.Batches {
			if slices.ContainsFunc(batch.Attempts, func(attempt run.Attempt) bool { return attempt.Ended.IsZero() }) {
				return true
			}
		}
	}
	return false
}

// losingADaemon returns what serves a run with one daemon, kills that while it is training, and starts two more.
// Each look at training freezes the daemon, which then only crawls, so none is taken until training is near.
func losingADaemon(t *testing.T, p *harness.Project, near, training func() bool) func(*harness.Process) {
	return func(running *harness.Process) {
		running.Says("No daemon is consuming")
		victim := p.Daemon()
		harness.Await(t, "training to be near", near)
		// Frozen, the daemon cannot finish a batch between the look and the kill.
		harness.Await(t, "a batch of training in flight", func() bool {
			victim.Signal(syscall.SIGSTOP)
			if training() {
				return true
			}
			victim.Signal(syscall.SIGCONT)
			return false
		})
		victim.Kill()
		p.Daemon()
		p.Daemon()
	}
}
