package dataset

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/runnel-etl/runnel/pkg/column"
	"github.com/runnel-etl/runnel/pkg/dataset"
	"github.com/runnel-etl/runnel/pkg/expression"
	"github.com/runnel-etl/runnel/pkg/node"
	"github.com/runnel-etl/runnel/pkg/script"
)

// Reader is the node kind that reads a dataset.
var Reader = node.Define("dataset_table", "Reads a dataset: its latest version, a given one, or only what is new.", newReader)

type readerSettings struct {
	Reader struct {
		Dataset struct {
			Span         script.Span
			Name         script.Text             `key:"name" required:"true" short:"true" doc:"The dataset to read."`
			Version      int                     `key:"version" min:"1" doc:"The version to read; by default the latest."`
			Period       script.Text             `key:"period" doc:"Reads only the rows that were written for this period."`
			New          bool                    `key:"new" doc:"Reads only the rows added since this script last took some in."`
			Cursor       script.Text             `key:"cursor" doc:"With new, the name under which that place is kept; by default SCRIPT.NODE."`
			AfterReplace string                  `key:"after_replace" choices:"fail,continue" doc:"With new, what to do if rows that were taken in have been replaced or rolled back since: fail (the default), or continue with the rows added since."`
			Columns      script.Map[script.Text] `key:"columns" holds:"type" doc:"The columns to read, with their types; by default all. With these, a dataset that does not exist yet has no rows."`
		} `key:"dataset" required:"true"`
	} `key:"r" required:"true"`
	Writer node.TableWriterSettings `key:"w" required:"true"`
}

type reader struct {
	name, period       string
	version            int
	onlyNew, continues bool
	// schema is what the writer sees as r. declared is set if the script lists it.
	schema   column.Schema
	declared bool
	writer   *node.TableWriter
	// passes is set if the table is just the columns of schema.
	passes bool
	// sampleBytes is 0 unless this is a preview.
	sampleBytes int64
}

func newReader(b *node.Builder, settings *readerSettings) node.Node {
	source := &settings.Reader.Dataset
	n := &reader{
		name: datasetName(b, source.Name), period: periodName(b, source.Period), version: source.Version,
		onlyNew: source.New, continues: source.AfterReplace == "continue", declared: len(source.Columns) > 0,
		sampleBytes: b.SampleBytes(),
	}
	switch {
	case n.onlyNew && (n.version != 0 || n.period != ""):
		b.Errorf(source.Span, `"new" goes with neither "version" nor "period"`)
	case n.onlyNew:
		b.Incremental("dataset "+n.name, source.Cursor)
	case source.Cursor.Present() || source.AfterReplace != "":
		b.Errorf(source.Span, `"cursor" and "after_replace" apply only with "new: true"`)
	}
	if n.version == 0 {
		b.ReadsLatest()
	}
	for _, entry := range source.Columns {
		n.schema = append(n.schema, column.Field{Name: entry.Name.Value, Type: b.Type(entry.Value)})
	}
	if b.Failed() {
		n.schema = nil
	} else if !n.declared {
		n.schema = findSchema(b, source.Name, n.version)
	}
	b.DependOn(n.schema)
	n.writer = b.TableWriter(&settings.Writer, expression.Input{Alias: "r", Schema: n.schema})
	if n.passes = !b.Failed() && passesThrough(n.writer); n.passes {
		// A lookup shuffles just the columns that it uses, and only if it has to, which beats a hashed copy of all.
		n.writer.Layout.HashedBy = nil
	}
	return n
}

func findSchema(b *node.Builder, name script.Text, version int) column.Schema {
	schema, err := b.DatasetSchema(name.Value, version)
	if err == nil && schema == nil {
		err = fmt.Errorf("version %d of dataset %q is its drop", version, name.Value)
	}
	if err == nil {
		return schema
	}
	if mistake := b.Errorf(name.Span, "%v", err); errors.Is(err, dataset.ErrNotFound) && version == 0 {
		mistake.Hint = `write it first, or list its "columns" to read it as empty until then`
	}
	return nil
}

func passesThrough(w *node.TableWriter) bool {
	input := w.Inputs[0].Schema
	if w.Having != nil || len(w.Schema) != len(input) {
		return false
	}
	for i, field := range w.Fields {
		if _, position, bare := field.Column(); !bare || position != i || w.Schema[i].Type != input[i].Type {
			return false
		}
	}
	return true
}

// reading is the rows to read: those of a version, which is 0 for none, that were added after another.
type reading struct {
	Version int `json:"version"`
	After   int `json:"after,omitempty"`
}

func (n *reader) HasNew(ctx context.Context, poll node.Poll) (bool, error) {
	after, err := position(poll.Cursor)
	if err != nil {
		return false, err
	}
	head, err := poll.Catalog.Head(ctx, n.name)
	return err == nil && head.Changed != after, err
}

// position reads a cursor, which is the last version that changed the rows taken in.
func position(cursor json.RawMessage) (version int, err error) {
	if cursor != nil {
		err = json.Unmarshal(cursor, &version)
	}
	return version, err
}

func (n *reader) choose(ctx context.Context, planner *node.Planner) (chosen reading, err error) {
	// The cursor comes first, so that the version is not older than it.
	if n.onlyNew {
		cursor, err := planner.Cursor(ctx)
		if err == nil {
			chosen.After, err = position(cursor)
		}
		if err != nil {
			return chosen, err
		}
	}
	catalog := planner.Datasets.Catalog()
	var v *dataset.Version
	if n.declared && n.version == 0 {
		v, err = catalog.Head(ctx, n.name)
	} else {
		v, err = catalog.Version(ctx, n.name, n.version)
	}
	if err != nil {
		return chosen, err
	}
	chosen.Version = v.Number
	return chosen, planner.Datasets.Read(ctx, v)
}

func (n *reader) Plan(ctx context.Context, planner *node.Planner) (*node.Output, error) {
	if planner.Datasets == nil {
		return nil, errNoStore
	}
	chosen, err := decide(planner, "choose a version", func() (reading, error) { return n.choose(ctx, planner) })
	if err != nil {
		return nil, err
	}
	v, pieces, notes, err := n.find(ctx, planner.Datasets.Catalog(), chosen)
	if err != nil {
		return nil, err
	}
	pieces, sampled := sampleOf(pieces, n.sampleBytes)
	written, err := copyShares(planner, &node.Stage{Name: "read", Detail: node.Detail(v.Schema)}, n.shares(planner, v, pieces))
	if err != nil {
		return nil, err
	}
	output, err := n.writer.Finish(planner, written)
	if err != nil {
		return nil, err
	}
	if output.Notes, output.Sampled = notes, sampled; n.onlyNew {
		output.Cursor = node.Detail(v.Changed)
	}
	return output, nil
}

// find returns what a reading comes to. That never changes, so a replay may ask again.
func (n *reader) find(ctx context.Context, catalog *dataset.Catalog, chosen reading) (v *dataset.Version, pieces []dataset.Piece, notes []string, err error) {
	if v = (&dataset.Version{Dataset: n.name}); chosen.Version > 0 {
		if v, err = catalog.Version(ctx, n.name, chosen.Version); err != nil {
			return nil, nil, nil, err
		}
	}
	if !v.Exists() {
		notes = append(notes, fmt.Sprintf("there is no dataset %q yet, so no rows were read", n.name))
	} else if err := n.checkColumns(v); err != nil {
		return nil, nil, nil, err
	}
	if pieces, err = catalog.Pieces(ctx, v, chosen.After); err != nil {
		return nil, nil, nil, err
	}
	if n.period != "" {
		if pieces = slices.DeleteFunc(pieces, func(piece dataset.Piece) bool { return piece.Period != n.period }); len(pieces) == 0 {
			notes = append(notes, fmt.Sprintf("dataset %q has no rows for the period %q", n.name, n.period))
		}
	}
	lost, err := catalog.LostRows(ctx, v, chosen.After, pieces)
	if lost {
		what := fmt.Sprintf("rows of dataset %q that were taken in by its version %d have been replaced or rolled back since", n.name, chosen.After)
		if notes = append(notes, what); !n.continues {
			err = fmt.Errorf(`%s, so what was made from them is out of date; drop the dataset that this script fills (or else its keyspace) to start over, `+
				`or set "after_replace: continue" to go on with the rows added since`, what)
		}
	}
	return v, pieces, notes, err
}

func (n *reader) checkColumns(v *dataset.Version) error {
	for _, field := range n.schema {
		position := v.Schema.Index(field.Name)
		switch {
		case position < 0:
			return fmt.Errorf("version %d of dataset %q has no column %q. %s", v.Number, n.name, field.Name, node.Choices(field.Name, "It has", v.Schema.Names()))
		case v.Schema[position].Type != field.Type && v.Schema[position].Type.OrNull() != field.Type:
			return fmt.Errorf("column %q is %s in version %d of dataset %q, but this run expects %s", field.Name, v.Schema[position].Type, v.Number, n.name, field.Type)
		}
	}
	return nil
}

func (n *reader) shares(planner *node.Planner, v *dataset.Version, pieces []dataset.Piece) (shares []share) {
	var total int64
	for _, piece := range pieces {
		total += piece.Chunks.Bytes()
	}
	size, copied := planner.Sizing.BatchSize(total), !n.passes || !slices.Equal(v.Schema.Names(), n.schema.Names())
	for _, piece := range pieces {
		shares = append(shares, cut(piece, size, copied)...)
	}
	// Like any table, one without rows has a part, so that its readers have a batch.
	if shares = pack(shares, size); len(shares) == 0 {
		shares = []share{{}}
	}
	for i := range shares {
		shares[i].Label = fmt.Sprintf("%s, version %d, share %d", n.name, v.Number, i+1)
	}
	return shares
}

func (n *reader) Execute(ctx context.Context, attempt *node.Attempt) error {
	var stored column.Schema
	if err := json.Unmarshal(attempt.Stage.Detail, &stored); err != nil {
		return err
	}
	var reads []int
	for _, position := range n.writer.Uses(0) {
		field := n.schema[position]
		place := stored.Index(field.Name)
		stored[place].Type, reads = field.Type, append(reads, place)
	}
	return n.writer.Write(ctx, attempt, func(sink *node.Sink) error {
		return attempt.Read(ctx, stored, reads, func(rows *column.Batch) error {
			return sink.Add(rows.Rows, dataset.Arrange(rows, stored, n.schema))
		})
	})
}
