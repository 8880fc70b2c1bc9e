package run_test

import (
	"context"
	"encoding/hex"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/runnel-etl/runnel/daemon"
	"github.com/runnel-etl/runnel/pkg/column"
	"github.com/runnel-etl/runnel/pkg/location"
	"github.com/runnel-etl/runnel/pkg/node"
	"github.com/runnel-etl/runnel/pkg/nodes"
	queuememory "github.com/runnel-etl/runnel/pkg/queue/memory"
	"github.com/runnel-etl/runnel/pkg/run"
	"github.com/runnel-etl/runnel/pkg/script"
	"github.com/runnel-etl/runnel/pkg/store/memory"
	"github.com/runnel-etl/runnel/pkg/table"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// world is a store, a queue and files that several processes share, in virtual time.
type world struct {
	*testing.T
	ctx     context.Context
	options run.Options
	files   *location.Files
	// Engine is the operator's.
	*run.Engine

	mutex sync.Mutex
	// onBatch is what a batch of a toy node does before it copies its rows.
	onBatch func(context.Context, *toyBatch) error
	// executed counts the executions of each batch of toy nodes, by "node/batch".
	executed map[string]int
}

type toyBatch struct {
	*node.Attempt
	node       string
	index, try int
}

// inWorld runs a test in a new world that holds /in.csv, with the numbers 0 to 9.
func inWorld(t *testing.T, test func(w *world)) {
	synctest.Test(t, func(t *testing.T) {
		ctx, cancel := context.WithTimeout(t.Context(), 10*time.Minute)
		defer cancel()
		w := &world{T: t, ctx: ctx, files: location.NewInMemory(), executed: map[string]int{}}
		w.options = run.Options{
			Store: memory.New(), Queue: queuememory.New(), Files: w.files, SharedQueue: true,
			Registry: nodes.Builtin().With(node.Define("toy", "", w.newToy)),
		}
		w.Engine = run.New(w.options)
		w.files.Put("/in.csv", []byte(numbers(10)))
		// Cancelled attempts leave a timer behind.
		t.Cleanup(func() { time.Sleep(time.Minute) })
		test(w)
	})
}

func numbers(count int) string {
	var text strings.Builder
	text.WriteString("n\r\n")
	for i := range count {
		fmt.Fprintln(&text, i)
	}
	return text.String()
}

// toy copies a table, in a stage of user code with a given number of batches.
type toy struct {
	world   *world
	name    string
	batches int
	writer  *node.TableWriter
}

type toySettings struct {
	Batches int `key:"batches"`
}

func (w *world) newToy(b *node.Builder, settings *node.ProcessorSettings[toySettings]) node.Node {
	return &toy{world: w, name: b.Node.Name, batches: settings.Processor.Batches, writer: b.TableWriter(&settings.Writer, b.Input(0, "r"))}
}

func (n *toy) Plan(_ context.Context, planner *node.Planner) (*node.Output, error) {
	written, err := planner.Run(func() (*node.Stage, error) {
		stage := &node.Stage{Name: "copy", UserCode: true, Rows: new(planner.Inputs[0].Rows())}
		for i, share := range planner.Inputs[0].Chunks().Shares(n.batches) {
			stage.Batches = append(stage.Batches, node.Batch{Inputs: []table.Slice{share}, Detail: node.Detail(i)})
		}
		return stage, nil
	})
	if err != nil {
		return nil, err
	}
	return n.writer.Finish(planner, written)
}

func (n *toy) Execute(ctx context.Context, attempt *node.Attempt) error {
	batch := &toyBatch{Attempt: attempt, node: n.name}
	_, _ = fmt.Sscan(string(attempt.Batch.Detail), &batch.index)
	n.world.mutex.Lock()
	key := fmt.Sprintf("%s/%d", n.name, batch.index)
	n.world.executed[key]++
	batch.try = n.world.executed[key]
	onBatch := n.world.onBatch
	n.world.mutex.Unlock()
	if onBatch != nil {
		if err := onBatch(ctx, batch); err != nil {
			return err
		}
	}
	return n.writer.Write(ctx, attempt, func(sink *node.Sink) error {
		return attempt.Read(ctx, n.writer.Inputs[0].Schema, n.writer.Uses(0), func(rows *column.Batch) error { return sink.Add(rows.Rows, rows) })
	})
}

func (w *world) whenBatch(do func(context.Context, *toyBatch) error) {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	w.onBatch = do
}

func (w *world) executions() map[string]int {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	return maps.Clone(w.executed)
}

// The nodes of test scripts, as lines of YAML. Each table is named after its node.
const (
	fields = "fields: {n: {type: int, expression: r.n}}"
	load   = "load: {type: file_table, r: {urls: [/in.csv], columns: {n: {col_type: int, csv: {col_hdr: n}}}}, w: {name: load, " + fields + "}}"
)

func copyOf(name, from string, batches int, extra ...string) string {
	return fmt.Sprintf("%[1]s: {type: table_custom_tfm_table, custom_proc_type: toy, r: {table: %s}, p: {batches: %d}, w: {name: %[1]s, %[4]s}, %s}",
		name, from, batches, fields, strings.Join(extra, ", "))
}

func save(name, from, url string, parts int, extra ...string) string {
	return fmt.Sprintf("%s: {type: table_file, r: {table: %s, expected_batches_total: %d}, w: {url_template: '%s', "+
		"columns: [{name: n, type: int, expression: r.n, csv: {header: n, format: '%%d'}}]}, %s}", name, from, parts, url, strings.Join(extra, ", "))
}

// simple loads /in.csv, copies it in that many batches, and saves it as /out/a.csv.
func simple(batches int, extra ...string) run.Request {
	return request(load, copyOf("a", "load", batches, extra...), save("save", "a", "/out/a.csv", 1))
}

func request(lines ...string) run.Request {
	text := "nodes:\n  " + strings.Join(lines, "\n  ") + "\n"
	return run.Request{Keyspace: "test", User: "ann", Source: &script.Source{URL: "/test.yaml", Text: text, Directory: "/"}}
}

func from(r run.Request, start ...string) run.Request {
	r.Start = start
	return r
}

func (w *world) start(r run.Request) run.Ref {
	w.Helper()
	started, _, err := w.Start(w.ctx, r)
	require.NoError(w, err)
	return started.Ref
}

// await requires that a run comes to a state.
func (w *world) await(ref run.Ref, want run.State) *run.Status {
	w.Helper()
	status, err := w.Wait(w.ctx, ref)
	require.NoError(w, err)
	require.Equal(w, want, status.State, "%v", status.Err())
	synctest.Wait()
	return status
}

func (w *world) run(r run.Request, want run.State) *run.Status {
	w.Helper()
	return w.await(w.start(r), want)
}

// process is a daemon in an engine of its own.
type process struct {
	drain, abort func()
	store        *watchedStore
	done         chan struct{}
}

func (w *world) daemon(workers int, adjust ...func(*run.Options)) *process {
	options := w.options
	p := &process{store: &watchedStore{Store: options.Store}, done: make(chan struct{})}
	options.Store = p.store
	for _, change := range adjust {
		change(&options)
	}
	var taking, working context.Context
	taking, p.drain = context.WithCancel(context.Background())
	working, p.abort = context.WithCancel(context.Background())
	go func() {
		defer close(p.done)
		assert.NoError(w, daemon.Run(taking, run.New(options), daemon.Options{Workers: workers, Abort: working}))
	}()
	w.Cleanup(func() {
		p.abort()
		<-p.done
	})
	synctest.Wait()
	return p
}

// kill ends the process without letting it say another word to the store.
func (p *process) kill() {
	p.store.down.Store(true)
	p.abort()
}

// output returns the files other than /in.csv, hidden ones too.
func (w *world) output() map[string]string {
	files := map[string]string{}
	for path, content := range w.files.Contents() {
		if path != "/in.csv" {
			files[path] = string(content)
		}
	}
	return files
}

func (w *world) outputNames() []string { return slices.Sorted(maps.Keys(w.output())) }

func states(status *run.Status) map[string]run.NodeState {
	byName := map[string]run.NodeState{}
	for _, n := range status.Nodes {
		byName[n.Name] = n.State
	}
	return byName
}

// outcomes returns how each attempt at a batch of a node's first stage ended.
func (w *world) outcomes(ref run.Ref, nodeName string, batch int) (outcomes []run.Outcome) {
	w.Helper()
	stages, err := w.Stages(w.ctx, ref, nodeName)
	require.NoError(w, err)
	for _, attempt := range stages[0].Batches[batch].Attempts {
		outcomes = append(outcomes, attempt.Outcome)
	}
	return outcomes
}

// hang blocks a batch until it is cancelled.
func hang(ctx context.Context) error {
	<-ctx.Done()
	return ctx.Err()
}

// noise returns letters and digits that take more than that many bytes when compressed.
func noise(bytes int) string {
	data := make([]byte, bytes+1)
	_, _ = rand.NewChaCha8([32]byte{}).Read(data)
	return "x" + hex.EncodeToString(data)
}
