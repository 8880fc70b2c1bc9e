package local

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"net/url"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"github.com/cenkalti/backoff/v5"

	"github.com/runnel-etl/runnel/pkg/store"
)

// formatVersion covers the chunks too, so it must rise with their format.
const formatVersion = 3

// Keys are blobs, so that they may hold any bytes and sort bytewise.
const schema = `
CREATE TABLE IF NOT EXISTS records (
	part BLOB NOT NULL, name BLOB NOT NULL, value BLOB, PRIMARY KEY (part, name));
CREATE TABLE IF NOT EXISTS decisions (key BLOB NOT NULL PRIMARY KEY, value BLOB);
CREATE TABLE IF NOT EXISTS heartbeats (
	daemon BLOB NOT NULL PRIMARY KEY, value BLOB, renewed INTEGER NOT NULL);`

const (
	busyTimeout = 10 * time.Second
	maxReaders  = 4
)

// database is the SQLite file. Whether a commit syncs is a setting of the
// connection, so each kind of access has connections of its own.
type database struct {
	readers, writer, syncingWriter *pool

	// writing lines up this process's writers, which SQLite would make sleep and poll.
	writing sync.Mutex
}

func openDatabase(ctx context.Context, path string, create bool) (*database, error) {
	d := &database{}
	var failures [3]error
	d.readers, failures[0] = openPool(path, "NORMAL", maxReaders)
	d.writer, failures[1] = openPool(path, "NORMAL", 1)
	d.syncingWriter, failures[2] = openPool(path, "FULL", 1)
	if err := errors.Join(failures[:]...); err != nil {
		return nil, err
	}
	// When processes race to turn on the write-ahead log, SQLite ignores the busy timeout.
	_, err := backoff.Retry(ctx, func() (struct{}, error) {
		err := d.ensureFormat(create)
		if !isBusy(err) {
			err = backoff.Permanent(err)
		}
		return struct{}{}, err
	}, backoff.WithBackOff(backoff.NewConstantBackOff(2*time.Millisecond)), backoff.WithMaxElapsedTime(busyTimeout))
	if err != nil {
		return nil, errors.Join(err, d.Close())
	}
	return d, nil
}

func (d *database) ensureFormat(create bool) error {
	var version int
	if err := d.writer.db.QueryRow(`PRAGMA user_version`).Scan(&version); err != nil {
		return err
	}
	if version != 0 {
		return store.CheckLayout(version, formatVersion)
	}
	if !create {
		return store.ErrNotCreated
	}
	if _, err := d.writer.db.Exec(`PRAGMA journal_mode = WAL`); err != nil {
		return err
	}
	transaction, err := d.writer.db.Begin()
	if err != nil {
		return err
	}
	if _, err := transaction.Exec(fmt.Sprintf("%s PRAGMA user_version = %d", schema, formatVersion)); err != nil {
		return errors.Join(err, transaction.Rollback())
	}
	return transaction.Commit()
}

// Close implements store.Store.
func (d *database) Close() error {
	return errors.Join(d.readers.db.Close(), d.syncingWriter.db.Close(), d.writer.db.Close())
}

// write runs one statement as a transaction and returns how many rows it changed.
func (d *database) write(ctx context.Context, through *pool, text string, arguments ...any) (int64, error) {
	d.writing.Lock()
	defer d.writing.Unlock()
	statement, err := through.prepare(ctx, text)
	if err != nil {
		return 0, err
	}
	result, err := statement.Exec(arguments...)
	if err != nil {
		return 0, classify(err)
	}
	return result.RowsAffected()
}

// pool is a set of like connections, opened and given statements on first use.
type pool struct {
	db         *sql.DB
	statements sync.Map // from text to *sql.Stmt
}

func openPool(path, synchronous string, size int) (*pool, error) {
	options := url.Values{"_txlock": {"immediate"}, "_pragma": {
		fmt.Sprintf("busy_timeout(%d)", busyTimeout.Milliseconds()),
		"synchronous(" + synchronous + ")",
		"fullfsync(on)", // On macOS a plain fsync stops at the drive's cache.
	}}
	rooted := "/" + strings.TrimPrefix(filepath.ToSlash(path), "/")
	db, err := sql.Open("sqlite", (&url.URL{Scheme: "file", Path: rooted, RawQuery: options.Encode()}).String())
	if err != nil {
		return nil, err
	}
	db.SetMaxOpenConns(size)
	db.SetMaxIdleConns(size)
	return &pool{db: db}, nil
}

// prepare is the one place that looks at a call's context. Statements take
// microseconds, and making one interruptible would cost more than running it.
func (p *pool) prepare(ctx context.Context, text string) (*sql.Stmt, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	statement, found := p.statements.Load(text)
	if !found {
		prepared, err := p.db.Prepare(text)
		if err != nil {
			return nil, classify(err)
		}
		if statement, found = p.statements.LoadOrStore(text, prepared); found {
			defer prepared.Close()
		}
	}
	return statement.(*sql.Stmt), nil
}

// value runs a query for one value.
func (p *pool) value(ctx context.Context, text string, arguments ...any) ([]byte, error) {
	statement, err := p.prepare(ctx, text)
	if err != nil {
		return nil, err
	}
	var value []byte
	err = statement.QueryRow(arguments...).Scan(&value)
	if errors.Is(err, sql.ErrNoRows) {
		return nil, store.ErrNotFound
	}
	return value, classify(err)
}

// records runs a query for names and values.
func (p *pool) records(ctx context.Context, text string, arguments ...any) ([]store.Record, error) {
	statement, err := p.prepare(ctx, text)
	if err != nil {
		return nil, err
	}
	rows, err := statement.Query(arguments...)
	if err != nil {
		return nil, classify(err)
	}
	defer rows.Close()
	var records []store.Record
	for rows.Next() {
		var record store.Record
		if err := rows.Scan(&record.Name, &record.Value); err != nil {
			return nil, err
		}
		records = append(records, record)
	}
	return records, classify(rows.Err())
}
