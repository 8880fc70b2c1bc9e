package database

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5"

	"github.com/runnel-etl/runnel/pkg/column"
	"github.com/runnel-etl/runnel/pkg/node"
	"github.com/runnel-etl/runnel/pkg/script"
)

// PostgresWriter is the node kind that writes a table to PostgreSQL.
var PostgresWriter = node.Define("table_postgres", "Appends a table to one in PostgreSQL, or replaces its rows, whole and once.", newPostgresWriter)

type postgresWriterSettings struct {
	Reader inputSettings `key:"r" required:"true"`
	Writer struct {
		Postgres struct {
			URL   script.Text   `key:"url" required:"true" doc:"postgres://USER:PASSWORD@HOST:PORT/DATABASE. The password is not stored with a run."`
			Table script.Text   `key:"table" required:"true" doc:"The table to write, as TABLE or SCHEMA.TABLE. It is created if it is absent."`
			Mode  script.Text   `key:"mode" required:"true" choices:"append,replace" doc:"Whether the rows join those of the table, or take their place."`
			Key   []script.Text `key:"key" holds:"column" single:"true" doc:"Fields that no two rows may share, and the primary key of a table that is created."`
		} `key:"postgres" required:"true"`
	} `key:"w" required:"true"`
}

type postgresWriter struct {
	node, url string
	table     pgx.Identifier
	replaces  bool
	schema    column.Schema
	key       column.Key
}

func newPostgresWriter(builder *node.Builder, settings *postgresWriterSettings) node.Node {
	target := &settings.Writer.Postgres
	n := &postgresWriter{
		node: builder.Node.Name, url: builder.Database(target.URL, postgresSchemes...), table: tableName(builder, target.Table),
		replaces: target.Mode.Value == "replace", schema: builder.Input(0, "r").Schema,
	}
	n.key = keyColumns(builder, target.Key, n.schema)
	if bad := slices.IndexFunc(n.schema.Names(), isBadName); bad >= 0 {
		builder.Errorf(settings.Reader.Table.Span, "PostgreSQL's names have at most %d bytes; rename the field %q", longestName, n.schema[bad].Name)
	}
	builder.DeliversTo(n.url, target.Table.Value)
	return n
}

func (n *postgresWriter) Plan(_ context.Context, planner *node.Planner) (*node.Output, error) {
	if n.key != nil {
		if err := planner.CheckUnique(planner.Inputs[0], node.Index{Name: "key", Key: n.key}); err != nil {
			return nil, err
		}
	}
	return delivery(planner.Inputs[0], strings.Join(n.table, "."), nil), nil
}

func (n *postgresWriter) Execute(ctx context.Context, attempt *node.Attempt) error {
	defer whileWaiting(attempt)()
	// Each statement must see what was committed while it waited for the lock.
	return inTransaction(ctx, attempt.Files, n.url, pgx.TxOptions{IsoLevel: pgx.ReadCommitted}, func(tx pgx.Tx) error {
		m, err := n.takeTurn(ctx, tx, attempt)
		if err != nil {
			return err
		}
		if due, err := m.isDue(ctx, tx, attempt); !due {
			return err
		}
		if err := n.prepareTable(ctx, tx, m.table); err != nil {
			return err
		}
		if err := n.copyRows(ctx, tx, m.table, attempt); err != nil {
			return err
		}
		return m.insert(ctx, tx, attempt.Result.Counts.Written)
	})
}

// exists spares a user who may write a table, but not create one, a refused CREATE TABLE IF NOT EXISTS.
func exists(ctx context.Context, tx pgx.Tx, table string) (found bool, err error) {
	err = tx.QueryRow(ctx, `SELECT to_regclass($1) IS NOT NULL`, table).Scan(&found)
	return found, err
}

func (n *postgresWriter) prepareTable(ctx context.Context, tx pgx.Tx, table string) error {
	found, err := exists(ctx, tx, table)
	switch {
	case err != nil:
	case !found:
		_, err = tx.Exec(ctx, "CREATE TABLE "+table+" ("+n.definition()+")")
	case n.replaces:
		// Unlike DELETE, it refuses to cascade to other tables.
		_, err = tx.Exec(ctx, "TRUNCATE "+table)
	}
	return err
}

func (n *postgresWriter) definition() string {
	var parts []string
	for _, field := range n.schema {
		part := pgx.Identifier{field.Name}.Sanitize() + " " + postgresType(field.Type)
		if !field.Type.Nullable {
			part += " NOT NULL"
		}
		parts = append(parts, part)
	}
	if n.key != nil {
		parts = append(parts, "PRIMARY KEY ("+quotedList(keyNames(n.key, n.schema))+")")
	}
	return strings.Join(parts, ", ")
}

// encoders matches the fields, by name, with the table's columns as they are.
func (n *postgresWriter) encoders(ctx context.Context, tx pgx.Tx, table string) ([]encoder, error) {
	// The lock keeps the columns as they are until the rows are in.
	if _, err := tx.Exec(ctx, "LOCK "+table+" IN ROW EXCLUSIVE MODE"); err != nil {
		return nil, err
	}
	fields, err := describeResult(ctx, tx, "SELECT "+quotedList(n.schema.Names())+" FROM "+table, 0)
	if err != nil {
		return nil, err
	}
	encoders := make([]encoder, len(fields))
	for i, field := range fields {
		if encoders[i] = encoderFor(n.schema[i].Type, field, false); encoders[i] != nil {
			continue
		}
		var name string
		var isEnum bool
		const query = `SELECT format_type(oid, NULL), typtype = 'e' FROM pg_catalog.pg_type WHERE oid = $1`
		if err := tx.QueryRow(ctx, query, field.DataTypeOID).Scan(&name, &isEnum); err != nil {
			return nil, err
		}
		if encoders[i] = encoderFor(n.schema[i].Type, field, isEnum); encoders[i] == nil {
			return nil, fmt.Errorf("field %q is %s, which a column of %s cannot hold exactly", field.Name, n.schema[i].Type, name)
		}
	}
	return encoders, nil
}

// errCopyEnded stops the encoding of rows that the server no longer takes.
var errCopyEnded = errors.New("the copy has ended")

func (n *postgresWriter) copyRows(ctx context.Context, tx pgx.Tx, table string, attempt *node.Attempt) error {
	encoders, err := n.encoders(ctx, tx, table)
	if err != nil {
		return err
	}
	from, to := io.Pipe()
	encoded := make(chan error, 1)
	go func() {
		err := n.encodeRows(ctx, to, encoders, attempt)
		encoded <- err
		to.CloseWithError(err)
	}()
	tag, err := tx.Conn().PgConn().CopyFrom(ctx, from, "COPY "+table+" ("+quotedList(n.schema.Names())+") FROM STDIN (FORMAT binary)")
	from.CloseWithError(errCopyEnded)
	if cause := <-encoded; cause != nil && !errors.Is(cause, errCopyEnded) {
		return own(cause)
	}
	counts := &attempt.Result.Counts
	if counts.Written = tag.RowsAffected(); err == nil && counts.Written != counts.Read {
		return fmt.Errorf("the table took %d of %d rows, as a trigger can make it do", counts.Written, counts.Read)
	}
	return err
}

// encodeRows writes the input in COPY's binary format.
func (n *postgresWriter) encodeRows(ctx context.Context, to io.Writer, encoders []encoder, attempt *node.Attempt) error {
	const header, null, trailer = "PGCOPY\n\xff\r\n\x00" + "\x00\x00\x00\x00\x00\x00\x00\x00", "\xff\xff\xff\xff", "\xff\xff"
	out := []byte(header)
	err := attempt.Read(ctx, n.schema, n.schema.All(), func(batch *column.Batch) (err error) {
		for row := range batch.Rows {
			out = bigEndian.AppendUint16(out, uint16(len(encoders)))
			for i, v := range batch.Columns {
				if out = append(out, null...); v.Nulls.Has(row) {
					continue
				}
				start := len(out)
				if out, err = encoders[i](out, v, row); err != nil {
					return fmt.Errorf("field %q, value %s: %w", n.schema[i].Name, v.Describe(row), err)
				}
				bigEndian.PutUint32(out[start-len(null):], uint32(len(out)-start))
			}
		}
		_, err = to.Write(out)
		out = out[:0]
		return err
	})
	if err == nil {
		_, err = to.Write(append(out, trailer...))
	}
	return err
}
