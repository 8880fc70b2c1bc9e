package schedule_test

import (
	"testing"

	"github.com/runnel-etl/runnel/pkg/schedule"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestThePeriodsOfADatasetAreNeverMerged(t *testing.T) {
	inWorld(t, func(w *world) {
		const text = "params: {period: {}}\n" + load + `  keep: {r: load, w: {dataset: {name: sales, period: "{period}"}}}`
		_, err := w.Add(w.ctx, request("job", text, schedule.Timing{Cron: "@daily", Missed: schedule.Merge}))
		require.ErrorContains(w, err, "cannot be merged")
		w.add(text, schedule.Timing{Every: "1s"})
		assert.Equal(w, schedule.RunEach, w.job().Timing.Missed)
	})
}

func TestABackfillDoesNotLeaveADatasetAtAnOldPeriod(t *testing.T) {
	for _, rows := range []string{
		"{r: {urls: ['/in/{period}.csv'], columns: {n: int}}}",
		"{r: load, w: {fields: {n: r.n, day: params.period}}}",
		"{r: load, w: {having: 'params.period > \"1999\"'}}",
	} {
		inWorld(t, func(w *world) {
			w.add("params: {period: {}}\n"+load+"  shops: {r: load, w: {dataset: {name: shops, mode: replace}}}\n"+
				"  rows: "+rows+"\n  keep: {r: rows, w: {dataset: {name: stock, mode: replace}}}", schedule.Timing{Cron: "@daily"})
			for _, request := range []schedule.BackfillRequest{{From: "1999-10", To: "1999-10"}, {From: "1999-10", Parallel: 2}} {
				require.ErrorContains(w, w.StartBackfill(w.ctx, "job", request, ann), `replaces all of dataset "stock"`)
			}
			assert.NotEmpty(w, w.plan(schedule.BackfillRequest{From: "1999-10"}))
		})
	}
}

func TestABackfillMayRefreshADatasetThatIsTheSameForEveryPeriod(t *testing.T) {
	inWorld(t, func(w *world) {
		w.add(byPeriod+"  shops: {r: load, w: {dataset: {name: shops, mode: replace}}}", schedule.Timing{Cron: "@daily"})
		assert.NotEmpty(w, w.plan(schedule.BackfillRequest{From: "1999-10", To: "1999-10"}))
		require.ErrorContains(w, w.StartBackfill(w.ctx, "job", schedule.BackfillRequest{From: "1999-10", Parallel: 2}, ann), "one at a time")
	})
}
