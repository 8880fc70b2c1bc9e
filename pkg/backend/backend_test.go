package backend_test

import (
	"net"
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/runnel-etl/runnel/pkg/backend"
	"github.com/runnel-etl/runnel/pkg/queue"
	"github.com/runnel-etl/runnel/pkg/store"
)

// deadServer returns the address of a server that hangs up on everyone.
func deadServer(t *testing.T) string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	t.Cleanup(func() { listener.Close() })
	go func() {
		for client, err := listener.Accept(); err == nil; client, err = listener.Accept() {
			client.Close()
		}
	}()
	return listener.Addr().String()
}

func TestDefaultsNeedNoServer(t *testing.T) {
	t.Chdir(t.TempDir())
	opened, err := backend.OpenStore(t.Context(), ".runnel", false)
	require.ErrorIs(t, err, store.ErrNotCreated)
	assert.True(t, opened == nil, "a failed open must not return a typed nil")
	opened, err = backend.OpenStore(t.Context(), ".runnel", true)
	require.NoError(t, err)
	assert.NoError(t, opened.Close())

	q, err := backend.OpenQueue(t.Context(), "")
	require.NoError(t, err)
	assert.NoError(t, q.Publish(t.Context(), []byte("hello")))
}

func TestDeadServersAreUnavailable(t *testing.T) {
	server := "user:hunter2@" + deadServer(t)
	_, err := backend.OpenStore(t.Context(), "cassandra://"+server+"/runnel", true)
	require.ErrorIs(t, err, store.ErrUnavailable)
	assert.ErrorContains(t, err, "check the port")
	assert.NotContains(t, err.Error(), "hunter2")
	_, err = backend.OpenQueue(t.Context(), "amqp://"+server)
	require.ErrorIs(t, err, queue.ErrUnavailable)
	assert.ErrorContains(t, err, "check the port")
	assert.NotContains(t, err.Error(), "hunter2")
}

func TestBadAddressesAreExplainedWithoutThePassword(t *testing.T) {
	t.Chdir(t.TempDir())
	host := deadServer(t)
	good := "://user:hunter2@" + host
	check := func(err error, message string) {
		t.Helper()
		require.ErrorContains(t, err, message)
		assert.True(t, backend.IsBadAddress(err), message)
		assert.NotContains(t, err.Error(), "hunter2")
	}
	for address, message := range map[string]string{
		"":                                         "is empty",
		"casandra" + good + "/k":                   "expected a directory or a cassandra:// URL",
		"cassandra:/user:hunter2@" + host:          "expected a directory",
		"user:hunter2@" + host + "/k":              "expected a directory",
		host:                                       "expected a directory",
		"db1:9042,db2/k":                           "expected a directory",
		"cassandra://user:hunter2/k":               "malformed URL",
		"cassandra://user:hunter2%zz@" + host:      "percent-encoded",
		"cassandra://user:1/hunter2@" + host:       "percent-encoded",
		"cassandra://user:hunter2#@" + host:        "percent-encoded",
		"cassandra" + good + "0000/k":              "port must be",
		"cassandra" + good:                         "must end in /KEYSPACE",
		"cassandra" + good + "/a-b":                "must end in /KEYSPACE",
		"cassandra" + good + "/k?password=hunter2": `unknown URL option "password"`,
		"cassandra" + good + "/k?replication=0":    "expected a number",
		"cassandra" + good + "/k?replication=a':1": "expected a number",
		"cassandra" + good + "/k?replication=":     "exactly one value",
		"cassandra" + good + "/k?tls=maybe":        "true or false",
		"cassandra" + good + "/k?compaction=x":     "unified or size-tiered",
		"cassandra" + good + "/k?ca_file=ca.pem":   "add tls=true",
	} {
		_, err := backend.OpenStore(t.Context(), address, true)
		check(err, message)
	}
	for address, message := range map[string]string{
		"http" + good:                      "must start with amqp:// or amqps://",
		"user:hunter2@" + host:             "malformed URL",
		"amqp://user:hunter2 @" + host:     "percent-encoded",
		"amqp" + good + "?queu=a":          `unknown URL option "queu"`,
		"amqp" + good + "?ca_file=ca.pem":  "use amqps://",
		"amqps" + good + "?ca_file=ca.pem": "ca_file: open ca.pem",
		"amqps" + good + "?cert_file=a":    "go together",
	} {
		_, err := backend.OpenQueue(t.Context(), address)
		check(err, message)
	}
	entries, err := os.ReadDir(".")
	require.NoError(t, err)
	assert.Empty(t, entries, "a mistyped URL must not become a directory")
}

func TestRedact(t *testing.T) {
	for address, want := range map[string]string{
		"amqp://user:secret@host:5672/":        "amqp://user:xxxxx@host:5672/",
		"amqp://user:a@b/c?d#e@host":           "amqp://user:xxxxx@host",
		"amqp://user:a?pass=b@host":            "amqp://user:xxxxx",
		"amqp://user:a/b?pass=b@host":          "amqp://user:xxxxx",
		"amqp://user:1?pass=b@host":            "amqp://user:xxxxx",
		"amqp://me@example.org:secret@host":    "amqp://me@example.org:xxxxx@host",
		"amqp://user:secret":                   "amqp://user:xxxxx",
		"user:secret@host":                     "user:xxxxx@host",
		"cassandra://host/k?Password=a&b&tls=": "cassandra://host/k?Password=xxxxx",
	} {
		assert.Equal(t, want, backend.Redact(address))
	}
	for _, address := range []string{"", ".runnel", `C:\runnel`, "amqp://user@host:1", "cassandra://a:1,[::1]:2/k?replication=east:3"} {
		assert.Equal(t, address, backend.Redact(address))
	}
}
