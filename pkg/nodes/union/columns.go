package union

import (
	"fmt"
	"math"
	"slices"

	"github.com/runnel-etl/runnel/pkg/column"
	"github.com/runnel-etl/runnel/pkg/node"
	"github.com/shopspring/decimal"
)

// commonSchema returns every input's columns in order of first appearance, or nil if an input is unknown.
func commonSchema(builder *node.Builder, inputs []input) (schema column.Schema) {
	if slices.ContainsFunc(inputs, func(from input) bool { return from.schema == nil }) {
		return nil
	}
	var firstIn []string
	for i, from := range inputs {
		for position, field := range schema {
			schema[position].Type.Nullable = field.Type.Nullable || from.schema.Index(field.Name) < 0
		}
		for _, field := range from.schema {
			position := schema.Index(field.Name)
			if position < 0 {
				field.Type.Nullable = field.Type.Nullable || i > 0
				schema, firstIn = append(schema, field), append(firstIn, from.name)
			} else if wider, exists := widen(schema[position].Type, field.Type); exists {
				schema[position].Type = wider
			} else {
				builder.Errorf(from.span, "the field %q is %s here, but %s in %q", field.Name, field.Type.NotNull(), schema[position].Type.NotNull(), firstIn[position]).
					Hint = "convert or rename it in the node that writes one of them"
			}
		}
	}
	return schema
}

// numbers lists the kinds that widen, each to those after it.
var numbers = []column.Kind{column.KindInt, column.KindDecimal, column.KindFloat}

func widen(a, b column.Type) (wider column.Type, exists bool) {
	rankA, rankB := slices.Index(numbers, a.Kind), slices.Index(numbers, b.Kind)
	if wider = a; rankB > rankA || rankB == rankA && b.Scale > a.Scale {
		wider = b
	}
	wider.Nullable = a.Nullable || b.Nullable
	return wider, a.NotNull() == b.NotNull() || min(rankA, rankB) >= 0 || !a.Valid() || !b.Valid()
}

// align returns one column of the common schema for some of an input's rows.
func (n *union) align(position int, from input, rows *column.Batch, scratch *column.Vector) (*column.Vector, error) {
	field := n.schema[position]
	own := from.schema.Index(field.Name)
	if own >= 0 && from.schema[own].Type.NotNull() == field.Type.NotNull() {
		return rows.Columns[own], nil
	}
	scratch.Reset(field.Type)
	switch {
	case own >= 0:
		if err := convert(rows.Columns[own], scratch); err != nil {
			return nil, fmt.Errorf("field %q of %q: %w", field.Name, from.name, err)
		}
	case position == n.source:
		for range rows.Rows {
			scratch.AppendString(from.name)
		}
	default:
		for range rows.Rows {
			scratch.AppendNull()
		}
	}
	return scratch, nil
}

// convert appends ints or decimals to a vector of a wider type, unless one would lose digits.
func convert(values, into *column.Vector) error {
	const floatSafeUnits = 1e15 // A float keeps any 15 digits.
	into.Nulls.AddAll(values.Nulls)
	unit := math.Pow10(int(values.Type.Scale))
	for row, units := range values.Ints {
		var fits bool
		switch {
		case into.Type.Kind == column.KindDecimal:
			units, fits = column.Rescale(units, values.Type.Scale, into.Type.Scale)
			into.AppendInt(units)
		case -floatSafeUnits < units && units < floatSafeUnits:
			fits = true
			into.AppendFloat(float64(units) / unit)
		default:
			exact := values.Decimal(row)
			number := exact.InexactFloat64()
			fits = decimal.NewFromFloat(number).Equal(exact)
			into.AppendFloat(number)
		}
		if !fits {
			return fmt.Errorf("%s has too many digits for %s", values.Describe(row), into.Type.NotNull())
		}
	}
	return nil
}
