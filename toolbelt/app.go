package toolbelt

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/user"
	"runtime/pprof"
	"slices"
	"time"

	"github.com/rs/zerolog"
	"github.com/runnel-etl/runnel/daemon"
	"github.com/runnel-etl/runnel/internal/notice"
	"github.com/runnel-etl/runnel/pkg/backend"
	"github.com/runnel-etl/runnel/pkg/location"
	"github.com/runnel-etl/runnel/pkg/node"
	"github.com/runnel-etl/runnel/pkg/nodes"
	"github.com/runnel-etl/runnel/pkg/nodes/python"
	"github.com/runnel-etl/runnel/pkg/queue"
	"github.com/runnel-etl/runnel/pkg/run"
	"github.com/runnel-etl/runnel/pkg/store"
	"github.com/spf13/cobra"
	"golang.org/x/sync/errgroup"
)

// app is what the commands share.
type app struct {
	extensions Extensions
	stdout     io.Writer
	stderr     *console
	settings   settings

	// prepared is set once the arguments are accepted, along with those after it.
	prepared bool
	log      zerolog.Logger
	files    *location.Files
	python   *python.Pool
	registry *node.Registry
	notices  *notice.Sender
	monitor  *daemon.Monitor

	// These are set by connect.
	store  store.Store
	queue  queue.Queue
	engine *run.Engine

	cleanups []func()
}

func (a *app) prepare(command *cobra.Command) (err error) {
	if err = errors.Join(command.ValidateRequiredFlags(), a.settings.resolve(command, a.stderr)); err != nil {
		return err
	}
	if a.log, err = a.newLogger(command); err != nil {
		return err
	}
	a.settings.locations.Private = a.settings.privateFiles()
	if a.notices, err = notice.New(a.settings.notices); err != nil {
		return err
	}
	a.monitor = daemon.NewMonitor()
	a.files = location.New(a.settings.locations)
	a.python = python.NewPool(a.settings.python)
	a.cleanups = append(a.cleanups, func() { _ = a.files.Close() }, a.python.Close)
	a.registry = nodes.Builtin().With(python.Kind(a.python)).With(a.extensions.Kinds...).WithFunctions(a.extensions.Functions...)
	a.prepared = true
	return a.startProfile()
}

func (a *app) close() {
	for _, cleanup := range slices.Backward(a.cleanups) {
		cleanup()
	}
}

// newLogger writes text for a person, and JSON for a file or a daemon's supervisor.
func (a *app) newLogger(command *cobra.Command) (zerolog.Logger, error) {
	isDaemon, name := command.Name() == "daemon", "warn"
	if isDaemon {
		name = "info"
	}
	level, err := zerolog.ParseLevel(cmp.Or(a.settings.logLevel, name))
	if err != nil {
		return zerolog.Nop(), fmt.Errorf("the log level %q is not debug, info, warn or error", a.settings.logLevel)
	}
	var out io.Writer = a.stderr
	if a.settings.logFile != "" {
		file, err := os.OpenFile(a.settings.logFile, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
		if err != nil {
			return zerolog.Nop(), err
		}
		a.cleanups = append(a.cleanups, func() { _ = file.Close() })
		out = newConsole(file)
	} else if !isDaemon || a.stderr.isTerminal() {
		out = zerolog.ConsoleWriter{Out: a.stderr, NoColor: true, TimeFormat: time.TimeOnly}
	}
	return zerolog.New(out).Level(level).With().Timestamp().Logger(), nil
}

func (a *app) startProfile() error {
	if a.settings.profile == "" {
		return nil
	}
	file, err := os.Create(a.settings.profile)
	if err != nil {
		return err
	}
	a.cleanups = append(a.cleanups, func() { _ = file.Close() }, pprof.StopCPUProfile)
	return pprof.StartCPUProfile(file)
}

// access is what a command needs of the back ends.
type access int

const (
	// withStore needs the store alone, so that it works while the queue is down.
	withStore access = iota
	withQueue
	// creating also makes the store if there is none.
	creating
	// creatingStore is creating, without the queue.
	creatingStore
)

// connect opens the back ends, side by side, and makes the engine.
func (a *app) connect(ctx context.Context, needs access) error {
	queueAddress := a.settings.queue
	if needs == withStore || needs == creatingStore {
		queueAddress = ""
	}
	var opening errgroup.Group
	var opened store.Store
	opening.Go(func() (err error) {
		opened, err = backend.OpenStore(ctx, a.settings.store, needs == creating || needs == creatingStore)
		return err
	})
	messages, err := backend.OpenQueue(ctx, queueAddress)
	storeErr := opening.Wait()
	if errors.Is(storeErr, store.ErrNotCreated) {
		storeErr = absentStore(a.settings.store)
	}
	disconnect := func() {
		if opened != nil {
			_ = opened.Close()
		}
		if messages != nil {
			_ = messages.Close()
		}
	}
	if err = errors.Join(storeErr, err); err != nil {
		// A waiting daemon tries again and again, so the half that opened must not stay open.
		disconnect()
		return err
	}
	a.cleanups = append(a.cleanups, disconnect)
	outages := a.log.Sample(&zerolog.BurstSampler{Burst: 1, Period: 10 * time.Second})
	a.store = store.Retrying(a.monitor.Meter(opened), func(err error) {
		a.monitor.CountOutage(err)
		outages.Warn().Err(err).Msg("waiting for the store")
	})
	a.queue = messages
	a.engine = run.New(run.Options{
		Store: a.store, Queue: a.queue, Files: a.files, Registry: a.registry, Log: a.log,
		SharedQueue: queueAddress != "", LocalStore: backend.IsLocal(a.settings.store),
	})
	return nil
}

// absentStore is store.ErrNotCreated for an address. Most often that is mistyped, or the command is in the wrong folder.
type absentStore string

func (address absentStore) Error() string {
	return fmt.Sprintf("there is no store at %s yet; --store or RUNNEL_STORE names another", backend.Redact(string(address)))
}

func (absentStore) Unwrap() error { return store.ErrNotCreated }

// unlessStoreAbsent lets a listing be empty for want of a store, and says that this is why.
func (a *app) unlessStoreAbsent(err error) error {
	if !errors.Is(err, store.ErrNotCreated) {
		return err
	}
	fmt.Fprintf(a.stderr, "Note: %v.\n", err)
	return nil
}

// actor returns who is giving the command.
func (a *app) actor(comment string) run.Actor {
	actor := run.Actor{User: a.settings.user, Comment: comment}
	if current, err := user.Current(); actor.User == "" && err == nil {
		actor.User = current.Username
	}
	return actor
}
