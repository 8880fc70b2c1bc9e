package schedule_test

import (
	"context"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/runnel-etl/runnel/daemon"
	"github.com/runnel-etl/runnel/pkg/location"
	"github.com/runnel-etl/runnel/pkg/nodes"
	queues "github.com/runnel-etl/runnel/pkg/queue/memory"
	"github.com/runnel-etl/runnel/pkg/run"
	"github.com/runnel-etl/runnel/pkg/schedule"
	"github.com/runnel-etl/runnel/pkg/script"
	"github.com/runnel-etl/runnel/pkg/store"
	"github.com/runnel-etl/runnel/pkg/store/memory"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const (
	day = 24 * time.Hour

	notify = "notify: {webhook: ops}\n"
	load   = "nodes:\n  load: {r: {urls: ['/in.csv'], columns: {n: int}}}\n"
	// copying takes no period, byPeriod writes a file for each, and fromPeriod reads one too.
	copying    = load + "  save: {r: load, w: {url_template: /out/all.csv}}\n"
	byPeriod   = "params: {period: {}}\n" + load + "  save: {r: load, w: {url_template: '/out/{period}.csv'}}\n"
	fromPeriod = "params: {period: {}}\nnodes:\n  load: {r: {urls: ['/in/{period}.csv'], columns: {n: int}}}\n"
)

var ann = run.Actor{User: "ann"}

// world is a store, a queue and files that several processes share, in virtual time, which starts with the year 2000.
type world struct {
	*testing.T
	ctx     context.Context
	options run.Options
	files   *location.Files
	// Keeper is the operator's.
	*schedule.Keeper

	mutex   sync.Mutex
	notices []run.Notice
}

func inWorld(t *testing.T, test func(w *world)) {
	synctest.Test(t, func(t *testing.T) {
		w := &world{T: t, ctx: t.Context(), files: location.NewInMemory()}
		w.options = run.Options{Store: memory.New(), Queue: queues.New(), Files: w.files, SharedQueue: true, Registry: nodes.Builtin()}
		w.Keeper = &schedule.Keeper{Engine: run.New(w.options), Store: w.options.Store}
		w.files.Put("/in.csv", []byte("n\n1\n"))
		t.Cleanup(func() { time.Sleep(time.Minute) }) // Cancelled attempts leave a timer behind.
		test(w)
	})
}

func request(name, text string, timing schedule.Timing) schedule.Request {
	source := &script.Source{URL: "/" + name + ".yaml", Text: text, Directory: "/"}
	return schedule.Request{Name: name, Timing: timing, Run: run.Request{User: "ann", Source: source}}
}

// add adds the schedule "job".
func (w *world) add(text string, timing schedule.Timing) {
	w.Helper()
	_, err := w.Add(w.ctx, request("job", text, timing))
	require.NoError(w, err)
}

func (w *world) job() *schedule.Schedule {
	w.Helper()
	described, err := w.Describe(w.ctx, "job", schedule.HistoryLength)
	require.NoError(w, err)
	return described
}

// ticks returns the job's history, oldest first.
func (w *world) ticks() (ticks []string) {
	w.Helper()
	for _, tick := range slices.Backward(w.job().Ticks) {
		ticks = append(ticks, tick.Period.Label+" "+string(tick.Outcome))
	}
	return ticks
}

// runs returns a keyspace's, oldest first.
func (w *world) runs(keyspace string) []run.Summary {
	w.Helper()
	runs, err := w.Engine.Runs(w.ctx, keyspace, 0, 0)
	require.NoError(w, err)
	slices.Reverse(runs)
	return runs
}

// periods returns the label of each of the job's runs.
func (w *world) periods() (labels []string) {
	w.Helper()
	for _, summary := range w.runs("job") {
		labels = append(labels, strings.TrimPrefix(summary.Description, "schedule job, period "))
	}
	return labels
}

func (w *world) sent() []run.Notice {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	return slices.Clone(w.notices)
}

func pass(length time.Duration) {
	time.Sleep(length)
	synctest.Wait()
}

// process is a daemon in an engine of its own.
type process struct {
	*watchedStore
	keeper *schedule.Keeper
	stop   func()
}

// newProcess returns one that does nothing yet.
func (w *world) newProcess() *process {
	options, watched := w.options, &watchedStore{Store: w.options.Store}
	options.Store = watched
	return &process{watchedStore: watched, keeper: &schedule.Keeper{Engine: run.New(options), Store: watched}}
}

func (w *world) background(p *process, work func(context.Context)) *process {
	ctx, cancel := context.WithCancel(context.Background())
	var running sync.WaitGroup
	running.Go(func() { work(ctx) })
	p.stop = func() { cancel(); running.Wait() }
	w.Cleanup(p.stop)
	return p
}

func (w *world) daemon() *process {
	p := w.newProcess()
	return w.serve(p, p.keeper)
}

// worker is a daemon that leaves the schedules to others.
func (w *world) worker() { w.serve(w.newProcess(), nil) }

func (w *world) serve(p *process, keeper *schedule.Keeper) *process {
	send := func(_ context.Context, notice run.Notice) error {
		w.mutex.Lock()
		defer w.mutex.Unlock()
		w.notices = append(w.notices, notice)
		return nil
	}
	return w.background(p, func(ctx context.Context) {
		assert.NoError(w, daemon.Run(ctx, p.keeper.Engine, daemon.Options{Workers: 2, Abort: ctx, Send: send, Schedules: keeper}))
	})
}

// tend makes a process fire the job, whoever else does.
func (w *world) tend(p *process) *process {
	return w.background(p, func(ctx context.Context) { p.keeper.Tend(ctx, "job", nil) })
}

// briefly runs a daemon for a minute.
func (w *world) briefly() {
	defer w.daemon().stop()
	pass(time.Minute)
}

// watchedStore counts calls, and lets a test come before each.
type watchedStore struct {
	store.Store
	calls, putOnces atomic.Int64
	before          func(call int64, key string) error
}

func watch[T any](s *watchedStore, key string, call func() (T, error)) (none T, _ error) {
	if number := s.calls.Add(1); s.before != nil {
		if err := s.before(number, key); err != nil {
			return none, err
		}
	}
	return call()
}

func (s *watchedStore) do(key string, call func() error) error {
	_, err := watch(s, key, func() (any, error) { return nil, call() })
	return err
}

func (s *watchedStore) Put(ctx context.Context, partition, name string, value []byte) error {
	return s.do(partition, func() error { return s.Store.Put(ctx, partition, name, value) })
}

func (s *watchedStore) Get(ctx context.Context, partition, name string) ([]byte, error) {
	return watch(s, partition, func() ([]byte, error) { return s.Store.Get(ctx, partition, name) })
}

func (s *watchedStore) List(ctx context.Context, partition, after string, limit int) ([]store.Record, error) {
	return watch(s, partition, func() ([]store.Record, error) { return s.Store.List(ctx, partition, after, limit) })
}

func (s *watchedStore) Delete(ctx context.Context, partition, name string) error {
	return s.do(partition, func() error { return s.Store.Delete(ctx, partition, name) })
}

func (s *watchedStore) PutOnce(ctx context.Context, key string, value []byte) ([]byte, error) {
	s.putOnces.Add(1)
	return watch(s, "decide "+key, func() ([]byte, error) { return s.Store.PutOnce(ctx, key, value) })
}

func (s *watchedStore) GetDecision(ctx context.Context, key string) ([]byte, error) {
	return watch(s, key, func() ([]byte, error) { return s.Store.GetDecision(ctx, key) })
}

func (s *watchedStore) DeleteDecision(ctx context.Context, key string) error {
	return s.do(key, func() error { return s.Store.DeleteDecision(ctx, key) })
}
