package rabbitmq

import (
	"context"
	"errors"
	"math/rand/v2"
	"strconv"
	"sync"
	"time"

	"github.com/cenkalti/backoff/v5"
	amqp "github.com/rabbitmq/amqp091-go"

	"github.com/runnel-etl/runnel/internal/endpoint"
	"github.com/runnel-etl/runnel/pkg/queue"
)

const subscriptionLife = 10 * time.Second

var errSubscriptionEnded = errors.New("the broker ended the subscription")

func prepareConsuming(channel *channel) error { return channel.Qos(1, 0, false) }

// Receive implements queue.Queue.
//
// Each call subscribes for one message, and unsubscribes before that message
// can be acked. A lasting subscription would be sent its next message at the
// ack, and hold it for as long as the worker is busy. Polling would add latency.
func (q *Queue) Receive(ctx context.Context) (queue.Delivery, error) {
	pauses := &backoff.ExponentialBackOff{
		InitialInterval: 10 * time.Millisecond, MaxInterval: time.Second, Multiplier: 2, RandomizationFactor: 0.5,
	}
	return backoff.Retry(ctx, func() (queue.Delivery, error) {
		received, err := endpoint.Await(ctx, func() (*delivery, error) { return q.receiveOne(ctx) }, (*delivery).requeue)
		if err == nil {
			return received, nil
		}
		if err = q.classify(ctx, err); !errors.Is(err, queue.ErrUnavailable) {
			err = backoff.Permanent(err)
		}
		return nil, err
	}, backoff.WithBackOff(pauses), backoff.WithMaxElapsedTime(0))
}

// receiveOne subscribes anew from time to time. When a queue is deleted and soon declared again,
// RabbitMQ 3.10 moves a subscription over by itself, where it takes a message and never passes it on.
func (q *Queue) receiveOne(ctx context.Context) (*delivery, error) {
	for {
		channel, err := q.consuming.take()
		if err != nil {
			return nil, err
		}
		// The jitter keeps a daemon's workers from all being away at the same instant.
		subscription, cancel := context.WithTimeout(ctx, q.subscriptionLife+rand.N(q.subscriptionLife))
		message, err := awaitMessage(subscription, channel, q.name)
		cancel()
		if err == nil {
			return &delivery{queue: q, channel: channel, message: message}, nil
		}
		channel.Close() // This requeues a message that was on its way.
		if ctx.Err() != nil || !errors.Is(err, context.DeadlineExceeded) {
			return nil, err
		}
	}
}

func awaitMessage(ctx context.Context, channel *channel, name string) (amqp.Delivery, error) {
	consumer := strconv.FormatUint(rand.Uint64(), 36)
	messages, err := channel.Consume(name, consumer, false, false, false, false, nil)
	if err != nil {
		return amqp.Delivery{}, err
	}
	select {
	case message, open := <-messages:
		if !open {
			return message, errSubscriptionEnded
		}
		// No need to wait: the broker handles a channel's requests in order, so the ack comes after.
		const noWait = true
		return message, channel.Cancel(consumer, noWait)
	case <-ctx.Done():
		return amqp.Delivery{}, ctx.Err()
	}
}

// delivery owns its channel until it is acked.
type delivery struct {
	queue   *Queue
	channel *channel
	message amqp.Delivery

	ack    sync.Once
	ackErr error
}

func (d *delivery) Body() []byte { return d.message.Body }

// Ack may be repeated, though the broker would close the channel on a second one.
func (d *delivery) Ack() error {
	d.ack.Do(func() {
		d.ackErr = d.queue.classify(context.Background(), d.message.Ack(false))
		d.queue.consuming.release(d.channel)
	})
	return d.ackErr
}

func (d *delivery) requeue() { d.channel.Close() }
