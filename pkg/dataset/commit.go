package dataset

import (
	"bytes"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/runnel-etl/runnel/pkg/store"
)

// Change asks for a new version.
type Change struct {
	Dataset string `json:"dataset"`
	// Operation is Append, Replace or Compact.
	Operation Operation `json:"operation"`
	Period    string    `json:"period,omitempty"`
	// Shape is that of Part, as Version.Conform gave it unless the whole dataset is replaced.
	Shape
	Part Part `json:"part"`
	// Merged lists the parts that a compaction takes the place of.
	Merged []int `json:"merged,omitempty"`

	// Key makes the change happen once. If an append comes again with other rows, it
	// corrects the first if a run makes it, and is otherwise refused.
	Key    string `json:"-"`
	Moves  []Move `json:"-"`
	Writer Writer `json:"-"`
	// Confirm, unless nil, is called once the catalogue has a claim on the part's
	// chunks. It returns an error if their owner may have deleted them before that.
	Confirm func(context.Context) error `json:"-"`

	// content stands in for the hash of the part's rows. restores is the version that a rollback goes to.
	content  string
	restores *Version
	// ownsChunks is set if the chunks belong to no run.
	ownsChunks bool
}

// Move takes a cursor from its Position to another.
type Move struct {
	Cursor
	To json.RawMessage
}

// Outcome is what came of a change.
type Outcome struct {
	// Version is the one that made the change or, if it changes nothing, the latest.
	Version *Version
	// Repeated is set if an earlier call made it, and Unchanged if it needs no version.
	Repeated, Unchanged bool
}

// commit is one call's progress with a change.
type commit struct {
	*Change
	catalog *Catalog
	id      string
	once    *once
	// corrects is the append that the change takes the place of, or nil.
	corrects *Version
	// added and claim are set once the part's chunks are claimed.
	added *Summary
	claim *claim
}

// Commit makes a change, on top of whatever others have made meanwhile. It refuses
// with ErrConflict one whose cursors have moved or whose merged parts are gone. After
// an error that wraps store.ErrUnavailable, repeating it with its key settles the matter.
func (c *Catalog) Commit(ctx context.Context, change Change) (Outcome, error) {
	for _, move := range change.Moves {
		if !json.Valid(move.To) {
			return Outcome{}, refuse(ErrInvalid, "the cursor of %s is not JSON", move.Source)
		}
	}
	if change.content == "" {
		change.content = hashOf(change.Period, change.Part.Chunks.Content(), string(encode(change.Schema.Names())))
	}
	x := &commit{Change: &change, catalog: c, id: newID()}
	outcome, err := x.decide(ctx)
	// After an outage the bid may yet stand. Otherwise a claim that no version names is of no use.
	lost := err == nil && outcome.Version.ID != x.id || errors.As(err, new(*refusal))
	if lost && x.claim != nil {
		_ = c.release(ctx, change.Dataset, x.claim) // A collection finishes what this does not.
	}
	return outcome, err
}

func newID() string { return strings.ToLower(rand.Text()) }

func (x *commit) decide(ctx context.Context) (Outcome, error) {
	for {
		head, err := x.catalog.Head(ctx, x.Dataset)
		if err != nil {
			return Outcome{}, err
		}
		if done, err := x.findEarlier(ctx, head); done != nil || err != nil {
			return Outcome{Version: done, Repeated: true}, err
		}
		next, err := x.propose(ctx, head)
		if next == nil || err != nil {
			return Outcome{Version: head, Unchanged: true}, err
		}
		winner, err := x.bid(ctx, next)
		if err != nil || winner.ID == x.id {
			return Outcome{Version: winner}, err
		}
	}
}

// bid proposes a version, and returns the one that stands.
func (x *commit) bid(ctx context.Context, next *Version) (*Version, error) {
	c := x.catalog
	if next.Number%hintEvery == 1 {
		if err := c.store.Put(ctx, listPartition, x.Dataset, encode(numbered{format, next.Number - 1})); err != nil {
			return nil, err
		}
	}
	if next.Added != nil {
		if err := x.claimChunks(ctx, next); err != nil {
			return nil, err
		}
	}
	if next.At = time.Now().UTC(); x.claim != nil && next.At.Sub(x.claim.At) > claimLifetime {
		return nil, fmt.Errorf("%w: the change to dataset %q took too long", store.ErrUnavailable, x.Dataset)
	}
	data := encode(next)
	if len(data) > store.MaxRecordBytes {
		return nil, refuse(ErrInvalid, "dataset %q would have too many columns, cursors or separate parts for one version", x.Dataset)
	}
	data, err := c.store.PutOnce(ctx, versionKey(x.Dataset, next.Number), data)
	if err != nil {
		return nil, err
	}
	winner, err := c.accept(data)
	if err == nil {
		c.newest.Add(x.Dataset, winner)
	}
	return winner, err
}

// propose returns the version that follows head, or nil if it would be no different.
func (x *commit) propose(ctx context.Context, head *Version) (*Version, error) {
	next := &Version{
		Format: format, Dataset: x.Dataset, Number: head.Number + 1, Operation: x.Operation, Writer: x.Writer.brief(), Period: x.Period,
		Contents: head.Contents, Changed: head.Changed, Rewound: head.Rewound, Dropped: head.Dropped, ID: x.id, Content: x.content,
	}
	if x.once != nil {
		next.Key = x.once.key
	}
	switch x.Operation {
	case Rollback:
		next.Contents, next.Restores, next.Changed, next.Rewound = x.restores.Contents, x.restores.Number, next.Number, next.Number
		return next, nil
	case Drop:
		next.Contents, next.Changed, next.Rewound, next.Dropped = Contents{}, next.Number, next.Number, next.Number
		return next, nil
	}
	if err := x.changeParts(ctx, head, next); err != nil {
		return nil, err
	}
	if err := x.moveCursors(next); err != nil {
		return nil, err
	}
	if head.Exists() && bytes.Equal(encode(head.Contents), encode(next.Contents)) {
		return nil, nil
	}
	return next, nil
}

func (w Writer) brief() Writer {
	const mostSources, mostBytes = 100, 8000
	size := 0
	for i, source := range w.Sources {
		if size += len(source); i == mostSources || size > mostBytes {
			w.Sources, w.MoreSources = w.Sources[:i], len(w.Sources)-i
			break
		}
	}
	return w
}

func (x *commit) changeParts(ctx context.Context, head, next *Version) (err error) {
	shape := x.Shape
	var removed []*Version
	if x.Operation == Replace && x.Period == "" {
		next.Parts, next.Rows, next.Bytes = nil, 0, 0
	} else if removed, err = x.outgoing(ctx, head); err != nil {
		return err
	} else if shape, err = head.join(shape); err != nil {
		return err
	}
	if x.Operation == Compact && !bytes.Equal(encode(shape), encode(head.Shape())) {
		return refuse(ErrConflict, "dataset %q was rolled back meanwhile", x.Dataset)
	}
	next.Schema, next.Indexes = shape.Schema, shape.Indexes
	if x.corrects != nil {
		next.Operation = Correct
	}
	if len(x.Part.Chunks) > 0 {
		next.Added = x.Part.summary()
		next.Rows, next.Bytes = next.Rows+next.Added.Rows, next.Bytes+next.Added.Bytes
	}
	next.Parts = next.splice(removed)
	if x.Operation == Compact && next.Rows != head.Rows {
		return refuse(ErrInvalid, "rows are unaccounted for: compacting dataset %q would turn %d into %d", x.Dataset, head.Rows, next.Rows)
	}
	if x.Operation != Compact && !slices.Equal(next.Parts, head.Parts) {
		next.Changed = next.Number
	}
	return nil
}

// outgoing returns the parts that the change takes the place of.
func (x *commit) outgoing(ctx context.Context, head *Version) ([]*Version, error) {
	switch {
	case x.Operation == Replace:
		parts, err := x.catalog.Parts(ctx, head)
		if err != nil {
			return nil, err
		}
		return slices.DeleteFunc(parts, func(part *Version) bool { return part.Period != x.Period }), nil
	case x.Operation == Compact:
		if slices.ContainsFunc(x.Merged, func(number int) bool { return !head.Parts.has(number) }) {
			return nil, refuse(ErrConflict, "some of the parts of dataset %q were merged or replaced meanwhile", x.Dataset)
		}
		return x.catalog.versionsAt(ctx, x.Dataset, x.Merged)
	case x.corrects == nil || x.corrects.Added == nil:
		return nil, nil
	}
	earlier := x.corrects
	if !head.Parts.has(earlier.Number) {
		return nil, refuse(ErrConflict, "run %d appended other rows to dataset %q as version %d, and they have been compacted or replaced since; "+
			"roll the dataset back to before that version, or replace the rows", earlier.Writer.Run, x.Dataset, earlier.Number)
	}
	return []*Version{earlier}, nil
}

// splice returns the version's parts with its own in place of the first of those removed, or else at the end.
func (v *Version) splice(removed []*Version) Spans {
	pending := v.Added != nil
	spliced := slices.Clone(v.Parts)
	if len(removed) > 0 {
		gone := map[int]bool{}
		for _, part := range removed {
			gone[part.Number], v.Rows, v.Bytes = true, v.Rows-part.Added.Rows, v.Bytes-part.Added.Bytes
		}
		spliced = nil
		for _, number := range v.Parts.above(0) {
			if !gone[number] {
				spliced = spliced.push(number)
			} else if pending && v.Operation != Correct { // A period's parts stay in the order of their appends.
				spliced, pending = spliced.push(v.Number), false
			}
		}
	}
	if pending {
		return spliced.push(v.Number)
	}
	return spliced
}

func (x *commit) moveCursors(next *Version) error {
	next.Cursors = slices.Clone(next.Cursors)
	for _, move := range x.Moves {
		from, to := encode(move.Position), encode(move.To)
		switch {
		case x.corrects != nil: // The append that it corrects has moved them.
		case bytes.Equal(from, to) && len(x.Part.Chunks) == 0 && x.Operation == Append:
		case !bytes.Equal(from, encode(next.Position(move.Cursor))):
			return refuse(ErrConflict, "the cursor of dataset %q in %s has moved since these rows were read, as when another run takes them first; "+
				"nothing was written, and a new run takes whatever is left", x.Dataset, move.Source)
		default:
			next.Cursors = append(slices.DeleteFunc(next.Cursors, move.isSame), Cursor{Source: move.Source, Name: move.Name, Position: to})
		}
	}
	return nil
}

func (p *Part) summary() *Summary {
	summary := &Summary{Rows: p.Chunks.Rows(), Indexes: slices.Sorted(maps.Keys(p.Sorted))}
	for _, chunk := range p.allChunks() {
		summary.Bytes += int64(chunk.Size)
	}
	return summary
}

// Rollback makes a new version with the rows, columns and cursors of an earlier one that has not expired.
func (c *Catalog) Rollback(ctx context.Context, name string, number int, by Writer) (*Version, error) {
	target, err := c.Version(ctx, name, number)
	if err != nil {
		return nil, err
	}
	if !target.Exists() {
		return nil, refuse(ErrInvalid, "version %d of dataset %q is its drop; choose one before", number, name)
	}
	hold := Hold{Version: target.Number, Holder: "rollback " + newID(), Until: time.Now().Add(claimLifetime + clockMargin)}
	if err := c.Hold(ctx, name, hold); err != nil {
		return nil, err
	}
	outcome, err := c.Commit(ctx, Change{Dataset: name, Operation: Rollback, Writer: by, restores: target})
	if err != nil {
		return nil, err
	}
	_ = c.Release(ctx, name, hold) // It lapses otherwise.
	return outcome.Version, nil
}

// Drop ends a dataset, with its cursors and keys, unless something other than a run
// holds a version. It can be rolled back until a collection has expired its versions.
func (c *Catalog) Drop(ctx context.Context, name string, by Writer) (*Version, error) {
	if _, err := c.Latest(ctx, name); err != nil {
		return nil, err
	}
	holds, err := c.Holds(ctx, name)
	if err != nil {
		return nil, err
	}
	if i := slices.IndexFunc(holds, func(hold Hold) bool { return hold.Run == nil && hold.Until.IsZero() }); i >= 0 {
		return nil, refuse(ErrConflict, "version %d of dataset %q is held by %s", holds[i].Version, name, holds[i].Holder)
	}
	outcome, err := c.Commit(ctx, Change{Dataset: name, Operation: Drop, Writer: by})
	return outcome.Version, err
}
