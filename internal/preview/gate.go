package preview

import (
	"bytes"
	"context"
	"errors"
	"fmt"

	"github.com/runnel-etl/runnel/pkg/location"
	"github.com/runnel-etl/runnel/pkg/node"
	"github.com/runnel-etl/runnel/pkg/run"
	"github.com/runnel-etl/runnel/pkg/table"
)

// gateBytes is the most of a node's main input that a gate's preview works on.
const gateBytes = 32 << 20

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
}

// Gate works out the files that follow from a gate's tables alone, and returns
// up to that many lines of each. It reads no source, and runs no user code.
func Gate(ctx context.Context, engine *run.Engine, ref run.Ref, gate string, lines int) ([]FilePreview, error) {
	rehearsal, err := engine.Rehearse(ctx, ref, gate)
	if err != nil {
		return nil, err
	}
	g := &gateRunner{Rehearsal: rehearsal, runner: newRunner(Previewer{Files: location.NewInMemory(), Datasets: engine.Datasets()}, rehearsal.Storage)}
	g.runner.runNumber, g.runner.refusesUserCode, g.trials = rehearsal.RunNumber, true, map[string]trial{}
	previews := []FilePreview{}
	for _, writer := range rehearsal.Writers {
		shown, err := g.show(ctx, writer, lines)
		if err != nil {
			shown = FilePreview{Node: writer.Name, Unavailable: location.Redact(err.Error())}
		}
		previews = append(previews, shown)
	}
	return previews, ctx.Err()
}

// gateRunner runs, once each, the nodes between a gate's tables and its writers.
type gateRunner struct {
	*run.Rehearsal
	runner *runner
	trials map[string]trial
}

type trial struct {
	output  *node.Output
	partial bool
	err     error
}

func (g *gateRunner) show(ctx context.Context, writer *node.Compiled, lines int) (FilePreview, error) {
	tried := g.try(ctx, writer)
	if tried.err != nil {
		return FilePreview{}, tried.err
	}
	if delivers(writer) {
		return FilePreview{}, fmt.Errorf("it would change %s, and only files are previewed", writer.Destination)
	}
	shown := FilePreview{Node: writer.Name, Files: len(tried.output.Files), Partial: tried.partial}
	if shown.Files == 0 {
		return shown, nil
	}
	file := tried.output.Files[0]
	content, err := g.runner.written.ReadAll(ctx, file.Staged, file.Bytes)
	if shown.URL, shown.Rows, shown.Binary = location.Redact(file.Destination), file.Rows, !isText(content); shown.Binary {
		return shown, err
	}
	end := 0
	for line := range bytes.Lines(content) {
		if lines--; lines < 0 {
			break
		}
		end += len(line)
	}
	shown.Text = string(content[:end])
	return shown, err
}

// try returns a node's output, from the store if it is written, and otherwise by running it.
func (g *gateRunner) try(ctx context.Context, compiled *node.Compiled) trial {
	tried, known := g.trials[compiled.Name]
	switch {
	case known:
	case g.Written[compiled.Name] != nil:
		tried.output = g.Written[compiled.Name]
	case len(compiled.Inputs) == 0 || compiled.Manual && compiled.Name != g.Gate:
		tried.err = fmt.Errorf("it needs node %q, which has yet to run", compiled.Name)
	default:
		tried = g.run(ctx, compiled)
	}
	g.trials[compiled.Name] = tried
	return tried
}

func (g *gateRunner) run(ctx context.Context, compiled *node.Compiled) (tried trial) {
	var inputs []*table.Table
	for i, input := range compiled.Inputs {
		from := g.try(ctx, g.Program.Node(input.Node.Name))
		if from.err != nil {
			return from
		}
		whole := from.output.TableOf(input.Side)
		if whole == nil {
			return trial{err: errOnlyInARun(input)}
		}
		read := whole
		if i == 0 || whole.Chunks().Bytes() > g.Storage.Sizing.BroadcastBytes {
			read = headOf(whole)
		}
		tried.partial, inputs = tried.partial || from.partial || read != whole, append(inputs, read)
	}
	output, err := g.runner.execute(ctx, compiled, inputs)
	switch {
	case errors.Is(err, errUserCode):
		return trial{err: fmt.Errorf("node %q %w", compiled.Name, err)}
	case err != nil:
		return trial{err: fmt.Errorf("node %q would fail: %w", compiled.Name, err)}
	case output.Skipped:
		return trial{err: fmt.Errorf("node %q would be skipped: %s", compiled.Name, output.SkipReason)}
	}
	if failed := output.Unpassed(node.CheckFails); len(failed) > 0 && !tried.partial {
		return trial{err: fmt.Errorf("node %q would fail: check %q failed: %s", compiled.Name, failed[0].Name, failed[0].Message)}
	}
	tried.output = output
	return tried
}

// headOf returns a table of at most about gateBytes: the same one, or its first chunks.
func headOf(whole *table.Table) *table.Table {
	if whole.Chunks().Bytes() <= gateBytes {
		return whole
	}
	head, left := *whole, int64(gateBytes)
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
