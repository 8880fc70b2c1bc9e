package query

import (
	"context"
	"errors"
	"math"
	"slices"
)

// steer is change for a query that is published. Its function also gets the code, and the data that is served.
func (s *Service) steer(ctx context.Context, name, action string, by Actor, decide func(head *Change, c *code, served Data) (*Change, error)) error {
	if view, err := s.refresh(ctx, name); view.code == nil { // This records a stall that no server has seen.
		return err
	}
	return s.change(ctx, name, action, by, func(head *Change) (*Change, error) {
		if !head.published() {
			return nil, notPublished(name)
		}
		c, err := s.loadCode(ctx, name, head.Code)
		served := head.Pinned
		if err == nil && len(served) == 0 {
			served, err = s.latest(ctx, c.datasets, nil)
		}
		if err != nil {
			return nil, err
		}
		return decide(head, c, served)
	})
}

// Approve serves new data from a query that waits for that, and lifts any rollback.
// Only the datasets that asked names move or, if it names none, all move to their newest.
func (s *Service) Approve(ctx context.Context, name string, asked Data, by Actor) error {
	return s.steer(ctx, name, "approve", by, func(head *Change, c *code, data Data) (_ *Change, err error) {
		if !c.approval {
			return nil, failf(ErrRefused, `the query %q takes new data by itself; to approve it first, publish it with "new_data": "approve"`, name)
		}
		if len(asked) == 0 {
			if data, err = s.latest(ctx, c.datasets, nil); err != nil {
				return nil, err
			}
		}
		snapshot, err := s.choose(ctx, c, data, asked)
		if err != nil {
			return nil, err
		}
		return head.serving(c, snapshot.Data, false), nil
	})
}

// RollBack serves earlier data until Resume or Approve. Unless asked names versions,
// that is what was approved before or, for a query that needs no approval, the data
// before its last change of rows.
func (s *Service) RollBack(ctx context.Context, name string, asked Data, by Actor) error {
	return s.steer(ctx, name, "rollback", by, func(head *Change, c *code, data Data) (_ *Change, err error) {
		if len(asked) == 0 {
			if data, err = s.stepBack(ctx, head, c, data); err != nil {
				return nil, err
			}
		}
		snapshot, err := s.choose(ctx, c, data, asked)
		if err != nil {
			return nil, err
		}
		return head.serving(c, snapshot.Data, true), nil
	})
}

func (s *Service) stepBack(ctx context.Context, head *Change, c *code, served Data) (earlier Data, err error) {
	if earlier = head.Previous; !c.approval {
		earlier, err = s.before(ctx, served)
	}
	if err == nil && len(earlier) == 0 {
		err = failf(ErrRefused, "the query %q keeps no data from before %s; name the version to go to", c.name(), served)
	}
	return earlier, err
}

// RollBackCode serves another version of a query, or for 0 the one before, until the next publication. The data stays.
func (s *Service) RollBackCode(ctx context.Context, name string, number int, by Actor) error {
	return s.steer(ctx, name, "rollback", by, func(head *Change, current *code, served Data) (*Change, error) {
		c, err := s.earlierCode(ctx, name, head, number)
		if err != nil {
			return nil, err
		}
		latest, err := s.latest(ctx, c.datasets, nil)
		if err != nil {
			return nil, err
		}
		snapshot, err := s.choose(ctx, c, latest, served.only(c.datasets))
		if err != nil {
			return nil, err
		}
		// Code that needs no approval would at once serve the data that waits for one.
		stays := head.RolledBack || current.approval && !c.approval
		return s.unlessUnfit(ctx, head.serving(c, snapshot.Data, stays), c, snapshot.Data)
	})
}

func (s *Service) earlierCode(ctx context.Context, name string, head *Change, number int) (*code, error) {
	if number > 0 {
		return s.loadCode(ctx, name, number)
	}
	changes, err := s.History(ctx, name, math.MaxInt)
	if err != nil {
		return nil, err
	}
	earlier := slices.IndexFunc(changes, func(c *Change) bool { return c.published() && c.Code < head.Code })
	if earlier < 0 {
		return nil, failf(ErrRefused, "the query %q has no code from before version %d", name, head.Code)
	}
	return s.loadCode(ctx, name, changes[earlier].Code)
}

// Resume lifts a rollback of data, so that a query takes the newest again.
func (s *Service) Resume(ctx context.Context, name string, by Actor) error {
	return s.steer(ctx, name, "resume", by, func(head *Change, c *code, served Data) (*Change, error) {
		if c.approval {
			return nil, failf(ErrRefused, "the query %q takes only approved data; approve some to move on", name)
		}
		if !head.RolledBack {
			return head, nil
		}
		return s.unlessUnfit(ctx, head.serving(c, served, false), c, served)
	})
}

// unlessUnfit keeps a state that is to follow the newest data on what is served, and that held, if the newest does not fit.
func (s *Service) unlessUnfit(ctx context.Context, next *Change, c *code, served Data) (*Change, error) {
	if !next.follows() {
		return next, nil
	}
	latest, err := s.latest(ctx, c.datasets, nil)
	if err == nil {
		_, err = s.prepare(ctx, c, latest, nil)
	}
	if errors.Is(err, errUnfit) {
		next.Pinned, next.Problem, err = served, clipProblem(err), nil
	}
	return next, err
}

// Unpublish stops serving a query, and ends its holds. Its versions go on from where they were if it is published again.
func (s *Service) Unpublish(ctx context.Context, name string, by Actor) error {
	if _, err := s.publishedHead(ctx, name); err != nil {
		return err
	}
	return s.change(ctx, name, "unpublish", by, func(head *Change) (*Change, error) { return &Change{LastCode: head.LastCode}, nil })
}
