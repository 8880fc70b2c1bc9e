package run

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/runnel-etl/runnel/pkg/dataset"
	"github.com/runnel-etl/runnel/pkg/location"
	"github.com/runnel-etl/runnel/pkg/node"
	"github.com/runnel-etl/runnel/pkg/script"
	"github.com/runnel-etl/runnel/pkg/store"
	"github.com/runnel-etl/runnel/pkg/table"
)

const (
	// maxAttachmentBytes limits a file of code or criteria that a script refers to.
	maxAttachmentBytes = 64 << 20
	// maxRemarkBytes limits a user's name together with a description or comment.
	maxRemarkBytes = 4000

	definitionsPartition = "run/"
	definitionName       = "definition"
)

// Request says what to run.
type Request struct {
	Keyspace string
	// Source is stored without the credentials in its URLs, which stay in this process.
	Source *script.Source
	// ParametersFile names the file that Source's parameters were read from, for the record.
	ParametersFile string
	// Start names the start nodes. None means every node without inputs.
	Start []string
	// Only runs the start nodes and none of their descendants.
	Only        bool
	User        string
	Description string
	// Sizing is table.DefaultSizing if zero.
	Sizing table.Sizing
	// Confinement, unless nil, is stored with the run, and binds every daemon that works on it.
	Confinement *location.Confinement
}

// header is the little that a listing needs of a run.
type header struct {
	ID       string   `json:"id"`
	Keyspace keyspace `json:"keyspace"`
	// After is a number known to be taken. The run's is the first free one above it.
	After       int       `json:"after"`
	Script      string    `json:"script"`
	User        string    `json:"user,omitempty"`
	Description string    `json:"description,omitempty"`
	Started     time.Time `json:"started"`
	kinship
	// Origin is set if the run was imported.
	Origin *Origin `json:"origin,omitempty"`
	// Purged is set once gc has deleted all but the header and the log.
	Purged bool `json:"purged,omitempty"`
}

// definition is all else that a run needs. It never changes.
type definition struct {
	Source *script.Source `json:"source"`
	Sizing table.Sizing   `json:"sizing"`
	Start  []string       `json:"start"`
	// ParametersFile is only a name. The values are in Source.
	ParametersFile string `json:"parameters_file,omitempty"`
	// StartNamed and Only are as the request had them.
	StartNamed bool `json:"start_named,omitempty"`
	Only       bool `json:"only,omitempty"`
	inheritance
	// Confinement limits the files that the run can reach.
	Confinement *location.Confinement `json:"confinement,omitempty"`
	// Nodes are those that the run executes, parents first.
	Nodes []outline `json:"nodes"`
	// Gates are the manual nodes that it leaves for a later run.
	Gates []string `json:"gates,omitempty"`
	// GateInputs has the producers of each, and NotByStarter those that the starter may not approve.
	GateInputs   map[string][]string `json:"gate_inputs,omitempty"`
	NotByStarter []string            `json:"not_by_starter,omitempty"`
	// Imported is set if the run was.
	Imported *imported `json:"imported,omitempty"`
	// Refusal, if set, is why every node fails.
	Refusal string `json:"refusal,omitempty"`
	// Recipients are told how the run ends.
	Recipients []script.Recipient `json:"recipients,omitempty"`
}

// outline describes a node without compiling it, so that a process that lacks its kind can read the run.
type outline struct {
	Name        string `json:"name"`
	Description string `json:"description,omitempty"`
	Table       string `json:"table,omitempty"`
	// Inputs names the producer of each input, which may be outside the run.
	Inputs     []string `json:"inputs,omitempty"`
	RerunFails bool     `json:"rerun_fails,omitempty"`
	Sides      []string `json:"sides,omitempty"`
	Guards     bool     `json:"guards,omitempty"`
	Writes     bool     `json:"writes_files,omitempty"`
	// MovesCursors is set if the node has the rows of an incremental source whose cursor no dataset keeps.
	MovesCursors bool `json:"moves_cursors,omitempty"`
	// Digest and URLs are hashes, by which a re-run tells what was changed in the script.
	Digest string `json:"digest,omitempty"`
	URLs   string `json:"urls,omitempty"`
	// Folder is the local output folder that a daemon must share with the starter, if any.
	Folder string `json:"folder,omitempty"`
}

// Compile checks a script as Start would, and fetches into source the files that it refers to.
// It looks up the columns of datasets in schemas.
func Compile(ctx context.Context, source *script.Source, registry *node.Registry, files *location.Files, schemas dataset.Schemas, now time.Time,
) (*node.Program, script.Diagnostics) {
	program, diagnostics := node.Compile(source, node.Options{
		Registry: registry, Now: now, Schemas: schemas,
		Fetch:   func(url string) ([]byte, error) { return files.ReadAll(ctx, url, maxAttachmentBytes) },
		Inspect: func(look func(context.Context, *location.Files) error) error { return look(ctx, files) },
	})
	return program, diagnostics.Redact(location.Redact)
}

// Start stores a run and queues its first batches. It returns the script's
// warnings or, as the error, the script.Diagnostics of a script with mistakes.
func (e *Engine) Start(ctx context.Context, request Request) (Summary, script.Diagnostics, error) {
	prepared, warnings, err := e.Prepare(ctx, request)
	if err == nil {
		_, err = prepared.Store(ctx)
	}
	if err != nil {
		return Summary{}, nil, err
	}
	started, err := prepared.Launch(ctx)
	return started, warnings, err
}

// compileToStore compiles a copy of a script that has gained its attachments and lost its credentials to the keyring of files.
func (e *Engine) compileToStore(ctx context.Context, given *script.Source, files *location.Files, now time.Time,
) (*script.Source, *node.Program, script.Diagnostics) {
	source := *given
	source.Attachments = maps.Clone(source.Attachments)
	program, diagnostics := Compile(ctx, &source, e.options.Registry, files, e.datasets.Schema, now)
	if program != nil {
		if source = *source.Concealed(program.URLSpans, files.Conceal); source.Substituted {
			program, diagnostics = Compile(ctx, &source, e.options.Registry, files, e.datasets.Schema, now)
		}
	}
	return &source, program, diagnostics
}

func checkRemark(user, text string) error {
	if len(user)+len(text) > maxRemarkBytes {
		return fmt.Errorf("%w: a user's name and a description or comment may have %d bytes together", ErrInvalid, maxRemarkBytes)
	}
	return nil
}

func (e *Engine) define(program *node.Program, source *script.Source, request Request) (*definition, error) {
	if len(program.Script.Nodes) == 0 {
		return nil, fmt.Errorf("%w: the script has only queries, which are published and not run", ErrInvalid)
	}
	affected, held, err := program.Script.Affected(request.Start)
	if err != nil {
		return nil, fmt.Errorf("%w: %w", ErrInvalid, err)
	}
	defined := &definition{Source: source, Sizing: cmp.Or(request.Sizing, table.DefaultSizing()), Confinement: request.Confinement}
	defined.Recipients, defined.ParametersFile = program.Script.Recipients, storable(request.ParametersFile)
	starts := startNodes(program.Script, request.Start)
	defined.StartNamed, defined.Only = strings.TrimSpace(strings.Join(request.Start, "")) != "", request.Only
	if err := checkOwnGates(slices.DeleteFunc(slices.Clone(affected), func(n *script.Node) bool { return request.Only && !starts[n] })); err != nil {
		return nil, err
	}
	if err := checkDestinations(program, affected); err != nil && !request.Only {
		return nil, err
	}
	for _, n := range affected {
		if starts[n] {
			defined.Start = append(defined.Start, n.Name)
		}
		if starts[n] || !request.Only {
			defined.Nodes = append(defined.Nodes, e.outline(program.Node(n.Name)))
		}
	}
	for _, n := range held {
		// A manual node behind another is not ready to be approved.
		behind := slices.ContainsFunc(n.Inputs, func(input script.Input) bool { return slices.Contains(held, input.Node) })
		if n.Manual && !behind && !request.Only {
			defined.addGate(n)
		}
	}
	return defined, nil
}

func (d *definition) addGate(n *script.Node) {
	if d.Gates = append(d.Gates, n.Name); d.GateInputs == nil {
		d.GateInputs = map[string][]string{}
	}
	for _, input := range n.Inputs {
		d.GateInputs[n.Name] = append(d.GateInputs[n.Name], input.Node.Name)
	}
	if barsStarter(n) {
		d.NotByStarter = append(d.NotByStarter, n.Name)
	}
}

// checkDestinations refuses a run in which one node's file would replace another's.
func checkDestinations(program *node.Program, affected []*script.Node) error {
	writers := map[string]string{}
	for _, n := range affected {
		destination := program.Node(n.Name).Destination
		if other, taken := writers[destination]; taken && destination != "" {
			return fmt.Errorf("%w: the nodes %q and %q both write %s", ErrInvalid, other, n.Name, destination)
		}
		writers[destination] = n.Name
	}
	return nil
}

// startNodes reads names that Affected has accepted.
func startNodes(loaded *script.Script, names []string) map[*script.Node]bool {
	starts := map[*script.Node]bool{}
	for _, name := range names {
		if n := cmp.Or(loaded.Node(name), loaded.Node(strings.TrimSpace(name))); n != nil {
			starts[n] = true
		}
	}
	if len(starts) == 0 {
		for _, root := range loaded.Roots() {
			starts[root] = true
		}
	}
	return starts
}

func (e *Engine) outline(n *node.Compiled) outline {
	o := outline{Name: n.Name, Description: n.Description, Table: n.Table.Value, RerunFails: n.RerunFails}
	o.Sides, o.Guards, o.Writes = slices.Sorted(maps.Keys(n.Sides)), n.Guards, n.Destination != ""
	o.Digest, o.URLs = hashOf(n.Digest), hashOf(n.URLs...)
	o.MovesCursors = slices.ContainsFunc(n.Feeds, keepsOwnCursor)
	for _, input := range n.Inputs {
		o.Inputs = append(o.Inputs, input.Node.Name)
	}
	if e.options.SharedQueue && n.Destination != "" && location.IsLocal(n.Destination) {
		fixed, _, _ := strings.Cut(n.Destination, "{") // A placeholder may be in the name of a folder.
		o.Folder = filepath.Dir(fixed)
	}
	return o
}

// storeDefinition does all but number the run, so that nobody knows of it yet.
func (e *Engine) storeDefinition(ctx context.Context, h *header, defined *definition) (err error) {
	if h.After, err = e.last(ctx, h.Keyspace.numbers()); err != nil {
		return err
	}
	if err := e.writeMarkers(ctx, h.ID, defined, 0); err != nil {
		return err
	}
	data, err := encode(ctx, e, h, defined)
	if err != nil {
		return err
	}
	if err := e.store.Put(ctx, keyspacesPartition, h.Keyspace.String(), encodeHead(h.Keyspace)); err != nil {
		return err
	}
	if err := e.store.Put(ctx, definitionsPartition+h.ID, definitionName, data); err != nil {
		return err
	}
	return nil
}

func (e *Engine) readDefinition(ctx context.Context, id string) (record[header], error) {
	data, err := e.store.Get(ctx, definitionsPartition+id, definitionName)
	if errors.Is(err, store.ErrNotFound) {
		err = fmt.Errorf("run with id %s: %w", id, ErrNotFound)
	}
	if err != nil {
		return record[header]{}, err
	}
	return decode[header](data)
}

func (e *Engine) loadDefinition(ctx context.Context, id string) (*header, *definition, error) {
	stored, err := e.readDefinition(ctx, id)
	if err != nil {
		return nil, nil, err
	}
	if h := stored.Head; h.Purged {
		return &h, nil, fmt.Errorf("a run of keyspace %s: %w", h.Keyspace.Name, ErrCollected)
	}
	var defined definition
	return &stored.Head, &defined, stored.load(ctx, e, &defined)
}

// Source returns the script that a run stored. It must not be changed.
func (e *Engine) Source(ctx context.Context, ref Ref) (*script.Source, error) {
	v, err := e.find(ctx, ref)
	if err != nil {
		return nil, err
	}
	return v.Source, nil
}
