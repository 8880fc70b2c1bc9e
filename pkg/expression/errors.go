package expression

import (
	"errors"
	"fmt"
	"strings"

	"github.com/runnel-etl/runnel/pkg/column"
)

// Error is one mistake in an expression's source.
type Error struct {
	// Offset and Length locate the mistake, in bytes.
	Offset, Length int
	Message        string
	// Hint says what to try. It may be empty.
	Hint string
}

func (e *Error) Error() string {
	if e.Hint == "" {
		return e.Message
	}
	return e.Message + "; " + e.Hint
}

// Errors is every mistake found in an expression.
type Errors []*Error

func (e Errors) Error() string {
	lines := make([]string, len(e))
	for i, mistake := range e {
		lines[i] = mistake.Error()
	}
	return strings.Join(lines, "\n")
}

func (e *Errors) add(at Span, hint, format string, arguments ...any) {
	*e = append(*e, &Error{Offset: at.Offset, Length: at.Length, Message: fmt.Sprintf(format, arguments...), Hint: hint})
}

var (
	errDivisionByZero  = errors.New("division by zero")
	errIntOverflow     = errors.New("the result does not fit an int")
	errTooManyDistinct = errors.New("the different values of one batch of groups would pass 2 GiB")
	errTextTooLong     = errors.New("the text of one batch of rows would pass 2 GiB")
)

// failure is an error at one position of a kernel's arguments. It is a concrete
// type so that each caller can turn the position into its own row number.
type failure = column.RowError

func failAt(position int, err error) *failure { return &failure{Row: position, Err: err} }

// clip shortens source text for a message.
func clip(text string) string {
	if clipped := fmt.Sprintf("%.80s", text); len(clipped) < len(text) {
		return clipped + "…"
	}
	return text
}
