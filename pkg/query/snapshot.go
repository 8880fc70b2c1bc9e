package query

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"maps"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/runnel-etl/runnel/internal/model"
	"github.com/runnel-etl/runnel/pkg/column"
	"github.com/runnel-etl/runnel/pkg/dataset"
	"github.com/runnel-etl/runnel/pkg/table"
)

// errUnfit marks data that some code cannot be served from.
var errUnfit = fmt.Errorf("%w: the data does not fit", ErrRefused)

// Data is a version of each of some datasets.
type Data map[string]int

func (d Data) sorted() iter.Seq2[string, int] {
	return func(yield func(string, int) bool) {
		for _, name := range slices.Sorted(maps.Keys(d)) {
			if !yield(name, d[name]) {
				return
			}
		}
	}
}

// String returns the versions as in "orders=7, prices=2".
func (d Data) String() string {
	var pairs []string
	for name, version := range d.sorted() {
		pairs = append(pairs, name+"="+strconv.Itoa(version))
	}
	return strings.Join(pairs, ", ")
}

// with returns a copy in which other's versions take the place of d's.
func (d Data) with(other Data) Data {
	changed := Data{}
	maps.Copy(changed, d)
	maps.Copy(changed, other)
	return changed
}

// Versions says what made a reply.
type Versions struct {
	Code int  `json:"code" doc:"The version of the query's text."`
	Data Data `json:"data" doc:"The version of each dataset."`
}

// Snapshot is one version of a query, ready to answer from one version of its data. It never changes.
type Snapshot struct {
	Name string
	Versions
	// CodeText and DataText are the values of CodeHeader and DataHeader.
	CodeText, DataText []string

	code   *code
	shapes map[string]*shape
	plan   *plan
	// parts has the sorted parts of each of the plan's sources.
	parts             [][]table.Chunks
	jsonHead, xmlHead string
}

// Schema returns the fields of a reply.
func (s *Snapshot) Schema() column.Schema { return s.plan.writer.Schema }

// prepare returns a snapshot. It takes what it can from an earlier one, which may be nil.
func (s *Service) prepare(ctx context.Context, c *code, data Data, earlier *Snapshot) (*Snapshot, error) {
	if earlier == nil || earlier.code != c {
		earlier = &Snapshot{}
	} else if maps.Equal(earlier.Data, data) {
		return earlier, nil
	}
	made := &Snapshot{Name: c.name(), Versions: Versions{c.Number, data}, code: c, plan: earlier.plan}
	versions, err := s.versions(ctx, data)
	if err == nil {
		made.shapes, err = s.shapes(ctx, versions, c.model, earlier)
	}
	if err == nil && (made.plan == nil || !maps.EqualFunc(made.shapes, earlier.shapes, sameShape)) {
		made.plan, err = c.compileFor(made.shapes, data)
	}
	if err != nil {
		return nil, err
	}
	for _, source := range made.plan.sources {
		sorted, err := s.datasets.Sorted(ctx, versions[source.dataset], source.index)
		if errors.Is(err, dataset.ErrConflict) {
			err = failure{err, errUnfit}
		}
		if err != nil {
			return nil, err
		}
		made.parts = append(made.parts, sorted.Parts)
	}
	made.CodeText, made.DataText = []string{strconv.Itoa(c.Number)}, []string{data.String()}
	made.jsonHead, made.xmlHead = heads(made.Name, made.Versions)
	return made, nil
}

func sameShape(a, b *shape) bool { return a.model == b.model && reflect.DeepEqual(a.Shape, b.Shape) }

func (s *Service) versions(ctx context.Context, data Data) (_ map[string]*dataset.Version, err error) {
	versions := map[string]*dataset.Version{}
	for name, number := range data.sorted() {
		if number == 0 {
			return nil, failf(errUnfit, "there is no dataset %q", name)
		}
		if versions[name], err = s.datasets.Version(ctx, name, number); err != nil {
			return nil, err
		}
		if !versions[name].Exists() {
			return nil, failf(errUnfit, "the dataset %q was dropped in version %d", name, number)
		}
	}
	return versions, nil
}

// shapes also loads the model that one of the datasets holds, unless an earlier snapshot has it.
func (s *Service) shapes(ctx context.Context, versions map[string]*dataset.Version, modelName string, earlier *Snapshot) (_ map[string]*shape, err error) {
	shapes := map[string]*shape{}
	for name, v := range versions {
		shapes[name] = &shape{Shape: v.Shape()}
	}
	if v := versions[modelName]; v != nil && earlier.Data[modelName] == v.Number {
		shapes[modelName] = earlier.shapes[modelName]
	} else if v != nil {
		shapes[modelName].model, err = s.loadModel(ctx, v)
	}
	return shapes, err
}

// loadModel returns nil for a dataset that has the wrong fields, which compiling reports with its place.
func (s *Service) loadModel(ctx context.Context, v *dataset.Version) (*model.Model, error) {
	if _, _, err := model.Identify(v.Schema); err != nil {
		return nil, nil
	}
	rows, err := s.datasets.Table(ctx, v.Dataset, v.Number)
	if err != nil {
		return nil, err
	}
	loaded, err := model.Load(ctx, s.datasets.Storage(), v.Schema, rows.Whole())
	if err != nil && ctx.Err() == nil {
		err = failf(errUnfit, "version %d of the dataset %q is no model: %w", v.Number, v.Dataset, err)
	}
	return loaded, err
}
