//go:build unix

package faults

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/runnel-etl/runnel/pkg/run"
	"github.com/runnel-etl/runnel/test/harness"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kgo"
)

// A round is cut into at least leastBatches.
const streamPartitions, leastBatches = 4, 12

// collector appends a topic to a dataset, on one back end, with a daemon that can be killed.
type collector struct {
	*harness.Project
	name   string
	daemon *harness.Process
	runs   int
}

func newCollector(name string, p *harness.Project, topic *harness.Topic) *collector {
	p.Write("collect.yaml", fmt.Sprintf("nodes:\n  new: {r: {kafka: {url: %q, topic: %s}, columns: {id: int}}}\n  keep: {r: new, w: {dataset: ids}}\n", topic.URL, topic.Name))
	p.Env["RUNNEL_BATCH_BYTES"] = "1048576"
	return &collector{Project: p, name: name}
}

func (c *collector) startDaemon() { c.daemon = c.Daemon("--log-level", "debug", "--workers", "2") }

// attempts counts those that the daemon has finished.
func (c *collector) attempts() int {
	return strings.Count(c.daemon.Output().Stderr, "attempt succeeded")
}

func (c *collector) startRun() {
	c.Run("start", "collect.yaml")
	c.runs++
}

func (c *collector) status(number int) run.Status {
	return harness.JSON[run.Status](c.Project, "status", strconv.Itoa(number), "--keyspace", "collect")
}

// await returns how a run ended.
func (c *collector) await(t *testing.T, number int) (status run.Status) {
	harness.Await(t, c.name+"'s run", func() bool {
		time.Sleep(200 * time.Millisecond) // Each look starts a process.
		status = c.status(number)
		return status.State != run.Running
	})
	return status
}

// ids returns those in the dataset, sorted.
func (c *collector) ids(t *testing.T) (ids []int) {
	for _, line := range strings.Fields(c.Run("dataset", "rows", "ids", "--format", "csv", "--limit", "0"))[1:] {
		id, err := strconv.Atoi(line)
		require.NoError(t, err)
		ids = append(ids, id)
	}
	slices.Sort(ids)
	return ids
}

// sender commits the ids from 0 up, and aborts messages with the id -1.
type sender struct {
	*testing.T
	*kgo.Client
	random        *rand.Rand
	sent, aborted int
}

func (s *sender) open(count int, id func() int) {
	records := make([]*kgo.Record, count)
	for i := range records {
		records[i] = &kgo.Record{Partition: s.random.Int32N(streamPartitions), Value: fmt.Appendf(nil, `{"id":%d}`, id())}
	}
	require.NoError(s, s.BeginTransaction())
	require.NoError(s, s.ProduceSync(s.Context(), records...).FirstErr())
}

func (s *sender) openDoomed(count int) { s.open(count, func() int { s.aborted++; return -1 }) }

func (s *sender) end(how kgo.TransactionEndTry) {
	require.NoError(s, s.EndTransaction(s.Context(), how))
}

// commit sends that many ids, in transactions between which others are aborted.
func (s *sender) commit(count int) {
	const transactions = 4
	for range transactions {
		s.open(count/transactions, func() int { s.sent++; return s.sent - 1 })
		s.end(kgo.TryCommit)
		s.openDoomed(1 + s.random.IntN(count/transactions/2))
		s.end(kgo.TryAbort)
	}
}

// stream is a broker, and a collector on each back end.
type stream struct {
	*testing.T
	services   harness.Services
	collectors []*collector
	random     *rand.Rand
	// hits counts, by fault, the runs that were under way when it struck.
	hits map[string]int
}

func TestKafkaMessagesArriveOnce(t *testing.T) {
	messages, rounds := 60_000, 3
	if *long {
		messages, rounds = 1_000_000, 10
	}
	s := &stream{T: t, services: harness.OwnServices(t, *instance), random: rand.New(rand.NewPCG(uint64(*firstSeed), 0)), hits: map[string]int{}}
	s.services.Start(t, "kafka")
	topic := s.services.NewTopic(t, streamPartitions)
	s.collectors = []*collector{newCollector("local", harness.Local(t), topic), newCollector("cluster", harness.Cluster(t), topic)}
	for _, c := range s.collectors {
		c.startDaemon()
	}
	from := &sender{T: t, Client: topic.Producer(kgo.TransactionalID(topic.Name), kgo.TransactionTimeout(10*time.Minute)), random: s.random}
	faults := []func(){s.daemonsKilled, s.brokerKilled, s.rivalRuns}
	for round := range rounds {
		from.commit(messages / rounds)
		from.openDoomed(100) // This one is open all through the fault.
		faults[round%len(faults)]()
		from.end(kgo.TryAbort)
	}
	harness.Await(t, "the last markers", func() bool {
		stable, stableErr := topic.Admin.ListCommittedOffsets(t.Context(), topic.Name)
		ends, err := topic.Admin.ListEndOffsets(t.Context(), topic.Name)
		return err == nil && stableErr == nil && assert.ObjectsAreEqual(stable.Offsets(), ends.Offsets())
	})
	s.startRuns()
	s.succeed()

	t.Logf("%d messages committed and %d aborted; runs under way at each fault: %v", from.sent, from.aborted, s.hits)
	require.Equal(t, messages, from.sent)
	require.NotEmpty(t, s.hits)
	for _, c := range s.collectors {
		ids := c.ids(t)
		require.Len(t, ids, messages, c.name)
		for want, id := range ids {
			if id != want {
				t.Fatalf("%s: found the id %d in place of %d", c.name, id, want)
			}
		}
	}
}

func (s *stream) startRuns() {
	for _, c := range s.collectors {
		c.startRun()
	}
}

func (s *stream) succeed() {
	for _, c := range s.collectors {
		status := c.await(s.T, c.runs)
		require.Equal(s, run.Succeeded, status.State, "%s: %+v", c.name, status)
	}
}

// strike starts a run, and calls fault once a seeded number of its batches are done.
func (s *stream) strike(c *collector, name string, fault func()) {
	due := c.attempts() + 2 + s.random.IntN(leastBatches/2)
	starter := c.Start("start", "collect.yaml")
	for deadline := time.Now().Add(time.Minute); c.attempts() < due; time.Sleep(time.Millisecond) {
		require.True(s, time.Now().Before(deadline), "%s's run is not moving", c.name)
	}
	fault()
	starter.Exits(0)
	if c.runs++; c.status(c.runs).State == run.Running {
		s.hits[c.name+", "+name]++
	}
}

func (s *stream) daemonsKilled() {
	for _, c := range s.collectors {
		s.strike(c, "daemon killed", c.daemon.Kill)
		c.startDaemon()
	}
	s.succeed()
}

// brokerKilled hits one back end in the middle of its run, and the other before its run has begun.
func (s *stream) brokerKilled() {
	broker := s.services.Process(s.T, "kafka")
	slices.Reverse(s.collectors)
	s.strike(s.collectors[0], "broker killed", func() { require.NoError(s, broker.Kill()) })
	s.collectors[1].startRun()
	s.collectors[1].daemon.Says("waiting for Kafka")
	s.services.Do(s.T, "restart", "kafka")
	s.succeed()
}

// rivalRuns plans two runs from one cursor. Only one of them may append.
func (s *stream) rivalRuns() {
	for _, c := range s.collectors {
		c.daemon.Kill()
		c.startRun()
		c.startRun()
		c.startDaemon()
	}
	for _, c := range s.collectors {
		assert.ElementsMatch(s, []run.State{run.Succeeded, run.Failed}, []run.State{c.await(s.T, c.runs-1).State, c.await(s.T, c.runs).State}, c.name)
	}
}

func TestKafkaForgetsWhatWasRead(t *testing.T) {
	services := harness.OwnServices(t, *instance)
	services.Start(t, "kafka")
	topic := services.NewTopic(t, 1)
	c := newCollector("local", harness.Local(t), topic)
	certificates := regexp.MustCompile(`CERTIFICATES='(.*)'`).FindStringSubmatch(services.Do(t, "env", "kafka"))[1]
	segment := filepath.Join(certificates, "..", "kafka", "data", topic.Name+"-0", "00000000000000000000.log")

	topic.Send(0, `{"id":0}`)
	kept, err := os.Stat(segment)
	require.NoError(t, err)
	topic.Send(0, `{"id":1}`, `{"id":2}`)
	c.Run("run", "collect.yaml")

	// A power cut takes the log's tail. New messages then get the same offsets, and more.
	services.Do(t, "kill", "kafka")
	require.NoError(t, os.Truncate(segment, kept.Size()))
	services.Do(t, "up", "kafka")
	for id := 3; id <= 5; id++ {
		require.NoError(t, topic.Producer().ProduceSync(t.Context(), kgo.StringRecord(fmt.Sprintf(`{"id":%d}`, id))).FirstErr())
	}
	result := c.Exits(1, "run", "collect.yaml")
	printed := result.Stdout + result.Stderr
	require.Contains(t, printed, "partition 0 was cut back to offset 1 after it was read up to 3")
	c.Write("collect.yaml", strings.Replace(c.Read("collect.yaml"), "topic:", regexp.MustCompile(`accept_loss: loss-\w+`).FindString(printed)+", topic:", 1))
	c.Run("run", "collect.yaml")
	assert.Equal(t, []int{0, 1, 2, 3, 4, 5}, c.ids(t))
}
