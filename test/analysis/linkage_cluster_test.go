//go:build unix

package analysis

import (
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/runnel-etl/runnel/pkg/run"
	"github.com/runnel-etl/runnel/test/bench/input"
	"github.com/runnel-etl/runnel/test/harness"
)

const linkageScript = `nodes:
  contacts:
    r:
      urls: [contacts.csv]
      columns: {id: int, first: "string?", last: "string?", born: "date?", street: "string?", email: "string?", phone: "string?"}
  pairs:
    r: contacts
    p:
      id: id
      block_on: [email, phone, born, last]
      compare: {first: name, last: name, born: date, street: text, email: email, phone: code}
      household: [last, street, phone]
  entities: {r: contacts, p: {cluster: pairs, id: id}}
  best: {r: entities, p: {best_record: entity, choose: {first: most_common}}}
`

// linkContacts uses more records than a sample holds, calls meanwhile, and returns every table as text.
func linkContacts(p *harness.Project, contacts string, meanwhile func(running *harness.Process)) map[string]string {
	p.Copy(contacts, ".")
	p.Write("script.yaml", linkageScript)
	p.Env["RUNNEL_BATCH_BYTES"] = "2097152"
	running := p.Start("run", "script.yaml")
	meanwhile(running)
	running.Exits(0)
	tables := map[string]string{}
	for _, name := range strings.Fields("pairs pairs.uncertain pairs.weights pairs.blocks entities best best.versions") {
		tables[name] = p.Run("show", name, "--format", "csv", "--limit", "0")
	}
	return tables
}

// countingPatterns reports whether a batch of that stage of training has an attempt that has recorded no end.
func countingPatterns(p *harness.Project) bool {
	for _, stage := range harness.JSON[[]run.StageHistory](p, "history", "--node", "pairs") {
		for _, batch := range stage.Batches {
			if stage.Name == "count patterns" && slices.ContainsFunc(batch.Attempts, func(attempt run.Attempt) bool { return attempt.Ended.IsZero() }) {
				return true
			}
		}
	}
	return false
}

func TestLinkageIsTheSameBytesOnAClusterThatLosesADaemon(t *testing.T) {
	p, local := harness.Cluster(t), harness.Local(t)
	contacts, err := input.Cache{Folder: t.TempDir(), Scale: 1, MostRows: 25_000}.Get("contacts")
	require.NoError(t, err)
	// The local run has one core, and a processor that seems to lack fused multiply-add.
	local.Env["GOMAXPROCS"], local.Env["GODEBUG"] = "1", "cpu.all=off"
	want := linkContacts(local, contacts, func(*harness.Process) {})
	require.Greater(t, strings.Count(want["pairs"], "\n"), 10_000)
	got := linkContacts(p, contacts, func(running *harness.Process) {
		running.Says("No daemon is consuming")
		victim := p.Daemon()
		// Frozen, the daemon cannot finish a batch between the look and the kill.
		harness.Await(t, "a batch of training in flight", func() bool {
			victim.Signal(syscall.SIGSTOP)
			if countingPatterns(p) {
				return true
			}
			victim.Signal(syscall.SIGCONT)
			return false
		})
		victim.Kill()
		p.Daemon()
		p.Daemon()
	})
	for name := range want {
		assert.True(t, want[name] == got[name], "%s differs", name)
	}
}
