// Package worker keeps a pool of Python processes that have users' code loaded.
//
// It guarantees that:
//
//  1. A worker serves one session at a time, and only ever one body of code.
//  2. A worker is used again only if its session ended with every request answered well.
//  3. No worker, nor anything it started, outlives this process, however that ends.
//  4. Nothing that the code prints or reads can disturb the protocol, which worker.py describes.
package worker

import (
	"crypto/sha256"
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/runnel-etl/runnel/internal/cores"
	"github.com/runnel-etl/runnel/pkg/nodes/python/internal/marshal"
)

// Options says how to run Python.
type Options struct {
	// Interpreter is python3 from PATH if empty.
	Interpreter string
	// Arguments go to the interpreter. A "-", which asks for a program on stdin, is dropped.
	Arguments []string
	// Timeout limits loading the code, and computing each thousand rows. Zero means no limit.
	Timeout time.Duration
}

// File is one file of Python code, named as tracebacks should show it.
type File struct{ Name, Text string }

// Code is files that run, in order, in one namespace.
type Code struct {
	key [sha256.Size]byte
	// load is the request that runs them.
	load []byte
}

// NewCode returns the code in some files.
func NewCode(files []File) *Code {
	load := NewRequest(nil, "load", len(files))
	for _, file := range files {
		load = marshal.AppendString(marshal.AppendString(marshal.AppendList(load, 2), file.Name), file.Text)
	}
	return &Code{key: sha256.Sum256(load), load: load}
}

var errClosed = errors.New("the pool of Python workers is closed")

// Pool starts workers as they are needed, and keeps idle ones for a while. It is safe for concurrent use.
type Pool struct {
	options  Options
	mostIdle int
	idleTime time.Duration

	mutex  sync.Mutex
	closed bool
	all    map[*process]bool
	idle   []*idleWorker // the longest idle first
}

type idleWorker struct {
	*process
	code       [sha256.Size]byte
	retirement *time.Timer
}

// NewPool returns a pool that has started nothing yet.
func NewPool(options Options) *Pool {
	if options.Interpreter == "" {
		options.Interpreter = "python3"
	}
	return &Pool{options: options, mostIdle: max(2*cores.Count(), 8), idleTime: time.Minute, all: map[*process]bool{}}
}

// Close ends every worker, busy or not, and waits until they are gone.
func (p *Pool) Close() {
	p.mutex.Lock()
	all := p.all
	for _, each := range p.idle {
		each.retirement.Stop()
	}
	p.closed, p.all, p.idle = true, nil, nil
	p.mutex.Unlock()
	for each := range all {
		each.kill()
	}
	for each := range all {
		<-each.exited
	}
}

// StartSpare starts a worker that has no code yet, so that the next session need not wait for the interpreter.
// If that fails, the session will try again and say why.
func (p *Pool) StartSpare() {
	p.mutex.Lock()
	worker, err := p.start()
	p.mutex.Unlock()
	if err == nil {
		p.keep(worker, &noCode)
		_ = worker.sendSource()
	}
}

var noCode Code

// take returns an idle worker that has the code loaded, or else a spare or new one.
func (p *Pool) take(code *Code) (worker *process, loaded bool, err error) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	for _, wanted := range []*Code{code, &noCode} {
		for i, each := range slices.Backward(p.idle) {
			if each.code == wanted.key && each.alive() {
				each.retirement.Stop()
				p.idle = slices.Delete(p.idle, i, i+1)
				return each.process, wanted == code, nil
			}
		}
	}
	worker, err = p.start()
	return worker, false, err
}

// start adds a worker. The caller holds the mutex.
func (p *Pool) start() (*process, error) {
	if p.closed {
		return nil, errClosed
	}
	worker, err := start(p.options)
	if err != nil {
		return nil, err
	}
	p.all[worker] = true
	go func() {
		<-worker.exited
		p.mutex.Lock()
		defer p.mutex.Unlock()
		delete(p.all, worker)
	}()
	return worker, nil
}

// keep makes a worker idle.
func (p *Pool) keep(worker *process, code *Code) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	if p.closed {
		return
	}
	if len(p.idle) == p.mostIdle {
		p.retire(p.idle[0])
	}
	idle := &idleWorker{process: worker, code: code.key}
	idle.retirement = time.AfterFunc(p.idleTime, func() {
		p.mutex.Lock()
		defer p.mutex.Unlock()
		p.retire(idle)
	})
	p.idle = append(p.idle, idle)
}

// retire ends a worker if it is still idle. The caller holds the mutex.
func (p *Pool) retire(worker *idleWorker) {
	if i := slices.Index(p.idle, worker); i >= 0 {
		p.idle = slices.Delete(p.idle, i, i+1)
		worker.retirement.Stop()
		worker.kill()
	}
}
