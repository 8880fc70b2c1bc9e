package local

import (
	"bytes"
	"context"
	"time"

	"github.com/runnel-etl/runnel/pkg/store"
)

// Put implements store.Records.
func (d *database) Put(ctx context.Context, partition, name string, value []byte) error {
	if err := store.CheckRecord(value, partition, name); err != nil {
		return err
	}
	return d.change(ctx, `INSERT INTO records VALUES (?, ?, ?) ON CONFLICT DO UPDATE SET value = excluded.value`,
		[]byte(partition), []byte(name), value)
}

// Get implements store.Records.
func (d *database) Get(ctx context.Context, partition, name string) ([]byte, error) {
	return d.readers.value(ctx, `SELECT value FROM records WHERE part = ? AND name = ?`, []byte(partition), []byte(name))
}

// List implements store.Records.
func (d *database) List(ctx context.Context, partition, after string, limit int) ([]store.Record, error) {
	if limit == 0 {
		limit = -1
	}
	// With a bare parameter as its limit, SQLite would plan the statement anew on each call.
	return d.readers.records(ctx, `SELECT name, value FROM records WHERE part = ? AND name > ? ORDER BY name LIMIT ? + 0`,
		[]byte(partition), []byte(after), limit)
}

// Delete implements store.Records.
func (d *database) Delete(ctx context.Context, partition, name string) error {
	return d.change(ctx, `DELETE FROM records WHERE part = ? AND name = ?`, []byte(partition), []byte(name))
}

// DeletePartition implements store.Records.
func (d *database) DeletePartition(ctx context.Context, partition string) error {
	return d.change(ctx, `DELETE FROM records WHERE part = ?`, []byte(partition))
}

// PutOnce implements store.Decisions.
func (d *database) PutOnce(ctx context.Context, key string, value []byte) ([]byte, error) {
	if err := store.CheckRecord(value, key); err != nil {
		return nil, err
	}
	added, err := d.write(ctx, d.syncingWriter, `INSERT INTO decisions VALUES (?, ?) ON CONFLICT DO NOTHING`, []byte(key), value)
	if err != nil {
		return nil, err
	}
	if added == 0 {
		return d.GetDecision(ctx, key)
	}
	return bytes.Clone(value), nil
}

// GetDecision implements store.Decisions.
func (d *database) GetDecision(ctx context.Context, key string) ([]byte, error) {
	return d.readers.value(ctx, `SELECT value FROM decisions WHERE key = ?`, []byte(key))
}

// DeleteDecision implements store.Decisions.
func (d *database) DeleteDecision(ctx context.Context, key string) error {
	return d.change(ctx, `DELETE FROM decisions WHERE key = ?`, []byte(key))
}

// PutHeartbeat implements store.Heartbeats.
func (d *database) PutHeartbeat(ctx context.Context, daemon string, value []byte) error {
	if err := store.CheckRecord(value, daemon); err != nil {
		return err
	}
	return d.change(ctx, `REPLACE INTO heartbeats VALUES (?, ?, ?)`, []byte(daemon), value, time.Now().UnixMilli())
}

// ListHeartbeats implements store.Heartbeats.
func (d *database) ListHeartbeats(ctx context.Context) ([]store.Record, error) {
	return d.readers.records(ctx, `SELECT daemon, value FROM heartbeats WHERE renewed > ? ORDER BY daemon`, heartbeatCutoff())
}

// DeleteHeartbeat implements store.Heartbeats. It also sweeps up after daemons that died.
func (d *database) DeleteHeartbeat(ctx context.Context, daemon string) error {
	return d.change(ctx, `DELETE FROM heartbeats WHERE daemon = ? OR renewed <= ?`, []byte(daemon), heartbeatCutoff())
}

func heartbeatCutoff() int64 { return time.Now().Add(-store.HeartbeatLifetime).UnixMilli() }

// change makes a write that needs no sync of its own.
func (d *database) change(ctx context.Context, text string, arguments ...any) error {
	_, err := d.write(ctx, d.writer, text, arguments...)
	return err
}
