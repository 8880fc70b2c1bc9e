package simulator

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	"github.com/runnel-etl/runnel/pkg/nodes"
	"github.com/runnel-etl/runnel/pkg/queue"
	"github.com/runnel-etl/runnel/pkg/run"
	"github.com/runnel-etl/runnel/pkg/store"
)

var (
	registry   = nodes.Builtin()
	errTimeout = fmt.Errorf("simulated: %w, %w", store.ErrUnavailable, queue.ErrUnavailable)
)

// process is a daemon or a toolbelt. It is its own engine's store and queue.
type process struct {
	world  *world
	name   string
	engine *run.Engine
	ctx    context.Context
	cancel context.CancelFunc
	// onCrash is how the world carries on without it.
	onCrash func()
	// retries makes the process repeat a store call that times out, as store.Retrying does, but with no random pause.
	retries bool

	paused bool
	dead   atomic.Bool
}

// spawn runs main in a new process.
func (w *world) spawn(role string, main func(*process), onCrash func()) {
	w.spawned++
	p := &process{world: w, name: role + strconv.Itoa(w.spawned), onCrash: onCrash, retries: w.random.IntN(2) == 0}
	p.ctx, p.cancel = context.WithCancel(context.Background())
	var mutex sync.Mutex
	ids := rand.New(rand.NewPCG(w.random.Uint64(), 0))
	p.engine = run.New(run.Options{
		Store: p, Queue: p, Files: w.files.WithHook(p.beforeFileCall), Registry: registry, SharedQueue: true, Serial: true,
		NewID: func() string {
			mutex.Lock()
			defer mutex.Unlock()
			return fmt.Sprintf("%010x", ids.Uint64()>>24)
		},
	})
	w.processes = append(w.processes, p)
	w.running.Add(1)
	go func() {
		defer w.running.Add(-1)
		main(p)
	}()
}

// kill leaves the process's goroutines to unwind, with no effect on the world.
func (p *process) kill() {
	p.dead.Store(true)
	p.cancel()
	for _, c := range p.world.withdraw(p) {
		c.turn <- none
	}
}

// do makes one call when its turn comes. The effect must not use the caller's memory, since it may come late.
func (p *process) do(c call, effect func(fault)) error {
	if p.dead.Load() {
		return errTimeout
	}
	c.process = p
	f := p.world.await(&c)
	switch {
	case p.dead.Load():
		return errTimeout
	case f == timeoutLate:
		p.world.after(p.world.upTo([]time.Duration{50 * time.Millisecond, 5 * time.Second}[p.world.random.IntN(2)]), func() {
			p.world.note("late: " + c.text)
			p.world.late = true
			effect(none)
			p.world.late = false
		})
	case f != crashBefore && f != timeoutLost:
		effect(f)
	}
	switch f {
	case crashBefore, crashAfter:
		p.onCrash()
		p.kill()
		return errTimeout
	case timeoutLost, timeoutCommitted, timeoutLate:
		if p.retries && c.class != queueSend {
			return p.do(call{class: c.class, text: c.text}, effect)
		}
		return errTimeout
	}
	return nil
}

// access makes a store call.
func access[T any](ctx context.Context, p *process, kind class, text string, use func(store.Store) (T, error)) (T, error) {
	var result, nothing T
	var failure error
	if err := ctx.Err(); err != nil {
		return nothing, err
	}
	err := p.do(call{class: kind, text: text}, func(fault) {
		got, err := use(p.world.store)
		if !p.world.late {
			result, failure = got, err
		}
		if kind != storeRead {
			p.world.writes = append(p.world.writes, write{kind, func(s store.Store) { _, _ = use(s) }})
		}
	})
	if err != nil {
		return nothing, err
	}
	return result, failure
}

func (p *process) write(ctx context.Context, text string, change func(store.Store) error) error {
	_, err := access(ctx, p, storeWrite, text, func(s store.Store) (struct{}, error) { return struct{}{}, change(s) })
	return err
}

// always is the context of an effect, which outlives its caller's.
var always = context.Background()

func (p *process) PutBlob(ctx context.Context, bundle store.Bundle, offset int64, data []byte) error {
	data = bytes.Clone(data)
	return p.write(ctx, "put blob "+bundle.Name, func(s store.Store) error { return s.PutBlob(always, bundle, offset, data) })
}

func (p *process) SyncBundle(ctx context.Context, _ store.Bundle) error { return ctx.Err() }

func (p *process) GetSpans(context.Context, store.Bundle, []store.Span) error {
	return errors.ErrUnsupported
}

func (p *process) GetBlob(ctx context.Context, bundle store.Bundle, offset int64, into []byte) error {
	_, err := access(ctx, p, storeRead, "get blob "+bundle.Name, func(s store.Store) (struct{}, error) {
		return struct{}{}, s.GetBlob(always, bundle, offset, into)
	})
	return err
}

func (p *process) DeleteBundle(ctx context.Context, bundle store.Bundle) error {
	return p.write(ctx, "delete bundle "+bundle.Name, func(s store.Store) error { return s.DeleteBundle(always, bundle) })
}

func (p *process) Put(ctx context.Context, partition, name string, value []byte) error {
	return p.write(ctx, "put "+partition+" "+name, func(s store.Store) error { return s.Put(always, partition, name, value) })
}

func (p *process) Get(ctx context.Context, partition, name string) ([]byte, error) {
	return access(ctx, p, storeRead, "get "+partition, func(s store.Store) ([]byte, error) { return s.Get(always, partition, name) })
}

func (p *process) List(ctx context.Context, partition, after string, limit int) ([]store.Record, error) {
	return access(ctx, p, storeRead, "list "+partition, func(s store.Store) ([]store.Record, error) {
		if partition == p.world.hidden {
			return nil, nil
		}
		return s.List(always, partition, after, limit)
	})
}

func (p *process) Delete(ctx context.Context, partition, name string) error {
	return p.write(ctx, "delete "+partition+" "+name, func(s store.Store) error { return s.Delete(always, partition, name) })
}

func (p *process) DeletePartition(ctx context.Context, partition string) error {
	return p.write(ctx, "delete "+partition, func(s store.Store) error { return s.DeletePartition(always, partition) })
}

func (p *process) PutOnce(ctx context.Context, key string, value []byte) ([]byte, error) {
	return access(ctx, p, storeDecide, "decide "+key, func(s store.Store) ([]byte, error) { return s.PutOnce(always, key, value) })
}

func (p *process) GetDecision(ctx context.Context, key string) ([]byte, error) {
	return access(ctx, p, storeRead, "get "+key, func(s store.Store) ([]byte, error) { return s.GetDecision(always, key) })
}

func (p *process) DeleteDecision(ctx context.Context, key string) error {
	return p.write(ctx, "delete "+key, func(s store.Store) error { return s.DeleteDecision(always, key) })
}

func (p *process) PutHeartbeat(ctx context.Context, daemon string, value []byte) error {
	return p.write(ctx, "beat", func(s store.Store) error { return s.PutHeartbeat(always, daemon, value) })
}

func (p *process) ListHeartbeats(ctx context.Context) ([]store.Record, error) {
	return access(ctx, p, storeRead, "list beats", func(s store.Store) ([]store.Record, error) { return s.ListHeartbeats(always) })
}

func (p *process) DeleteHeartbeat(ctx context.Context, daemon string) error {
	return p.write(ctx, "leave", func(s store.Store) error { return s.DeleteHeartbeat(always, daemon) })
}

func (p *process) Close() error { return nil }

func (p *process) Publish(_ context.Context, messages ...[]byte) error {
	w := p.world
	return p.do(call{class: queueSend, text: "send"}, func(f fault) {
		victim := w.random.IntN(len(messages))
		if f == repeatMessage || f == delayMessage {
			w.after(w.upTo([]time.Duration{10 * time.Millisecond, 5 * time.Second}[w.random.IntN(2)]), func() {
				w.messages = append(w.messages, messages[victim])
			})
		}
		if f == dropMessage || f == delayMessage {
			w.messages = append(w.messages, slices.Delete(slices.Clone(messages), victim, victim+1)...)
		} else {
			w.messages = append(w.messages, messages...)
		}
	})
}

func (p *process) Receive(ctx context.Context) (received queue.Delivery, err error) {
	w := p.world
	possible := func() bool { return len(w.messages) > 0 || ctx.Err() != nil }
	err = p.do(call{class: queueReceive, text: "receive", possible: possible}, func(fault) {
		if ctx.Err() == nil {
			received, w.messages = delivery(w.messages[0]), w.messages[1:]
		}
	})
	if received == nil && err == nil {
		err = ctx.Err()
	}
	return received, err
}

func (p *process) Depth(context.Context) (depth queue.Depth, err error) {
	err = p.do(call{class: storeRead, text: "depth"}, func(fault) { depth.Ready = len(p.world.messages) })
	return depth, err
}

// delivery needs no ack: a message that comes again is the fault repeatMessage.
type delivery []byte

func (d delivery) Body() []byte { return d }
func (d delivery) Ack() error   { return nil }

func (p *process) beforeFileCall(operation, url string) error {
	kind := fileCall
	if operation == "move" {
		kind = fileMove
	}
	return p.do(call{class: kind, text: operation + " " + url}, func(fault) {})
}
