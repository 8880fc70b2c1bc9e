package files

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/runnel-etl/runnel/pkg/location"
	"github.com/runnel-etl/runnel/pkg/node"
)

// remoteLookups is how many remote files are looked at side by side.
const remoteLookups = 16

// inputFile is one version of a whole file.
type inputFile struct {
	node.Source
	// name is its path from the last folder that its pattern spells out, which is the same on every machine.
	name string
}

// listFiles returns the present version of each file that the URLs name or match.
func listFiles(ctx context.Context, files *location.Files, urls []string) ([]inputFile, error) {
	var found []inputFile
	for _, pattern := range urls {
		matches, err := files.Glob(ctx, pattern)
		if err != nil {
			return nil, err
		}
		if len(matches) == 0 {
			return nil, fmt.Errorf("no file matches %s", pattern)
		}
		for _, url := range matches {
			found = append(found, inputFile{Source: node.Source{URL: url}, name: nameUnder(pattern, url)})
		}
	}
	var lookups errgroup.Group
	lookups.SetLimit(remoteLookups)
	failures := make([]error, len(found))
	for i := range found {
		stat := func() error {
			found[i].Info, failures[i] = files.Stat(ctx, found[i].URL)
			found[i].End = found[i].Info.Size
			return nil
		}
		if location.IsLocal(found[i].URL) {
			_ = stat()
		} else {
			lookups.Go(stat)
		}
	}
	_ = lookups.Wait()
	// The first in the script's order, not the first to fail.
	return found, cmp.Or(failures...)
}

func nameUnder(pattern, url string) string {
	if !location.IsPattern(pattern) {
		return location.Base(url)
	}
	fixed, _, _ := strings.Cut(filepath.ToSlash(pattern), "*")
	below, found := strings.CutPrefix(filepath.ToSlash(url), fixed[:strings.LastIndex(fixed, "/")+1])
	if !found {
		return location.Base(url)
	}
	return below[:strings.LastIndex(below, "/")+1] + location.Base(url)
}

func listNames(files []inputFile) string {
	names := make([]string, len(files))
	for i, file := range files {
		names[i] = file.name
	}
	return strings.Join(abridged(names), ", ")
}

// withFile opens a source for as long as use runs.
func withFile(ctx context.Context, files *location.Files, source *node.Source, use func(location.Reader) error) error {
	if container := source.Container; container != nil {
		return withFile(ctx, files, &node.Source{URL: container.URL, Info: container.Info}, func(file location.Reader) error {
			return withContent(file, container, use)
		})
	}
	file, err := files.Open(ctx, source.URL, source.Info)
	if err != nil {
		return err
	}
	err = use(file)
	// A file that changed is the cause of whatever else went wrong.
	if closeErr := file.Close(); closeErr != nil && (err == nil || errors.Is(closeErr, location.ErrChanged)) {
		return closeErr
	}
	return err
}
