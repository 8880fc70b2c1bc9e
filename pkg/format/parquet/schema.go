package parquet

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/parquet-go/parquet-go/deprecated"
	"github.com/parquet-go/parquet-go/format"

	"github.com/runnel-etl/runnel/internal/suggest"
	"github.com/runnel-etl/runnel/pkg/column"
	"github.com/runnel-etl/runnel/pkg/format/parquet/internal/decode"
)

// maxScale is far above any writer's, and keeps arithmetic on a damaged scale cheap.
const maxScale = 1000

// field is a top-level column of a file. Its Type is invalid if it cannot be read.
type field struct {
	column.Field
	// described is its Parquet type, for messages.
	described string
	// leaf is its position among a row group's column chunks.
	leaf     int
	physical decode.Physical
	// definition and repetition are the highest levels that its values have: 1 and 0 if it is flat and optional.
	definition, repetition int32
	// nested is nil if it is flat.
	nested *tree
	// untyped marks a column that holds only nulls, which suits any type.
	untyped bool
	// convert turns raw values into Type. It is nil if they need nothing.
	convert conversion
}

// topFields returns the root's children and the number of leaves. The schema is a tree in depth-first order.
func topFields(schema []format.SchemaElement) (fields []field, leaves int, err error) {
	if len(schema) == 0 {
		return nil, 0, damaged("it has no schema")
	}
	descendants := 0 // of the last field, that are still to come
	for i := 1; i < len(schema); i++ {
		element := &schema[i]
		if descendants == 0 {
			fields = append(fields, newField(schema[i:], leaves))
		} else {
			descendants--
		}
		if children := int(element.NumChildren.V); children > 0 {
			descendants += children
		} else if element.Type.Valid {
			leaves++
		}
	}
	if descendants != 0 || len(fields) != int(schema[0].NumChildren.V) {
		return nil, 0, damaged("its schema is not a tree")
	}
	return fields, leaves, nil
}

// newField returns the column that the first of the elements is.
func newField(elements []format.SchemaElement, leaf int) field {
	element := &elements[0]
	if element.NumChildren.V <= 0 && element.Type.Valid && element.RepetitionType.V != format.Repeated {
		return newLeaf(element, leaf)
	}
	f := field{Field: column.Field{Name: element.Name}, described: "a nested STRUCT", nested: newTree(elements, leaf)}
	if logical := logicalType(element); element.RepetitionType.V == format.Repeated {
		f.described = "a nested LIST"
	} else if logical != nil {
		f.described = "a nested " + logical.String()
	}
	if f.nested != nil {
		f.Type = column.String
	}
	return f
}

func newLeaf(element *format.SchemaElement, leaf int) field {
	f := field{Field: column.Field{Name: element.Name}, leaf: leaf, physical: decode.Physical{Type: element.Type.V}}
	if element.RepetitionType.V == format.Optional {
		f.definition = 1
	}
	if f.physical.Type == format.FixedLenByteArray {
		f.physical.Length = int(element.TypeLength.V)
	}
	logical := logicalType(element)
	if f.described = f.physical.Type.String(); logical != nil {
		f.described = fmt.Sprintf("%s on %s", logical, f.physical.Type)
	}
	if element.Type.Valid && (f.physical.Type != format.FixedLenByteArray || f.physical.Length > 0) {
		_, f.untyped = logical.(*format.NullType)
		if f.Type, f.convert = interpret(f.physical.Type, logical); !f.Type.Valid() {
			f.Type, f.convert = interpretBinary(f.physical, logical)
		}
	}
	return f
}

// interpretBinary is interpret for the byte strings that are neither text nor decimals.
func interpretBinary(physical decode.Physical, logical format.LogicalTypeValue) (column.Type, conversion) {
	switch logical.(type) {
	case *format.DecimalType:
		return column.Type{}, nil
	case *format.Float16Type:
		if physical.Length == 2 {
			return column.Float, fromFloat16
		}
	case *format.UUIDType:
		if physical.Length == 16 {
			return column.String, respelled(appendUUID)
		}
	}
	if physical.Type != format.ByteArray && physical.Type != format.FixedLenByteArray {
		return column.Type{}, nil
	}
	return column.String, respelled(appendHex)
}

// interpret returns the type that a Parquet type reads as, if any, and how.
func interpret(physical format.Type, logical format.LogicalTypeValue) (column.Type, conversion) {
	integer := physical == format.Int32 || physical == format.Int64
	switch logical := logical.(type) {
	case nil:
		return interpretBare(physical)
	case *format.NullType:
		return column.String, toNulls
	case *format.StringType, *format.EnumType, *format.JsonType:
		if physical == format.ByteArray {
			return column.String, toText
		}
	case *format.IntType:
		switch {
		case integer && logical.IsSigned:
			return column.Int, nil
		case physical == format.Int32:
			return column.Int, fromUint32
		case physical == format.Int64:
			return column.Int, fromUint64
		}
	case *format.TimeType: // A time of day is a count of its own unit.
		if integer {
			return column.Int, nil
		}
	case *format.DecimalType:
		binary := physical == format.ByteArray || physical == format.FixedLenByteArray
		if (integer || binary) && logical.Scale >= 0 && logical.Scale <= maxScale {
			return column.Type{Kind: column.KindDecimal, Scale: uint8(min(logical.Scale, column.MaxDigits))}, toDecimals(logical.Scale)
		}
	case *format.DateType:
		if physical == format.Int32 {
			return column.Date, fromDays
		}
	case *format.TimestampType:
		if physical == format.Int64 && logical.Unit.Value != nil {
			return column.Datetime, fromTimestamps[logical.Unit.Value.Duration()]
		}
	}
	return column.Type{}, nil
}

var fromTimestamps = map[time.Duration]conversion{time.Microsecond: fromMicroseconds, time.Nanosecond: fromNanoseconds}

func interpretBare(physical format.Type) (column.Type, conversion) {
	switch physical {
	case format.Boolean:
		return column.Bool, nil
	case format.Int32, format.Int64:
		return column.Int, nil
	case format.Float:
		return column.Float, fromFloat32
	case format.Double:
		return column.Float, nil
	case format.Int96:
		return column.Datetime, fromInt96
	case format.ByteArray: // Impala and older Hive do not mark their strings.
		return column.String, toTextOrHex
	default:
		return column.Type{}, nil
	}
}

// logicalType returns an element's annotation, translating the older form of it.
func logicalType(element *format.SchemaElement) format.LogicalTypeValue {
	if element.LogicalType.Value != nil || !element.ConvertedType.Valid {
		return element.LogicalType.Value
	}
	milliseconds, microseconds := format.TimeUnit{Value: &format.MilliSeconds{}}, format.TimeUnit{Value: &format.MicroSeconds{}}
	switch converted := element.ConvertedType.V; converted {
	case deprecated.UTF8, deprecated.Enum, deprecated.Json:
		return &format.StringType{}
	case deprecated.Bson:
		return &format.BsonType{}
	case deprecated.List:
		return &format.ListType{}
	case deprecated.Map, deprecated.MapKeyValue:
		return &format.MapType{}
	case deprecated.Decimal:
		return &format.DecimalType{Scale: element.Scale.V, Precision: element.Precision.V}
	case deprecated.Date:
		return &format.DateType{}
	case deprecated.TimestampMillis:
		return &format.TimestampType{IsAdjustedToUTC: true, Unit: milliseconds}
	case deprecated.TimestampMicros:
		return &format.TimestampType{IsAdjustedToUTC: true, Unit: microseconds}
	case deprecated.Uint8, deprecated.Uint16, deprecated.Uint32, deprecated.Uint64:
		return &format.IntType{BitWidth: 8 << (converted - deprecated.Uint8)}
	default: // The physical type says the rest.
		return nil
	}
}

// find returns the field that can be read as wanted.
func (f *File) find(wanted column.Field) (*field, error) {
	named := func(candidate field) bool { return candidate.Name == wanted.Name }
	position := slices.IndexFunc(f.fields, named)
	if position < 0 {
		return nil, f.missing(wanted.Name)
	}
	found := &f.fields[position]
	switch {
	case slices.ContainsFunc(f.fields[position+1:], named):
		return nil, fmt.Errorf("the file has more than one column named %q", wanted.Name)
	case !found.Type.Valid():
		return nil, fmt.Errorf("column %q is %s, which cannot be read as %s or any other type", wanted.Name, found.described, wanted.Type)
	case found.Type.Kind != wanted.Type.Kind && !found.untyped:
		return nil, fmt.Errorf("column %q is %s, which reads as %s, not %s", wanted.Name, found.described, found.Type, wanted.Type)
	}
	return found, nil
}

func (f *File) missing(name string) error {
	const mostListed = 50
	var names, listed []string
	for i, field := range f.fields {
		names = append(names, field.Name)
		if i < mostListed {
			listed = append(listed, strconv.Quote(field.Name))
		} else if i == mostListed {
			listed = append(listed, fmt.Sprintf("and %d more", len(f.fields)-i))
		}
	}
	hint := suggest.Hint(name, names)
	if hint != "" {
		hint = "; " + hint
	}
	return fmt.Errorf("no column %q: the file has %s%s", name, strings.Join(listed, ", "), hint)
}
