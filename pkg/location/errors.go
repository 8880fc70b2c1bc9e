package location

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"syscall"
	"time"

	"github.com/cenkalti/backoff/v5"
)

// patience says how long to wait for a remote server.
type patience struct {
	retry retrier
	// stall is how long a connection may move no byte while one is awaited.
	stall time.Duration
	// settle is how long after its modification time an SFTP file is first read.
	settle time.Duration
}

var defaultPatience = patience{retry: retrier{tries: 5, firstDelay: 250 * time.Millisecond}, stall: 30 * time.Second, settle: time.Second}

// transientError is how a driver marks a failure that may pass by itself.
type transientError struct{ error }

func (e transientError) Unwrap() error { return e.error }

func transient(err error) error { return transientError{err} }

func isTransient(err error) bool { return errors.As(err, new(transientError)) }

// longestPause keeps a batch that waits from being taken for stuck.
const longestPause = 20 * time.Second

// pauseError is a failure whose server has said how long to stay away.
type pauseError struct {
	error
	pause time.Duration
}

func (e pauseError) Unwrap() error { return e.error }

// retrier repeats transient failures with exponential backoff.
type retrier struct {
	tries      uint
	firstDelay time.Duration
}

func (r retrier) do(ctx context.Context, try func() error) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	delays := backoff.NewExponentialBackOff()
	delays.InitialInterval, delays.Multiplier = r.firstDelay, 2
	var last error
	_, err := backoff.Retry(ctx, func() (struct{}, error) {
		// An inner retrier that has given up is not given another round.
		if last = try(); !isTransient(last) || errors.Is(last, ErrUnavailable) {
			return struct{}{}, nil
		}
		if asked, is := errors.AsType[pauseError](last); is {
			return struct{}{}, &backoff.RetryAfterError{Duration: min(asked.pause, longestPause)}
		}
		return struct{}{}, last
	}, backoff.WithBackOff(delays), backoff.WithMaxTries(r.tries))
	switch {
	case last != nil && ctx.Err() != nil:
		return ctx.Err()
	case err != nil:
		return fmt.Errorf("%w after %d tries: %w", ErrUnavailable, r.tries, last)
	}
	return last
}

// fileError names the operation and the file, and shows no secret.
type fileError struct {
	operation, url string
	cause          error
}

func (e *fileError) Error() string {
	return e.operation + " " + Redact(e.url) + ": " + Redact(e.cause.Error())
}

// Unwrap hides the io.EOF of a dropped connection, which a reader would take for the file's end.
func (e *fileError) Unwrap() error {
	if errors.Is(e.cause, io.EOF) {
		return ErrUnavailable
	}
	return e.cause
}

func describe(operation, url string, err error) error {
	if err == nil {
		return nil
	}
	if onPath, ok := err.(*fs.PathError); ok && onPath.Path == url { //nolint:errorlint // only an outermost one repeats the path
		err = onPath.Err
	}
	if isFull(err) || isTransient(err) {
		if !errors.Is(err, ErrUnavailable) {
			err = fmt.Errorf("%w: %w", ErrUnavailable, err)
		}
	}
	return &fileError{operation: operation, url: url, cause: err}
}

// describeMissing makes a change of a file that vanished after its version was taken.
func describeMissing(err error) error {
	if errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("%w: %w", ErrChanged, err)
	}
	return err
}

// opaque keeps a cause's text and hides its identity, so that a missing key
// file, say, cannot pass for a missing data file.
func opaque(subject string, cause error) error {
	return errors.New(subject + ": " + cause.Error())
}

// isAbsent counts a path that leads through a file as absent too.
func isAbsent(err error) bool {
	return errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR)
}
