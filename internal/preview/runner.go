package preview

import (
	"context"
	"crypto/rand"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/runnel-etl/runnel/pkg/location"
	"github.com/runnel-etl/runnel/pkg/node"
	"github.com/runnel-etl/runnel/pkg/script"
	"github.com/runnel-etl/runnel/pkg/store"
	"github.com/runnel-etl/runnel/pkg/store/memory"
	"github.com/runnel-etl/runnel/pkg/table"
)

// mostHeldBytes bounds the tables of one preview, which a lookup can multiply without end.
const mostHeldBytes = 256 << 20

// attemptPrefix tells the chunks that a preview wrote from those of datasets.
const attemptPrefix = "preview-"

// runner runs nodes one batch after another, in memory.
type runner struct {
	previewer Previewer
	storage   table.Storage
	// written takes the files that nodes write.
	written *location.Files
	outputs map[string]*node.Output
}

func newRunner(previewer Previewer) *runner {
	previewer.Files = readOnly(previewer.Files)
	return &runner{
		previewer: previewer, written: location.NewInMemory(), outputs: map[string]*node.Output{},
		storage: table.Storage{Blobs: &boundedBlobs{Blobs: memory.New(), stored: previewer.Datasets.Storage().Blobs}, Sizing: table.DefaultSizing()},
	}
}

func (r *runner) input(input script.Input) *table.Table {
	return r.outputs[input.Node.Name].TableOf(input.Side)
}

// run runs a node whose parents have run.
func (r *runner) run(ctx context.Context, compiled *node.Compiled) (*node.Output, error) {
	output, err := r.plan(ctx, compiled)
	r.outputs[compiled.Name] = output
	return output, err
}

func (r *runner) plan(ctx context.Context, compiled *node.Compiled) (*node.Output, error) {
	planner := node.Planner{Sizing: r.storage.Sizing, Files: r.previewer.Files, Datasets: lookingOnly{r.previewer.Datasets}, RunNumber: 1}
	planner.Previous = func() (*node.Output, int, error) { return nil, 0, nil }
	for _, input := range compiled.Inputs {
		if parent := r.outputs[input.Node.Name]; parent.Skipped {
			return &node.Output{Skipped: true, SkipReason: fmt.Sprintf("%s is skipped: %s", input.Node.Name, parent.SkipReason)}, nil
		}
		if r.input(input) == nil {
			return nil, fmt.Errorf("only a run makes the table %q", input.Name())
		}
		planner.Inputs = append(planner.Inputs, r.input(input))
	}
	if delivers(compiled) {
		notes := []string{"only a run changes " + compiled.Destination}
		if compiled.When.Present() || compiled.Checks != nil {
			notes = append(notes, "only a run tries this node's when and checks, so it may write none of these rows")
		}
		return &node.Output{Notes: notes}, nil
	}
	for {
		stage, output, err := compiled.Plan(ctx, planner)
		if err != nil || output != nil {
			return output, err
		}
		sealed, err := r.runStage(ctx, compiled, stage)
		if err != nil {
			return nil, err
		}
		planner.Sealed = append(planner.Sealed, sealed)
	}
}

// delivers reports whether a node writes to something other than files or a table. None of its stages is run.
func delivers(compiled *node.Compiled) bool {
	return compiled.Schema == nil && compiled.Destination != "" && !slices.Contains(compiled.URLs, compiled.Destination)
}

func (r *runner) runStage(ctx context.Context, compiled *node.Compiled, stage *node.Stage) (*node.Sealed, error) {
	sealed := &node.Sealed{Stage: stage, Results: make([]*node.Result, len(stage.Batches))}
	for i, batch := range stage.Batches {
		id := attemptPrefix + strings.ToLower(rand.Text())
		attempt := &node.Attempt{ID: id, StagingToken: id, Stage: stage, Batch: &batch, Storage: r.storage, Files: r.previewer.Files, Progress: func(int) {}}
		if batch.Destination != "" {
			attempt.Files, batch.Destination = r.written, "/"+id+"/"+location.Base(batch.Destination)
		}
		err := compiled.Execute(ctx, attempt)
		if ctx.Err() != nil {
			return nil, ctx.Err()
		}
		if sealed.Results[i] = &attempt.Result; attempt.Result.File != nil {
			attempt.Result.File.Destination = stage.Batches[i].Destination
		}
		if err != nil && stage.Tentative {
			attempt.Result.Failure = err.Error()
			return sealed, nil
		} else if err != nil {
			return nil, err
		}
	}
	return sealed, nil
}

// boundedBlobs holds up to mostHeldBytes in memory, and reads the chunks of datasets where they are stored.
type boundedBlobs struct {
	store.Blobs
	stored store.Blobs
	held   atomic.Int64
}

func (b *boundedBlobs) GetBlob(ctx context.Context, bundle store.Bundle, offset int64, into []byte) error {
	if strings.HasPrefix(bundle.Name, attemptPrefix) {
		return b.Blobs.GetBlob(ctx, bundle, offset, into)
	}
	return b.stored.GetBlob(ctx, bundle, offset, into)
}

func (b *boundedBlobs) PutBlob(ctx context.Context, bundle store.Bundle, offset int64, data []byte) error {
	if b.held.Add(int64(len(data))) > mostHeldBytes {
		return fmt.Errorf("the sample has grown past %d MiB, as when a lookup's key has many matches; run the script to see its rows", mostHeldBytes>>20)
	}
	return b.Blobs.PutBlob(ctx, bundle, offset, data)
}
