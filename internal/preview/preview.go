// Package preview shows what nodes would give, by running them in memory: for the designer, a node and
// its ancestors on the start of each source; for a reviewer, the writers behind a Gate on its tables.
//
// It guarantees that:
//
//  1. Nothing outside memory changes. Files, databases, topics and datasets are only read.
//     No delivery is made, no cursor moves, no notice is sent and no run is recorded.
//  2. Its work is bounded by the size of the sample, not by that of the sources or tables.
//  3. A result says which sources were cut short. With none, its rows are those of a run.
//
// For the designer, gates and failed checks hold nothing back, and mistakes in nodes that are not ancestors do not matter.
package preview

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/runnel-etl/runnel/pkg/dataset"
	"github.com/runnel-etl/runnel/pkg/inspect"
	"github.com/runnel-etl/runnel/pkg/location"
	"github.com/runnel-etl/runnel/pkg/node"
	"github.com/runnel-etl/runnel/pkg/script"
	"github.com/runnel-etl/runnel/pkg/table"
)

const (
	// sampleBytes is how much is read of a source. One that is looked up gets
	// lookedUpBytes, since a match may be anywhere in it.
	sampleBytes   = 1 << 20
	lookedUpBytes = 24 << 20
	// shownRows is the most rows in a result.
	shownRows          = 200
	maxAttachmentBytes = 64 << 20
)

// ErrFailed marks a preview that cannot be had because of the script or its data.
var ErrFailed = errors.New("no preview")

// Previewer compiles scripts for an editor, and previews their nodes.
type Previewer struct {
	Registry *node.Registry
	Files    *location.Files
	Datasets *dataset.Catalog
}

// Preview is what a node gave.
type Preview struct {
	Page    *inspect.Page      `json:"page,omitempty" doc:"The first rows of its table or, if it has none, of its input."`
	Input   bool               `json:"input" doc:"The page is of the node's input, since it writes no table."`
	File    *FileStart         `json:"file,omitempty" doc:"The first file that it would write."`
	Counts  node.Counts        `json:"counts"`
	Sampled []SampledSource    `json:"sampled" doc:"The sources of which only the start was read."`
	Checks  []node.CheckResult `json:"checks"`
	Notes   []string           `json:"notes"`
	Skipped string             `json:"skipped,omitempty" doc:"Why the node would not run."`
}

// SampledSource is a node that read only some of its rows.
type SampledSource struct {
	Node string `json:"node"`
	Rows int64  `json:"rows"`
}

// Draft compiles as much of a script as it can, with the code of validate.
// Columns that a reader does not declare are inferred from a sample: the one for previewing target, if that is named.
func (p Previewer) Draft(ctx context.Context, source *script.Source, target string) (*node.Program, script.Diagnostics) {
	files, sizes := readOnly(p.Files), sampleSizes{target: target, known: map[*script.Node]int64{}}
	program, diagnostics := node.Draft(source, node.Options{
		Registry: p.Registry, Schemas: p.Datasets.Schema, Now: time.Now().UTC().Truncate(time.Millisecond),
		Fetch:       func(url string) ([]byte, error) { return files.ReadAll(ctx, url, maxAttachmentBytes) },
		Inspect:     func(look func(context.Context, *location.Files) error) error { return look(ctx, files) },
		SampleBytes: func(n *script.Node) int64 { return max(sizes.of(n), sampleBytes) },
	})
	return program, diagnostics.Redact(location.Redact)
}

// sampleSizes knows how much a target needs of each node: nothing, unless that is an ancestor.
type sampleSizes struct {
	target string
	known  map[*script.Node]int64
}

func (s sampleSizes) of(n *script.Node) int64 {
	size, known := s.known[n]
	if known {
		return size
	}
	if n.Name == s.target {
		return sampleBytes
	}
	for _, child := range n.Children {
		needed := s.of(child)
		if needed > 0 && slices.ContainsFunc(child.Inputs, func(input script.Input) bool { return input.Node == n && input.Index+input.On != "" }) {
			needed = lookedUpBytes
		}
		size = max(size, needed)
	}
	s.known[n] = size
	return size
}

// Lineage returns a node's ancestors, parents first, and then the node. Its error is
// the script.Diagnostics of their mistakes, and of those that belong to no node.
func Lineage(program *node.Program, diagnostics script.Diagnostics, target string) ([]*script.Node, error) {
	if program == nil {
		return nil, diagnostics
	}
	if program.Node(target) == nil {
		return nil, fmt.Errorf("%w: the script has no node %q", ErrFailed, target)
	}
	var lineage []*script.Node
	needed := map[string]bool{"": true, target: true}
	for _, n := range slices.Backward(program.Script.Nodes) {
		if !needed[n.Name] {
			continue
		}
		lineage = append(lineage, n)
		for _, input := range n.Inputs {
			if input.Node != nil {
				needed[input.Node.Name] = true
			}
		}
	}
	slices.Reverse(lineage)
	return lineage, slices.DeleteFunc(slices.Clone(diagnostics), func(d script.Diagnostic) bool { return !needed[d.Node] }).Err()
}

// Run runs a Lineage, and returns what its last node gave: its table, or the side table of that name.
func (p Previewer) Run(ctx context.Context, program *node.Program, lineage []*script.Node, side string) (*Preview, error) {
	runner, result := newRunner(p, table.Storage{Blobs: p.Datasets.Storage().Blobs, Sizing: table.DefaultSizing()}), &Preview{}
	var compiled *node.Compiled
	for _, n := range lineage {
		compiled = program.Node(n.Name)
		output, err := runner.run(ctx, compiled)
		if err != nil {
			return nil, fmt.Errorf("%w: node %q: %w", ErrFailed, n.Name, err)
		}
		if output.Sampled {
			result.Sampled = append(result.Sampled, SampledSource{n.Name, output.Counts.Read})
		}
	}
	output := runner.outputs[compiled.Name]
	result.Counts, result.Checks, result.Notes, result.Skipped = output.Counts, output.Checks, output.Notes, output.SkipReason
	for _, source := range compiled.Feeds {
		result.Notes = append(result.Notes, fmt.Sprintf("%s is read from its start here; a run takes only what is new", source.Name))
	}
	for i, note := range result.Notes {
		result.Notes[i] = location.Redact(note)
	}
	if output.Skipped {
		return result, nil
	}
	return result, runner.show(ctx, compiled, side, result)
}

// show fills in a result's rows and file.
func (r *runner) show(ctx context.Context, compiled *node.Compiled, side string, result *Preview) (err error) {
	output := r.outputs[compiled.Name]
	shown := output.TableOf(side)
	switch {
	case shown == nil && side != "":
		return fmt.Errorf("%w: the node %q has no side table %q", ErrFailed, compiled.Name, side)
	case len(output.Files) > 0 && side == "":
		if result.File, shown, err = r.showFile(ctx, output.Files); err != nil || result.File.Text != "" {
			return err
		}
	}
	if shown == nil && len(compiled.Inputs) > 0 {
		shown, result.Input = r.input(compiled.Inputs[0]), true
	}
	if shown == nil {
		return nil
	}
	selection, err := inspect.Source{Table: shown, Storage: r.storage}.Select(inspect.Query{})
	if err == nil {
		result.Page, err = selection.Page(ctx, inspect.PageRequest{Limit: shownRows})
	}
	return err
}

// readOnly returns a view of the files through which nothing can be changed.
func readOnly(files *location.Files) *location.Files {
	return files.WithHook(func(operation, _ string) error {
		if !slices.Contains(strings.Fields("stat open read list"), operation) {
			return errors.New("a preview writes no file")
		}
		return nil
	})
}
