package toolbelt

import (
	"context"
	"os"
	"runtime/debug"
	"runtime/metrics"
	"time"
)

// The percentages by which the heap may grow between two of Go's collections, unless GOGC says otherwise.
const (
	heapGrowth   = 50
	cachedGrowth = 15
)

// paceBeside keeps a large cache from earning the heap room for garbage in proportion, until ctx ends.
// A memory limit would do that too, but would also throttle the batches that the process runs.
func paceBeside(ctx context.Context, cachedBytes func() int64) {
	if os.Getenv("GOGC") != "" {
		return
	}
	defer debug.SetGCPercent(debug.SetGCPercent(heapGrowth))
	live, ticks := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}, time.Tick(time.Second)
	for percent := heapGrowth; ; {
		select {
		case <-ticks:
		case <-ctx.Done():
			return
		}
		metrics.Read(live)
		if next := growthFor(int64(live[0].Value.Uint64()), cachedBytes()); next != percent {
			percent = next
			debug.SetGCPercent(percent)
		}
	}
}

func growthFor(live, cached int64) int {
	return int(max(heapGrowth-heapGrowth*cached/max(live, 1), cachedGrowth))
}
