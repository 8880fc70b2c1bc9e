package recommend

import (
	"encoding/json"
	"slices"
	"strconv"

	"github.com/runnel-etl/runnel/pkg/column"
	"github.com/runnel-etl/runnel/pkg/node"
	"github.com/runnel-etl/runnel/pkg/table"
)

// side is the users or the items. It is also the position of their id in a model and in ratings.
type side int

const (
	users side = iota
	items
)

var sides = []side{users, items}

func (s side) other() side { return 1 - s }

func (s side) String() string { return [...]string{"users", "items"}[s] }

// layout is the shape of a model: a table with a row for each user and each item.
//
//	user  item  ratings  factor_1  factor_2
//	ann   null  12       0.3       1.1
//	null  P-17  4        2.0       0.4
//
// The first two fields have the names and types of the ids that it was trained on.
type layout struct {
	// ids is by side, and allows no null.
	ids  [2]column.Field
	rank int
}

const modelRatingsColumn = 2

// The columns of one side's table, whose factors come last.
const (
	idColumn = iota
	ratingsColumn
	firstFactorColumn
)

func newLayout(user, item column.Field, rank int) layout {
	user.Type, item.Type = user.Type.NotNull(), item.Type.NotNull()
	return layout{ids: [2]column.Field{user, item}, rank: rank}
}

func factorName(index int) string { return "factor_" + strconv.Itoa(index+1) }

func (l layout) factorFields() (fields column.Schema) {
	for i := range l.rank {
		fields = append(fields, column.Field{Name: factorName(i), Type: column.Float})
	}
	return fields
}

// sideSchema is that of the rows of a model that belong to one side.
func (l layout) sideSchema(s side) column.Schema {
	return append(column.Schema{l.ids[s], {Name: "ratings", Type: column.Int}}, l.factorFields()...)
}

func (l layout) modelSchema() column.Schema {
	schema := append(column.Schema{l.ids[users]}, l.sideSchema(items)...)
	for _, s := range sides {
		schema[s].Type.Nullable = true
	}
	return schema
}

// factorColumns returns the positions of the factors in a side's table.
func (l layout) factorColumns() []int { return l.sideSchema(users).All()[firstFactorColumn:] }

// idKey returns the key by which a column of ids is hashed, whether or not it allows null.
func idKey(schema column.Schema, position int) column.Key {
	return node.KeyOf(schema, []int{position}).ForJoin()
}

// idFinder passes a column of ids to a key table. It serves one goroutine.
type idFinder struct {
	position int
	encoder  *column.KeyEncoder
	hashes   []uint64
	numbers  []int32
}

func newIDFinder(schema column.Schema, position int) *idFinder {
	return &idFinder{position: position, encoder: idKey(schema, position).NewEncoder()}
}

// hash sets hashes for some rows, and returns their keys.
func (f *idFinder) hash(rows *column.Batch) *column.Vector {
	keys := f.encoder.Encode(rows)
	f.hashes = column.HashKeys(keys, f.hashes)
	return keys
}

// add returns each row's number, where a new id gets the next. No id may be null. The result is lent.
func (f *idFinder) add(known *column.KeyTable, rows *column.Batch) []int32 {
	keys := f.hash(rows)
	f.numbers = known.Add(keys, f.hashes, f.numbers)
	return f.numbers
}

// find returns each row's number, or -1 for an id that is null or unknown. The result is lent.
func (f *idFinder) find(known *column.KeyTable, rows *column.Batch) []int32 {
	keys := f.hash(rows)
	f.numbers = known.Find(keys, f.hashes, f.numbers)
	nulls := rows.Columns[f.position].Nulls
	for row := range min(rows.Rows, 64*len(nulls)) {
		if nulls.Has(row) {
			f.numbers[row] = -1
		}
	}
	return f.numbers
}

// matrix holds the factors of some ids, one id after another.
type matrix struct {
	rank   int
	values []float64
}

func (m *matrix) of(number int) []float64 { return m.values[number*m.rank : (number+1)*m.rank] }

// reset empties the matrix, and makes room for the rows of a slice.
func (m *matrix) reset(rank int, slice table.Slice) {
	m.rank, m.values = rank, slices.Grow(m.values[:0], rank*int(slice.Rows()))
}

// appendColumns adds the rows of a batch whose last columns are factors.
func (m *matrix) appendColumns(rows *column.Batch) {
	start := len(m.values)
	m.values = slices.Grow(m.values, rows.Rows*m.rank)[:start+rows.Rows*m.rank]
	for factor, values := range rows.Columns[len(rows.Columns)-m.rank:] {
		for row, value := range values.Floats() {
			m.values[start+row*m.rank+factor] = value
		}
	}
}

// appendFactors adds one id's factors to the last columns of a batch.
func appendFactors(rows *column.Batch, factors []float64) {
	for i, values := range rows.Columns[len(rows.Columns)-len(factors):] {
		values.AppendFloat(factors[i])
	}
}

func detailOf[T any](detail json.RawMessage) (value T, err error) {
	err = json.Unmarshal(detail, &value)
	return value, err
}
