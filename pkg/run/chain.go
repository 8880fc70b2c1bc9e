package run

import (
	"context"
	"errors"
	"slices"
	"sync"
)

// chain is decisions of which each is keyed by the hash of the one before.
//
// Plain positions would do if a store never forgot. But one that loses its last
// writes may decide a position again, and a process that remembers the first
// decision must not be able to build on it where others would look.
type chain[T any] struct {
	engine *Engine
	prefix string
	// final, unless nil, tells the link after which there is no need to look.
	final func(*T) bool

	// accepting admits one goroutine, so that a process's workers do not each fetch and decode the same large plan.
	accepting chan struct{}
	mutex     sync.Mutex
	known     links[T]
}

// links is what a process knows of a chain. It does not change.
type links[T any] struct {
	all []link[T]
	// next is the key of the next decision.
	next string
}

type link[T any] struct {
	decided
	// value is nil if the store has lost the decision's body. The next link then stands in for it.
	value *T
}

func newChain[T any](e *Engine, prefix string, final func(*T) bool) *chain[T] {
	return &chain[T]{engine: e, prefix: prefix, final: final, accepting: make(chan struct{}, 1), known: links[T]{next: prefix}}
}

func (c *chain[T]) snapshot() links[T] {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	return c.known
}

// values returns the decisions in order.
func (l links[T]) values() []*T {
	values := make([]*T, 0, len(l.all))
	for _, link := range l.all {
		if link.value != nil {
			values = append(values, link.value)
		}
	}
	return values
}

// latest returns the last decision and its hash, or nil.
func (l links[T]) latest() (*T, string) {
	for i := len(l.all) - 1; i >= 0; i-- {
		if l.all[i].value != nil {
			return l.all[i].value, l.all[i].hash
		}
	}
	return nil, ""
}

// refresh reads the decisions made since the last look.
func (c *chain[T]) refresh(ctx context.Context) error {
	for {
		known := c.snapshot()
		if latest, _ := known.latest(); latest != nil && c.final != nil && c.final(latest) {
			return nil
		}
		data, err := c.engine.decision(ctx, known.next)
		if data == nil {
			return err
		}
		if _, err := c.accept(ctx, known.next, data); err != nil {
			return err
		}
	}
}

// extend proposes the decision that follows those known, and learns which stands.
func (c *chain[T]) extend(ctx context.Context, known links[T], value *T) (won bool, err error) {
	winner, won, err := c.engine.decide(ctx, known.next, value)
	if err != nil {
		return false, err
	}
	readable, err := c.accept(ctx, known.next, winner)
	return won && readable, err
}

func (c *chain[T]) accept(ctx context.Context, key string, data []byte) (readable bool, err error) {
	select {
	case c.accepting <- struct{}{}:
		defer func() { <-c.accepting }()
	case <-ctx.Done():
		return false, ctx.Err()
	}
	added, known := link[T]{decided: decided{key, hashOf(key, string(data))}, value: new(T)}, c.snapshot()
	if known.next != key {
		position := slices.Index(known.decisions(), added.decided)
		if position < 0 {
			return false, errForgotten // Another goroutine has just read another decision here.
		}
		return known.all[position].value != nil, nil
	}
	next := c.prefix + "/" + added.hash
	if err := c.engine.loadBody(ctx, data, added.value); errors.Is(err, errPagesLost) {
		added.value, next = nil, next+"/lost"
	} else if err != nil {
		return false, err
	}
	c.mutex.Lock()
	defer c.mutex.Unlock()
	c.known = links[T]{all: append(known.all, added), next: next}
	return added.value != nil, nil
}

var errForgotten = errors.New("the store has forgotten a decision")

// decided identifies a decision that was read.
type decided struct{ key, hash string }

func (l links[T]) decisions() []decided {
	decisions := make([]decided, len(l.all))
	for i, link := range l.all {
		decisions[i] = link.decided
	}
	return decisions
}

// check returns errForgotten if the store no longer holds the decision.
func (d decided) check(ctx context.Context, e *Engine) error {
	data, err := e.decision(ctx, d.key)
	if err == nil && hashOf(d.key, string(data)) != d.hash {
		return errForgotten
	}
	return err
}

// erase deletes the decisions known, last first, so that it can be repeated if cut short.
func (c *chain[T]) erase(ctx context.Context) error {
	all := c.snapshot().all
	for i := len(all) - 1; i >= 0; i-- {
		data, err := c.engine.decision(ctx, all[i].key)
		if data != nil {
			err = c.engine.deletePages(ctx, data)
		}
		if err != nil {
			return err
		}
		if err := c.engine.store.DeleteDecision(ctx, all[i].key); err != nil {
			return err
		}
	}
	return nil
}
