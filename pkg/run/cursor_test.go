package run_test

import (
	"strings"
	"testing"

	"github.com/runnel-etl/runnel/pkg/run"
	"github.com/runnel-etl/runnel/pkg/script"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// withParameters declares some, and sets those that follow as NAME=VALUE.
func withParameters(r run.Request, declared string, set ...string) run.Request {
	source := *r.Source
	source.Text, source.Parameters = source.Text+"params: "+declared+"\n", map[string]any{}
	for _, each := range set {
		name, value, _ := strings.Cut(each, "=")
		source.Parameters[name] = script.Untyped(value)
	}
	r.Source = &source
	return r
}

func TestRunsWithOtherParametersShareNoCursorUnasked(t *testing.T) {
	for _, take := range []run.Request{request(readNew, keepRead), request(readNew)} {
		inWorld(t, func(w *world) {
			w.daemon(2)
			const declared, refusal = "{region: eu, period: oct}", `another value of the parameter "region"`
			w.feed(1)
			first := w.run(withParameters(take, declared), run.Succeeded).Ref
			w.feed(2)
			refused := w.run(withParameters(take, declared, "region=us"), run.Failed)
			require.ErrorContains(w, refused.Err(), refusal)
			require.ErrorContains(w, refused.Err(), `set cursor to "test.fresh"`)
			w.redo(refused.Ref, run.Redo{}, run.Failed)
			assert.Equal(w, "2", w.tableText(w.redo(first, run.Redo{Node: "fresh"}, run.Succeeded).Ref, "fresh"))

			goesOn := func(n int, r run.Request) {
				w.Helper()
				w.feed(n)
				assert.Len(w, strings.Fields(w.tableText(w.run(r, run.Succeeded).Ref, "fresh")), 1)
			}
			goesOn(3, withParameters(take, "{region: europe, period: oct}"))
			goesOn(4, withParameters(take, "{region: eu, period: oct, least: 0}", "region=europe", "period=nov", "least=1"))
			require.ErrorContains(w, w.run(withParameters(take, declared), run.Failed).Err(), refusal)
			assert.True(w, w.hasNew(withParameters(take, declared)), "a schedule starts the run that says so")
		})
	}
}

func TestANamedCursorIsNeverQuestioned(t *testing.T) {
	inWorld(t, func(w *world) {
		w.daemon(2)
		take := func(cursor, region string) {
			r := request(`fresh: {r: {dataset: {name: raw, new: true, cursor: "`+cursor+`"}}}`, keepRead)
			w.run(withParameters(r, "{region: {}}", "region="+region), run.Succeeded)
		}
		w.feed(1)
		take("test.fresh", "eu")
		w.feed(2)
		take("test.fresh", "us")
		take("{region}", "asia")
		assert.Equal(w, "1 2 1 2", w.datasetText("clean"))
		w.run(withParameters(request(readNew, keepRead), "{region: eu}"), run.Failed)
	})
}

func TestAScriptKeepsItsCursorFromANamesake(t *testing.T) {
	inWorld(t, func(w *world) {
		w.daemon(2)
		take := func(n int, folder, ending string, want run.State) error {
			w.feed(n)
			r := request(readNew, keepRead)
			r.Source.URL, r.Source.Text = folder+"/script.yaml", r.Source.Text+ending
			return w.run(r, want).Err()
		}
		require.NoError(w, take(1, "/eu", "", run.Succeeded))
		require.NoError(w, take(2, "/eu", "# Edited.\n", run.Succeeded))
		require.NoError(w, take(3, "/moved", "# Edited.\r\n", run.Succeeded))
		require.ErrorContains(w, take(4, "/us", "# Another.\n", run.Failed), "another script of the same name, /moved/script.yaml")
		assert.Equal(w, "1 2 3", w.datasetText("clean"))
	})
}

func TestARenamedSourceWithNoDatasetDoesNotStartOverUnasked(t *testing.T) {
	inWorld(t, func(w *world) {
		w.daemon(2)
		w.feed(1)
		w.run(request(readNew), run.Succeeded)
		w.feed(2)
		const other = "other: {r: {dataset: {name: raw, new: true}}}"
		require.ErrorContains(w, w.run(request(other), run.Failed).Err(), `keyspace test has taken rows from dataset raw already, with the cursor "test.fresh"`)
		both := w.run(request("renamed: {r: {dataset: {name: raw, new: true, cursor: test.fresh}}}", other), run.Succeeded).Ref
		assert.Equal(w, "2", w.tableText(both, "renamed"))
		assert.Equal(w, "1 2", w.tableText(both, "other"), "a second source is no renaming")
	})
}
