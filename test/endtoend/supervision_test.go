package endtoend

import (
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/runnel-etl/runnel/pkg/run"
	"github.com/runnel-etl/runnel/test/harness"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const supervisedScript = `nodes:
  load: {r: {urls: [in/*.csv], columns: {id: int, amount: decimal2}}}
  large: {r: load, w: {having: "w.amount > {least}"}}
  publish:
    start_policy: manual
    review: {not_by: starter}
    r: large
    w: {url_template: "out/{source}.csv"}
`

func writeSupervised(p *harness.Project) {
	p.Write("job.yaml", supervisedScript)
	p.Write("in/east.csv", "id,amount\n1,10.50\n2,0.10\n")
	p.Write("in/west.csv", "id,amount\n3,7.25\n")
	p.Env["RUNNEL_USER"] = "ann"
}

func TestCorrectReviewAndApprove(t *testing.T) {
	harness.OnBothBackEnds(t, func(t *testing.T, p *harness.Project) {
		writeSupervised(p)
		p.Write("in/west.csv", "id,amount\n3,seven\n")
		assert.Contains(t, p.Exits(1, "run", "job.yaml", "--set", "least=1").Stdout, "runnel rerun 1 --changed")

		p.Write("in/west.csv", "id,amount\n3,7.25\n")
		assert.Contains(t, p.Exits(1, "rerun", "1").Stderr, "west.csv was edited since run 1")
		assert.Regexp(t, `load +1 +batch 1: west.csv`, p.Run("rerun", "1", "--changed", "--dry-run"))
		assert.Contains(t, p.Exits(3, "rerun", "1", "--changed").Stdout, "runnel approve 2 publish --keyspace job")
		assert.Contains(t, p.Exits(1, "rerun", "1").Stderr, "superseded by run 2")

		review := p.Run("review", "2")
		assert.Regexp(t, `1 +large +west.csv +1 `, review)
		assert.Contains(t, review, "  1,10.50\n")
		assert.Contains(t, p.Exits(1, "approve", "2", "publish").Stderr, "someone other than")
		assert.Contains(t, p.Exits(1, "approve", "2", "publish", "--user=bob", "--digest=0").Stderr, "review it again")
		assert.Contains(t, p.Exits(1, "approve", "2", "large", "--user=bob").Stderr, "its gates are publish")
		p.Exits(2, "approve", "2", "publish", "--user=bob", "--batch=2")
		p.Exits(3, "approve", "2", "publish", "--user=bob", "--batch=0", "--comment=east is right")
		p.Exits(2, "reject", "2", "publish")
		p.Run("reject", "2", "publish", "--user=bob", "--reason=west is too small")
		assert.Contains(t, p.Run("status", "2"), "rejected by bob (west is too small)")
		p.Exits(1, "approve", "2", "publish", "--user=bob")
		p.Exits(1, "run", "job.yaml", "--set", "least=1", "--start=publish", "--user=bob")
		assert.NoFileExists(t, p.Path("out/east.csv"))

		p.Exits(3, "rerun", "2", "--set", "least=8")
		gate := harness.JSON[run.Gate](p, "review", "4", "publish")
		assert.Equal(t, []any{1, "east is right"}, []any{gate.Remaining, gate.Tables[0].Units[0].Approval.Comment})
		p.Run("approve", "4", "publish", "--user=bob", "--batch=1", "--digest="+gate.Digest)
		assert.Equal(t, []string{"id,amount", "1,10.50"}, strings.Fields(p.Read("out/east.csv")))
		assert.Equal(t, []string{"id,amount"}, strings.Fields(p.Read("out/west.csv")))
		assert.Regexp(t, `bob +approve`, p.Run("audit"))
	})
}

func TestTwoOperatorsAtOnceStartOneRun(t *testing.T) {
	harness.OnBothBackEnds(t, func(t *testing.T, p *harness.Project) {
		writeSupervised(p)
		p.Exits(3, "run", "job.yaml", "--set", "least=1")
		bob, cy := p.Start("approve", "1", "publish", "--user=bob"), p.Start("approve", "1", "publish", "--user=cy")
		assert.Contains(t, bob.Exits(0).Stderr, "started run 2")
		assert.Contains(t, cy.Exits(0).Stderr, "started run 2")
		assert.Equal(t, 2, harness.JSON[run.Status](p, "status").Number)

		// The follow-up of a re-run leaves alone the part that it would only write again.
		before, err := os.Stat(p.Path("out/east.csv"))
		require.NoError(t, err)
		p.Write("in/west.csv", "id,amount\n3,9.75\n")
		p.Exits(3, "rerun", "1", "--changed")
		assert.Contains(t, p.Run("approve", "3", "publish", "--user=bob"), `Kept 1 unchanged file of "publish"`)
		after, err := os.Stat(p.Path("out/east.csv"))
		require.NoError(t, err)
		assert.True(t, os.SameFile(before, after))
		assert.Contains(t, p.Read("out/west.csv"), "9.75")
	})
}

const filterAndTagScript = `nodes:
  load: {r: {urls: [in/*.csv], columns: {id: int, memo: string, amount: decimal2}}}
  large: {r: load, w: {having: w.amount > 100}}
  tagged:
    r: large
    p: {tag: category, of: r.memo, else: other, first_match: [[rent, "(?i)miete"], [cloud, AWS], [travel, "Lufthansa|Hotel"]]}
  save: {r: tagged, w: {url_template: "out/{source}.csv"}}
`

// BenchmarkRerunOfOneFileInAHundred reports a re-run's time as a share of the first run's. The target is under 0.1.
func BenchmarkRerunOfOneFileInAHundred(b *testing.B) {
	const files, rows = 100, 100_000
	folder, random := b.TempDir(), rand.New(rand.NewPCG(1, 1))
	writeInput := func(file int) {
		text, memos := []byte("id,memo,amount\n"), []string{"Miete Oktober", "AWS invoice", "Hotel Adler", "Transfer from savings"}
		for row := range rows {
			text = fmt.Appendf(text, "%d,%s %d,%d.%02d\n", file*rows+row, memos[random.IntN(4)], random.IntN(1e6), random.IntN(500), random.IntN(100))
		}
		require.NoError(b, os.WriteFile(filepath.Join(folder, "in", fmt.Sprintf("%03d.csv", file)), text, 0o600))
	}
	timed := func(args ...string) (time.Duration, string) {
		command, began := exec.Command(harness.Binary(), args...), time.Now()
		command.Dir, command.Env = folder, []string{"AWS_EC2_METADATA_DISABLED=true"}
		said, err := command.CombinedOutput()
		require.NoError(b, err, string(said))
		return time.Since(began), string(said)
	}
	require.NoError(b, os.Mkdir(filepath.Join(folder, "in"), 0o700))
	require.NoError(b, os.WriteFile(filepath.Join(folder, "job.yaml"), []byte(filterAndTagScript), 0o600))
	for file := range files {
		writeInput(file)
	}
	first, _ := timed("run", "job.yaml")
	var reruns time.Duration
	for number := 1; b.Loop(); number++ {
		writeInput(random.IntN(files))
		took, said := timed("rerun", fmt.Sprint(number), "--changed")
		require.Contains(b, said, "Kept 99 unchanged files")
		reruns += took
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(first.Seconds(), "first-s")
	b.ReportMetric(reruns.Seconds()/float64(b.N), "rerun-s")
	b.ReportMetric(reruns.Seconds()/float64(b.N)/first.Seconds(), "share")
}

func TestARerunSeesAnEditThatKeepsSizeAndTime(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("a file's status has no time of change there")
	}
	harness.OnBothBackEnds(t, func(t *testing.T, p *harness.Project) {
		writeSupervised(p)
		p.Exits(3, "run", "job.yaml", "--set", "least=1")
		before, err := os.Stat(p.Path("in/west.csv"))
		require.NoError(t, err)
		p.Write("in/west.csv", "id,amount\n3,2.75\n")
		require.NoError(t, os.Chtimes(p.Path("in/west.csv"), before.ModTime(), before.ModTime()))
		assert.Contains(t, p.Exits(3, "rerun", "1", "--changed").Stderr, "west.csv was edited")
		assert.Contains(t, p.Run("show", "large"), "2.75")
		assert.Regexp(t, `(?s)superseded by 2.*re-run of 1`, p.Run("history"))
	})
}

func TestAGateOnAnotherRunsTableNeedsTheDigest(t *testing.T) {
	harness.OnBothBackEnds(t, func(t *testing.T, p *harness.Project) {
		p.Write("job.yaml", `nodes:
  load: {r: {urls: [load.csv], columns: {id: int}}}
  rates: {r: {urls: [rates.csv], columns: {id: int, rate: int}}}
  priced: {start_policy: manual, r: load, l: {table: rates, on: [id]}, w: {fields: {rate: l.rate}}}
`)
		p.Write("load.csv", "id\n1\n")
		p.Write("rates.csv", "id,rate\n1,5\n")
		p.Exits(3, "run", "job.yaml", "--start=rates")
		p.Exits(3, "run", "job.yaml", "--start=load")
		seen := harness.JSON[run.Gate](p, "review", "2", "priced").Digest
		assert.Contains(t, p.Run("review", "2"), "runnel approve 2 priced --digest "+seen)

		p.Write("rates.csv", "id,rate\n1,500\n")
		p.Exits(3, "run", "job.yaml", "--start=rates")
		assert.Contains(t, p.Exits(2, "approve", "2", "priced").Stderr, "runnel review 2 priced")
		p.Exits(1, "approve", "2", "priced", "--digest", seen)
		p.Run("approve", "2", "priced", "--digest", harness.JSON[run.Gate](p, "review", "2", "priced").Digest)
	})
}
