//go:build unix

package faults

import (
	"slices"
	"sync"
	"sync/atomic"
)

// trap watches all of a job's proxies. It counts chunk transfers and, from a chosen one on, holds them.
type trap struct {
	// meddle, if set, comes before every request, and reports whether it goes on.
	meddle atomic.Pointer[func() bool]

	mutex     sync.Mutex
	transfers int
	written   []*request
	// The trap springs at the first request that is wanted once there have been springAt transfers.
	springAt int
	wanted   func(*request) bool
	sprung   chan *request
	// held, unless nil, closes when transfers may go on.
	held chan struct{}
}

// arm lets go of what is held, lets that many more transfers pass, and
// returns a channel for the request at which the job is then held.
func (t *trap) arm(transfers int, wanted func(*request) bool) <-chan *request {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	if t.held != nil {
		close(t.held)
	}
	t.held, t.springAt, t.wanted, t.sprung = nil, t.transfers+transfers, wanted, make(chan *request, 1)
	return t.sprung
}

func (t *trap) release() { t.arm(0, nil) }

func (t *trap) admit(r *request) bool {
	if r.movesChunk() {
		if held := t.count(r); held != nil {
			<-held
		}
	}
	meddle := t.meddle.Load()
	return meddle == nil || (*meddle)()
}

func (t *trap) count(r *request) <-chan struct{} {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	if t.transfers++; t.wanted != nil && t.transfers > t.springAt && t.wanted(r) {
		t.held, t.wanted = make(chan struct{}), nil
		t.sprung <- r
	}
	return t.held
}

func (t *trap) answered(r *request, _ frame) {
	if r.writesChunk() {
		t.mutex.Lock()
		defer t.mutex.Unlock()
		t.written = append(t.written, r)
	}
}

// seen returns the number of transfers so far, and the writes that the server has acknowledged.
func (t *trap) seen() (transfers int, written []*request) {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	return t.transfers, slices.Clone(t.written)
}
