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
