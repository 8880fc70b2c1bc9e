// Package database holds the node kinds that read and write other applications' databases.
//
//  1. A read sees one snapshot, since it is one statement in one batch.
//  2. A write is a delivery, so it waits for the run's checks as a file does.
//  3. A write to PostgreSQL is one transaction with a marker row, so it lands
//     whole and once. One to Cassandra is upserts that can be repeated, but is not atomic.
//  4. A value is stored as it is or refused, and a name is always quoted.
package database

import (
	"context"
	"fmt"
	"time"

	"github.com/runnel-etl/runnel/pkg/column"
	"github.com/runnel-etl/runnel/pkg/location"
	"github.com/runnel-etl/runnel/pkg/node"
	"github.com/runnel-etl/runnel/pkg/script"
	"github.com/runnel-etl/runnel/pkg/table"
)

type inputSettings struct {
	Table script.Text `key:"table" required:"true" short:"true" doc:"The table to write, with all its fields."`
}

// keyColumns returns the positions of a key's fields.
func keyColumns(builder *node.Builder, names []script.Text, schema column.Schema) (key column.Key) {
	seen := map[string]bool{}
	for _, name := range names {
		switch position := builder.Column(name, schema); {
		case position < 0:
		case seen[name.Value]:
			builder.Errorf(name.Span, "the key has %q twice", name.Value)
		case schema[position].Type.Kind == column.KindFloat:
			builder.Errorf(name.Span, "a float cannot be part of a key")
		default:
			key = append(key, column.Component{Column: position, Type: schema[position].Type})
		}
		seen[name.Value] = true
	}
	return key
}

// delivery returns the output of a writer that delivers all its input.
func delivery(input *table.Table, name string, detail any) *node.Output {
	return &node.Output{
		Counts:   node.Counts{Read: input.Rows(), Written: input.Rows()},
		Delivery: &node.Batch{Label: name, Inputs: []table.Slice{input.Whole()}, Detail: node.Detail(detail)},
	}
}

// whileWaiting tells the engine that an attempt is alive while a server works or
// waits for a lock, which a rival attempt would only add to. Call the result to stop.
func whileWaiting(attempt *node.Attempt) (stop func()) {
	done := make(chan struct{})
	go func() {
		for ticks := time.Tick(time.Second); ; {
			select {
			case <-ticks:
				attempt.Progress(0)
			case <-done:
				return
			}
		}
	}()
	return func() { close(done) }
}

// serverError names the server, shows no secret, and wraps location.ErrUnavailable
// if it is an outage, which makes the engine try again after a pause.
type serverError struct {
	url   string
	cause error
}

func (e *serverError) Error() string {
	return location.Redact(e.url) + ": " + location.Redact(e.cause.Error())
}
func (e *serverError) Unwrap() error { return e.cause }

// outage hides the identity of its cause, lest a timeout of this server pass for one of the store.
func outage(cause error) error { return fmt.Errorf("%w: %s", location.ErrUnavailable, cause.Error()) }

func atServer(ctx context.Context, url string, err error) error {
	switch {
	case err == nil:
		return nil
	case ctx.Err() != nil:
		return ctx.Err()
	}
	return &serverError{url: url, cause: err}
}

func keyNames(key column.Key, schema column.Schema) []string {
	names := make([]string, len(key))
	for i, component := range key {
		names[i] = schema[component.Column].Name
	}
	return names
}
