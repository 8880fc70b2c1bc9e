package rabbitmq

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/url"
	"sync/atomic"
	"time"

	amqp "github.com/rabbitmq/amqp091-go"

	"github.com/runnel-etl/runnel/internal/endpoint"
)

const (
	dialTimeout       = 10 * time.Second
	heartbeatInterval = 10 * time.Second
	maxQueueNameBytes = 255
)

// broker is what a queue's URL says.
type broker struct {
	hosts        []string
	user         *url.Userinfo
	tls          *tls.Config
	vhost, queue string
}

func parseBroker(address string) (broker, error) {
	parsed, err := endpoint.Parse(address, map[string]int{"amqp": 5672, "amqps": 5671}, "queue")
	if err != nil {
		return broker{}, err
	}
	b := broker{
		hosts: parsed.Hosts,
		user:  cmp.Or(parsed.User, url.UserPassword("guest", "guest")),
		vhost: cmp.Or(parsed.Path, "/"),
		queue: cmp.Or(parsed.Options.Get("queue"), "runnel"),
	}
	if len(b.queue) > maxQueueNameBytes {
		return broker{}, fmt.Errorf("a queue's name may have at most %d bytes", maxQueueNameBytes)
	}
	b.tls, err = parsed.TLS(parsed.Scheme == "amqps", "use amqps://")
	return b, err
}

// connection keeps its socket, since closing that is the one sure way to free a blocked call.
type connection struct {
	*amqp.Connection
	socket net.Conn
}

// dial tries each host in turn.
func (b broker) dial(ctx context.Context) (connected *connection, err error) {
	for _, host := range b.hosts {
		if connected, err = b.dialHost(ctx, host); err == nil {
			break
		}
	}
	return connected, err
}

func (b broker) dialHost(ctx context.Context, host string) (*connection, error) {
	ctx, cancel := context.WithTimeout(ctx, dialTimeout)
	defer cancel()
	socket, err := new(net.Dialer).DialContext(ctx, "tcp", host)
	if err != nil {
		return nil, err
	}
	defer context.AfterFunc(ctx, func() { socket.Close() })()
	opened, err := b.handshake(socket, host)
	if err != nil {
		socket.Close()
		return nil, cmp.Or(ctx.Err(), err)
	}
	return &connection{Connection: opened, socket: socket}, nil
}

// handshake leaves the driver's own recovery off: with it, a stale ack can settle another message.
func (b broker) handshake(socket net.Conn, host string) (*amqp.Connection, error) {
	if b.tls != nil {
		config := b.tls.Clone()
		name, _, _ := net.SplitHostPort(host)
		config.ServerName = cmp.Or(config.ServerName, name)
		socket = tls.Client(socket, config)
	}
	watched := &watchedSocket{Conn: socket}
	password, _ := b.user.Password()
	opened, err := amqp.Open(watched, amqp.Config{
		SASL:      []amqp.Authentication{&amqp.PlainAuth{Username: b.user.Username(), Password: password}},
		Vhost:     b.vhost,
		Heartbeat: heartbeatInterval,
		Locale:    "en_US",
	})
	if refusal := watched.refusal.Load(); err != nil && refusal != nil {
		return nil, refusal
	}
	if failure, is := errors.AsType[*amqp.Error](err); is && failure.Code == amqp.FrameError {
		err = fmt.Errorf("the server did not answer as RabbitMQ does; if it is up, check the port, and whether it needs amqps://: %w", err)
	}
	return opened, err
}

// watchedSocket catches a TLS refusal, before the driver flattens it to text.
type watchedSocket struct {
	net.Conn
	refusal atomic.Pointer[tlsRefusal]
}

func (w *watchedSocket) Read(buffer []byte) (int, error)  { return w.watch(w.Conn.Read(buffer)) }
func (w *watchedSocket) Write(buffer []byte) (int, error) { return w.watch(w.Conn.Write(buffer)) }

func (w *watchedSocket) watch(count int, err error) (int, error) {
	if err != nil && endpoint.IsTLSRefusal(err) {
		w.refusal.Store(&tlsRefusal{err})
	}
	return count, err
}

// loginRefusal returns a permanent error if err says that the broker turned us
// away, or else nil. Only Open asks: the driver reports a broker that stops in
// the middle of a handshake the same way, and a daemon must outlast that.
func loginRefusal(err error) error {
	var refusal *tlsRefusal
	var reply *amqp.Error
	switch {
	case errors.Is(err, amqp.ErrCredentials):
		return errors.New("the broker refused the user name or password")
	case errors.As(err, &reply) && reply.Code == amqp.NotAllowed:
		return fmt.Errorf("the broker refused the virtual host: %w", reply)
	case errors.As(err, &refusal):
		return refusal
	default:
		return nil
	}
}

type tlsRefusal struct{ cause error }

func (t *tlsRefusal) Error() string { return "TLS was refused: " + t.cause.Error() }
func (t *tlsRefusal) Unwrap() error { return t.cause }
