package run

import (
	"context"
	"errors"
	"fmt"

	"github.com/runnel-etl/runnel/pkg/node"
)

// close begins the step that seals the stage, or returns nil if a batch still lacks a result.
//
// A stage ends at its first failed batch, once all those before it have
// succeeded, so that the same input always reports the same failure.
func (s *stage) close(ctx context.Context) (*step, error) {
	var chosen []*record[Attempt]
	finished := true
	err := s.scan(ctx, func(_ int, batch attempts) bool {
		chosen = append(chosen, batch.result())
		finished = batch.result() != nil
		return batch.succeeded()
	})
	if err != nil || !finished {
		return nil, err
	}
	next := &step{Seal: &seal{}}
	for _, attempt := range chosen {
		sealed, err := s.sealedAs(ctx, attempt)
		if errors.Is(err, errPagesLost) {
			return nil, s.discard(ctx, &attempt.Head)
		} else if err != nil {
			return nil, err
		}
		next.Seal.Batches = append(next.Seal.Batches, sealed)
	}
	if next.Failure = s.failure(chosen); next.Failure == "" {
		if next.Output = s.Publish; s.Stage.Name == node.DeliverStage {
			next.Output = addDeliveryNotes(s.Publish, next.Seal.Batches[0].Result)
		}
	}
	return next, nil
}

func (s *stage) sealedAs(ctx context.Context, attempt *record[Attempt]) (sealedBatch, error) {
	if adopted, found := s.Adopted[attempt.Head.Batch]; found {
		return adopted, nil
	}
	sealed := sealedBatch{Attempt: attempt.Head.ID, Fingerprint: attempt.Head.Fingerprint}
	err := attempt.load(ctx, s.engine(), &sealed.Result)
	return sealed, err
}

// failure returns why the chosen attempts fail the node, if they do.
func (s *stage) failure(chosen []*record[Attempt]) string {
	var counts node.Counts
	for index, attempt := range chosen {
		switch outcome := attempt.Head.Outcome; {
		case outcome == OutcomeFailed && s.Stage.Tentative:
			return ""
		case outcome != OutcomeSucceeded && len(s.Stage.Batches) == 1 && s.Stage.Batches[0].Label == "":
			return attempt.Head.Failure
		case outcome != OutcomeSucceeded:
			return s.describe(index) + ": " + attempt.Head.Failure
		}
		counts.Add(attempt.Head.Counts)
	}
	if planned := s.Stage.Rows; planned != nil && *planned != counts.Read {
		return fmt.Sprintf("rows are unaccounted for: stage %q was planned to read %d, and read %d", s.Stage.Name, *planned, counts.Read)
	}
	return ""
}

func (s *stage) describe(index int) string {
	if label := s.Stage.Batches[index].Label; label != "" {
		return fmt.Sprintf("batch %d (%s)", index, storable(label))
	}
	return fmt.Sprintf("batch %d", index)
}

// discard forgets an attempt whose result the store has lost, so that its batch is done again.
func (s *stage) discard(ctx context.Context, attempt *Attempt) error {
	page := attempt.Batch / pageBatches
	s.mutex.Lock()
	delete(s.succeeded, page)
	s.mutex.Unlock()
	_, end := attempt.recordNames()
	return s.engine().store.Delete(ctx, s.partition(page), end)
}

// mostUnreadPages is how many pages a worker reads in order to seal. A larger stage is left to its reconciler,
// which has read them as they filled: otherwise each daemon with a last batch would read them all, and propose a seal.
const mostUnreadPages = 16

// maySeal reports whether a batch's page gives reason to look at the others.
func (s *stage) maySeal(ctx context.Context, index int) (bool, error) {
	s.mutex.Lock()
	unread := min(index/pageBatches, len(s.toRun)/pageBatches) - len(s.succeeded)
	s.mutex.Unlock()
	if unread > mostUnreadPages {
		return false, nil
	}
	batches, err := s.page(ctx, index/pageBatches)
	for _, batch := range batches {
		if !batch.succeeded() {
			return batch.result() != nil, nil
		}
	}
	return err == nil, err
}
