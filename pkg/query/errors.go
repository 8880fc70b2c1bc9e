package query

import (
	"errors"
	"fmt"
)

// The classes of error.
var (
	// ErrArgument means that a call's parameters are wrong.
	ErrArgument = errors.New("wrong parameters")
	// ErrLimit means that a call would read or return too much.
	ErrLimit = errors.New("over a limit")
	// ErrRow means that an expression failed on a row. The message shows the row's values.
	ErrRow = errors.New("an expression failed")
	// ErrNotFound means that no query of a name is published.
	ErrNotFound = errors.New("no such query")
	// ErrRefused means that a change to a published query cannot be made as things stand.
	ErrRefused = errors.New("the change is refused")
	// ErrNotServed means that no data which fits a published query can be had.
	ErrNotServed = errors.New("the query cannot be served")
)

// failure is an error of a class, whose message does not repeat the class's.
type failure struct {
	error
	class error
}

func (f failure) Unwrap() []error { return []error{f.error, f.class} }

func failf(class error, format string, args ...any) error {
	return failure{fmt.Errorf(format, args...), class}
}

// onRow classifies an evaluator's error, which may be nil.
func onRow(err error) error {
	if err == nil {
		return nil
	}
	return failure{err, ErrRow}
}
