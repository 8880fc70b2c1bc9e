package simulator

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"path"
	"strings"
	"sync/atomic"
	"testing/synctest"
	"time"

	"github.com/runnel-etl/runnel/daemon"
	"github.com/runnel-etl/runnel/pkg/location"
	"github.com/runnel-etl/runnel/pkg/run"
	"github.com/runnel-etl/runnel/pkg/store"
	"github.com/runnel-etl/runnel/pkg/store/memory"
)

const (
	keyspace = "simulated"
	// earlier is what each output holds before the run.
	earlier = "the output of an earlier run"
	// deadline is the virtual time by which a schedule must have ended.
	deadline = 3 * time.Minute
)

// world is one schedule.
type world struct {
	scheduler
	job   *job
	traps []trap
	fired map[fault]int

	store store.Store
	// writes is all that store holds, in order. late is set while one that timed out takes effect.
	writes []write
	late   bool
	// hidden names a partition that looks empty, to break the protocol on purpose.
	hidden   string
	messages [][]byte
	files    *location.Files

	processes []*process
	spawned   int
	running   atomic.Int64
	// operators counts the toolbelts at work, and failedStarts those that could not tell if they had started a run.
	operators    atomic.Int64
	failedStarts atomic.Int64
	// spareReruns is how many more re-runs will race with approvals.
	spareReruns int
	// orphanFailure is the last failure of a follow-up whose input the store forgot.
	orphanFailure string
}

type write struct {
	class class
	apply func(store.Store)
}

func newWorld(j *job, seed uint64) *world {
	w := &world{job: j, fired: map[fault]int{}, store: memory.New(), files: location.NewInMemory()}
	w.random = rand.New(rand.NewPCG(seed, 0))
	if j.corrections != nil {
		w.spareReruns = w.random.IntN(3)
	}
	for name, content := range j.inputs {
		w.files.Put(name, []byte(content))
	}
	for name := range j.want {
		w.files.Put(name, []byte(earlier))
	}
	return w
}

func (w *world) forget(count int) {
	kept := max(len(w.writes)-count, 0)
	w.note(fmt.Sprintf("the store forgets %d writes", len(w.writes)-kept))
	for _, lost := range w.writes[kept:] {
		if lost.class == storeDecide {
			w.fired[forgottenChoice]++
		}
	}
	w.writes, w.store = w.writes[:kept], memory.New()
	for _, write := range w.writes {
		write.apply(w.store)
	}
}

func (w *world) startDaemon() {
	workers := 1 + w.random.IntN(3)
	w.spawn("daemon", func(p *process) {
		if err := daemon.Run(p.ctx, p.engine, daemon.Options{Workers: workers}); err != nil {
			panic(err)
		}
	}, func() { w.after(w.upTo(2*time.Second), w.startDaemon) })
}

// operate runs a toolbelt command. One that fails or crashes is not repeated: see audit.
func (w *world) operate(command func(*process), onCrash func()) {
	w.operators.Add(1)
	w.spawn("toolbelt", func(p *process) {
		defer w.operators.Add(-1)
		command(p)
	}, onCrash)
}

func (w *world) startRun() {
	w.operate(func(p *process) {
		if _, _, err := p.engine.Start(p.ctx, w.job.request()); err != nil {
			w.failedStarts.Add(1)
		}
	}, func() { w.fired[starterCrash]++ })
}

// stopAndResume stops one of the first runs and, soon or after a while, resumes it as a person would: until told that it worked.
func (w *world) stopAndResume() {
	first := run.Ref{Keyspace: keyspace, Number: 1}
	if w.job.corrections != nil || w.job.streamed {
		first.Number += w.random.IntN(5)
	}
	pause := w.upTo([]time.Duration{100 * time.Millisecond, 3 * time.Second}[w.random.IntN(2)])
	w.operate(func(p *process) {
		_ = p.engine.Stop(p.ctx, first, run.Actor{})
		time.Sleep(pause)
		for !p.dead.Load() && errors.Is(p.engine.Resume(p.ctx, first, run.Actor{}), store.ErrUnavailable) {
			time.Sleep(time.Millisecond)
		}
	}, func() { w.after(pause, func() { w.resume(first) }) })
}

func (w *world) resume(ref run.Ref) {
	w.operate(func(p *process) { _ = p.engine.Resume(p.ctx, ref, run.Actor{}) }, func() {})
}

// audit reads the store as a new process would, and reports whether all is over.
// It asks again only for what the store does not know was asked for: a start or a resume.
func (w *world) audit() (over bool, err error) {
	active, err := w.store.List(always, "work/active", "", 0)
	if err != nil || w.operators.Load() > 0 || len(w.agenda) > 0 {
		return false, err
	}
	engine := run.New(run.Options{Store: w.store, Serial: true})
	runs, err := engine.Runs(always, keyspace, 0, 0)
	if len(runs) == 0 && err == nil {
		w.startRun()
		return false, nil
	}
	if w.job.streamed && err == nil {
		return w.feed(engine, runs, len(active))
	}
	if w.job.corrections != nil && err == nil {
		return w.supervise(engine, runs, len(active))
	}
	for _, summary := range runs {
		if summary.State == run.Stopped {
			w.resume(summary.Ref)
		}
		if summary.State == run.Stopped || summary.State == run.Running {
			return false, nil
		}
		status, err := engine.Status(always, summary.Ref)
		if err != nil || status.State == run.Running {
			return false, err
		}
		if status.State != run.Succeeded {
			return false, fmt.Errorf("%s is %s: %w", summary.Ref, status.State, status.Err())
		}
	}
	// A run that the store has forgotten may stay listed.
	return len(active) == 0 || w.fired[forget] > 0, err
}

// outputs returns the visible output files, and the names of the hidden ones.
func (w *world) outputs() (visible map[string]string, hidden []string) {
	visible = map[string]string{}
	for name, content := range w.files.Contents() {
		if strings.HasPrefix(path.Base(name), ".") {
			hidden = append(hidden, name)
		} else if _, input := w.job.inputs[name]; !input {
			visible[name] = string(content)
		}
	}
	return visible, hidden
}

// checkOutputs requires each file to be whole: the run's or, until it is over, the earlier one.
func (w *world) checkOutputs(over bool) error {
	visible, _ := w.outputs()
	if w.job.want != nil && len(visible) != len(w.job.want) {
		return fmt.Errorf("there are %d output files, and should be %d", len(visible), len(w.job.want))
	}
	for name, want := range w.job.want {
		if got := visible[name]; got != want && (over || got != earlier) {
			return fmt.Errorf("%s holds %q, and should hold %q", name, got, want)
		}
	}
	return nil
}

// checkLitter allows hidden files only where their owner died, or the store cannot know of them.
func (w *world) checkLitter() error {
	_, hidden := w.outputs()
	if len(hidden) == 0 || w.fired[forget]+w.fired[crashBefore]+w.fired[crashAfter] > 0 || w.failedStarts.Load() > 0 {
		return nil
	}
	return fmt.Errorf("hidden files are left: %v", hidden)
}

// play runs the schedule, inside a synctest bubble.
func (w *world) play() error {
	defer w.killAll()
	for range 1 + w.random.IntN(3) {
		w.startDaemon()
	}
	w.startRun()
	began, audited := time.Now(), time.Now()
	for over := false; !over || w.running.Load() > 0; {
		if time.Since(began) > deadline {
			return errors.New("the run did not end")
		}
		c := w.next()
		if c != nil {
			if w.strike(c); c.class == fileCall || c.class == fileMove {
				if err := w.checkOutputs(false); err != nil {
					return err
				}
			}
			continue
		}
		time.Sleep(20 * time.Millisecond)
		synctest.Wait()
		if !over && time.Since(audited) > 200*time.Millisecond {
			var err error
			if over, err = w.audit(); err != nil {
				return err
			}
			if audited = time.Now(); over {
				w.drainAll()
			}
		}
	}
	return errors.Join(w.checkOutputs(true), w.checkLitter())
}

func (w *world) drainAll() {
	w.traps = nil
	for _, p := range w.processes {
		p.cancel()
	}
}

func (w *world) killAll() {
	for _, p := range w.processes {
		p.kill()
	}
	time.Sleep(time.Minute) // Every timer runs out.
}

// describeRuns tells what the store holds, for the report of a failure.
func (w *world) describeRuns() (text string) {
	engine := run.New(run.Options{Store: w.store, Serial: true})
	runs, _ := engine.Runs(always, keyspace, 0, 0)
	for _, r := range runs {
		text += fmt.Sprintf("\nrun %d %s: %s, follows %d %s, re-run of %d", r.Number, r.ID, r.State, r.Follows, r.FollowsGate, r.RerunOf)
		events, _ := engine.Events(always, r.Ref)
		for _, e := range events {
			text += fmt.Sprintf("\n  %s %s %s %s%s %v", e.At.Format("04:05.000"), e.Kind, e.Gate, e.RunID, e.ReaderID, e.Nodes)
		}
	}
	return text
}
