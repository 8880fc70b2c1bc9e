package run

import (
	"context"
	"encoding/json"
	"errors"
	"slices"

	"github.com/runnel-etl/runnel/pkg/node"
)

// A plan adopts each batch whose fingerprint is that of one that a donor finished.
// An adopted batch is part of the plan, so it costs no message and no record.

// donors returns the node in the runs that it may adopt from, nearest first, down to the first where it succeeded.
func (n *nodeView) donors(ctx context.Context) (donors []*nodeView, err error) {
	for _, id := range n.run.Donors {
		donor, err := n.run.engine.openNode(ctx, id, named(n.Name))
		if err != nil && !errors.Is(err, ErrNotFound) {
			return nil, err
		}
		if donor == nil {
			continue
		}
		if donors = append(donors, donor); donor.output() != nil {
			break
		}
	}
	return donors, nil
}

// adopt fills in a plan's adopted batches, and returns the runs that they come from. The steps are those before it.
func (n *nodeView) adopt(ctx context.Context, p *plan, steps []*step, donors []*nodeView) (lenders []*view, err error) {
	compiled, err := n.compiled()
	if err != nil || len(donors) == 0 || compiled.Unversioned && n.run.Redo.Changed {
		return nil, err
	}
	fingerprints := make([]string, len(p.Stage.Batches))
	for index := range fingerprints {
		if !n.run.Redo.forces(n.Name, steps, p, index) {
			fingerprints[index] = p.fingerprint(compiled, index)
		}
	}
	for _, donor := range donors {
		finished, err := donor.finished(ctx, p.Stage.Name)
		if err != nil {
			return nil, err
		}
		before := len(p.Adopted)
		for index, fingerprint := range fingerprints {
			if batch, found := finished[fingerprint]; found && fingerprint != "" && n.run.stillPublished(ctx, batch.Result) {
				if p.Adopted == nil {
					p.Adopted = map[int]sealedBatch{}
				}
				p.Adopted[index], fingerprints[index] = batch, ""
			}
		}
		if len(p.Adopted) > before {
			lenders = append(lenders, donor.run)
		}
	}
	return lenders, nil
}

// forces reports whether a batch must be done again. A batch is named within the node's first stage that is not auxiliary.
func (r Redo) forces(name string, before []*step, p *plan, index int) bool {
	if r.Node != name || r.Batch == nil {
		return r.Node == name
	}
	return index == *r.Batch && !p.Stage.Auxiliary && !slices.ContainsFunc(before, func(s *step) bool { return s.Plan != nil && !s.Plan.Stage.Auxiliary })
}

// finished returns, by fingerprint, the batches that succeeded in the node's stages of a name.
func (n *nodeView) finished(ctx context.Context, stageName string) (map[string]sealedBatch, error) {
	finished, versions := map[string]sealedBatch{}, n.publishedVersions()
	for _, s := range n.stages() {
		if s.Stage.Name != stageName {
			continue
		}
		batches, err := s.succeededBatches(ctx)
		if err != nil {
			return nil, err
		}
		for _, batch := range batches {
			if batch.RunID == "" {
				batch.RunID = n.run.ID
			}
			batch.Result = withVersions(batch.Result, versions)
			finished[batch.Fingerprint] = batch
		}
	}
	return finished, nil
}

// succeededBatches returns those of the seal and, where that ends early or is lacking, those that finished all the same.
func (s *stage) succeededBatches(ctx context.Context) (batches []sealedBatch, err error) {
	var sealed []sealedBatch
	if s.seal != nil {
		sealed = s.seal.Batches
	}
	batches = slices.DeleteFunc(slices.Clone(sealed), func(b sealedBatch) bool { return b.Result.Failure != "" })
	if len(sealed) == len(s.Stage.Batches) {
		return batches, nil
	}
	var failed error
	err = s.scan(ctx, func(index int, batch attempts) bool {
		if index >= len(sealed) && batch.succeeded() {
			if found, err := s.sealedAs(ctx, batch.result()); err == nil {
				batches = append(batches, found)
			} else if !errors.Is(err, errPagesLost) {
				failed = err
			}
		}
		return failed == nil
	})
	return batches, errors.Join(err, failed)
}

// publishedVersions returns, by destination, the version that each of the node's files had once it was in place.
func (n *nodeView) publishedVersions() (versions map[string]string) {
	if final := n.final(); n.Writes && n.output() != nil && final.Seal != nil && len(final.Seal.Batches) == 1 {
		_ = json.Unmarshal(final.Seal.Batches[0].Result.Detail, &versions) // Without them the files are written again.
	}
	return versions
}

// withVersions returns a result whose files say which version of their destination has their bytes.
func withVersions(result *node.Result, versions map[string]string) *node.Result {
	if result.File == nil {
		return result
	}
	marked, file := *result, *result.File
	file.Version, marked.File = versions[file.Destination], &file
	return &marked
}

// stillPublished reports whether any file of a result is in place as it was published.
func (v *view) stillPublished(ctx context.Context, result *node.Result) bool {
	return result.File == nil || v.hasVersion(ctx, *result.File)
}

func (v *view) hasVersion(ctx context.Context, file node.File) bool {
	if file.Version == "" {
		return false
	}
	info, err := v.files.Stat(ctx, file.Destination)
	return err == nil && info.Version == file.Version && info.Size == file.Bytes
}

// asAttempt shows an adopted batch as the attempt that succeeded at it.
func (b sealedBatch) asAttempt(index int) attempts {
	return attempts{{Head: Attempt{
		ID: b.Attempt, Batch: index, Outcome: OutcomeSucceeded, Counts: b.Result.Counts, Fingerprint: b.Fingerprint, AdoptedFrom: b.RunID,
	}}}
}

// unadopted returns the batches that are not adopted.
func (p *plan) unadopted() []int {
	batches := make([]int, 0, len(p.Stage.Batches)-len(p.Adopted))
	for index := range p.Stage.Batches {
		if _, adopted := p.Adopted[index]; !adopted {
			batches = append(batches, index)
		}
	}
	return batches
}

// pageWithAdopted is readPage with the known first batches and the adopted ones filled in. It reads nothing if they are all.
func (s *stage) pageWithAdopted(ctx context.Context, page int, known []attempts) ([]attempts, error) {
	first, batches := page*pageBatches, make([]attempts, s.pageLength(page))
	var stored []attempts
	for i := copy(batches, known); i < len(batches); i++ {
		if adopted, found := s.Adopted[first+i]; found {
			batches[i] = adopted.asAttempt(first + i)
			continue
		}
		if stored == nil {
			var err error
			if stored, err = s.readPage(ctx, page, i); err != nil {
				return nil, err
			}
		}
		batches[i] = stored[i]
	}
	return batches, nil
}
