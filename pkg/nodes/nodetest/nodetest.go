// Package nodetest runs a script in memory, one batch after another, for the
// tests of node kinds. Plans and results pass through JSON, as they do between daemons.
package nodetest

import (
	"context"
	"encoding/json"
	"fmt"
	"path"
	"strings"
	"time"

	"github.com/runnel-etl/runnel/pkg/column"
	"github.com/runnel-etl/runnel/pkg/location"
	"github.com/runnel-etl/runnel/pkg/node"
	"github.com/runnel-etl/runnel/pkg/script"
	"github.com/runnel-etl/runnel/pkg/store/memory"
	"github.com/runnel-etl/runnel/pkg/table"
)

// Case is a script and the files beside it.
type Case struct {
	Registry *node.Registry
	// Script is JSON, or else YAML.
	Script string
	// Files holds each input by its relative path.
	Files map[string]string
	// Sizing is the default one if zero.
	Sizing table.Sizing
	// Previous holds, by node, the outputs of the last good run, if there was one.
	Previous map[string]*node.Output
}

// TinySizing makes a few rows take many batches, chunks and shuffles. A result must not depend on that.
func TinySizing() table.Sizing {
	return table.Sizing{BatchBytes: 512, ChunkBytes: 128, BlockRows: 3, MergeWidth: 2, PieceRows: 1}
}

// Outcome is what a script made.
type Outcome struct {
	// Files holds each output by its relative path.
	Files map[string]string
	// Outputs and Stages are by node.
	Outputs  map[string]*node.Output
	Stages   map[string][]*node.Stage
	Warnings script.Diagnostics

	storage  table.Storage
	files    *location.Files
	attempts int
}

const directory = "/case/"

// Run runs every node. The error is script.Diagnostics, or that of the first node to fail.
func (c Case) Run(ctx context.Context) (*Outcome, error) {
	o := &Outcome{
		Files: map[string]string{}, Outputs: map[string]*node.Output{}, Stages: map[string][]*node.Stage{},
		storage: table.Storage{Blobs: memory.New(), Sizing: c.Sizing}, files: location.NewInMemory(),
	}
	if c.Sizing == (table.Sizing{}) {
		o.storage.Sizing = table.DefaultSizing()
	}
	for name, content := range c.Files {
		o.files.Put(path.Join(directory, name), []byte(content))
	}
	source := &script.Source{URL: "script.yaml", Text: c.Script, Directory: directory}
	if json.Valid([]byte(c.Script)) {
		source.URL = "script.json"
	}
	program, diagnostics := node.Compile(source, node.Options{
		Registry: c.Registry, Now: time.Date(2024, time.March, 4, 5, 6, 7, 0, time.UTC),
		Fetch:   func(url string) ([]byte, error) { return o.files.ReadAll(ctx, url, 1<<30) },
		Inspect: func(look func(context.Context, *location.Files) error) error { return look(ctx, o.files) },
	})
	if program == nil {
		return nil, diagnostics
	}
	o.Warnings = diagnostics
	for _, each := range program.Script.Nodes {
		if err := o.runNode(ctx, program.Node(each.Name), c.Previous[each.Name]); err != nil {
			return o, fmt.Errorf("node %q: %w", each.Name, err)
		}
	}
	return o, nil
}

func (o *Outcome) runNode(ctx context.Context, compiled *node.Compiled, previous *node.Output) error {
	planner := node.Planner{Sizing: o.storage.Sizing, Files: o.files, RunNumber: 1}
	planner.Previous = func() (*node.Output, int, error) { return previous, 1, nil }
	for _, input := range compiled.Inputs {
		planner.Inputs = append(planner.Inputs, o.Outputs[input.Node.Name].TableOf(input.Side))
	}
	for {
		stage, output, err := compiled.Plan(ctx, planner)
		if err != nil {
			return err
		}
		if output != nil {
			o.Outputs[compiled.Name] = stored(output)
			return o.collect(ctx, output)
		}
		o.Stages[compiled.Name] = append(o.Stages[compiled.Name], stage)
		sealed, err := o.runStage(ctx, compiled, stored(stage))
		if err != nil {
			return err
		}
		planner.Sealed = append(planner.Sealed, sealed)
	}
}

func (o *Outcome) runStage(ctx context.Context, compiled *node.Compiled, stage *node.Stage) (*node.Sealed, error) {
	sealed := &node.Sealed{Stage: stage, Results: make([]*node.Result, len(stage.Batches))}
	for i := range stage.Batches {
		o.attempts++
		id := fmt.Sprintf("attempt-%d", o.attempts)
		attempt := &node.Attempt{
			ID: id, StagingToken: id, Stage: stage, Batch: &stage.Batches[i],
			Storage: o.storage, Files: o.files, Progress: func(int) {},
		}
		err := compiled.Execute(ctx, attempt)
		if sealed.Results[i] = stored(&attempt.Result); err == nil {
			continue
		}
		if !stage.Tentative {
			return nil, err
		}
		sealed.Results[i].Failure = err.Error()
		return sealed, nil
	}
	if read := sealed.Counts().Read; stage.Rows != nil && read != *stage.Rows {
		return nil, fmt.Errorf("stage %q read %d rows of %d", stage.Name, read, *stage.Rows)
	}
	return sealed, nil
}

func (o *Outcome) collect(ctx context.Context, output *node.Output) error {
	for _, file := range output.Files {
		content, err := o.files.ReadAll(ctx, file.Staged, file.Bytes)
		if err != nil {
			return err
		}
		o.Files[file.Destination[len(directory):]] = string(content)
	}
	return output.Counts.Check()
}

// Table returns the table of NODE, or the side table NODE.SIDE.
func (o *Outcome) Table(nodeName string) *table.Table {
	nodeName, side, _ := strings.Cut(nodeName, ".")
	return o.Outputs[nodeName].TableOf(side)
}

// Rows returns the rows of a Table, with values as column.Vector.Value gives them.
func (o *Outcome) Rows(ctx context.Context, nodeName string) (rows [][]any, err error) {
	t := o.Table(nodeName)
	err = o.storage.Scan(ctx, t.Schema, t.Schema.All(), t.Whole(), func(batch *column.Batch) error {
		for row := range batch.Rows {
			values := make([]any, len(batch.Columns))
			for i, v := range batch.Columns {
				values[i] = v.Value(row)
			}
			rows = append(rows, values)
		}
		return nil
	})
	return rows, err
}

// stored returns a value as another process would get it.
func stored[T any](value *T) *T {
	var copied T
	if err := json.Unmarshal(node.Detail(value), &copied); err != nil {
		panic(err)
	}
	return &copied
}
