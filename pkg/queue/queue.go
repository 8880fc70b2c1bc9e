// Package queue defines the queue that carries batch messages to daemons.
//
// A message is a hint that holds ids only. It may be lost, late or repeated:
// that costs time, never a result. Every back end passes the suite in queuetest.
package queue

import (
	"context"
	"errors"
)

var (
	// ErrUnavailable marks a failure that may pass, such as a lost connection.
	ErrUnavailable = errors.New("queue unavailable")
	// ErrClosed is returned by calls made after Close.
	ErrClosed = errors.New("queue closed")
)

// Queue is a back end. It is safe for concurrent use.
type Queue interface {
	// Publish returns once the queue has accepted every message.
	Publish(ctx context.Context, messages ...[]byte) error
	// Receive waits for a message, through outages, until ctx ends. Messages go
	// only to callers that are waiting, so a busy daemon never keeps work from an idle one.
	Receive(ctx context.Context) (Delivery, error)
	// Depth reports how much is waiting and who is listening.
	Depth(ctx context.Context) (Depth, error)
	Close() error
}

// Delivery is a received message.
type Delivery interface {
	Body() []byte
	// Ack removes the message from the queue. Without it, a durable queue
	// delivers the message again once its receiver has closed or died.
	Ack() error
}

// Depth is a snapshot of a queue.
type Depth struct {
	// Ready counts the messages that nobody has received.
	Ready int
	// Receivers is above zero if some process is waiting in Receive.
	Receivers int
}
