package dataset

import (
	"cmp"
	"context"
	"maps"
	"slices"
)

// tearDepth is how many of a dataset's versions a search for a tear looks at, and so how many runs may overlap.
const tearDepth = 16

// Progress is how far a run's node is with writing its dataset.
type Progress int

// The kinds of progress. A node that is left out, or waits for an approval, has Ended.
const (
	Ended Progress = iota
	Working
	// GaveUp means that the node has failed or was stopped.
	GaveUp
)

// Writers tells the progress of a node in a run.
type Writers func(ctx context.Context, runID, node string) (Progress, error)

// Tear is a run's change that some versions have, while they lack its change to another dataset.
type Tear struct {
	Has   *Version
	Lacks string
	// Lasting is set if the run has given up. The tear then stays until the other dataset changes.
	Lasting bool
}

// FindTear returns a tear in one version of each of some datasets, or nil. It prefers one that is not lasting.
func (c *Catalog) FindTear(ctx context.Context, numbers map[string]int, writers Writers) (lasting *Tear, err error) {
	recent := map[string][]*Version{}
	for name, number := range numbers {
		if recent[name], err = c.versionsBetween(ctx, name, max(number-tearDepth, 0), number); err != nil {
			return nil, err
		}
	}
	for _, name := range slices.Sorted(maps.Keys(numbers)) {
		for _, v := range standingChanges(recent[name]) {
			for _, other := range slices.Sorted(maps.Keys(v.Along)) {
				if len(recent[other]) == 0 {
					continue
				}
				tear, err := c.tearBetween(ctx, v, recent[other], writers)
				if err != nil || tear != nil && !tear.Lasting {
					return tear, err
				}
				lasting = cmp.Or(lasting, tear)
			}
		}
	}
	return lasting, nil
}

// standingChanges returns, newest first, those of some versions that changed rows since the last that undid all before it.
func standingChanges(versions []*Version) (changes []*Version) {
	for _, v := range slices.Backward(versions) {
		if v.Changed == v.Number {
			changes = append(changes, v)
		}
		if v.Rewound == v.Number || v.Operation == Replace && v.Period == "" {
			break
		}
	}
	return changes
}

// tearBetween judges a change against the recent versions of another dataset that its run writes.
func (c *Catalog) tearBetween(ctx context.Context, v *Version, others []*Version, writers Writers) (*Tear, error) {
	isTwin := func(other *Version) bool { return other.Writer.RunID == v.Writer.RunID && other.Operation != Compact }
	if slices.ContainsFunc(others, isTwin) {
		return nil, nil
	}
	last := others[len(others)-1]
	tear := &Tear{Has: v, Lacks: last.Dataset}
	progress, err := writers(ctx, v.Writer.RunID, v.Along[last.Dataset])
	if progress == Working || err != nil {
		return tear, err
	}
	// The node may have written since those versions were chosen.
	head, err := c.Head(ctx, last.Dataset)
	if err != nil {
		return nil, err
	}
	later, err := c.versionsBetween(ctx, last.Dataset, last.Number, min(head.Number, last.Number+tearDepth))
	if slices.ContainsFunc(later, isTwin) || err != nil {
		return tear, err
	}
	mended := slices.ContainsFunc(others, func(other *Version) bool { return other.Operation != Compact && other.At.After(v.At) })
	if tear.Lasting = progress == GaveUp && !mended; tear.Lasting {
		return tear, nil
	}
	return nil, nil
}

// versionsBetween returns those above one number and up to another, oldest first.
func (c *Catalog) versionsBetween(ctx context.Context, name string, after, through int) ([]*Version, error) {
	var numbers []int
	for number := after + 1; number <= through; number++ {
		numbers = append(numbers, number)
	}
	return c.versionsAt(ctx, name, numbers)
}
