package expression

import (
	"fmt"
	"time"

	"github.com/shopspring/decimal"

	"github.com/runnel-etl/runnel/pkg/column"
)

// Value lists the Go types that stand for string, bool, int, float, decimal2 and datetime.
type Value interface {
	string | bool | int64 | float64 | decimal.Decimal | time.Time
}

// Func1 makes a function of one argument from a Go function.
//
// Goroutines call f at the same time, and its result must depend on its
// arguments alone: a call with constants is made once, at load. A row with a
// null argument gives null without a call. A panic in f becomes an error.
func Func1[A, R Value](name, doc string, f func(A) (R, error)) Function {
	a := accessFor[A]()
	return define(name, doc, rowByRow(func(in []operand, i int) (R, error) {
		return f(a.read(in[0], i))
	}, a.kind))
}

// Func2 is Func1 for two arguments.
func Func2[A, B, R Value](name, doc string, f func(A, B) (R, error)) Function {
	a, b := accessFor[A](), accessFor[B]()
	return define(name, doc, rowByRow(func(in []operand, i int) (R, error) {
		return f(a.read(in[0], i), b.read(in[1], i))
	}, a.kind, b.kind))
}

// Func3 is Func1 for three arguments.
func Func3[A, B, C, R Value](name, doc string, f func(A, B, C) (R, error)) Function {
	a, b, c := accessFor[A](), accessFor[B](), accessFor[C]()
	return define(name, doc, rowByRow(func(in []operand, i int) (R, error) {
		return f(a.read(in[0], i), b.read(in[1], i), c.read(in[2], i))
	}, a.kind, b.kind, c.kind))
}

// rowByRow is a signature whose kernel calls f for each position.
func rowByRow[R Value](f func(arguments []operand, position int) (R, error), parameters ...kind) signature {
	result := accessFor[R]()
	return checked(func(out *column.Vector, arguments []operand, count int) (failed *failure) {
		position := 0
		defer func() {
			if cause := recover(); cause != nil {
				failed = failAt(position, fmt.Errorf("panic: %v", cause))
			}
		}()
		for ; position < count; position++ {
			value, err := f(arguments, position)
			if err == nil {
				err = result.write(out, value)
			}
			if err != nil {
				return failAt(position, err)
			}
		}
		return nil
	}, result.kind, parameters...)
}

// access moves Go values of one type out of and into vectors.
type access[T Value] struct {
	kind  kind
	read  func(operand, int) T
	write func(*column.Vector, T) error
}

func accessFor[T Value]() access[T] {
	var chosen any
	switch any(*new(T)).(type) {
	case string: // The text is copied, since a user's function may keep it.
		chosen = access[string]{kindString, func(o operand, i int) string { return string(o.text(i)) }, appendString}
	case bool:
		chosen = access[bool]{kindBool, func(o operand, i int) bool { return o.Ints[i] != 0 }, always((*column.Vector).AppendBool)}
	case int64:
		chosen = access[int64]{kindInt, func(o operand, i int) int64 { return o.Ints[i] }, always((*column.Vector).AppendInt)}
	case float64:
		chosen = access[float64]{kindFloat, func(o operand, i int) float64 { return o.Floats()[i] }, always((*column.Vector).AppendFloat)}
	case decimal.Decimal:
		chosen = access[decimal.Decimal]{kindDecimal, operand.Decimal, appendDecimal}
	case time.Time:
		chosen = access[time.Time]{kindDatetime, operand.Time, always((*column.Vector).AppendTime)}
	}
	return chosen.(access[T])
}

func always[T Value](write func(*column.Vector, T)) func(*column.Vector, T) error {
	return func(out *column.Vector, value T) error {
		write(out, value)
		return nil
	}
}
