package scripttest

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/runnel-etl/runnel/pkg/inspect"
	"github.com/runnel-etl/runnel/pkg/location"
	"github.com/runnel-etl/runnel/pkg/node"
	"github.com/runnel-etl/runnel/pkg/run"
	"github.com/runnel-etl/runnel/pkg/script"
)

const seedKeyspace = "seeds"

// seed fills a case's datasets, each by a run, so that their cells are read as any file's are.
func (r Runner) seed(ctx context.Context, engine *run.Engine, files *location.Files, datasets map[string]string) error {
	for _, name := range slices.Sorted(maps.Keys(datasets)) {
		path := seedsFolder + name + ".csv"
		files.Put(r.path(path), []byte(datasets[name]))
		header, _, err := readExpected(datasets[name])
		if err == nil {
			source := &script.Source{URL: "seed.json", Text: seedScript(name, path, header), Directory: r.Source.Directory}
			err = runThroughGates(ctx, engine, seedKeyspace, source)
		}
		if err != nil {
			// The cause's identity is hidden, lest a mistake here pass for one in the script under test.
			return fmt.Errorf("%s: %s", path, err.Error())
		}
	}
	return nil
}

// seedScript loads a file whose header has cells such as total:decimal2. One with no type is a string.
func seedScript(name, path string, header []string) string {
	columns := make([]string, len(header))
	for i, cell := range header {
		field, typeName, typed := strings.Cut(cell, ":")
		if !typed {
			typeName = "string"
		}
		columns[i] = fmt.Sprintf(`%s: {"type": %s, "from": %s}`, node.Detail(field), node.Detail(typeName), node.Detail(cell))
	}
	return fmt.Sprintf(`{"nodes": {"rows": {"r": {"urls": [%s], "skip": [], "columns": {%s}}}, "keep": {"r": "rows", "w": {"dataset": %s}}}}`,
		node.Detail(path), strings.Join(columns, ", "), node.Detail(name))
}

func compareDataset(ctx context.Context, engine *run.Engine, name, expected string) []Difference {
	path, catalog := datasetsFolder+name+".csv", engine.Datasets()
	rows, err := catalog.Table(ctx, name, 0)
	if err != nil {
		return differ(path, "%v", err)
	}
	return compareRows(ctx, path, inspect.Source{Table: rows, Storage: catalog.Storage()}, expected)
}
