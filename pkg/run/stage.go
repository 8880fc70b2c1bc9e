package run

import (
	"context"
	"fmt"
	"strings"
	"sync"
	"time"

	"github.com/runnel-etl/runnel/pkg/node"
)

// pageBatches is how many batches keep their attempts in one partition. A
// worker reads only its own page, so a batch costs the same in a stage of any size.
const pageBatches = 64

// stage is a plan, and what this process knows of its attempts.
type stage struct {
	*plan
	node *nodeView
	// hash is that of the step that holds the plan. It keys the attempts and the messages.
	hash string
	seal *seal
	// toRun lists the batches that need an attempt, in a stage that is open.
	toRun []int

	mutex sync.Mutex
	// succeeded holds, for each page, its first batches as far as all have succeeded. They need no second reading.
	succeeded map[int][]attempts
	// The reconciler's backoff.
	remindAt    time.Time
	remindAfter time.Duration
}

func (s *stage) engine() *Engine { return s.node.run.engine }

func (s *stage) pages() int { return (len(s.Stage.Batches) + pageBatches - 1) / pageBatches }

func (s *stage) partition(page int) string {
	return fmt.Sprintf("attempts/%s/%s/%d", s.node.run.ID, s.hash, page)
}

// survivesStop reports whether the stage has begun to publish, and so must finish.
func (s *stage) survivesStop() bool { return s.node.run.events().intent(s.hash) != nil }

// mayRun reports whether the run's log lets batches of the stage start.
func (s *stage) mayRun() bool { return s.node.run.events().stop() == nil || s.survivesStop() }

// runsOnce reports whether rerun_policy forbids a second attempt.
func (s *stage) runsOnce() bool { return s.Stage.UserCode && s.node.RerunFails }

// untried reports whether a batch has no attempt. It reads one record, which spares most batches a whole page.
func (s *stage) untried(ctx context.Context, batch int) (bool, error) {
	prefix := batchPrefix(batch)
	records, err := s.engine().store.List(ctx, s.partition(batch/pageBatches), prefix, 1)
	return err == nil && (len(records) == 0 || !strings.HasPrefix(records[0].Name, prefix)), err
}

func (s *stage) pageLength(page int) int {
	return min(pageBatches, len(s.Stage.Batches)-page*pageBatches)
}

// readPage returns the attempts at each batch of a page, as the store has them now, but none before the position from.
func (s *stage) readPage(ctx context.Context, page, from int) ([]attempts, error) {
	records, err := s.engine().store.List(ctx, s.partition(page), batchPrefix(from), 0)
	if err != nil {
		return nil, err
	}
	batches := make([]attempts, s.pageLength(page))
	for i, stored := range records {
		if i+1 < len(records) && records[i+1].Name == stored.Name[:len(stored.Name)-1]+"1" {
			continue // Its end follows.
		}
		r, err := decode[Attempt](stored.Value)
		if err != nil {
			return nil, err
		}
		position := r.Head.Batch % pageBatches
		batches[position] = append(batches[position], r)
	}
	return batches, nil
}

// page is pageWithAdopted, except that it remembers the batches that have succeeded.
func (s *stage) page(ctx context.Context, page int) ([]attempts, error) {
	s.mutex.Lock()
	known := s.succeeded[page]
	s.mutex.Unlock()
	if len(known) == s.pageLength(page) {
		return known, nil
	}
	batches, err := s.pageWithAdopted(ctx, page, known)
	if err != nil {
		return nil, err
	}
	count := len(known)
	for count < len(batches) && batches[count].succeeded() {
		count++
	}
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if s.succeeded == nil {
		s.succeeded = map[int][]attempts{}
	}
	if count > max(len(known), len(s.succeeded[page])) {
		s.succeeded[page] = batches[:count]
	}
	return batches, nil
}

// scan visits the batches in order, until visit returns false.
func (s *stage) scan(ctx context.Context, visit func(index int, batch attempts) bool) error {
	for page := range s.pages() {
		batches, err := s.page(ctx, page)
		if err != nil {
			return err
		}
		for i, batch := range batches {
			if !visit(page*pageBatches+i, batch) {
				return nil
			}
		}
	}
	return nil
}

// fingerprint is equal for batches that must give the same result. It holds no run or attempt id.
func (p *plan) fingerprint(compiled *node.Compiled, index int) string {
	batch := &p.Stage.Batches[index]
	texts := []string{
		compiled.Digest, p.Stage.Name, fmt.Sprint(p.Stage.RangeBits), string(p.Stage.Detail),
		string(node.Detail(batch.Source)), batch.Destination, string(batch.Detail),
	}
	for _, input := range batch.Inputs {
		texts = append(texts, input.Content())
	}
	return hashOf(texts...)
}
