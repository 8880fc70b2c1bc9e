package run

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/runnel-etl/runnel/pkg/location"
	"github.com/runnel-etl/runnel/pkg/script"
	"github.com/runnel-etl/runnel/pkg/store"
	"github.com/runnel-etl/runnel/pkg/table"
)

const definitionsPartition, definitionName = "run/", "definition"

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

// storeDefinition does all but number the run, so that nobody knows of it yet.
func (e *Engine) storeDefinition(ctx context.Context, h *header, defined *definition) (err error) {
	if h.After, err = e.last(ctx, h.Keyspace.numbers()); err != nil {
		return err
	}
	if err := e.writeMarkers(ctx, h.ID, defined, 0); err != nil {
		return err
	}
	if err := e.listKeyspace(ctx, h.Keyspace); err != nil {
		return err
	}
	return e.putDefinition(ctx, h, defined)
}

func (e *Engine) putDefinition(ctx context.Context, h *header, defined *definition) error {
	data, err := encode(ctx, e, h, defined)
	if err != nil {
		return err
	}
	return e.store.Put(ctx, definitionsPartition+h.ID, definitionName, data)
}

// discard undoes storeDefinition, for a run that no decision names.
func (v *view) discard(ctx context.Context) error {
	return errors.Join(v.sweep(ctx, nil), v.engine.erasePartition(ctx, definitionsPartition+v.ID))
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
