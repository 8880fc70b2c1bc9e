package schedule_test

import (
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/runnel-etl/runnel/pkg/run"
	"github.com/runnel-etl/runnel/pkg/schedule"
	"github.com/runnel-etl/runnel/pkg/script"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

var (
	daily       = schedule.Timing{Cron: "@daily"}
	everyMinute = schedule.Timing{Every: "1m"}
)

func TestANightlyJobMissesNoPeriod(t *testing.T) {
	inWorld(t, func(w *world) {
		w.add(byPeriod, schedule.Timing{Cron: "@daily", Delay: "2h"})
		pass(3*day + time.Hour)
		assert.Contains(w, w.job().Held, "no daemon")
		w.briefly()
		assert.Equal(w, []string{"1999-12-31 succeeded", "2000-01-01 succeeded", "2000-01-02 succeeded"}, w.ticks())
		assert.Equal(w, "2000-01-04T02:00:00Z", w.job().Due.Format(time.RFC3339))
	})
}

func TestAnOutageOfAFastScheduleCostsOneRun(t *testing.T) {
	inWorld(t, func(w *world) {
		w.add(byPeriod, schedule.Timing{Every: "1s"})
		pass(day)
		w.daemon()
		pass(time.Second + time.Second/2)
		assert.Equal(w, []string{"2000-01-01T000000Z_2000-01-01T235959Z", "2000-01-02T000000Z"}, w.periods())
	})
}

func TestThePeriodsParameters(t *testing.T) {
	const rest = load + "  save: {r: load, w: {url_template: '/out/{period} {period_start} {period_end}.csv'}}\n"
	for text, want := range map[string]string{
		rest: "/out/2000-01-01 2000-01-01T00:00:00+01:00 2000-01-02T00:00:00+01:00.csv",
		"params: {period: {type: date}, period_start: {type: int}, period_end: {type: date}}\n" + rest: "/out/2000-01-01 946681200 2000-01-02.csv",
	} {
		inWorld(t, func(w *world) {
			w.add(text, schedule.Timing{Cron: "@daily", Zone: "Europe/Berlin"})
			pass(day)
			w.briefly()
			assert.Contains(w, w.files.Contents(), want)
		})
	}
}

func TestPausingOwesPeriodsUnlessTheyAreSkipped(t *testing.T) {
	inWorld(t, func(w *world) {
		w.add(byPeriod, everyMinute)
		w.daemon()
		for _, skip := range []bool{false, true} {
			require.NoError(w, w.Pause(w.ctx, "job", ann))
			pass(2*time.Minute + time.Second)
			assert.Equal(w, "the schedule is paused", w.job().Held)
			require.NoError(w, w.Resume(w.ctx, "job", skip, ann))
			pass(time.Second)
		}
		assert.Equal(w, []string{"2000-01-01T0000Z succeeded", "2000-01-01T0001Z succeeded", "2000-01-01T0002Z_2000-01-01T0003Z skipped"}, w.ticks())
		trail, err := w.Engine.AuditTrail(w.ctx, run.AuditQuery{Keyspace: "job", Limit: 1})
		require.NoError(w, err)
		assert.Equal(w, "ann skip schedule job", trail[0].User+" "+trail[0].Action+" "+trail[0].Detail)
	})
}

func TestARunThatWaitsForApprovalHoldsTheNextTick(t *testing.T) {
	inWorld(t, func(w *world) {
		w.add(strings.Replace(byPeriod, "save: {", "save: {start_policy: manual, ", 1), everyMinute)
		w.daemon()
		pass(3*time.Minute + time.Second)
		assert.Equal(w, "the run for 2000-01-01T0000Z is waiting for approval", w.job().Held)
		_, err := w.RunNow(w.ctx, "job", ann)
		assert.ErrorIs(w, err, run.ErrConflict)

		first := run.Ref{Keyspace: "job", Number: 1}
		gate, err := w.Engine.Gate(w.ctx, first, "save")
		require.NoError(w, err)
		_, err = w.Engine.Approve(w.ctx, run.Decision{Run: first, Gate: "save", Actor: ann, Digest: gate.Digest})
		require.NoError(w, err)
		pass(5 * time.Second)
		runs := w.runs("job")
		assert.False(w, runs[2].Started.Before(runs[1].Ended), "the follow-up must end first")
		require.NoError(w, w.Engine.Reject(w.ctx, run.Decision{Run: runs[2].Ref, Gate: "save", Actor: run.Actor{User: "bo", Comment: "wrong"}}))
		pass(5 * time.Second)
		assert.Equal(w, []string{"2000-01-01T0000Z succeeded", "2000-01-01T0001Z failed", "2000-01-01T0002Z waiting for approval"}, w.ticks())
	})
}

func TestATickWithNothingNewStartsNoRun(t *testing.T) {
	inWorld(t, func(w *world) {
		w.add(copying, schedule.Timing{Every: "1s"})
		w.daemon()
		pass(10*time.Second + time.Second/2)
		w.files.Put("/in.csv", []byte("n\n2\n"))
		pass(time.Second)
		assert.Equal(w, []string{"2000-01-01T000000Z succeeded", "2000-01-01T000001Z_2000-01-01T000009Z nothing new", "2000-01-01T000010Z succeeded"}, w.ticks())

		_, err := w.Update(w.ctx, request("job", strings.Replace(copying, "all", "other", 1), schedule.Timing{Every: "1s"}))
		require.NoError(w, err)
		pass(5 * time.Second)
		assert.Len(w, w.runs("job"), 3, "another script is news")
		require.NoError(w, w.Engine.Drop(w.ctx, "job", ann))
		pass(5 * time.Second)
		assert.Len(w, w.runs("job"), 1, "so is a keyspace without the tables")
	})
}

func TestAScriptThatReadsTheClockAlwaysRuns(t *testing.T) {
	inWorld(t, func(w *world) {
		w.add(load+"  aged: {r: load, w: {add: {at: time.Now()}}}\n", schedule.Timing{Every: "20s"})
		w.briefly()
		assert.Len(w, w.runs("job"), 3)
	})
}

func TestATickWaitsForItsFilesUntilItsDeadline(t *testing.T) {
	inWorld(t, func(w *world) {
		w.add(notify+fromPeriod, schedule.Timing{Every: "2m", Wait: "1m"})
		w.daemon()
		pass(2*time.Minute + 30*time.Second)
		assert.Contains(w, w.job().Held, "/in/2000-01-01T0000Z.csv")
		for _, part := range []string{"n\n", "n\n1\n", "n\n1\n2\n"} {
			w.files.Put("/in/2000-01-01T0000Z.csv", []byte(part))
			pass(time.Second)
			assert.Empty(w, w.runs("job"), "the file is still growing")
		}
		pass(3 * time.Minute)
		assert.Equal(w, []string{"2000-01-01T0000Z succeeded", "2000-01-01T0002Z failed"}, w.ticks())
		require.Len(w, w.sent(), 1)
		assert.Equal(w, script.OnFailure, w.sent()[0].Occasion)
		assert.ErrorContains(w, w.sent()[0].Run.Err(), "its files had not come by 2000-01-01T00:05:00Z")

		w.files.Put("/in/2000-01-01T0002Z.csv", []byte("n\n3\n"))
		rerun, _, err := w.Engine.Rerun(w.ctx, run.RerunRequest{Run: *w.job().Ticks[0].Run, Actor: ann})
		require.NoError(w, err)
		status, err := w.Engine.Wait(w.ctx, rerun.Ref)
		require.NoError(w, err)
		assert.Equal(w, run.Succeeded, status.State)
	})
}

func TestTheLastPeriodsFileDoesNotPassForTheNexts(t *testing.T) {
	inWorld(t, func(w *world) {
		w.add(byPeriod, schedule.Timing{Every: "1m", Wait: "10s"})
		w.daemon()
		pass(4 * time.Minute)
		w.files.Put("/in.csv", []byte("n\n2\n"))
		pass(5 * time.Second)
		assert.Equal(w, []string{"2000-01-01T0000Z succeeded", "2000-01-01T0001Z failed", "2000-01-01T0002Z failed", "2000-01-01T0003Z succeeded"}, w.ticks())
		assert.Contains(w, w.job().Ticks[1].Reason, "still those that the last run read")
	})
}

func TestATickThatCannotStartIsAFailedRun(t *testing.T) {
	inferred := notify + strings.Replace(copying, ", columns: {n: int}", "", 1)
	for operation, want := range map[string]string{"stat": "cannot be inferred", "create": "mark the output folder"} {
		inWorld(t, func(w *world) {
			w.add(inferred, everyMinute)
			w.options.Files = w.files.WithHook(func(done, _ string) error {
				if done == operation {
					return errors.New("the disk is gone")
				}
				return nil
			})
			w.daemon()
			pass(time.Minute + 5*time.Second)
			assert.Contains(w, w.job().Ticks[0].Reason, want)
			assert.Equal(w, 1, w.job().Failures)
			require.Len(w, w.sent(), 1)
			assert.ErrorContains(w, w.sent()[0].Run.Err(), "the disk is gone")
		})
	}
}

func TestRunningNowTakesAnOwedPeriodOrRepeatsTheLast(t *testing.T) {
	inWorld(t, func(w *world) {
		w.add(byPeriod, daily)
		require.NoError(w, w.Pause(w.ctx, "job", ann))
		pass(day)
		w.daemon()
		for range 2 {
			_, err := w.RunNow(w.ctx, "job", ann)
			require.NoError(w, err)
			pass(time.Second)
		}
		require.NoError(w, w.Resume(w.ctx, "job", false, ann))
		pass(time.Minute)
		assert.Equal(w, []string{"2000-01-01", "2000-01-01"}, w.periods())
	})
}

func TestAnotherTimeOfDayRepeatsNoDate(t *testing.T) {
	inWorld(t, func(w *world) {
		pass(12 * time.Hour)
		w.add(byPeriod, schedule.Timing{Cron: "0 2 * * *"})
		_, err := w.Update(w.ctx, request("job", byPeriod, schedule.Timing{Cron: "0 3 * * *", Zone: "Asia/Tokyo"}))
		assert.ErrorContains(w, err, "could skip or repeat a date")
		_, err = w.Update(w.ctx, request("job", byPeriod, schedule.Timing{Cron: "0 3 * * *"}))
		require.NoError(w, err)
		pass(2 * day)
		w.briefly()
		assert.Equal(w, []string{"2000-01-01", "2000-01-02"}, w.periods())
	})
}

func TestARemovedScheduleLeavesItsRuns(t *testing.T) {
	inWorld(t, func(w *world) {
		w.add(byPeriod, everyMinute)
		_, err := w.Add(w.ctx, request("job", byPeriod, daily))
		assert.ErrorIs(w, err, run.ErrConflict)
		w.daemon()
		pass(2*time.Minute + time.Second)
		require.NoError(w, w.Remove(w.ctx, "job", ann))
		pass(2 * time.Minute)
		listed, err := w.List(w.ctx)
		require.NoError(w, err)
		assert.Empty(w, listed)
		assert.ErrorIs(w, w.Pause(w.ctx, "job", ann), run.ErrNotFound)
		w.add(byPeriod, everyMinute)
		pass(time.Minute)
		assert.Equal(w, []string{"2000-01-01T0004Z succeeded"}, w.ticks())
		assert.Len(w, w.runs("job"), 3)
	})
}

func TestScriptsThatAScheduleRefuses(t *testing.T) {
	inWorld(t, func(w *world) {
		set := request("job", byPeriod, daily)
		set.Run.Source.Parameters = map[string]any{"period": script.Untyped("x")}
		for want, r := range map[string]schedule.Request{
			"each tick sets it":          set,
			"ticks more than once a day": request("job", "params: {period_start: {type: date}}\n"+load, everyMinute),
			"a name has":                 request("a/b", copying, daily),
			"unknown":                    request("job", load+"  x: {r: load, w: {having: w.m > 1}}\n", daily),
			"write REDACTED":             request("job", strings.Replace(fromPeriod, "/in/", "sftp://u:hunter2@files.invalid/", 1), daily),
		} {
			_, err := w.Add(w.ctx, r)
			require.ErrorContains(w, err, want)
			assert.NotContains(w, err.Error(), "hunter2")
		}
	})
}

func TestANewerFormatIsRefused(t *testing.T) {
	inWorld(t, func(w *world) {
		_, err := w.Store.PutOnce(w.ctx, "schedule/job/1", []byte(`{"format":2}`))
		require.NoError(w, err)
		_, err = w.Describe(w.ctx, "job", 1)
		assert.ErrorContains(w, err, "upgrade Runnel")
	})
}

func TestAnIncrementalSourceStartsARunOnlyForNewRows(t *testing.T) {
	inWorld(t, func(w *world) {
		w.daemon()
		feed := func(text string) {
			started, _, err := w.Engine.Start(w.ctx, run.Request{Keyspace: "feed", Source: request("feed", text, daily).Run.Source})
			require.NoError(w, err)
			status, err := w.Engine.Wait(w.ctx, started.Ref)
			require.NoError(w, errors.Join(err, status.Err()))
		}
		feed(load + "  rates: {r: load, w: {dataset: rates}}\n")
		w.add(`params: {period: {}}
nodes:
  fresh: {r: {dataset: {name: raw, new: true, columns: {n: int}}}}
  rates: {r: {dataset: rates}}
  priced: {r: fresh, l: {table: rates, on: n}, w: {add: {at: time.Now()}}}
  keep: {r: priced, w: {dataset: {name: clean, period: "{period}", mode: append}}}
  tidy: {p: {compact: clean}}
`, schedule.Timing{Every: "1s"})
		for range 2 {
			pass(5*time.Second + time.Second/4)
			feed(load + "  raw: {r: load, w: {dataset: {name: raw, again: true}}}\n")
		}
		pass(5 * time.Second)
		assert.Equal(w, []string{
			"2000-01-01T000000Z_2000-01-01T000004Z nothing new", "2000-01-01T000005Z succeeded",
			"2000-01-01T000006Z_2000-01-01T000009Z nothing new", "2000-01-01T000010Z succeeded",
			"2000-01-01T000011Z_2000-01-01T000014Z nothing new",
		}, w.ticks())
	})
}

func TestASourceWithNoVersionAlwaysRuns(t *testing.T) {
	inWorld(t, func(w *world) {
		w.add("nodes:\n  all: {r: {dataset: {name: raw, columns: {n: int}}}}\n"+strings.TrimPrefix(load, "nodes:\n"), schedule.Timing{Every: "20s"})
		w.briefly()
		assert.Len(w, w.runs("job"), 3)
	})
}
