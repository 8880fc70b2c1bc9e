package cassandra

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"log"
	"maps"
	"net"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/gocql/gocql"

	"github.com/dustin/go-humanize/english"
	"github.com/runnel-etl/runnel/internal/endpoint"
	"github.com/runnel-etl/runnel/pkg/store"
)

var errNoCredentials = errors.New("the server requires a user name and password: put USER:PASSWORD@ before the first host")

func connect(s settings, nodes *topology) (*gocql.Session, error) {
	refusals := &refusalObserver{}
	cluster := newCluster(s)
	cluster.HostFilter = nodes
	cluster.ConnectObserver = refusals
	session, err := cluster.CreateSession()
	if mistake := nodes.checkDatacenter(s.datacenter); mistake != nil {
		if err == nil {
			session.Close()
		}
		return nil, mistake
	}
	if err != nil {
		return nil, refusals.explain(err, s.tls)
	}
	return session, nil
}

// newCluster sets no retry policy, since gocql's would repeat transactions too,
// and no keyspace, which may not exist yet and whose schema gocql would load.
func newCluster(s settings) *gocql.ClusterConfig {
	cluster := gocql.NewCluster(s.hosts...)
	_, port, _ := net.SplitHostPort(s.hosts[0])
	cluster.Port, _ = strconv.Atoi(port) // For the nodes that the URL does not list.
	cluster.ProtoVersion = 4
	cluster.Consistency = gocql.LocalQuorum
	cluster.SerialConsistency = gocql.LocalSerial
	cluster.PoolConfig.HostSelectionPolicy = gocql.TokenAwareHostPolicy(gocql.RoundRobinHostPolicy())
	cluster.PageSize = recordsPerPage
	cluster.ConnectTimeout = 5 * time.Second
	cluster.ReconnectInterval = time.Second
	cluster.WriteCoalesceWaitTime = 0
	cluster.Events.DisableSchemaEvents = true
	cluster.Logger = log.New(io.Discard, "", 0)
	cluster.Authenticator = noCredentials{}
	if s.user != nil {
		password, _ := s.user.Password()
		cluster.Authenticator = gocql.PasswordAuthenticator{Username: s.user.Username(), Password: password}
	}
	if s.tls != nil {
		cluster.SslOpts = &gocql.SslOptions{Config: s.tls, EnableHostVerification: true}
	}
	return cluster
}

// noCredentials answers a demand for a password with an error that can be recognised.
type noCredentials struct{}

func (noCredentials) Challenge([]byte) ([]byte, gocql.Authenticator, error) {
	return nil, nil, errNoCredentials
}

func (noCredentials) Success([]byte) error { return nil }

// refusalObserver catches failures to connect, before gocql flattens them to text.
type refusalObserver struct {
	mutex sync.Mutex
	// A refusal is permanent, and an outage may pass.
	refusal, outage error
	// silent is the address of a server that was reached, and gave no reason for the failure.
	silent string
}

func (r *refusalObserver) ObserveConnect(attempt gocql.ObservedConnect) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	switch err := attempt.Err; {
	case hasCode(err, gocql.ErrCodeCredentials):
		r.refusal = fmt.Errorf("the server refused the user name or password: %w", err)
	case endpoint.IsTLSRefusal(err):
		r.refusal = tlsRefusal(err)
	case errors.Is(err, errNoCredentials), hasCode(err, gocql.ErrCodeProtocol):
		r.refusal = err
	case endpoint.IsUnreachable(err):
		r.outage = err
	case err != nil:
		r.silent = attempt.Host.HostnameAndPort()
		r.outage = fmt.Errorf("the server did not answer as Cassandra does; if it is up, check the port, and whether it needs tls=true: %w", err)
	}
}

// explain returns the best account of why gocql gave up with err.
func (r *refusalObserver) explain(err error, config *tls.Config) error {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	if r.refusal == nil && r.silent != "" && config != nil {
		if alert := awaitAlert(r.silent, config); endpoint.IsTLSRefusal(alert) {
			return tlsRefusal(alert)
		}
	}
	return cmp.Or(r.refusal, fmt.Errorf("%w: %w", store.ErrUnavailable, cmp.Or(r.outage, err)))
}

func tlsRefusal(err error) error { return fmt.Errorf("TLS was refused: %w", err) }

// awaitAlert connects and only listens. TLS 1.3 rejects a client's certificate
// after the handshake, and gocql loses that alert if its first write fails.
func awaitAlert(address string, config *tls.Config) error {
	ctx, cancel := context.WithTimeout(context.Background(), 2*time.Second)
	defer cancel()
	connection, err := (&tls.Dialer{Config: config}).DialContext(ctx, "tcp", address)
	if err != nil {
		return err
	}
	context.AfterFunc(ctx, func() { _ = connection.Close() })
	_, err = connection.Read(make([]byte, 1))
	return err
}

// topology keeps a session within one datacenter, and notes the nodes that gocql finds.
type topology struct {
	mutex      sync.Mutex
	datacenter string                     // the first one seen, unless the URL names one
	nodes      map[string]map[string]bool // ids by datacenter
	only       []net.IP                   // unless nil, the nodes that may be used
}

// Accept implements gocql.HostFilter.
func (t *topology) Accept(host *gocql.HostInfo) bool {
	return t.add(host.DataCenter(), host.HostID()) && (t.only == nil || slices.ContainsFunc(t.only, host.ConnectAddress().Equal))
}

func (t *topology) add(datacenter, id string) bool {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	if t.nodes == nil {
		t.nodes = map[string]map[string]bool{}
	}
	if t.nodes[datacenter] == nil {
		t.nodes[datacenter] = map[string]bool{}
	}
	t.nodes[datacenter][id] = true
	t.datacenter = cmp.Or(t.datacenter, datacenter)
	return datacenter == t.datacenter
}

// checkDatacenter refuses to guess: processes in different datacenters could each win one decision.
func (t *topology) checkDatacenter(named string) error {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	found := strings.Join(slices.Sorted(maps.Keys(t.nodes)), ", ")
	if named == "" && len(t.nodes) > 1 {
		return fmt.Errorf("the cluster has several datacenters (%s): add datacenter=NAME, the same for every process", found)
	}
	if named != "" && len(t.nodes) > 0 && t.nodes[named] == nil {
		return fmt.Errorf("the hosts are in datacenter %s, not %q", found, named)
	}
	return nil
}

// defaultReplication keeps enough copies to outlast the loss of a node, if there are that many nodes.
func (t *topology) defaultReplication() map[string]int {
	const enough = 3
	t.mutex.Lock()
	defer t.mutex.Unlock()
	factors := map[string]int{}
	for datacenter, nodes := range t.nodes {
		factors[datacenter] = min(len(nodes), enough)
	}
	return factors
}

// checkReplication refuses to make a keyspace that the local nodes could not serve.
func (t *topology) checkReplication(factors map[string]int) error {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	factor, nodes := cmp.Or(factors[t.datacenter], factors[everyDatacenter]), len(t.nodes[t.datacenter])
	if factor == 0 || factor > nodes {
		return fmt.Errorf("the URL asks for %d replicas in datacenter %s, which has %s", factor, t.datacenter, english.Plural(nodes, "node", ""))
	}
	return nil
}
