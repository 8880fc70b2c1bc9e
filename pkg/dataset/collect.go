package dataset

import (
	"cmp"
	"context"
	"slices"
	"sync"
	"time"
)

// Rule says which versions a collection keeps. The latest and the held ones stay whatever it says.
type Rule struct {
	// Only names the datasets to collect. None means all.
	Only []string
	// Keep is how many of each dataset's newest versions stay.
	Keep int
	// OlderThan spares the versions that were still the latest less long ago.
	OlderThan time.Duration
	// Grace is how long an expired version's chunks stay, for those who were already reading them.
	Grace time.Duration
	// DryRun reports what would be done, and writes nothing.
	DryRun bool
	// IsOver reports whether a record proves that a run no longer needs what it holds.
	IsOver func(context.Context, RunHolder) bool
}

// Collected is what a collection did with one dataset.
type Collected struct {
	Dataset string `json:"dataset"`
	// Oldest and Latest bound the versions that are kept. Held lists those before them that are too.
	Oldest int   `json:"oldest"`
	Latest int   `json:"latest"`
	Held   []int `json:"held,omitempty"`
	// Parts and Bytes count the parts let go. Chunks that a run or another part has too stay until those go.
	Parts int   `json:"parts"`
	Bytes int64 `json:"bytes"`
}

// Collect expires the versions that the rule does not keep, and lets go of the parts that only
// those whose grace period is over have. It may race with anything, and the next finishes one that was cut short.
func (c *Catalog) Collect(ctx context.Context, rule Rule) (all []Collected, err error) {
	names, err := c.names(ctx)
	if err != nil {
		return nil, err
	}
	for _, name := range rule.Only {
		if !slices.Contains(names, name) {
			return nil, noSuchDataset(name, names)
		}
	}
	for _, name := range names {
		if len(rule.Only) > 0 && !slices.Contains(rule.Only, name) {
			continue
		}
		x := &collector{Rule: rule, catalog: c, report: Collected{Dataset: name}}
		if err := x.collect(ctx, name); err != nil {
			return nil, err
		}
		if x.head.Exists() || x.report.Parts > 0 || x.report.Oldest < x.head.Number {
			all = append(all, x.report)
		}
	}
	return all, nil
}

type collector struct {
	Rule
	catalog *Catalog
	head    *Version
	report  Collected
}

func (x *collector) collect(ctx context.Context, name string) (err error) {
	c := x.catalog
	if x.head, err = c.Head(ctx, name); err != nil || x.head.Number == 0 {
		return err
	}
	floor, err := x.expire(ctx)
	if err != nil {
		return err
	}
	if x.report.Held, err = x.heldBelow(ctx, floor); err != nil {
		return err
	}
	// A rollback holds its version until it has been made, so it shows in the holds or here.
	if x.head, err = c.Head(ctx, name); err != nil {
		return err
	}
	x.report.Latest = x.head.Number
	needed, err := x.neededParts(ctx, floor)
	if err != nil {
		return err
	}
	claims, err := list[claim](ctx, c, claimsPartition+name)
	if err != nil {
		return err
	}
	return x.releaseClaims(ctx, claims, floor, needed)
}

func (x *collector) releaseClaims(ctx context.Context, claims []claim, floor int, needed map[int]bool) error {
	var mutex sync.Mutex
	return sideBySide(len(claims), func(i int) error {
		part, dead, err := x.judge(ctx, &claims[i], floor, needed)
		if dead && err == nil && !x.DryRun {
			err = x.catalog.release(ctx, x.head.Dataset, &claims[i])
		}
		if dead && part != nil && (i == 0 || claims[i-1].ID != claims[i].ID) {
			mutex.Lock()
			defer mutex.Unlock()
			x.report.Parts, x.report.Bytes = x.report.Parts+1, x.report.Bytes+part.Added.Bytes
		}
		return err
	})
}

// expire records what the rule no longer keeps. It returns the version below which the grace period is over.
func (x *collector) expire(ctx context.Context) (floor int, err error) {
	c, partition := x.catalog, expiriesPartition+x.head.Dataset
	expiries, err := list[expiry](ctx, c, partition)
	if err != nil {
		return 0, err
	}
	if x.report.Oldest = 1; len(expiries) > 0 {
		x.report.Oldest = expiries[len(expiries)-1].Number
	}
	oldest, err := x.oldestWanted(ctx)
	if err == nil && oldest > x.report.Oldest {
		added := expiry{numbered{format, oldest}, time.Now().UTC()}
		if expiries, x.report.Oldest = append(expiries, added), oldest; !x.DryRun {
			err = c.store.Put(ctx, partition, sortable(oldest), encode(added))
		}
	}
	floor = 1
	for _, each := range expiries {
		if err == nil && hasPassed(x.Grace, each.At) {
			if floor > 1 && !x.DryRun {
				err = c.store.Delete(ctx, partition, sortable(floor))
			}
			floor = each.Number
		}
	}
	return floor, err
}

// oldestWanted finds, by halving, the version that was the latest when the rule's age began, unless the rule keeps more.
func (x *collector) oldestWanted(ctx context.Context) (int, error) {
	low, high := x.report.Oldest, x.head.Number-max(x.Keep, 1)+1
	if !x.head.Exists() {
		high = x.head.Number // Otherwise the last versions of a dropped dataset would stay for ever.
	}
	for low < high {
		middle := (low + high + 1) / 2
		v, err := x.catalog.version(ctx, x.head.Dataset, middle)
		if err != nil {
			return 0, err
		}
		if hasPassed(x.OlderThan, v.At) {
			low = middle
		} else {
			high = middle - 1
		}
	}
	return low, nil
}

// hasPassed reports whether a span of time has gone by since a moment. A span of 0 trusts no clock.
func hasPassed(span time.Duration, since time.Time) bool {
	return span == 0 || time.Since(since) >= span
}

// heldBelow ends the holds that are over, and returns those versions of the others that are below floor.
func (x *collector) heldBelow(ctx context.Context, floor int) (held []int, err error) {
	c, name := x.catalog, x.head.Dataset
	holds, err := c.Holds(ctx, name)
	if err != nil {
		return nil, err
	}
	over := map[string]bool{}
	for _, hold := range holds {
		lapsed := !hold.Until.IsZero() && time.Now().After(hold.Until)
		if !lapsed && (hold.Run == nil || !x.IsOver(ctx, *hold.Run)) {
			continue
		}
		if over[hold.recordName()] = true; !x.DryRun {
			if err := c.Release(ctx, name, hold); err != nil {
				return nil, err
			}
		}
	}
	// Someone may have joined a hold before it was ended.
	holds, err = c.Holds(ctx, name)
	for _, hold := range holds {
		if hold.Version < floor && !over[hold.recordName()] {
			held = append(held, hold.Version)
		}
	}
	return slices.Compact(held), err
}

// neededParts returns those of the parts numbered up to floor that a kept or held version lists.
func (x *collector) neededParts(ctx context.Context, floor int) (map[int]bool, error) {
	c, name := x.catalog, x.head.Dataset
	listers := append([]int{floor}, x.report.Held...)
	// Only a rollback lists an old part that the version before it does not.
	for rewound := x.head.Rewound; rewound > floor; {
		before, err := c.version(ctx, name, rewound-1)
		if err != nil {
			return nil, err
		}
		listers, rewound = append(listers, rewound), before.Rewound
	}
	versions, err := c.versionsAt(ctx, name, listers)
	if err != nil {
		return nil, err
	}
	var spans Spans
	for _, v := range versions {
		spans = append(spans, v.Parts...)
	}
	slices.SortFunc(spans, func(a, b span) int { return cmp.Compare(a.first, b.first) })
	needed, reached := map[int]bool{}, 0
	for _, each := range spans {
		for _, number := range (Spans{each}).above(reached) {
			needed[number], reached = true, number
		}
	}
	return needed, nil
}

// judge returns the version that a claim is for, if it was made, and whether a record proves the claim needless.
func (x *collector) judge(ctx context.Context, claimed *claim, floor int, needed map[int]bool) (part *Version, dead bool, err error) {
	if claimed.After >= floor {
		return nil, false, nil
	}
	if part, dead, err = x.catalog.fateOf(ctx, x.head, claimed.intent); part != nil {
		dead = part.Number < floor && !needed[part.Number]
	}
	return part, dead, err
}
