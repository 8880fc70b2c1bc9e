package run

import (
	"context"
	"errors"
	"strings"

	"github.com/runnel-etl/runnel/pkg/location"
	"github.com/runnel-etl/runnel/pkg/queue"
	"github.com/runnel-etl/runnel/pkg/store"
)

var (
	// ErrNotFound marks a run, node or table that does not exist.
	ErrNotFound = errors.New("not found")
	// ErrInvalid marks a request that cannot be right, such as an unknown start node.
	ErrInvalid = errors.New("invalid request")
	// ErrForbidden marks an approval by someone whom the gate rules out.
	ErrForbidden = errors.New("forbidden")
	// ErrConflict marks a request that the run's state rules out, such as approving a rejected gate.
	ErrConflict = errors.New("conflict")
	// ErrStale marks a decision on content other than what the gate holds.
	ErrStale = errors.New("stale review")
)

// isOutage reports whether an error says nothing about the work that met it.
func isOutage(ctx context.Context, err error) bool {
	return err != nil && (ctx.Err() != nil || errors.Is(err, store.ErrUnavailable) || errors.Is(err, errForgotten) ||
		errors.Is(err, queue.ErrUnavailable) || errors.Is(err, queue.ErrClosed))
}

// isForgotten reports whether an error of opening an heir means that the store has lost
// its definition, though it kept the event that came after. A collected run leaves its header.
func isForgotten(err error) bool {
	return errors.Is(err, ErrNotFound) && !errors.Is(err, ErrCollected) && !errors.Is(err, errDropped) || errors.Is(err, errPagesLost)
}

// unlessNotFound forgives a run that the store has lost.
func unlessNotFound(err error) error {
	if errors.Is(err, ErrNotFound) {
		return nil
	}
	return err
}

// storable makes a text fit to be stored: without credentials, and short enough for a record.
func storable(text string) string {
	const half = 4000
	text = location.Redact(text)
	if len(text) > 2*half {
		text = text[:half] + " … " + text[len(text)-half:]
	}
	return strings.ToValidUTF8(text, "?")
}
