package node

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"path"
	"slices"
	"strings"

	"github.com/runnel-etl/runnel/pkg/column"
	"github.com/runnel-etl/runnel/pkg/dataset"
	"github.com/runnel-etl/runnel/pkg/location"
	"github.com/runnel-etl/runnel/pkg/script"
)

// An incremental source reads only what is new. Its kind does four things:
//
//	build   calls Builder.Incremental
//	Plan    calls Planner.Cursor in the function given to Run, and fixes in that stage what is to be read
//	Plan    sets Output.Cursor to the position after those rows, even if there are none
//	HasNew  tells a schedule whether a run would find anything; see Poller
//
// The engine keeps the cursor in the one dataset that is written from the rows, and
// moves it in the decision that adds them. If no dataset is, it keeps the cursor
// with the keyspace, and moves it when the run succeeds. A re-run keeps the stage that
// its parent planned, so Execute and Output.Cursor must follow from the stage alone.

// Intake describes an incremental source.
type Intake struct {
	// Cursor has no position.
	Cursor dataset.Cursor
	// Named is set if the script chose the cursor's name.
	Named bool
	// Writer is the node whose dataset keeps the cursor, or nil.
	Writer *Compiled
}

// Incremental declares the node an incremental source. The source identifies what
// it reads, as in "kafka topic trips": it is stored and shown, must hold no credentials,
// and another text is another cursor. The name is the node's "cursor" key, and may be absent.
func (b *Builder) Incremental(source string, name script.Text) {
	file, _, _ := strings.Cut(path.Base(strings.ReplaceAll(b.program.Script.Source.URL, `\`, "/")), "?")
	usual := strings.TrimSuffix(file, path.Ext(file)) + "." + b.Node.Name
	b.compiled.Intake = &Intake{Cursor: dataset.Cursor{Source: source, Name: cmp.Or(name.Value, usual)}, Named: name.Value != ""}
	b.compiled.Feeds = append(b.compiled.Feeds, b.compiled)
}

// Poller is implemented by the Node of an incremental source.
type Poller interface {
	// HasNew reports whether the source has anything past the cursor. It should cost little,
	// and say true if in doubt, or if a run would fail in a way that people should see.
	HasNew(ctx context.Context, poll Poll) (bool, error)
}

// Poll is what a Poller may use.
type Poll struct {
	// Cursor is nil before the first read.
	Cursor  json.RawMessage
	Files   *location.Files
	Catalog *dataset.Catalog
}

// HasNew asks an incremental source. One that cannot tell says true.
func (c *Compiled) HasNew(ctx context.Context, poll Poll) (found bool, err error) {
	defer recoverInto(&err)
	if poller, can := c.node.(Poller); can {
		return poller.HasNew(ctx, poll)
	}
	return true, nil
}

// Datasets is the catalogue as one node of one run may use it.
type Datasets interface {
	Catalog() *dataset.Catalog
	// Cursor returns the committed position of the node, which is an incremental source.
	Cursor(ctx context.Context) (json.RawMessage, error)
	// Read keeps a version for as long as the run is kept, and has a re-run keep the stage being planned.
	Read(ctx context.Context, version *dataset.Version) error
	// Borrow keeps a version until the run ends.
	Borrow(ctx context.Context, version *dataset.Version) error
	// Commit, in DeliverStage, makes a change once, and with it moves the cursors of the node's sources.
	Commit(ctx context.Context, change dataset.Change) (dataset.Outcome, error)
}

// Cursor returns the position up to which the node, an incremental source, has been
// taken in, or nil. Like Files, it is only for the function given to Run. A re-run keeps each stage
// that asks, and the first of them says where the rows begin. Without a store it is always nil.
func (p *Planner) Cursor(ctx context.Context) (json.RawMessage, error) {
	if p.Datasets == nil {
		return nil, nil
	}
	return p.Datasets.Cursor(ctx)
}

// DatasetSchema returns the columns of a dataset's version, or for 0 of its
// latest, as they were when the run was started. A node may ask once.
func (b *Builder) DatasetSchema(name string, version int) (column.Schema, error) {
	var found struct {
		Name    string        `json:"name"`
		Version int           `json:"version"`
		Schema  column.Schema `json:"schema"`
	}
	err := b.Finding(&found, func(ctx context.Context, _ *location.Files) (err error) {
		if found.Schema != nil && found.Name == name && found.Version == version {
			return nil // A re-run reads the same version, whatever columns came since.
		}
		if b.options.Schemas == nil {
			return errors.New("no store is at hand here to look the dataset up in")
		}
		found.Name, found.Version = name, version
		found.Schema, err = b.options.Schemas(ctx, name, version)
		return err
	})
	return found.Schema, err
}

// ReadsLatest announces that the node reads the latest version of a dataset. A
// replace that is made from its rows is then refused if others have added some since.
func (b *Builder) ReadsLatest() { b.compiled.ReadsLatest = true }

// ExistingSchema returns a dataset's columns now, or nil. It is only for finding mistakes early:
// it is not stored, and is nil except where a script is started or checked.
func (b *Builder) ExistingSchema(name string) (schema column.Schema) {
	if b.options.Schemas != nil && b.options.Inspect != nil {
		// Whatever keeps the columns from being seen, the run will meet too.
		_ = b.options.Inspect(func(ctx context.Context, _ *location.Files) (err error) {
			schema, err = b.options.Schemas(ctx, name, 0)
			return err
		})
	}
	return schema
}

// WritesDataset announces that the node's Delivery adds its input to a dataset.
func (b *Builder) WritesDataset(name string, shape dataset.Shape) {
	b.compiled.DatasetShape = shape
	b.compiled.Destination, b.compiled.Dataset = "dataset://"+name, name
	for place, source := range b.compiled.Feeds {
		intake := source.Intake
		if other := intake.Writer; other != nil {
			b.Errorf(b.Node.Span, "the new rows of node %q go to dataset %q already, through node %q, and a cursor can move with only one dataset",
				source.Name, other.Dataset, other.Name).Hint = "give each dataset a source node of its own, or fill this one from the new rows of the other"
			continue
		}
		if i := slices.IndexFunc(b.compiled.Feeds[:place], func(other *Compiled) bool {
			return other.Intake.Cursor.Source == intake.Cursor.Source && other.Intake.Cursor.Name == intake.Cursor.Name
		}); i >= 0 {
			b.Errorf(source.Span, "the nodes %q and %q have the same cursor", b.compiled.Feeds[i].Name, source.Name)
		}
		intake.Writer = b.compiled
	}
}

// ReplacesPeriod announces that those rows take the place of one period's.
func (b *Builder) ReplacesPeriod(period string) { b.compiled.ReplacedPeriod = period }

// CompactsDataset announces that the node's Delivery changes a dataset, but none of its rows.
func (b *Builder) CompactsDataset(name string) {
	b.compiled.Destination = "dataset://" + name + " (compaction)"
}

// Feeds returns the incremental sources whose rows reach the node.
func (b *Builder) Feeds() []*Compiled { return b.compiled.Feeds }

// inheritedFeeds returns the incremental sources whose rows reach the node's inputs.
func (b *Builder) inheritedFeeds() (feeds []*Compiled) {
	for i, input := range b.Node.Inputs {
		if producer := b.producer(i); producer != nil && !input.Reference {
			for _, feed := range producer.Feeds {
				if !slices.Contains(feeds, feed) {
					feeds = append(feeds, feed)
				}
			}
		}
	}
	return feeds
}
