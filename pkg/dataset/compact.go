package dataset

import (
	"context"
	"slices"
)

// tierRatio is how many times the rows of all later parts a part must have to be left alone.
// A period then has a logarithmic number of parts, and each row is rewritten a logarithmic number of times.
const tierRatio = 3

// A part of either size is not merged again unasked, so that a manifest stays within tens of megabytes.
const (
	settledBytes   = 2 << 30
	settledAppends = 250_000
)

// Merges returns the groups of a version's parts that are worth merging, each within one
// period. Unless full, it spares a part that is much larger than all those after it and has every index.
func (c *Catalog) Merges(ctx context.Context, v *Version, full bool) (merges [][]*Version, err error) {
	parts, err := c.Parts(ctx, v)
	if err != nil {
		return nil, err
	}
	var periods []string
	byPeriod := map[string][]*Version{}
	for _, part := range parts {
		if byPeriod[part.Period] == nil {
			periods = append(periods, part.Period)
		}
		byPeriod[part.Period] = append(byPeriod[part.Period], part)
	}
	for _, period := range periods {
		own := byPeriod[period]
		first, later, settled := len(own), int64(0), false
		for i, part := range slices.Backward(own) {
			settled = settled || part.Added.Bytes >= settledBytes || part.Added.Appends >= settledAppends
			if later > 0 && (full || !settled && part.Added.Rows <= tierRatio*later) || v.lacksIndex(part) {
				first = i
			}
			later += part.Added.Rows
		}
		if first < len(own) {
			merges = append(merges, own[first:])
		}
	}
	return merges, nil
}

func (v *Version) lacksIndex(part *Version) bool {
	return slices.ContainsFunc(v.Indexes, func(index Index) bool { return !slices.Contains(part.Added.Indexes, index.Name) })
}

// Merge begins the change that merges one of the version's Merges. The caller adds their rows, in order, and the indexes.
func (v *Version) Merge(parts []*Version, manifests []*Part) Change {
	change := Change{Dataset: v.Dataset, Operation: Compact, Period: parts[0].Period, Shape: v.Shape()}
	for i, part := range parts {
		appends := manifests[i].Appends
		if appends == nil {
			appends = [][2]int64{{int64(part.Number), part.Added.Rows}}
		}
		change.Merged, change.Part.Appends = append(change.Merged, part.Number), append(change.Part.Appends, appends...)
	}
	return change
}
