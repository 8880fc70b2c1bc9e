package endtoend

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"

	"github.com/runnel-etl/runnel/pkg/run"
	"github.com/runnel-etl/runnel/pkg/schedule"
	"github.com/runnel-etl/runnel/test/harness"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const periodicScript = `
params: {period: {}, in: in.csv}
nodes:
  load: {r: {urls: ["{in}"], columns: {n: int}}}
  save: {r: load, w: {url_template: "out/{period}.csv"}}
`

func TestAScheduleOutlivesItsDaemons(t *testing.T) {
	for name, newProject := range map[string]func(*testing.T) *harness.Project{"local": harness.Local, "cluster": harness.Cluster} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := newProject(t)
			p.Write("job.yaml", periodicScript)
			p.Write("in.csv", "n\n1\n")
			first := harness.JSON[schedule.Schedule](p, "schedule", "add", "job", "job.yaml", "--every", "1s", "--missed", "each").Next
			p.Remove("job.yaml")
			show := func() schedule.Schedule {
				return harness.JSON[schedule.Schedule](p, "schedule", "show", "job", "--limit", "0")
			}
			daemons := []*harness.Process{p.Daemon(), p.Daemon()}
			// Each of the two is killed, and so is the one that fires the ticks.
			for _, doomed := range daemons {
				seen := len(show().Ticks)
				harness.Await(t, "two more ticks", func() bool { return len(show().Ticks) >= seen+2 })
				doomed.Kill()
				p.Daemon()
			}
			seen := len(show().Ticks)
			harness.Await(t, "a tick after the kills", func() bool { return len(show().Ticks) > seen })
			p.Run("schedule", "pause", "job")
			harness.Await(t, "the last run", func() bool { return len(show().InProgress) == 0 })

			ticks, runs := show().Ticks, harness.JSON[[]run.Summary](p, "history", "--limit", "1000")
			slices.Reverse(ticks)
			require.Len(t, runs, len(ticks))
			for i, end := 0, first.Start; i < len(ticks); i, end = i+1, ticks[i].Period.End {
				assert.True(t, ticks[i].Period.Start.Equal(end), "period %d must follow the one before", i)
				assert.Equal(t, schedule.Succeeded, ticks[i].Outcome, ticks[i].Reason)
				assert.Equal(t, "schedule job, period "+ticks[i].Period.Label, runs[i].Description)
				assert.True(t, i == 0 || !runs[i].Started.Before(runs[i-1].Ended), "run %d overlaps the one before", i+1)
				assert.Contains(t, p.Read("out/"+ticks[i].Period.Label+".csv"), "1")
			}
		})
	}
}

func TestABackfillResumesAfterAFailure(t *testing.T) {
	harness.OnBothBackEnds(t, func(t *testing.T, p *harness.Project) {
		p.Write("job.yaml", strings.Replace(periodicScript, "{in}", "in/{period}.csv", 1))
		for _, month := range []int{1, 2, 4} {
			p.Write(fmt.Sprintf("in/2020-%02d.csv", month), "n\n1\n")
		}
		p.Run("schedule", "add", "job", "job.yaml", "--cron", "@monthly", "--paused")
		backfill := []string{"backfill", "job", "--from", "2020-01", "--to", "2020-04"}
		assert.Regexp(t, "(?s)Period 2020-03: .*runnel status 3 --keyspace job.*repeat this command", p.Exits(1, backfill...).Stderr)
		assert.Len(t, harness.JSON[[]schedule.Period](p, append(backfill, "--dry-run")...), 2)
		p.Write("in/2020-03.csv", "n\n3\n")
		assert.Contains(t, p.Run(append(backfill, "--parallel", "2")...), "4 of 4 periods succeeded")
		assert.Contains(t, p.Read("out/2020-03.csv"), "3")
		assert.Len(t, harness.JSON[[]run.Summary](p, "history"), 5)
	})
}

func TestAScheduleStoresNoCredential(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(reply http.ResponseWriter, request *http.Request) {
		if _, password, _ := request.BasicAuth(); password != "hunter2" {
			reply.WriteHeader(http.StatusUnauthorized)
		}
		fmt.Fprint(reply, "n\n1\n")
	}))
	defer server.Close()
	p := harness.Local(t)
	p.Write("job.yaml", periodicScript)
	added := p.Exits(0, "schedule", "add", "job", "job.yaml", "--cron", "@yearly", "--set", "in="+strings.Replace(server.URL, "//", "//ann:hunter2@", 1)+"/in.csv")
	assert.Contains(t, added.Stderr, "credentials")
	assert.Contains(t, p.Exits(1, "schedule", "run", "job").Stderr, "credentials")
	p.Run("schedule", "run", "job", "--credentials", server.Listener.Addr().String()+"=hunter2")
	assert.Equal(t, -1, strings.Index(p.Stored(), "hunter2"))
}

func TestAnUpdateLosesNothingThatItLeavesOut(t *testing.T) {
	p := harness.Local(t)
	p.Write("job.yaml", periodicScript)
	p.Write("west.csv", "n\n1\n")
	save := func(args ...string) schedule.Setup {
		return harness.JSON[schedule.Schedule](p, append([]string{"schedule", args[0], "job", "job.yaml", "--set", "in=west.csv"}, args[1:]...)...).Setup
	}
	want := save("add", "--cron", "@yearly", "--zone", "Asia/Tokyo", "--delay", "2h", "--wait", "4h", "--missed", "merge", "--always", "--description", "west").Timing
	updated := save("update")
	assert.Equal(t, want, updated.Timing)
	assert.Equal(t, "west", updated.Description)
	want.Cron, want.Every, want.Wait, want.Always = "", "1h", "", false
	assert.Equal(t, want, save("update", "--every", "1h", "--wait", "", "--always=false").Timing)

	assert.Contains(t, p.Exits(2, "schedule", "update", "job", "job.yaml").Stderr, "leaves out: in;")
	p.Write("job.yaml", strings.NewReplacer(", in: in.csv", "", "{in}", "west.csv").Replace(periodicScript))
	p.Run("schedule", "update", "job", "job.yaml")
}
