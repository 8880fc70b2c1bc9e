package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/runnel-etl/runnel/test/bench/input"
)

var errSkipped = errors.New("skipped")

// bench holds what all workloads share.
type bench struct {
	options
	// home is this program's source folder. work is on the cache's disk, as a
	// temporary folder may be in memory, where syncs cost nothing.
	home, work, venv string
	runnel           string
	inputs           input.Cache
	// touched is how much free memory to use before each run.
	touched int64
	// oneCore adds a local contender that is confined to one core.
	oneCore bool
	// These do their work on first use.
	sparkSession  func() (*spark, error)
	installPeers  func() error
	startServices func() (settings []string, err error)
	// stops ends what was started.
	stops []func() error
}

func sourceFolder(ctx context.Context) (string, error) {
	found, err := execute(exec.CommandContext(ctx, "go", "list", "-f", "{{.Dir}}", "github.com/runnel-etl/runnel/test/bench"))
	return strings.TrimSpace(found.printed), err
}

// newBench makes a work folder and builds Runnel into it.
func newBench(ctx context.Context, o options, home string) (*bench, error) {
	cache, err := cacheFolder()
	if err != nil {
		return nil, err
	}
	b := &bench{options: o, home: home, venv: filepath.Join(cache, "venv")}
	b.installPeers = sync.OnceValue(func() error { return b.install(ctx) })
	b.startServices = sync.OnceValues(func() ([]string, error) { return b.services(ctx) })
	b.sparkSession = sync.OnceValues(func() (*spark, error) { return b.startSpark(ctx) })
	runTool := func(folder string, line ...string) error {
		if err := b.installPeers(); err != nil {
			return err
		}
		_, err := execute(b.command(ctx, folder, line...))
		return err
	}
	b.inputs = input.Cache{
		Folder: filepath.Join(cache, "bench"), Scale: o.scale,
		DuckDB: func(folder, sql string) error { return runTool(folder, b.duck("sql", sql)...) },
		TPCH: func(folder string, arguments ...string) error {
			return runTool(folder, append([]string{filepath.Join(b.venv, "bin", "tpchgen-cli")}, arguments...)...)
		},
	}
	if err := os.MkdirAll(b.inputs.Folder, 0o755); err != nil {
		return nil, err
	}
	if b.work, err = os.MkdirTemp(b.inputs.Folder, "work-"); err != nil {
		return nil, err
	}
	if o.binary != "" {
		b.runnel, err = filepath.Abs(o.binary)
		return b, err
	}
	b.runnel = filepath.Join(b.work, "runnel")
	say("building %s", b.runnel)
	if _, err := execute(b.command(ctx, home, "go", "build", "-o", b.runnel, "../../cmd/runnel")); err != nil {
		return nil, errors.Join(err, os.RemoveAll(b.work))
	}
	return b, nil
}

// cacheFolder agrees with test/services on every system, which os.UserCacheDir does not.
func cacheFolder() (string, error) {
	if cache := os.Getenv("XDG_CACHE_HOME"); cache != "" {
		return filepath.Abs(filepath.Join(cache, "runnel"))
	}
	home, err := os.UserHomeDir()
	return filepath.Join(home, ".cache", "runnel"), err
}

func (b *bench) cleanUp() {
	for _, stop := range b.stops {
		if err := stop(); err != nil {
			say("%v", err)
		}
	}
	if b.keep {
		say("kept %s", b.work)
	} else if err := os.RemoveAll(b.work); err != nil {
		say("%v", err)
	}
}

func (b *bench) install(ctx context.Context) error {
	say("installing the peers in %s", b.venv)
	if _, err := os.Stat(b.python()[0]); err != nil {
		if _, err := execute(b.command(ctx, b.home, "python3", "-m", "venv", b.venv)); err != nil {
			return err
		}
	}
	_, err := execute(b.command(ctx, b.home, b.python("-m", "pip", "install", "--quiet", "-r", "requirements.txt")...))
	return err
}

func (b *bench) python(arguments ...string) []string {
	return append([]string{filepath.Join(b.venv, "bin", "python3")}, arguments...)
}

func (b *bench) peer(program string, arguments ...string) []string {
	return append(b.python(filepath.Join(b.home, "peers", program)), arguments...)
}

func (b *bench) duck(arguments ...string) []string { return b.peer("duck.py", arguments...) }

// command prepares a process that knows nothing of the caller's own store and
// queue, and whose python3 is the one that the peers use.
func (b *bench) command(ctx context.Context, folder string, line ...string) *exec.Cmd {
	command := exec.CommandContext(ctx, line[0], line[1:]...)
	command.Dir = folder
	command.Env = slices.DeleteFunc(command.Environ(), func(setting string) bool {
		return strings.HasPrefix(setting, "RUNNEL_STORE=") || strings.HasPrefix(setting, "RUNNEL_QUEUE=")
	})
	command.Env = append(command.Env, "AWS_EC2_METADATA_DISABLED=true", "PYTHONDONTWRITEBYTECODE=1",
		"CORES="+strconv.Itoa(runtime.GOMAXPROCS(0)), "PYTHONPATH="+filepath.Join(b.home, "peers"),
		"PATH="+filepath.Join(b.venv, "bin")+string(os.PathListSeparator)+os.Getenv("PATH"))
	return command
}

// prepare copies a workload into a folder, and links its inputs into in/.
func (b *bench) prepare(w workload, folder string) error {
	if w.Corpus != "" {
		corpus := os.Getenv("RUNNEL_CORPUS")
		if corpus == "" {
			return fmt.Errorf("%w: it needs RUNNEL_CORPUS", errSkipped)
		}
		return os.CopyFS(folder, os.DirFS(filepath.Join(corpus, w.Corpus)))
	}
	if err := errors.Join(os.CopyFS(folder, os.DirFS(w.folder)), empty(folder, "in")); err != nil {
		return err
	}
	for _, name := range w.Inputs {
		say("%s: preparing the input %s", w.Name, name)
		cached, err := b.inputs.Get(name)
		if err != nil {
			return err
		}
		files, err := os.ReadDir(cached)
		for _, file := range files {
			err = errors.Join(err, os.Symlink(filepath.Join(cached, file.Name()), filepath.Join(folder, "in", file.Name())))
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// empty leaves an empty folder of each name.
func empty(parent string, names ...string) (err error) {
	for _, name := range names {
		folder := filepath.Join(parent, name)
		err = errors.Join(err, os.RemoveAll(folder), os.MkdirAll(folder, 0o755))
	}
	return err
}
