package cassandra

import (
	"context"
	"fmt"
	"net/url"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"github.com/runnel-etl/runnel/pkg/store"
	"github.com/runnel-etl/runnel/pkg/store/storetest"
	"github.com/runnel-etl/runnel/test/testenv"
)

func testAddress(t testing.TB) *url.URL {
	address, err := url.Parse(testenv.Require(t, "RUNNEL_TEST_STORE"))
	require.NoError(t, err)
	return address
}

func mustOpen(t testing.TB, address *url.URL) *Store {
	opened, err := Open(t.Context(), address.String(), true)
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, opened.Close()) })
	return opened
}

// unusedKeyspace returns the URL of a keyspace that is dropped after the test.
func unusedKeyspace(t testing.TB) *url.URL {
	address, name := testAddress(t), storetest.RandomName()
	admin := mustOpen(t, address)
	t.Cleanup(func() { assert.NoError(t, admin.define(context.Background(), `DROP KEYSPACE IF EXISTS `+name)) })
	address.Path = "/" + name
	return address
}

func assertRefused(t *testing.T, address *url.URL, message string) {
	t.Helper()
	_, err := Open(t.Context(), address.String(), true)
	require.ErrorContains(t, err, message)
	assert.NotErrorIs(t, err, store.ErrUnavailable)
	assert.NotContains(t, err.Error(), "hunter2")
}

func TestConformance(t *testing.T) {
	storetest.Run(t, mustOpen(t, testAddress(t)), mustOpen(t, testAddress(t)))
}

func TestLifeOfAKeyspace(t *testing.T) {
	address := unusedKeyspace(t)
	_, err := Open(t.Context(), address.String(), false)
	require.ErrorIs(t, err, store.ErrNotCreated)

	// Replication is checked only for a new keyspace, so this also shows that none was made above.
	address.RawQuery = "replication=99"
	assertRefused(t, address, "asks for 99 replicas")
	address.RawQuery = ""

	var racers errgroup.Group
	for range 4 {
		racers.Go(func() error {
			opened, err := Open(t.Context(), address.String(), true)
			if err != nil {
				return err
			}
			defer opened.Close()
			return opened.Put(t.Context(), "racers", storetest.RandomName(), nil)
		})
	}
	require.NoError(t, racers.Wait())
	opened, err := Open(t.Context(), address.String(), false)
	require.NoError(t, err)
	defer opened.Close()
	records, err := opened.List(t.Context(), "racers", "", 0)
	require.NoError(t, err)
	assert.Len(t, records, 4)

	require.NoError(t, opened.write(t.Context(), `INSERT INTO $.format (part, version) VALUES (0, ?)`, formatVersion+1))
	assertRefused(t, address, fmt.Sprint("the store has format ", formatVersion+1))

	require.NoError(t, opened.write(t.Context(), `DELETE FROM $.format WHERE part = 0 AND version > 1`))
	require.NoError(t, opened.write(t.Context(), `INSERT INTO $.format (part, version) VALUES (0, 1)`))
	assertRefused(t, address, "the store has format 1")
	require.ErrorContains(t, opened.checkFormat(t.Context()), "the store has format 1", "it is not stamped anew")
}

func TestHeartbeatsHaveALifetime(t *testing.T) {
	opened, daemon := mustOpen(t, testAddress(t)), storetest.RandomName()
	require.NoError(t, opened.PutHeartbeat(t.Context(), daemon, []byte{1}))
	var seconds int
	require.NoError(t, opened.query(t.Context(), `SELECT TTL(value) FROM $.heartbeats WHERE part = 0 AND name = ?`, daemon).Scan(&seconds))
	assert.InDelta(t, 55, seconds, 5)
	require.NoError(t, opened.DeleteHeartbeat(t.Context(), daemon))
}

func TestCredentials(t *testing.T) {
	address := testAddress(t)
	address.User = url.UserPassword("cassandra", "hunter2")
	assertRefused(t, address, "refused the user name or password")
	address.User = nil
	assertRefused(t, address, "requires a user name and password")
}

func TestTLS(t *testing.T) {
	address, folder, options := testAddress(t), testenv.Require(t, "RUNNEL_TEST_CERTIFICATES"), url.Values{}
	with := func(name, value string) *url.URL {
		options.Set(name, value)
		address.RawQuery = options.Encode()
		return address
	}
	assertRefused(t, with("tls", "true"), "failed to verify certificate")
	assertRefused(t, with("ca_file", filepath.Join(folder, "ca.pem")), "TLS was refused")
	with("cert_file", filepath.Join(folder, "client.pem"))
	_, err := mustOpen(t, with("key_file", filepath.Join(folder, "client.key"))).Get(t.Context(), "absent", "absent")
	assert.ErrorIs(t, err, store.ErrNotFound)
	assertRefused(t, with("server_name", "other.invalid"), "not other.invalid")
}

func TestNamedDatacenter(t *testing.T) {
	address := unusedKeyspace(t)
	address.RawQuery = "datacenter=moon"
	assertRefused(t, address, `in datacenter datacenter1, not "moon"`)
	address.RawQuery = "datacenter=datacenter1&replication=datacenter1:1&compaction=size-tiered"
	assert.NoError(t, mustOpen(t, address).PutBlob(t.Context(), store.Bundle{Name: "bundle"}, 0, []byte{1}))
}

func TestSeveralDatacentersNeedAChoice(t *testing.T) {
	nodes := &topology{}
	assert.True(t, nodes.add("east", "1"))
	assert.False(t, nodes.add("west", "2"))
	assert.ErrorContains(t, nodes.checkDatacenter(""), "several datacenters (east, west)")
}

func BenchmarkStore(b *testing.B) { storetest.Benchmark(b, mustOpen(b, unusedKeyspace(b))) }

func BenchmarkOpenClose(b *testing.B) {
	address := testAddress(b)
	mustOpen(b, address)
	for b.Loop() {
		opened, err := Open(b.Context(), address.String(), true)
		require.NoError(b, err)
		require.NoError(b, opened.Close())
	}
}

func TestAWorkListKeepsNoTombstones(t *testing.T) {
	opened, partition := mustOpen(t, testAddress(t)), store.WorkList+storetest.RandomName()
	require.NoError(t, opened.Put(t.Context(), partition, "a", []byte{1}))
	records, err := opened.List(t.Context(), partition, "", 0)
	require.NoError(t, err)
	assert.Len(t, records, 1)
	require.NoError(t, opened.DeletePartition(t.Context(), partition))

	var grace int
	require.NoError(t, opened.query(t.Context(), `SELECT gc_grace_seconds FROM system_schema.tables WHERE keyspace_name = ? AND table_name = ?`,
		strings.Trim(opened.keyspace, `"`), tableOf(partition)).Scan(&grace))
	assert.Zero(t, grace)
}

func TestByDefaultAClusterKeepsUpToThreeCopies(t *testing.T) {
	var nodes topology
	for _, id := range []string{"a", "b", "c", "d", "a"} {
		nodes.add("east", id)
	}
	nodes.add("west", "e")
	assert.Equal(t, map[string]int{"east": 3, "west": 1}, nodes.defaultReplication())
	assert.NoError(t, nodes.checkReplication(nodes.defaultReplication()))
}
