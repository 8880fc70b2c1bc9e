//go:build unix

package faults

import (
	"errors"
	"math/rand/v2"
	"sync/atomic"
	"testing"
	"time"

	"github.com/gocql/gocql"
	"github.com/runnel-etl/runnel/test/harness"
	"github.com/stretchr/testify/require"
)

const (
	syncedLog = "batch"
	stockLog  = "periodic"

	storeOutage = "waiting for the store"
)

func queueDeleted(r *trial) {
	r.runUntil((*request).movesChunk)
	lost, deleted := harness.DeleteQueue(r.t, r.Env["RUNNEL_QUEUE"]), time.Now()
	r.finish()
	r.t.Logf("%d messages were lost", lost)
	// A message that was already delivered can start a batch, so only the end proves that the queue is back.
	r.record("from the queue's deletion to the run's end", r.status().Ended.Sub(deleted))
}

func cassandraCut(r *trial) {
	r.runUntil((*request).movesChunk)
	for via := range r.behind {
		via.cut(true)
	}
	r.trap.release()
	r.requireLogged(storeOutage)
	time.Sleep(r.between(time.Second, 5*time.Second))
	for via := range r.behind {
		via.cut(false)
	}
	r.finish()
}

// cassandraSlowed delays requests for long enough to reorder them, and for live daemons to look dead.
func cassandraSlowed(r *trial) {
	longest := r.between(time.Second, 5*time.Second)
	r.meddleFor(5*time.Second, func() bool {
		time.Sleep(rand.N(longest))
		return true
	})
	r.finish()
}

// cassandraSilent loses requests and keeps their connections, so that only a timeout ends the wait.
func cassandraSilent(r *trial) {
	r.meddleFor(r.between(time.Second, 3*time.Second), func() bool { return false })
	r.finish()
	r.requireLogged(storeOutage)
}

// meddleFor interferes with every request for a while, starting with those that are held.
func (r *trial) meddleFor(duration time.Duration, meddle func() bool) {
	r.runUntil((*request).movesChunk)
	var hit atomic.Int64
	r.trap.meddle.Store(new(func() bool {
		hit.Add(1)
		return meddle()
	}))
	r.trap.release()
	time.Sleep(duration)
	r.trap.meddle.Store(nil)
	require.Positive(r.t, hit.Load())
}

func chunkLost(r *trial) {
	table, key := r.runUntil((*request).readsChunk).chunk()
	require.NoError(r.t, r.cassandra().Query("DELETE FROM "+table+chunkKey, key...).Exec())
	r.finish()
	r.requireLogged("rebuilding")
}

func chunkCorrupted(r *trial) {
	table, key := r.runUntil((*request).readsChunk).chunk()
	session := r.cassandra()
	var data []byte
	require.NoError(r.t, session.Query("SELECT data FROM "+table+chunkKey, key...).Scan(&data))
	data[r.random.IntN(len(data))] ^= 1 << r.random.IntN(8)
	require.NoError(r.t, session.Query("UPDATE "+table+" SET data = ?"+chunkKey, append([]any{data}, key...)...).Exec())
	r.finish()
	r.requireLogged("its checksum does not match")
}

func (j *job) cassandra() *gocql.Session {
	session := harness.Cassandra(j.t, j.Env["RUNNEL_STORE"])
	j.t.Cleanup(session.Close)
	return session
}

// holdAll launches the jobs, and returns once each is held with that many transfers to spare.
func holdAll(trials []*trial, spare int) {
	sprung := make([]<-chan *request, len(trials))
	for i, r := range trials {
		sprung[i] = r.trap.arm(r.moment(spare), (*request).movesChunk)
		r.launch()
	}
	for i, r := range trials {
		r.awaitHold(sprung[i])
	}
}

// rabbitMQRestarted lets the batches in flight end while there is no broker to tell.
func (s *suite) rabbitMQRestarted(t *testing.T, trials []*trial) {
	holdAll(trials, 0)
	s.services.Do(t, []string{"kill", "down"}[trials[0].random.IntN(2)], "rabbitmq")
	for _, r := range trials {
		r.trap.release()
	}
	s.services.Do(t, "up", "rabbitmq")
	for _, r := range trials {
		r.finish()
		r.requireLogged("queue unavailable")
	}
}

func (s *suite) cassandraKilled(t *testing.T, trials []*trial) {
	require.Zero(t, s.killCassandra(t, trials, syncedLog), "a synced log loses nothing")
}

func (s *suite) forgetfulCassandraKilled(t *testing.T, trials []*trial) {
	t.Logf("Cassandra forgot %d chunks that it had acknowledged", s.killCassandra(t, trials, stockLog))
}

// killCassandra strikes at the end of a burst of writes, which a stock log has had no time to sync.
func (s *suite) killCassandra(t *testing.T, trials []*trial, commitLog string) (forgotten int) {
	const burst = 50
	if s.commitLog != commitLog {
		s.startCassandra(t, commitLog)
	}
	server := s.services.Process(t, "cassandra")
	holdAll(trials, 4*burst)
	killed := make(chan error, len(trials))
	for _, r := range trials {
		r.trap.arm(burst, func(next *request) bool {
			if next.writesChunk() {
				killed <- server.Kill()
			}
			return next.writesChunk()
		})
	}
	harness.Await(t, "the burst", func() bool { return len(killed) > 0 })
	require.NoError(t, <-killed)
	acknowledged := make([][]*request, len(trials))
	for i, r := range trials {
		_, acknowledged[i] = r.trap.seen()
		for via := range r.behind {
			via.cut(true) // Nothing is repaired before it has been counted.
		}
		r.trap.release()
	}
	s.startCassandra(t, stockLog) // The next case wants that, and a start is slow.
	for i, r := range trials {
		forgotten += r.missing(acknowledged[i])
		for via := range r.behind {
			via.cut(false)
		}
	}
	for _, r := range trials {
		r.finish()
		r.requireLogged(storeOutage)
	}
	return forgotten
}

func (s *suite) startCassandra(t *testing.T, commitLog string) {
	s.services.With("RUNNEL_SERVICES_COMMITLOG="+commitLog).Do(t, "restart", "cassandra")
	s.commitLog = commitLog
}

// missing counts the writes whose chunk the store lacks.
func (j *job) missing(writes []*request) (count int) {
	session := j.cassandra()
	for _, write := range writes {
		table, key := write.chunk()
		if err := session.Query("SELECT position FROM "+table+chunkKey, key...).Scan(nil); errors.Is(err, gocql.ErrNotFound) {
			count++
		} else {
			require.NoError(j.t, err)
		}
	}
	return count
}
