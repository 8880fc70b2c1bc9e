package run

import (
	"context"
	"errors"
	"slices"

	"github.com/runnel-etl/runnel/pkg/node"
)

// Drop stops a keyspace's runs and deletes their records and chunks. Published
// files stay. Dropping a keyspace that does not exist is no error, and repeating
// a drop that was cut short finishes it.
func (e *Engine) Drop(ctx context.Context, keyspace string, by Actor) error {
	if err := checkRemark(by.User, by.Comment); err != nil {
		return err
	}
	present, err := e.keyspace(ctx, keyspace)
	if err != nil {
		return err
	}
	lives, err := e.lives(ctx)
	if err != nil {
		return err
	}
	for _, life := range lives {
		if life.Name != present.Name || life.Life > present.Life {
			continue
		}
		// This one decision stops every run of the keyspace, and proves its records dead. It is kept.
		if err := e.decideDrop(ctx, life, by); err != nil {
			return err
		}
		e.announceChange()
		if err := e.eraseKeyspace(ctx, life); err != nil {
			return err
		}
	}
	return nil
}

// decideDrop audits the drop that stands, which an earlier caller may have died before doing.
func (e *Engine) decideDrop(ctx context.Context, k keyspace, by Actor) error {
	drop, _, err := decideOn(ctx, e, k.drops().key(k.Life), Event{Kind: EventStop, At: now(), Actor: by})
	if err != nil {
		return err
	}
	return e.Audit(ctx, AuditEntry{At: drop.At, Action: "drop", Actor: drop.Actor, Keyspace: k.Name})
}

func (e *Engine) eraseKeyspace(ctx context.Context, k keyspace) error {
	if err := errors.Join(e.eraseRuns(ctx, k), e.eraseRemains(ctx, k)); err != nil {
		return err
	}
	// A run whose starter died may be listed without a number.
	entries, err := e.activeRuns(ctx, "")
	for _, entry := range entries {
		if entry.Keyspace == k {
			err = errors.Join(err, e.eraseRun(ctx, entry.RunID, 0))
		}
	}
	if err != nil {
		return err
	}
	return e.store.Delete(ctx, keyspacesPartition, k.String())
}

// eraseRuns frees the numbers from the newest down, so that a drop that was cut short leaves no gap.
func (e *Engine) eraseRuns(ctx context.Context, k keyspace) error {
	newest, err := e.last(ctx, k.numbers())
	if err != nil {
		return err
	}
	for numbers := range slices.Chunk(remains{}.between(0, newest), runsAtOnce) {
		err := sideBySide(e, numbers, func(number int) error {
			id, err := e.runID(ctx, k, number)
			if err == nil {
				err = e.eraseRun(ctx, id, number)
			}
			return unlessNotFound(err)
		})
		for i := 0; i < len(numbers) && err == nil; i++ {
			err = e.store.DeleteDecision(ctx, k.numbers().key(numbers[i]))
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// eraseRun deletes each record only after those that it leads to.
func (e *Engine) eraseRun(ctx context.Context, id string, number int) error {
	e.views.Remove(id)
	h, defined, err := e.loadDefinition(ctx, id)
	if errors.Is(err, ErrCollected) {
		defined, err = &definition{}, nil
	}
	if err == nil {
		err = e.newView(h, number, defined).erase(ctx)
	}
	if err != nil && !errors.Is(err, ErrNotFound) && !errors.Is(err, errPagesLost) {
		return err
	}
	if err := e.erasePartition(ctx, definitionsPartition+id); err != nil {
		return err
	}
	return e.deactivateDropped(ctx, id)
}

func (v *view) erase(ctx context.Context) error {
	if err := errors.Join(v.log.refresh(ctx), v.refreshNodes(ctx)); err != nil {
		return err
	}
	if err := v.eraseWork(ctx); err != nil {
		return err
	}
	return v.log.erase(ctx)
}

// eraseWork deletes all that a run has stored, apart from its definition and its log.
func (v *view) eraseWork(ctx context.Context) error {
	if v.number > 0 {
		if err := v.completeAudit(ctx); err != nil {
			return err
		}
	}
	// A node that has begun to move its files is left to finish.
	if !v.publishing() {
		if err := v.sweep(ctx, nil); err != nil {
			return err
		}
	}
	for _, n := range slices.Backward(v.nodes) {
		if err := n.erase(ctx); err != nil {
			return err
		}
	}
	return errors.Join(v.engine.deleteImported(ctx, v.definition), v.eraseNotices(ctx), v.engine.store.DeletePartition(ctx, sweptPartition+v.ID))
}

func (n *nodeView) erase(ctx context.Context) error {
	for _, s := range n.stages() {
		n.run.engine.cancelAttempts(s.hash)
		for page := range s.pages() {
			if err := s.erasePage(ctx, page); err != nil {
				return err
			}
		}
	}
	if steps := n.steps.Load(); steps != nil {
		return steps.erase(ctx)
	}
	return nil
}

func (s *stage) erasePage(ctx context.Context, page int) error {
	e := s.engine()
	batches, err := s.readPage(ctx, page, 0)
	if err != nil {
		return err
	}
	err = sideBySide(e, slices.Concat(batches...), func(attempt record[Attempt]) (err error) {
		if s.runsOnce() {
			err = e.store.DeleteDecision(ctx, s.onlyAttemptKey(attempt.Head.Batch))
		}
		return errors.Join(err, e.deleteChunks(ctx, attempt.Head.ID))
	})
	if err != nil {
		return err
	}
	return e.erasePartition(ctx, s.partition(page))
}

func (e *Engine) erasePartition(ctx context.Context, partition string) error {
	records, err := e.store.List(ctx, partition, "", 0)
	for _, stored := range records {
		err = errors.Join(err, e.deletePages(ctx, stored.Value))
	}
	if err != nil {
		return err
	}
	return e.store.DeletePartition(ctx, partition)
}

// deleteChunks deletes whatever an attempt stored, or leaves that to the datasets that have it.
func (e *Engine) deleteChunks(ctx context.Context, attemptID string) (err error) {
	for _, bundle := range node.Bundles(attemptID) {
		err = errors.Join(err, e.datasets.Disown(ctx, bundle))
	}
	return err
}
