package query_test

import (
	"context"
	"crypto/rand"
	"maps"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/runnel-etl/runnel/pkg/column"
	"github.com/runnel-etl/runnel/pkg/dataset"
	"github.com/runnel-etl/runnel/pkg/format/cell"
	"github.com/runnel-etl/runnel/pkg/node"
	"github.com/runnel-etl/runnel/pkg/nodes"
	"github.com/runnel-etl/runnel/pkg/query"
	"github.com/runnel-etl/runnel/pkg/script"
	"github.com/runnel-etl/runnel/pkg/store"
	"github.com/runnel-etl/runnel/pkg/store/memory"
	"github.com/runnel-etl/runnel/pkg/table"
	"github.com/stretchr/testify/require"
)

// countingStore counts the reads of chunks, and of decisions.
type countingStore struct {
	store.Store
	blobs, decisions atomic.Int64
}

func (s *countingStore) GetBlob(ctx context.Context, bundle store.Bundle, offset int64, into []byte) error {
	s.blobs.Add(1)
	return s.Store.GetBlob(ctx, bundle, offset, into)
}

func (s *countingStore) GetDecision(ctx context.Context, key string) ([]byte, error) {
	s.decisions.Add(1)
	return s.Store.GetDecision(ctx, key)
}

// world is a store and one service on it.
type world struct {
	testing.TB
	*query.Service
	store   *countingStore
	catalog *dataset.Catalog
	// chunkBytes is small, so that a few rows make many chunks.
	chunkBytes int
}

var (
	ann      = query.Actor{User: "ann"}
	registry = nodes.Builtin()
)

func newWorld(t testing.TB) *world {
	w := &world{TB: t, store: &countingStore{Store: memory.New()}, chunkBytes: 200}
	w.catalog = dataset.New(w.store.Store)
	return w.restarted()
}

// restarted returns the same store with a service that knows nothing yet.
func (w world) restarted() *world {
	w.Service = query.New(query.Options{Store: w.store, Registry: registry})
	return &w
}

// shapeOf reads columns as in "id:int name:string?", and indexes as in "by_id=id,name(desc)".
func (w *world) shapeOf(columns string, indexes ...string) (shape dataset.Shape) {
	for _, each := range strings.Fields(columns) {
		at := strings.LastIndex(each, ":")
		parsed, err := column.ParseType(each[at+1:])
		require.NoError(w, err)
		shape.Schema = append(shape.Schema, column.Field{Name: each[:at], Type: parsed})
	}
	for _, each := range indexes {
		name, text, _ := strings.Cut(each, "=")
		key, err := column.ParseKey(text, shape.Schema)
		require.NoError(w, err)
		shape.Indexes = append(shape.Indexes, dataset.Index{Name: name, Key: key})
	}
	return shape
}

// rowsOf reads rows whose cells are separated by commas.
func (w *world) rowsOf(schema column.Schema, lines ...string) *column.Batch {
	rows := column.NewBatch(schema, schema.All())
	rows.Rows = len(lines)
	for i, field := range schema {
		parser, err := cell.NewExactParser(field.Type, "", "")
		require.NoError(w, err)
		for _, line := range lines {
			_, err := parser.Append(rows.Columns[i], []byte(strings.Split(line, ",")[i]))
			require.NoError(w, err)
		}
	}
	return rows
}

func (w *world) append(name string, shape dataset.Shape, lines ...string) {
	w.commit(dataset.Change{Dataset: name, Operation: dataset.Append, Shape: shape}, w.rowsOf(shape.Schema, lines...))
}

func (w *world) replace(name string, shape dataset.Shape, lines ...string) {
	w.commit(dataset.Change{Dataset: name, Operation: dataset.Replace, Shape: shape}, w.rowsOf(shape.Schema, lines...))
}

func (w *world) commit(change dataset.Change, rows *column.Batch) {
	storage := w.catalog.Storage()
	change.Part.Extend(*w.write(storage, table.Shape{Schema: change.Schema, Columns: change.Schema.All()}, rows))
	change.Part.Sorted, storage.Sizing.ChunkBytes = map[string]table.Chunks{}, w.chunkBytes
	for _, index := range change.Indexes {
		storage, shape := dataset.IndexShape(storage, change.Schema, index.Key)
		change.Part.Sorted[index.Name] = w.write(storage, shape, rows).Chunks
	}
	_, err := w.catalog.Commit(w.Context(), change)
	require.NoError(w, err)
	// As when the run that wrote them is collected, the chunks now last only as long as the dataset needs them.
	for _, chunks := range append(slices.Collect(maps.Values(change.Part.Sorted)), change.Part.Chunks) {
		require.NoError(w, w.catalog.Disown(w.Context(), chunks[0].Bundle))
	}
}

func (w *world) write(storage table.Storage, shape table.Shape, rows *column.Batch) *table.Part {
	writer := storage.NewWriter(w.Context(), strings.ToLower(rand.Text()), shape)
	defer writer.Close()
	if key := shape.Layout.SortedBy; key != nil {
		require.NoError(w, node.SortRows(rows, key, rows.Rows, writer.Write))
	} else {
		require.NoError(w, writer.Write(rows))
	}
	part, err := writer.Finish()
	require.NoError(w, err)
	return part
}

// compact merges all of a dataset's parts.
func (w *world) compact(name string) {
	head, err := w.catalog.Latest(w.Context(), name)
	require.NoError(w, err)
	parts, err := w.catalog.Parts(w.Context(), head)
	require.NoError(w, err)
	whole, err := w.catalog.Table(w.Context(), name, head.Number)
	require.NoError(w, err)
	rows := column.NewBatch(head.Schema, head.Schema.All())
	require.NoError(w, w.catalog.Storage().Scan(w.Context(), head.Schema, head.Schema.All(), whole.Whole(), func(some *column.Batch) error {
		rows.AppendRange(some, 0, some.Rows)
		return nil
	}))
	change := dataset.Change{Dataset: name, Operation: dataset.Compact, Shape: head.Shape()}
	for _, part := range parts {
		change.Merged = append(change.Merged, part.Number)
	}
	w.commit(change, rows)
}

// collect is the harshest gc: it keeps only what is newest or held, and gives readers no grace.
func (w *world) collect() {
	for range 2 {
		_, err := w.catalog.Collect(w.Context(), dataset.Rule{Keep: 1})
		require.NoError(w, err)
	}
}

func (w *world) load(text string) *script.Script {
	loaded, diagnostics := script.Load(&script.Source{URL: "s.yaml", Text: text})
	require.NoError(w, diagnostics.Err())
	return loaded
}

// tryPublish publishes the query q, whose keys are some lines of YAML.
func (w *world) tryPublish(lines ...string) error {
	_, err := w.Publish(w.Context(), query.Publication{Script: w.load(queryScript(lines...)), By: ann})
	return err
}

func queryScript(lines ...string) string {
	return "queries:\n  q:\n    " + strings.Join(lines, "\n    ") + "\n"
}

func (w *world) publish(lines ...string) {
	w.Helper()
	require.NoError(w, w.tryPublish(lines...))
}

func (w *world) call(arguments string, format query.Format) (body string, err error) {
	err = w.Call(w.Context(), query.Request{Name: "q", Arguments: arguments, Format: format}, func(reply *query.Reply) error {
		body = string(reply.Body)
		return nil
	})
	return body, err
}

func (w *world) body(arguments string) string {
	w.Helper()
	body, err := w.call(arguments, "")
	require.NoError(w, err)
	return body
}

// gives requires a call's reply, as lines of CSV with no header.
func (w *world) gives(arguments string, lines ...string) {
	w.Helper()
	body, err := w.call(arguments, query.CSV)
	require.NoError(w, err)
	got := strings.Split(body, "\n")
	require.Equal(w, slices.Concat([]string{"rows:"}, lines), append([]string{"rows:"}, got[1:len(got)-1]...), arguments)
}

func (w *world) refuses(arguments string, class error, text string) {
	w.Helper()
	_, err := w.call(arguments, "")
	require.ErrorIs(w, err, class)
	require.ErrorContains(w, err, text)
}

// status also makes the service look at the store, as a server does several times a second.
func (w *world) status() *query.Status {
	w.Helper()
	status, err := w.Status(w.Context(), "q")
	require.NoError(w, err)
	return status
}

// shop has the datasets orders and customers.
func shop(t *testing.T) *world {
	w := newWorld(t)
	orders := w.shapeOf("id:int customer:string? day:date total:decimal2", "by_id=id", "by_customer=customer,day")
	w.append("orders", orders, "1,ann,2026-10-01,10.00", "2,bob,2026-10-01,20.50", "3,ann,2026-10-03,30.00", "4,,2026-10-02,1.00")
	w.append("orders", orders, "5,ann,2026-10-02,5.25", "6,anna,2026-10-01,7.00", "7,zed,2026-10-09,0.10")
	w.append("customers", w.shapeOf("name:string country:string total:int", "by_name=name"), "ann,DE,3", "bob,FR,1", "anna,DE,1")
	return w
}
