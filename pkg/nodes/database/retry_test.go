//go:build unix

package database_test

import (
	"bytes"
	"io"
	"net"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/runnel-etl/runnel/test/harness"
)

// blockedWrite starts a run whose rows are in the table, uncommitted, until release is called.
func blockedWrite(s *site) (run *harness.Process, release func()) {
	s.exec(`CREATE TABLE sales (id int8, total numeric);
		CREATE FUNCTION hold() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN PERFORM pg_advisory_xact_lock(7); RETURN NULL; END';
		CREATE TRIGGER hold AFTER INSERT ON sales EXECUTE FUNCTION hold(); SELECT pg_advisory_lock(7)`)
	s.Write("orders.csv", "id,total\n1,2.50\n2,1\n")
	s.script(ordersNode, saves("mode: append"))
	run = s.Start("run", "job.yaml")
	s.awaitBlocked()
	return run, func() { s.exec("SELECT pg_advisory_unlock(7)") }
}

const blocked = `FROM pg_stat_activity WHERE datname = current_database() AND wait_event = 'advisory'`

func (s *site) awaitBlocked() {
	harness.Await(s.t, "a session to wait", func() bool { return s.ask("SELECT pid "+blocked) != "" })
}

func (s *site) landedOnce() {
	assert.Equal(s.t, "(1,2.50);(2,1.00)", s.ask("TABLE sales"))
	assert.Equal(s.t, "(save,2)", s.ask("SELECT node, row_count FROM runnel_writes"))
}

func TestAWriteThatLosesItsConnectionIsRetried(t *testing.T) {
	s := newSite(t)
	run, release := blockedWrite(s)
	assert.Equal(t, "(t)", s.ask("SELECT pg_terminate_backend(pid, 10000) "+blocked))
	assert.Empty(t, s.ask("TABLE sales"))
	release()
	run.Exits(0)
	s.landedOnce()
}

func TestAZombieNeitherBlocksNorRepeatsAWrite(t *testing.T) {
	s := newSite(t)
	zombie, release := blockedWrite(s)
	zombie.Signal(syscall.SIGSTOP)
	release() // Its session now holds the lock and the rows, and waits for a process that is frozen.
	s.Daemon()
	harness.Await(t, "the daemon to take over", func() bool { return s.ask("TABLE sales") != "" })
	zombie.Signal(syscall.SIGCONT)
	zombie.Exits(0)
	s.landedOnce()
}

func TestAReadThatIsRetriedSeesOneSnapshot(t *testing.T) {
	s := newSite(t)
	s.exec(`CREATE TABLE a AS SELECT n, 1 AS version FROM generate_series(1, 20000) AS n; SELECT pg_advisory_lock(7)`)
	s.script(`t: {r: {postgres: {url: URL, query: "SELECT version, CASE n WHEN 15000 THEN pg_advisory_xact_lock(7)::text END FROM a"}}}`,
		`versions: {r: t, p: {group_by: [version]}, w: {fields: {n: count()}}}`)
	run := s.Start("run", "job.yaml")
	s.awaitBlocked()
	s.exec("UPDATE a SET version = 2; COMMIT; SELECT pg_terminate_backend(pid, 10000) " + blocked)
	s.awaitBlocked()
	s.exec("UPDATE a SET version = 3; COMMIT; SELECT pg_advisory_unlock(7)")
	run.Exits(0)
	assert.Equal(t, "version,n\n2,20000\n", s.show("versions"))
}

// commitSwallower passes on a server's replies, up to the first that confirms a commit.
type commitSwallower struct {
	client    net.Conn
	swallowed *atomic.Bool
}

func (c commitSwallower) Write(reply []byte) (int, error) {
	if bytes.Contains(reply, []byte("COMMIT\x00")) && c.swallowed.CompareAndSwap(false, true) {
		return 0, net.ErrClosed
	}
	return c.client.Write(reply)
}

func TestACommitWhoseReplyIsLostIsNotRepeated(t *testing.T) {
	s := newSite(t)
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	defer listener.Close()
	var swallowed atomic.Bool
	relay := func(client net.Conn, host string) {
		defer client.Close()
		if server, err := net.Dial("tcp", host); err == nil {
			go func() { _, _ = io.Copy(server, client); _ = server.Close() }()
			_, _ = io.Copy(commitSwallower{client, &swallowed}, server)
		}
	}
	go func(host string) {
		for client, err := listener.Accept(); err == nil; client, err = listener.Accept() {
			go relay(client, host)
		}
	}(s.url.Host)
	s.url.Host, s.url.RawQuery = listener.Addr().String(), "sslmode=disable"
	s.Write("orders.csv", "id,total\n1,2.50\n2,1\n")
	s.script(ordersNode, saves("mode: append"))
	s.Run("run", "job.yaml")
	assert.True(t, swallowed.Load())
	s.landedOnce()
}

func TestAStoppedRunWritesNothing(t *testing.T) {
	s := newSite(t)
	s.exec("SELECT pg_advisory_lock(7)")
	s.Write("orders.csv", "id,total\n1,2.50\n")
	s.script(ordersNode, saves("mode: append"),
		`slow: {r: {postgres: {url: URL, query: "SELECT pg_advisory_xact_lock(7)::text AS x"}}, checks: [{assert: "count(slow.x) == 1"}]}`)
	run := s.Start("run", "job.yaml")
	s.awaitBlocked()
	s.Run("stop", "1", "--keyspace", "job")
	s.exec("SELECT pg_advisory_unlock(7)")
	run.Wait()
	assert.Equal(t, "(t)", s.ask("SELECT to_regclass('sales') IS NULL"))
}

func TestAReadThatWaitsForAReplacementSeesItsRows(t *testing.T) {
	for name, replace := range map[string]string{
		"truncated": "TRUNCATE a; INSERT INTO a VALUES (2)",
		"swapped":   "CREATE TABLE b AS SELECT 2 AS n; DROP TABLE a; ALTER TABLE b RENAME TO a",
	} {
		t.Run(name, func(t *testing.T) {
			s := newSite(t)
			// The function takes its lock only when rows are read, after the run has found its columns.
			s.exec(`CREATE TABLE a AS SELECT 1 AS n;
				CREATE FUNCTION rows() RETURNS SETOF int LANGUAGE plpgsql STABLE AS 'BEGIN RETURN QUERY SELECT n FROM a; END'`)
			s.script(`t: {r: {postgres: {url: URL, query: "SELECT rows() AS n"}}}`)
			s.exec("BEGIN; " + replace)
			run := s.Start("run", "job.yaml")
			harness.Await(t, "the read to wait", func() bool {
				return s.ask("SELECT pid FROM pg_locks WHERE NOT granted AND pg_backend_pid() = ANY (pg_blocking_pids(pid))") != ""
			})
			s.exec("COMMIT")
			run.Exits(0)
			assert.Equal(t, "n\n2\n", s.show("t"))
		})
	}
}
