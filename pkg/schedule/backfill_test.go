package schedule_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/runnel-etl/runnel/pkg/run"
	"github.com/runnel-etl/runnel/pkg/schedule"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func (w *world) plan(request schedule.BackfillRequest) (labels []string) {
	w.Helper()
	periods, err := w.PlanBackfill(w.ctx, "job", request)
	require.NoError(w, err)
	for _, period := range periods {
		labels = append(labels, period.Label)
	}
	return labels
}

func (w *world) backfill(request schedule.BackfillRequest) *schedule.Backfill {
	w.Helper()
	require.NoError(w, w.StartBackfill(w.ctx, "job", request, ann))
	pass(time.Minute)
	return w.job().Backfill
}

func TestABackfillsRange(t *testing.T) {
	inWorld(t, func(w *world) {
		w.add(byPeriod, schedule.Timing{Cron: "@daily", Zone: "America/New_York"})
		assert.Len(w, w.plan(schedule.BackfillRequest{From: "1999-10", To: "1999-10"}), 31)
		assert.Equal(w, []string{"1999-12-29", "1999-12-30"}, w.plan(schedule.BackfillRequest{From: "1999-12-29"}))
		for want, request := range map[string]schedule.BackfillRequest{
			"1999-12-31 has yet to have its own tick": {From: "1999-12", To: "1999-12"},
			"no period":       {From: "1999-11", To: "1999-10"},
			"is not a period": {From: "October"},
			"1 to 16 runs":    {From: "1999-10", Parallel: 17},
		} {
			_, err := w.PlanBackfill(w.ctx, "job", request)
			assert.ErrorIs(w, err, run.ErrInvalid)
			assert.ErrorContains(w, err, want)
		}
		assert.Nil(w, w.job().Backfill)
	})
}

func TestABackfillBoundsItsRuns(t *testing.T) {
	inWorld(t, func(w *world) {
		w.add(byPeriod, daily)
		tender := w.tend(w.newProcess())
		month := schedule.BackfillRequest{From: "1999-11", To: "1999-11", Parallel: 3}
		assert.False(w, w.backfill(month).Settled)
		assert.Equal(w, []string{"1999-11-01", "1999-11-02", "1999-11-03"}, w.periods(), "nobody has worked on them")
		assert.ErrorIs(w, w.StartBackfill(w.ctx, "job", schedule.BackfillRequest{From: "1999-12-01"}, ann), run.ErrConflict)
		tender.stop()

		w.briefly()
		assert.Equal(w, 30, w.job().Backfill.Succeeded)
		w.daemon()
		w.backfill(month)
		assert.Len(w, w.periods(), 30)
		month.Again = true
		w.backfill(month)
		assert.Len(w, w.periods(), 60)
	})
}

func TestABackfillHaltsAtAFailureAndResumesThere(t *testing.T) {
	inWorld(t, func(w *world) {
		w.add(fromPeriod, daily)
		w.daemon()
		arrive := func(days ...int) {
			for _, each := range days {
				w.files.Put(fmt.Sprintf("/in/1999-12-%02d.csv", each), []byte("n\n1\n"))
			}
		}
		arrive(1, 3)
		days := schedule.BackfillRequest{From: "1999-12-01", To: "1999-12-03"}
		halted := w.backfill(days)
		require.Len(w, halted.Failed, 1)
		assert.True(w, halted.Settled)
		assert.Equal(w, []string{"1999-12-02", "1999-12-03"}, w.plan(days))
		arrive(2)
		assert.Equal(w, 3, w.backfill(days).Succeeded)
		assert.Equal(w, []string{"1999-12-01", "1999-12-02", "1999-12-02", "1999-12-03"}, w.periods())
	})
}

func TestACancelledBackfillStartsNoMore(t *testing.T) {
	inWorld(t, func(w *world) {
		w.add(byPeriod, daily)
		w.tend(w.newProcess())
		w.backfill(schedule.BackfillRequest{From: "1999"})
		require.NoError(w, w.CancelBackfill(w.ctx, "job", ann))
		w.briefly()
		assert.Equal(w, []string{"1999-01-01 succeeded"}, w.ticks())
	})
}
