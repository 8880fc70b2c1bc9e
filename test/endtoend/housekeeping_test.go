package endtoend

import (
	"fmt"
	"io"
	"io/fs"
	"math/rand/v2"
	"net"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"testing"

	"github.com/emersion/go-smtp"
	"github.com/runnel-etl/runnel/pkg/run"
	"github.com/runnel-etl/runnel/test/harness"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

var runCopyJob = []string{"run", "copy.yaml", "--params", "params.json"}

// withLargeCopyJob gives the copy job a few megabytes that do not compress away.
func withLargeCopyJob(p *harness.Project) *harness.Project {
	random, rows := rand.New(rand.NewPCG(1, 2)), []byte("id,name\r\n")
	for id := range 100_000 {
		rows = fmt.Appendf(rows, "%d,%x%x\n", id, random.Uint64(), random.Uint64())
	}
	withCopyJob(p).Write("in.csv", string(rows))
	return p
}

func folderBytes(t *testing.T, folder string) (bytes int64) {
	require.NoError(t, filepath.Walk(folder, func(_ string, info fs.FileInfo, err error) error {
		if err == nil {
			bytes += info.Size()
		}
		return err
	}))
	return bytes
}

func TestGcGivesSpaceBack(t *testing.T) {
	p := withLargeCopyJob(harness.Local(t))
	for range 4 {
		p.Run(runCopyJob...)
	}
	p.Run("hold", "1", "--user", "ann")
	before := folderBytes(t, p.Path(".runnel"))
	assert.Contains(t, p.Run("gc"), "Runs deleted: 0")
	planned := harness.JSON[run.Collection](p, "gc", "--keep", "1", "--grace", "0", "--dry-run")
	runs, bytes := planned.Total(run.DisposalDeleted)
	assert.Equal(t, 2, runs)
	assert.Contains(t, p.Run("gc", "--keep", "1"), "Runs retired: 2")
	assert.Contains(t, p.Run("gc", "--grace", "0"), "Runs deleted: 2")
	assert.InEpsilon(t, bytes, before-folderBytes(t, p.Path(".runnel")), 0.02)

	assert.Equal(t, 2, strings.Count(p.Run("history"), "collected"))
	assert.Contains(t, p.Exits(1, "show", "items", "--run", "2").Stderr, "collected by gc")
	p.Run("show", "items", "--run", "1")
	assert.Regexp(t, `ann +hold +copy +1`, p.Run("audit"))
}

func TestGcOnACluster(t *testing.T) {
	p := withCopyJob(harness.Cluster(t))
	p.Daemon()
	p.Run(runCopyJob...)
	p.Run(runCopyJob...)
	assert.Contains(t, p.Run("gc", "--keep", "1", "--grace", "0"), "Runs deleted: 1")
	assert.Contains(t, p.Run("history"), "collected")
	assert.Contains(t, p.Run("show", "items"), "tea")
	assert.Regexp(t, `(?s)retire.* gc .*start.*start`, p.Run("audit"))
}

func TestAnArchiveTravelsThroughCassandra(t *testing.T) {
	cluster, first, last := harness.Cluster(t), withLargeCopyJob(harness.Local(t)), harness.Local(t)
	first.Run(runCopyJob...)
	first.Run("export", "1", "-o", cluster.Path("run.tar"))
	assert.Contains(t, cluster.Run("import", "run.tar"), "Imported as run 1 of keyspace copy")
	assert.Contains(t, cluster.Run("import", "run.tar"), "already run 1")
	cluster.Run("export", "1", "-o", last.Path("run.tar"))

	archive := last.Read("run.tar")
	last.Write("short.tar", archive[:len(archive)/2])
	assert.Contains(t, last.Exits(1, "import", "short.tar").Stderr, "cut short")
	assert.Empty(t, harness.JSON[[]run.Summary](last, "history"))

	last.Run("import", "run.tar")
	assert.NoFileExists(t, last.Path(output))
	withCopyJob(last).Run(append(runCopyJob, "--start", "write")...)
	assert.True(t, first.Read(output) == last.Read(output), "the outputs differ")
}

// inbox is an SMTP session that passes on each message.
type inbox chan string

func (inbox) Mail(string, *smtp.MailOptions) error { return nil }
func (inbox) Rcpt(string, *smtp.RcptOptions) error { return nil }
func (inbox) Reset()                               {}
func (inbox) Logout() error                        { return nil }

func (i inbox) Data(from io.Reader) error {
	data, err := io.ReadAll(from)
	i <- string(data)
	return err
}

func listen(t *testing.T) net.Listener {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	t.Cleanup(func() { _ = listener.Close() })
	return listener
}

func TestANoticeOutlivesItsSender(t *testing.T) {
	p, listener, received := withCopyJob(harness.Local(t)), listen(t), make(inbox, 10)
	p.Write("copy.yaml", copyScript+"notify: [{on: success, email: ann@example.com}]\n")
	p.Write("runnel.json", fmt.Sprintf(`{"smtp": "smtp://%s?tls=none", "mail_from": "runnel@example.com", "link_base": "http://ui"}`, listener.Addr()))
	sender := p.Start(runCopyJob...)
	unanswered, err := listener.Accept()
	require.NoError(t, err)
	defer unanswered.Close()
	sender.Kill()
	assert.Equal(t, run.NoticePending, harness.JSON[run.Status](p, "status").Notices[0].State)

	server := smtp.NewServer(smtp.BackendFunc(func(*smtp.Conn) (smtp.Session, error) { return received, nil }))
	go func() { _ = server.Serve(listener) }()
	defer server.Close()
	p.Daemon()
	p.Daemon()
	harness.Await(t, "the notice", func() bool { return harness.JSON[run.Status](p, "status").Notices[0].State == run.NoticeSent })
	require.Len(t, received, 1)
	assert.Contains(t, <-received, "http://ui/keyspaces/copy/runs/1")
}

func TestARunSendsItsOwnNotices(t *testing.T) {
	paths := make(chan string, 10)
	server := httptest.NewServer(http.HandlerFunc(func(reply http.ResponseWriter, request *http.Request) {
		if paths <- request.URL.Path; request.URL.Path != "/hunter2" {
			http.NotFound(reply, request)
		}
	}))
	defer server.Close()
	p := withCopyJob(harness.Local(t))
	p.Env["RUNNEL_WEBHOOKS"] = fmt.Sprintf("ops=%s/hunter2 old=%[1]s/hunter2/old", server.URL)
	p.Write("copy.yaml", copyScript+"notify: [{on: success, webhook: [ops, old]}]\n")
	p.Run(runCopyJob...)
	assert.Len(t, paths, 2)
	assert.Contains(t, p.Run("status"), "The notice to webhook old is undeliverable")
	assert.NotContains(t, p.Run("status", "--json")+p.Run("audit", "--json")+p.Run("export", "1", "-o", "-"), "hunter2")
}

func TestADaemonReportsMetricsAndReadiness(t *testing.T) {
	p, free := withCopyJob(harness.Local(t)), listen(t)
	require.NoError(t, free.Close())
	get := func(path string) (int, string) {
		reply, err := http.Get("http://" + free.Addr().String() + path)
		if err != nil {
			return 0, ""
		}
		defer reply.Body.Close()
		body, _ := io.ReadAll(reply.Body)
		return reply.StatusCode, string(body)
	}
	awaitCode := func(path string, want int) {
		harness.Await(t, path, func() bool { code, _ := get(path); return code == want })
	}
	p.Daemon("--metrics-listen", free.Addr().String(), "--workers", "3")
	awaitCode("/healthz", http.StatusOK)
	awaitCode("/readyz", http.StatusServiceUnavailable)
	p.Run("start", "copy.yaml", "--params", "params.json")
	awaitCode("/readyz", http.StatusOK)
	harness.Await(t, "the run", func() bool { return harness.JSON[run.Status](p, "status").State == run.Succeeded })
	_, metrics := get("/metrics")
	for _, want := range []string{
		`runnel_batches_total{outcome="succeeded"} 3`, `runnel_batches_total{outcome="failed"} 0`, `runnel_rows_total{kind="read"} 4`,
		fmt.Sprintf(`runnel_written_bytes_total{to="file"} %d`, len(p.Read(output))),
		"runnel_workers 3", "runnel_batch_duration_seconds_count 3", "# TYPE runnel_busy_workers gauge",
	} {
		assert.Contains(t, metrics, want+"\n")
	}
}
