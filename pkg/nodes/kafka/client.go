package kafka

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"reflect"
	"strconv"
	"sync"
	"time"

	"github.com/cenkalti/backoff/v5"
	"github.com/hashicorp/golang-lru/v2/expirable"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/sasl"
	"github.com/twmb/franz-go/pkg/sasl/plain"
	"github.com/twmb/franz-go/pkg/sasl/scram"

	"github.com/runnel-etl/runnel/internal/endpoint"
	"github.com/runnel-etl/runnel/pkg/location"
)

const (
	scheme      = "kafka"
	defaultPort = 9092
	// patience is how long one attempt waits for brokers that are away. The engine then makes more attempts.
	patience = 15 * time.Second
	// mostRebuffs is how often in a row a broker that was never read may end a connection before that is put down to the URL.
	mostRebuffs = 4
	// A client is replaced after its lifetime, which picks up renewed certificates.
	mostClients, clientLifetime = 64, 10 * time.Minute
)

// brokers is how to make first contact with a cluster.
type brokers struct {
	endpoint.Endpoint
	secure bool
	login  sasl.Mechanism
}

// parseBrokers reads the URLs of one cluster. Its error holds no secret.
func parseBrokers(urls []string) (b brokers, err error) {
	var hosts []string
	for i, url := range urls {
		parsed, err := endpoint.Parse(url, map[string]int{scheme: defaultPort}, "tls", "sasl")
		if err != nil {
			return b, err
		}
		if len(parsed.Hosts) > 1 {
			return b, errors.New("a URL names one broker; give a list of URLs for several")
		}
		if hosts, parsed.Hosts = append(hosts, parsed.Hosts...), nil; i > 0 && !reflect.DeepEqual(parsed, b.Endpoint) {
			return b, errors.New("the brokers' URLs may differ only in their hosts and ports")
		}
		b.Endpoint = parsed
	}
	if b.Hosts = hosts; b.Path != "" {
		return b, errors.New(`a broker's URL ends with its port and options; name the topic with "topic"`)
	}
	if b.secure, err = strconv.ParseBool(cmp.Or(b.Options.Get("tls"), "false")); err != nil {
		return b, errors.New(`URL option "tls" must be true or false`)
	}
	if !b.secure {
		if _, err := b.TLS(false, "add tls=true"); err != nil {
			return b, err
		}
	}
	b.login, err = loginOf(b.Endpoint)
	return b, err
}

func loginOf(server endpoint.Endpoint) (sasl.Mechanism, error) {
	user, mechanism := server.User.Username(), server.Options.Get("sasl")
	password, _ := server.User.Password()
	switch {
	case server.User == nil && mechanism == "":
		return nil, nil //nolint:nilnil // There is no login.
	case user == "" || password == "":
		return nil, errors.New("a login is kafka://USER:PASSWORD@HOST; write REDACTED for a password that is in the credentials setting")
	case mechanism == "plain":
		return plain.Auth{User: user, Pass: password}.AsMechanism(), nil
	case mechanism == "scram-sha-256":
		return scram.Auth{User: user, Pass: password}.AsSha256Mechanism(), nil
	case mechanism == "scram-sha-512":
		return scram.Auth{User: user, Pass: password}.AsSha512Mechanism(), nil
	}
	return nil, errors.New(`a login needs the URL option "sasl": plain, scram-sha-256 or scram-sha-512`)
}

// newClient returns a client that repeats nothing itself, and that reaches no broker which files does not allow.
func (b brokers) newClient(files *location.Files) (*kgo.Client, error) {
	config, err := b.TLS(b.secure, "")
	if err != nil {
		return nil, err
	}
	dialer := &net.Dialer{Timeout: 5 * time.Second}
	dial := dialer.DialContext
	if b.secure {
		dial = (&tls.Dialer{NetDialer: dialer, Config: config}).DialContext
	}
	options := []kgo.Opt{
		kgo.SeedBrokers(b.Hosts...), kgo.ClientID("runnel"), kgo.RequestRetries(0), kgo.DisableClientMetrics(),
		kgo.Dialer(func(ctx context.Context, network, host string) (net.Conn, error) {
			// A cluster names its other brokers itself.
			if err := files.Allows(scheme+"://"+host, false); err != nil {
				return nil, err
			}
			return dial(ctx, network, host)
		}),
	}
	if b.login != nil {
		options = append(options, kgo.SASL(b.login))
	}
	return kgo.NewClient(options...)
}

// clients keeps connections open between batches and runs. A client holds no
// place in any topic, so it is shared by all with the same URLs, secrets and limits.
var clients = sync.OnceValue(func() *expirable.LRU[string, *kgo.Client] {
	return expirable.NewLRU(mostClients, func(_ string, client *kgo.Client) { go client.Close() }, clientLifetime)
})

// connecting keeps two batches from each making a client.
var connecting sync.Mutex

// cluster is one caller's way to the brokers.
type cluster struct {
	brokers
	files *location.Files
	// name is for messages, and key, which has secrets, for clients.
	name, key string
	// waiting, unless nil, hears of each failure that will be tried again.
	waiting func(error)
	// untried is set if no run has shown yet that the URLs are right.
	untried bool
}

func reach(files *location.Files, urls []string) (*cluster, error) {
	restored := make([]string, len(urls))
	for i, url := range urls {
		server, _, err := files.Database(url)
		if err != nil {
			return nil, err
		}
		restored[i] = server.String()
	}
	parsed, err := parseBrokers(restored)
	if err != nil {
		return nil, err
	}
	key := fmt.Sprintf("%q %q", restored, files.AllowedHosts())
	return &cluster{brokers: parsed, files: files, name: scheme + "://" + parsed.Hosts[0], key: key}, nil
}

func (c *cluster) client() (*kgo.Client, error) {
	connecting.Lock()
	defer connecting.Unlock()
	client, found := clients().Get(c.key)
	if found {
		return client, nil
	}
	clients().Remove(c.key) // One that has expired is closed only by leaving.
	client, err := c.newClient(c.files)
	if err != nil {
		return nil, refusal{err}
	}
	clients().Add(c.key, client)
	return client, nil
}

// refusal is a failure that waiting will not mend.
type refusal struct{ error }

func (r refusal) Unwrap() error { return r.error }

func refuse(format string, args ...any) error { return refusal{fmt.Errorf(format, args...)} }

func lasts(err error) bool {
	if answer, is := errors.AsType[*kerr.Error](err); is && !answer.Retriable {
		// A broker with an older epoch, or one that cannot say what is wrong, is soon replaced.
		return answer != kerr.FencedLeaderEpoch && answer != kerr.UnknownServerError
	}
	return errors.As(err, new(refusal)) || errors.Is(err, location.ErrConfined) || endpoint.IsTLSRefusal(err)
}

// isRebuff reports whether a broker took a connection and then spoke no Kafka. That is all that it does
// about a wrong TLS setting or a missing login, but so may a proxy whose broker is away.
func isRebuff(err error) bool {
	if failed, is := errors.AsType[*net.OpError](err); is && failed.Op == "dial" {
		return false
	}
	return err != nil && !errors.As(err, new(*kerr.Error)) && !errors.Is(err, errNoAnswer) && !errors.Is(err, context.DeadlineExceeded)
}

// do calls try until it succeeds, fails for good, or patience runs out, which is an outage for the engine.
func (c *cluster) do(ctx context.Context, try func(*kgo.Client) error) error {
	delays := backoff.NewExponentialBackOff()
	delays.InitialInterval, delays.MaxInterval = 50*time.Millisecond, time.Second
	var last error
	rebuffs := 0
	_, _ = backoff.Retry(ctx, func() (none struct{}, _ error) {
		var client *kgo.Client
		if client, last = c.client(); last == nil {
			last = try(client)
		}
		if rebuffs++; !c.untried || !isRebuff(last) {
			rebuffs = 0
		} else if rebuffs == mostRebuffs {
			last = refusal{last}
		}
		if last == nil || lasts(last) {
			return none, nil
		}
		if c.waiting != nil {
			c.waiting(last)
		}
		return none, last
	}, backoff.WithBackOff(delays), backoff.WithMaxElapsedTime(patience))
	switch {
	case last == nil:
		return nil
	case ctx.Err() != nil:
		return ctx.Err()
	case lasts(last):
		return fmt.Errorf("%s: %w", c.name, last)
	}
	// The cause's identity is hidden, lest a broker's timeout pass for the store's.
	return fmt.Errorf("%s: %w: %s", c.name, location.ErrUnavailable, last.Error())
}
