package node

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"runtime/debug"
	"time"

	"github.com/runnel-etl/runnel/pkg/column"
	"github.com/runnel-etl/runnel/pkg/dataset"
	"github.com/runnel-etl/runnel/pkg/location"
	"github.com/runnel-etl/runnel/pkg/script"
)

// semanticsVersion goes into every fingerprint. Raise it when the same node and
// input would give another result, so that no re-run adopts an older one.
const semanticsVersion = 1

// Program is a script whose nodes are compiled. It is safe for concurrent use.
type Program struct {
	Script *script.Script
	// URLSpans locates every URL that the nodes use; see script.Source.Concealed.
	URLSpans []script.Span

	nodes map[string]*Compiled
}

// Compiled is one node of a program.
type Compiled struct {
	*script.Node
	// Schema is that of the node's table, or nil if it writes files.
	Schema column.Schema
	// Sides holds the schema of each side table.
	Sides map[string]column.Schema
	// Guards is set if a check of the node can fail it or ask for approval. No
	// file of a run is published before such nodes have passed.
	Guards bool
	// Digest covers all that decides the node's result, apart from its input.
	Digest string
	// URLs lists the data files that the node reads or writes, as patterns and templates.
	URLs []string
	// Destination is the one of URLs that the node writes, if any.
	Destination string
	// Intake is set if the node is an incremental source.
	Intake *Intake
	// Feeds lists the incremental sources whose rows reach the node, itself included.
	Feeds []*Compiled
	// ReadsLatest is set if the node reads whichever version of a dataset is the latest.
	ReadsLatest bool
	// Unversioned is set if only reading the node's source can tell whether it has changed.
	Unversioned bool
	// Dataset is the one that the node adds rows to, if any.
	Dataset string
	// ReplacedPeriod is the period of that dataset which the node replaces, if any.
	ReplacedPeriod string
	// DatasetShape is the columns and indexes of those rows.
	DatasetShape dataset.Shape
	// Aliases holds what the node's expressions see as r, l, p and w, for an editor to complete.
	Aliases map[string]column.Schema

	indexes map[string]Index
	node    Node
	when    *when
	checks  *checks
}

// Options is what compiling needs beside the script.
type Options struct {
	Registry *Registry
	// Now is the value of time.Now() in expressions.
	Now time.Time
	// Fetch reads a file that the script refers to and Source.Attachments lacks,
	// which then gains it. Without Fetch, such a file is a mistake.
	Fetch func(url string) ([]byte, error)
	// Inspect lets a node look at its data files; see Builder.Finding.
	Inspect func(look func(context.Context, *location.Files) error) error
	// Schemas, beside Inspect, lets a node look up the columns of a dataset.
	Schemas dataset.Schemas
	// SampleBytes is set in a preview; see Builder.SampleBytes.
	SampleBytes func(*script.Node) int64
}

// Compile loads and checks a script. The program is nil if the diagnostics hold an error.
func Compile(source *script.Source, options Options) (*Program, script.Diagnostics) {
	program, diagnostics := Draft(source, options)
	if diagnostics.Err() != nil {
		return nil, diagnostics
	}
	return program, diagnostics
}

// Draft is Compile for an editor: the program is nil only if the text does not
// parse. A node can run only if neither it nor an ancestor has a mistake.
func Draft(source *script.Source, options Options) (*Program, script.Diagnostics) {
	loaded, diagnostics := script.Load(source)
	if loaded == nil {
		return nil, diagnostics
	}
	program := &Program{Script: loaded, nodes: map[string]*Compiled{}}
	reporter := script.NewReporter()
	reporter.Add(diagnostics)
	for _, node := range loaded.Nodes {
		program.nodes[node.Name] = program.compile(node, options, reporter.For(node.Name))
	}
	return program, reporter.Diagnostics()
}

func (p *Program) compile(node *script.Node, options Options, reporter *script.Reporter) *Compiled {
	compiled := &Compiled{Node: node}
	kind, found := options.Registry.Kind(node.Kind.Value)
	if !found {
		if node.Kind.Present() {
			reporter.Errorf(node.Kind.Span, "unknown node type %q", node.Kind.Value).Hint =
				Choices(node.Kind.Value, "The types are", options.Registry.Names())
		}
		return compiled
	}
	reporter.Strict = node.Short
	builder := &Builder{Node: node, Reporter: reporter, program: p, options: options, compiled: compiled, digest: sha256.New()}
	// The files that a reader finds are in its batches' fingerprints, so one more URL leaves the others' work valid.
	builder.DependOn(semanticsVersion, kind.Name, node.Short, node.When.Value, string(node.Settings.Without("r", "urls").Canonical()))
	compiled.Feeds = builder.inheritedFeeds()
	compiled.node = kind.build(builder)
	compiled.Digest = hex.EncodeToString(builder.digest.Sum(nil))
	builder.compileGuards()
	return compiled
}

// Node returns the node of that name, or nil.
func (p *Program) Node(name string) *Compiled { return p.nodes[name] }

// Plan returns either the node's next stage or, after its last, its output.
// An error fails the node, unless it wraps an outage.
func (c *Compiled) Plan(ctx context.Context, planner Planner) (next *Stage, output *Output, err error) {
	defer recoverInto(&err)
	output, err = c.planGuarded(ctx, &planner)
	if errors.Is(err, errPending) {
		return planner.next, nil, nil
	}
	return nil, output, err
}

// Execute does one batch of one of the node's stages.
func (c *Compiled) Execute(ctx context.Context, attempt *Attempt) (err error) {
	defer recoverInto(&err)
	if isCheck, err := c.executeCheck(ctx, attempt); isCheck {
		return err
	}
	switch attempt.Stage.Name {
	case shuffleStage:
		err = executeShuffle(ctx, attempt)
	case uniqueStage:
		err = executeUniqueCheck(ctx, attempt)
	default:
		err = c.node.Execute(ctx, attempt)
	}
	if err != nil {
		return err
	}
	return attempt.Result.Counts.Check()
}

// recoverInto keeps a fault in one node kind from taking the daemon's other batches with it.
func recoverInto(err *error) {
	if value := recover(); value != nil {
		*err = fmt.Errorf("the node's code panicked: %v\n%s", value, debug.Stack())
	}
}
