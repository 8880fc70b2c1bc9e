package run

import (
	"cmp"
	"context"
	"errors"
	"io"
	"strings"
	"time"

	"github.com/runnel-etl/runnel/pkg/run/internal/summedtar"
	"github.com/runnel-etl/runnel/pkg/store"
	"github.com/runnel-etl/runnel/pkg/table"
)

// importsPartition lists the imports in progress, so that gc finds what a killed one has left.
const importsPartition = "imports"

// Origin says where an imported run came from.
type Origin struct {
	Ref
	ID string `json:"id"`
	// Archive is the SHA-256 hash of the archive's manifest.
	Archive string `json:"archive"`
}

// imported is what an imported run has in place of attempts and of a log of its own past.
type imported struct {
	History []Event `json:"history"`
	// Bundles hold Bytes of chunks, which no other run wrote.
	Bundles []store.Bundle `json:"bundles"`
	Bytes   int64          `json:"bytes"`
}

// pendingImport is a run that is stored, or partly so, and has no number yet.
type pendingImport struct {
	RunID    string    `json:"run_id"`
	Keyspace keyspace  `json:"keyspace"`
	At       time.Time `json:"at"`
}

// Import restores an archive as a new run that has ended, in the keyspace that
// it came from if that is empty. Nothing is visible until all of it is verified,
// and nothing is executed, published or sent. If the keyspace already has that
// archive's run, it returns that one, and isNew is false.
func (e *Engine) Import(ctx context.Context, keyspace string, from io.Reader, by Actor) (_ Summary, isNew bool, err error) {
	if err := checkRemark(by.User, by.Comment); err != nil {
		return Summary{}, false, err
	}
	archive := summedtar.NewReader(from)
	m, err := readManifest(archive)
	if err != nil {
		return Summary{}, false, err
	}
	h := m.header(e.options.NewID())
	if h.Keyspace, err = e.keyspace(ctx, cmp.Or(keyspace, m.Run.Keyspace)); err != nil {
		return Summary{}, false, err
	}
	earlier, err := e.findImported(ctx, h)
	if err != nil {
		return Summary{}, false, err
	}
	if earlier != nil {
		return earlier.summary(), false, m.readChunks(archive, func(table.Chunk, []byte) error { return nil })
	}
	v, err := e.importNew(ctx, h, m, archive, by)
	if err != nil {
		return Summary{}, false, err
	}
	return v.summary(), true, nil
}

func (e *Engine) importNew(ctx context.Context, h *header, m *manifest, archive *summedtar.Reader, by Actor) (*view, error) {
	staged, pending := e.newView(h, 0, m.definition(h.ID)), pendingImport{RunID: h.ID, Keyspace: h.Keyspace, At: now()}
	failure := staged.stageImport(ctx, pending, m, archive, by)
	lingering, stop := outlive(ctx)
	defer stop()
	v, err := e.concludeImport(lingering, pending, failure == nil)
	if v != nil || err != nil {
		return v, cmp.Or(failure, err)
	}
	// Whoever erased the run may have come before its last writes.
	return nil, errors.Join(cmp.Or(failure, errAbandoned), staged.erase(lingering))
}

var errAbandoned = errors.New("the import outlasted a gc's grace period, or its keyspace was dropped: import it again")

func (e *Engine) findImported(ctx context.Context, h *header) (found *view, err error) {
	err = e.eachRun(ctx, h.Keyspace, 0, func(id string, _ int) (bool, error) {
		stored, err := e.readDefinition(ctx, id)
		if origin := stored.Head.Origin; origin != nil && origin.Archive == h.Origin.Archive {
			if found, err = e.open(ctx, id); err != nil {
				found = nil
			}
		}
		return found == nil && err == nil, err
	})
	return found, err
}

// stageImport stores the whole run but its number. Each record comes before those that it leads to.
func (v *view) stageImport(ctx context.Context, pending pendingImport, m *manifest, archive *summedtar.Reader, by Actor) (err error) {
	e, h := v.engine, v.header
	if h.After, err = e.last(ctx, h.Keyspace.numbers()); err != nil {
		return err
	}
	if err := e.store.Put(ctx, importsPartition, h.ID, encodeHead(pending)); err != nil {
		return err
	}
	if err := e.putDefinition(ctx, h, v.definition); err != nil {
		return err
	}
	err = m.readChunks(archive, func(chunk table.Chunk, data []byte) error { return e.storage(m.Sizing).WriteChunk(ctx, chunk, data) })
	if err != nil {
		return err
	}
	if err := sideBySide(e, v.Imported.Bundles, func(bundle store.Bundle) error { return e.store.SyncBundle(ctx, bundle) }); err != nil {
		return err
	}
	return v.restore(ctx, m, by)
}

func (e *Engine) deleteImported(ctx context.Context, defined *definition) error {
	if defined.Imported == nil {
		return nil
	}
	return sideBySide(e, defined.Imported.Bundles, func(bundle store.Bundle) error { return e.datasets.Disown(ctx, bundle) })
}

// concludeImport decides whether an import is whole, and then numbers the run or erases it, returning nil.
// Its importer and gc may both propose, and the decision is kept as the proof.
func (e *Engine) concludeImport(ctx context.Context, pending pendingImport, whole bool) (v *view, err error) {
	if whole, _, err = decideOn(ctx, e, "import/"+pending.RunID, whole); err != nil {
		return nil, err
	}
	if whole && !e.isGone(ctx, pending.Keyspace, pending.RunID) {
		v, err = e.reveal(ctx, pending)
	} else if !whole || errors.Is(e.checkNotDropped(ctx, pending.Keyspace), errDropped) {
		err = e.eraseRun(ctx, pending.RunID, 0)
	}
	if err != nil {
		return nil, err
	}
	return v, e.store.Delete(ctx, importsPartition, pending.RunID)
}

func (e *Engine) reveal(ctx context.Context, pending pendingImport) (*view, error) {
	if err := e.listKeyspace(ctx, pending.Keyspace); err != nil {
		return nil, err
	}
	v, err := e.open(ctx, pending.RunID)
	if err != nil {
		return nil, err
	}
	return v, v.settle(ctx)
}

// concludeDeadImports finishes or erases the imports that began longer ago than the grace period.
func (e *Engine) concludeDeadImports(ctx context.Context, request CollectRequest) error {
	imports, err := listHeads[pendingImport](ctx, e, importsPartition)
	for _, pending := range imports {
		chosen := request.Keyspace == "" || strings.EqualFold(request.Keyspace, pending.Keyspace.Name)
		if err == nil && chosen && hasPassed(request.Grace, pending.At) {
			_, err = e.concludeImport(ctx, pending, false)
		}
	}
	return err
}
