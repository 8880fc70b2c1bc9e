// Package rabbitmq carries messages on a durable RabbitMQ quorum queue.
//
// Publish returns once the broker has confirmed every message. Lost connections
// are dialled again, and a deleted queue is declared again, on the next use.
// Publishing has a connection of its own, because a broker short of memory or
// disk stops reading from a connection that publishes, acks included.
package rabbitmq

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	amqp "github.com/rabbitmq/amqp091-go"

	"github.com/runnel-etl/runnel/internal/endpoint"
	"github.com/runnel-etl/runnel/pkg/queue"
)

// Queue is a queue.Queue on RabbitMQ.
type Queue struct {
	name                  string
	publishing, consuming *link
	publishTimeout        time.Duration
	subscriptionLife      time.Duration
	// life ends with Close.
	life context.Context
	end  context.CancelFunc
}

// Open connects to amqp[s]://[user:password@]host[:port][,host…][/vhost][?options] and declares the queue.
func Open(ctx context.Context, url string) (*Queue, error) {
	opened, err := open(ctx, url)
	if err != nil {
		return nil, fmt.Errorf("queue %s: %w", endpoint.Redact(url), err)
	}
	return opened, nil
}

func open(ctx context.Context, url string) (*Queue, error) {
	broker, err := parseBroker(url)
	if err != nil {
		return nil, endpoint.AddressError{Cause: err}
	}
	q := &Queue{name: broker.queue, publishTimeout: publishTimeout, subscriptionLife: subscriptionLife}
	q.life, q.end = context.WithCancel(context.Background())
	q.publishing = &link{life: q.life, broker: broker, prepare: preparePublishing}
	q.consuming = &link{life: q.life, broker: broker, prepare: prepareConsuming}
	if _, err = q.Depth(ctx); err == nil {
		return q, nil
	}
	_ = q.Close() // The failure to open is the one to report.
	return nil, cmp.Or(loginRefusal(err), err)
}

// Depth implements queue.Queue.
func (q *Queue) Depth(ctx context.Context) (queue.Depth, error) {
	depth, err := endpoint.Await(ctx, func() (queue.Depth, error) {
		channel, err := q.consuming.take()
		if err != nil {
			return queue.Depth{}, err
		}
		defer q.consuming.release(channel)
		state, err := declare(channel, q.name)
		return queue.Depth{Ready: state.Messages, Receivers: state.Consumers}, err
	}, nil)
	return depth, q.classify(ctx, err)
}

// Close ends every waiting call. The broker requeues the messages that were not acked.
func (q *Queue) Close() error {
	q.end()
	q.consuming.close()
	q.publishing.close()
	return nil
}

// declare's arguments can never change: a broker refuses any that differ from an existing queue's.
func declare(channel *channel, name string) (amqp.Queue, error) {
	return channel.QueueDeclare(name, true, false, false, false, amqp.Table{
		"x-queue-type": "quorum",
		// RabbitMQ 4 drops a message after 20 deliveries, and 3.10 takes its "unlimited", -1, for none.
		"x-delivery-limit": int32(1_000_000),
	})
}

// classify turns a driver's error into one of the queue's.
func (q *Queue) classify(ctx context.Context, err error) error {
	switch {
	case err == nil:
		return nil
	case q.life.Err() != nil:
		return queue.ErrClosed
	case ctx.Err() != nil:
		return ctx.Err()
	case hasCode(err, amqp.AccessRefused, amqp.PreconditionFailed):
		return fmt.Errorf("rabbitmq: %w", err)
	default:
		return fmt.Errorf("%w: %w", queue.ErrUnavailable, err)
	}
}

// hasCode reports whether the broker itself replied with one of the codes.
func hasCode(err error, codes ...int) bool {
	var reply *amqp.Error
	return errors.As(err, &reply) && reply.Server && slices.Contains(codes, reply.Code)
}
