package dataset

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/runnel-etl/runnel/pkg/store"
	"github.com/runnel-etl/runnel/pkg/table"
	"github.com/zeebo/xxh3"
)

// A bundle belongs to the run that wrote it, and to each part that claims it. The
// last to let go deletes it. Each writes that it has let go before it looks for
// the others, so two that race cannot both leave the bundle behind.
const (
	// claimsPartition lists a dataset's claims, and claimantsPartition those on a bundle.
	// A released claim that comes back is only released again.
	claimsPartition    = store.WorkList + "dataset-claims/"
	claimantsPartition = "claimants/"
	// disowned is the record among a bundle's claimants that says that its run has let go.
	disowned = "-"

	// claimLifetime is how long after a claim a version may be proposed with it.
	claimLifetime = 30 * time.Minute
	clockMargin   = 30 * time.Minute

	bundlesPerRecord = 400
	mostInlineBytes  = 8000
)

// intent is stored before a bid, and leads to the version if that was made.
type intent struct {
	Format int `json:"format"`
	// ID is that of the version, which is numbered above After.
	ID    string    `json:"id"`
	After int       `json:"after"`
	At    time.Time `json:"at"`
}

// fateOf returns the version, up to head, that added the part of an intent. Failing that, it reports whether none ever will.
func (c *Catalog) fateOf(ctx context.Context, head *Version, intended intent) (made *Version, never bool, err error) {
	for number := intended.After + 1; number <= head.Number; number++ {
		switch v, err := c.version(ctx, head.Dataset, number); {
		case err != nil:
			return nil, false, err
		case v.ID == intended.ID && v.Added != nil:
			return v, false, nil
		case v.At.Sub(intended.At) > claimLifetime+clockMargin:
			return nil, true, nil // Its writer died, and no bid of its can stand now.
		}
	}
	return nil, false, nil
}

// claim keeps the bundles of one part. It is stored before the version that adds the part.
type claim struct {
	intent
	Bundles []store.Bundle `json:"bundles"`
	// Own lists those of the bundles that no run owns.
	Own []store.Bundle `json:"own,omitempty"`
}

func claimants(bundle store.Bundle) string {
	return fmt.Sprintf("%s%d/%s", claimantsPartition, bundle.Class, bundle.Name)
}

// stake claims bundles for the version that the change will make after another.
func (x *commit) stake(ctx context.Context, after int, borrowed, own []store.Bundle) error {
	if x.claim == nil {
		x.claim = &claim{intent: intent{Format: format, ID: x.id, After: after, At: time.Now().UTC()}}
	}
	if len(borrowed)+len(own) == 0 {
		return nil
	}
	x.claim.Bundles, x.claim.Own = slices.Concat(x.claim.Bundles, borrowed, own), append(x.claim.Own, own...)
	return x.catalog.storeClaim(ctx, x.Dataset, x.claim)
}

// abandon gives up the change's claim, if it has one. A collection finishes what this does not.
func (x *commit) abandon(ctx context.Context) {
	if x.claim != nil {
		_ = x.catalog.release(ctx, x.Dataset, x.claim)
	}
}

// claimChunks makes the part safe to refer to, the first time, and completes the version with its manifest.
func (x *commit) claimChunks(ctx context.Context, next *Version) error {
	if x.added != nil {
		next.Added = x.added
		return nil
	}
	var borrowed, own []store.Bundle
	var early, last table.Chunks
	if x.added = next.Added; x.write == nil {
		borrowed = bundlesOf(x.Part.allChunks())
		early, last = x.Part.splitForReadBack()
	}
	if err := x.readBack(ctx, early); err != nil {
		return err
	}
	manifest := encode(&x.Part)
	if len(manifest) <= mostInlineBytes {
		x.added.Part = &x.Part
	} else {
		x.added.Pages = &table.Chunk{Bundle: store.Bundle{Name: x.id}, Size: len(manifest), Checksum: xxh3.Hash(manifest)}
		own = append(own, x.added.Pages.Bundle)
	}
	if err := x.stake(ctx, next.Number-1, borrowed, own); err != nil {
		return err
	}
	if pages := x.added.Pages; pages != nil {
		if err := x.catalog.Storage().WriteChunk(ctx, *pages, manifest); err != nil {
			return err
		}
		if err := x.catalog.store.SyncBundle(ctx, pages.Bundle); err != nil {
			return err
		}
	}
	if x.Confirm != nil {
		if err := x.Confirm(ctx); err != nil {
			return err
		}
	}
	if err := x.leaveReceipts(ctx); err != nil {
		return err
	}
	return x.readBack(ctx, last)
}

func bundlesOf(chunks table.Chunks) (bundles []store.Bundle) {
	seen := map[store.Bundle]bool{}
	for _, chunk := range chunks {
		if !seen[chunk.Bundle] {
			bundles, seen[chunk.Bundle] = append(bundles, chunk.Bundle), true
		}
	}
	return bundles
}

// pages cuts a claim into those that each fit a record.
func (whole *claim) pages() (pages []claim) {
	for bundles := range slices.Chunk(whole.Bundles, bundlesPerRecord) {
		page := *whole
		page.Bundles = bundles
		page.Own = slices.DeleteFunc(slices.Clone(whole.Own), func(own store.Bundle) bool { return !slices.Contains(bundles, own) })
		pages = append(pages, page)
	}
	return pages
}

func (whole *claim) recordName() string {
	return fmt.Sprintf("%s/%d/%s", whole.ID, whole.Bundles[0].Class, whole.Bundles[0].Name)
}

func (c *Catalog) storeClaim(ctx context.Context, name string, whole *claim) error {
	for _, page := range whole.pages() {
		if err := c.store.Put(ctx, claimsPartition+name, page.recordName(), encode(page)); err != nil {
			return err
		}
	}
	return sideBySide(len(whole.Bundles), func(i int) error {
		return c.store.Put(ctx, claimants(whole.Bundles[i]), whole.ID, encode(numbered{Format: format}))
	})
}

// release gives up a claim, and deletes the bundles that nobody else has.
func (c *Catalog) release(ctx context.Context, name string, whole *claim) error {
	for _, page := range whole.pages() {
		err := sideBySide(len(page.Bundles), func(i int) error {
			bundle := page.Bundles[i]
			if err := c.store.Delete(ctx, claimants(bundle), page.ID); err != nil {
				return err
			}
			if slices.Contains(page.Own, bundle) {
				return c.Disown(ctx, bundle)
			}
			return c.deleteIfAbandoned(ctx, bundle)
		})
		if err == nil {
			err = c.store.Delete(ctx, claimsPartition+name, page.recordName())
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// Disown is how a run deletes a bundle: at once, unless a dataset has its chunks, and otherwise when none does.
func (c *Catalog) Disown(ctx context.Context, bundle store.Bundle) error {
	others, err := c.store.List(ctx, claimants(bundle), "", 1)
	if err != nil {
		return err
	}
	if len(others) == 0 {
		return c.store.DeleteBundle(ctx, bundle)
	}
	if err := c.store.Put(ctx, claimants(bundle), disowned, encode(numbered{Format: format})); err != nil {
		return err
	}
	return c.deleteIfAbandoned(ctx, bundle)
}

func (c *Catalog) deleteIfAbandoned(ctx context.Context, bundle store.Bundle) error {
	left, err := c.store.List(ctx, claimants(bundle), "", 2)
	if err != nil || len(left) != 1 || left[0].Name != disowned {
		return err
	}
	if err := c.store.DeleteBundle(ctx, bundle); err != nil {
		return err
	}
	return c.store.Delete(ctx, claimants(bundle), disowned)
}
