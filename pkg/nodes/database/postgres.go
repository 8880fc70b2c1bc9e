package database

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"slices"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgproto3"

	"github.com/runnel-etl/runnel/internal/endpoint"
	"github.com/runnel-etl/runnel/pkg/location"
	"github.com/runnel-etl/runnel/pkg/node"
	"github.com/runnel-etl/runnel/pkg/script"
)

var postgresSchemes = []string{"postgres", "postgresql"}

// longestName is the most bytes of a name that PostgreSQL does not cut short.
const longestName = 63

// tableName reads TABLE or SCHEMA.TABLE. Each is taken exactly as it is spelled.
func tableName(builder *node.Builder, text script.Text) pgx.Identifier {
	name := pgx.Identifier(strings.SplitN(text.Value, ".", 2))
	if text.Present() && slices.ContainsFunc(name, isBadName) {
		builder.Errorf(text.Span, "a table is TABLE or SCHEMA.TABLE, each of 1 to %d bytes", longestName)
	}
	return name
}

func isBadName(name string) bool {
	return name == "" || len(name) > longestName || strings.Contains(name, "\x00")
}

func quotedList(names []string) string {
	quoted := make([]string, len(names))
	for i, name := range names {
		quoted[i] = pgx.Identifier{name}.Sanitize()
	}
	return strings.Join(quoted, ", ")
}

// sessionSettings keep the text of values, and the order of a scan, from depending on the server's habits.
const sessionSettings = `SET LOCAL TimeZone = 'UTC'; SET LOCAL DateStyle = 'ISO, YMD'; SET LOCAL IntervalStyle = 'iso_8601';
	SET LOCAL client_encoding = 'UTF8'; SET LOCAL extra_float_digits = 3; SET LOCAL bytea_output = 'hex'; SET LOCAL synchronize_seqscans = off`

// inTransaction connects, and commits what use does unless it fails.
func inTransaction(ctx context.Context, files *location.Files, url string, options pgx.TxOptions, use func(pgx.Tx) error) error {
	server, _, err := files.Database(url)
	if err != nil {
		return err
	}
	config, err := pgx.ParseConfig(server.String())
	if err != nil {
		// Its own text quotes the URL.
		return atServer(ctx, url, fmt.Errorf("the URL's options cannot be used: %w", cmp.Or(errors.Unwrap(err), errors.New("one is invalid"))))
	}
	config.ConnectTimeout = cmp.Or(config.ConnectTimeout, 10*time.Second)
	config.DefaultQueryExecMode = pgx.QueryExecModeDescribeExec // Pools such as PgBouncer keep no named statements.
	config.BuildFrontend = func(from io.Reader, to io.Writer) *pgproto3.Frontend {
		return pgproto3.NewFrontend(bufio.NewReaderSize(from, 256<<10), to) // Its own 8 KiB cost a third of a read in system calls.
	}
	connection, err := pgx.ConnectConfig(ctx, config)
	if err == nil {
		defer connection.Close(ctx)
		err = pgx.BeginTxFunc(ctx, connection, options, func(tx pgx.Tx) error {
			if _, err := tx.Exec(ctx, sessionSettings); err != nil {
				return err
			}
			return use(tx)
		})
	}
	if own, is := errors.AsType[ownError](err); is {
		return own.error
	}
	return atServer(ctx, url, classifyPostgres(err))
}

// ownError passes through inTransaction as it is, since it is not the server's.
type ownError struct{ error }

func own(err error) error {
	if err == nil {
		return nil
	}
	return ownError{err}
}

// passingStates are the SQLSTATE codes, or their classes, that another try may not meet:
// lost connections, rolled back transactions, full servers, shutdowns and locks.
var passingStates = []string{"08000", "08001", "08003", "08004", "08006", "08007", "40", "53", "57P01", "57P02", "57P03", "55P03", "25P03"}

func classifyPostgres(err error) error {
	if refusal, is := errors.AsType[*pgconn.PgError](err); is {
		if slices.ContainsFunc(passingStates, func(state string) bool { return strings.HasPrefix(refusal.Code, state) }) {
			return outage(refusal)
		}
		if refusal.Detail != "" {
			return fmt.Errorf("%w: %s", refusal, refusal.Detail)
		}
		return refusal
	}
	_, isNetwork := errors.AsType[net.Error](err)
	if !endpoint.IsTLSRefusal(err) && (isNetwork || errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, pgconn.ErrConnClosed)) {
		return outage(err)
	}
	return err
}

// describeResult returns the columns of a statement without running it. The server refuses more than one statement.
func describeResult(ctx context.Context, tx pgx.Tx, statement string, arguments int) ([]pgconn.FieldDescription, error) {
	described, err := tx.Conn().PgConn().Prepare(ctx, "", statement, nil)
	switch {
	case err != nil:
		return nil, err
	case len(described.ParamOIDs) != arguments:
		return nil, errors.New("a parameter in a query is a value: write day = {day}, with no quotes around it")
	case len(described.Fields) == 0:
		return nil, errors.New("the query gives no columns")
	}
	return described.Fields, nil
}
