package inspect

import (
	"context"
	"slices"
	"sync/atomic"

	"github.com/runnel-etl/runnel/pkg/column"
)

// Sifting is a diff's one reading of the chunks that differ. Rows seldom move
// far, so most cancel within a window, and only the rest need a record.

// window is a piece of each side, from about the same place. Either may be empty.
type window [2]piece

// windows pairs the parts of the two sides in order, and cuts their own chunks alike.
func (c *comparison) windows() (windows []window) {
	const heldRowBytes = 64
	rowBytes := int64(heldRowBytes + headBytes + 8*len(c.schema))
	cost := func(rows, bytes int64) int64 { return bytes + rows*rowBytes }
	parts := [2][]piece{c.before.ownByPart(), c.after.ownByPart()}
	for part := range max(len(parts[0]), len(parts[1])) {
		first := len(windows)
		for side, own := range parts {
			if part >= len(own) {
				continue
			}
			for i, p := range own[part].split(c.after.Storage.Sizing.BatchBytes/2, cost) {
				if first+i == len(windows) {
					windows = append(windows, window{})
				}
				windows[first+i][side] = p
			}
		}
	}
	return windows
}

// keptRows is some unsettled rows, which spare a sample from reading their chunks again.
type keptRows struct {
	rows      *column.Batch
	positions []int64
	// room is how many more bytes may be kept.
	room int
}

func (k *keptRows) add(batch *column.Batch, positions []int64) {
	width := batch.Size()/batch.Rows + 8
	count := min(batch.Rows, k.room/width)
	k.rows.AppendRange(batch, 0, count)
	k.positions, k.room = append(k.positions, positions[:count]...), k.room-count*width
}

// sift reads the chunks that are not shared. It marks the rows that it cannot
// cancel as unsettled, makes their records, and adds up the totals' columns.
func (c *comparison) sift(ctx context.Context) error {
	windows := c.windows()
	rows, sizing := c.after.first+c.after.Table.Rows()-2*c.shared.Rows(), c.after.Storage.Sizing
	c.unsettled = make(column.Bitmap, (c.after.first+c.after.Table.Rows())/64+1)
	c.byRow = newDigests(headBytes, rows, 2*len(windows), sizing)
	if c.key != nil {
		c.byKey = newDigests(headBytes+8*len(c.schema), rows, 2*len(windows), sizing)
	}
	c.kept = make([]keptRows, 2*len(windows))
	for i := range c.kept {
		c.kept[i] = keptRows{rows: column.NewBatch(c.schema, c.schema.All()), room: int(sizing.BatchBytes) / len(c.kept)}
	}
	sifters, err := inParallel(ctx, len(windows), c.newSifter, func(ctx context.Context, s *sifter, task int) error {
		// Runs go in the order of their rows: all those before, and then all those after.
		return s.sift(ctx, windows[task], task, len(windows)+task)
	})
	for _, s := range sifters {
		for which, side := range c.sides() {
			for i, total := range side.sums {
				total.merge(s.sums[which][i])
			}
		}
	}
	return err
}

// sifter sifts windows, for one goroutine.
type sifter struct {
	*comparison
	sums         [2][]*sum
	whole, keyed *digester

	// held is the window's rows before, in groups of equal ones.
	held          *column.Batch
	heldPositions []int64
	groupOf       []int32
	groups        groups

	compared, left           column.Batch
	positions, leftPositions []int64
	leftRows                 []int32
}

func (c *comparison) newSifter() *sifter {
	whole := make(column.Key, len(c.schema))
	for i, field := range c.schema {
		whole[i] = column.Component{Column: i, Type: field.Type}
	}
	s := &sifter{
		comparison: c, sums: [2][]*sum{c.before.newSums(), c.after.newSums()},
		whole: newDigester(whole, nil), held: column.NewBatch(c.schema, c.schema.All()),
	}
	if c.key != nil {
		s.keyed = newDigester(c.key, c.schema)
	}
	return s
}

// sift holds a window's rows before, and streams those after past them. What is left of each side makes a run.
func (s *sifter) sift(ctx context.Context, w window, runBefore, runAfter int) error {
	g := &s.groups
	s.held.Reset()
	s.heldPositions, s.groupOf, g.counts = s.heldPositions[:0], s.groupOf[:0], g.counts[:0]
	g.table.Reset(int(w[0].chunks.Rows()))
	if err := s.scan(ctx, w, 0, s.hold); err != nil {
		return err
	}
	if err := s.scan(ctx, w, 1, func() { s.match(runAfter) }); err != nil {
		return err
	}
	if err := s.store(runAfter); err != nil {
		return err
	}
	for row, group := range s.groupOf {
		if matched := &g.counts[group][1]; *matched > 0 {
			*matched--
		} else if s.leftRows = append(s.leftRows, int32(row)); len(s.leftRows) == column.BatchRows {
			s.leave(s.held, s.heldPositions, runBefore)
		}
	}
	s.leave(s.held, s.heldPositions, runBefore)
	return s.store(runBefore)
}

// scan calls visit with each batch of one side of a window in compared, and its positions.
func (s *sifter) scan(ctx context.Context, w window, which int, visit func()) error {
	side := s.sides()[which]
	columns := slices.Compact(slices.Sorted(slices.Values(slices.Concat(side.columns, side.summed))))
	return w[which].scan(ctx, columns, func(batch *column.Batch, first int64) {
		for i, position := range side.summed {
			s.sums[which][i].add(batch.Columns[position], first)
		}
		side.project(batch, &s.compared)
		s.positions = column.Resize(s.positions, batch.Rows)
		for row := range s.positions {
			s.positions[row] = first + int64(row)
		}
		visit()
	})
}

// loadHashes gives the groups the hashes of the rows in compared.
func (s *sifter) loadHashes() {
	start := len(s.whole.records)
	s.whole.add(&s.compared, s.positions)
	s.groups.load(slices.Chunk(s.whole.records[start:], headBytes))
	s.whole.records = s.whole.records[:start]
}

func (s *sifter) hold() {
	g := &s.groups
	s.loadHashes()
	g.numbers = g.table.Add(&g.keys, g.hashes, g.numbers)
	for _, group := range g.numbers {
		g.tally(group, 0)
	}
	s.held.AppendRange(&s.compared, 0, s.compared.Rows)
	s.heldPositions, s.groupOf = append(s.heldPositions, s.positions...), append(s.groupOf, g.numbers...)
}

// match cancels the rows in compared against those held, one against one.
func (s *sifter) match(run int) {
	g := &s.groups
	s.loadHashes()
	g.numbers = g.table.Find(&g.keys, g.hashes, g.numbers)
	for row, group := range g.numbers {
		if group >= 0 && g.counts[group][1] < g.counts[group][0] {
			g.counts[group][1]++
		} else {
			s.leftRows = append(s.leftRows, int32(row))
		}
	}
	s.leave(&s.compared, s.positions, run)
}

// leave makes a batch's leftRows unsettled, and empties that list.
func (s *sifter) leave(batch *column.Batch, positions []int64, run int) {
	if len(s.leftRows) == 0 {
		return
	}
	s.left.Gather(batch, s.leftRows)
	s.leftPositions = s.leftPositions[:0]
	for _, row := range s.leftRows {
		position := positions[row]
		s.leftPositions = append(s.leftPositions, position)
		atomic.OrUint64(&s.unsettled[position/64], 1<<(position%64))
	}
	s.leftRows = s.leftRows[:0]
	s.kept[run].add(&s.left, s.leftPositions)
	if s.whole.add(&s.left, s.leftPositions); s.keyed != nil {
		s.keyed.add(&s.left, s.leftPositions)
	}
}

func (s *sifter) store(run int) error {
	if err := s.byRow.store(run, s.whole); err != nil || s.keyed == nil {
		return err
	}
	return s.byKey.store(run, s.keyed)
}
