package run_test

import (
	"testing"

	queuememory "github.com/runnel-etl/runnel/pkg/queue/memory"
	"github.com/runnel-etl/runnel/pkg/run"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func (w *world) forecast(r run.RerunRequest) *run.Forecast {
	w.Helper()
	forecast, err := w.PlanRerun(w.ctx, r)
	require.NoError(w, err)
	return forecast
}

func TestARerunTellsOfEditsThatItLeavesOut(t *testing.T) {
	inWorld(t, func(w *world) {
		w.withFiles()
		r := request(loadFiles, "tagged: {r: load, p: {tag: kind, rules_url: /rules.csv}}", export("save", "tagged", "/out/a.csv", manual))
		w.files.Put("/test.yaml", []byte(r.Source.Text))
		w.files.Put("/rules.csv", []byte("tag,condition\nbig,r.n > 1\n"))
		ref := w.run(r, run.Waiting).Ref
		unedited := w.forecast(changed(ref))
		assert.Empty(w, unedited.Changes)
		assert.Empty(w, unedited.Warnings)

		w.files.Put("/test.yaml", []byte(r.Source.Text+"  # edited\n"))
		w.files.Put("/rules.csv", []byte("tag,condition\nbig,r.n > 0\n"))
		assert.Equal(w, []run.SourceChange{{URL: "/rules.csv", Kind: run.FileEdited, Ignored: true}}, w.forecast(run.RerunRequest{Run: ref}).Changes)
		edited := w.forecast(changed(ref))
		assert.Equal(w, []run.SourceChange{{URL: "/rules.csv", Kind: run.FileEdited}}, edited.Changes)
		assert.ErrorContains(w, edited.Warnings, "/test.yaml was edited")
		assert.Empty(w, w.forecast(run.RerunRequest{Run: ref, Script: r.Source}).Warnings)

		followUp := w.release(ref, "save", "bob", run.Succeeded).Ref
		assert.ErrorContains(w, w.forecast(run.RerunRequest{Run: followUp}).Warnings, "/rules.csv was edited")
	})
}

func TestARerunInfersColumnsAgainUnderOtherSettings(t *testing.T) {
	inWorld(t, func(w *world) {
		w.daemon(1)
		w.files.Put("/in/a.csv", []byte("key;n\na;1.250\n"))
		r := request("load: {r: {urls: [/in/a.csv], csv: {decimal: '{mark}'}}}", export("save", "load", "/out/a.csv"))
		r.Source.Parameters = map[string]any{"mark": "."}
		ref := w.run(r, run.Succeeded).Ref
		assert.Equal(w, "a,1.250", w.published("a"))
		w.rerun(run.RerunRequest{Run: ref, Parameters: map[string]any{"mark": ","}}, run.Succeeded)
		assert.Equal(w, "a,1250", w.published("a"))
	})
}

func TestARerunThatLacksItsSourcesLeavesTheGatesOpen(t *testing.T) {
	inWorld(t, func(w *world) {
		w.withFiles()
		r := request("load: {r: {urls: ['/{folder}/*.csv'], columns: {n: int}}}", export("save", "load", "/out/a.csv", manual))
		r.Source.Parameters = map[string]any{"folder": "in"}
		ref := w.run(r, run.Waiting).Ref
		assert.ErrorContains(w, w.rerunRefusal(run.RerunRequest{Run: ref, Parameters: map[string]any{"folder": "im"}}), "no file matches /im/")
		assert.Equal(w, run.GateOpen, w.gate(ref, "save").State)
	})
}

func TestTheStarterCannotCorrectWhatAnotherApproved(t *testing.T) {
	inWorld(t, func(w *world) {
		w.withFiles()
		r := request(loadFiles, "save: {r: load, w: {url_template: /out/a.csv, having: 'w.n > {least}'}, "+fourEyes+"}")
		r.Source.Parameters = map[string]any{"least": "1"}
		followUp := w.release(w.run(r, run.Waiting).Ref, "save", "bob", run.Succeeded).Ref
		followUp = w.rerun(run.RerunRequest{Run: followUp, Actor: run.Actor{User: "ann"}}, run.Succeeded).Ref

		correction := run.RerunRequest{Run: followUp, Parameters: map[string]any{"least": "0"}, Actor: run.Actor{User: "ann"}}
		assert.ErrorIs(w, w.rerunRefusal(correction), run.ErrForbidden)
		assert.Equal(w, "2", w.published("a"))
		correction.User = "bob"
		w.rerun(correction, run.Succeeded)
		assert.Equal(w, "1 2", w.published("a"))
	})
}

func TestCollectionKeepsTheRunBehindWhatIsPublished(t *testing.T) {
	inWorld(t, func(w *world) {
		w.withFiles()
		published := w.release(w.run(byFile(manual), run.Waiting).Ref, "save", "bob", run.Succeeded).Ref
		w.run(byFile(manual), run.Waiting)
		_, err := w.Collect(w.ctx, run.CollectRequest{})
		require.NoError(w, err)
		assert.Equal(w, run.Succeeded, w.summaryOf(published).State)
	})
}

func TestCollectionKeepsAFollowUpThatHasYetToPublish(t *testing.T) {
	inWorld(t, func(w *world) {
		w.withFiles()
		ref := w.run(byFile(manual), run.Waiting).Ref
		w.options.Queue = queuememory.New() // No daemon hears of the follow-up before it is stopped.
		result, err := run.New(w.options).Approve(w.ctx, w.decision(ref, "save", "bob"))
		require.NoError(w, err)
		require.NoError(w, w.Stop(w.ctx, result.FollowUp.Ref, run.Actor{}))
		_, err = w.Collect(w.ctx, run.CollectRequest{})
		require.NoError(w, err)
		require.NoError(w, w.Resume(w.ctx, result.FollowUp.Ref, run.Actor{}))
		w.await(result.FollowUp.Ref, run.Succeeded)
		assert.Equal(w, "0", w.published("a"))
	})
}
