package dataset

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/runnel-etl/runnel/pkg/store"
	"github.com/zeebo/xxh3"
)

// Change asks for a new version.
type Change struct {
	Dataset string `json:"dataset"`
	// Operation is Append, Replace or Compact.
	Operation Operation `json:"operation"`
	Period    string    `json:"period,omitempty"`
	// Shape is that of Part, as Version.Conform gave it or, if the whole dataset is replaced, Version.Inherit.
	Shape
	Part Part `json:"part"`
	// Merged lists the parts that a compaction takes the place of.
	Merged []int `json:"merged,omitempty"`
	// Again appends Files that the dataset has already, and Rolling later versions of those.
	Again   bool `json:"again,omitempty"`
	Rolling bool `json:"rolling,omitempty"`

	// Key makes the change happen once. If an append comes again with other rows, it
	// corrects the first if a run makes it, and is otherwise refused.
	Key    string `json:"-"`
	Moves  []Move `json:"-"`
	Writer Writer `json:"-"`
	// Files are those that the rows come from. Each is appended once to a period.
	Files []File `json:"-"`
	// Basis is what the rows of a replace were made from.
	Basis Basis `json:"-"`
	// Along becomes the version's.
	Along map[string]string `json:"-"`
	// Confirm, unless nil, is called once the catalogue has a claim on the part's
	// chunks. It returns an error if their owner may have deleted them before that.
	Confirm func(context.Context) error `json:"-"`

	// content stands in for the hash of the part's rows. restores is the version that a rollback goes to.
	content  string
	restores *Version
}

// Move takes a cursor from its Position to another.
type Move struct {
	Cursor
	To json.RawMessage
	// By describes the mover, in JSON that means something only to the next. It is no part of what the move is.
	By json.RawMessage `json:"-"`
}

func (m Move) advances() bool { return !bytes.Equal(encode(m.Position), encode(m.To)) }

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
	once    once
	// corrects is the append that the change takes the place of, or nil.
	corrects *Version
	// added is set once the part's chunks are claimed, and claim once any may be.
	added *Summary
	claim *claim
	// write is set if this call stores the part's chunks itself, after its claim. It stores the same bytes each time.
	write func() error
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
	return (&commit{Change: &change, catalog: c, id: c.NewID()}).complete(ctx)
}

func (x *commit) complete(ctx context.Context) (Outcome, error) {
	if x.content == "" {
		x.content = hashOf(x.Period, x.Part.Chunks.Content(), string(encode(x.Schema.Names())))
	}
	outcome, err := x.decide(ctx)
	if err == nil && !outcome.Unchanged && outcome.Version.Repeats > 0 {
		outcome.Version, err = x.catalog.version(ctx, x.Dataset, outcome.Version.Repeats)
		outcome.Repeated = true
	}
	// After an outage the bid may yet stand. Otherwise a claim that no version names is of no use.
	if err == nil && (outcome.Version.ID != x.id || outcome.Version.Added == nil) || errors.As(err, new(*refusal)) {
		x.abandon(ctx)
	}
	return outcome, err
}

func (x *commit) decide(ctx context.Context) (Outcome, error) {
	for tries := 0; ; tries++ {
		// Those in one process that have lost a race take turns, which spares the store another.
		if tries == 1 {
			turn := x.catalog.turns[xxh3.HashString(x.Dataset)%uint64(len(x.catalog.turns))]
			if err := turn.Acquire(ctx, 1); err != nil {
				return Outcome{}, err
			}
			defer turn.Release(1)
		}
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
		if err != nil {
			return Outcome{}, err
		}
		if winner.ID == x.id {
			return Outcome{Version: winner}, x.confirm(ctx, head)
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

// Rollback makes a new version with the rows, columns and cursors of an earlier one that has not expired.
func (c *Catalog) Rollback(ctx context.Context, name string, number int, by Writer) (*Version, error) {
	target, err := c.Version(ctx, name, number)
	if err != nil {
		return nil, err
	}
	if !target.Exists() {
		return nil, refuse(ErrInvalid, "version %d of dataset %q is its drop; choose one before", number, name)
	}
	hold := Hold{Version: target.Number, Holder: "rollback " + c.NewID(), Until: time.Now().Add(claimLifetime + clockMargin)}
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
