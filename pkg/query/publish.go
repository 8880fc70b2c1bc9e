package query

import (
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/runnel-etl/runnel/pkg/node"
	"github.com/runnel-etl/runnel/pkg/script"
)

// Publication asks for a script's queries to be served.
type Publication struct {
	Script *script.Script
	// Names lists the queries; by default all.
	Names []string
	// LatestData moves a query that waits for approval, or is rolled back, to the newest data as well.
	LatestData bool
	By         Actor
}

// Publish serves some queries, and returns their names. Each must fit the data
// that it will be served from, or none is published: the error is then a
// script.Diagnostics. A query that has not changed keeps its version.
func (s *Service) Publish(ctx context.Context, request Publication) (names []string, err error) {
	queries, err := s.chosen(request)
	if err != nil {
		return nil, err
	}
	var mistakes script.Diagnostics
	for _, each := range queries {
		head, err := s.head(ctx, each.entry.Name.Value, 0)
		if err == nil {
			_, _, err = s.draft(ctx, each, head, request.LatestData)
		}
		if found, is := errors.AsType[script.Diagnostics](err); is {
			mistakes = append(mistakes, found...)
		} else if err != nil {
			return nil, err
		}
	}
	if len(mistakes) > 0 {
		return nil, mistakes
	}
	for _, each := range queries {
		name := each.entry.Name.Value
		publish := func(head *Change) (*Change, error) { return s.publish(ctx, each, head, request.LatestData) }
		if err := s.change(ctx, name, "publish", request.By, publish); err != nil {
			return names, err
		}
		names = append(names, name)
	}
	return names, nil
}

func (s *Service) chosen(request Publication) (queries []declared, err error) {
	all := request.Script.Queries
	if len(all) == 0 {
		return nil, failf(ErrArgument, `the script has no "queries"`)
	}
	for _, name := range request.Names {
		if !slices.Contains(all.Names(), name) {
			return nil, failf(ErrArgument, "the script has no query %q. %s", name, node.Choices(name, "It has", all.Names()))
		}
	}
	for _, entry := range all {
		if len(request.Names) == 0 || slices.Contains(request.Names, entry.Name.Value) {
			queries = append(queries, declared{script: request.Script, entry: entry, registry: s.options.Registry})
		}
	}
	return queries, nil
}

// draft returns a query as it would be stored, and the data that it would start with.
func (s *Service) draft(ctx context.Context, query declared, head *Change, latestData bool) (*code, Data, error) {
	needs := query.findNeeds()
	data, err := s.latest(ctx, needs.datasets, nil)
	if err != nil {
		return nil, nil, err
	}
	if stays := head.RolledBack || needs.approval && !head.follows(); stays && !latestData {
		data = data.with(head.Pinned.only(needs.datasets))
	}
	shapes, err := s.existingShapes(ctx, data, needs.model)
	if err != nil {
		return nil, nil, err
	}
	compiled, diagnostics := query.compile(shapes, nil)
	if compiled == nil {
		for i := range diagnostics {
			diagnostics[i].Warning = false // A dataset that is yet to be written stops a publication.
		}
		return nil, nil, diagnostics
	}
	c := &code{Format: storedFormat, Source: query.script.QueryAlone(compiled.name), Fields: compiled.writer.Schema, Implied: compiled.implied}
	if err := s.parse(c); err != nil {
		return nil, nil, err
	}
	_, err = s.prepare(ctx, c, data, nil)
	return c, data, err
}

func (d Data) only(names []string) Data {
	some := maps.Clone(d)
	maps.DeleteFunc(some, func(name string, _ int) bool { return !slices.Contains(names, name) })
	return some
}

func (s *Service) publish(ctx context.Context, query declared, head *Change, latestData bool) (*Change, error) {
	c, data, err := s.draft(ctx, query, head, latestData)
	if err != nil {
		return nil, err
	}
	if head.published() {
		if current, err := s.loadCode(ctx, c.name(), head.Code); err == nil && current.equal(c) {
			c.Number = head.Code
		}
	}
	if c.Number == 0 {
		if err := s.storeCode(ctx, c, head.LastCode); err != nil {
			return nil, err
		}
	}
	return head.serving(c, data, head.RolledBack && !latestData), nil
}

// serving returns the state in which some code is served. It starts from some data, and stays there if it needs approval or is rolled back.
func (c *Change) serving(served *code, data Data, rolledBack bool) *Change {
	next := &Change{Code: served.Number, LastCode: max(c.LastCode, served.Number), RolledBack: rolledBack && len(data) > 0}
	if next.RolledBack || served.approval {
		next.Pinned = data
	}
	switch {
	case !served.approval:
	case maps.Equal(data, c.Pinned):
		next.Previous = c.Previous
	case !rolledBack && len(c.Pinned.only(served.datasets)) == len(data):
		next.Previous = c.Pinned.only(served.datasets)
	}
	return next
}

// change decides a query's next state from its last, again if another change comes first. The same state is no change.
func (s *Service) change(ctx context.Context, name, action string, by Actor, decide func(head *Change) (*Change, error)) error {
	for won := false; !won; {
		head, err := s.head(ctx, name, 0)
		if err != nil {
			return err
		}
		next, err := decide(head)
		if err != nil {
			return err
		}
		if next.Code == head.Code && next.RolledBack == head.RolledBack && next.Problem == head.Problem && maps.Equal(next.Pinned, head.Pinned) {
			break
		}
		next.Action, next.Actor = action, by
		if won, err = s.propose(ctx, name, head, next); err != nil {
			return err
		}
	}
	_, _ = s.refresh(ctx, name) // This process then serves the change at once. It stands even if that fails.
	return nil
}
