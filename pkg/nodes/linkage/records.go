package linkage

import (
	"bytes"
	"context"
	"encoding/binary"
	"fmt"
	"math"

	"github.com/zeebo/xxh3"

	"github.com/runnel-etl/runnel/internal/fuzzy"
	"github.com/runnel-etl/runnel/pkg/column"
	"github.com/runnel-etl/runnel/pkg/expression"
	"github.com/runnel-etl/runnel/pkg/node"
)

// A prepared record has these columns, then the value of each comparison, the
// input columns that custom levels read, and its block under each rule but the last.
const (
	blockColumn = iota
	sideColumn
	recordIDColumn
	// ruleColumn says whose the block is: a rule's, or after the last rule a decision's.
	ruleColumn
	firstValueColumn
)

// noBlock stands for the block of a record that a rule passes over.
const noBlock = 0

func (n *link) layOutRecords(id column.Type) {
	types := []column.Type{column.Int, column.Int, id, column.Int}
	for _, c := range n.comparisons {
		types, n.carried = append(types, c.valueType.OrNull()), node.Union(n.carried, c.reads)
	}
	for _, position := range n.carried {
		types = append(types, n.schema[position].Type)
	}
	for range len(n.rules) - 1 {
		types = append(types, column.Int)
	}
	for i, t := range types {
		n.records = append(n.records, column.Field{Name: fmt.Sprint(i), Type: t})
	}
}

func (n *link) firstCarriedColumn() int { return firstValueColumn + len(n.comparisons) }

func (n *link) firstBlockColumn() int { return n.firstCarriedColumn() + len(n.carried) }

// hashAt hashes a value. Unlike seeds give unrelated hashes, so one table can count the values of every field.
func hashAt(values *column.Vector, row int, seed uint64) uint64 {
	if values.Type.Kind == column.KindString {
		return xxh3.HashSeed(values.Text(row), spread(seed))
	}
	var word [8]byte
	binary.LittleEndian.PutUint64(word[:], uint64(values.Ints[row]))
	return xxh3.HashSeed(word[:], spread(seed))
}

// spread keeps seeds far apart: XXH3 mixes a short input with its seed by little more than a sum.
func spread(seed uint64) uint64 { return (seed + 1) * 0x9e3779b97f4a7c15 }

// draw is a record's random number, which depends on nothing but its id.
func (n *link) draw(ids *column.Vector, row int, side int64) uint64 {
	return hashAt(ids, row, ^(2*n.seed + uint64(side)))
}

// valueReader evaluates a key or a compared value.
type valueReader struct {
	source       *expression.Expression
	evaluator    *expression.Evaluator
	standardises bool
	narrowed     column.Vector
	// values has a null for each blank text and NaN too.
	values *column.Vector
}

func newValueReader(source *expression.Expression, standardises bool) *valueReader {
	return &valueReader{source: source, evaluator: source.NewEvaluator(), standardises: standardises, values: column.NewVector(source.Type().OrNull())}
}

func (r *valueReader) read(schema column.Schema, rows *column.Batch) error {
	given, err := r.evaluator.Evaluate(rows.Rows, rows)
	if err == nil {
		given, err = column.Narrow(given, r.source.Type(), &r.narrowed)
	}
	if err != nil {
		return node.Explain(err, r.source.Source(), r.source, []expression.Input{{Alias: "r", Schema: schema}}, rows)
	}
	r.values.Reset(r.values.Type)
	for row := range rows.Rows {
		switch kind := given.Type.Kind; {
		case given.Nulls.Has(row), kind == column.KindFloat && math.IsNaN(given.Floats()[row]):
			r.values.AppendNull()
		case kind == column.KindString:
			r.appendText(given.Text(row))
		case kind == column.KindFloat && given.Floats()[row] == 0: // The two zeros are one value.
			r.values.AppendFloat(0)
		default:
			r.values.AppendInt(given.Ints[row])
		}
	}
	return nil
}

func (r *valueReader) appendText(text []byte) {
	before := len(r.values.Bytes)
	if r.standardises {
		r.values.Bytes = fuzzy.AppendStandard(r.values.Bytes, text)
	} else {
		r.values.Bytes = append(r.values.Bytes, bytes.TrimSpace(text)...)
	}
	if len(r.values.Bytes) == before {
		r.values.AppendNull()
	} else {
		r.values.EndText()
	}
}

// preparer turns the rows of one table into prepared records.
type preparer struct {
	*link
	side int
	// keys is by rule, and values by comparison.
	keys   [][]*valueReader
	values []*valueReader
	// input has the rows last read, as they are in their table, and aligned has them under link.schema.
	input, aligned *column.Batch
	// prepared has them as records, for the caller to fill in block and rule. blocks is by rule.
	prepared *column.Batch
	blocks   []*column.Vector
}

func (n *link) newPreparer(side int) *preparer {
	p := &preparer{link: n, side: side, aligned: column.NewBatch(n.schema, n.uses()), prepared: column.NewBatch(n.records.schema(), n.records.schema().All())}
	for _, each := range n.rules {
		var keys []*valueReader
		for _, key := range each.keys {
			keys = append(keys, newValueReader(key, true))
		}
		p.keys, p.blocks = append(p.keys, keys), append(p.blocks, column.NewVector(column.Int))
	}
	for i, c := range n.comparisons {
		p.values = append(p.values, newValueReader(c.value, c.kind.standardises))
		p.prepared.Columns[firstValueColumn+i] = p.values[i].values
	}
	for i, position := range n.carried {
		p.prepared.Columns[n.firstCarriedColumn()+i] = p.aligned.Columns[position]
	}
	copy(p.prepared.Columns[n.firstBlockColumn():], p.blocks)
	return p
}

// each prepares the batch's rows, some at a time.
func (p *preparer) each(ctx context.Context, attempt *node.Attempt, visit func() error) error {
	ids, uses := p.tables[p.side], p.uses()
	var positions []int
	for _, position := range uses {
		positions = append(positions, ids.schema.Index(p.schema[position].Name))
	}
	return attempt.Read(ctx, ids.schema, node.Union(positions, []int{ids.position}), func(rows *column.Batch) error {
		p.input, p.aligned.Rows, p.prepared.Rows = rows, rows.Rows, rows.Rows
		for i, position := range uses {
			*p.aligned.Columns[position] = *rows.Columns[positions[i]]
			p.aligned.Columns[position].Type = p.schema[position].Type
		}
		p.prepared.Columns[recordIDColumn] = rows.Columns[ids.position]
		p.fill(blockColumn, noBlock)
		p.fill(sideColumn, int64(p.side))
		p.fill(ruleColumn, 0)
		if err := p.evaluate(); err != nil {
			return err
		}
		return visit()
	})
}

func (p *preparer) fill(position int, value int64) {
	filled := p.prepared.Columns[position]
	filled.Ints = column.Resize(filled.Ints, p.prepared.Rows)
	for row := range filled.Ints {
		filled.Ints[row] = value
	}
}

func (p *preparer) evaluate() error {
	for _, value := range p.values {
		if err := value.read(p.schema, p.aligned); err != nil {
			return err
		}
	}
	for i, keys := range p.keys {
		for _, key := range keys {
			if err := key.read(p.schema, p.aligned); err != nil {
				return err
			}
		}
		blocks := column.Resize(p.blocks[i].Ints, p.aligned.Rows)
		for row := range blocks {
			blocks[row] = blockOf(keys, row, i)
		}
		p.blocks[i].Ints = blocks
	}
	return nil
}

// blockOf names a block by a hash. Two keys that shared one would only add pairs to score.
func blockOf(keys []*valueReader, row, rule int) int64 {
	hash := uint64(rule)
	for _, key := range keys {
		if key.values.Nulls.Has(row) {
			return noBlock
		}
		hash = hashAt(key.values, row, hash)
	}
	return int64(hash | 1)
}
