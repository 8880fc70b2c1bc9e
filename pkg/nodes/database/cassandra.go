package database

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/cenkalti/backoff/v5"
	"github.com/gocql/gocql"
	"golang.org/x/sync/errgroup"
	"gopkg.in/inf.v0"

	"github.com/runnel-etl/runnel/pkg/column"
	"github.com/runnel-etl/runnel/pkg/location"
	"github.com/runnel-etl/runnel/pkg/node"
	"github.com/runnel-etl/runnel/pkg/script"
	"github.com/runnel-etl/runnel/pkg/store"
	"github.com/runnel-etl/runnel/pkg/store/cassandra"
)

// CassandraWriter is the node kind that saves a table as ordinary CQL rows.
var CassandraWriter = node.Define("table_cassandra", "Upserts a table's rows, by key, into a Cassandra table. The write is not atomic.", newCassandraWriter)

type cassandraWriterSettings struct {
	Reader inputSettings `key:"r" required:"true"`
	Writer struct {
		Cassandra struct {
			URL   script.Text   `key:"url" required:"true" doc:"cassandra://USER:PASSWORD@HOST:PORT/KEYSPACE. The keyspace must exist."`
			Table script.Text   `key:"table" required:"true" doc:"The table to write. It is created if it is absent."`
			Mode  script.Text   `key:"mode" choices:"upsert" doc:"The one mode: each row takes the place of any with its key, and others stay."`
			Key   []script.Text `key:"key" holds:"column" required:"true" single:"true" min:"1" doc:"The primary key. In a table that is created, its first field is the partition key."`
		} `key:"cassandra" required:"true"`
	} `key:"w" required:"true"`
}

const (
	// checkKeysStage refuses, before any row is written, keys that Cassandra would refuse halfway.
	checkKeysStage = "check keys"
	upsertsAtOnce  = 64
	upsertTries    = 5
)

// cqlTableName is what Cassandra takes even between quotes.
var cqlTableName = regexp.MustCompile(`^\w{1,222}$`)

type cassandraWriter struct {
	url, table string
	schema     column.Schema
	key        column.Key
}

func newCassandraWriter(builder *node.Builder, settings *cassandraWriterSettings) node.Node {
	target := &settings.Writer.Cassandra
	n := &cassandraWriter{url: builder.Database(target.URL, "cassandra"), table: target.Table.Value, schema: builder.Input(0, "r").Schema}
	n.key = keyColumns(builder, target.Key, n.schema)
	if target.Table.Present() && !cqlTableName.MatchString(n.table) {
		builder.Errorf(target.Table.Span, "a Cassandra table's name is 1 to 222 letters, digits and underscores; its keyspace is in the URL")
	}
	builder.DeliversTo(n.url, n.table)
	return n
}

func (n *cassandraWriter) Plan(_ context.Context, planner *node.Planner) (*node.Output, error) {
	input := planner.Inputs[0]
	if _, err := planner.RunStage(&node.Stage{Name: checkKeysStage, Batches: planner.RowWiseBatches(1), Auxiliary: true}); err != nil {
		return nil, err
	}
	if err := planner.CheckUnique(input, node.Index{Name: "key", Key: n.key}); err != nil {
		return nil, err
	}
	// All attempts write with one time, so that a late one cannot undo what a later run wrote.
	return delivery(input, n.table, time.Now().UnixMicro()), nil
}

func (n *cassandraWriter) Execute(ctx context.Context, attempt *node.Attempt) error {
	if attempt.Stage.Name == checkKeysStage {
		return n.checkKeys(ctx, attempt)
	}
	defer whileWaiting(attempt)()
	server, confined, err := attempt.Files.Database(n.url)
	if err != nil {
		return err
	}
	session, keyspace, err := cassandra.Session(server.String(), confined)
	if errors.Is(err, store.ErrUnavailable) {
		err = outage(err)
	}
	if err != nil {
		return atServer(ctx, n.url, err)
	}
	defer session.Close()
	if err := n.prepareTable(ctx, session, keyspace); err != nil {
		return atServer(ctx, n.url, err)
	}
	return n.upsert(ctx, session, keyspace, attempt)
}

func (n *cassandraWriter) checkKeys(ctx context.Context, attempt *node.Attempt) error {
	return attempt.Read(ctx, n.schema, node.Union(n.key.Columns()), func(batch *column.Batch) error {
		attempt.Result.Counts.Written += int64(batch.Rows)
		for row := range batch.Rows {
			if !n.isValidKey(batch, row) {
				return fmt.Errorf("a row has the key %.200s, which Cassandra refuses: no part may be null, nor the first empty, nor all together over 64 KiB",
					n.key.Describe(n.schema, batch, row))
			}
		}
		return nil
	})
}

// isValidKey limits the whole key, since Cassandra adds up the parts of a partition key, and those that cluster.
func (n *cassandraWriter) isValidKey(batch *column.Batch, row int) bool {
	const longestKey, partOverhead = 1<<16 - 1, 16 // That covers a part's framing, and any value but text.
	size := 0
	for i, component := range n.key {
		v := batch.Columns[component.Column]
		if v.Nulls.Has(row) || i == 0 && v.Type.Kind == column.KindString && v.View(row) == "" {
			return false
		}
		if size += partOverhead; v.Type.Kind == column.KindString {
			size += len(v.View(row))
		}
	}
	return size <= longestKey
}

func quoteCQL(names ...string) string {
	quoted := make([]string, len(names))
	for i, name := range names {
		quoted[i] = `"` + strings.ReplaceAll(name, `"`, `""`) + `"`
	}
	return strings.Join(quoted, ", ")
}

func cqlType(t column.Type) string {
	if t.DateOnly {
		return "date"
	}
	return map[column.Kind]string{
		column.KindString: "text", column.KindBool: "boolean", column.KindInt: "bigint",
		column.KindFloat: "double", column.KindDecimal: "decimal", column.KindDatetime: "timestamp",
	}[t.Kind]
}

// prepareTable creates the table, or checks that it has the same key and types. With another key, rows would overwrite each other.
func (n *cassandraWriter) prepareTable(ctx context.Context, session *gocql.Session, keyspace string) error {
	types, key, err := n.describe(ctx, session, keyspace)
	wanted := keyNames(n.key, n.schema)
	if err == nil && len(types) == 0 {
		var definition string
		for _, field := range n.schema {
			definition += quoteCQL(field.Name) + " " + cqlType(field.Type) + ", "
		}
		create := fmt.Sprintf("CREATE TABLE IF NOT EXISTS %s.%s (%sPRIMARY KEY (%s))", keyspace, quoteCQL(n.table), definition, quoteCQL(wanted...))
		if err = session.Query(create).WithContext(ctx).Exec(); err == nil {
			err = session.AwaitSchemaAgreement(ctx) // gocql would only log a disagreement.
		}
		if err == nil {
			types, key, err = n.describe(ctx, session, keyspace)
		}
	}
	if err != nil {
		return classifyCassandra(err)
	}
	if slices.Sort(key); !slices.Equal(key, slices.Sorted(slices.Values(wanted))) {
		return fmt.Errorf("the primary key of table %q has %s, but key has %s", n.table, quoteCQL(key...), quoteCQL(wanted...))
	}
	for _, field := range n.schema {
		if has, needs := types[field.Name], cqlType(field.Type); has != needs && (has != "int" || needs != "bigint") {
			return fmt.Errorf("field %q needs a column of %s, and table %q has %s", field.Name, needs, n.table, cmp.Or(has, "none of that name"))
		}
	}
	return nil
}

func (n *cassandraWriter) describe(ctx context.Context, session *gocql.Session, keyspace string) (types map[string]string, key []string, err error) {
	const query = `SELECT column_name, kind, type FROM system_schema.columns WHERE keyspace_name = ? AND table_name = ?`
	rows, types := session.Query(query, strings.Trim(keyspace, `"`), n.table).WithContext(ctx).Iter(), map[string]string{}
	for name, kind, typeName := "", "", ""; rows.Scan(&name, &kind, &typeName); {
		switch types[name] = typeName; kind {
		case "partition_key", "clustering":
			key = append(key, name)
		case "static":
			types[name] += " static" // Its rows share one value.
		}
	}
	return types, key, rows.Close()
}

func (n *cassandraWriter) upsert(ctx context.Context, session *gocql.Session, keyspace string, attempt *node.Attempt) error {
	var timestamp int64
	if err := json.Unmarshal(attempt.Batch.Detail, &timestamp); err != nil {
		return err
	}
	insert := fmt.Sprintf("INSERT INTO %s.%s (%s) VALUES (?%s)", keyspace, quoteCQL(n.table), quoteCQL(n.schema.Names()...), strings.Repeat(", ?", len(n.schema)-1))
	return attempt.Read(ctx, n.schema, n.schema.All(), func(batch *column.Batch) error {
		upserts, running := errgroup.WithContext(ctx)
		upserts.SetLimit(upsertsAtOnce)
		for row := 0; row < batch.Rows && running.Err() == nil; row++ {
			values := make([]any, len(batch.Columns))
			for i, v := range batch.Columns {
				values[i] = cqlValue(v, row)
			}
			query := session.Query(insert, values...).WithTimestamp(timestamp).WithContext(running)
			upserts.Go(func() error { return persist(running, query.Exec) })
		}
		attempt.Result.Counts.Written += int64(batch.Rows)
		return atServer(ctx, n.url, cmp.Or(upserts.Wait(), ctx.Err()))
	})
}

// persist repeats an upsert that met a busy or lost node, lest one timeout start the whole table over.
// gocql repeats nothing without a retry policy, and its policies need a second node.
func persist(ctx context.Context, upsert func() error) error {
	_, err := backoff.Retry(ctx, func() (none struct{}, err error) {
		if err = classifyCassandra(upsert()); err != nil && !errors.Is(err, location.ErrUnavailable) {
			err = backoff.Permanent(err)
		}
		return none, err
	}, backoff.WithMaxTries(upsertTries))
	return err
}

// cqlBytes is a value in its wire form. gocql's own forms take the zero time for empty, and misplace dates before 1970.
type cqlBytes []byte

// MarshalCQL implements gocql.Marshaler.
func (b cqlBytes) MarshalCQL(gocql.TypeInfo) ([]byte, error) { return b, nil }

func cqlValue(v *column.Vector, row int) any {
	switch {
	case v.Nulls.Has(row):
		return nil
	case v.Type.DateOnly:
		return cqlBytes(bigEndian.AppendUint32(nil, uint32(v.Ints[row]/column.DayMilliseconds+1<<31)))
	case v.Type.Kind == column.KindDatetime:
		return v.Ints[row]
	case v.Type.Kind == column.KindDecimal:
		return *inf.NewDec(v.Ints[row], inf.Scale(v.Type.Scale))
	}
	return v.Value(row)
}

var passingCodes = []int{gocql.ErrCodeUnavailable, gocql.ErrCodeOverloaded, gocql.ErrCodeBootstrapping, gocql.ErrCodeWriteTimeout, gocql.ErrCodeReadTimeout}

// classifyCassandra takes for an outage all but the server's refusals and values that do not fit.
func classifyCassandra(err error) error {
	refusal, isRefusal := errors.AsType[gocql.RequestError](err)
	if _, misfit := errors.AsType[gocql.MarshalError](err); err == nil || misfit || isRefusal && !slices.Contains(passingCodes, refusal.Code()) {
		return err
	}
	return outage(err)
}
