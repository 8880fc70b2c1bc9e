package rabbitmq

import (
	"bytes"
	"context"
	"errors"
	"slices"
	"time"

	amqp "github.com/rabbitmq/amqp091-go"

	"github.com/runnel-etl/runnel/internal/endpoint"
)

const (
	publishTimeout = 10 * time.Second
	// maxUnconfirmed is also the room for returned messages, which the driver drops if there is none.
	maxUnconfirmed = 256
)

var errNotAccepted = errors.New("the broker did not accept a message")

func preparePublishing(channel *channel) error {
	channel.returned = channel.NotifyReturn(make(chan amqp.Return, maxUnconfirmed))
	return channel.Confirm(false)
}

// Publish implements queue.Queue.
func (q *Queue) Publish(ctx context.Context, messages ...[]byte) error {
	// Sending may outlast this call, if its context ends.
	copies := make([][]byte, len(messages))
	for i, message := range messages {
		copies[i] = bytes.Clone(message)
	}
	for group := range slices.Chunk(copies, maxUnconfirmed) {
		_, err := endpoint.Await(ctx, func() (struct{}, error) {
			err := q.publishOn(q.publishing.take, group)
			if errors.Is(err, errNotAccepted) {
				// The queue may have been deleted, and a new channel declares it.
				err = q.publishOn(q.publishing.open, group)
			}
			return struct{}{}, err
		}, nil)
		if err != nil {
			return q.classify(ctx, err)
		}
	}
	return nil
}

func (q *Queue) publishOn(source func() (*channel, error), messages [][]byte) error {
	channel, err := source()
	if err != nil {
		return err
	}
	return channel.connection.within(q.publishTimeout, func() error {
		if err := send(channel, q.name, messages); err != nil {
			channel.Close()
			return err
		}
		q.publishing.release(channel)
		return nil
	})
}

func send(channel *channel, name string, messages [][]byte) (err error) {
	const mandatory, immediate = true, false
	confirmations := make([]*amqp.DeferredConfirmation, len(messages))
	for i, message := range messages {
		publishing := amqp.Publishing{DeliveryMode: amqp.Persistent, Body: message}
		if confirmations[i], err = channel.PublishWithDeferredConfirm("", name, mandatory, immediate, publishing); err != nil {
			return err
		}
	}
	for _, confirmation := range confirmations {
		if !confirmation.Wait() {
			if channel.IsClosed() {
				return amqp.ErrClosed
			}
			return errNotAccepted
		}
	}
	// A message that reached no queue is confirmed too, but its return comes first.
	if len(channel.returned) > 0 {
		return errNotAccepted
	}
	return nil
}
