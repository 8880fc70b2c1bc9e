package dataset

import (
	"cmp"
	"context"
	"slices"
)

// A change leaves receipts for its files before it bids, and an append looks for others'
// receipts after it has read the head. So it sees every change up to that.
// A receipt counts only while the rows of its version are in the dataset.
const receiptsPartition = "dataset-receipts/"

const (
	againHint  = `Read only new files, replace a "period", or set "again: true" to append all the same`
	editedHint = `To correct those rows, re-run that run with --changed, or replace a "period". ` +
		`If each version of the file has only new rows, set "rolling: true"`
)

// File is one version of a file whose rows are written.
type File struct {
	URL string
	// Version is empty if nothing tells one from another.
	Version string
	// Content is the same for a copy of the file, and empty if it has no rows.
	Content string
}

// receipt is a sign by which a later append can tell that it would double the rows of a change.
type receipt struct {
	partition string
	// exact marks those that two changes share if they have the very same files and rows.
	exact bool
	// finding and hint word the refusal.
	finding, hint string
	// takers are the versions in the head that left it.
	takers []*Version
}

// receipts returns the change's, those that prove the most first.
func (x *commit) receipts() []receipt {
	partition := func(texts ...string) string {
		return receiptsPartition + x.Dataset + "/" + hashOf(append(texts, x.Period)...)
	}
	var exact, copies, edits []receipt
	rows := []string{"rows", x.content}
	for _, file := range x.Files {
		rows = append(rows, file.URL)
		exact = append(exact, receipt{
			partition: partition("file", file.URL, cmp.Or(file.Version, x.content)), exact: true, finding: file.URL + " was", hint: againHint,
		})
		if file.Content == "" {
			continue
		}
		copies = append(copies, receipt{
			partition: partition("content", file.Content), finding: "a file with the size and first rows of " + file.URL + " was", hint: againHint,
		})
		if !x.Rolling {
			edits = append(edits, receipt{partition: partition("name", file.URL), finding: "an earlier version of " + file.URL + " was", hint: editedHint})
		}
	}
	exact = append(exact, receipt{partition: partition(rows...), exact: true, finding: "the same rows, from files of the same names, were", hint: againHint})
	return slices.Concat(exact, edits, copies)
}

func (x *commit) leaveReceipts(ctx context.Context) error {
	if len(x.Files) == 0 {
		return nil
	}
	receipts := x.receipts()
	return sideBySide(len(receipts), func(i int) error {
		return x.catalog.store.Put(ctx, receipts[i].partition, x.id, encode(x.claim.intent))
	})
}

// findRepeated returns the version in head that has the very files and rows of an append, or nil.
// It refuses an append that has something else in common with one, since that would double some rows.
func (x *commit) findRepeated(ctx context.Context, head *Version) (*Version, error) {
	if x.Operation != Append || x.Again || len(x.Files) == 0 || len(x.Part.Chunks) == 0 {
		return nil, nil
	}
	receipts := x.receipts()
	if err := x.findTakers(ctx, head, receipts); err != nil {
		return nil, err
	}
	// Rows past a cursor are new, however alike they look.
	mayRepeat := x.corrects == nil && !slices.ContainsFunc(x.Moves, Move.advances)
	for _, same := range receipts[0].takers {
		if mayRepeat && !slices.ContainsFunc(receipts, func(r receipt) bool { return r.exact && !slices.Contains(r.takers, same) }) {
			return same, nil
		}
	}
	for _, r := range receipts {
		if len(r.takers) > 0 {
			v := r.takers[0]
			return nil, refuse(ErrConflict, "%s appended to dataset %q already, as version %d by run %d of keyspace %s; nothing was written. %s",
				r.finding, x.Dataset, v.Number, v.Writer.Run, v.Writer.Keyspace, r.hint)
		}
	}
	return nil, nil
}

// findTakers fills in those of each receipt, less the append that the change corrects.
func (x *commit) findTakers(ctx context.Context, head *Version, receipts []receipt) error {
	left := make([][]intent, len(receipts))
	err := sideBySide(len(receipts), func(i int) (err error) {
		left[i], err = list[intent](ctx, x.catalog, receipts[i].partition)
		return err
	})
	if err != nil {
		return err
	}
	byID := map[string]*Version{}
	for i := range left {
		for _, intended := range left[i] {
			v, known := byID[intended.ID]
			if !known {
				if v, err = x.catalog.standing(ctx, head, intended); err != nil {
					return err
				}
				byID[intended.ID] = v
			}
			if v != nil && (x.corrects == nil || v.Number != x.corrects.Number) {
				receipts[i].takers = append(receipts[i].takers, v)
			}
		}
	}
	return nil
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
