package run

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/runnel-etl/runnel/pkg/location"
	"github.com/runnel-etl/runnel/pkg/node"
	"github.com/runnel-etl/runnel/pkg/script"
	"golang.org/x/sync/errgroup"
)

// Sight is what a run would find in its sources.
type Sight struct {
	// Files is a hash of the versions of its files, or empty if it reads none.
	Files string `json:"files,omitempty"`
	// Script is a hash of its script, code, parameters and keyspace.
	Script string `json:"script,omitempty"`
	// Missing names a file that is not there, or says why one cannot be seen.
	Missing string `json:"-"`

	// fresh is set if a source has new rows or cannot tell, and drained if one that can tell has none.
	fresh, drained bool
}

// NothingNewSince reports whether the run would add nothing to an earlier one that succeeded.
func (s Sight) NothingNewSince(earlier Sight) bool {
	if s.fresh || s.Missing != "" {
		return false
	}
	if s.Files == "" {
		return s.drained
	}
	return s.Files == earlier.Files && s.Script == earlier.Script
}

// Look looks at the run's sources, and reads no rows. What it cannot see counts as new, so that the run says what is wrong.
func (p *Prepared) Look(ctx context.Context) Sight {
	d, files := p.defined, p.engine.filesOf(p.header.ID, p.defined)
	sight := Sight{Script: hashOf(string(node.Detail(d.Source)), p.header.Keyspace.String(), fmt.Sprint(d.Start, d.Only)), fresh: p.readsUnseen()}
	var versions []string
	for _, o := range d.Nodes {
		switch n := p.program.Node(o.Name); {
		case n.Intake != nil && !sight.fresh:
			cursor, err := p.engine.cursor(ctx, p.header.Keyspace, p.program, n.Intake)
			if err == nil {
				sight.fresh, err = n.HasNew(ctx, node.Poll{Cursor: cursor.Position, Files: files, Catalog: p.engine.datasets})
			}
			sight.fresh, sight.drained = sight.fresh || err != nil, true
		case loadsFiles(n):
			found, missing := fileVersions(ctx, files, n)
			// A node with a condition may not need its files.
			if versions = append(versions, found...); missing != nil && sight.Missing == "" && !n.When.Present() {
				sight.Missing = storable(missing.Error())
			}
		}
	}
	if len(versions) > 0 {
		sight.Files = hashOf(versions...)
	}
	// The same files give another result at another time.
	sight.fresh = sight.fresh || !sight.drained && strings.Contains(d.Source.Text, "time.Now")
	return sight
}

func loadsFiles(n *node.Compiled) bool {
	return n.Intake == nil && n.Settings.Member("r").Member("urls") != nil
}

// readsUnseen reports whether a result comes from a source that has no version, such as a database
// or another run's table. One that is only joined to an incremental source's rows does not count.
func (p *Prepared) readsUnseen() bool {
	seen := map[string]bool{}
	for _, o := range p.defined.Nodes {
		n := p.program.Node(o.Name)
		if len(o.Inputs) == 0 {
			seen[o.Name] = n.Intake != nil || loadsFiles(n) || n.Schema == nil
		} else {
			seen[o.Name] = len(n.Feeds) > 0 || !slices.ContainsFunc(o.Inputs, func(producer string) bool { return !seen[producer] })
		}
	}
	return slices.ContainsFunc(p.defined.Nodes, func(o outline) bool {
		inRun := func(child *script.Node) bool { _, is := seen[child.Name]; return is }
		return !seen[o.Name] && !slices.ContainsFunc(p.program.Node(o.Name).Children, inRun)
	})
}

func fileVersions(ctx context.Context, files *location.Files, n *node.Compiled) ([]string, error) {
	var urls []string
	for _, pattern := range n.URLs {
		matches, err := files.Glob(ctx, pattern)
		if err != nil {
			return nil, err
		} else if len(matches) == 0 {
			return nil, fmt.Errorf("no file matches %s", pattern)
		}
		urls = append(urls, matches...)
	}
	versions := make([]string, len(urls))
	failures := make([]error, len(urls))
	var looks errgroup.Group
	looks.SetLimit(16)
	for i, url := range urls {
		looks.Go(func() error {
			info, err := files.Stat(ctx, url)
			versions[i], failures[i] = fmt.Sprint(n.Name, url, info), err
			return nil
		})
	}
	_ = looks.Wait()
	return versions, cmp.Or(failures...)
}
