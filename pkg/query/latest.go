package query

import (
	"context"
	"maps"

	"github.com/runnel-etl/runnel/pkg/dataset"
)

// latest returns the newest version of each dataset, or 0 where there is none, short of the changes
// of a run that has yet to write another of them. Known is what it returned before, or nil.
func (s *Service) latest(ctx context.Context, names []string, known Data) (Data, error) {
	data, err := s.heads(ctx, names, known)
	if err != nil || maps.Equal(data, known) {
		return data, err
	}
	return s.shortOfTears(ctx, data)
}

// shortOfTears steps data back until it has all or none of each run's changes, unless that run has given up.
func (s *Service) shortOfTears(ctx context.Context, data Data) (Data, error) {
	for {
		tear, err := s.findTear(ctx, data)
		if tear == nil || tear.Lasting || err != nil {
			return data, err
		}
		data = data.with(Data{tear.Has.Dataset: tear.Has.Number - 1})
	}
}

// heads reads several datasets until two readings agree, so that their versions all stood at one moment.
func (s *Service) heads(ctx context.Context, names []string, known Data) (Data, error) {
	const mostReadings = 4
	for reading := 1; ; reading++ {
		data := Data{}
		for _, name := range names {
			head, err := s.datasets.Head(ctx, name)
			if err != nil {
				return nil, err
			}
			data[name] = head.Number
		}
		if len(names) < 2 || maps.Equal(data, known) || reading == mostReadings {
			return data, nil
		}
		known = data
	}
}

func (s *Service) findTear(ctx context.Context, data Data) (*dataset.Tear, error) {
	if len(data) < 2 || s.options.Writers == nil {
		return nil, nil
	}
	return s.datasets.FindTear(ctx, data, s.options.Writers)
}

// checkWhole refuses, with errUnfit, data that has one change of a run and will not get another.
func (s *Service) checkWhole(ctx context.Context, data Data) error {
	tear, err := s.findTear(ctx, data)
	if tear == nil || !tear.Lasting || err != nil {
		return err
	}
	return failf(errUnfit, "run %d of keyspace %s wrote the dataset %q, and failed or was stopped before it wrote %q; re-run or resume it, or roll %[3]q back",
		tear.Has.Writer.Run, tear.Has.Writer.Keyspace, tear.Has.Dataset, tear.Lacks)
}

// before returns the data as it was before its last change of rows and the others of that run, or nil if there is nothing earlier.
func (s *Service) before(ctx context.Context, data Data) (Data, error) {
	var last *dataset.Version
	for name, number := range data.sorted() {
		v, err := s.datasets.Version(ctx, name, number)
		if err == nil && v.Operation == dataset.Compact && v.Changed > 0 {
			v, err = s.datasets.Version(ctx, name, v.Changed)
		}
		if err != nil {
			return nil, err
		}
		if v.Number > 1 && (last == nil || v.At.After(last.At)) {
			last = v
		}
	}
	if last == nil {
		return nil, nil
	}
	return s.shortOfTears(ctx, data.with(Data{last.Dataset: last.Number - 1}))
}
