package query

import (
	"context"

	"github.com/runnel-etl/runnel/pkg/dataset"
	"github.com/runnel-etl/runnel/pkg/node"
	"github.com/runnel-etl/runnel/pkg/script"
)

// Check returns the mistakes in a program's queries. A dataset is taken to be as
// the program's own nodes write it or, failing that, as the service finds it.
// One that is known neither way is a warning. The service may be nil.
func Check(ctx context.Context, program *node.Program, registry *node.Registry, service *Service) (diagnostics script.Diagnostics, err error) {
	for _, entry := range program.Script.Queries {
		query, shapes := declared{script: program.Script, entry: entry, registry: registry}, map[string]*shape{}
		if service != nil {
			if shapes, err = service.latestShapes(ctx, query.findNeeds()); err != nil {
				return nil, err
			}
		}
		for _, each := range program.Script.Nodes {
			if writer := program.Node(each.Name); writer.Dataset != "" {
				shapes[writer.Dataset] = joined(shapes[writer.Dataset], writer.DatasetShape)
			}
		}
		_, found := query.compile(shapes, nil)
		diagnostics = append(diagnostics, found...)
	}
	return diagnostics, nil
}

// joined returns a dataset's shape once rows have been written to it. Rows that cannot be added can only replace it.
func joined(existing *shape, written dataset.Shape) *shape {
	if existing != nil {
		version := dataset.Version{Number: 1, Contents: dataset.Contents{Schema: existing.Schema, Indexes: existing.Indexes}}
		if both, err := version.Conform(written); err == nil {
			written = both
		}
	}
	return &shape{Shape: written}
}

func (s *Service) latestShapes(ctx context.Context, n needs) (map[string]*shape, error) {
	data, err := s.latest(ctx, n.datasets, nil)
	if err != nil {
		return nil, err
	}
	return s.existingShapes(ctx, data, n.model)
}

// existingShapes leaves out the datasets that do not exist.
func (s *Service) existingShapes(ctx context.Context, data Data, modelName string) (map[string]*shape, error) {
	versions := map[string]*dataset.Version{}
	for name, number := range data {
		if number == 0 {
			continue
		}
		v, err := s.datasets.Version(ctx, name, number)
		if err != nil {
			return nil, err
		}
		if v.Exists() {
			versions[name] = v
		}
	}
	return s.shapes(ctx, versions, modelName, &Snapshot{})
}
