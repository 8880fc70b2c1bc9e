package daemon_test

import (
	"context"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/runnel-etl/runnel/daemon"
	"github.com/runnel-etl/runnel/pkg/nodes"
	"github.com/runnel-etl/runnel/pkg/queue"
	queuememory "github.com/runnel-etl/runnel/pkg/queue/memory"
	"github.com/runnel-etl/runnel/pkg/run"
	"github.com/runnel-etl/runnel/pkg/store"
	"github.com/stretchr/testify/assert"
)

type fickleStore struct {
	store.Store
	away atomic.Bool
}

func (s *fickleStore) PutHeartbeat(ctx context.Context, name string, value []byte) error {
	if s.away.Load() {
		return store.ErrUnavailable
	}
	return s.Store.PutHeartbeat(ctx, name, value)
}

type fickleQueue struct {
	queue.Queue
	away atomic.Bool
}

func (q *fickleQueue) Depth(ctx context.Context) (queue.Depth, error) {
	if q.away.Load() {
		return queue.Depth{}, queue.ErrUnavailable
	}
	return q.Queue.Depth(ctx)
}

func TestReadinessFollowsTheBackEndsAndTheDrain(t *testing.T) {
	onHost(t, func(h host) {
		s, q, monitor := &fickleStore{Store: h.store}, &fickleQueue{Queue: queuememory.New()}, daemon.NewMonitor()
		get := func(path string) string {
			reply := httptest.NewRecorder()
			monitor.Handler().ServeHTTP(reply, httptest.NewRequest(http.MethodGet, path, nil))
			return reply.Body.String()
		}
		h.start()
		ctx, drain := context.WithCancel(h.Context())
		done := make(chan error)
		go func() {
			engine := run.New(run.Options{Store: s, Queue: q, Files: h.files, Registry: nodes.Builtin()})
			done <- daemon.Run(ctx, engine, daemon.Options{Monitor: monitor})
		}()
		busy := func() bool { return strings.Contains(get("/metrics"), "runnel_busy_workers 1\n") }
		assert.Eventually(h, busy, time.Minute, time.Second)
		assert.Equal(h, "ok\n", get("/readyz"))

		q.away.Store(true)
		assert.Equal(h, "the queue is away\n", get("/readyz"))
		s.away.Store(true)
		time.Sleep(5 * time.Second)
		assert.Equal(h, "the store is away\n", get("/readyz"))
		assert.Regexp(h, `service="queue"} [1-9](?s).*service="store"} [1-9]`, get("/metrics"))

		drain()
		assert.Equal(h, "draining\n", get("/readyz"))
		assert.Equal(h, "ok\n", get("/healthz"))
		assert.NoError(h, <-done)
	})
}
