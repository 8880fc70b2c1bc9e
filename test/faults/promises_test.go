//go:build unix

package faults

import (
	"encoding/base64"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	amqp "github.com/rabbitmq/amqp091-go"
	"github.com/runnel-etl/runnel/pkg/run"
	"github.com/runnel-etl/runnel/test/harness"
	"github.com/stretchr/testify/require"
)

// promises are the cases that need no seed. The slowest come first.
var promises = []struct {
	name string
	test func(*trial)
}{
	{"StuckBatchGetsARival", stuckBatchGetsARival},
	{"BatchThatKillsDaemonsFails", batchThatKillsDaemonsFails},
	{"SmallRunIsNotStarved", smallRunIsNotStarved},
	{"SIGTERMDrains", sigtermDrains},
	{"SecondSIGTERMAbandons", secondSIGTERMAbandons},
	{"FewerPartsLeaveNoOldOnes", fewerPartsLeaveNoOldOnes},
	{"CancelledRunLeavesTheOldFiles", cancelledRunLeavesTheOldFiles},
	{"PasswordsAreNotStored", passwordsAreNotStored},
}

func (j *job) edit(from, to string) {
	require.Contains(j.t, j.Read("job.yaml"), from)
	j.Write("job.yaml", strings.Replace(j.Read("job.yaml"), from, to, 1))
}

// holdInPython makes an attempt that finds the pipe "hold" rename it to "held",
// and block on it until letGo. It returns the changed job's output without faults.
func (j *job) holdInPython() map[string]string {
	harness.NeedPython(j.t)
	j.edit("w: {add: {quantity: r.item % 3 + 1}}", `p:
      python_code_urls: [quantity.py]
      calculated_fields: {quantity: {type: int, expression: quantity(r.item)}}
    w: {add: {quantity: p.quantity}}`)
	j.Write("quantity.py", fmt.Sprintf(`import os
def quantity(item):
    if item == %d and os.path.exists(%[2]q):
        os.rename(%[2]q, %[3]q)
        open(%[3]q).close()
    return item %% 3 + 1
`, items/2, j.Path("hold"), j.Path("held")))
	local := watchJob(j.t, harness.Local(j.t))
	local.Copy(j.Folder, ".")
	local.Run(append(runJob, "--batch-bytes", smallBatches)...)
	j.holdNext()
	return local.output()
}

func (j *job) holdNext() { require.NoError(j.t, syscall.Mkfifo(j.Path("hold"), 0o600)) }

func (j *job) letGo() { j.Write("held", "") }

func (j *job) awaitHeld() {
	harness.Await(j.t, "the held batch", func() bool {
		_, err := os.Stat(j.Path("hold"))
		return err != nil
	})
}

// holdOnlyDaemon starts a daemon with one worker, and returns once that stands still in a batch.
func (r *trial) holdOnlyDaemon() *harness.Process {
	r.want = r.holdInPython()
	daemon := r.start("daemon", "--workers", "1")
	r.toolbelt = r.start(runJob...)
	r.awaitHeld()
	require.Len(r.t, r.attempts(unfinished), 1)
	return daemon
}

func stuckBatchGetsARival(r *trial) {
	r.holdOnlyDaemon()
	stuck := r.attempts(unfinished)[0]
	r.start("daemon")
	r.finish()
	stuck = r.attempts(func(a attempt) bool { return a.ID == stuck.ID })[0]
	require.NotEqual(r.t, run.OutcomeSucceeded, stuck.Outcome)
	require.Len(r.t, stuck.later, 1)
	r.record("from a stuck batch's start to its rival's", stuck.later[0].Started.Sub(stuck.Started))
}

// batchThatKillsDaemonsFails plays the kernel, which kills each daemon that reaches a certain row.
func batchThatKillsDaemonsFails(r *trial) {
	const deaths = 4
	daemon := r.holdOnlyDaemon()
	for range deaths {
		r.awaitHeld()
		daemon.Kill()
		r.holdNext()
		daemon = r.start("daemon", "--workers", "1")
	}
	said := r.toolbelt.Exits(1)
	require.Contains(r.t, said.Stdout+said.Stderr, "4 times the daemon running it died")
	require.FileExists(r.t, r.Path("hold"), "the last daemon must not try the batch")
	require.Empty(r.t, r.output())
}

func sigtermDrains(r *trial) {
	daemon := r.holdOnlyDaemon()
	held := r.attempts(unfinished)[0]
	daemon.Signal(syscall.SIGTERM)
	select {
	case <-daemon.Ended():
		r.t.Fatal("the daemon left its batch")
	case <-time.After(time.Second):
	}
	r.letGo()
	daemon.Exits(0)
	last := r.attempts(func(a attempt) bool { return !a.Started.Before(held.Started) })
	require.Len(r.t, last, 1, "a draining daemon takes no more work")
	require.Equal(r.t, run.OutcomeSucceeded, last[0].Outcome)
	r.start("daemon")
	r.finish()
}

func secondSIGTERMAbandons(r *trial) {
	daemon := r.holdOnlyDaemon()
	daemon.Signal(syscall.SIGTERM)
	time.Sleep(time.Second) // Two signals that are pending together count as one.
	daemon.Signal(syscall.SIGTERM)
	daemon.Exits(0)
	require.Len(r.t, r.attempts(ended(run.OutcomeReleased)), 1)
	require.Empty(r.t, r.attempts(unfinished))
	r.start("daemon")
	r.finish()
}

func (s *suite) longBatchOutlivesConsumerTimeout(t *testing.T) {
	const timeout = time.Second
	s.services.With(fmt.Sprint("RUNNEL_SERVICES_CONSUMER_TIMEOUT=", timeout.Milliseconds())).Do(t, "restart", "rabbitmq")
	r := s.newTrial(t, *firstSeed)
	r.holdOnlyDaemon()
	r.start("daemon")
	awaitConsumerTimeout(t, r.Env["RUNNEL_QUEUE"])
	time.Sleep(2 * timeout)
	r.letGo()
	r.finish()
	require.Empty(t, r.attempts(func(a attempt) bool { return a.node == "priced" && a.spare }), "no batch runs twice")
}

func smallRunIsNotStarved(r *trial) {
	const batches = 400
	harness.NeedPython(r.t)
	r.Write("large.yaml", `nodes:
  load: {r: {urls: [large/], columns: {n: int}}}
  slow: {r: load, p: {python_code_urls: [slow.py], calculated_fields: {m: {type: int, expression: slow(r.n)}}}}`)
	r.Write("slow.py", "import time\ndef slow(n):\n    time.sleep(0.2)\n    return n\n")
	for n := range batches {
		r.Write(fmt.Sprintf("large/%d.csv", n), fmt.Sprintf("n\n%d\n", n))
	}
	large := func() run.NodeStatus {
		status, err := r.engine().Status(r.t.Context(), run.Ref{Keyspace: "large", Number: 1})
		require.NoError(r.t, err)
		return status.Nodes[1]
	}
	r.Run("start", "large.yaml", "--keyspace", "large")
	defer r.Run("stop", "1", "--keyspace", "large")
	r.start("daemon", "--workers", "4").Says("node succeeded")
	harness.Await(r.t, "the large stage", func() bool { return large().BatchesDone > 0 })
	r.toolbelt = r.start(runJob...)
	r.finish()
	after := large()
	require.Equal(r.t, batches, after.Batches)
	require.Less(r.t, after.BatchesDone, batches, "the small run waited for the large one")
	r.t.Logf("the small run ended after %d of the large stage's %d batches", after.BatchesDone, batches)
}

func fewerPartsLeaveNoOldOnes(r *trial) {
	r.edit("expected_batches_total: 3", "expected_batches_total: 5")
	r.launch()
	r.toolbelt.Exits(0)
	require.Contains(r.t, r.output(), "part-00004.csv")
	r.Write("job.yaml", script)
	r.toolbelt = r.start(runJob...)
	r.finish()
}

// cancelledRunLeavesTheOldFiles stops a second run while it writes other rows to the same files.
func cancelledRunLeavesTheOldFiles(r *trial) {
	r.launch()
	r.finish()
	r.edit("r.item % 3 + 1", "r.item % 5")
	r.run.Number++
	sprung := r.trap.arm(0, func(*request) bool { return r.isStaging() })
	r.toolbelt = r.start(runJob...)
	r.awaitHold(sprung)
	r.toolbelt.Interrupt()
	r.toolbelt.Exits(130)
	r.trap.release()
	harness.Await(r.t, "the batches to end", func() bool { return len(r.attempts(unfinished)) == 0 && !r.isStaging() })
	require.Equal(r.t, run.Stopped, r.status().State)
	r.requireOutput(r.want)
}

// isStaging reports whether a hidden file is being written for one of the outputs.
func (j *job) isStaging() bool {
	staged, _ := filepath.Glob(j.Path("out/.*.csv*"))
	return len(staged) > 0
}

func passwordsAreNotStored(r *trial) {
	const password, token = "pa55word-of-the-job", "t0ken-of-the-job"
	files := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, asked *http.Request) {
		if _, given, _ := asked.BasicAuth(); given != password || asked.FormValue("token") != token {
			w.WriteHeader(http.StatusForbidden)
			return
		}
		http.ServeFile(w, asked, r.Path(asked.URL.Path))
	}))
	defer files.Close()
	host := files.Listener.Addr().String()
	r.edit("[in/orders.csv]", fmt.Sprintf(`["http://ann:%s@%s/in/orders.csv?token=%s"]`, password, host, token))
	r.Env["RUNNEL_CREDENTIALS"] = fmt.Sprintf("http://%s/=user-password=%s&token=%s", host, password, token)
	r.launch()
	r.finish()
	r.edit("in/orders.csv", "in/absent.csv")
	r.start(runJob...).Exits(1)

	kept := r.stored()
	require.Contains(r.t, kept, "absent.csv", "the search must be able to find a stored URL")
	for _, process := range r.behind {
		kept += process.Output().Stdout + process.Output().Stderr
	}
	for _, secret := range []string{password, token, "cassandra:cassandra@", "guest:guest@"} {
		for _, spelling := range spellings(secret) {
			require.False(r.t, strings.Contains(kept, spelling), "%s was stored or logged, as %s", secret, spelling)
		}
	}
}

// spellings returns a text, and what base64 makes of its middle at each alignment. JSON holds bytes so.
func spellings(text string) []string {
	all := []string{text}
	for skip := range 3 {
		whole := (len(text) - skip) / 3 * 3
		all = append(all, base64.StdEncoding.EncodeToString([]byte(text[skip:skip+whole])))
	}
	return all
}

// stored returns every value in the job's Cassandra keyspace.
func (j *job) stored() string {
	var all strings.Builder
	session, keyspace := j.cassandra(), path.Base(j.Env["RUNNEL_STORE"])
	for _, table := range []string{"records", "decisions", "heartbeats", "data_chunks", "index_chunks"} {
		found, err := session.Query("SELECT * FROM " + keyspace + "." + table).Iter().SliceMap()
		require.NoError(j.t, err)
		fmt.Fprintf(&all, "%s", found)
	}
	return all.String()
}

// awaitConsumerTimeout proves that the broker enforces a short timeout, by holding a message on a queue of its own.
func awaitConsumerTimeout(t *testing.T, queue string) {
	broker, name, _ := strings.Cut(queue, "?queue=")
	name += "_probe"
	defer harness.DeleteQueue(t, queue+"_probe")
	connection, err := amqp.Dial(broker)
	require.NoError(t, err)
	defer func() { _ = connection.Close() }()
	channel, err := connection.Channel()
	require.NoError(t, err)
	_, err = channel.QueueDeclare(name, true, false, false, false, amqp.Table{amqp.QueueTypeArg: amqp.QueueTypeQuorum})
	require.NoError(t, err)
	require.NoError(t, channel.Publish("", name, false, false, amqp.Publishing{}))
	_, err = channel.Consume(name, "", false, false, false, false, nil)
	require.NoError(t, err)
	harness.Await(t, "the broker to close the channel", channel.IsClosed)
}
