package dataset

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"slices"
)

// once is a search for the version that has a key.
//
// The first call with a key decides the version after which it may be used, so that
// a later one need only read on from there, and usually finds it at once. Each
// correction, or repeat after a rollback or drop, has a key of its own, which follows from the version before it.
type once struct {
	key string
	// searched is the last version known not to have the key.
	searched int
	// earlier holds what others have appended under the change's key, oldest first.
	earlier []*Version
}

// findEarlier returns the version, up to head, that has made the change already, or nil.
func (x *commit) findEarlier(ctx context.Context, head *Version) (*Version, error) {
	if x.Key == "" {
		return nil, nil
	}
	if x.once.key == "" {
		if err := x.beginSearch(ctx, head, hashOf(x.Key)); err != nil {
			return nil, err
		}
	}
	for x.once.searched < head.Number {
		earlier, err := x.catalog.version(ctx, x.Dataset, x.once.searched+1)
		if err != nil {
			return nil, err
		}
		if x.once.searched++; earlier.Key != x.once.key {
			continue
		}
		if x.Writer.RunID != "" && earlier.Writer.RunID == x.Writer.RunID {
			return earlier, nil
		}
		// Without a run there are no corrections, so the first append that stands ends the search.
		if x.once.earlier = append(x.once.earlier, earlier); x.Writer.RunID == "" {
			if done, err := x.judgeEarlier(ctx, head); done != nil || err != nil {
				return done, err
			}
		}
		if err := x.beginSearch(ctx, head, hashOf(x.once.key, earlier.ID)); err != nil {
			return nil, err
		}
	}
	return x.judgeEarlier(ctx, head)
}

func (x *commit) beginSearch(ctx context.Context, head *Version, key string) error {
	data, err := x.catalog.store.PutOnce(ctx, "dataset-key/"+x.Dataset+"/"+key, encode(numbered{format, head.Number}))
	if err != nil {
		return err
	}
	var after numbered
	err = decode(data, &after)
	x.once.key, x.once.searched = key, min(after.Number, head.Number)
	return err
}

// judgeEarlier finds the last such append that was not rolled back. It returns
// that if it has the same rows, and otherwise makes the change its correction.
func (x *commit) judgeEarlier(ctx context.Context, head *Version) (*Version, error) {
	x.corrects = nil
	for _, earlier := range slices.Backward(x.once.earlier) {
		switch undone, err := x.catalog.isUndone(ctx, head, earlier.Number); {
		case err != nil:
			return nil, err
		case undone:
		case earlier.Content == x.content:
			return earlier, nil
		case x.Writer.RunID == "":
			return nil, refuse(ErrConflict, "the key was used for other rows, in version %d of dataset %q", earlier.Number, x.Dataset)
		default:
			x.corrects, err = x.catalog.version(ctx, x.Dataset, cmp.Or(earlier.Repeats, earlier.Number))
			return nil, err
		}
	}
	return nil, nil
}

// isUndone reports whether head does not descend from a version, because of a rollback or a drop.
func (c *Catalog) isUndone(ctx context.Context, head *Version, number int) (bool, error) {
	for head.Rewound > number {
		rewound, err := c.version(ctx, head.Dataset, head.Rewound)
		if err != nil || rewound.Restores < number {
			return err == nil, err
		}
		if head, err = c.version(ctx, head.Dataset, rewound.Restores); err != nil {
			return false, err
		}
	}
	return false, nil
}

func hashOf(texts ...string) string {
	hasher := sha256.New()
	for _, text := range texts {
		fmt.Fprintf(hasher, "%d:%s", len(text), text)
	}
	return hex.EncodeToString(hasher.Sum(nil)[:16])
}
