package run_test

import (
	"fmt"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/runnel-etl/runnel/internal/preview"
	"github.com/runnel-etl/runnel/pkg/run"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const (
	manual    = "start_policy: manual"
	fourEyes  = manual + ", review: {not_by: starter}"
	loadFiles = "load: {r: {urls: [/in/*.csv], allow_duplicates: true, columns: {n: int}}}"
)

func keep(name, from string, extra ...string) string {
	return fmt.Sprintf("%s: {r: %s, w: {having: 'w.n >= 0'}, %s}", name, from, strings.Join(extra, ", "))
}

func export(name, from, url string, extra ...string) string {
	return fmt.Sprintf("%s: {r: %s, w: {url_template: '%s'}, %s}", name, from, url, strings.Join(extra, ", "))
}

// withFiles starts a daemon, and puts three files where loadFiles finds them.
func (w *world) withFiles() {
	w.daemon(2)
	for i, name := range []string{"a", "b", "c"} {
		w.files.Put("/in/"+name+".csv", fmt.Appendf(nil, "n\n%d\n%d\n", i, -1-i))
	}
}

// published returns the lines of an output file after its header, or "none".
func (w *world) published(name string) string {
	text, found := w.output()["/out/"+name+".csv"]
	if !found {
		return "none"
	}
	return strings.Join(strings.Fields(text)[1:], " ")
}

func (w *world) gate(ref run.Ref, name string) *run.Gate {
	w.Helper()
	gate, err := w.Gate(w.ctx, ref, name)
	require.NoError(w, err)
	return gate
}

func (w *world) decision(ref run.Ref, gate, user string) run.Decision {
	return run.Decision{Run: ref, Gate: gate, Actor: run.Actor{User: user, Comment: "seen"}, Digest: w.gate(ref, gate).Digest}
}

// release approves all of a gate, and requires that its follow-up comes to a state.
func (w *world) release(ref run.Ref, gate, user string, want run.State) *run.Status {
	w.Helper()
	result, err := w.Approve(w.ctx, w.decision(ref, gate, user))
	require.NoError(w, err)
	require.NotNil(w, result.FollowUp)
	return w.await(result.FollowUp.Ref, want)
}

func (w *world) refusal(decision run.Decision) error {
	_, err := w.Approve(w.ctx, decision)
	return err
}

func (w *world) summaryOf(ref run.Ref) run.Summary {
	status, err := w.Status(w.ctx, ref)
	require.NoError(w, err)
	return status.Summary
}

func reviewed() run.Request {
	return request(loadFiles, keep("kept", "load"), export("gate", "kept", "/out/all.csv", manual))
}

func TestApprovingBatchByBatchReleasesTheReviewedRun(t *testing.T) {
	inWorld(t, func(w *world) {
		w.withFiles()
		first := w.run(reviewed(), run.Waiting).Ref
		w.files.Put("/in/a.csv", []byte("n\n7\n"))
		second := w.run(reviewed(), run.Waiting).Ref

		gate := w.gate(first, "gate")
		units := gate.Tables[0].Units
		require.Len(w, units, 3)
		assert.Equal(w, []any{"b.csv", int64(1), 3, run.GateOpen}, []any{units[1].Label, units[1].Rows, gate.Remaining, gate.State})
		previews, err := preview.Gate(w.ctx, w.Engine, first, "gate", 3)
		require.NoError(w, err)
		assert.Equal(w, []string{"n", "0", "1"}, strings.Fields(previews[0].Text))

		assert.ErrorIs(w, w.refusal(run.Decision{Run: second, Gate: "gate", Digest: gate.Digest}), run.ErrStale)
		assert.ErrorIs(w, w.refusal(run.Decision{Run: second, Gate: "gate", Units: []string{units[0].Hash}}), run.ErrStale)
		assert.ErrorIs(w, w.refusal(run.Decision{Run: first, Gate: "gate"}), run.ErrInvalid)
		var result *run.ApprovalResult
		for i, unit := range units {
			assert.Len(w, w.output(), 3, "only the inputs are there")
			result, err = w.Approve(w.ctx, run.Decision{Run: first, Gate: "gate", Actor: run.Actor{User: "bob"}, Units: []string{unit.Hash}})
			require.NoError(w, err)
			assert.Equal(w, 2-i, result.Remaining)
		}
		followUp := w.await(result.FollowUp.Ref, run.Succeeded)
		assert.Equal(w, "0 1 2", w.published("all"))
		assert.Equal(w, []any{1, map[string]int{"kept": 1}}, []any{followUp.Follows, followUp.Nodes[0].Reads})
		approved := w.summaryOf(first)
		assert.Equal(w, []any{run.Approved, 3}, []any{approved.State, approved.Decisions[0].FollowUp})
		assert.Equal(w, 1, w.gate(second, "gate").Tables[0].LastApproved)
	})
}

func TestAfterAShuffleTheUnitIsTheTable(t *testing.T) {
	inWorld(t, func(w *world) {
		w.withFiles()
		ref := w.run(request(loadFiles, "groups: {r: load, p: {group_by: [n]}}", export("gate", "groups", "/out/all.csv", manual+", review: {show: load}")), run.Waiting).Ref
		gate := w.gate(ref, "gate")
		assert.Equal(w, []any{1, 1, false}, []any{gate.Remaining, len(gate.Tables[0].Units), gate.Tables[1].Feeds})
	})
}

func TestOperatorsAtOnceStartOneRun(t *testing.T) {
	inWorld(t, func(w *world) {
		w.withFiles()
		decision := w.decision(w.run(reviewed(), run.Waiting).Ref, "gate", "bob")
		var operators sync.WaitGroup
		for range 6 {
			operators.Go(func() {
				if result, err := run.New(w.options).Approve(w.ctx, decision); assert.NoError(w, err) {
					assert.Equal(w, 2, result.FollowUp.Number)
				}
			})
		}
		operators.Wait()
		time.Sleep(5 * time.Second)
		runs, err := w.Runs(w.ctx, "test", 0, 0)
		require.NoError(w, err)
		assert.Len(w, runs, 2)
		assert.Len(w, w.output(), 4, "no loser leaves a marker")
	})
}

func TestTheStarterMayNotApprove(t *testing.T) {
	inWorld(t, func(w *world) {
		w.withFiles()
		twoGates := request(loadFiles, keep("kept", "load", fourEyes), export("gate", "kept", "/out/all.csv", fourEyes))
		ref := w.run(twoGates, run.Waiting).Ref
		for _, user := range []string{"ann", " Ann", ""} {
			assert.ErrorIs(w, w.refusal(w.decision(ref, "kept", user)), run.ErrForbidden)
		}
		unruled := request(loadFiles, keep("kept", "load"))
		assert.ErrorContains(w, w.run(from(unruled, "kept"), run.Failed).Err(), "someone other than")
		_, _, err := w.Start(w.ctx, from(twoGates, "load", "kept"))
		assert.ErrorIs(w, err, run.ErrForbidden)

		followUp := w.release(ref, "kept", "bob", run.Waiting).Ref
		again := w.rerun(run.RerunRequest{Run: followUp, Actor: run.Actor{User: "cy"}}, run.Waiting).Ref
		for _, user := range []string{"ann", "bob", "cy"} {
			assert.ErrorIs(w, w.refusal(w.decision(again, "gate", user)), run.ErrForbidden)
		}
		w.release(again, "gate", "dee", run.Succeeded)
		assert.Equal(w, "0 1 2", w.published("all"))
	})
}

func TestARerunDoesNotGetPastAGateThatRefusedItsParent(t *testing.T) {
	inWorld(t, func(w *world) {
		w.withFiles()
		r := request(loadFiles, keep("beside", "load"), export("gate", "load", "/out/all.csv", fourEyes))
		w.run(r, run.Waiting)
		refused := w.run(from(r, "gate", "beside"), run.Failed).Ref
		refused = w.rerun(run.RerunRequest{Run: refused, Actor: run.Actor{User: "ann"}}, run.Failed).Ref
		assert.Equal(w, "none", w.published("all"))
		passed := w.rerun(run.RerunRequest{Run: refused, Actor: run.Actor{User: "bob"}}, run.Succeeded).Ref
		w.rerun(run.RerunRequest{Run: passed, Actor: run.Actor{User: "ann"}}, run.Succeeded)
	})
}

func TestARejectionIsFinal(t *testing.T) {
	inWorld(t, func(w *world) {
		w.withFiles()
		ref := w.run(reviewed(), run.Waiting).Ref
		assert.ErrorIs(w, w.Reject(w.ctx, run.Decision{Run: ref, Gate: "gate"}), run.ErrInvalid)
		require.NoError(w, w.Reject(w.ctx, w.decision(ref, "gate", "bob")))
		assert.Equal(w, run.Rejected, w.summaryOf(ref).State)
		assert.ErrorIs(w, w.refusal(w.decision(ref, "gate", "cy")), run.ErrConflict)
		assert.ErrorIs(w, w.Reject(w.ctx, w.decision(ref, "gate", "cy")), run.ErrConflict)
		assert.ErrorContains(w, w.run(from(reviewed(), "gate"), run.Failed).Err(), "rejected by bob (seen)")
		assert.Equal(w, "none", w.published("all"))
	})
}

func TestStartingFromAGateApprovesIt(t *testing.T) {
	inWorld(t, func(w *world) {
		w.withFiles()
		ref := w.run(reviewed(), run.Waiting).Ref
		w.run(from(reviewed(), "gate"), run.Succeeded)
		gate := w.gate(ref, "gate")
		assert.Equal(w, []any{run.GateApproved, 0, "ann", 2}, []any{gate.State, gate.Remaining, gate.Decision.User, gate.Decision.FollowUp})
		assert.Equal(w, 2, w.release(ref, "gate", "bob", run.Succeeded).Number)

		// The re-run is stopped before it has the table, so that only the superseded run could supply it.
		superseding := w.rerun(run.RerunRequest{Run: ref, Script: request(loadFiles).Source}, run.Succeeded)
		assert.ErrorContains(w, w.run(from(reviewed(), "gate"), run.Failed).Err(), fmt.Sprint("superseded by run ", superseding.Number))
	})
}

func TestANodeBehindTwoGatesRunsOnceBothAreReleased(t *testing.T) {
	joined := request(loadFiles, keep("left", "load", manual), keep("deep", "left", manual), keep("right", "load", manual),
		"both: {r: deep, l: {table: right, on: [n]}, w: {fields: {n: r.n + l.n}}}", export("save", "both", "/out/all.csv"))
	for _, order := range [][]string{{"left", "deep", "right"}, {"left", "right", "deep"}, {"right", "left", "deep"}} {
		inWorld(t, func(w *world) {
			w.withFiles()
			root := w.run(joined, run.Waiting)
			assert.ElementsMatch(w, []string{"left", "right"}, root.Gates)
			runs := map[string]run.Ref{"left": root.Ref, "right": root.Ref}
			for _, gate := range order {
				assert.Equal(w, "none", w.published("all"))
				if gate == "left" {
					runs["deep"] = w.release(runs[gate], gate, "bob", run.Waiting).Ref
				} else {
					w.release(runs[gate], gate, "bob", run.Succeeded)
				}
			}
			assert.Equal(w, "0 2 4", w.published("all"), order)
		})
	}
}

func TestGatesReleasedAtOnceShareNoNode(t *testing.T) {
	inWorld(t, func(w *world) {
		w.withFiles()
		w.whenBatch(takeASecond)
		ref := w.run(request(load, copyOf("left", "load", 2, manual), keep("right", "load", manual),
			"both: {r: left, l: {table: right, on: [n]}, w: {fields: {n: r.n + l.n}}}", export("save", "both", "/out/all.csv")), run.Waiting).Ref
		require.NoError(w, w.refusal(w.decision(ref, "left", "bob")))
		last := w.release(ref, "right", "bob", run.Succeeded)
		assert.Len(w, last.Nodes, 3)
		assert.Equal(w, map[string]int{"left/0": 1, "left/1": 1}, w.executions())
	})
}

func TestNodesThatRunTogetherCannotWriteOneFile(t *testing.T) {
	inWorld(t, func(w *world) {
		w.withFiles()
		const url = "/out/all.csv"
		gate := keep("gate", "load", manual)
		only := from(request(loadFiles, export("a", "load", url), export("b", "load", url)), "a", "b")
		only.Only = true
		for name, r := range map[string]run.Request{
			"behind one gate": request(loadFiles, gate, export("a", "gate", url), keep("kept", "gate"), export("b", "kept", url)),
			"started alone":   only,
		} {
			_, _, err := w.Start(w.ctx, r)
			assert.ErrorContains(w, err, "both write "+url, name)
		}

		// An operator orders those on two sides of a gate, and those behind different gates.
		lines := []string{loadFiles, gate, export("draft", "load", url), export("a", "gate", url), export("other", "load", url, manual)}
		followUp := w.release(w.run(request(lines...), run.Waiting).Ref, "gate", "bob", run.Succeeded).Ref
		corrected := request(append(lines, export("b", "gate", url))...)
		assert.ErrorContains(w, w.rerunRefusal(run.RerunRequest{Run: followUp, Script: corrected.Source}), "both write "+url)
	})
}

func TestAGatePreviewsWhatItAloneWouldPublish(t *testing.T) {
	inWorld(t, func(w *world) {
		w.withFiles()
		waiting := w.run(request(
			loadFiles, keep("gate", "load", manual), keep("second", "load", manual), copyOf("coded", "gate", 1),
			export("plain", "gate", "/out/plain.csv"), export("binary", "gate", "/out/rows.parquet"), export("after_code", "coded", "/out/coded.csv"),
			export("checked", "gate", "/out/checked.csv", "checks: [{name: small, assert: 'w.n < 1'}]"),
			export("later", "second", "/out/later.csv"), "appended: {r: gate, w: {dataset: kept}}",
		), run.Waiting).Ref
		previews, err := preview.Gate(w.ctx, w.Engine, waiting, "gate", 3)
		require.NoError(w, err)
		byNode := map[string]preview.FilePreview{}
		for _, each := range previews {
			byNode[each.Node] = each
		}
		assert.Len(w, byNode, 5)
		assert.Equal(w, []string{"n", "0", "1"}, strings.Fields(byNode["plain"].Text))
		assert.Equal(w, preview.FilePreview{Node: "binary", URL: "/out/rows.parquet", Files: 1, Rows: 3, Binary: true}, byNode["binary"])
		assert.Equal(w, `node "coded" runs user code, which a preview does not`, byNode["after_code"].Unavailable)
		assert.Contains(w, byNode["checked"].Unavailable, `would fail: check "small" failed`)
		assert.Equal(w, "it would change dataset://kept, and only files are previewed", byNode["appended"].Unavailable)
		assert.Empty(w, w.executions())
		assert.Len(w, w.output(), 3, "only the inputs are there")
	})
}

func TestALaterGateSaysWhichRunHasEachNode(t *testing.T) {
	inWorld(t, func(w *world) {
		w.withFiles()
		first := w.run(request(loadFiles, keep("one", "load", manual), export("two", "one", "/out/all.csv", manual)), run.Waiting).Ref
		assert.Empty(w, w.gate(first, "one").Elsewhere)
		second := w.release(first, "one", "bob", run.Waiting).Ref
		assert.Equal(w, map[string]int{"load": first.Number}, w.gate(second, "two").Elsewhere)
	})
}
