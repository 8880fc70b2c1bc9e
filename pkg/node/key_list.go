package node

import (
	"github.com/runnel-etl/runnel/pkg/column"
	"github.com/runnel-etl/runnel/pkg/script"
)

// KeyList reads a key whose components are listed one by one. An item that is a
// column's whole name is that column, even with spaces or brackets in it. Nulls
// sort last in either direction.
func (b *Builder) KeyList(items []script.Text, schema column.Schema) (key column.Key) {
	if schema == nil {
		return nil
	}
	for _, item := range items {
		if position := schema.Index(item.Value); position >= 0 {
			key = append(key, column.Component{Column: position, Type: schema[position].Type})
		} else {
			key = append(key, b.Key(item, schema)...)
		}
	}
	for i, component := range key {
		key[i].NullsLast = component.Descending && component.Type.Nullable
	}
	return key
}

// KeyOf returns the key that compares some columns whole.
func KeyOf(schema column.Schema, columns []int) column.Key {
	key := make(column.Key, len(columns))
	for i, position := range columns {
		key[i] = column.Component{Column: position, Type: schema[position].Type}
	}
	return key
}
