package model

import (
	"errors"
	"fmt"
	"strconv"

	"github.com/runnel-etl/runnel/pkg/column"
	"github.com/zeebo/xxh3"
)

// FormatVersion is that of the tables that this package writes. It refuses newer ones.
const FormatVersion = 1

// MaxRows is the most rows in a model's table.
const MaxRows = 250_000

// The fields of a model's table, of which each algorithm has some.
const (
	partField = iota
	nodeField
	parentField
	conditionField
	clusterField
	nameField
	categoryField
	classField
	rowsField
	valueField
	scaledField
	meanField
	scaleField
	gainField
	fieldCount
)

var fields = [fieldCount]column.Field{
	partField:      {Name: "part", Type: column.String},
	nodeField:      {Name: "node", Type: column.Int.OrNull()},
	parentField:    {Name: "parent", Type: column.Int.OrNull()},
	conditionField: {Name: "condition", Type: column.String.OrNull()},
	clusterField:   {Name: "cluster", Type: column.Int.OrNull()},
	nameField:      {Name: "name", Type: column.String.OrNull()},
	categoryField:  {Name: "category", Type: column.String.OrNull()},
	classField:     {Name: "class"}, // It has the type of the target.
	rowsField:      {Name: "rows", Type: column.Int.OrNull()},
	valueField:     {Name: "value", Type: column.Float.OrNull()},
	scaledField:    {Name: "scaled", Type: column.Float.OrNull()},
	meanField:      {Name: "mean", Type: column.Float.OrNull()},
	scaleField:     {Name: "scale", Type: column.Float.OrNull()},
	gainField:      {Name: "gain", Type: column.Float.OrNull()},
}

var fieldsOf = map[Algorithm][]int{
	LinearRegression:   {partField, nameField, categoryField, valueField, scaledField, meanField, scaleField, rowsField},
	LogisticRegression: {partField, nameField, categoryField, classField, valueField, scaledField, meanField, scaleField, rowsField},
	DecisionTree:       {partField, nodeField, parentField, conditionField, rowsField, classField, valueField, nameField, categoryField, gainField},
	KMeans:             {partField, clusterField, nameField, categoryField, valueField, scaledField, meanField, scaleField, rowsField},
}

// What a row holds, as its field "part" says. A feature's row has its FeatureKind there.
const (
	formatPart      = "format"
	checksumPart    = "checksum"
	targetPart      = "target"
	factPart        = "fact"
	classPart       = "class"
	interceptPart   = "intercept"
	coefficientPart = "coefficient"
	clusterPart     = "cluster"
	centrePart      = "centre"
	nodePart        = "node"
	splitPart       = "split"
	countPart       = "count"
)

// Schema returns that of a model's table. The type of its classes is the zero Type unless it is a classifier.
func Schema(algorithm Algorithm, class column.Type) (schema column.Schema) {
	for _, field := range fieldsOf[algorithm] {
		if field != classField {
			schema = append(schema, fields[field])
		} else if class.Valid() {
			schema = append(schema, column.Field{Name: fields[field].Name, Type: class.OrNull()})
		}
	}
	return schema
}

// Identify returns the arguments of Schema that fit a table, which may have other
// fields too. It is an error if the table cannot hold a model.
func Identify(schema column.Schema) (algorithm Algorithm, class column.Type, err error) {
	has := func(field int) bool { return schema.Index(fields[field].Name) >= 0 }
	if has(classField) && !has(clusterField) {
		class = schema[schema.Index(fields[classField].Name)].Type.NotNull()
	}
	switch {
	case has(clusterField):
		algorithm = KMeans
	case has(nodeField):
		algorithm = DecisionTree
	case has(classField):
		algorithm = LogisticRegression
	default:
		algorithm = LinearRegression
	}
	for _, field := range Schema(algorithm, class) {
		if position := schema.Index(field.Name); position < 0 || schema[position].Type.Kind != field.Type.Kind {
			return "", class, fmt.Errorf("the table is not a model: it has no %s field %q", field.Type.NotNull(), field.Name)
		}
	}
	if class.Valid() && !Category.Accepts(class) {
		return "", class, errors.New(`the table is not a model: its "class" is no string, int or bool`)
	}
	return algorithm, class, nil
}

// row is one row of a model's table. A value is nil, a string, an int64 or a float64, and a class is text.
type row [fieldCount]any

func (r *row) text(field int) string {
	value, _ := r[field].(string)
	return value
}

func (r *row) whole(field int) int64 {
	value, _ := r[field].(int64)
	return value
}

func (r *row) number(field int) float64 {
	value, _ := r[field].(float64)
	return value
}

// checksum covers all rows but its own, whatever their order.
func checksum(rows []row) string {
	var (
		sum  uint64
		text []byte
	)
	for i := range rows {
		if rows[i][partField] == checksumPart {
			continue
		}
		text = text[:0]
		for _, value := range rows[i] {
			switch value := value.(type) {
			case string:
				text = fmt.Appendf(text, "%d:%s", len(value), value)
			case int64:
				text = strconv.AppendInt(text, value, 10)
			case float64:
				text = strconv.AppendFloat(text, value+0, 'x', -1, 64) // Adding 0 makes -0 into 0, as a file may.
			}
			text = append(text, ',')
		}
		sum += xxh3.Hash(text)
	}
	return fmt.Sprintf("x%016x", sum)
}
