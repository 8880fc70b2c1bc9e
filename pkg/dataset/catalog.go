package dataset

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"strings"

	lru "github.com/hashicorp/golang-lru/v2"
	"github.com/runnel-etl/runnel/internal/suggest"
	"github.com/runnel-etl/runnel/pkg/column"
	"github.com/runnel-etl/runnel/pkg/store"
	"github.com/runnel-etl/runnel/pkg/table"
	"golang.org/x/sync/errgroup"
	"golang.org/x/sync/semaphore"
)

// format is the version of every stored value.
const format = 1

const (
	// listPartition has a record for each dataset, with a recent version's number to search on from.
	listPartition = "datasets"
	hintEvery     = 32

	cachedVersions  = 8192
	cachedManifests = 256
	cachedNames     = 1024
)

// Catalog reads and changes the datasets of a store. It is safe for concurrent
// use, remembers a bounded number of versions, and needs no closing.
type Catalog struct {
	// NewID returns a name that is never used again. It may be replaced before the first call.
	NewID func() string

	store     store.Store
	newest    *lru.Cache[string, *Version]
	versions  *lru.Cache[string, *Version]
	manifests *lru.Cache[string, *Part]
	turns     [16]*semaphore.Weighted
}

// New returns the catalogue of a store. It makes no call to it.
func New(s store.Store) *Catalog {
	c := &Catalog{store: s, NewID: func() string { return strings.ToLower(rand.Text()) }}
	// These refuse only a size below 1.
	c.newest, _ = lru.New[string, *Version](cachedNames)
	c.versions, _ = lru.New[string, *Version](cachedVersions)
	c.manifests, _ = lru.New[string, *Part](cachedManifests)
	for i := range c.turns {
		c.turns[i] = semaphore.NewWeighted(1)
	}
	return c
}

// Storage returns the means to read the chunks of datasets.
func (c *Catalog) Storage() table.Storage {
	return table.Storage{Blobs: c.store, Sizing: table.DefaultSizing()}
}

// Latest returns a dataset's newest version, or ErrNotFound. It suits polling:
// it costs two small reads while nothing changes, however long the history is.
func (c *Catalog) Latest(ctx context.Context, name string) (*Version, error) {
	if err := CheckName(name); err != nil {
		return nil, err
	}
	head, err := c.Head(ctx, name)
	if err != nil || head.Exists() {
		return head, err
	}
	if head.Number > 0 {
		return nil, refuse(ErrNotFound, "dataset %q was dropped", name)
	}
	names, err := c.names(ctx)
	if err != nil {
		return nil, err
	}
	return nil, noSuchDataset(name, names)
}

func noSuchDataset(name string, names []string) error {
	if hint := suggest.Hint(name, names); hint != "" {
		return refuse(ErrNotFound, "there is no dataset %q; %s", name, hint)
	}
	return refuse(ErrNotFound, "there is no dataset %q", name)
}

// Schemas returns the columns of a dataset's version or, for 0, of its latest.
type Schemas func(ctx context.Context, name string, version int) (column.Schema, error)

// Schema is the catalogue's Schemas.
func (c *Catalog) Schema(ctx context.Context, name string, version int) (column.Schema, error) {
	v, err := c.Version(ctx, name, version)
	if err != nil {
		return nil, err
	}
	return v.Schema, nil
}

// Head is Latest, except that a dataset that does not exist has an empty version.
func (c *Catalog) Head(ctx context.Context, name string) (*Version, error) {
	head, err := c.startingPoint(ctx, name)
	// The step doubles until a position is found open, and then the gap is halved.
	for step, open := 1, 0; err == nil && open != head.Number+1; step *= 2 {
		probe := head.Number + step
		if open > 0 {
			probe = (head.Number + open) / 2
		}
		var found *Version
		if found, err = c.fetch(ctx, name, probe); found != nil {
			head = found
		} else {
			open = probe
		}
	}
	if err != nil {
		return nil, err
	}
	c.newest.Add(name, head)
	return head, nil
}

// startingPoint returns a version that the store holds now, which one that forgets its last writes may not.
func (c *Catalog) startingPoint(ctx context.Context, name string) (*Version, error) {
	known, cached := c.newest.Get(name)
	if !cached {
		known = &Version{}
		data, err := c.store.Get(ctx, listPartition, name)
		if err == nil {
			err = decode(data, known)
		}
		if err != nil && !errors.Is(err, store.ErrNotFound) {
			return nil, err
		}
	}
	if known.Number > 0 {
		stored, err := c.fetch(ctx, name, known.Number)
		if err != nil || stored != nil && (!cached || stored.ID == known.ID) {
			return stored, err
		}
		c.versions.Purge()
	}
	return &Version{Dataset: name}, nil
}

// Version returns a version or, for 0, the latest. Its record is kept for ever,
// but its chunks only until it expires: see Hold and CheckKept.
func (c *Catalog) Version(ctx context.Context, name string, number int) (*Version, error) {
	if err := CheckName(name); err != nil {
		return nil, err
	}
	if number == 0 {
		return c.Latest(ctx, name)
	}
	return c.version(ctx, name, number)
}

func (c *Catalog) version(ctx context.Context, name string, number int) (*Version, error) {
	if v, cached := c.versions.Get(versionKey(name, number)); cached {
		return v, nil
	}
	v, err := c.fetch(ctx, name, number)
	if v == nil && err == nil {
		err = refuse(ErrNotFound, "dataset %q has no version %d", name, number)
	}
	return v, err
}

func versionKey(name string, number int) string {
	return "dataset/" + name + "/" + strconv.Itoa(number)
}

// fetch asks the store for a version, and returns nil if there is none.
func (c *Catalog) fetch(ctx context.Context, name string, number int) (*Version, error) {
	data, err := c.store.GetDecision(ctx, versionKey(name, number))
	if errors.Is(err, store.ErrNotFound) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	return c.accept(data)
}

func (c *Catalog) accept(data []byte) (*Version, error) {
	v := &Version{}
	if err := decode(data, v); err != nil {
		return nil, err
	}
	c.versions.Add(versionKey(v.Dataset, v.Number), v)
	return v, nil
}

func (c *Catalog) versionsAt(ctx context.Context, name string, numbers []int) ([]*Version, error) {
	versions := make([]*Version, len(numbers))
	return versions, sideBySide(len(numbers), func(i int) (err error) {
		versions[i], err = c.version(ctx, name, numbers[i])
		return err
	})
}

// names includes the datasets that were dropped.
func (c *Catalog) names(ctx context.Context) (names []string, err error) {
	records, err := c.store.List(ctx, listPartition, "", 0)
	for _, stored := range records {
		if CheckName(stored.Name) == nil {
			names = append(names, stored.Name)
		}
	}
	return names, err
}

// numbered is a record that holds just a version's number.
type numbered struct {
	Format int `json:"format"`
	Number int `json:"number"`
}

func encode(value any) []byte {
	data, err := json.Marshal(value)
	if err != nil {
		panic(err) // Cursors are checked, and the rest is strings, numbers and times.
	}
	return data
}

func decode(data []byte, into any) error {
	var head numbered
	if err := json.Unmarshal(data, &head); err != nil {
		return fmt.Errorf("read a dataset's record: %w", err)
	}
	if err := store.CheckFormat(head.Format, format); err != nil {
		return err
	}
	return json.Unmarshal(data, into)
}

// sideBySide visits the positions below count, several at once.
func sideBySide(count int, visit func(int) error) error {
	if count == 1 {
		return visit(0)
	}
	var group errgroup.Group
	group.SetLimit(16)
	for i := range count {
		group.Go(func() error { return visit(i) })
	}
	return group.Wait()
}
