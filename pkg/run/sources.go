package run

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/runnel-etl/runnel/pkg/location"
	"github.com/runnel-etl/runnel/pkg/node"
)

// ChangeKind says how a source file differs from the one that an earlier run read.
type ChangeKind string

// The kinds of change. A file counts as edited if its version differs, even if its content does not.
const (
	FileEdited  ChangeKind = "edited"
	FileAdded   ChangeKind = "added"
	FileRemoved ChangeKind = "removed"
)

// SourceChange is a source file that differs from what an earlier run read.
type SourceChange struct {
	// Node is empty for a file of code or criteria.
	Node string     `json:"node"`
	URL  string     `json:"url"`
	Kind ChangeKind `json:"kind"`
	// Ignored is set if the re-run goes on with the rows that were read before.
	Ignored bool `json:"ignored,omitempty"`
}

func readsFiles(s *node.Stage) bool {
	return s != nil && slices.ContainsFunc(s.Batches, func(batch node.Batch) bool { return batch.Source != nil })
}

func plannedFiles(steps []*step) bool {
	return slices.ContainsFunc(steps, func(s *step) bool { return s.Plan != nil && readsFiles(&s.Plan.Stage) })
}

// earlierSources is the first stage that read files, in the nearest donor that has one.
type earlierSources struct {
	*stage
	position int
}

// findSources returns nil if there is no such stage, or if the steps are already past the node's own.
func findSources(steps []*step, donors []*nodeView) *earlierSources {
	if plannedFiles(steps) {
		return nil
	}
	for _, donor := range donors {
		for position, s := range donor.stages() {
			if readsFiles(&s.Stage) {
				return &earlierSources{s, position}
			}
		}
	}
	return nil
}

// replan returns the stage that a re-run takes in place of a fresh one that reads files, and how the files differ.
//
// Unless changes were asked for, an unchanged node keeps its earlier plan whole.
// A node that was itself changed has to read its files again, so none may differ.
func (earlier *earlierSources) replan(n *nodeView, fresh *node.Stage) (*node.Stage, []SourceChange, error) {
	changes, donor := compareSources(n.Name, &earlier.Stage, fresh), earlier.node
	if n.run.Redo.Changed {
		markCoarse(fresh, n.run.Started)
	}
	switch {
	case n.run.Redo.Changed && donor.Digest == n.Digest:
		return keepSplits(&earlier.Stage, fresh), changes, nil
	case n.run.Redo.Changed:
		return fresh, changes, nil
	case n.keepsFiles(earlier):
		for i := range changes {
			changes[i].Ignored = true
		}
		return &earlier.Stage, changes, nil
	}
	unasked := slices.DeleteFunc(slices.Clone(changes), func(c SourceChange) bool { return c.Kind != FileEdited && donor.URLs != n.URLs })
	return fresh, changes, refuseChanges(unasked, donor.run.number)
}

// markCoarse has those files read again whose version can hide an edit. Where
// their rows come out the same, all that follows is still adopted.
func markCoarse(fresh *node.Stage, started time.Time) {
	for _, batch := range fresh.Batches {
		if batch.Source != nil && batch.Source.Info.Coarse {
			batch.Source.Info.Touched = started.UnixNano()
		}
	}
}

// sameVersion overlooks the mark of markCoarse.
func sameVersion(a, b location.Info) bool {
	if a.Coarse {
		a.Touched = b.Touched
	}
	return a == b
}

func (n *nodeView) keepsFiles(earlier *earlierSources) bool {
	return !n.run.Redo.Changed && earlier.node.Digest == n.Digest && earlier.node.URLs == n.URLs
}

func refuseChanges(changes []SourceChange, since int) error {
	if len(changes) == 0 {
		return nil
	}
	const listed = 5
	var texts []string
	for _, change := range changes[:min(len(changes), listed)] {
		texts = append(texts, fmt.Sprintf("%s was %s", change.URL, change.Kind))
	}
	if len(changes) > listed {
		texts = append(texts, fmt.Sprintf("%d more files changed", len(changes)-listed))
	}
	return fmt.Errorf("%w: %s since run %d; ask for changed files (--changed) to take that in", ErrConflict, strings.Join(texts, ", "), since)
}

// byFile groups a stage's batches by the file that they read. A file that is read twice has two groups.
func byFile(s *node.Stage) (groups [][]node.Batch) {
	for i, batch := range s.Batches {
		if batch.Source == nil {
			groups = append(groups, []node.Batch{batch})
		} else if before := s.Batches[max(i-1, 0)].Source; i > 0 && before != nil && before.URL == batch.Source.URL && before.Start < batch.Source.Start {
			groups[len(groups)-1] = append(groups[len(groups)-1], batch)
		} else {
			groups = append(groups, []node.Batch{batch})
		}
	}
	return groups
}

func byURL(s *node.Stage) map[string][]node.Batch {
	files := map[string][]node.Batch{}
	for _, group := range byFile(s) {
		if source := group[0].Source; source != nil {
			files[source.URL] = group
		}
	}
	return files
}

func compareSources(nodeName string, earlier, fresh *node.Stage) (changes []SourceChange) {
	before := byURL(earlier)
	for url, group := range byURL(fresh) {
		if old := before[url]; old == nil {
			changes = append(changes, SourceChange{Node: nodeName, URL: storable(url), Kind: FileAdded})
		} else if !sameVersion(old[0].Source.Info, group[0].Source.Info) {
			changes = append(changes, SourceChange{Node: nodeName, URL: storable(url), Kind: FileEdited})
		}
		delete(before, url)
	}
	for url := range before {
		changes = append(changes, SourceChange{Node: nodeName, URL: storable(url), Kind: FileRemoved})
	}
	slices.SortFunc(changes, func(a, b SourceChange) int { return cmp.Compare(a.URL, b.URL) })
	return changes
}

// keepSplits cuts each unchanged file where it was cut before, though the other files' sizes may now suggest otherwise.
func keepSplits(earlier, fresh *node.Stage) *node.Stage {
	kept, before := *fresh, byURL(earlier)
	kept.Batches = nil
	for _, group := range byFile(fresh) {
		if source := group[0].Source; source != nil {
			if old := before[source.URL]; old != nil && old[0].Source.Info == source.Info && bytes.Equal(old[0].Detail, group[0].Detail) {
				group = old
			}
		}
		kept.Batches = append(kept.Batches, group...)
	}
	return &kept
}
