package run_test

import (
	"testing"

	"github.com/runnel-etl/runnel/pkg/run"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// byValue writes a file for each row, named by its value.
func (w *world) byValue(rows, settings string, want run.State) *run.Status {
	w.Helper()
	w.files.Put("/in.csv", []byte("n\n"+rows))
	return w.run(request("load: {r: {urls: [/in.csv], columns: {n: int}}}",
		"save: {r: load, w: {url_template: '/out/{partition}-{batch_idx}.csv', partition_by: n, max_rows: 1, "+settings+"}}"), want)
}

func TestAnEarlierRunsFilesAreNotRemovedUnasked(t *testing.T) {
	inWorld(t, func(w *world) {
		w.daemon(2)
		w.byValue("1\n2\n2\n", "", run.Succeeded)
		w.byValue("1\n2\n", "", run.Succeeded)
		for _, rows := range []string{"2\n3\n", ""} {
			refused := w.byValue(rows, "", run.Failed).Err()
			assert.ErrorContains(w, refused, "/out/1-00000.csv")
			assert.ErrorContains(w, refused, "earlier_files")
			assert.Equal(w, []string{"/out/1-00000.csv", "/out/2-00000.csv"}, w.outputNames())
		}
		require.NoError(w, w.files.Remove(w.ctx, "/out/1-00000.csv"))
		w.byValue("2\n3\n", "", run.Succeeded)
		w.byValue("4\n", "earlier_files: remove", run.Succeeded)
		assert.Equal(w, []string{"/out/4-00000.csv"}, w.outputNames())
	})
}

func TestAKeptValueIsReplacedWholeWhenItComesAgain(t *testing.T) {
	inWorld(t, func(w *world) {
		w.daemon(2)
		for _, rows := range []string{"1\n1\n", "2\n", "3\n"} {
			w.byValue(rows, "earlier_files: keep", run.Succeeded)
		}
		assert.Len(w, w.outputNames(), 4)
		w.byValue("1\n", "earlier_files: keep", run.Succeeded)
		assert.Equal(w, []string{"/out/1-00000.csv", "/out/2-00000.csv", "/out/3-00000.csv"}, w.outputNames())
	})
}

func TestARerunRemovesWhatTheRunThatItCorrectsWrote(t *testing.T) {
	inWorld(t, func(w *world) {
		w.daemon(2)
		first := w.byValue("1\n22\n", "", run.Succeeded)
		w.files.Put("/in.csv", []byte("n\n1\n2\n"))
		w.rerun(changed(first.Ref), run.Succeeded)
		assert.Equal(w, []string{"/out/1-00000.csv", "/out/2-00000.csv"}, w.outputNames())
	})
}
