package preview

import (
	"context"
	"crypto/rand"
	"errors"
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

// attemptPrefix tells the chunks that a preview wrote from those that are stored.
const attemptPrefix = "preview-"

var errUserCode = errors.New("runs user code, which a preview does not")

func errOnlyInARun(input script.Input) error {
	return fmt.Errorf("only a run makes the table %q", input.Name())
}

// runner runs nodes one batch after another, in memory.
type runner struct {
	previewer Previewer
	storage   table.Storage
	// written takes the files that nodes write.
	written *location.Files
	outputs map[string]*node.Output

	runNumber       int
	refusesUserCode bool
}

func newRunner(previewer Previewer, stored table.Storage) *runner {
	previewer.Files = readOnly(previewer.Files)
	return &runner{
		previewer: previewer, written: location.NewInMemory(), outputs: map[string]*node.Output{}, runNumber: 1,
		storage: table.Storage{Blobs: &boundedBlobs{Blobs: memory.New(), stored: stored.Blobs}, Sizing: stored.Sizing},
	}
}

func (r *runner) input(input script.Input) *table.Table {
	return r.outputs[input.Node.Name].TableOf(input.Side)
}

// run runs a node whose parents have run.
func (r *runner) run(ctx context.Context, compiled *node.Compiled) (output *node.Output, err error) {
	defer func() { r.outputs[compiled.Name] = output }()
	var inputs []*table.Table
	for _, input := range compiled.Inputs {
		if parent := r.outputs[input.Node.Name]; parent.Skipped {
			return &node.Output{Skipped: true, SkipReason: fmt.Sprintf("%s is skipped: %s", input.Node.Name, parent.SkipReason)}, nil
		}
		if r.input(input) == nil {
			return nil, errOnlyInARun(input)
		}
		inputs = append(inputs, r.input(input))
	}
	return r.execute(ctx, compiled, inputs)
}

// execute takes a node through all its stages.
func (r *runner) execute(ctx context.Context, compiled *node.Compiled, inputs []*table.Table) (*node.Output, error) {
	if delivers(compiled) {
		notes := []string{"only a run changes " + compiled.Destination}
		if compiled.When.Present() || compiled.Checks != nil {
			notes = append(notes, "only a run tries this node's when and checks, so it may write none of these rows")
		}
		return &node.Output{Notes: notes}, nil
	}
	planner := node.Planner{
		Inputs: inputs, Sizing: r.storage.Sizing, Files: r.previewer.Files, Datasets: lookingOnly{r.previewer.Datasets}, RunNumber: r.runNumber,
		Previous: func() (*node.Output, int, error) { return nil, 0, nil },
	}
	for {
		stage, output, err := compiled.Plan(ctx, planner)
		if err != nil || output != nil {
			return output, err
		}
		if stage.UserCode && r.refusesUserCode {
			return nil, errUserCode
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

// boundedBlobs holds up to mostHeldBytes in memory, and reads other chunks where they are stored.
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
