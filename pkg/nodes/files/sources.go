package files

import (
	"cmp"
	"context"
	"fmt"

	"github.com/runnel-etl/runnel/pkg/location"
	"github.com/runnel-etl/runnel/pkg/node"
	"golang.org/x/sync/errgroup"
)

// remoteLookups is how many remote files are looked at side by side.
const remoteLookups = 16

// listSources returns the present version of each file that the URLs name or match.
func listSources(ctx context.Context, planner *node.Planner, urls []string) ([]node.Source, error) {
	var sources []node.Source
	for _, pattern := range urls {
		matches, err := planner.Files.Glob(ctx, pattern)
		if err != nil {
			return nil, err
		}
		if len(matches) == 0 {
			return nil, fmt.Errorf("no file matches %s", pattern)
		}
		for _, url := range matches {
			sources = append(sources, node.Source{URL: url})
		}
	}
	var lookups errgroup.Group
	lookups.SetLimit(remoteLookups)
	failures := make([]error, len(sources))
	for i := range sources {
		stat := func() error {
			sources[i].Info, failures[i] = planner.Files.Stat(ctx, sources[i].URL)
			return nil
		}
		if location.IsLocal(sources[i].URL) {
			_ = stat()
		} else {
			lookups.Go(stat)
		}
	}
	_ = lookups.Wait()
	// The first in the script's order, not the first to fail.
	return sources, cmp.Or(failures...)
}
