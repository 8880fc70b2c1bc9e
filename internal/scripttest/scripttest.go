// Package scripttest runs a script on the small cases kept beside it, and says
// how the results differ from those expected.
//
// A case runs on the real engine, with every gate approved. Its store, queue and
// files are in memory, so it reads no real input and writes no real output.
package scripttest

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/rs/zerolog"

	"github.com/runnel-etl/runnel/daemon"
	"github.com/runnel-etl/runnel/pkg/dataset"
	"github.com/runnel-etl/runnel/pkg/location"
	"github.com/runnel-etl/runnel/pkg/node"
	queues "github.com/runnel-etl/runnel/pkg/queue/memory"
	"github.com/runnel-etl/runnel/pkg/run"
	"github.com/runnel-etl/runnel/pkg/script"
	stores "github.com/runnel-etl/runnel/pkg/store/memory"
)

// Runner runs cases of one script.
type Runner struct {
	Registry *node.Registry
	// Source has an absolute Directory, where a case's files appear to be. Its parameters yield to a case's.
	Source *script.Source
	// Fetch, if set, reads code or criteria that the script refers to and the case lacks.
	Fetch func(url string) ([]byte, error)
}

// Fetcher returns a Runner's Fetch that seeks a file in the script's folder and then, as a run does, in the current one.
func Fetcher(scriptFolder, currentFolder string, read func(url string) ([]byte, error)) func(string) ([]byte, error) {
	return func(url string) ([]byte, error) {
		content, err := read(url)
		if relative, outside := filepath.Rel(scriptFolder, url); errors.Is(err, fs.ErrNotExist) && outside == nil {
			return read(filepath.Join(currentFolder, relative))
		}
		return content, err
	}
}

// caseKeyspace is that of every case, each of which has a store of its own.
const caseKeyspace = "test"

// Run returns how a case's results differ from those it expects. Its error is
// script.Diagnostics for a script with mistakes, unless the case expects that.
func (r Runner) Run(ctx context.Context, c *Case) ([]Difference, error) {
	files := location.NewInMemory()
	for name, content := range c.Inputs {
		files.Put(r.path(name), []byte(content))
	}
	engine := run.New(run.Options{Store: stores.New(), Queue: queues.New(), Files: files, Registry: r.Registry, Log: zerolog.Nop()})
	if err := r.seed(ctx, engine, files, c.Seeds); err != nil {
		return nil, err
	}
	source, failure := r.prepare(ctx, c, files, engine.Datasets())
	if failure == nil {
		failure = runThroughGates(ctx, engine, caseKeyspace, source)
	}
	if _, invalid := errors.AsType[script.Diagnostics](failure); ctx.Err() != nil || invalid && c.Failure == "" {
		return nil, failure
	}
	differences := compareFailure(c.Failure, failure)
	if len(differences) > 0 {
		return differences, nil
	}
	for _, name := range slices.Sorted(maps.Keys(c.Tables)) {
		differences = append(differences, compareTable(ctx, engine, name, c.Tables[name])...)
	}
	for _, name := range slices.Sorted(maps.Keys(c.Datasets)) {
		differences = append(differences, compareDataset(ctx, engine, name, c.Datasets[name])...)
	}
	written := files.Contents()
	for _, name := range slices.Sorted(maps.Keys(c.Files)) {
		content, found := written[filepath.ToSlash(r.path(name))]
		differences = append(differences, compareFile(name, c.Files[name], string(content), found)...)
	}
	return differences, nil
}

func (r Runner) path(name string) string { return filepath.Join(r.Source.Directory, name) }

// prepare returns the script with the case's parameters, having put what it refers to among the files.
func (r Runner) prepare(ctx context.Context, c *Case, files *location.Files, datasets *dataset.Catalog) (*script.Source, error) {
	source := *r.Source
	source.Parameters, source.Attachments = map[string]any{}, nil
	maps.Copy(source.Parameters, r.Source.Parameters)
	maps.Copy(source.Parameters, c.Parameters)
	inspect := func(look func(context.Context, *location.Files) error) error { return look(ctx, files) }
	fetch := func(url string) ([]byte, error) {
		content, err := files.ReadAll(ctx, url, maxFileBytes)
		if r.Fetch != nil && (errors.Is(err, fs.ErrNotExist) || !location.IsLocal(url)) {
			return r.Fetch(url)
		}
		return content, err
	}
	_, diagnostics := node.Compile(&source, node.Options{Registry: r.Registry, Now: time.Now(), Fetch: fetch, Inspect: inspect, Schemas: datasets.Schema})
	return &source, diagnostics.Err()
}

// runThroughGates runs the script, and approves each gate that it reaches.
func runThroughGates(ctx context.Context, engine *run.Engine, keyspace string, source *script.Source) error {
	working, stop := context.WithCancelCause(ctx)
	var workers sync.WaitGroup
	defer workers.Wait()
	defer stop(nil)
	workers.Go(func() { stop(daemon.Run(working, engine, daemon.Options{Abort: working, Log: zerolog.Nop()})) })

	started, _, err := engine.Start(working, run.Request{Keyspace: keyspace, Source: source, User: "starter"})
	if err != nil {
		return err
	}
	for runs, approvals := []run.Ref{started.Ref}, 0; ; approvals++ {
		gate, err := nextGate(working, engine, runs)
		if gate == nil {
			return cmp.Or(context.Cause(working), err)
		}
		// Each gate has a reviewer of its own, since one may refuse whoever started the run.
		reviewer := run.Actor{User: fmt.Sprintf("reviewer %d", approvals+1)}
		result, err := engine.Approve(working, run.Decision{Run: gate.Run, Gate: gate.Name, Digest: gate.Digest, Actor: reviewer})
		if err != nil {
			return err
		}
		if result.FollowUp != nil {
			runs = append(runs, result.FollowUp.Ref)
		}
	}
}

// nextGate waits for the runs to end, and returns an open gate, or nil if all have succeeded.
func nextGate(ctx context.Context, engine *run.Engine, runs []run.Ref) (*run.Gate, error) {
	var stuck error
	// The newest run comes first, since it alone may be unfinished.
	for _, ref := range slices.Backward(runs) {
		status, err := engine.Wait(ctx, ref)
		if err == nil && status.State != run.Waiting {
			err = status.Err()
		}
		if err != nil {
			return nil, err
		}
		gates, err := engine.Gates(ctx, ref)
		if err != nil {
			return nil, err
		}
		if i := slices.IndexFunc(gates, func(gate *run.Gate) bool { return gate.State == run.GateOpen }); i >= 0 {
			return gates[i], nil
		}
		if status.State == run.Waiting {
			stuck = fmt.Errorf("the run waits at %v, which cannot be approved", status.Gates)
		}
	}
	return nil, stuck
}
