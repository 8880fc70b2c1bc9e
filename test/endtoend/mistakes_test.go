package endtoend

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/runnel-etl/runnel/test/harness"
	"github.com/stretchr/testify/assert"
)

func TestAMistypedStoreIsNotTakenForAnEmptyOne(t *testing.T) {
	p := harness.Local(t)
	for _, args := range [][]string{{"history"}, {"audit"}, {"gc"}, {"schedule", "list"}, {"dataset", "list"}, {"query", "list"}, {"token", "list"}} {
		assert.Contains(t, p.Exits(0, append(args, "--store", "typo")...).Stderr, "there is no store at typo", args)
	}
	assert.Contains(t, p.Exits(1, "schedule", "show", "job", "--store", "typo").Stderr, "there is no store at typo")
	assert.Contains(t, p.Exits(2, "token", "create", "ann", "--store", "db1:9042").Stderr, "cassandra:// URL")
	assert.NoDirExists(t, p.Path("db1:9042"))
}

func TestWhatWaitsForADaemonSaysThatThereIsNone(t *testing.T) {
	p := harness.Local(t)
	p.Write("job.yaml", periodicScript)
	p.Write("in.csv", "n\n1\n")
	p.Run("schedule", "add", "job", "job.yaml", "--cron", "@yearly")
	daemon := p.Daemon()
	harness.Await(t, "the daemon to be seen", func() bool { return p.Exits(0, "schedule", "list").Stderr == "" })
	daemon.Kill() // Its last heartbeat stays in the store.

	assert.Contains(t, p.Exits(0, "schedule", "list").Stderr, "No daemon is running")
	assert.Contains(t, p.Exits(0, "schedule", "show", "job").Stderr, "No daemon is running")
	assert.Contains(t, p.Exits(0, "start", "job.yaml", "--set", "period=1").Stderr, "No daemon is consuming")
	assert.Contains(t, p.Exits(0, "status").Stderr, "runnel resume 1")
}

func TestARunSaysWhatItCannotReachWhileItStillTries(t *testing.T) {
	t.Parallel()
	gone := httptest.NewServer(nil)
	gone.Close()
	p := harness.Local(t)
	p.Write("job.yaml", `nodes: {load: {r: {kafka: {url: "kafka://`+gone.Listener.Addr().String()+`", topic: a}, columns: {n: int}}}}`)
	p.Start("run", "job.yaml").Says(`Node "load": it is being tried again after: `)
	assert.Contains(t, p.Run("status"), "connection refused")
}

func TestATokenForAnUnknownQueryGetsANote(t *testing.T) {
	assert.Contains(t, harness.Local(t).Exits(0, "token", "create", "app", "--query", "typo").Stderr, `no query "typo" is published yet`)
}

func TestNoticeSettingsCanBeTried(t *testing.T) {
	events := make(chan string, 1)
	server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, request *http.Request) {
		var body struct{ Event string }
		assert.NoError(t, json.NewDecoder(request.Body).Decode(&body))
		events <- body.Event
	}))
	defer server.Close()
	p := harness.Local(t)
	p.Env["RUNNEL_WEBHOOKS"] = "ops=" + server.URL
	p.Run("notify", "ops")
	assert.Equal(t, "test", <-events)
	assert.Contains(t, p.Exits(1, "notify", "opps").Stderr, `"webhooks" setting`)
	assert.Contains(t, p.Exits(1, "notify", "ann@example.com").Stderr, `"smtp" setting`)
	assert.Contains(t, p.Run("daemon", "--help"), "--smtp")
}
