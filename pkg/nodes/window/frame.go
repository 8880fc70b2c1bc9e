package window

import (
	"bytes"
	"errors"
	"fmt"

	"github.com/runnel-etl/runnel/pkg/column"
	"github.com/runnel-etl/runnel/pkg/node"
	"github.com/shopspring/decimal"
)

// frame slides over one attempt's sorted rows. It holds those that lag may
// still look back to, and then those that wait for lead to see far enough.
type frame struct {
	*window
	sink              *node.Sink
	projector         *node.Projector
	partitions, peers boundaries
	behind, ahead     int

	// values and places have an entry for each held row. The first written of them are done.
	// For a running sum, values has the sum so far.
	values, spareValues *column.Batch
	places              []place
	written             int
	// waiting holds the input of the others.
	waiting, spareWaiting *column.Batch

	last   place
	sums   []sum
	result *column.Batch
	rows   []int32
}

// place is where a row stands. All but its partition start again in each partition.
type place struct{ partition, number, rank, denseRank int64 }

func (n *window) newFrame(sink *node.Sink) *frame {
	values := func() *column.Batch { return column.NewBatch(n.arguments.Schema, n.arguments.Schema.All()) }
	inputs := func() *column.Batch {
		return column.NewBatch(n.sorted.Schema, node.Union(n.writer.Uses(0), n.partition.Columns()))
	}
	f := &frame{
		window: n, sink: sink, projector: n.arguments.NewProjector(),
		partitions: newBoundaries(n.partition), peers: newBoundaries(n.order),
		values: values(), spareValues: values(), waiting: inputs(), spareWaiting: inputs(),
		sums: make([]sum, len(n.functions)), result: column.NewBatch(n.added, n.added.All()),
	}
	for _, each := range n.functions {
		f.behind, f.ahead = max(f.behind, -each.offset), max(f.ahead, each.offset)
	}
	return f
}

func (f *frame) add(rows *column.Batch) error {
	exact, err := f.projector.Compute(rows.Rows, rows)
	if err != nil {
		return err
	}
	values, err := f.projector.Narrow(exact)
	if err != nil {
		return err
	}
	f.addPlaces(rows)
	for i, each := range f.functions {
		if each.name != runningSum {
			continue
		}
		if err := f.addUp(i, rows, exact.Columns[each.argument], values.Columns[each.argument]); err != nil {
			return fmt.Errorf("field %q: %w", f.added[i].Name, err)
		}
		values.Columns[each.argument] = f.result.Columns[i]
	}
	f.values.AppendRange(values, 0, rows.Rows)
	if f.ahead == 0 {
		return f.write(rows)
	}
	f.waiting.AppendRange(rows, 0, rows.Rows)
	ready := f.waiting.Rows - f.ahead
	if ready <= 0 {
		return nil
	}
	f.spareWaiting.Copy(f.waiting, ready)
	if err := f.write(f.spareWaiting); err != nil {
		return err
	}
	f.waiting, f.spareWaiting = keepFrom(f.waiting, f.spareWaiting, ready)
	return nil
}

func (f *frame) finish() error { return f.write(f.waiting) }

// keepFrom returns a batch's rows from start on, in spare's memory, and the next spare.
func keepFrom(batch, spare *column.Batch, start int) (kept, nextSpare *column.Batch) {
	spare.Reset()
	spare.AppendRange(batch, start, batch.Rows)
	return spare, batch
}

func (f *frame) addPlaces(rows *column.Batch) {
	newPartition, newPeers := f.partitions.find(rows), f.peers.find(rows)
	at := f.last
	for row := range rows.Rows {
		if newPartition[row] {
			at = place{partition: at.partition + 1}
		}
		if at.number++; at.number == 1 || newPeers[row] {
			at.rank, at.denseRank = at.number, at.denseRank+1
		}
		f.places = append(f.places, at)
	}
	f.last = at
}

// addUp leaves in result a running sum for the rows last placed, given its argument as computed and as stored.
func (f *frame) addUp(index int, rows *column.Batch, exact, stored *column.Vector) error {
	s, into := &f.sums[index], f.result.Columns[index]
	into.Reset(f.added[index].Type)
	rounds := stored.Type.Kind == column.KindDecimal && (exact != stored || !s.rest.IsZero())
	for row, at := range f.places[len(f.places)-rows.Rows:] {
		if at.number == 1 {
			*s = sum{}
		}
		var fits bool
		if rounds && !stored.Nulls.Has(row) {
			fits = s.addExact(exact.Decimal(row), into)
		} else {
			fits = s.add(stored, row, into)
		}
		if !fits {
			return f.overflow(into.Type, rows, row)
		}
	}
	return nil
}

// write passes on the next rows, given their input.
func (f *frame) write(rows *column.Batch) error {
	if rows.Rows == 0 {
		return nil
	}
	f.result.Reset()
	f.result.Rows = rows.Rows
	for i := range f.functions {
		f.compute(i, rows)
	}
	done := max(f.written+rows.Rows-f.behind, 0)
	f.values, f.spareValues = keepFrom(f.values, f.spareValues, done)
	f.places, f.written = append(f.places[:0], f.places[done:]...), f.written+rows.Rows-done
	return f.sink.Add(rows.Rows, rows, f.result)
}

func (f *frame) compute(index int, rows *column.Batch) {
	each, into, places := f.functions[index], f.result.Columns[index], f.places[f.written:][:rows.Rows]
	switch each.name {
	case rowNumber:
		for _, at := range places {
			into.Ints = append(into.Ints, at.number)
		}
	case rank:
		for _, at := range places {
			into.Ints = append(into.Ints, at.rank)
		}
	case denseRank:
		for _, at := range places {
			into.Ints = append(into.Ints, at.denseRank)
		}
	case runningSum:
		into.AppendRange(f.values.Columns[each.argument], f.written, f.written+rows.Rows)
	default:
		into.GatherOrNull(f.values.Columns[each.argument], f.neighbours(places, each.offset))
	}
}

// neighbours returns the held row at an offset from each of the next rows, or -1 outside its partition.
func (f *frame) neighbours(places []place, offset int) []int32 {
	f.rows = column.Resize(f.rows, len(places))
	for row, at := range places {
		other := f.written + row + offset
		if other < 0 || other >= len(f.places) || f.places[other].partition != at.partition {
			other = -1
		}
		f.rows[row] = int32(other)
	}
	return f.rows
}

var errOverflow = errors.New("the running sum is too large")

func (f *frame) overflow(t column.Type, rows *column.Batch, row int) error {
	if len(f.partition) == 0 {
		return fmt.Errorf("%w for %s", errOverflow, t.NotNull())
	}
	return fmt.Errorf("%w for %s (where %s)", errOverflow, t.NotNull(), f.partition.Describe(f.sorted.Schema, rows, row))
}

// sum is a running sum, which skips nulls and is null until it meets a value.
type sum struct {
	started bool
	units   int64
	float   float64
	// rest is what rounding a decimal sum to units has left out.
	rest decimal.Decimal
}

// addExact is add for a decimal that may have more places than the sum shows. As in sum, only the total is rounded.
func (s *sum) addExact(value decimal.Decimal, into *column.Vector) (fits bool) {
	exponent := -int32(into.Type.Scale)
	total := decimal.New(s.units, exponent).Add(s.rest).Add(value)
	s.units, fits = column.RoundUnits(total, into.Type.Scale)
	s.started, s.rest = true, total.Sub(decimal.New(s.units, exponent))
	into.AppendInt(s.units)
	return fits
}

// add takes in a value and appends the sum so far. It reports whether that fits.
func (s *sum) add(values *column.Vector, row int, into *column.Vector) bool {
	// A null holds 0, so adding it changes nothing.
	switch s.started = s.started || !values.Nulls.Has(row); {
	case !s.started:
		into.AppendNull()
	case values.Type.Kind == column.KindFloat:
		s.float += values.Floats()[row]
		into.AppendFloat(s.float)
	default:
		before, value := s.units, values.Ints[row]
		s.units += value
		into.Ints = append(into.Ints, s.units)
		wrapped := (s.units < before) != (value < 0)
		return !wrapped && (values.Type.Kind == column.KindInt || max(s.units, -s.units) <= column.MaxUnits)
	}
	return true
}

// boundaries finds where a key changes, in rows that come a batch at a time.
type boundaries struct {
	// encoder is nil for a key with no components, which never changes.
	encoder *column.KeyEncoder
	last    []byte
	changed []bool
}

func newBoundaries(key column.Key) boundaries {
	if len(key) == 0 {
		return boundaries{}
	}
	return boundaries{encoder: key.Unordered().NewEncoder()}
}

// find says of each row whether its key differs from the one before, which is undefined for the very first.
func (b *boundaries) find(rows *column.Batch) []bool {
	b.changed = column.Resize(b.changed, rows.Rows)
	if b.encoder == nil {
		return b.changed
	}
	keys, before := b.encoder.Encode(rows), b.last
	for row := range b.changed {
		key := keys.Text(row)
		b.changed[row], before = !bytes.Equal(key, before), key
	}
	b.last = append(b.last[:0], before...)
	return b.changed
}
