package lookup

import (
	"errors"
	"fmt"
	"slices"

	"github.com/runnel-etl/runnel/pkg/column"
	"github.com/runnel-etl/runnel/pkg/node"
)

// output turns pairs of rows into the table's rows. Either half of a pair may be noMatch.
type output struct {
	*lookup
	sink *node.Sink
	// aggregate computes an aggregate field, in a grouped lookup.
	aggregate func(field int, rows *pairs, inputs ...*column.Batch) (*column.Vector, error)

	sources [2]*column.Batch
	pending pairs
	limit   int

	// With nulls, both has a row for every pair. With defaults, lefts has, and both has them for the matched pairs alone.
	lefts    *column.Batch
	both     [2]*column.Batch
	lent     [2]*column.Batch // In place of both, where no row need be copied.
	matched  pairs
	places   []int32
	padded   column.Vector
	scratch  []column.Vector
	computed column.Batch
}

func (n *lookup) newOutput(sink *node.Sink) *output {
	fields := len(n.writer.Schema)
	o := &output{
		lookup: n, sink: sink, lefts: column.NewBatch(n.sides[left].visible, n.sides[left].fields),
		scratch: make([]column.Vector, fields), computed: column.Batch{Columns: make([]*column.Vector, fields)},
	}
	for input, s := range n.sides {
		o.both[input], o.lent[input] = column.NewBatch(s.visible, s.fields), column.NewBatch(s.visible, s.fields)
	}
	return o
}

// begin names the batches that pairs refer to from now on, and the bytes in the widest pair.
func (o *output) begin(lefts, rights *column.Batch, width int) {
	o.sources, o.limit = [2]*column.Batch{lefts, rights}, column.RowsPerBatch(width)
}

// add writes a pair, no later than the next flush.
func (o *output) add(leftRow, rightRow int32) error {
	o.pending[left], o.pending[right] = append(o.pending[left], leftRow), append(o.pending[right], rightRow)
	if len(o.pending[left]) < o.limit {
		return nil
	}
	return o.flush()
}

func (o *output) flush() error {
	defer o.pending.reset()
	return o.write(&o.pending)
}

func (o *output) write(rows *pairs) (err error) {
	if o.computed.Rows = len(rows[left]); o.computed.Rows == 0 {
		return nil
	}
	if o.nulls {
		return o.writeWithNulls(rows)
	}
	matched := o.gather(rows)
	for i := range o.writer.Fields {
		switch {
		case matched == o.computed.Rows || len(o.writer.FieldUses(i, right)) == 0:
			o.computed.Columns[i], err = o.field(i, rows, o.lefts, o.both[right])
		case o.grouped:
			err = fmt.Errorf("field %q reads l outside an aggregate, but a row has no match; use an aggregate such as min, or an inner join", o.writer.Schema[i].Name)
		default:
			o.computed.Columns[i], err = &o.scratch[i], o.defaultedField(i, matched)
		}
		if err != nil {
			return err
		}
	}
	return o.sink.AddComputed(&o.computed)
}

func (o *output) writeWithNulls(rows *pairs) (err error) {
	inputs := o.both
	for input, s := range o.sides {
		if source := o.sources[input]; isEveryRow(source, rows[input]) && !slices.Contains(s.fields, len(s.Schema)) {
			inputs[input] = lend(o.lent[input], source)
		} else {
			s.gatherVisible(inputs[input], source, rows[input])
		}
	}
	for i := range o.writer.Fields {
		if o.computed.Columns[i], err = o.field(i, rows, inputs[:]...); err != nil {
			return err
		}
	}
	return o.sink.AddComputed(&o.computed)
}

// isEveryRow reports whether rows lists each row of a batch once, in order, as after a lookup of a unique key.
func isEveryRow(batch *column.Batch, rows []int32) bool {
	if batch == nil || batch.Rows != len(rows) {
		return false
	}
	for i, row := range rows {
		if int(row) != i {
			return false
		}
	}
	return true
}

// lend makes the columns that into has share the memory of source's, and returns it.
func lend(into, source *column.Batch) *column.Batch {
	into.Rows = source.Rows
	for position, values := range into.Columns {
		if values != nil {
			own := values.Type
			*values = *source.Columns[position]
			values.Type = own
		}
	}
	return into
}

// gatherVisible fills the visible columns that into has from some rows of source, which may be noMatch.
func (s *side) gatherVisible(into, source *column.Batch, rows []int32) {
	into.Rows = len(rows)
	for position, values := range into.Columns {
		switch {
		case values == nil:
		case position == len(s.Schema):
			values.Reset(column.Bool)
			for _, row := range rows {
				values.AppendBool(row != noMatch)
			}
		case source == nil:
			values.GatherOrNull(nil, rows)
		default:
			values.GatherOrNull(source.Columns[position], rows)
		}
	}
}

// gather copies the columns that the fields read, and returns how many pairs are matched.
func (o *output) gather(rows *pairs) int {
	o.matched.reset()
	o.places = column.Resize(o.places, len(rows[right]))
	for i, row := range rows[right] {
		if o.places[i] = 0; row != noMatch {
			o.matched[left], o.matched[right] = append(o.matched[left], rows[left][i]), append(o.matched[right], row)
			o.places[i] = int32(len(o.matched[right]))
		}
	}
	matched := len(o.matched[right])
	o.lefts.Reset()
	o.lefts.AppendRows(o.sources[left], rows[left])
	for input, batch := range o.both {
		// With every pair matched, lefts serves for the left half.
		if batch.Reset(); matched > 0 && (input == right || matched < len(o.places) && !o.grouped) {
			batch.AppendRows(o.sources[input], o.matched[input])
		}
	}
	return matched
}

// defaultedField computes a field for the matched pairs, and gives the others its default.
func (o *output) defaultedField(field, matched int) error {
	o.padded.Reset(o.writer.Schema[field].Type)
	o.padded.AppendRow(o.writer.Defaults[field], 0)
	if matched > 0 {
		values, err := o.sink.Field(field, matched, o.both[:]...)
		if err != nil {
			return err
		}
		o.padded.AppendRange(values, 0, matched)
	}
	o.scratch[field].Gather(&o.padded, o.places)
	return nil
}

// field computes one field from inputs that have a row for each pair.
func (o *output) field(field int, rows *pairs, inputs ...*column.Batch) (*column.Vector, error) {
	if o.writer.Fields[field] != nil {
		return o.sink.Field(field, len(rows[left]), inputs...)
	}
	values, err := o.aggregate(field, rows, inputs...)
	if rowError, is := errors.AsType[*column.RowError](err); is {
		key := o.sides[left].key.Describe(o.sides[left].Schema, o.sources[left], int(rows[left][rowError.Row]))
		return nil, fmt.Errorf("%w (where %s)", err, key)
	}
	return values, err
}
