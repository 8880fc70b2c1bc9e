package run

import (
	"bytes"
	"cmp"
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
	lineage, err := ownerOf(ctx, ancestry)
	if err != nil {
		return outcome, err
	}
	// A re-run may replace again, but appends only in place of its parent, unless it has read on from there.
	owner := v.ID
	switch change.Operation {
	case dataset.Append:
		owner = lineage
	case dataset.Replace:
		if change.Basis, err = v.basisOf(ctx, program, change.Dataset, lineage, ancestry); err != nil {
			return outcome, err
		}
	default:
	}
	change.Files, change.Along = filesBehind(writer, ancestry), v.writtenAlong(program, writer)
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
func filesBehind(writer *node.Compiled, ancestry []*nodeView) []dataset.File {
	reaches := map[string]bool{}
	for open := []*script.Node{writer.Node}; len(open) > 0; open = open[1:] {
		isUnion := open[0].Settings.Member("r").Member("tables") != nil
		for i, input := range open[0].Inputs {
			if (i == 0 || isUnion) && !input.Reference && !reaches[input.Node.Name] {
				reaches[input.Node.Name], open = true, append(open, input.Node)
			}
		}
	}
	found := map[string]dataset.File{}
	for _, n := range ancestry {
		if reaches[n.Name] {
			for _, s := range n.stages() {
				s.noteFiles(found)
			}
		}
	}
	return slices.SortedFunc(maps.Values(found), func(a, b dataset.File) int { return cmp.Compare(a.URL, b.URL) })
}

// noteFiles adds, by URL, the files that the stage reads.
func (s *stage) noteFiles(files map[string]dataset.File) {
	for i, batch := range s.Stage.Batches {
		if batch.Source == nil {
			continue
		}
		url := storable(batch.Source.URL)
		file := dataset.File{URL: url, Version: versionOf(batch.Source), Content: files[url].Content}
		if s.seal != nil && i < len(s.seal.Batches) && s.seal.Batches[i].Result.Opening != "" {
			file.Content = fmt.Sprint(batch.Source.Info.Size, " ", s.seal.Batches[i].Result.Opening)
		}
		files[url] = file
	}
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

// basisOf says how old the rows of some nodes are: when their lineage began, and the oldest version of a dataset that they read as its latest.
func (v *view) basisOf(ctx context.Context, program *node.Program, name, lineage string, nodes []*nodeView) (dataset.Basis, error) {
	basis := dataset.Basis{Superseded: v.Donors, Late: lineage != v.ID || v.events().epoch() > 0}
	for _, n := range nodes {
		taken, compiled := n.intake(), program.Node(n.Name)
		if taken.Dataset == name && compiled != nil && compiled.ReadsLatest && (basis.Version == nil || taken.Version < *basis.Version) {
			basis.Version = &taken.Version
		}
	}
	var err error
	basis.Begun, err = v.begun(ctx, lineage)
	return basis, err
}

// writtenAlong returns, by dataset, the run's other writers if the node is one.
func (v *view) writtenAlong(program *node.Program, writer *node.Compiled) map[string]string {
	along := map[string]string{}
	for _, n := range v.nodes {
		if other := program.Node(n.Name); writer.Dataset != "" && other.Dataset != "" && other != writer {
			along[other.Dataset] = n.Name
		}
	}
	return along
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
