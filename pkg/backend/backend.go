// Package backend turns the addresses that users give into a store and a queue.
// It is the only package that names every back end. No error from it holds a password.
package backend

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/runnel-etl/runnel/internal/endpoint"
	"github.com/runnel-etl/runnel/pkg/queue"
	"github.com/runnel-etl/runnel/pkg/queue/memory"
	"github.com/runnel-etl/runnel/pkg/queue/rabbitmq"
	"github.com/runnel-etl/runnel/pkg/store"
	"github.com/runnel-etl/runnel/pkg/store/cassandra"
	"github.com/runnel-etl/runnel/pkg/store/local"
)

// resemblesURL catches mistyped URLs, which must not become directories named after a password or a server.
var resemblesURL = regexp.MustCompile(`://|^\s*cassandra:|^[^/\\]{2,}:(.*@|\d+([/,?]|$))`)

// OpenStore opens a directory or a cassandra:// URL. Without create, a store
// that does not exist yet gives store.ErrNotCreated. Neither this call nor the
// store retries after store.ErrUnavailable: see store.Retrying.
func OpenStore(ctx context.Context, address string, create bool) (store.Store, error) {
	var opened store.Store
	var err error
	switch {
	case !IsLocal(address):
		opened, err = cassandra.Open(ctx, address, create)
	case address == "":
		err = endpoint.AddressError{Cause: errors.New("the store's address is empty: give a directory or a cassandra:// URL")}
	case resemblesURL.MatchString(address):
		err = endpoint.AddressError{Cause: fmt.Errorf("store %s: expected a directory or a cassandra:// URL", Redact(address))}
	default:
		opened, err = local.Open(ctx, address, create)
	}
	if err != nil {
		return nil, err
	}
	return opened, nil
}

// IsLocal reports whether a store's address is meant for a directory.
func IsLocal(address string) bool {
	return !strings.HasPrefix(strings.ToLower(address), "cassandra://")
}

// OpenQueue opens an amqp:// or amqps:// URL or, for "", a new in-process queue.
// A broker that cannot be reached gives queue.ErrUnavailable.
func OpenQueue(ctx context.Context, address string) (queue.Queue, error) {
	if address == "" {
		return memory.New(), nil
	}
	opened, err := rabbitmq.Open(ctx, address)
	if err != nil {
		return nil, err
	}
	return opened, nil
}

// IsBadAddress reports whether opening failed because the address cannot be right, whatever the servers' state.
func IsBadAddress(err error) bool { return errors.As(err, new(endpoint.AddressError)) }

// Redact makes an address fit to show, by masking whatever may be a password.
func Redact(address string) string { return endpoint.Redact(address) }
