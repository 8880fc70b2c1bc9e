//go:build unix

package faults

import (
	"flag"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/runnel-etl/runnel/pkg/backend"
	"github.com/runnel-etl/runnel/test/harness"
	"github.com/stretchr/testify/require"
)

var (
	runs      = flag.Int("runs", 0, "the least number of seeded runs, shared among the faults; by default one each")
	firstSeed = flag.Int("seed", 1, "the first seed")
	instance  = flag.Int("instance", 10, "the instance of test/services to use and break")
	long      = flag.Bool("long", false, "run the tests of scale and of a three-node ring")
)

func TestMain(m *testing.M) { harness.Main(m) }

// sideBySide is how many jobs run at once. They spend most of their time waiting.
const sideBySide = 6

// jobFaults each hit one job, so that many can share the servers.
var jobFaults = []struct {
	name string
	test func(*trial)
}{
	{"CassandraSilent", cassandraSilent},
	{"CassandraSlowed", cassandraSlowed},
	{"CassandraCut", cassandraCut},
	{"DaemonPaused", daemonPaused},
	{"DaemonKilled", daemonKilled},
	{"WorkingToolbeltPaused", workingToolbeltPaused},
	{"WorkingToolbeltKilled", workingToolbeltKilled},
	{"ToolbeltPaused", toolbeltPaused},
	{"ToolbeltKilled", toolbeltKilled},
	{"QueueDeleted", queueDeleted},
	{"ChunkLost", chunkLost},
	{"ChunkCorrupted", chunkCorrupted},
	{"OutputFolderFull", outputFolderFull},
	{"LocalStoreFull", localStoreFull},
}

// serverFaults each hit every job on a server.
var serverFaults = []struct {
	name string
	test func(*suite, *testing.T, []*trial)
}{
	{"RabbitMQRestarted", (*suite).rabbitMQRestarted},
	{"CassandraKilled", (*suite).cassandraKilled},
	{"ForgetfulCassandraKilled", (*suite).forgetfulCassandraKilled},
}

// suite is the servers, and what the job does without faults.
type suite struct {
	services harness.Services
	// commitLog is the kind that Cassandra is running with.
	commitLog string
	// lanes holds the Cassandra keyspaces and queues that no trial is using. Making one for each would be slow.
	lanes     chan *harness.Project
	want      map[string]string
	transfers int
	trials    atomic.Int64

	mutex     sync.Mutex
	latencies map[string][]time.Duration
}

func TestFaults(t *testing.T) {
	s := &suite{services: harness.OwnServices(t, *instance), commitLog: syncedLog, latencies: map[string][]time.Duration{}}
	s.services.Do(t, "kill", "cassandra", "rabbitmq") // An aborted test may have left them with other settings.
	s.services.Start(t, "cassandra", "rabbitmq")
	s.openLanes(t)
	s.runWithoutFaults(t)
	defer s.reportLatencies(t)

	var tests sync.WaitGroup
	room := make(chan struct{}, sideBySide)
	launch := func(name string, test func(*testing.T)) {
		room <- struct{}{}
		tests.Go(func() {
			defer func() { <-room }()
			t.Run(name, test)
		})
	}
	for _, promise := range promises {
		launch(promise.name, func(t *testing.T) { promise.test(s.newTrial(t, *firstSeed)) })
	}
	for _, seed := range seeds() {
		for i, fault := range jobFaults {
			launch(fmt.Sprintf("%s/seed=%d", fault.name, seed), func(t *testing.T) {
				fault.test(s.newTrial(t, mix(seed, i)))
			})
		}
	}
	tests.Wait()

	for i, fault := range serverFaults {
		for together := range slices.Chunk(seeds(), sideBySide) {
			t.Run(fmt.Sprintf("%s/seed=%d", fault.name, together[0]), func(t *testing.T) {
				var trials []*trial
				for _, seed := range together {
					trials = append(trials, s.newTrial(t, mix(seed, len(jobFaults)+i)))
				}
				fault.test(s, t, trials)
			})
		}
	}
	t.Run("LongBatchOutlivesConsumerTimeout", s.longBatchOutlivesConsumerTimeout)
}

// seeds returns those with which each fault is tried.
func seeds() []int {
	kinds := len(jobFaults) + len(serverFaults)
	all := make([]int, max(1, (*runs+kinds-1)/kinds))
	for i := range all {
		all[i] = *firstSeed + i
	}
	return all
}

// mix makes one seed strike at another moment for each fault.
func mix(seed, fault int) int { return 100*seed + fault }

func (s *suite) openLanes(t *testing.T) {
	s.lanes = make(chan *harness.Project, sideBySide)
	for range sideBySide {
		lane := s.services.Cluster(t)
		created, err := backend.OpenStore(t.Context(), lane.Env["RUNNEL_STORE"], true)
		require.NoError(t, err)
		require.NoError(t, created.Close())
		s.lanes <- lane
	}
}

// runWithoutFaults learns the right output from a local run, and the job's length from one on the cluster.
func (s *suite) runWithoutFaults(t *testing.T) {
	local := newJob(t, harness.Local(t))
	local.Run(runJob...)
	s.want = local.output()
	require.Len(t, s.want, 4)
	require.Equal(t, 1+orders, strings.Count(s.want["ranking.csv"], "\n"))

	lane := <-s.lanes
	r := s.trialOn(t, lane, 0)
	r.launch()
	r.finish()
	s.transfers, _ = r.trap.seen()
	require.NotEmpty(t, r.attempts(func(a attempt) bool { return a.stage == "shuffle" }), "the job must shuffle")
	t.Logf("the job has %d batches and %d chunk transfers", len(r.attempts(ended("succeeded"))), s.transfers)
	for _, process := range r.behind {
		process.Kill()
	}
	s.lanes <- lane
}

func (s *suite) record(what string, latency time.Duration) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.latencies[what] = append(s.latencies[what], latency.Round(10*time.Millisecond))
}

func (s *suite) reportLatencies(t *testing.T) {
	for _, what := range slices.Sorted(maps.Keys(s.latencies)) {
		sorted := slices.Sorted(slices.Values(s.latencies[what]))
		t.Logf("%s: median %v and at most %v, of %d", what, sorted[len(sorted)/2], sorted[len(sorted)-1], len(sorted))
	}
}
