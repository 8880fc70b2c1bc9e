package rabbitmq

import (
	"context"
	"crypto/rand"
	"net/url"
	"path/filepath"
	"testing"
	"time"

	amqp "github.com/rabbitmq/amqp091-go"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"github.com/runnel-etl/runnel/pkg/queue"
	"github.com/runnel-etl/runnel/pkg/queue/queuetest"
	"github.com/runnel-etl/runnel/test/testenv"
)

// newAddress returns the URL of a queue that is deleted after the test.
func newAddress(t testing.TB) *url.URL {
	address, err := url.Parse(testenv.Require(t, "RUNNEL_TEST_QUEUE"))
	require.NoError(t, err)
	address.RawQuery = "queue=test-" + rand.Text()
	original := *address
	t.Cleanup(func() { deleteQueue(t, &original) })
	return address
}

func adminChannel(t testing.TB, address *url.URL, use func(channel *amqp.Channel, name string) error) {
	broker, err := parseBroker(address.String())
	require.NoError(t, err)
	connection, err := broker.dial(context.Background())
	require.NoError(t, err)
	defer connection.Close()
	channel, err := connection.Channel()
	require.NoError(t, err)
	require.NoError(t, use(channel, broker.queue))
}

func deleteQueue(t testing.TB, address *url.URL) {
	adminChannel(t, address, func(channel *amqp.Channel, name string) error {
		_, err := channel.QueueDelete(name, false, false, false)
		return err
	})
}

func mustOpen(t testing.TB, address *url.URL) *Queue {
	opened, err := Open(t.Context(), address.String())
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, opened.Close()) })
	return opened
}

func assertRefused(t *testing.T, address *url.URL, message string) {
	t.Helper()
	_, err := Open(t.Context(), address.String())
	require.ErrorContains(t, err, message)
	assert.NotErrorIs(t, err, queue.ErrUnavailable)
	assert.NotContains(t, err.Error(), "hunter2")
}

func TestConformance(t *testing.T) {
	testenv.Require(t, "RUNNEL_TEST_QUEUE")
	queuetest.Run(t, func(t *testing.T) (first, second queue.Queue) {
		address := newAddress(t)
		return mustOpen(t, address), mustOpen(t, address)
	})
}

func TestProcessesRaceToDeclare(t *testing.T) {
	address := newAddress(t)
	var racers errgroup.Group
	for range 6 {
		racers.Go(func() error {
			q, err := Open(t.Context(), address.String())
			if err != nil {
				return err
			}
			defer q.Close()
			return q.Publish(t.Context(), []byte("hello"))
		})
	}
	require.NoError(t, racers.Wait())
	queuetest.AwaitDepth(t, mustOpen(t, address), queue.Depth{Ready: 6})
}

func TestOnlyUnackedMessagesComeAgain(t *testing.T) {
	address := newAddress(t)
	q := mustOpen(t, address)
	require.NoError(t, q.Publish(t.Context(), []byte("acked"), []byte("dropped")))
	assert.Equal(t, "acked", queuetest.Take(t, q))
	for range 25 { // More than RabbitMQ 4 allows by default.
		ctx, cancel := context.WithTimeout(t.Context(), 30*time.Second)
		delivery, err := q.Receive(ctx)
		cancel()
		require.NoError(t, err)
		require.Equal(t, "dropped", string(delivery.Body()))
		require.NoError(t, q.Close())
		require.ErrorIs(t, delivery.Ack(), queue.ErrClosed)
		q = mustOpen(t, address)
	}
}

func TestDeletedQueueIsDeclaredAgain(t *testing.T) {
	address := newAddress(t)
	q := mustOpen(t, address)
	q.subscriptionLife = 200 * time.Millisecond
	require.NoError(t, q.Publish(t.Context(), []byte("lost")))
	deleteQueue(t, address)
	require.NoError(t, q.Publish(t.Context(), []byte("for the publisher")))
	assert.Equal(t, "for the publisher", queuetest.Take(t, q))

	outcome := queuetest.StartReceiving(t.Context(), t, q)
	deleteQueue(t, address)
	queuetest.AwaitDepth(t, q, queue.Depth{Receivers: 1})
	require.NoError(t, q.Publish(t.Context(), []byte("for the receiver")))
	assert.Equal(t, "for the receiver", <-outcome)
}

func TestReceiveOutlastsAnOutage(t *testing.T) {
	address := newAddress(t)
	direct, network := mustOpen(t, address), startProxy(t, address)
	q := mustOpen(t, address)
	outcome := queuetest.StartReceiving(t.Context(), t, q)

	network.set(cut)
	assert.ErrorIs(t, q.Publish(t.Context(), []byte("lost")), queue.ErrUnavailable)
	queuetest.AwaitDepth(t, direct, queue.Depth{})
	network.set(passing)
	require.NoError(t, q.Publish(t.Context(), []byte("after")))
	assert.Equal(t, "after", <-outcome)
}

func TestPublishGivesUpOnASilentBroker(t *testing.T) {
	address := newAddress(t)
	network := startProxy(t, address)
	q := mustOpen(t, address)
	require.NoError(t, q.Publish(t.Context(), []byte("before")))

	network.set(silent)
	q.publishTimeout = 50 * time.Millisecond
	err := q.Publish(t.Context(), []byte("lost"))
	assert.ErrorIs(t, err, queue.ErrUnavailable)
	assert.ErrorContains(t, err, "did not answer")
	ctx, cancel := context.WithTimeout(t.Context(), 10*time.Millisecond)
	defer cancel()
	_, err = q.Depth(ctx)
	assert.ErrorIs(t, err, context.DeadlineExceeded)

	network.set(passing)
	q.publishTimeout = publishTimeout
	assert.NoError(t, q.Publish(t.Context(), []byte("after")))
}

func TestRefusalsArePermanent(t *testing.T) {
	address := newAddress(t)
	wrong := *address
	wrong.User = url.UserPassword("guest", "hunter2")
	assertRefused(t, &wrong, "refused the user name or password")
	assertRefused(t, address.JoinPath("absent"), "virtual host")

	adminChannel(t, address, func(channel *amqp.Channel, name string) error {
		_, err := channel.QueueDeclare(name, true, false, false, false, amqp.Table{"x-queue-type": "classic"})
		return err
	})
	assertRefused(t, address, "inequivalent arg")
}

func TestTLS(t *testing.T) {
	plain, folder := newAddress(t), testenv.Require(t, "RUNNEL_TEST_CERTIFICATES")
	address, err := url.Parse(testenv.Require(t, "RUNNEL_TEST_QUEUE_TLS"))
	require.NoError(t, err)
	options := plain.Query()
	with := func(name, value string) *url.URL {
		options.Set(name, value)
		address.RawQuery = options.Encode()
		return address
	}
	assertRefused(t, address, "failed to verify certificate")
	assertRefused(t, with("ca_file", filepath.Join(folder, "ca.pem")), "TLS was refused")
	with("cert_file", filepath.Join(folder, "client.pem"))
	q := mustOpen(t, with("key_file", filepath.Join(folder, "client.key")))
	require.NoError(t, q.Publish(t.Context(), []byte("secret")))
	assert.Equal(t, "secret", queuetest.Take(t, q))
	assertRefused(t, with("server_name", "other.invalid"), "not other.invalid")
}

func BenchmarkPublishReceiveAck(b *testing.B) {
	q := mustOpen(b, newAddress(b))
	for b.Loop() {
		require.NoError(b, q.Publish(b.Context(), []byte("message")))
		queuetest.Take(b, q)
	}
}
