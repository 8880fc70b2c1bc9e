package dataset

import (
	"context"
	"slices"
)

// An append leaves a receipt for each of its files before it bids, and looks for
// others' receipts after it has read the head. So it sees every append up to that.
// A receipt counts only while the rows of its version are in the dataset.
const receiptsPartition = "dataset-receipts/"

const againHint = `; nothing was written. Read only new files, replace a "period", or set "again: true" to append all the same`

// File is one version of a file whose rows are appended.
type File struct {
	URL string
	// Version is empty if nothing tells one from another.
	Version string
}

// receipts returns the partition for each of the change's files, and last one for its rows under those files' names.
func (x *commit) receipts() (partitions []string) {
	partition := func(texts ...string) string {
		return receiptsPartition + x.Dataset + "/" + hashOf(append(texts, x.Period)...)
	}
	rows := []string{"rows", x.content}
	for _, file := range x.Files {
		version := file.Version
		if version == "" {
			version = x.content
		}
		partitions, rows = append(partitions, partition("file", file.URL, version)), append(rows, file.URL)
	}
	return append(partitions, partition(rows...))
}

func (x *commit) leaveReceipts(ctx context.Context) error {
	if len(x.Files) == 0 {
		return nil
	}
	partitions := x.receipts()
	return sideBySide(len(partitions), func(i int) error {
		return x.catalog.store.Put(ctx, partitions[i], x.id, encode(x.claim.intent))
	})
}

// findRepeated returns the append in head that has these very files and rows, or nil.
// It refuses a change that has something else in common with one, since that would double some rows.
func (x *commit) findRepeated(ctx context.Context, head *Version) (*Version, error) {
	if len(x.Files) == 0 || len(x.Part.Chunks) == 0 {
		return nil, nil
	}
	takers, err := x.findTakers(ctx, head)
	if err != nil {
		return nil, err
	}
	// One that has the last receipt too has the same rows. Those past a cursor are new, however alike they look.
	mayRepeat := x.corrects == nil && !slices.ContainsFunc(x.Moves, Move.advances)
	for _, same := range takers[len(x.Files)] {
		if mayRepeat && !slices.ContainsFunc(takers, func(some []*Version) bool { return !slices.Contains(some, same) }) {
			return same, nil
		}
	}
	first := slices.IndexFunc(takers, func(some []*Version) bool { return len(some) > 0 })
	if first < 0 {
		return nil, nil
	}
	what, v := "the same rows, from files of the same names, were", takers[first][0]
	if first < len(x.Files) {
		what = x.Files[first].URL + " was"
	}
	return nil, refuse(ErrConflict, "%s appended to dataset %q already, as version %d by run %d of keyspace %s"+againHint,
		what, x.Dataset, v.Number, v.Writer.Run, v.Writer.Keyspace)
}

// findTakers returns, for each of the change's receipts, the appends in head that left one too.
func (x *commit) findTakers(ctx context.Context, head *Version) ([][]*Version, error) {
	partitions := x.receipts()
	left := make([][]intent, len(partitions))
	err := sideBySide(len(partitions), func(i int) (err error) {
		left[i], err = list[intent](ctx, x.catalog, partitions[i])
		return err
	})
	if err != nil {
		return nil, err
	}
	takers, byID := make([][]*Version, len(left)), map[string]*Version{}
	for i := range left {
		for _, receipt := range left[i] {
			v, known := byID[receipt.ID]
			if !known {
				if v, err = x.catalog.standing(ctx, head, receipt); err != nil {
					return nil, err
				}
				byID[receipt.ID] = v
			}
			if v != nil && (x.corrects == nil || v.Number != x.corrects.Number) {
				takers[i] = append(takers[i], v)
			}
		}
	}
	return takers, nil
}

// standing returns the version that came of an intent if head has its rows, merged or not, and otherwise nil.
func (c *Catalog) standing(ctx context.Context, head *Version, intended intent) (*Version, error) {
	v, _, err := c.fateOf(ctx, head, intended)
	if v == nil || head.Parts.has(v.Number) {
		return v, err
	}
	later, err := c.versionsAt(ctx, head.Dataset, head.Parts.above(v.Number))
	if err != nil {
		return nil, err
	}
	merged, err := c.Manifests(ctx, slices.DeleteFunc(later, func(part *Version) bool { return part.Operation != Compact || part.Period != v.Period }))
	if err != nil {
		return nil, err
	}
	for _, part := range merged {
		if slices.Contains(part.Appends, [2]int64{int64(v.Number), v.Added.Rows}) {
			return v, nil
		}
	}
	return nil, nil
}
