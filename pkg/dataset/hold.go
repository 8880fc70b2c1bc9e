package dataset

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/runnel-etl/runnel/pkg/store"
)

// A holder writes its hold and then reads the expiries. A collection writes
// an expiry and then reads the holds. So at least one of them sees the other.
// Both come and go with every run, and one that comes back costs only space.
const (
	holdsPartition    = store.WorkList + "dataset-holds/"
	expiriesPartition = store.WorkList + "dataset-expiries/"
)

// Hold keeps one version's chunks.
type Hold struct {
	Version int `json:"version"`
	// Holder says who, for people too, as in "query trips". It may hold many versions.
	Holder string `json:"holder"`
	// Until, unless zero, is when the hold lapses.
	Until time.Time `json:"until,omitzero"`
	// Run is set if the hold ends with a run.
	Run *RunHolder `json:"run,omitempty"`
}

// RunHolder is a run that reads a version.
type RunHolder struct {
	ID       string `json:"id"`
	Keyspace string `json:"keyspace"`
	Life     int    `json:"life"`
	// Working is set if the run needs the version only until it ends, since none of its tables has those chunks.
	Working bool `json:"working,omitempty"`
}

type storedHold struct {
	Format int `json:"format"`
	Hold
}

func sortable(number int) string { return fmt.Sprintf("%012d/", number) }

func (h Hold) recordName() string { return sortable(h.Version) + h.Holder }

// expiry says that the versions below Number can no longer be held or read, unless they are held already.
type expiry struct {
	numbered
	At time.Time `json:"at"`
}

// Hold keeps a version until Release, whatever a collection's rule says. It may be
// repeated. It refuses with ErrExpired a version that has expired and that nobody holds.
func (c *Catalog) Hold(ctx context.Context, name string, hold Hold) error {
	witness, err := c.checkKept(ctx, name, hold.Version)
	if err != nil || witness == hold.recordName() {
		return err
	}
	if err := c.store.Put(ctx, holdsPartition+name, hold.recordName(), encode(storedHold{format, hold})); err != nil {
		return err
	}
	if witness != "" {
		if _, err := c.store.Get(ctx, holdsPartition+name, witness); !errors.Is(err, store.ErrNotFound) {
			return err
		}
	} else if oldest, err := c.OldestKept(ctx, name); err != nil || hold.Version >= oldest {
		return err
	}
	return errors.Join(expired(name, hold.Version), c.Release(ctx, name, hold))
}

// Release ends the hold that has this one's version and holder, if there is one.
func (c *Catalog) Release(ctx context.Context, name string, hold Hold) error {
	return c.store.Delete(ctx, holdsPartition+name, hold.recordName())
}

// Holds returns a dataset's holds, by version.
func (c *Catalog) Holds(ctx context.Context, name string) ([]Hold, error) {
	stored, err := list[storedHold](ctx, c, holdsPartition+name)
	holds := make([]Hold, len(stored))
	for i := range stored {
		holds[i] = stored[i].Hold
	}
	return holds, err
}

// CheckKept refuses with ErrExpired a version that has expired and that nobody
// holds. Whoever passes it can read on for a collection's grace period.
func (c *Catalog) CheckKept(ctx context.Context, name string, version int) error {
	_, err := c.checkKept(ctx, name, version)
	return err
}

// checkKept returns, for a version that has expired, the name of a hold that keeps it.
func (c *Catalog) checkKept(ctx context.Context, name string, version int) (witness string, err error) {
	if oldest, err := c.OldestKept(ctx, name); err != nil || version >= oldest {
		return "", err
	}
	if witness, err = c.findHold(ctx, name, version); witness == "" && err == nil {
		err = expired(name, version)
	}
	return witness, err
}

func (c *Catalog) findHold(ctx context.Context, name string, version int) (recordName string, err error) {
	holds, err := c.store.List(ctx, holdsPartition+name, sortable(version), 1)
	if len(holds) == 0 || !strings.HasPrefix(holds[0].Name, sortable(version)) {
		return "", err
	}
	return holds[0].Name, nil
}

func expired(name string, version int) error {
	return refuse(ErrExpired, "version %d of dataset %q was collected by gc", version, name)
}

// OldestKept returns the first version that has not expired. Those before it are kept only while held.
func (c *Catalog) OldestKept(ctx context.Context, name string) (int, error) {
	expiries, err := list[expiry](ctx, c, expiriesPartition+name)
	if len(expiries) == 0 {
		return 1, err
	}
	return expiries[len(expiries)-1].Number, err
}

func list[T any](ctx context.Context, c *Catalog, partition string) ([]T, error) {
	records, err := c.store.List(ctx, partition, "", 0)
	if err != nil {
		return nil, err
	}
	values := make([]T, len(records))
	for i, stored := range records {
		if err := decode(stored.Value, &values[i]); err != nil {
			return nil, err
		}
	}
	return values, nil
}
