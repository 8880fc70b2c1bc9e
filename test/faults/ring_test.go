//go:build unix

package faults

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/gocql/gocql"
	"github.com/runnel-etl/runnel/test/harness"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func needLong(t *testing.T) {
	if !*long {
		t.Skip("this takes minutes; ask for it with -long")
	}
}

// TestRingLosesANode kills one of three nodes under a job. It has no proxy, since clients find the nodes themselves.
func TestRingLosesANode(t *testing.T) {
	needLong(t)
	services := harness.OwnServices(t, *instance)
	node := func(number int) harness.Services { return services.With(fmt.Sprint("RUNNEL_SERVICES_NODE=", number)) }
	services.Start(t, "rabbitmq")
	for number := 1; number <= 3; number++ {
		node(number).Do(t, "erase", "cassandra") // The first node of an earlier ring admits no login without its peers.
		node(number).Start(t, "cassandra")
	}

	j := newJob(t, node(1).Cluster(t))
	j.replicateLogins()
	// The first host, through which every process found the ring, is the one to die.
	victim, first := node(1).Process(t, "cassandra"), fmt.Sprintf("127.0.0.1:%d", 21000+100**instance)
	all := first + "," + strings.Replace(first, ".1:", ".2:", 1) + "," + strings.Replace(first, ".1:", ".3:", 1)
	j.Env["RUNNEL_STORE"] = strings.Replace(j.Env["RUNNEL_STORE"], first, all, 1) + "?replication=3"
	t.Cleanup(func() { node(1).Do(t, "up", "cassandra") }) // Its keyspace is dropped through it.
	want := j.holdInPython()
	j.Daemon()
	j.Daemon()
	toolbelt := j.Start(runJob...)
	j.awaitHeld()
	require.NoError(t, victim.Kill())
	killed := time.Now()
	j.letGo()

	toolbelt.Exits(0)
	j.requireOutput(want)
	hit := j.attempts(func(a attempt) bool { return a.Started.Before(killed) && a.Ended.After(killed) })
	require.NotEmpty(t, hit, "the fault hit nothing")
	t.Logf("%d attempts were in flight, and the run ended %v after the kill", len(hit), j.status().Ended.Sub(killed))
}

// replicateLogins gives every node the password, which Cassandra at first keeps on one.
func (j *job) replicateLogins() {
	session := j.cassandra()
	// It is refused until the first node has heard that the last has joined.
	require.EventuallyWithT(j.t, func(c *assert.CollectT) {
		assert.NoError(c, session.Query(`ALTER KEYSPACE system_auth
			WITH replication = {'class': 'SimpleStrategy', 'replication_factor': 3}`).Exec())
	}, time.Minute, time.Second)
	// Reading from all the replicas repairs those that lack the row.
	require.NoError(j.t, session.Query("SELECT * FROM system_auth.roles").Consistency(gocql.All).Exec())
}
