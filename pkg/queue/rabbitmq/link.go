package rabbitmq

import (
	"context"
	"fmt"
	"sync"
	"time"

	"github.com/cenkalti/backoff/v5"
	amqp "github.com/rabbitmq/amqp091-go"
)

const closeTimeout = time.Second

// link is a connection that is dialled whenever it is needed, and lends each
// of its channels to one caller at a time.
type link struct {
	life    context.Context
	broker  broker
	prepare func(*channel) error

	dialling   sync.Mutex
	connection *connection

	lending sync.Mutex
	idle    []*channel
}

type channel struct {
	*amqp.Channel
	connection *connection
	// returned receives the messages that a publishing channel could not route.
	returned chan amqp.Return
}

// take lends a channel. A new one declares the queue first.
func (l *link) take() (*channel, error) {
	if err := l.life.Err(); err != nil {
		return nil, err
	}
	if idle := l.takeIdle(); idle != nil {
		return idle, nil
	}
	return l.open()
}

func (l *link) takeIdle() *channel {
	l.lending.Lock()
	defer l.lending.Unlock()
	for len(l.idle) > 0 {
		last := l.idle[len(l.idle)-1]
		l.idle = l.idle[:len(l.idle)-1]
		if !last.IsClosed() {
			return last
		}
	}
	return nil
}

// release takes back a channel with nothing outstanding on it.
func (l *link) release(channel *channel) {
	l.lending.Lock()
	defer l.lending.Unlock()
	l.idle = append(l.idle, channel)
}

// open waits out the moment in which a queue that someone else is declaring is reported as not found.
func (l *link) open() (*channel, error) {
	return backoff.Retry(l.life, func() (*channel, error) {
		opened, err := l.openOnce()
		if !hasCode(err, amqp.NotFound) {
			err = backoff.Permanent(err)
		}
		return opened, err
	}, backoff.WithBackOff(backoff.NewConstantBackOff(20*time.Millisecond)), backoff.WithMaxElapsedTime(2*time.Second))
}

func (l *link) openOnce() (*channel, error) {
	connection, err := l.connect()
	if err != nil {
		return nil, err
	}
	opened := &channel{connection: connection}
	err = connection.within(dialTimeout, func() (err error) {
		if opened.Channel, err = connection.Channel(); err != nil {
			return err
		}
		if _, err = declare(opened, l.broker.queue); err != nil {
			return err // The broker has closed the channel.
		}
		return l.prepare(opened)
	})
	return opened, err
}

func (l *link) connect() (*connection, error) {
	l.dialling.Lock()
	defer l.dialling.Unlock()
	if l.connection == nil || l.connection.IsClosed() {
		connection, err := l.broker.dial(l.life)
		if err != nil {
			return nil, err
		}
		l.connection = connection
	}
	return l.connection, nil
}

// close must follow the end of life, which cuts short any dial.
func (l *link) close() {
	l.dialling.Lock()
	defer l.dialling.Unlock()
	if l.connection != nil {
		// An orderly close flushes the last acks. If it fails, their messages come again.
		_ = l.connection.within(closeTimeout, l.connection.Close)
	}
}

// within runs calls on the connection, and cuts it if they take too long. The
// driver has no timeouts, and a blocked broker goes on sending heartbeats.
func (c *connection) within(limit time.Duration, calls func() error) error {
	watchdog := time.AfterFunc(limit, func() { c.socket.Close() })
	err := calls()
	if !watchdog.Stop() {
		return fmt.Errorf("the broker did not answer for %v; it may be short of memory or disk", limit)
	}
	return err
}
