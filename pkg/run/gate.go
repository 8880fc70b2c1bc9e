package run

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/runnel-etl/runnel/pkg/column"
)

// GateState is how far a gate has come.
type GateState string

// The states of a gate. The last three are final.
const (
	// GatePending means that the gate cannot be approved yet.
	GatePending GateState = "pending"
	GateOpen    GateState = "open"
	// GateApproved means that every unit was approved, and the gate released.
	GateApproved GateState = "approved"
	GateRejected GateState = "rejected"
	// GateClosed means that the gate's run failed, or was superseded.
	GateClosed GateState = "closed"
)

// Gate is all that someone needs in order to decide at a gate.
type Gate struct {
	Run         Ref       `json:"run"`
	Name        string    `json:"name"`
	Description string    `json:"description,omitempty"`
	State       GateState `json:"state"`
	// Reason says why the gate is not open.
	Reason string `json:"reason,omitempty"`
	// ForCheck is set if the gate is a node whose check asks for approval, and not a manual node.
	ForCheck bool `json:"for_check,omitempty"`
	// NotBy lists the users who may not approve.
	NotBy []string `json:"not_by,omitempty"`
	// Tables has those that feed the gate, then those that it only shows.
	Tables []GateTable `json:"tables"`
	// Remaining counts the units that still need an approval.
	Remaining int `json:"remaining"`
	// Nodes are all that led to the tables, parents first, with their checks and counts.
	Nodes []NodeStatus `json:"nodes"`
	// Elsewhere gives the number of the run that has each of those which this run does not.
	Elsewhere map[string]int `json:"elsewhere,omitempty"`
	// Unmatched and Rejected are sums over Nodes.
	Unmatched int64 `json:"unmatched"`
	Rejected  int64 `json:"rejected"`
	// LastApproved is the newest earlier run in which a gate of this name was approved, or 0.
	LastApproved int `json:"last_approved,omitempty"`
	// Digest is a hash of the content of all the tables.
	Digest   string        `json:"digest"`
	Decision *GateDecision `json:"decision,omitempty"`
}

// GateTable is a table under review. Engine.Table finds it by Run and Name.
type GateTable struct {
	Name   string        `json:"name"`
	Node   string        `json:"node"`
	Run    int           `json:"run"`
	Schema column.Schema `json:"schema"`
	Rows   int64         `json:"rows"`
	// Feeds is false for a table that is only shown, whose units need no approval.
	Feeds bool `json:"feeds"`
	// Replaceable is set while the copy is only a dependency policy's choice, which a later run can change.
	Replaceable bool `json:"-"`
	// LastApproved is the run whose copy was reviewed in Gate.LastApproved, or 0.
	LastApproved int    `json:"last_approved,omitempty"`
	Units        []Unit `json:"units"`
}

// Unit is what is approved as one: a batch while its rows still come from one source file, and otherwise a whole table.
type Unit struct {
	// Number counts from 0 through all the gate's tables.
	Number int    `json:"number"`
	Label  string `json:"label"`
	// Batch is the unit's part of the table and batch of the node, or nil for a whole table.
	Batch *int `json:"batch,omitempty"`
	// FirstRow is the position of its first row in the table.
	FirstRow int64 `json:"first_row"`
	Rows     int64 `json:"rows"`
	// Hash covers the table's name and fields, and the unit's label and values.
	Hash     string    `json:"hash"`
	Approval *Approval `json:"approval,omitempty"`
}

// Approval says who approved a unit, and when.
type Approval struct {
	Actor
	At time.Time `json:"at"`
	// Run is where it was given, which is an earlier run if it was carried over.
	Run int `json:"run"`
}

// Gate describes one gate of a run, whatever its state. It writes nothing.
func (e *Engine) Gate(ctx context.Context, ref Ref, name string) (*Gate, error) {
	v, err := e.find(ctx, ref)
	if err != nil {
		return nil, err
	}
	r, err := v.review(ctx, name)
	if err != nil {
		return nil, err
	}
	return r.describe(ctx)
}

// Gates describes every gate of a run.
func (e *Engine) Gates(ctx context.Context, ref Ref) ([]*Gate, error) {
	v, err := e.find(ctx, ref)
	if err == nil {
		err = v.refreshNodes(ctx)
	}
	if err != nil {
		return nil, err
	}
	gates := []*Gate{}
	for _, name := range v.gateNames() {
		gate, err := e.Gate(ctx, ref, name)
		if err != nil {
			return nil, err
		}
		gates = append(gates, gate)
	}
	return gates, nil
}

// gateNames returns the gates that the run has so far, or may come to.
func (v *view) gateNames() []string {
	if v.outcome() == Waiting {
		return v.gates()
	}
	return slices.Concat(slices.DeleteFunc(v.gates(), func(name string) bool { return v.byName[name] == nil }), v.Gates)
}

func (v *view) unknownGate(name string) error {
	hint := "it has no gates"
	if names := v.gateNames(); len(names) > 0 {
		hint = "its gates are " + strings.Join(names, ", ")
	}
	return fmt.Errorf("gate %q in %s: %w; %s", name, v.ref(), ErrNotFound, hint)
}
