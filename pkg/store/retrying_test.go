package store_test

import (
	"context"
	"fmt"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/runnel-etl/runnel/pkg/store"
	"github.com/runnel-etl/runnel/pkg/store/memory"
	"github.com/runnel-etl/runnel/pkg/store/storetest"
)

var errTimeout = fmt.Errorf("%w: timed out", store.ErrUnavailable)

// recovering commits each PutOnce but reports a timeout until a given time.
type recovering struct {
	store.Store
	at time.Time
}

func (r recovering) PutOnce(ctx context.Context, key string, value []byte) ([]byte, error) {
	winner, err := r.Store.PutOnce(ctx, key, value)
	if time.Now().Before(r.at) {
		return nil, errTimeout
	}
	return winner, err
}

func TestRetryingConformance(t *testing.T) {
	shared := store.Retrying(memory.New(), func(err error) { t.Errorf("retried a permanent failure: %v", err) })
	storetest.Run(t, shared, shared)
}

func TestRetryingOutlastsALongOutage(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		end, outages := time.Now().Add(time.Hour), 0
		retrying := store.Retrying(recovering{memory.New(), end}, func(error) { outages++ })
		winner, err := retrying.PutOnce(t.Context(), "key", []byte("value"))
		require.NoError(t, err)
		assert.Equal(t, "value", string(winner))
		assert.Less(t, time.Since(end), 2*time.Second)
		assert.InDelta(t, 3600, outages, 200, "about one try a second")
	})
}

func TestRetryingEndsWithItsContext(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
		defer cancel()
		_, err := store.Retrying(recovering{memory.New(), time.Now().Add(time.Hour)}, nil).PutOnce(ctx, "key", nil)
		assert.ErrorIs(t, err, context.DeadlineExceeded)
		assert.ErrorIs(t, err, errTimeout)
	})
}
