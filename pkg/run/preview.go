package run

import (
	"bytes"
	"context"
	"fmt"
	"slices"
	"unicode/utf8"

	"github.com/runnel-etl/runnel/pkg/location"
	"github.com/runnel-etl/runnel/pkg/node"
	"github.com/runnel-etl/runnel/pkg/script"
	"github.com/runnel-etl/runnel/pkg/store"
	"github.com/runnel-etl/runnel/pkg/store/memory"
	"github.com/runnel-etl/runnel/pkg/table"
)

// previewBytes is the most of a node's main input that a preview works on.
const previewBytes = 32 << 20

// FilePreview is the start of the first file that a node would publish.
type FilePreview struct {
	Node string `json:"node"`
	URL  string `json:"url,omitempty"`
	// Unavailable says why there is no preview.
	Unavailable string `json:"unavailable,omitempty"`
	// Files counts the node's files, and Rows the rows of the first.
	Files int   `json:"files"`
	Rows  int64 `json:"rows"`
	// Partial is set if only the start of a large table was used, so that rows, order and totals may differ from the real file's.
	Partial bool `json:"partial,omitempty"`
	// Text is the first lines. It is empty if the format is Binary.
	Text   string `json:"text,omitempty"`
	Binary bool   `json:"binary,omitempty"`
	// Content is all the bytes.
	Content []byte `json:"-"`
}

// Preview works out in memory the files that follow from a gate's tables alone,
// and returns up to that many lines of each. It writes nothing, and runs no user code.
func (e *Engine) Preview(ctx context.Context, ref Ref, gate string, lines int) ([]FilePreview, error) {
	v, err := e.find(ctx, ref)
	if err != nil {
		return nil, err
	}
	r, err := v.review(ctx, gate)
	if err != nil {
		return nil, err
	}
	program, err := v.program()
	if err != nil {
		return nil, err
	}
	number, err := e.last(ctx, v.Keyspace.numbers())
	if err != nil {
		return nil, err
	}
	s := &sandbox{
		review: r, program: program, number: number + 1, files: location.NewInMemory(), outputs: map[*script.Node]*trial{},
		blobs: &scratchBlobs{Blobs: memory.New(), stored: e.store, own: map[store.Bundle]bool{}},
	}
	previews, follows := []FilePreview{}, map[*script.Node]bool{}
	for _, n := range program.Script.Nodes {
		follows[n] = n.Name == gate || !n.Manual && (hasInput(n, follows) || r.forCheck && v.byName[n.Name] != nil && v.byName[n.Name].isHeld())
		if follows[n] && program.Node(n.Name).Destination != "" {
			previews = append(previews, s.preview(ctx, n, lines))
		}
	}
	return previews, ctx.Err()
}

// sandbox runs nodes on one goroutine, and keeps all that they write in memory.
type sandbox struct {
	*review
	program *node.Program
	number  int
	blobs   *scratchBlobs
	files   *location.Files
	outputs map[*script.Node]*trial
}

type trial struct {
	output  *node.Output
	partial bool
	err     error
}

func (s *sandbox) preview(ctx context.Context, n *script.Node, lines int) FilePreview {
	tried := s.try(ctx, n)
	if tried.err != nil {
		return FilePreview{Node: n.Name, Unavailable: storable(tried.err.Error())}
	}
	preview := FilePreview{Node: n.Name, Files: len(tried.output.Files), Partial: tried.partial}
	if preview.Files == 0 {
		return preview
	}
	file := tried.output.Files[0]
	preview.URL, preview.Rows, preview.Content = storable(file.Destination), file.Rows, s.files.Contents()[file.Staged]
	if preview.Binary = !utf8.Valid(preview.Content) || bytes.IndexByte(preview.Content, 0) >= 0; !preview.Binary {
		end := 0
		for line := range bytes.Lines(preview.Content) {
			if lines--; lines < 0 {
				break
			}
			end += len(line)
		}
		preview.Text = string(preview.Content[:end])
	}
	return preview
}

// try returns a node's output, from the family if it is written, and otherwise by running it.
func (s *sandbox) try(ctx context.Context, n *script.Node) *trial {
	if s.outputs[n] != nil {
		return s.outputs[n]
	}
	tried := &trial{}
	s.outputs[n] = tried
	written, _ := s.family.copyOf(ctx, s.run, n.Name)
	if i := slices.IndexFunc(s.tables, func(t reviewedTable) bool { return t.producer.Name == n.Name }); i >= 0 {
		written = s.tables[i].producer
	}
	switch compiled := s.program.Node(n.Name); {
	case compiled.Destination == "" && written != nil && written.output() != nil:
		tried.output = written.output()
	case len(n.Inputs) == 0 || n.Manual && n.Name != s.compiled.Name:
		tried.err = fmt.Errorf("it needs node %q, which has yet to run", n.Name)
	default:
		tried.output, tried.err = s.runNode(ctx, compiled, tried)
	}
	return tried
}

func (s *sandbox) runNode(ctx context.Context, compiled *node.Compiled, tried *trial) (*node.Output, error) {
	planner := node.Planner{
		Sizing: s.run.Sizing, Files: s.files, RunNumber: s.number, Previous: func() (*node.Output, int, error) { return nil, 0, nil },
	}
	for i, input := range compiled.Inputs {
		from := s.try(ctx, input.Node)
		if from.err != nil {
			return nil, from.err
		}
		whole := from.output.TableOf(input.Side)
		read := whole
		if i == 0 || whole.Chunks().Bytes() > s.run.Sizing.BroadcastBytes {
			read = headOf(whole)
		}
		tried.partial, planner.Inputs = tried.partial || from.partial || read != whole, append(planner.Inputs, read)
	}
	for {
		stage, output, err := compiled.Plan(ctx, planner)
		switch {
		case err != nil:
			return nil, err
		case output != nil && output.Skipped:
			return nil, fmt.Errorf("node %q would be skipped: %s", compiled.Name, output.SkipReason)
		case output != nil && !tried.partial && len(output.Unpassed(node.CheckFails)) > 0:
			return nil, fmt.Errorf("node %q would fail: %s", compiled.Name, describeChecks(output.Unpassed(node.CheckFails)))
		case output != nil:
			return output, nil
		case stage.UserCode:
			return nil, fmt.Errorf("node %q runs user code, which a preview does not", compiled.Name)
		}
		sealed, err := s.runStage(ctx, compiled, stage)
		if err != nil {
			return nil, fmt.Errorf("node %q would fail: %w", compiled.Name, err)
		}
		planner.Sealed = append(planner.Sealed, sealed)
	}
}

func (s *sandbox) runStage(ctx context.Context, compiled *node.Compiled, stage *node.Stage) (*node.Sealed, error) {
	sealed := &node.Sealed{Stage: stage}
	for _, batch := range stage.Batches {
		id, destination := s.run.engine.options.NewID(), batch.Destination
		if destination != "" {
			batch.Destination = "/" + location.Base(destination)
		}
		attempt := &node.Attempt{
			ID: id, StagingToken: id, Stage: stage, Batch: &batch, Files: s.files, Progress: func(int) {},
			Storage: table.Storage{Blobs: s.blobs, Sizing: s.run.Sizing, Serial: true},
		}
		for _, bundle := range node.Bundles(id) {
			s.blobs.own[bundle] = true
		}
		if err := compiled.Execute(ctx, attempt); err != nil {
			return nil, err
		}
		if attempt.Result.File != nil {
			attempt.Result.File.Destination = destination
		}
		sealed.Results = append(sealed.Results, &attempt.Result)
	}
	return sealed, nil
}

// headOf returns a table of at most about previewBytes: the same one, or its first chunks.
func headOf(whole *table.Table) *table.Table {
	if whole.Chunks().Bytes() <= previewBytes {
		return whole
	}
	head, left := *whole, int64(previewBytes)
	head.Parts = nil
	for _, part := range whole.Parts {
		taken := 0
		for ; left > 0 && taken < len(part.Chunks); taken++ {
			left -= part.Chunks[taken].Bytes
		}
		if part.Chunks = part.Chunks[:taken]; taken > 0 {
			head.Parts = append(head.Parts, part)
		}
	}
	return &head
}

// scratchBlobs reads the store, and keeps its own bundles in memory.
type scratchBlobs struct {
	store.Blobs
	stored store.Blobs
	own    map[store.Bundle]bool
}

func (b *scratchBlobs) GetBlob(ctx context.Context, bundle store.Bundle, offset int64, into []byte) error {
	if b.own[bundle] {
		return b.Blobs.GetBlob(ctx, bundle, offset, into)
	}
	return b.stored.GetBlob(ctx, bundle, offset, into)
}
