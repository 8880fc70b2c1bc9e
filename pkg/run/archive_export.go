package run

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"slices"

	"github.com/runnel-etl/runnel/pkg/run/internal/summedtar"
)

// Export writes a run that is not running as an archive, with the tables that it
// read from other runs. It holds one chunk in memory at a time.
func (e *Engine) Export(ctx context.Context, ref Ref, to io.Writer, by Actor) error {
	v, err := e.findToControl(ctx, ref, by)
	if err != nil {
		return err
	}
	m, err := v.manifest(ctx)
	if err != nil {
		return err
	}
	// The entry comes first, since an export that fails half way has still let data out.
	if err := e.Audit(ctx, AuditEntry{Action: "export", Actor: by, Keyspace: v.Keyspace.Name, Run: v.number, RunID: v.ID}); err != nil {
		return err
	}
	data, err := json.Marshal(m)
	if err != nil {
		return err
	}
	if len(data) > maxManifestBytes {
		return fmt.Errorf("%s has too many chunks for one archive", ref)
	}
	archive := summedtar.NewWriter(to, v.Started)
	if err := archive.Add(manifestEntry, data); err != nil {
		return err
	}
	for i, mentions := range m.chunks() {
		if data, err = e.storage(v.Sizing).ReadChunk(ctx, *mentions[0], data); err != nil {
			return err
		}
		if err := archive.Add(chunkEntry(i), data); err != nil {
			return err
		}
	}
	return archive.Close()
}

func (v *view) manifest(ctx context.Context) (*manifest, error) {
	status, err := v.status(ctx)
	if err != nil {
		return nil, err
	}
	if status.State == Running {
		return nil, fmt.Errorf("%w: %s is running: wait for it to end, or stop it", ErrInvalid, v.ref())
	}
	m := &manifest{
		Format: archiveFormat, Run: status.Summary, Source: v.Source, Sizing: v.Sizing, Start: v.Start, Approvals: v.approvals(v.events()),
		Gates: v.Gates, GateInputs: v.GateInputs, NotByStarter: v.NotByStarter, Starters: v.Starters, Waived: slices.Clone(v.Waived),
	}
	if m.History, err = v.approvalsElsewhere(ctx); err != nil {
		return nil, err
	}
	m.History = append(m.History, v.history()...)
	if m.Nodes, err = v.archiveInputs(ctx); err != nil {
		return nil, err
	}
	for _, input := range m.Nodes {
		m.Waived = append(m.Waived, input.Name) // It could not have been read otherwise.
	}
	for _, n := range v.nodes {
		archived := n.archived()
		archived.Inputs, archived.Guards = n.Inputs, n.Guards
		m.Nodes = append(m.Nodes, archived)
	}
	return m, nil
}

// approvalsElsewhere returns the approvals that let this run start, which other runs have logged.
func (v *view) approvalsElsewhere(ctx context.Context) (approvals []Event, err error) {
	ids := v.lenders()
	for _, reading := range v.readings() {
		ids = append(ids, reading.RunID)
	}
	for _, id := range slices.Compact(slices.Sorted(slices.Values(ids))) {
		log, err := v.engine.readLog(ctx, id)
		if err != nil {
			return nil, err
		}
		for _, event := range log {
			followed := v.Follows != nil && v.Follows.ID == id && v.Follows.Gate == event.Gate
			if event.Kind == EventApprove && (followed || event.RunID == v.ID) {
				approvals = append(approvals, *event)
			}
		}
	}
	return approvals, nil
}

func (n *nodeView) archived() archivedNode {
	end := step{At: n.run.Started, Failure: "it had not ended when its run was exported", Skipped: true}
	if final := n.final(); final != nil {
		end = *final
	}
	end.Inputs, end.Seal, end.Recalled = nil, nil, ""
	return archivedNode{Name: n.Name, Description: n.Description, Table: n.Table, Sides: n.Sides, End: end}
}

// archiveInputs returns the nodes of other runs that this one read. If a name
// is taken, by the run's own node or by a third run's, it gains "@RUN".
func (v *view) archiveInputs(ctx context.Context) (inputs []archivedNode, err error) {
	var seen [][2]string
	for _, n := range v.nodes {
		for i, pinned := range n.chosenInputs() {
			name := n.Inputs[i]
			if pinned == nil || slices.Contains(seen, [2]string{pinned.RunID, name}) {
				continue
			}
			seen = append(seen, [2]string{pinned.RunID, name})
			producer, err := v.engine.openNode(ctx, pinned.RunID, named(name))
			if err == nil && producer == nil {
				err = ErrNotFound
			}
			if err != nil {
				return nil, fmt.Errorf("node %q of run %d, which node %q read: %w", name, pinned.Number, n.Name, err)
			}
			input := producer.archived()
			input.Description = fmt.Sprintf("read from run %d", pinned.Number)
			if v.byName[name] != nil || slices.ContainsFunc(inputs, func(other archivedNode) bool { return other.Name == name }) {
				input.Name, input.Table = fmt.Sprint(name, "@", pinned.Number), fmt.Sprint(input.Table, "@", pinned.Number)
			}
			inputs = append(inputs, input)
		}
	}
	return inputs, nil
}
