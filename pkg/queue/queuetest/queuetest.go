// Package queuetest is the conformance suite that every queue back end passes.
package queuetest

import (
	"context"
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"github.com/runnel-etl/runnel/pkg/queue"
)

// patience bounds a wait for something that must happen.
const patience = 30 * time.Second

// Factory makes an empty queue and returns two handles on it, as two processes would hold.
type Factory func(t *testing.T) (first, second queue.Queue)

// Run tests a back end.
func Run(t *testing.T, factory Factory) {
	for _, test := range []struct {
		name string
		run  func(t *testing.T, first, second queue.Queue)
	}{
		{"messages arrive intact and in order", inOrder},
		{"many receivers get each message once", manyReceivers},
		{"a busy process holds nothing back", busyProcess},
		{"receivers that give up lose nothing", impatientReceivers},
		{"depth counts waiting receivers", waitingReceivers},
		{"close ends every call", closing},
	} {
		t.Run(test.name, func(t *testing.T) {
			first, second := factory(t)
			test.run(t, first, second)
		})
	}
}

// Take receives and acks a message that must come.
func Take(t testing.TB, q queue.Queue) string {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	defer cancel()
	delivery, err := q.Receive(ctx)
	require.NoError(t, err)
	require.NoError(t, delivery.Ack())
	return string(delivery.Body())
}

// AwaitDepth waits until a queue has the given depth.
func AwaitDepth(t testing.TB, q queue.Queue, want queue.Depth) {
	t.Helper()
	require.EventuallyWithT(t, func(c *assert.CollectT) {
		depth, err := q.Depth(t.Context())
		assert.NoError(c, err)
		assert.Equal(c, want, depth)
	}, patience, 2*time.Millisecond)
}

// StartReceiving returns once a Receive is waiting. The channel gives its
// error or, after the ack, its message as a string.
func StartReceiving(ctx context.Context, t testing.TB, q queue.Queue) <-chan any {
	outcome := make(chan any, 1)
	go func() {
		ctx, cancel := context.WithTimeout(ctx, patience)
		defer cancel()
		delivery, err := q.Receive(ctx)
		if err == nil {
			err = delivery.Ack()
		}
		if err != nil {
			outcome <- err
			return
		}
		outcome <- string(delivery.Body())
	}()
	AwaitDepth(t, q, queue.Depth{Receivers: 1})
	return outcome
}

// publishNumbers publishes count distinct messages and returns them.
func publishNumbers(t *testing.T, q queue.Queue, count int) []string {
	texts, messages := make([]string, count), make([][]byte, count)
	for i := range count {
		texts[i] = strconv.Itoa(i)
		messages[i] = []byte(texts[i])
	}
	require.NoError(t, q.Publish(t.Context(), messages...))
	return texts
}

func inOrder(t *testing.T, first, second queue.Queue) {
	reused := []byte("\x00\xff binary")
	require.NoError(t, first.Publish(t.Context()))
	require.NoError(t, first.Publish(t.Context(), reused, []byte("two")))
	clear(reused)
	require.NoError(t, first.Publish(t.Context(), nil))
	AwaitDepth(t, first, queue.Depth{Ready: 3})
	for _, want := range []string{"\x00\xff binary", "two", ""} {
		assert.Equal(t, want, Take(t, second))
	}
	AwaitDepth(t, first, queue.Depth{})
}

func manyReceivers(t *testing.T, first, second queue.Queue) {
	want := publishNumbers(t, first, 300)
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	defer cancel()
	got := make([]string, len(want))
	var receivers errgroup.Group
	receivers.SetLimit(8)
	for i := range got {
		receivers.Go(func() error {
			delivery, err := []queue.Queue{first, second}[i%2].Receive(ctx)
			if err != nil {
				return err
			}
			got[i] = string(delivery.Body())
			return delivery.Ack()
		})
	}
	require.NoError(t, receivers.Wait())
	assert.ElementsMatch(t, want, got)
	AwaitDepth(t, first, queue.Depth{})
}

func busyProcess(t *testing.T, busy, idle queue.Queue) {
	want := publishNumbers(t, idle, 5)
	assert.Equal(t, want[0], Take(t, busy))
	AwaitDepth(t, idle, queue.Depth{Ready: 4})
	for _, message := range want[1:] {
		assert.Equal(t, message, Take(t, idle))
	}
}

func impatientReceivers(t *testing.T, impatient, patient queue.Queue) {
	want := publishNumbers(t, patient, 40)
	var got []string
	for i := range want {
		ctx, cancel := context.WithTimeout(t.Context(), time.Duration(i)*50*time.Microsecond)
		if delivery, err := impatient.Receive(ctx); err == nil {
			require.NoError(t, delivery.Ack())
			got = append(got, string(delivery.Body()))
		} else {
			require.ErrorIs(t, err, context.DeadlineExceeded)
		}
		cancel()
	}
	for len(got) < len(want) {
		got = append(got, Take(t, patient))
	}
	assert.ElementsMatch(t, want, got)
}

func waitingReceivers(t *testing.T, first, second queue.Queue) {
	outcome := StartReceiving(t.Context(), t, second)
	AwaitDepth(t, first, queue.Depth{Receivers: 1})
	require.NoError(t, first.Publish(t.Context(), []byte("wake")))
	assert.Equal(t, "wake", <-outcome)

	ctx, cancel := context.WithCancel(t.Context())
	outcome = StartReceiving(ctx, t, second)
	cancel()
	assert.Equal(t, context.Canceled, <-outcome)
	AwaitDepth(t, first, queue.Depth{})
}

func closing(t *testing.T, q, _ queue.Queue) {
	outcome := StartReceiving(t.Context(), t, q)
	require.NoError(t, q.Close())
	assert.Equal(t, queue.ErrClosed, <-outcome)
	assert.ErrorIs(t, q.Publish(t.Context(), []byte("late")), queue.ErrClosed)
	_, err := q.Receive(t.Context())
	assert.ErrorIs(t, err, queue.ErrClosed)
	_, err = q.Depth(t.Context())
	assert.ErrorIs(t, err, queue.ErrClosed)
	assert.NoError(t, q.Close())
}
