package expression

import (
	"fmt"

	"github.com/runnel-etl/runnel/pkg/column"
)

// kind is a type as the checker sees it. The zero kind marks a mistake that is already reported.
type kind uint8

const (
	// The kinds that a column can have.
	kindString   = kind(column.KindString)
	kindBool     = kind(column.KindBool)
	kindInt      = kind(column.KindInt)
	kindFloat    = kind(column.KindFloat)
	kindDecimal  = kind(column.KindDecimal)
	kindDatetime = kind(column.KindDatetime)
	// A date is accepted wherever a datetime is, as its midnight in UTC.
	kindDate = kindDatetime + 1
)

const (
	// Kinds that only time.Date takes. A month is held as an int, and a zone as a datetime in it.
	kindMonth kind = iota + 100
	kindZone
	// The literal null suits any parameter that a column could fill.
	kindNull
	// Kinds of parameter that accept several kinds of argument.
	asFloat   // any number, converted to float
	asDecimal // a decimal, or an int converted to one
	anyValue  // anything that a column can hold
)

func kindOf(t column.Type) kind {
	if t.DateOnly {
		return kindDate
	}
	return kind(t.Kind)
}

// cents is the scale of a decimal where nothing says otherwise.
const cents = 2

func (k kind) columnType() column.Type {
	switch k {
	case kindDecimal:
		return column.Decimal2
	case kindDate:
		return column.Date
	case kindMonth:
		return column.Int
	case kindZone:
		return column.Datetime
	default:
		return column.Type{Kind: column.Kind(k)}
	}
}

func (k kind) String() string {
	switch k {
	case kindMonth:
		return "month"
	case kindZone:
		return "zone"
	case asFloat:
		return "number"
	case asDecimal:
		return "decimal2 or int"
	case kindNull:
		return "null"
	case anyValue:
		return "any"
	default:
		return k.columnType().String()
	}
}

func (k kind) accepts(argument kind) bool {
	if argument == kindNull {
		return k != kindMonth && k != kindZone
	}
	switch k {
	case asFloat:
		return argument == kindFloat || asDecimal.accepts(argument)
	case asDecimal:
		return argument == kindDecimal || argument == kindInt
	case kindDatetime:
		return argument == kindDatetime || argument == kindDate
	case anyValue:
		return argument < kindMonth
	default:
		return argument == k
	}
}

// alikeOperands describes the operands that alike accepts.
const alikeOperands = "two numbers, or two values of one type"

// alike returns a signature for each way to bring values to one kind, as arithmetic does with numbers.
func alike(build func(result, parameter kind) signature) []signature {
	return []signature{
		build(kindInt, kindInt), build(kindDecimal, asDecimal), build(kindFloat, asFloat),
		build(kindString, kindString), build(kindBool, kindBool), build(kindDate, kindDate), build(kindDatetime, kindDatetime),
	}
}

func namesOf[T fmt.Stringer](values []T) []string {
	names := make([]string, len(values))
	for i, value := range values {
		names[i] = value.String()
	}
	return names
}
