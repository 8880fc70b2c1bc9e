package cassandra

import (
	"bytes"
	"context"
	"fmt"
	"math"
	"strings"

	"github.com/runnel-etl/runnel/pkg/store"
)

// recordsPerPage bounds a reply to 16 MB: Cassandra's pages count rows, not bytes.
const recordsPerPage = 250

// notNull keeps an empty value from being stored as a tombstone.
func notNull(value []byte) []byte {
	if value == nil {
		return []byte{}
	}
	return value
}

func tableOf(partition string) string {
	if strings.HasPrefix(partition, store.WorkList) {
		return "work"
	}
	return "records"
}

// Put implements store.Records.
func (s *Store) Put(ctx context.Context, partition, name string, value []byte) error {
	if err := store.CheckRecord(value, partition, name); err != nil {
		return err
	}
	return s.write(ctx, `INSERT INTO $.`+tableOf(partition)+` (part, name, value) VALUES (?, ?, ?)`, partition, name, notNull(value))
}

// Get implements store.Records.
func (s *Store) Get(ctx context.Context, partition, name string) ([]byte, error) {
	return s.value(ctx, `SELECT value FROM $.`+tableOf(partition)+` WHERE part = ? AND name = ?`, partition, name)
}

// List implements store.Records.
func (s *Store) List(ctx context.Context, partition, after string, limit int) ([]store.Record, error) {
	if limit <= 0 || limit > math.MaxInt32 {
		limit = math.MaxInt32
	}
	return s.records(ctx, `SELECT name, value FROM $.`+tableOf(partition)+` WHERE part = ? AND name > ? LIMIT ?`, partition, after, limit)
}

// Delete implements store.Records.
func (s *Store) Delete(ctx context.Context, partition, name string) error {
	return s.write(ctx, `DELETE FROM $.`+tableOf(partition)+` WHERE part = ? AND name = ?`, partition, name)
}

// DeletePartition implements store.Records.
func (s *Store) DeletePartition(ctx context.Context, partition string) error {
	return s.write(ctx, `DELETE FROM $.`+tableOf(partition)+` WHERE part = ?`, partition)
}

// PutOnce implements store.Decisions.
func (s *Store) PutOnce(ctx context.Context, key string, value []byte) ([]byte, error) {
	if err := store.CheckRecord(value, key); err != nil {
		return nil, err
	}
	row, err := s.transact(ctx, `INSERT INTO $.decisions (name, value) VALUES (?, ?) IF NOT EXISTS`, key, notNull(value))
	if err != nil {
		return nil, err
	}
	if row["[applied]"] == true {
		return bytes.Clone(value), nil
	}
	winner, present := row["value"].([]byte)
	if !present {
		return nil, fmt.Errorf("cassandra: decision %q was lost, but the reply names no winner", key)
	}
	return winner, nil
}

// GetDecision implements store.Decisions. A plain read sees only values that Paxos has committed.
func (s *Store) GetDecision(ctx context.Context, key string) ([]byte, error) {
	return s.value(ctx, `SELECT value FROM $.decisions WHERE name = ?`, key)
}

// DeleteDecision implements store.Decisions. It is a transaction because plain
// writes take their timestamps from another clock, and the two must not mix.
func (s *Store) DeleteDecision(ctx context.Context, key string) error {
	_, err := s.transact(ctx, `DELETE FROM $.decisions WHERE name = ? IF EXISTS`, key)
	return err
}

// PutHeartbeat implements store.Heartbeats.
func (s *Store) PutHeartbeat(ctx context.Context, daemon string, value []byte) error {
	if err := store.CheckRecord(value, daemon); err != nil {
		return err
	}
	return s.write(ctx, `INSERT INTO $.heartbeats (part, name, value) VALUES (0, ?, ?) USING TTL ?`,
		daemon, notNull(value), int(store.HeartbeatLifetime.Seconds()))
}

// ListHeartbeats implements store.Heartbeats.
func (s *Store) ListHeartbeats(ctx context.Context) ([]store.Record, error) {
	return s.records(ctx, `SELECT name, value FROM $.heartbeats WHERE part = 0`)
}

// DeleteHeartbeat implements store.Heartbeats.
func (s *Store) DeleteHeartbeat(ctx context.Context, daemon string) error {
	return s.write(ctx, `DELETE FROM $.heartbeats WHERE part = 0 AND name = ?`, daemon)
}

// transact runs a lightweight transaction and returns its reply, whose columns
// depend on the outcome. MapScanCAS would panic on a reply that it cannot read.
func (s *Store) transact(ctx context.Context, statement string, values ...any) (map[string]any, error) {
	row := map[string]any{}
	reply := s.query(ctx, statement, values...).NoSkipMetadata().Iter()
	reply.MapScan(row)
	return row, classify(ctx, reply.Close())
}

func (s *Store) value(ctx context.Context, statement string, values ...any) ([]byte, error) {
	var value []byte
	err := s.query(ctx, statement, values...).Scan(&value)
	return value, classify(ctx, err)
}

func (s *Store) records(ctx context.Context, statement string, values ...any) ([]store.Record, error) {
	rows := s.query(ctx, statement, values...).Iter()
	var records []store.Record
	for record := (store.Record{}); rows.Scan(&record.Name, &record.Value); record = (store.Record{}) {
		records = append(records, record)
	}
	if err := rows.Close(); err != nil {
		return nil, classify(ctx, err)
	}
	return records, nil
}
