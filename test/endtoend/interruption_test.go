//go:build unix

package endtoend

import (
	"fmt"
	"io"
	"os"
	"strings"
	"testing"

	"github.com/creack/pty"
	"github.com/runnel-etl/runnel/pkg/run"
	"github.com/runnel-etl/runnel/test/harness"
	"github.com/stretchr/testify/require"
)

// heldJob has several batches, one of which stands still for as long as the file "hold" exists.
type heldJob struct {
	*harness.Project
	t    *testing.T
	want string
}

func newHeldJob(t *testing.T, p *harness.Project) heldJob {
	withCalculation(t, p, fmt.Sprintf(`import os, time
def f(n):
    if n == 2500:
        open(%q, "w").close()
        while os.path.exists(%q):
            time.sleep(0.01)
    return str(n * n)
`, p.Path("held"), p.Path("hold")))
	var in, want strings.Builder
	for n := range 5000 {
		fmt.Fprintf(&in, "%d,item\n", n)
		fmt.Fprintf(&want, "%d,%d\n", n, n*n)
	}
	p.Write("in.csv", "id,name\n"+in.String())
	p.Write("hold", "")
	p.Env["RUNNEL_BATCH_BYTES"], p.Env["RUNNEL_WORKERS"] = "8192", "1"
	return heldJob{p, t, "id,name\r\n" + want.String()}
}

func (j heldJob) awaitHold() {
	harness.Await(j.t, "the held batch", func() bool {
		if _, err := os.Stat(j.Path("held")); err != nil {
			return false
		}
		_, all, succeeded := j.attempts()
		return all-succeeded == 1 // Those before it may still be waiting for the disk.
	})
}

// attempts counts the calculation's batches, its attempts, and those of them that succeeded.
func (j heldJob) attempts() (batches, all, succeeded int) {
	for _, batch := range harness.JSON[[]run.StageHistory](j.Project, "history", "--node", "calc")[0].Batches {
		batches++
		for _, attempt := range batch.Attempts {
			if all++; attempt.Outcome == run.OutcomeSucceeded {
				succeeded++
			}
		}
	}
	return batches, all, succeeded
}

// requireFinished checks the output, and that only the killed attempts were done again.
func (j heldJob) requireFinished(killed int) {
	require.Equal(j.t, j.want, j.Read(output))
	batches, all, succeeded := j.attempts()
	require.Equal(j.t, []int{batches + killed, batches}, []int{all, succeeded})
}

func TestInterruptAndResume(t *testing.T) {
	j := newHeldJob(t, harness.Local(t))
	running := j.Start(job("run")...)
	j.awaitHold()
	running.Interrupt()
	harness.Await(t, "the stop", func() bool { return harness.JSON[run.Status](j.Project, "status").State == run.Stopped })
	j.Remove("hold")
	require.Contains(t, running.Exits(130).Stdout, "runnel resume 1")
	batches, _, succeeded := j.attempts()
	require.True(t, 0 < succeeded && succeeded < batches, "%d of %d", succeeded, batches)
	require.NoFileExists(t, j.Path(output))
	j.Run("resume")
	j.requireFinished(0)
}

func TestKillAndResume(t *testing.T) {
	t.Parallel()
	j := newHeldJob(t, harness.Local(t))
	running := j.Start(job("run")...)
	j.awaitHold()
	running.Kill()
	j.Remove("hold")
	j.Run("resume")
	j.requireFinished(1)
}

func TestKillADaemonMidBatch(t *testing.T) {
	t.Parallel()
	j := newHeldJob(t, harness.Cluster(t))
	victim := j.Daemon()
	victim.Says("waiting for the first run to create")
	running := j.Start(job("run")...)
	j.awaitHold()
	_, all, succeeded := j.attempts()
	require.Equal(t, 1, all-succeeded, "the only daemon has a batch in flight")
	victim.Kill()
	running.Says("No daemon is consuming")
	j.Remove("hold")
	survivor := j.Daemon()
	running.Exits(0)
	j.requireFinished(1)
	survivor.Interrupt()
	survivor.Exits(0)
}

func TestLiveProgress(t *testing.T) {
	j := newHeldJob(t, harness.Local(t))
	screen, terminal, err := pty.Open()
	require.NoError(t, err)
	defer func() { _, _ = screen.Close(), terminal.Close() }()
	require.NoError(t, pty.Setsize(screen, &pty.Winsize{Rows: 24, Cols: 100}))
	shown, err := os.Create(j.Path("screen"))
	require.NoError(t, err)
	go func() {
		_, _ = io.Copy(shown, screen)
		_ = shown.Close()
	}()
	running := j.StartOn(terminal, job("run")...)
	j.awaitHold()
	before := len(j.Read("screen"))
	harness.Await(t, "two redraws", func() bool { return strings.Count(j.Read("screen")[before:], "\x1b[5A\x1b[J") > 2 })
	require.Regexp(t, `(?s)BATCHES +READ +WRITTEN +ROWS/S.*calc +running \(compute\) +\d+/\d+ +[\d,]+`, j.Read("screen"))
	j.Remove("hold")
	require.Contains(t, running.Exits(0).Stdout, "5,000 rows")
}

func TestPlainProgress(t *testing.T) {
	j := newHeldJob(t, harness.Local(t))
	running := j.Start(job("run")...)
	running.Says("calc: running")
	j.Remove("hold")
	require.NotContains(t, running.Exits(0).Stderr, "\x1b")
}
