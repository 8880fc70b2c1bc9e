package daemon

import (
	"errors"
	"fmt"
	"sync/atomic"

	"github.com/VictoriaMetrics/metrics"
	"github.com/runnel-etl/runnel/pkg/node"
	"github.com/runnel-etl/runnel/pkg/queue"
	"github.com/runnel-etl/runnel/pkg/run"
	"github.com/runnel-etl/runnel/pkg/store"
)

var (
	durationBuckets = []float64{0.01, 0.05, 0.25, 1, 5, 15, 60, 300, 1800}
	outcomes        = []run.Outcome{
		run.OutcomeSucceeded, run.OutcomeFailed, run.OutcomeGaveUp, run.OutcomeCrashed,
		run.OutcomeUnavailable, run.OutcomeReleased, run.OutcomeInterrupted,
	}
)

// Monitor gathers a daemon's metrics and health. No label holds a name from a
// script, so the number of series is fixed. It may be served before the daemon runs.
type Monitor struct {
	set *metrics.Set

	batches                    map[run.Outcome]*metrics.Counter
	read, written, rejected    *metrics.Counter
	chunkBytes, fileBytes      *metrics.Counter
	storeOutages, queueOutages *metrics.Counter
	noticesSent, noticesFailed *metrics.Counter
	durations                  *metrics.PrometheusHistogram
	workers                    *metrics.Gauge

	daemon atomic.Pointer[daemon]
}

// NewMonitor returns a monitor for Options.Monitor.
func NewMonitor() *Monitor {
	set := metrics.NewSet()
	m := &Monitor{
		set: set, batches: map[run.Outcome]*metrics.Counter{},
		read:          set.NewCounter(`runnel_rows_total{kind="read"}`),
		written:       set.NewCounter(`runnel_rows_total{kind="written"}`),
		rejected:      set.NewCounter(`runnel_rows_total{kind="rejected"}`),
		chunkBytes:    set.NewCounter(`runnel_written_bytes_total{to="store"}`),
		fileBytes:     set.NewCounter(`runnel_written_bytes_total{to="file"}`),
		storeOutages:  set.NewCounter(`runnel_outage_errors_total{service="store"}`),
		queueOutages:  set.NewCounter(`runnel_outage_errors_total{service="queue"}`),
		noticesSent:   set.NewCounter(`runnel_notice_tries_total{outcome="sent"}`),
		noticesFailed: set.NewCounter(`runnel_notice_tries_total{outcome="failed"}`),
		durations:     set.NewPrometheusHistogramExt("runnel_batch_duration_seconds", durationBuckets),
		workers:       set.NewGauge("runnel_workers", nil),
	}
	for _, outcome := range outcomes {
		m.batches[outcome] = set.NewCounter(fmt.Sprintf("runnel_batches_total{outcome=%q}", outcome))
	}
	set.NewGauge("runnel_busy_workers", func() float64 {
		if d := m.daemon.Load(); d != nil {
			return float64(d.worker.Busy())
		}
		return 0
	})
	return m
}

// CountOutage counts an error if it says that the store or the queue is away.
func (m *Monitor) CountOutage(err error) {
	if errors.Is(err, store.ErrUnavailable) {
		m.storeOutages.Inc()
	}
	if errors.Is(err, queue.ErrUnavailable) {
		m.queueOutages.Inc()
	}
}

func (m *Monitor) countAttempt(attempt run.Attempt, result *node.Result) {
	if counter := m.batches[attempt.Outcome]; counter != nil {
		counter.Inc()
	}
	m.durations.Update(attempt.Ended.Sub(attempt.Started).Seconds())
	if attempt.Outcome != run.OutcomeSucceeded {
		return
	}
	m.read.AddInt64(result.Counts.Read)
	m.written.AddInt64(result.Counts.Written)
	m.rejected.AddInt64(result.Counts.Rejected)
	for _, chunk := range result.Chunks() {
		m.chunkBytes.Add(chunk.Size)
	}
	if result.File != nil {
		m.fileBytes.AddInt64(result.File.Bytes)
	}
}

func (m *Monitor) countNotice(err error) {
	if err != nil {
		m.noticesFailed.Inc()
	} else {
		m.noticesSent.Inc()
	}
}
