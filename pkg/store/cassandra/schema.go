package cassandra

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/gocql/gocql"
	"github.com/zeebo/xxh3"

	"github.com/runnel-etl/runnel/pkg/store"
)

// formatVersion covers the chunks too, so it must rise with their format.
const formatVersion = 3

type table struct {
	name, columns, options string
}

func tables(compaction string) []table {
	const chunkColumns = `bundle text, bucket bigint, position bigint, data blob, PRIMARY KEY ((bundle, bucket), position)`
	// Chunks come compressed and checksummed. Their names are never reused, so one
	// that outlives its tombstone is only litter, and tombstones can go after three hours.
	chunkOptions := ` AND compression = {'enabled': false} AND gc_grace_seconds = 10800 AND compaction = ` + compaction
	return []table{
		{chunkTables[store.Data], chunkColumns, chunkOptions},
		{chunkTables[store.Index], chunkColumns, chunkOptions},
		{"records", `part blob, name blob, value blob, PRIMARY KEY (part, name)`, ""},
		// A read that meets 100,000 tombstones fails. These count for nothing at once, and are compacted away within minutes.
		{"work", `part blob, name blob, value blob, PRIMARY KEY (part, name)`, ` AND gc_grace_seconds = 0 AND memtable_flush_period_in_ms = 60000`},
		{"decisions", `name blob PRIMARY KEY, value blob`, ""},
		{"heartbeats", `part int, name blob, value blob, PRIMARY KEY (part, name)`, ` AND gc_grace_seconds = 0`},
		{"format", `part int, version int, PRIMARY KEY (part, version)`, ""},
	}
}

// checkFormat reads the version, which is written last and so proves that every table exists.
func (s *Store) checkFormat(ctx context.Context) error {
	var version int
	err := s.query(ctx, `SELECT version FROM $.format WHERE part = 0 ORDER BY version DESC LIMIT 1`).Scan(&version)
	if errors.Is(err, gocql.ErrNotFound) || hasCode(err, gocql.ErrCodeInvalid) {
		return store.ErrNotCreated
	}
	if err != nil {
		return classify(ctx, err)
	}
	return store.CheckLayout(version, formatVersion)
}

// create makes whatever is missing. Any number of processes may do so at once.
func (s *Store) create(ctx context.Context, settings settings, nodes *topology) error {
	if err := s.createKeyspace(ctx, settings.replication, nodes); err != nil {
		return err
	}
	for _, table := range tables(settings.compaction) {
		// Two nodes that each made a table under a random id would never agree on it.
		id := gocql.UUID(xxh3.HashString128(s.keyspace + "." + table.name).Bytes())
		statement := fmt.Sprintf(`CREATE TABLE IF NOT EXISTS $.%s (%s) WITH ID = %s%s`, table.name, table.columns, id, table.options)
		if err := s.define(ctx, statement); err != nil {
			return fmt.Errorf("creating table %s: %w", table.name, err)
		}
	}
	return s.write(ctx, `INSERT INTO $.format (part, version) VALUES (0, ?)`, formatVersion)
}

// createKeyspace looks first, so that a role with rights over only its own keyspace can make the tables.
func (s *Store) createKeyspace(ctx context.Context, factors map[string]int, nodes *topology) error {
	var name string
	err := s.query(ctx, `SELECT keyspace_name FROM system_schema.keyspaces WHERE keyspace_name = ?`,
		strings.Trim(s.keyspace, `"`)).Scan(&name)
	if !errors.Is(err, gocql.ErrNotFound) {
		return classify(ctx, err)
	}
	if factors == nil {
		factors = nodes.defaultReplication()
	}
	if err := nodes.checkReplication(factors); err != nil {
		return err
	}
	replication := `'class': 'NetworkTopologyStrategy'`
	for _, datacenter := range slices.Sorted(maps.Keys(factors)) {
		replication += fmt.Sprintf(`, '%s': %d`, datacenter, factors[datacenter])
	}
	if err := s.define(ctx, `CREATE KEYSPACE IF NOT EXISTS $ WITH replication = {`+replication+`}`); err != nil {
		return fmt.Errorf("creating the keyspace: %w", err)
	}
	return nil
}

// define runs DDL and waits for every node to have it. gocql would only log a disagreement.
func (s *Store) define(ctx context.Context, statement string) error {
	if err := s.query(ctx, statement).Exec(); err != nil {
		return classify(ctx, err)
	}
	return classify(ctx, s.session.AwaitSchemaAgreement(ctx))
}
