package harness

import (
	"crypto/rand"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/gocql/gocql"
	amqp "github.com/rabbitmq/amqp091-go"
	"github.com/runnel-etl/runnel/test/testenv"
	"github.com/stretchr/testify/require"
)

// Cluster returns a project with a Cassandra keyspace and a RabbitMQ queue of
// its own, neither created yet, and no daemon. Without the services it skips the test.
func Cluster(t *testing.T) *Project {
	t.Helper()
	return clusterOn(t, testenv.Require(t, "RUNNEL_TEST_STORE"), testenv.Require(t, "RUNNEL_TEST_QUEUE"))
}

func clusterOn(t *testing.T, server, broker string) *Project {
	store, err := url.Parse(server)
	require.NoError(t, err)
	name := "harness_" + strings.ToLower(rand.Text())
	store.Path = "/" + name
	address, queue := store.String(), broker+"?queue="+name
	t.Cleanup(func() {
		session := Cassandra(t, address)
		defer session.Close()
		require.NoError(t, session.Query("DROP KEYSPACE IF EXISTS "+name).Exec())
	})
	t.Cleanup(func() { DeleteQueue(t, queue) })
	p := Local(t)
	p.Env["RUNNEL_STORE"], p.Env["RUNNEL_QUEUE"] = address, queue
	return p
}

// Subproject returns an empty project for a subtest, with this one's back ends and so its daemons.
func (p *Project) Subproject(t *testing.T) *Project {
	sub := Local(t)
	sub.Env["RUNNEL_STORE"], sub.Env["RUNNEL_QUEUE"] = p.Env["RUNNEL_STORE"], p.Env["RUNNEL_QUEUE"]
	return sub
}

// IsCluster reports whether daemons must do the work of the project's runs.
func (p *Project) IsCluster() bool { return p.Env["RUNNEL_QUEUE"] != "" }

// OnBothBackEnds runs a test locally, and on a cluster with two daemon processes.
func OnBothBackEnds(t *testing.T, test func(*testing.T, *Project)) {
	t.Run("local", func(t *testing.T) { test(t, Local(t)) })
	t.Run("cluster", func(t *testing.T) {
		p := Cluster(t)
		p.Daemon()
		p.Daemon()
		test(t, p)
	})
}

// Cassandra connects to the server of a store's URL, behind Runnel's back.
func Cassandra(t *testing.T, address string) *gocql.Session {
	store, err := url.Parse(address)
	require.NoError(t, err)
	config := gocql.NewCluster(store.Host)
	password, _ := store.User.Password()
	config.Authenticator = gocql.PasswordAuthenticator{Username: store.User.Username(), Password: password}
	config.Timeout, config.NumConns = time.Minute, 1
	session, err := config.CreateSession()
	require.NoError(t, err)
	return session
}

// DeleteQueue deletes the queue that a project's URL names, and returns how many messages waited in it.
func DeleteQueue(t *testing.T, address string) int {
	broker, name, _ := strings.Cut(address, "?queue=")
	connection, err := amqp.Dial(broker)
	require.NoError(t, err)
	defer func() { _ = connection.Close() }()
	channel, err := connection.Channel()
	require.NoError(t, err)
	lost, err := channel.QueueDelete(name, false, false, false)
	require.NoError(t, err)
	return lost
}
