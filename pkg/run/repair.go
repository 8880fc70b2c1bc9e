package run

import (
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

// findWriter looks for the batch that wrote a bundle, in the node and then in what it reads.
func (n *nodeView) findWriter(ctx context.Context, bundle store.Bundle, seen map[*nodeView]bool) (origin, bool, error) {
	if seen[n] {
		return origin{}, false, nil
	}
	seen[n] = true
	if found, ok := n.findOrigin(func(b *sealedBatch) bool { return slices.Contains(node.Bundles(b.Attempt), bundle) }); ok {
		return found, true, nil
	}
	producers, err := n.producers(ctx)
	if err != nil {
		return origin{}, false, err
	}
	for _, producer := range producers {
		if found, ok, err := producer.findWriter(ctx, bundle, seen); ok || err != nil {
			return found, ok, err
		}
	}
	return origin{}, false, nil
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
		writer, found, findErr := reader.findWriter(ctx, damaged.Chunk.Bundle, map[*nodeView]bool{})
		if !found {
			return errors.Join(err, findErr)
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
	result, err := writer.stage.execute(ctx, writer.index, id, func(int) { x.report(0) })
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

// deleteChunks deletes whatever an attempt stored.
func (e *Engine) deleteChunks(ctx context.Context, attemptID string) (err error) {
	for _, bundle := range node.Bundles(attemptID) {
		err = errors.Join(err, e.store.DeleteBundle(ctx, bundle))
	}
	return err
}
