package webapi_test

import (
	"fmt"
	"net/http/httptest"
	"testing"

	"github.com/runnel-etl/runnel/pkg/run"
	"github.com/runnel-etl/runnel/pkg/store/local"
	"github.com/runnel-etl/runnel/webapi"
	"github.com/runnel-etl/runnel/webapi/token"
	"github.com/stretchr/testify/require"
)

func newDiskSite(b *testing.B) *site {
	records, err := local.Open(b.Context(), b.TempDir(), true)
	require.NoError(b, err)
	b.Cleanup(func() { _ = records.Close() })
	return newSiteOn(b, records)
}

// measure times a request to a server that has seen nothing yet, and to one that has answered it before.
func measure(b *testing.B, s *site, name, path string) {
	var server *webapi.Server
	for _, state := range []string{"cold", "warm"} {
		b.Run(name+"/"+state, func(b *testing.B) {
			for b.Loop() {
				if state == "cold" || server == nil {
					options := s.options
					options.Engine = run.New(run.Options{Store: s.store, Files: options.Files, Registry: options.Registry})
					server, _ = webapi.New(options)
				}
				request, reply := httptest.NewRequest("GET", "http://localhost"+path, nil), httptest.NewRecorder()
				request.Header.Set("Authorization", "Bearer "+s.secrets[token.Viewer])
				server.ServeHTTP(reply, request)
				require.Equal(b, 200, reply.Code)
				b.ReportMetric(float64(reply.Body.Len()), "reply-bytes")
			}
		})
	}
}

// The target is to open a run of 200 nodes and 10,000 batches in well under a second.
func BenchmarkLargeRun(b *testing.B) {
	s, text := newDiskSite(b), "nodes:\n"
	for i := range 25 { // Each is a batch in each of two stages.
		s.write(fmt.Sprintf("in/%d.csv", i), ordersCSV)
	}
	for i := range 200 {
		text += fmt.Sprintf("  n%d: {r: {urls: [in/*.csv], columns: {id: int}}}\n", i)
	}
	batches := 0
	for _, n := range s.run(object{"script": "large.yaml", "text": text}).Nodes {
		batches += n.BatchesDone
	}
	require.Equal(b, 10_000, batches)
	s.stop()
	measure(b, s, "run", runPath(1))
	measure(b, s, "timeline", runPath(1)+"/timeline")
}

func BenchmarkManyRuns(b *testing.B) {
	s := newDiskSite(b)
	for range 2000 {
		s.run(object{"script": "orders.yaml", "only": true})
	}
	s.stop()
	measure(b, s, "overview", "/api/overview")
	measure(b, s, "grid", "/api/keyspaces/shop/grid")
}
