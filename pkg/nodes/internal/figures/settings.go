package figures

import (
	"slices"
	"strconv"

	"github.com/runnel-etl/runnel/pkg/column"
	"github.com/runnel-etl/runnel/pkg/node"
	"github.com/runnel-etl/runnel/pkg/script"
)

// Known reports whether no mistake elsewhere has left a schema, or a type in it, unknown.
func Known(schema column.Schema) bool {
	return schema != nil && !slices.ContainsFunc(schema, func(field column.Field) bool { return !field.Type.Valid() })
}

// Column is Builder.Column for a caller that goes on to use the type, and so gets -1 unless that is Known.
func Column(builder *node.Builder, name script.Text, schema column.Schema) int {
	if !Known(schema) {
		return -1
	}
	return builder.Column(name, schema)
}

// NumberColumn is Column for one that must hold numbers.
func NumberColumn(builder *node.Builder, name script.Text, schema column.Schema) int {
	position := Column(builder, name, schema)
	if position >= 0 && !schema[position].Type.Numeric() {
		builder.Errorf(name.Span, "field %q is %s, but a number is needed", name.Value, schema[position].Type)
		return -1
	}
	return position
}

// Number reads a setting that is a number. It gives fallback for one that is absent or a mistake.
func Number(builder *node.Builder, given *script.Value, fallback float64) float64 {
	if given == nil {
		return fallback
	}
	number, err := strconv.ParseFloat(given.Text, 64)
	if err != nil || !Finite(number) {
		builder.Errorf(given.Span, "a number is needed here")
		return fallback
	}
	return number
}

// Share reads a setting that is a number from 0 to 1. It gives fallback for one that is absent or a mistake, which names it as what.
func Share(builder *node.Builder, given *script.Value, what string, fallback float64) float64 {
	if given == nil {
		return fallback
	}
	if share, err := strconv.ParseFloat(given.Text, 64); err == nil && 0 <= share && share <= 1 {
		return share
	}
	builder.Errorf(given.Span, "%s must be a number from 0 to 1", what).Hint = "write 0.05 for five percent"
	return fallback
}
