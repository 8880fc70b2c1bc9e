package parquet

import (
	"encoding/binary"
	"errors"
	"fmt"

	"github.com/parquet-go/parquet-go/deprecated"
	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"

	"github.com/runnel-etl/runnel/pkg/column"
)

const (
	// createdBy has the shape that Java readers must parse before they trust the
	// statistics. The version is that of this encoder.
	createdBy = "runnel version 1.0.0 (build go)"
	// usualPrecision is the most that Capillaries reads.
	usualPrecision = 17
)

func checkWritable(columns column.Schema) error {
	if len(columns) == 0 {
		return errors.New("a Parquet file needs at least one column")
	}
	seen := map[string]bool{}
	for _, field := range columns {
		switch {
		case !field.Type.Valid():
			return fmt.Errorf("column %q has no type", field.Name)
		case seen[field.Name]:
			return fmt.Errorf("more than one column is named %q", field.Name)
		}
		seen[field.Name] = true
	}
	return nil
}

func newFooter(columns column.Schema, groups []format.RowGroup) *format.FileMetaData {
	footer := &format.FileMetaData{
		Version:   1,
		Schema:    []format.SchemaElement{{Name: "schema", NumChildren: thrift.New(int32(len(columns)))}},
		RowGroups: groups,
		CreatedBy: createdBy,
	}
	for _, group := range groups {
		footer.NumRows += group.NumRows
	}
	for i, field := range columns {
		footer.Schema = append(footer.Schema, schemaElement(field, groups, i))
		footer.ColumnOrders = append(footer.ColumnOrders, format.ColumnOrder{Value: &format.TypeDefinedOrder{}})
	}
	return footer
}

func appendTrailer(footer []byte) []byte {
	return append(binary.LittleEndian.AppendUint32(footer, uint32(len(footer))), magic...)
}

func physicalType(t column.Type) format.Type {
	if t.DateOnly {
		return format.Int32
	}
	switch t.Kind {
	case column.KindString:
		return format.ByteArray
	case column.KindBool:
		return format.Boolean
	case column.KindFloat:
		return format.Double
	default:
		return format.Int64
	}
}

// schemaElement annotates a column in both the older and the newer form.
func schemaElement(field column.Field, groups []format.RowGroup, position int) format.SchemaElement {
	element := format.SchemaElement{Name: field.Name, Type: thrift.New(physicalType(field.Type)), RepetitionType: thrift.New(format.Optional)}
	switch field.Type.Kind {
	case column.KindString:
		element.ConvertedType.Set(deprecated.UTF8)
		element.LogicalType.Value = &format.StringType{}
	case column.KindDatetime:
		if field.Type.DateOnly {
			element.ConvertedType.Set(deprecated.Date)
			element.LogicalType.Value = &format.DateType{}
			break
		}
		element.ConvertedType.Set(deprecated.TimestampMillis)
		element.LogicalType.Value = &format.TimestampType{IsAdjustedToUTC: true, Unit: format.TimeUnit{Value: &format.MilliSeconds{}}}
	case column.KindDecimal:
		scale := int32(field.Type.Scale)
		precision := max(precisionOf(groups, position), scale)
		element.ConvertedType.Set(deprecated.Decimal)
		element.Scale.Set(scale)
		element.Precision.Set(precision)
		element.LogicalType.Value = &format.DecimalType{Scale: scale, Precision: precision}
	}
	return element
}

// precisionOf declares an 18th digit only for a decimal column that uses it.
// The schema is written last, so by now the values are known.
func precisionOf(groups []format.RowGroup, position int) int32 {
	for _, group := range groups {
		statistics := &group.Columns[position].MetaData.Statistics
		for _, bound := range [][]byte{statistics.MinValue, statistics.MaxValue} {
			if bound != nil && !withinDigits([]int64{int64(binary.LittleEndian.Uint64(bound))}, usualPrecision) {
				return column.MaxDigits
			}
		}
	}
	return usualPrecision
}
