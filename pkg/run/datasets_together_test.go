package run_test

import (
	"context"
	"errors"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/runnel-etl/runnel/pkg/query"
	"github.com/runnel-etl/runnel/pkg/run"
	"github.com/runnel-etl/runnel/pkg/script"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const bothSides = `queries:
  sides:
    r: {dataset: debits}
    l: {dataset: credits, on: n}
    p: {group_by: []}
    w: {fields: {debits: count(), credits: count(l.n)}}`

// twoWriters appends /fed.csv to debits at once, and to credits through a toy node.
var twoWriters = []string{
	readFed, copyOf("a", "fed", 1), "tidy: {p: {compact: {name: credits, full: true}}}",
	"debits: {r: fed, w: {dataset: {name: debits, rolling: true, indexes: {n: n}}}}",
	"credits: {r: a, w: {dataset: {name: credits, rolling: true, indexes: {n: n}}}}",
}

func (w *world) queries() *query.Service {
	return query.New(query.Options{Store: w.options.Store, Registry: w.options.Registry, Writers: run.New(w.options).WriterProgress})
}

// publishSides returns a check that a server which has been up, and one that has just started, give a reply and are in a state.
func (w *world) publishSides() func(reply string, state query.State) {
	for n := range 2 {
		w.setFed(n)
		w.run(request(twoWriters...), run.Succeeded)
	}
	loaded, diagnostics := script.Load(&script.Source{URL: "/q.yaml", Text: bothSides})
	require.NoError(w, diagnostics.Err())
	old := w.queries()
	_, err := old.Publish(w.ctx, query.Publication{Script: loaded})
	require.NoError(w, err)
	return func(want string, state query.State) {
		w.Helper()
		for _, server := range []*query.Service{w.queries(), old} {
			status, err := server.Status(w.ctx, "sides")
			require.NoError(w, err)
			assert.Equal(w, state, status.State, status.Problem)
			require.NoError(w, server.Call(w.ctx, query.Request{Name: "sides", Format: query.CSV}, func(reply *query.Reply) error {
				assert.Equal(w, want, strings.Fields(string(reply.Body))[1])
				return nil
			}))
		}
	}
}

func TestAQuerySeesARunsDatasetsTogether(t *testing.T) {
	inWorld(t, func(w *world) {
		w.daemon(3)
		serves, release := w.publishSides(), make(chan error)
		w.whenBatch(func(context.Context, *toyBatch) error { return <-release })
		halfway := func(value int) run.Ref {
			time.Sleep(time.Second)
			w.setFed(value)
			ref := w.start(request(twoWriters...))
			synctest.Wait()
			return ref
		}
		slow := halfway(2)
		require.Equal(w, "0 1 2", w.datasetText("debits"))
		serves("2,2", query.Current)
		release <- nil
		w.await(slow, run.Succeeded)
		serves("3,3", query.Current)

		broken := halfway(3)
		release <- errors.New("no credit")
		w.await(broken, run.Failed)
		serves("3,3", query.Stalled)
		w.collectEverything()
		serves("3,3", query.Stalled)
		close(release)
		time.Sleep(time.Second)
		w.redo(broken, run.Redo{}, run.Succeeded)
		serves("4,4", query.Current)
	})
}

func TestAQueryRollsBackARunsDatasetsTogether(t *testing.T) {
	inWorld(t, func(w *world) {
		w.daemon(3)
		serves := w.publishSides()
		time.Sleep(time.Second)
		w.setFed(2)
		w.run(request(twoWriters...), run.Succeeded)
		require.NoError(w, w.queries().RollBack(w.ctx, "sides", nil, query.Actor{}))
		serves("2,2", query.RolledBack)
	})
}
