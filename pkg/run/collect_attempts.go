package run

import (
	"context"
	"errors"
	"slices"

	"github.com/runnel-etl/runnel/pkg/node"
)

// sweptPartition lists the passed-over attempts of a run whose chunks have been deleted.
const sweptPartition = "swept/"

// spareAttempt is an attempt that a seal passed over.
type spareAttempt struct {
	id    string
	bytes int64
}

// measure adds up the bytes that the run needs, and returns the attempts that it does not.
func (s *specimen) measure(ctx context.Context) (spare []spareAttempt, err error) {
	records, err := s.engine.store.List(ctx, sweptPartition+s.ID, "", 0)
	if err != nil {
		return nil, err
	}
	if s.Imported != nil {
		s.report.Bytes = s.Imported.Bytes
	}
	swept := map[string]bool{}
	for _, stored := range records {
		swept[stored.Name] = true
	}
	err = s.eachAttempt(ctx, func(in *stage, attempt record[Attempt]) error {
		if swept[attempt.Head.ID] || attempt.Head.AdoptedFrom != "" {
			return nil
		}
		bytes, err := s.engine.storedBytes(ctx, attempt)
		if s.report.Disposal == DisposalKept && in.passedOver(&attempt.Head) {
			spare = append(spare, spareAttempt{attempt.Head.ID, bytes})
		} else {
			s.report.Bytes += bytes
		}
		return err
	})
	return spare, err
}

func (v *view) eachAttempt(ctx context.Context, visit func(*stage, record[Attempt]) error) error {
	for _, n := range v.nodes {
		for _, s := range n.stages() {
			var failure error
			err := s.scan(ctx, func(_ int, batch attempts) bool {
				for _, attempt := range batch {
					failure = errors.Join(failure, visit(s, attempt))
				}
				return failure == nil
			})
			if err = errors.Join(err, failure); err != nil {
				return err
			}
		}
	}
	return nil
}

// passedOver reports whether the seal proves that nobody will read the attempt's chunks. A seal
// that ends at a failure says nothing of later batches, whose work a re-run may yet want.
func (s *stage) passedOver(attempt *Attempt) bool {
	if s.seal == nil || s.Publish != nil {
		return false
	}
	if attempt.Outcome == OutcomeSucceeded && s.node.run.mayHaveLent() {
		return false
	}
	if attempt.Batch < len(s.seal.Batches) {
		return s.seal.Batches[attempt.Batch].Attempt != attempt.ID
	}
	return attempt.Outcome != "" && attempt.Outcome != OutcomeSucceeded
}

// mayHaveLent reports whether a re-run may have adopted an attempt before a seal
// passed it over. One that begins after the log was read sees the seals read before it.
func (v *view) mayHaveLent() bool {
	return v.Root != "" || slices.ContainsFunc(v.events(), func(e *Event) bool { return e.Kind == EventSupersede || e.Kind == EventRelease })
}

func (e *Engine) storedBytes(ctx context.Context, attempt record[Attempt]) (bytes int64, err error) {
	if attempt.Head.Outcome == "" {
		return 0, nil
	}
	var result node.Result
	if err := attempt.load(ctx, e, &result); err != nil && !errors.Is(err, errPagesLost) {
		return 0, err
	}
	for _, chunk := range result.Chunks() {
		bytes += int64(chunk.Size)
	}
	return bytes, nil
}

func (v *view) deleteSpare(ctx context.Context, spare []spareAttempt) error {
	if len(spare) == 0 {
		return nil
	}
	if stands, err := v.stands(ctx); !stands {
		return err
	}
	e := v.engine
	return sideBySide(e, spare, func(attempt spareAttempt) error {
		if err := e.deleteChunks(ctx, attempt.id); err != nil {
			return err
		}
		return e.store.Put(ctx, sweptPartition+v.ID, attempt.id, encodeHead(headless{}))
	})
}
