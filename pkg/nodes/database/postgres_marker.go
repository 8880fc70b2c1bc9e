package database

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/jackc/pgx/v5"
	"github.com/zeebo/xxh3"

	"github.com/runnel-etl/runnel/pkg/column"
	"github.com/runnel-etl/runnel/pkg/node"
)

// markerTable has a row for each write that has landed in a table of its schema.
const (
	markerTable   = "runnel_writes"
	markerVersion = 1
	markerColumns = `run_id text, node text, version int NOT NULL, run_number int NOT NULL, lineage text NOT NULL, target text NOT NULL,
		content text NOT NULL, row_count bigint NOT NULL, written_at timestamptz NOT NULL DEFAULT now(), PRIMARY KEY (run_id, node)`
)

// marker is the row that one write leaves, in the transaction that holds its rows.
type marker struct {
	node.Sender
	node     string
	replaces bool
	// table and markers are quoted, with their schema.
	table, markers string
	// content is equal for the same rows in the same order.
	content string
}

// takeTurn waits until no other write to the table is under way.
func (n *postgresWriter) takeTurn(ctx context.Context, tx pgx.Tx, attempt *node.Attempt) (*marker, error) {
	name, err := n.qualifiedName(ctx, tx)
	if err != nil {
		return nil, err
	}
	m := &marker{
		Sender: attempt.Sender, node: n.node, replaces: n.replaces, table: name.Sanitize(), markers: pgx.Identifier{name[0], markerTable}.Sanitize(),
		content: contentOf(n.schema, attempt),
	}
	if err := m.endEarlierAttempts(ctx, tx); err != nil {
		return nil, err
	}
	if err := lock(ctx, tx, m.table); err != nil {
		return nil, err
	}
	if found, err := exists(ctx, tx, m.markers); found || err != nil {
		return m, err
	}
	if err = lock(ctx, tx, m.markers); err == nil {
		_, err = tx.Exec(ctx, "CREATE TABLE IF NOT EXISTS "+m.markers+" ("+markerColumns+")")
	}
	return m, err
}

func contentOf(schema column.Schema, attempt *node.Attempt) string {
	return fmt.Sprintf("%x", xxh3.HashString128(string(node.Detail(schema))+attempt.Batch.Inputs[0].Content()).Bytes())
}

// qualifiedName adds the schema in which the table is, or would be created.
func (n *postgresWriter) qualifiedName(ctx context.Context, tx pgx.Tx) (pgx.Identifier, error) {
	if len(n.table) > 1 {
		return n.table, nil
	}
	var schema string
	err := tx.QueryRow(ctx, `SELECT coalesce((SELECT nspname FROM pg_catalog.pg_class JOIN pg_catalog.pg_namespace AS n ON n.oid = relnamespace
		WHERE pg_class.oid = to_regclass($1)), current_schema(), 'public')`, n.table.Sanitize()).Scan(&schema)
	return slices.Concat([]string{schema}, n.table), err
}

func lock(ctx context.Context, tx pgx.Tx, table string) error {
	_, err := tx.Exec(ctx, `SELECT pg_advisory_xact_lock($1)`, int64(xxh3.HashString(markerTable+table)))
	return err
}

// endEarlierAttempts ends the sessions of earlier attempts at this very write. One
// whose daemon hangs would otherwise hold the lock for good. Safety does not rest on it.
func (m *marker) endEarlierAttempts(ctx context.Context, tx pgx.Tx) error {
	label := fmt.Sprintf("runnel %x", xxh3.HashString128(m.RunID+"/"+m.node).Bytes())
	if _, err := tx.Exec(ctx, `SELECT set_config('application_name', $1, true)`, label); err != nil {
		return err
	}
	_, err := tx.Exec(ctx, `SELECT pg_terminate_backend(pid) FROM pg_catalog.pg_stat_activity
		WHERE application_name = $1 AND usename = session_user AND xact_start < now() AND pid <> pg_backend_pid()`, label)
	return err
}

// isDue reports whether the rows have yet to be written, given what this run and those that it corrects have done.
func (m *marker) isDue(ctx context.Context, tx pgx.Tx, attempt *node.Attempt) (bool, error) {
	var runID, content string
	var number int
	// An append counts whatever its node was called, unless the same run has made it.
	err := tx.QueryRow(ctx, `SELECT run_id, run_number, content FROM `+m.markers+`
		WHERE run_id = $1 AND node = $2 OR run_id <> $1 AND lineage = $3 AND target = $4 ORDER BY run_id = $1 DESC, run_number DESC LIMIT 1`,
		m.RunID, m.node, m.Lineage, m.table).Scan(&runID, &number, &content)
	switch {
	case errors.Is(err, pgx.ErrNoRows):
		return true, nil
	case err != nil:
		return false, err
	case runID == m.RunID:
	case m.replaces && number < m.RunNumber:
		return true, nil
	case m.replaces:
		return false, fmt.Errorf("run %d, which is later, has written %s", number, m.table)
	case content != m.content:
		return false, fmt.Errorf("run %d, which this one corrects, has already written other rows to %s, and appending would count them twice; "+
			"delete those rows, and the row of %s whose run_id is '%s', then re-run", number, m.table, m.markers, runID)
	default:
		attempt.Result.Notes = []string{fmt.Sprintf("nothing was appended, since run %d has written the same rows", number)}
	}
	return false, nil
}

func (m *marker) insert(ctx context.Context, tx pgx.Tx, rows int64) error {
	_, err := tx.Exec(ctx, `INSERT INTO `+m.markers+` (run_id, node, version, run_number, lineage, target, content, row_count) VALUES ($1, $2, $3, $4, $5, $6, $7, $8)`,
		m.RunID, m.node, markerVersion, m.RunNumber, m.Lineage, m.table, m.content, rows)
	return err
}
