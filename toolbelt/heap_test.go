package toolbelt

import (
	"context"
	"runtime/metrics"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"
)

func TestAFullCacheLeavesLittleRoomForGarbage(t *testing.T) {
	t.Setenv("GOGC", "")
	require.Equal(t, heapGrowth, growthFor(1<<30, 0))
	require.Equal(t, heapGrowth/2, growthFor(2<<30, 1<<30))
	synctest.Test(t, func(t *testing.T) {
		ctx, cancel := context.WithCancel(t.Context())
		defer cancel()
		go paceBeside(ctx, func() int64 { return 1 << 40 })
		time.Sleep(2 * time.Second)
		percent := []metrics.Sample{{Name: "/gc/gogc:percent"}}
		metrics.Read(percent)
		require.EqualValues(t, cachedGrowth, percent[0].Value.Uint64())
	})
}
