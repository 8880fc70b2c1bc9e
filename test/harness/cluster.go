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
	store, err := url.Parse(testenv.Require(t, "RUNNEL_TEST_STORE"))
	require.NoError(t, err)
	broker := testenv.Require(t, "RUNNEL_TEST_QUEUE")
	name := "harness_" + strings.ToLower(rand.Text())
	store.Path = "/" + name
	t.Cleanup(func() { dropKeyspace(t, store, name) })
	t.Cleanup(func() { deleteQueue(t, broker, name) })
	p := Local(t)
	p.Env["RUNNEL_STORE"], p.Env["RUNNEL_QUEUE"] = store.String(), broker+"?queue="+name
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

func dropKeyspace(t *testing.T, store *url.URL, name string) {
	config := gocql.NewCluster(store.Host)
	password, _ := store.User.Password()
	config.Authenticator = gocql.PasswordAuthenticator{Username: store.User.Username(), Password: password}
	config.Timeout, config.NumConns = time.Minute, 1
	session, err := config.CreateSession()
	require.NoError(t, err)
	defer session.Close()
	require.NoError(t, session.Query("DROP KEYSPACE IF EXISTS "+name).Exec())
}

func deleteQueue(t *testing.T, broker, name string) {
	connection, err := amqp.Dial(broker)
	require.NoError(t, err)
	defer func() { _ = connection.Close() }()
	channel, err := connection.Channel()
	require.NoError(t, err)
	_, err = channel.QueueDelete(name, false, false, false)
	require.NoError(t, err)
}
