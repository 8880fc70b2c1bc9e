package run

import (
	"bytes"
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/runnel-etl/runnel/pkg/dataset"
	"github.com/runnel-etl/runnel/pkg/node"
	"github.com/runnel-etl/runnel/pkg/script"
)

// Commit adds to a change what the run knows of where its rows came from, which is what makes it happen once.
func (a *datasetAccess) Commit(ctx context.Context, change dataset.Change) (outcome dataset.Outcome, err error) {
	v := a.run
	program, err := v.program()
	if err != nil {
		return outcome, err
	}
	ancestry, err := a.ancestry(ctx)
	if err != nil {
		return outcome, err
	}
	writer := program.Node(a.Name)
	if change.Moves, err = movesOf(program, writer, ancestry); err != nil {
		return outcome, err
	}
	// A re-run may replace again, but appends only in place of its parent, unless it has read on from there.
	owner := v.ID
	switch change.Operation {
	case dataset.Append:
		if owner, err = ownerOf(ctx, ancestry); err != nil {
			return outcome, err
		}
		if !change.Again {
			change.Files = filesBehind(writer, ancestry)
		}
	case dataset.Replace:
		change.Basis = v.basisOf(program, change.Dataset, ancestry)
	default:
	}
	change.Key = hashOf(owner, a.Name, string(node.Detail(change.Merged)), string(node.Detail(change.Moves)))
	change.Writer = dataset.Writer{
		User: v.User, Keyspace: v.Keyspace.Name, Run: v.number, RunID: v.ID, Node: a.Name, Sources: sourcesOf(ancestry),
	}
	change.Confirm = func(ctx context.Context) error { return v.engine.checkNotDropped(ctx, v.Keyspace) }
	return v.engine.datasets.Commit(ctx, change)
}

// movesOf returns one for each incremental source whose rows reach the writer.
func movesOf(program *node.Program, writer *node.Compiled, ancestry []*nodeView) (moves []dataset.Move, err error) {
	for _, feed := range writer.Feeds {
		var own []dataset.Move
		for _, ancestor := range ancestry {
			if move, found := ancestor.move(program); found && ancestor.Name == feed.Name {
				own = append(own, move)
			}
		}
		own = slices.CompactFunc(own, func(a, b dataset.Move) bool { return bytes.Equal(node.Detail(a), node.Detail(b)) })
		if len(own) != 1 {
			return nil, fmt.Errorf("the rows do not come from one known reading by node %q, so its cursor cannot be moved: start a run from that node", feed.Name)
		}
		moves = append(moves, own[0])
	}
	return moves, nil
}

// filesBehind returns, by URL, the files whose rows reach the writer through each node's r. One that is only looked up may serve many appends.
func filesBehind(writer *node.Compiled, ancestry []*nodeView) (files []dataset.File) {
	reaches := map[string]bool{}
	for open := []*script.Node{writer.Node}; len(open) > 0; open = open[1:] {
		isUnion := open[0].Settings.Member("r").Member("tables") != nil
		for i, input := range open[0].Inputs {
			if (i == 0 || isUnion) && !input.Reference && !reaches[input.Node.Name] {
				reaches[input.Node.Name], open = true, append(open, input.Node)
			}
		}
	}
	versions := map[string]string{}
	for _, n := range ancestry {
		for _, s := range n.stages() {
			for url, batches := range byURL(&s.Stage) {
				if reaches[n.Name] {
					versions[storable(url)] = versionOf(batches[0].Source)
				}
			}
		}
	}
	for _, url := range slices.Sorted(maps.Keys(versions)) {
		files = append(files, dataset.File{URL: url, Version: versions[url]})
	}
	return files
}

func versionOf(source *node.Source) string {
	info := source.Info
	if source.Container != nil {
		info = source.Container.Info
	}
	if info.Version == "" {
		return ""
	}
	return fmt.Sprint(info.Size, " ", info.Version)
}

// basisOf returns the oldest version of a dataset that some nodes read as its latest, or nil.
func (v *view) basisOf(program *node.Program, name string, nodes []*nodeView) (basis *dataset.Basis) {
	for _, n := range nodes {
		taken, compiled := n.intake(), program.Node(n.Name)
		if taken.Dataset == name && compiled != nil && compiled.ReadsLatest && (basis == nil || taken.Version < basis.Version) {
			basis = &dataset.Basis{Version: taken.Version, Superseded: v.Donors}
		}
	}
	return basis
}

// sourcesOf names the files, datasets and streams that some nodes read.
func sourcesOf(nodes []*nodeView) (sources []string) {
	for _, n := range nodes {
		if taken := n.intake(); taken.Dataset != "" {
			sources = append(sources, fmt.Sprintf("dataset %s, version %d", taken.Dataset, taken.Version))
		} else if taken.Cursor != nil {
			sources = append(sources, taken.Cursor.Source)
		}
		for _, s := range n.stages() {
			for url := range byURL(&s.Stage) {
				sources = append(sources, storable(url))
			}
		}
	}
	slices.Sort(sources)
	return slices.Compact(sources)
}
