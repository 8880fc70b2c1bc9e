package query

import (
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/runnel-etl/runnel/pkg/column"
	"github.com/runnel-etl/runnel/pkg/format/cell"
)

// State says how the data that a query serves stands to the newest.
type State string

// The states.
const (
	// Current serves the newest rows.
	Current State = "current"
	// Waiting has newer rows that need approval.
	Waiting State = "waiting"
	// RolledBack stays on the data that someone chose.
	RolledBack State = "rolled_back"
	// Stalled stays on older data, since the newest does not fit the code.
	Stalled State = "stalled"
	// Failing cannot be served as the store says it should be.
	Failing State = "failing"
)

// Status describes a published query.
type Status struct {
	Name        string `json:"name"`
	Description string `json:"description,omitempty"`
	State       State  `json:"state"`
	Problem     string `json:"problem,omitempty" doc:"Why the newest data cannot be served, if it cannot."`
	Versions
	Latest     Data          `json:"latest" doc:"The newest version of each dataset."`
	Approval   bool          `json:"approval" doc:"New data waits for approval."`
	Parameters []Parameter   `json:"parameters"`
	Fields     column.Schema `json:"fields"`
	Text       string        `json:"text" doc:"The query as it is stored: a script in YAML."`
	Last       *Change       `json:"last"`
}

// Status describes a query as it stands now.
func (s *Service) Status(ctx context.Context, name string) (*Status, error) {
	view, failed := s.refresh(ctx, name)
	if view.head == nil || !view.head.published() {
		return nil, failed
	}
	status := &Status{Name: name, State: Current, Versions: Versions{view.head.Code, view.head.Pinned}, Last: view.head, Parameters: []Parameter{}}
	if view.code != nil {
		status.Approval, status.Fields, status.Text = view.code.approval, view.code.Fields, view.code.Source.Text
	}
	if view.snapshot != nil {
		status.describe(view.snapshot)
	}
	if failed != nil {
		status.State, status.Problem = Failing, failed.Error()
		return status, nil
	}
	return status, s.compare(ctx, view, status)
}

func (s *Status) describe(snapshot *Snapshot) {
	s.Versions, s.Description, s.Fields = snapshot.Versions, snapshot.plan.settings.Description, snapshot.Schema()
	for _, each := range snapshot.plan.parameters {
		s.Parameters = append(s.Parameters, each.Parameter)
	}
}

// compare says how what is served stands to the newest data.
func (s *Service) compare(ctx context.Context, view view, status *Status) (err error) {
	if status.Latest = status.Data; len(view.head.Pinned) == 0 {
		return nil
	}
	if status.Latest, err = s.latest(ctx, view.code.datasets, nil); err != nil {
		return err
	}
	changed, err := s.rowsChanged(ctx, status.Data, status.Latest)
	switch {
	case err != nil:
		return err
	case view.head.RolledBack:
		status.State = RolledBack
	case view.head.Problem != "":
		status.State = Stalled
	case changed:
		status.State = Waiting
	}
	if maps.Equal(status.Data, status.Latest) {
		return nil
	}
	if _, err = s.prepare(ctx, view.code, status.Latest, view.snapshot); err == nil {
		err = s.checkWhole(ctx, status.Latest)
	}
	if errors.Is(err, errUnfit) {
		status.Problem, err = err.Error(), nil
	}
	return err
}

// rowsChanged tells new rows from a mere compaction.
func (s *Service) rowsChanged(ctx context.Context, served, latest Data) (bool, error) {
	for name, number := range latest {
		if v, err := s.datasets.Version(ctx, name, number); err != nil || v.Changed > served[name] {
			return true, err
		}
	}
	return false, nil
}

// List describes the published queries, by name.
func (s *Service) List(ctx context.Context) ([]*Status, error) {
	names, err := s.names(ctx)
	if err != nil {
		return nil, err
	}
	all := []*Status{}
	for _, name := range names {
		if status, err := s.Status(ctx, name); err == nil {
			all = append(all, status)
		} else if !errors.Is(err, ErrNotFound) {
			return nil, err
		}
	}
	return all, nil
}

// clipProblem keeps a message short enough for a record.
func clipProblem(err error) string { return cell.Clip([]byte(err.Error()), 4000) }

// CheckUnread refuses a dataset that a published query reads. Dropping it would not stop the query serving its rows.
func (s *Service) CheckUnread(ctx context.Context, dataset string) error {
	names, err := s.names(ctx)
	if err != nil {
		return err
	}
	for _, name := range names {
		view, err := s.refresh(ctx, name)
		switch {
		case view.code != nil && view.head.published() && slices.Contains(view.code.datasets, dataset):
			return failf(ErrRefused, "the published query %q reads dataset %q; first run: runnel query unpublish %[1]s", name, dataset)
		case view.code == nil && err != nil && !errors.Is(err, ErrNotFound):
			return err
		}
	}
	return nil
}
