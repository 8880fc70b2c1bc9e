package schedule_test

import (
	"flag"
	"fmt"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/runnel-etl/runnel/pkg/run"
	"github.com/runnel-etl/runnel/pkg/schedule"
	"github.com/runnel-etl/runnel/pkg/store"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

var everySecond = schedule.Timing{Every: "1s", Missed: schedule.RunEach}

// requireSeconds requires one run that succeeded for each of the year's first seconds, and no other.
func (w *world) requireSeconds(count int) {
	w.Helper()
	var want []string
	for second := range count {
		want = append(want, time.Date(2000, 1, 1, 0, 0, second, 0, time.UTC).Format("2006-01-02T150405Z"))
	}
	require.Equal(w, want, w.periods())
	for _, summary := range w.runs("job") {
		require.Equal(w, run.Succeeded, summary.State, summary.Description)
	}
}

func TestOneDaemonFiresEachTickOnTime(t *testing.T) {
	inWorld(t, func(w *world) {
		w.add(byPeriod, everySecond)
		var bids sync.Map
		for range 3 {
			p := w.newProcess()
			p.before = func(_ int64, key string) error {
				if strings.HasPrefix(key, "decide schedule/") {
					_, repeated := bids.LoadOrStore(key, true)
					assert.False(w, repeated, "two daemons bid for %s", key)
				}
				return nil
			}
			w.serve(p, p.keeper)
		}
		pass(10*time.Second + time.Second/2)
		w.requireSeconds(10)
		for i, summary := range w.runs("job") {
			assert.Equal(w, time.Date(2000, 1, 1, 0, 0, i+1, 0, time.UTC), summary.Started)
		}
	})
}

func TestRivalsStartOneRunBetweenThem(t *testing.T) {
	inWorld(t, func(w *world) {
		w.add(byPeriod, everySecond)
		w.worker()
		for range 4 {
			p := w.newProcess()
			p.before = func(int64, string) error { time.Sleep(time.Millisecond); return nil } // They go in step.
			w.tend(p)
		}
		pass(50*time.Second + time.Second/2)
		w.requireSeconds(50)
		assert.Len(w, w.files.Contents(), 51, "the losers must remove their markers")
	})
}

func TestADaemonMayDieAtAnyCall(t *testing.T) {
	for fatal, reached := int64(1), true; reached; fatal++ {
		inWorld(t, func(w *world) {
			w.add(byPeriod, everySecond)
			w.worker()
			doomed := w.newProcess()
			doomed.before = func(call int64, _ string) error {
				if call >= fatal {
					return store.ErrUnavailable
				}
				return nil
			}
			w.tend(doomed)
			pass(2*time.Second + time.Second/2)
			doomed.stop()
			reached = doomed.calls.Load() >= fatal
			w.tend(w.newProcess())
			pass(4*time.Second + time.Second/4)
			w.requireSeconds(6)
		})
	}
}

func TestAnotherDaemonTakesOver(t *testing.T) {
	inWorld(t, func(w *world) {
		w.add(byPeriod, everySecond)
		last := w.daemon()
		for range 3 {
			pass(5 * time.Second)
			next := w.daemon()
			last.stop()
			last = next
		}
		pass(5*time.Second + time.Second/2)
		w.requireSeconds(20)
	})
}

func TestAFrozenDaemonCannotWinAPrunedPosition(t *testing.T) {
	inWorld(t, func(w *world) {
		w.add(byPeriod, everySecond)
		w.worker()
		frozen := w.newProcess()
		freeze := sync.OnceFunc(func() { time.Sleep(time.Minute) })
		frozen.before = func(_ int64, key string) error {
			if strings.HasPrefix(key, "decide schedule/") {
				freeze()
			}
			return nil
		}
		w.tend(frozen)
		pass(2 * time.Second)
		w.tend(w.newProcess())
		pass(65*time.Second + time.Second/2)
		w.requireSeconds(67)
		_, err := w.Store.GetDecision(w.ctx, "schedule/job/2")
		assert.ErrorIs(w, err, store.ErrNotFound)
	})
}

func TestASlowOrBrokenScheduleDelaysNoOther(t *testing.T) {
	inWorld(t, func(w *world) {
		w.add(byPeriod, everySecond)
		for name, text := range map[string]string{"slow": strings.Replace(copying, "/in.csv", "/slow.csv", 1), "broken": fromPeriod} {
			_, err := w.Add(w.ctx, request(name, text, everySecond))
			require.NoError(w, err)
		}
		w.options.Files = w.files.WithHook(func(_, url string) error {
			if url == "/slow.csv" {
				time.Sleep(30 * time.Second)
			}
			return nil
		})
		w.daemon()
		pass(20*time.Second + time.Second/2)
		w.requireSeconds(20)
		assert.Len(w, w.runs("broken"), 5, "its tries are at 1, 2, 4, 8 and 16 s")
	})
}

// costs returns the store calls of a tick up to its run's first message, and of that run, after so many earlier ones.
func costs(t *testing.T, earlier int) (tick, work float64) {
	const measured = 48 // It spans two prunings.
	inWorld(t, func(w *world) {
		w.add(copying, schedule.Timing{Every: "1s", Always: true})
		tender, worker := w.tend(w.newProcess()), w.newProcess()
		// A worker that took no time could end a run while it is being launched, and so leave its wind-up to the tender.
		worker.before = func(int64, string) error { time.Sleep(time.Microsecond); return nil }
		w.serve(worker, nil)
		pass(time.Duration(earlier)*time.Second + time.Second/2)
		tender.calls.Store(0)
		worker.calls.Store(0)
		pass(measured * time.Second)
		tick, work = float64(tender.calls.Load())/measured, float64(worker.calls.Load())/measured

		assert.Len(w, w.job().Ticks, min(earlier+measured, schedule.HistoryLength))
		kept := 0
		for position := range earlier + 2*measured {
			if _, err := w.Store.GetDecision(w.ctx, fmt.Sprint("schedule/job/", position)); err == nil {
				kept++
			}
		}
		assert.LessOrEqual(w, kept, 32)
	})
	t.Logf("after %d runs: %.1f calls for a tick, %.1f for its run", earlier, tick, work)
	return tick, work
}

var manyRuns = flag.Int("runs", 500, "how many earlier runs a tick's cost is measured with")

func TestATickCostsTheSameAfterAnyNumber(t *testing.T) {
	fewTick, fewWork := costs(t, 10)
	manyTick, manyWork := costs(t, *manyRuns)
	assert.InDelta(t, fewTick, manyTick, 1)
	assert.Less(t, manyWork, 1.05*fewWork)
}
