package dataset

import (
	"context"
	"errors"
	"fmt"

	"github.com/runnel-etl/runnel/pkg/store"
	"github.com/runnel-etl/runnel/pkg/table"
)

// A store may forget its last writes while a writer carries on, who would then move a cursor
// past rows that are gone. So a run reads its chunks back before its bid,
// and every winner looks whether what it built on is still there. If not, it forgets its version too.

// lastBytes is how much of a part is read back under its claim, whose lifetime is bounded. The rest is read before.
const lastBytes = 64 << 20

// splitForReadBack returns the part's chunks that are read before the claim, and those read under it.
func (p *Part) splitForReadBack() (early, last table.Chunks) {
	chunks := p.allChunks()
	count := len(chunks)
	for bytes := 0; count > 0 && bytes < lastBytes; count-- {
		bytes += chunks[count-1].Size
	}
	return chunks[:count], chunks[count:]
}

// readBack returns a table.DamagedError if one of some chunks is lost.
func (x *commit) readBack(ctx context.Context, chunks table.Chunks) error {
	return sideBySide(len(chunks), func(i int) error {
		_, err := x.catalog.Storage().ReadChunk(ctx, chunks[i], nil)
		return err
	})
}

// hasFooting reports whether the store still has the version before the change's, and all that the change wrote.
func (x *commit) hasFooting(ctx context.Context, head *Version) (_ bool, err error) {
	c := x.catalog
	if head.Number > 0 {
		if stored, err := c.fetch(ctx, x.Dataset, head.Number); stored == nil || stored.ID != head.ID {
			return false, err
		}
	}
	if x.added != nil {
		_, err = c.store.Get(ctx, claimsPartition+x.Dataset, x.claim.recordName())
	}
	if err == nil && x.write != nil {
		err = x.readBack(ctx, x.Part.allChunks())
	}
	if errors.Is(err, store.ErrNotFound) || errors.As(err, new(*table.DamagedError)) {
		return false, nil
	}
	return true, err
}

// confirm withdraws a version that has won with no footing, or mends what it can if another follows it already.
func (x *commit) confirm(ctx context.Context, head *Version) error {
	if sound, err := x.hasFooting(ctx, head); sound || err != nil {
		return err
	}
	c := x.catalog
	if following, err := c.fetch(ctx, x.Dataset, head.Number+2); err != nil {
		return err
	} else if following != nil {
		return x.mend(ctx)
	}
	if err := c.store.DeleteDecision(ctx, versionKey(x.Dataset, head.Number+1)); err != nil {
		return err
	}
	c.versions.Purge()
	return fmt.Errorf("%w: it has forgotten its last writes to dataset %q", store.ErrUnavailable, x.Dataset)
}

func (x *commit) mend(ctx context.Context) error {
	if x.added == nil {
		return nil
	}
	if err := x.catalog.storeClaim(ctx, x.Dataset, x.claim); err != nil || x.write == nil {
		return err
	}
	return x.write()
}
