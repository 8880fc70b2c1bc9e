package daemon

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"time"

	"github.com/VictoriaMetrics/metrics"
	"github.com/runnel-etl/runnel/pkg/run"
)

const (
	// readyWithin is how long a daemon stays ready without a heartbeat that reached the store.
	readyWithin  = 3 * run.HeartbeatInterval
	probeTimeout = time.Second
)

func (d *daemon) watchWith(monitor *Monitor, workers int) {
	if d.monitor = monitor; monitor == nil {
		d.monitor = NewMonitor()
	}
	d.worker.Observe = d.monitor.countAttempt
	d.monitor.workers.Set(float64(workers))
	d.monitor.daemon.Store(d)
}

// Handler answers /metrics, /healthz (the process is alive) and /readyz (it can take a batch).
func (m *Monitor) Handler() http.Handler {
	metrics.ExposeMetadata(true)
	routes := http.NewServeMux()
	routes.HandleFunc("GET /healthz", func(reply http.ResponseWriter, _ *http.Request) { fmt.Fprintln(reply, "ok") })
	routes.HandleFunc("GET /readyz", func(reply http.ResponseWriter, request *http.Request) {
		if err := m.ready(request.Context()); err != nil {
			http.Error(reply, err.Error(), http.StatusServiceUnavailable)
			return
		}
		fmt.Fprintln(reply, "ok")
	})
	routes.HandleFunc("GET /metrics", func(reply http.ResponseWriter, request *http.Request) {
		// An idle daemon waits through a queue's outage without an error, so a scrape has to ask.
		if d := m.daemon.Load(); d != nil {
			_ = d.probeQueue(request.Context())
		}
		reply.Header().Set("Content-Type", "text/plain; version=0.0.4; charset=utf-8")
		m.set.WritePrometheus(reply)
		metrics.WriteProcessMetrics(reply)
	})
	return routes
}

// Listen serves Handler at HOST:PORT until stop is called.
func (m *Monitor) Listen(address string) (stop func(), err error) {
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return nil, err
	}
	server := &http.Server{Handler: m.Handler(), ReadHeaderTimeout: 10 * time.Second}
	go func() { _ = server.Serve(listener) }()
	return func() { _ = server.Close() }, nil
}

// ready says why not in fixed words, since anyone may ask and a back end's error may name hosts.
func (m *Monitor) ready(ctx context.Context) error {
	d := m.daemon.Load()
	switch {
	case d == nil || d.beaten.Load() == nil:
		return errors.New("waiting for the store and the queue")
	case d.taking.Err() != nil:
		return errors.New("draining")
	case time.Since(*d.beaten.Load()) > readyWithin:
		return errors.New("the store is away")
	case d.probeQueue(ctx) != nil:
		return errors.New("the queue is away")
	}
	return nil
}

func (d *daemon) probeQueue(ctx context.Context) error {
	probe, cancel := context.WithTimeout(ctx, probeTimeout)
	defer cancel()
	_, err := d.worker.QueueDepth(probe)
	if err != nil && ctx.Err() == nil {
		d.monitor.queueOutages.Inc()
	}
	return err
}
