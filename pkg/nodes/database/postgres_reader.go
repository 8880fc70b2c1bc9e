package database

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"

	"github.com/runnel-etl/runnel/pkg/column"
	"github.com/runnel-etl/runnel/pkg/expression"
	"github.com/runnel-etl/runnel/pkg/format/infer"
	"github.com/runnel-etl/runnel/pkg/location"
	"github.com/runnel-etl/runnel/pkg/node"
	"github.com/runnel-etl/runnel/pkg/script"
)

// PostgresReader is the node kind that loads a table or a query's result from PostgreSQL.
var PostgresReader = node.Define("postgres_table", "Loads a PostgreSQL table, or the result of a query, as of one moment.", newPostgresReader)

type postgresReaderSettings struct {
	Reader struct {
		Postgres struct {
			Span  script.Span
			URL   script.Text `key:"url" required:"true" doc:"postgres://USER:PASSWORD@HOST:PORT/DATABASE. The password is not stored with a run."`
			Table script.Text `key:"table" doc:"The table or view to read, as TABLE or SCHEMA.TABLE."`
			Query script.Text `key:"query" doc:"In place of table, one SELECT. A declared parameter in it is passed as a value."`
		} `key:"postgres" required:"true"`
	} `key:"r" required:"true"`
	Writer node.TableWriterSettings `key:"w" required:"true"`
}

type postgresReader struct {
	url, label string
	statement  string
	arguments  []string
	// isTable means that NOT NULL can be trusted, which an outer join in a query would defeat.
	isTable bool
	found   resultShape
	writer  *node.TableWriter
	// sampleRows is 0 unless this is a preview.
	sampleRows int64
}

// usualRowBytes turns the size of a sample into a number of rows.
const usualRowBytes = 100

// resultShape is the columns of a statement. A run stores it.
type resultShape struct {
	Statement string        `json:"statement"`
	Schema    column.Schema `json:"schema"`
}

var readOnly = pgx.TxOptions{IsoLevel: pgx.RepeatableRead, AccessMode: pgx.ReadOnly}

func newPostgresReader(builder *node.Builder, settings *postgresReaderSettings) node.Node {
	source := &settings.Reader.Postgres
	n := &postgresReader{url: builder.Database(source.URL, postgresSchemes...), label: "query", isTable: source.Table.Present()}
	n.statement, n.arguments = source.Query.AsStatement()
	if n.statement = strings.TrimRight(n.statement, "; \t\r\n"); n.isTable {
		n.statement, n.label = "SELECT * FROM "+tableName(builder, source.Table).Sanitize(), source.Table.Value
	}
	if n.isTable == source.Query.Present() && !builder.Failed() {
		builder.Errorf(source.Span, `give either "table" or "query"`)
	}
	builder.Unversioned()
	refusePastedSQL(builder, source.Query)
	if n.sampleRows = builder.SampleBytes() / usualRowBytes; n.sampleRows > 0 {
		n.statement = fmt.Sprintf("SELECT * FROM (\n%s\n) AS sample LIMIT %d", n.statement, n.sampleRows)
	}
	if !builder.Failed() {
		if err := builder.Finding(&n.found, n.findShape); err != nil {
			builder.Errorf(source.Span, "the columns cannot be found: %v", err)
			n.found.Schema = nil
		}
		builder.DependOn(n.found.Schema)
	}
	n.writer = builder.TableWriter(&settings.Writer, expression.Input{Alias: "r", Schema: n.found.Schema})
	return n
}

// oneWord matches a name, a number or a date, which cannot end a literal or start a comment.
var oneWord = regexp.MustCompile(`^[\pL\d_]+([-.:][\pL\d_]+)*$`)

// refusePastedSQL keeps an undeclared parameter from changing what a query means.
func refusePastedSQL(builder *node.Builder, query script.Text) {
	pasted := query.Span.Pasted()
	for _, name := range slices.Sorted(maps.Keys(pasted)) {
		if !oneWord.MatchString(pasted[name]) {
			builder.Errorf(query.Span, "parameter %q is not one name, number or date, and would be pasted into the query as SQL", name).
				Hint = `declare it under "params", and write it with no quotes: it then reaches the server as a value`
		}
	}
}

func (n *postgresReader) findShape(ctx context.Context, files *location.Files) error {
	var schema column.Schema
	err := inTransaction(ctx, files, n.url, readOnly, func(tx pgx.Tx) error {
		fields, err := describeResult(ctx, tx, n.statement, len(n.arguments))
		if err == nil {
			schema, err = n.schemaOf(ctx, tx, fields)
		}
		return err
	})
	switch {
	case err == nil:
		n.found = resultShape{Statement: n.statement, Schema: schema}
	case n.found.Statement == n.statement:
		return nil // What is stored serves a re-run that keeps the rows, even if the server is gone.
	}
	return err
}

func (n *postgresReader) schemaOf(ctx context.Context, tx pgx.Tx, fields []pgconn.FieldDescription) (column.Schema, error) {
	var required []uint16
	if n.isTable {
		const query = `SELECT coalesce(array_agg(attnum), '{}') FROM pg_catalog.pg_attribute WHERE attrelid = $1 AND attnotnull AND attnum > 0`
		if err := tx.QueryRow(ctx, query, fields[0].TableOID).Scan(&required); err != nil {
			return nil, err
		}
	}
	schema := make(column.Schema, len(fields))
	for i, name := range namesOf(fields) {
		schema[i] = column.Field{Name: name, Type: typeOf(fields[i].DataTypeOID)}
		schema[i].Type.Nullable = !slices.Contains(required, fields[i].TableAttributeNumber)
	}
	return schema, n.setScales(ctx, tx, fields, schema)
}

func namesOf(fields []pgconn.FieldDescription) []string {
	names := make([]string, len(fields))
	for i, field := range fields {
		names[i] = field.Name
	}
	return infer.Names(names)
}

// setScales gives each decimal its declared places or, where those are open or too many, the most that its values need.
func (n *postgresReader) setScales(ctx context.Context, tx pgx.Tx, fields []pgconn.FieldDescription, schema column.Schema) error {
	const moneyPlaces, roomyPlaces = 2, 9
	var aliases, measures []string
	var open []*column.Field
	for i, field := range fields {
		aliases = append(aliases, fmt.Sprint("c", i))
		if scale, declared := declaredScale(field); schema[i].Type.Kind != column.KindDecimal {
			continue
		} else if declared && scale <= roomyPlaces {
			schema[i].Type.Scale = uint8(max(scale, 0))
			continue
		}
		open, measures = append(open, &schema[i]), append(measures, fmt.Sprintf("greatest(max(min_scale(c%d)), %d)", i, moneyPlaces))
	}
	if open == nil {
		return nil
	}
	query := fmt.Sprintf("SELECT %s FROM (\n%s\n) AS result (%s)", strings.Join(measures, ", "), n.statement, strings.Join(aliases, ", "))
	result := tx.Conn().PgConn().ExecParams(ctx, query, n.encodedArguments(), nil, nil, []int16{pgx.BinaryFormatCode}).Read()
	for i := 0; result.Err == nil && i < len(open); i++ {
		scale := decodeInt(result.Rows[0][i])
		if open[i].Type.Scale = uint8(scale); scale > column.MaxDigits {
			return fmt.Errorf("column %q: %w", open[i].Name, errTooLong)
		}
	}
	return result.Err
}

func (n *postgresReader) encodedArguments() (encoded [][]byte) {
	for _, argument := range n.arguments {
		encoded = append(encoded, []byte(argument))
	}
	return encoded
}

// readDetail is what a read tells Plan.
type readDetail struct {
	CutTimes int64 `json:"cut_times"`
}

func (n *postgresReader) Plan(_ context.Context, planner *node.Planner) (*node.Output, error) {
	read, err := planner.RunStage(&node.Stage{Name: "read", Batches: []node.Batch{{Label: n.label}}})
	if err != nil {
		return nil, err
	}
	var detail readDetail
	if err := json.Unmarshal(read.Results[0].Detail, &detail); err != nil {
		return nil, err
	}
	output, err := n.writer.Finish(planner, read)
	if err != nil {
		return nil, err
	}
	output.Sampled = n.sampleRows > 0 && output.Counts.Read == n.sampleRows
	if detail.CutTimes > 0 {
		output.Notes = append(output.Notes, fmt.Sprintf("times cut to the millisecond, which is all that a datetime holds: %d", detail.CutTimes))
	}
	return output, nil
}

func (n *postgresReader) Execute(ctx context.Context, attempt *node.Attempt) error {
	defer whileWaiting(attempt)()
	return n.writer.Write(ctx, attempt, func(sink *node.Sink) error {
		return inTransaction(ctx, attempt.Files, n.url, readOnly, func(tx pgx.Tx) error {
			rows, err := n.start(ctx, tx)
			if err != nil {
				return err
			}
			if err = n.load(rows, attempt, sink); err != nil {
				_ = tx.Conn().PgConn().Conn().Close() // Anything gentler would wait for the remaining rows.
			}
			_, closeErr := rows.Close()
			if err = cmp.Or(err, closeErr); err != nil {
				return err
			}
			return checkSnapshot(ctx, tx)
		})
	})
}

// checkSnapshot refuses a read that took its snapshot and then waited for a TRUNCATE, a rewrite or a
// swap of a table, which it therefore saw as empty. Such a table's file is not the one in the snapshot's catalog.
func checkSnapshot(ctx context.Context, tx pgx.Tx) error {
	const query = `SELECT coalesce(min(relation::regclass::text), '') FROM pg_catalog.pg_locks LEFT JOIN pg_catalog.pg_class AS seen ON seen.oid = relation
		WHERE pid = pg_backend_pid() AND (relfilenode <> 0 OR seen.oid IS NULL) AND relkind IS DISTINCT FROM 'S'
		AND pg_relation_filenode(relation) IS DISTINCT FROM relfilenode`
	var replaced string
	if err := tx.QueryRow(ctx, query).Scan(&replaced); err != nil || replaced == "" {
		return err
	}
	return outage(fmt.Errorf("%s was replaced while the read waited for it", replaced))
}

// start runs the statement, if it still has the columns that the run was compiled for.
func (n *postgresReader) start(ctx context.Context, tx pgx.Tx) (*pgconn.ResultReader, error) {
	fields, err := describeResult(ctx, tx, n.statement, len(n.arguments))
	if err != nil {
		return nil, err
	}
	same, formats := slices.Equal(namesOf(fields), n.found.Schema.Names()), make([]int16, len(fields))
	for i := 0; same && i < len(fields); i++ {
		now, was := typeOf(fields[i].DataTypeOID), n.found.Schema[i].Type
		if same = now.Kind == was.Kind && now.DateOnly == was.DateOnly; now.Kind != column.KindString {
			formats[i] = pgx.BinaryFormatCode
		}
	}
	if !same {
		return nil, errors.New("the columns have changed since the run started; start it again")
	}
	return tx.Conn().PgConn().ExecParams(ctx, n.statement, n.encodedArguments(), nil, nil, formats), nil
}

func (n *postgresReader) load(rows *pgconn.ResultReader, attempt *node.Attempt, sink *node.Sink) error {
	const fullBytes = 1 << 20
	var detail readDetail
	schema, bytes := n.found.Schema, 0
	batch := column.NewBatch(schema, schema.All())
	flush := func() error {
		defer batch.Reset()
		attempt.CountRead(batch.Rows)
		return own(sink.Add(batch.Rows, batch))
	}
	for rows.NextRow() {
		for i, data := range rows.Values() {
			var cut bool
			var err error
			if v := batch.Columns[i]; data != nil {
				cut, err = decodeValue(v, data)
			} else if v.AppendNull(); !v.Type.Nullable {
				err = errors.New("it is null, which the column did not allow when the run started")
			}
			if err != nil {
				return fmt.Errorf("row %d, column %q: %w", attempt.Result.Counts.Read+int64(batch.Rows)+1, schema[i].Name, err)
			}
			if bytes += len(data); cut {
				detail.CutTimes++
			}
		}
		if batch.Rows++; batch.Rows == column.BatchRows || bytes >= fullBytes {
			if err := flush(); err != nil {
				return err
			}
			bytes = 0
		}
	}
	if attempt.Result.Detail = node.Detail(detail); batch.Rows == 0 {
		return nil
	}
	return flush()
}
