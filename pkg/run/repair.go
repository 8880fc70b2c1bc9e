package run

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/runnel-etl/runnel/pkg/node"
	"github.com/runnel-etl/runnel/pkg/store"
	"github.com/runnel-etl/runnel/pkg/table"
)

// origin is the sealed batch that made something.
type origin struct {
	stage *stage
	index int
}

func (o origin) sealed() *sealedBatch { return &o.stage.seal.Batches[o.index] }

func (o origin) String() string {
	return fmt.Sprintf("%s of node %q in run %d", o.stage.describe(o.index), o.stage.node.Name, o.stage.node.run.number)
}

// findOrigin looks among the node's own sealed batches.
func (n *nodeView) findOrigin(matches func(*sealedBatch) bool) (origin, bool) {
	for _, s := range n.stages() {
		for index := 0; s.seal != nil && index < len(s.seal.Batches); index++ {
			if matches(&s.seal.Batches[index]) {
				return origin{stage: s, index: index}, true
			}
		}
	}
	return origin{}, false
}

// findWriter looks for the batch that wrote a bundle.
func findWriter(nodes []*nodeView, bundle store.Bundle) (origin, bool) {
	for _, n := range nodes {
		if found, ok := n.findOrigin(func(b *sealedBatch) bool { return slices.Contains(node.Bundles(b.Attempt), bundle) }); ok {
			return found, true
		}
	}
	return origin{}, false
}

// restoreFromTwin serves a chunk that no seal names any more. The store forgot another run's work
// after this one chose it, and that run does it again under other names, but with the same bytes.
// It returns errInterrupted if the attempt can be made again, and otherwise what is still damaged.
func (x *execution) restoreFromTwin(ctx context.Context, nodes []*nodeView, damaged *table.DamagedError) error {
	e, lost := x.worker.engine, damaged.Chunk
	isTwin := func(chunk table.Chunk) bool { return chunk.Checksum == lost.Checksum && chunk.Size == lost.Size }
	for _, n := range nodes {
		found, ok := n.findOrigin(func(b *sealedBatch) bool { return slices.ContainsFunc(b.Result.Chunks(), isTwin) })
		if !ok {
			continue
		}
		chunks, storage := found.sealed().Result.Chunks(), e.storage(table.Sizing{})
		data, err := storage.ReadChunk(ctx, chunks[slices.IndexFunc(chunks, isTwin)], nil)
		if err == nil {
			err = storage.WriteChunk(ctx, lost, data)
		}
		if err == nil {
			err = e.store.SyncBundle(ctx, lost.Bundle)
		}
		if err == nil {
			_, err = storage.ReadChunk(ctx, lost, data)
			return cmp.Or(unrepairable(err), fmt.Errorf("%w to restore a chunk from %s", errInterrupted, found))
		}
		return err
	}
	for _, n := range nodes {
		if n.run != x.stage.node.run && n.final() == nil && n.run.events().stop() == nil {
			return fmt.Errorf("%w until run %d has written node %q again", errInterrupted, n.run.number, n.Name)
		}
	}
	return fatal{damaged}
}

// repairIfDamaged rebuilds the chunk that err says is damaged, and then returns
// errInterrupted, since the attempt that met it can be made again.
func (x *execution) repairIfDamaged(ctx context.Context, err error) error {
	reader := x.stage.node
	for {
		damaged, is := errors.AsType[*table.DamagedError](err)
		if !is || ctx.Err() != nil {
			return err
		}
		ancestry, findErr := reader.ancestry(ctx)
		if findErr != nil {
			return errors.Join(err, findErr)
		}
		writer, found := findWriter(ancestry, damaged.Chunk.Bundle)
		if !found {
			if err = x.restoreFromTwin(ctx, ancestry, damaged); errors.As(err, new(fatal)) {
				return err
			}
			continue // The twin may be damaged too.
		}
		reader = writer.stage.node
		reader.run.logger.Warn().Err(damaged).Msgf("rebuilding %s", writer)
		if err = x.rebuild(ctx, writer); err == nil {
			return fmt.Errorf("%w to rebuild %s", errInterrupted, writer)
		}
		// The batch's own input may be damaged too. That is repaired first, and this one by the next attempt.
		if !errors.As(err, new(*table.DamagedError)) {
			return fatal{fmt.Errorf("%s, and %s, which wrote it, could not be rebuilt: %w", damaged.Error(), writer, err)}
		}
	}
}

// rebuild executes a batch again and, if it gives the same bytes, copies them
// over the sealed chunks. That is the one overwrite that the protocol allows.
func (x *execution) rebuild(ctx context.Context, writer origin) error {
	if writer.stage.runsOnce() {
		return errors.New(`its node's rerun_policy is "fail"`)
	}
	e := x.worker.engine
	id, storage := e.options.NewID(), e.storage(table.Sizing{})
	defer func() { _ = e.deleteChunks(ctx, id) }() // A leftover costs only space.
	result, err := writer.stage.execute(ctx, writer.index, id, writer.stage.storage(), func(int) { x.report(0) })
	if err != nil {
		return err
	}
	sealed, remade := writer.sealed().Result.Chunks(), result.Chunks()
	if !slices.EqualFunc(sealed, remade, func(a, b table.Chunk) bool { return a.Checksum == b.Checksum }) {
		return errors.New("it gave other rows this time")
	}
	var data []byte
	for i, chunk := range sealed {
		x.report(0)
		if data, err = storage.ReadChunk(ctx, remade[i], data); err != nil {
			return unrepairable(err)
		}
		if err := storage.WriteChunk(ctx, chunk, data); err != nil {
			return err
		}
		if _, err := storage.ReadChunk(ctx, chunk, data); err != nil {
			return unrepairable(err)
		}
		if i+1 == len(sealed) || sealed[i+1].Bundle != chunk.Bundle {
			if err := e.store.SyncBundle(ctx, chunk.Bundle); err != nil {
				return err
			}
		}
	}
	return nil
}

// unrepairable turns damage to a chunk that was only just written into a crash, which is retried only a few times.
func unrepairable(err error) error {
	if errors.As(err, new(*table.DamagedError)) {
		return fmt.Errorf("%w: %s", node.ErrRetry, err.Error())
	}
	return err
}
