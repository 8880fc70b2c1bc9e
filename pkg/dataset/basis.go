package dataset

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"
)

// Basis is what a replace was made from. It keeps the replace from removing rows that are newer than its own.
type Basis struct {
	// Version is set if the rows were made from the dataset itself. Rows added since forbid the replace.
	Version *int
	// Superseded has the ids of the runs whose rows the replace is meant to undo.
	Superseded []string

	// Begun, unless zero, is when the first run of the writer's lineage started. The rows of a replace that began later forbid this one.
	Begun time.Time
	// Late is set if that run has since been re-run, approved or resumed. Rows appended after Begun then forbid it too.
	Late bool
}

func (v *Version) asOf() time.Time { return cmp.Or(v.AsOf, v.At) }

// asOf returns the AsOf of the change's version, which takes the place of some parts.
func (x *commit) asOf(removed []*Version) time.Time {
	switch now := time.Now().UTC(); {
	case x.Operation == Compact && len(removed) > 0:
		return slices.MaxFunc(removed, func(a, b *Version) int { return a.asOf().Compare(b.asOf()) }).asOf()
	case x.Basis.Begun.After(now): // A starter's clock that is far ahead must not bar all later runs.
		return now
	}
	return x.Basis.Begun
}

// checkBasis refuses a replace that would remove rows which its writer cannot have meant.
func (x *commit) checkBasis(ctx context.Context, head *Version) error {
	switch {
	case x.Basis.Version != nil:
		return x.checkAllSeen(ctx, head)
	case !x.Basis.Begun.IsZero() && head.Exists():
		return x.checkNoneNewer(ctx, head)
	}
	return nil
}

func (x *commit) covers(part *Version) bool { return x.Period == "" || x.Period == part.Period }

// hasSameRows reports whether a replace would only put the very same rows in place of those in head.
func (x *commit) hasSameRows(ctx context.Context, head *Version) (bool, error) {
	if len(x.Moves) > 0 || !bytes.Equal(encode(x.Shape), encode(head.Shape())) {
		return false, nil
	}
	parts, err := x.catalog.Parts(ctx, head)
	parts = slices.DeleteFunc(parts, func(part *Version) bool { return !x.covers(part) })
	return err == nil && len(parts) == 1 && parts[0].Operation == Replace && parts[0].Content == x.content, err
}

func (x *commit) checkAllSeen(ctx context.Context, head *Version) error {
	pieces, err := x.catalog.Pieces(ctx, head, *x.Basis.Version)
	if err != nil {
		return err
	}
	for _, piece := range pieces {
		part, err := x.catalog.version(ctx, x.Dataset, piece.Number)
		if err != nil {
			return err
		}
		if x.covers(part) && !slices.Contains(x.Basis.Superseded, part.Writer.RunID) {
			return refuse(ErrConflict, "dataset %q has changed since its version %d was read, and replacing it would lose the rows that came meanwhile; "+
				"nothing was written, and a new run or a re-run with --changed reads them too", x.Dataset, *x.Basis.Version)
		}
	}
	return nil
}

// replacesSince returns the replaces that were made after a time and not rolled back, including those that
// have no part in head, since they had no rows or were compacted.
func (c *Catalog) replacesSince(ctx context.Context, head *Version, since time.Time) (replaces []*Version, err error) {
	const stride = 64
	for through := head.Number; through > head.Rewound; through -= stride {
		versions, err := c.versionsBetween(ctx, head.Dataset, max(through-stride, head.Rewound), through)
		if err != nil {
			return nil, err
		}
		reached := !versions[0].At.After(since)
		versions = slices.DeleteFunc(versions, func(v *Version) bool { return v.Operation != Replace || !v.At.After(since) })
		replaces = append(versions, replaces...)
		if reached {
			break
		}
	}
	return replaces, nil
}

func (x *commit) checkNoneNewer(ctx context.Context, head *Version) error {
	parts, err := x.catalog.Parts(ctx, head)
	if err != nil {
		return err
	}
	replaces, err := x.catalog.replacesSince(ctx, head, x.Basis.Begun)
	if err != nil {
		return err
	}
	for _, part := range slices.Backward(slices.Concat(parts, replaces)) {
		if x.covers(part) && (x.Basis.Late || part.Operation == Replace) && part.asOf().After(x.Basis.Begun) {
			what, by := fmt.Sprintf("dataset %q", x.Dataset), ""
			if x.Period != "" {
				what = fmt.Sprintf("period %q of %s", x.Period, what)
			}
			if part.Writer.Run > 0 && part.Operation != Compact {
				by = fmt.Sprintf(" by run %d of keyspace %s", part.Writer.Run, part.Writer.Keyspace)
			}
			return refuse(ErrConflict, "%s has newer rows, in version %d%s, than this run, which began at %s; nothing was written. "+
				"To replace them all the same, start a new run", what, part.Number, by, x.Basis.Begun.UTC().Format(time.RFC3339))
		}
	}
	return nil
}
