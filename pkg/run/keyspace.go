package run

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/runnel-etl/runnel/pkg/location"
	"github.com/runnel-etl/runnel/pkg/script"
)

// keyspacesPartition lists the keyspaces that have had a run.
const keyspacesPartition = "keyspaces"

// errDropped is why a run of a dropped keyspace is not found.
var errDropped = fmt.Errorf("its keyspace was dropped, so the run is %w", ErrNotFound)

// Ref names a run for people.
type Ref struct {
	Keyspace string `json:"keyspace"`
	Number   int    `json:"number"`
}

func (r Ref) String() string { return fmt.Sprintf("run %d of keyspace %s", r.Number, r.Keyspace) }

// keyspace is one life of a name. A drop ends it, and the next numbers its runs from 1.
type keyspace struct {
	Name string `json:"name"`
	Life int    `json:"life"`
}

func (k keyspace) String() string  { return fmt.Sprintf("%s/%d", k.Name, k.Life) }
func (k keyspace) numbers() series { return series("number/" + k.String()) }
func (k keyspace) drops() series   { return series("drop/" + k.Name) }

var keyspaceName = regexp.MustCompile(`^[A-Za-z0-9_]{1,48}$`)

// KeyspaceName checks a keyspace's name, and returns it in lower case.
func KeyspaceName(name string) (string, error) {
	lower := strings.ToLower(name)
	if !keyspaceName.MatchString(name) || strings.HasPrefix(lower, "system") {
		return "", fmt.Errorf(`%w: keyspace %q: a name has 1 to 48 letters, digits and underscores, and does not start with "system"`,
			ErrInvalid, name)
	}
	return lower, nil
}

// keyspace returns the present life of a name.
func (e *Engine) keyspace(ctx context.Context, name string) (keyspace, error) {
	name, err := KeyspaceName(name)
	if err != nil {
		return keyspace{}, err
	}
	drops, err := e.last(ctx, keyspace{Name: name}.drops())
	return keyspace{Name: name, Life: drops + 1}, err
}

func (e *Engine) checkNotDropped(ctx context.Context, k keyspace) error {
	drop, err := e.decision(ctx, k.drops().key(k.Life))
	if drop != nil {
		return errDropped
	}
	return err
}

// runID returns the id of the run that has a number.
func (e *Engine) runID(ctx context.Context, k keyspace, number int) (id string, err error) {
	data, err := e.decision(ctx, k.numbers().key(number))
	if err != nil {
		return "", err
	}
	if data == nil {
		return "", fmt.Errorf("%s: %w", Ref{k.Name, number}, ErrNotFound)
	}
	err = e.loadBody(ctx, data, &id)
	return id, err
}

// number returns a run's number, and gives it one if need be. All callers walk
// the same positions in the same order, so they agree.
func (e *Engine) number(ctx context.Context, h *header) (int, error) {
	for number := h.After + 1; ; number++ {
		owner, err := e.runID(ctx, h.Keyspace, number)
		if errors.Is(err, ErrNotFound) {
			owner, err = e.claimNumber(ctx, h, number)
		}
		if err != nil || owner == h.ID {
			return number, err
		}
	}
}

// claimNumber lists the run as active first, so that a run that people can see
// is never left idle, and again afterwards, in case the store forgot in between.
func (e *Engine) claimNumber(ctx context.Context, h *header, number int) (owner string, err error) {
	if err := e.checkNotDropped(ctx, h.Keyspace); err != nil {
		return "", err
	}
	if err := e.activate(ctx, h, 0); err != nil {
		return "", err
	}
	owner, won, err := decideOn(ctx, e, h.Keyspace.numbers().key(number), h.ID)
	if won {
		err = e.activate(ctx, h, 0)
	}
	return owner, err
}

// eachRun visits the runs numbered below before, or all if that is 0, newest
// first, until visit returns false. It passes over runs that the store has lost
// and, once visit has returned ErrCollected, over those that are known to be deleted.
func (e *Engine) eachRun(ctx context.Context, k keyspace, before int, visit func(id string, number int) (bool, error)) error {
	newest, err := e.last(ctx, k.numbers())
	if err != nil {
		return err
	}
	if before > 0 {
		newest = min(newest, before-1)
	}
	var known remains
	for number, asked := newest, false; number > 0; number = known.below(number) {
		var more bool
		id, err := e.runID(ctx, k, number)
		if err == nil {
			more, err = visit(id, number)
		}
		if errors.Is(err, ErrCollected) && !asked {
			known, err = e.readRemains(ctx, k)
			more, asked = err == nil, true
		}
		if !more && !errors.Is(err, ErrNotFound) {
			return err
		}
	}
	return nil
}

// runsAtOnce bounds the runs in memory of an operation on a whole keyspace.
const runsAtOnce = 256

func (e *Engine) listKeyspace(ctx context.Context, k keyspace) error {
	return e.store.Put(ctx, keyspacesPartition, k.String(), encodeHead(k))
}

// lives returns every keyspace that has records, dropped or not.
func (e *Engine) lives(ctx context.Context) ([]keyspace, error) {
	return listHeads[keyspace](ctx, e, keyspacesPartition)
}

// Keyspaces returns the names of the keyspaces, sorted.
func (e *Engine) Keyspaces(ctx context.Context) ([]string, error) {
	lives, err := e.lives(ctx)
	if err != nil {
		return nil, err
	}
	var names []string
	for _, life := range lives {
		if err := e.checkNotDropped(ctx, life); err == nil {
			names = append(names, life.Name)
		} else if !errors.Is(err, errDropped) {
			return nil, err
		}
	}
	slices.Sort(names)
	return names, nil
}

// Runs returns up to limit runs, newest first, of those numbered below before.
// Either may be 0 for no bound. Its cost follows the runs returned, not those stored.
func (e *Engine) Runs(ctx context.Context, keyspace string, before, limit int) ([]Summary, error) {
	k, err := e.keyspace(ctx, keyspace)
	if err != nil {
		return nil, err
	}
	var runs []Summary
	err = e.eachRun(ctx, k, before, func(id string, number int) (bool, error) {
		summary, err := e.readSummary(ctx, id, number)
		if err != nil {
			return false, err
		}
		runs = append(runs, summary)
		return len(runs) != limit, nil
	})
	return runs, err
}

var notInKeyspaceName = regexp.MustCompile(`[^a-z0-9_]+`)

// DefaultKeyspace names a keyspace after a script. A script called just "script" goes by its folder's name.
func DefaultKeyspace(source *script.Source) string {
	const longest = 48
	url, _ := location.Resolve(source.Directory, source.URL)
	name, _, _ := strings.Cut(location.Base(url), ".")
	if name == "script" {
		name = path.Base(strings.ReplaceAll(location.Sibling(url, ""), `\`, "/"))
		name, _, _ = strings.Cut(name, "?")
	}
	name = cmp.Or(strings.Trim(notInKeyspaceName.ReplaceAllString(strings.ToLower(name), "_"), "_"), "script")
	if strings.HasPrefix(name, "system") {
		name = "_" + name
	}
	return name[:min(len(name), longest)]
}
