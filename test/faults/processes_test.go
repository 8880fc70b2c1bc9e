//go:build unix

package faults

import (
	"slices"
	"syscall"
	"time"

	"github.com/runnel-etl/runnel/pkg/run"
	"github.com/runnel-etl/runnel/test/harness"
	"github.com/stretchr/testify/require"
)

func daemonKilled(r *trial) {
	victim := r.behind[r.runUntil((*request).movesChunk).via]
	r.strike(victim, syscall.SIGKILL, "from kill -9 to the batch's restart")
	r.finish()
}

func daemonPaused(r *trial) {
	victim := r.behind[r.runUntil((*request).movesChunk).via]
	r.strike(victim, syscall.SIGSTOP, "from SIGSTOP to the batch's restart")
	r.wake(victim)
	r.finish()
}

func toolbeltKilled(r *trial) {
	r.runUntil((*request).movesChunk)
	r.toolbelt.Kill()
	r.trap.release()
	r.awaitSuccess()
}

func toolbeltPaused(r *trial) {
	r.runUntil((*request).movesChunk)
	r.toolbelt.Signal(syscall.SIGSTOP)
	r.trap.release()
	r.awaitSuccess()
	r.toolbelt.Signal(syscall.SIGCONT)
	r.finish()
}

func workingToolbeltKilled(r *trial) {
	r.runInToolbelt()
	r.strike(r.toolbelt, syscall.SIGKILL, "from kill -9 to the batch's restart")
	r.awaitSuccess()
}

func workingToolbeltPaused(r *trial) {
	r.runInToolbelt()
	r.strike(r.toolbelt, syscall.SIGSTOP, "from SIGSTOP to the batch's restart")
	r.wake(r.toolbelt)
	r.finish()
}

// runInToolbelt holds a job that the toolbelt is doing itself, and adds a daemon that shares only its store.
func (r *trial) runInToolbelt() {
	delete(r.Env, "RUNNEL_QUEUE")
	sprung := r.trap.arm(r.moment(0), (*request).movesChunk)
	r.toolbelt = r.start(runJob...)
	r.awaitHold(sprung)
	r.start("daemon").Says("daemon started")
}

// strike signals a process that holds work, lets the job go on, and waits until others have taken that work.
func (r *trial) strike(victim *harness.Process, signal syscall.Signal, latency string) {
	name, struck := daemonName(victim), time.Now()
	victim.Signal(signal)
	r.trap.release()
	var orphans []attempt
	harness.Await(r.t, "the batches to restart", func() bool {
		time.Sleep(200 * time.Millisecond) // Reading every attempt is dear.
		orphans = r.attempts(func(a attempt) bool { return a.Daemon == name && unfinished(a) && !a.spare })
		return !slices.ContainsFunc(orphans, func(a attempt) bool { return len(a.later) == 0 })
	})
	require.NotEmpty(r.t, orphans, "the victim held no batch")
	for _, orphan := range orphans {
		r.record(latency, orphan.later[0].Started.Sub(struck))
	}
}

// wake makes a zombie of a paused process, either while its rivals work or after they have published.
func (r *trial) wake(victim *harness.Process) {
	name := daemonName(victim)
	if r.random.IntN(2) == 0 {
		r.awaitSuccess()
	}
	victim.Signal(syscall.SIGCONT)
	harness.Await(r.t, "the zombie's attempts to end", func() bool {
		return len(r.attempts(func(a attempt) bool { return a.Daemon == name && unfinished(a) })) == 0
	})
}

// awaitSuccess is finish for a run that nobody follows.
func (r *trial) awaitSuccess() {
	harness.Await(r.t, "the run's end", func() bool { return r.status().State != run.Running })
	require.Equal(r.t, run.Succeeded, r.status().State, r.status().Err())
	r.requireOutput(r.want)
}
