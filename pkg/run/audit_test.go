package run_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/runnel-etl/runnel/pkg/run"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// trail returns the audit trail as lines, newest first.
func (w *world) trail(query run.AuditQuery) (lines []string) {
	w.Helper()
	entries, err := w.AuditTrail(w.ctx, query)
	require.NoError(w, err)
	for _, entry := range entries {
		lines = append(lines, fmt.Sprint(entry.User, " ", entry.Action, " ", entry.Run))
	}
	return lines
}

func TestTheAuditTrailOutlivesADrop(t *testing.T) {
	inWorld(t, func(w *world) {
		ref := w.start(simple(1))
		time.Sleep(time.Second)
		require.NoError(w, w.Stop(w.ctx, ref, run.Actor{User: "bob", Comment: "see sftp://bob:hunter2@host/file"}))
		time.Sleep(time.Second)
		require.NoError(w, w.Resume(w.ctx, ref, run.Actor{User: "cy"}))
		w.daemon(1)
		w.await(ref, run.Succeeded)
		time.Sleep(time.Second)
		require.NoError(w, w.Drop(w.ctx, "test", run.Actor{User: "di"}))

		assert.Equal(w, []string{"di drop 0", "cy resume 1", "bob stop 1", "ann start 1"}, w.trail(run.AuditQuery{Keyspace: "TEST"}))
		assert.Empty(w, w.trail(run.AuditQuery{Keyspace: "other"}))
		entries, err := w.AuditTrail(w.ctx, run.AuditQuery{})
		require.NoError(w, err)
		assert.NotContains(w, fmt.Sprint(entries), "hunter2")
	})
}

func TestTheAuditTrailIsPagedAcrossDays(t *testing.T) {
	inWorld(t, func(w *world) {
		const count = 1000
		for i := 1; i <= count; i++ {
			entry := run.AuditEntry{At: time.Now().Add(time.Duration(i) * 5 * time.Minute), Action: "token", Run: i, Keyspace: fmt.Sprint("k", i%2)}
			require.NoError(w, w.Audit(w.ctx, entry))
		}
		for keyspace, step := range map[string]int{"": 1, "k0": 2} {
			next := count
			for query := (run.AuditQuery{Keyspace: keyspace, Limit: 70}); next > 0; {
				page, err := w.AuditTrail(w.ctx, query)
				require.NoError(w, err)
				require.Len(w, page, min(70, next/step))
				for _, entry := range page {
					require.Equal(w, next, entry.Run)
					next, query.Before = next-step, entry.ID
				}
			}
		}
	})
}
