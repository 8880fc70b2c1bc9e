package daemon

import (
	"context"
	"fmt"

	"github.com/VictoriaMetrics/metrics"

	"github.com/runnel-etl/runnel/pkg/store"
)

// Meter returns a store whose blobs the monitor counts. They are nearly all of a cluster's traffic.
func (m *Monitor) Meter(inner store.Store) store.Store {
	return &metered{Store: inner, reads: m.newTraffic("read"), writes: m.newTraffic("written")}
}

type metered struct {
	store.Store
	reads, writes traffic
}

type traffic struct{ blobs, bytes *metrics.Counter }

func (m *Monitor) newTraffic(kind string) traffic {
	return traffic{
		blobs: m.set.GetOrCreateCounter(fmt.Sprintf("runnel_blobs_total{kind=%q}", kind)),
		bytes: m.set.GetOrCreateCounter(fmt.Sprintf("runnel_blob_bytes_total{kind=%q}", kind)),
	}
}

func (t traffic) count(blob []byte) {
	t.blobs.Inc()
	t.bytes.Add(len(blob))
}

func (m *metered) PutBlob(ctx context.Context, bundle store.Bundle, offset int64, data []byte) error {
	m.writes.count(data)
	return m.Store.PutBlob(ctx, bundle, offset, data)
}

func (m *metered) GetBlob(ctx context.Context, bundle store.Bundle, offset int64, into []byte) error {
	m.reads.count(into)
	return m.Store.GetBlob(ctx, bundle, offset, into)
}

func (m *metered) GetSpans(ctx context.Context, bundle store.Bundle, spans []store.Span) error {
	err := m.Store.GetSpans(ctx, bundle, spans)
	for i := 0; err == nil && i < len(spans); i++ {
		m.reads.bytes.Add(len(spans[i].Into))
	}
	return err
}
