package simulator

import (
	"flag"
	"fmt"
	"runtime/pprof"
	"testing"
	"testing/synctest"

	"github.com/runnel-etl/runnel/pkg/run"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

var (
	schedules = flag.Uint64("schedules", 300, "how many schedules to run")
	firstSeed = flag.Uint64("first", 1, "the seed of the first schedule")
	onlySeed  = flag.Uint64("seed", 0, "run only the schedule of this seed")
	trace     = flag.Bool("calls", false, "print every call")
)

// simulate plays one schedule, after prepare has set its faults.
func simulate(t *testing.T, j *job, seed uint64, prepare func(*world)) (w *world, err error) {
	synctest.Test(t, func(*testing.T) {
		// The label puts the seed in the report of a panic on any goroutine.
		pprof.SetGoroutineLabels(pprof.WithLabels(always, pprof.Labels("seed", fmt.Sprint(seed))))
		w = newWorld(j, seed)
		prepare(w)
		err = w.play()
	})
	return w, err
}

// rehearsed returns the jobs, with what each gives when nothing goes wrong.
func rehearsed(t *testing.T) []*job {
	jobs := newJobs()
	for _, j := range jobs {
		w, err := simulate(t, j, 0, func(*world) {})
		require.NoError(t, err, j.name)
		j.want, _ = w.outputs()
		j.steps = w.step
		require.Len(t, j.want, 4)
	}
	return jobs
}

func withFaults(t *testing.T, jobs []*job, seed uint64) (*world, error) {
	return simulate(t, jobs[seed%uint64(len(jobs))], seed, func(w *world) {
		if w.traps = setTraps(w.random, w.job.steps); *trace {
			w.log = func(line string) { fmt.Println(line) }
		}
	})
}

// seeds returns the first and last of that many, unless one is asked for.
func seeds(count uint64) (first, last uint64) {
	if *onlySeed != 0 {
		return *onlySeed, *onlySeed
	}
	return *firstSeed, *firstSeed + count - 1
}

func TestEveryRowReachesADatasetOnce(t *testing.T) {
	j, fired := &job{name: "streamed", script: streamedScript, streamed: true}, map[fault]int{}
	w, err := simulate(t, j, 0, func(*world) {})
	require.NoError(t, err)
	j.steps = w.step
	first, last := seeds(*schedules / 10)
	for seed := first; seed <= last; seed++ {
		if w, err = withFaults(t, []*job{j}, seed); err != nil {
			t.Errorf("go test ./test/simulator -run EveryRow -v -calls -seed %d\n%v\nfaults: %v%s", seed, err, w.fired, w.describeRuns())
		}
		for kind, count := range w.fired {
			fired[kind] += count
		}
	}
	t.Logf("faults in %d schedules of about %d steps: %v", last-first+1, j.steps, fired)
	if last-first >= 29 {
		assert.Positive(t, fired[lostCursor], "no two runs raced")
	}
}

func TestEveryScheduleGivesTheSameOutput(t *testing.T) {
	t.Setenv("GODEBUG", "tracebacklabels=1")
	jobs, fired := rehearsed(t), map[fault]int{}
	first, last := seeds(*schedules)
	for seed := first; seed <= last; seed++ {
		w, err := withFaults(t, jobs, seed)
		if err != nil {
			t.Errorf("go test ./test/simulator -run EverySchedule -v -calls -seed %d\n%v\nfaults: %v", seed, err, w.fired)
			t.Log(w.describeRuns())
		}
		if w.fired[spareOrphan]+w.fired[rerunsOrphan] > 0 {
			t.Logf("seed %d: a follow-up failed, since the store forgot its input: %s", seed, w.orphanFailure)
		}
		for kind, count := range w.fired {
			fired[kind] += count
		}
	}
	t.Logf("faults in %d schedules: %v", last-first+1, fired)
	if last-first >= 99 {
		for _, kind := range append([]fault{starterCrash, forgottenChoice, approverCrash, rerunnerCrash, collectedRun}, faultKinds...) {
			assert.Positive(t, fired[kind], "no schedule had the fault %q", kind)
		}
	}
}

// Each of these once failed. A change in the order of the engine's calls makes a seed another schedule.
func TestSchedulesThatFoundFaults(t *testing.T) {
	jobs := rehearsed(t)
	for _, seed := range []uint64{209, 377, 432, 995, 1092, 2053, 2369, 2948, 3422} {
		w, err := withFaults(t, jobs, seed)
		assert.NoError(t, err, "seed %d", seed)
		assert.Zero(t, w.fired[rerunsOrphan], "seed %d", seed)
	}
}

func TestASeedRepeats(t *testing.T) {
	jobs := rehearsed(t)
	for seed := uint64(1); seed <= 10; seed++ {
		once, _ := withFaults(t, jobs, seed)
		again, _ := withFaults(t, jobs, seed)
		assert.Equal(t, once.trace.Sum64(), again.trace.Sum64(), "seed %d", seed)
	}
}

func TestTheJobHasEveryKindOfStage(t *testing.T) {
	w, err := simulate(t, newJobs()[0], 0, func(*world) {})
	require.NoError(t, err)
	engine, batches := run.New(run.Options{Store: w.store}), map[string]int{}
	for _, name := range []string{"orders", "items", "totals", "ranking", "parts"} {
		stages, err := engine.Stages(t.Context(), run.Ref{Keyspace: keyspace, Number: 1}, name)
		require.NoError(t, err)
		for _, stage := range stages {
			batches[stage.Name] += len(stage.Batches)
		}
	}
	for _, stage := range []string{"read", "read again", "shuffle", "check unique", "join by key", "sort", "merge", "write", "publish"} {
		assert.Positive(t, batches[stage], stage)
	}
}

func TestTheSimulatorCanFail(t *testing.T) {
	j := rehearsed(t)[1]
	_, err := simulate(t, j, 1, func(w *world) {
		w.hidden, w.traps = "work/active", []trap{{fault: dropMessage, class: queueSend}}
	})
	assert.ErrorContains(t, err, "did not end", "with no reconciler, a lost message is fatal")

	_, err = simulate(t, j, 1, func(w *world) {
		w.after(0, func() { w.files.Put("/out/ranking.csv", []byte(j.want["/out/ranking.csv"][:20])) })
	})
	assert.ErrorContains(t, err, "/out/ranking.csv holds", "a partial file was visible, though not at the end")
}
