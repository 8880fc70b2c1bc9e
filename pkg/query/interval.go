package query

import (
	"bytes"
	"slices"

	"github.com/runnel-etl/runnel/pkg/column"
	"github.com/runnel-etl/runnel/pkg/expression"
	"github.com/runnel-etl/runnel/pkg/node"
)

// interval is the encoded keys from start up to end. An empty end lies after every key.
type interval struct{ start, end []byte }

func (i *interval) reaches(key []byte) bool { return len(i.end) == 0 || bytes.Compare(key, i.end) < 0 }

// raise and lower narrow the interval.
func (i *interval) raise(start []byte) {
	if bytes.Compare(start, i.start) > 0 {
		i.start = append(i.start[:0], start...)
	}
}

func (i *interval) lower(end []byte) {
	if len(end) > 0 && i.reaches(end) {
		i.end = append(i.end[:0], end...)
	}
}

// successor returns the least key that is greater than all those with a prefix, in the prefix's memory.
func successor(prefix []byte) []byte {
	for len(prefix) > 0 && prefix[len(prefix)-1] == 0xff {
		prefix = prefix[:len(prefix)-1]
	}
	if len(prefix) > 0 {
		prefix[len(prefix)-1]++
	}
	return prefix
}

// bounds turns the values that a source's expressions give into intervals of its index.
type bounds struct {
	source *source
	inputs []expression.Input
	// terms has the source's equal, and then its prefix, low and high, where it has them.
	terms             []*term
	prefix, low, high *term
	// values has a column for each component up to the next one, and then the filler.
	values column.Batch
	filler column.Vector
	// exact encodes the equal components, and ranged those and the next.
	exact, ranged *prefixEncoder
	scratch       []byte
}

// term is one expression of the bounds, with its value for each row.
type term struct {
	expression *expression.Expression
	evaluator  *expression.Evaluator
	keyType    column.Type
	// values is exact as the index would store it.
	exact, values *column.Vector
	narrowed      column.Vector
}

// excess compares a row's value as it was computed with the nearest that the index can hold, which stands in for it.
func (t *term) excess(row int) int {
	switch exact := t.exact; {
	case t.keyType.Kind == column.KindDecimal && (exact.Wide() || exact.Type.Scale > t.keyType.Scale):
		return exact.Decimal(row).Cmp(t.values.Decimal(row))
	case t.keyType.Kind == column.KindDatetime && exact.Wide() && !t.keyType.DateOnly:
		return exact.Time(row).Compare(t.values.Time(row))
	}
	return 0
}

// prefixEncoder encodes a key's first components as they stand at the start of the whole key.
type prefixEncoder struct {
	*column.KeyEncoder
	whole bool
}

// fillerBytes is the length of the int that follows a partial key, so that its last string is not encoded as a last one.
const fillerBytes = 8

func newPrefixEncoder(key column.Key, components, filler int) *prefixEncoder {
	part := slices.Clone(key[:components])
	for i := range part {
		part[i].Column = i
	}
	if components < len(key) {
		part = append(part, column.Component{Column: filler, Type: column.Int})
	}
	return &prefixEncoder{KeyEncoder: part.NewEncoder(), whole: components == len(key)}
}

func (e *prefixEncoder) encode(values *column.Batch, row int) []byte {
	key := e.EncodeRow(values, row)
	if e.whole {
		return key
	}
	return key[:len(key)-fillerBytes]
}

// past returns the least key after those whose first components were encoded, in the same memory.
func (e *prefixEncoder) past(encoded []byte) []byte {
	if e.whole {
		return append(encoded, 0)
	}
	return successor(encoded)
}

func newBounds(s *source, inputs []expression.Input) *bounds {
	next := len(s.equal)
	b := &bounds{source: s, inputs: inputs, exact: newPrefixEncoder(s.key, next, next+1)}
	b.values.Columns = make([]*column.Vector, next+2)
	b.values.Columns[next+1] = &b.filler
	for component, each := range s.equal {
		b.addTerm(each, component)
	}
	b.prefix, b.low, b.high = b.addTerm(s.prefix, next), b.addTerm(s.low.value, next), b.addTerm(s.high.value, next)
	if len(b.terms) > next {
		b.ranged = newPrefixEncoder(s.key, next+1, next+1)
	}
	return b
}

func (b *bounds) addTerm(value *expression.Expression, component int) *term {
	if value == nil {
		return nil
	}
	b.terms = append(b.terms, &term{expression: value, evaluator: value.NewEvaluator(), keyType: b.source.key[component].Type.OrNull()})
	return b.terms[len(b.terms)-1]
}

// evaluate works out the terms for some rows.
func (b *bounds) evaluate(inputs batches) (err error) {
	for i, t := range b.terms {
		if t.exact, err = t.evaluator.Evaluate(inputs.rows(), inputs...); err == nil {
			t.values, err = column.Narrow(t.exact, t.keyType, &t.narrowed)
		}
		if err != nil {
			return onRow(node.Explain(err, "the key of "+b.source.dataset, t.expression, b.inputs, inputs...))
		}
		if i < len(b.source.equal) {
			b.values.Columns[i] = t.values
		}
	}
	b.filler.Ints = column.Resize(b.filler.Ints, inputs.rows())
	return nil
}

// of sets keys to those of one row, and reports whether there are any. A null
// in the key matches nothing, and a null prefix or limit leaves its end open.
func (b *bounds) of(row int, keys *interval) bool {
	for _, t := range b.terms[:len(b.source.equal)] {
		if t.values.Nulls.Has(row) || t.excess(row) != 0 {
			return false
		}
	}
	b.scratch = append(b.scratch[:0], b.exact.encode(&b.values, row)...)
	equalBytes := len(b.scratch)
	keys.start = append(keys.start[:0], b.scratch...)
	keys.end = append(keys.end[:0], b.exact.past(b.scratch)...)
	if b.ranged == nil {
		return true
	}
	component := b.source.key[len(b.source.equal)]
	if b.encodeNext(b.prefix, row, equalBytes, keys) {
		if !b.ranged.whole || component.Descending {
			b.scratch = b.scratch[:len(b.scratch)-2] // The mark of a string's end.
		}
		keys.raise(b.scratch)
		keys.lower(successor(b.scratch))
	}
	if b.encodeNext(b.low, row, equalBytes, keys) && !b.cut(keys, !component.Descending, b.source.low.includes(b.low.excess(row))) {
		return false
	}
	if b.encodeNext(b.high, row, equalBytes, keys) && !b.cut(keys, component.Descending, b.source.high.includes(-b.high.excess(row))) {
		return false
	}
	return keys.reaches(keys.start)
}

// encodeNext puts in scratch the key whose next component is a term's value, if
// it has one. It then keeps out the rows where that component is null.
func (b *bounds) encodeNext(t *term, row, equalBytes int, keys *interval) bool {
	if t == nil || t.values.Nulls.Has(row) {
		return false
	}
	next := len(b.source.equal)
	b.values.Columns[next] = t.values
	encoded := b.ranged.encode(&b.values, row)
	if b.source.key[next].Type.Nullable {
		b.scratch = append(b.scratch[:0], encoded[:equalBytes+1]...) // Up to the mark for "not null".
		keys.raise(b.scratch)
		keys.lower(successor(b.scratch))
	}
	b.scratch = append(b.scratch[:0], encoded...)
	return true
}

// cut moves the start or the end of keys to the key in scratch. It reports false if that leaves none.
func (b *bounds) cut(keys *interval, start, inclusive bool) bool {
	if start != inclusive {
		if b.scratch = b.ranged.past(b.scratch); len(b.scratch) == 0 { // No key is greater.
			return !start
		}
	}
	if start {
		keys.raise(b.scratch)
		return true
	}
	keys.lower(b.scratch)
	return len(b.scratch) > 0 // No key is less than the empty one.
}
