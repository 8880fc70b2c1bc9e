// Package memory is the in-process queue: unbounded, first in first out, and
// gone with its process. Other processes find the work through the store.
package memory

import (
	"bytes"
	"context"
	"sync"

	"github.com/runnel-etl/runnel/pkg/queue"
)

// Queue is an in-process queue.Queue.
type Queue struct {
	mutex     sync.Mutex
	changed   *sync.Cond
	messages  [][]byte
	receivers int
	closed    bool
}

// New returns an empty queue.
func New() *Queue {
	q := &Queue{}
	q.changed = sync.NewCond(&q.mutex)
	return q
}

// Publish implements queue.Queue. It never waits.
func (q *Queue) Publish(ctx context.Context, messages ...[]byte) error {
	q.mutex.Lock()
	defer q.mutex.Unlock()
	if err := q.refusal(ctx); err != nil {
		return err
	}
	for _, message := range messages {
		q.messages = append(q.messages, bytes.Clone(message))
	}
	q.changed.Broadcast()
	return nil
}

// Receive implements queue.Queue.
func (q *Queue) Receive(ctx context.Context) (queue.Delivery, error) {
	defer context.AfterFunc(ctx, q.wake)()
	q.mutex.Lock()
	defer q.mutex.Unlock()
	for {
		if err := q.refusal(ctx); err != nil {
			return nil, err
		}
		if len(q.messages) > 0 {
			message := q.messages[0]
			q.messages = q.messages[1:]
			return delivery(message), nil
		}
		q.receivers++
		q.changed.Wait()
		q.receivers--
	}
}

// Depth implements queue.Queue.
func (q *Queue) Depth(ctx context.Context) (queue.Depth, error) {
	q.mutex.Lock()
	defer q.mutex.Unlock()
	return queue.Depth{Ready: len(q.messages), Receivers: q.receivers}, q.refusal(ctx)
}

// Close ends every waiting Receive.
func (q *Queue) Close() error {
	q.mutex.Lock()
	defer q.mutex.Unlock()
	q.closed = true
	q.changed.Broadcast()
	return nil
}

// wake takes the lock so that it cannot slip between a receiver's check and its wait.
func (q *Queue) wake() {
	q.mutex.Lock()
	defer q.mutex.Unlock()
	q.changed.Broadcast()
}

func (q *Queue) refusal(ctx context.Context) error {
	if q.closed {
		return queue.ErrClosed
	}
	return ctx.Err()
}

type delivery []byte

func (d delivery) Body() []byte { return d }
func (d delivery) Ack() error   { return nil }
