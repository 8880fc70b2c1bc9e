package run_test

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/runnel-etl/runnel/pkg/run"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func notifying(r run.Request, notify string) run.Request {
	r.Source.Text += "notify: " + notify + "\n"
	return r
}

// mailbox collects the notices that its senders are given.
type mailbox struct {
	mutex sync.Mutex
	lines []string
	keys  []string
}

func (m *mailbox) answering(err error) run.Sender {
	return func(_ context.Context, notice run.Notice) error {
		m.mutex.Lock()
		defer m.mutex.Unlock()
		m.lines = append(m.lines, fmt.Sprint(notice.Run.Number, " ", notice.Occasion, " ", notice.To.Email, notice.To.Webhook))
		m.keys = append(m.keys, notice.Key)
		return err
	}
}

func TestRivalSendersSendEachNoticeOnce(t *testing.T) {
	inWorld(t, func(w *world) {
		watched := w.watch()
		w.daemon(1)
		const notify = "[{email: [a@example.com, 'A <a@example.com>']}, {on: success, webhook: ops}]"
		w.run(notifying(simple(1), notify), run.Succeeded)
		w.run(notifying(simple(1, "start_policy: manual"), notify), run.Waiting)
		w.whenBatch(func(context.Context, *toyBatch) error { return errors.New("bad row") })
		w.run(notifying(simple(1), notify), run.Failed)

		var box mailbox
		var senders sync.WaitGroup
		for range 8 {
			senders.Go(func() { assert.NoError(w, run.New(w.options).SendNotices(w.ctx, box.answering(nil))) })
		}
		senders.Wait()
		assert.ElementsMatch(w, []string{"1 success ops", "2 waiting a@example.com", "3 failure a@example.com"}, box.lines)
		require.NoError(w, w.Drop(w.ctx, "test", run.Actor{}))
		for _, key := range watched.keys() {
			assert.Regexp(w, `^(drop|turn|audit)/`, key)
		}
	})
}

func TestANoticeIsRetriedWithPausesUntilItIsRefused(t *testing.T) {
	inWorld(t, func(w *world) {
		w.daemon(1)
		ref := w.run(notifying(simple(1), "{on: success, webhook: ops}"), run.Succeeded).Ref
		w.run(simple(1), run.Succeeded)
		var box mailbox
		for range 20 {
			require.NoError(w, w.SendNotices(w.ctx, box.answering(errors.New("busy"))))
			time.Sleep(time.Second)
		}
		assert.Len(w, box.lines, 5)
		assert.Equal(w, box.keys[0], box.keys[4])
		assert.Equal(w, "has notices to send", w.collect(run.CollectRequest{})[1])

		time.Sleep(time.Minute)
		require.NoError(w, w.SendNotices(w.ctx, box.answering(run.ErrUndeliverable)))
		want := run.NoticeStatus{To: "webhook ops", Occasion: "success", State: run.NoticeUndeliverable, Tries: 6, Failure: "refused for good"}
		assert.Equal(w, []run.NoticeStatus{want}, w.await(ref, run.Succeeded).Notices)
		assert.Equal(w, "deleted", w.collect(run.CollectRequest{})[1])
	})
}

func TestANoticeOutlivesTheSenderThatClaimedIt(t *testing.T) {
	inWorld(t, func(w *world) {
		w.daemon(1)
		w.run(notifying(simple(1), "{on: success, webhook: ops}"), run.Succeeded)
		var box mailbox
		require.Error(w, w.dyingAfter(1).SendNotices(w.ctx, box.answering(nil)))
		require.NoError(w, w.SendNotices(w.ctx, box.answering(nil)))
		assert.Len(w, box.lines, 1)
		time.Sleep(30 * time.Second)
		synctest.Wait()
		for range 2 {
			require.NoError(w, w.SendNotices(w.ctx, box.answering(nil)))
		}
		assert.Equal(w, []string{box.keys[0], box.keys[0]}, box.keys)
	})
}
