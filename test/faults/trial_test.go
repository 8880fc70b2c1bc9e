//go:build unix

package faults

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/runnel-etl/runnel/test/harness"
	"github.com/stretchr/testify/require"
)

// trial is one seeded run of the job that is to meet a fault.
type trial struct {
	*job
	*suite
	random *rand.Rand
	trap   trap
	want   map[string]string

	toolbelt *harness.Process
	// behind holds the process behind each proxy.
	behind map[*proxy]*harness.Process
}

func (s *suite) newTrial(t *testing.T, seed int) *trial {
	lane := <-s.lanes
	t.Cleanup(func() { s.lanes <- lane })
	return s.trialOn(t, lane, seed)
}

func (s *suite) trialOn(t *testing.T, lane *harness.Project, seed int) *trial {
	random := rand.New(rand.NewPCG(uint64(seed), 0))
	r := &trial{job: newJob(t, lane.Subproject(t)), suite: s, want: s.want, random: random, behind: map[*proxy]*harness.Process{}}
	r.run.Keyspace = fmt.Sprint("trial", s.trials.Add(1))
	r.Env["RUNNEL_KEYSPACE"] = r.run.Keyspace
	t.Cleanup(r.trap.release)
	return r
}

// start starts a command that reaches Cassandra through a proxy of its own.
func (r *trial) start(args ...string) *harness.Process {
	via, proxied := startProxy(r.t, r.Env["RUNNEL_STORE"], &r.trap), *r.Project
	proxied.Env = maps.Clone(r.Env)
	proxied.Env["RUNNEL_STORE"] = via.store
	r.behind[via] = proxied.Start(args...)
	return r.behind[via]
}

// launch starts two daemons and the run.
func (r *trial) launch() {
	r.start("daemon")
	r.start("daemon")
	r.toolbelt = r.start(runJob...)
}

// moment returns a seeded number of transfers, short of the job's last tenth and of that many more.
func (r *trial) moment(spare int) int { return r.random.IntN(r.transfers*9/10 - spare) }

// between returns a seeded duration.
func (r *trial) between(least, most time.Duration) time.Duration {
	return least + time.Duration(r.random.Int64N(int64(most-least)))
}

// runUntil launches the job, and returns the request at which it is held.
func (r *trial) runUntil(wanted func(*request) bool) *request {
	sprung := r.trap.arm(r.moment(0), wanted)
	r.launch()
	return r.awaitHold(sprung)
}

// awaitHold returns once the job is held, and proves that work is in flight.
func (r *trial) awaitHold(sprung <-chan *request) *request {
	harness.Await(r.t, "the job to be held", func() bool { return len(sprung) > 0 })
	inFlight := r.attempts(unfinished)
	require.NotEmpty(r.t, inFlight, "the fault would hit nothing")
	r.t.Logf("held with %d attempts in flight, the first in stage %q of %s", len(inFlight), inFlight[0].stage, inFlight[0].node)
	return <-sprung
}

// finish lets the job go on, and requires that it ends as if nothing had happened.
func (r *trial) finish() {
	r.trap.release()
	r.toolbelt.Exits(0)
	r.requireOutput(r.want)
}

// requireLogged requires that some process has said a text.
func (r *trial) requireLogged(text string) {
	harness.Await(r.t, "the text "+text, func() bool {
		for _, process := range r.behind {
			if strings.Contains(process.Output().Stderr, text) {
				return true
			}
		}
		return false
	})
}
