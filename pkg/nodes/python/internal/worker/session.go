package worker

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/runnel-etl/runnel/pkg/node"
	"github.com/runnel-etl/runnel/pkg/nodes/python/internal/marshal"
)

// Failure is an exception in the user's code, or a result of the wrong type.
type Failure struct {
	// Slot and Row say what was being computed, or are -1.
	Slot, Row int
	Summary   string
	// Traceback is empty if none of the user's files was running.
	Traceback string
}

func (f *Failure) Error() string { return strings.TrimSpace(f.Summary + "\n" + f.Traceback) }

// ErrProtocol means that a reply makes no sense.
var ErrProtocol = errors.New("the Python worker sent a malformed reply")

// NewRequest starts, in the buffer's memory, a call to a method of worker.py's
// Worker. The caller appends that many arguments.
func NewRequest(buffer []byte, method string, arguments int) []byte {
	return marshal.AppendString(marshal.AppendList(buffer[:0], 1+arguments), method)
}

// Session is one attempt's use of a worker, from one goroutine.
type Session struct {
	pool     *Pool
	code     *Code
	worker   *process
	progress func(rows int)

	// ctx ends, and kills the worker, with the attempt or at a timeout.
	ctx    context.Context
	cancel context.CancelCauseFunc
	detach func() bool
	// unanswered has, for each request without a good reply, a channel that closes once it is written.
	unanswered []chan struct{}
	reply      []byte
}

// Open returns a session with a worker that has run the code. The caller must close it.
func (p *Pool) Open(ctx context.Context, code *Code, attempt *node.Attempt) (*Session, error) {
	worker, loaded, err := p.take(code)
	if err != nil {
		return nil, err
	}
	worker.output.sendTo(attempt.Log)
	s := &Session{pool: p, code: code, worker: worker, progress: attempt.Progress}
	s.ctx, s.cancel = context.WithCancelCause(ctx)
	s.detach = context.AfterFunc(s.ctx, worker.kill)
	if !loaded {
		if err := s.load(); err != nil {
			s.cancel(err)
			s.Close()
			return nil, err
		}
	}
	return s, nil
}

func (s *Session) load() error {
	stop := s.watch(0)
	err := s.worker.greet()
	stop()
	if err != nil {
		if cause := context.Cause(s.ctx); cause != nil {
			return cause
		}
		return fmt.Errorf("py_calc needs Python 3.8 or later, but %s ended with %s", s.pool.options.Interpreter, s.worker.obituary())
	}
	if err := s.Call(s.code.load); err != nil {
		return fmt.Errorf("loading the Python code: %w", err)
	}
	return nil
}

// Call makes a request that has no results.
func (s *Session) Call(request []byte) error {
	if err := s.Send(request); err != nil {
		return err
	}
	_, err := s.Receive(0)
	return err
}

// Send queues a request, whose memory is in use until its reply is received.
func (s *Session) Send(request []byte) error {
	if len(request) > MaxMessageBytes {
		return errTooLarge
	}
	earlier, written := s.unanswered, make(chan struct{})
	s.unanswered = append(s.unanswered, written)
	// The worker may not read until its previous reply has been taken.
	go func() {
		for _, each := range earlier {
			<-each
		}
		s.worker.write(request)
		close(written)
	}()
	return nil
}

// Receive returns the results of the oldest request, which was for that many
// rows. They are lent until the next call. The error is a *Failure if the code
// is at fault, and wraps node.ErrRetry if the worker died. Any error ends the session's use.
func (s *Session) Receive(rows int) (results *marshal.Reader, err error) {
	stop := s.watch(rows)
	s.reply, err = s.worker.read(s.reply)
	stop()
	switch {
	case s.ctx.Err() != nil:
		return nil, context.Cause(s.ctx)
	case errors.Is(err, errTooLarge):
		return nil, err
	case err != nil:
		return nil, fmt.Errorf("%w: Python ended with %s", node.ErrRetry, s.worker.obituary())
	}
	s.worker.output.expectMark()
	results = marshal.NewReader(s.reply)
	if results.Next() != marshal.None {
		return nil, readFailure(results)
	}
	<-s.unanswered[0]
	s.unanswered = s.unanswered[1:]
	return results, nil
}

func readFailure(reply *marshal.Reader) error {
	var failure Failure
	for _, number := range []*int{&failure.Slot, &failure.Row} {
		if reply.Next() != marshal.Int {
			return ErrProtocol
		}
		*number = int(reply.Int)
	}
	for _, text := range []*string{&failure.Summary, &failure.Traceback} {
		if reply.Next() != marshal.String {
			return ErrProtocol
		}
		*text = string(reply.Text)
	}
	return &failure
}

// watch enforces the timeout and reports progress, until stop is called.
func (s *Session) watch(rows int) (stop func()) {
	const rowsPerTimeout, pulse = 1000, 500 * time.Millisecond
	var expired <-chan time.Time
	timeout := s.pool.options.Timeout
	if timeout > 0 {
		expired = time.After(timeout * time.Duration(1+(rows-1)/rowsPerTimeout))
	}
	stopping, stopped := make(chan struct{}), make(chan struct{})
	go func() {
		defer close(stopped)
		for seen := ""; ; {
			select {
			case <-stopping:
				return
			case <-expired:
				s.cancel(fmt.Errorf("the Python code passed its timeout of %v", timeout))
			case <-time.After(pulse):
				// A worker that is frozen or deadlocked should be taken for stuck.
				if activity := s.worker.activity(); activity == "" || activity != seen {
					seen = activity
					s.progress(0)
				}
			}
		}
	}()
	return func() {
		close(stopping)
		<-stopped
	}
}

// Close returns the worker to the pool, or ends it if it is not fit for more work.
func (s *Session) Close() {
	defer s.cancel(nil)
	if s.ctx.Err() == nil && len(s.unanswered) == 0 && s.detach() {
		s.worker.output.catchUp()
		s.pool.keep(s.worker, s.code)
		return
	}
	s.worker.kill()
	<-s.worker.exited
}
