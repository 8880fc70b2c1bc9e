package run_test

import (
	"testing"

	"github.com/runnel-etl/runnel/pkg/run"
	"github.com/stretchr/testify/assert"
)

func TestReadingAnOldTableCostsTheSameAfterManyRuns(t *testing.T) {
	inWorld(t, func(w *world) {
		watched := &watchedStore{Store: w.options.Store}
		w.options.Store = watched
		w.Engine = run.New(w.options)
		w.daemon(1)
		whole := request(load, copyOf("a", "load", 1))
		w.run(whole, run.Succeeded)
		var costs []int64
		for range 60 {
			before := watched.calls.Load()
			w.run(from(whole, "a"), run.Succeeded)
			costs = append(costs, watched.calls.Load()-before)
		}
		assert.Less(w, costs[59], costs[9]+25, "%v", costs)

		w.files.Put("/in.csv", []byte(numbers(2)))
		w.run(whole, run.Succeeded)
		assert.Equal(w, "0 1", w.tableText(w.run(from(whole, "a"), run.Succeeded).Ref, "a"))
	})
}
