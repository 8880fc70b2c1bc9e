package run

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"slices"
	"time"

	"github.com/runnel-etl/runnel/pkg/location"
	"github.com/runnel-etl/runnel/pkg/node"
	"github.com/zeebo/xxh3"
)

// maxOwnTurns bounds how often one attempt makes again files that keep vanishing.
const maxOwnTurns = 3

// turn is one publication at a destination. It says all that is to be done, so
// that whoever wants the next turn can finish this one instead of waiting for
// its owner. A move consumes its source, so nobody can repeat it later.
type turn struct {
	// Owner is the hash of the plan that publishes, and Follows that of the turn before.
	Owner   string      `json:"owner"`
	Follows string      `json:"follows,omitempty"`
	Files   []node.File `json:"files"`
	// Run is the id of the owner's run.
	Run string `json:"run,omitempty"`
	// At is when the turn was taken, and Begun when the first run of its owner's lineage started. Older turns have neither.
	At    time.Time `json:"at,omitzero"`
	Begun time.Time `json:"begun,omitzero"`
	// Stale are the parts of earlier turns that this one removes.
	Stale []node.File `json:"stale,omitempty"`
	// Kept are those that stay, of groups with several parts: a later turn may write such a group in fewer.
	Kept []node.File `json:"kept,omitempty"`
}

// publisher moves one node's files into place.
type publisher struct {
	*execution
	engine *Engine
	run    *view
	// turns is named after the first part, which an output of any number of parts has, or else its series.
	turns series
}

func (x *execution) publish(ctx context.Context) error {
	files := x.stage.Publish.Files
	name := x.stage.Publish.Series
	if name == "" {
		name = files[0].Destination
	}
	p := &publisher{execution: x, engine: x.worker.engine, run: x.stage.node.run, turns: series("turn/" + hashOf(name))}
	if err := p.run.proveShared(ctx, outputFolders(*x.stage.node.outline)); err != nil {
		// Markers go when a run ends. If the store then forgets that, the files are proof enough, provided that there are any.
		lacking := func(file node.File) bool {
			holds, _ := p.holds(ctx, file)
			return !holds
		}
		if len(files) == 0 || slices.ContainsFunc(files, lacking) {
			return err
		}
		return nil
	}
	if intent := p.run.events().intent(x.stage.hash); intent != nil {
		return p.publishFrom(ctx, intent.Turn)
	}
	last, err := p.engine.last(ctx, p.turns)
	if err != nil {
		return err
	}
	return p.publishFrom(ctx, last+1)
}

// publishFrom follows the turns from a position until one of the stage's own is done.
func (p *publisher) publishFrom(ctx context.Context, position int) error {
	own, taken := p.stage.hash, 0
	last, err := p.readTurn(ctx, position-1)
	if err != nil {
		return err
	}
	for last = cmp.Or(last, &turn{}); ; position++ {
		next, err := p.readTurn(ctx, position)
		if next == nil && err == nil {
			var done bool
			if done, err = p.carryOut(ctx, last, position); err != nil {
				return err
			} else if done {
				return p.noteVersions(ctx, last, position)
			}
			if last.Owner == own {
				if taken++; taken >= maxOwnTurns {
					return fmt.Errorf("%w: staged files keep vanishing", node.ErrRetry)
				}
			}
			next, err = p.takeTurn(ctx, last, position)
		}
		if err != nil || next.Follows == own && next.Owner != own {
			return err // Whoever followed has finished this stage's turn, and replaced its files.
		}
		last = next
	}
}

func (p *publisher) readTurn(ctx context.Context, position int) (*turn, error) {
	if position == 0 {
		return nil, nil
	}
	data, err := p.engine.decision(ctx, p.turns.key(position))
	if data == nil {
		return nil, err
	}
	return p.decodeTurn(ctx, data)
}

func (p *publisher) decodeTurn(ctx context.Context, data []byte) (*turn, error) {
	var t turn
	if err := p.engine.loadBody(ctx, data, &t); err != nil && !errors.Is(err, errPagesLost) {
		return nil, err
	}
	return &t, nil
}

// takeTurn logs the intent to publish, which races with any stop, and bids for a position. It returns the winner.
func (p *publisher) takeTurn(ctx context.Context, last *turn, position int) (*turn, error) {
	proposed := turn{Owner: p.stage.hash, Follows: last.Owner, Run: p.run.ID, Files: slices.Clone(p.stage.Publish.Files)}
	begun, err := p.date(ctx, &proposed)
	if err != nil {
		return nil, err
	}
	unsettled := p.settleLeftovers(ctx, last, &proposed)
	if err := cmp.Or(p.refuseIfNewer(ctx, &proposed, position, begun), unsettled); err != nil {
		return nil, err
	}
	for i := range proposed.Files {
		if err := p.ensureStaged(ctx, &proposed.Files[i]); err != nil {
			return nil, err
		}
	}
	if err := p.stage.logIntent(ctx, position); err != nil {
		return nil, err
	}
	// Another attempt's intent may name a later position. A turn before that would go unnoticed.
	if position < p.run.events().intent(p.stage.hash).Turn {
		return nil, fmt.Errorf("%w by another that publishes", errInterrupted)
	}
	winner, _, err := p.engine.decide(ctx, p.turns.key(position), proposed)
	if err != nil {
		return nil, err
	}
	return p.decodeTurn(ctx, winner)
}

// logIntent commits the stage to publishing, from a turn on, unless a stop is logged first.
func (s *stage) logIntent(ctx context.Context, turn int) error {
	return s.node.run.record(ctx, func(log events) (*Event, error) {
		if log.intent(s.hash) != nil {
			return nil, nil
		}
		if log.stop() != nil {
			return nil, fmt.Errorf("%w by a stop", errInterrupted)
		}
		return &Event{Kind: EventPublish, Node: s.node.Name, Plan: s.hash, Turn: turn}, nil
	})
}

// ensureStaged makes a file again, under a new name, if it is neither staged nor in place.
func (p *publisher) ensureStaged(ctx context.Context, file *node.File) error {
	if p.report(0); p.run.hasVersion(ctx, *file) {
		return nil
	}
	file.Version = ""
	info, err := p.run.files.Stat(ctx, file.Staged)
	if err == nil && info.Size == file.Bytes || err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if err != nil {
		if holds, err := p.holds(ctx, *file); holds || err != nil {
			return err
		}
	}
	writer, found := p.stage.node.findOrigin(func(b *sealedBatch) bool { return b.Result.File != nil && b.Result.File.Staged == file.Staged })
	if !found || writer.stage.runsOnce() {
		return fmt.Errorf("the staged copy of %s is gone, and cannot be made again", file.Destination)
	}
	p.remade.Store(true)
	result, err := writer.stage.execute(ctx, writer.index, p.ID+"-"+p.engine.options.NewID(), writer.stage.storage(), func(int) { p.report(0) })
	if err != nil {
		return err
	}
	if result.File == nil || result.File.Checksum != file.Checksum {
		return fmt.Errorf("the staged copy of %s is gone, and %s gave other bytes this time", file.Destination, writer)
	}
	file.Staged = result.File.Staged
	return nil
}

// carryOut does what is left of the turn before a position. It reports whether
// that is the stage's own, and all its files are in place.
func (p *publisher) carryOut(ctx context.Context, t *turn, position int) (done bool, err error) {
	done = t.Owner == p.stage.hash
	for _, file := range t.Files {
		if p.report(0); p.run.hasVersion(ctx, file) {
			continue
		}
		if err = p.run.files.Move(ctx, file.Staged, file.Destination); errors.Is(err, fs.ErrNotExist) {
			if err = nil; done {
				done, err = p.holds(ctx, file)
			}
		}
		if err != nil {
			return false, err
		}
	}
	for _, file := range t.Stale {
		if err := p.removeStale(ctx, file, position); err != nil {
			return false, err
		}
	}
	return done, nil
}

// noteVersions records the version of each file in place, by which a re-run can tell
// that it need not write it. It records none if a later turn may have replaced any.
func (p *publisher) noteVersions(ctx context.Context, own *turn, position int) error {
	versions := map[string]string{}
	for _, file := range own.Files {
		p.report(0)
		if info, err := p.run.files.Stat(ctx, file.Destination); err == nil && info.Size == file.Bytes {
			versions[file.Destination] = info.Version
		}
	}
	later, err := p.engine.decision(ctx, p.turns.key(position))
	if later == nil && err == nil {
		p.publishedVersions = node.Detail(versions)
	}
	return err
}

// removeStale removes an old part, unless someone has changed it or a later turn may have written it.
func (p *publisher) removeStale(ctx context.Context, file node.File, position int) error {
	if holds, err := p.holds(ctx, file); !holds {
		return err
	}
	if later, err := p.engine.decision(ctx, p.turns.key(position)); later != nil || err != nil {
		return err
	}
	return p.run.files.Remove(ctx, file.Destination)
}

// holds reports whether a file's destination has exactly its bytes.
func (p *publisher) holds(ctx context.Context, file node.File) (bool, error) {
	checksum, err := p.checksum(ctx, file)
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, location.ErrChanged) {
		return false, nil
	}
	return err == nil && checksum == file.Checksum, err
}

func (p *publisher) checksum(ctx context.Context, file node.File) (uint64, error) {
	info, err := p.run.files.Stat(ctx, file.Destination)
	if err != nil {
		return 0, err
	}
	if info.Size != file.Bytes {
		return 0, location.ErrChanged
	}
	reader, err := p.run.files.Open(ctx, file.Destination, info)
	if err != nil {
		return 0, err
	}
	hasher := xxh3.New()
	_, err = io.CopyBuffer(hasher, io.NewSectionReader(reader, 0, info.Size), make([]byte, min(info.Size+1, 4<<20)))
	return hasher.Sum64(), errors.Join(err, reader.Close())
}
