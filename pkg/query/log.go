package query

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"time"

	"github.com/runnel-etl/runnel/pkg/dataset"
	"github.com/runnel-etl/runnel/pkg/store"
)

const (
	// storedFormat is the version of every stored value.
	storedFormat = 1
	// listPartition has a record for each name that was ever published, with a position to read its log from.
	listPartition = "queries"
)

// Actor is who makes a change, and why.
type Actor struct {
	User    string `json:"user,omitempty"`
	Comment string `json:"comment,omitempty"`
}

// Change is an entry of a query's log. It holds the whole state, so a server needs only the last.
type Change struct {
	Format int       `json:"format"`
	Number int       `json:"number"`
	ID     string    `json:"id"`
	At     time.Time `json:"at"`
	Action string    `json:"action" doc:"publish, approve, rollback, resume or unpublish; or stall and recover, which a server decides."`
	Actor
	Code       int    `json:"code" doc:"The version that is served, or 0."`
	LastCode   int    `json:"last_code" doc:"The highest version so far."`
	Pinned     Data   `json:"pinned,omitempty" doc:"The data that is served, unless that is the newest."`
	Previous   Data   `json:"previous,omitempty" doc:"The data that was approved before, which is kept for a rollback."`
	RolledBack bool   `json:"rolled_back,omitempty"`
	Problem    string `json:"problem,omitempty" doc:"Why the newest data is not served, if it does not fit."`
}

func (c *Change) published() bool { return c.Code > 0 }

// follows reports whether the query takes new data by itself, as far as that fits.
func (c *Change) follows() bool { return len(c.Pinned) == 0 || c.Problem != "" }

func changeKey(name string, number int) string { return fmt.Sprintf("query/%s/%d", name, number) }

func (s *Service) read(ctx context.Context, key string, into any) (found bool, err error) {
	data, err := s.options.Store.GetDecision(ctx, key)
	if errors.Is(err, store.ErrNotFound) {
		return false, nil
	}
	var head struct{ Format int }
	if err == nil {
		err = json.Unmarshal(data, &head)
	}
	if err == nil {
		err = store.CheckFormat(head.Format, storedFormat)
	}
	if err != nil {
		return false, fmt.Errorf("read %s: %w", key, err)
	}
	return true, json.Unmarshal(data, into)
}

// head returns a log's last entry, or an empty one. It searches from a position, or from the listed one for 0.
// It reads that position again, since a store may forget its last writes.
func (s *Service) head(ctx context.Context, name string, from int) (*Change, error) {
	if from == 0 {
		listed, err := s.options.Store.Get(ctx, listPartition, name)
		if err != nil && !errors.Is(err, store.ErrNotFound) {
			return nil, err
		}
		from, _ = strconv.Atoi(string(listed)) // Any position will do.
	}
	head := &Change{}
	for number := max(from, 1); number > 0; {
		next := &Change{}
		switch found, err := s.read(ctx, changeKey(name, number), next); {
		case err != nil:
			return nil, err
		case found:
			head, number = next, number+1
		case head.Number > 0:
			return head, nil
		default:
			number--
		}
	}
	return head, nil
}

// propose appends to a log, and reports false if another change came first. The
// entry's holds are taken before it, and those of the one before end after it,
// so the data that any entry names is held for as long as that entry is the last.
func (s *Service) propose(ctx context.Context, name string, head, next *Change) (won bool, err error) {
	next.Format, next.Number, next.ID, next.At = storedFormat, head.Number+1, rand.Text(), time.Now().UTC()
	data, err := json.Marshal(next)
	if err == nil {
		err = eachHold(ctx, name, next, s.datasets.Hold)
	}
	if err == nil {
		err = s.options.Store.Put(ctx, listPartition, name, []byte(strconv.Itoa(head.Number)))
	}
	if err != nil {
		return false, errors.Join(err, eachHold(ctx, name, next, s.datasets.Release))
	}
	winner, err := s.options.Store.PutOnce(ctx, changeKey(name, next.Number), data)
	if err != nil {
		return false, err // It may yet stand, so its holds stay.
	}
	if string(winner) != string(data) {
		return false, eachHold(ctx, name, next, s.datasets.Release)
	}
	if err = eachHold(ctx, name, head, s.datasets.Release); s.options.Audit == nil {
		return true, err
	}
	return true, errors.Join(err, s.options.Audit(ctx, next.Action+" query", next.Actor, next.describe(name)))
}

func (c *Change) describe(name string) string {
	if c.published() {
		name += fmt.Sprintf(": code %d", c.Code)
	}
	if len(c.Pinned) > 0 {
		name += ", data " + c.Pinned.String()
	}
	return name
}

func eachHold(ctx context.Context, name string, c *Change, do func(context.Context, string, dataset.Hold) error) error {
	for _, data := range []Data{c.Pinned, c.Previous} {
		for held, version := range data.sorted() {
			if err := do(ctx, held, dataset.Hold{Version: version, Holder: fmt.Sprintf("query %s (%.8s)", name, c.ID)}); err != nil {
				return err
			}
		}
	}
	return nil
}

// History returns up to limit of a query's changes, the newest first.
func (s *Service) History(ctx context.Context, name string, limit int) ([]*Change, error) {
	head, err := s.publishedHead(ctx, name)
	if err != nil {
		return nil, err
	}
	changes := []*Change{head}
	for number := head.Number - 1; number > 0 && len(changes) < limit; number-- {
		change := &Change{}
		if _, err := s.read(ctx, changeKey(name, number), change); err != nil {
			return nil, err
		}
		changes = append(changes, change)
	}
	return changes, nil
}

func (s *Service) publishedHead(ctx context.Context, name string) (*Change, error) {
	if CheckName(name) != nil {
		return nil, notPublished(name)
	}
	head, err := s.head(ctx, name, 0)
	if err == nil && !head.published() {
		err = notPublished(name)
	}
	return head, err
}

func notPublished(name string) error {
	return failf(ErrNotFound, "no query %q is published", clip(name))
}
