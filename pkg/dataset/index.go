package dataset

import (
	"bytes"
	"context"
	"slices"
	"sort"

	"github.com/runnel-etl/runnel/internal/suggest"
	"github.com/runnel-etl/runnel/pkg/column"
	"github.com/runnel-etl/runnel/pkg/table"
)

const (
	// indexChunkBytes is the most stored bytes in a chunk of an index, unless one row is larger.
	indexChunkBytes = 32 << 10
	// KeyBoundBytes is how much of its first and last key such a chunk lists. Between allows for longer keys.
	KeyBoundBytes = 1024
)

// IndexShape returns how to write an index's copy of a part: every column,
// in the order of the key, in small chunks. Equal keys keep their rows' order.
func IndexShape(storage table.Storage, schema column.Schema, key column.Key) (table.Storage, table.Shape) {
	storage.Sizing.ChunkBytes = min(storage.Sizing.ChunkBytes, indexChunkBytes)
	return storage, table.Shape{Schema: schema, Columns: schema.All(), Layout: table.Layout{SortedBy: key}, KeyBytes: KeyBoundBytes}
}

// Sorted is one index of one version. Read its chunks with the version's schema.
type Sorted struct {
	Index
	// Parts has the chunks of each part, oldest first. Within a part they are in the
	// order of the key, and share at most the key at which one ends and the next begins.
	Parts []table.Chunks
}

// Sorted returns an index of a version. Manifests are cached, so the next
// version costs only its new part. It refuses with ErrNotFound an unknown index,
// and with ErrConflict one that was declared after some parts, until they are compacted.
func (c *Catalog) Sorted(ctx context.Context, v *Version, name string) (*Sorted, error) {
	position := findIndex(v.Indexes, name)
	if position < 0 {
		var names []string
		for _, index := range v.Indexes {
			names = append(names, index.Name)
		}
		if hint := suggest.Hint(name, names); hint != "" {
			return nil, refuse(ErrNotFound, "dataset %q has no index %q; %s", v.Dataset, name, hint)
		}
		return nil, refuse(ErrNotFound, "dataset %q has no index %q", v.Dataset, name)
	}
	parts, err := c.Parts(ctx, v)
	if err != nil {
		return nil, err
	}
	if slices.ContainsFunc(parts, func(part *Version) bool { return !slices.Contains(part.Added.Indexes, name) }) {
		return nil, refuse(ErrConflict, "some rows of dataset %q are older than its index %q; compact the dataset to index them", v.Dataset, name)
	}
	manifests, err := c.Manifests(ctx, parts)
	if err != nil {
		return nil, err
	}
	sorted := &Sorted{Index: v.Indexes[position]}
	for _, manifest := range manifests {
		sorted.Parts = append(sorted.Parts, manifest.Sorted[name])
	}
	return sorted, nil
}

// Between returns those of one part's chunks that may hold a key that is at least
// low, and is at most high or starts with it. Both are encoded keys or their starts,
// and may be empty for no bound. For one key or one prefix, give it as both.
func Between(sorted table.Chunks, low, high []byte) table.Chunks {
	low = low[:min(len(low), KeyBoundBytes)]
	first := sort.Search(len(sorted), func(i int) bool { return bytes.Compare(sorted[i].LastKey, low) >= 0 })
	sorted = sorted[first:]
	return sorted[:sort.Search(len(sorted), func(i int) bool {
		start := sorted[i].FirstKey
		return bytes.Compare(start[:min(len(start), len(high))], high) > 0
	})]
}
