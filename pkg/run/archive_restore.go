package run

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/runnel-etl/runnel/pkg/store"
)

func (m *manifest) header(id string) *header {
	return &header{
		ID: id, Script: storable(m.Run.Script), User: storable(m.Run.User), Description: storable(m.Run.Description), Started: m.Run.Started,
		Origin: &Origin{Ref: Ref{storable(m.Run.Keyspace), m.Run.Number}, ID: storable(m.Run.ID), Archive: m.digest},
	}
}

// definition names no recipient, no output folder and no other run.
func (m *manifest) definition(runID string) *definition {
	defined := &definition{
		Source: m.Source, Sizing: m.Sizing, Start: m.Start, Imported: m.relocate(runID),
		Gates: m.Gates, GateInputs: m.GateInputs, NotByStarter: m.NotByStarter,
		inheritance: inheritance{Starters: m.Starters, Waived: m.Waived, Approvals: m.Approvals},
	}
	for _, n := range m.Nodes {
		defined.Nodes = append(defined.Nodes, outline{
			Name: n.Name, Description: n.Description, Table: n.Table, Inputs: n.Inputs, Sides: n.Sides, Guards: n.Guards,
		})
	}
	return defined
}

// relocate gives every chunk a place in bundles of the run's own, so that an archive cannot name another run's.
func (m *manifest) relocate(runID string) *imported {
	result := &imported{History: m.History}
	ends := map[store.Bundle]*chunkPlace{}
	for _, mentions := range m.chunks() {
		old := mentions[0].Bundle
		if ends[old] == nil {
			ends[old] = &chunkPlace{bundle: store.Bundle{Class: min(old.Class, store.Index), Name: fmt.Sprintf("%s-%d", runID, len(ends))}}
			result.Bundles = append(result.Bundles, ends[old].bundle)
		}
		for _, chunk := range mentions {
			chunk.Bundle, chunk.Offset = ends[old].bundle, ends[old].offset
		}
		ends[old].offset += int64(mentions[0].Size)
		result.Bytes += int64(mentions[0].Size)
	}
	return result
}

// restore gives each node its last step, and the log the run's end.
func (v *view) restore(ctx context.Context, m *manifest, by Actor) error {
	for i, n := range v.nodes {
		if err := n.refresh(ctx); err != nil {
			return err
		}
		if _, err := n.steps.Load().extend(ctx, n.known(), &m.Nodes[i].End); err != nil {
			return err
		}
	}
	end, err := v.proposeEnd(nil)
	if err != nil {
		return err
	}
	end.At = cmp.Or(m.Run.Ended, m.Run.Stopped)
	for _, event := range slices.Concat(events{end}, restate(m.Run, end.Gates), events{{Kind: EventImport, At: now(), Actor: by}}) {
		if _, err := v.log.extend(ctx, v.log.snapshot(), event); err != nil {
			return err
		}
	}
	return nil
}

// restate returns the events that take an ended run to its state in a summary. None of them starts a run.
func restate(summary Summary, gates []string) (log events) {
	for _, decision := range summary.Decisions {
		event := &Event{Kind: EventReject, At: decision.At, Actor: decision.Actor, Gate: decision.Gate}
		if decision.State == GateApproved {
			event.Kind, event.Last, event.ByStart = EventApprove, true, true
		}
		log = append(log, event)
	}
	for _, gate := range gates {
		if summary.Superseded && log.verdict(gate) == nil {
			log = append(log, &Event{Kind: EventReject, At: summary.Ended, Actor: Actor{User: "a re-run", Comment: "superseded before the export"}, Gate: gate})
		}
	}
	if summary.State == Stopped {
		log = append(log, &Event{Kind: EventStop, At: summary.Stopped, Actor: summary.StoppedBy})
	}
	return log
}

// checkMayBeget refuses to start a run from an imported one, whose script this store's users have never vouched for.
func (v *view) checkMayBeget() error {
	if v.Origin != nil {
		return fmt.Errorf("%w: %s was imported, so it can be read but not approved or re-run; run the script, with --start if need be", ErrConflict, v.ref())
	}
	return nil
}
