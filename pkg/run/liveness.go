package run

import (
	"context"
	"errors"
	"os"
	"runtime"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/runnel-etl/runnel/pkg/store"
)

const (
	// HeartbeatInterval is how often a daemon must call Worker.Beat.
	HeartbeatInterval = time.Second
	// deadAfter is how long a heartbeat may be seen unchanged. A wrong guess costs a spare attempt.
	deadAfter = 3 * HeartbeatInterval
)

// heartbeat is a daemon's sign of life.
type heartbeat struct {
	Beat    int64   `json:"beat"`
	Process process `json:"process"`
	Workers int     `json:"workers"`
	// Reconciles is set if the daemon takes its share of the active runs.
	Reconciles bool                `json:"reconciles,omitempty"`
	Attempts   map[string]progress `json:"attempts,omitempty"`
}

// progress is how a live attempt is getting on.
type progress struct {
	Rows int64 `json:"rows,omitempty"`
	// Still is how long it has shown no sign of moving.
	Still time.Duration `json:"still,omitempty"`
}

// process lets a neighbour on the same host see at once that a daemon was killed.
type process struct {
	Host string `json:"host"`
	// Namespace tells apart containers that share a host name but not process ids.
	Namespace string `json:"namespace,omitempty"`
	ID        int    `json:"id"`
}

var thisProcess = sync.OnceValue(func() process {
	host, _ := os.Hostname()
	namespace, _ := os.Readlink("/proc/self/ns/pid")
	return process{Host: host, Namespace: namespace, ID: os.Getpid()}
})

func (p process) isGone() bool {
	if this := thisProcess(); p == this || p.Host != this.Host || p.Namespace != this.Namespace {
		return false
	}
	found, err := os.FindProcess(p.ID)
	if err != nil {
		return runtime.GOOS == "windows" // Elsewhere, finding always succeeds.
	}
	defer func() { _ = found.Release() }()
	return errors.Is(found.Signal(syscall.Signal(0)), os.ErrProcessDone)
}

// peers is this process's opinion of which daemons are alive. It compares no clocks.
type peers struct {
	mutex    sync.Mutex
	observed time.Time
	daemons  map[string]peer
}

type peer struct {
	heartbeat
	silent time.Duration
}

func (p peer) alive() bool { return p.silent < deadAfter }

// observe reads the heartbeats.
func (p *peers) observe(ctx context.Context, heartbeats store.Heartbeats) error {
	records, err := heartbeats.ListHeartbeats(ctx)
	if err != nil {
		return err
	}
	p.mutex.Lock()
	defer p.mutex.Unlock()
	// A long gap means that this process or the store was away, which is no sign that others are.
	watched := min(time.Since(p.observed), HeartbeatInterval)
	daemons := make(map[string]peer, len(records))
	for _, stored := range records {
		r, err := decode[heartbeat](stored.Value)
		if err != nil {
			return err
		}
		seen := peer{heartbeat: r.Head}
		if before, known := p.daemons[stored.Name]; known && before.Beat == seen.Beat {
			seen.silent = before.silent + watched
		}
		if !seen.Process.isGone() {
			daemons[stored.Name] = seen
		}
	}
	p.observed, p.daemons = time.Now(), daemons
	return nil
}

func (p *peers) snapshot() map[string]peer {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	return p.daemons
}

func (p *peers) workers() (workers int) {
	for _, daemon := range p.snapshot() {
		if daemon.alive() {
			workers += daemon.Workers
		}
	}
	return workers
}

// reconciler returns the daemon that looks after a run. A daemon that comes or goes moves only its own share.
func (p *peers) reconciler(runID string) (chosen string) {
	var best string
	for name, daemon := range p.snapshot() {
		if score := hashOf(name, runID); daemon.alive() && daemon.Reconciles && score > best {
			chosen, best = name, score
		}
	}
	return chosen
}

// fate is what has become of an attempt that has recorded no end.
type fate int

const (
	live fate = iota
	// abandoned means that its daemon lives, and could not record the end.
	abandoned
	// died means that its daemon did.
	died
)

func (e *Engine) fate(attempt *Attempt) (fate, progress) {
	if own := e.execution(attempt.ID); own != nil {
		return live, own.progress()
	}
	daemon, known := e.peers.snapshot()[attempt.Daemon]
	if !known || !daemon.alive() {
		return died, progress{}
	}
	if reported, listed := daemon.Attempts[attempt.ID]; listed || daemon.Beat <= attempt.Beat {
		return live, reported
	}
	return abandoned, progress{}
}

// Daemon is a process that takes batches.
type Daemon struct {
	Name    string `json:"name"`
	Host    string `json:"host"`
	Workers int    `json:"workers"`
	// Busy counts the batches that it is running.
	Busy int `json:"busy"`
	// Alive is false once repeated calls have seen its heartbeat stand still.
	Alive bool `json:"alive"`
}

// Daemons returns those that have shown a sign of life in the last minute, sorted by name.
func (e *Engine) Daemons(ctx context.Context) ([]Daemon, error) {
	if err := e.peers.observe(ctx, e.store); err != nil {
		return nil, err
	}
	var daemons []Daemon
	for name, p := range e.peers.snapshot() {
		daemons = append(daemons, Daemon{Name: name, Host: p.Process.Host, Workers: p.Workers, Busy: len(p.Attempts), Alive: p.alive()})
	}
	slices.SortFunc(daemons, func(a, b Daemon) int { return strings.Compare(a.Name, b.Name) })
	return daemons, nil
}
